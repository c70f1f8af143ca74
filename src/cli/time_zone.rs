//! Showing and changing the business time zone.

use std::io::Write;

use chrono_tz::Tz;
use clap::Subcommand;

use super::open_books;
use crate::{
    access::audit::Actor,
    clock::Day,
    infra::{Context, Settings, parse_time_zone, time},
    ledger::days,
};

#[derive(Subcommand)]
pub enum TimeZone {
    /// Print the time zone of the books, with its past and planned changes
    Show(Settings),
    /// Change the time zone from a future day. Earlier days keep their bounds
    Set {
        /// An IANA name, such as Europe/Berlin
        #[arg(value_parser = parse_time_zone)]
        zone: Tz,
        /// The first day that ends at the new zone's midnight. Books with no entries need none
        #[arg(long, value_name = "DAY")]
        from: Option<Day>,
        #[command(flatten)]
        settings: Settings,
    },
}

impl TimeZone {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Show(settings) => print_zones(&open_books(settings).await?),
            Self::Set { zone, from, settings } => {
                let context = open_books(settings).await?;
                days::change_time_zone(&context, Actor::CommandLine, zone, from).await?;
                time::read(&context, std::time::Duration::ZERO).await?;
                print_zones(&context)
            }
        }
    }
}

fn print_zones(context: &Context) -> anyhow::Result<()> {
    let (calendar, mut out) = (context.clock.calendar(), std::io::stdout());
    writeln!(out, "{}", calendar.zones.first().map_or(Tz::UTC, |(_, zone)| *zone))?;
    for (first_day, zone) in calendar.zones.iter().skip(1) {
        writeln!(out, "{zone} from {first_day}")?;
    }
    Ok(())
}
