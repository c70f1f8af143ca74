//! The log of what staff did. Postgres refuses to change it.

use std::fmt::Display;

use sqlx::PgConnection;

use super::Staff;
use crate::{clock::DateTime, text::Reason};

#[derive(Clone, Copy)]
pub enum Actor<'a> {
    Staff(&'a Staff),
    CommandLine,
}

impl<'a> From<&'a Staff> for Actor<'a> {
    fn from(staff: &'a Staff) -> Self {
        Self::Staff(staff)
    }
}

/// Call it in the transaction of the action, so that neither commits without the other.
pub async fn record(
    tx: &mut PgConnection,
    actor: impl Into<Actor<'_>>,
    action: &'static str,
    subject: impl Display,
    reason: Option<&Reason>,
    at: DateTime,
) -> sqlx::Result<()> {
    record_each(tx, actor, action, vec![subject.to_string()], reason, at).await
}

/// One action, done to each of `subjects`.
pub async fn record_each(
    tx: &mut PgConnection,
    actor: impl Into<Actor<'_>>,
    action: &'static str,
    subjects: Vec<String>,
    reason: Option<&Reason>,
    at: DateTime,
) -> sqlx::Result<()> {
    let (key, name) = match actor.into() {
        Actor::Staff(staff) => (Some(staff.id), staff.name.as_str()),
        Actor::CommandLine => (None, "command line"),
    };
    sqlx::query!(
        "INSERT INTO audit_log (at, key_id, actor, action, subject, reason)
         SELECT $1, $2, $3, $4, unnest($5::text[]), $6",
        at,
        key as _,
        name,
        action,
        &subjects,
        reason.map(Reason::as_str),
    )
    .execute(tx)
    .await?;
    Ok(())
}
