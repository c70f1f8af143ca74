use clap::Subcommand;

use super::open_books;
use crate::{
    access::keys::{self, KeyId, Role},
    infra::Settings,
    text::Label,
};

#[derive(Subcommand)]
pub enum Keys {
    /// Print a new key. Only its hash is stored, so it cannot be shown again
    Create {
        #[arg(long)]
        role: Role,
        /// Who or what will use it. The audit log shows this name
        #[arg(long)]
        name: Label,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the keys, without their secrets
    List(Settings),
    /// Make a key stop working, on every node at once
    Revoke {
        /// The key's id, as `keys list` shows it
        id: KeyId,
        #[command(flatten)]
        settings: Settings,
    },
}

impl Keys {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Create { role, name, settings } => {
                println!("{}", keys::create(&open_books(settings).await?, role, &name).await?);
            }
            Self::List(settings) => {
                for key in keys::list(&open_books(settings).await?).await? {
                    let state = if key.revoked_at.is_some() { "revoked" } else { "active" };
                    println!(
                        "{}  {:<8}  {state:<7}  {}  {}",
                        key.id,
                        key.role,
                        key.created_at.date_naive(),
                        key.name
                    );
                }
            }
            Self::Revoke { id, settings } => keys::revoke(&open_books(settings).await?, id).await?,
        }
        Ok(())
    }
}
