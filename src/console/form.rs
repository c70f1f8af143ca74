//! Something that staff can do, and its form on a page. `action` handles the form once it is sent.

use std::{collections::BTreeMap, fmt::Display};

use maud::{Markup, Render, html};
use serde::{Deserialize, Serialize};

use super::{
    field::{Field, Filled, in_staffs_words},
    format, layout,
    request::StaffRequest,
};
use crate::{access::keys::Role, clock::DateTime, money::Currency, web::Problem};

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

/// One use of an action. It renders as a button that opens a dialog, or as nothing if the role may
/// not use it:
///
/// ```text
/// (request.form(&REPAY, id, title).currency(currency).value("amount", due).warning("It is late."))
/// ```
pub struct Form<'a> {
    request: &'a StaffRequest,
    action: &'a Action,
    path: String,
    style: ButtonStyle,
    /// Those that are not of the action's fields are sent hidden.
    values: Vec<(String, String)>,
    wording: Wording,
}

/// Travels in a hidden field, so that a refused form comes back as it was shown.
#[derive(Default, Serialize, Deserialize)]
struct Wording {
    effect: Option<String>,
    facts: Vec<(String, String)>,
    warnings: Vec<String>,
    choices: BTreeMap<String, Vec<(String, String)>>,
}

impl StaffRequest {
    /// `about` describes `id` in words.
    pub fn form<'a>(&'a self, action: &'a Action, id: impl Display, about: &str) -> Form<'a> {
        let id = id.to_string();
        let path = format!("/console{}", action.path.replace("{id}", &id));
        let (values, wording) = Default::default();
        Form { request: self, action, path, style: action.style, values, wording }
            .value("_key", uuid::Uuid::new_v4())
            .value("_back", &self.uri)
            .value("_about", about)
            .value("_seen", self.last_audit_entry)
            .subject(id.split('/').next().unwrap_or_default())
    }

    /// A form with nothing particular to this use.
    pub fn button(&self, action: &Action, id: impl Display, about: &str) -> Markup {
        self.form(action, id, about).render()
    }

    /// The form that this request sent.
    pub(super) fn sent_form<'a>(&'a self, action: &'a Action) -> Form<'a> {
        let sent = self.fields.pairs().filter(|(name, _)| !["_token", "_wording"].contains(name));
        Form {
            request: self,
            action,
            path: self.uri.path().into(),
            style: action.style,
            values: sent.map(|(name, value)| (name.into(), value.into())).collect(),
            wording: serde_json::from_str(self.fields.get("_wording")).unwrap_or_default(),
        }
    }
}

impl Form<'_> {
    /// Fills a field in. If the action has no field of this name, the value is sent hidden.
    pub fn value(mut self, name: &str, value: impl Display) -> Self {
        self.values.retain(|(each, _)| each != name);
        self.values.push((name.into(), value.to_string()));
        self
    }

    pub fn value_if(self, name: &str, value: Option<impl Display>) -> Self {
        match value {
            Some(value) => self.value(name, value),
            None => self,
        }
    }

    /// The field shows no seconds, so the exact time travels along and counts unless it is edited.
    pub fn time(self, name: &str, time: Option<DateTime>) -> Self {
        let shown = time.map(|time| self.request.time_value(time));
        self.value_if(name, shown)
            .value_if(&format!("_exact_{name}"), time.map(|time| time.to_rfc3339()))
    }

    /// The form is refused if the audit log gains an entry about its subject while it is open.
    /// Unless this is called, the subject is the form's id. An empty one turns the check off.
    pub fn subject(self, subject: impl Display) -> Self {
        self.value("_subject", subject)
    }

    /// Of its amounts, if it has no field `currency`.
    pub fn currency(self, currency: Currency) -> Self {
        self.value("_currency", currency)
    }

    /// In place of the action's own.
    pub fn effect(mut self, effect: impl Into<String>) -> Self {
        self.wording.effect = Some(effect.into());
        self
    }

    /// A row of figures above the fields, such as what the borrower gets.
    pub fn fact(mut self, name: &str, value: impl Display) -> Self {
        self.wording.facts.push((name.into(), value.to_string()));
        self
    }

    pub fn warning(self, warning: impl Into<String>) -> Self {
        self.warnings([warning.into()])
    }

    pub fn warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.wording.warnings.extend(warnings);
        self
    }

    /// Adds values and their labels to a field that is `one_of`.
    pub fn choices(
        mut self,
        name: &str,
        choices: impl IntoIterator<Item = (String, String)>,
    ) -> Self {
        self.wording.choices.entry(name.into()).or_default().extend(choices);
        self
    }

    /// Of the button that opens it, in place of the action's own.
    pub fn style(self, style: ButtonStyle) -> Self {
        Self { style, ..self }
    }

    /// The form itself, for a page of its own.
    pub fn card(&self) -> Markup {
        self.card_with(None, true)
    }

    pub(super) fn card_with(&self, refusal: Option<&Problem>, can_be_sent: bool) -> Markup {
        let back = super::request::within_console(self.get("_back"));
        html! {
            form.card.padded.form method="post" action=(self.path) {
                @if can_be_sent {
                    (self.explanation(refusal)) (self.inputs(refusal))
                } @else if !self.action.fields.is_empty() {
                    h2 { "What you typed, which was not saved" }
                    fieldset disabled { (self.inputs(None)) }
                }
                footer { a.button href=(back) { "Back" } @if can_be_sent { (self.submit()) } }
            }
        }
    }

    fn get(&self, name: &str) -> &str {
        self.values.iter().find(|(each, _)| each == name).map_or("", |(_, value)| value)
    }

    fn has_field(&self, name: &str) -> bool {
        self.action.fields.iter().any(|field| field.name == name)
    }

    fn explanation(&self, refusal: Option<&Problem>) -> Markup {
        let Wording { effect, facts, warnings, .. } = &self.wording;
        let is_beside_a_field =
            |problem: &Problem| problem.errors.iter().any(|error| self.has_field(&error.field));
        html! {
            @if let Some(problem) = refusal.filter(|problem| !is_beside_a_field(problem)) {
                (layout::explain(problem, self.action.fields))
            }
            @for warning in warnings { p.banner.warn { (warning) } }
            p.muted { (effect.as_deref().unwrap_or(self.action.effect)) }
            @if !facts.is_empty() {
                (format::facts(facts.iter().map(|(name, value)| (&**name, html! { (value) }))))
            }
        }
    }

    fn inputs(&self, refusal: Option<&Problem>) -> Markup {
        let fields = self.action.fields;
        let error_in = |field: &Field| {
            let error = refusal?.errors.iter().find(|error| error.field == field.name)?;
            Some(in_staffs_words(&error.detail, fields))
        };
        let focus = fields.iter().position(|field| error_in(field).is_some()).unwrap_or(0);
        html! {
            input type="hidden" name="_token" value=(self.request.secret.form_token());
            input type="hidden" name="_wording" value=(serde_json::to_string(&self.wording).unwrap_or_default());
            @for (name, value) in self.values.iter().filter(|(name, _)| !self.has_field(name)) {
                input type="hidden" name=(name) value=(value);
            }
            div.fields {
                @for (index, field) in fields.iter().enumerate() {
                    (field.input(Filled {
                        value: self.get(field.name),
                        error: error_in(field),
                        choices: self.wording.choices.get(field.name).map_or(&[], Vec::as_slice),
                        currency: self.get("_currency").parse().ok(),
                        has_focus: index == focus,
                    }))
                }
            }
        }
    }

    fn submit(&self) -> Markup {
        let is_danger = matches!(self.action.style, ButtonStyle::Danger);
        let class = if is_danger { "danger solid" } else { "primary" };
        html! { button class=(class) type="submit" { (self.action.verb) } }
    }
}

impl Render for Form<'_> {
    fn render(&self) -> Markup {
        // The key keeps apart several uses of one action on one subject.
        let dialog = format!("{}{}", self.get("_key"), self.path.replace('/', "-"));
        let verb = self.action.verb;
        html! {
            @if self.request.has(self.action.role) {
                button class=(<&str>::from(self.style)) type="button" popovertarget=(dialog) { (verb) }
                div.overlay id=(dialog) popover role="dialog" aria-label=(verb) {
                    // A click on a popover's own backdrop would reach the page beneath.
                    button.backdrop type="button" popovertarget=(dialog) popovertargetaction="hide" tabindex="-1" aria-hidden="true" {}
                    div.dialog {
                        h2 { (verb) }
                        p.about { bdi { (self.get("_about")) } }
                        form method="post" action=(self.path) {
                            (self.explanation(None)) (self.inputs(None))
                            footer {
                                button type="button" popovertarget=(dialog) popovertargetaction="hide" { "Close" }
                                (self.submit())
                            }
                        }
                    }
                }
            }
        }
    }
}
