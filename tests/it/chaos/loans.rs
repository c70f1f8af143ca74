//! Loans beside the bidding. Deposits reach a borrower in arrears and are collected, and staff
//! reverse repayments and deposits and reschedule. The lenders are investors who also bid.

use std::{collections::HashMap, sync::Arc, time::Duration};

use chrono::{TimeDelta, Utc};
use fullbook::{ids::ListingId, money::Minor};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{market::Market, recovery, stage::Stage};
use crate::harness::{Party, Reply, World, random_text};

/// The first is never in arrears, because it is rescheduled and repaid by hand.
const LOANS: usize = 4;
const LENDERS_PER_LOAN: usize = 10;
const AGE: TimeDelta = TimeDelta::days(400);
const PAUSE: Duration = Duration::from_millis(150);

pub struct Loans {
    pub ids: Vec<ListingId>,
    borrower: Party,
    /// The amount of each repayment that was answered for, and whether its reversal was too.
    answered: HashMap<String, (String, bool)>,
}

impl Loans {
    /// Pays the loans out over a year ago, so that they are in arrears by the nodes' real time.
    pub async fn pay_out(stage: &mut Stage, market: &Market) -> Self {
        let node = &stage.nodes[0];
        let borrower = stage.world.with_lasting_token(node.party().await.id);
        let account = node.payout_account(&borrower).await;
        let mut ids = Vec::new();
        for lenders in market.rich.chunks(LENDERS_PER_LOAN).take(LOANS) {
            let terms = json!({"amount": "1000000", "term_months": 60, "closes_at": Utc::now() + TimeDelta::days(1)});
            let approval = json!({
                "reflection_seconds": 0, "collection": "manual", "servicing_fee": "10", "late_rate": "0.01", "late_fee": "1",
            });
            let id = node.listing_of(&borrower, terms, approval).await;
            for lender in lenders {
                let lender = Party { id: lender.id.to_string(), token: lender.token.clone() };
                node.bid(&lender, &id, "100000").await.expect(201);
            }
            ids.push(id);
        }

        let world = &mut stage.world;
        world.context.clock.advance(-AGE);
        let in_the_past = world.add_node(&["--role=api"]).await;
        for id in &ids {
            in_the_past.operate(id, "disburse").await.expect(200);
            in_the_past.withdraw(&borrower, &account, "1000000", "EUR").await.expect(201);
        }
        world.nodes.pop().unwrap().stop().await.unwrap();
        world.context.clock.advance(AGE);
        for id in &ids[1..] {
            stage.nodes[0]
                .operate(id, "collection")
                .json(json!({"collection": "automatic"}))
                .await
                .expect(200);
        }
        Self {
            ids: ids.iter().map(|id| id.parse().unwrap()).collect(),
            borrower,
            answered: HashMap::new(),
        }
    }

    pub async fn run_until_closing(mut self, market: Arc<Market>, seed: u64) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        while !market.closing.is_cancelled() {
            sleep(PAUSE).await;
            self.step(&market, &mut rng).await;
        }
        self
    }

    async fn step(&mut self, market: &Market, rng: &mut StdRng) -> Option<()> {
        let (key, amount) = (random_text(), format!("{}.00", rng.random_range(1..200)));
        let as_finance = async |path: String, body: Value| {
            market
                .ask(|node| node.post(&path, &node.keys.finance).key(&key).json(body.clone()))
                .await
        };
        let reason = json!({"reason": "Chaos"});
        let deposit = json!({"amount": amount, "currency": "EUR", "reference": key});
        let deposits = format!("/v1/parties/{}/deposits", self.borrower.id);
        let by_hand = format!("/v1/listings/{}", self.ids[0]);
        match rng.random_range(0..6) {
            0 | 1 => drop(as_finance(deposits, deposit).await?),
            2 => {
                let id = as_finance(deposits, deposit).await?.id();
                sleep(Duration::from_millis(rng.random_range(0..700))).await;
                as_finance(format!("/v1/deposits/{id}/reverse"), reason).await?;
            }
            // It races the collector for the money.
            3 => {
                as_finance(deposits, deposit).await?;
                let paid =
                    as_finance(format!("{by_hand}/repayments"), json!({"amount": amount})).await?;
                self.note(&paid);
            }
            4 => {
                let newest = format!("/v1/listings/{}/repayments?limit=1", self.ids.choose(rng)?);
                let newest = market.ask(|node| node.get(&newest, &node.keys.finance)).await?;
                let id = newest["data"][0]["id"].as_str()?;
                let reversed = as_finance(format!("/v1/repayments/{id}/reverse"), reason).await?;
                self.note(&reversed);
            }
            _ => {
                let plan = json!({"term_months": rng.random_range(12..60), "reason": "Chaos"});
                let path = format!("{by_hand}/reschedule");
                market.ask(|node| node.post(&path, &node.keys.operator).json(plan.clone())).await?;
            }
        }
        Some(())
    }

    fn note(&mut self, repayment: &Reply) {
        let reversed = repayment["reversed_at"].is_string();
        self.answered.insert(repayment.id(), (repayment.string("amount"), reversed));
    }

    /// What breaks a promise. Reconciliation checks the journals, shares and transfers.
    pub async fn breaks(&self, world: &World) -> Vec<(&'static str, String)> {
        let mut breaks = Vec::new();
        let borrower = &self.borrower.id;
        let uncollected =
            format!("SELECT available FROM finance.wallets WHERE party_id = '{borrower}'");
        let collected = async {
            while world.select(&uncollected).await != "0.00" {
                sleep(PAUSE).await;
            }
        };
        if timeout(recovery::LIMIT, collected).await.is_err() {
            breaks.push((
                "a borrower in arrears has money that is not collected",
                world.select(&uncollected).await,
            ));
        }

        let stored = sqlx::query_as(
            "SELECT id, amount::text, reversed_at IS NOT NULL FROM finance.repayments",
        );
        let stored: Vec<(String, String, bool)> = stored.fetch_all(world.db()).await.unwrap();
        let stored: HashMap<_, _> =
            stored.into_iter().map(|(id, amount, reversed)| (id, (amount, reversed))).collect();
        for (id, (amount, reversed)) in &self.answered {
            // A bounced deposit may have reversed it since.
            if stored.get(id).is_none_or(|stored| stored.0 != *amount || *reversed && !stored.1) {
                breaks.push(("a repayment is not as it was answered", id.clone()));
            }
        }

        let lost: Minor = sqlx::query_scalar(
            "SELECT (100 * ((SELECT sum(amount) FROM finance.deposits WHERE party_id = $1 AND reversed_at IS NULL)
                 + (SELECT coalesce(sum(amount), 0) FROM finance.debts WHERE party_id = $1)
                 - (SELECT available FROM finance.wallets WHERE party_id = $1)
                 - (SELECT sum(amount) FROM finance.repayments WHERE reversed_at IS NULL)))::bigint",
        )
        .bind(borrower)
        .fetch_one(world.db())
        .await
        .unwrap();
        if lost != 0 {
            breaks.push((
                "a borrower's deposits are not their wallet and their repayments",
                lost.to_string(),
            ));
        }
        breaks
    }
}
