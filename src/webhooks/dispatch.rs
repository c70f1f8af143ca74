//! Works through each endpoint's events in rounds, side by side with the other endpoints.
//!
//! A worker leases an endpoint, sends a few retries and new events at once, and then writes the
//! results and the cursor in one transaction. If it dies before that, the lease runs out and the
//! round is sent again. No connection to Postgres is held while it waits for an endpoint.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use futures_util::future::join_all;
use tokio::{
    sync::{Notify, OnceCell},
    task::JoinSet,
    time::timeout,
};

use super::{
    Reach,
    deliveries::{self, Attempt, Due},
    endpoints::Endpoint,
    secrets,
    sender::{self, Sender},
};
use crate::{
    events::{self, Recorded},
    feed::EventId,
    infra::{Context, Outage, Tasks},
};

const LOOK_EVERY: Duration = Duration::from_millis(250);
const LEASE: Duration = sender::TIME_LIMIT.saturating_add(Duration::from_secs(10));
const ROUND: usize = 24;
/// How many event ids a round searches for the types that its endpoint wants.
const SEARCHED: i64 = 10_000;
/// An endpoint that fails a whole round rests for as long as it has been failing, within these.
const REST: (TimeDelta, TimeDelta) = (TimeDelta::seconds(1), TimeDelta::seconds(60));

#[derive(Clone)]
struct Dispatcher {
    context: Context,
    reach: Reach,
    /// Made on first use, so that a node without webhooks needs no certificate authorities.
    sender: Arc<OnceCell<Sender>>,
    /// Ends the pause after a round that left more to send.
    more_waits: Arc<Notify>,
}

pub async fn run(tasks: Tasks, context: Context, reach: Reach) {
    let dispatcher =
        Dispatcher { context, reach, sender: Arc::default(), more_waits: Arc::default() };
    let (mut leasing, mut sending) = (Outage::new("find webhooks"), Outage::new("send webhooks"));
    let mut rounds = JoinSet::new();
    loop {
        let begin_rounds = async {
            for endpoint in dispatcher.lease().await? {
                let (tasks, round) = (tasks.clone(), dispatcher.clone().round(endpoint));
                rounds.spawn(async move { tasks.attempt(round).await });
            }
            anyhow::Ok(())
        };
        leasing.note(&tasks.attempt(begin_rounds).await);
        let _ = timeout(LOOK_EVERY, dispatcher.more_waits.notified()).await;
        while let Some(ended) = rounds.try_join_next() {
            sending.note(&ended.unwrap_or_else(|panic| Err(panic.into())));
        }
    }
}

impl Dispatcher {
    /// The endpoints that may have something to be sent, and that no other worker has.
    async fn lease(&self) -> anyhow::Result<Vec<Endpoint>> {
        let leased = sqlx::query_as(
            "UPDATE webhook_endpoints SET leased_until = now() + $2 WHERE id = ANY(ARRAY(
                 SELECT id FROM webhook_endpoints w
                 WHERE enabled AND leased_until < now() AND resting_until <= $1
                     AND (last_event_id < (SELECT max(id) FROM events) OR $1 >= (
                         SELECT min(next_attempt_at) FROM webhook_deliveries
                         WHERE endpoint_id = w.id AND status = 'pending'))
                 FOR NO KEY UPDATE SKIP LOCKED))
             RETURNING *",
        );
        Ok(leased.bind(self.context.clock.now()).bind(LEASE).fetch_all(&self.context.db).await?)
    }

    async fn round(self, mut endpoint: Endpoint) -> anyhow::Result<()> {
        let Context { db, clock, metrics, .. } = &self.context;
        let sender = self.sender.get_or_try_init(async || Sender::new(self.reach)).await?;
        let now = clock.now();
        // Retries take half a round at most, so that they never keep new events waiting.
        let mut due = deliveries::due(db, endpoint.id, now, ROUND / 2).await?;
        let more_retries = due.len() == ROUND / 2;
        let more_events = self.add_new_events(&mut endpoint, &mut due).await?;
        let secrets = secrets::in_use(db, endpoint.id, now).await?;
        if secrets.is_empty() {
            // It has just been removed.
            return Ok(());
        }

        let sending = due.iter().map(|due| sender.send(&endpoint.url, &secrets, &due.event, now));
        let attempts = join_all(sending).await;
        for attempt in &attempts {
            let outcome = if attempt.succeeded() { "delivered" } else { "failed" };
            metrics.webhook_attempts.get_or_create(&[("outcome", outcome)]).inc();
        }
        self.finish(&endpoint, &due.into_iter().zip(attempts).collect::<Vec<_>>()).await?;
        if more_retries || more_events {
            self.more_waits.notify_one();
        }
        Ok(())
    }

    /// Fills the round, and moves the endpoint's cursor. Returns whether events are left.
    async fn add_new_events(
        &self,
        endpoint: &mut Endpoint,
        due: &mut Vec<Due>,
    ) -> sqlx::Result<bool> {
        let (EventId(after), room) = (endpoint.last_event_id, ROUND - due.len());
        let horizon = events::horizon(&self.context.db).await?;
        let mut through = horizon.clamp(after, after + SEARCHED);
        let new: Vec<Recorded> = sqlx::query_as(
            "SELECT * FROM events WHERE id > $1 AND id <= $2 AND ($3::text[] IS NULL OR kind = ANY($3))
             ORDER BY id LIMIT $4",
        )
        .bind(after)
        .bind(through)
        .bind(&endpoint.event_types)
        .bind(room as i64)
        .fetch_all(&self.context.db)
        .await?;
        if let Some(last) = new.get(room - 1) {
            through = last.id;
        }
        endpoint.last_event_id = EventId(through);
        due.extend(new.into_iter().map(|event| Due { event: event.into(), failures: 0 }));
        Ok(through < horizon)
    }

    async fn finish(&self, endpoint: &Endpoint, tried: &[(Due, Attempt)]) -> sqlx::Result<()> {
        let now = self.context.clock.now();
        let attempts = || tried.iter().map(|(_, attempt)| attempt);
        let (failing_since, rest) = if tried.is_empty() {
            (endpoint.failing_since, None)
        } else if attempts().any(Attempt::succeeded) {
            (None, None)
        } else {
            let since = endpoint.failing_since.unwrap_or(now);
            (Some(since), Some((now - since).clamp(REST.0, REST.1)))
        };
        let gone = attempts().any(|attempt| attempt.response_status == Some(410));
        if gone {
            tracing::warn!(webhook = %endpoint.id, "an endpoint answered 410, and is disabled");
        } else if failing_since.is_some() && endpoint.failing_since.is_none() {
            tracing::warn!(webhook = %endpoint.id, "an endpoint is failing: see its deliveries");
        }

        let mut tx = self.context.db.begin().await?;
        sqlx::query(
            "UPDATE webhook_endpoints SET leased_until = 'epoch', enabled = enabled AND NOT $2,
                 last_event_id = greatest(last_event_id, $3), failing_since = $4,
                 resting_until = coalesce($5, 'epoch')
             WHERE id = $1",
        )
        .bind(endpoint.id)
        .bind(gone)
        .bind(endpoint.last_event_id)
        .bind(failing_since)
        .bind(rest.map(|rest| now + rest))
        .execute(&mut *tx)
        .await?;
        deliveries::record(&mut tx, endpoint.id, tried).await?;
        tx.commit().await
    }
}
