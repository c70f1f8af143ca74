//! An investor's page that uses only the public API. Only `fullbook demo --keep` serves it.

use actix_web::{
    HttpResponse,
    http::header,
    web::{self, Data, ServiceConfig},
};
use chrono::TimeDelta;

use crate::{
    access::Signer,
    infra::{Context, ExampleInvestor},
    web::{Code, Problem},
};

const FILES: [(&str, &str, &str); 4] = [
    ("/example/", "text/html; charset=utf-8", include_str!("index.html")),
    ("/example/style.css", "text/css", include_str!("style.css")),
    ("/example/api.js", "text/javascript", include_str!("api.js")),
    ("/example/page.js", "text/javascript", include_str!("page.js")),
];
const POLICY: &str = "default-src 'self'; img-src data:; frame-ancestors 'none'";

/// Serves nothing unless there is an `investor`.
pub fn routes(routes: &mut ServiceConfig, investor: Option<&ExampleInvestor>) {
    let Some(investor) = investor else { return };
    for (path, content_type, text) in FILES {
        let file = move || async move {
            HttpResponse::Ok()
                .content_type(content_type)
                .insert_header((header::CONTENT_SECURITY_POLICY, POLICY))
                .body(text)
        };
        routes.route(path, web::get().to(file));
    }
    routes
        .service(web::redirect("/example", "/example/"))
        .app_data(Data::new(investor.clone()))
        .route("/example/token", web::post().to(sign_in));
}

/// Stands in for a platform's sign-in service, which would first check who is asking.
async fn sign_in(
    context: Data<Context>,
    signer: Data<Signer>,
    investor: Data<ExampleInvestor>,
) -> Result<HttpResponse, Problem> {
    let investor = *investor.get_ref().get().ok_or(Code::Unavailable)?;
    let token = signer.party_token(investor, context.clock.real_now() + TimeDelta::hours(1));
    Ok(HttpResponse::Ok().json(serde_json::json!({"token": token})))
}
