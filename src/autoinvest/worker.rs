//! Plans and places orders. All its state is in Postgres, so any worker carries on after any other.

use std::time::Duration;

use anyhow::bail;
use futures_util::future::join_all;
use itertools::Itertools;
use sqlx::{PgConnection, Postgres, Transaction};

use super::plan;
use crate::{
    bids::{Bids, NewBid, Status, WaitFor},
    clock::DateTime,
    ids::{BidId, PartyId},
    infra::{Context, Tasks, postgres::column},
    listings::Listing,
    money::{Currency, Minor},
    pauses::{self, Activity},
    web::Code,
};

/// A wave is thousands of bids, so one that met an outage is not sent again at once.
const RETRY_PAUSE: Duration = Duration::from_secs(1);

pub fn spawn(tasks: &Tasks, context: &Context, bids: &Bids) {
    let state = (context.clone(), bids.clone());
    tasks.every("auto-invest", Duration::from_millis(100), &state, |(context, bids)| async move {
        while step(&context, &bids).await? {}
        anyhow::Ok(())
    });
    tasks.every("tidy auto-invest orders", Duration::from_secs(60), context, tidy);
}

/// Returns whether it found work.
async fn step(context: &Context, bids: &Bids) -> anyhow::Result<bool> {
    let now = context.clock.now();
    if !has_work(context, now).await? {
        return Ok(false);
    }
    let Some(mut tx) = begin_alone(context).await? else { return Ok(false) };
    let orders = unplaced(&mut tx).await?;
    if orders.is_empty() {
        plan_next(&mut tx, now).await?;
        tx.commit().await?;
        return Ok(true);
    }
    // Planned by a worker whose clock is ahead. By this one's, they would all be refused for good.
    if orders.iter().any(|order| order.opens_at > context.clock.now()) {
        return Ok(false);
    }
    let outcomes = join_all(orders.iter().map(|order| order.place(bids))).await;
    let ended = orders.iter().zip(outcomes).filter_map(|(order, won)| Some((order, won?)));
    let ended = ended.collect_vec();
    finish(&mut tx, &ended).await?;
    tx.commit().await?;
    if ended.len() < orders.len() {
        tokio::time::sleep(RETRY_PAUSE).await;
        bail!("some bids could not be placed yet");
    }
    Ok(true)
}

/// Orders that wait keep further ones from being planned, and are left alone while bids are paused.
async fn has_work(context: &Context, now: DateTime) -> sqlx::Result<bool> {
    let (orders_wait, listings_wait): (bool, bool) = sqlx::query_as(
        "SELECT (SELECT min(turn) FROM autoinvest_orders WHERE NOT done) IS NOT NULL,
             (SELECT min(opens_at) FROM listings WHERE NOT autoinvested AND status IN ('open', 'funded')) <= $1 IS TRUE",
    )
    .bind(now)
    .fetch_one(&context.db)
    .await?;
    if orders_wait {
        return Ok(!pauses::get(&context.db, Activity::Bids).await?.paused);
    }
    Ok(listings_wait)
}

/// A transaction, unless another worker has one. Postgres ends that of a worker that freezes.
async fn begin_alone(context: &Context) -> sqlx::Result<Option<Transaction<'static, Postgres>>> {
    let mut tx = context.db.begin().await?;
    let alone: bool =
        sqlx::query_scalar("SELECT pg_try_advisory_xact_lock(hashtext('autoinvest'), 0)")
            .fetch_one(&mut *tx)
            .await?;
    Ok(alone.then_some(tx))
}

/// Plans a wave on the listing that has waited longest, or notes that it needs no more.
async fn plan_next(tx: &mut PgConnection, now: DateTime) -> sqlx::Result<()> {
    let listing: Option<Listing> = sqlx::query_as(
        "SELECT * FROM listings WHERE NOT autoinvested AND status IN ('open', 'funded') AND opens_at <= $1
         ORDER BY opens_at, id LIMIT 1",
    )
    .bind(now)
    .fetch_optional(&mut *tx)
    .await?;
    let Some(listing) = listing else { return Ok(()) };
    if !(listing.takes_bids_at(now) && plan::next_wave(tx, &listing).await?) {
        sqlx::query("UPDATE listings SET autoinvested = true WHERE id = $1")
            .bind(listing.id)
            .execute(tx)
            .await?;
    }
    Ok(())
}

#[derive(sqlx::FromRow)]
struct Order {
    #[sqlx(flatten)]
    bid: BidId,
    investor_id: PartyId,
    currency: Currency,
    amount: Minor,
    turn: i64,
    opens_at: DateTime,
    /// An order can wait through an outage or a pause, while its rule, listing or wallet changes.
    still_wanted: bool,
}

async fn unplaced(tx: &mut PgConnection) -> sqlx::Result<Vec<Order>> {
    sqlx::query_as(concat!(
        "SELECT o.*, bid_suffix AS suffix, l.currency, l.opens_at, (
             SELECT ",
        plan::rule_matches!(),
        " AND o.amount <= amount_per_listing AND o.amount + cash_reserve
                     <= (SELECT available FROM wallets WHERE party_id = r.investor_id AND currency = r.currency)
                 AND (max_total IS NULL OR autoinvest_total(r) + o.amount <= max_total)
             FROM autoinvest_rules r WHERE r.id = o.rule_id
         ) IS TRUE AS still_wanted
         FROM autoinvest_orders o JOIN listings l ON l.id = o.listing_id WHERE NOT done ORDER BY turn",
    ))
    .persistent(false)
    .fetch_all(tx)
    .await
}

impl Order {
    /// Whether its bid was accepted, or `None` if that is not known yet.
    async fn place(&self, bids: &Bids) -> Option<bool> {
        let bid = if self.still_wanted {
            let new = NewBid {
                listing: self.bid.listing,
                investor: self.investor_id,
                key: plan::KEY,
                amount: self.currency.money(self.amount).into(),
                allow_partial: true,
                has_ticket: true,
                wait_for: WaitFor::Settlement,
            };
            bids.place(new).await.map(Some)
        } else {
            // An earlier attempt may have got through.
            bids.find(self.bid).await
        };
        match bid.map(|bid| bid.map(|bid| bid.status)) {
            Ok(Some(Status::Pending)) => None,
            Ok(None | Some(Status::Rejected)) => Some(false),
            Ok(Some(_)) => Some(true),
            // Were it retried, one investor's own bids could hold everybody's rules up.
            Err(problem) if problem.code == Code::BidInFlight => Some(false),
            Err(problem) => (!problem.code.retryable()).then_some(false),
        }
    }
}

/// Sends the investors who were served to the back of the queue.
async fn finish(tx: &mut PgConnection, ended: &[(&Order, bool)]) -> sqlx::Result<()> {
    let served = ended.iter().filter(|(_, won)| *won).map(|(order, _)| *order).collect_vec();
    sqlx::query(
        "WITH ended AS (UPDATE autoinvest_orders SET done = true WHERE NOT done AND turn = ANY($1))
         INSERT INTO autoinvest_turns SELECT * FROM unnest($2::bigint[], $3::text[], $4::bigint[])
         ON CONFLICT (investor_id, currency) DO UPDATE SET turn = excluded.turn",
    )
    .bind(column(ended, |(order, _)| order.turn))
    .bind(column(&served, |order| order.investor_id))
    .bind(column(&served, |order| order.currency))
    .bind(column(&served, |order| order.turn))
    .persistent(false)
    .execute(tx)
    .await?;
    Ok(())
}

/// Once a listing's bids can change no more, its orders become a sum on each rule. So a rule's
/// total costs no more to work out after years than on its first day.
async fn tidy(context: Context) -> sqlx::Result<()> {
    let Some(mut tx) = begin_alone(&context).await? else { return Ok(()) };
    sqlx::query(
        "WITH ended AS (
             SELECT id FROM listings WHERE id IN (SELECT DISTINCT listing_id FROM autoinvest_orders)
                 AND status NOT IN ('open', 'funded') LIMIT 20
         ), gone AS (
             DELETE FROM autoinvest_orders WHERE listing_id IN (SELECT id FROM ended)
         )
         UPDATE autoinvest_rules r SET lent = lent + b.amount FROM (
             SELECT rule_id, sum(amount) AS amount FROM autoinvest_live_bids
             WHERE listing_id IN (SELECT id FROM ended) GROUP BY rule_id
         ) b WHERE r.id = b.rule_id",
    )
    .persistent(false)
    .execute(&mut *tx)
    .await?;
    tx.commit().await
}
