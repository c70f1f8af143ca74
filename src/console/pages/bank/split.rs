//! Puts a line together from several deposits or withdrawals. The page's address holds the choice
//! so far, and the line is assigned only once its parts add up.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use itertools::Itertools;
use maud::{Markup, html};
use uuid::Uuid;

use super::{
    assign::{self, ASSIGN},
    in_transit,
    lines::about,
};
use crate::{
    access::Finance,
    banking::{
        assign::Target,
        awaited::{self, AwaitedPayment, Which},
        deposits,
        lines::{self, LineId, LineStatus, StatementLine},
    },
    console::{
        action::{Action, Field},
        format,
        layout::Heading,
        pages::{
            deposits::{ENTER, IS_FURTHER_PAYMENT},
            party_choice::PartyChoice,
        },
        request::StaffRequest,
    },
    ids::PartyId,
    infra::postgres::column,
    money::Minor,
    parties::Profile,
    wallets::{deposits::DepositId, withdrawals::WithdrawalId},
    web::Problem,
};

/// Each part offered is a link that names all those chosen.
const MOST_OFFERED: usize = 50;
const MOST_PARTS: usize = 200;

const ENTER_SHARE: Action = Action {
    path: "/bank-lines/{id}/share",
    verb: "Enter share",
    effect: "It is entered as a deposit, and the party can spend it at once. If you do not go on to assign the line, reverse the deposit.",
    fields: &[
        Field::required("amount", "Amount", "The party's part of the line.").amount(),
        IS_FURTHER_PAYMENT,
        Field::NOTE,
    ],
    done: "Share entered",
    ..ENTER
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((split_line, enter_share));
}

/// The ids of the deposits or withdrawals that are chosen so far.
fn chosen(request: &StaffRequest) -> Result<Vec<Uuid>, Problem> {
    let ids = request.fields.get("parts").split('.').filter_map(|id| id.parse().ok()).collect_vec();
    if ids.len() > MOST_PARTS {
        return Err(Problem::invalid("parts", format!("must be at most {MOST_PARTS}")));
    }
    Ok(ids)
}

fn address(line: LineId, parts: impl Iterator<Item = Uuid>) -> String {
    format!("/console/bank-lines/{line}/split?parts={}", parts.map(Uuid::simple).join("."))
}

#[get("/bank-lines/{id}/split")]
async fn split_line(
    _: Finance,
    request: StaffRequest,
    id: Path<LineId>,
) -> Result<Markup, Problem> {
    let db = &request.context.db;
    let line = lines::get(&mut *db.acquire().await?, *id).await?;
    let mut heading = Heading::new("Split a line", "");
    heading.below = request.link(line.id, html! { bdi { (about(&line)) } });
    if line.status != LineStatus::Unmatched {
        let content = html! { p.banner.warn { "This line is already assigned." } };
        return Ok(request.page(heading, content));
    }
    // A share stays a part until it is reversed, or its money would be credited twice.
    let shares = column(&awaited::shares(db, &line).await?, |share| share.id);
    let parts =
        awaited::parts(db, line.amount, &[chosen(&request)?, shares.clone()].concat()).await?;
    let ids = || parts.iter().map(|part| part.id);
    let total = parts.iter().map(|part| part.amount.minor).fold(0, Minor::saturating_add);
    let rest = line.currency.money(line.amount.minor.saturating_sub(total));
    let remove = |part: &AwaitedPayment| {
        html! {
            @if shares.contains(&part.id) { a.button href=[request.address_of(part.spelled_id())] { "Open to reverse" } }
            @else { a.button href=(address(line.id, ids().filter(|id| *id != part.id))) { "Remove" } }
        }
    };
    let mut content = html! {
        div.figures {
            (format::figure("The line", format::money(line.amount), ""))
            (format::figure("Its parts", format::money(line.currency.money(total)), ""))
            (format::figure("Left", format::money(rest), ""))
        }
        (in_transit::table(&request, &parts, "No part is chosen yet.", remove).await?)
    };
    if rest.minor == 0 {
        let to = match line.amount.minor {
            1.. => Target::Deposits(ids().map(DepositId).collect()),
            _ => Target::Withdrawals(ids().map(WithdrawalId).collect()),
        };
        let form = assign::form(&request, &ASSIGN, &line).value("to", serde_json::json!(to));
        heading.actions = html! { (form) };
        content =
            html! { (content) p.banner.good { "The parts add up, so you can assign the line." } };
    } else if rest.minor.signum() == line.amount.minor.signum() {
        content = html! { (content) (offers(&request, &line, &parts, rest.minor).await?) };
    } else {
        content = html! { (content) p.banner.warn { "The parts come to more than the line. Remove one." } };
    }
    Ok(request.page(heading, content))
}

async fn offers(
    request: &StaffRequest,
    line: &StatementLine,
    parts: &[AwaitedPayment],
    rest: Minor,
) -> Result<Markup, Problem> {
    let choice = PartyChoice::of(request).await?;
    let ids = || parts.iter().map(|part| part.id);
    let fitting = Which::PartsOf(line.currency.money(rest));
    let found = awaited::list(&request.context.db, fitting, choice.id()).await?.into_iter().rev();
    let others = found.filter(|payment| !ids().contains(&payment.id));
    let offered = others.take(MOST_OFFERED).collect_vec();
    let add = |part: &AwaitedPayment| {
        html! { a.button href=(address(line.id, ids().chain([part.id]))) { "Add" } }
    };
    let if_empty = match (rest > 0, choice.party()) {
        (true, None) => {
            "No deposit that was entered by hand fits. Find a party to enter its share."
        }
        (true, Some(_)) => "No deposit of this party that was entered by hand fits.",
        (false, _) => "No open withdrawal fits.",
    };
    let share = |party: &Profile| {
        let form = request.form(&ENTER_SHARE, format!("{}/{}", line.id, party.id), &party.name);
        (form.value("amount", line.currency.money(rest)).value("currency", line.currency))
            .value("reference", awaited::share_reference(line.id))
            .currency(line.currency)
            .value("_back", address(line.id, ids()))
    };
    let table = html! {
        @if let Some(party) = choice.party().filter(|_| rest > 0) { div.actions { (share(party)) } }
        (in_transit::table(request, &offered, if_empty, add).await?)
        @if offered.len() == MOST_OFFERED { p.muted { "There are more. Find a party to see its own." } }
    };
    Ok(html! { h2 { "Add a part" } (choice.above(request, &[], table)) })
}

#[post("/bank-lines/{id}/{party}/share")]
async fn enter_share(
    Finance(staff): Finance,
    request: StaffRequest,
    path: Path<(LineId, PartyId)>,
) -> HttpResponse {
    let operation = async |new| {
        deposits::enter(&request.context, &staff, path.1, request.form_key()?, new).await
    };
    request.perform(&ENTER_SHARE, operation).await
}
