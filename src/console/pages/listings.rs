//! Lists of listings: the review queue, all of them, and the loans that they became.

use actix_web::{get, web::ServiceConfig};
use foldhash::HashMap;
use maud::{Markup, html};

use super::listing_actions::{APPROVE, DECLINE, about};
use crate::{
    console::{
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    infra::postgres::column,
    listings::{self, Browse, Listing, Sort, Status, store},
    loans::list::{self, LoanFilter},
    web::{Paging, Problem},
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((review_queue, all_listings, loans_by_due_date));
}

#[get("/review")]
async fn review_queue(request: StaffRequest) -> Result<Markup, Problem> {
    let Paging { limit, cursor } = request.fields.parse()?;
    let browse = Browse {
        status: vec![Status::InReview],
        sort: Sort::Oldest,
        limit,
        cursor,
        ..Browse::default()
    };
    let page = listings::browse(&request.context, &request.caller(), browse).await?;
    let names =
        PartyNames::of(&request, page.data.iter().map(|listing| listing.borrower_id)).await?;
    let columns = ["Listing", "#Amount", "#Rate", "Term", "Created", ""];
    let table = format::table(columns, &page.data, "Nothing is waiting for review.", |listing| {
        [
            title_and_borrower(listing, &names),
            amount(listing),
            html! { (listing.terms.annual_rate) "%" },
            html! { (format::count(listing.terms.term_months.into(), "month")) small { (format::words(&listing.terms.repayment)) } },
            request.time(listing.created_at),
            html! { div.actions { @for action in [&DECLINE, &APPROVE] { (request.button(action, listing.id, &about(listing))) } } },
        ]
    });
    let heading =
        Heading::new("Review queue", "Listings that borrowers have submitted, oldest first.");
    Ok(request.page(heading, html! { (table) (request.pager(&page)) }))
}

#[get("/listings")]
async fn all_listings(request: StaffRequest) -> Result<Markup, Problem> {
    let page =
        listings::browse(&request.context, &request.caller(), request.fields.parse()?).await?;
    let statuses = [
        "",
        "open",
        "funded",
        "scheduled",
        "repaying",
        "repaid",
        "written_off",
        "expired",
        "cancelled",
        "declined",
        "draft",
    ];
    let content = html! {
        (request.tabs("status", "", &statuses))
        (table(&request, &page.data).await?)
        (request.pager(&page))
    };
    Ok(request.page(Heading::new("Listings", "Newest first."), content))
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

#[get("/loans")]
async fn loans_by_due_date(request: StaffRequest) -> Result<Markup, Problem> {
    let Paging { limit, cursor } = request.fields.parse()?;
    let page =
        list::by_due_date(&request.context, LoanFilter { limit, cursor, ..LoanFilter::default() })
            .await?;
    let listings =
        store::find_all(&request.context.db, &column(&page.data, |loan| loan.listing_id)).await?;
    let names =
        PartyNames::of(&request, listings.iter().map(|listing| listing.borrower_id)).await?;
    let listings: HashMap<_, _> = listings.iter().map(|listing| (listing.id, listing)).collect();
    let columns =
        ["Loan", "#Outstanding", "Principal repaid", "Next due", "#Next payment", "#Arrears"];
    let table = format::table(columns, &page.data, "No loan is being repaid.", |loan| {
        [
            format::or_dash(
                listings.get(&loan.listing_id).map(|listing| title_and_borrower(listing, &names)),
            ),
            format::money(loan.principal_outstanding),
            format::progress(loan.principal_paid.minor, loan.principal.minor),
            html! {
                (format::or_dash(loan.next_due_on.map(format::date)))
                @if loan.days_past_due > 0 { small.bad { (format::count(loan.days_past_due.into(), "day")) " late" } }
            },
            format::or_dash(loan.next_payment.map(format::money)),
            format::or_dash(
                (loan.arrears.minor > 0)
                    .then(|| html! { span.bad { (format::money(loan.arrears)) } }),
            ),
        ]
    });
    let heading = Heading::new("Loans", "Those being repaid, the longest overdue first.");
    Ok(request.page(heading, html! { (table) (request.pager(&page)) }))
}

fn title_and_borrower(listing: &Listing, names: &PartyNames) -> Markup {
    html! {
        (format::listing_link(listing.id, &listing.terms.title))
        small { (names.link(listing.borrower_id)) }
    }
}

fn amount(listing: &Listing) -> Markup {
    format::money(listing.terms.currency.money(listing.terms.rules.amount))
}
