//! A loan in memory: loaded from its journal, with the changes that are still to be applied.

use chrono::NaiveDate;
use itertools::Itertools;
use rust_decimal::Decimal;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{
    refusals,
    rules::{self, Action, Entry, Journal, NewPlan, Paid, Request, Standing, State, Terms},
    sharing::Trading,
};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::{ListingId, PartyId},
    ledger::WalletKey,
    listings::{self, Collection, Grade, Listing, Status},
    money::{Currency, Minor},
    schedule,
    text::Reason,
    web::{Code, Problem},
};

pub(super) struct Loan {
    pub id: ListingId,
    pub borrower: PartyId,
    pub currency: Currency,
    pub collection: Collection,
    pub grade_at_payout: Option<Grade>,
    pub origination_fee: Minor,
    pub apr: Option<Decimal>,
    pub nominal_apr: Option<Decimal>,
    pub paid_out_at: DateTime,
    pub written_off_at: Option<DateTime>,
    pub investors: i32,
    /// `None` until its first trade.
    pub trading: Option<Trading>,
    /// Whether it may have open offers.
    pub has_offers: bool,
    pub journal: Journal,
    /// The replay of `journal`.
    pub state: State,
    /// The replay that the stored rows show. `None` for a loan that is being paid out.
    pub stored: Option<State>,
    /// The last entries of `journal`, which are not stored yet.
    pub changes: Vec<Change>,
    /// Events have been recorded up to this day, and they left the loan with `announced`.
    pub reviewed_on: Option<NaiveDate>,
    pub announced: Standing,
}

pub(super) struct Change {
    pub entry: Entry,
    pub origin: Origin,
    /// For a repayment.
    pub paid: Paid,
}

/// What is stored with an entry, though no rule reads it.
#[derive(Clone, Default)]
pub(super) struct Origin {
    pub payment: Option<(RepaymentKind, PaidBy)>,
    pub reason: Option<String>,
}

impl Origin {
    pub fn payment(kind: RepaymentKind, by: PaidBy) -> Self {
        Self { payment: Some((kind, by)), reason: None }
    }

    pub fn reason(reason: &Reason) -> Self {
        Self { payment: None, reason: Some(reason.as_str().to_owned()) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "loan_entry_kind", rename_all = "snake_case")]
#[schema(as = LoanEntryKind)]
pub enum EntryKind {
    Payout,
    Repayment,
    Reversal,
    Reschedule,
    WriteOff,
    /// An import set the outstanding principal to the old system's figure.
    Adjustment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::Type, strum::Display)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "repayment_kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RepaymentKind {
    Repayment,
    /// Ends the loan early, with interest to that day.
    Payoff,
    /// Paid after a write-off.
    Recovery,
    /// No payment: the principal that an import took off the loan or, below zero, added to it.
    Adjustment,
}

/// Who ordered a payment. The money is always the borrower's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "paid_by", rename_all = "snake_case")]
pub enum PaidBy {
    Borrower,
    Finance,
    /// Automatic collection.
    Collection,
    /// It was made in the system that the loan was imported from, and moved no money here.
    Import,
}

impl Loan {
    /// Adds the entry that the rules give for `request`. [`super::apply`] stores it.
    pub fn decide(
        &mut self,
        request: Request,
        origin: Origin,
        today: NaiveDate,
    ) -> Result<(), Problem> {
        let entry = rules::decide(&self.journal, &self.state, request, today)
            .map_err(|refusal| refusals::problem(refusal, self.status(), self.currency))?;
        let paid = self.journal.append(entry, &mut self.state);
        self.changes.push(Change { entry, origin, paid });
        Ok(())
    }

    pub fn status(&self) -> Status {
        listing_status(&self.state)
    }

    pub fn wallet(&self) -> WalletKey {
        (self.borrower, self.currency)
    }
}

pub(super) fn listing_status(state: &State) -> Status {
    match state.status() {
        rules::Status::Repaying => Status::Repaying,
        rules::Status::Repaid => Status::Repaid,
        rules::Status::WrittenOff => Status::WrittenOff,
    }
}

/// Whatever changes a loan locks its listing first, so a loan's changes happen one after another.
pub(super) async fn lock(tx: &mut PgConnection, ids: &[ListingId]) -> sqlx::Result<Vec<Loan>> {
    sqlx::query!(
        "SELECT id FROM listings WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE",
        ids as _
    )
    .fetch_all(&mut *tx)
    .await?;
    load(tx, ids).await
}

/// The loan of a listing. `action`, such as "paid off", is refused if it has not been paid out.
pub(super) async fn of_listing(
    db: &mut PgConnection,
    listing: &Listing,
    action: &str,
) -> Result<Loan, Problem> {
    load(db, &[listing.id]).await?.pop().ok_or_else(|| listing.cannot_be(action))
}

/// A loan for its borrower, its investors and staff to read.
pub(super) async fn read(
    db: &mut PgConnection,
    caller: &Caller,
    id: ListingId,
) -> Result<Loan, Problem> {
    let listing = readable_listing(db, caller, id).await?;
    of_listing(db, &listing, "read as a loan").await
}

pub(super) async fn readable_listing(
    db: &mut PgConnection,
    caller: &Caller,
    id: ListingId,
) -> Result<Listing, Problem> {
    let listing = listings::store::get(&mut *db, id, caller).await?;
    if !matches!(listing.status, Status::Repaying | Status::Repaid | Status::WrittenOff) {
        let detail = format!("This listing is `{}`: it has not been paid out.", listing.status);
        return Err(Problem::new(Code::InvalidState, detail));
    }
    if let Caller::Party(party) = caller
        && party.id != listing.borrower_id
    {
        sqlx::query!(
            "SELECT investor_id FROM investments WHERE listing_id = $1 AND investor_id = $2",
            id as _,
            party.id as _
        )
        .fetch_optional(db)
        .await?
        .ok_or_else(|| Problem::not_found("loan of yours"))?;
    }
    Ok(listing)
}

/// In the order of their ids. A listing that has not been paid out is left out.
pub(super) async fn load(db: &mut PgConnection, ids: &[ListingId]) -> sqlx::Result<Vec<Loan>> {
    let rows = sqlx::query!(
        r#"SELECT listing_id, l.borrower_id, l.currency, l.collection, grade_at_payout, l.origination_fee,
               apr, nominal_apr, paid_out_at, paid_out_on, written_off_at, investors, reviewed_on, standing,
               principal, l.servicing_fee, fixed_interest, t.annual_rate, term_months, repayment, rounding,
               late_rate, late_fee, grace_days, traded_on, traded_after_entry, interest_reserved, offers_priced_on
           FROM loans l JOIN listings t ON id = listing_id
           WHERE listing_id = ANY($1) AND id = ANY($1) ORDER BY listing_id"#,
        ids as _
    )
    .fetch_all(&mut *db)
    .await?;
    let mut entries = entries(db, ids).await?.into_iter().into_group_map();
    let loans = rows.into_iter().map(|row| {
        let terms = Terms {
            schedule: schedule::Terms {
                principal: row.principal,
                annual_rate: row.annual_rate.value(),
                months: row.term_months.unsigned_abs(),
                repayment: row.repayment,
                rounding: row.rounding,
            },
            paid_out_on: row.paid_out_on,
            servicing_fee: row.servicing_fee,
            late_rate: row.late_rate.value(),
            late_fee: row.late_fee,
            grace_days: row.grace_days,
            fixed_interest: row.fixed_interest,
        };
        let journal =
            Journal { terms, entries: entries.remove(&row.listing_id).unwrap_or_default() };
        let state = journal.replay();
        Loan {
            id: row.listing_id,
            borrower: row.borrower_id,
            currency: row.currency,
            collection: row.collection,
            grade_at_payout: row.grade_at_payout,
            origination_fee: row.origination_fee,
            apr: row.apr,
            nominal_apr: row.nominal_apr,
            paid_out_at: row.paid_out_at,
            written_off_at: row.written_off_at,
            investors: row.investors,
            trading: row.traded_on.zip(row.traded_after_entry).map(|(traded_on, after_entry)| {
                Trading { traded_on, after_entry, interest_reserved: row.interest_reserved }
            }),
            has_offers: row.offers_priced_on.is_some(),
            stored: Some(state.clone()),
            journal,
            state,
            changes: Vec::new(),
            reviewed_on: row.reviewed_on,
            announced: row.standing,
        }
    });
    Ok(loans.collect())
}

async fn entries(
    db: &mut PgConnection,
    ids: &[ListingId],
) -> sqlx::Result<Vec<(ListingId, Entry)>> {
    let rows = sqlx::query!(
        "SELECT listing_id, kind, value_date, repayment_id, amount, reduce, term_months, first_due_on, annual_rate
         FROM loan_entries WHERE listing_id = ANY($1) ORDER BY listing_id, number",
        ids as _
    )
    .fetch_all(db)
    .await?;
    let entries = rows.into_iter().filter_map(|row| {
        // The table's constraint makes sure that each kind has its columns.
        let action = match row.kind {
            EntryKind::Payout => Action::Payout,
            EntryKind::Repayment => {
                Action::Repayment { id: row.repayment_id?, amount: row.amount?, reduce: row.reduce }
            }
            EntryKind::Reversal => Action::Reversal(row.repayment_id?),
            EntryKind::Reschedule => Action::Reschedule(NewPlan {
                term_months: row.term_months?,
                first_due_on: row.first_due_on,
                annual_rate: row.annual_rate,
            }),
            EntryKind::WriteOff => Action::WriteOff,
            EntryKind::Adjustment => {
                Action::Adjustment { id: row.repayment_id?, principal: row.amount? }
            }
        };
        Some((row.listing_id, Entry { value_date: row.value_date, action }))
    });
    Ok(entries.collect())
}
