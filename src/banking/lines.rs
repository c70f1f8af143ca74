//! Statement lines as they are stored and shown.

use std::borrow::Cow;

use chrono::NaiveDate;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{accounts::AccountId, items::ItemKind, read::Line};
use crate::{
    access::audit,
    clock::Day,
    ids::{PartyId, long_id},
    infra::{Context, postgres::column},
    money::{Currency, Money},
    web::{Cursor, Limit, Page, Problem},
};

long_id!(LineId, "stl");

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    sqlx::Type,
    ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum LineStatus {
    /// It waits for finance to assign it.
    Unmatched,
    /// It shows deposits, withdrawals, a reversal or a return.
    Matched,
    /// The platform's own money: swept fees, bank charges, interest, a top-up.
    OwnFunds,
    /// Withheld tax that was paid over, or that the tax authority refunded.
    Tax,
    /// It counts for nothing.
    Void,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StatementLine {
    pub id: LineId,
    pub bank_account_id: AccountId,
    pub booked_on: NaiveDate,
    /// Negative for money out.
    pub amount: Money,
    pub currency: Currency,
    /// What the payer wrote.
    pub reference: String,
    /// Whatever else the bank says.
    pub details: String,
    /// The payer of money in, or the payee of money out. Empty if the file does not say.
    pub counterparty_name: String,
    pub counterparty_account: String,
    pub bank_references: Vec<String>,
    /// The bank takes an earlier line back with it.
    pub is_reversal: bool,
    /// The bank marks it as a payment that came back undelivered.
    pub is_return: bool,
    pub status: LineStatus,
    /// Whose money it is, if one party's.
    #[schema(required)]
    pub party_id: Option<PartyId>,
    /// Why it is unmatched.
    #[schema(required)]
    pub note: Option<String>,
    /// The number of its latest assignment, from 1. Send it back to unassign the line.
    pub assignment: i32,
    /// True if the line made a new deposit. False if it only matched what the books had already.
    pub credited: bool,
    /// The first 100 things that it shows.
    pub items: Vec<LineItem>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct LineItem {
    pub kind: ItemKind,
    /// The deposit's or withdrawal's.
    pub id: String,
    pub party_id: PartyId,
    pub amount: Money,
    /// The line made the deposit, reversed it, or paid or returned the withdrawal. Unassigning undoes that.
    pub is_from_line: bool,
}

impl StatementLine {
    pub(super) fn as_read(&self) -> Line {
        Line {
            booked_on: self.booked_on,
            amount: self.amount.minor,
            reference: self.reference.clone(),
            details: self.details.clone(),
            bank_references: self.bank_references.clone(),
            is_reversal: self.is_reversal,
            is_return: self.is_return,
            ..Line::default()
        }
    }

    pub(super) fn takes_a_payment_back(&self) -> bool {
        self.items.iter().any(|item| matches!(item.kind, ItemKind::Reversal | ItemKind::Return))
    }

    pub(super) fn audit_entry(&self) -> audit::Entry {
        let entry = audit::Entry::new(self.id).party(self.party_id).amount(self.amount);
        entry.reference(self.bank_references.first().map(String::as_str))
    }
}

pub async fn get(db: &mut PgConnection, id: LineId) -> Result<StatementLine, Problem> {
    find_all(db, &[id]).await?.pop().ok_or_else(|| Problem::not_found("statement line"))
}

/// Oldest first.
pub(super) async fn find_all(
    db: &mut PgConnection,
    ids: &[LineId],
) -> sqlx::Result<Vec<StatementLine>> {
    let mut items = sqlx::query!(
        r#"SELECT line AS "line!: LineId", kind AS "kind!: ItemKind", spelled_id AS "id!", party_id AS "party_id!: PartyId",
               amount AS "amount!", is_from_line AS "is_from_line!"
           FROM unnest($1::uuid[]) AS line,
               LATERAL (SELECT * FROM shown_items WHERE line_id = line AND party_id IS NOT NULL LIMIT 100) shown
           ORDER BY spelled_id"#,
        ids as _
    )
    .fetch_all(&mut *db)
    .await?
    .into_iter()
    .into_group_map_by(|item| item.line);
    sqlx::query!(
        "SELECT * FROM statement_lines WHERE id = ANY($1) ORDER BY booked_on, id",
        ids as _
    )
    .map(|row| {
        let items = items.remove(&row.id).into_iter().flatten().map(|item| LineItem {
            kind: item.kind,
            id: item.id,
            party_id: item.party_id,
            amount: row.currency.money(item.amount),
            is_from_line: item.is_from_line,
        });
        let items = items.collect_vec();
        StatementLine {
            id: row.id,
            bank_account_id: row.account_id,
            booked_on: row.booked_on,
            amount: row.currency.money(row.amount),
            currency: row.currency,
            reference: row.reference,
            details: row.details,
            counterparty_name: row.counterparty_name,
            counterparty_account: row.counterparty_account,
            bank_references: row.bank_references,
            is_reversal: row.is_reversal,
            is_return: row.is_return,
            status: row.status,
            party_id: row.party_id,
            note: row.note,
            assignment: row.assignments,
            credited: items.iter().any(|it| it.kind == ItemKind::Deposit && it.is_from_line),
            items,
        }
    })
    .fetch_all(db)
    .await
}

/// Lines from the oldest on.
pub async fn list(
    context: &Context,
    status: Option<LineStatus>,
    cursor: &Option<Cursor>,
    limit: Limit,
) -> Result<Page<StatementLine>, Problem> {
    let mut query = sqlx::QueryBuilder::new("SELECT id FROM statement_lines WHERE true");
    if let Some(status) = status {
        // Spelled out, so that the planner can take the partial index.
        query.push(format_args!(" AND status = '{}'", <&str>::from(status)));
    }
    if let Some((day, id)) = Cursor::key::<(Day, LineId)>(cursor)? {
        query.push(" AND (booked_on, id) > (").push_bind(day).push(", ").push_bind(id).push(")");
    }
    query.push(" ORDER BY booked_on, id LIMIT ").push_bind(limit.to_fetch());
    let mut db = context.db.acquire().await?;
    let ids = query.build_query_scalar().fetch_all(&mut *db).await?;
    Ok(Page::of(find_all(&mut db, &ids).await?, limit, |line| (line.booked_on, line.id)))
}

/// `target_digest` is of what finance assigned it to, so that a repeat is recognised.
pub(super) async fn set_status(
    tx: &mut PgConnection,
    id: LineId,
    status: LineStatus,
    party: Option<PartyId>,
    target_digest: Option<Uuid>,
) -> sqlx::Result<()> {
    let is_unassigned = status == LineStatus::Unmatched;
    sqlx::query!(
        "UPDATE statement_lines SET status = $2, party_id = $3, target_digest = $4, note = $5, assignments = assignments + $6
         WHERE id = $1",
        id as _,
        status as _,
        party as _,
        target_digest,
        is_unassigned.then_some("Finance unassigned it."),
        i32::from(!is_unassigned),
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// A line on its way into the books.
pub(super) struct NewLine<'a> {
    pub id: LineId,
    pub account: AccountId,
    /// None for the balance before an account's first statement.
    statement: Option<i64>,
    currency: Currency,
    pub line: &'a Line,
    /// Set once it is matched, unless it shows several parties' withdrawals.
    pub party: Option<PartyId>,
    /// It is matched to a payout batch.
    pub is_batch_sum: bool,
    /// Why it stays unmatched.
    pub note: Option<Cow<'static, str>>,
}

impl<'a> NewLine<'a> {
    pub fn new(
        account: AccountId,
        statement: Option<i64>,
        currency: Currency,
        line: &'a Line,
    ) -> Self {
        Self {
            id: LineId::random(),
            account,
            statement,
            currency,
            line,
            party: None,
            is_batch_sum: false,
            note: None,
        }
    }

    pub fn is_matched(&self) -> bool {
        self.party.is_some() || self.is_batch_sum
    }

    pub fn money(&self) -> Money {
        self.currency.money(self.line.amount)
    }

    /// All that it says, to sort by.
    pub fn content(&self) -> impl Ord + 'a {
        let line = self.line;
        let texts = (line.texts(), &line.bank_references, &line.counterparty_name);
        (line.booked_on, line.amount, texts, line.is_batch, line.is_reversal, line.is_return)
    }
}

pub(super) async fn insert(tx: &mut PgConnection, lines: &[NewLine<'_>]) -> sqlx::Result<()> {
    sqlx::query!(
        "INSERT INTO statement_lines (id, account_id, statement_id, currency, booked_on, amount, reference, details,
             bank_references, note, party_id, is_reversal, is_return, counterparty_name, counterparty_account, assignments, status)
         SELECT *, CASE assignments WHEN 0 THEN 'unmatched' ELSE 'matched' END FROM (
             SELECT unnest($1::uuid[]), unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::text[]), unnest($5::date[]),
                 unnest($6::bigint[]), unnest($7::text[]), unnest($8::text[]), string_to_array(unnest($9::text[]), chr(10)),
                 unnest($10::text[]), unnest($11::bigint[]), unnest($12::boolean[]), unnest($13::boolean[]),
                 unnest($14::text[]), unnest($15::text[]), unnest($16::boolean[])::int AS assignments
         ) new",
        column(lines, |new| new.id) as _,
        column(lines, |new| new.account) as _,
        column(lines, |new| new.statement) as _,
        column(lines, |new| new.currency) as _,
        &column(lines, |new| new.line.booked_on),
        &column(lines, |new| new.line.amount),
        column(lines, |new| new.line.reference.as_str()) as _,
        column(lines, |new| new.line.details.as_str()) as _,
        &column(lines, |new| new.line.bank_references.join("\n")),
        column(lines, |new| new.note.as_deref()) as _,
        column(lines, |new| new.party) as _,
        &column(lines, |new| new.line.is_reversal),
        &column(lines, |new| new.line.is_return),
        column(lines, |new| new.line.counterparty_name.as_str()) as _,
        column(lines, |new| new.line.counterparty_account.as_str()) as _,
        &column(lines, NewLine::is_matched),
    )
    .execute(tx)
    .await?;
    Ok(())
}
