use actix_web::{
    HttpResponse, delete, get, patch, post,
    web::{Data, Json, Path},
};

use super::{
    rules::{self, RuleId, RuleStatus, RuleView},
    terms::{NewRule, RuleChanges},
};
use crate::{
    access::{Caller, Party},
    ids::PartyId,
    infra::Context,
    parties,
    web::{Body, Empty, OptionalKey, Page, Paging, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(create_rule)
        .service(list_rules)
        .service(show_rule)
        .service(change_rule)
        .service(pause_rule)
        .service(resume_rule)
        .service(delete_rule);
}

/// Make an auto-invest rule
///
/// It bids once on each matching listing that opens from now on. When rules outnumber the room, the
/// investors served longest ago go first.
#[utoipa::path(tag = "Auto-invest", security(("party" = [])), params(OptionalKey), request_body = NewRule, responses((status = 201, body = RuleView)))]
#[post("/v1/parties/{id}/autoinvest")]
async fn create_rule(
    investor: Party,
    context: Data<Context>,
    id: Path<PartyId>,
    key: OptionalKey,
    Body(new): Body<NewRule>,
) -> Result<HttpResponse, Problem> {
    parties::get_as(&context.db, *id, &Caller::Party(investor)).await?;
    Ok(HttpResponse::Created()
        .json(RuleView::from(rules::create(&context, *id, new, key.of(*id)).await?)))
}

/// List an investor's rules, in the order in which they are tried
#[utoipa::path(tag = "Auto-invest", security(("party" = []), ("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<RuleView>)))]
#[get("/v1/parties/{id}/autoinvest")]
async fn list_rules(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<RuleView>>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    Ok(Json(rules::of_investor(&context, *id, paging).await?.map(RuleView::from)))
}

/// Show a rule
#[utoipa::path(tag = "Auto-invest", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = RuleView)))]
#[get("/v1/autoinvest/{id}")]
async fn show_rule(
    caller: Caller,
    context: Data<Context>,
    id: Path<RuleId>,
) -> Result<Json<RuleView>, Problem> {
    let rule = rules::get(&context.db, *id).await?;
    if caller.sees(rule.investor_id) { Ok(Json(rule.into())) } else { Err(rules::no_such_rule()) }
}

/// Change a rule
///
/// Send only the fields that change. `null` gives an optional one its default again.
#[utoipa::path(tag = "Auto-invest", security(("party" = [])), request_body = RuleChanges, responses((status = 200, body = RuleView)))]
#[patch("/v1/autoinvest/{id}")]
async fn change_rule(
    investor: Party,
    context: Data<Context>,
    id: Path<RuleId>,
    Body(changes): Body<RuleChanges>,
) -> Result<Json<RuleView>, Problem> {
    Ok(Json(rules::change(&context, investor.id, *id, changes).await?.into()))
}

/// Pause a rule
#[utoipa::path(tag = "Auto-invest", security(("party" = [])), responses((status = 200, body = RuleView)))]
#[post("/v1/autoinvest/{id}/pause")]
async fn pause_rule(
    investor: Party,
    context: Data<Context>,
    id: Path<RuleId>,
    _: Body<Empty>,
) -> Result<Json<RuleView>, Problem> {
    Ok(Json(rules::set_status(&context, investor.id, *id, RuleStatus::Paused).await?.into()))
}

/// Resume a rule
///
/// It does not catch up on the listings that opened meanwhile.
#[utoipa::path(tag = "Auto-invest", security(("party" = [])), responses((status = 200, body = RuleView)))]
#[post("/v1/autoinvest/{id}/resume")]
async fn resume_rule(
    investor: Party,
    context: Data<Context>,
    id: Path<RuleId>,
    _: Body<Empty>,
) -> Result<Json<RuleView>, Problem> {
    Ok(Json(rules::set_status(&context, investor.id, *id, RuleStatus::Active).await?.into()))
}

/// Delete a rule
///
/// The bids that it has made stay.
#[utoipa::path(tag = "Auto-invest", security(("party" = [])), responses((status = 204, description = "It is gone.")))]
#[delete("/v1/autoinvest/{id}")]
async fn delete_rule(
    investor: Party,
    context: Data<Context>,
    id: Path<RuleId>,
) -> Result<HttpResponse, Problem> {
    rules::delete(&context, investor.id, *id).await?;
    Ok(HttpResponse::NoContent().finish())
}
