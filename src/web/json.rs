use actix_web::{
    HttpResponse,
    http::{
        StatusCode,
        header::{CONTENT_TYPE, HeaderValue},
    },
};
use serde::Serialize;

/// Large enough for a bid or a problem, so that the buffer does not have to grow during a rush.
const USUAL_BYTES: usize = 448;

/// Does what actix's `json` does, with fewer allocations.
pub fn json(status: StatusCode, kind: &'static str, value: &impl Serialize) -> HttpResponse {
    let mut body = Vec::with_capacity(USUAL_BYTES);
    serde_json::to_writer(&mut body, value).expect("answers are plain values");
    let mut response = HttpResponse::with_body(status, body);
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(kind));
    response.map_into_boxed_body()
}
