use std::time::Duration;

use actix_web::{
    Error, HttpResponse,
    body::{BoxBody, MessageBody},
    dev::ServiceResponse,
    error::InternalError,
    http::{StatusCode, header::CONTENT_TYPE},
};

use super::{Code, Problem, RequestId};

/// Until the response begins. It is what ends a request that waits on a frozen server.
const REQUEST_TIME_LIMIT: Duration = Duration::from_secs(60);

/// Gives each request an id and a time limit, logs it, and turns any error into a problem document.
pub async fn serve_request(
    serving: impl Future<Output = Result<ServiceResponse<impl MessageBody + 'static>, Error>>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let served = tokio::time::timeout(REQUEST_TIME_LIMIT, serving).await;
    let Ok(served) = served else {
        let id = RequestId::random();
        tracing::warn!(request_id = id.as_str(), "request timed out");
        let response = id.put_in(Problem::from(Code::Unavailable).respond(id.as_str()));
        return Err(InternalError::from_response("timed out", response).into());
    };
    let (request, mut response) = served?.map_into_boxed_body().into_parts();
    let id = RequestId::of(&response);
    let (method, path, status) = (request.method().as_str(), request.path(), response.status());
    tracing::debug!(request_id = id.as_str(), method, path, status = status.as_u16(), "request");

    if let Some(error) = response.error() {
        let problem = problem_of(error);
        id.log_cause(&request, &problem);
        if !is_page(&response) {
            response = keeping_headers(problem.respond(id.as_str()), &response);
        }
    }
    Ok(ServiceResponse::new(request, id.put_in(response)))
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
