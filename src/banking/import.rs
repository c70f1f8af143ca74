//! Takes a file into the books, whole or not at all.

use chrono::NaiveDate;
use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    accounts,
    booking::Booking,
    known,
    lines::{self, NewLine},
    matching,
    read::{Format, StatementFile},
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
    /// It showed a deposit that was entered by hand, a withdrawal or a reversal.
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
    let mut tx = super::begin(context).await?;
    let now = context.clock.now();
    let mut booking = Booking::new(now);
    let mut outcomes = HashMap::default();
    let mut accounts = HashMap::default();
    let mut stored = Vec::new();

    for statement in &file.statements {
        let currency = statement.currency;
        let account = accounts::resolve(&mut tx, currency, statement.account.as_deref()).await?;
        let Some((id, new)) =
            known::new_lines(&mut tx, account, file.format, statement, now).await?
        else {
            continue;
        };
        accounts.insert(account, currency);
        stored.push(id);
        // A statement that overlaps none may have a line that is dated back. Its balances tell, in
        // `bring_forward`.
        let closed_on = (statement.balances.map(|balances| balances.closed_on))
            .filter(|_| new.len() == statement.lines.len());
        let mut new = new
            .into_iter()
            .filter(|line| line.amount != 0)
            .map(|line| NewLine::new(account, Some((id, file.format)), currency, line))
            .collect_vec();
        let Some(first_day) = new.iter().map(|new| new.line.booked_on).min() else { continue };
        accounts::refuse_if_opening_is_matched(&mut tx, account, closed_on.or(Some(first_day)))
            .await?;
        matching::decide(&mut tx, &mut new, &mut booking).await?;
        lines::insert(&mut tx, &new).await?;
        outcomes.extend(new.iter().map(|new| (new.line.position, (new.id, new.party))));
    }
    for (account, currency) in accounts {
        accounts::bring_forward(&mut tx, account, currency, &mut booking).await?;
    }

    let mut report = Report { dry_run: false, ..Report::dry_run(file) };
    let credited = booking.credited_lines();
    for (reported, (_, line)) in report.lines.iter_mut().zip(file.lines()) {
        let (outcome, party) = match outcomes.get(&line.position) {
            None if line.amount == 0 => (Outcome::Notice, None),
            None => (Outcome::Known, None),
            Some((_, None)) => (Outcome::Unmatched, None),
            Some((id, party)) => {
                (if credited.contains(id) { Outcome::Credited } else { Outcome::Matched }, *party)
            }
        };
        (reported.outcome, reported.party_id) = (Some(outcome), party);
    }
    if let Some((first, last)) = stored.first().zip(stored.last()) {
        audit::record(
            &mut tx,
            actor,
            "statement.import",
            format!("statements {first} to {last}"),
            None,
            now,
        )
        .await?;
    }
    booking.write(&mut tx, actor).await?;
    tx.commit().await?;
    Ok(Report { statement_ids: stored, ..report })
}
