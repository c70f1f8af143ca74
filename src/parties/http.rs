use actix_web::{
    HttpResponse, get, patch, post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{NewParty, PartyChanges, Profile, tokens};
use crate::{
    access::{Caller, Operator, Staff},
    ids::PartyId,
    infra::Context,
    text::Label,
    web::{Body, Cursor, Limit, OptionalKey, OptionalReason, Page, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(create_party)
        .service(list_parties)
        .service(show_party)
        .service(edit_party)
        .configure(tokens::routes)
        .service(suspend_party)
        .service(reinstate_party);
}

/// Create a party
#[utoipa::path(tag = "Parties", security(("operator" = [])), params(OptionalKey), request_body = NewParty, responses((status = 201, body = Profile)))]
#[post("/v1/parties")]
async fn create_party(
    Operator(staff): Operator,
    context: Data<Context>,
    key: OptionalKey,
    Body(new): Body<NewParty>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created().json(super::create(&context, &staff, new, key.of(staff.id)).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct PartyFilter {
    /// Finds the party again when the answer to its creation was lost.
    #[param(inline)]
    external_id: Option<Label>,
    #[serde(default)]
    #[param(inline)]
    limit: Limit,
    #[param(inline)]
    cursor: Option<Cursor>,
}

/// List parties, newest first
#[utoipa::path(tag = "Parties", security(("operator" = []), ("finance" = [])), params(PartyFilter), responses((status = 200, body = Page<Profile>)))]
#[get("/v1/parties")]
async fn list_parties(
    _: Staff,
    context: Data<Context>,
    Query(filter): Query<PartyFilter>,
) -> Result<Json<Page<Profile>>, Problem> {
    let before = Cursor::time_and_id(&filter.cursor)?;
    let parties =
        super::newest(&context.db, filter.external_id.as_ref(), before, filter.limit.to_fetch())
            .await?;
    Ok(Json(Page::of(parties, filter.limit, |party| (party.created_at, party.id))))
}

/// Show a party
#[utoipa::path(tag = "Parties", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = Profile)))]
#[get("/v1/parties/{id}")]
async fn show_party(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
) -> Result<Json<Profile>, Problem> {
    Ok(Json(super::get_as(&context.db, *id, &caller).await?))
}

/// Edit a party
///
/// Send only the fields that change. `null` clears an optional field, and `metadata` is replaced whole.
#[utoipa::path(tag = "Parties", security(("operator" = [])), request_body = PartyChanges, responses((status = 200, body = Profile)))]
#[patch("/v1/parties/{id}")]
async fn edit_party(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<PartyId>,
    Body(changes): Body<PartyChanges>,
) -> Result<Json<Profile>, Problem> {
    super::edit(&context, &staff, *id, changes).await.map(Json)
}

/// Suspend a party
///
/// It can then not bid, withdraw or be paid out.
#[utoipa::path(tag = "Parties", security(("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = Profile)))]
#[post("/v1/parties/{id}/suspend")]
async fn suspend_party(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<PartyId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<Profile>, Problem> {
    super::set_suspended(&context, &staff, *id, true, body.reason.as_ref()).await.map(Json)
}

/// Lift a party's suspension
#[utoipa::path(tag = "Parties", security(("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = Profile)))]
#[post("/v1/parties/{id}/reinstate")]
async fn reinstate_party(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<PartyId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<Profile>, Problem> {
    super::set_suspended(&context, &staff, *id, false, body.reason.as_ref()).await.map(Json)
}
