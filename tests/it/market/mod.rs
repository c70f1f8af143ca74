//! The secondary market.

mod books;
mod browsing;
mod histories;
mod offers;
mod purchases;
mod reversals;
mod transfers;

use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::harness::{Loan, Party, Reply, World};

impl World {
    /// Noon on a day of 2099, given as month and day.
    fn on_day(&self, day: &str) {
        self.move_to(&format!("2099-{day}T12:00:00Z"));
    }

    /// 1,000.00 at 12% over three months, lent in halves and paid out on 1 March. Its borrower has
    /// 100.00 more, for the interest.
    async fn tradable_loan(&self, mut approval: Value) -> Loan {
        self.on_day("03-01");
        approval["tradable"] = json!(true);
        let loan = self.loan(json!({"term_months": 3}), approval, &["500", "500"]).await;
        self.deposit(&loan.borrower, "100", "EUR").await.expect(201);
        loan
    }

    pub async fn buyer(&self, euros: &str) -> Party {
        let party = self.lasting_party().await;
        self.deposit(&party, euros, "EUR").await.expect(201);
        party
    }

    /// Returns the repayment's id.
    async fn repay_on(&self, day: &str, loan: &Loan, amount: &str) -> String {
        self.on_day(day);
        self.pay(loan, "repayments", amount).await.expect(201).id()
    }

    /// Offers and buys it all. Returns the trade.
    async fn sell(
        &self,
        loan: &Loan,
        parties: [&Party; 2],
        principal: &str,
        premium: &str,
    ) -> Reply {
        let offer = self.offer(parties[0], &loan.id, principal, premium).await.expect(201);
        self.buy(parties[1], &offer.id(), principal, &offer.string("price")).await.expect(201)
    }

    async fn show_offer(&self, id: &str) -> Reply {
        self.get(&format!("/v1/offers/{id}"), &self.keys.finance).await.expect(200)
    }

    /// These fields of the party's only position.
    async fn position(&self, party: &Party, fields: &str) -> String {
        let path = format!("/v1/parties/{}/investments", party.id);
        self.get(&path, &party.token).await.expect(200).rows("data", fields).remove(0)
    }
}

fn number(text: &str) -> Decimal {
    text.parse().unwrap()
}
