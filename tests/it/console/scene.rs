//! A small platform with something on every page.

use chrono::TimeDelta;
use fullbook::access::keys::Role;
use serde_json::{Value, json};

use crate::harness::{Party, World};

const INVESTORS: [&str; 8] = [
    "Amara Okafor",
    "Jonas Lindqvist",
    "Mei Tanaka",
    "Lucía Fernández",
    "Tomasz Wójcik",
    "Priya Raman",
    "Noah de Vries",
    "Élise Moreau",
];

pub struct Scene {
    pub investors: Vec<Party>,
    pub in_review: Vec<String>,
    pub open: String,
    pub funded: String,
    pub loan: String,
    pub withdrawals: Vec<String>,
    /// 750.00 in, and a bank charge.
    pub lines: Vec<String>,
    pub reconciliation: String,
    pub deposit: String,
    pub bank_account: String,
    /// It is cancelled.
    pub batch: String,
}

/// Ends each text that a person types with its `suffix`.
struct Builder<'a> {
    world: &'a World,
    suffix: &'a str,
}

impl Scene {
    pub async fn build(world: &World, suffix: &str) -> Self {
        let (builder, keys) = (Builder { world, suffix }, &world.keys);
        let mut investors = Vec::new();
        for name in INVESTORS {
            let investor = builder.party(name).await;
            world.deposit(&investor, "25000", "EUR").await.expect(201);
            investors.push(investor);
        }

        let loan =
            builder.funded("Kaffeerösterei Nord", "A second roasting drum", &investors).await;
        world.post(&format!("/v1/listings/{loan}/disburse"), &keys.operator).await.expect(200);
        world.context.clock.advance(TimeDelta::days(40));
        for investor in &mut investors {
            investor.token = world.token(&investor.id).await;
        }
        world.operate(&loan, "market-terms").json(json!({"tradable": true})).await.expect(200);
        world.offer(&investors[1], &loan, "100", "-1.5").await.expect(201);
        let funded = builder.funded("Velo Kurier", "Four cargo bikes", &investors).await;

        let terms = json!({"amount": "60000", "annual_rate": "7.4", "term_months": 48, "min_funding": "45000", "min_bid": "50", "bid_step": "10"});
        let open = builder.submitted("Molino Verde", "Solar roof for an olive mill", terms).await;
        builder
            .approve(&open, json!({"grade": "A", "origination_fee": "2.5", "servicing_fee": "1"}))
            .await;
        for turn in 0..40 {
            world.context.clock.advance(TimeDelta::seconds(5 + turn * turn / 8));
            let amount = (250 + turn * 7 % 11 * 200).to_string();
            world.bid(&investors[turn as usize * 3 % 8], &open, &amount).await.expect(201);
        }

        let mut in_review = Vec::new();
        for (borrower, title, amount, rate, months) in [
            ("Bäckerei Hartmann", "A deck oven for the new shop", "18500", "8.9", 36),
            ("Atelier Duval", "Stock for the spring collection", "42000", "11.25", 12),
            ("Nordic Kelp", "Drying shed and cold store", "120000", "9.6", 60),
        ] {
            let terms = json!({"amount": amount, "annual_rate": rate, "term_months": months});
            in_review.push(builder.submitted(borrower, title, terms).await);
        }

        let mut withdrawals = Vec::new();
        for (index, amount) in ["1200", "350.50", "4000"].into_iter().enumerate() {
            withdrawals.push(builder.withdrawal(&investors[index], INVESTORS[index], amount).await);
        }
        let suspend = format!("/v1/parties/{}/suspend", investors[2].id);
        world
            .post(&suspend, &keys.operator)
            .json(json!({"reason": builder.text("Passport expired")}))
            .await
            .expect(200);

        let lines = builder.unmatched_lines().await;
        let reconciliation =
            world.post("/v1/reconciliations", &keys.finance).await.expect(201).id();
        let first = async |list| world.get(list, &keys.finance).await.rows("data", "id").remove(0);
        let (deposit, bank_account) =
            (first("/v1/deposits").await, first("/v1/bank-accounts").await);
        let batch = json!({"currency": "EUR", "format": "csv"});
        let batch =
            world.post("/v1/payout-batches", &keys.finance).json(batch).await.expect(201).id();
        world.post(&format!("/v1/payout-batches/{batch}/cancel"), &keys.finance).await.expect(200);
        Self {
            investors,
            in_review,
            open,
            funded,
            loan,
            withdrawals,
            lines,
            reconciliation,
            deposit,
            bank_account,
            batch,
        }
    }

    /// Every page, and the role that it needs.
    pub fn pages(&self) -> Vec<(String, Option<Role>)> {
        let party = |tab: &str| format!("/parties/{}{tab}", self.investors[0].id);
        let loan = |tab: &str| format!("/listings/{}?show={tab}", self.loan);
        let for_all = [
            "/review".into(),
            "/listings".into(),
            format!("/listings/{}", self.in_review[0]),
            format!("/listings/{}", self.open),
            format!("/listings/{}?show=schedule", self.loan),
            loan("repayments"),
            loan("investors"),
            loan("payoff"),
            loan("bids"),
            loan("description"),
            loan("history"),
            format!("/listings/{}", self.funded),
            "/loans".into(),
            "/reports".into(),
            "/reports?show=default_rates".into(),
            "/market".into(),
            "/market?show=trades".into(),
            format!("/market/{}", self.loan),
            "/parties".into(),
            party(""),
            party("?show=investments"),
            party("?show=auto-invest"),
            party("?show=tax"),
            party("?show=profile"),
            party("?show=bids"),
            party("?show=listings"),
            party("?show=withdrawals"),
            "/search?q=a".into(),
            party("?show=history"),
            "/withdrawals".into(),
            format!("/withdrawals/{}", self.withdrawals[2]),
            "/deposits".into(),
            format!("/deposits/{}", self.deposit),
            format!("/corrections?party_id={}", self.investors[0].id),
            "/payout-accounts".into(),
            "/pipeline".into(),
        ];
        let for_operators = [
            party("/listings/new"),
            format!("/listings/{}/edit", self.in_review[0]),
            "/webhooks".into(),
        ];
        let for_finance = [
            "/today".into(),
            "/statements".into(),
            "/statements/1".into(),
            "/bank-lines".into(),
            format!("/bank-lines/{}?_party=priya", self.lines[0]),
            format!("/bank-lines/{}/split", self.lines[0]),
            "/in-transit".into(),
            "/bank-accounts".into(),
            format!("/bank-accounts/{}/merge", self.bank_account),
            "/payout-batches".into(),
            format!("/payout-batches/{}", self.batch),
            "/days".into(),
            "/trial-balance".into(),
            "/exports".into(),
            "/reconciliations".into(),
            format!("/reconciliations/{}", self.reconciliation),
            "/audit-log".into(),
        ];
        (for_all.map(|path| (path, None)).into_iter())
            .chain(for_operators.map(|path| (path, Some(Role::Operator))))
            .chain(for_finance.map(|path| (path, Some(Role::Finance))))
            .collect()
    }

    /// Every form, and the role that it needs.
    pub fn forms(&self) -> Vec<(String, Option<Role>)> {
        let (operator, finance) = (Some(Role::Operator), Some(Role::Finance));
        let party = format!("/parties/{}", self.investors[0].id);
        let subjects: [(String, &[&str], _); _] = [
            (format!("/market/{}", self.loan), &["/terms"], operator),
            (format!("/market/{}", self.loan), &["/transfer"], None),
            (format!("/offers/ofr_{}", "0".repeat(32)), &["/cancel"], operator),
            (
                format!("/listings/{}", self.in_review[0]),
                &["/approve", "/decline", "/grade", "/cancel", "/disburse", "/write-off"],
                operator,
            ),
            (
                format!("/listings/{}", self.in_review[0]),
                &["/submit", "/edit", "/documents", "/documents/remove", "/staff-data"],
                operator,
            ),
            (format!("/listings/{}", self.loan), &["/reschedule", "/collection"], operator),
            (
                format!("/listings/{}", self.loan),
                &["/repayments", "/payoff", "/recoveries"],
                finance,
            ),
            (format!("/repayments/rep_{:032}", 1), &["/reverse"], finance),
            (String::new(), &["/parties", "/webhooks"], operator),
            (
                format!("/webhooks/{}", fullbook::webhooks::EndpointId::random()),
                &["/disable", "/enable", "/rotate", "/replay", "/remove"],
                operator,
            ),
            (party.clone(), &["/suspend", "/reinstate", "/edit", "/erase", "/listings"], operator),
            (party.clone(), &["/payout-accounts"], None),
            (party, &["/deposits", "/corrections", "/rebuild-wallet"], finance),
            (format!("/payout-accounts/acc_{:032}", 1), &["/remove"], None),
            (format!("/deposits/{}", self.deposit), &["/reverse"], finance),
            (
                format!("/bank-lines/{}/{}", self.lines[0], self.investors[0].id),
                &["/share"],
                finance,
            ),
            (
                format!("/bank-accounts/{}", self.bank_account),
                &["/edit", "/merge", "/remove"],
                finance,
            ),
            (format!("/payout-batches/{}", self.batch), &["/release", "/cancel", "/file"], finance),
            (format!("/uploads/{:032}", 1), &["/import"], finance),
            (
                String::new(),
                &[
                    "/uploads",
                    "/statements/1/discard",
                    "/statement-layouts/1/remove",
                    "/bank-accounts",
                    "/bank-accounts/aliases",
                    "/payout-batches",
                    "/days/close",
                ],
                finance,
            ),
            (
                format!("/withdrawals/{}", self.withdrawals[0]),
                &["/pay", "/pay-anyway", "/fail", "/reopen"],
                finance,
            ),
            (
                format!("/bank-lines/{}", self.lines[0]),
                &["/assign", "/own-funds", "/tax", "/void", "/unassign"],
                finance,
            ),
            ("/reconciliations".into(), &[""], finance),
            ("/pipeline/bids".into(), &["/pause"], None),
            ("/pipeline/bids".into(), &["/resume"], operator),
        ];
        let forms = subjects.iter().flat_map(|(subject, actions, role)| {
            actions.iter().map(move |action| (format!("{subject}{action}"), *role))
        });
        forms.collect()
    }
}

impl Builder<'_> {
    fn text(&self, text: &str) -> String {
        format!("{text}{}", self.suffix)
    }

    async fn party(&self, name: &str) -> Party {
        let world = self.world;
        let external_id = self.text(&format!("crm-{}", name.to_lowercase().replace(' ', "-")));
        let party = json!({"name": self.text(name), "external_id": external_id});
        let id = world.post("/v1/parties", &world.keys.operator).json(party).await.expect(201).id();
        Party { token: world.token(&id).await, id }
    }

    async fn submitted(&self, borrower: &str, title: &str, mut terms: Value) -> String {
        let borrower = self.party(borrower).await;
        terms["title"] = self.text(title).into();
        let id = self.world.draft(&borrower, terms).await.expect(201).id();
        self.world.post(&format!("/v1/listings/{id}/submit"), &borrower.token).await.expect(200);
        id
    }

    async fn approve(&self, listing: &str, approval: Value) {
        let path = format!("/v1/listings/{listing}/approve");
        self.world.post(&path, &self.world.keys.operator).json(approval).await.expect(200);
    }

    async fn funded(&self, borrower: &str, title: &str, investors: &[Party]) -> String {
        let id = self.submitted(borrower, title, json!({"amount": "12000"})).await;
        self.approve(&id, json!({"reflection_seconds": 0, "grade": "B+"})).await;
        for investor in investors {
            self.world.bid(investor, &id, "1500").await.expect(201);
        }
        id
    }

    async fn withdrawal(&self, party: &Party, holder: &str, amount: &str) -> String {
        let (world, path) = (self.world, format!("/v1/parties/{}", party.id));
        let account =
            json!({"holder": self.text(holder), "account_number": "DE89370400440532013000"});
        let account = world
            .post(&format!("{path}/payout-accounts"), &world.keys.finance)
            .json(account)
            .await
            .expect(201);
        let withdrawal =
            json!({"amount": amount, "currency": "EUR", "payout_account_id": account.id()});
        world
            .post(&format!("{path}/withdrawals"), &party.token)
            .key("first")
            .json(withdrawal)
            .await
            .expect(201)
            .id()
    }

    async fn unmatched_lines(&self) -> Vec<String> {
        let (world, today) = (self.world, self.world.context.today());
        let mut file = csv::Writer::from_writer(Vec::new());
        file.write_record(["Date", "Amount", "Currency", "Reference"]).unwrap();
        for (day, amount, text) in [
            (today.pred_opt().unwrap(), "750.00", "Top-up for my account, P. Raman"),
            (today, "-12.90", "Account fee"),
        ] {
            file.write_record([&day.to_string(), amount, "EUR", &self.text(text)]).unwrap();
        }
        world
            .post("/v1/statements/import", &world.keys.finance)
            .body(file.into_inner().unwrap())
            .await
            .expect(200);
        let lines = world
            .get("/v1/statement-lines?status=unmatched", &world.keys.finance)
            .await
            .expect(200);
        lines["data"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| line["id"].as_str().unwrap().to_owned())
            .collect()
    }
}
