//! Where a loan stands, as callers see it.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    loan::{self, Loan},
    preview::Cost,
    refusals,
    rules::{Refusal, Standing, State},
};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::Context,
    listings::{Collection, Grade, Status},
    money::{Currency, Money},
    web::Problem,
};

/// Where a loan stands today.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = Loan)]
pub struct LoanView {
    pub listing_id: ListingId,
    /// Only in staff's list of loans, in answers to staff's actions, and in events.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrower_id: Option<PartyId>,
    /// `repaying`, `repaid` or `written_off`.
    pub status: Status,
    pub standing: Standing,
    pub collection: Collection,
    pub currency: Currency,
    /// What the listing raised, and the borrower owes.
    pub principal: Money,
    /// Percent. The listing's, unless a reschedule has changed it.
    #[schema(value_type = String, examples("8.5"))]
    pub annual_rate: Decimal,
    #[serde(flatten)]
    pub cost: Cost,
    pub paid_out_at: DateTime,
    #[schema(required)]
    pub grade_at_payout: Option<Grade>,
    pub principal_paid: Money,
    /// Late interest included, and before the servicing fee.
    pub interest_paid: Money,
    pub late_fees_paid: Money,
    pub principal_outstanding: Money,
    /// Everything still to pay by the schedule, due or not, and the late charges.
    pub owed: Money,
    /// Of the oldest instalment that is not paid in full. Null once repaid or written off.
    #[schema(required)]
    pub next_due_on: Option<NaiveDate>,
    /// What is still to pay of that instalment, and the late charges.
    #[schema(required)]
    pub next_payment: Option<Money>,
    /// What was due before today and is still unpaid, and the late charges. Zero once written off.
    pub arrears: Money,
    /// Unpaid.
    pub late_fees: Money,
    /// Unpaid.
    pub late_interest: Money,
    pub days_past_due: i32,
    /// The day when it was first more than 90 days past due, or else the day of its write-off.
    #[schema(required)]
    pub defaulted_on: Option<NaiveDate>,
    /// The day of its latest reschedule.
    #[schema(required)]
    pub rescheduled_on: Option<NaiveDate>,
    #[schema(required)]
    pub written_off_at: Option<DateTime>,
    /// The principal that was outstanding at the write-off.
    #[schema(required)]
    pub written_off_principal: Option<Money>,
    /// The arrears at the write-off.
    #[schema(required)]
    pub written_off_arrears: Option<Money>,
}

impl LoanView {
    /// `state` is the loan's on the day to show.
    pub(super) fn for_staff(loan: &Loan, state: &State) -> Self {
        let money = |minor| loan.currency.money(minor);
        let principal = state.terms.schedule.principal;
        Self {
            listing_id: loan.id,
            borrower_id: Some(loan.borrower),
            status: loan.status(),
            standing: state.standing(),
            collection: loan.collection,
            currency: loan.currency,
            principal: money(principal),
            annual_rate: state.annual_rate,
            cost: Cost {
                origination_fee: money(loan.origination_fee),
                payout: money(principal - loan.origination_fee),
                total_interest: money(state.total_interest()),
                apr: loan.apr,
                nominal_apr: loan.nominal_apr,
            },
            paid_out_at: loan.paid_out_at,
            grade_at_payout: loan.grade_at_payout.clone(),
            principal_paid: money(state.paid.principal),
            interest_paid: money(state.paid.interest),
            late_fees_paid: money(state.paid.late_fees),
            principal_outstanding: money(state.principal_outstanding()),
            owed: money(state.owed()),
            next_due_on: state.next_due_on(),
            next_payment: state.next_payment().map(money),
            arrears: money(state.arrears()),
            late_fees: money(state.late_fees()),
            late_interest: money(state.late_interest()),
            days_past_due: state.days_past_due(),
            defaulted_on: state.defaulted_on,
            rescheduled_on: state.rescheduled_on,
            written_off_at: loan.written_off_at,
            written_off_principal: state.write_off.map(|write_off| money(write_off.principal)),
            written_off_arrears: state.write_off.map(|write_off| money(write_off.arrears)),
        }
    }
}

pub async fn get(context: &Context, caller: &Caller, id: ListingId) -> Result<LoanView, Problem> {
    let loan = loan::read(&mut *context.db.acquire().await?, caller, id).await?;
    Ok(LoanView {
        borrower_id: None,
        ..LoanView::for_staff(&loan, &loan.state.on(context.today()))
    })
}

/// `amount` is `principal`, `interest` and `late_fees` together.
#[derive(Serialize, ToSchema)]
pub struct PayoffQuote {
    /// The day on which it holds, in the business time zone, if nothing is paid until then.
    pub valid_on: NaiveDate,
    pub currency: Currency,
    pub amount: Money,
    pub principal: Money,
    /// Accrued to that day and unpaid, late interest included.
    pub interest: Money,
    pub late_fees: Money,
}

pub async fn payoff_quote(
    context: &Context,
    caller: &Caller,
    id: ListingId,
    on: Option<NaiveDate>,
) -> Result<PayoffQuote, Problem> {
    let loan = loan::read(&mut *context.db.acquire().await?, caller, id).await?;
    let (currency, today) = (loan.currency, context.today());
    if loan.status() != Status::Repaying {
        let refusal = Refusal::WrongStatus { action: "paid off" };
        return Err(refusals::problem(refusal, loan.status(), currency));
    }
    if on.is_some_and(|day| day < today) {
        return Err(Problem::invalid("on", format!("must not be before today, {today}")));
    }
    let state = loan.state.on(on.unwrap_or(today));
    Ok(PayoffQuote {
        valid_on: state.day,
        currency,
        amount: currency.money(state.payoff()),
        principal: currency.money(state.principal_outstanding()),
        interest: currency.money(state.interest_outstanding()),
        late_fees: currency.money(state.late_fees()),
    })
}
