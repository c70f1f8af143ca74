//! `--keep`: loans that are current, late and defaulted by the time the demo's year is over.

use anyhow::{Context, Result};
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::platform::{Party, Platform};
use crate::sandbox::load::text;

/// The borrower, title, grade, rate and months; how many instalments the borrower's wallet will pay,
/// where twelve fall due; and what the example investor lends. The first is the example borrower's.
const LOANS: [(&str, &str, &str, &str, u32, u32, u32); 5] = [
    ("Northside Joinery", "A five-axis milling machine", "A", "7.5", 36, 24, 2000),
    ("Canal Street Florist", "A cold room", "B", "11", 36, 11, 1000),
    ("Marina Kayak Hire", "Twenty sea kayaks", "D", "14", 36, 5, 0),
    ("Old Town Print Works", "A digital press", "B", "9.5", 24, 18, 1500),
    ("Hillside Orchard", "A cider bottling line", "C", "12", 18, 15, 750),
];
const LOAN_EUROS: u32 = 10_000;
const OTHER_LENDERS: u32 = 5;

/// The parties whom the example pages sign in as.
pub struct Visitors {
    pub investor: Party,
    pub borrower: Party,
}

impl Visitors {
    /// Their tokens have expired by the end of the demo's year.
    pub async fn sign_in_again(&self, platform: &Platform) -> Result<Self> {
        let api = &mut platform.connect().await?;
        let investor = platform.sign_in(api, &self.investor.id).await?;
        Ok(Self { investor, borrower: platform.sign_in(api, &self.borrower.id).await? })
    }
}

pub async fn pay_out(platform: &Platform, investors: &[Party]) -> Result<Visitors> {
    let (api, staff) = (&mut platform.connect().await?, &platform.operator);
    let visitor = platform.sign_up(api, "Maria Jansen").await?;
    let mut first_borrower = None;
    for (name, title, grade, rate, months, instalments, visitors_euros) in LOANS {
        let borrower = platform.sign_up(api, name).await?;
        let terms = json!({
            "title": title, "currency": "EUR", "amount": LOAN_EUROS.to_string(),
            "annual_rate": rate, "term_months": months,
        });
        let listing = platform.submit(api, &borrower, terms).await?;
        let approval = json!({
            "grade": grade, "reflection_seconds": 0, "servicing_fee": "10",
            "late_rate": "16", "late_fee": "15", "grace_days": 5, "tradable": true, "seller_fee": "0.5",
        });
        api.post(&format!("{listing}/approve"), staff, approval).await?;
        if visitors_euros > 0 {
            platform.lend(api, &visitor, &listing, visitors_euros).await?;
        }
        let share = (LOAN_EUROS - visitors_euros) / OTHER_LENDERS;
        for investor in &investors[..OTHER_LENDERS as usize] {
            platform.lend(api, investor, &listing, share).await?;
        }
        api.post(&format!("{listing}/disburse"), staff, json!({})).await?;

        let payment: Decimal =
            text(&api.get(&format!("{listing}/loan"), staff).await?, "next_payment")?.parse()?;
        let spent = Decimal::from(LOAN_EUROS) - payment * Decimal::from(instalments);
        let withdrawal = platform.withdraw(api, &borrower, spent).await?;
        api.post(&format!("{withdrawal}/pay"), &platform.finance, json!({})).await?;
        first_borrower.get_or_insert(borrower);
    }
    Ok(Visitors { investor: visitor, borrower: first_borrower.context("there is no sample loan")? })
}

/// The first lenders each offer a part of every sample loan that can be sold.
pub async fn make_offers(platform: &Platform, lenders: &[Party]) -> Result<()> {
    let api = &mut platform.connect().await?;
    for (lender, (principal, premium)) in lenders.iter().zip([("400", "0.5"), ("150", "-1.5")]) {
        let loans =
            api.get(&format!("/v1/parties/{}/investments", lender.id), &lender.token).await?;
        let can_be_sold =
            |loan: &&Value| loan["tradable"] == true && loan["standing"] != "defaulted";
        for loan in loans["data"].as_array().into_iter().flatten().filter(can_be_sold) {
            let path = format!("/v1/listings/{}/offers", text(loan, "listing_id")?);
            api.post(&path, &lender.token, json!({ "principal": principal, "premium": premium }))
                .await?;
        }
    }
    Ok(())
}
