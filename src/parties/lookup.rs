//! Finding parties.

use itertools::Itertools;
use sqlx::{PgConnection, PgExecutor, PgPool};

use super::{Profile, reference::PaymentReference};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::PartyId,
    text::Label,
    web::{Code, Problem},
};

/// In the order of `ids`.
pub async fn find_all(db: impl PgExecutor<'_>, ids: &[PartyId]) -> sqlx::Result<Vec<Profile>> {
    sqlx::query_as!(
        Profile,
        r#"SELECT id, name, external_id, kind, country, verified_until, metadata AS "metadata?: _",
               reference_number AS payment_reference, withholding_rate, suspended, created_at, erased_at
           FROM parties WHERE id = ANY($1) ORDER BY array_position($1, id)"#,
        ids as _,
    )
    .fetch_all(db)
    .await
}

pub async fn get(db: impl PgExecutor<'_>, id: PartyId) -> Result<Profile, Problem> {
    find_all(db, &[id]).await?.pop().ok_or_else(|| Problem::not_found("party"))
}

/// The party as the caller may see it.
pub async fn get_as(
    db: impl PgExecutor<'_>,
    id: PartyId,
    caller: &Caller,
) -> Result<Profile, Problem> {
    caller.must_see(id)?;
    let party = get(db, id).await?;
    match caller {
        Caller::Staff(_) => Ok(party),
        Caller::Party(_) if party.erased_at.is_some() => {
            Err(Problem::new(Code::Unauthenticated, "This token's party has been erased."))
        }
        Caller::Party(_) => Ok(Profile { metadata: None, ..party }),
    }
}

/// Refuses an erased party, and makes an erasure wait for this transaction. Call it before storing
/// anything personal.
pub async fn keep_from_erasure(tx: &mut PgConnection, id: PartyId) -> Result<(), Problem> {
    let erased_at =
        sqlx::query_scalar!("SELECT erased_at FROM parties WHERE id = $1 FOR KEY SHARE", id as _);
    match erased_at.fetch_optional(tx).await?.ok_or_else(|| Problem::not_found("party"))? {
        Some(_) => Err(Code::PartyErased.into()),
        None => Ok(()),
    }
}

/// Makes these parties' erasures wait for this transaction. Returns whether one is erased already.
pub async fn keep_all_from_erasure(tx: &mut PgConnection, ids: &[PartyId]) -> sqlx::Result<bool> {
    sqlx::query_scalar!(
        r#"SELECT count(erased_at) > 0 AS "is_erased!" FROM (SELECT erased_at FROM parties WHERE id = ANY($1) FOR KEY SHARE) p"#,
        ids as _
    )
    .fetch_one(tx)
    .await
}

pub async fn with_external_id(db: &PgPool, external_id: &Label) -> Result<PartyId, Problem> {
    sqlx::query_scalar!("SELECT id FROM parties WHERE external_id = $1", external_id.as_str())
        .fetch_optional(db)
        .await?
        .ok_or_else(|| Problem::not_found("party"))
}

/// Parties from the newest back, beginning after `before`.
pub async fn newest(
    db: &PgPool,
    external_id: Option<&Label>,
    before: Option<(DateTime, PartyId)>,
    limit: i64,
) -> sqlx::Result<Vec<Profile>> {
    let mut query = sqlx::QueryBuilder::new("SELECT id FROM parties WHERE true");
    if let Some(external_id) = external_id {
        query.push(" AND external_id = ").push_bind(external_id.as_str());
    }
    if let Some((time, id)) = before {
        query.push(" AND (created_at, id) < (").push_bind(time).push(", ").push_bind(id).push(")");
    }
    query.push(" ORDER BY created_at DESC, id DESC LIMIT ").push_bind(limit);
    find_all(db, &query.build_query_scalar().fetch_all(db).await?).await
}

/// The parties with this id, payment reference or external id, then those whose name begins with
/// it, and then those whose name has all its words, whatever their capitals and accents.
pub async fn search(db: &PgPool, text: &Label, most: usize) -> sqlx::Result<Vec<Profile>> {
    let compact = text.as_str().replace(' ', "").to_uppercase();
    let reference = (compact.get(4..).and_then(|number| number.parse().ok()).map(PaymentReference))
        .filter(|reference| reference.to_string() == compact);
    let found = sqlx::query_scalar!(
        r#"WITH by_start AS (
               SELECT id FROM parties
               WHERE lower(name) COLLATE "C" BETWEEN lower($3) AND lower($3) || chr(1114111)
               ORDER BY lower(name) COLLATE "C", id LIMIT $4
           )
           SELECT id AS "id!: PartyId" FROM parties WHERE id = $1 OR reference_number = $2 OR external_id = $3
           UNION ALL TABLE by_start
           UNION ALL SELECT * FROM parties_with_words($3, $4) WHERE (SELECT count(*) FROM by_start) < $4"#,
        text.as_str().parse::<PartyId>().ok() as _,
        reference as _,
        text.as_str(),
        most as i64,
    )
    .fetch_all(db)
    .await?;
    find_all(db, &found.into_iter().unique().take(most).collect_vec()).await
}
