//! Money that parties have paid in.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};

use super::{
    debts, history,
    party_choice::{FROM, PartyChoice, TO},
};
use crate::{
    access::{Finance, keys::Role},
    banking::{
        deposit_list::{self, DepositFilter, DepositRecord},
        deposits, reversals,
    },
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    ids::PartyId,
    wallets::deposits::DepositId,
    web::{Problem, RequiredReason},
};

pub const IS_FURTHER_PAYMENT: Field = Field::optional(
    "is_further_payment",
    "If a statement has credited this amount lately",
    "The same money must not be credited twice.",
)
.one_of(&[("false", "Refuse it"), ("true", "It is a further payment")]);

pub const ENTER: Action = Action {
    path: "/parties/{id}/deposits",
    role: Some(Role::Finance),
    verb: "Enter deposit",
    style: ButtonStyle::Primary,
    effect: "For money that is at the bank and on no imported statement yet. The party can spend it at once.",
    fields: &[
        Field::required("amount", "Amount", "Such as 1,250.50.").amount(),
        Field::required("currency", "Currency", "Such as EUR.").currency(),
        Field::required("reference", "The bank's reference", "No two deposits have the same."),
        IS_FURTHER_PAYMENT,
        Field::NOTE,
    ],
    done: "Deposit entered",
};

const REVERSE: Action = Action {
    path: "/deposits/{id}/reverse",
    role: Some(Role::Finance),
    verb: "Reverse",
    style: ButtonStyle::Danger,
    effect: "The money leaves the party's wallet again. Use it for a deposit that never arrived, or that the bank takes back.",
    fields: &[Field::REASON],
    done: "Reversed",
};

const FILTERS: [Field; 4] = [
    Field::optional("reference", "The bank's reference", ""),
    FROM,
    TO,
    Field::optional("reversed", "Status", "").one_of(&[
        ("", "Any"),
        ("false", "Standing"),
        ("true", "Reversed"),
    ]),
];

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_deposits, show_deposit, enter_deposit, reverse_deposit));
}

#[get("/deposits")]
async fn list_deposits(request: StaffRequest) -> Result<Markup, Problem> {
    let choice = PartyChoice::of(&request).await?;
    let filter = DepositFilter { party_id: choice.id(), ..request.read(&FILTERS)? };
    let mut heading = Heading::new("Deposits", "Money that parties have paid in, newest first.");
    heading.actions = choice.form(&request, &ENTER).await?;
    Ok(request.page(heading, choice.above(&request, &FILTERS, list(&request, filter).await?)))
}

pub async fn list(request: &StaffRequest, filter: DepositFilter) -> Result<Markup, Problem> {
    let page = filter.page(&request.context, None).await?;
    let names = PartyNames::of(request, page.data.iter().map(|it| it.deposit.party_id)).await?;
    let columns = ["Party", "#Amount", "The bank's reference", "Status", ""];
    let table = format::table(columns, &page.data, "No deposits.", |record| {
        let deposit = &record.deposit;
        [
            html! { (names.link(deposit.party_id)) small { (request.time(deposit.created_at)) } },
            format::money(deposit.amount),
            html! { bdi { (deposit.reference) } },
            status(record),
            html! { div.actions { a.button href={ "/console/deposits/" (deposit.id) } { "Open" } } },
        ]
    });
    Ok(html! { (table) (request.pager(&page)) })
}

fn status(record: &DepositRecord) -> Markup {
    format::badge(&match (record.reversed_at, record.statement_line_id) {
        (Some(_), _) => "reversed",
        (None, Some(_)) => "matched",
        (None, None) => "in_transit",
    })
}

#[get("/deposits/{id}")]
async fn show_deposit(request: StaffRequest, id: Path<DepositId>) -> Result<Markup, Problem> {
    let found = deposit_list::find_all(&request.context.db, &[*id]).await?.pop();
    let record = found.ok_or_else(|| Problem::not_found("deposit"))?;
    let deposit = &record.deposit;
    let names = PartyNames::of(&request, [deposit.party_id]).await?;
    let amount = format::money_text(deposit.amount);
    let reverse = request
        .form(&REVERSE, deposit.id, &format!("{amount} of {}", names.name(deposit.party_id)))
        .warnings(debts::of_taking_back(&request, [(deposit.party_id, deposit.amount)]).await?)
        .warnings(record.statement_line_id.map(|_| {
            let advice = if deposit.booked_on.is_some() { "instead" } else { "first" };
            format!("A bank line shows that the money arrived. If it is another party's, unassign that line {advice}.")
        }));
    let heading = Heading {
        title: &format!("Deposit of {amount}"),
        beside: status(&record),
        below: html! { code.id { (deposit.id) } },
        actions: html! { @if record.reversed_at.is_none() { (reverse) } },
    };
    let line = record.statement_line_id.map(|line| request.link(line, "Shown by a bank line"));
    let facts = format::facts([
        ("Party", names.link(deposit.party_id)),
        ("The bank's reference", html! { bdi { (deposit.reference) } }),
        ("Credited", request.time(deposit.created_at)),
        ("At the bank", line.unwrap_or(html! { "On no statement yet" })),
        ("Reversed", format::or_dash(record.reversed_at.map(|time| request.time(time)))),
    ]);
    let history = history::section(&request, deposit.id).await?;
    Ok(request.page(heading, html! { section.card.padded.narrow { (facts) } (history) }))
}

#[post("/parties/{id}/deposits")]
async fn enter_deposit(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation =
        async |new| deposits::enter(&request.context, &staff, *id, request.form_key()?, new).await;
    request.perform(&ENTER, operation).await
}

#[post("/deposits/{id}/reverse")]
async fn reverse_deposit(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<DepositId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        reversals::reverse(&request.context, &staff, *id, &reason).await
    };
    let then = |reversal: reversals::Reversal, outcome: Outcome| match reversal.as_debt.minor {
        0 => outcome,
        _ => outcome.warn(format!(
            "Reversed. {} was no longer in the wallet, and is now a debt.",
            format::money_text(reversal.as_debt)
        )),
    };
    request.perform_then(&REVERSE, operation, then).await
}
