//! `fullbook import` of a large book, and the reconciliation after it.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    process::Stdio,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use chrono::{Days, NaiveDate, Utc};
use fullbook::{money::Currency, schedule};
use tempfile::TempDir;

use crate::{
    report::{Table, Targets, figures},
    stage::Stage,
    usage,
};

const INVESTORS_OF_A_LOAN: usize = 40;
const PAYMENTS_OF_A_LOAN: usize = 12;

#[derive(clap::Args)]
pub struct Size {
    /// Each has 40 investors and 12 payments, and there are two parties for each
    #[arg(long, default_value_t = 50_000, value_parser = clap::value_parser!(u32).range(100..=200_000))]
    loans: u32,
}

pub async fn run(stage: &Stage, Size { loans }: Size) -> Result<()> {
    let (folder, loans) = (TempDir::new()?, loans as usize);
    write_book(folder.path(), loans, Utc::now().date_naive())?;
    let database = stage.migrated_database("book").await?;

    let began = Instant::now();
    let mut import =
        stage.fullbook(&database).arg("import").arg(folder.path()).stdout(Stdio::null()).spawn()?;
    let mut megabytes = 0.0;
    let status = loop {
        // A process that has ended no longer tells its peak.
        megabytes = usage::peak_megabytes(import.id()).unwrap_or(megabytes);
        match import.try_wait()? {
            Some(status) => break status,
            None => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    };
    let seconds = began.elapsed().as_secs_f64();
    ensure!(status.success(), "the import failed");
    let began = Instant::now();
    stage.reconcile(&database).await?;

    let mut table = Table::new(["", "Import, s", "Peak memory, MB", "Clean reconciliation, s"]);
    let (positions, payments) = (loans * INVESTORS_OF_A_LOAN, loans * PAYMENTS_OF_A_LOAN);
    let name = format!("{loans} loans, {positions} positions, {payments} payments");
    table.row(figures(name, [seconds, megabytes, began.elapsed().as_secs_f64()]));
    table.print("Importing a book");
    if loans >= 50_000 {
        let mut targets = Targets::new();
        targets.at_most("Import, s", seconds, 300.0);
        targets.at_most("Peak memory, MB", megabytes, 1_000.0);
        targets.print();
    }
    Ok(())
}

/// Annuities over 36 months that are in their second year. Every tenth has an outstanding
/// principal that is a cent above its schedule's.
fn write_book(folder: &Path, count: usize, today: NaiveDate) -> Result<()> {
    let file = |name, header| {
        let mut file = BufWriter::new(File::create(folder.join(name))?);
        writeln!(file, "{header}").map(|()| file)
    };
    let mut parties = file("parties.csv", "external_id,name,currency,balance")?;
    let mut loans = file(
        "loans.csv",
        "external_id,borrower,title,currency,amount,annual_rate,term_months,paid_out_on,principal_outstanding,servicing_fee",
    )?;
    let mut positions = file("positions.csv", "loan,investor,amount")?;
    let mut payments = file("payments.csv", "loan,paid_on,amount")?;
    let euro: Currency = "EUR".parse()?;
    for number in 0..count {
        writeln!(parties, "borrower-{number},Borrower {number},EUR,300.00")?;
        writeln!(parties, "investor-{number},Investor {number},EUR,{}.50", number % 900)?;
        let stake = 10_000 + 137 * (number % 101) as i64;
        let terms = schedule::Terms {
            principal: stake * INVESTORS_OF_A_LOAN as i64,
            annual_rate: (5 + number % 9).into(),
            months: 36,
            repayment: Default::default(),
            rounding: Default::default(),
        };
        let paid_out_on = today - Days::new(367 + number as u64 % 25);
        let mut outstanding = terms.principal + i64::from(number % 10 == 0);
        for each in &schedule::instalments(&terms)[..PAYMENTS_OF_A_LOAN] {
            let (day, amount) =
                (schedule::due_on(paid_out_on, each.month), each.principal + each.interest);
            writeln!(payments, "loan-{number},{day},{}", euro.money(amount))?;
            outstanding -= each.principal;
        }
        for place in 0..INVESTORS_OF_A_LOAN {
            let investor = (number * 7 + place * (count / INVESTORS_OF_A_LOAN)) % count;
            writeln!(positions, "loan-{number},investor-{investor},{}", euro.money(stake))?;
        }
        let [amount, outstanding] = [terms.principal, outstanding].map(|minor| euro.money(minor));
        let rate = terms.annual_rate;
        writeln!(
            loans,
            "loan-{number},borrower-{number},Loan {number},EUR,{amount},{rate},36,{paid_out_on},{outstanding},10"
        )?;
    }
    Ok([parties, loans, positions, payments].iter_mut().try_for_each(Write::flush)?)
}
