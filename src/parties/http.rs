use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{NewParty, Profile};
use crate::{
    access::{Caller, Operator, Signer, Signin, Staff},
    clock::DateTime,
    ids::PartyId,
    infra::Context,
    text::Label,
    web::{Body, Cursor, Limit, OptionalKey, OptionalReason, Page, Problem, Query, Routes},
};

const MAX_TOKEN_SECONDS: u32 = 86_400;

pub fn routes(routes: &mut Routes) {
    routes
        .service(create_party)
        .service(list_parties)
        .service(show_party)
        .service(create_token)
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
        super::newest(&context, filter.external_id.as_ref(), before, filter.limit.to_fetch())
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

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewToken {
    /// How long the token lasts. An hour by default.
    #[schema(minimum = 1, maximum = 86400)]
    ttl_seconds: Option<u32>,
}

#[derive(Serialize, ToSchema)]
struct Token {
    token: String,
    expires_at: DateTime,
}

/// Mint a token for a party that has signed in to the platform
#[utoipa::path(tag = "Parties", security(("signin" = [])), request_body = Option<NewToken>, responses((status = 201, body = Token)))]
#[post("/v1/parties/{id}/tokens")]
async fn create_token(
    _: Signin,
    context: Data<Context>,
    signer: Data<Signer>,
    id: Path<PartyId>,
    Body(new): Body<NewToken>,
) -> Result<HttpResponse, Problem> {
    let seconds = new.ttl_seconds.unwrap_or(3_600);
    if !(1..=MAX_TOKEN_SECONDS).contains(&seconds) {
        return Err(Problem::invalid(
            "ttl_seconds",
            format!("must be from 1 to {MAX_TOKEN_SECONDS}"),
        ));
    }
    let party = super::get(&context.db, *id).await?;
    let expires_at = context.clock.real_now() + TimeDelta::seconds(seconds.into());
    Ok(HttpResponse::Created()
        .json(Token { token: signer.party_token(party.id, expires_at), expires_at }))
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
