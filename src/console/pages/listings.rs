//! Lists of listings: the review queue, all of them, and the loans that they became.

use actix_web::{get, web::ServiceConfig};
use foldhash::HashMap;
use maud::{Markup, html};

use super::listing_actions::{APPROVE, DECLINE, about};
use crate::{
    console::{
        layout::Heading,
        show::{self, Names},
        visit::Visit,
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
async fn review_queue(visit: Visit) -> Result<Markup, Problem> {
    let Paging { limit, cursor } = visit.fields.parse()?;
    let browse = Browse {
        status: vec![Status::InReview],
        sort: Sort::Oldest,
        limit,
        cursor,
        ..Browse::default()
    };
    let page = listings::browse(&visit.context, &visit.caller(), browse).await?;
    let names = Names::of(&visit, page.data.iter().map(|listing| listing.borrower_id)).await?;
    let columns = ["Listing", "#Amount", "#Rate", "Term", "Created", ""];
    let table = show::table(columns, &page.data, "Nothing is waiting for review.", |listing| {
        [
            title_and_borrower(listing, &names),
            amount(listing),
            html! { (listing.terms.annual_rate) "%" },
            html! { (show::count(listing.terms.term_months.into(), "month")) small { (show::words(&listing.terms.repayment)) } },
            visit.time(listing.created_at),
            html! { div.actions { @for action in [&DECLINE, &APPROVE] { (visit.button(action, listing.id, &about(listing))) } } },
        ]
    });
    let heading =
        Heading::new("Review queue", "Listings that borrowers have submitted, oldest first.");
    Ok(visit.page(heading, html! { (table) (visit.pager(&page)) }))
}

#[get("/listings")]
async fn all_listings(visit: Visit) -> Result<Markup, Problem> {
    let page = listings::browse(&visit.context, &visit.caller(), visit.fields.parse()?).await?;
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
        (visit.tabs("status", "", &statuses))
        (table(&visit, &page.data).await?)
        (visit.pager(&page))
    };
    Ok(visit.page(Heading::new("Listings", "Newest first."), content))
}

pub async fn table(visit: &Visit, listings: &[Listing]) -> sqlx::Result<Markup> {
    let names = Names::of(visit, listings.iter().map(|listing| listing.borrower_id)).await?;
    let columns = ["Listing", "Status", "Grade", "#Amount", "Raised", "#Rate", "#Term", "Closes"];
    Ok(show::table(columns, listings, "No listings.", |listing| {
        [
            title_and_borrower(listing, &names),
            show::badge(&listing.status),
            show::or_dash(listing.grade.as_ref().map(ToString::to_string)),
            amount(listing),
            show::progress(listing.raised, listing.terms.rules.amount),
            html! { (listing.terms.annual_rate) "%" },
            html! { (show::count(listing.terms.term_months.into(), "month")) },
            show::or_dash(listing.terms.closes_at.map(|time| visit.time(time))),
        ]
    }))
}

#[get("/loans")]
async fn loans_by_due_date(visit: Visit) -> Result<Markup, Problem> {
    let Paging { limit, cursor } = visit.fields.parse()?;
    let page =
        list::by_due_date(&visit.context, LoanFilter { limit, cursor, ..LoanFilter::default() })
            .await?;
    let listings =
        store::find_all(&visit.context.db, &column(&page.data, |loan| loan.listing_id)).await?;
    let names = Names::of(&visit, listings.iter().map(|listing| listing.borrower_id)).await?;
    let listings: HashMap<_, _> = listings.iter().map(|listing| (listing.id, listing)).collect();
    let columns =
        ["Loan", "#Outstanding", "Principal repaid", "Next due", "#Next payment", "#Arrears"];
    let table = show::table(columns, &page.data, "No loan is being repaid.", |loan| {
        [
            show::or_dash(
                listings.get(&loan.listing_id).map(|listing| title_and_borrower(listing, &names)),
            ),
            show::money(loan.principal_outstanding),
            show::progress(loan.principal_paid.minor, loan.principal.minor),
            html! {
                (show::or_dash(loan.next_due_on.map(show::date)))
                @if loan.days_past_due > 0 { small.bad { (show::count(loan.days_past_due.into(), "day")) " late" } }
            },
            show::or_dash(loan.next_payment.map(show::money)),
            show::or_dash(
                (loan.arrears.minor > 0)
                    .then(|| html! { span.bad { (show::money(loan.arrears)) } }),
            ),
        ]
    });
    let heading = Heading::new("Loans", "Those being repaid, the longest overdue first.");
    Ok(visit.page(heading, html! { (table) (visit.pager(&page)) }))
}

fn title_and_borrower(listing: &Listing, names: &Names) -> Markup {
    html! {
        (show::listing_link(listing.id, &listing.terms.title))
        small { (names.link(listing.borrower_id)) }
    }
}

fn amount(listing: &Listing) -> Markup {
    show::money(listing.terms.currency.money(listing.terms.rules.amount))
}
