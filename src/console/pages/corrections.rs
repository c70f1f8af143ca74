//! Changing a wallet by hand: corrections, and rebuilding it from its transfers.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::party_choice::{FROM, PartyChoice, TO};
use crate::{
    access::{Finance, keys::Role},
    console::{
        action::{Action, ButtonStyle, Field},
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    finance::{
        corrections::{self, list::CorrectionFilter},
        wallet_rebuild,
    },
    ids::PartyId,
    money::Currency,
    text::Reason,
    web::Problem,
};

const CURRENCY: Field = Field::required("currency", "Currency", "Such as EUR.").currency();

const POST: Action = Action {
    path: "/parties/{id}/corrections",
    role: Some(Role::Finance),
    verb: "Post correction",
    style: ButtonStyle::Primary,
    effect: "It is dated today. The other side is the platform's own money, so a credit never spends a client's.",
    fields: &[
        Field::required("amount", "Amount", "Such as 12.50.").amount(),
        CURRENCY,
        Field::required("kind", "Kind", "").one_of(&[
            ("", "Choose…"),
            ("credit", "Credit: give the party money"),
            ("charge", "Charge: take money from the wallet"),
            ("debt_write_off", "Write-off: forgive a debt"),
        ]),
        Field::REASON,
    ],
    done: "Correction posted",
};

pub const REBUILD: Action = Action {
    path: "/parties/{id}/rebuild-wallet",
    role: Some(Role::Finance),
    verb: "Rebuild wallet",
    style: ButtonStyle::Plain,
    effect: "For a wallet that was changed in the database. It is set to the sum of its transfers, and money that the party spent but never had becomes a debt. Have an operator suspend the party first.",
    fields: &[CURRENCY, Field::REASON],
    done: "Wallet rebuilt",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_corrections, post_correction, rebuild_wallet));
}

#[get("/corrections")]
async fn list_corrections(request: StaffRequest) -> Result<Markup, Problem> {
    let choice = PartyChoice::of(&request).await?;
    let filter = CorrectionFilter { party_id: choice.id(), ..request.fields.parse()? };
    let page = filter.page(&request.context).await?;
    let names = PartyNames::of(&request, page.data.iter().map(|each| each.party_id)).await?;
    let columns = ["Party", "Kind", "#Amount", "Why", "Posted"];
    let table = format::table(columns, &page.data, "No corrections.", |correction| {
        [
            names.link(correction.party_id),
            html! { (format::words(&correction.kind)) },
            format::money(correction.amount),
            html! { bdi { (correction.reason) } },
            request.time(correction.created_at),
        ]
    });
    let mut heading =
        Heading::new("Corrections", "Credits, charges and forgiven debts, newest first.");
    heading.actions = html! {
        @if choice.party().is_some() { (choice.form(&request, &REBUILD).await?) }
        (choice.form(&request, &POST).await?)
    };
    let content = html! { (table) (request.pager(&page)) };
    Ok(request.page(heading, choice.above(&request, &[FROM, TO], content)))
}

#[post("/parties/{id}/corrections")]
async fn post_correction(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation = async |new| {
        corrections::post(&request.context, &staff, *id, request.form_key()?, new).await
    };
    request.perform(&POST, operation).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Rebuild {
    currency: Currency,
    reason: Reason,
}

#[post("/parties/{id}/rebuild-wallet")]
async fn rebuild_wallet(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation = async |Rebuild { currency, reason }| {
        wallet_rebuild::rebuild(&request.context, (&staff).into(), *id, currency, &reason).await
    };
    request.perform(&REBUILD, operation).await
}
