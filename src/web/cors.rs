//! Lets pages of the configured origins call the API. Tokens travel in a header, never in a cookie.

use actix_cors::Cors;
use actix_web::middleware::Condition;

const REQUEST_HEADERS: [&str; 7] = [
    "authorization",
    "content-type",
    "fullbook-ticket",
    "idempotency-key",
    "if-none-match",
    "last-event-id",
    "prefer",
];
const RESPONSE_HEADERS: [&str; 5] =
    ["content-disposition", "etag", "location", "retry-after", "x-request-id"];
/// So that a bid seldom waits for a preflight.
const PREFLIGHT_SECONDS: usize = 7_200;

/// Does nothing if no origin is configured.
pub fn cors(origins: &[String]) -> Condition<Cors> {
    let cors = Cors::default()
        .allowed_methods(["GET", "POST", "PATCH", "DELETE"])
        .allowed_headers(REQUEST_HEADERS)
        .expose_headers(RESPONSE_HEADERS)
        .max_age(PREFLIGHT_SECONDS);
    let cors = origins.iter().fold(cors, |cors, origin| cors.allowed_origin(origin));
    Condition::new(!origins.is_empty(), cors)
}
