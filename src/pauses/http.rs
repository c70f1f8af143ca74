use actix_web::{
    get, post,
    web::{Data, Json, Path},
};

use super::{Activity, Pause};
use crate::{
    access::{Operator, Staff},
    infra::Context,
    web::{Body, OptionalReason, Page, Paging, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(list_activities).service(pause_activity).service(resume_activity);
}

/// Whether bids, payouts and trades are paused
#[utoipa::path(tag = "Pauses", security(("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<Pause>)))]
#[get("/v1/activities")]
async fn list_activities(
    _: Staff,
    context: Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Pause>>, Problem> {
    let pauses = super::list(&context).await?;
    Ok(Json(paging.cut(pauses, |pause| pause.activity)?))
}

/// Pause bids, payouts or trades on every node
///
/// Within a second, new ones get `503 paused`. Those already in flight continue.
#[utoipa::path(tag = "Pauses", security(("operator" = []), ("finance" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = Pause)))]
#[post("/v1/activities/{activity}/pause")]
async fn pause_activity(
    staff: Staff,
    context: Data<Context>,
    activity: Path<Activity>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<Pause>, Problem> {
    super::set(&context, (&staff).into(), *activity, true, body.reason.as_ref()).await.map(Json)
}

/// Resume bids, payouts or trades
#[utoipa::path(tag = "Pauses", security(("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = Pause)))]
#[post("/v1/activities/{activity}/resume")]
async fn resume_activity(
    Operator(staff): Operator,
    context: Data<Context>,
    activity: Path<Activity>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<Pause>, Problem> {
    super::set(&context, (&staff).into(), *activity, false, body.reason.as_ref()).await.map(Json)
}
