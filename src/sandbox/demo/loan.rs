//! The loan's year, with the clock moved from one due date to the next.

use anyhow::{Context, Result, ensure};
use chrono::{NaiveDate, NaiveTime, TimeDelta};
use serde_json::json;

use super::{
    platform::{Party, Platform},
    progress,
};
use crate::{loans::collection, sandbox::load::text};

/// The default reflection period, and an hour.
const UNTIL_BIDS_ARE_FINAL: TimeDelta = TimeDelta::hours(4 * 24 + 1);

pub async fn disburse_and_repay(
    platform: &Platform,
    context: &crate::infra::Context,
    listing: &str,
    borrower: &Party,
) -> Result<()> {
    let api = &mut platform.connect().await?;
    let (staff, clock) = (&platform.operator, &context.clock);
    clock.advance(UNTIL_BIDS_ARE_FINAL);
    api.post(&format!("{listing}/disburse"), staff, json!({})).await?;
    let wallets = api.get(&format!("/v1/parties/{}/wallets", borrower.id), staff).await?;
    let payout = text(&wallets["data"][0], "available")?;
    println!("Four days later, the borrower is paid {payout} EUR, after the fee");

    let schedule = api.get(&format!("{listing}/schedule"), staff).await?;
    let instalments = schedule["instalments"].as_array().context("the loan has no schedule")?;
    let bar = progress("Repaying", instalments.len());
    for instalment in bar.wrap_iter(instalments.iter()) {
        let due_on: NaiveDate = text(instalment, "due_on")?.parse()?;
        platform.deposit(api, borrower, text(instalment, "payment")?).await?;
        clock.advance(due_on.and_time(NaiveTime::MIN).and_utc() - clock.now());
        // The worker would collect it within a second.
        collection::run(context.clone()).await?;
    }
    drop(bar);

    let status = text(&api.get(listing, staff).await?, "status")?;
    ensure!(status == "repaid", "the loan is {status} after its last instalment");
    let (count, first) = (instalments.len(), text(&instalments[0], "payment")?);
    println!(
        "  {count} monthly instalments of {first} EUR, each collected and shared among the investors to the cent."
    );
    println!("  It is repaid.\n");
    Ok(())
}
