//! Serves the API's description and a page to try it, and uses the description to tell a wrong
//! method from an unknown path.

mod complete;

use std::cell::OnceCell;

use actix_web::{
    HttpRequest, HttpResponse,
    dev::ResourceDef,
    http::header::{self, ContentType},
    web::{Bytes, Data, ServiceConfig, get, redirect},
};
use itertools::Itertools;
use utoipa::openapi::OpenApi;
use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::web::{Code, Problem};

/// One HTTP worker's routes. What is made from them is made on first use, to start quickly.
pub struct Description {
    routes: OpenApi,
    json: OnceCell<Bytes>,
    /// Each path, and its methods as an `Allow` header.
    allowed: OnceCell<Vec<(ResourceDef, String)>>,
}

impl Description {
    pub fn of(routes: OpenApi) -> Self {
        Self { routes, json: OnceCell::new(), allowed: OnceCell::new() }
    }

    fn methods_for(&self, path: &str) -> Option<&str> {
        let allowed = self.allowed.get_or_init(|| {
            let paths = self.routes.paths.paths.iter().map(|(path, item)| {
                let methods = [
                    ("GET", &item.get),
                    ("POST", &item.post),
                    ("PUT", &item.put),
                    ("PATCH", &item.patch),
                    ("DELETE", &item.delete),
                ];
                let mut methods =
                    methods.iter().filter_map(|(name, it)| it.as_ref().and(Some(name)));
                (ResourceDef::new(path), methods.join(", "))
            });
            paths.collect()
        });
        allowed.iter().find(|(known, _)| known.is_match(path)).map(|(_, methods)| &**methods)
    }
}

pub fn routes(routes: &mut ServiceConfig) {
    // The validator would send the description's address to a third party.
    let page = Config::from("/openapi.json").validator_url("none").use_base_layout().filter(true);
    routes
        .route("/openapi.json", get().to(serve_json))
        .service(redirect("/docs", "/docs/"))
        .service(SwaggerUi::new("/docs/{_:.*}").config(page));
}

async fn serve_json(description: Data<Description>) -> HttpResponse {
    let json =
        description.json.get_or_init(|| complete::document(&description.routes).to_string().into());
    HttpResponse::Ok().content_type(ContentType::json()).body(json.clone())
}

pub async fn no_route(request: HttpRequest, description: Data<Description>) -> HttpResponse {
    let Some(methods) = description.methods_for(request.path()) else {
        return HttpResponse::from_error(Problem::not_found("route"));
    };
    let detail = format!("This path takes {methods}.");
    let mut response = HttpResponse::from_error(Problem::new(Code::MethodNotAllowed, detail));
    if let Ok(methods) = methods.parse() {
        response.headers_mut().insert(header::ALLOW, methods);
    }
    response
}
