//! One party: its wallets, and its statement, bids, listings or withdrawals.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use foldhash::HashMap;
use itertools::Itertools;
use maud::{Markup, html};
use serde::Deserialize;

use super::{Choice, audit_log, withdrawals};
use crate::{
    access::{Finance, Operator, keys::Role},
    banking::deposits,
    clock::Day,
    console::{
        action::{Action, Field, Tone},
        layout::Heading,
        show,
        visit::Visit,
    },
    finance::books,
    ids::PartyId,
    investors::{
        self,
        bids::BidFilter,
        statement::{self, Order, StatementQuery},
    },
    listings::{self, Browse, store},
    money::Money,
    parties,
    web::{Cursor, OptionalReason, Problem},
};

const SUSPEND: Action = Action {
    path: "/parties/{id}/suspend",
    role: Some(Role::Operator),
    verb: "Suspend",
    tone: Tone::Danger,
    effect: "The party cannot bid, withdraw or be paid out until it is reinstated. Its bids stand.",
    fields: &[Field::NOTE],
    done: "Suspended",
};

const REINSTATE: Action = Action {
    path: "/parties/{id}/reinstate",
    role: Some(Role::Operator),
    verb: "Reinstate",
    tone: Tone::Primary,
    effect: "The party can bid, withdraw and be paid out again.",
    fields: &[Field::NOTE],
    done: "Reinstated",
};

const DEPOSIT: Action = Action {
    path: "/parties/{id}/deposits",
    role: Some(Role::Finance),
    verb: "Enter deposit",
    tone: Tone::Primary,
    effect: "For money that is at the bank and on no imported statement yet. The party can spend it at once.",
    fields: &[
        Field::required("amount", "Amount", "Such as 1250.50."),
        Field::required("currency", "Currency", "Such as EUR."),
        Field::required("reference", "The bank's reference", "No two deposits have the same."),
        Field::optional(
            "is_further_payment",
            "If a statement has credited this amount lately",
            "The same money must not be credited twice.",
        )
        .one_of(&[("false", "Refuse it"), ("true", "It is a further payment")]),
        Field::NOTE,
    ],
    done: "Deposit entered",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((show_party, suspend, reinstate, enter_deposit));
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tab {
    #[default]
    Statement,
    Bids,
    Listings,
    Withdrawals,
}

#[get("/parties/{id}")]
async fn show_party(visit: Visit, id: Path<PartyId>) -> Result<Markup, Problem> {
    let (context, id) = (&visit.context, *id);
    let Choice { show: tab, cursor } = visit.fields.parse()?;
    let party = parties::get(&context.db, id).await?;
    let wallets = books::wallets_as_of(context, id, Day(context.today())).await?;
    let heading = Heading {
        title: &party.name,
        beside: html! { @if party.suspended { (show::badge(&"suspended")) } },
        below: html! {
            code.id { (id) } " · Pays with " code.id { (party.payment_reference) }
            @if let Some(external_id) = &party.external_id { " · " bdi { (external_id) } }
            " · Joined " (visit.time(party.created_at)) (audit_log::link(&visit, id))
        },
        actions: html! {
            (visit.button(if party.suspended { &REINSTATE } else { &SUSPEND }, id, &party.name))
            (visit.button(&DEPOSIT, id, &party.name))
        },
    };
    let content = html! {
        div.figures {
            @for wallet in &wallets {
                (show::figure("Available", show::money(wallet.available), "To bid or withdraw"))
                (show::figure("Held", show::money(wallet.held), "By accepted bids"))
                @if wallet.debt.minor > 0 {
                    (show::figure("Debt", html! { span.bad { (show::money(wallet.debt)) } }, "Owed to the platform"))
                }
            }
        }
        (visit.tabs("show", "statement", &["statement", "bids", "listings", "withdrawals"]))
        @match tab {
            Tab::Statement => (statement(&visit, id, cursor).await?),
            Tab::Bids => (bids(&visit, id, cursor).await?),
            Tab::Listings => (listings(&visit, id, cursor).await?),
            Tab::Withdrawals => (withdrawals::list(&visit, Some(id), None, &cursor).await?),
        }
    };
    Ok(visit.page(heading, content))
}

async fn statement(
    visit: &Visit,
    party: PartyId,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let query = StatementQuery { sort: Order::Newest, cursor, ..StatementQuery::default() };
    let page = statement::page(&visit.context, party, query).await?.page;
    let ids = page.data.iter().filter_map(|line| line.listing_id).collect_vec();
    let listings = store::find_all(&visit.context.db, &ids).await?;
    let titles: HashMap<_, _> =
        listings.iter().map(|listing| (listing.id, &listing.terms.title)).collect();
    let columns =
        ["Posted", "What", "#Change to available", "#Change to held", "#Available", "#Held"];
    let table = show::table(columns, &page.data, "No money has moved.", |line| {
        [
            visit.time(line.posted_at),
            html! {
                (show::words(&line.kind))
                @if let Some((id, title)) = line.listing_id.and_then(|id| titles.get_key_value(&id)) {
                    span.muted { " · " } (show::listing_link(*id, title))
                }
            },
            change(line.available_change),
            change(line.held_change),
            show::money(line.available),
            show::money(line.held),
        ]
    });
    Ok(html! { (table) (visit.pager(&page)) })
}

fn change(money: Money) -> Markup {
    html! {
        @if money.minor > 0 { span.good { "+" (show::number(money)) } }
        @else if money.minor < 0 { (show::number(money)) }
    }
}

async fn bids(visit: &Visit, party: PartyId, cursor: Option<Cursor>) -> Result<Markup, Problem> {
    let filter = BidFilter { cursor, ..BidFilter::default() };
    let page = investors::bids::newest(&visit.context, party, filter).await?;
    let rows = page
        .data
        .iter()
        .map(|mine| (show::listing_link(mine.bid.listing_id, &mine.listing_title), &mine.bid));
    Ok(html! { (super::bids::table(visit, "Listing", &rows.collect_vec())) (visit.pager(&page)) })
}

async fn listings(
    visit: &Visit,
    party: PartyId,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let browse = Browse { borrower_id: Some(party), cursor, ..Browse::default() };
    let page = listings::browse(&visit.context, &visit.caller(), browse).await?;
    Ok(html! { (super::listings::table(visit, &page.data).await?) (visit.pager(&page)) })
}

#[post("/parties/{id}/suspend")]
async fn suspend(Operator(staff): Operator, visit: Visit, id: Path<PartyId>) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        parties::set_suspended(&visit.context, &staff, *id, true, reason.as_ref()).await
    };
    visit.perform(&SUSPEND, operation).await
}

#[post("/parties/{id}/reinstate")]
async fn reinstate(Operator(staff): Operator, visit: Visit, id: Path<PartyId>) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        parties::set_suspended(&visit.context, &staff, *id, false, reason.as_ref()).await
    };
    visit.perform(&REINSTATE, operation).await
}

#[post("/parties/{id}/deposits")]
async fn enter_deposit(Finance(staff): Finance, visit: Visit, id: Path<PartyId>) -> HttpResponse {
    let operation =
        async |new| deposits::enter(&visit.context, &staff, *id, visit.form_key()?, new).await;
    visit.perform(&DEPOSIT, operation).await
}
