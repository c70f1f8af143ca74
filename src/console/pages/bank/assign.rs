//! The forms that say what a line stands for, and take that back.

use actix_web::{
    HttpResponse, post,
    web::{Path, ServiceConfig},
};
use serde::Deserialize;

use super::lines::about;
use crate::{
    access::{Finance, keys::Role},
    banking::{
        assign::{self, Assignment, Target},
        lines::{LineId, StatementLine},
        unassign,
    },
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        form::Form,
        request::StaffRequest,
    },
    text::Reason,
    web::{Problem, RequiredReason},
};

/// Its hidden value `to` is that of the API, as JSON.
pub const ASSIGN: Action = Action {
    path: "/bank-lines/{id}/assign",
    role: Some(Role::Finance),
    verb: "Assign",
    style: ButtonStyle::Primary,
    effect: "The line confirms these payments.",
    fields: &[Field::REASON],
    done: "Assigned",
};

pub const OPENING: Action = Action {
    verb: "Opening balances",
    style: ButtonStyle::Plain,
    effect: "The line is the money behind the wallets of the imported book, so nothing is credited. If the account held more before its first statement, the rest becomes a line of its own.",
    ..ASSIGN
};

pub const OWN_FUNDS: Action = Action {
    path: "/bank-lines/{id}/own-funds",
    verb: "Own funds",
    style: ButtonStyle::Plain,
    effect: "The line is the platform's own money: swept fees, a bank charge, interest or a top-up.",
    done: "Booked as own funds",
    ..ASSIGN
};

pub const TAX: Action = Action {
    path: "/bank-lines/{id}/tax",
    verb: "Tax",
    style: ButtonStyle::Plain,
    effect: "The line pays withheld tax over to the tax authority, or is a refund of such tax.",
    done: "Booked as tax",
    ..ASSIGN
};

pub const VOID: Action = Action {
    path: "/bank-lines/{id}/void",
    verb: "Void",
    style: ButtonStyle::Danger,
    effect: "The line counts for nothing: it was counted twice.",
    done: "Voided",
    ..ASSIGN
};

pub const UNASSIGN: Action = Action {
    path: "/bank-lines/{id}/unassign",
    verb: "Unassign",
    style: ButtonStyle::Danger,
    effect: "The line is unmatched again, and all that it did is undone. A deposit that it made is reversed, and a withdrawal that it paid is open again.",
    done: "Unassigned",
    ..ASSIGN
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((assign_line, book_as_own_funds, book_as_tax, void_line, unassign_line));
}

pub fn form<'a>(request: &'a StaffRequest, action: &'a Action, line: &StatementLine) -> Form<'a> {
    request.form(action, line.id, &about(line))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChosenTarget {
    to: String,
    reason: Reason,
}

#[post("/bank-lines/{id}/assign")]
async fn assign_line(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<LineId>,
) -> HttpResponse {
    let operation = async |ChosenTarget { to, reason }| {
        let to = serde_json::from_str(&to).map_err(|cause| Problem::invalid("to", cause))?;
        let assigned = assign::assign(&request.context, &staff, *id, Assignment { to, reason });
        // Staff chose `to` with a button, and know no field of that name.
        assigned.await.map_err(|problem| match problem.errors.first() {
            Some(error) => Problem::new(problem.code, format!("Your choice {}.", error.detail)),
            None => problem,
        })
    };
    let then = |_, outcome| Outcome { to: format!("/console/bank-lines/{id}"), ..outcome };
    request.perform_then(&ASSIGN, operation, then).await
}

#[post("/bank-lines/{id}/own-funds")]
async fn book_as_own_funds(_: Finance, request: StaffRequest, id: Path<LineId>) -> HttpResponse {
    book(&request, &OWN_FUNDS, *id, Target::OwnFunds).await
}

#[post("/bank-lines/{id}/tax")]
async fn book_as_tax(_: Finance, request: StaffRequest, id: Path<LineId>) -> HttpResponse {
    book(&request, &TAX, *id, Target::Tax).await
}

#[post("/bank-lines/{id}/void")]
async fn void_line(_: Finance, request: StaffRequest, id: Path<LineId>) -> HttpResponse {
    book(&request, &VOID, *id, Target::Void).await
}

async fn book(request: &StaffRequest, action: &Action, id: LineId, to: Target) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        assign::assign(&request.context, &request.staff, id, Assignment { to, reason }).await
    };
    request.perform(action, operation).await
}

#[post("/bank-lines/{id}/unassign")]
async fn unassign_line(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<LineId>,
) -> HttpResponse {
    let operation = async |asked| unassign::unassign(&request.context, &staff, *id, asked).await;
    request.perform(&UNASSIGN, operation).await
}
