use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    accounts_http,
    assign::{self, Assignment},
    deposit_list, deposits_http, discard,
    lines::{self, LineId, LineStatus, StatementLine},
    payout_batches, statements_http,
    unassign::{self, Unassignment},
    upload,
};
use crate::{
    access::Finance,
    infra::Context,
    wallets::withdrawals::{Withdrawal, WithdrawalId},
    web::{Body, Cursor, Limit, Page, Problem, Query, RequiredReason, Routes, off_thread},
};

pub fn routes(routes: &mut Routes) {
    routes
        .configure(upload::routes)
        .configure(accounts_http::routes)
        .configure(deposits_http::routes)
        .configure(deposit_list::routes)
        .configure(statements_http::routes)
        .configure(payout_batches::routes)
        .service(discard_statement)
        .service(list_lines)
        .service(show_line)
        .service(assign_line)
        .service(unassign_line)
        .service(reopen_withdrawal);
}

/// Discard a statement that was imported by mistake
///
/// Its balances and lines are forgotten. Unassign those that are assigned first.
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = RequiredReason, responses((status = 204, description = "It is gone.")))]
#[post("/v1/statements/{id}/discard")]
async fn discard_statement(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<i64>,
    Body(body): Body<RequiredReason>,
) -> Result<HttpResponse, Problem> {
    discard::discard(&context, &staff, *id, &body.reason).await?;
    Ok(HttpResponse::NoContent().finish())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct LineFilter {
    #[param(inline)]
    status: Option<LineStatus>,
    #[serde(default)]
    #[param(inline)]
    limit: Limit,
    #[param(inline)]
    cursor: Option<Cursor>,
}

/// List statement lines, oldest first
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(LineFilter), responses((status = 200, body = Page<StatementLine>)))]
#[get("/v1/statement-lines")]
async fn list_lines(
    _: Finance,
    context: Data<Context>,
    Query(filter): Query<LineFilter>,
) -> Result<Json<Page<StatementLine>>, Problem> {
    lines::list(&context, filter.status, &filter.cursor, filter.limit).await.map(Json)
}

/// Show a statement line
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = StatementLine)))]
#[get("/v1/statement-lines/{id}")]
async fn show_line(
    _: Finance,
    context: Data<Context>,
    id: Path<LineId>,
) -> Result<Json<StatementLine>, Problem> {
    lines::get(&mut *context.db.acquire().await?, *id).await.map(Json)
}

/// Say what an unmatched line stands for
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = Assignment, responses((status = 200, body = StatementLine)))]
#[post("/v1/statement-lines/{id}/assign")]
async fn assign_line(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<LineId>,
    Body(assignment): Body<Assignment>,
) -> Result<Json<StatementLine>, Problem> {
    off_thread(async move { assign::assign(&context, &staff, *id, assignment).await })
        .await
        .map(Json)
}

/// Make a line unmatched again
///
/// All that the line did is undone: a deposit that it made is reversed, and a withdrawal that it paid
/// is `requested` again, or `sent` if a batch sent it. Whatever it only showed is in transit again.
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = Unassignment, responses((status = 200, body = StatementLine)))]
#[post("/v1/statement-lines/{id}/unassign")]
async fn unassign_line(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<LineId>,
    Body(unassignment): Body<Unassignment>,
) -> Result<Json<StatementLine>, Problem> {
    off_thread(async move { unassign::unassign(&context, &staff, *id, unassignment).await })
        .await
        .map(Json)
}

/// Take back a wrong `paid` mark
///
/// The withdrawal is `requested` again, or `sent` if a batch sent it. This is refused while a statement line shows it.
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), request_body = RequiredReason, responses((status = 200, body = Withdrawal)))]
#[post("/v1/withdrawals/{id}/reopen")]
async fn reopen_withdrawal(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<WithdrawalId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<Withdrawal>, Problem> {
    unassign::reopen_withdrawal(&context, &staff, *id, &body.reason).await.map(Json)
}
