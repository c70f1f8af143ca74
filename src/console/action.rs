//! Something that staff can do: a button that opens a form, and what happens when it is sent.
//!
//! A form's fields have the names of the API's, and are read into the same types.

use std::fmt::Display;

use actix_web::HttpResponse;
use maud::{Markup, html};
use serde::de::DeserializeOwned;

use super::{
    format,
    layout::{self, Heading},
    request::{StaffRequest, notice, redirect},
};
use crate::{
    access::keys::Role,
    web::{Code, Problem},
};

pub struct Action {
    /// Below `/console`, with `{id}` for its subject.
    pub path: &'static str,
    pub role: Option<Role>,
    pub verb: &'static str,
    pub style: ButtonStyle,
    /// Tells staff what submitting the form will do.
    pub effect: &'static str,
    pub fields: &'static [Field],
    /// The notice after it has succeeded, such as "Approved".
    pub done: &'static str,
}

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ButtonStyle {
    Plain,
    Primary,
    Danger,
}

pub struct Field {
    name: &'static str,
    label: &'static str,
    hint: &'static str,
    required: bool,
    /// Values and their labels. Without any, it takes text.
    choices: &'static [(&'static str, &'static str)],
}

impl Field {
    pub const REASON: Self = Self::required("reason", "Reason", "Goes into the audit log.");
    pub const NOTE: Self = Self::optional("reason", "Note", "Goes into the audit log.");

    pub const fn required(name: &'static str, label: &'static str, hint: &'static str) -> Self {
        Self { name, label, hint, required: true, choices: &[] }
    }

    pub const fn optional(name: &'static str, label: &'static str, hint: &'static str) -> Self {
        Self { required: false, ..Self::required(name, label, hint) }
    }

    pub const fn one_of(self, choices: &'static [(&'static str, &'static str)]) -> Self {
        Self { choices, ..self }
    }

    fn input(&self, typed: &str, error: Option<&str>) -> Markup {
        html! {
            label.field {
                span { (self.label) @if !self.required && self.choices.is_empty() { small { " optional" } } }
                @if self.choices.is_empty() {
                    input name=(self.name) value=(typed) required[self.required] autocomplete="off"
                        aria-invalid=[error.map(|_| "true")];
                } @else {
                    select name=(self.name) {
                        @for (value, label) in self.choices { option value=(value) selected[*value == typed] { (label) } }
                    }
                }
                @match error {
                    Some(error) => small.bad role="alert" { (format::with_code(&format::sentence(error))) },
                    None => small { (self.hint) },
                }
            }
        }
    }
}

impl StaffRequest {
    /// A button that opens the action's form, or nothing if the role may not use it. `about`
    /// describes `id` in words.
    pub fn button(&self, action: &Action, id: impl Display, about: &str) -> Markup {
        let path = format!("/console{}", action.path.replace("{id}", &id.to_string()));
        let dialog = path[1..].replace('/', "-");
        html! {
            @if self.has(action.role) {
                button class=(<&str>::from(action.style)) type="button" popovertarget=(dialog) { (action.verb) }
                div.dialog id=(dialog) popover role="dialog" aria-label=(action.verb) {
                    h2 { (action.verb) }
                    p.about { bdi { (about) } }
                    form method="post" action=(path) {
                        (self.inputs(action, about, &self.uri.to_string(), &new_key(), None))
                        footer {
                            button type="button" popovertarget=(dialog) popovertargetaction="hide" { "Close" }
                            (submit(action))
                        }
                    }
                }
            }
        }
    }

    /// The idempotency key in the form's hidden field. It is the same if the form is sent twice.
    pub fn form_key(&self) -> Result<&str, Problem> {
        Some(self.fields.get("_key"))
            .filter(|key| !key.is_empty())
            .ok_or(Code::MalformedRequest.into())
    }

    /// Runs the operation on the form's fields, and goes back to the form's page. A refused form is
    /// shown again as it was typed.
    pub async fn perform<Input: DeserializeOwned, Output>(
        &self,
        action: &Action,
        operation: impl AsyncFnOnce(Input) -> Result<Output, Problem>,
    ) -> HttpResponse {
        let about: String = self.fields.get("_about").chars().take(300).collect();
        let problem = match async { operation(self.fields.parse()?).await }.await {
            Ok(_) if about.is_empty() => {
                return redirect(self.fields.back(), Some(notice(action.done)));
            }
            Ok(_) => {
                return redirect(
                    self.fields.back(),
                    Some(notice(&format!("{}: {about}", action.done))),
                );
            }
            Err(problem) => problem,
        };
        let (problem, key) = match problem.code {
            Code::IdempotencyKeyReused => {
                let detail = "This form was sent before with other values, and those were saved. Send it again only if you want a second, separate entry.";
                (Problem::new(problem.code, detail), new_key())
            }
            _ => (problem, self.fields.get("_key").to_owned()),
        };
        let page = self.page(
            Heading::new(action.verb, &about),
            html! {
                form.card.padded.narrow method="post" action=(self.uri.path()) {
                    (self.inputs(action, &about, self.fields.back(), &key, Some(&problem)))
                    footer { a.button href=(self.fields.back()) { "Back" } (submit(action)) }
                }
            },
        );
        layout::refusal(problem, page)
    }

    fn inputs(
        &self,
        action: &Action,
        about: &str,
        back: &str,
        key: &str,
        refusal: Option<&Problem>,
    ) -> Markup {
        let error_in = |field: &Field| {
            let error = refusal?.errors.iter().find(|error| error.field == field.name)?;
            Some(error.detail.as_str())
        };
        let typed = |field: &Field| refusal.map_or("", |_| self.fields.get(field.name));
        html! {
            @for (name, value) in [("_token", &*self.secret.form_token()), ("_key", key), ("_back", back), ("_about", about)] {
                input type="hidden" name=(name) value=(value);
            }
            @if let Some(problem) = refusal.filter(|_| action.fields.iter().find_map(error_in).is_none()) {
                (layout::explain(problem))
            }
            p.muted { (action.effect) }
            div.fields { @for field in action.fields { (field.input(typed(field), error_in(field))) } }
        }
    }
}

fn submit(action: &Action) -> Markup {
    let class =
        if matches!(action.style, ButtonStyle::Danger) { "danger solid" } else { "primary" };
    html! { button class=(class) type="submit" { (action.verb) } }
}

fn new_key() -> String {
    uuid::Uuid::new_v4().to_string()
}
