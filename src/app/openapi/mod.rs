//! Serves the API's description and a page to try it, and uses the description to tell a wrong
//! method from an unknown path.

mod complete;
mod examples;

use std::cell::{OnceCell, RefCell};

use actix_web::{
    HttpRequest, HttpResponse,
    dev::ResourceDef,
    http::header::{self, ContentType},
    web::{Bytes, Data, ServiceConfig, get, redirect},
};
use chrono::NaiveDate;
use itertools::Itertools;
use utoipa::openapi::OpenApi;
use utoipa_swagger_ui::SwaggerUi;

use crate::{
    infra::Context,
    web::{Code, Problem},
};

/// One HTTP worker's routes. What is made from them is made on first use, to start quickly.
pub struct Description {
    routes: OpenApi,
    /// With the day that it was made on, because some examples hold a date.
    json: RefCell<Option<(NaiveDate, Bytes)>>,
    /// Each path, and its methods as an `Allow` header.
    allowed: OnceCell<Vec<(ResourceDef, String)>>,
}

impl Description {
    pub fn of(routes: OpenApi) -> Self {
        Self { routes, json: RefCell::new(None), allowed: OnceCell::new() }
    }

    fn json(&self, today: NaiveDate) -> Bytes {
        let mut made = self.json.borrow_mut();
        made.take_if(|(day, _)| *day != today);
        let make = || (today, complete::document(&self.routes, today).to_string().into());
        made.get_or_insert_with(make).1.clone()
    }

    fn methods_for(&self, path: &str) -> Option<&str> {
        let allowed = self.allowed.get_or_init(|| {
            // A path without parameters comes before one whose parameter could stand for its end.
            let paths =
                self.routes.paths.paths.iter().sorted_by_key(|(path, _)| path.contains('{'));
            let paths = paths.map(|(path, item)| {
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
    let explorer = async || {
        HttpResponse::Ok().content_type("text/javascript").body(include_str!("explorer.js"))
    };
    routes
        .route("/openapi.json", get().to(serve_json))
        .service(redirect("/docs", "/docs/"))
        // Takes the place of the script that Swagger UI starts with.
        .route("/docs/swagger-initializer.js", get().to(explorer))
        .service(SwaggerUi::new("/docs/{_:.*}"));
}

async fn serve_json(description: Data<Description>, context: Data<Context>) -> HttpResponse {
    HttpResponse::Ok().content_type(ContentType::json()).body(description.json(context.today()))
}

pub async fn no_route(request: HttpRequest, description: Data<Description>) -> HttpResponse {
    // If the method is right, the route has refused the form of an id.
    let is_wrong_method =
        |methods: &&str| methods.split(", ").all(|method| method != request.method().as_str());
    let Some(methods) = description.methods_for(request.path()).filter(is_wrong_method) else {
        return HttpResponse::from_error(Problem::not_found("route"));
    };
    let detail = format!("This path takes {methods}.");
    let mut response = HttpResponse::from_error(Problem::new(Code::MethodNotAllowed, detail));
    if let Ok(methods) = methods.parse() {
        response.headers_mut().insert(header::ALLOW, methods);
    }
    response
}
