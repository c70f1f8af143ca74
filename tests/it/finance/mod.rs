mod books;
mod client_money;
mod exports;
mod lists;
mod mistaken_imports;
mod payout_batches;
pub mod reconcile;
mod statements;
mod tax;

use serde_json::{Value, json};

use crate::harness::{Party, Reply, Request, World};

/// A finance team's calls.
impl World {
    async fn reference_of(&self, party: &Party) -> String {
        self.get(&format!("/v1/parties/{}", party.id), &party.token)
            .await
            .string("payment_reference")
    }

    pub fn upload(&self, file: impl Into<String>) -> Request {
        self.post("/v1/statements/import", &self.keys.finance).body(file.into())
    }

    /// The outcome of each line.
    async fn import(&self, file: impl Into<String>) -> Vec<String> {
        let report = self.upload(file).await.expect(200);
        report["lines"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| line["outcome"].as_str().unwrap().to_owned())
            .collect()
    }

    async fn finance_get(&self, path: &str) -> Reply {
        self.get(path, &self.keys.finance).await.expect(200)
    }

    fn finance_post(&self, path: &str, body: Value) -> Request {
        self.post(path, &self.keys.finance).json(body)
    }

    async fn unmatched(&self) -> Vec<Value> {
        self.finance_get("/v1/statement-lines?status=unmatched").await["data"]
            .as_array()
            .unwrap()
            .clone()
    }

    async fn assign(&self, line: &Value, to: Value) -> Reply {
        let path = format!("/v1/statement-lines/{}/assign", line["id"].as_str().unwrap());
        self.finance_post(&path, json!({"to": to, "reason": "Asked the bank"})).await
    }

    async fn in_transit(&self) -> String {
        self.select("SELECT sum(amount) FROM finance.in_transit").await
    }

    async fn unassign(&self, line: &Value) -> Reply {
        let path = format!("/v1/statement-lines/{}/unassign", line["id"].as_str().unwrap());
        self.finance_post(&path, json!({"reason": "A mistake"})).await
    }

    /// The id of a requested withdrawal.
    async fn withdrawal(&self, party: &Party, amount: &str) -> String {
        self.request_withdrawal(party, amount).await.expect(201).id()
    }

    async fn request_withdrawal(&self, party: &Party, amount: &str) -> Reply {
        let path = format!("/v1/parties/{}", party.id);
        let account = json!({"holder": "A party", "account_number": "DE89370400440532013000"});
        self.finance_post(&format!("{path}/payout-accounts"), account).key("account").await;
        let accounts = self.finance_get(&format!("{path}/payout-accounts")).await;
        let body = json!({"amount": amount, "currency": "EUR", "payout_account_id": accounts["data"][0]["id"]});
        self.post(&format!("{path}/withdrawals"), &party.token)
            .key(&rand::random::<u64>().to_string())
            .json(body)
            .await
    }

    /// Books with every kind of record in them: a loan that is being repaid, live, cancelled and
    /// released bids, withdrawals, a debt, a correction and statement lines.
    async fn busy_books(&self) {
        let (borrower, investors) = (self.party().await, self.investors(2, "2000").await);
        let terms = json!({"reflection_seconds": 0, "origination_fee": "2", "servicing_fee": "10"});
        let loan = self.listing_of(&borrower, json!({}), terms).await;
        self.bid(&investors[0], &loan, "600").await.expect(201);
        self.bid(&investors[1], &loan, "400").await.expect(201);
        self.post(&format!("/v1/listings/{loan}/disburse"), &self.keys.operator).await.expect(200);
        self.post(&format!("/v1/listings/{loan}/repayments"), &borrower.token)
            .key("1")
            .json(json!({"amount": "100"}))
            .await
            .expect(201);

        let (open, called_off) = (
            self.listing(json!({"title": "=HYPERLINK(\"x\")"})).await,
            self.listing(json!({})).await,
        );
        self.bid(&investors[0], &open, "50").await.expect(201);
        let regretted = self.bid(&investors[1], &open, "70").await.expect(201).id();
        self.cancel_bid(&investors[1], &regretted).await.expect(200);
        self.bid(&investors[0], &called_off, "30").await.expect(201);
        self.post(&format!("/v1/listings/{called_off}/cancel"), &self.keys.operator)
            .await
            .expect(200);

        let goodwill =
            json!({"kind": "credit", "amount": "3", "currency": "EUR", "reason": "Goodwill"});
        self.finance_post(&format!("/v1/parties/{}/corrections", borrower.id), goodwill)
            .key("1")
            .await
            .expect(201);

        let debtor = self.party().await;
        let deposit = self.deposit(&debtor, "90", "EUR").await.expect(201).id();
        self.deposit(&debtor, "1.000", "KWD").await.expect(201);
        self.bid(&debtor, &open, "60").await.expect(201);
        self.finance_post(
            &format!("/v1/deposits/{deposit}/reverse"),
            json!({"reason": "Recalled"}),
        )
        .await
        .expect(200);

        let paid = self.withdrawal(&borrower, "500").await;
        self.withdrawal(&borrower, "25").await;
        let reference = self.reference_of(&investors[0]).await;
        let file = csv(&[("2000", &reference), ("-500", &paid), ("7", "@who; =1+1")]);
        assert_eq!(self.import(file).await, ["matched", "matched", "unmatched"]);
    }
}

/// A statement of one day, from amounts and references.
fn csv(lines: &[(&str, &str)]) -> String {
    let rows =
        lines.iter().map(|(amount, reference)| format!("2026-03-13,{amount},EUR,{reference}\n"));
    format!("date,amount,currency,reference\n{}", rows.collect::<String>())
}

/// A statement of whole euros that balances, from signed amounts and texts.
fn mt940(number: u32, day: &str, opening: i64, lines: &[(i64, &str)]) -> String {
    let mark = |amount: i64| if amount < 0 { 'D' } else { 'C' };
    let entries = lines.iter().map(|(amount, text)| {
        format!(":61:{day}{}{},NTRFNONREF\n:86:{text}\n", mark(*amount), amount.abs())
    });
    let closing = opening + lines.iter().map(|(amount, _)| amount).sum::<i64>();
    format!(
        ":20:S\n:25:10020030/1234567\n:28C:{number}\n:60F:C{day}EUR{opening},\n{}:62F:C{day}EUR{closing},\n-\n",
        entries.collect::<String>()
    )
}
