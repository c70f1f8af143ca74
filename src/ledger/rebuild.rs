//! Sets a wallet back to what its transfers say, after somebody has changed its row by hand.

use sqlx::PgConnection;

use super::{Posting, WalletKey};
use crate::{
    clock::DateTime,
    infra::WriteError,
    money::{BalanceError, Balances},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rebuilt {
    pub before: Balances,
    pub after: Balances,
    /// How many transfers stated wrong balances, because they were posted on top of the change.
    pub restated_transfers: u64,
}

/// If the party has spent money that its transfers never gave it, that becomes a debt.
pub async fn rebuild_wallet(
    tx: &mut PgConnection,
    key @ (party, currency): WalletKey,
    now: DateTime,
) -> Result<Rebuilt, WriteError<BalanceError>> {
    let mut posting = Posting::open(tx, vec![key]).await?;
    sqlx::raw_sql("SET LOCAL fullbook.rebuilding_wallet = on").execute(&mut *tx).await?;
    let sums = sqlx::query!(
        r#"WITH changes AS (
               SELECT id, ((credit = 'available')::int - (debit = 'available')::int) * amount AS available,
                   ((credit = 'held')::int - (debit = 'held')::int) * amount AS held,
                   ((debit = 'debt')::int - (credit = 'debt')::int) * amount AS debt
               FROM wallet_transfers($1, $2)
           ),
           restated AS (
               UPDATE transfers t SET available_after = available, held_after = held
               FROM (
                   SELECT id, sum(available) OVER (ORDER BY id) AS available, sum(held) OVER (ORDER BY id) AS held FROM changes
               ) running
               WHERE t.id = running.id AND (available_after, held_after) IS DISTINCT FROM (available, held)
               RETURNING 1
           )
           SELECT coalesce(sum(available), 0)::bigint AS "available!", coalesce(sum(held), 0)::bigint AS "held!",
               coalesce(sum(debt), 0)::bigint AS "debt!", (SELECT count(*) FROM restated) AS "restated!"
           FROM changes"#,
        party as _,
        currency as _,
    )
    .fetch_one(&mut *tx)
    .await?;
    let balances = Balances { available: sums.available, held: sums.held, debt: sums.debt };
    let [before, after] = posting.reset(key, balances).map_err(WriteError::Refused)?;
    posting.write(tx, now).await?;
    Ok(Rebuilt { before, after, restated_transfers: sums.restated.unsigned_abs() })
}
