mod cases;
mod model;
mod properties;

use chrono::NaiveDate;

use super::*;
use crate::{
    money::Minor,
    schedule::{self, Repayment, Rounding},
};

/// A day of 2027, as month and day.
fn day(text: &str) -> NaiveDate {
    format!("2027-{text}").parse().unwrap()
}

/// An annuity at 12%, paid out on 1 March.
fn terms(principal: Minor, months: u32) -> Terms {
    Terms {
        schedule: schedule::Terms {
            principal,
            annual_rate: 12.into(),
            months,
            repayment: Repayment::Annuity,
            rounding: Rounding::Nearest,
        },
        paid_out_on: day("03-01"),
        servicing_fee: 0.into(),
        late_rate: 0.into(),
        late_fee: 0,
        grace_days: 0,
        fixed_interest: false,
    }
}

#[derive(Clone)]
struct TestLoan {
    journal: Journal,
    state: State,
}

impl TestLoan {
    fn new(terms: Terms) -> Self {
        let payout = Entry { value_date: terms.paid_out_on, action: Action::Payout };
        let journal = Journal { terms, entries: vec![payout] };
        Self { state: journal.replay(), journal }
    }

    fn ask(&mut self, today: NaiveDate, request: Request) -> Result<Paid, Refusal> {
        let entry = decide(&self.journal, &self.state, request, today)?;
        Ok(self.journal.append(entry, &mut self.state))
    }

    fn pay(&mut self, today: NaiveDate, amount: Minor, reduce: Reduce) -> Paid {
        let id = RepaymentId::random();
        self.ask(today, Request::Repay { id, amount, reduce, value_date: None }).unwrap()
    }

    /// Pays each instalment on its day to the end, and returns the payments.
    fn pay_on_time(&mut self) -> Vec<Minor> {
        let mut payments = Vec::new();
        while let Some(due_on) = self.state.next_due_on() {
            let amount = self.state.on(due_on).amount_due();
            payments.push(self.pay(due_on, amount, Reduce::Next).amount());
        }
        payments
    }

    fn owed(&self) -> Vec<Minor> {
        self.state.instalments.iter().map(|each| each.owed.total()).collect()
    }
}
