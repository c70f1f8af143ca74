use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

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
    pauses::{self, Activity},
    wallets::withdrawals::{self, Withdrawal, WithdrawalId, WithdrawalStatus, status},
    web::{Cursor, Limit, Problem, RequiredReason},
};

const PAY: Action = Action {
    path: "/withdrawals/{id}/pay",
    role: Some(Role::Finance),
    verb: "Mark paid",
    style: ButtonStyle::Primary,
    effect: "It records that the bank has sent the money; Fullbook sends none itself.",
    fields: &[
        Field::optional(
            "reference",
            "The bank's reference",
            "It helps to match the statement's line.",
        ),
        Field::optional("reason", "Reason", "Needed if it is on hold and was sent all the same."),
    ],
    done: "Marked as paid",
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
    routes.service((list_withdrawals, pay, fail, reopen));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    status: Option<WithdrawalStatus>,
    cursor: Option<Cursor>,
}

#[get("/withdrawals")]
async fn list_withdrawals(request: StaffRequest) -> Result<Markup, Problem> {
    let Filter { status, cursor } = request.fields.parse()?;
    let content = html! {
        @if pauses::get(&request.context.db, Activity::Payouts).await?.paused {
            p.banner.warn { "Payouts are paused. " a href="/console/pipeline" { "See why" } " before you send any of these." }
        }
        (request.tabs("status", "requested", &["requested", "sent", "paid", "failed"]))
        (list(&request, None, status.or(Some(WithdrawalStatus::Requested)), &cursor).await?)
    };
    Ok(request.page(
        Heading::new("Withdrawals", "Money on its way to a party's bank, newest first."),
        content,
    ))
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
    let names =
        PartyNames::of(request, page.data.iter().map(|withdrawal| withdrawal.party_id)).await?;
    let columns = ["Party", "To", "#Amount", "Status", ""];
    let table = format::table(columns, &page.data, "No withdrawals.", |withdrawal| {
        [
            html! { (names.link(withdrawal.party_id)) small { code.id { (withdrawal.id) } } },
            html! { code.id { (withdrawal.account_number) } small { bdi { (withdrawal.holder) } } },
            format::money(withdrawal.amount),
            html! {
                @if withdrawal.on_hold { (format::badge(&"on_hold")) } @else { (format::badge(&withdrawal.status)) }
                small { (request.time(withdrawal.settled_at.or(withdrawal.sent_at).unwrap_or(withdrawal.created_at))) }
            },
            next_step(request, withdrawal),
        ]
    });
    Ok(html! { (table) (request.pager(&page)) })
}

fn next_step(request: &StaffRequest, withdrawal: &Withdrawal) -> Markup {
    let about = format!("{} to {}", format::money_text(withdrawal.amount), withdrawal.holder);
    html! {
        @if withdrawal.status.is_open() {
            div.actions { @for action in [&FAIL, &PAY] { (request.button(action, withdrawal.id, &about)) } }
        }
        @if withdrawal.status == WithdrawalStatus::Paid { div.actions { (request.button(&REOPEN, withdrawal.id, &about)) } }
        @if let Some(batch) = withdrawal.payout_batch_id {
            small { (if withdrawal.status.is_open() { "Do not send by hand: it is in the batch " } else { "Batch " }) code.id { (batch) } }
        }
        @if let Some(hold) = withdrawal.hold_reason { small.bad { "Do not send: " (hold) } }
        @if let Some(text) = withdrawal.reason.as_ref().or(withdrawal.reference.as_ref()) { bdi { (text) } }
    }
}

#[post("/withdrawals/{id}/pay")]
async fn pay(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<WithdrawalId>,
) -> HttpResponse {
    let operation =
        async |payment| status::pay(&request.context, (&staff).into(), *id, payment).await;
    request.perform(&PAY, operation).await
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
