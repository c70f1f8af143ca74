//! Random histories of a few parties who lend to each other, with the books checked after each step.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use fullbook::{finance::reconcile, loans::portfolios, money::Currency};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;

use crate::harness::{Loan, Party, Reply, World};

struct History<'a> {
    world: &'a World,
    random: StdRng,
    currency: Currency,
    /// Each with its payout account.
    parties: Vec<(Party, String)>,
    loans: Vec<Loan>,
    /// Deposits less paid withdrawals, counted from the answers alone.
    at_the_bank: i64,
}

impl History<'_> {
    fn amount(&mut self, most: i64) -> i64 {
        // As often tiny as large, for the rounding's sake.
        let most = *[most.min(20), most].choose(&mut self.random).unwrap();
        self.random.random_range(1..=most)
    }

    fn text(&self, minor: i64) -> String {
        self.currency.money(minor).to_string()
    }

    async fn deposit(&mut self, party: &Party, minor: i64) {
        self.world.deposit(party, &self.text(minor), self.currency.code()).await.expect(201);
        self.at_the_bank += minor;
    }

    async fn list(&mut self, borrower: Party) {
        let amount = self.amount(200_000) + 5;
        let mut any = |values: &[&'static str]| *values.choose(&mut self.random).unwrap();
        let approval = json!({
            "origination_fee": any(&["0", "1.75"]), "servicing_fee": any(&["0", "12.5", "100"]), "reflection_seconds": 0,
            "collection": any(&["manual", "manual", "automatic"]), "late_rate": any(&["0", "24"]), "late_fee": any(&["0", "3"])
        });
        let terms = json!({
            "annual_rate": any(&["0", "7.77", "1000"]), "rounding": any(&["nearest", "up"]),
            "repayment": any(&["annuity", "equal_principal", "interest_only", "bullet"]),
            "term_months": self.random.random_range(1..30), "currency": self.currency, "amount": self.text(amount)
        });
        let id = self.world.listing_of(&borrower, terms, approval).await;
        let lenders = self.parties.iter().filter(|(party, _)| party.id != borrower.id);
        for ((lender, _), part) in lenders.zip([amount / 7 + 1, amount / 3, amount]) {
            let bid = json!({"amount": self.text(part), "allow_partial": true});
            assert!(self.world.bid(lender, &id, "").json(bid).await.status < 500);
        }
        self.loans.push(Loan { id, borrower, investors: Vec::new(), bids: Vec::new() });
    }

    async fn withdraw(&mut self, party: &Party, account: &str, minor: i64) -> Reply {
        let requested =
            self.world.withdraw(party, account, &self.text(minor), self.currency.code()).await;
        let (action, body) = match self.random.random_range(0..3) {
            0 if requested.status == 201 => ("fail", json!({"reason": "Refused"})),
            1 if requested.status == 201 => ("pay", json!({})),
            _ => return requested,
        };
        self.at_the_bank -= if action == "pay" { minor } else { 0 };
        let path = format!("/v1/withdrawals/{}/{action}", requested.id());
        self.world.post(&path, &self.world.keys.finance).json(body).await.expect(200)
    }

    async fn step(&mut self) {
        let (world, amount) = (self.world, self.amount(30_000));
        let (party, account) = self.parties.choose(&mut self.random).unwrap().clone();
        let newest = self.loans.last().unwrap();
        let loan = self.loans.choose(&mut self.random).unwrap();
        let reply = match self.random.random_range(0..24) {
            0..3 => return self.list(party).await,
            3 => return self.deposit(&party, amount * 10).await,
            4 | 5 => {
                return world
                    .context
                    .clock
                    .advance(TimeDelta::days(self.random.random_range(1..60)));
            }
            6 | 7 => self.withdraw(&party, &account, amount).await,
            8 => world.operate(&newest.id, "cancel").await,
            9..13 => world.operate(&newest.id, "disburse").await,
            13 => world.operate(&loan.id, "write-off").json(json!({"reason": "Late"})).await,
            14 | 15 => {
                let quote = world
                    .get(&format!("/v1/listings/{}/payoff", loan.id), &loan.borrower.token)
                    .await;
                world.pay(loan, "payoff", quote["amount"].as_str().unwrap_or("1")).await
            }
            16 => {
                let plan = json!({"term_months": amount % 20 + 1, "reason": "Agreed"});
                world.operate(&loan.id, "reschedule").json(plan).await
            }
            17 | 18 => {
                let path = format!("/v1/listings/{}/repayments", loan.id);
                let payments = world.get(&path, &loan.borrower.token).await;
                let Some(newest) = payments["data"][0]["id"].as_str() else { return };
                world.reverse_repayment(newest).await
            }
            turn => {
                let reduce = ["next", "term", "payment"][turn % 3];
                let body = json!({"amount": self.text(amount), "reduce": reduce});
                world.pay(loan, "repayments", "").json(body).await
            }
        };
        assert!(matches!(reply.status, 200 | 201 | 409 | 422), "{}", reply.text);
    }

    /// What is at the bank is in a wallet, in transit or a fee, going by the business tables.
    async fn check(&self) {
        let currency = self.currency;
        let accounted_for = format!(
            "SELECT sum(amount) FROM (
                 SELECT available + held - debt AS amount, currency FROM wallets
                 UNION ALL SELECT amount, currency FROM withdrawals WHERE status = 'requested'
                 UNION ALL SELECT origination_fee + servicing_fees_paid + late_fees_paid, currency FROM loans
             ) places WHERE currency = '{currency}'"
        );
        assert_eq!(self.world.select(&accounted_for).await, self.at_the_bank.to_string());
    }

    async fn repay_everything(&mut self) {
        for loan in std::mem::take(&mut self.loans) {
            let (world, manual) = (self.world, json!({"collection": "manual"}));
            if world.operate(&loan.id, "collection").json(manual).await.status == 409 {
                continue;
            }
            let shown = world.show(&loan, "loan").await;
            let owed = match shown["status"].as_str() {
                Some("repaying") => world.show(&loan, "payoff").await.string("amount"),
                _ => shown.string("owed"),
            };
            if owed.contains(|digit| ('1'..='9').contains(&digit)) {
                // Enough for a debt and for the borrower's other loans too.
                self.deposit(&loan.borrower, 1_000_000_000).await;
                world.pay(&loan, "repayments", &owed).await.expect(201);
            }
        }
    }
}

async fn live_through(seeds: std::ops::Range<u64>) {
    let world = World::start_at_noon().await;
    let mut at_the_bank = [0; 3];
    for seed in seeds {
        let index = seed as usize % 3;
        let mut history = History {
            world: &world,
            random: StdRng::seed_from_u64(seed),
            currency: ["EUR", "JPY", "KWD"][index].parse().unwrap(),
            parties: Vec::new(),
            loans: Vec::new(),
            at_the_bank: at_the_bank[index],
        };
        println!("seed {seed}");
        for _ in 0..4 {
            let party = world.lasting_party().await;
            history.deposit(&party, 400_000).await;
            history.parties.push((party.clone(), world.payout_account(&party).await));
        }
        history.list(history.parties[0].0.clone()).await;
        for step in 0..70 {
            history.step().await;
            history.check().await;
            if step % 10 == 0 {
                portfolios::keep_sums_from(&world.context, 1).await.unwrap();
            }
        }
        // While loans are still being repaid, so that the kept sums have payments to come.
        let report = reconcile::run(&world.context, &world.redis()).await.unwrap();
        // A reversal may have left a debt, and the bank account is then rightly short.
        let has_debts = world.select("SELECT bool_or(debt > 0) FROM wallets").await == "true";
        let is_due = |kind| has_debts && kind == reconcile::BreakKind::Shortfall;
        let adds_up = report.breaks.iter().all(|found| is_due(found.kind));
        assert!(adds_up && report.unchecked.is_none(), "{report}");
        history.repay_everything().await;
        history.check().await;
        at_the_bank[index] = history.at_the_bank;
    }

    assert_eq!(
        world.select("SELECT bool_and(principal_received = principal) FROM investments").await,
        "true"
    );
    let happened = world
        .select("SELECT string_agg(kind, ' ') FROM (SELECT kind::text FROM transfers UNION SELECT kind::text FROM repayments) kinds")
        .await;
    let wanted = [
        "release",
        "origination_fee",
        "servicing_fee",
        "payoff",
        "recovery",
        "late_fee",
        "repayment_reversal",
        "withdrawal_paid",
        "withdrawal_failed",
    ];
    assert!(
        BTreeSet::from(wanted).is_subset(&happened.split(' ').collect()),
        "too tame: {happened}"
    );
    world.finish().await;
}

#[tokio::test]
async fn money_is_conserved_over_random_histories() {
    live_through(0..3).await;
}

#[tokio::test]
#[ignore = "slow: thirty histories"]
async fn money_is_conserved_over_many_random_histories() {
    live_through(3..33).await;
}
