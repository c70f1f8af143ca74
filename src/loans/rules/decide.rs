//! Whether a loan allows a request, and the entry that records it.

use chrono::NaiveDate;

use super::{Action, Entry, Journal, NewPlan, Reduce, RepaymentId, State, Status};
use crate::{money::Minor, schedule};

/// How far ahead a new plan may begin.
const MOST_MONTHS_TO_FIRST_DUE: u32 = 480;

#[derive(Clone, Copy, Debug)]
pub enum Request {
    /// After a write-off, this is a recovery.
    Repay {
        id: RepaymentId,
        amount: Minor,
        reduce: Reduce,
        value_date: Option<NaiveDate>,
    },
    /// Pays exactly today's payoff.
    PayOff {
        id: RepaymentId,
        amount: Minor,
    },
    /// Pays towards a loan that is written off.
    Recover {
        id: RepaymentId,
        amount: Minor,
    },
    Reverse(RepaymentId),
    Reschedule(NewPlan),
    WriteOff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The loan's status does not allow it. `action` completes "It cannot be …".
    WrongStatus {
        action: &'static str,
    },
    AbovePayoff {
        payoff: Minor,
        on: NaiveDate,
    },
    NotThePayoff {
        payoff: Minor,
    },
    ValueDateInFuture {
        today: NaiveDate,
    },
    ValueDateBeforeLatestEntry {
        latest: NaiveDate,
    },
    NotLatestRepayment {
        latest: Option<RepaymentId>,
    },
    FirstDueOutOfRange {
        after: NaiveDate,
        latest: NaiveDate,
    },
}

/// `state` is the replay of `journal`.
pub fn decide(
    journal: &Journal,
    state: &State,
    request: Request,
    today: NaiveDate,
) -> Result<Entry, Refusal> {
    // The node that wrote the latest entry may have a clock that is ahead of this one's.
    let today = today.max(state.day);
    let require = |allowed: &[Status], action| {
        allowed.contains(&state.status()).then_some(()).ok_or(Refusal::WrongStatus { action })
    };
    let action = match request {
        Request::Repay { id, amount, reduce, value_date } => {
            require(&[Status::Repaying, Status::WrittenOff], "paid towards")?;
            return match value_date.unwrap_or(today) {
                day if day > today => Err(Refusal::ValueDateInFuture { today }),
                day if day < state.day => {
                    Err(Refusal::ValueDateBeforeLatestEntry { latest: state.day })
                }
                day => repayment(state, id, amount, reduce, day),
            };
        }
        Request::PayOff { id, amount } => {
            require(&[Status::Repaying], "paid off")?;
            let payoff = state.on(today).payoff();
            if amount != payoff {
                return Err(Refusal::NotThePayoff { payoff });
            }
            return repayment(state, id, amount, Reduce::Next, today);
        }
        Request::Recover { id, amount } => {
            require(&[Status::WrittenOff], "recovered")?;
            return repayment(state, id, amount, Reduce::Next, today);
        }
        Request::Reverse(id) => match journal.latest_repayment() {
            Some(latest) if latest == id => Action::Reversal(id),
            latest => return Err(Refusal::NotLatestRepayment { latest }),
        },
        Request::Reschedule(plan) => {
            require(&[Status::Repaying], "rescheduled")?;
            let latest = schedule::due_on(today, MOST_MONTHS_TO_FIRST_DUE);
            if plan.first_due_on.is_some_and(|first| first <= today || first > latest) {
                return Err(Refusal::FirstDueOutOfRange { after: today, latest });
            }
            Action::Reschedule(plan)
        }
        Request::WriteOff => {
            require(&[Status::Repaying], "written off")?;
            Action::WriteOff
        }
    };
    Ok(Entry { value_date: today, action })
}

fn repayment(
    state: &State,
    id: RepaymentId,
    amount: Minor,
    reduce: Reduce,
    value_date: NaiveDate,
) -> Result<Entry, Refusal> {
    let payoff = state.on(value_date).payoff();
    if amount > payoff {
        return Err(Refusal::AbovePayoff { payoff, on: value_date });
    }
    Ok(Entry { value_date, action: Action::Repayment { id, amount, reduce: Some(reduce) } })
}
