//! A field of a form: how it is shown, and how what was typed in it is read.
//!
//! A field has the name of the API's, and is read into the same type.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use super::{format, request::StaffRequest, typed};
use crate::{clock::GivenTime, money::Currency, web::Problem};

const NOT_FILLED_IN: &str = "must be filled in";

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub label: &'static str,
    hint: &'static str,
    required: bool,
    /// Takes the form's whole width.
    is_wide: bool,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Paragraphs,
    Json,
    /// Values and their labels.
    Choice(&'static [(&'static str, &'static str)]),
    Amount,
    Currency,
    Percent,
    WholeNumber,
    Date,
    Time,
}

/// What a field holds in one form.
#[derive(Default)]
pub struct Filled<'a> {
    pub value: &'a str,
    pub error: Option<String>,
    /// Offered after the field's own choices.
    pub choices: &'a [(String, String)],
    pub currency: Option<Currency>,
    pub has_focus: bool,
}

impl Field {
    pub const REASON: Self = Self::required("reason", "Reason", "Goes into the audit log.");
    pub const NOTE: Self = Self::optional("reason", "Note", "Goes into the audit log.");

    pub const EXTERNAL_ID: Self =
        Self::optional("external_id", "External id", "Your platform's own id.");
    pub const METADATA: Self = Self {
        kind: Kind::Json,
        ..Self::optional("metadata", "Metadata", "A JSON object, for your platform's programs.")
            .wide()
    };

    pub const fn required(name: &'static str, label: &'static str, hint: &'static str) -> Self {
        Self { name, label, hint, required: true, is_wide: false, kind: Kind::Text }
    }

    pub const fn optional(name: &'static str, label: &'static str, hint: &'static str) -> Self {
        Self { required: false, ..Self::required(name, label, hint) }
    }

    /// Values and their labels. `Form::choices` adds those that are known only at run time.
    pub const fn one_of(self, choices: &'static [(&'static str, &'static str)]) -> Self {
        Self { kind: Kind::Choice(choices), ..self }
    }

    pub const fn paragraphs(self) -> Self {
        Self { kind: Kind::Paragraphs, ..self.wide() }
    }

    pub const fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    /// In the currency of the field `currency`, or else in that of `Form::currency`.
    pub const fn amount(self) -> Self {
        Self { kind: Kind::Amount, ..self }
    }

    pub const fn currency(self) -> Self {
        Self { kind: Kind::Currency, ..self }
    }

    pub const fn percent(self) -> Self {
        Self { kind: Kind::Percent, ..self }
    }

    pub const fn whole_number(self) -> Self {
        Self { kind: Kind::WholeNumber, ..self }
    }

    pub const fn date(self) -> Self {
        Self { kind: Kind::Date, ..self }
    }

    /// In the business time zone. Fill it with `Form::time`.
    pub const fn time(self) -> Self {
        Self { kind: Kind::Time, ..self }
    }

    pub fn input(&self, filled: Filled) -> Markup {
        let Filled { value, error, choices, currency, has_focus } = filled;
        let invalid = error.as_ref().map(|_| "true");
        let (input_type, keyboard, unit) = match self.kind {
            Kind::Amount => (None, Some("decimal"), currency.map(Currency::code)),
            Kind::Percent => (None, Some("decimal"), Some("%")),
            Kind::WholeNumber => (None, Some("numeric"), None),
            Kind::Date => (Some("date"), None, None),
            Kind::Time => (Some("datetime-local"), None, None),
            _ => (None, None, None),
        };
        let is_wide = self.is_wide || self.name == "reason";
        html! {
            label.field.wide[is_wide] {
                span {
                    (self.label)
                    @if !self.required && !matches!(self.kind, Kind::Choice(_)) { small { " optional" } }
                }
                @match self.kind {
                    Kind::Choice(own) => select name=(self.name) required[self.required] aria-invalid=[invalid] {
                        @let added = choices.iter().map(|(choice, label)| (&**choice, &**label));
                        @for (choice, label) in own.iter().copied().chain(added) {
                            option value=(choice) selected[choice == value] { (label) }
                        }
                    },
                    Kind::Paragraphs | Kind::Json => textarea name=(self.name) rows=(if self.kind == Kind::Json { 3 } else { 6 }) required[self.required] aria-invalid=[invalid] { (value) },
                    _ => div.input data-unit=[unit] {
                        input name=(self.name) value=(value) type=[input_type] inputmode=[keyboard]
                            required[self.required] autofocus[has_focus] autocomplete="off" aria-invalid=[invalid];
                    },
                }
                @match &error {
                    Some(error) => small.bad role="alert" { (format::with_code(&format::sentence(error))) },
                    None => small { (self.hint) },
                }
            }
        }
    }
}

impl StaffRequest {
    /// Parses what was typed in these fields into the type that the API uses for the same request.
    pub fn read<T: DeserializeOwned>(&self, fields: &[Field]) -> Result<T, Problem> {
        let currency = (["currency", "_currency"].iter())
            .find_map(|name| self.fields.get(name).to_uppercase().parse().ok());
        let calendar = self.context.clock.calendar();
        let as_the_api_takes_it = |name: &str, text: &str| {
            match fields.iter().find(|field| field.name == name).map(|field| field.kind) {
                Some(Kind::Amount) => typed::amount(text, currency),
                Some(Kind::Currency) => Ok(text.to_uppercase()),
                Some(Kind::Percent) => typed::percent(text),
                Some(Kind::WholeNumber) => typed::whole_number(text),
                Some(Kind::Time) => {
                    match self.fields.get(&format!("_exact_{name}")).parse::<GivenTime>() {
                        Ok(exact) if self.time_value(exact.0) == text => Ok(exact.0.to_rfc3339()),
                        _ => typed::time(text, &calendar),
                    }
                }
                Some(Kind::Paragraphs) => Ok(text.replace("\r\n", "\n")),
                _ => Ok(text.to_owned()),
            }
            .map_err(|cause| Problem::invalid(name, cause))
        };
        self.fields.try_map(as_the_api_takes_it)?.parse()
    }

    /// A bar that sets these fields of the page's query and keeps its others. `read` parses them.
    pub fn filters(&self, fields: &[Field]) -> Markup {
        self.filters_with(fields, &[])
    }

    /// With more values and labels for some of the fields.
    pub fn filters_with(&self, fields: &[Field], more: &[(&str, Vec<(String, String)>)]) -> Markup {
        let is_kept =
            |name: &str| name != "cursor" && fields.iter().all(|field| field.name != name);
        html! {
            form.filters action=(self.uri.path()) {
                @for (name, value) in self.fields.pairs().filter(|(name, _)| is_kept(name)) {
                    input type="hidden" name=(name) value=(value);
                }
                @for field in fields {
                    @let choices = more.iter().find(|(name, _)| *name == field.name).map_or(&[][..], |(_, choices)| choices);
                    (field.input(Filled { value: self.fields.get(field.name), choices, ..Filled::default() }))
                }
                button { "Show" }
            }
        }
    }
}

/// A form's fields, for a request that needs JSON: one with an object in it, or one in which
/// `null` clears a value.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Typed(BTreeMap<String, String>);

impl Typed {
    /// A field that was left empty is `null`.
    pub fn into_json<T: DeserializeOwned>(mut self, fields: &[Field]) -> Result<T, Problem> {
        let mut object = Map::new();
        for Field { name, required, kind, .. } in fields {
            let value = match (self.0.remove(*name), kind) {
                (None, _) if *required => return Err(Problem::invalid(*name, NOT_FILLED_IN)),
                (None, _) => Value::Null,
                (Some(text), Kind::Json) => serde_json::from_str(&text)
                    .map_err(|error| Problem::invalid(*name, format!("is not JSON: {error}")))?,
                (Some(text), Kind::WholeNumber) => text.parse::<i64>().ok().into(),
                (Some(text), Kind::Choice(_)) => {
                    text.parse::<bool>().map_or(text.into(), Value::Bool)
                }
                (Some(text), _) => text.into(),
            };
            object.insert((*name).into(), value);
        }
        match self.0.into_keys().next() {
            Some(unknown) => Err(Problem::invalid(unknown, "is no field of this form")),
            None => serde_json::from_value(object.into()).map_err(Problem::internal),
        }
    }
}

/// Rewrites one of the API's messages for staff: a field by its label, and `in_review` as words.
pub fn in_staffs_words(message: &str, fields: &[Field]) -> String {
    if message.starts_with("missing field") {
        return NOT_FILLED_IN.into();
    }
    let is_name = |text: &str| text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let parts = message.split('`').enumerate().map(|(index, part)| {
        match fields.iter().find(|field| field.name == part) {
            _ if index % 2 == 0 => part.to_owned(),
            Some(field) => format!("“{}”", field.label),
            None if is_name(part) => part.replace('_', " "),
            None => format!("`{part}`"),
        }
    });
    parts.collect()
}
