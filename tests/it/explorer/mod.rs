//! The API explorer at `/docs/`: its examples work, and each route is sent the right credential.
//! These tests go through the description, so they cover a new route without being told of it.

mod page;
mod resources;

use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use self::resources::Resources;
use crate::harness::{Request, World, random_text};

const ROLES: [&str; 4] = ["party", "operator", "finance", "signin"];

#[derive(Clone, Copy)]
struct Route<'a> {
    method: &'a str,
    path: &'a str,
    operation: &'a Value,
}

fn routes(api: &Value) -> impl Iterator<Item = Route<'_>> {
    api["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        let methods = item.as_object().unwrap().iter();
        methods.map(move |(method, operation)| Route { method, path, operation })
    })
}

impl<'a> Route<'a> {
    fn name(self) -> &'a str {
        self.operation["operationId"].as_str().unwrap()
    }

    fn roles(self) -> Vec<&'a str> {
        let callers = self.operation["security"].as_array().into_iter().flatten();
        callers.flat_map(|caller| caller.as_object().unwrap().keys()).map(String::as_str).collect()
    }

    /// Its `schema` and `example`.
    fn body(self) -> Option<&'a Value> {
        self.operation["requestBody"]["content"].as_object()?.values().next()
    }

    /// Its example as the explorer would send it. Only ids are not the example's.
    fn example(self, world: &World, credential: &str, id: &str, body: &str) -> Request {
        let (mut path, mut query) = (self.path.to_owned(), Vec::new());
        for parameter in self.operation["parameters"].as_array().unwrap() {
            let (name, example) =
                (parameter["name"].as_str().unwrap(), parameter.get("example").map(text));
            match parameter["in"].as_str().unwrap() {
                "path" => {
                    path = path.replace(&format!("{{{name}}}"), example.as_deref().unwrap_or(id))
                }
                "query" => query.extend(example.map(|example| format!("{name}={example}"))),
                _ => {}
            }
        }
        let method = Method::from_bytes(self.method.to_uppercase().as_bytes()).unwrap();
        let request = world.request(method, &format!("{path}?{}", query.join("&")), credential);
        request.key(&random_text()).body(body.to_owned())
    }

    fn example_body(self) -> String {
        self.body().map(|body| text(&body["example"])).unwrap_or_default()
    }

    /// Sends its example to a resource in each state, until one takes it. Returns what the others said.
    async fn try_example(self, resources: &Resources<'_>) -> Result<(), String> {
        let mut refusals = Vec::new();
        while let Some(id) = resources.for_path(self.path, refusals.len()).await {
            let body = resources.with_real_ids(self.example_body()).await;
            let credential = resources.credential(self.roles().first().unwrap_or(&""));
            let answer =
                self.example(resources.world, credential, &id, &body).0.send().await.unwrap();
            let succeeded = answer.status().is_success();
            // A stream never ends, and an order has its problems inside a `200`.
            let ends = self.operation["responses"]["200"]["content"]["text/event-stream"].is_null();
            let text = if ends { answer.text().await.unwrap() } else { String::new() };
            if succeeded && (self.method == "get" || !text.contains("\"retryable\":false")) {
                return Ok(());
            }
            refusals.push(text);
        }
        Err(format!("{} {}: {refusals:#?}", self.name(), self.example_body()))
    }
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Only a sandbox has every route.
async fn sandbox(flags: &[&str]) -> World {
    let mut world = World::without_nodes().await;
    fullbook::app::migrate_as_sandbox(&world.context.settings).await.unwrap();
    world.add_node(flags).await;
    world
}

#[tokio::test]
async fn every_example_works_as_it_stands() {
    let mut world = sandbox(&["--role=api"]).await;
    world.add_node(&["--role=worker"]).await;
    let api = world.get("/openapi.json", "").await.body;
    let account =
        json!({"currency": "EUR", "number": "NL91ABNA0417164300", "holder": "A platform"});
    world.post("/v1/bank-accounts", &world.keys.finance).json(account).await.expect(201);
    let is_about_webhooks = |route: &Route| route.path.starts_with("/v1/webhooks");

    // Creates come first, because another example may name what they make. What would stop other
    // routes comes last.
    let order = |route: &Route| match route.name() {
        "create_party" => 0,
        "pause_activity" | "close_day" => 2,
        "resume_activity" => 3,
        "move_sandbox_clock" => 4,
        _ => 1,
    };
    let mut failures = Vec::new();
    for route in routes(&api).filter(|route| !is_about_webhooks(route)).sorted_by_key(order) {
        failures.extend(route.try_example(&Resources::new(&world).await).await.err());
    }
    // With no worker, nothing is sent to the example's URL.
    world.nodes.pop().unwrap().stop().await.unwrap();
    for route in routes(&api).filter(is_about_webhooks) {
        failures.extend(route.try_example(&Resources::new(&world).await).await.err());
    }
    assert!(
        failures.is_empty(),
        "mend the example, or add a resource for it:\n{}",
        failures.join("\n")
    );
    world.finish().await;
}

#[tokio::test]
async fn no_example_is_a_placeholder_or_a_useless_minimum() {
    let world = World::start().await;
    let api = world.get("/openapi.json", "").await.body;
    assert!(routes(&api).filter_map(Route::body).count() > 30);
    for route in routes(&api) {
        let is_written =
            |example: &Value| !example.is_null() && !example.to_string().contains("\"string\"");
        for parameter in route.operation["parameters"].as_array().unwrap() {
            let is_for_the_user = parameter["in"] == "path" || parameter["required"] != true;
            assert!(
                is_for_the_user || is_written(&parameter["example"]),
                "{}: {parameter}",
                route.name()
            );
        }
        let Some(body) = route.body() else { continue };
        assert!(is_written(&body["example"]), "{}: {body}", route.name());
        // An optional body is a choice between null and its schema.
        let schemas = body["schema"]["oneOf"].as_array().into_iter().flatten();
        let name = schemas.chain([&body["schema"]]).find_map(|schema| schema["$ref"].as_str());
        let schema = name.map_or(&body["schema"], |name| api.pointer(&name[1..]).unwrap());
        for (field, value) in body["example"].as_object().into_iter().flatten() {
            let field_schema = &schema["properties"][field];
            let is_minimum = field_schema["minimum"] == *value && field_schema["default"] != *value;
            assert!(is_written(value) && !is_minimum, "{}: {field} is {value}", route.name());
        }
    }
    world.finish().await;
}

#[tokio::test]
async fn every_403_names_the_roles_that_the_route_takes() {
    let world = sandbox(&[]).await;
    let api = world.get("/openapi.json", "").await.body;
    let resources = Resources::new(&world).await;
    for route in routes(&api).filter(|route| !route.roles().is_empty()) {
        let needed = route.roles();
        let names_them =
            |text: &Value| needed.iter().all(|role| text.as_str().unwrap().contains(role));
        assert!(names_them(&route.operation["description"]), "{}", route.name());
        assert!(
            names_them(&route.operation["responses"]["403"]["description"]),
            "{}",
            route.name()
        );
        // A handler that looks at the role itself does so only if the path's id is well formed.
        let id = if route.path.starts_with("/v1/listings/") { "lst_03f6c2a1b4d5e6f7" } else { "1" };
        for role in ROLES.iter().filter(|role| !needed.contains(role)) {
            let refusal =
                route.example(&world, resources.credential(role), id, &route.example_body()).await;
            assert!(
                refusal.status == 403 && names_them(&refusal["detail"]),
                "{} as {role}: {}",
                route.name(),
                refusal.text
            );
        }
    }
    world.finish().await;
}
