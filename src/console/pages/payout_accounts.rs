//! The bank accounts that parties withdraw to.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::party_choice::PartyChoice;
use crate::{
    console::{
        action::{Action, ButtonStyle, Field},
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    ids::PartyId,
    wallets::payout_accounts::{self, PayoutAccountId},
    web::{Cursor, OptionalReason, Problem},
};

const REGISTER: Action = Action {
    path: "/parties/{id}/payout-accounts",
    role: None,
    verb: "Add account",
    style: ButtonStyle::Primary,
    effect: "The party can withdraw to it at once, so first make sure that the account is the party's own.",
    fields: &[
        Field::required("holder", "Holder", "As the bank has it."),
        Field::required("account_number", "Account number", "An IBAN or a domestic number."),
    ],
    done: "Payout account added",
};

const REMOVE: Action = Action {
    path: "/payout-accounts/{id}/remove",
    role: None,
    verb: "Remove",
    style: ButtonStyle::Danger,
    effect: "No new withdrawal can go to it. Those that are requested and not yet sent go on hold.",
    fields: &[Field::NOTE],
    done: "Payout account removed",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_accounts, register_account, remove_account));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    #[serde(rename = "party_id")]
    _party_id: Option<PartyId>,
    cursor: Option<Cursor>,
}

#[get("/payout-accounts")]
async fn list_accounts(request: StaffRequest) -> Result<Markup, Problem> {
    let Filter { cursor, .. } = request.fields.parse()?;
    let choice = PartyChoice::of(&request).await?;
    let page = payout_accounts::newest(&request.context.db, choice.id(), &cursor).await?;
    let names = PartyNames::of(&request, page.data.iter().map(|each| each.party_id)).await?;
    let columns = ["Party", "Account", "Added", ""];
    let table = format::table(columns, &page.data, "No payout accounts.", |account| {
        let about = format!("{} of {}", account.account_number, names.name(account.party_id));
        [
            names.link(account.party_id),
            html! { code.id { (account.account_number) } small { bdi { (account.holder) } } },
            request.time(account.created_at),
            html! { div.actions { (request.button(&REMOVE, account.id, &about)) } },
        ]
    });
    let mut heading =
        Heading::new("Payout accounts", "The bank accounts that parties withdraw to.");
    heading.actions = choice.form(&request, &REGISTER).await?;
    let content = html! { (table) (request.pager(&page)) };
    Ok(request.page(heading, choice.above(&request, &[], content)))
}

#[post("/parties/{id}/payout-accounts")]
async fn register_account(request: StaffRequest, id: Path<PartyId>) -> HttpResponse {
    let (context, staff) = (&request.context, &request.staff);
    let operation = async |new| {
        payout_accounts::register(context, staff, *id, new, request.create_key()?).await
    };
    request.perform(&REGISTER, operation).await
}

#[post("/payout-accounts/{id}/remove")]
async fn remove_account(request: StaffRequest, id: Path<PayoutAccountId>) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        payout_accounts::remove(&request.context, &request.staff, *id, reason.as_ref()).await
    };
    request.perform(&REMOVE, operation).await
}
