//! Pages for an investor and a borrower that use only the public API. Only `fullbook demo --keep`
//! serves them.

use actix_web::{
    HttpResponse, Route,
    http::header,
    web::{self, Bytes, Data, Path, ServiceConfig},
};
use chrono::TimeDelta;

use crate::{
    access::Signer,
    infra::{Context, ExampleUsers},
    web::{Code, Problem},
};

macro_rules! files {
    ($($name:literal,)*) => { &[$((concat!("/example/", $name), include_str!($name))),*] };
}

const SCRIPTS: &[(&str, &str)] = files![
    "borrower.js",
    "investor.js",
    "platform.js",
    "client/account.js",
    "client/api.js",
    "client/money.js",
    "client/prices.js",
    "client/stream.js",
    "client/submissions.js",
    "ui/chart.js",
    "ui/dom.js",
    "ui/fields.js",
    "ui/format.js",
    "ui/listing.js",
    "ui/live.js",
    "ui/notices.js",
    "ui/parts.js",
    "ui/shell.js",
    "ui/submission-form.js",
    "views/apply.js",
    "views/autoinvest.js",
    "views/bids.js",
    "views/listing.js",
    "views/listings.js",
    "views/market.js",
    "views/my-listing.js",
    "views/my-loan.js",
    "views/my-loans.js",
    "views/portfolio.js",
    "views/statement.js",
    "views/tax.js",
    "views/trading.js",
    "views/wallet.js",
];

/// With trusted types required and none allowed, a script that writes a string as HTML throws.
const POLICY: &str = "default-src 'self'; img-src data:; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

/// Serves nothing unless there are `users`.
pub fn routes(routes: &mut ServiceConfig, users: Option<&ExampleUsers>) {
    let Some(users) = users else { return };
    for (path, user) in [("/example/", "investor"), ("/example/borrower", "borrower")] {
        let page = include_str!("page.html").replace("{user}", user);
        routes.route(path, file("text/html; charset=utf-8", page));
    }
    for (path, script) in SCRIPTS {
        routes.route(path, file("text/javascript", *script));
    }
    routes
        .route("/example/style.css", file("text/css", include_str!("style.css")))
        .service(web::redirect("/example", "/example/"))
        .app_data(Data::new(users.clone()))
        .route("/example/token/{user}", web::post().to(sign_in));
}

fn file(content_type: &'static str, text: impl Into<Bytes>) -> Route {
    let text = text.into();
    web::get().to(move || {
        let mut response = HttpResponse::Ok();
        response.content_type(content_type);
        response.insert_header((header::CONTENT_SECURITY_POLICY, POLICY));
        std::future::ready(response.body(text.clone()))
    })
}

/// Stands in for a platform's sign-in service, which would first check who is asking.
async fn sign_in(
    context: Data<Context>,
    signer: Data<Signer>,
    users: Data<ExampleUsers>,
    user: Path<String>,
) -> Result<HttpResponse, Problem> {
    let party = match user.as_str() {
        "investor" => users.investor.get(),
        "borrower" => users.borrower.get(),
        _ => return Err(Problem::not_found("user")),
    };
    let expires_at = context.clock.real_now() + TimeDelta::hours(1);
    let token = signer.party_token(*party.ok_or(Code::Unavailable)?, expires_at);
    Ok(HttpResponse::Ok().json(serde_json::json!({"token": token})))
}
