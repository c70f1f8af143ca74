//! The four files together: each loan's positions added up, and its history replayed.

use std::{collections::BTreeMap, path::Path};

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use uuid::Uuid;

use super::{
    Progress,
    cells::Cells,
    faults::Faults,
    loan_rows::{LOANS, Loan, Loans, PAYMENTS, POSITIONS},
    party_rows::{self, Parties, Party},
    report::{Difference, InArrears, Outcome, Report, Total},
    sheet::{FileOptions, Format, Sheet},
};
use crate::{
    clock::Clock,
    ids::{self, PartyId},
    listings::{Collection, Status},
    loans::{imported::ImportedLoan, rules::Refusal},
    money::{Currency, Minor},
};

/// All shares of one loan's payments are in memory together.
const MOST_SHARES_OF_A_LOAN: usize = 2_000_000;
const MOST_PAYMENTS_OF_A_LOAN: usize = 10_000;

/// The external ids that the database has already.
#[derive(Default)]
pub struct Existing {
    pub parties: HashMap<String, PartyId>,
    pub loans: HashSet<String>,
}

pub struct Book {
    /// Of the four files' bytes.
    pub digest: Uuid,
    /// The day up to which the histories were replayed.
    pub today: NaiveDate,
    pub parties: Vec<Party>,
    pub loans: Vec<Loan>,
}

impl Book {
    /// The book is whole only if the report's outcome is `Checked`.
    pub fn read(
        folder: &Path,
        options: &FileOptions,
        existing: Existing,
        clock: &Clock,
        progress: Progress,
    ) -> (Self, Report) {
        let (today, calendar) = (clock.today(), clock.calendar());
        let (mut faults, mut digests) = (Faults::default(), Vec::new());
        // One file is in memory at a time. Returns the number of its rows, if it could be read.
        let mut read = |format: &'static Format, visit: &mut dyn FnMut(&mut Cells)| {
            progress(format.file, 0, 1);
            let sheet = Sheet::open(folder, format, options, &mut faults)?;
            digests.extend(sheet.digest.to_be_bytes());
            let mut rows = 0;
            sheet.read(&mut faults, |cells| {
                visit(cells);
                rows += 1;
                if rows % 1_000 == 0 {
                    progress(format.file, rows, sheet.rows);
                }
            });
            Some(rows)
        };
        let (mut parties, mut loans) =
            (Parties::beside(existing.parties), Loans::beside(existing.loans));
        parties.is_unread =
            read(&party_rows::FORMAT, &mut |row| parties.add_row(row, &calendar)).is_none();
        loans.is_unread = read(&LOANS, &mut |row| loans.add_loan(row, &parties, today)).is_none();
        let positions = read(&POSITIONS, &mut |row| loans.add_position(row, &parties));
        let payments = read(&PAYMENTS, &mut |row| loans.add_payment(row));

        let digest = Uuid::from_u128(ids::derive(&[&digests]));
        let mut book = Self { digest, today, parties: parties.new, loans: loans.sound };
        let mut report = Report {
            parties: book.parties.len(),
            loans: book.loans.len(),
            positions: positions.unwrap_or(0),
            payments: payments.unwrap_or(0),
            faults,
            ..Report::default()
        };
        let mut totals = BTreeMap::new();
        for balance in book.parties.iter().flat_map(|party| &party.balances) {
            add(&mut total(&mut totals, balance.currency).balances.minor, balance.minor);
        }
        for (done, loan) in book.loans.iter_mut().enumerate() {
            progress("replaying", done, report.loans);
            if positions.is_some() && !loan.lacks_positions {
                add_up_positions(loan, &mut report.faults);
            }
            if is_within_limits(loan, &mut report.faults) {
                let outstanding = replay(loan, today, &mut report);
                add(
                    &mut total(&mut totals, loan.history.currency).principal_outstanding.minor,
                    outstanding,
                );
            }
        }
        if report.faults.count > 0 {
            let files = [party_rows::FORMAT.file, LOANS.file, POSITIONS.file, PAYMENTS.file];
            let place = |file| files.iter().position(|each| *each == file);
            report.faults.listed.sort_by_key(|fault| (place(fault.file), fault.row));
            return (book, Report { faults: report.faults, ..Report::default() });
        }
        (
            book,
            Report { outcome: Outcome::Checked, totals: totals.into_values().collect(), ..report },
        )
    }
}

fn total(totals: &mut BTreeMap<Currency, Total>, currency: Currency) -> &mut Total {
    let zero = currency.money(0);
    totals.entry(currency).or_insert(Total {
        currency,
        balances: zero,
        principal_outstanding: zero,
    })
}

fn add(sum: &mut Minor, amount: Minor) {
    *sum = sum.saturating_add(amount);
}

/// An investor's rows for one loan, such as two bids, become one position.
fn add_up_positions(loan: &mut Loan, faults: &mut Faults) {
    let ImportedLoan { positions, currency, terms, .. } = &mut loan.history;
    positions.sort_unstable();
    *positions = (positions.chunk_by(|one, other| one.0 == other.0))
        .map(|rows| (rows[0].0, rows.iter().map(|row| row.1).fold(0, Minor::saturating_add)))
        .collect_vec();
    let lent = positions.iter().map(|position| position.1).fold(0, Minor::saturating_add);
    if lent != terms.schedule.principal {
        let [lent, amount] = [lent, terms.schedule.principal].map(|minor| currency.money(minor));
        let id = &loan.external_id;
        let cause = format!(
            "the positions of {id:?} in positions.csv add up to {lent}, but its `amount` is {amount}"
        );
        faults.add(LOANS.file, loan.row, cause);
    }
}

fn is_within_limits(loan: &Loan, faults: &mut Faults) -> bool {
    let (investors, payments) = (loan.history.positions.len(), loan.history.payments.len());
    let is_within =
        payments <= MOST_PAYMENTS_OF_A_LOAN && investors * payments <= MOST_SHARES_OF_A_LOAN;
    if !is_within {
        let cause = format!(
            "the loan has {investors} investors and {payments} payments; the limits are {MOST_PAYMENTS_OF_A_LOAN} payments, and {MOST_SHARES_OF_A_LOAN} for investors times payments"
        );
        faults.add(LOANS.file, loan.row, cause);
    }
    is_within
}

/// Returns the principal that is outstanding.
fn replay(loan: &mut Loan, today: NaiveDate, report: &mut Report) -> Minor {
    loan.history.payments.sort_by_key(|payment| payment.paid_on);
    let replayed = loan.history.replay(today);
    let (currency, state) = (loan.history.currency, &replayed.state);
    for (payment, refusal) in &replayed.refused {
        let cause = match *refusal {
            Refusal::AbovePayoff { payoff, on } => format!(
                "`amount` is {}, but {} pays the loan off on {on}",
                currency.money(payment.amount),
                currency.money(payoff)
            ),
            Refusal::ValueDateInFuture { today } => {
                format!("`paid_on` must not be after today, {today}")
            }
            // The payments are in order, so the latest entry is the payout.
            Refusal::ValueDateBeforeLatestEntry { latest } => {
                format!("`paid_on` must not be before the loan's `paid_out_on`, {latest}")
            }
            _ => "earlier payments have paid the loan off".into(),
        };
        report.faults.add(PAYMENTS.file, payment.row, cause);
    }
    if loan.history.written_off_on.is_some() && state.write_off.is_none() {
        let cause = "the loan's payments have paid it off by `written_off_on`";
        report.faults.add(LOANS.file, loan.row, cause);
    }
    let by_payments = replayed.principal_by_payments;
    let outstanding = loan.history.principal_outstanding.unwrap_or(by_payments);
    if by_payments != outstanding {
        report.differences.push(Difference {
            loan: loan.external_id.clone(),
            currency,
            replayed: currency.money(by_payments),
            principal_outstanding: currency.money(outstanding),
            difference: currency.money(outstanding - by_payments),
        });
    }
    if state.arrears() > 0 {
        // A payment may be missing from the files, and a worker would take it again within seconds.
        if outstanding < by_payments {
            loan.collection.get_or_insert(Collection::Manual);
        }
        report.in_arrears.push(InArrears {
            loan: loan.external_id.clone(),
            currency,
            arrears: currency.money(state.arrears()),
            days_past_due: state.days_past_due(),
            collection: loan.collection.unwrap_or_default(),
        });
    }
    loan.status = replayed.status();
    if loan.status == Status::Repaying { outstanding } else { 0 }
}
