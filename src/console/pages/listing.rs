//! One listing: its funding curve, its terms, its bids and, once it is paid out, its schedule.

use actix_web::{
    get,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{Choice, audit_log, bids, listing_actions};
use crate::{
    console::{
        layout::Heading,
        show::{self, Names},
        visit::Visit,
    },
    ids::ListingId,
    listings::{self, Browse, Listing, ListingView, Status, store},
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
}

#[get("/listings/{id}")]
async fn show_listing(visit: Visit, id: Path<ListingId>) -> Result<Markup, Problem> {
    let choice = visit.fields.parse()?;
    let listing = store::get(&visit.context.db, *id, &visit.caller()).await?;
    let heading = Heading {
        title: &listing.terms.title,
        beside: html! {
            (show::badge(&listing.status))
            @if let Some(grade) = &listing.grade { span.badge { "Grade " (grade) } }
        },
        below: html! {
            (Names::of(&visit, [listing.borrower_id]).await?.link(listing.borrower_id))
            " · " code.id { (listing.id) } (audit_log::link(&visit, listing.id))
        },
        actions: listing_actions::buttons(&visit, &listing),
    };
    let content = match listing.approved_at {
        None => before_approval(&visit, &listing).await?,
        Some(_) => after_approval(&visit, &listing, choice).await?,
    };
    Ok(visit.page(heading, content))
}

/// What a reviewer needs: the request, and the borrower's record.
async fn before_approval(visit: &Visit, listing: &Listing) -> Result<Markup, Problem> {
    let view = ListingView::in_full(listing);
    let browse = Browse { borrower_id: Some(listing.borrower_id), ..Browse::default() };
    let mut others = listings::browse(&visit.context, &visit.caller(), browse).await?.data;
    others.retain(|other| other.id != listing.id);
    Ok(html! {
        @if let Some(reason) = &view.decline_reason { p.banner.bad { "Declined: " bdi { (reason) } } }
        div.figures {
            (show::figure("Amount", show::money(view.amount), html! { "Drafted " (visit.time(view.created_at)) }))
            (rate(&view))
        }
        section.card.padded { h2 { "Terms" } (borrowers_terms(visit, &view)) }
        h2 { "The borrower's other listings" }
        (super::listings::table(visit, &others).await?)
    })
}

async fn after_approval(
    visit: &Visit,
    listing: &Listing,
    choice: Choice<Tab>,
) -> Result<Markup, Problem> {
    let (id, view) = (listing.id, ListingView::in_full(listing));
    let read = bids::read(visit, id).await?;
    let is_loan = matches!(listing.status, Status::Repaying | Status::Repaid | Status::WrittenOff);
    Ok(html! {
        div.figures {
            (show::figure("Raised", show::money(view.raised), show::progress(view.raised.minor, view.amount.minor)))
            @if is_loan { (loan_figures(visit, id).await?) } @else {
                (show::figure("Remaining", show::money(view.remaining), format!("of {}", show::money_text(view.amount))))
            }
            (rate(&view))
        }
        div.split {
            section.card.padded { h2 { "Funding" } (bids::funding(visit, listing, &read)) }
            section.card.padded { h2 { "Terms" } div { (borrowers_terms(visit, &view)) (platforms_terms(&view)) } }
        }
        @if is_loan { (visit.tabs("show", "bids", &["bids", "schedule"])) } @else { h2 { "Bids" } }
        @match choice.show {
            Tab::Bids => (bids::list(visit, listing, read, &choice.cursor).await?),
            Tab::Schedule => (schedule(visit, id).await?),
        }
    })
}

fn rate(view: &ListingView) -> Markup {
    let term = show::count(view.term_months.into(), "month");
    let repayment = show::words(&view.repayment).to_lowercase();
    show::figure("Rate", format!("{}%", view.annual_rate), format!("{term}, {repayment}"))
}

fn borrowers_terms(visit: &Visit, view: &ListingView) -> Markup {
    let each_investor = html! {
        @if view.one_bid_per_investor { "One bid" } @else { "Many bids" }
        @if let Some(most) = view.max_per_investor { ", up to " (show::money(most)) }
    };
    show::facts([
        ("Opens", view.opens_at.map_or(html! { "On approval" }, |time| visit.time(time))),
        ("Closes", show::or_dash(view.closes_at.map(|time| visit.time(time)))),
        ("Minimum funding", show::money(view.min_funding)),
        ("Minimum bid", show::money(view.min_bid)),
        ("Bid step", show::money(view.bid_step)),
        ("Each investor", each_investor),
    ])
}

fn platforms_terms(view: &ListingView) -> Markup {
    let reflection = match i64::from(view.reflection_seconds) {
        0 => "None".into(),
        seconds if seconds % 86_400 == 0 => show::count(seconds / 86_400, "day"),
        seconds => show::count(seconds, "second"),
    };
    show::facts([
        ("Reflection period", html! { (reflection) }),
        ("Origination fee", html! { (view.origination_fee) "%" }),
        ("Servicing fee", html! { (view.servicing_fee) "%" }),
        ("Share for manual bids", html! { (view.manual_share) "%" }),
        ("Tickets", html! { @if view.requires_ticket { "Needed" } @else { "Not needed" } }),
    ])
}

async fn loan_figures(visit: &Visit, id: ListingId) -> Result<Markup, Problem> {
    let loan = loans::view::get(&visit.context, &visit.caller(), id).await?;
    let standing = html! {
        @match loan.next_due_on {
            Some(_) if loan.days_past_due > 0 => span.bad { (show::count(loan.days_past_due.into(), "day")) " late" },
            Some(date) => { "Next due " (show::date(date)) },
            None => {},
        }
    };
    Ok(html! {
        (show::figure("Principal outstanding", show::money(loan.principal_outstanding), format!("{} with interest", show::money_text(loan.owed))))
        (show::figure("Arrears", show::money(loan.arrears), standing))
    })
}

async fn schedule(visit: &Visit, id: ListingId) -> Result<Markup, Problem> {
    let schedule = loans::schedule_view::get(&visit.context, &visit.caller(), id).await?;
    let columns =
        ["Due", "Status", "#Payment", "#Principal", "#Interest", "#Still owed", "Paid on"];
    Ok(show::table(columns, &schedule.instalments, "No instalments.", |instalment| {
        [
            show::date(instalment.due_on),
            show::badge(&instalment.status),
            show::money(instalment.payment),
            show::money(instalment.principal),
            show::money(instalment.interest),
            show::money(instalment.owed),
            show::or_dash(instalment.paid_on.map(show::date)),
        ]
    }))
}
