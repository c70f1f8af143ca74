//! Extractors that parse a body or a query string, and name the field that is wrong.

use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpRequest, dev::Payload, web::BytesMut};
use futures_util::{StreamExt, future::LocalBoxFuture};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::error::Category;

use super::{Code, Problem};
use crate::{
    money::{Amount, Currency, Minor},
    text::Reason,
};

const MAX_BODY_BYTES: usize = 64 * 1024;

/// A JSON object in the request body. No body at all counts as `{}`.
pub struct Body<T>(pub T);

/// The body of an action that takes no field.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Empty {}

/// The body of a staff action that needs no field.
#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct OptionalReason {
    /// Goes into the audit log.
    #[schema(inline)]
    pub reason: Option<Reason>,
}

/// The body of a staff action that must say why.
#[derive(Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RequiredReason {
    #[schema(inline)]
    pub reason: Reason,
}

impl<T: DeserializeOwned> FromRequest for Body<T> {
    type Error = Problem;
    type Future = LocalBoxFuture<'static, Result<Self, Problem>>;

    fn from_request(_: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let mut payload = payload.take();
        Box::pin(async move {
            let mut body = BytesMut::new();
            while let Some(chunk) = payload.next().await {
                let chunk = chunk
                    .map_err(|error| Problem::new(Code::MalformedRequest, error.to_string()))?;
                if body.len() + chunk.len() > MAX_BODY_BYTES {
                    let detail = format!("The body must be at most {MAX_BODY_BYTES} bytes.");
                    return Err(Problem::new(Code::BodyTooLarge, detail));
                }
                body.extend_from_slice(&chunk);
            }
            parse_json(if body.is_empty() { b"{}" } else { &body }).map(Self)
        })
    }
}

pub(super) fn parse_json<T: DeserializeOwned>(body: &[u8]) -> Result<T, Problem> {
    // Serde would also fill a struct from an array, by position.
    let is_object = body.trim_ascii_start().starts_with(b"{");
    if is_object && let Ok(value) = serde_json::from_slice(body) {
        return Ok(value);
    }
    // Tracking the path to a field is slow, so only a wrong body is parsed that way.
    let malformed =
        |error| Problem::new(Code::MalformedRequest, format!("The body is not JSON: {error}."));
    serde_json::from_slice::<serde::de::IgnoredAny>(body).map_err(malformed)?;
    if !is_object {
        return Err(Problem::invalid("body", "must be a JSON object"));
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(body)).map_err(
        |error| {
            if error.inner().classify() == Category::Data {
                name_the_field(&error)
            } else {
                malformed(error.into_inner())
            }
        },
    )
}

/// The request's query string.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequest for Query<T> {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(parse_query(request.query_string()).map(Self))
    }
}

pub fn parse_query<T: DeserializeOwned>(query: &str) -> Result<T, Problem> {
    let pairs = serde_html_form::Deserializer::from_bytes(query.as_bytes());
    serde_path_to_error::deserialize(pairs).map_err(|error| name_the_field(&error))
}

fn name_the_field(error: &serde_path_to_error::Error<impl std::fmt::Display>) -> Problem {
    let message = error.inner().to_string();
    let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
    match (error.path().iter().len(), message.split('`').nth(1)) {
        // A missing or repeated field has no path: serde names it in the message.
        (0, Some(field)) => Problem::invalid(field, message),
        _ => Problem::invalid(error.path().to_string(), message),
    }
}

/// The minor units of a request's amount, or the problem that names its `field`.
pub fn amount_field(field: &str, amount: Amount, currency: Currency) -> Result<Minor, Problem> {
    amount.in_currency(currency).map_err(|error| Problem::invalid(field, error))
}
