//! A loan's journal as its borrower reads it: each entry, what it paid, and the balance after it.

use chrono::NaiveDate;
use serde::Serialize;
use utoipa::ToSchema;

use super::{
    loan::{self, EntryKind},
    rules::RepaymentId,
};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::ListingId,
    infra::Context,
    money::{Currency, Money},
    web::{Cursor, Page, Paging, Problem},
};

/// A reversal has the figures of its repayment, below zero. Other entries pay nothing.
#[derive(Serialize, ToSchema)]
#[schema(as = LoanStatementLine)]
pub struct StatementLine {
    /// Its place in the journal. The payout is 1.
    pub number: i32,
    pub kind: EntryKind,
    /// The day from which it counts.
    pub value_date: NaiveDate,
    pub created_at: DateTime,
    /// The repayment that it made or reversed.
    #[schema(required)]
    pub repayment_id: Option<RepaymentId>,
    pub currency: Currency,
    /// `principal`, `interest` and `late_fees` together.
    pub amount: Money,
    pub principal: Money,
    pub interest: Money,
    pub late_fees: Money,
    /// The principal that is outstanding after it.
    pub balance: Money,
}

/// Oldest first.
pub async fn page(
    context: &Context,
    caller: &Caller,
    id: ListingId,
    paging: Paging,
) -> Result<Page<StatementLine>, Problem> {
    let mut db = context.db.acquire().await?;
    let listing = loan::readable_listing(&mut db, caller, id).await?;
    let rows = sqlx::query!(
        r#"SELECT number AS "number!", kind AS "kind!: EntryKind", value_date AS "value_date!",
               created_at AS "created_at!", repayment_id AS "repayment_id?: RepaymentId", principal AS "principal!",
               interest AS "interest!", late_fees AS "late_fees!", principal_paid AS "principal_paid!"
           FROM (
               SELECT number, e.kind, e.value_date, e.created_at, repayment_id,
                   sign * coalesce(principal, 0) AS principal, sign * coalesce(interest, 0) AS interest,
                   sign * coalesce(late_fees, 0) AS late_fees,
                   (sum(sign * coalesce(principal, 0)) OVER (ORDER BY number))::bigint AS principal_paid
               FROM loan_entries e LEFT JOIN repayments r ON id = repayment_id,
                   LATERAL (SELECT CASE e.kind WHEN 'reversal' THEN -1 ELSE 1 END) AS v (sign)
               WHERE e.listing_id = $1
           ) lines WHERE number > $2 ORDER BY number LIMIT $3"#,
        id as _,
        Cursor::key::<i32>(&paging.cursor)?.unwrap_or(0),
        paging.limit.to_fetch()
    )
    .fetch_all(&mut *db)
    .await?;
    let currency = listing.terms.currency;
    Ok(Page::of(rows, paging.limit, |row| row.number).map(|row| StatementLine {
        number: row.number,
        kind: row.kind,
        value_date: row.value_date,
        created_at: row.created_at,
        repayment_id: row.repayment_id,
        currency,
        amount: currency.money(row.principal + row.interest + row.late_fees),
        principal: currency.money(row.principal),
        interest: currency.money(row.interest),
        late_fees: currency.money(row.late_fees),
        balance: currency.money(listing.raised - row.principal_paid),
    }))
}
