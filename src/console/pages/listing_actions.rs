//! What an operator can do with a listing.

use actix_web::{
    HttpResponse, post,
    web::{Data, Path, ServiceConfig},
};
use maud::{Markup, html};

use crate::{
    access::{Operator, keys::Role},
    bids::Bids,
    closing,
    console::{
        action::{Action, ButtonStyle, Field},
        format,
        request::StaffRequest,
    },
    ids::ListingId,
    listings::{self, Grading, Listing, ListingActor, Status, review},
    loans,
    web::{OptionalReason, RequiredReason},
};

pub const APPROVE: Action = Action {
    path: "/listings/{id}/approve",
    role: Some(Role::Operator),
    verb: "Approve",
    style: ButtonStyle::Primary,
    effect: "It opens for bids now, or at the time that its borrower chose. Only the grade and the market terms can be changed afterwards.",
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
        Field::optional("origination_fee", "Origination fee", "Percent of what it raises.")
            .percent(),
        Field::optional("servicing_fee", "Servicing fee", "Percent of each interest payment.")
            .percent(),
        Field::optional(
            "manual_share",
            "Share for manual bids",
            "Percent that auto-invest leaves.",
        )
        .percent(),
        Field::optional(
            "requires_ticket",
            "Tickets",
            "Tickets are issued only once the listing is open.",
        )
        .one_of(&[("", "Not needed"), ("true", "Each bid needs one")]),
        super::market_actions::TRADABLE,
        Field::NOTE,
    ],
    done: "Approved",
};

pub const DECLINE: Action = Action {
    path: "/listings/{id}/decline",
    role: Some(Role::Operator),
    verb: "Decline",
    style: ButtonStyle::Danger,
    effect: "This is final. The borrower can submit a new listing.",
    fields: &[Field::required("reason", "Reason", "The borrower sees it.")],
    done: "Declined",
};

const GRADE: Action = Action {
    path: "/listings/{id}/grade",
    role: Some(Role::Operator),
    verb: "Set grade",
    style: ButtonStyle::Plain,
    effect: "Investors see the new grade at once.",
    fields: &[Field::required("grade", "Grade", "Such as A or B+."), Field::NOTE],
    done: "Graded",
};

const CANCEL: Action = Action {
    path: "/listings/{id}/cancel",
    role: Some(Role::Operator),
    verb: "Cancel listing",
    style: ButtonStyle::Danger,
    effect: "This is final. Every bid's money returns to its investor.",
    fields: &[Field::NOTE],
    done: "Cancelled",
};

const DISBURSE: Action = Action {
    path: "/listings/{id}/disburse",
    role: Some(Role::Operator),
    verb: "Pay out",
    style: ButtonStyle::Primary,
    effect: "This is final. The borrower's wallet gets what was raised, less the origination fee, and repayment begins.",
    fields: &[Field::NOTE],
    done: "Paid out",
};

const WRITE_OFF: Action = Action {
    path: "/listings/{id}/write-off",
    role: Some(Role::Operator),
    verb: "Write off",
    style: ButtonStyle::Danger,
    effect: "This is final. No money moves, and interest stops. What is owed can still be recovered.",
    fields: &[Field::REASON],
    done: "Written off",
};

/// Only chooses which buttons to show. Each operation checks the status itself.
pub fn buttons(request: &StaffRequest, listing: &Listing) -> Markup {
    let offered: &[&Action] = match listing.status {
        Status::Draft => &[&CANCEL],
        Status::InReview => &[&DECLINE, &APPROVE],
        Status::Scheduled | Status::Open => &[&GRADE, &CANCEL],
        Status::Funded => &[&GRADE, &CANCEL, &DISBURSE],
        Status::Repaying => &[&GRADE, &WRITE_OFF],
        _ => &[],
    };
    html! { @for action in offered { (request.button(action, listing.id, &about(listing))) } }
}

pub fn about(listing: &Listing) -> String {
    let terms = &listing.terms;
    format!("{}, {}", terms.title, format::money_text(terms.currency.money(terms.rules.amount)))
}

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((approve, decline, grade, cancel, disburse, write_off));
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

#[post("/listings/{id}/grade")]
async fn grade(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |new: Grading| {
        listings::set_grade(&request.context, &staff, *id, &new.grade, new.reason.as_ref()).await
    };
    request.perform(&GRADE, operation).await
}

#[post("/listings/{id}/cancel")]
async fn cancel(
    Operator(staff): Operator,
    request: StaffRequest,
    bids: Data<Bids>,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        closing::cancel(
            &request.context,
            &bids,
            ListingActor::Operator(&staff),
            *id,
            reason.as_ref(),
        )
        .await
    };
    request.perform(&CANCEL, operation).await
}

#[post("/listings/{id}/disburse")]
async fn disburse(
    Operator(staff): Operator,
    request: StaffRequest,
    bids: Data<Bids>,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        closing::disburse(&request.context, &bids, &staff, *id, reason.as_ref()).await
    };
    request.perform(&DISBURSE, operation).await
}

#[post("/listings/{id}/write-off")]
async fn write_off(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        loans::operations::write_off(&request.context, &staff, *id, &reason).await
    };
    request.perform(&WRITE_OFF, operation).await
}
