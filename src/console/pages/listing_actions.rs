//! Submitting, grading, cancelling and paying out a listing.

use actix_web::{
    HttpResponse, post,
    web::{Data, Path, ServiceConfig},
};
use maud::{Markup, Render, html};

use super::{concerns::Concerns, review};
use crate::{
    access::{Operator, keys::Role},
    bids::Bids,
    closing,
    console::{
        action::{Action, ButtonStyle, Field},
        format::{self, money_text},
        request::StaffRequest,
    },
    ids::ListingId,
    listings::{self, Grading, Listing, ListingActor, Status},
    loans::preview,
    pauses::Activity,
    web::{Code, Empty, OptionalReason, Problem, off_thread},
};

const SUBMIT: Action = Action {
    path: "/listings/{id}/submit",
    role: Some(Role::Operator),
    verb: "Submit for review",
    style: ButtonStyle::Primary,
    effect: "It joins the review queue. Its terms, description and documents can no longer be changed.",
    fields: &[],
    done: "Submitted",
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
    effect: "This is final. The money reaches the borrower's wallet, and repayment begins.",
    fields: &[Field::NOTE],
    done: "Paid out",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((submit, grade, cancel, disburse));
}

/// Only chooses which buttons to show. Each operation checks the status itself.
pub fn buttons(request: &StaffRequest, listing: &Listing, concerns: &Concerns) -> Markup {
    let form = |action| request.form(action, listing.id, &listing.terms.title);
    let grading = form(&GRADE).value_if("grade", listing.grade.as_ref());
    let raised = money_text(listing.terms.currency.money(listing.raised));
    html! {
        @match listing.status {
            Status::Draft => {
                (form(&CANCEL).effect("This is final."))
                (request.button_to(Some(Role::Operator), format!("/listings/{}/edit", listing.id), "Edit"))
                (form(&SUBMIT))
            },
            Status::InReview => (review::buttons(request, listing, concerns)),
            Status::Scheduled | Status::Open | Status::Funded => {
                (grading) (form(&CANCEL).fact("Returns to investors", raised))
            },
            Status::Repaying => (grading),
            _ => {},
        }
    }
}

/// For a funded listing: a banner that says when it can be paid out, and the button.
pub async fn payout(
    request: &StaffRequest,
    listing: &Listing,
    concerns: &Concerns,
) -> Result<(Markup, Markup), Problem> {
    let (context, terms) = (&request.context, &listing.terms);
    let now = context.clock.now();
    let reflection = closing::reflection_end(&context.db, listing, now).await?.map(|end| {
        let end = request.time_text(end);
        format!("The reflection period ends on {end}. Until then a bid can be cancelled, so it cannot be paid out.")
    });
    let deadline = closing::disburse_by(listing)
        .map(|time| format!(" It expires unless it is paid out by {}.", request.time_text(time)));
    let banner = html! {
        p.banner.warn[reflection.is_some()].good[reflection.is_none()] {
            (reflection.as_deref().unwrap_or("Its bids are final.")) (deadline.unwrap_or_default())
        }
    };
    if listing.raised == 0 {
        return Ok((banner, html! {}));
    }

    let raised = terms.currency.money(listing.raised);
    let cost = preview::of_listing(listing, listing.raised, context.today())?.cost;
    let owed = terms.currency.money(raised.minor.saturating_add(cost.total_interest.minor));
    let is_paused =
        request.pauses.iter().any(|pause| pause.paused && pause.activity == Activity::Payouts);
    let form = (request.form(&DISBURSE, listing.id, &terms.title))
        .fact("Raised", money_text(raised))
        .fact("Origination fee", money_text(cost.origination_fee))
        .fact("The borrower gets", money_text(cost.payout))
        .fact(
            &format!(
                "The borrower owes, with interest over {}",
                format::count(terms.term_months.into(), "month")
            ),
            money_text(owed),
        )
        .warnings(reflection)
        .warnings(is_paused.then(|| "Payouts are paused.".to_owned()))
        .warnings(concerns.sentence(listing.borrower_id, "The borrower"));
    Ok((banner, form.render()))
}

#[post("/listings/{id}/submit")]
async fn submit(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |Empty {}| {
        listings::review::submit(&request.context, ListingActor::Operator(&staff), *id).await
    };
    request.perform(&SUBMIT, operation).await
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
    let context = request.context.clone();
    let operation = |OptionalReason { reason }| {
        off_thread(async move {
            let operator = ListingActor::Operator(&staff);
            closing::cancel(&context, &bids, operator, *id, reason.as_ref()).await
        })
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
    let context = request.context.clone();
    let operation = |OptionalReason { reason }| {
        off_thread(async move {
            let paid = closing::disburse(&context, &bids, &staff, *id, reason.as_ref()).await;
            // The API's message has the time in UTC, and the form shows it in the business time zone.
            paid.map_err(|problem| match problem.code {
                Code::ReflectionPending => problem.code.into(),
                _ => problem,
            })
        })
    };
    request.perform(&DISBURSE, operation).await
}
