//! Applying the migrations, and checking that a database has the schema that this release needs.

use anyhow::bail;
use chrono_tz::Tz;
use sqlx::{
    PgConnection,
    migrate::{MigrateError, Migrator},
};

use super::{
    Settings,
    postgres::{connect, has_state},
};
use crate::money::Currency;

static MIGRATIONS: Migrator = sqlx::migrate!();
const UNDEFINED_TABLE: &str = "42P01";

/// Why this release cannot work on a database.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum WrongSchema {
    #[error("the database lacks this release's tables: run `fullbook migrate`")]
    TooOld,
    #[error(
        "the database is too new for this release: it has migration {0}, which needs a later Fullbook"
    )]
    TooNew(i64),
}

/// Applies the embedded migrations, and adds the currencies that the database does not know yet.
pub async fn migrate(settings: &Settings) -> anyhow::Result<()> {
    let options = settings
        .database_url
        .options()
        .options([("statement_timeout", "0"), ("lock_timeout", "0")]);
    let mut db = connect(options).await?;
    if let Some(too_new @ WrongSchema::TooNew(_)) = check(&mut db).await? {
        bail!(too_new);
    }
    // Any migration that this release does not know has just been found compatible.
    sqlx::migrate!()
        .set_ignore_missing(true)
        .run(&mut db)
        .await
        .map_err(explain_missing_permission)?;
    let (codes, decimals): (Vec<_>, Vec<_>) =
        Currency::all().map(|c| (c, c.decimals() as i32)).unzip();
    sqlx::query!(
        "INSERT INTO currencies SELECT * FROM unnest($1::text[], $2::int[]) ON CONFLICT DO NOTHING",
        codes as _,
        &decimals,
    )
    .execute(&mut db)
    .await?;
    if let Some(zone) = settings.time_zone {
        set_first_time_zone(&mut db, zone).await?;
    }
    Ok(())
}

/// Since Postgres 15 only a database's owner may create tables in the schema `public`.
fn explain_missing_permission(error: MigrateError) -> anyhow::Error {
    const INSUFFICIENT_PRIVILEGE: &str = "42501";
    let is_denied = matches!(&error, MigrateError::Execute(cause) | MigrateError::ExecuteMigration(cause, _)
        if has_state(cause, &[INSUFFICIENT_PRIVILEGE]));
    if !is_denied {
        return error.into();
    }
    anyhow::Error::from(error).context(
        "the user of DATABASE_URL must own the database and Fullbook's tables: run `ALTER DATABASE … OWNER TO …`, \
         or grant it CREATE on the database and on the schema public",
    )
}

/// Does nothing if the books have a time zone already.
pub async fn set_first_time_zone(db: &mut PgConnection, zone: Tz) -> sqlx::Result<()> {
    // The condition lets a command run on a read-only replica.
    sqlx::query!(
        "SELECT FROM set_first_time_zone($1) WHERE NOT EXISTS (SELECT FROM time_zones)",
        zone.name()
    )
    .execute(db)
    .await?;
    Ok(())
}

/// The database must have every migration of this release, and no later one but those that declare
/// themselves compatible with it.
pub async fn check(db: &mut PgConnection) -> sqlx::Result<Option<WrongSchema>> {
    let known: Vec<i64> = MIGRATIONS.iter().map(|migration| migration.version).collect();
    // Not a checked query: sqlx makes this table itself, so no migration describes it.
    let found: sqlx::Result<(bool, Option<i64>)> = sqlx::query_as(
        "SELECT array_agg(version) @> $1 IS TRUE,
             min(version) FILTER (WHERE version <> ALL($1) AND needs_version = ANY($1) IS NOT TRUE)
         FROM _sqlx_migrations LEFT JOIN compatible_migrations USING (version) WHERE success",
    )
    .bind(known)
    .fetch_one(db)
    .await;
    Ok(match if_table_exists(found)? {
        Some((_, Some(version))) => Some(WrongSchema::TooNew(version)),
        Some((true, None)) => None,
        _ => Some(WrongSchema::TooOld),
    })
}

/// The result of a query, or nothing if it names a table that no migration has made yet.
pub fn if_table_exists<T>(result: sqlx::Result<T>) -> sqlx::Result<Option<T>> {
    match result {
        Err(error) if has_state(&error, &[UNDEFINED_TABLE]) => Ok(None),
        result => result.map(Some),
    }
}
