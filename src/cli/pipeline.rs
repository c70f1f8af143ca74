//! An operator's commands for parked messages, and for clearing Redis and RabbitMQ.

use anyhow::ensure;
use clap::{Args, Subcommand};

use super::open_books;
use crate::{
    bids::{parking, reset},
    infra::Settings,
};

#[derive(Subcommand)]
pub enum Parked {
    /// List parked messages, oldest first: id, time, lane, size and cause
    List {
        /// How many to list at most
        #[arg(long, default_value_t = 1_000)]
        limit: u32,
        #[command(flatten)]
        settings: Settings,
    },
    /// Send messages to the settler again. This never doubles a bid
    Replay(Chosen),
    /// Delete messages for good
    Discard(Chosen),
}

#[derive(Args)]
pub struct Chosen {
    /// The messages' ids, as `parked list` shows them
    #[arg(required = true)]
    ids: Vec<i64>,
    #[command(flatten)]
    settings: Settings,
}

impl Parked {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::List { limit, settings } => {
                for message in parking::list(&open_books(settings).await?, limit.into()).await? {
                    let parking::Parked { id, lane, body, cause, parked_at } = message;
                    let time = parked_at.format("%FT%TZ");
                    println!("{id}  {time}  lane {lane}  {} bytes  {cause}", body.len());
                }
                Ok(())
            }
            Self::Replay(Chosen { ids, settings }) => {
                parking::replay(&open_books(settings).await?, &ids).await
            }
            Self::Discard(Chosen { ids, settings }) => {
                parking::discard(&open_books(settings).await?, &ids).await
            }
        }
    }
}

#[derive(Args)]
pub struct Reset {
    /// Confirm that bids which are not in Postgres may be dropped
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    settings: Settings,
}

impl Reset {
    pub async fn run(self) -> anyhow::Result<()> {
        ensure!(
            self.yes,
            "this drops every bid that is not in Postgres, and is only for after a restore: add --yes to do it"
        );
        let reset::Dropped { keys, messages } =
            reset::reset(&open_books(self.settings).await?).await?;
        println!(
            "Deleted {keys} keys in Redis and {messages} messages in RabbitMQ. Start the nodes."
        );
        Ok(())
    }
}
