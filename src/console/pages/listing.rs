//! One listing: its funding curve, its terms, its bids and, once it is disbursed, its schedule.

use actix_web::{
    get,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{TabQuery, audit_log, bids, listing_actions};
use crate::{
    console::{
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    ids::ListingId,
    listings::{self, Browse, Details, Listing, ListingView, Status, store},
    loans,
    web::Problem,
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(show_listing);
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tab {
    #[default]
    Bids,
    Schedule,
    History,
}

#[get("/listings/{id}")]
async fn show_listing(request: StaffRequest, id: Path<ListingId>) -> Result<Markup, Problem> {
    let choice = request.fields.parse()?;
    let listing = store::get(&request.context.db, *id, &request.caller()).await?;
    let heading = Heading {
        title: &listing.terms.title,
        beside: html! {
            (format::badge(&listing.status))
            @if let Some(grade) = &listing.grade { span.badge { "Grade " (grade) } }
        },
        below: html! {
            (PartyNames::of(&request, [listing.borrower_id]).await?.link(listing.borrower_id))
            " · " code.id { (listing.id) } (audit_log::link(&request, listing.id))
        },
        actions: html! { (super::market::link(&listing)) (listing_actions::buttons(&request, &listing)) },
    };
    let content = match listing.approved_at {
        None => before_approval(&request, &listing).await?,
        Some(_) => after_approval(&request, &listing, choice).await?,
    };
    Ok(request.page(heading, content))
}

/// What a reviewer needs: the request, and the borrower's record.
async fn before_approval(request: &StaffRequest, listing: &Listing) -> Result<Markup, Problem> {
    let view = ListingView::in_full(listing);
    let browse = Browse { borrower_id: Some(listing.borrower_id), ..Browse::default() };
    let mut others = listings::browse(&request.context, &request.caller(), browse).await?.data;
    others.retain(|other| other.id != listing.id);
    let details = Details::of(&request.context.db, listing.id).await?;
    Ok(html! {
        @if let Some(reason) = &view.decline_reason { p.banner.bad { "Declined: " bdi { (reason) } } }
        div.figures {
            (format::figure("Amount", format::money(view.amount), html! { "Drafted " (request.time(view.created_at)) }))
            (rate(&view))
        }
        section.card.padded { h2 { "Terms" } (borrowers_terms(request, &view)) }
        @if details.description.is_some() || !details.documents.is_empty() {
            section.card.padded {
                h2 { "What investors will read" }
                @for line in details.description.iter().flat_map(|text| text.lines()) { p dir="auto" { (line) } }
                @for document in &details.documents {
                    p { a href=(document.url.as_str()) rel="noreferrer" { bdi { (document.title.as_str()) } } }
                }
            }
        }
        h2 { "The borrower's other listings" }
        (super::listings::table(request, &others).await?)
    })
}

async fn after_approval(
    request: &StaffRequest,
    listing: &Listing,
    choice: TabQuery<Tab>,
) -> Result<Markup, Problem> {
    let (id, view) = (listing.id, ListingView::in_full(listing));
    let read = bids::read(request, id).await?;
    let is_loan = matches!(listing.status, Status::Repaying | Status::Repaid | Status::WrittenOff);
    Ok(html! {
        div.figures {
            (format::figure("Raised", format::money(view.raised), format::progress(view.raised.minor, view.amount.minor)))
            @if is_loan { (loan_figures(request, id).await?) } @else {
                (format::figure("Remaining", format::money(view.remaining), format!("of {}", format::money_text(view.amount))))
            }
            (rate(&view))
        }
        div.split {
            section.card.padded { h2 { "Funding" } (bids::funding(request, listing, &read)) }
            section.card.padded { h2 { "Terms" } div { (borrowers_terms(request, &view)) (platforms_terms(&view)) } }
        }
        @if is_loan { (request.tabs("show", "bids", &["bids", "schedule", "history"])) } @else { (request.tabs("show", "bids", &["bids", "history"])) }
        @match choice.show {
            Tab::Bids => (bids::list(request, listing, read, &choice.cursor).await?),
            Tab::History => (super::history::of_listing(request, id, choice.cursor).await?),
            Tab::Schedule => (schedule(request, id).await?),
        }
    })
}

fn rate(view: &ListingView) -> Markup {
    let term = format::count(view.term_months.into(), "month");
    let repayment = format::words(&view.repayment).to_lowercase();
    format::figure("Rate", format!("{}%", view.annual_rate), format!("{term}, {repayment}"))
}

fn borrowers_terms(request: &StaffRequest, view: &ListingView) -> Markup {
    let each_investor = html! {
        @if view.one_bid_per_investor { "One bid" } @else { "Many bids" }
        @if let Some(most) = view.max_per_investor { ", up to " (format::money(most)) }
    };
    format::facts([
        ("Opens", view.opens_at.map_or(html! { "On approval" }, |time| request.time(time))),
        ("Closes", format::or_dash(view.closes_at.map(|time| request.time(time)))),
        ("Minimum funding", format::money(view.min_funding)),
        ("Minimum bid", format::money(view.min_bid)),
        ("Bid step", format::money(view.bid_step)),
        ("Each investor", each_investor),
    ])
}

fn platforms_terms(view: &ListingView) -> Markup {
    let reflection = match i64::from(view.reflection_seconds) {
        0 => "None".into(),
        seconds if seconds % 86_400 == 0 => format::count(seconds / 86_400, "day"),
        seconds => format::count(seconds, "second"),
    };
    format::facts([
        ("Reflection period", html! { (reflection) }),
        ("Origination fee", html! { (view.origination_fee) "%" }),
        ("Servicing fee", html! { (view.servicing_fee) "%" }),
        ("Share for manual bids", html! { (view.manual_share) "%" }),
        ("Tickets", html! { @if view.requires_ticket { "Needed" } @else { "Not needed" } }),
    ])
}

async fn loan_figures(request: &StaffRequest, id: ListingId) -> Result<Markup, Problem> {
    let loan = loans::view::get(&request.context, &request.caller(), id).await?;
    let standing = html! {
        @match loan.next_due_on {
            Some(_) if loan.days_past_due > 0 => span.bad { (format::count(loan.days_past_due.into(), "day")) " late" },
            Some(date) => { "Next due " (format::date(date)) },
            None => {},
        }
    };
    Ok(html! {
        (format::figure("Principal outstanding", format::money(loan.principal_outstanding), format!("{} with interest", format::money_text(loan.owed))))
        (format::figure("Arrears", format::money(loan.arrears), standing))
    })
}

async fn schedule(request: &StaffRequest, id: ListingId) -> Result<Markup, Problem> {
    let schedule = loans::schedule_view::get(&request.context, &request.caller(), id).await?;
    let columns =
        ["Due", "Status", "#Payment", "#Principal", "#Interest", "#Still owed", "Paid on"];
    Ok(format::table(columns, &schedule.instalments, "No instalments.", |instalment| {
        [
            format::date(instalment.due_on),
            format::badge(&instalment.status),
            format::money(instalment.payment),
            format::money(instalment.principal),
            format::money(instalment.interest),
            format::money(instalment.owed),
            format::or_dash(instalment.paid_on.map(format::date)),
        ]
    }))
}
