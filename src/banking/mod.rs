//! Bank statements. A file is [`read`] whole, its lines that are not `known` yet go through
//! `matching`, and `booking` writes the outcome. What stays unmatched, finance can [`assign`],
//! and a statement that was imported by mistake it can `discard`.

mod accounts;
pub mod assign;
mod booking;
pub mod deposits;
mod deposits_http;
mod discard;
mod http;
pub mod import;
mod known;
mod likeness;
pub mod lines;
mod matching;
pub mod read;
mod references;
pub mod reversals;
mod upload;

pub use http::routes;
use sqlx::{Postgres, Transaction};

use crate::infra::{Context, postgres::allow_long_transaction};

/// One transaction at a time decides what the bank's lines stand for, so none is matched twice.
async fn begin(context: &Context) -> sqlx::Result<Transaction<'static, Postgres>> {
    let mut tx = context.db.begin().await?;
    allow_long_transaction(&mut tx).await?;
    // An import fills the tables that it reads, so a plan that was kept from its start would be slow.
    sqlx::raw_sql("SET LOCAL plan_cache_mode = force_custom_plan; SELECT pg_advisory_xact_lock('statement_lines'::regclass::int, 0)")
        .execute(&mut *tx)
        .await?;
    Ok(tx)
}
