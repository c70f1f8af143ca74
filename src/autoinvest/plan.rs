//! Decides who bids how much on a listing.

use rust_decimal::{Decimal, prelude::ToPrimitive};
use sqlx::PgConnection;

use super::rules::RuleId;
use crate::{
    ids::{BidId, PartyId},
    infra::postgres::column,
    listings::{BidRules, Listing},
    money::Minor,
};

/// The idempotency key of every order. No header can hold a line break, so no caller can use it.
pub const KEY: &str = "auto\ninvest";
/// The most orders that are placed at once. A lane lets several times as many bids wait.
const WAVE: i64 = 5_000;

/// SQL for whether the rule `r` wants the listing `l`, leaving aside whether it can pay.
macro_rules! rule_matches {
    () => {
        "r.currency = l.currency AND active_since <= opens_at
         AND (annual_rate < min_rate OR annual_rate > max_rate
             OR term_months < min_term_months OR term_months > max_term_months
             OR l.amount - l.raised < min_remaining OR l.amount - l.raised > max_remaining) IS NOT TRUE
         AND (grades = '{}' OR grade = ANY(grades))"
    };
}
pub(super) use rule_matches;

#[derive(Clone, Copy, sqlx::FromRow)]
struct Order {
    investor_id: PartyId,
    rule_id: RuleId,
    amount: Minor,
}

/// Writes the next wave of orders. Returns whether there were any.
pub async fn next_wave(tx: &mut PgConnection, listing: &Listing) -> sqlx::Result<bool> {
    let room = room(tx, listing).await?;
    if room <= 0 {
        return Ok(false);
    }
    let wishes = wishes(tx, listing).await?;
    let orders = fit(wishes, room, listing.remaining(), &listing.terms.rules);
    sqlx::query(
        "INSERT INTO autoinvest_orders (listing_id, investor_id, rule_id, amount, bid_suffix)
         SELECT $1, * FROM unnest($2::bigint[], $3::uuid[], $4::bigint[], $5::bigint[])",
    )
    .bind(listing.id)
    .bind(column(&orders, |order| order.investor_id))
    .bind(column(&orders, |order| order.rule_id))
    .bind(column(&orders, |order| order.amount))
    .bind(column(&orders, |order| BidId::derive(listing.id, order.investor_id, KEY).suffix))
    .execute(tx)
    .await?;
    Ok(!orders.is_empty())
}

/// How much more the rules may take of the listing.
async fn room(tx: &mut PgConnection, listing: &Listing) -> sqlx::Result<Minor> {
    let (amount, share) = (listing.terms.rules.amount, listing.manual_share.value());
    if share.is_zero() {
        return Ok(listing.remaining());
    }
    let kept = (Decimal::from(amount) * share / Decimal::ONE_HUNDRED).ceil().to_i64();
    let taken: Minor = sqlx::query_scalar(
        "SELECT coalesce(sum(amount), 0)::bigint FROM autoinvest_live_bids WHERE listing_id = $1",
    )
    .bind(listing.id)
    .fetch_one(tx)
    .await?;
    Ok(listing.remaining().min(amount - kept.unwrap_or(amount) - taken))
}

/// For each investor who has no order on the listing yet, the bid of their oldest rule that matches
/// and can pay. Those served longest ago come first.
async fn wishes(tx: &mut PgConnection, listing: &Listing) -> sqlx::Result<Vec<Order>> {
    // The subqueries keep this linear, whatever the planner believes of tables that have just grown.
    sqlx::query_as(concat!(
        "SELECT investor_id, rule_id, amount FROM (
             SELECT DISTINCT ON (investor_id) investor_id, r.id AS rule_id, bid.amount, r.created_at, r.currency
             FROM autoinvest_rules r,
                 (SELECT *, amount - raised AS remaining FROM listings WHERE id = $1) l,
                 LATERAL (SELECT least(amount_per_listing, max_per_investor) AS most) wish,
                 LATERAL (SELECT CASE WHEN most >= remaining THEN remaining ELSE most - most % bid_step END AS amount) bid
             WHERE ",
        rule_matches!(),
        " AND investor_id <> borrower_id
                 AND bid.amount >= least(min_bid, remaining)
                 AND (SELECT true FROM autoinvest_orders WHERE listing_id = $1 AND investor_id = r.investor_id) IS NULL
                 AND bid.amount + cash_reserve
                     <= (SELECT available FROM wallets WHERE party_id = r.investor_id AND currency = r.currency)
                 AND (max_total IS NULL OR autoinvest_total(r) + bid.amount <= max_total)
             ORDER BY investor_id, r.created_at, r.id
         ) w
         ORDER BY (SELECT turn FROM autoinvest_turns WHERE investor_id = w.investor_id AND currency = w.currency)
             NULLS FIRST, created_at
         LIMIT $2",
    ))
    .bind(listing.id)
    .bind(WAVE)
    .persistent(false)
    .fetch_all(tx)
    .await
}

/// The first wishes that fit whole. One that must be trimmed gets a wave of its own: it may be
/// within the listing's rules only as the very last bid, and a wave's bids arrive in any order.
fn fit(mut wishes: Vec<Order>, room: Minor, remaining: Minor, rules: &BidRules) -> Vec<Order> {
    let totals = wishes.iter().scan(0, |total, wish| {
        *total += wish.amount;
        Some(*total)
    });
    let whole = totals.take_while(|total| *total <= room).count();
    wishes.truncate(whole.max(1));
    if let ([first], 0) = (&mut wishes[..], whole) {
        first.amount = if room == remaining { room } else { room - room % rules.bid_step };
        wishes.retain(|order| order.amount >= rules.min_bid.min(remaining));
    }
    wishes
}
