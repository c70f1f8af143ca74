//! An investor's bids. One that is still pending has no row yet, and so is in no list.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, PgPool};
use utoipa::{IntoParams, ToSchema};

use crate::{
    bids::{Bid, BidView, Status},
    ids::{BidId, ListingId, PartyId},
    infra::{Context, postgres::column},
    listings,
    web::{Cursor, Limit, Page, Problem, any_of},
};

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct BidFilter {
    /// Any of these: repeat the parameter, or put commas between.
    #[serde(default, deserialize_with = "any_of")]
    pub status: Vec<Status>,
    pub listing_id: Option<ListingId>,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

/// A bid, with what it takes to show it in a list.
#[derive(Serialize, ToSchema, sqlx::FromRow)]
pub struct MyBid {
    #[serde(flatten)]
    #[sqlx(flatten, try_from = "Bid")]
    pub bid: BidView,
    pub listing_title: String,
}

/// An investor's bids are in two indexes. A query that is to use one must spell its condition out.
const ACCEPTED: &str = "status = 'accepted'";
const ENDED: &str = "status <> 'accepted'";
const NEWEST_FIRST: &str = "ORDER BY created_at DESC, listing_id DESC, suffix DESC";

/// Selects [`MyBid`]s from the rows `b` of `bids`.
fn with_titles(bids: &str) -> AssertSqlSafe<String> {
    AssertSqlSafe(format!(
        "SELECT b.*, (SELECT title FROM listings WHERE id = b.listing_id) AS listing_title FROM {bids}"
    ))
}

/// The newest `$2` rows of several queries, each of which is read only that far.
fn newest_of(queries: impl Iterator<Item = String>) -> String {
    let mut parts =
        queries.map(|query| format!("(SELECT * FROM ({query}) b {NEWEST_FIRST} LIMIT $2)"));
    format!("SELECT * FROM ({}) b {NEWEST_FIRST} LIMIT $2", parts.join(" UNION ALL "))
}

/// An index is read in order for one status, but not for several. So each gets a condition.
fn conditions(statuses: &[Status]) -> Vec<String> {
    if statuses.is_empty() {
        return vec![ACCEPTED.into(), ENDED.into()];
    }
    let condition = |status: &Status| match status {
        Status::Accepted => ACCEPTED.into(),
        _ => format!("{ENDED} AND status = '{}'", <&str>::from(status)),
    };
    statuses.iter().map(condition).unique().collect()
}

pub async fn newest(
    context: &Context,
    investor: PartyId,
    filter: BidFilter,
) -> Result<Page<MyBid>, Problem> {
    let before = Cursor::time_and_id::<BidId>(&filter.cursor)?;
    let listing = match filter.listing_id {
        Some(id) => listings::store::find_all(&context.db, &[id]).await?.pop(),
        None => None,
    };
    // On one listing, only the days on which it was open are searched. `OFFSET 0` keeps Postgres
    // from going through them in order, in the hope of meeting that listing's bids early.
    let on_listing = filter
        .listing_id
        .map_or("", |_| "AND listing_id = $6 AND created_at BETWEEN $7 AND $8 OFFSET 0");
    let bids = newest_of(conditions(&filter.status).into_iter().map(|status| {
        format!(
            "SELECT * FROM bids WHERE investor_id = $1 AND {status}
                 AND ($3 IS NULL OR (created_at, listing_id, suffix) < ($3, $4, $5)) {on_listing}"
        )
    }));
    let bids = sqlx::query_as(with_titles(&format!("({bids}) b {NEWEST_FIRST}")))
        .bind(investor)
        .bind(filter.limit.to_fetch())
        .bind(before.map(|(time, _)| time))
        .bind(before.map(|(_, id)| id.listing))
        .bind(before.map(|(_, id)| id.suffix))
        .bind(filter.listing_id)
        .bind(listing.as_ref().and_then(|listing| listing.terms.opens_at))
        .bind(listing.as_ref().and_then(|listing| listing.terms.closes_at))
        // Planned anew each time: one investor has ten bids, and another fifty thousand.
        .persistent(false)
        .fetch_all(&context.db)
        .await?;
    Ok(Page::of(bids, filter.limit, |mine: &MyBid| (mine.bid.created_at, mine.bid.id)))
}

/// Up to `limit` bids of each of these investors, each one's newest first.
pub async fn newest_of_each(
    db: &PgPool,
    investors: &[PartyId],
    limit: i64,
) -> sqlx::Result<Vec<MyBid>> {
    // Ordered by time alone, so that the plan for a usual investor suits one with very many bids.
    let halves = [ACCEPTED, ENDED].map(|status| {
        format!("SELECT * FROM bids WHERE investor_id = k.id AND {status} ORDER BY created_at DESC LIMIT $2")
    });
    let bids = newest_of(halves.into_iter());
    sqlx::query_as(with_titles(&format!("unnest($1::bigint[]) AS k (id), LATERAL ({bids}) b")))
        .bind(investors)
        .bind(limit)
        .fetch_all(db)
        .await
}

pub async fn find_all(db: &PgPool, ids: &[BidId]) -> sqlx::Result<Vec<MyBid>> {
    sqlx::query_as(with_titles(
        "unnest($1::bigint[], $2::bigint[]) AS k (listing_id, suffix) JOIN bids b USING (listing_id, suffix)"
    ))
    .bind(column(ids, |id| id.listing))
    .bind(column(ids, |id| id.suffix))
    .fetch_all(db)
    .await
}
