use std::future::{Ready, ready};

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header::HeaderName};
use utoipa::openapi::{
    ObjectBuilder, Required, Type,
    path::{Parameter, ParameterBuilder, ParameterIn},
};

use super::Problem;

const HEADER: HeaderName = HeaderName::from_static("idempotency-key");
const MAX_LENGTH: usize = 255;

/// The `Idempotency-Key` header. What the request creates has its id derived from it.
pub struct IdempotencyKey(String);

impl IdempotencyKey {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromRequest for IdempotencyKey {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let key = (request.headers().get(HEADER).and_then(|value| value.to_str().ok()))
            .filter(|key| (1..=MAX_LENGTH).contains(&key.len()));
        ready(key.map(|key| Self(key.to_owned())).ok_or_else(|| {
            let detail = format!(
                "this header is required: 1 to {MAX_LENGTH} ASCII characters, such as a UUID"
            );
            Problem::invalid("Idempotency-Key", detail)
        }))
    }
}

impl utoipa::IntoParams for IdempotencyKey {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let schema = ObjectBuilder::new()
            .schema_type(Type::String)
            .pattern(Some(format!("^[!-~]{{1,{MAX_LENGTH}}}$")))
            .examples(["6f1c0c1e-8a52-4a55-9c2e-0d3f5b7a9e41"]);
        vec![
            ParameterBuilder::new()
                .name("Idempotency-Key")
                .parameter_in(ParameterIn::Header)
                .required(Required::True)
                .description(Some(
                    "Make one for each intention, and send it again with every retry.",
                ))
                .schema(Some(schema))
                .build(),
        ]
    }
}
