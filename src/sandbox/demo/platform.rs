//! What a platform's back end and staff would do, through the HTTP API.

use std::{cell::RefCell, net::SocketAddr};

use anyhow::{Result, anyhow};
use indicatif::ProgressBar;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{
    access::keys::{self, Role},
    app::Node,
    sandbox::load::{self, Connection, text},
};

const SIGN_UP_CONNECTIONS: usize = 16;

pub struct Platform {
    pub address: SocketAddr,
    pub operator: String,
    pub finance: String,
    pub signin: String,
}

pub struct Party {
    pub id: String,
    pub token: String,
}

impl Platform {
    pub async fn of(node: &Node) -> Result<Self> {
        let key = async |role: Role| {
            let name = format!("Demo {role}").parse().map_err(|cause| anyhow!("{cause}"))?;
            anyhow::Ok(keys::create(&node.services.context, role, &name).await?)
        };
        Ok(Self {
            address: node.address,
            operator: key(Role::Operator).await?,
            finance: key(Role::Finance).await?,
            signin: key(Role::Signin).await?,
        })
    }

    pub async fn connect(&self) -> Result<Connection> {
        Connection::open(self.address).await
    }

    pub async fn sign_up(&self, api: &mut Connection, name: &str) -> Result<Party> {
        let party = api.post("/v1/parties", &self.operator, json!({ "name": name })).await?;
        self.sign_in(api, &text(&party, "id")?).await
    }

    pub async fn sign_in(&self, api: &mut Connection, id: &str) -> Result<Party> {
        let for_a_day = json!({ "ttl_seconds": 86_400 });
        let minted = api.post(&format!("/v1/parties/{id}/tokens"), &self.signin, for_a_day).await?;
        Ok(Party { id: id.to_owned(), token: text(&minted, "token")? })
    }

    pub async fn deposit(
        &self,
        api: &mut Connection,
        party: &Party,
        euros: impl ToString,
    ) -> Result<()> {
        let reference = format!("DEMO-{}", Uuid::new_v4().simple());
        let deposit =
            json!({ "amount": euros.to_string(), "currency": "EUR", "reference": reference });
        api.post(&format!("/v1/parties/{}/deposits", party.id), &self.finance, deposit).await?;
        Ok(())
    }

    /// Registers a payout account for the party, and returns the path of a withdrawal to it.
    pub async fn withdraw(
        &self,
        api: &mut Connection,
        party: &Party,
        euros: impl ToString,
    ) -> Result<String> {
        let path = format!("/v1/parties/{}", party.id);
        let holder = text(&api.get(&path, &self.operator).await?, "name")?;
        let account = json!({ "holder": holder, "account_number": "NL02ABNA0123456789" });
        let account = api.post(&format!("{path}/payout-accounts"), &self.operator, account).await?;
        let withdrawal = json!({
            "amount": euros.to_string(), "currency": "EUR", "payout_account_id": account["id"],
        });
        let withdrawal = api.post(&format!("{path}/withdrawals"), &party.token, withdrawal).await?;
        Ok(format!("/v1/withdrawals/{}", text(&withdrawal, "id")?))
    }

    /// Deposits the amount, and bids it on the listing at this path.
    pub async fn lend(
        &self,
        api: &mut Connection,
        investor: &Party,
        listing: &str,
        euros: u32,
    ) -> Result<()> {
        self.deposit(api, investor, euros).await?;
        let bid = json!({ "amount": euros.to_string() });
        api.post(&format!("{listing}/bids"), &investor.token, bid).await?;
        Ok(())
    }

    /// Signs up one investor for each of the deposits.
    pub async fn fund_investors(
        &self,
        deposits: impl Iterator<Item = u32>,
        progress: ProgressBar,
    ) -> Result<Vec<Party>> {
        let investors = RefCell::new(Vec::new());
        load::drive(
            &[self.address],
            SIGN_UP_CONNECTIONS,
            (1..).zip(deposits),
            async |api, (number, euros)| {
                let investor = self.sign_up(api, &format!("Investor {number}")).await?;
                self.deposit(api, &investor, euros).await?;
                investors.borrow_mut().push(investor);
                progress.inc(1);
                Ok(())
            },
        )
        .await?;
        Ok(investors.into_inner())
    }

    /// Returns the path of a new listing that waits for review.
    pub async fn submit(
        &self,
        api: &mut Connection,
        borrower: &Party,
        terms: Value,
    ) -> Result<String> {
        let draft = api.post("/v1/listings", &borrower.token, terms).await?;
        let listing = format!("/v1/listings/{}", text(&draft, "id")?);
        api.post(&format!("{listing}/submit"), &borrower.token, json!({})).await?;
        Ok(listing)
    }

    pub async fn approve(&self, api: &mut Connection, listing: &str, grade: &str) -> Result<()> {
        let terms = json!({ "grade": grade, "origination_fee": "2", "servicing_fee": "10" });
        api.post(&format!("{listing}/approve"), &self.operator, terms).await?;
        Ok(())
    }
}
