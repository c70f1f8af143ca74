//! What staff can do with a loan. Operators change its plan, and finance moves its money.

use actix_web::{
    HttpResponse, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, Render, html};

use crate::{
    access::{Finance, Operator, keys::Role},
    console::{
        action::{Action, ButtonStyle, Field},
        format::{self, money_text},
        request::StaffRequest,
        terms,
    },
    ids::ListingId,
    listings::{Collection, Listing, Status},
    loans::{
        operations,
        repayment_view::RepaymentView,
        repayments::{self, NewRepayment, PaymentRequest},
        reversals,
        rules::RepaymentId,
        view::{self, LoanView},
    },
    wallets,
    web::{Problem, RequiredReason, off_thread},
};

const RESCHEDULE: Action = Action {
    path: "/listings/{id}/reschedule",
    role: Some(Role::Operator),
    verb: "Reschedule",
    style: ButtonStyle::Plain,
    effect: "A new plan replaces what is unpaid. Past-due principal returns to the plan, and unpaid interest is added to the first new instalment.",
    fields: &[
        Field::required("term_months", "Months", "That remain from now on.").whole_number(),
        Field::optional("first_due_on", "First due", "A month from today, if left empty.").date(),
        Field::optional("annual_rate", "Rate", "A year.").percent(),
        Field::REASON,
    ],
    done: "Rescheduled",
};

const COLLECTION: Action = Action {
    path: "/listings/{id}/collection",
    role: Some(Role::Operator),
    verb: "Change collection",
    style: ButtonStyle::Plain,
    effect: "Automatic collection takes what is due from the borrower's wallet, arrears included. Otherwise the borrower or finance posts each repayment.",
    fields: &[
        Field::required("collection", "Collection", "").one_of(terms::COLLECTIONS),
        Field::NOTE,
    ],
    done: "Collection saved",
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

const AMOUNT: Field = Field::required("amount", "Amount", "From the borrower's wallet.").amount();

const REPAY: Action = Action {
    path: "/listings/{id}/repayments",
    role: Some(Role::Finance),
    verb: "Post repayment",
    style: ButtonStyle::Primary,
    effect: "It pays late charges, what is due, accrued interest and then principal. Investors get their shares at once.",
    fields: &[
        AMOUNT,
        Field::optional("value_date", "Value date", "The day from which it counts.").date(),
        Field::optional("reduce", "If it is more than is due", "").one_of(&[
            ("next", "Pay the next instalments in advance"),
            ("term", "Keep the instalments, and end sooner"),
            ("payment", "Keep the dates, and lower the instalments"),
        ]),
    ],
    done: "Repayment posted",
};

/// A repayment of exactly the payoff, whose amount and value date are hidden.
const PAY_OFF: Action = Action {
    path: "/listings/{id}/payoff",
    role: Some(Role::Finance),
    verb: "Pay off",
    style: ButtonStyle::Plain,
    effect: "It ends the loan with money from the borrower's wallet. Interest for the days after today is waived.",
    fields: &[],
    done: "Paid off",
};

const RECOVER: Action = Action {
    path: "/listings/{id}/recoveries",
    role: Some(Role::Finance),
    verb: "Post recovery",
    style: ButtonStyle::Primary,
    effect: "Investors get their shares at once. Money that was collected must be in the borrower's wallet first.",
    fields: &[AMOUNT],
    done: "Recovery posted",
};

const REVERSE: Action = Action {
    path: "/repayments/{id}/reverse",
    role: Some(Role::Finance),
    verb: "Reverse",
    style: ButtonStyle::Danger,
    effect: "The money returns to the borrower's wallet. What an investor's wallet lacks of their share becomes their debt.",
    fields: &[Field::REASON],
    done: "Reversed",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((reschedule, set_collection, write_off, repay, pay_off, recover, reverse));
}

pub async fn buttons(
    request: &StaffRequest,
    listing: &Listing,
    loan: &LoanView,
) -> Result<Markup, Problem> {
    let context = &request.context;
    let wallets = wallets::of_party(&context.db, listing.borrower_id).await?;
    let wallet = wallets.iter().find(|wallet| wallet.currency == loan.currency);
    let available = wallet.map_or(loan.currency.money(0), |wallet| wallet.available);
    let form = |action| request.form(action, listing.id, &listing.terms.title);
    let payment = |action| {
        form(action).currency(loan.currency).fact("In the borrower's wallet", money_text(available))
    };
    if loan.status == Status::WrittenOff && loan.owed.minor > 0 {
        return Ok(payment(&RECOVER).fact("Still owed", money_text(loan.owed)).render());
    } else if loan.status != Status::Repaying {
        return Ok(html! {});
    }

    let quote = view::payoff_quote(context, &request.caller(), listing.id, None).await?;
    let lacking = loan.currency.money(quote.amount.minor - available.minor);
    let due = if loan.arrears.minor > 0 { Some(loan.arrears) } else { loan.next_payment };
    let outstanding = money_text(loan.principal_outstanding);
    Ok(html! {
        (form(&COLLECTION).value("collection", format::api_name(&loan.collection)))
        (form(&RESCHEDULE)
            .value("annual_rate", loan.annual_rate)
            .fact("Principal outstanding", &outstanding)
            .fact("Arrears", money_text(loan.arrears)))
        (form(&WRITE_OFF)
            .fact("Raised", money_text(loan.principal))
            .fact("The borrower got", money_text(loan.cost.payout))
            .fact("Principal that investors lose", &outstanding)
            .fact("Owed today, with interest and late fees", money_text(quote.amount))
            .warnings((loan.days_past_due == 0).then(|| "This loan is not late.".to_owned())))
        (payment(&PAY_OFF)
            .value("amount", quote.amount)
            .value("value_date", quote.valid_on)
            .fact("To pay", money_text(quote.amount))
            .warnings((lacking.minor > 0).then(|| format!("The wallet lacks {}.", money_text(lacking)))))
        (payment(&REPAY)
            .value_if("amount", due.map(|due| loan.currency.money(due.minor.min(quote.amount.minor))))
            .value("value_date", quote.valid_on)
            .fact("Arrears", money_text(loan.arrears))
            .fact("Payoff today", money_text(quote.amount)))
    })
}

pub fn reversal(request: &StaffRequest, listing: &Listing, repayment: &RepaymentView) -> Markup {
    let about = format!("{} for {}", money_text(repayment.amount), listing.terms.title);
    let is_automatic = listing.collection == Collection::Automatic;
    let warning = "Collection is automatic, so what is due will be taken from the wallet again.";
    (request.form(&REVERSE, repayment.id, &about))
        .warnings(is_automatic.then(|| warning.to_owned()))
        .render()
}

#[post("/listings/{id}/reschedule")]
async fn reschedule(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |plan| operations::reschedule(&request.context, &staff, *id, plan).await;
    request.perform(&RESCHEDULE, operation).await
}

#[post("/listings/{id}/collection")]
async fn set_collection(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation =
        async |change| operations::set_collection(&request.context, &staff, *id, change).await;
    request.perform(&COLLECTION, operation).await
}

#[post("/listings/{id}/write-off")]
async fn write_off(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let context = request.context.clone();
    let operation = |RequiredReason { reason }| {
        off_thread(async move { operations::write_off(&context, &staff, *id, &reason).await })
    };
    request.perform(&WRITE_OFF, operation).await
}

#[post("/listings/{id}/repayments")]
async fn repay(_: Finance, request: StaffRequest, id: Path<ListingId>) -> HttpResponse {
    pay(&request, &REPAY, *id).await
}

#[post("/listings/{id}/payoff")]
async fn pay_off(_: Finance, request: StaffRequest, id: Path<ListingId>) -> HttpResponse {
    pay(&request, &PAY_OFF, *id).await
}

#[post("/listings/{id}/recoveries")]
async fn recover(_: Finance, request: StaffRequest, id: Path<ListingId>) -> HttpResponse {
    pay(&request, &RECOVER, *id).await
}

/// After a write-off, finance's repayment is a recovery.
async fn pay(request: &StaffRequest, action: &Action, id: ListingId) -> HttpResponse {
    let operation = async |new: NewRepayment| {
        let (context, staff) = (request.context.clone(), request.staff.clone());
        let key = request.form_key()?.to_owned();
        off_thread(async move {
            repayments::pay(&context, PaymentRequest::RepayFor(&staff), id, &key, new).await
        })
        .await
    };
    request.perform(action, operation).await
}

#[post("/repayments/{id}/reverse")]
async fn reverse(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<RepaymentId>,
) -> HttpResponse {
    let context = request.context.clone();
    let operation = |RequiredReason { reason }| {
        off_thread(async move { reversals::reverse(&context, &staff, *id, &reason).await })
    };
    request.perform(&REVERSE, operation).await
}
