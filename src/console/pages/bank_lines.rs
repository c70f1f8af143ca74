use std::str::FromStr;

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    access::{Finance, keys::Role},
    banking::{
        assign::{self, Assignment, Target},
        lines::{self, LineId, LineStatus, StatementLine},
        unassign::{self, Unassignment},
    },
    console::{
        action::{Action, ButtonStyle, Field},
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    text::Reason,
    web::{Cursor, Limit, Problem, RequiredReason},
};

const ASSIGN: Action = Action {
    path: "/bank-lines/{id}/assign",
    role: Some(Role::Finance),
    verb: "Assign",
    style: ButtonStyle::Primary,
    effect: "Money in reaches the party's wallet, unless it was entered by hand already. Money out pays its withdrawal.",
    fields: &[
        Field::required(
            "to",
            "Stands for",
            "A party's or a payout batch's id, or the ids of the deposits or withdrawals that add up to the line. For money out, one deposit's id reverses that deposit. For money in, one withdrawal's id is its return.",
        ),
        Field::optional(
            "is_new_money",
            "If the party has a deposit or withdrawal of this amount",
            "The same money must not be credited twice.",
        )
        .one_of(&[("false", "The line shows it"), ("true", "The line is new money")]),
        Field::REASON,
    ],
    done: "Assigned",
};

const OWN_FUNDS: Action = Action {
    path: "/bank-lines/{id}/own-funds",
    role: Some(Role::Finance),
    verb: "Own funds",
    style: ButtonStyle::Plain,
    effect: "The line is the platform's own money: swept fees, a bank charge, interest or a top-up.",
    fields: &[Field::REASON],
    done: "Booked as own funds",
};

const TAX: Action = Action {
    path: "/bank-lines/{id}/tax",
    role: Some(Role::Finance),
    verb: "Tax",
    style: ButtonStyle::Plain,
    effect: "The line pays withheld tax over to the tax authority, or is a refund of such tax.",
    fields: &[Field::REASON],
    done: "Booked as tax",
};

const VOID: Action = Action {
    path: "/bank-lines/{id}/void",
    role: Some(Role::Finance),
    verb: "Void",
    style: ButtonStyle::Danger,
    effect: "The line counts for nothing: it was counted twice.",
    fields: &[Field::REASON],
    done: "Voided",
};

const UNASSIGN: Action = Action {
    path: "/bank-lines/{id}/unassign",
    role: Some(Role::Finance),
    verb: "Unassign",
    style: ButtonStyle::Danger,
    effect: "The line is unmatched again. A deposit that it made is reversed, and a withdrawal that it paid is requested or sent again.",
    fields: &[Field::REASON],
    done: "Unassigned",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((
        list_lines,
        assign_line,
        book_as_own_funds,
        book_as_tax,
        void_line,
        unassign_line,
    ));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    status: Option<LineStatus>,
    cursor: Option<Cursor>,
}

#[get("/bank-lines")]
async fn list_lines(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let Filter { status, cursor } = request.fields.parse()?;
    let status = status.or(Some(LineStatus::Unmatched));
    let page = lines::list(&request.context, status, &cursor, Limit::default()).await?;
    let names = PartyNames::of(&request, page.data.iter().filter_map(|line| line.party_id)).await?;
    let columns = ["Booked", "#Amount", "What the bank says", "Match", ""];
    let table = format::table(columns, &page.data, "No such lines.", |line| {
        [
            format::date(line.booked_on),
            format::money(line.amount),
            html! {
                bdi { (line.reference) }
                @for text in [&line.details, &line.counterparty_name, &line.counterparty_account] {
                    @if !text.is_empty() { small { bdi { (text) } } }
                }
            },
            match line.party_id {
                Some(party) => {
                    html! { (names.link(party)) small { @if line.credited { "Credited" } @else { "Matched" } } }
                }
                None => html! { span.muted { (format::or_dash(line.note.as_ref())) } },
            },
            buttons(&request, line),
        ]
    });
    let content = html! {
        (request.tabs("status", "unmatched", &["unmatched", "matched", "own_funds", "tax", "void"]))
        (table)
        (request.pager(&page))
    };
    Ok(request.page(Heading::new("Bank lines", "From imported statements, oldest first."), content))
}

fn buttons(request: &StaffRequest, line: &StatementLine) -> Markup {
    let about =
        format!("{} on {}, “{}”", format::money_text(line.amount), line.booked_on, line.reference);
    html! {
        div.actions {
            @if line.status == LineStatus::Unmatched {
                @for action in [&VOID, &TAX, &OWN_FUNDS, &ASSIGN] { (request.button(action, line.id, &about)) }
            } @else {
                (request.button(&UNASSIGN, format!("{}/{}", line.id, line.assignment), &about))
            }
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TypedAssignment {
    to: String,
    is_new_money: Option<bool>,
    reason: Reason,
}

#[post("/bank-lines/{id}/assign")]
async fn assign_line(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<LineId>,
) -> HttpResponse {
    let operation = async |TypedAssignment { to, is_new_money, reason }| {
        let line = lines::get(&mut *request.context.db.acquire().await?, *id).await?;
        let to = match target(&to, &line)? {
            Target::Party(party) if is_new_money == Some(true) => Target::NewMoneyFor(party),
            to => to,
        };
        assign::assign(&request.context, &staff, *id, Assignment { to, reason }).await
    };
    request.perform(&ASSIGN, operation).await
}

/// An id's prefix says what it is.
fn target(typed: &str, line: &StatementLine) -> Result<Target, Problem> {
    fn all<Id: FromStr>(typed: &str) -> Option<Vec<Id>> {
        typed.split([',', ' ']).filter(|id| !id.is_empty()).map(|id| id.parse().ok()).collect()
    }
    (typed.parse().ok().map(Target::Party))
        .or_else(|| typed.parse().ok().filter(|_| line.amount.minor < 0).map(Target::ReversalOf))
        .or_else(|| typed.parse().ok().filter(|_| line.amount.minor > 0).map(Target::ReturnOf))
        .or_else(|| (typed == "opening_deposits").then_some(Target::OpeningDeposits))
        .or_else(|| all(typed).map(Target::Deposits))
        .or_else(|| all(typed).map(Target::Withdrawals))
        .or_else(|| typed.parse().ok().map(Target::PayoutBatch))
        .ok_or_else(|| {
            Problem::invalid(
                "to",
                "must be one `pty_` or `pob_` id, or `dep_` ids, or `wdr_` ids, or `opening_deposits`",
            )
        })
}

#[post("/bank-lines/{id}/own-funds")]
async fn book_as_own_funds(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<LineId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        assign::assign(&request.context, &staff, *id, Assignment { to: Target::OwnFunds, reason })
            .await
    };
    request.perform(&OWN_FUNDS, operation).await
}

#[post("/bank-lines/{id}/tax")]
async fn book_as_tax(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<LineId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        assign::assign(&request.context, &staff, *id, Assignment { to: Target::Tax, reason }).await
    };
    request.perform(&TAX, operation).await
}

#[post("/bank-lines/{id}/void")]
async fn void_line(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<LineId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        assign::assign(&request.context, &staff, *id, Assignment { to: Target::Void, reason }).await
    };
    request.perform(&VOID, operation).await
}

#[post("/bank-lines/{id}/{assignment}/unassign")]
async fn unassign_line(
    Finance(staff): Finance,
    request: StaffRequest,
    path: Path<(LineId, i32)>,
) -> HttpResponse {
    let (id, assignment) = (path.0, Some(path.1));
    let operation = async |RequiredReason { reason }| {
        unassign::unassign(&request.context, &staff, id, Unassignment { assignment, reason }).await
    };
    request.perform(&UNASSIGN, operation).await
}
