//! Closing a party's wallets for good.

use sqlx::PgConnection;

use crate::{clock::DateTime, ids::PartyId};

/// Any later transfer to or from them is refused. The caller checks that they are empty, after this
/// has locked them.
pub async fn close_wallets(
    tx: &mut PgConnection,
    party: PartyId,
    now: DateTime,
) -> sqlx::Result<()> {
    sqlx::query!("UPDATE wallets SET closed_at = $2 WHERE party_id = $1", party as _, now)
        .execute(tx)
        .await
        .map(drop)
}
