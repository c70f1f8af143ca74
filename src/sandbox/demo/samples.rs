//! `--keep`: loans that are current, late and defaulted by the time the demo's year is over.

use anyhow::Result;
use rust_decimal::Decimal;
use serde_json::json;

use super::platform::{Party, Platform};
use crate::sandbox::load::text;

/// The borrower, the title, and how many instalments the borrower's wallet will pay. Twelve fall due.
const LOANS: [(&str, &str, u32); 3] = [
    ("Northside Joinery", "A five-axis milling machine", 24),
    ("Canal Street Florist", "A cold room", 11),
    ("Marina Kayak Hire", "Twenty sea kayaks", 5),
];
const LENDERS: usize = 5;
const EUROS_EACH: usize = 2_000;

pub async fn pay_out(platform: &Platform, investors: &[Party]) -> Result<()> {
    let api = &mut platform.connect().await?;
    let (staff, euros) = (&platform.operator, LENDERS * EUROS_EACH);
    for ((name, title, instalments), grade) in LOANS.into_iter().zip(["A", "B", "D"]) {
        let borrower = platform.sign_up(api, name).await?;
        let terms = json!({
            "title": title, "currency": "EUR", "amount": euros.to_string(), "annual_rate": "11", "term_months": 36,
        });
        let listing = platform.submit(api, &borrower, terms).await?;
        let approval = json!({
            "grade": grade, "reflection_seconds": 0, "servicing_fee": "10",
            "late_rate": "16", "late_fee": "15", "grace_days": 5,
        });
        api.post(&format!("{listing}/approve"), staff, approval).await?;
        for investor in &investors[..LENDERS] {
            platform.deposit(api, investor, EUROS_EACH).await?;
            let bid = json!({ "amount": EUROS_EACH.to_string() });
            api.post(&format!("{listing}/bids"), &investor.token, bid).await?;
        }
        api.post(&format!("{listing}/disburse"), staff, json!({})).await?;

        let payment: Decimal =
            text(&api.get(&format!("{listing}/loan"), staff).await?, "next_payment")?.parse()?;
        let spent = Decimal::from(euros) - payment * Decimal::from(instalments);
        let party = format!("/v1/parties/{}", borrower.id);
        let account = json!({ "holder": name, "account_number": "DE89370400440532013000" });
        let account =
            text(&api.post(&format!("{party}/payout-accounts"), staff, account).await?, "id")?;
        let withdrawal =
            json!({ "amount": spent.to_string(), "currency": "EUR", "payout_account_id": account });
        let withdrawal = text(
            &api.post(&format!("{party}/withdrawals"), &borrower.token, withdrawal).await?,
            "id",
        )?;
        api.post(&format!("/v1/withdrawals/{withdrawal}/pay"), &platform.finance, json!({}))
            .await?;
    }
    Ok(())
}
