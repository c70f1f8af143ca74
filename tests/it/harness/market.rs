//! Requests of the secondary market. Each has a new idempotency key, unless `.key(…)` follows.

use serde_json::{Value, json};

use super::{Client, Party, Request, random_text};

impl Client {
    pub fn offer(&self, seller: &Party, loan: &str, principal: &str, premium: &str) -> Request {
        self.post(&format!("/v1/listings/{loan}/offers"), &seller.token)
            .key(&random_text())
            .json(json!({"principal": principal, "premium": premium}))
    }

    pub fn buy(&self, buyer: &Party, offer: &str, principal: &str, max_price: &str) -> Request {
        self.post(&format!("/v1/offers/{offer}/purchases"), &buyer.token)
            .key(&random_text())
            .json(json!({"principal": principal, "max_price": max_price}))
    }

    pub fn cancel_offer(&self, offer: &str, credential: &str) -> Request {
        self.post(&format!("/v1/offers/{offer}/cancel"), credential)
    }

    /// From the first party to the second. `more` may give a `principal` and a `price`.
    pub fn transfer_position(&self, loan: &str, parties: [&Party; 2], mut more: Value) -> Request {
        more["seller_id"] = json!(parties[0].id);
        more["buyer_id"] = json!(parties[1].id);
        more["reason"] = json!("Inherited from Ada Lovelace");
        self.operate(loan, "position-transfers").key(&random_text()).json(more)
    }
}
