//! Makes what an example needs: the resource in its path, and those that its body names by id.

use chrono::Days;
use fullbook::access::keys::{self, Role};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::harness::{Party, Reply, World, random_text};

/// Those of one route, so that no example depends on what another has done to them.
pub struct Resources<'a> {
    pub world: &'a World,
    /// It owns them, and has money.
    party: Party,
    payout_account: OnceCell<String>,
}

impl<'a> Resources<'a> {
    pub async fn new(world: &'a World) -> Self {
        let party = world.lasting_party().await;
        world.deposit(&party, "10000", "EUR").await.expect(201);
        Self { world, party, payout_account: OnceCell::new() }
    }

    pub fn credential(&self, role: &str) -> &str {
        match role {
            "party" => &self.party.token,
            "finance" => &self.world.keys.finance,
            "signin" => &self.world.keys.signin,
            _ => &self.world.keys.operator,
        }
    }

    /// An id for the path, of a new resource in its `state`th state. `None` after the last state.
    pub async fn for_path(&self, path: &str, state: usize) -> Option<String> {
        if path.ends_with("/corrections") {
            // A charge gives the platform money of its own, from which it can credit.
            self.make("corrections", 0).await;
        }
        let Some((before, _)) = path.split_once("/{") else {
            if path == "/v1/payout-batches" && state == 0 {
                self.withdrawal().await;
            }
            return (state == 0).then(String::new);
        };
        self.make(before.rsplit('/').next().unwrap(), state).await
    }

    /// Replaces each id that the description made up.
    pub async fn with_real_ids(&self, mut body: String) -> String {
        for (prefix, collection, state) in [
            ("pty_03f6c2a1b4d5e6f7", "parties", 0),
            ("pty_5b7a9e410d3f8a52", "parties", 1),
            ("lst_", "listings", 2),
            ("acc_", "payout-accounts", 0),
            ("bnk_", "bank-accounts", 0),
        ] {
            if let Some(made_up) = body.split('"').find(|text| text.starts_with(prefix)) {
                body = body.replace(made_up, &self.make(collection, state).await.unwrap());
            }
        }
        body
    }

    async fn make(&self, collection: &str, state: usize) -> Option<String> {
        let (world, party) = (self.world, &self.party);
        let mine = |route: &str| format!("/v1/parties/{}/{route}", party.id);
        Some(match (collection, state) {
            ("parties", 0) => party.id.clone(),
            ("parties", 1) => world.party().await.id,
            ("listings", 0) => world.draft(party, json!({})).await.id(),
            ("listings", 1) => {
                self.act("party", "listings", world.draft(party, json!({})).await.id(), "submit")
                    .await
            }
            ("listings", 2) => world.listing(json!({})).await,
            ("listings", 3) => self.funded().await,
            ("listings", 4) => self.loan().await,
            ("listings", 5) => {
                self.act("operator", "listings", self.loan().await, "write-off").await
            }
            ("listings", 6) => self.lent_by(party).await,
            ("offers", 0) => self.offer_of(party).await,
            ("offers", 1) => self.offer_of(&world.investor("250").await).await,
            ("trades", 0) => {
                let offer = self.offer_of(&world.investor("250").await).await;
                let purchase = json!({"principal": "10", "max_price": "10"});
                self.post("party", &format!("/v1/offers/{offer}/purchases"), purchase).await.id()
            }
            ("bids", 0) => {
                world.accepted_bid(party, &world.listing(json!({})).await, "10").await.id()
            }
            ("repayments", 0) => {
                let path = format!("/v1/listings/{}/repayments", self.loan().await);
                self.post("party", &path, json!({"amount": "10"})).await.id()
            }
            ("deposits", 0) => world.deposit(party, "10", "EUR").await.id(),
            ("corrections", 0) => {
                let charge = json!({"kind": "charge", "amount": "100", "currency": "EUR", "reason": "A fee"});
                self.post("finance", &mine("corrections"), charge).await.id()
            }
            ("payout-accounts", 0) => self.payout_account().await.clone(),
            ("withdrawals", 0) => self.withdrawal().await,
            ("withdrawals", 1) => {
                self.act("finance", "withdrawals", self.withdrawal().await, "pay").await
            }
            ("payout-batches", 0) => self.batch().await,
            ("payout-batches", 1) => {
                self.act("finance", "payout-batches", self.batch().await, "release").await
            }
            ("transfers", 0) => {
                super::text(&world.get(&mine("statement"), &party.token).await["data"][0]["id"])
            }
            ("keys", 0) => format!(
                "key_{}",
                world.select("SELECT id FROM api_keys LIMIT 1").await.replace('-', "")
            ),
            // In another currency, so that it bids on none of the other routes' listings.
            ("autoinvest", 0) => {
                let rule = json!({"currency": "USD", "amount_per_listing": "10"});
                self.post("party", &mine("autoinvest"), rule).await.id()
            }
            ("bank-accounts", 0) => self.bank_account().await.id(),
            ("statements", 0) => self.import().await["statement_ids"][0].to_string(),
            ("statement-lines", 0) => self.line().await,
            ("statement-lines", 1) => {
                let (line, to) =
                    (self.line().await, json!({"to": {"party": party.id}, "reason": "Theirs"}));
                self.post("finance", &format!("/v1/statement-lines/{line}/assign"), to).await.id()
            }
            ("statement-layouts", 0) => {
                let file = "Tag,Summe,Text\n2020-01-31,10.00,From nobody\n";
                let path = "/v1/statements/import?currency=SEK&date_column=Tag&amount_column=Summe&reference_column=Text";
                world.post(path, &world.keys.finance).body(file).await.expect(200);
                self.first_of(collection).await?
            }
            ("reconciliations", 0) => {
                self.post("finance", "/v1/reconciliations", json!({})).await.id()
            }
            ("webhooks", 0) => self
                .post("operator", "/v1/webhooks", json!({"url": "https://example.com/"}))
                .await
                .id(),
            ("activities", 0) => "payouts".into(),
            ("days", 0) => (world.context.today() - Days::new(2)).to_string(),
            ("exports", 0) => String::new(),
            (_, 0) => self.first_of(collection).await?,
            _ => return None,
        })
    }

    async fn first_of(&self, collection: &str) -> Option<String> {
        let list = self.world.get(&format!("/v1/{collection}"), &self.world.keys.finance).await;
        list["data"][0].get("id").map(super::text)
    }

    async fn post(&self, role: &str, path: &str, body: Value) -> Reply {
        let reply =
            self.world.post(path, self.credential(role)).key(&random_text()).json(body).await;
        assert!(reply.status < 300, "{path}: {}", reply.text);
        reply
    }

    async fn act(&self, role: &str, collection: &str, id: String, action: &str) -> String {
        let body = if role == "party" { json!({}) } else { json!({"reason": "For an example"}) };
        self.post(role, &format!("/v1/{collection}/{id}/{action}"), body).await;
        id
    }

    /// A payoff must be exact, so this is as large as the example of an amount. It earns no interest,
    /// so a midnight changes nothing.
    async fn funded_between(&self, borrower: &Party, investor: &Party) -> String {
        let terms = json!({"amount": "250", "annual_rate": "0"});
        let approval = json!({"reflection_seconds": 0, "tradable": true});
        let id = self.world.listing_of(borrower, terms, approval).await;
        self.world.accepted_bid(investor, &id, "250").await;
        id
    }

    async fn funded(&self) -> String {
        self.funded_between(&self.party, &self.world.investor("250").await).await
    }

    async fn lent_by(&self, investor: &Party) -> String {
        let funded = self.funded_between(&self.world.party().await, investor).await;
        self.act("operator", "listings", funded, "disburse").await
    }

    async fn offer_of(&self, seller: &Party) -> String {
        let path = format!("/v1/listings/{}/offers", self.lent_by(seller).await);
        let offer = self.world.post(&path, &seller.token).key(&random_text());
        offer.json(json!({"principal": "250", "premium": "0"})).await.expect(201).id()
    }

    async fn loan(&self) -> String {
        self.act("operator", "listings", self.funded().await, "disburse").await
    }

    async fn payout_account(&self) -> &String {
        self.payout_account.get_or_init(|| self.world.payout_account(&self.party)).await
    }

    async fn withdrawal(&self) -> String {
        let account = self.payout_account().await;
        self.world.withdraw(&self.party, account, "10", "EUR").await.expect(201).id()
    }

    /// A colleague makes it, so that the usual key can release it.
    async fn batch(&self) -> String {
        self.withdrawal().await;
        let name = "A colleague".parse().unwrap();
        let key = keys::create(&self.world.context, Role::Finance, &name).await.unwrap();
        self.world
            .post("/v1/payout-batches", &key)
            .json(json!({"currency": "EUR"}))
            .await
            .expect(201)
            .id()
    }

    /// Not in euros, or an example would have to say which account it means.
    async fn bank_account(&self) -> Reply {
        let account = json!({"currency": "CHF", "number": &random_text()[..20]});
        self.post("finance", "/v1/bank-accounts", account).await
    }

    /// A statement of a new account, with one line that matches nothing.
    async fn import(&self) -> Reply {
        let file = format!(
            "date,amount,currency,reference\n{},10.00,CHF,From nobody\n",
            self.world.context.today()
        );
        let path =
            format!("/v1/statements/import?account={}", self.bank_account().await.string("number"));
        self.world.post(&path, &self.world.keys.finance).body(file).await.expect(200)
    }

    async fn line(&self) -> String {
        let statement = &self.import().await["statement_ids"][0];
        let line = format!("SELECT id FROM statement_lines WHERE statement_id = {statement}");
        format!("stl_{}", self.world.select(&line).await.replace('-', ""))
    }
}
