//! Trades beside the bidding, on the loan that is repaid, reversed and rescheduled by hand.

use std::{collections::HashMap, sync::Arc, time::Duration};

use fullbook::ids::ListingId;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use serde_json::json;
use tokio::time::sleep;

use super::market::Market;
use crate::harness::{Party, World, random_text};

/// The loan's ten lenders, and as many others.
const TRADERS: usize = 20;
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Trades {
    /// The principal and price of each trade that was answered for.
    answered: HashMap<String, String>,
    /// Keys that were sent to buy or transfer, whatever came of them.
    keys: usize,
}

impl Trades {
    pub async fn run_until_closing(market: Arc<Market>, loan: ListingId, seed: u64) -> Self {
        let (mut trades, mut rng) = (Self::default(), StdRng::seed_from_u64(seed));
        let loan = loan.to_string();
        let terms = json!({"tradable": true, "seller_fee": "0.5"});
        market.ask(|node| node.operate(&loan, "market-terms").json(terms.clone())).await;
        let traders = market.rich[..TRADERS].iter();
        let traders: Vec<_> =
            traders.map(|it| Party { id: it.id.to_string(), token: it.token.clone() }).collect();
        while !market.closing.is_cancelled() {
            sleep(PAUSE).await;
            trades.step(&market, &loan, &traders, &mut rng).await;
        }
        trades
    }

    async fn step(
        &mut self,
        market: &Market,
        loan: &str,
        traders: &[Party],
        rng: &mut StdRng,
    ) -> Option<()> {
        let (seller, buyer) = (traders.choose(rng)?, traders.choose(rng)?);
        let (key, principal) = (random_text(), rng.random_range(1..500).to_string());
        let offer = match rng.random_bool(0.8) {
            true => Some(
                market.ask(|node| node.offer(seller, loan, "500", "-1.5").key(&key)).await?.id(),
            ),
            false => None,
        };
        // Both go under one key, and each is sent again until a node answers.
        let send = || {
            market.ask(|node| {
                let request = match &offer {
                    Some(offer) => node.buy(buyer, offer, &principal, "1000"),
                    None => node.transfer_position(
                        loan,
                        [seller, buyer],
                        json!({"principal": principal}),
                    ),
                };
                request.key(&key)
            })
        };
        self.keys += 1;
        for trade in <[_; 2]>::from(tokio::join!(send(), send())).into_iter().flatten() {
            self.answered.insert(trade.id(), trade.fields("principal price"));
        }
        let offer = offer?;
        market.ask(|node| node.cancel_offer(&offer, &seller.token)).await.map(drop)
    }

    /// What breaks a promise. Reconciliation checks the positions, prices and transfers.
    pub async fn breaks(&self, world: &World) -> Vec<(&'static str, String)> {
        let stored = sqlx::query_as(
            "SELECT id, principal || ' ' || coalesce(price::text, 'null') FROM finance.trades",
        );
        let stored: Vec<(String, String)> = stored.fetch_all(world.db()).await.unwrap();
        let stored: HashMap<_, _> = stored.into_iter().collect();
        let wrong = self.answered.iter().filter(|(id, answer)| stored.get(*id) != Some(answer));
        let mut breaks: Vec<_> =
            wrong.map(|(id, _)| ("a trade is not as it was answered", id.clone())).collect();
        if stored.len() > self.keys {
            let counts = format!("{} trades, {} keys", stored.len(), self.keys);
            breaks.push(("doubled: a trade that no key accounts for", counts));
        }
        let doubled = "SELECT offer_id::text FROM trades WHERE offer_id IS NOT NULL GROUP BY offer_id HAVING count(*) > 1";
        let doubled: Vec<String> = sqlx::query_scalar(doubled).fetch_all(world.db()).await.unwrap();
        breaks.extend(doubled.into_iter().map(|offer| ("doubled: one key bought twice", offer)));
        breaks
    }
}
