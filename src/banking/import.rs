//! Takes a file into the books, whole or not at all.

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{
    accounts::Resolver,
    booking::{Booking, ROWS_AT_ONCE},
    duplicates::{self, KnownLines},
    layouts,
    lines::{self, NewLine},
    lock, matching, opening_balance, overlaps,
    read::{Format, Statement, StatementFile},
    statements::{self, StoredStatement},
};
use crate::{
    access::audit::{self, Actor},
    ids::PartyId,
    infra::Context,
    money::{Currency, Money},
    web::Problem,
};

#[derive(Debug, Serialize, ToSchema)]
#[schema(as = StatementImport)]
pub struct Report {
    pub format: Format,
    /// Nothing was written.
    pub dry_run: bool,
    /// Pending or declined entries, which were left out.
    pub not_booked: usize,
    /// The ids of the file's statements, apart from those that were passed over as imported before.
    pub statement_ids: Vec<i64>,
    /// In the file's order.
    pub lines: Vec<ReportedLine>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ReportedLine {
    pub booked_on: NaiveDate,
    /// Negative for money out.
    pub amount: Money,
    pub currency: Currency,
    /// What the payer wrote.
    pub reference: String,
    /// Left out of a dry run, which only reads the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub party_id: Option<PartyId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = LineOutcome)]
pub enum Outcome {
    /// It credited a wallet.
    Credited,
    /// It showed a deposit that was entered by hand, a withdrawal, a reversal or a return.
    Matched,
    /// It waits for finance.
    Unmatched,
    /// An earlier file had it.
    Known,
    /// Its amount is zero.
    Notice,
}

impl Report {
    /// What the file says, with no look at the books.
    pub fn dry_run(file: &StatementFile) -> Self {
        let lines = file.lines().map(|(currency, line)| ReportedLine {
            booked_on: line.booked_on,
            amount: currency.money(line.amount),
            currency,
            reference: line.reference.clone(),
            outcome: None,
            party_id: None,
        });
        Self {
            format: file.format,
            dry_run: true,
            not_booked: file.not_booked,
            statement_ids: Vec::new(),
            lines: lines.collect(),
        }
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.lines.iter().filter(|line| line.outcome == Some(outcome)).count()
    }
}

/// Safe to repeat: no line counts twice.
pub async fn import(
    context: &Context,
    actor: Actor<'_>,
    file: &StatementFile,
) -> Result<Report, Problem> {
    let mut tx = lock::exclusive(context).await?;
    let now = context.clock.now();
    let mut accounts = Resolver::load(&mut tx).await?;
    let mut stored = Vec::new();
    for statement in &file.statements {
        let name = statement.account.as_deref();
        let account = accounts.resolve(&mut tx, statement.currency, name).await?;
        layouts::save(&mut tx, actor, account, file, now).await?;
        let row = statements::store(&mut tx, account, file.format, statement, now).await?;
        stored.extend(row.map(|row| (row, statement)));
    }

    let mut booking = Booking::new(now);
    let mut new = new_lines(&mut tx, &stored).await?;
    matching::decide(&mut tx, &mut new, &mut booking).await?;
    for lines in new.chunks(ROWS_AT_ONCE) {
        lines::insert(&mut tx, lines).await?;
    }
    let outcomes = outcomes(new, &booking);
    let accounts = stored.iter().map(|(row, _)| (row.account, row.currency)).unique().collect_vec();
    for (account, currency) in accounts {
        opening_balance::update(&mut tx, account, currency, &mut booking).await?;
    }
    let statement_ids = stored.iter().map(|(row, _)| row.id).collect_vec();
    if let Some((first, last)) = statement_ids.first().zip(statement_ids.last()) {
        let subject = format!("statements {first} to {last}");
        audit::record(&mut tx, actor, "statement.import", subject, None, now).await?;
    }
    booking.write(&mut tx, actor, None).await?;
    tx.commit().await?;

    let mut report = Report { dry_run: false, statement_ids, ..Report::dry_run(file) };
    for (reported, (_, line)) in report.lines.iter_mut().zip(file.lines()) {
        let otherwise = if line.amount == 0 { Outcome::Notice } else { Outcome::Known };
        let (outcome, party) = outcomes.get(&line.position).copied().unwrap_or((otherwise, None));
        (reported.outcome, reported.party_id) = (Some(outcome), party);
    }
    Ok(report)
}

/// The payments that neither an earlier file nor an earlier statement of this one has brought.
async fn new_lines<'a>(
    tx: &mut PgConnection,
    statements: &[(StoredStatement, &'a Statement)],
) -> Result<Vec<NewLine<'a>>, Problem> {
    let lines = statements.iter().flat_map(|(_, statement)| &statement.lines);
    let payments = lines.map(|line| (line.amount, line.booked_on)).collect_vec();
    let stored = duplicates::load(tx, payments.into_iter()).await?;
    let (mut known, mut all) = (KnownLines::new(stored), Vec::new());
    let mut twins = HashSet::default();
    for (count, &(row, statement)) in (1..).zip(statements) {
        let payments = statement.lines.iter().filter(|line| line.amount != 0);
        let new = payments.map(|line| NewLine::new(row.account, Some(row.id), row.currency, line));
        let mut new = new.collect_vec();
        let payments = new.len();
        twins.extend(known.keep_new(row, &mut new));
        let Some(first_day) = new.iter().map(|new| new.line.booked_on).min() else { continue };
        // A statement that overlaps none may have a line that is dated back. Its balances tell
        // whether it is an earlier period, in `opening_balance::update`.
        let balances = statement.balances.filter(|_| new.len() == payments);
        let day = balances.map_or(first_day, |balances| balances.closed_on);
        opening_balance::refuse_if_matched(tx, row.account, Some(day)).await?;
        if count < statements.len() {
            known.add(row, &new);
        }
        all.append(&mut new);
    }
    let ids = statements.iter().map(|(row, _)| row.id).collect_vec();
    overlaps::note_doubts(tx, &ids, &twins, &mut all).await?;
    Ok(all)
}

/// By each line's position in its file.
fn outcomes(lines: Vec<NewLine>, booking: &Booking) -> HashMap<usize, (Outcome, Option<PartyId>)> {
    let credited = booking.credited_lines();
    let outcome = |new: &NewLine| match new.is_matched() {
        false => Outcome::Unmatched,
        true if credited.contains(&new.id) => Outcome::Credited,
        true => Outcome::Matched,
    };
    lines.iter().map(|new| (new.line.position, (outcome(new), new.party))).collect()
}
