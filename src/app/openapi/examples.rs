//! Gives each request an example that works as it stands. Without one, the explorer would make one
//! up from every field's type: "string" for a reason, and the minimum for a number.
//!
//! A body's example is the first of these: its entry in [`chosen`]; the `examples` of its schema;
//! its required fields, each with the example of its type. `tests/it/explorer` sends them all.

use chrono::{Datelike, Days, NaiveDate};
use serde_json::{Map, Value, json};

/// It stays in the audit log, so it says what is true of any request from the explorer.
const REASON: &str = "Tried in the API explorer";

/// For routes whose schema cannot give a good example: it is shared with another route, has no
/// required field, needs a date, or would clash with the demo's data.
fn chosen(operation: &str, today: NaiveDate) -> Option<Value> {
    Some(match operation {
        "create_token" => json!({"ttl_seconds": 3600}),
        "create_token_by_external_id" => {
            json!({"external_id": "customer-1815", "ttl_seconds": 3600})
        }
        "edit_party" => json!({"name": "Ada King"}),
        "edit_listing" => json!({"annual_rate": "9.25"}),
        "change_rule" => json!({"amount_per_listing": "100.00"}),
        // A second account in euros would make the examples of a statement and a batch ambiguous.
        "add_bank_account" => {
            json!({"currency": "GBP", "number": "GB33BUKB20201555555555", "holder": "Example Lending Ltd"})
        }
        "edit_bank_account" => json!({"holder": "Example Lending BV"}),
        "rotate_webhook_secret" => json!({"overlap_seconds": 86400}),
        "move_sandbox_clock" => json!({"to": format!("{}T12:00:00Z", today + Days::new(31))}),
        "import_statement" | "preview_statement" => {
            format!("date,amount,currency,reference\n{today},250.00,EUR,{REASON}\n").into()
        }
        _ => return None,
    })
}

pub fn add(document: &mut Value, today: NaiveDate) {
    let schemas = Schemas(document["components"]["schemas"].clone());
    let paths = document["paths"].as_object_mut().into_iter().flat_map(Map::values_mut);
    for operation in paths.filter_map(Value::as_object_mut).flat_map(Map::values_mut) {
        let chosen = chosen(operation["operationId"].as_str().unwrap_or_default(), today);
        let bodies = operation.pointer_mut("/requestBody/content").and_then(Value::as_object_mut);
        for body in bodies.into_iter().flat_map(Map::values_mut) {
            body["example"] = chosen.clone().unwrap_or_else(|| schemas.example(&body["schema"]));
        }
        for parameter in operation["parameters"].as_array_mut().into_iter().flatten() {
            // Others stay empty: an id must be the user's own, and a filter would hide results.
            parameter["example"] = match parameter["name"].as_str() {
                _ if parameter["required"] != true => continue,
                Some("Idempotency-Key") => schemas.example(&parameter["schema"]),
                Some("year") => today.year().into(),
                Some("name") => "loans".into(),
                _ => continue,
            };
        }
    }
}

struct Schemas(Value);

impl Schemas {
    /// Null for a value whose type has no example.
    fn example(&self, schema: &Value) -> Value {
        let mut choices = schema["oneOf"].as_array().into_iter().flatten();
        if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
            self.example(&self.0[name])
        } else if let Some(example) = schema["examples"].get(0).or(schema["enum"].get(0)) {
            example.clone()
        } else if let Some(choice) = choices.find(|choice| choice["type"] != "null") {
            self.example(choice)
        } else if let Some(item) = schema.get("items") {
            json!([self.example(item)])
        } else if let Some(fields) = schema["properties"].as_object() {
            let required = schema["required"].as_array().cloned().unwrap_or_default();
            let example = |(name, field): (&String, &Value)| match name.as_str() {
                "reason" => Some((name.clone(), REASON.into())),
                _ => required.contains(&json!(name)).then(|| (name.clone(), self.example(field))),
            };
            Value::Object(fields.iter().filter_map(example).collect())
        } else {
            Value::Null
        }
    }
}
