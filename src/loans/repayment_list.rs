//! Finds repayments across all loans.

use actix_web::{
    get,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    loan,
    repayment_view::{self, RepaymentView},
    rules::RepaymentId,
};
use crate::{
    access::{Caller, Staff},
    clock::Day,
    ids::{ListingId, PartyId},
    infra::Context,
    money::Currency,
    web::{Cursor, Limit, NewestFirst, Page, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(list_all_repayments).service(show_repayment);
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct RepaymentFilter {
    pub listing_id: Option<ListingId>,
    pub borrower_id: Option<PartyId>,
    pub currency: Option<Currency>,
    pub reversed: Option<bool>,
    /// The first day, in the business time zone.
    #[param(inline)]
    pub from: Option<Day>,
    /// The last day.
    #[param(inline)]
    pub to: Option<Day>,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

impl RepaymentFilter {
    /// Newest first.
    pub async fn page(self, context: &Context) -> Result<Page<RepaymentView>, Problem> {
        let ids = NewestFirst::of("repayments")
            .filter("listing_id = ?", self.listing_id)
            .filter(
                "listing_id IN (SELECT listing_id FROM loans WHERE borrower_id = ?)",
                self.borrower_id,
            )
            .filter(
                "listing_id IN (SELECT listing_id FROM loans WHERE currency = ?)",
                self.currency,
            )
            .filter("(reversed_at IS NOT NULL) = ?", self.reversed)
            .period(self.from, self.to)?
            .ids(&context.db, &self.cursor, self.limit)
            .await?;
        let found = repayment_view::find_all(&context.db, &ids).await?;
        Ok(Page::of(found, self.limit, |each| (each.created_at, each.id)))
    }
}

/// List the payments of all loans, newest first
///
/// `from` and `to` go by when a payment was posted, and not by its value date.
#[utoipa::path(tag = "Loans", security(("operator" = []), ("finance" = [])), params(RepaymentFilter), responses((status = 200, body = Page<RepaymentView>)))]
#[get("/v1/repayments")]
async fn list_all_repayments(
    _: Staff,
    context: Data<Context>,
    Query(filter): Query<RepaymentFilter>,
) -> Result<Json<Page<RepaymentView>>, Problem> {
    filter.page(&context).await.map(Json)
}

/// Show a loan's payment
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = RepaymentView)))]
#[get("/v1/repayments/{id}")]
async fn show_repayment(
    caller: Caller,
    context: Data<Context>,
    id: Path<RepaymentId>,
) -> Result<Json<RepaymentView>, Problem> {
    let mut db = context.db.acquire().await?;
    let found =
        repayment_view::find(&mut db, *id).await?.ok_or_else(|| Problem::not_found("repayment"))?;
    loan::readable_listing(&mut db, &caller, found.listing_id).await?;
    Ok(Json(found))
}
