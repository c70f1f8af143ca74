//! Statement lines as they are stored and shown.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, PgConnection, PgExecutor, Row, postgres::PgRow};
use utoipa::ToSchema;

use super::{
    likeness::Digests,
    read::{Format, Line},
};
use crate::{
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
    /// It shows deposits, withdrawals or a reversal.
    Matched,
    /// The platform's own money: swept fees, bank charges, interest, a top-up.
    OwnFunds,
    /// It counts for nothing.
    Void,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct StatementLine {
    pub id: LineId,
    pub booked_on: NaiveDate,
    /// Negative for money out.
    pub amount: Money,
    pub currency: Currency,
    /// What the payer wrote.
    pub reference: String,
    /// Whatever else the bank says, such as the payer's name.
    pub details: String,
    pub bank_references: Vec<String>,
    /// The bank takes an earlier line back with it.
    pub is_reversal: bool,
    pub status: LineStatus,
    /// Whose money it is, if one party's.
    #[schema(required)]
    pub party_id: Option<PartyId>,
    /// Why it is unmatched.
    #[schema(required)]
    pub note: Option<String>,
}

impl FromRow<'_, PgRow> for StatementLine {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let currency: Currency = row.try_get("currency")?;
        Ok(Self {
            id: row.try_get("id")?,
            booked_on: row.try_get("booked_on")?,
            amount: currency.money(row.try_get("amount")?),
            currency,
            reference: row.try_get("reference")?,
            details: row.try_get("details")?,
            bank_references: row.try_get("bank_references")?,
            is_reversal: row.try_get("is_reversal")?,
            status: row.try_get("status")?,
            party_id: row.try_get("party_id")?,
            note: row.try_get("note")?,
        })
    }
}

pub async fn get(db: impl PgExecutor<'_>, id: LineId) -> Result<StatementLine, Problem> {
    let line = sqlx::query_as("SELECT * FROM statement_lines WHERE id = $1")
        .bind(id)
        .fetch_optional(db)
        .await?;
    line.ok_or_else(|| Problem::not_found("statement line"))
}

/// Lines from the oldest on.
pub async fn list(
    context: &Context,
    status: Option<LineStatus>,
    cursor: &Option<Cursor>,
    limit: Limit,
) -> Result<Page<StatementLine>, Problem> {
    let mut query = sqlx::QueryBuilder::new("SELECT * FROM statement_lines WHERE true");
    if let Some(status) = status {
        // Spelled out, so that the planner can take the partial index.
        query.push(format_args!(" AND status = '{}'", <&str>::from(status)));
    }
    if let Some((day, id)) = Cursor::key::<(Day, LineId)>(cursor)? {
        query.push(" AND (booked_on, id) > (").push_bind(day).push(", ").push_bind(id).push(")");
    }
    query.push(" ORDER BY booked_on, id LIMIT ").push_bind(limit.to_fetch());
    let lines: Vec<StatementLine> = query.build_query_as().fetch_all(&context.db).await?;
    Ok(Page::of(lines, limit, |line| (line.booked_on, line.id)))
}

/// A line on its way into the books.
pub(super) struct NewLine<'a> {
    pub id: LineId,
    account: i64,
    statement: Option<i64>,
    pub currency: Currency,
    pub line: &'a Line,
    digests: Digests,
    /// Set once it is matched.
    pub party: Option<PartyId>,
    pub note: Option<&'static str>,
}

impl<'a> NewLine<'a> {
    /// `statement` is the id and the format of the one that has it.
    pub fn new(
        account: i64,
        statement: Option<(i64, Format)>,
        currency: Currency,
        line: &'a Line,
    ) -> Self {
        Self {
            id: LineId::random(),
            account,
            statement: statement.map(|(id, _)| id),
            currency,
            line,
            digests: statement.map(|(_, format)| Digests::of(line, format)).unwrap_or_default(),
            party: None,
            note: None,
        }
    }

    pub fn money(&self) -> Money {
        self.currency.money(self.line.amount)
    }
}

pub(super) async fn insert(tx: &mut PgConnection, lines: &[NewLine<'_>]) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO statement_lines (id, account_id, statement_id, currency, booked_on, amount, reference, details,
             bank_references, note, party_id, status, text_digest, bank_ids_digest, parties_digest, is_reversal)
         SELECT unnest($1::uuid[]), unnest($2::bigint[]), unnest($3::bigint[]), unnest($4::text[]), unnest($5::date[]),
             unnest($6::bigint[]), unnest($7::text[]), unnest($8::text[]), string_to_array(unnest($9::text[]), chr(10)),
             unnest($10::text[]), unnest($11::bigint[]), unnest($12::text[]), unnest($13::bigint[]),
             unnest($14::bigint[]), unnest($15::bigint[]), unnest($16::boolean[])",
    )
    .bind(column(lines, |new| new.id))
    .bind(column(lines, |new| new.account))
    .bind(column(lines, |new| new.statement))
    .bind(column(lines, |new| new.currency))
    .bind(column(lines, |new| new.line.booked_on))
    .bind(column(lines, |new| new.line.amount))
    .bind(column(lines, |new| new.line.reference.as_str()))
    .bind(column(lines, |new| new.line.details.as_str()))
    .bind(column(lines, |new| new.line.bank_references.join("\n")))
    .bind(column(lines, |new| new.note))
    .bind(column(lines, |new| new.party))
    .bind(column(lines, |new| <&str>::from(new.party.map_or(LineStatus::Unmatched, |_| LineStatus::Matched))))
    .bind(column(lines, |new| new.digests.text))
    .bind(column(lines, |new| new.digests.bank_ids))
    .bind(column(lines, |new| new.digests.parties))
    .bind(column(lines, |new| new.line.is_reversal))
    .execute(tx)
    .await?;
    Ok(())
}
