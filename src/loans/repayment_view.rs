//! A loan's repayments as callers see them.

use chrono::NaiveDate;
use serde::Serialize;
use sqlx::{PgConnection, PgExecutor};
use utoipa::ToSchema;

use super::{
    loan::{self, Change, Loan, PaidBy, RepaymentKind},
    rules::RepaymentId,
};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::ListingId,
    infra::Context,
    money::{Currency, Minor, Money},
    web::{Limit, Page, Problem},
};

/// `amount` is `principal`, `interest` and `late_fees` together.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[schema(as = LoanRepayment)]
pub struct RepaymentView {
    pub id: RepaymentId,
    pub listing_id: ListingId,
    pub kind: RepaymentKind,
    pub paid_by: PaidBy,
    pub currency: Currency,
    pub amount: Money,
    pub principal: Money,
    /// Late interest included.
    pub interest: Money,
    pub late_fees: Money,
    /// The part of `interest` that the platform kept.
    pub servicing_fee: Money,
    /// The day from which it counts.
    pub value_date: NaiveDate,
    pub created_at: DateTime,
    #[schema(required)]
    pub reversed_at: Option<DateTime>,
}

impl RepaymentView {
    pub(super) fn of(id: RepaymentId, loan: &Loan, change: &Change, now: DateTime) -> Self {
        let (kind, paid_by) =
            change.origin.payment.unwrap_or((RepaymentKind::Repayment, PaidBy::Borrower));
        let (paid, money) = (change.paid, |minor| loan.currency.money(minor));
        Self {
            id,
            listing_id: loan.id,
            kind,
            paid_by,
            currency: loan.currency,
            amount: money(paid.amount()),
            principal: money(paid.principal),
            interest: money(paid.interest),
            late_fees: money(paid.late_fees),
            servicing_fee: money(paid.servicing_fee),
            value_date: change.entry.value_date,
            created_at: now,
            reversed_at: None,
        }
    }
}

struct Row {
    id: RepaymentId,
    listing_id: ListingId,
    kind: RepaymentKind,
    paid_by: PaidBy,
    currency: Currency,
    amount: Minor,
    principal: Minor,
    interest: Minor,
    late_fees: Minor,
    servicing_fee: Minor,
    value_date: NaiveDate,
    created_at: DateTime,
    reversed_at: Option<DateTime>,
}

impl From<Row> for RepaymentView {
    fn from(row: Row) -> Self {
        let Row {
            id,
            listing_id,
            kind,
            paid_by,
            currency,
            value_date,
            created_at,
            reversed_at,
            ..
        } = row;
        Self {
            id,
            listing_id,
            kind,
            paid_by,
            currency,
            amount: currency.money(row.amount),
            principal: currency.money(row.principal),
            interest: currency.money(row.interest),
            late_fees: currency.money(row.late_fees),
            servicing_fee: currency.money(row.servicing_fee),
            value_date,
            created_at,
            reversed_at,
        }
    }
}

/// A loan's payments from the newest back, beginning after `before`.
pub async fn newest(
    context: &Context,
    caller: &Caller,
    listing_id: ListingId,
    before: Option<(DateTime, RepaymentId)>,
    limit: Limit,
) -> Result<Page<RepaymentView>, Problem> {
    let mut db = context.db.acquire().await?;
    loan::readable_listing(&mut db, caller, listing_id).await?;
    let rows = sqlx::query_as!(
        Row,
        "SELECT r.*, currency FROM repayments r JOIN loans USING (listing_id)
         WHERE listing_id = $1 AND (created_at, id) < (coalesce($2::timestamptz, 'infinity'), $3)
         ORDER BY created_at DESC, id DESC LIMIT $4",
        listing_id as _,
        before.map(|(time, _)| time),
        before.map(|(_, id)| id.0).unwrap_or_default(),
        limit.to_fetch()
    )
    .fetch_all(&mut *db)
    .await?;
    Ok(Page::of(rows, limit, |row| (row.created_at, row.id)).map(RepaymentView::from))
}

pub async fn find(db: &mut PgConnection, id: RepaymentId) -> sqlx::Result<Option<RepaymentView>> {
    Ok(find_all(db, &[id]).await?.pop())
}

/// Newest first.
pub(super) async fn find_all(
    db: impl PgExecutor<'_>,
    ids: &[RepaymentId],
) -> sqlx::Result<Vec<RepaymentView>> {
    let rows = sqlx::query_as!(
        Row,
        "SELECT r.*, currency FROM repayments r JOIN loans USING (listing_id) WHERE id = ANY($1)
         ORDER BY created_at DESC, id DESC",
        ids as _
    );
    rows.map(RepaymentView::from).fetch_all(db).await
}
