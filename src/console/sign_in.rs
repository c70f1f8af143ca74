use actix_web::{
    HttpRequest, HttpResponse, get,
    http::{Method, header::ContentType},
    post,
    web::Data,
};
use maud::{Markup, html};

use super::{
    layout,
    request::{Fields, StaffRequest, encode, redirect},
    session::{self, SessionSecret},
};
use crate::{
    access::{Staff, keys},
    infra::Context,
    web::{Code, Problem},
};

const PATH: &str = "/console/sign-in";

/// Signing in then leads to the page that was asked for, or that the form was on.
pub fn redirect_to_sign_in(request: &HttpRequest) -> HttpResponse {
    let back = match *request.method() {
        Method::GET => request.uri().to_string(),
        _ => Fields::of(request).back().to_owned(),
    };
    redirect(&format!("{PATH}?{}", encode([("_back", back.as_str())])), None)
}

#[get("/sign-in")]
pub async fn sign_in_form(request: HttpRequest) -> HttpResponse {
    let secret = SessionSecret::of(&request).unwrap_or_else(SessionSecret::random);
    HttpResponse::Ok()
        .cookie(secret.cookie())
        .insert_header(ContentType::html())
        .body(page(&secret, &Fields::of(&request), None).0)
}

#[post("/sign-in")]
pub async fn sign_in(
    request: HttpRequest,
    context: Data<Context>,
) -> Result<HttpResponse, Problem> {
    let (previous, fields) =
        (SessionSecret::of(&request).ok_or(Code::Forbidden)?, Fields::of(&request));
    let Some(staff) = keys::find(&context, fields.get("key")).await?.and_then(Staff::of) else {
        let refusal = "That is not an operator or finance key, or it has been revoked.";
        return Ok(layout::refusal(
            Code::Forbidden.into(),
            page(&previous, &fields, Some(refusal)),
        ));
    };
    let secret = session::begin(&context, &staff, &previous).await?;
    Ok(redirect(fields.back(), Some(secret.cookie())))
}

#[post("/sign-out")]
pub async fn sign_out(request: StaffRequest) -> Result<HttpResponse, Problem> {
    session::end(&request.context, &request.secret).await?;
    Ok(redirect(PATH, Some(SessionSecret::random().cookie())))
}

fn page(secret: &SessionSecret, fields: &Fields, refusal: Option<&str>) -> Markup {
    layout::bare_page(
        "Sign in",
        html! {
            form method="post" action=(PATH) {
                input type="hidden" name="_token" value=(secret.form_token());
                input type="hidden" name="_back" value=(fields.back());
                @if let Some(refusal) = refusal { p.banner.bad role="alert" { (refusal) } }
                label.field {
                    span { "Your API key" }
                    input type="password" name="key" placeholder="fbk_…" autocomplete="current-password" required autofocus;
                    small { "Make one with " code { "fullbook keys create" } "." }
                }
                button.primary { "Sign in" }
            }
        },
    )
}
