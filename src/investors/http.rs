use actix_web::{
    HttpResponse, get,
    http::header::ContentDisposition,
    web::{Data, Json, Path},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    bids::{self, BidFilter, MyBid},
    portfolio::{self, Investment, Portfolio},
    statement::{self, Statement, StatementQuery},
    tax_summary::{self, TaxSummary, Year},
};
use crate::{
    access::{Caller, Party},
    clock::DateTime,
    ids::PartyId,
    infra::Context,
    parties::{self, Profile},
    wallets::{self, Wallet},
    web::{Cursor, Limit, Page, Paging, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(show_me)
        .service(list_my_bids)
        .configure(super::listing_bids::routes)
        .service(show_portfolio)
        .service(list_investments)
        .service(show_wallet_statement)
        .service(download_wallet_statement)
        .service(show_tax_summary)
        .service(download_tax_summary);
}

#[derive(Serialize, ToSchema)]
struct Me {
    #[serde(flatten)]
    profile: Profile,
    wallets: Vec<Wallet>,
    token_expires_at: DateTime,
    /// The time that deadlines go by, for countdowns on a device whose clock is wrong.
    now: DateTime,
}

/// Show whose token this is, with their wallets
#[utoipa::path(tag = "Investors", security(("party" = [])), responses((status = 200, body = Me)))]
#[get("/v1/me")]
async fn show_me(party: Party, context: Data<Context>) -> Result<Json<Me>, Problem> {
    Ok(Json(Me {
        profile: parties::get_as(&context.db, party.id, &Caller::Party(party)).await?,
        wallets: wallets::of_party(&context.db, party.id).await?,
        token_expires_at: party.token_expires_at,
        now: context.clock.now(),
    }))
}

/// List an investor's bids, newest first
///
/// A bid appears once it has settled.
#[utoipa::path(tag = "Investors", security(("party" = []), ("operator" = []), ("finance" = [])), params(BidFilter), responses((status = 200, body = Page<MyBid>)))]
#[get("/v1/parties/{id}/bids")]
async fn list_my_bids(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(filter): Query<BidFilter>,
) -> Result<Json<Page<MyBid>>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    Ok(Json(bids::newest(&context, *id, filter).await?))
}

/// Sum up an investor's loans in each currency
#[utoipa::path(tag = "Investors", security(("party" = []), ("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<Portfolio>)))]
#[get("/v1/parties/{id}/portfolio")]
async fn show_portfolio(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Portfolio>>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    let portfolios = portfolio::of_investor(&context, *id).await?;
    Ok(Json(paging.cut(portfolios, |portfolio| portfolio.currency)?))
}

/// List an investor's loans, from the latest payout back
#[utoipa::path(tag = "Investors", security(("party" = []), ("operator" = []), ("finance" = [])), params(portfolio::InvestmentFilter), responses((status = 200, body = Page<Investment>)))]
#[get("/v1/parties/{id}/investments")]
async fn list_investments(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(filter): Query<portfolio::InvestmentFilter>,
) -> Result<Json<Page<Investment>>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    Ok(Json(portfolio::investments(&context, *id, filter).await?))
}

/// Show the movements in a party's wallets, with running balances
#[utoipa::path(tag = "Investors", security(("party" = []), ("operator" = []), ("finance" = [])), params(StatementQuery), responses((status = 200, body = Statement)))]
#[get("/v1/parties/{id}/statement")]
async fn show_wallet_statement(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(query): Query<StatementQuery>,
) -> Result<Json<Statement>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    Ok(Json(statement::page(&context, *id, query).await?))
}

/// Download the same statement whole, as CSV
#[utoipa::path(tag = "Investors", security(("party" = []), ("operator" = []), ("finance" = [])), params(StatementQuery), responses((status = 200, body = String, content_type = "text/csv")))]
#[get("/v1/parties/{id}/statement.csv")]
async fn download_wallet_statement(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(query): Query<StatementQuery>,
) -> Result<HttpResponse, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    Ok(HttpResponse::Ok()
        .content_type("text/csv; charset=utf-8")
        .insert_header(ContentDisposition::attachment("statement.csv"))
        .streaming(statement::csv(&context, *id, query).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct TaxSummaryQuery {
    /// A calendar year in the business time zone.
    #[param(inline)]
    year: Year,
    /// The CSV ignores it.
    #[serde(default)]
    #[param(inline)]
    limit: Limit,
    /// The CSV ignores it.
    #[param(inline)]
    cursor: Option<Cursor>,
}

/// Sum up an investor's interest, fees, tax and losses of a year, in each currency
#[utoipa::path(tag = "Investors", security(("party" = []), ("operator" = []), ("finance" = [])), params(TaxSummaryQuery), responses((status = 200, body = Page<TaxSummary>)))]
#[get("/v1/parties/{id}/tax-summary")]
async fn show_tax_summary(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(TaxSummaryQuery { year, limit, cursor }): Query<TaxSummaryQuery>,
) -> Result<Json<Page<TaxSummary>>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    let summaries = tax_summary::of_investor(&context, *id, year).await?;
    Ok(Json(Paging { limit, cursor }.cut(summaries, |summary| summary.currency)?))
}

/// Download the same tax summary as CSV
#[utoipa::path(tag = "Investors", security(("party" = []), ("operator" = []), ("finance" = [])), params(TaxSummaryQuery), responses((status = 200, body = String, content_type = "text/csv")))]
#[get("/v1/parties/{id}/tax-summary.csv")]
async fn download_tax_summary(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(TaxSummaryQuery { year, .. }): Query<TaxSummaryQuery>,
) -> Result<HttpResponse, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    let summaries = tax_summary::of_investor(&context, *id, year).await?;
    Ok(HttpResponse::Ok()
        .content_type("text/csv; charset=utf-8")
        .insert_header(ContentDisposition::attachment(format!("tax-summary-{}.csv", year.0)))
        .body(tax_summary::csv(&summaries).map_err(Problem::internal)?))
}
