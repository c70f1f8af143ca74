//! One listing, from its draft to the end of its loan.

use actix_web::{
    get,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    audit_log, bids, concerns::Concerns, history, listing_actions, listing_details, loan,
    loan_actions,
};
use crate::{
    clock::Day,
    console::{
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
        terms,
    },
    ids::ListingId,
    listings::{self, Browse, Listing, Status, store},
    loans::{self, preview},
    web::{Cursor, Problem},
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(show_listing);
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    show: Option<Tab>,
    cursor: Option<Cursor>,
    /// The day of a payoff quote.
    on: Option<Day>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum Tab {
    Schedule,
    Repayments,
    Investors,
    Payoff,
    Bids,
    Description,
    OtherListings,
    History,
}

impl Tab {
    /// The first is the default.
    fn all_of(listing: &Listing) -> &'static [Self] {
        use Tab::*;
        match listing.status {
            Status::Repaying => {
                &[Schedule, Repayments, Investors, Payoff, Bids, Description, History]
            }
            Status::Repaid | Status::WrittenOff => {
                &[Schedule, Repayments, Investors, Bids, Description, History]
            }
            _ if listing.approved_at.is_some() => &[Bids, Description, History],
            _ => &[Description, Schedule, OtherListings, History],
        }
    }
}

#[get("/listings/{id}")]
async fn show_listing(request: StaffRequest, id: Path<ListingId>) -> Result<Markup, Problem> {
    let (request, id, caller) = (&request, *id, request.caller());
    let Query { show, cursor, on } = request.fields.parse()?;
    let listing = &store::get(&request.context.db, id, &caller).await?;
    let concerns = &Concerns::of(request, [listing.borrower_id]).await?;
    let tabs = Tab::all_of(listing);
    // A form may have changed the status, and with it the tabs.
    let tab = show.filter(|tab| tabs.contains(tab)).unwrap_or(tabs[0]);
    let loan = match tabs.contains(&Tab::Repayments) {
        true => Some(loans::view::get(&request.context, &caller, id).await?),
        false => None,
    };
    let has_curve = listing.approved_at.is_some() && (loan.is_none() || tab == Tab::Bids);
    let read = if has_curve { bids::read(request, id).await? } else { Vec::new() };
    let (payout_banner, payout_button) = match listing.status {
        Status::Funded => listing_actions::payout(request, listing, concerns).await?,
        _ => Default::default(),
    };

    let heading = Heading {
        title: &listing.terms.title,
        beside: html! {
            (format::badge(&listing.status))
            @if let Some(loan) = loan.as_ref().filter(|loan| loan.status == Status::Repaying) { (format::badge(&loan.standing)) }
            @if let Some(grade) = &listing.grade { span.badge { "Grade " (grade) } }
        },
        below: html! {
            (PartyNames::of(request, [listing.borrower_id]).await?.link(listing.borrower_id))
            " · " code.id { (id) } (audit_log::link(request, id))
        },
        actions: html! {
            (super::market::link(listing))
            (listing_actions::buttons(request, listing, concerns)) (payout_button)
            @if let Some(loan) = &loan { (loan_actions::buttons(request, listing, loan).await?) }
        },
    };
    let funding = html! {
        div.split {
            section.card.padded { h2 { "Funding" } (bids::funding(request, listing, &read)) }
            section.card.padded { h2 { "Terms" } (terms::borrowers(request, listing)) }
        }
    };
    let names: Vec<&str> = tabs.iter().map(<&str>::from).collect();
    let content = html! {
        @if let Some(reason) = &listing.decline_reason { p.banner.bad { "Declined: " bdi { (reason) } } }
        (concerns.banner(listing.borrower_id, "The borrower"))
        (payout_banner)
        @match &loan {
            Some(loan) => (loan::summary(request, listing, loan)),
            None if has_curve => { (figures(listing)) (funding) },
            None => (application(request, listing, concerns)?),
        }
        (request.tabs_at("show", tab.into(), &names))
        @match tab {
            Tab::Schedule if loan.is_some() => (loan::schedule(request, id).await?),
            Tab::Schedule => (planned_schedule(request, listing)?),
            Tab::Repayments => (loan::repayments(request, listing, &cursor).await?),
            Tab::Investors => (loan::investors(request, listing, cursor).await?),
            Tab::Payoff => (loan::payoff(request, id, on).await?),
            Tab::Bids => { @if loan.is_some() { (funding) } (bids::list(request, listing, read, &cursor).await?) },
            Tab::Description => (listing_details::show(request, listing).await?),
            Tab::OtherListings => (other_listings(request, listing, cursor).await?),
            Tab::History => (history::of_listing(request, id, cursor).await?),
        }
    };
    Ok(request.page(heading, content))
}

fn figures(listing: &Listing) -> Markup {
    let (money, amount) = (|minor| listing.terms.currency.money(minor), listing.terms.rules.amount);
    let fees = format!("Servicing fee {}%", listing.servicing_fee);
    html! {
        div.figures {
            (format::figure("Raised", format::money(money(listing.raised)), format::progress(listing.raised, amount)))
            (format::figure("Remaining", format::money(money(listing.remaining())), format!("of {}", format::money_text(money(amount)))))
            (terms::rate(listing))
            (format::figure("Origination fee", format!("{}%", listing.origination_fee), fees))
        }
    }
}

/// What a reviewer needs: the request, its cost, and the borrower's record.
fn application(
    request: &StaffRequest,
    listing: &Listing,
    concerns: &Concerns,
) -> Result<Markup, Problem> {
    let (amount, record) = (listing.terms.rules.amount, concerns.record(listing.borrower_id));
    let preview = preview::of_listing(listing, amount, request.context.today())?;
    let first_payment = preview.instalments.first().map(|first| format::money(first.payment));
    let interest =
        format!("{} of interest in all", format::money_text(preview.cost.total_interest));
    let loans = |count: i64| html! { (format::number(count)) };
    Ok(html! {
        div.figures {
            (format::figure("Amount", format::money(preview.currency.money(amount)), html! { "Drafted " (request.time(listing.created_at)) }))
            (terms::rate(listing))
            (format::figure("First instalment", format::or_dash(first_payment), interest))
        }
        div.halves {
            section.card.padded { h2 { "Terms" } (terms::borrowers(request, listing)) }
            section.card.padded {
                h2 { "The borrower's loans" }
                (format::facts([
                    ("Being repaid", loans(record.repaying)),
                    ("Of those, late", loans(record.late)),
                    ("Repaid", loans(record.repaid)),
                    ("Written off", loans(record.written_off)),
                ]))
            }
        }
    })
}

fn planned_schedule(request: &StaffRequest, listing: &Listing) -> Result<Markup, Problem> {
    let preview =
        preview::of_listing(listing, listing.terms.rules.amount, request.context.today())?;
    let columns = ["Due", "#Payment", "#Principal", "#Interest", "#Principal left"];
    Ok(html! {
        p.muted { "If the whole amount were paid out today." }
        (format::table(columns, &preview.instalments, "No instalments.", |each| [
            format::date(each.due_on),
            format::money(each.payment),
            format::money(each.principal),
            format::money(each.interest),
            format::money(each.balance),
        ]))
    })
}

async fn other_listings(
    request: &StaffRequest,
    listing: &Listing,
    cursor: Option<Cursor>,
) -> Result<Markup, Problem> {
    let browse = Browse { borrower_id: Some(listing.borrower_id), cursor, ..Browse::default() };
    let mut page = listings::browse(&request.context, &request.caller(), browse).await?;
    page.data.retain(|other| other.id != listing.id);
    Ok(html! { (super::listings::table(request, &page.data).await?) (request.pager(&page)) })
}
