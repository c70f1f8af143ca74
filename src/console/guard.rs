//! Middleware for every page: the session check, the CSRF check and the security headers.

use actix_web::{
    Error, HttpMessage, HttpRequest,
    body::{BoxBody, MessageBody},
    dev::{ServiceRequest, ServiceResponse},
    http::{
        Method,
        header::{self, HeaderName, HeaderValue},
    },
    middleware::Next,
    web::{Bytes, Data},
};

use super::{
    layout, multipart,
    request::{Fields, StaffRequest, remove_notice},
    session::{self, SessionSecret},
    sign_in,
};
use crate::{
    access::{self, Staff},
    infra::Context,
    web::{Code, Problem, is_page, problem_of},
};

const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    ),
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CROSS_ORIGIN_OPENER_POLICY, "same-origin"),
];

/// Refuses forged forms, shows any error as a page, and sets the security headers.
pub async fn serve_page(
    mut request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let served = match read_fields(&mut request).await {
        Ok(fields) => {
            request.extensions_mut().insert(fields);
            next.call(request).await?.map_into_boxed_body()
        }
        Err(error) => request.error_response(error),
    };
    let (request, mut response) = served.into_parts();
    if let Some(problem) = response.error().filter(|_| !is_page(&response)).map(problem_of) {
        let staff_request = request.extensions().get::<StaffRequest>().cloned();
        response = layout::refusal(
            problem.clone(),
            layout::problem_page(staff_request.as_ref(), &problem),
        );
    }
    for (name, value) in HEADERS {
        if !response.headers().contains_key(&name) {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
    }
    Ok(ServiceResponse::new(request, response))
}

/// The query of a `GET`, or the body of a form that passes the CSRF check.
async fn read_fields(request: &mut ServiceRequest) -> Result<Fields, Error> {
    if request.method() == Method::GET {
        return Ok(Fields::read(request.query_string().as_bytes()));
    }
    let fields = match request.content_type() {
        "multipart/form-data" => multipart::read_token(request).await?,
        _ => Fields::read(&request.extract::<Bytes>().await?),
    };
    check_csrf(request.request(), &fields)?;
    Ok(fields)
}

fn check_csrf(request: &HttpRequest, fields: &Fields) -> Result<(), Problem> {
    let refuse = |detail| Err(Problem::new(Code::Forbidden, detail));
    if request.headers().get("sec-fetch-site").is_some_and(|site| site != "same-origin") {
        return refuse("This form was sent from another site. Nothing was done.");
    }
    match SessionSecret::of(request) {
        Some(secret) if secret.accepts(fields.get("_token")) => Ok(()),
        Some(_) => refuse(
            "This form is not from your present session. Nothing was done: open its page again.",
        ),
        None => refuse(
            "Your browser sent no session cookie. The back office needs cookies, and HTTPS unless it is on 127.0.0.1.",
        ),
    }
}

/// Without a session, asks to sign in. With one, the request continues as if it carried their key.
pub async fn require_session(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let staff_request = match authenticate(request.request()).await {
        Ok(Some(staff_request)) => staff_request,
        Ok(None) => {
            let response = sign_in::ask_to_sign_in(request.request());
            return Ok(request.into_response(response));
        }
        Err(problem) => return Ok(request.error_response(problem)),
    };
    let has_notice = staff_request.notice.is_some();
    request.extensions_mut().insert(staff_request);
    let mut served = next.call(request).await?.map_into_boxed_body();
    if has_notice && served.status().is_success() {
        served.response_mut().add_cookie(&remove_notice())?;
    }
    Ok(served)
}

async fn authenticate(request: &HttpRequest) -> Result<Option<StaffRequest>, Problem> {
    let (Some(context), Some(secret)) =
        (request.app_data::<Data<Context>>(), SessionSecret::of(request))
    else {
        return Ok(None);
    };
    let Some(staff) = session::find(context, &secret).await?.and_then(Staff::of) else {
        return Ok(None);
    };
    let staff = Staff { form_id: Fields::of(request).form_id(), ..staff };
    access::act_as(request, staff.clone());
    Ok(Some(StaffRequest::new(request, context.clone(), staff, secret).await?))
}
