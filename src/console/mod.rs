//! The back office: pages for staff under `/console`, rendered on the server, with no script.
//!
//! A page calls the same operations as the API and asks for its role with the same extractors. The
//! `guard` checks the session and every form's token before any page runs.

mod action;
mod action_names;
mod conflict;
mod curve;
mod field;
mod form;
mod format;
mod guard;
mod layout;
mod multipart;
mod pages;
mod request;
mod session;
mod sign_in;
mod terms;
mod typed;
mod uploads;

use actix_web::{
    HttpResponse, get,
    http::header,
    middleware::from_fn,
    web::{PayloadConfig, ServiceConfig, scope, to},
};

use crate::web::Problem;

/// A description of 20,000 characters takes up to 12 bytes for each, once it is encoded.
const MAX_FORM_BYTES: usize = 256 * 1024;

pub fn routes(routes: &mut ServiceConfig) {
    let for_staff = scope("")
        .service(sign_in::sign_out)
        .configure(pages::routes)
        .default_service(to(async || Err::<&str, _>(Problem::not_found("page"))))
        .wrap(from_fn(guard::require_session));
    routes.service(
        scope("/console")
            .app_data(PayloadConfig::new(MAX_FORM_BYTES))
            .service((style, icon, sign_in::sign_in_form, sign_in::sign_in, for_staff))
            .wrap(from_fn(guard::serve_page)),
    );
}

#[get("/style.css")]
async fn style() -> HttpResponse {
    asset("text/css; charset=utf-8", include_str!("assets/style.css"))
}

#[get("/icon.svg")]
async fn icon() -> HttpResponse {
    asset("image/svg+xml", include_str!("assets/icon.svg"))
}

fn asset(content_type: &'static str, body: &'static str) -> HttpResponse {
    HttpResponse::Ok()
        .content_type(content_type)
        .insert_header((header::CACHE_CONTROL, "max-age=300"))
        .body(body)
}
