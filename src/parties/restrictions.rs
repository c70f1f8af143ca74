//! Why a party may not bid, withdraw or have a loan disbursed. The SQL function
//! `restriction_of` decides it.

use foldhash::{HashMap, HashSet};
use sqlx::PgConnection;

use crate::{clock::DateTime, ids::PartyId, infra::Writes};

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Restriction {
    PartySuspended,
    VerificationExpired,
    PartyErased,
}

pub async fn restrictions(
    db: &mut PgConnection,
    ids: &[PartyId],
    now: DateTime,
) -> sqlx::Result<HashMap<PartyId, Restriction>> {
    let rows = sqlx::query!(
        r#"SELECT id AS "id!: PartyId", restriction AS "restriction!: Restriction"
           FROM restricted_parties($2) WHERE id = ANY($1)"#,
        ids as _,
        now,
    );
    Ok(rows.fetch_all(db).await?.into_iter().map(|row| (row.id, row.restriction)).collect())
}

pub async fn restriction(
    db: &mut PgConnection,
    id: PartyId,
    now: DateTime,
) -> sqlx::Result<Option<Restriction>> {
    Ok(restrictions(db, &[id], now).await?.remove(&id))
}

pub async fn erased_among(
    db: &mut PgConnection,
    ids: &[PartyId],
) -> sqlx::Result<HashSet<PartyId>> {
    let erased = sqlx::query_scalar!(
        "SELECT id FROM parties WHERE erased_at IS NOT NULL AND id = ANY($1)",
        ids as _
    );
    Ok(erased.fetch_all(db).await?.into_iter().collect())
}

/// Makes the statement fail if one of these parties is restricted.
pub fn assume_none_restricted(writes: &mut Writes, ids: Vec<PartyId>, now: DateTime) {
    writes
        .assume("NOT EXISTS (SELECT FROM restricted_parties(?) WHERE id = ANY(?))")
        .bind(now)
        .bind(ids);
}
