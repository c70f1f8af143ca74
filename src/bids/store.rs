//! Bids in Postgres. Whoever changes one holds its listing's lock.

use foldhash::HashMap;
use futures_util::TryStreamExt;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::{Bid, Placement, RefusalReason, Status};
use crate::{
    clock::DateTime,
    ids::{BidId, ListingId, PartyId},
    infra::{Writes, postgres::column},
    money::{Currency, Minor},
};

struct BidRow {
    listing_id: ListingId,
    suffix: i64,
    investor_id: PartyId,
    currency: Currency,
    requested: Minor,
    amount: Minor,
    allow_partial: bool,
    created_at: DateTime,
    status: Status,
    reason: Option<RefusalReason>,
    cancellable_until: Option<DateTime>,
}

impl From<BidRow> for Bid {
    fn from(row: BidRow) -> Self {
        let placement = Placement {
            id: BidId { listing: row.listing_id, suffix: row.suffix },
            investor: row.investor_id,
            currency: row.currency,
            requested: row.requested,
            amount: row.amount,
            allow_partial: row.allow_partial,
            created_at: row.created_at,
        };
        let BidRow { status, reason, cancellable_until, .. } = row;
        Self { placement, status, reason, cancellable_until }
    }
}

/// Those of these bids that Postgres has.
pub async fn find_all(db: impl PgExecutor<'_>, ids: &[BidId]) -> sqlx::Result<Vec<Bid>> {
    sqlx::query_as!(
        BidRow,
        r#"SELECT listing_id, suffix, investor_id, currency, requested, amount, allow_partial, created_at,
             status, reason AS "reason: RefusalReason", cancellable_until
         FROM unnest($1::bigint[], $2::bigint[]) AS k (listing, bid)
         JOIN bids ON listing_id = k.listing AND suffix = k.bid"#,
        column(ids, |id| id.listing) as _,
        &column(ids, |id| id.suffix),
    )
    .map(Bid::from)
    .fetch_all(db)
    .await
}

/// A page of a listing's bids in the order of their ids, beginning at `from_suffix`.
pub async fn of_listing(
    db: &PgPool,
    listing: ListingId,
    from_suffix: i64,
    limit: i64,
) -> sqlx::Result<Vec<Bid>> {
    sqlx::query_as!(
        BidRow,
        r#"SELECT listing_id, suffix, investor_id, currency, requested, amount, allow_partial, created_at,
             status, reason AS "reason: RefusalReason", cancellable_until
         FROM bids WHERE listing_id = $1 AND suffix >= $2 ORDER BY suffix LIMIT $3"#,
        listing as _,
        from_suffix,
        limit,
    )
    .map(Bid::from)
    .fetch_all(db)
    .await
}

/// Turns all of a locked listing's accepted bids into `invested` or `released` ones, and returns
/// them. The caller moves their holds.
pub async fn end_accepted(
    tx: &mut PgConnection,
    listing: ListingId,
    status: Status,
) -> sqlx::Result<Vec<Bid>> {
    sqlx::query_as!(
        BidRow,
        r#"UPDATE bids SET status = $2 WHERE listing_id = $1 AND status = 'accepted'
         RETURNING listing_id, suffix, investor_id, currency, requested, amount, allow_partial, created_at,
             status, reason AS "reason: RefusalReason", cancellable_until"#,
        listing as _,
        status as _,
    )
    .map(Bid::from)
    .fetch_all(tx)
    .await
}

/// Fails with a unique violation if Postgres has one of them already.
pub(super) fn insert_in(writes: &mut Writes, bids: &[Bid]) {
    writes.step("placed",
        "INSERT INTO bids (listing_id, suffix, investor_id, requested, amount, created_at, cancellable_until,
             status, currency, allow_partial, reason, checksum)
         SELECT *, bid_checksum(listing, suffix, investor, requested, amount, at, until, currency, partial, reason) FROM (
             SELECT unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]),
                 unnest(?::bigint[]), unnest(?::timestamptz[]), unnest(?::timestamptz[]),
                 unnest(?::bid_status[]), unnest(?::text[]), unnest(?::boolean[]), unnest(?::text[])
         ) AS b (listing, suffix, investor, requested, amount, at, until, status, currency, partial, reason)",
    )
    .bind(column(bids, |bid| bid.placement.id.listing))
    .bind(column(bids, |bid| bid.placement.id.suffix))
    .bind(column(bids, |bid| bid.placement.investor))
    .bind(column(bids, |bid| bid.placement.requested))
    .bind(column(bids, |bid| bid.placement.amount))
    .bind(column(bids, |bid| bid.placement.created_at))
    .bind(column(bids, |bid| bid.cancellable_until))
    .bind(column(bids, |bid| bid.status))
    .bind(column(bids, |bid| bid.placement.currency))
    .bind(column(bids, |bid| bid.placement.allow_partial))
    .bind(column(bids, |bid| bid.reason.map(<&str>::from)));
}

/// The sum of each of these investors' accepted bids on that listing, in order.
pub(super) async fn accepted_totals(
    tx: &mut PgConnection,
    pairs: &[(ListingId, PartyId)],
) -> sqlx::Result<Vec<Minor>> {
    // `OFFSET 0` makes Postgres start from the investor's few bids since the listing opened, and
    // not from the listing's many.
    sqlx::query_scalar!(
        r#"SELECT (
             SELECT coalesce(sum(amount), 0)::bigint FROM (
                 SELECT listing_id, amount FROM bids WHERE investor_id = k.investor_id AND status = 'accepted'
                     AND created_at >= (SELECT opens_at FROM listings WHERE id = k.listing_id) OFFSET 0
             ) recent WHERE listing_id = k.listing_id
         ) AS "total!" FROM unnest($1::bigint[], $2::bigint[]) WITH ORDINALITY AS k (listing_id, investor_id, position)
         ORDER BY position"#,
        column(pairs, |pair| pair.0) as _,
        column(pairs, |pair| pair.1) as _,
    )
    .fetch_all(tx)
    .await
}

/// The sum of every investor's accepted bids on each of these listings.
pub(super) async fn accepted_by_investor(
    tx: &mut PgConnection,
    listings: &[ListingId],
) -> sqlx::Result<HashMap<(ListingId, PartyId), Minor>> {
    if listings.is_empty() {
        return Ok(HashMap::default());
    }
    // The `FILTER` keeps Postgres from reading the index of all accepted bids.
    sqlx::query!(
        r#"SELECT listing_id, investor_id,
             coalesce(sum(amount) FILTER (WHERE status = 'accepted'), 0)::bigint AS "total!"
         FROM bids WHERE listing_id = ANY($1) GROUP BY 1, 2"#,
        listings as _,
    )
    .fetch(tx)
    .map_ok(|row| ((row.listing_id, row.investor_id), row.total))
    .try_collect()
    .await
}

pub(super) fn cancel_and_order_restock_in(writes: &mut Writes, id: BidId) {
    writes
        .step(
            "cancelled",
            "UPDATE bids SET status = 'cancelled' WHERE listing_id = ? AND suffix = ? RETURNING listing_id, suffix",
        )
        .bind(id.listing)
        .bind(id.suffix)
        .step("ordered", "INSERT INTO restock_orders SELECT * FROM cancelled");
}

pub(super) async fn ordered_for_restock(db: &PgPool, limit: i64) -> sqlx::Result<Vec<Bid>> {
    let ids = sqlx::query_as!(
        BidId,
        "SELECT listing_id AS listing, suffix FROM restock_orders LIMIT $1",
        limit
    )
    .fetch_all(db)
    .await?;
    if ids.is_empty() { Ok(Vec::new()) } else { find_all(db, &ids).await }
}

pub(super) async fn finish_restock_orders(db: &PgPool, ids: &[BidId]) -> sqlx::Result<()> {
    sqlx::query!(
        "DELETE FROM restock_orders WHERE (listing_id, suffix) IN (SELECT * FROM unnest($1::bigint[], $2::bigint[]))",
        column(ids, |id| id.listing) as _,
        column(ids, |id| id.suffix) as _,
    )
        .execute(db)
        .await?;
    Ok(())
}

/// Notes that these listings may have gates from now on. Returns those that had none before.
pub(super) async fn register_gates(
    db: &PgPool,
    listings: &[ListingId],
) -> sqlx::Result<Vec<ListingId>> {
    sqlx::query_scalar!(
        "INSERT INTO gates SELECT unnest($1::bigint[]) ORDER BY 1 ON CONFLICT DO NOTHING RETURNING listing_id",
        listings as _,
    )
        .fetch_all(db)
        .await
}

pub(super) async fn unregister_gates(db: &PgPool, listings: &[ListingId]) -> sqlx::Result<()> {
    if !listings.is_empty() {
        sqlx::query!("DELETE FROM gates WHERE listing_id = ANY($1)", listings as _,)
            .execute(db)
            .await?;
    }
    Ok(())
}

/// Those of these listings that may have a gate.
pub(super) async fn with_gates(
    db: &PgPool,
    listings: &[ListingId],
) -> sqlx::Result<Vec<ListingId>> {
    if listings.is_empty() {
        return Ok(Vec::new());
    }
    sqlx::query_scalar!("SELECT listing_id FROM gates WHERE listing_id = ANY($1)", listings as _)
        .fetch_all(db)
        .await
}
