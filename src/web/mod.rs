//! What every route shares: the server, problem documents, input parsing, paging and idempotency keys.

mod changes;
mod code;
mod connection;
mod cors;
mod etag;
mod filters;
mod idempotency;
mod input;
mod json;
mod middleware;
mod newest_first;
mod off_thread;
mod paging;
mod problem;
mod refusals;
mod request_id;
mod server;

pub use changes::Changes;
pub use code::Code;
pub use cors::cors;
pub use etag::json_with_etag;
pub use filters::{MAX_CHOICES, any_of, threshold_field};
pub use idempotency::{CreateKey, IdempotencyKey, KeyClaim, OptionalKey};
pub use input::{Body, Empty, OptionalReason, Query, RequiredReason, amount_field, parse_query};
pub use json::json;
pub use middleware::{is_page, problem_of, serve_request};
pub use newest_first::NewestFirst;
pub use off_thread::off_thread;
pub use paging::{Cursor, Limit, Page, Paging};
pub use problem::{FieldError, Problem, ProblemDocument};
pub use request_id::RequestId;
pub use server::{listener, server};

/// Where a feature registers its routes, which also describes them in OpenAPI.
pub type Routes<'a> = utoipa_actix_web::service_config::ServiceConfig<'a>;
