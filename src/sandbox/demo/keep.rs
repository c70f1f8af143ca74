//! `--keep`: opens sample listings, and leaves work waiting for each role.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::{
    platform::{Party, Platform},
    rush,
    samples::{self, Visitors},
};
use crate::sandbox::load::Connection;

struct Sample {
    borrower: Option<&'static str>,
    title: &'static str,
    description: &'static str,
    /// Euros, rate and months.
    terms: (u32, &'static str, u32),
    /// Without one, it is left for the back office to review.
    grade: Option<&'static str>,
}

/// The one that names no borrower is the example borrower's.
const LISTINGS: [Sample; 7] = [
    Sample {
        borrower: Some("Meadowbrook Dairy"),
        title: "Solar panels for a dairy farm",
        description: "We milk 140 cows, and cooling the milk is our largest bill. Panels on both \
            barns will make about two thirds of the power that we use.",
        terms: (120_000, "7.25", 60),
        grade: Some("A"),
    },
    Sample {
        borrower: Some("Swift Couriers"),
        title: "Two electric delivery vans",
        description: "The city centre closes to diesel vans next year. These two replace our \
            oldest, on routes that are under contract for four more years.",
        terms: (85_000, "8.9", 48),
        grade: Some("B"),
    },
    Sample {
        borrower: Some("Parkside Dental"),
        title: "A dentist's second practice",
        description: "Our waiting list is five months long. The loan fits out three treatment \
            rooms in the next town.",
        terms: (250_000, "6.5", 72),
        grade: Some("A"),
    },
    Sample {
        borrower: Some("Spoke and Chain"),
        title: "Winter stock for a bicycle shop",
        description: "Our supplier gives 18% off bicycles that are ordered before the season. We \
            repay from the spring's sales.",
        terms: (40_000, "12", 6),
        grade: Some("C"),
    },
    Sample {
        borrower: None,
        title: "A timber drying kiln",
        description: "With our own kiln we can buy green oak from local sawmills, at half the \
            price of dried boards.",
        terms: (45_000, "7.9", 48),
        grade: Some("A"),
    },
    Sample {
        borrower: Some("Riverside Climbing"),
        title: "A new wall for a climbing hall",
        description: "Evenings are sold out. A bouldering wall in the empty unit next door makes \
            room for 60 more climbers.",
        terms: (70_000, "10.4", 36),
        grade: Some("B"),
    },
    Sample {
        borrower: Some("Ember Coffee"),
        title: "A roastery's first café",
        description: "We have roasted for restaurants for six years, and have signed the lease \
            on a corner shop by the station.",
        terms: (60_000, "11.5", 36),
        grade: None,
    },
];
/// Enough for the investor to bid, and for the borrower to pay off the loan.
const VISITORS_EUROS: u32 = 5_000;
const OTHER_BIDDERS: usize = 500;
const OTHERS_BID_EVERY: Duration = Duration::from_secs(1);
/// Few enough to leave room on every listing.
const OTHERS_BIDS: usize = 600;

/// Listings that are open, and the investors who keep their funding bars moving.
pub struct Market {
    /// Their paths.
    pub listings: Vec<String>,
    bidders: Vec<Party>,
}

impl Market {
    pub async fn open(
        platform: &Platform,
        visitors: &Visitors,
        investors: &[Party],
    ) -> Result<Self> {
        let api = &mut platform.connect().await?;
        let mut bidders = Vec::new();
        for investor in investors.iter().take(OTHER_BIDDERS) {
            bidders.push(platform.sign_in(api, &investor.id).await?);
        }
        let mut listings = Vec::new();
        for (sample, bidder) in LISTINGS.iter().zip(bidders.iter().cycle()) {
            let listing = sample.submit(platform, api, &visitors.borrower).await?;
            if let Some(grade) = sample.grade {
                platform.approve(api, &listing, grade).await?;
                // A tenth to a half, so that the funding bars differ from the start.
                let tenths = [3, 5, 1, 4][listings.len() % 4];
                platform.lend(api, bidder, &listing, sample.terms.0 / 10 * tenths).await?;
                listings.push(listing);
            }
        }
        platform.deposit(api, &visitors.borrower, VISITORS_EUROS).await?;
        platform.deposit(api, &visitors.investor, VISITORS_EUROS).await?;
        platform.lend(api, &visitors.investor, &listings[1], 500).await?;
        platform.withdraw(api, &visitors.investor, 400).await?;
        fund_a_listing(platform, api, &bidders[0]).await?;
        samples::make_offers(platform, &bidders).await?;
        Ok(Self { listings, bidders })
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

impl Sample {
    async fn submit(
        &self,
        platform: &Platform,
        api: &mut Connection,
        visitor: &Party,
    ) -> Result<String> {
        let borrower = match self.borrower {
            Some(name) => &platform.sign_up(api, name).await?,
            None => visitor,
        };
        let ((euros, rate, months), step) = (self.terms, rush::STEP_EUROS.to_string());
        let terms = json!({
            "title": self.title, "description": self.description, "currency": "EUR",
            "amount": euros.to_string(), "annual_rate": rate, "term_months": months,
            "min_bid": step, "bid_step": step,
            "documents": [{ "title": "Last year's accounts", "url": "https://example.com/accounts.pdf" }],
        });
        platform.submit(api, borrower, terms).await
    }
}

/// For an operator to pay out.
async fn fund_a_listing(platform: &Platform, api: &mut Connection, investor: &Party) -> Result<()> {
    let borrower = platform.sign_up(api, "Corner Laundry").await?;
    let terms = json!({
        "title": "Six washing machines", "currency": "EUR", "amount": "9000",
        "annual_rate": "9", "term_months": 24,
    });
    let listing = platform.submit(api, &borrower, terms).await?;
    let approval = json!({
        "grade": "B", "reflection_seconds": 0, "origination_fee": "2", "servicing_fee": "10",
    });
    api.post(&format!("{listing}/approve"), &platform.operator, approval).await?;
    platform.lend(api, investor, &listing, 9000).await
}
