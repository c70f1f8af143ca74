use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    loans::{self, Loan},
    preview::{self, Preview, PreviewTerms},
    repayments::{self, NewRepayment, Order, RepaymentView},
    timetable::{self, PayoffQuote, Schedule},
};
use crate::{
    access::{Caller, Finance, Operator, Party, Staff},
    ids::ListingId,
    infra::Context,
    listings::ListingView,
    web::{
        Body, Cursor, IdempotencyKey, Limit, Page, Paging, Problem, Query, RequiredReason, Routes,
    },
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(preview_schedule)
        .service(list_loans)
        .service(show_loan)
        .service(show_schedule)
        .service(list_repayments)
        .service(repay_loan)
        .service(quote_payoff)
        .service(pay_off_loan)
        .service(write_off_loan)
        .service(recover_loan);
}

/// Preview a schedule and its cost
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), request_body = PreviewTerms, responses((status = 200, body = Preview)))]
#[post("/v1/schedules/preview")]
async fn preview_schedule(
    _: Caller,
    context: Data<Context>,
    Body(terms): Body<PreviewTerms>,
) -> Result<Json<Preview>, Problem> {
    Ok(Json(preview::preview(&terms, context.today())?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct LoanFilter {
    /// 1 gives every loan in arrears.
    #[serde(default)]
    #[param(maximum = 65535)]
    min_days_past_due: u16,
    #[serde(default)]
    #[param(inline)]
    limit: Limit,
    #[param(inline)]
    cursor: Option<Cursor>,
}

/// List the loans that are being repaid, the longest overdue first
#[utoipa::path(tag = "Loans", security(("operator" = []), ("finance" = [])), params(LoanFilter), responses((status = 200, body = Page<Loan>)))]
#[get("/v1/loans")]
async fn list_loans(
    _: Staff,
    context: Data<Context>,
    Query(filter): Query<LoanFilter>,
) -> Result<Json<Page<Loan>>, Problem> {
    let after = Cursor::key(&filter.cursor)?;
    Ok(Json(loans::by_due_date(&context, filter.min_days_past_due, after, filter.limit).await?))
}

/// Show where a loan stands
///
/// For its borrower, its investors and staff.
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = Loan), (status = 409)))]
#[get("/v1/listings/{id}/loan")]
async fn show_loan(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
) -> Result<Json<Loan>, Problem> {
    Ok(Json(loans::get(&context, &caller, *id).await?))
}

/// Show a loan's instalments, and what has been paid of each
///
/// For its borrower, its investors and staff.
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = Schedule), (status = 409)))]
#[get("/v1/listings/{id}/schedule")]
async fn show_schedule(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
) -> Result<Json<Schedule>, Problem> {
    Ok(Json(timetable::schedule(&context, &caller, *id).await?))
}

/// List a loan's payments, newest first
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<RepaymentView>), (status = 409)))]
#[get("/v1/listings/{id}/repayments")]
async fn list_repayments(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<RepaymentView>>, Problem> {
    let before = Cursor::time_and_id(&paging.cursor)?;
    Ok(Json(repayments::newest(&context, &caller, *id, before, paging.limit).await?))
}

/// Repay from the borrower's wallet
///
/// Pays instalments in order, interest first, also before they are due. More than is owed is refused.
#[utoipa::path(tag = "Loans", security(("party" = [])), params(IdempotencyKey), request_body = NewRepayment, responses((status = 201, body = RepaymentView)))]
#[post("/v1/listings/{id}/repayments")]
async fn repay_loan(
    borrower: Party,
    context: Data<Context>,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(new): Body<NewRepayment>,
) -> Result<HttpResponse, Problem> {
    let repayment =
        repayments::pay(&context, Order::Repay(borrower.id), *id, key.as_str(), new.amount).await?;
    Ok(HttpResponse::Created().json(repayment))
}

/// Quote what it takes to end a loan today
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = PayoffQuote), (status = 409)))]
#[get("/v1/listings/{id}/payoff")]
async fn quote_payoff(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
) -> Result<Json<PayoffQuote>, Problem> {
    Ok(Json(timetable::payoff_quote(&context, &caller, *id).await?))
}

/// Pay a loan off early
///
/// `amount` must be today's quote. Interest for the days after today is waived.
#[utoipa::path(tag = "Loans", security(("party" = [])), params(IdempotencyKey), request_body = NewRepayment, responses((status = 201, body = RepaymentView)))]
#[post("/v1/listings/{id}/payoff")]
async fn pay_off_loan(
    borrower: Party,
    context: Data<Context>,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(new): Body<NewRepayment>,
) -> Result<HttpResponse, Problem> {
    let repayment =
        repayments::pay(&context, Order::PayOff(borrower.id), *id, key.as_str(), new.amount)
            .await?;
    Ok(HttpResponse::Created().json(repayment))
}

/// Write a loan off
///
/// No money moves, and interest stops. What is owed can still be recovered.
#[utoipa::path(tag = "Loans", security(("operator" = [])), request_body = RequiredReason, responses((status = 200, body = ListingView)))]
#[post("/v1/listings/{id}/write-off")]
async fn write_off_loan(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<ListingView>, Problem> {
    Ok(Json(ListingView::in_full(&loans::write_off(&context, &staff, *id, &body.reason).await?)))
}

/// Pass on money collected for a written-off loan
///
/// It is taken from the borrower's wallet, so deposit it there first.
#[utoipa::path(tag = "Loans", security(("finance" = [])), params(IdempotencyKey), request_body = NewRepayment, responses((status = 201, body = RepaymentView)))]
#[post("/v1/listings/{id}/recoveries")]
async fn recover_loan(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(new): Body<NewRepayment>,
) -> Result<HttpResponse, Problem> {
    let repayment =
        repayments::pay(&context, Order::Recover(&staff), *id, key.as_str(), new.amount).await?;
    Ok(HttpResponse::Created().json(repayment))
}
