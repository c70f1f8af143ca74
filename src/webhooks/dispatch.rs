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
    AllowedAddresses,
    deliveries::{self, Attempt, DueDelivery},
    endpoints::Endpoint,
    secrets,
    sender::{self, Sender},
};
use crate::{
    events,
    feed::EventId,
    infra::{Context, Outage, Tasks},
};

const POLL_EVERY: Duration = Duration::from_millis(250);
const LEASE: Duration = sender::TIME_LIMIT.saturating_add(Duration::from_secs(10));
const ROUND_SIZE: usize = 24;
/// How many event ids a round searches for the types that its endpoint wants.
const IDS_SEARCHED: i64 = 10_000;
/// An endpoint that fails a whole round is paused for as long as it has been failing, within these.
const PAUSE_LIMITS: (TimeDelta, TimeDelta) = (TimeDelta::seconds(1), TimeDelta::seconds(60));

#[derive(Clone)]
struct Dispatcher {
    context: Context,
    allowed: AllowedAddresses,
    /// Made on first use, so that a node without webhooks needs no certificate authorities.
    sender: Arc<OnceCell<Sender>>,
    /// Ends the pause after a round that left more to send.
    more_to_send: Arc<Notify>,
}

pub async fn run(tasks: Tasks, context: Context, allowed: AllowedAddresses) {
    let dispatcher =
        Dispatcher { context, allowed, sender: Arc::default(), more_to_send: Arc::default() };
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
        let _ = timeout(POLL_EVERY, dispatcher.more_to_send.notified()).await;
        while let Some(ended) = rounds.try_join_next() {
            sending.note(&ended.unwrap_or_else(|panic| Err(panic.into())));
        }
    }
}

impl Dispatcher {
    /// The endpoints that may have something to be sent, and that no other worker has.
    async fn lease(&self) -> anyhow::Result<Vec<Endpoint>> {
        let leased = sqlx::query_as!(
            Endpoint,
            r#"UPDATE webhook_endpoints SET leased_until = now() + $2 WHERE id = ANY(ARRAY(
                 SELECT id FROM webhook_endpoints w
                 WHERE enabled AND leased_until < now() AND resting_until <= $1
                     AND (last_event_id < (SELECT max(id) FROM events) OR $1 >= (
                         SELECT min(next_attempt_at) FROM webhook_deliveries
                         WHERE endpoint_id = w.id AND status = 'pending'))
                 FOR NO KEY UPDATE SKIP LOCKED))
             RETURNING id, url, event_types, enabled, last_event_id AS "last_event_id: EventId", failing_since, created_at"#,
            self.context.clock.real_now(),
            LEASE as _,
        );
        Ok(leased.fetch_all(&self.context.db).await?)
    }

    async fn round(self, mut endpoint: Endpoint) -> anyhow::Result<()> {
        let Context { db, clock, metrics, .. } = &self.context;
        let sender = self.sender.get_or_try_init(async || Sender::new(self.allowed)).await?;
        let now = clock.real_now();
        // Retries take half a round at most, so that they never keep new events waiting.
        let mut due = deliveries::due(db, endpoint.id, now, ROUND_SIZE / 2).await?;
        let more_retries = due.len() == ROUND_SIZE / 2;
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
            self.more_to_send.notify_one();
        }
        Ok(())
    }

    /// Fills the round, and moves the endpoint's cursor. Returns whether events are left.
    async fn add_new_events(
        &self,
        endpoint: &mut Endpoint,
        due: &mut Vec<DueDelivery>,
    ) -> sqlx::Result<bool> {
        let (EventId(after), room) = (endpoint.last_event_id, ROUND_SIZE - due.len());
        let horizon = events::horizon(&self.context.db).await?;
        let mut through = horizon.clamp(after, after + IDS_SEARCHED);
        let types = endpoint.event_types.as_deref();
        let new =
            deliveries::of_new_events(&self.context.db, (after, through), types, room).await?;
        if let Some(last) = new.get(room - 1) {
            through = last.event.id.0;
        }
        endpoint.last_event_id = EventId(through);
        due.extend(new);
        Ok(through < horizon)
    }

    async fn finish(
        &self,
        endpoint: &Endpoint,
        tried: &[(DueDelivery, Attempt)],
    ) -> sqlx::Result<()> {
        let now = self.context.clock.real_now();
        let attempts = || tried.iter().map(|(_, attempt)| attempt);
        let (failing_since, paused_until) = if tried.is_empty() {
            (endpoint.failing_since, None)
        } else if attempts().any(Attempt::succeeded) {
            (None, None)
        } else {
            let since = endpoint.failing_since.unwrap_or(now);
            (Some(since), Some(now + (now - since).clamp(PAUSE_LIMITS.0, PAUSE_LIMITS.1)))
        };
        let paused_until = paused_until.max(attempts().filter_map(Attempt::paused_until).max());
        let gone = attempts().any(|attempt| attempt.response_status == Some(410));
        if gone {
            tracing::warn!(webhook = %endpoint.id, "an endpoint answered 410, and is disabled");
        } else if failing_since.is_some() && endpoint.failing_since.is_none() {
            tracing::warn!(webhook = %endpoint.id, "an endpoint is failing: see its deliveries");
        }

        let mut tx = self.context.db.begin().await?;
        sqlx::query!(
            "UPDATE webhook_endpoints SET leased_until = 'epoch', enabled = enabled AND NOT $2,
                 last_event_id = greatest(last_event_id, $3), failing_since = $4,
                 resting_until = coalesce($5::timestamptz, 'epoch')
             WHERE id = $1",
            endpoint.id as _,
            gone,
            endpoint.last_event_id as _,
            failing_since,
            paused_until as _,
        )
        .execute(&mut *tx)
        .await?;
        deliveries::record(&mut tx, endpoint.id, tried).await?;
        tx.commit().await
    }
}
