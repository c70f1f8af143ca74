//! The log of what staff did. Postgres refuses to change it.

use std::fmt::Display;

use sqlx::PgConnection;

use super::Staff;
use crate::{clock::DateTime, ids::PartyId, infra::postgres::column, money::Money, text::Reason};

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

/// What an action was done to. An action that moves money also says whose, how much and why.
/// Entries can never be erased, so give ids and never a person's name.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    subject: String,
    party: Option<PartyId>,
    amount: Option<Money>,
    reference: Option<String>,
    reason: Option<String>,
}

impl Entry {
    pub fn new(subject: impl Display) -> Self {
        Self { subject: subject.to_string(), ..Self::default() }
    }

    pub fn party(self, party: impl Into<Option<PartyId>>) -> Self {
        Self { party: party.into(), ..self }
    }

    pub fn amount(self, amount: Money) -> Self {
        Self { amount: Some(amount), ..self }
    }

    /// The bank's reference for a payment, or the kind of a correction.
    pub fn reference<'a>(self, reference: impl Into<Option<&'a str>>) -> Self {
        Self { reference: reference.into().map(str::to_owned), ..self }
    }

    pub fn reason<'a>(self, reason: impl Into<Option<&'a Reason>>) -> Self {
        Self { reason: reason.into().map(|reason| reason.as_str().to_owned()), ..self }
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
    record_entries(tx, actor, action, &[Entry::new(subject).reason(reason)], at).await
}

/// One action with one entry or many, in one statement.
pub async fn record_entries(
    tx: &mut PgConnection,
    actor: impl Into<Actor<'_>>,
    action: &'static str,
    entries: &[Entry],
    at: DateTime,
) -> sqlx::Result<()> {
    let (key, name, form_id) = match actor.into() {
        Actor::Staff(staff) => (Some(staff.id), staff.name.as_str(), staff.form_id),
        Actor::CommandLine => (None, "command line", None),
    };
    sqlx::query!(
        "INSERT INTO audit_log (at, key_id, actor, action, subject, party_id, amount, currency, reference, reason, form_id)
         SELECT $1, $2, $3, $4, *, $11
         FROM unnest($5::text[], $6::bigint[], $7::bigint[], $8::text[], $9::text[], $10::text[])",
        at,
        key as _,
        name,
        action,
        column(entries, |entry| entry.subject.as_str()) as _,
        column(entries, |entry| entry.party) as _,
        column(entries, |entry| entry.amount.map(|amount| amount.minor)) as _,
        column(entries, |entry| entry.amount.map(|amount| amount.currency)) as _,
        column(entries, |entry| entry.reference.as_deref()) as _,
        column(entries, |entry| entry.reason.as_deref()) as _,
        form_id,
    )
    .execute(tx)
    .await?;
    Ok(())
}
