//! What stands before every page, so that none can forget it.

use actix_web::{
    Error, HttpMessage, HttpRequest, HttpResponse,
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
    layout,
    session::{self, Secret},
    sign_in,
    visit::{Fields, Visit, forget_notice},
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

/// Refuses forged forms, shows any error as a page, and sets the headers that guard a page.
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
        let visit = request.extensions().get::<Visit>().cloned();
        response = layout::refusal(problem.clone(), layout::problem_page(visit.as_ref(), &problem));
    }
    for (name, value) in HEADERS {
        if !response.headers().contains_key(&name) {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
    }
    Ok(ServiceResponse::new(request, response))
}

/// The query of a `GET`, or the body of a genuine form.
async fn read_fields(request: &mut ServiceRequest) -> Result<Fields, Error> {
    if request.method() == Method::GET {
        return Ok(Fields::read(request.query_string().as_bytes()));
    }
    let fields = Fields::read(&request.extract::<Bytes>().await?);
    check_genuine(request.request(), &fields)?;
    Ok(fields)
}

fn check_genuine(request: &HttpRequest, fields: &Fields) -> Result<(), Problem> {
    let refuse = |detail| Err(Problem::new(Code::Forbidden, detail));
    if request.headers().get("sec-fetch-site").is_some_and(|site| site != "same-origin") {
        return refuse("This form was sent from another site. Nothing was done.");
    }
    match Secret::of(request) {
        Some(secret) if secret.accepts(fields.get("_token")) => Ok(()),
        Some(_) => refuse(
            "This form is not from your present session. Nothing was done: open its page again.",
        ),
        None => refuse(
            "Your browser sent no session cookie. The back office needs cookies, and HTTPS unless it is on 127.0.0.1.",
        ),
    }
}

/// Sends strangers to sign in. For staff, the request goes on as if it carried their key.
pub async fn require_session(
    request: ServiceRequest,
    next: Next<impl MessageBody + 'static>,
) -> Result<ServiceResponse<BoxBody>, Error> {
    let visit = match admit(request.request()).await {
        Ok(Some(visit)) => visit,
        Ok(None) => {
            let response: HttpResponse = sign_in::send_there(request.request());
            return Ok(request.into_response(response));
        }
        Err(problem) => return Ok(request.error_response(problem)),
    };
    let has_notice = visit.notice.is_some();
    request.extensions_mut().insert(visit);
    let mut served = next.call(request).await?.map_into_boxed_body();
    if has_notice && served.status().is_success() {
        served.response_mut().add_cookie(&forget_notice())?;
    }
    Ok(served)
}

async fn admit(request: &HttpRequest) -> Result<Option<Visit>, Problem> {
    let (Some(context), Some(secret)) = (request.app_data::<Data<Context>>(), Secret::of(request))
    else {
        return Ok(None);
    };
    let Some(key) = session::find(context, &secret).await? else { return Ok(None) };
    access::act_as(request, key.clone());
    Ok(Staff::of(key).map(|staff| Visit::new(request, context.clone(), staff, secret)))
}
