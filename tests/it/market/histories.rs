//! Random mixes of trades, repayments, prepayments, reversals and a write-off on one loan.

use chrono::TimeDelta;
use fullbook::{finance::reconcile, loans::portfolios::keep_sums_from, money::Currency};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use reqwest::Method;
use serde_json::json;

use super::number;
use crate::harness::{Loan, Party, Reply, World};

/// Each trader's deposit, and the borrower's.
const AMPLE: i64 = 1_000_000_000;
const STEPS: usize = 60;

struct History<'a> {
    world: &'a World,
    random: StdRng,
    currency: Currency,
    loan: Loan,
    traders: Vec<Party>,
    /// What each trader has lent and bought, less what they have sold, counted from the answers alone.
    acquired: Vec<i64>,
    /// Each with its seller.
    offers: Vec<(String, usize)>,
    /// Those that stand, the latest last.
    repayments: Vec<String>,
}

impl<'a> History<'a> {
    /// Three traders lend and two do not. The loan's last investor never trades.
    async fn begin(world: &'a World, seed: u64) -> Self {
        let mut random = StdRng::seed_from_u64(seed);
        let currency: Currency = ["EUR", "JPY", "KWD"][seed as usize % 3].parse().unwrap();
        let text = |minor| currency.money(minor).to_string();
        let lent = [90_000, 30_000, 40, 50_000].map(|most| random.random_range(most / 2..most));
        let mut any = |values: &[&'static str]| *values.choose(&mut random).unwrap();
        let terms = json!({
            "currency": currency, "amount": text(lent.iter().sum()), "term_months": 24,
            "annual_rate": any(&["7.77", "120"]), "repayment": any(&["annuity", "interest_only", "equal_principal"])
        });
        let approval = json!({
            "tradable": true, "servicing_fee": any(&["0", "12.5"]), "seller_fee": any(&["0", "0.75"]), "late_rate": any(&["0", "24"])
        });
        let stakes = lent.map(text);
        let loan = world.loan(terms, approval, &stakes.each_ref().map(String::as_str)).await;
        let mut traders = loan.investors[..3].to_vec();
        traders.extend([world.lasting_party().await, world.lasting_party().await]);
        for party in traders.iter().chain([&loan.borrower]) {
            world.deposit(party, &text(AMPLE), currency.code()).await.expect(201);
        }
        for taxed in [&traders[0], &traders[3]] {
            let edit = world.request(
                Method::PATCH,
                &format!("/v1/parties/{}", taxed.id),
                &world.keys.operator,
            );
            edit.json(json!({"withholding_rate": "26.375"})).await.expect(200);
        }
        let acquired = vec![lent[0], lent[1], lent[2], 0, 0];
        Self {
            world,
            random,
            currency,
            loan,
            traders,
            acquired,
            offers: Vec::new(),
            repayments: Vec::new(),
        }
    }

    fn minor(&self, text: &str) -> i64 {
        self.currency.to_minor(number(text)).unwrap()
    }

    /// All of `most`, a tiny part, or any part.
    fn part_of(&mut self, most: i64) -> String {
        let most = most.max(1);
        let parts =
            [most, self.random.random_range(1..=most.min(9)), self.random.random_range(1..=most)];
        self.currency.money(*parts.choose(&mut self.random).unwrap()).to_string()
    }

    async fn held_by(&self, trader: usize) -> i64 {
        let query = format!(
            "SELECT coalesce(sum(principal - principal_received), 0) FROM finance.investments WHERE investor_id = '{}'",
            self.traders[trader].id
        );
        self.minor(&self.world.select(&query).await)
    }

    fn note_trade(&mut self, reply: &Reply, seller: usize, buyer: usize) {
        if reply.status == 201 {
            let principal = self.minor(&reply.string("principal"));
            self.acquired[seller] -= principal;
            self.acquired[buyer] += principal;
        }
    }

    async fn step(&mut self) {
        let (world, id) = (self.world, self.loan.id.clone());
        let [one, other] = [0; 2].map(|_| self.random.random_range(0..self.traders.len()));
        let (held, turn) = (self.held_by(one).await, self.random.random_range(0..16));
        let principal = self.part_of(held);
        let reply = match turn {
            0 | 1 => {
                return world
                    .context
                    .clock
                    .advance(TimeDelta::days(self.random.random_range(1..25)));
            }
            2..8 => {
                let premium = ["0", "1.5", "-33.3333"][turn % 3];
                let offer = world.offer(&self.traders[one], &id, &principal, premium).await;
                self.offers.extend((offer.status == 201).then(|| (offer.id(), one)));
                let Some((offer, seller)) = self.offers.last().cloned() else { return };
                let left = self.minor(&world.show_offer(&offer).await.string("principal"));
                let principal = self.part_of(left);
                let bought = world.buy(&self.traders[other], &offer, &principal, "1000000").await;
                self.note_trade(&bought, seller, other);
                bought
            }
            8 | 9 => {
                let more = json!({"principal": principal, "price": (turn == 8).then(|| self.part_of(held))});
                let moved = world
                    .transfer_position(&id, [&self.traders[one], &self.traders[other]], more)
                    .await;
                self.note_trade(&moved, one, other);
                moved
            }
            10 | 11 => {
                let Some(latest) = self.repayments.pop() else { return };
                world.reverse_repayment(&latest).await.expect(200)
            }
            _ => {
                let body = json!({"amount": self.part_of(9_000), "reduce": (["next", "term", "payment"][turn % 3])});
                let paid = world.pay(&self.loan, "repayments", "").json(body).await;
                self.repayments.extend((paid.status == 201).then(|| paid.id()));
                paid
            }
        };
        assert!(matches!(reply.status, 200 | 201 | 403 | 409 | 422), "{}", reply.text);
    }

    async fn check_positions(&self) {
        let query = format!(
            "SELECT concat_ws(' ', sum(i.principal - principal_received) = min(principal_outstanding),
                 min(i.principal - principal_received) >= 0, sum(gross_interest) = min(interest_paid))
             FROM finance.investments i JOIN finance.loans USING (listing_id) WHERE listing_id = '{}'",
            self.loan.id
        );
        assert_eq!(self.world.select(&query).await, "t t t");
    }

    async fn repay_and_check(&self) {
        let (world, loan) = (self.world, &self.loan);
        let shown = world.show(loan, "loan").await;
        let owed = match shown["status"].as_str() {
            Some("repaying") => world.show(loan, "payoff").await.string("amount"),
            _ => shown.string("owed"),
        };
        if self.minor(&owed) > 0 {
            world.pay(loan, "repayments", &owed).await.expect(201);
        }
        for (trader, acquired) in self.traders.iter().zip(&self.acquired) {
            let wallet = format!("party:{}:available", trader.id);
            let returned = format!(
                "SELECT coalesce(sum(amount) FILTER (WHERE kind = 'principal' AND credit_account = '{wallet}'), 0)
                     - coalesce(sum(amount) FILTER (WHERE kind = 'repayment_reversal' AND debit_account = '{wallet}'), 0)
                 FROM finance.transfers"
            );
            assert_eq!(self.minor(&world.select(&returned).await), *acquired);
            // The tax summaries explain the whole gain, with gifts of principal at their worth.
            let unexplained = format!(
                "SELECT available - (SELECT sum(amount) FROM finance.deposits WHERE party_id = w.party_id) - (
                     SELECT coalesce(sum(gross_interest - servicing_fees - tax_withheld - losses + recoveries + trading_gains
                         - trading_losses - seller_fees - accrued_interest_bought + accrued_interest_sold), 0)
                     FROM finance.tax_summaries WHERE party_id = w.party_id
                 ) - (
                     SELECT coalesce(sum(principal * ((buyer_id = party_id)::int - (seller_id = party_id)::int)), 0)
                     FROM finance.trades WHERE price IS NULL AND NOT after_write_off
                 ) FROM finance.wallets w WHERE party_id = '{}'",
                trader.id
            );
            assert_eq!(self.minor(&world.select(&unexplained).await), 0);
        }

        // The others' trades cost the bystander no more than rounding.
        let figures =
            world.position(&loan.investors[3], "invested principal_received gross_interest").await;
        let figures: Vec<i64> = figures.split(' ').map(|figure| self.minor(figure)).collect();
        let shown = world.show(loan, "loan").await;
        let [principal, interest] =
            ["principal", "interest_paid"].map(|name| self.minor(&shown.string(name)));
        assert_eq!(figures[0], figures[1]);
        let off = figures[2] - interest * figures[0] / principal;
        println!("the bystander has {} of {interest}, {off} from its exact share", figures[2]);
        assert!(off.abs() <= STEPS as i64 / 4, "{off}");
    }
}

async fn live_through(seeds: std::ops::Range<u64>) {
    let world = World::start_at_noon().await;
    for seed in seeds {
        println!("seed {seed}");
        let mut history = History::begin(&world, seed).await;
        for step in 0..STEPS {
            if step == STEPS / 3 {
                keep_sums_from(&world.context, 1).await.unwrap();
            }
            if step == STEPS * 2 / 3 && seed % 2 == 1 {
                let write_off = world.operate(&history.loan.id, "write-off");
                write_off.json(json!({"reason": "Insolvent"})).await.expect(200);
            }
            history.step().await;
            history.check_positions().await;
        }
        let report = reconcile::run(&world.context, &world.redis()).await.unwrap();
        assert!(report.clean, "{report}");
        history.repay_and_check().await;
    }
    let happened = "SELECT concat_ws(' ', count(offer_id) > 10, bool_or(after_write_off), bool_or(price IS NULL),
                        bool_or(interest_reserved IS NOT NULL))
                    FROM trades JOIN loans USING (listing_id)";
    assert_eq!(world.select(happened).await, "t t t t", "too tame");
    world.finish().await;
}

#[tokio::test]
async fn every_holder_gets_exactly_their_principal_over_random_histories() {
    live_through(0..4).await;
}

#[tokio::test]
#[ignore = "slow: thirty histories"]
async fn every_holder_gets_exactly_their_principal_over_many_random_histories() {
    live_through(4..34).await;
}
