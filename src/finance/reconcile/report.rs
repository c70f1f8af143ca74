//! What a reconciliation found, as JSON and as text.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::BreakKind;
use crate::{clock::DateTime, finance::client_money::ClientMoney, ids::long_id, money::Money};

long_id!(RunId, "rec");

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = Reconciliation)]
pub struct Report {
    pub id: RunId,
    pub ran_at: DateTime,
    pub milliseconds: u64,
    /// Everything was checked, and nothing is wrong.
    pub clean: bool,
    /// How many were checked.
    pub bids: i64,
    pub transfers: i64,
    pub break_count: i64,
    /// At most 100 of each kind.
    pub breaks: Vec<Break>,
    /// What could not be checked, and why.
    #[schema(required)]
    pub unchecked: Option<String>,
    /// One sentence for each currency that no recent bank statement backs. A clean run with a
    /// warning shows that the books add up, and not that the money is at the bank.
    #[serde(default)]
    #[schema(required)]
    pub warnings: Vec<String>,
    pub client_money: Vec<ClientMoney>,
}

/// Two figures that must be equal and are not. Amounts are in major units.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Break {
    pub kind: BreakKind,
    /// An id, a day, a currency or a bank account.
    pub subject: String,
    /// What was found, and against what it was checked.
    pub figure: String,
    pub currency: String,
    pub expected: String,
    pub found: String,
    /// `found` less `expected`.
    pub difference: String,
    pub what_to_do: String,
}

impl Break {
    /// `figures` are the expected one, the one found, and their difference.
    pub(super) fn new(
        kind: BreakKind,
        subject: String,
        figure: String,
        currency: String,
        figures: [String; 3],
    ) -> Self {
        let [expected, found, difference] = figures;
        Self {
            kind,
            subject,
            figure,
            currency,
            expected,
            found,
            difference,
            what_to_do: kind.what_to_do().into(),
        }
    }

    pub(super) fn of_money(
        kind: BreakKind,
        subject: impl ToString,
        figure: String,
        expected: Money,
        found: Money,
    ) -> Self {
        let currency = expected.currency;
        let [expected, found] = [expected, found].map(|money| currency.to_major(money.minor));
        let figures = [expected, found, found - expected].map(|figure| figure.to_string());
        Self::new(kind, subject.to_string(), figure, currency.to_string(), figures)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for money in &self.client_money {
            writeln!(f, "Client money in {}", money.currency)?;
            let surplus = money.surplus_equation();
            for equation in [&money.equation()[..], surplus.as_ref().map_or(&[], |lines| lines)] {
                for (operator, name, figure) in equation {
                    writeln!(f, "  {operator} {name:<20}{figure:>20}")?;
                }
                writeln!(f)?;
            }
        }
        for (kind, breaks) in &self.breaks.iter().chunk_by(|found| found.kind) {
            writeln!(f, "Break: {kind}")?;
            for Break { subject, figure, currency, expected, found, difference, .. } in breaks {
                writeln!(
                    f,
                    "  {subject}: {figure}\n    expected {expected}, found {found}, difference {difference} {currency}"
                )?;
            }
            writeln!(f, "  What to do: {}\n", kind.what_to_do())?;
        }
        for sentence in self.warnings.iter().chain(&self.unchecked) {
            writeln!(f, "{sentence}")?;
        }
        let verdict = match self.break_count {
            0 if self.clean => "clean".into(),
            0 => "no break in what could be checked".into(),
            1 => "1 break".into(),
            count if count > self.breaks.len() as i64 => {
                format!("{count} breaks, {} of them listed", self.breaks.len())
            }
            count => format!("{count} breaks"),
        };
        write!(
            f,
            "Reconciled {} bids and {} transfers in {} ms: {verdict}.",
            self.bids, self.transfers, self.milliseconds
        )
    }
}
