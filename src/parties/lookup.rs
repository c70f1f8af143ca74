//! Finding a party from what staff have at hand.

use itertools::Itertools;
use sqlx::PgExecutor;

use super::{Profile, reference::PaymentReference};
use crate::{ids::PartyId, text::Label};

pub async fn find_all(db: impl PgExecutor<'_>, ids: &[PartyId]) -> sqlx::Result<Vec<Profile>> {
    sqlx::query_as!(
        Profile,
        "SELECT id, name, external_id, reference_number AS payment_reference, suspended, created_at
         FROM parties WHERE id = ANY($1)",
        ids as _,
    )
    .fetch_all(db)
    .await
}

/// The parties with this id, payment reference or external id, and then those whose name begins with it.
pub async fn search(
    db: impl PgExecutor<'_>,
    text: &Label,
    most: usize,
) -> sqlx::Result<Vec<Profile>> {
    let compact = text.as_str().replace(' ', "").to_uppercase();
    let reference = (compact.get(4..).and_then(|number| number.parse().ok()).map(PaymentReference))
        .filter(|reference| reference.to_string() == compact);
    let found = sqlx::query_as!(
        Profile,
        r#"SELECT id AS "id!: _", name AS "name!", external_id, reference_number AS "payment_reference!: _",
               suspended AS "suspended!", created_at AS "created_at!"
           FROM (
               SELECT * FROM parties WHERE id = $1 OR reference_number = $2 OR external_id = $3
               UNION ALL (
                   SELECT * FROM parties
                   WHERE lower(name) COLLATE "C" BETWEEN lower($3) AND lower($3) || chr(1114111)
                   ORDER BY lower(name) COLLATE "C", id LIMIT $4
               )
           ) found"#,
        text.as_str().parse::<PartyId>().ok() as _,
        reference as _,
        text.as_str(),
        most as i64,
    )
    .fetch_all(db)
    .await?;
    Ok(found.into_iter().unique_by(|party| party.id).take(most).collect())
}
