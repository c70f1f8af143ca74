use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path, Payload},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    assign::{self, Assignment},
    discard,
    import::{self, Report},
    lines::{self, LineId, LineStatus, StatementLine},
    read::{self, MAX_FILE_BYTES, ReadOptions, StatementFile},
};
use crate::{
    access::Finance,
    infra::Context,
    web::{Because, Body, Code, Cursor, Limit, Page, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(import_statement)
        .service(preview_statement)
        .service(discard_statement)
        .service(list_lines)
        .service(show_line)
        .service(assign_line)
        .service(unassign_line);
}

async fn uploaded(payload: Payload, options: ReadOptions) -> Result<StatementFile, Problem> {
    let too_large = |_| {
        Problem::new(
            Code::BodyTooLarge,
            format!("The file must be at most {} MiB.", MAX_FILE_BYTES >> 20),
        )
    };
    let bytes = payload.to_bytes_limited(MAX_FILE_BYTES).await.map_err(too_large)?;
    let bytes = bytes.map_err(|error| Problem::new(Code::MalformedRequest, error.to_string()))?;
    // A form's wrapping would be read as rows of the file.
    if bytes.starts_with(b"--") && bytes.windows(9).take(300).any(|window| window == b"form-data") {
        return Err(Problem::invalid(
            "body",
            "must be the file itself and not a form: with curl, use --data-binary @FILE",
        ));
    }
    let file = actix_web::web::block(move || read::read(&bytes, &options))
        .await
        .map_err(Problem::internal)?;
    file.map_err(|refusal| Problem::invalid("body", refusal))
}

/// Import a bank statement
///
/// The body is the file: CSV, MT940 or camt.053. It is taken whole or not at all, and no line counts twice.
/// Where a refusal names a flag such as `--date-order`, send the parameter `date_order`.
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(ReadOptions), request_body(content = String, content_type = "text/plain"), responses((status = 200, body = Report)))]
#[post("/v1/statements/import")]
async fn import_statement(
    Finance(staff): Finance,
    context: Data<Context>,
    Query(options): Query<ReadOptions>,
    payload: Payload,
) -> Result<Json<Report>, Problem> {
    import::import(&context, (&staff).into(), &uploaded(payload, options).await?).await.map(Json)
}

/// Read a bank statement without importing it
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(ReadOptions), request_body(content = String, content_type = "text/plain"), responses((status = 200, body = Report)))]
#[post("/v1/statements/preview")]
async fn preview_statement(
    _: Finance,
    Query(options): Query<ReadOptions>,
    payload: Payload,
) -> Result<Json<Report>, Problem> {
    Ok(Json(Report::dry_run(&uploaded(payload, options).await?)))
}

/// Discard a statement that was imported by mistake
///
/// Its balances and lines are forgotten. Unassign those that are assigned first.
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = Because, responses((status = 204, description = "It is gone.")))]
#[post("/v1/statements/{id}/discard")]
async fn discard_statement(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<i64>,
    Body(why): Body<Because>,
) -> Result<HttpResponse, Problem> {
    discard::discard(&context, &staff, *id, &why.reason).await?;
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
    lines::get(&context.db, *id).await.map(Json)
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
    assign::assign(&context, &staff, *id, assignment).await.map(Json)
}

/// Make a line unmatched again
///
/// A deposit that was made from it is reversed. Whatever else it showed is in transit again.
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = Because, responses((status = 200, body = StatementLine)))]
#[post("/v1/statement-lines/{id}/unassign")]
async fn unassign_line(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<LineId>,
    Body(why): Body<Because>,
) -> Result<Json<StatementLine>, Problem> {
    assign::unassign(&context, &staff, *id, &why.reason).await.map(Json)
}
