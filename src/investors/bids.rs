//! An investor's bids. One that is still pending has no row yet, and so is in no list.

use serde::{Deserialize, Serialize};
use sqlx::{PgPool, QueryBuilder};
use utoipa::{IntoParams, ToSchema};

use crate::{
    bids::{Bid, BidView, Status},
    clock::GivenTime,
    ids::{BidId, ListingId, PartyId},
    infra::{Context, postgres::column},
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

/// Selects [`MyBid`]s from the rows of `bids` that a query gives.
macro_rules! with_titles {
    ($bids:literal) => {
        concat!(
            "SELECT b.*, (SELECT title FROM listings WHERE id = b.listing_id) AS listing_title FROM ",
            $bids
        )
    };
}

pub async fn newest(
    context: &Context,
    investor: PartyId,
    filter: BidFilter,
) -> Result<Page<MyBid>, Problem> {
    let mut query = QueryBuilder::new(with_titles!("(SELECT * FROM bids WHERE investor_id = "));
    query.push_bind(investor);
    if !filter.status.is_empty() {
        query.push(" AND status = ANY(").push_bind(filter.status).push(")");
    }
    if let Some(listing) = filter.listing_id {
        query.push(" AND listing_id = ").push_bind(listing);
        // Narrows the investor's bids down to the days on which it was open.
        query.push(" AND created_at >= (SELECT opens_at FROM listings WHERE id = ");
        query.push_bind(listing).push(") AND created_at <= (SELECT closes_at FROM listings");
        query.push(" WHERE id = ").push_bind(listing).push(")");
    }
    if let Some((GivenTime(time), id)) = Cursor::key::<(_, BidId)>(&filter.cursor)? {
        query.push(" AND (created_at, listing_id, suffix) < (");
        query.separated(", ").push_bind(time).push_bind(id.listing).push_bind(id.suffix);
        query.push(")");
    }
    const ORDER: &str = " ORDER BY created_at DESC, listing_id DESC, suffix DESC";
    query.push(ORDER).push(" LIMIT ").push_bind(filter.limit.to_fetch()).push(") b").push(ORDER);
    // Planned anew each time: one investor has ten bids, and another fifty thousand.
    let bids = query.build_query_as().persistent(false).fetch_all(&context.db).await?;
    Ok(Page::of(bids, filter.limit, |mine: &MyBid| (mine.bid.created_at, mine.bid.id)))
}

/// Up to `limit` bids of each of these investors, each one's newest first.
pub async fn newest_of_each(
    db: &PgPool,
    investors: &[PartyId],
    limit: i64,
) -> sqlx::Result<Vec<MyBid>> {
    sqlx::query_as(with_titles!(
        "unnest($1::bigint[]) AS k (id), LATERAL (
             SELECT * FROM bids WHERE investor_id = k.id ORDER BY created_at DESC LIMIT $2
         ) b"
    ))
    .bind(investors)
    .bind(limit)
    .fetch_all(db)
    .await
}

pub async fn find_all(db: &PgPool, ids: &[BidId]) -> sqlx::Result<Vec<MyBid>> {
    sqlx::query_as(with_titles!(
        "unnest($1::bigint[], $2::bigint[]) AS k (listing_id, suffix) JOIN bids b USING (listing_id, suffix)"
    ))
    .bind(column(ids, |id| id.listing))
    .bind(column(ids, |id| id.suffix))
    .fetch_all(db)
    .await
}
