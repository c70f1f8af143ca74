//! Creating, editing and suspending a party.

use sqlx::PgConnection;

use super::{NewParty, PartyChanges, Profile, get};
use crate::{
    access::{Staff, audit},
    events::{self, Event},
    ids::PartyId,
    infra::Context,
    text::{Label, Reason},
    web::{Code, CreateKey, Problem},
};

pub async fn create(
    context: &Context,
    staff: &Staff,
    new: NewParty,
    key: CreateKey,
) -> Result<Profile, Problem> {
    let (id, now) = (PartyId::random(), context.clock.now());
    let mut tx = context.db.begin().await?;
    if let Some(earlier) = key.claim(&mut tx, id, new.values()).await? {
        return get(&mut *tx, earlier).await;
    }
    sqlx::query!(
        "INSERT INTO parties (id, created_at, name, external_id, kind, country, verified_until, withholding_rate, metadata)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        id as _,
        now,
        new.name.as_str(),
        new.external_id.as_ref().map(Label::as_str),
        new.kind as _,
        new.country as _,
        new.verified_until.map(|time| time.0),
        new.withholding_rate()?.value(),
        new.metadata.unwrap_or_default() as _,
    )
    .execute(&mut *tx)
    .await
    .map_err(external_id_is_taken)?;
    let party = get(&mut *tx, id).await?;
    audit::record(&mut tx, staff, "party.create", id, None, now).await?;
    events::record(&mut tx, &[Event::new("party.created", &party)], now).await?;
    tx.commit().await?;
    Ok(party)
}

pub async fn edit(
    context: &Context,
    staff: &Staff,
    id: PartyId,
    changes: PartyChanges,
) -> Result<Profile, Problem> {
    let mut tx = context.db.begin().await?;
    let before = lock(&mut tx, id).await?;
    let new: NewParty = changes.0.over(before.as_request())?;
    sqlx::query!(
        "UPDATE parties SET (name, external_id, kind, country, verified_until, withholding_rate, metadata) =
             ($2, $3, $4, $5, $6, $7, $8)
         WHERE id = $1",
        id as _,
        new.name.as_str(),
        new.external_id.as_ref().map(Label::as_str),
        new.kind as _,
        new.country as _,
        new.verified_until.map(|time| time.0),
        new.withholding_rate()?.value(),
        new.metadata.unwrap_or_default() as _,
    )
    .execute(&mut *tx)
    .await
    .map_err(external_id_is_taken)?;
    let (party, now) = (get(&mut *tx, id).await?, context.clock.now());
    if party != before {
        audit::record(&mut tx, staff, "party.edit", id, None, now).await?;
        events::record(&mut tx, &[Event::new("party.edited", &party)], now).await?;
    }
    tx.commit().await?;
    Ok(party)
}

/// Suspends a party or reinstates it. A suspended party cannot bid, withdraw or be paid out.
pub async fn set_suspended(
    context: &Context,
    staff: &Staff,
    id: PartyId,
    suspended: bool,
    reason: Option<&Reason>,
) -> Result<Profile, Problem> {
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    let mut party = lock(&mut tx, id).await?;
    if party.suspended != suspended {
        party.suspended = suspended;
        sqlx::query!("UPDATE parties SET suspended = $2 WHERE id = $1", id as _, suspended)
            .execute(&mut *tx)
            .await?;
        let (action, event) = if suspended {
            ("party.suspend", "party.suspended")
        } else {
            ("party.reinstate", "party.reinstated")
        };
        audit::record(&mut tx, staff, action, id, reason, now).await?;
        events::record(&mut tx, &[Event::new(event, &party).for_parties([id])], now).await?;
    }
    tx.commit().await?;
    Ok(party)
}

/// Refuses an erased party.
async fn lock(tx: &mut PgConnection, id: PartyId) -> Result<Profile, Problem> {
    sqlx::query!("SELECT FROM parties WHERE id = $1 FOR NO KEY UPDATE", id as _)
        .execute(&mut *tx)
        .await?;
    let party = get(tx, id).await?;
    if party.erased_at.is_some() { Err(Code::PartyErased.into()) } else { Ok(party) }
}

fn external_id_is_taken(error: sqlx::Error) -> Problem {
    Problem::if_duplicate(error, "Another party has this `external_id`.")
}
