use std::{borrow::Cow, fmt};

use actix_web::{
    HttpResponse, ResponseError,
    http::{
        StatusCode,
        header::{self, HeaderValue},
    },
};
use serde::Serialize;
use utoipa::ToSchema;

use super::{Code, json};
use crate::{
    ids::BidId,
    infra::{LookupFailed, postgres},
    money::Money,
};

/// The error of every operation. The middleware turns it into a [`ProblemDocument`].
#[derive(Clone, Debug)]
pub struct Problem {
    pub code: Code,
    pub detail: Cow<'static, str>,
    pub errors: Vec<FieldError>,
    pub remaining: Option<Money>,
    pub bid_id: Option<BidId>,
    pub proposal: Option<Box<serde_json::Value>>,
    /// For the log only: the caller never sees it.
    pub cause: Option<Box<str>>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct FieldError {
    pub field: String,
    pub detail: String,
}

/// An RFC 9457 problem document.
#[derive(Serialize, ToSchema)]
#[schema(as = Problem)]
pub struct ProblemDocument<'a> {
    #[serde(rename = "type")]
    kind: &'static str,
    title: &'static str,
    status: u16,
    code: Code,
    detail: &'a str,
    /// Whether the very same request is worth sending again shortly.
    retryable: bool,
    request_id: &'a str,
    errors: &'a [FieldError],
    /// With `exceeds_remaining`: what remains of the listing or the offer.
    #[serde(skip_serializing_if = "Option::is_none")]
    remaining: Option<Money>,
    /// The rejected bid, if one was recorded. Its idempotency key is then used up.
    #[serde(skip_serializing_if = "Option::is_none")]
    bid_id: Option<BidId>,
    /// For a CSV statement that could be read in more than one way: the `doubts`, the proposed `layout`, its
    /// `line_count`, its first and last `lines`, and the code to send as `accept`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    proposal: Option<&'a serde_json::Value>,
}

impl Problem {
    pub fn new(code: Code, detail: impl Into<Cow<'static, str>>) -> Self {
        let detail = detail.into();
        Self {
            code,
            detail,
            errors: Vec::new(),
            remaining: None,
            bid_id: None,
            proposal: None,
            cause: None,
        }
    }

    /// `already_exists` if Postgres refused a value that must be unique.
    pub fn if_duplicate(error: sqlx::Error, detail: &'static str) -> Self {
        let is_duplicate =
            error.as_database_error().is_some_and(|error| error.is_unique_violation());
        if is_duplicate { Self::new(Code::AlreadyExists, detail) } else { error.into() }
    }

    /// `detail` goes on from the field's name: "must be greater than zero".
    pub fn invalid(field: impl Into<String>, detail: impl fmt::Display) -> Self {
        let error = FieldError { field: field.into(), detail: detail.to_string() };
        let summary = format!("{}: {}", error.field, error.detail);
        Self { errors: vec![error], ..Self::new(Code::InvalidRequest, summary) }
    }

    pub fn not_found(what: &str) -> Self {
        Self::new(Code::NotFound, format!("There is no such {what}."))
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::from(Code::InternalError).caused_by(cause)
    }

    pub fn unavailable(cause: impl fmt::Display) -> Self {
        Self::from(Code::Unavailable).caused_by(cause)
    }

    fn caused_by(self, cause: impl fmt::Display) -> Self {
        Self { cause: Some(format!("{cause:#}").into()), ..self }
    }

    pub(super) fn respond(&self, request_id: &str) -> HttpResponse {
        let document = self.document(request_id);
        let mut response = json(self.code.status(), "application/problem+json", &document);
        if self.code.retryable() {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        if self.code == Code::Unauthenticated {
            let challenge = HeaderValue::from_static("Bearer");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        response
    }

    pub fn document<'a>(&'a self, request_id: &'a str) -> ProblemDocument<'a> {
        let status = self.code.status();
        ProblemDocument {
            kind: "about:blank",
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            code: self.code,
            detail: &self.detail,
            retryable: self.code.retryable(),
            request_id,
            errors: &self.errors,
            remaining: self.remaining,
            bid_id: self.bid_id,
            proposal: self.proposal.as_deref(),
        }
    }
}

impl From<Code> for Problem {
    fn from(code: Code) -> Self {
        Self::new(code, code.meaning())
    }
}

impl From<sqlx::Error> for Problem {
    fn from(error: sqlx::Error) -> Self {
        if postgres::is_outage(&error) { Self::unavailable(error) } else { Self::internal(error) }
    }
}

/// Carries no cause, because the batcher has logged it once for the whole batch.
impl From<LookupFailed> for Problem {
    fn from(_: LookupFailed) -> Self {
        Code::Unavailable.into()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cause.as_deref().unwrap_or(&self.detail))
    }
}

impl std::error::Error for Problem {}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        self.code.status()
    }

    /// The middleware adds the body, as only it knows the request id.
    fn error_response(&self) -> HttpResponse {
        HttpResponse::new(self.code.status())
    }
}
