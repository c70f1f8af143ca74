//! What an import did, or would do.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::faults::Faults;
use crate::{
    listings::Collection,
    money::{Currency, Money},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Imported,
    /// A dry run found no fault.
    Checked,
    AlreadyImported,
    #[default]
    Refused,
}

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub outcome: Outcome,
    pub parties: usize,
    pub loans: usize,
    pub positions: usize,
    pub payments: usize,
    pub totals: Vec<Total>,
    pub differences: Vec<Difference>,
    pub in_arrears: Vec<InArrears>,
    #[serde(flatten)]
    pub faults: Faults,
}

#[derive(Debug, Serialize)]
pub struct Total {
    pub currency: Currency,
    pub balances: Money,
    pub principal_outstanding: Money,
}

/// A loan whose payments leave other principal outstanding than the old system says.
#[derive(Debug, Serialize)]
pub struct Difference {
    pub loan: String,
    pub currency: Currency,
    pub replayed: Money,
    pub principal_outstanding: Money,
    /// `principal_outstanding` less `replayed`.
    pub difference: Money,
}

#[derive(Debug, Serialize)]
pub struct InArrears {
    pub loan: String,
    pub currency: Currency,
    pub arrears: Money,
    pub days_past_due: i32,
    pub collection: Collection,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parties, loans, positions, payments, faults, .. } = self;
        let done = match self.outcome {
            Outcome::Imported => "Imported",
            Outcome::Checked => "Dry run: found no fault, and would import",
            Outcome::AlreadyImported => {
                return write!(f, "These files have been imported before. Nothing has changed.");
            }
            Outcome::Refused => {
                write!(f, "{}", faults.listed.iter().format("\n"))?;
                return match faults.count - faults.listed.len() {
                    0 => Ok(()),
                    more => write!(f, "\n… and {more} more"),
                };
            }
        };
        write!(
            f,
            "{done} {parties} parties, {loans} loans, {positions} positions and {payments} payments."
        )?;
        for Total { currency, balances, principal_outstanding } in &self.totals {
            write!(
                f,
                "\n{currency}: {balances} in wallets, {principal_outstanding} of principal outstanding"
            )?;
        }
        if !self.differences.is_empty() {
            write!(f, "\n\nThe old system's outstanding principal differs, and stands:")?;
        }
        for Difference { loan, currency, replayed, principal_outstanding, difference } in
            &self.differences
        {
            write!(
                f,
                "\n  {loan}: {principal_outstanding} {currency}, where its payments leave {replayed} (difference {difference})"
            )?;
        }
        if !self.in_arrears.is_empty() {
            write!(f, "\n\nIn arrears today:")?;
        }
        for InArrears { loan, currency, arrears, days_past_due, collection } in &self.in_arrears {
            let collection = match collection {
                Collection::Automatic => "collected automatically",
                Collection::Manual => "not collected automatically",
            };
            write!(
                f,
                "\n  {loan}: {arrears} {currency}, {days_past_due} days past due, {collection}"
            )?;
        }
        Ok(())
    }
}
