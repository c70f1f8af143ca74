//! The routes that take a bank's file.

use actix_web::{
    post,
    web::{Data, Json, Payload},
};

use super::{
    import::{self, Report},
    read::{self, MAX_FILE_BYTES, ReadOptions, StatementFile},
};
use crate::{
    access::Finance,
    infra::Context,
    web::{Code, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(import_statement).service(preview_statement);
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
