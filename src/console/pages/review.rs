//! The review queue, and approving or declining a listing.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};

use super::{
    concerns::Concerns,
    listings::{amount, title_and_borrower},
};
use crate::{
    access::{Operator, keys::Role},
    console::{
        action::{Action, ButtonStyle, Field},
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
        terms,
    },
    ids::ListingId,
    listings::{self, Browse, Listing, Sort, Status, review},
    web::{Paging, Problem, RequiredReason},
};

const APPROVE: Action = Action {
    path: "/listings/{id}/approve",
    role: Some(Role::Operator),
    verb: "Approve",
    style: ButtonStyle::Primary,
    effect: "It opens for bids now, or at the time that its borrower chose. Only the grade, the collection and the market terms can be changed afterwards.",
    fields: &[
        Field::optional("grade", "Grade", "Such as A or B+."),
        Field::optional(
            "reflection_seconds",
            "Reflection period",
            "How long a bid can be cancelled.",
        )
        .one_of(&[
            ("345600", "4 days"),
            ("0", "None: bids are final"),
            ("86400", "1 day"),
            ("172800", "2 days"),
            ("604800", "7 days"),
            ("1209600", "14 days"),
        ]),
        Field::optional("origination_fee", "Origination fee", "Of what it raises.").percent(),
        Field::optional("servicing_fee", "Servicing fee", "Of each interest payment.").percent(),
        Field::optional("manual_share", "Share for manual bids", "What auto-invest leaves.")
            .percent(),
        Field::optional("requires_ticket", "Tickets", "Issued only once the listing is open.")
            .one_of(&[("", "Not needed"), ("true", "Each bid needs one")]),
        Field::optional("collection", "Collection", "How instalments are paid.")
            .one_of(terms::COLLECTIONS),
        Field::optional("late_rate", "Late interest", "A year, on past-due principal.").percent(),
        Field::optional("late_fee", "Late fee", "Once for each late instalment.").amount(),
        Field::optional("grace_days", "Grace period", "Days before the late fee.").whole_number(),
        super::market_actions::TRADABLE,
        Field::NOTE,
    ],
    done: "Approved",
};

const DECLINE: Action = Action {
    path: "/listings/{id}/decline",
    role: Some(Role::Operator),
    verb: "Decline",
    style: ButtonStyle::Danger,
    effect: "This is final. The borrower can submit a new listing.",
    fields: &[Field::required("reason", "Reason", "The borrower sees it.")],
    done: "Declined",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((review_queue, approve, decline));
}

#[get("/review")]
async fn review_queue(request: StaffRequest) -> Result<Markup, Problem> {
    let Paging { limit, cursor } = request.fields.parse()?;
    let (status, sort) = (vec![Status::InReview], Sort::Oldest);
    let browse = Browse { status, sort, limit, cursor, ..Browse::default() };
    let page = listings::browse(&request.context, &request.caller(), browse).await?;
    let borrowers = || page.data.iter().map(|listing| listing.borrower_id);
    let names = PartyNames::of(&request, borrowers()).await?;
    let concerns = Concerns::of(&request, borrowers()).await?;
    let columns = ["Listing", "Borrower's record", "#Amount", "Terms", "Created", ""];
    let table = format::table(columns, &page.data, "Nothing is waiting for review.", |listing| {
        let terms = &listing.terms;
        [
            title_and_borrower(listing, &names),
            concerns.summary(listing.borrower_id),
            amount(listing),
            html! {
                span.nowrap { (terms.annual_rate) "%, " (format::count(terms.term_months.into(), "month")) }
                small { (format::words(&terms.repayment)) }
            },
            request.time(listing.created_at),
            html! { div.actions { (buttons(&request, listing, &concerns)) } },
        ]
    });
    let heading = Heading {
        actions: html! {
            a.button href="/console/listings?status=funded&sort=oldest" { "Waiting for payout" }
            a.button href="/console/loans?min_days_past_due=1" { "Late loans" }
        },
        ..Heading::new("Review queue", "Listings that borrowers have submitted, oldest first.")
    };
    Ok(request.page(heading, html! { (table) (request.pager(&page)) }))
}

pub fn buttons(request: &StaffRequest, listing: &Listing, concerns: &Concerns) -> Markup {
    let terms = &listing.terms;
    let asked = format::money_text(terms.currency.money(terms.rules.amount));
    let about = format!("{}, {asked}", terms.title);
    html! {
        (request.form(&DECLINE, listing.id, &about))
        (request.form(&APPROVE, listing.id, &about)
            .currency(terms.currency)
            .value_if("grade", listing.grade.as_ref())
            .warnings(concerns.sentence(listing.borrower_id, "The borrower")))
    }
}

#[post("/listings/{id}/approve")]
async fn approve(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |approval| review::approve(&request.context, &staff, *id, approval).await;
    request.perform(&APPROVE, operation).await
}

#[post("/listings/{id}/decline")]
async fn decline(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        review::decline(&request.context, &staff, *id, &reason).await
    };
    request.perform(&DECLINE, operation).await
}
