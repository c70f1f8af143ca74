//! Puts the features' routes together.

use actix_web::{
    App, Error,
    body::MessageBody,
    dev::{Service, ServiceFactory, ServiceRequest, ServiceResponse},
    web::{Data, PathConfig, to},
};
use utoipa_actix_web::AppExt;

use super::{Services, admission::Admission, openapi, sandbox_clock};
use crate::{
    autoinvest, banking, bids, closing, console, erasure, example, feed, finance, health,
    investors, listings, loans, market, parties, pauses, streams, wallets,
    web::{self, Problem, Routes},
    webhooks,
};

/// Routes are tried in order, so the bid comes first.
fn api(routes: &mut Routes) {
    routes
        .configure(bids::routes)
        .configure(listings::routes)
        .configure(parties::routes)
        .configure(erasure::routes)
        .configure(pauses::routes)
        .configure(feed::routes)
        .configure(webhooks::routes)
        .configure(wallets::routes)
        .configure(banking::routes)
        .configure(finance::routes)
        .configure(closing::routes)
        .configure(loans::routes)
        .configure(market::routes)
        .configure(investors::routes)
        .configure(streams::routes)
        .configure(autoinvest::routes)
        .configure(sandbox_clock::routes);
}

pub fn app(
    services: &Services,
) -> App<
    impl ServiceFactory<
        ServiceRequest,
        Config = (),
        Response = ServiceResponse<impl MessageBody + use<>>,
        Error = Error,
        InitError = (),
    > + use<>,
> {
    let mut app = App::new().into_utoipa_app();
    if services.settings.role.serves_api() {
        app =
            app.configure(api).map(|app| app.configure(openapi::routes).configure(console::routes));
    }
    let (app, described) = app.configure(health::routes).split_for_parts();
    app.configure(|routes| example::routes(routes, services.settings.example_users.as_ref()))
        .app_data(Data::new(openapi::Description::of(described)))
        .app_data(Data::new(webhooks::AllowedAddresses::of_node(&services.settings)))
        .app_data(Data::new(services.context.clone()))
        .app_data(Data::new(services.redis.clone()))
        .app_data(Data::new(services.signer.clone()))
        .app_data(Data::new(services.request_limits.clone()))
        .app_data(Data::new(services.bids.clone()))
        .app_data(Data::new(services.streams.clone()))
        .app_data(Data::new(services.tasks.clone()))
        .app_data(Data::new(services.health.clone()))
        .app_data(PathConfig::default().error_handler(|_, _| Problem::not_found("resource").into()))
        .default_service(to(openapi::no_route))
        .wrap(Admission(services.context.clone()))
        .wrap(web::cors(&services.settings.cors_origins))
        .wrap_fn(|request, service| web::serve_request(service.call(request)))
}
