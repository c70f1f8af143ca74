//! The payments that the books have and no statement shows yet.

use sqlx::PgPool;
use uuid::Uuid;

use super::{
    items::{self, ItemKind},
    lines::{LineId, StatementLine},
};
use crate::{
    clock::DateTime,
    ids::PartyId,
    money::{Currency, Money},
    wallets::{deposits::DepositId, withdrawals::WithdrawalId},
};

/// Sorting them all would take as long as the books are, so a list stops here.
pub const MOST_LISTED: usize = 1000;

pub struct AwaitedPayment {
    pub kind: ItemKind,
    pub id: Uuid,
    pub party_id: PartyId,
    /// Negative for money out.
    pub amount: Money,
    pub reference: Option<String>,
    pub created_at: DateTime,
}

impl AwaitedPayment {
    /// The id of its deposit or withdrawal.
    pub fn spelled_id(&self) -> String {
        match self.kind {
            ItemKind::Deposit | ItemKind::Reversal => DepositId(self.id).to_string(),
            ItemKind::Withdrawal | ItemKind::Return => WithdrawalId(self.id).to_string(),
        }
    }
}

pub enum Which {
    /// All that was booked by hand.
    InTransit,
    /// Those of one kind that could be a part of a line of this amount.
    PartsOf(Money),
}

/// Oldest first. If there are more than `MOST_LISTED`, it returns one more than that, and any of them.
pub async fn list(
    db: &PgPool,
    which: Which,
    party: Option<PartyId>,
) -> sqlx::Result<Vec<AwaitedPayment>> {
    let mut query = sqlx::QueryBuilder::new(
        "SELECT kind, id, party_id, currency, amount, reference, created_at FROM awaited_items WHERE ",
    );
    match which {
        Which::InTransit => query.push("is_booked"),
        Which::PartsOf(line) => (query.push("kind = ").push_bind(part_of(line)))
            .push(" AND currency = ")
            .push_bind(line.currency)
            .push(" AND amount BETWEEN ")
            .push_bind(line.minor.min(0))
            .push(" AND ")
            .push_bind(line.minor.max(0)),
    };
    if let Some(party) = party {
        query.push(" AND party_id = ").push_bind(party);
    }
    query.push(format_args!(" LIMIT {}", MOST_LISTED + 1));
    let rows = query.build_query_as().persistent(false).fetch_all(db).await?;
    let payment = |(kind, id, party_id, currency, minor, reference, created_at)| {
        let amount = Currency::money(currency, minor);
        AwaitedPayment { kind, id, party_id, amount, reference, created_at }
    };
    let mut payments: Vec<_> = rows.into_iter().map(payment).collect();
    payments.sort_by_key(|payment| (payment.created_at, payment.id));
    Ok(payments)
}

/// Those of `ids` that could be a part of a line of this amount. Oldest first.
pub async fn parts(db: &PgPool, line: Money, ids: &[Uuid]) -> sqlx::Result<Vec<AwaitedPayment>> {
    let open = items::open(&mut *db.acquire().await?, &[], ids, &[]).await?.into_iter();
    let parts = open.filter(|item| item.kind == part_of(line) && item.currency == line.currency);
    let parts = parts.map(|item| AwaitedPayment {
        kind: item.kind,
        id: item.id,
        party_id: item.party_id,
        amount: item.currency.money(item.amount),
        reference: item.reference,
        created_at: item.created_at,
    });
    Ok(parts.collect())
}

/// A reference for a deposit that is entered as a share of this line.
pub fn share_reference(line: LineId) -> String {
    format!("{line}-{:08x}", rand::random::<u32>())
}

/// The deposits that were entered as shares of this line, and still wait for it.
pub async fn shares(db: &PgPool, line: &StatementLine) -> sqlx::Result<Vec<AwaitedPayment>> {
    let ids = sqlx::query_scalar!(
        r#"SELECT id AS "id: Uuid" FROM deposits d
           WHERE in_capitals(reference) BETWEEN in_capitals($1 || '-') AND in_capitals($1 || '.') AND NOT is_from_line
               AND NOT EXISTS (SELECT FROM standing_reversals WHERE deposit_id = d.id)"#,
        line.id.to_string()
    );
    parts(db, line.amount, &ids.fetch_all(db).await?).await
}

fn part_of(line: Money) -> ItemKind {
    if line.minor > 0 { ItemKind::Deposit } else { ItemKind::Withdrawal }
}
