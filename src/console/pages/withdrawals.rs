use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{history, party_choice::PartyChoice};
use crate::{
    access::{Finance, keys::Role},
    banking::unassign,
    console::{
        action::{Action, ButtonStyle, Field},
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    ids::PartyId,
    wallets::withdrawals::{self, Withdrawal, WithdrawalId, WithdrawalStatus, status},
    web::{Cursor, Limit, Page, Problem, RequiredReason},
};

const BANK_REFERENCE: Field =
    Field::optional("reference", "The bank's reference", "It helps to match the statement's line.");

const PAY: Action = Action {
    path: "/withdrawals/{id}/pay",
    role: Some(Role::Finance),
    verb: "Mark paid",
    style: ButtonStyle::Primary,
    effect: "It records that the bank has sent the money; Fullbook sends none itself.",
    fields: &[
        BANK_REFERENCE,
        Field::optional(
            "reason",
            "Reason",
            "Needed if it has gone on hold and was sent all the same.",
        ),
    ],
    done: "Marked as paid",
};

const PAY_ANYWAY: Action = Action {
    path: "/withdrawals/{id}/pay-anyway",
    verb: "Already sent",
    style: ButtonStyle::Plain,
    effect: "Only for a payment that the bank sent before the hold. It is marked as paid.",
    fields: &[BANK_REFERENCE, Field::REASON],
    ..PAY
};

const FAIL: Action = Action {
    path: "/withdrawals/{id}/fail",
    role: Some(Role::Finance),
    verb: "Mark failed",
    style: ButtonStyle::Danger,
    effect: "This is final. The money returns to the party's wallet, so be sure that the bank has not sent it.",
    fields: &[Field::required("reason", "Reason", "The party sees it.")],
    done: "Marked as failed",
};

const REOPEN: Action = Action {
    path: "/withdrawals/{id}/reopen",
    role: Some(Role::Finance),
    verb: "Reopen",
    style: ButtonStyle::Plain,
    effect: "It was marked as paid by mistake, and is requested again. If a batch sent it, it stays sent.",
    fields: &[Field::REASON],
    done: "Reopened",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_withdrawals, show_withdrawal, pay, pay_anyway, fail, reopen));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    status: Option<WithdrawalStatus>,
    #[serde(rename = "party_id")]
    _party_id: Option<PartyId>,
    cursor: Option<Cursor>,
}

#[get("/withdrawals")]
async fn list_withdrawals(request: StaffRequest) -> Result<Markup, Problem> {
    let Filter { status, cursor, .. } = request.fields.parse()?;
    let choice = PartyChoice::of(&request).await?;
    let status = status.or(Some(WithdrawalStatus::Requested));
    let content = html! {
        (request.tabs("status", "requested", &["requested", "sent", "paid", "failed"]))
        (choice.above(&request, &[], list(&request, choice.id(), status, &cursor).await?))
    };
    let mut heading =
        Heading::new("Withdrawals", "Money on its way to a party's bank, newest first.");
    if request.has(Some(Role::Finance)) {
        heading.actions = html! { a.button href="/console/payout-batches" { "Pay in a batch" } };
    }
    Ok(request.page(heading, content))
}

pub async fn list(
    request: &StaffRequest,
    party: Option<PartyId>,
    status: Option<WithdrawalStatus>,
    cursor: &Option<Cursor>,
) -> Result<Markup, Problem> {
    let before = Cursor::time_and_id(cursor)?;
    let page =
        withdrawals::newest(&request.context.db, party, status, before, Limit::default()).await?;
    table(request, &page).await
}

pub async fn table(request: &StaffRequest, page: &Page<Withdrawal>) -> Result<Markup, Problem> {
    let names =
        PartyNames::of(request, page.data.iter().map(|withdrawal| withdrawal.party_id)).await?;
    let columns = ["Party", "To", "#Amount", "Status", ""];
    let table = format::table(columns, &page.data, "No withdrawals.", |withdrawal| {
        [
            html! { (names.link(withdrawal.party_id)) small { (request.time(withdrawal.created_at)) } },
            account(withdrawal),
            request.link(withdrawal.id, format::money(withdrawal.amount)),
            html! {
                (badge(withdrawal))
                @match do_not_send(withdrawal) {
                    Some(why) if withdrawal.on_hold => small.bad { (why) },
                    Some(_) => small { (batch_link(request, withdrawal)) },
                    None => @if let Some(text) = withdrawal.reason.as_ref().or(withdrawal.reference.as_ref()) { small { bdi { (text) } } },
                }
            },
            html! { div.actions { (buttons(request, withdrawal)) } },
        ]
    });
    Ok(html! { (table) (request.pager(page)) })
}

#[get("/withdrawals/{id}")]
async fn show_withdrawal(request: StaffRequest, id: Path<WithdrawalId>) -> Result<Markup, Problem> {
    let withdrawal = &withdrawals::get(&request.context.db, *id).await?;
    let names = PartyNames::of(&request, [withdrawal.party_id]).await?;
    let heading = Heading {
        title: &format!("Withdrawal of {}", format::money_text(withdrawal.amount)),
        beside: badge(withdrawal),
        below: html! { code.id { (withdrawal.id) } },
        actions: buttons(&request, withdrawal),
    };
    let text = |text: &Option<String>| text.as_ref().map(|text| html! { bdi { (text) } });
    let facts = [
        ("Party", Some(names.link(withdrawal.party_id))),
        ("To", Some(account(withdrawal))),
        ("Requested", Some(request.time(withdrawal.created_at))),
        ("Batch", withdrawal.payout_batch_id.map(|_| batch_link(&request, withdrawal))),
        ("Sent", withdrawal.sent_at.map(|time| request.time(time))),
        ("Settled", withdrawal.settled_at.map(|time| request.time(time))),
        ("The bank's reference", text(&withdrawal.reference)),
        ("Why it failed", text(&withdrawal.reason)),
    ];
    let facts = facts.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let content = html! {
        @if let Some(why) = do_not_send(withdrawal) { p.banner.warn { (why) } }
        section.card.padded.narrow { (format::facts(facts)) }
        (history::section(&request, withdrawal.id).await?)
    };
    Ok(request.page(heading, content))
}

fn account(withdrawal: &Withdrawal) -> Markup {
    html! { code.id { (withdrawal.account_number) } " " small { bdi { (withdrawal.holder) } } }
}

fn badge(withdrawal: &Withdrawal) -> Markup {
    if withdrawal.on_hold { format::badge(&"on_hold") } else { format::badge(&withdrawal.status) }
}

fn batch_link(request: &StaffRequest, withdrawal: &Withdrawal) -> Markup {
    html! { @if let Some(batch) = withdrawal.payout_batch_id { (request.link(batch, "In a batch")) } }
}

/// Why nobody may send it by hand.
fn do_not_send(withdrawal: &Withdrawal) -> Option<String> {
    match (withdrawal.hold_reason, withdrawal.payout_batch_id) {
        (Some(hold), _) => Some(format!("Do not send: {hold}.")),
        (None, Some(_)) if withdrawal.status.is_open() => {
            Some("Do not send it by hand: its batch sends it.".into())
        }
        _ => None,
    }
}

fn buttons(request: &StaffRequest, withdrawal: &Withdrawal) -> Markup {
    let about = format!("{} to {}", format::money_text(withdrawal.amount), withdrawal.holder);
    let form = |action| request.form(action, withdrawal.id, &about);
    let was_sent = withdrawal.sent_at.map(|_| {
        "Its batch is released, so the bank may have the file. Go on only if the bank has refused this payment.".into()
    });
    html! {
        @if withdrawal.status.is_open() {
            (form(&FAIL).warnings(was_sent))
            @match do_not_send(withdrawal) {
                Some(why) if withdrawal.on_hold => (form(&PAY_ANYWAY).warning(why)),
                Some(why) => (form(&PAY).style(ButtonStyle::Plain).warning(why)),
                None => (form(&PAY)),
            }
        } @else if withdrawal.status == WithdrawalStatus::Paid {
            (form(&REOPEN))
        }
    }
}

#[post("/withdrawals/{id}/pay")]
async fn pay(_: Finance, request: StaffRequest, id: Path<WithdrawalId>) -> HttpResponse {
    mark_paid(&request, &PAY, *id).await
}

#[post("/withdrawals/{id}/pay-anyway")]
async fn pay_anyway(_: Finance, request: StaffRequest, id: Path<WithdrawalId>) -> HttpResponse {
    mark_paid(&request, &PAY_ANYWAY, *id).await
}

async fn mark_paid(request: &StaffRequest, action: &Action, id: WithdrawalId) -> HttpResponse {
    let actor = (&request.staff).into();
    request
        .perform(action, async |payment| status::pay(&request.context, actor, id, payment).await)
        .await
}

#[post("/withdrawals/{id}/fail")]
async fn fail(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<WithdrawalId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        status::fail(&request.context, (&staff).into(), *id, &reason).await
    };
    request.perform(&FAIL, operation).await
}

#[post("/withdrawals/{id}/reopen")]
async fn reopen(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<WithdrawalId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        unassign::reopen_withdrawal(&request.context, &staff, *id, &reason).await
    };
    request.perform(&REOPEN, operation).await
}
