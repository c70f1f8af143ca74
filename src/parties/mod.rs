//! Investors and borrowers. One party can be both.

mod http;
mod lookup;
pub mod reference;

pub use http::routes;
pub use lookup::{find_all, search};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{PgConnection, PgExecutor};
use utoipa::ToSchema;

use self::reference::PaymentReference;
use crate::{
    access::{Caller, Staff, audit},
    clock::DateTime,
    events::{self, Event},
    ids::PartyId,
    infra::{Context, Writes},
    text::{Label, Reason},
    web::{Code, CreateKey, Problem},
};

#[derive(Clone, Debug, Serialize, ToSchema, sqlx::FromRow)]
#[schema(as = Party)]
pub struct Profile {
    pub id: PartyId,
    pub name: String,
    /// The platform's own id for this party.
    #[schema(required)]
    pub external_id: Option<String>,
    /// What the party writes on a bank transfer, so that it reaches their wallet.
    #[sqlx(rename = "reference_number")]
    pub payment_reference: PaymentReference,
    pub suspended: bool,
    pub created_at: DateTime,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"name": "Ada Lovelace", "external_id": "customer-1815"})))]
pub struct NewParty {
    #[schema(inline)]
    pub name: Label,
    /// Unique among parties.
    #[schema(inline)]
    pub external_id: Option<Label>,
}

pub async fn create(
    context: &Context,
    staff: &Staff,
    new: NewParty,
    key: CreateKey,
) -> Result<Profile, Problem> {
    let (id, now) = (PartyId::random(), context.clock.now());
    let (name, external_id) = (new.name.as_str(), new.external_id.as_ref().map(Label::as_str));
    let mut tx = context.db.begin().await?;
    let values = json!({"name": name, "external_id": external_id});
    if let Some(earlier) = key.claim(&mut tx, id, values).await? {
        return get(&mut *tx, earlier).await;
    }
    let party = sqlx::query_as!(
        Profile,
        "INSERT INTO parties (id, name, external_id, created_at) VALUES ($1, $2, $3, $4)
         ON CONFLICT (external_id) DO NOTHING
         RETURNING id, name, external_id, reference_number AS payment_reference, suspended, created_at",
        id as _,
        name,
        external_id,
        now,
    )
    .fetch_optional(&mut *tx)
    .await?
    .ok_or(Problem::new(Code::AlreadyExists, "Another party has this `external_id`."))?;
    audit::record(&mut tx, staff, "party.create", party.id, None, now).await?;
    events::record(&mut tx, &[Event::new("party.created", &party)], now).await?;
    tx.commit().await?;
    Ok(party)
}

pub async fn get(db: impl PgExecutor<'_>, id: PartyId) -> Result<Profile, Problem> {
    let party = sqlx::query_as!(
        Profile,
        "SELECT id, name, external_id, reference_number AS payment_reference, suspended, created_at
         FROM parties WHERE id = $1",
        id as _,
    );
    party.fetch_optional(db).await?.ok_or_else(|| Problem::not_found("party"))
}

/// The party, unless the caller may not know of it.
pub async fn get_as(
    db: impl PgExecutor<'_>,
    id: PartyId,
    caller: &Caller,
) -> Result<Profile, Problem> {
    caller.must_see(id)?;
    get(db, id).await
}

/// Parties from the newest back, beginning after `before`.
pub async fn newest(
    context: &Context,
    external_id: Option<&Label>,
    before: Option<(DateTime, PartyId)>,
    limit: i64,
) -> sqlx::Result<Vec<Profile>> {
    let mut query = sqlx::QueryBuilder::new("SELECT * FROM parties WHERE true");
    if let Some(external_id) = external_id {
        query.push(" AND external_id = ").push_bind(external_id.as_str());
    }
    if let Some((time, id)) = before {
        query.push(" AND (created_at, id) < (").push_bind(time).push(", ").push_bind(id).push(")");
    }
    query.push(" ORDER BY created_at DESC, id DESC LIMIT ").push_bind(limit);
    query.build_query_as().fetch_all(&context.db).await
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
    let changed = sqlx::query!(
        "UPDATE parties SET suspended = $2 WHERE id = $1 AND suspended <> $2",
        id as _,
        suspended
    )
    .execute(&mut *tx)
    .await?;
    let party = get(&mut *tx, id).await?;
    if changed.rows_affected() > 0 {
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

pub async fn suspended_among(db: &mut PgConnection, ids: &[PartyId]) -> sqlx::Result<Vec<PartyId>> {
    sqlx::query_scalar!("SELECT id FROM parties WHERE suspended AND id = ANY($1)", ids as _)
        .fetch_all(db)
        .await
}

/// Makes the statement fail if one of these parties is suspended.
pub fn assume_none_suspended(writes: &mut Writes, ids: Vec<PartyId>) {
    writes.assume("NOT EXISTS (SELECT FROM parties WHERE suspended AND id = ANY(?))").bind(ids);
}
