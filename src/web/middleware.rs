use std::time::Duration;

use actix_web::{
    Error, HttpResponse,
    body::{BoxBody, MessageBody},
    dev::ServiceResponse,
    error::InternalError,
    http::{
        StatusCode,
        header::{CONTENT_TYPE, HeaderName, HeaderValue},
    },
};

use super::{Code, Problem};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// Until the response begins. It is what ends a request that waits on a frozen server.
const REQUEST_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Gives each request an id and a time limit, logs it, and turns any error into a problem document.
pub async fn serve_request(
    serving: impl Future<Output = Result<ServiceResponse<impl MessageBody + 'static>, Error>>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let served = tokio::time::timeout(REQUEST_TIME_LIMIT, serving).await;
    let id = format!("req_{:016x}", rand::random::<u64>());
    let Ok(served) = served else {
        tracing::warn!(request_id = id, "request timed out");
        let response = with_id(Problem::from(Code::Unavailable).respond(&id), id);
        return Err(InternalError::from_response("timed out", response).into());
    };
    let (request, mut response) = served?.map_into_boxed_body().into_parts();
    let (method, path, status) = (request.method().as_str(), request.path(), response.status());
    tracing::debug!(request_id = id, method, path, status = status.as_u16(), "request");

    if let Some(error) = response.error() {
        let problem = problem_of(error);
        if let Some(cause) = &problem.cause {
            tracing::error!(request_id = id, method, path, code = %problem.code, %cause, "request failed");
        }
        if !is_page(&response) {
            response = keeping_headers(problem.respond(&id), &response);
        }
    }
    Ok(ServiceResponse::new(request, with_id(response, id)))
}

fn with_id(mut response: HttpResponse, id: String) -> HttpResponse {
    if let Ok(id) = HeaderValue::try_from(id) {
        response.headers_mut().insert(REQUEST_ID, id);
    }
    response
}

/// The back office shows its errors as pages.
pub fn is_page(response: &HttpResponse) -> bool {
    (response.headers().get(CONTENT_TYPE))
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"))
}

pub fn problem_of(error: &Error) -> Problem {
    if let Some(problem) = error.as_error::<Problem>() {
        return problem.clone();
    }
    match error.as_response_error().status_code() {
        StatusCode::NOT_FOUND => Code::NotFound.into(),
        StatusCode::PAYLOAD_TOO_LARGE => Code::BodyTooLarge.into(),
        status if status.is_client_error() => {
            Problem::new(Code::MalformedRequest, error.to_string())
        }
        _ => Problem::internal(error),
    }
}

fn keeping_headers(mut response: HttpResponse, old: &HttpResponse) -> HttpResponse {
    for (name, value) in old.headers() {
        if !response.headers().contains_key(name) {
            response.headers_mut().insert(name.clone(), value.clone());
        }
    }
    response
}
