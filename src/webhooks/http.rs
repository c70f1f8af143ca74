use actix_web::{
    HttpResponse, delete, get, post,
    web::{Data, Json, Path},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    AllowedAddresses,
    deliveries::{self, Delivery, DeliveryStatus},
    endpoints::{self, Endpoint, NewEndpoint, Replay, Rotation, WithSecret},
    id::EndpointId,
};
use crate::{
    access::Operator,
    infra::Context,
    web::{Body, Cursor, Limit, OptionalKey, OptionalReason, Page, Paging, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(create_webhook)
        .service(list_webhooks)
        .service(show_webhook)
        .service(remove_webhook)
        .service(disable_webhook)
        .service(enable_webhook)
        .service(rotate_webhook_secret)
        .service(list_deliveries)
        .service(replay_deliveries);
}

/// Add an endpoint that is sent events from now on
#[utoipa::path(tag = "Events", security(("operator" = [])), params(OptionalKey), request_body = NewEndpoint, responses((status = 201, body = WithSecret)))]
#[post("/v1/webhooks")]
async fn create_webhook(
    Operator(staff): Operator,
    context: Data<Context>,
    allowed: Data<AllowedAddresses>,
    key: OptionalKey,
    Body(new): Body<NewEndpoint>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created()
        .json(endpoints::create(&context, **allowed, &staff, new, key.of(staff.id)).await?))
}

/// List endpoints
#[utoipa::path(tag = "Events", security(("operator" = [])), params(Paging), responses((status = 200, body = Page<Endpoint>)))]
#[get("/v1/webhooks")]
async fn list_webhooks(
    _: Operator,
    context: Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Endpoint>>, Problem> {
    let endpoints = endpoints::list(&context.db).await?;
    Ok(Json(paging.cut(endpoints, |endpoint| endpoint.id)?))
}

/// Show an endpoint
#[utoipa::path(tag = "Events", security(("operator" = [])), responses((status = 200, body = Endpoint)))]
#[get("/v1/webhooks/{id}")]
async fn show_webhook(
    _: Operator,
    context: Data<Context>,
    id: Path<EndpointId>,
) -> Result<Json<Endpoint>, Problem> {
    endpoints::get(&context.db, *id).await.map(Json)
}

/// Remove an endpoint, with its secrets and its delivery log
#[utoipa::path(tag = "Events", security(("operator" = [])), responses((status = 204)))]
#[delete("/v1/webhooks/{id}")]
async fn remove_webhook(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<EndpointId>,
) -> Result<HttpResponse, Problem> {
    endpoints::remove(&context, &staff, *id).await?;
    Ok(HttpResponse::NoContent().finish())
}

/// Stop sending to an endpoint
///
/// It keeps its place among the events.
#[utoipa::path(tag = "Events", security(("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = Endpoint)))]
#[post("/v1/webhooks/{id}/disable")]
async fn disable_webhook(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<EndpointId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<Endpoint>, Problem> {
    endpoints::set_enabled(&context, &staff, *id, false, body.reason.as_ref()).await.map(Json)
}

/// Send to an endpoint again, beginning with what it missed
#[utoipa::path(tag = "Events", security(("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = Endpoint)))]
#[post("/v1/webhooks/{id}/enable")]
async fn enable_webhook(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<EndpointId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<Endpoint>, Problem> {
    endpoints::set_enabled(&context, &staff, *id, true, body.reason.as_ref()).await.map(Json)
}

/// Give an endpoint a new secret
#[utoipa::path(tag = "Events", security(("operator" = [])), request_body = Option<Rotation>, responses((status = 200, body = WithSecret)))]
#[post("/v1/webhooks/{id}/rotate")]
async fn rotate_webhook_secret(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<EndpointId>,
    Body(rotation): Body<Rotation>,
) -> Result<Json<WithSecret>, Problem> {
    endpoints::rotate_secret(&context, &staff, *id, rotation.overlap()?).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct DeliveryFilter {
    #[param(inline)]
    status: Option<DeliveryStatus>,
    #[serde(default)]
    #[param(inline)]
    limit: Limit,
    #[param(inline)]
    cursor: Option<Cursor>,
}

/// List an endpoint's deliveries, newest first
#[utoipa::path(tag = "Events", security(("operator" = [])), params(DeliveryFilter), responses((status = 200, body = Page<Delivery>)))]
#[get("/v1/webhooks/{id}/deliveries")]
async fn list_deliveries(
    _: Operator,
    context: Data<Context>,
    id: Path<EndpointId>,
    Query(filter): Query<DeliveryFilter>,
) -> Result<Json<Page<Delivery>>, Problem> {
    let (endpoint, before) =
        (endpoints::get(&context.db, *id).await?, Cursor::key(&filter.cursor)?);
    Ok(Json(
        deliveries::newest(&context.db, endpoint.id, filter.status, before, filter.limit).await?,
    ))
}

#[derive(Serialize, ToSchema)]
struct Replayed {
    /// How many deliveries are `pending` again.
    queued: u64,
}

/// Send an event again, or all that were given up
#[utoipa::path(tag = "Events", security(("operator" = [])), request_body = Option<Replay>, responses((status = 200, body = Replayed)))]
#[post("/v1/webhooks/{id}/replay")]
async fn replay_deliveries(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<EndpointId>,
    Body(replay): Body<Replay>,
) -> Result<Json<Replayed>, Problem> {
    Ok(Json(Replayed { queued: endpoints::replay(&context, &staff, *id, replay.event_id).await? }))
}
