//! `--keep`: a day's work for finance. The past is on an imported statement, yesterday's waits in a
//! file, and a few withdrawals wait for a batch.

use std::{fmt::Write, path::Path};

use anyhow::{Result, anyhow};
use chrono::{Days, NaiveDate};
use serde_json::json;

use super::platform::Platform;
use crate::{
    access::{
        audit::Actor,
        keys::{self, Role},
    },
    banking::{import, read},
    infra::Context,
    money::{Currency, Minor},
    sandbox::load::text,
};

/// Each has deposited 2,000.00 under this reference, and withdraws some of it to this account.
const CUSTOMERS: [(&str, &str, &str, &str); 3] = [
    ("Priya Raman", "SEPA-770101", "350.50", "GB82WEST12345698765432"),
    ("Jonas Lindqvist", "SEPA-770102", "1200.00", "SE4550000000058398257466"),
    ("Élise Moreau", "SEPA-770103", "80.00", "FR1420041010050500013M02606"),
];

/// A CSV statement with running balances.
struct Statement {
    currency: Currency,
    balance: Minor,
    rows: String,
}

impl Statement {
    fn add(&mut self, day: NaiveDate, cents: Minor, name: &str, text: &str) -> std::fmt::Result {
        self.balance += cents;
        let [amount, balance] = [cents, self.balance].map(|minor| self.currency.money(minor));
        writeln!(self.rows, "{day},{amount},{},{name},{text},{balance}", self.currency)
    }

    /// The rows so far. The next file goes on from their balance.
    fn take_file(&mut self) -> String {
        format!("Date,Amount,Currency,Name,Reference,Balance\n{}", std::mem::take(&mut self.rows))
    }
}

/// Writes yesterday's statement into `folder`, and prints what finance needs.
pub async fn prepare(platform: &Platform, context: &Context, folder: &Path) -> Result<()> {
    let api = &mut platform.connect().await?;
    let account =
        json!({"currency": "EUR", "number": "NL91ABNA0417164300", "holder": "Demo Lending BV"});
    api.post("/v1/bank-accounts", &platform.finance, account).await?;
    let yesterday = context.today() - Days::new(1);
    let mut statement = Statement { currency: "EUR".parse()?, balance: 0, rows: String::new() };
    import_the_past(context, &mut statement, yesterday - Days::new(1)).await?;

    let mut payment_reference = String::new();
    for (name, reference, amount, number) in CUSTOMERS {
        let party = platform.sign_up(api, name).await?;
        let path = format!("/v1/parties/{}", party.id);
        let deposit = json!({"amount": "2000", "currency": "EUR", "reference": reference});
        api.post(&format!("{path}/deposits"), &platform.finance, deposit).await?;
        statement.add(yesterday, 200_000, name, reference)?;
        let account = json!({"holder": name, "account_number": number});
        let account =
            api.post(&format!("{path}/payout-accounts"), &platform.finance, account).await?;
        let account = text(&account, "id")?;
        let withdrawal = json!({"amount": amount, "currency": "EUR", "payout_account_id": account});
        api.post(&format!("{path}/withdrawals"), &party.token, withdrawal).await?;
        payment_reference = text(&api.get(&path, &platform.finance).await?, "payment_reference")?;
    }
    for (cents, name, text) in [
        (50_000, "Élise Moreau", &*payment_reference),
        (75_000, "Priya Raman", "Top-up for my account"),
        (100_000, "Karin Lindqvist", "600 for Jonas and 400 for Priya"),
        (-1_290, "Demo Bank", "Account fee"),
    ] {
        statement.add(yesterday, cents, name, text)?;
    }
    let file = folder.join(format!("statement-{yesterday}.csv"));
    std::fs::write(&file, statement.take_file())?;

    let name = "Demo colleague".parse().map_err(|cause| anyhow!("{cause}"))?;
    let colleague = keys::create(context, Role::Finance, &name).await?;
    println!(
        "\nFor finance's day in the back office:\n\n  yesterday's statement, to upload    {}\n  a colleague, to release a batch     {colleague}",
        file.display()
    );
    Ok(())
}

/// One statement that shows every payment that was booked by hand up to `last_day`.
async fn import_the_past(
    context: &Context,
    statement: &mut Statement,
    last_day: NaiveDate,
) -> Result<()> {
    let payments = sqlx::query!(
        r#"SELECT day_of(i.created_at) AS "day!", amount AS "amount!", name,
               CASE i.kind WHEN 'deposit' THEN reference ELSE finance.long_id('wdr', i.id) END AS "text!"
           FROM awaited_items i JOIN parties p ON p.id = party_id
           WHERE is_booked AND currency = 'EUR' AND i.created_at < end_of_day($1) ORDER BY i.created_at"#,
        last_day
    );
    for payment in payments.fetch_all(&context.db).await? {
        statement.add(
            payment.day,
            payment.amount,
            &payment.name.replace(',', ""),
            &payment.text,
        )?;
    }
    statement.add(last_day, 0, "Demo Bank", "Notice of new terms")?;
    let file = read::read(statement.take_file().into_bytes(), &Default::default(), &[])?;
    import::import(context, Actor::CommandLine, &file).await?;
    Ok(())
}
