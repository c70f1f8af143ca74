//! Entries of the audit log as a table, and the history of one thing for its own page.

use std::fmt::Display;

use foldhash::HashMap;
use itertools::Itertools;
use maud::{Markup, html};

use crate::{
    console::{
        action_names,
        format::{self, PartyNames},
        request::StaffRequest,
    },
    finance::audit_log::{self, Entry, Filter},
    ids::{ListingId, PartyId},
    listings::store,
    web::{Cursor, Problem},
};

/// What staff did to a party, its money or its payout accounts. Operators may see it too.
pub async fn of_party(
    request: &StaffRequest,
    party: PartyId,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    paged(request, &Filter { party_id: Some(party), cursor, ..Filter::default() }).await
}

/// What staff did to a listing, its loan or its repayments. Operators may see it too.
pub async fn of_listing(
    request: &StaffRequest,
    listing: ListingId,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    paged(request, &Filter { listing_id: Some(listing), cursor, ..Filter::default() }).await
}

/// A section with the latest entries about anything else that has an id.
pub async fn section(request: &StaffRequest, id: impl Display) -> Result<Markup, Problem> {
    let subject = id.to_string().parse().map_err(Problem::internal)?;
    let filter = Filter { subject: Some(subject), ..Filter::default() };
    let entries = audit_log::list(&request.context, &filter).await?.data;
    Ok(html! { @if !entries.is_empty() { h2 { "History" } (table(request, &entries).await?) } })
}

pub async fn paged(request: &StaffRequest, filter: &Filter) -> Result<Markup, Problem> {
    let page = audit_log::list(&request.context, filter).await?;
    Ok(html! { (table(request, &page.data).await?) (request.pager(&page)) })
}

async fn table(request: &StaffRequest, entries: &[Entry]) -> Result<Markup, Problem> {
    let ids = entries.iter().filter_map(|entry| entry.subject.parse().ok()).collect_vec();
    let listings = store::find_all(&request.context.db, &ids).await?;
    let listings: HashMap<_, _> = listings.iter().map(|listing| (listing.id, listing)).collect();
    let listing = |entry: &Entry| listings.get(&entry.subject.parse::<ListingId>().ok()?).copied();
    let party = |entry: &Entry| {
        (entry.party_id.or(entry.subject.parse().ok()))
            .or(listing(entry).map(|listing| listing.borrower_id))
    };
    let names = PartyNames::of(request, entries.iter().filter_map(party)).await?;
    let columns = ["What", "Whose", "#Amount", "Why", "Who and when"];
    Ok(format::table(columns, entries, "No entries.", |entry| {
        let detail =
            (listing(entry).map(|listing| listing.terms.title.clone())).or_else(|| detail(entry));
        [
            html! {
                @let action = action_names::describe(&entry.action);
                @match address(request, entry) { Some(address) => a href=(address) { (action) }, None => (action) }
                @if let Some(detail) = detail { small { bdi { (detail) } } }
            },
            html! { @if let Some(party) = party(entry) { (names.link(party)) } },
            html! { @if let Some(amount) = entry.amount { (format::money(amount)) } },
            html! { @if let Some(reason) = &entry.reason { bdi { (reason) } } },
            html! { bdi { (entry.actor) } small { (request.time(entry.at)) } },
        ]
    }))
}

/// The page that shows what the entry is about.
fn address(
    request: &StaffRequest,
    Entry { action, subject, party_id, .. }: &Entry,
) -> Option<String> {
    let page = match action.split_once('.')? {
        ("bank_account" | "statement_layout", _) => "bank-accounts".into(),
        ("correction", _) => format!("corrections?party_id={}", (*party_id)?),
        ("payout_account", _) => format!("payout-accounts?party_id={}", (*party_id)?),
        ("day", _) => format!("trial-balance?as_of={subject}"),
        ("statement", "import") => format!("statements/{}", subject.rsplit(' ').next()?),
        _ => return request.address_of(subject),
    };
    Some(format!("/console/{page}"))
}

/// The bank's reference or the kind of correction, or else the subject, unless that is only an id.
fn detail(entry: &Entry) -> Option<String> {
    let is_id = |text: &str| text.get(3..4) == Some("_") && !text.contains(' ');
    match entry.reference.as_deref() {
        Some(kind) if entry.action == "correction.post" => Some(format::words(&kind)),
        Some(reference) => (!is_id(reference)).then(|| reference.into()),
        None if entry.action == "statement.import" || is_id(&entry.subject) => None,
        None => Some(format::sentence(&entry.subject)),
    }
}
