use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};

use super::{
    Report, RunId,
    runs::{self, Cause, Summary},
};
use crate::{
    access::Finance,
    infra::{Context, redis::Redis},
    web::{Body, Empty, OptionalKey, Page, Paging, Problem, Query, Routes, off_thread},
};

pub fn routes(routes: &mut Routes) {
    routes.service(reconcile).service(list_reconciliations).service(show_reconciliation);
}

/// Reconcile now
///
/// It reads all the books, and answers when it is done.
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(OptionalKey), responses((status = 201, body = Report)))]
#[post("/v1/reconciliations")]
async fn reconcile(
    Finance(staff): Finance,
    context: Data<Context>,
    redis: Data<Redis>,
    key: OptionalKey,
    _: Body<Empty>,
) -> Result<HttpResponse, Problem> {
    let key = key.of(staff.id);
    let report = off_thread(async move {
        runs::run_and_keep(&context, &redis, Cause::AskedBy((&staff).into()), key).await
    });
    Ok(HttpResponse::Created().json(report.await?))
}

/// List reconciliations, newest first
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(Paging), responses((status = 200, body = Page<Summary>)))]
#[get("/v1/reconciliations")]
async fn list_reconciliations(
    _: Finance,
    context: Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Summary>>, Problem> {
    runs::list(&context, &paging).await.map(Json)
}

/// Show a reconciliation, with its breaks and the client money equation
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = Report)))]
#[get("/v1/reconciliations/{id}")]
async fn show_reconciliation(
    _: Finance,
    context: Data<Context>,
    id: Path<RunId>,
) -> Result<Json<Report>, Problem> {
    runs::get(&context, *id).await.map(Json)
}
