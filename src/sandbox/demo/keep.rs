//! `--keep`: opens sample listings, and prints the keys and addresses for trying them.

use std::time::Duration;

use anyhow::Result;
use chrono::{TimeDelta, Utc};
use serde_json::json;

use super::{
    platform::{Party, Platform},
    rush,
};
use crate::{ids::PartyId, sandbox::Servers};

/// Title, euros, rate, months and grade. The last is left for the back office to review.
const LISTINGS: [(&str, u32, &str, u32, Option<&str>); 5] = [
    ("Solar panels for a dairy farm", 120_000, "7.25", 60, Some("A")),
    ("Two electric delivery vans", 85_000, "8.9", 48, Some("B")),
    ("A dentist's second practice", 250_000, "6.5", 72, Some("A")),
    ("Winter stock for a bicycle shop", 40_000, "12", 6, Some("C")),
    ("A roastery's first café", 60_000, "11.5", 36, None),
];
const EXAMPLE_INVESTOR_EUROS: u32 = 10_000;
const OTHER_BIDDERS: usize = 500;
const OTHERS_BID_EVERY: Duration = Duration::from_secs(1);
/// Few enough to leave room on every listing.
const OTHERS_BIDS: usize = 900;

/// Listings that are open, and the investors who keep their funding bars moving.
pub struct Market {
    /// The investor whom the example page signs in as.
    pub visitor: PartyId,
    listings: Vec<String>,
    bidders: Vec<Party>,
}

impl Market {
    pub async fn open(
        platform: &Platform,
        servers: &Servers,
        borrower: &Party,
        investors: &[Party],
    ) -> Result<Self> {
        let api = &mut platform.connect().await?;
        let borrower = platform.sign_in(api, &borrower.id).await?;
        let mut listings = Vec::new();
        for (title, euros, rate, months, grade) in LISTINGS {
            let terms = json!({
                "title": title, "currency": "EUR", "amount": euros.to_string(),
                "annual_rate": rate, "term_months": months, "min_bid": rush::STEP_EUROS.to_string(),
            });
            let listing = platform.submit(api, &borrower, terms).await?;
            if let Some(grade) = grade {
                platform.approve(api, &listing, grade).await?;
                listings.push(listing);
            }
        }
        let mut bidders = Vec::new();
        for investor in investors.iter().take(OTHER_BIDDERS) {
            bidders.push(platform.sign_in(api, &investor.id).await?);
        }
        // One of the first in the rush, so that there is a repaid loan to show.
        let visitor = bidders.swap_remove(0);
        platform.deposit(api, &visitor, EXAMPLE_INVESTOR_EUROS).await?;
        print_directions(platform, servers, &visitor, &listings[0]);
        Ok(Self { visitor: visitor.id.parse()?, listings, bidders })
    }

    pub async fn let_others_bid(&self, platform: &Platform) -> Result<()> {
        let api = &mut platform.connect().await?;
        let turns = self.listings.iter().cycle().zip(self.bidders.iter().cycle());
        for (listing, bidder) in turns.take(OTHERS_BIDS) {
            api.send("POST", &format!("{listing}/bids"), &bidder.token, &rush::any_bid()).await?;
            tokio::time::sleep(OTHERS_BID_EVERY).await;
        }
        Ok(())
    }
}

fn print_directions(platform: &Platform, servers: &Servers, visitor: &Party, listing: &str) {
    let Platform { address, operator, finance, signin } = platform;
    let Party { id, token } = visitor;
    let next_month = (Utc::now() + TimeDelta::days(31)).format("%FT%TZ");
    println!(
        r#"
Fullbook goes on serving. Ctrl-C stops it and deletes its data.

  back office    http://{address}/console
  investor page  http://{address}/example/
  API            http://{address} (try it at /docs/)

  operator key   {operator}
  finance key    {finance}
  signin key     {signin}
  an investor    {id}
  their token    {token}

For other fullbook commands, and for psql:

  export DATABASE_URL={} REDIS_URL={} AMQP_URL={}

Place a bid:

  curl http://{address}{listing}/bids -H 'Authorization: Bearer {token}' -H 'Idempotency-Key: my-first-bid' -d '{{"amount": "250.00"}}'

It is a sandbox, with loans that are current, late and defaulted. Move its clock a month on:

  curl http://{address}/v1/sandbox/clock -H 'Authorization: Bearer {operator}' -d '{{"to": "{next_month}"}}'
"#,
        servers.postgres.url(),
        servers.redis.url(),
        servers.rabbitmq.url(),
    );
}
