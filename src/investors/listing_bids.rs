//! A listing's bids, for staff. They come in the order of their ids, because an index by time would
//! slow every bid.

use actix_web::{
    get,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::{
    access::Staff,
    bids::{Bid, BidView, Status},
    ids::{ListingId, PartyId},
    infra::Context,
    listings,
    web::{Cursor, Limit, Page, Problem, Query, Routes, any_of},
};

pub fn routes(routes: &mut Routes) {
    routes.service(list_listing_bids);
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ListingBidFilter {
    /// Any of these: repeat the parameter, or put commas between.
    #[serde(default, deserialize_with = "any_of")]
    pub status: Vec<Status>,
    pub investor_id: Option<PartyId>,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

impl ListingBidFilter {
    pub async fn page(
        self,
        context: &Context,
        listing: ListingId,
    ) -> Result<Page<BidView>, Problem> {
        let mut query =
            sqlx::QueryBuilder::new("SELECT * FROM (SELECT * FROM bids WHERE listing_id = ");
        query.push_bind(listing);
        if let Some(after) = Cursor::key::<i64>(&self.cursor)? {
            query.push(" AND suffix > ").push_bind(after);
        }
        if !self.status.is_empty() {
            let mut statuses = query.push(" AND status IN (").separated(", ");
            for status in &self.status {
                statuses.push_bind(status);
            }
            query.push(")");
        }
        if let Some(investor) = self.investor_id {
            // An investor's bids are in two indexes, which Postgres uses only if their conditions are
            // spelled out. `OFFSET 0` keeps it from reading the whole listing in order instead.
            query
                .push(" AND (status = 'accepted' OR status <> 'accepted') AND investor_id = ")
                .push_bind(investor)
                .push(" OFFSET 0");
        }
        query.push(") bids ORDER BY suffix LIMIT ").push_bind(self.limit.to_fetch());
        // Planned anew each time: one listing has ten bids, and another a hundred thousand.
        let bids: Vec<Bid> =
            query.build_query_as().persistent(false).fetch_all(&context.db).await?;
        Ok(Page::of(bids, self.limit, |bid| bid.placement.id.suffix).map(BidView::from))
    }
}

/// List a listing's bids, by id
///
/// A bid appears once it has settled.
#[utoipa::path(tag = "Bids", security(("operator" = []), ("finance" = [])), params(ListingBidFilter), responses((status = 200, body = Page<BidView>)))]
#[get("/v1/listings/{id}/bids")]
async fn list_listing_bids(
    _: Staff,
    context: Data<Context>,
    id: Path<ListingId>,
    Query(filter): Query<ListingBidFilter>,
) -> Result<Json<Page<BidView>>, Problem> {
    listings::store::find_all(&context.db, &[*id])
        .await?
        .pop()
        .ok_or_else(|| Problem::not_found("listing"))?;
    filter.page(&context, *id).await.map(Json)
}
