use clap::Args;

use super::open_books;
use crate::{
    access::audit::Actor,
    infra::Settings,
    pauses::{self, Activity},
    text::Reason,
};

#[derive(Args)]
pub struct Switch {
    activity: Activity,
    /// Why, for the audit log
    #[arg(long)]
    reason: Option<Reason>,
    #[command(flatten)]
    settings: Settings,
}

impl Switch {
    pub async fn set(self, paused: bool) -> anyhow::Result<()> {
        let context = open_books(self.settings).await?;
        pauses::set(&context, Actor::CommandLine, self.activity, paused, self.reason.as_ref())
            .await?;
        for pause in pauses::list(&context).await? {
            println!("{}: {}", pause.activity, if pause.paused { "paused" } else { "running" });
        }
        Ok(())
    }
}
