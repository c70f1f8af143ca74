//! The loans that are being repaid.

use actix_web::{get, web::ServiceConfig};
use foldhash::HashMap;
use maud::{Markup, html};

use super::listings::title_and_borrower;
use crate::{
    console::{
        action::Field,
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    infra::postgres::column,
    listings::store,
    loans::list,
    web::Problem,
};

const FILTERS: &[Field] = &[
    Field::optional("min_days_past_due", "Days late, at least", "").whole_number(),
    Field::optional("grade", "Grade at payout", ""),
];

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(loans_by_due_date);
}

#[get("/loans")]
async fn loans_by_due_date(request: StaffRequest) -> Result<Markup, Problem> {
    let page = list::by_due_date(&request.context, request.read(FILTERS)?).await?;
    let listings =
        store::find_all(&request.context.db, &column(&page.data, |loan| loan.listing_id)).await?;
    let names =
        PartyNames::of(&request, listings.iter().map(|listing| listing.borrower_id)).await?;
    let listings: HashMap<_, _> = listings.iter().map(|listing| (listing.id, listing)).collect();
    let columns = [
        "Loan",
        "Standing",
        "#Outstanding",
        "Principal repaid",
        "Next due",
        "#Next payment",
        "#Arrears",
    ];
    let table = format::table(columns, &page.data, "No such loan is being repaid.", |loan| {
        [
            format::or_dash(
                listings.get(&loan.listing_id).map(|listing| title_and_borrower(listing, &names)),
            ),
            format::badge(&loan.standing),
            format::money(loan.principal_outstanding),
            format::progress(loan.principal_paid.minor, loan.principal.minor),
            format::next_due(loan.next_due_on, loan.days_past_due),
            format::or_dash(loan.next_payment.map(format::money)),
            format::or_dash((loan.arrears.minor > 0).then(|| format::alarming(loan.arrears))),
        ]
    });
    let heading = Heading {
        actions: html! {
            a.button href="/console/listings?status=repaid" { "Repaid" }
            a.button href="/console/listings?status=written_off" { "Written off" }
        },
        ..Heading::new("Loans", "Those being repaid, the longest overdue first.")
    };
    let content = html! {
        (request.tabs("standing", "", &["", "current", "late", "defaulted"]))
        (request.filters(FILTERS))
        (table)
        (request.pager(&page))
    };
    Ok(request.page(heading, content))
}
