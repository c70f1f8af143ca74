//! Finding a party from what staff have at hand.

use itertools::Itertools;
use sqlx::PgExecutor;

use super::{Profile, reference::PaymentReference};
use crate::{ids::PartyId, text::Label};

pub async fn find_all(db: impl PgExecutor<'_>, ids: &[PartyId]) -> sqlx::Result<Vec<Profile>> {
    sqlx::query_as("SELECT * FROM parties WHERE id = ANY($1)").bind(ids).fetch_all(db).await
}

/// Those with this id, payment reference or external id, and then those whose name begins so.
pub async fn search(
    db: impl PgExecutor<'_>,
    text: &Label,
    most: usize,
) -> sqlx::Result<Vec<Profile>> {
    let compact = text.as_str().replace(' ', "").to_uppercase();
    let reference = (compact.get(4..).and_then(|number| number.parse().ok()).map(PaymentReference))
        .filter(|reference| reference.to_string() == compact);
    let found: Vec<Profile> = sqlx::query_as(
        r#"SELECT * FROM parties WHERE id = $1 OR reference_number = $2 OR external_id = $3
           UNION ALL (
               SELECT * FROM parties
               WHERE lower(name) COLLATE "C" BETWEEN lower($3) AND lower($3) || chr(1114111)
               ORDER BY lower(name) COLLATE "C", id LIMIT $4
           )"#,
    )
    .bind(text.as_str().parse::<PartyId>().ok())
    .bind(reference)
    .bind(text.as_str())
    .bind(most as i64)
    .fetch_all(db)
    .await?;
    Ok(found.into_iter().unique_by(|party| party.id).take(most).collect())
}
