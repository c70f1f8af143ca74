//! Decides who bids how much on a listing.

use itertools::Itertools;
use rust_decimal::{Decimal, prelude::ToPrimitive};
use sqlx::PgConnection;

use super::rules::RuleId;
use crate::{
    clock::DateTime,
    ids::{BidId, PartyId},
    infra::postgres::column,
    listings::{self, BidRules, Listing},
    money::Minor,
};

/// The idempotency key of every automatic bid. A header cannot hold a line break, so no caller can
/// use this key.
pub const KEY: &str = "auto\ninvest";
/// The most bids that are placed at once. A lane lets several times as many wait.
const WAVE: usize = 5_000;

#[derive(Clone, Copy)]
struct PlannedBid {
    investor_id: PartyId,
    rule_id: RuleId,
    amount: Minor,
}

/// Plans a wave on the listing that has waited longest, or notes that it needs no more.
pub async fn plan_next(tx: &mut PgConnection, now: DateTime) -> sqlx::Result<()> {
    let id = sqlx::query_scalar!(
        "SELECT id FROM listings WHERE NOT autoinvested AND status IN ('open', 'funded') AND opens_at <= $1
         ORDER BY opens_at, id LIMIT 1",
        now,
    )
    .fetch_all(&mut *tx)
    .await?;
    let Some(listing) = listings::store::find_all(&mut *tx, &id).await?.pop() else {
        return Ok(());
    };
    if !(listing.takes_bids_at(now) && plan_wave(tx, &listing).await?) {
        sqlx::query!("UPDATE listings SET autoinvested = true WHERE id = $1", listing.id as _)
            .execute(tx)
            .await?;
    }
    Ok(())
}

/// Returns whether the wave has any bid.
async fn plan_wave(tx: &mut PgConnection, listing: &Listing) -> sqlx::Result<bool> {
    let (remaining, room) = room(tx, listing).await?;
    if room <= 0 {
        return Ok(false);
    }
    let wanted = wanted_bids(tx, listing, remaining).await?;
    let bids = fit(wanted, room, remaining, &listing.terms.rules);
    sqlx::query!(
        "WITH stored AS (
             INSERT INTO autoinvest_orders (listing_id, investor_id, rule_id, amount, bid_suffix)
             SELECT $1, * FROM unnest($2::bigint[], $3::uuid[], $4::bigint[], $5::bigint[])
             RETURNING rule_id, amount
         )
         UPDATE autoinvest_rules r SET planned = planned + stored.amount FROM stored WHERE r.id = rule_id",
        listing.id as _,
        column(&bids, |bid| bid.investor_id) as _,
        column(&bids, |bid| bid.rule_id) as _,
        &column(&bids, |bid| bid.amount),
        &column(&bids, |bid| BidId::derive(listing.id, bid.investor_id, KEY).suffix),
    )
    .execute(tx)
    .await?;
    Ok(!bids.is_empty())
}

/// What remains of the listing after pending automatic bids, and how much of that rules may take.
async fn room(tx: &mut PgConnection, listing: &Listing) -> sqlx::Result<(Minor, Minor)> {
    let (amount, share) = (listing.terms.rules.amount, listing.manual_share.value());
    let kept = (Decimal::from(amount) * share / Decimal::ONE_HUNDRED).ceil().to_i64();
    let now = sqlx::query!(
        r#"SELECT amount - raised
                   - (SELECT coalesce(sum(amount), 0)::bigint FROM autoinvest_pending_bids WHERE listing_id = $1) AS "remaining!",
               CASE WHEN manual_share > 0 THEN
                   (SELECT sum(amount)::bigint FROM autoinvest_live_bids WHERE listing_id = $1) END AS taken
           FROM listings WHERE id = $1"#,
        listing.id as _,
    )
    .fetch_one(tx)
    .await?;
    let for_rules = amount - kept.unwrap_or(amount) - now.taken.unwrap_or(0);
    Ok((now.remaining, now.remaining.min(for_rules)))
}

/// For each investor who has no automatic bid on the listing yet, the bid of their oldest rule that
/// matches and can pay. Those served longest ago come first.
async fn wanted_bids(
    tx: &mut PgConnection,
    listing: &Listing,
    remaining: Minor,
) -> sqlx::Result<Vec<PlannedBid>> {
    // The subqueries keep this linear, whatever the planner believes of tables that have just grown.
    let rules = sqlx::query!(
        r#"SELECT investor_id, r.id, least(amount_per_listing, max_per_investor) AS "wanted!",
               affordable AS "affordable!"
           FROM autoinvest_rules r, autoinvest_affordable(r), listings l
           WHERE l.id = $1 AND autoinvest_matches(r, l) AND investor_id <> borrower_id
               AND (SELECT true FROM autoinvest_orders WHERE listing_id = $1 AND investor_id = r.investor_id) IS NULL
           ORDER BY (SELECT turn FROM autoinvest_turns WHERE investor_id = r.investor_id AND currency = r.currency)
               NULLS FIRST, r.created_at, r.id"#,
        listing.id as _,
    )
    .fetch_all(tx)
    .await?;
    let bids = rules.into_iter().filter_map(|rule| {
        let amount = listing.terms.rules.largest_bid(rule.wanted, remaining)?;
        let bid = PlannedBid { investor_id: rule.investor_id, rule_id: rule.id, amount };
        (amount <= rule.affordable).then_some(bid)
    });
    Ok(bids.unique_by(|bid| bid.investor_id).take(WAVE).collect())
}

/// The first bids that fit whole. One that must be trimmed gets a wave of its own: the listing may
/// allow its amount only as the very last bid, and a wave's bids arrive in any order.
fn fit(
    mut bids: Vec<PlannedBid>,
    room: Minor,
    remaining: Minor,
    rules: &BidRules,
) -> Vec<PlannedBid> {
    let totals = bids.iter().scan(0, |total, bid| {
        *total += bid.amount;
        Some(*total)
    });
    let whole = totals.take_while(|total| *total <= room).count();
    bids.truncate(whole.max(1));
    if let ([first], 0) = (&mut bids[..], whole) {
        match rules.largest_bid(room, remaining) {
            Some(amount) => first.amount = amount,
            None => bids.clear(),
        }
    }
    bids
}
