//! Decides who bids how much on a listing.

use itertools::Itertools;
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
const WAVE: usize = 5_000;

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
    #[derive(sqlx::FromRow)]
    struct Candidate {
        investor_id: PartyId,
        rule_id: RuleId,
        wanted: Minor,
        /// The most that the wallet, the cash reserve and `max_total` allow.
        affordable: Minor,
    }

    // The subqueries keep this linear, whatever the planner believes of tables that have just grown.
    let candidates: Vec<Candidate> = sqlx::query_as(concat!(
        "SELECT investor_id, rule_id, wanted, affordable FROM (
             SELECT investor_id, r.id AS rule_id, r.created_at, r.currency,
                 least(amount_per_listing, max_per_investor) AS wanted,
                 least(
                     coalesce((SELECT available FROM wallets WHERE party_id = r.investor_id AND currency = r.currency), 0)
                         - cash_reserve,
                     CASE WHEN max_total IS NOT NULL THEN max_total - autoinvest_total(r) END
                 )::bigint AS affordable
             FROM autoinvest_rules r, (SELECT * FROM listings WHERE id = $1) l
             WHERE ",
        rule_matches!(),
        " AND investor_id <> borrower_id
                 AND (SELECT true FROM autoinvest_orders WHERE listing_id = $1 AND investor_id = r.investor_id) IS NULL
             OFFSET 0
         ) w
         WHERE affordable > 0
         ORDER BY (SELECT turn FROM autoinvest_turns WHERE investor_id = w.investor_id AND currency = w.currency)
             NULLS FIRST, created_at, rule_id",
    ))
    .bind(listing.id)
    .persistent(false)
    .fetch_all(tx)
    .await?;
    let orders = candidates.into_iter().filter_map(|rule| {
        let amount = listing.terms.rules.largest_bid(rule.wanted, listing.remaining())?;
        let order = Order { investor_id: rule.investor_id, rule_id: rule.rule_id, amount };
        (amount <= rule.affordable).then_some(order)
    });
    Ok(orders.unique_by(|order| order.investor_id).take(WAVE).collect())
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
        match rules.largest_bid(room, remaining) {
            Some(amount) => first.amount = amount,
            None => wishes.clear(),
        }
    }
    wishes
}
