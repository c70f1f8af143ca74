//! Places automatic bids. All its state is in Postgres, so any worker carries on after any other.

use std::time::Duration;

use anyhow::bail;
use futures_util::future::join_all;
use itertools::Itertools;
use sqlx::{PgConnection, Postgres, Transaction};

use super::{plan, tidy};
use crate::{
    bids::{Bids, NewBid, Status, WaitFor},
    clock::DateTime,
    ids::{BidId, ListingId, PartyId},
    infra::{Context, Tasks, postgres::column},
    money::{Currency, Minor},
    pauses::{self, Activity},
    web::Code,
};

/// A wave is thousands of bids, so one that met an outage is not sent again at once.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// Plans and places the bids that are due, unless another worker is doing so.
pub async fn run(context: &Context, bids: &Bids) -> anyhow::Result<()> {
    while step(context, bids).await? {}
    Ok(())
}

pub fn spawn_tidying(tasks: &Tasks, context: &Context) {
    tasks.every("tidy automatic bids", Duration::from_secs(60), context, |context| async move {
        let Some(mut tx) = begin_alone(&context).await? else { return Ok(()) };
        tidy::sum_up_ended_listings(&mut tx).await?;
        tx.commit().await
    });
}

/// Returns whether it found work.
async fn step(context: &Context, bids: &Bids) -> anyhow::Result<bool> {
    let now = context.clock.now();
    if !has_work(context, now).await? {
        return Ok(false);
    }
    let Some(mut tx) = begin_alone(context).await? else { return Ok(false) };
    let due = due(&mut tx).await?;
    if due.is_empty() {
        plan::plan_next(&mut tx, now).await?;
        tx.commit().await?;
        return Ok(true);
    }
    // Planned by a worker whose clock is ahead. By this one's, they would all be refused for good.
    if due.iter().any(|bid| bid.opens_at > context.clock.now()) {
        return Ok(false);
    }
    let outcomes = join_all(due.iter().map(|bid| bid.advance(bids))).await;
    let known = due.iter().zip(outcomes).filter_map(|(bid, outcome)| Some((bid, outcome?)));
    let known = known.collect_vec();
    record(&mut tx, &known).await?;
    tx.commit().await?;
    if known.len() < due.len() {
        tokio::time::sleep(RETRY_PAUSE).await;
        bail!("some bids could not be placed yet");
    }
    Ok(true)
}

/// Bids that are due keep further ones from being planned, and are left alone while bids are paused.
pub async fn has_work(context: &Context, now: DateTime) -> sqlx::Result<bool> {
    let work = sqlx::query!(
        r#"SELECT (SELECT min(turn) FROM autoinvest_orders WHERE NOT done AND (recheck_at > now()) IS NOT TRUE)
                   IS NOT NULL AS "bids_are_due!",
               (SELECT min(opens_at) FROM listings WHERE NOT autoinvested AND status IN ('open', 'funded'))
                   <= $1 IS TRUE AS "listings_wait!""#,
        now,
    )
    .fetch_one(&context.db)
    .await?;
    if work.bids_are_due {
        return Ok(!pauses::get(&context.db, Activity::Bids).await?.paused);
    }
    Ok(work.listings_wait)
}

/// A transaction, unless another worker has one. Postgres ends that of a worker that freezes.
async fn begin_alone(context: &Context) -> sqlx::Result<Option<Transaction<'static, Postgres>>> {
    let mut tx = context.db.begin().await?;
    // These tables grow by thousands of rows at a time, faster than their statistics. A plan that was
    // kept, or one that reads all orders to find the few that are not done, would soon be slow.
    let is_alone = sqlx::query_scalar!(
        r#"SELECT pg_try_advisory_xact_lock(hashtext('autoinvest'), 0) AS "is_alone!"
           FROM set_config('plan_cache_mode', 'force_custom_plan', true) AS plans,
               set_config('enable_seqscan', 'off', true) AS scans,
               set_config('enable_bitmapscan', 'off', true) AS bitmaps"#
    )
    .fetch_one(&mut *tx)
    .await?;
    Ok(is_alone.then_some(tx))
}

/// A row of `autoinvest_orders` that is not done.
struct AutoBid {
    listing_id: ListingId,
    bid_suffix: i64,
    investor_id: PartyId,
    currency: Currency,
    amount: Minor,
    turn: i64,
    opens_at: DateTime,
    is_pending: bool,
    /// It can wait through an outage or a pause, while its rule, listing or wallet changes.
    still_wanted: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Accepted,
    /// Placed, but slow to settle: its wallet may be locked, or its message parked.
    Pending,
    /// It was pending, but Redis has lost it. It is to be placed again.
    Missing,
    /// Refused, rejected or no longer wanted.
    Failed,
}

/// The bids that are not placed yet, and the pending ones whose time for another look has come.
async fn due(tx: &mut PgConnection) -> sqlx::Result<Vec<AutoBid>> {
    sqlx::query_as!(
        AutoBid,
        r#"SELECT o.listing_id, bid_suffix, o.investor_id, l.currency, o.amount, turn, l.opens_at AS "opens_at!",
               recheck_at IS NOT NULL AS "is_pending!",
               (SELECT autoinvest_matches(r, l) AND o.amount <= affordable
                FROM autoinvest_rules r, autoinvest_affordable(r) WHERE r.id = o.rule_id) IS TRUE AS "still_wanted!"
           FROM autoinvest_orders o JOIN listings l ON l.id = o.listing_id
           WHERE NOT done AND (recheck_at > now()) IS NOT TRUE ORDER BY turn"#,
    )
    .fetch_all(tx)
    .await
}

impl AutoBid {
    /// Places it, or looks it up. `None` if an outage hides the outcome.
    async fn advance(&self, bids: &Bids) -> Option<Outcome> {
        let bid = if self.still_wanted && !self.is_pending {
            let new = NewBid {
                listing: self.listing_id,
                investor: self.investor_id,
                key: plan::KEY,
                amount: self.currency.money(self.amount).into(),
                allow_partial: true,
                has_ticket: true,
                wait_for: WaitFor::Settlement,
            };
            bids.place(new).await.map(Some)
        } else {
            // Even if it is no longer wanted, an earlier attempt may have got through.
            bids.find(BidId { listing: self.listing_id, suffix: self.bid_suffix }).await
        };
        match bid.map(|bid| bid.map(|bid| bid.status)) {
            Ok(Some(Status::Pending)) => Some(Outcome::Pending),
            Ok(None) if self.is_pending => Some(Outcome::Missing),
            Ok(None | Some(Status::Rejected)) => Some(Outcome::Failed),
            Ok(Some(_)) => Some(Outcome::Accepted),
            // Were it retried, one investor's own bids could hold up everybody's rules.
            Err(problem) if problem.code == Code::BidInFlight => Some(Outcome::Failed),
            Err(problem) => (!problem.code.retryable()).then_some(Outcome::Failed),
        }
    }
}

/// Also sends the investors who were served to the back of the queue, and has a listing planned
/// again if a pending bid on it has failed.
async fn record(tx: &mut PgConnection, outcomes: &[(&AutoBid, Outcome)]) -> sqlx::Result<()> {
    use Outcome::{Accepted, Failed, Pending};
    let with = |wanted: &[Outcome]| {
        let matching = outcomes.iter().filter(|(_, outcome)| wanted.contains(outcome));
        matching.map(|(bid, _)| *bid).collect_vec()
    };
    let (mut served, mut freed) = (with(&[Accepted, Pending]), with(&[Failed]));
    served.retain(|bid| !bid.is_pending);
    freed.retain(|bid| bid.is_pending);
    sqlx::query!(
        "WITH recorded AS (
             UPDATE autoinvest_orders o
             SET done = new.done, recheck_at = CASE WHEN is_pending THEN clock_timestamp() + interval '1 second' END
             FROM unnest($1::bigint[], $2::bool[], $3::bool[]) AS new (turn, done, is_pending)
             WHERE NOT o.done AND o.turn = new.turn
         ), reopened AS (
             UPDATE listings SET autoinvested = false WHERE id = ANY($4)
         )
         INSERT INTO autoinvest_turns
         SELECT investor_id, currency, max(turn)
         FROM unnest($5::bigint[], $6::text[], $7::bigint[]) AS served (investor_id, currency, turn) GROUP BY 1, 2
         ON CONFLICT (investor_id, currency) DO UPDATE SET turn = greatest(autoinvest_turns.turn, excluded.turn)",
        &column(outcomes, |(bid, _)| bid.turn),
        &column(outcomes, |(_, outcome)| matches!(outcome, Accepted | Failed)),
        &column(outcomes, |(_, outcome)| *outcome == Pending),
        column(&freed, |bid| bid.listing_id) as _,
        column(&served, |bid| bid.investor_id) as _,
        column(&served, |bid| bid.currency) as _,
        &column(&served, |bid| bid.turn),
    )
    .execute(tx)
    .await?;
    Ok(())
}
