//! Adds to the description what all routes share, so that each declares only its successes.

use std::collections::BTreeSet;

use actix_web::http::StatusCode;
use chrono::NaiveDate;
use itertools::Itertools;
use serde_json::{Map, Value, json};
use strum::VariantArray;
use utoipa::{
    OpenApi as _,
    openapi::{Info, OpenApi},
};

use super::examples;
use crate::web::{Code, Problem, ProblemDocument};

const INTRODUCTION: &str = "\
A peer-to-peer lending backend that never raises a cent too much.

Money is a decimal string in major units, beside its currency. Every POST that moves money by an \
amount needs an `Idempotency-Key`, and is safe to send again with the same one. Every error is a \
problem document: branch on its `code`.";

/// The schema of what follows each collection in a path. utoipa works out only primitive types.
const MEMBERS: [(&str, &str); 18] = [
    ("activities", "Activity"),
    ("autoinvest", "RuleId"),
    ("bids", "BidId"),
    ("corrections", "CorrectionId"),
    ("days", "Day"),
    ("deposits", "DepositId"),
    ("events", "EventId"),
    ("keys", "KeyId"),
    ("listings", "ListingId"),
    ("parties", "PartyId"),
    ("payout-accounts", "PayoutAccountId"),
    ("payout-batches", "PayoutBatchId"),
    ("reconciliations", "RunId"),
    ("repayments", "RepaymentId"),
    ("statement-lines", "LineId"),
    ("transfers", "TransferId"),
    ("webhooks", "EndpointId"),
    ("withdrawals", "WithdrawalId"),
];

#[derive(utoipa::OpenApi)]
#[openapi(components(schemas(ProblemDocument)))]
struct Shared;

pub fn document(routes: &OpenApi, today: NaiveDate) -> Value {
    let mut api = routes.clone().merge_from(Shared::openapi());
    api.info = Info::new("Fullbook", env!("CARGO_PKG_VERSION"));
    api.info.description = Some(INTRODUCTION.into());

    let mut document = json!(api);
    for (path, item) in members(&mut document["paths"]) {
        for (method, operation) in members(item) {
            operation["parameters"] = parameters(path, operation).into();
            add_responses(method, operation);
            name_callers(operation);
        }
    }
    mend_described_strings(&mut document);
    examples::add(&mut document, today);
    let statuses = Code::VARIANTS.iter().map(|code| code.status()).unique();
    let components = &mut document["components"];
    components["responses"] =
        statuses.map(|status| (name_of(status), problem_response(status))).collect();
    components["securitySchemes"] = json!({
        "party": bearer("A party's token, from `POST /v1/parties/{id}/tokens`."),
        "operator": bearer("An API key from `fullbook keys create --role operator`."),
        "finance": bearer("An API key from `fullbook keys create --role finance`."),
        "signin": bearer("An API key from `fullbook keys create --role signin`."),
    });
    document
}

/// Those that the route declares, and those of its path.
fn parameters(path: &str, operation: &Value) -> Vec<Value> {
    let mut parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
    for (collection, segment) in path.split('/').tuple_windows() {
        if let Some(name) = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'))
            && !parameters.iter().any(|declared| declared["name"] == name)
        {
            let schema = match MEMBERS.iter().find(|(known, _)| *known == collection) {
                Some((_, schema)) => json!({"$ref": format!("#/components/schemas/{schema}")}),
                None => json!({"type": "string"}),
            };
            parameters
                .insert(0, json!({"name": name, "in": "path", "required": true, "schema": schema}));
        }
    }
    parameters
}

/// A route need declare only those error statuses that do not follow from its shape.
fn add_responses(method: &str, operation: &mut Value) {
    let parameters = operation["parameters"].as_array().cloned().unwrap_or_default();
    let has_parameter = |place: &str| parameters.iter().any(|parameter| parameter["in"] == place);
    let mut callers = operation["security"].as_array().into_iter().flatten();
    let is_for_parties = callers.any(|caller| caller.get("party").is_some());
    let writes = method != "get";
    let implied: [(bool, &[u16]); 6] = [
        (true, &[400, 500, 503]),
        (operation.get("security").is_some(), &[401, 403]),
        (is_for_parties, &[429]),
        (writes || !parameters.is_empty(), &[404]),
        (writes, &[409, 413]),
        (writes || has_parameter("query") || has_parameter("header"), &[422]),
    ];
    let mut statuses: BTreeSet<u16> =
        implied.iter().filter(|(applies, _)| *applies).flat_map(|(_, all)| *all).copied().collect();

    let responses = &mut operation["responses"];
    statuses.extend(members(responses).filter_map(|(status, _)| status.parse::<u16>().ok()));
    for status in statuses.into_iter().filter_map(|status| StatusCode::from_u16(status).ok()) {
        let response = &mut responses[status.as_str()];
        if status >= StatusCode::BAD_REQUEST {
            *response = json!({"$ref": format!("#/components/responses/{}", name_of(status))});
        } else if response["description"].as_str().is_none_or(str::is_empty) {
            response["description"] = status.canonical_reason().into();
        }
    }
}

/// Says which credentials the route takes, in its description and in that of its `403`.
fn name_callers(operation: &mut Value) {
    let Some(callers) = operation["security"].as_array() else { return };
    let credential = |role: &String| match role.as_str() {
        "party" => "a party token".to_owned(),
        "operator" => "an operator key".to_owned(),
        role => format!("a {role} key"),
    };
    let roles = callers.iter().filter_map(Value::as_object).flat_map(Map::keys);
    let needs = format!("This needs {}.", roles.map(credential).join(" or "));
    let described = operation["description"].as_str().unwrap_or_default();
    operation["description"] = format!("{described}\n\n{needs}").trim_start().into();
    operation["responses"]["403"]["description"] = needs.into();
}

/// utoipa writes a required, inlined field with a doc comment as "both this and an object", which no
/// string can be.
fn mend_described_strings(value: &mut Value) {
    if let Some([string, note]) = value.get("allOf").and_then(Value::as_array).map(Vec::as_slice)
        && string["type"] == "string"
    {
        let mut mended = string.clone();
        mended["description"] = note["description"].clone();
        *value = mended;
    }
    members(value).for_each(|(_, member)| mend_described_strings(member));
}

fn problem_response(status: StatusCode) -> Value {
    let codes = Code::VARIANTS.iter().copied().filter(|code| code.status() == status).collect_vec();
    let meanings = codes.iter().map(|code| format!("- `{code}`: {}", code.meaning())).join("\n");
    let example = |code: &Code| {
        let problem = match code {
            Code::Forbidden => Problem::new(*code, "This needs an operator key."),
            _ => Problem::from(*code),
        };
        (code.to_string(), json!({"value": problem.document("req_5c1f0a9be2d47c31")}))
    };
    let mut response = json!({
        "description": meanings,
        "content": {"application/problem+json": {
            "schema": {"$ref": "#/components/schemas/Problem"},
            "examples": codes.iter().map(example).collect::<Map<_, _>>(),
        }},
    });
    if codes.iter().any(|code| code.retryable()) {
        response["headers"] = json!({"Retry-After": {
            "description": "Seconds to wait, if the problem is `retryable`.",
            "required": codes.iter().all(|code| code.retryable()),
            "schema": {"type": "integer"},
        }});
    }
    response
}

fn bearer(description: &str) -> Value {
    json!({"type": "http", "scheme": "bearer", "description": description})
}

fn name_of(status: StatusCode) -> String {
    status.canonical_reason().unwrap_or_default().replace(' ', "")
}

fn members(object: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    object.as_object_mut().into_iter().flatten()
}
