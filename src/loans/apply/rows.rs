//! Writes the journal, the repayments, the instalments and the loans' own rows.

use chrono::NaiveDate;
use serde::Serialize;
use sqlx::{PgConnection, types::Json};

use super::events::{self, Reviewed};
use crate::{
    clock::DateTime,
    infra::{Writes, postgres::column},
    loans::{
        loan::{Change, EntryKind, Loan},
        repayment_view::{self, RepaymentView},
        rules::{Action, NewPlan, Reduce, RepaymentId, Standing},
        summary::{InstalmentRow, Summary},
    },
    money::Minor,
};

struct EntryRow<'a> {
    loan: &'a Loan,
    number: i32,
    change: &'a Change,
    kind: EntryKind,
    repayment_id: Option<RepaymentId>,
    amount: Option<Minor>,
    reduce: Option<Reduce>,
    plan: Option<NewPlan>,
}

impl<'a> EntryRow<'a> {
    fn of(loan: &'a Loan, number: i32, change: &'a Change) -> Self {
        let (repayment_id, amount, reduce, plan) = Default::default();
        let row = |kind| Self { loan, number, change, kind, repayment_id, amount, reduce, plan };
        match change.entry.action {
            Action::Payout => row(EntryKind::Payout),
            Action::Repayment { id, amount, reduce } => Self {
                repayment_id: Some(id),
                amount: Some(amount),
                reduce,
                ..row(EntryKind::Repayment)
            },
            Action::Reversal(id) => Self { repayment_id: Some(id), ..row(EntryKind::Reversal) },
            Action::Reschedule(plan) => Self { plan: Some(plan), ..row(EntryKind::Reschedule) },
            Action::WriteOff => row(EntryKind::WriteOff),
            Action::Adjustment { id, principal } => Self {
                repayment_id: Some(id),
                amount: Some(principal),
                ..row(EntryKind::Adjustment)
            },
        }
    }
}

pub async fn append_entries(
    tx: &mut PgConnection,
    loans: &[&Loan],
    now: DateTime,
) -> sqlx::Result<()> {
    let rows = loans.iter().flat_map(|loan| {
        let stored = (loan.journal.entries.len() - loan.changes.len()) as i32;
        (stored + 1..).zip(&loan.changes).map(|(number, change)| EntryRow::of(loan, number, change))
    });
    let rows: Vec<EntryRow> = rows.collect();
    sqlx::query!(
        "INSERT INTO loan_entries (created_at, listing_id, number, kind, value_date, repayment_id, amount, reduce,
             term_months, first_due_on, annual_rate, reason)
         SELECT $1, * FROM unnest($2::bigint[], $3::int[], $4::loan_entry_kind[], $5::date[], $6::uuid[],
             $7::bigint[], $8::reduce[], $9::int[], $10::date[], $11::numeric[], $12::text[])",
        now,
        column(&rows, |row| row.loan.id) as _,
        &column(&rows, |row| row.number),
        column(&rows, |row| row.kind) as _,
        &column(&rows, |row| row.change.entry.value_date),
        column(&rows, |row| row.repayment_id) as _,
        column(&rows, |row| row.amount) as _,
        column(&rows, |row| row.reduce) as _,
        column(&rows, |row| row.plan.map(|plan| plan.term_months)) as _,
        column(&rows, |row| row.plan.and_then(|plan| plan.first_due_on)) as _,
        column(&rows, |row| row.plan.and_then(|plan| plan.annual_rate)) as _,
        column(&rows, |row| row.change.origin.reason.as_deref()) as _,
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Notes when the new entries' transfers were posted, if that is in another year than the entries.
pub fn note_later_posting(writes: &mut Writes, loans: &[Loan], now: DateTime, posted_at: DateTime) {
    let entries = loans.iter().flat_map(|loan| {
        let numbers = (1..=loan.journal.entries.len() as i32).rev();
        numbers.take(loan.changes.len()).map(|number| (loan.id.number(), number))
    });
    let (ids, numbers): (Vec<_>, Vec<_>) = entries.unzip();
    writes
        .step(
            "noted",
            "INSERT INTO later_postings SELECT unnest(?::bigint[]), unnest(?::int[]), posted_at
             FROM (SELECT ?::timestamptz) AS v (posted_at) WHERE year_of(posted_at) <> year_of(?)",
        )
        .bind(ids)
        .bind(numbers)
        .bind(posted_at)
        .bind(now);
}

pub async fn insert_repayments(tx: &mut PgConnection, new: &[RepaymentView]) -> sqlx::Result<()> {
    if new.is_empty() {
        return Ok(());
    }
    sqlx::query!(
        "INSERT INTO repayments (id, listing_id, kind, paid_by, amount, principal, interest, late_fees,
             servicing_fee, value_date, created_at)
         SELECT * FROM unnest($1::uuid[], $2::bigint[], $3::repayment_kind[], $4::paid_by[], $5::bigint[],
             $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[], $10::date[], $11::timestamptz[])",
        column(new, |each| each.id) as _,
        column(new, |each| each.listing_id) as _,
        column(new, |each| each.kind) as _,
        column(new, |each| each.paid_by) as _,
        &column(new, |each| each.amount.minor),
        &column(new, |each| each.principal.minor),
        &column(new, |each| each.interest.minor),
        &column(new, |each| each.late_fees.minor),
        &column(new, |each| each.servicing_fee.minor),
        &column(new, |each| each.value_date),
        &column(new, |each| each.created_at),
    )
    .execute(tx)
    .await?;
    Ok(())
}

pub async fn mark_reversed(
    tx: &mut PgConnection,
    id: RepaymentId,
    now: DateTime,
) -> sqlx::Result<RepaymentView> {
    sqlx::query!("UPDATE repayments SET reversed_at = $2 WHERE id = $1", id as _, now)
        .execute(&mut *tx)
        .await?;
    repayment_view::find(tx, id).await?.ok_or(sqlx::Error::RowNotFound)
}

/// Writes only the rows that have changed.
pub async fn save_instalments(tx: &mut PgConnection, loans: &[&Loan]) -> sqlx::Result<()> {
    let (mut rows, mut gone) = (Vec::new(), Vec::new());
    for loan in loans {
        let mut stored = loan.stored.iter().flat_map(InstalmentRow::all);
        let changed =
            InstalmentRow::all(&loan.state).filter(|row| stored.next().as_ref() != Some(row));
        rows.extend(changed.map(|row| (loan.id, row)));
        gone.extend(stored.next().map(|first| (loan.id, first.number)));
    }
    for (loan, first) in gone {
        sqlx::query!(
            "DELETE FROM instalments WHERE listing_id = $1 AND number >= $2",
            loan as _,
            first
        )
        .execute(&mut *tx)
        .await?;
    }
    sqlx::query!(
        "INSERT INTO instalments (listing_id, number, due_on, principal, interest, principal_paid, interest_paid,
             interest_waived, paid_on, rescheduled)
         SELECT * FROM unnest($1::bigint[], $2::int[], $3::date[], $4::bigint[], $5::bigint[], $6::bigint[],
             $7::bigint[], $8::bigint[], $9::date[], $10::boolean[])
         ON CONFLICT (listing_id, number) DO UPDATE
         SET (due_on, principal, interest, principal_paid, interest_paid, interest_waived, paid_on, rescheduled) =
             (excluded.due_on, excluded.principal, excluded.interest, excluded.principal_paid,
                 excluded.interest_paid, excluded.interest_waived, excluded.paid_on, excluded.rescheduled)",
        column(&rows, |(loan, _)| *loan) as _,
        &column(&rows, |(_, row)| row.number),
        &column(&rows, |(_, row)| row.due_on),
        &column(&rows, |(_, row)| row.principal),
        &column(&rows, |(_, row)| row.interest),
        &column(&rows, |(_, row)| row.principal_paid),
        &column(&rows, |(_, row)| row.interest_paid),
        &column(&rows, |(_, row)| row.interest_waived),
        column(&rows, |(_, row)| row.paid_on) as _,
        &column(&rows, |(_, row)| row.rescheduled),
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// It travels as JSON, because it holds arrays and Postgres has no jagged arrays.
#[derive(Serialize)]
struct LoanRow<'a> {
    listing_id: i64,
    #[serde(flatten)]
    summary: Summary,
    standing: Standing,
    defaulted_on: Option<NaiveDate>,
    written_off_arrears: Option<Minor>,
    write_off_reason: Option<&'a str>,
    reviewed_on: NaiveDate,
    next_review_on: Option<NaiveDate>,
}

pub(super) async fn save_summaries(
    tx: &mut PgConnection,
    loans: &[Reviewed<'_>],
    now: DateTime,
) -> sqlx::Result<()> {
    let rows = column(loans, |Reviewed { loan, state }| LoanRow {
        listing_id: loan.id.number(),
        summary: Summary::of(state),
        standing: state.standing(),
        defaulted_on: state.defaulted_on,
        written_off_arrears: state.write_off.map(|write_off| write_off.arrears),
        write_off_reason: (loan.changes.iter())
            .find(|change| change.entry.action == Action::WriteOff)
            .and_then(|change| change.origin.reason.as_deref()),
        reviewed_on: state.day,
        next_review_on: events::next_review_on(state),
    });
    sqlx::query!(
        "UPDATE loans l SET (interest, principal_paid, interest_paid, late_fees_paid, servicing_fees_paid,
                 annual_rate, rescheduled_on, next_due_on, expected_on, expected, expected_interest, standing,
                 defaulted_on, reviewed_on, next_review_on, written_off_principal, written_off_arrears) =
             (n.interest, n.principal_paid, n.interest_paid, n.late_fees_paid, n.servicing_fees_paid,
                 n.annual_rate, n.rescheduled_on, n.next_due_on, n.expected_on, n.expected, n.expected_interest,
                 n.standing, n.defaulted_on, n.reviewed_on, n.next_review_on, n.written_off_principal,
                 n.written_off_arrears),
             write_off_reason = coalesce(l.write_off_reason, n.write_off_reason),
             written_off_at = CASE WHEN n.written_off_principal IS NOT NULL THEN coalesce(l.written_off_at, $3) END
         FROM jsonb_populate_recordset(NULL::loans, $1) n
         WHERE l.listing_id = n.listing_id AND l.listing_id = ANY($2)",
        Json(&rows) as _,
        &column(&rows, |row| row.listing_id),
        now
    )
    .execute(tx)
    .await?;
    Ok(())
}
