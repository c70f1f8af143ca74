use actix_web::{
    HttpRequest, HttpResponse, get,
    http::{Method, header::ContentType},
    post,
    web::Data,
};
use maud::{Markup, html};

use super::{
    layout,
    request::{Fields, StaffRequest, encode, redirect, within_console},
    session::{self, SessionSecret},
};
use crate::{
    access::{Staff, keys},
    infra::Context,
    web::{Code, Problem},
};

const PATH: &str = "/console/sign-in";

/// Signing in then leads to the page that was asked for, or offers to send the form again.
pub fn ask_to_sign_in(request: &HttpRequest) -> HttpResponse {
    let secret = SessionSecret::of(request).filter(|_| request.method() == Method::POST);
    let Some(secret) = secret else {
        return redirect(
            &format!("{PATH}?{}", encode([("_back", &*request.uri().to_string())])),
            None,
        );
    };
    if request.path() == "/console/sign-out" {
        return redirect(PATH, None);
    }
    let form = Fields::of(request);
    let unsent = encode(form.pairs().filter(|(name, _)| *name != "_token"));
    let kept =
        encode([("_back", form.back()), ("_unsent", &unsent), ("_unsent_to", request.path())]);
    let refusal = "Your sign-in has expired, so the form was not sent. Sign in, and you can send it as you typed it.";
    let page = page(&secret, &Fields::read(kept.as_bytes()), Some(refusal));
    layout::refusal(Code::Unauthenticated.into(), page)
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
    if fields.get("_unsent_to").is_empty() {
        return Ok(redirect(fields.back(), Some(secret.cookie())));
    }
    Ok(HttpResponse::Ok()
        .cookie(secret.cookie())
        .insert_header(ContentType::html())
        .body(unsent_form(&secret, &fields).0))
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
                @for name in ["_unsent", "_unsent_to"] { input type="hidden" name=(name) value=(fields.get(name)); }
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

fn unsent_form(secret: &SessionSecret, fields: &Fields) -> Markup {
    let unsent = Fields::read(fields.get("_unsent").as_bytes());
    layout::bare_page(
        "Your form is not sent yet",
        html! {
            form method="post" action=(within_console(fields.get("_unsent_to"))) {
                input type="hidden" name="_token" value=(secret.form_token());
                @for (name, value) in unsent.pairs() { input type="hidden" name=(name) value=(value); }
                p { strong { bdi { (unsent.get("_about")) } } }
                p.muted { "You are signed in again, and what you typed is kept." }
                footer { a.button href=(fields.back()) { "Discard it" } button.primary { "Send it now" } }
            }
        },
    )
}
