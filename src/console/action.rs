//! What happens when a form is sent.

use actix_web::HttpResponse;
use maud::html;
use serde::de::DeserializeOwned;

use super::{
    conflict,
    layout::{self, Heading},
    request::{Notice, StaffRequest, redirect},
};
pub use super::{
    field::Field,
    form::{Action, ButtonStyle},
};
use crate::web::{Code, CreateKey, Problem};

/// Where a form leads once it has succeeded, and what that page says.
pub struct Outcome {
    pub to: String,
    pub notice: Notice,
}

impl Outcome {
    pub fn say(self, text: impl Into<String>) -> Self {
        Self { notice: Notice::good(text), ..self }
    }

    pub fn warn(self, text: impl Into<String>) -> Self {
        Self { notice: Notice { text: text.into(), is_warning: true }, ..self }
    }
}

impl StaffRequest {
    /// The idempotency key in the form's hidden field. It is the same if the form is sent twice.
    pub fn form_key(&self) -> Result<&str, Problem> {
        Some(self.fields.get("_key"))
            .filter(|key| !key.is_empty())
            .ok_or(Code::MalformedRequest.into())
    }

    /// The same key, for an operation that creates something.
    pub fn create_key(&self) -> Result<CreateKey, Problem> {
        Ok(CreateKey::new(self.staff.id, self.uri.path(), self.form_key()?))
    }

    /// Runs the operation on the form's fields, and goes back to the form's page. A refused form is
    /// shown again as it was typed. Wrap the operation in `off_thread` wherever the API does.
    pub async fn perform<Input: DeserializeOwned, Output>(
        &self,
        action: &Action,
        operation: impl AsyncFnOnce(Input) -> Result<Output, Problem>,
    ) -> HttpResponse {
        self.perform_then(action, operation, |_, outcome| outcome).await
    }

    /// Like `perform`, but `then` may lead to another page or change the notice.
    pub async fn perform_then<Input: DeserializeOwned, Output>(
        &self,
        action: &Action,
        operation: impl AsyncFnOnce(Input) -> Result<Output, Problem>,
        then: impl FnOnce(Output, Outcome) -> Outcome,
    ) -> HttpResponse {
        let about: String = self.fields.get("_about").chars().take(300).collect();
        let (heading, form) = (Heading::new(action.verb, &about), self.sent_form(action));
        let attempt =
            conflict::unless_overtaken(self, async { operation(self.read(action.fields)?).await });
        let (problem, content) = match attempt.await {
            Ok(Ok(output)) => {
                let colon = if about.is_empty() { "" } else { ": " };
                let notice = Notice::good(format!("{}{colon}{about}", action.done));
                let outcome = then(output, Outcome { to: self.fields.back().into(), notice });
                return redirect(&outcome.to, Some(outcome.notice.cookie()));
            }
            Ok(Err(what_stands)) => {
                (Code::InvalidState.into(), html! { (what_stands) (form.card_with(None, false)) })
            }
            Err(problem) if problem.code == Code::IdempotencyKeyReused => {
                let detail = "This form was sent before with other values, and those were saved. Send it again only if you want a second, separate entry.";
                let problem = Problem::new(problem.code, detail);
                let form = form.value("_key", uuid::Uuid::new_v4());
                (problem.clone(), form.card_with(Some(&problem), true))
            }
            Err(problem) => (problem.clone(), form.card_with(Some(&problem), true)),
        };
        layout::refusal(problem, self.page(heading, content))
    }
}
