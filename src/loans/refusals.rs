//! How the API words the refusals of the rules.

use super::rules::Refusal;
use crate::{
    listings::Status,
    money::Currency,
    web::{Code, Problem},
};

pub(super) fn problem(refusal: Refusal, status: Status, currency: Currency) -> Problem {
    let money = |minor| format!("{} {currency}", currency.money(minor));
    let conflict = |detail: String| Problem::new(Code::InvalidState, detail);
    match refusal {
        Refusal::WrongStatus { action } => {
            conflict(format!("A loan that is `{status}` cannot be {action}."))
        }
        Refusal::AbovePayoff { payoff, on } => Problem::invalid(
            "amount",
            format!("must not be more than the payoff on {on}, {}", money(payoff)),
        ),
        Refusal::NotThePayoff { payoff } => {
            Problem::invalid("amount", format!("must be today's payoff quote, {}", money(payoff)))
        }
        Refusal::ValueDateInFuture { today } => {
            Problem::invalid("value_date", format!("must not be after today, {today}"))
        }
        Refusal::ValueDateBeforeLatestEntry { latest } => Problem::invalid(
            "value_date",
            format!("must not be before the loan's latest entry, {latest}"),
        ),
        Refusal::NotLatestRepayment { latest } => {
            let first = latest.map(|id| format!(" Reverse {id} first.")).unwrap_or_default();
            conflict(format!("Only a loan's latest standing repayment can be reversed.{first}"))
        }
        Refusal::FirstDueOutOfRange { after, latest } => Problem::invalid(
            "first_due_on",
            format!("must be after today, {after}, and no later than {latest}"),
        ),
    }
}
