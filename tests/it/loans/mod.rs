//! A loan from its draft to its last repayment.

mod closing;
mod collection;
mod drafts;
mod histories;
mod lateness;
mod payout;
mod released;
mod repayments;
mod reports;
mod reversals;
mod story;
mod withdrawals;

use serde_json::{Value, json};

use crate::harness::{Loan, World, eventually};

impl World {
    /// Noon on a day of 2099, given as month and day.
    fn move_to_day(&self, day: &str) {
        self.move_to(&format!("2099-{day}T12:00:00Z"));
    }

    /// 1,000.00 at 12% over three months, paid out today. Its borrower withdraws all but `kept`.
    async fn small_loan(&self, approval: Value, kept: u32) -> Loan {
        let loan = self.loan(json!({"term_months": 3}), approval, &["600", "400"]).await;
        if kept < 1_000 {
            let account = self.payout_account(&loan.borrower).await;
            self.withdraw(&loan.borrower, &account, &(1_000 - kept).to_string(), "EUR")
                .await
                .expect(201);
        }
        loan
    }

    /// Waits until these fields of the loan have these values.
    async fn await_loan(&self, loan: &Loan, fields: &str, values: &str) {
        eventually(values, async || {
            (self.show(loan, "loan").await.fields(fields) == values).then_some(())
        })
        .await;
    }

    /// Moves to a day, and does the worker's job of that day, beside any worker that runs.
    async fn work_on(&self, day: &str) {
        self.move_to_day(day);
        fullbook::loans::collection::run(self.context.clone()).await.unwrap();
    }

    /// The kinds of the loan events so far, in order.
    async fn loan_events(&self) -> String {
        self.select(
            "SELECT coalesce(string_agg(concat_ws(' ', kind, data -> 'instalment' ->> 'number'), ', ' ORDER BY id), '')
             FROM events WHERE kind ~ '^(loan|instalment)[.]' OR kind = 'repayment.reversed'",
        )
        .await
    }
}

fn late_charges(collection: &str) -> Value {
    json!({"collection": collection, "late_rate": "18.25", "late_fee": "15", "grace_days": 5, "servicing_fee": "10"})
}
