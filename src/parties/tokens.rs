//! Tokens for parties that have signed in to the platform.

use actix_web::{
    HttpResponse, post,
    web::{Data, Path},
};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::lookup;
use crate::{
    access::{Signer, Signin},
    clock::DateTime,
    ids::PartyId,
    infra::Context,
    text::Label,
    web::{Body, Code, Problem, Routes},
};

const MAX_SECONDS: u32 = 86_400;

pub fn routes(routes: &mut Routes) {
    routes.service(create_token).service(create_token_by_external_id);
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewToken {
    /// How long the token lasts. An hour by default.
    #[schema(minimum = 1, maximum = 86400)]
    ttl_seconds: Option<u32>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewTokenByExternalId {
    #[schema(inline)]
    external_id: Label,
    /// How long the token lasts. An hour by default.
    #[schema(minimum = 1, maximum = 86400)]
    ttl_seconds: Option<u32>,
}

#[derive(Serialize, ToSchema)]
struct Token {
    token: String,
    party_id: PartyId,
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
    mint(&context, &signer, *id, new.ttl_seconds).await
}

/// Mint a token for the party with this `external_id`
#[utoipa::path(tag = "Parties", security(("signin" = [])), request_body = NewTokenByExternalId, responses((status = 201, body = Token)))]
#[post("/v1/tokens")]
async fn create_token_by_external_id(
    _: Signin,
    context: Data<Context>,
    signer: Data<Signer>,
    Body(new): Body<NewTokenByExternalId>,
) -> Result<HttpResponse, Problem> {
    let id = lookup::with_external_id(&context.db, &new.external_id).await?;
    mint(&context, &signer, id, new.ttl_seconds).await
}

async fn mint(
    context: &Context,
    signer: &Signer,
    party_id: PartyId,
    seconds: Option<u32>,
) -> Result<HttpResponse, Problem> {
    let seconds = seconds.unwrap_or(3_600);
    if !(1..=MAX_SECONDS).contains(&seconds) {
        return Err(Problem::invalid("ttl_seconds", format!("must be from 1 to {MAX_SECONDS}")));
    }
    if lookup::get(&context.db, party_id).await?.erased_at.is_some() {
        return Err(Code::PartyErased.into());
    }
    let expires_at = context.clock.real_now() + TimeDelta::seconds(seconds.into());
    let token = signer.party_token(party_id, expires_at);
    Ok(HttpResponse::Created().json(Token { token, party_id, expires_at }))
}
