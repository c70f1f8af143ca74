use actix_web::{
    HttpResponse, get,
    http::header::ContentDisposition,
    post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    batch::{self, BatchStatus, FileFormat, PayoutBatch},
    draft::{self, NewPayoutBatch},
    file, release,
};
use crate::{
    access::{Finance, Staff},
    infra::Context,
    wallets::withdrawals::{PayoutBatchId, Withdrawal},
    web::{
        Body, Cursor, Limit, OptionalKey, OptionalReason, Page, Paging, Problem, Query, Routes,
        off_thread,
    },
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(create_payout_batch)
        .service(list_payout_batches)
        .service(show_payout_batch)
        .service(list_batch_withdrawals)
        .service(release_payout_batch)
        .service(cancel_payout_batch)
        .service(download_payout_file);
}

/// Make a payout batch
///
/// It takes the currency's requested withdrawals that are not on hold and in no other batch, at most 100,000.
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), params(OptionalKey), request_body = NewPayoutBatch, responses((status = 201, body = PayoutBatch)))]
#[post("/v1/payout-batches")]
async fn create_payout_batch(
    Finance(staff): Finance,
    context: Data<Context>,
    key: OptionalKey,
    Body(new): Body<NewPayoutBatch>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created().json(draft::create(&context, &staff, new, key.of(staff.id)).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct BatchFilter {
    #[param(inline)]
    status: Option<BatchStatus>,
    #[serde(default)]
    #[param(inline)]
    limit: Limit,
    #[param(inline)]
    cursor: Option<Cursor>,
}

/// List payout batches, newest first
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), params(BatchFilter), responses((status = 200, body = Page<PayoutBatch>)))]
#[get("/v1/payout-batches")]
async fn list_payout_batches(
    _: Finance,
    context: Data<Context>,
    Query(filter): Query<BatchFilter>,
) -> Result<Json<Page<PayoutBatch>>, Problem> {
    let before = Cursor::time_and_id(&filter.cursor)?;
    Ok(Json(batch::newest(&context.db, filter.status, before, filter.limit).await?))
}

/// Show a payout batch
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), responses((status = 200, body = PayoutBatch)))]
#[get("/v1/payout-batches/{id}")]
async fn show_payout_batch(
    _: Finance,
    context: Data<Context>,
    id: Path<PayoutBatchId>,
) -> Result<Json<PayoutBatch>, Problem> {
    batch::get(&context.db, *id).await.map(Json)
}

/// List a payout batch's withdrawals, newest first
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), params(Paging), responses((status = 200, body = Page<Withdrawal>)))]
#[get("/v1/payout-batches/{id}/withdrawals")]
async fn list_batch_withdrawals(
    _: Finance,
    context: Data<Context>,
    id: Path<PayoutBatchId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Withdrawal>>, Problem> {
    let before = Cursor::time_and_id(&paging.cursor)?;
    batch::withdrawals(&context.db, *id, before, paging.limit).await.map(Json)
}

/// Release a payout batch
///
/// Needs another key than the one that made it. Its withdrawals become `sent`. One that has gone on
/// hold, been paid or failed meanwhile is dropped.
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = PayoutBatch)))]
#[post("/v1/payout-batches/{id}/release")]
async fn release_payout_batch(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<PayoutBatchId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<PayoutBatch>, Problem> {
    let release =
        async move { release::release(&context, &staff, *id, body.reason.as_ref()).await };
    off_thread(release).await.map(Json)
}

/// Cancel a payout batch that has not been released
///
/// Its withdrawals wait for the next batch.
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = PayoutBatch)))]
#[post("/v1/payout-batches/{id}/cancel")]
async fn cancel_payout_batch(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<PayoutBatchId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<PayoutBatch>, Problem> {
    draft::cancel(&context, &staff, *id, body.reason.as_ref()).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct FileQuery {
    /// The batch's own by default.
    #[param(inline)]
    format: Option<FileFormat>,
}

/// Download a released payout batch, as pain.001.001.09 or CSV
///
/// Each download gives the same bytes.
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), params(FileQuery), responses((status = 200, content((String = "application/xml"), (String = "text/csv"))), (status = 409)))]
#[get("/v1/payout-batches/{id}/file")]
async fn download_payout_file(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<PayoutBatchId>,
    Query(query): Query<FileQuery>,
) -> Result<HttpResponse, Problem> {
    send_file(context, staff, *id, query).await
}

pub async fn send_file(
    context: Data<Context>,
    staff: Staff,
    id: PayoutBatchId,
    query: FileQuery,
) -> Result<HttpResponse, Problem> {
    let download = async move { file::download(&context, &staff, id, query.format).await };
    let (format, file) = off_thread(download).await?;
    let (content_type, extension) = match format {
        FileFormat::Xml => ("application/xml", "xml"),
        FileFormat::Csv => ("text/csv; charset=utf-8", "csv"),
    };
    Ok(HttpResponse::Ok()
        .content_type(content_type)
        .insert_header(ContentDisposition::attachment(format!("{id}.{extension}")))
        .body(file))
}
