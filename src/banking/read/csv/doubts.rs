//! A payer can write "Opening balance" too. Where such a row has a date and an amount, it is read
//! both ways, and the file's own sums decide.

use itertools::Itertools;
use serde::Deserialize;

use super::balances::Summary;
use super::columns::Row;
use super::dates;
use super::figures::{Figures, Reader};
use crate::banking::read::{Refusal, Statement};

/// Each doubles the readings to try.
const MAX_DOUBTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, clap::ValueEnum, utoipa::ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BalanceRows {
    /// The bank states the account's balance
    Balances,
    /// A payer wrote that
    Payments,
}

/// A row that is called a balance, and has all that a payment has.
pub struct Doubt {
    pub summary: Summary,
    pub row: Row,
    figures: Figures,
}

/// The file, with some of the doubtful rows taken for balances and the others for payments.
pub struct Reading {
    pub statements: Vec<Statement>,
    /// It met the file's balances, so no payment is missing and none is too many.
    pub is_checked: bool,
    /// Whether it meets the file's total, if there is one.
    pub total: Option<Result<(), Refusal>>,
}

impl Doubt {
    pub fn about(summary: Summary, row: &Row, reader: &Reader) -> Option<Self> {
        let figures = reader.payment(row).ok().filter(|figures| figures.amount != 0)?;
        let is_dated = dates::is_date(row.get(reader.columns.date));
        is_dated.then(|| Self { summary, row: row.clone(), figures })
    }

    /// Nothing comes before the first row to check its running balance against. But a bank that
    /// puts an amount beside a balance repeats that balance.
    fn repeats_its_balance(&self) -> Option<bool> {
        Some(self.figures.balance?.abs() == self.figures.amount.abs())
    }
}

/// The one reading that the file bears out. `read` is given the rows to take for balances.
pub fn settle(
    doubts: &[Doubt],
    read: impl Fn(&[&Doubt]) -> Result<Reading, Refusal>,
) -> Result<Reading, Refusal> {
    let choices = doubts.iter().powerset().take_while(|_| doubts.len() <= MAX_DOUBTS);
    let borne_out = choices.filter_map(|balances| {
        let reading = read(&balances).ok()?;
        // A spreadsheet's sum takes in balances too, so a total never shows a row to be a payment.
        let total_leaves_all_out = balances.len() == doubts.len() && reading.total == Some(Ok(()));
        let holds = if reading.statements.is_empty() {
            show_a_quiet_period(doubts)
        } else {
            reading.is_checked || total_leaves_all_out
        };
        (holds && stand_outside(&balances, &reading.statements)).then_some((balances, reading))
    });
    let likeliest = borne_out.max_set_by_key(|(balances, _)| {
        let is_balance = |doubt: &Doubt| balances.iter().any(|it| it.row.line == doubt.row.line);
        doubts.iter().filter(|it| it.repeats_its_balance() == Some(is_balance(it))).count()
    });
    if let Ok((_, reading)) = likeliest.into_iter().exactly_one() {
        return Ok(reading);
    }
    let mismatch = read(&doubts.iter().collect_vec()).err();
    if let (Some(mismatch), Err(_)) = (&mismatch, read(&[])) {
        return Err(mismatch.clone());
    }
    Err(Refusal::at(
        doubts[0].row.line,
        format!(
            "this row is called a balance, but has a date and an amount like a payment, and the file's sums do not show which it is; \
             say which with --balance-rows balances or payments{}",
            mismatch.map(|cause| format!(" (with balances, {cause})")).unwrap_or_default(),
        ),
    ))
}

/// A bank puts its balances around the payments, not among them.
fn stand_outside(balances: &[&Doubt], statements: &[Statement]) -> bool {
    let payments = statements.iter().flat_map(|it| &it.lines).map(|line| line.position);
    let (first, last) = payments.minmax().into_option().unwrap_or_default();
    balances.iter().all(|balance| !(first..last).contains(&balance.row.line))
}

/// With no payment left to add up, the rows must bear each other out.
fn show_a_quiet_period(doubts: &[Doubt]) -> bool {
    doubts.iter().all(|doubt| doubt.repeats_its_balance() == Some(true))
        || matches!(doubts, [one, other] if one.summary != other.summary && one.figures.amount == other.figures.amount)
}
