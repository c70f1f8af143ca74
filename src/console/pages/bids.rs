//! A listing's bids, as a curve and as a list.

use std::cmp::Reverse;

use maud::{Markup, html};

use crate::{
    bids::{self, Bid, BidView},
    console::{
        curve::Curve,
        format::{self, PartyNames},
        request::StaffRequest,
    },
    ids::ListingId,
    listings::Listing,
    web::{Cursor, Limit, Page, Problem},
};

/// Bids have no index by time, so a page reads no more than this many. Their ids are hashes, which
/// makes the first of them by id a random sample.
const MOST_BIDS_READ: usize = 2_000;

/// Reads one more than `MOST_BIDS_READ`, to learn whether the listing has more.
pub async fn read(request: &StaffRequest, listing: ListingId) -> sqlx::Result<Vec<Bid>> {
    bids::store::of_listing(&request.context.db, listing, i64::MIN, MOST_BIDS_READ as i64 + 1).await
}

pub fn funding(request: &StaffRequest, listing: &Listing, read: &[Bid]) -> Markup {
    use bids::Status::{Accepted, Invested, Released};
    let is_sample = read.len() > MOST_BIDS_READ;
    let counted: Vec<_> = (read.iter().take(MOST_BIDS_READ))
        .filter(|bid| matches!(bid.status, Accepted | Invested | Released))
        .map(|bid| (bid.placement.created_at, bid.placement.amount))
        .collect();
    let total =
        if is_sample { listing.raised } else { counted.iter().map(|(_, amount)| amount).sum() };
    let opened = listing.terms.opens_at.unwrap_or(listing.created_at);
    html! {
        @match Curve::new(opened, counted, total).filter(|_| total > 0) {
            Some(curve) => {
                (curve.draw(listing, request.context.clock.calendar().zone_at(listing.created_at)))
                @if is_sample {
                    small { "Its shape is estimated from " (format::number(MOST_BIDS_READ)) " bids, taken at random. Its end is exact." }
                }
            },
            None => p.empty { "Nothing is raised." },
        }
    }
}

/// Newest first if `read` is all of them, and otherwise by id.
pub async fn list(
    request: &StaffRequest,
    listing: &Listing,
    mut read: Vec<Bid>,
    cursor: &Option<Cursor>,
) -> Result<Markup, Problem> {
    let (limit, is_all) = (Limit::default(), read.len() <= MOST_BIDS_READ);
    let key = |bid: &Bid| (bid.placement.created_at, bid.placement.id.suffix);
    let last_seen = Cursor::time_and_id(cursor)?;
    if is_all {
        read.retain(|bid| last_seen.is_none_or(|seen| key(bid) < seen));
        read.sort_unstable_by_key(|bid| Reverse(key(bid)));
    } else if let Some((_, suffix)) = last_seen {
        read = bids::store::of_listing(
            &request.context.db,
            listing.id,
            suffix.saturating_add(1),
            limit.to_fetch(),
        )
        .await?;
    }
    let page = Page::of(read, limit, key).map(BidView::from);
    let names = PartyNames::of(request, page.data.iter().map(|bid| bid.investor_id)).await?;
    let rows: Vec<_> = page.data.iter().map(|bid| (names.link(bid.investor_id), bid)).collect();
    Ok(html! {
        (table(request, "Investor", &rows))
        @if !is_all { small { "A listing with over " (format::number(MOST_BIDS_READ)) " bids lists them by id, not by time." } }
        (request.pager(&page))
    })
}

/// Each bid comes with its cell of the first column.
pub fn table(request: &StaffRequest, first_column: &str, rows: &[(Markup, &BidView)]) -> Markup {
    format::table(
        [first_column, "#Amount", "Status", "Placed", "Id"],
        rows,
        "No bids.",
        |(first_cell, bid)| {
            [
                first_cell.clone(),
                format::money(bid.amount),
                html! { (format::badge(&bid.status)) @if let Some(reason) = &bid.reason { small { (format::words(reason)) } } },
                request.time(bid.created_at),
                html! { code { a href={ "/console/bids/" (bid.id) } { (bid.id) } } },
            ]
        },
    )
}
