//! The id by which a request's answer is found in the log.

use actix_web::{
    HttpRequest, HttpResponse,
    http::header::{HeaderName, HeaderValue},
};

use super::Problem;

const HEADER: HeaderName = HeaderName::from_static("x-request-id");

#[derive(Clone, Copy)]
pub struct RequestId([u8; 20]);

impl RequestId {
    pub fn random() -> Self {
        let mut id = *b"req_0000000000000000";
        hex::encode_to_slice(rand::random::<u64>().to_le_bytes(), &mut id[4..])
            .expect("eight bytes are sixteen digits");
        Self(id)
    }

    /// A handler gives its response an id only if its body has to quote it.
    pub(super) fn of(response: &HttpResponse) -> Self {
        let given = response.headers().get(HEADER).and_then(|id| id.as_bytes().try_into().ok());
        given.map_or_else(Self::random, Self)
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default()
    }

    pub fn put_in(self, mut response: HttpResponse) -> HttpResponse {
        if let Ok(id) = HeaderValue::from_bytes(&self.0) {
            response.headers_mut().insert(HEADER, id);
        }
        response
    }

    /// Logs what the caller is not told, if there is any.
    pub fn log_cause(&self, request: &HttpRequest, problem: &Problem) {
        if let Some(cause) = &problem.cause {
            let (request_id, method, path) =
                (self.as_str(), request.method().as_str(), request.path());
            tracing::error!(request_id, method, path, code = %problem.code, %cause, "request failed");
        }
    }
}
