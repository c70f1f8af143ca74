//! Takes listings past their funding, and the clock through their years.

use chrono::TimeDelta;
use fullbook::access::Signer;
use serde_json::{Value, json};

use super::{
    Client, Party, Reply, Request, World, client::random_text, eventually, world::TOKEN_SECRET,
};

/// A listing with its bids in. Its parties' tokens outlast any move of the clock.
pub struct Loan {
    pub id: String,
    pub borrower: Party,
    pub investors: Vec<Party>,
    pub bids: Vec<String>,
}

impl World {
    /// A party whose token outlasts any move of the clock.
    pub async fn lasting_party(&self) -> Party {
        self.with_lasting_token(self.party().await.id)
    }

    pub fn with_lasting_token(&self, id: String) -> Party {
        let expires_at = self.context.clock.now() + TimeDelta::days(100 * 365);
        let token =
            Signer::new(TOKEN_SECRET.as_bytes(), None).party_token(id.parse().unwrap(), expires_at);
        Party { id, token }
    }

    /// Moves the clock forward to an RFC 3339 time.
    pub fn move_to(&self, time: &str) {
        let clock = &self.context.clock;
        clock.advance(time.parse::<fullbook::clock::DateTime>().unwrap() - clock.now());
    }

    /// An approved listing on which each new investor has bid all that they have.
    pub async fn with_bids(&self, terms: Value, approval: Value, stakes: &[&str]) -> Loan {
        let currency = terms["currency"].as_str().unwrap_or("EUR").to_owned();
        let borrower = self.lasting_party().await;
        let id = self.listing_of(&borrower, terms, approval).await;
        let (mut investors, mut bids) = (Vec::new(), Vec::new());
        for stake in stakes {
            let investor = self.lasting_party().await;
            self.deposit(&investor, stake, &currency).await.expect(201);
            bids.push(self.accepted_bid(&investor, &id, stake).await.id());
            investors.push(investor);
        }
        Loan { id, borrower, investors, bids }
    }

    /// The same, filled by those bids and paid out at once. Its collection is manual, unless
    /// `approval` says otherwise.
    pub async fn loan(&self, terms: Value, mut approval: Value, stakes: &[&str]) -> Loan {
        approval["reflection_seconds"] = json!(0);
        if approval["collection"].is_null() {
            approval["collection"] = json!("manual");
        }
        let loan = self.with_bids(terms, approval, stakes).await;
        self.operate(&loan.id, "disburse").await.expect(200);
        loan
    }
}

impl Client {
    /// An operator's action on a listing.
    pub fn operate(&self, listing: &str, action: &str) -> Request {
        self.post(&format!("/v1/listings/{listing}/{action}"), &self.keys.operator)
    }

    /// Pays to `repayments` or `payoff`, under a new idempotency key unless `.key(…)` follows.
    pub fn pay(&self, loan: &Loan, route: &str, amount: &str) -> Request {
        self.post(&format!("/v1/listings/{}/{route}", loan.id), &loan.borrower.token)
            .key(&random_text())
            .json(json!({"amount": amount}))
    }

    pub fn reverse_repayment(&self, id: &str) -> Request {
        self.post(&format!("/v1/repayments/{id}/reverse"), &self.keys.finance)
            .json(json!({"reason": "A mistake"}))
    }

    /// The `loan`, `schedule`, `payoff` or `repayments` of a loan, as its borrower sees them.
    pub async fn show(&self, loan: &Loan, part: &str) -> Reply {
        self.get(&format!("/v1/listings/{}/{part}", loan.id), &loan.borrower.token)
            .await
            .expect(200)
    }

    pub async fn await_status(&self, listing: &str, status: &str) -> Reply {
        eventually(status, async || {
            Some(self.show_listing(listing).await).filter(|shown| shown["status"] == status)
        })
        .await
    }

    /// What each party has available.
    pub async fn available(&self, parties: &[Party]) -> Vec<String> {
        let wallets =
            futures_util::future::join_all(parties.iter().map(|party| self.wallet(party))).await;
        wallets.into_iter().map(|[available, _]| available).collect()
    }

    /// The id of a new payout account.
    pub async fn payout_account(&self, party: &Party) -> String {
        self.post(&format!("/v1/parties/{}/payout-accounts", party.id), &self.keys.finance)
            .json(json!({"holder": "A party", "account_number": "DE89 3704 0044 0532 0130 00"}))
            .await
            .expect(201)
            .id()
    }

    /// Under a new idempotency key, unless `.key(…)` follows.
    pub fn withdraw(&self, party: &Party, account: &str, amount: &str, currency: &str) -> Request {
        self.post(&format!("/v1/parties/{}/withdrawals", party.id), &party.token)
            .key(&random_text())
            .json(json!({"amount": amount, "currency": currency, "payout_account_id": account}))
    }
}

impl Reply {
    /// These fields, with a space between.
    pub fn fields(&self, names: &str) -> String {
        fields(&self.body, names)
    }

    /// The same for each item of a list.
    pub fn rows(&self, list: &str, names: &str) -> Vec<String> {
        self[list].as_array().unwrap().iter().map(|item| fields(item, names)).collect()
    }
}

fn fields(object: &Value, names: &str) -> String {
    let field = |name| object.get(name).unwrap_or_else(|| panic!("no {name} in {object}"));
    let values = names.split(' ').map(|name| field(name).to_string().replace('"', ""));
    values.collect::<Vec<_>>().join(" ")
}
