//! One party: its wallets, its profile, and a tab for each of its dealings.

use actix_web::{
    get,
    web::{Path, ServiceConfig},
};
use itertools::Itertools;
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    audit_log, concerns::Concerns, deposits, history, party_actions, party_statement, portfolio,
    withdrawals,
};
use crate::{
    clock::Day,
    console::{format, layout::Heading, request::StaffRequest},
    finance::books,
    ids::PartyId,
    investors::{self, bids::BidFilter, statement::StatementQuery, tax_summary::Year},
    listings::{self, Browse},
    parties::{self, Profile},
    web::{Cursor, Limit, Paging, Problem},
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(show_party);
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    #[serde(default)]
    show: Tab,
    cursor: Option<Cursor>,
    from: Option<Day>,
    to: Option<Day>,
    year: Option<Year>,
}

#[derive(Clone, Copy, Default, Deserialize, strum::IntoStaticStr, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Tab {
    #[default]
    Statement,
    Investments,
    Bids,
    #[serde(rename = "auto-invest")]
    #[strum(serialize = "auto-invest")]
    AutoInvest,
    Listings,
    Withdrawals,
    Tax,
    Profile,
    History,
}

#[get("/parties/{id}")]
async fn show_party(request: StaffRequest, id: Path<PartyId>) -> Result<Markup, Problem> {
    let (request, context, id) = (&request, &request.context, *id);
    let Query { show: tab, cursor, from, to, year } = request.fields.parse()?;
    let party = parties::get(&context.db, id).await?;
    let wallets = books::wallets_as_of(context, id, Day(context.today())).await?;
    let heading = Heading {
        title: &party.name,
        beside: super::parties::status(request, &party),
        below: html! {
            code.id { (id) } " · Pays with " code.id { (party.payment_reference) }
            @for (page, name) in [("deposits", "Deposits"), ("payout-accounts", "Payout accounts"), ("corrections", "Corrections")] {
                " · " a href={ "/console/" (page) "?party_id=" (id) } { (name) }
            }
            (audit_log::link(request, id))
        },
        actions: html! {
            @if party.erased_at.is_none() {
                (party_actions::buttons(request, &party))
                (request.form(&deposits::ENTER, id, &party.name)
                    .value_if("currency", wallets.iter().map(|wallet| wallet.currency).exactly_one().ok()))
            }
        },
    };
    let paging = Paging { limit: Limit::default(), cursor: cursor.clone() };
    let content = html! {
        (Concerns::of(request, [id]).await?.banner(id, "This party"))
        div.figures {
            @for wallet in &wallets {
                (format::figure("Available", format::money(wallet.available), "To bid or withdraw"))
                (format::figure("Held", format::money(wallet.held), "By accepted bids"))
                @if wallet.debt.minor > 0 {
                    (format::figure("Debt", format::alarming(wallet.debt), "Owed to the platform"))
                }
            }
        }
        (request.tabs_at("show", tab.into(), <Tab as strum::VariantNames>::VARIANTS))
        @match tab {
            Tab::Statement => (party_statement::show(request, id, StatementQuery { from, to, cursor, ..StatementQuery::default() }).await?),
            Tab::Investments => (portfolio::investments(request, id, paging).await?),
            Tab::Bids => (bids(request, id, cursor).await?),
            Tab::AutoInvest => (portfolio::autoinvest_rules(request, id, paging).await?),
            Tab::Listings => (listings(request, id, cursor).await?),
            Tab::Withdrawals => (withdrawals::list(request, Some(id), None, &cursor).await?),
            Tab::Tax => (portfolio::tax(request, id, year).await?),
            Tab::Profile => (profile(request, &party)),
            Tab::History => (history::of_party(request, id, cursor).await?),
        }
    };
    Ok(request.page(heading, content))
}

fn profile(request: &StaffRequest, party: &Profile) -> Markup {
    html! {
        section.card.padded.narrow {
            (format::facts([
                ("External id", format::or_dash(party.external_id.as_ref().map(|id| html! { bdi { (id) } }))),
                ("Kind", format::or_dash(party.kind.as_ref().map(format::words))),
                ("Country", format::or_dash(party.country.as_ref().map(format::api_name))),
                ("Verified until", format::or_dash(party.verified_until.map(|time| request.time(time)))),
                ("Tax withheld", html! { (party.withholding_rate.normalized()) "%" }),
                ("Joined", request.time(party.created_at)),
            ]))
            @if let Some(metadata) = party.metadata.as_ref().and_then(format::metadata) { pre { (metadata) } }
        }
        @if party.erased_at.is_none() { div { (request.form(&party_actions::ERASE, party.id, &party.name)) } }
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
