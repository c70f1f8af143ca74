//! Finds deposits and withdrawals by the bank's reference or by their id.

use sqlx::PgPool;
use uuid::Uuid;

use crate::{
    clock::DateTime,
    ids::PartyId,
    money::{Currency, Money},
    text::Label,
    wallets::{deposits::DepositId, withdrawals::WithdrawalId},
};

pub struct Payment {
    /// A deposit's or a withdrawal's.
    pub id: String,
    pub is_deposit: bool,
    pub party_id: PartyId,
    pub amount: Money,
    pub reference: Option<String>,
    pub created_at: DateTime,
}

/// Capitals do not matter. A deposit is also found by any id that the bank gave its line.
pub async fn search(db: &PgPool, text: &Label, most: i64) -> sqlx::Result<Vec<Payment>> {
    let text = text.as_str();
    sqlx::query!(
        r#"SELECT id AS "id!: Uuid", true AS "is_deposit!", party_id AS "party_id!: PartyId", amount AS "amount!",
               currency AS "currency!: Currency", reference AS "reference?", created_at AS "created_at!"
           FROM deposits
           WHERE id = $2 OR reference = $1 OR NOT is_from_line AND in_capitals(reference) = in_capitals($1::text)
               OR id = ANY(ARRAY(
                   SELECT item_id FROM statement_matches WHERE line_id = ANY(ARRAY(
                       SELECT id FROM statement_lines WHERE amount > 0 AND bank_references <> '{}'
                           AND in_capitals(bank_references) @> ARRAY[in_capitals($1::text)]
                   ))
               ))
           UNION ALL
           SELECT id, false, party_id, amount, currency, reference, created_at FROM withdrawals
           WHERE id = $3 OR reference IS NOT NULL AND in_capitals(reference) = in_capitals($1::text)
           ORDER BY 7 DESC LIMIT $4"#,
        text,
        text.parse::<DepositId>().ok() as _,
        text.parse::<WithdrawalId>().ok() as _,
        most,
    )
    .map(|row| Payment {
        id: if row.is_deposit { DepositId(row.id).to_string() } else { WithdrawalId(row.id).to_string() },
        is_deposit: row.is_deposit,
        party_id: row.party_id,
        amount: row.currency.money(row.amount),
        reference: row.reference,
        created_at: row.created_at,
    })
    .fetch_all(db)
    .await
}
