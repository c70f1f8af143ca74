//! The secondary market: all offers and trades, and one loan's terms, positions, offers and trades.

use actix_web::{
    get,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{TabQuery, market_actions};
use crate::{
    console::{
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    ids::ListingId,
    infra::postgres::column,
    listings::{Listing, MarketTerms, store},
    loans::{investors, offers::OfferStatus},
    market::{
        browse::{self, OfferFilter},
        trade_list::{self, TradeFilter},
    },
    money::Premium,
    web::{Cursor, Paging, Problem},
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((show_market, show_market_of_loan)).configure(market_actions::routes);
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tab {
    #[default]
    Offers,
    Trades,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LoanTab {
    #[default]
    Positions,
    Offers,
    Trades,
}

#[get("/market")]
async fn show_market(request: StaffRequest) -> Result<Markup, Problem> {
    let TabQuery { show, cursor } = request.fields.parse()?;
    let content = html! {
        (request.tabs("show", "offers", &["offers", "trades"]))
        @match show {
            Tab::Offers => (offers(&request, None, cursor).await?),
            Tab::Trades => (trades(&request, None, cursor).await?),
        }
    };
    let summary = "What investors have for sale, and what has changed hands, newest first.";
    Ok(request.page(Heading::new("Market", summary), content))
}

/// For a listing's page.
pub fn link(listing: &Listing) -> Markup {
    html! { @if listing.approved_at.is_some() { a.button href=(path(listing.id)) { "Market" } } }
}

fn path(loan: ListingId) -> String {
    format!("/console/market/{loan}")
}

#[get("/market/{id}")]
async fn show_market_of_loan(
    request: StaffRequest,
    id: Path<ListingId>,
) -> Result<Markup, Problem> {
    let TabQuery { show, cursor } = request.fields.parse()?;
    let listing = store::get(&request.context.db, *id, &request.caller()).await?;
    let heading = Heading {
        title: &listing.terms.title,
        beside: format::badge(&listing.status),
        below: html! { "On the secondary market · " (format::listing_link(listing.id, "Back to the listing")) },
        actions: market_actions::terms_form(&request, &listing),
    };
    let content = html! {
        (terms(listing.market))
        (request.tabs("show", "positions", &["positions", "offers", "trades"]))
        @match show {
            LoanTab::Positions => (holders(&request, &listing, cursor).await?),
            LoanTab::Offers => (offers(&request, Some(listing.id), cursor).await?),
            LoanTab::Trades => (trades(&request, Some(listing.id), cursor).await?),
        }
    };
    Ok(request.page(heading, content))
}

fn terms(MarketTerms { tradable, seller_fee, min_premium, max_premium }: MarketTerms) -> Markup {
    let premiums = match (min_premium == Premium::MIN, max_premium == Premium::MAX) {
        (true, true) => "Any".into(),
        (true, false) => format!("Up to {max_premium}%"),
        (false, true) => format!("From {min_premium}%"),
        (false, false) => format!("{min_premium}% to {max_premium}%"),
    };
    html! {
        div.figures {
            (format::figure("Trading", if tradable { "On" } else { "Off" }, "Staff can always transfer a position"))
            (format::figure("Seller's fee", format!("{seller_fee}%"), "of each sale's price"))
            (format::figure("Premium", premiums, "Below zero it is a discount"))
        }
    }
}

async fn holders(
    request: &StaffRequest,
    listing: &Listing,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let page =
        investors::page(&request.context.db, listing.id, Paging { cursor, ..Paging::default() })
            .await?;
    let names = PartyNames::of(request, column(&page.data, |each| each.investor_id)).await?;
    let table = format::table(
        ["Investor", "#Outstanding", ""],
        &page.data,
        "It has not been paid out.",
        |each| {
            let held = listing.terms.currency.money(each.principal - each.principal_received);
            let holder = (each.investor_id, names.name(each.investor_id));
            [
                names.link(each.investor_id),
                format::money(held),
                html! { @if held.minor > 0 { div.actions { (market_actions::transfer_form(request, listing, holder, held)) } } },
            ]
        },
    );
    Ok(html! { (table) (request.pager(&page)) })
}

/// One loan's in any status, or else all that are open.
async fn offers(
    request: &StaffRequest,
    loan: Option<ListingId>,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    use OfferStatus::{Cancelled, Ended, Open, Sold};
    let status = if loan.is_some() { vec![Open, Sold, Cancelled, Ended] } else { vec![Open] };
    let filter = OfferFilter { listing_id: loan, status, cursor, ..OfferFilter::default() };
    let page = browse::browse(&request.context, &request.caller(), filter).await?;
    let names =
        PartyNames::of(request, page.data.iter().filter_map(|offer| offer.seller_id)).await?;
    let columns = ["Seller", "Status", "#Principal left", "#Premium", "#Price", "#Yield", ""];
    let table = format::table(columns, &page.data, "No offers.", |offer| {
        let is_open = offer.status == Open;
        [
            html! {
                (format::or_dash(offer.seller_id.map(|seller| names.link(seller))))
                @if loan.is_none() { small { a href=(path(offer.listing_id)) { bdi { (offer.title) } } } }
            },
            html! {
                (format::badge(&offer.status))
                small { @if let Some(reason) = &offer.end_reason { (format::words(reason)) ", " } (request.time(offer.closed_at.unwrap_or(offer.created_at))) }
            },
            html! { (format::money(offer.principal)) small { "of " (format::money_text(offer.offered_principal)) } },
            html! { (offer.premium) "%" },
            format::or_dash(is_open.then(|| format::money(offer.price))),
            format::or_dash(
                offer.yield_to_maturity.filter(|_| is_open).map(|rate| format!("{rate}%")),
            ),
            html! { @if is_open { div.actions { (market_actions::cancel_form(request, offer)) } } },
        ]
    });
    Ok(html! { (table) (request.pager(&page)) })
}

async fn trades(
    request: &StaffRequest,
    loan: Option<ListingId>,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let filter = TradeFilter { listing_id: loan, cursor, ..TradeFilter::default() };
    let page = trade_list::newest(&request.context, &request.caller(), filter).await?;
    let parties = page.data.iter().flat_map(|trade| [trade.seller_id, trade.buyer_id]).flatten();
    let names = PartyNames::of(request, parties).await?;
    let columns = ["Trade", "Seller", "Buyer", "#Principal", "#Price", "#Seller's fee"];
    let table = format::table(columns, &page.data, "No trades.", |trade| {
        let kind = if trade.offer_id.is_some() { "Purchase" } else { "Transfer by staff" };
        [
            html! { a href=(path(trade.listing_id)) { (kind) } small { (request.time(trade.created_at)) } },
            format::or_dash(trade.seller_id.map(|party| names.link(party))),
            format::or_dash(trade.buyer_id.map(|party| names.link(party))),
            format::money(trade.principal),
            format::or_dash(trade.price.map(format::money)),
            format::or_dash(trade.seller_fee.map(format::money)),
        ]
    });
    Ok(html! { (table) (request.pager(&page)) })
}
