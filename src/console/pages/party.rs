//! One party: its wallets, and its statement, bids, listings or withdrawals.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use foldhash::HashMap;
use itertools::Itertools;
use maud::{Markup, html};
use serde::Deserialize;

use super::{TabQuery, audit_log, deposits, history, withdrawals};
use crate::{
    access::{Operator, keys::Role},
    clock::Day,
    console::{
        action::{Action, ButtonStyle, Field},
        format,
        layout::Heading,
        request::StaffRequest,
    },
    finance::books,
    ids::PartyId,
    investors::{
        self,
        bids::BidFilter,
        statement::{self, SortOrder, StatementQuery},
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
    style: ButtonStyle::Danger,
    effect: "The party cannot bid, withdraw or have a loan disbursed until it is reinstated. Its existing bids are not affected.",
    fields: &[Field::NOTE],
    done: "Suspended",
};

const REINSTATE: Action = Action {
    path: "/parties/{id}/reinstate",
    role: Some(Role::Operator),
    verb: "Reinstate",
    style: ButtonStyle::Primary,
    effect: "The party can bid, withdraw and have loans disbursed again.",
    fields: &[Field::NOTE],
    done: "Reinstated",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((show_party, suspend, reinstate));
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tab {
    #[default]
    Statement,
    Bids,
    Listings,
    Withdrawals,
    History,
}

#[get("/parties/{id}")]
async fn show_party(request: StaffRequest, id: Path<PartyId>) -> Result<Markup, Problem> {
    let (context, id) = (&request.context, *id);
    let TabQuery { show: tab, cursor } = request.fields.parse()?;
    let party = parties::get(&context.db, id).await?;
    let wallets = books::wallets_as_of(context, id, Day(context.today())).await?;
    let heading = Heading {
        title: &party.name,
        beside: html! {
            @if party.erased_at.is_some() { (format::badge(&"erased")) }
            @else if party.suspended { (format::badge(&"suspended")) }
        },
        below: html! {
            code.id { (id) } " · Pays with " code.id { (party.payment_reference) }
            @if let Some(external_id) = &party.external_id { " · " bdi { (external_id) } }
            @if let Some(until) = party.verified_until { " · Verified until " (request.time(until)) }
            " · Joined " (request.time(party.created_at)) (audit_log::link(&request, id))
        },
        actions: html! {
            (request.button(if party.suspended { &REINSTATE } else { &SUSPEND }, id, &party.name))
            (request.button(&deposits::ENTER, id, &party.name))
        },
    };
    let content = html! {
        div.figures {
            @for wallet in &wallets {
                (format::figure("Available", format::money(wallet.available), "To bid or withdraw"))
                (format::figure("Held", format::money(wallet.held), "By accepted bids"))
                @if wallet.debt.minor > 0 {
                    (format::figure("Debt", html! { span.bad { (format::money(wallet.debt)) } }, "Owed to the platform"))
                }
            }
        }
        (request.tabs("show", "statement", &["statement", "bids", "listings", "withdrawals", "history"]))
        @match tab {
            Tab::Statement => (statement(&request, id, cursor).await?),
            Tab::Bids => (bids(&request, id, cursor).await?),
            Tab::Listings => (listings(&request, id, cursor).await?),
            Tab::History => (history::of_party(&request, id, cursor).await?),
            Tab::Withdrawals => (withdrawals::list(&request, Some(id), None, &cursor).await?),
        }
    };
    Ok(request.page(heading, content))
}

async fn statement(
    request: &StaffRequest,
    party: PartyId,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let query = StatementQuery { sort: SortOrder::Newest, cursor, ..StatementQuery::default() };
    let page = statement::page(&request.context, party, query).await?.page;
    let ids = page.data.iter().filter_map(|line| line.listing_id).collect_vec();
    let listings = store::find_all(&request.context.db, &ids).await?;
    let titles: HashMap<_, _> =
        listings.iter().map(|listing| (listing.id, &listing.terms.title)).collect();
    let columns =
        ["Posted", "What", "#Change to available", "#Change to held", "#Available", "#Held"];
    let table = format::table(columns, &page.data, "No money has moved.", |line| {
        [
            request.time(line.posted_at),
            html! {
                (format::words(&line.kind))
                @if let Some((id, title)) = line.listing_id.and_then(|id| titles.get_key_value(&id)) {
                    span.muted { " · " } (format::listing_link(*id, title))
                }
            },
            change(line.available_change),
            change(line.held_change),
            format::money(line.available),
            format::money(line.held),
        ]
    });
    Ok(html! { (table) (request.pager(&page)) })
}

fn change(money: Money) -> Markup {
    html! {
        @if money.minor > 0 { span.good { "+" (format::number(money)) } }
        @else if money.minor < 0 { (format::number(money)) }
    }
}

async fn bids(
    request: &StaffRequest,
    party: PartyId,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let filter = BidFilter { cursor, ..BidFilter::default() };
    let page = investors::bids::newest(&request.context, party, filter).await?;
    let rows = page
        .data
        .iter()
        .map(|mine| (format::listing_link(mine.bid.listing_id, &mine.listing_title), &mine.bid));
    Ok(
        html! { (super::bids::table(request, "Listing", &rows.collect_vec())) (request.pager(&page)) },
    )
}

async fn listings(
    request: &StaffRequest,
    party: PartyId,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let browse = Browse { borrower_id: Some(party), cursor, ..Browse::default() };
    let page = listings::browse(&request.context, &request.caller(), browse).await?;
    Ok(html! { (super::listings::table(request, &page.data).await?) (request.pager(&page)) })
}

#[post("/parties/{id}/suspend")]
async fn suspend(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        parties::set_suspended(&request.context, &staff, *id, true, reason.as_ref()).await
    };
    request.perform(&SUSPEND, operation).await
}

#[post("/parties/{id}/reinstate")]
async fn reinstate(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        parties::set_suspended(&request.context, &staff, *id, false, reason.as_ref()).await
    };
    request.perform(&REINSTATE, operation).await
}
