//! Records of what has changed, written in the transaction that changed it. Events are the only way
//! for a lower feature to notify a higher one, which reads them by cursor.

use serde::Serialize;
use serde_json::value::RawValue;
use sqlx::{PgConnection, PgPool, types::Json};

use crate::{
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::{Writes, postgres::column},
};

#[derive(Debug, sqlx::FromRow)]
pub struct Event {
    /// Such as `listing.opened`.
    pub kind: String,
    /// The listing whose status or raised amount may have changed.
    pub listing_id: Option<ListingId>,
    /// Whose bids or wallets have changed.
    pub party_ids: Vec<PartyId>,
    /// For the platform's back end: never show it to a party.
    pub data: Json<Box<RawValue>>,
}

#[derive(Debug, sqlx::FromRow)]
pub struct Recorded {
    pub id: i64,
    pub at: DateTime,
    #[sqlx(flatten)]
    pub event: Event,
}

impl Event {
    pub fn new(kind: &str, data: &impl Serialize) -> Self {
        let data = serde_json::value::to_raw_value(data).expect("events are plain values");
        Self { kind: kind.to_owned(), listing_id: None, party_ids: Vec::new(), data: Json(data) }
    }

    pub fn on_listing(self, listing: ListingId) -> Self {
        Self { listing_id: Some(listing), ..self }
    }

    pub fn for_parties(self, parties: impl IntoIterator<Item = PartyId>) -> Self {
        Self { party_ids: parties.into_iter().collect(), ..self }
    }
}

/// Make this the transaction's last statement, because readers get no later events until it commits.
pub async fn record(tx: &mut PgConnection, events: &[Event], at: DateTime) -> sqlx::Result<()> {
    let mut writes = Writes::default();
    record_in(&mut writes, events, at);
    writes.execute(tx).await
}

pub fn record_in(writes: &mut Writes, events: &[Event], at: DateTime) {
    if events.is_empty() {
        return;
    }
    // Postgres has no jagged arrays, so each event takes its slice of one array of parties.
    let ends = events.iter().scan(0, |end, event| {
        *end += event.party_ids.len() as i32;
        Some(*end)
    });
    writes
        .step(
            "new_events",
            "INSERT INTO events (at, party_ids, kind, listing_id, data)
             SELECT ?, (?::bigint[])[last - parties + 1:last], kind, listing_id, data::json
             FROM unnest(?::text[], ?::bigint[], ?::text[], ?::int[], ?::int[])
                 AS e (kind, listing_id, data, parties, last)",
        )
        .bind(at)
        .bind(events.iter().flat_map(|event| &event.party_ids).copied().collect::<Vec<_>>())
        .bind(column(events, |event| event.kind.as_str()))
        .bind(column(events, |event| event.listing_id))
        .bind(column(events, |event| event.data.get()))
        .bind(column(events, |event| event.party_ids.len() as i32))
        .bind(ends.collect::<Vec<_>>());
}

/// Every event up to this id has committed or never will. A later statement that reads up to this
/// id therefore skips nothing.
pub async fn horizon(db: &PgPool) -> sqlx::Result<i64> {
    sqlx::query_scalar!(r#"SELECT events_horizon() AS "id!""#).fetch_one(db).await
}

/// The events that follow the one with id `cursor`, in order.
pub async fn after(db: &PgPool, cursor: i64, limit: i64) -> sqlx::Result<Vec<Recorded>> {
    sqlx::query!(
        r#"SELECT id, at, kind, listing_id, party_ids AS "party_ids: Vec<PartyId>", data AS "data: Json<Box<RawValue>>"
           FROM events WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3"#,
        cursor,
        horizon(db).await?,
        limit,
    )
    .map(|row| Recorded {
        id: row.id,
        at: row.at,
        event: Event { kind: row.kind, listing_id: row.listing_id, party_ids: row.party_ids, data: row.data },
    })
    .fetch_all(db)
    .await
}
