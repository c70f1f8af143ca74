//! All listings, by status and by the words in them.

use actix_web::{get, web::ServiceConfig};
use maud::{Markup, html};

use crate::{
    console::{
        action::Field,
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    listings::{self, Listing},
    web::Problem,
};

const STATUSES: &[&str] = &[
    "",
    "draft",
    "in_review",
    "scheduled",
    "open",
    "funded",
    "repaying",
    "repaid",
    "written_off",
    "expired",
    "cancelled",
    "declined",
];

const FILTERS: &[Field] = &[
    Field::optional("q", "With the words", ""),
    Field::optional("grade", "Grade", ""),
    Field::optional("currency", "Currency", "").currency(),
    Field::optional("sort", "Order", "").one_of(&[
        ("", "Newest first"),
        ("oldest", "Oldest first"),
        ("closing_soonest", "Closing soonest"),
        ("highest_rate", "Highest rate"),
        ("lowest_rate", "Lowest rate"),
    ]),
];

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(all_listings);
}

#[get("/listings")]
async fn all_listings(request: StaffRequest) -> Result<Markup, Problem> {
    let page =
        listings::browse(&request.context, &request.caller(), request.read(FILTERS)?).await?;
    let content = html! {
        (request.tabs("status", "", STATUSES))
        (request.filters(FILTERS))
        (table(&request, &page.data).await?)
        (request.pager(&page))
    };
    let heading =
        Heading::new("Listings", "To draft one for a borrower, open the borrower's page.");
    Ok(request.page(heading, content))
}

pub async fn table(request: &StaffRequest, listings: &[Listing]) -> sqlx::Result<Markup> {
    let names = PartyNames::of(request, listings.iter().map(|listing| listing.borrower_id)).await?;
    let columns = ["Listing", "Status", "Grade", "#Amount", "Raised", "#Rate", "#Term", "Closes"];
    Ok(format::table(columns, listings, "No listings.", |listing| {
        [
            title_and_borrower(listing, &names),
            format::badge(&listing.status),
            format::or_dash(listing.grade.as_ref().map(ToString::to_string)),
            amount(listing),
            format::progress(listing.raised, listing.terms.rules.amount),
            html! { (listing.terms.annual_rate) "%" },
            html! { (format::count(listing.terms.term_months.into(), "month")) },
            format::or_dash(listing.terms.closes_at.map(|time| request.time(time))),
        ]
    }))
}

pub fn title_and_borrower(listing: &Listing, names: &PartyNames) -> Markup {
    html! {
        (format::listing_link(listing.id, &listing.terms.title))
        small { (names.link(listing.borrower_id)) }
    }
}

pub fn amount(listing: &Listing) -> Markup {
    format::money(listing.terms.currency.money(listing.terms.rules.amount))
}
