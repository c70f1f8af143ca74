use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::header::{CACHE_CONTROL, ContentType, ETag, EntityTag, IfNoneMatch},
};
use serde::Serialize;

use super::Problem;
use crate::ids;

/// The resource, or `304` if the caller has it already. The tag is a digest of what this caller
/// sees, so it is the same on every node and tells nothing more.
pub fn json_with_etag(
    request: &HttpRequest,
    resource: &impl Serialize,
) -> Result<HttpResponse, Problem> {
    let body = serde_json::to_vec(resource).map_err(Problem::internal)?;
    let tag = EntityTag::new_strong(format!("{:032x}", ids::derive(&[&body])));
    let unchanged = request.get_header().is_some_and(|known| match known {
        IfNoneMatch::Any => true,
        IfNoneMatch::Items(known) => known.iter().any(|known| known.weak_eq(&tag)),
    });
    let mut response = if unchanged { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    response.insert_header(ETag(tag)).insert_header((CACHE_CONTROL, "private, no-cache"));
    Ok(if unchanged {
        response.finish()
    } else {
        response.insert_header(ContentType::json()).body(body)
    })
}
