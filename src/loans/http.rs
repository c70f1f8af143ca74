use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use sqlx::PgConnection;
use utoipa::IntoParams;

use super::{
    collection,
    list::{self, LoanFilter},
    operations::{self, CollectionChange, Reschedule},
    preview::{self, Preview, PreviewTerms},
    repayment_view::{self, RepaymentView},
    repayments::{self, NewRepayment, PaymentAmount, PaymentRequest},
    reports::{self, ArrearsByAge, DefaultRate},
    reversals,
    rules::RepaymentId,
    schedule_view::{self, Schedule},
    statement::{self, StatementLine},
    view::{self, LoanView, PayoffQuote},
};
use crate::{
    access::{Caller, Finance, Operator, Party, Staff, keys::Role},
    clock::Day,
    ids::{ListingId, PartyId},
    infra::Context,
    listings::DetailedListing,
    wallets::withdrawals::{self, NewWithdrawal, Withdrawal},
    web::{
        Body, Code, Cursor, IdempotencyKey, Page, Paging, Problem, Query, RequiredReason, Routes,
        off_thread,
    },
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(preview_schedule)
        .service(list_loans)
        .service(report_default_rates)
        .service(report_arrears)
        .service(show_loan)
        .service(show_schedule)
        .service(show_loan_statement)
        .service(list_repayments)
        .configure(super::repayment_list::routes)
        .service(repay_loan)
        .service(reverse_repayment)
        .service(quote_payoff)
        .service(pay_off_loan)
        .service(reschedule_loan)
        .service(set_loan_collection)
        .service(write_off_loan)
        .service(recover_loan)
        .service(request_withdrawal);
}

/// Report default rates by year of payout and grade at payout
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<DefaultRate>)))]
#[get("/v1/reports/default-rates")]
async fn report_default_rates(
    _: Caller,
    context: Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<DefaultRate>>, Problem> {
    let rates = reports::default_rates(&context).await?;
    Ok(Json(paging.cut(rates, |rate| (rate.year, rate.grade.as_ref().map(ToString::to_string)))?))
}

/// Report the loans that are being repaid, by how long they are past due
#[utoipa::path(tag = "Loans", security(("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<ArrearsByAge>)))]
#[get("/v1/reports/arrears")]
async fn report_arrears(
    _: Staff,
    context: Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<ArrearsByAge>>, Problem> {
    let rows = reports::arrears_by_age(&context).await?;
    Ok(Json(paging.cut(rows, |row| (row.currency, row.min_days_past_due))?))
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

/// List the loans that are being repaid, the longest overdue first
#[utoipa::path(tag = "Loans", security(("operator" = []), ("finance" = [])), params(LoanFilter), responses((status = 200, body = Page<LoanView>)))]
#[get("/v1/loans")]
async fn list_loans(
    _: Staff,
    context: Data<Context>,
    Query(filter): Query<LoanFilter>,
) -> Result<Json<Page<LoanView>>, Problem> {
    Ok(Json(list::by_due_date(&context, filter).await?))
}

/// Show where a loan stands
///
/// For its borrower, its investors and staff.
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = LoanView), (status = 409)))]
#[get("/v1/listings/{id}/loan")]
async fn show_loan(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
) -> Result<Json<LoanView>, Problem> {
    Ok(Json(view::get(&context, &caller, *id).await?))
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
    Ok(Json(schedule_view::get(&context, &caller, *id).await?))
}

/// Show a loan's statement, oldest first
///
/// Each payment, what it paid and the balance after it, with reversals, reschedules and a write-off.
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<StatementLine>), (status = 409)))]
#[get("/v1/listings/{id}/statement")]
async fn show_loan_statement(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<StatementLine>>, Problem> {
    Ok(Json(statement::page(&context, &caller, *id, paging).await?))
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
    Ok(Json(repayment_view::newest(&context, &caller, *id, before, paging.limit).await?))
}

/// Repay from the borrower's wallet
///
/// Pays late charges, what is due, accrued interest and then principal. More than the payoff is
/// refused, and exactly the payoff ends the loan. Finance can post it for the borrower.
#[utoipa::path(tag = "Loans", security(("party" = []), ("finance" = [])), params(IdempotencyKey), request_body = NewRepayment, responses((status = 201, body = RepaymentView)))]
#[post("/v1/listings/{id}/repayments")]
async fn repay_loan(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(new): Body<NewRepayment>,
) -> Result<HttpResponse, Problem> {
    let repayment = off_thread(async move {
        let request = match &caller {
            Caller::Party(borrower) => PaymentRequest::Repay(borrower.id),
            Caller::Staff(staff) if staff.role == Role::Finance => PaymentRequest::RepayFor(staff),
            _ => {
                return Err(Problem::new(
                    Code::Forbidden,
                    "This needs the borrower's party token or a finance key.",
                ));
            }
        };
        repayments::pay(&context, request, *id, key.as_str(), new).await
    });
    Ok(HttpResponse::Created().json(repayment.await?))
}

/// Reverse a loan's latest standing repayment
///
/// The money returns to the borrower's wallet. What an investor's wallet lacks becomes their debt.
#[utoipa::path(tag = "Loans", security(("finance" = [])), request_body = RequiredReason, responses((status = 200, body = RepaymentView)))]
#[post("/v1/repayments/{id}/reverse")]
async fn reverse_repayment(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<RepaymentId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<RepaymentView>, Problem> {
    let reversed =
        off_thread(async move { reversals::reverse(&context, &staff, *id, &body.reason).await });
    Ok(Json(reversed.await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct PayoffDay {
    /// Today, which is the default, or any later day.
    #[param(inline)]
    on: Option<Day>,
}

/// Quote what it takes to end a loan
#[utoipa::path(tag = "Loans", security(("party" = []), ("operator" = []), ("finance" = [])), params(PayoffDay), responses((status = 200, body = PayoffQuote), (status = 409)))]
#[get("/v1/listings/{id}/payoff")]
async fn quote_payoff(
    caller: Caller,
    context: Data<Context>,
    id: Path<ListingId>,
    Query(PayoffDay { on }): Query<PayoffDay>,
) -> Result<Json<PayoffQuote>, Problem> {
    Ok(Json(view::payoff_quote(&context, &caller, *id, on.map(|day| day.0)).await?))
}

/// Pay a loan off early
///
/// `amount` must be today's quote. Interest for the days after today is waived.
#[utoipa::path(tag = "Loans", security(("party" = [])), params(IdempotencyKey), request_body = PaymentAmount, responses((status = 201, body = RepaymentView)))]
#[post("/v1/listings/{id}/payoff")]
async fn pay_off_loan(
    borrower: Party,
    context: Data<Context>,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(new): Body<PaymentAmount>,
) -> Result<HttpResponse, Problem> {
    let repayment = off_thread(async move {
        let request = PaymentRequest::PayOff(borrower.id);
        repayments::pay(&context, request, *id, key.as_str(), new.into()).await
    });
    Ok(HttpResponse::Created().json(repayment.await?))
}

/// Give a loan a new plan
///
/// Past-due principal returns to the plan. Unpaid interest is added to the first new instalment.
#[utoipa::path(tag = "Loans", security(("operator" = [])), request_body = Reschedule, responses((status = 200, body = LoanView)))]
#[post("/v1/listings/{id}/reschedule")]
async fn reschedule_loan(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(plan): Body<Reschedule>,
) -> Result<Json<LoanView>, Problem> {
    Ok(Json(operations::reschedule(&context, &staff, *id, plan).await?))
}

/// Switch a loan between automatic and manual collection
#[utoipa::path(tag = "Loans", security(("operator" = [])), request_body = CollectionChange, responses((status = 200, body = LoanView)))]
#[post("/v1/listings/{id}/collection")]
async fn set_loan_collection(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(change): Body<CollectionChange>,
) -> Result<Json<LoanView>, Problem> {
    Ok(Json(operations::set_collection(&context, &staff, *id, change).await?))
}

/// Write a loan off
///
/// No money moves, and interest stops. What is owed can still be recovered.
#[utoipa::path(tag = "Loans", security(("operator" = [])), request_body = RequiredReason, responses((status = 200, body = DetailedListing)))]
#[post("/v1/listings/{id}/write-off")]
async fn write_off_loan(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<DetailedListing>, Problem> {
    off_thread(async move {
        let listing = operations::write_off(&context, &staff, *id, &body.reason).await?;
        Ok(Json(DetailedListing::load(&context.db, &listing, &Caller::Staff(staff)).await?))
    })
    .await
}

/// Pass on money collected for a written-off loan
///
/// It is taken from the borrower's wallet, so deposit it there first.
#[utoipa::path(tag = "Loans", security(("finance" = [])), params(IdempotencyKey), request_body = PaymentAmount, responses((status = 201, body = RepaymentView)))]
#[post("/v1/listings/{id}/recoveries")]
async fn recover_loan(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(new): Body<PaymentAmount>,
) -> Result<HttpResponse, Problem> {
    let repayment = off_thread(async move {
        let request = PaymentRequest::Recover(&staff);
        repayments::pay(&context, request, *id, key.as_str(), new.into()).await
    });
    Ok(HttpResponse::Created().json(repayment.await?))
}

/// Request a withdrawal
///
/// The money leaves the wallet at once, and returns if the withdrawal fails. A borrower must leave
/// enough for what is due on their loans.
#[utoipa::path(tag = "Withdrawals", security(("party" = [])), params(IdempotencyKey), request_body = NewWithdrawal, responses((status = 201, body = Withdrawal)))]
#[post("/v1/parties/{id}/withdrawals")]
async fn request_withdrawal(
    party: Party,
    context: Data<Context>,
    id: Path<PartyId>,
    key: IdempotencyKey,
    Body(new): Body<NewWithdrawal>,
) -> Result<HttpResponse, Problem> {
    Caller::Party(party).must_see(*id)?;
    let today = context.today();
    let due = async |db: &mut PgConnection, wallet| collection::reserved(db, wallet, today).await;
    Ok(HttpResponse::Created()
        .json(withdrawals::request(&context, party.id, key.as_str(), new, due).await?))
}
