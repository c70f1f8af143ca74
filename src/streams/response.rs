//! One client's stream.

use std::{convert::Infallible, pin::Pin, sync::Arc, time::Duration};

use actix_web::{HttpResponse, http::header};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::{
    sync::watch,
    time::{Instant, Sleep, sleep},
};
use tokio_util::sync::WaitForCancellationFutureOwned;

use super::{Hub, slots::Slot, topics::Latest};
use crate::{
    access::{Caller, keys},
    ids::PartyId,
    web::Problem,
};

/// Keeps proxies from closing a quiet stream, and finds clients that have gone.
const HEARTBEAT: Duration = Duration::from_secs(15);

pub struct Subscription {
    hub: Arc<Hub>,
    caller: Caller,
    topic: watch::Receiver<Latest>,
    /// Set for a party's stream. Its messages hold changes, so after a gap it needs a snapshot.
    snapshots_of: Option<PartyId>,
    last_number: u64,
    last_message: Bytes,
    /// When the client's last snapshot was read. Messages that were read before it are skipped.
    fresh_since: Instant,
    timer: Pin<Box<Sleep>>,
    draining: Pin<Box<WaitForCancellationFutureOwned>>,
    _slot: Slot,
}

impl Subscription {
    pub fn new(
        hub: &Arc<Hub>,
        caller: Caller,
        mut topic: watch::Receiver<Latest>,
        snapshots_of: Option<PartyId>,
    ) -> Result<Self, Problem> {
        let slot = hub.slots.take(match &caller {
            Caller::Party(party) => Some(party.id),
            Caller::Staff(_) => None,
        })?;
        let last_number = topic.borrow_and_update().number;
        Ok(Self {
            timer: Box::pin(sleep(until_heartbeat(hub, &caller))),
            draining: Box::pin(hub.tasks.draining().clone().cancelled_owned()),
            hub: hub.clone(),
            caller,
            topic,
            snapshots_of,
            last_number,
            last_message: Bytes::new(),
            fresh_since: Instant::now(),
            _slot: slot,
        })
    }

    /// `first` must have been read after subscribing.
    pub fn respond(mut self, first: Bytes) -> HttpResponse {
        self.last_message = first.clone();
        let rest = stream::unfold(self, |mut this| async { Some((this.next().await?, this)) });
        HttpResponse::Ok()
            .content_type("text/event-stream")
            .insert_header((header::CACHE_CONTROL, "no-store"))
            // Asks nginx not to hold messages back.
            .insert_header(("x-accel-buffering", "no"))
            .force_close()
            .streaming(stream::iter([first]).chain(rest).map(Ok::<_, Infallible>))
    }

    /// `None` ends the stream. The client then connects again, to this node or another.
    async fn next(&mut self) -> Option<Bytes> {
        loop {
            let message = tokio::select! {
                () = &mut self.draining => return None,
                () = &mut self.timer => Some(self.heartbeat().await?),
                changed = self.topic.changed() => {
                    changed.ok()?;
                    self.message().await.ok()?
                }
            };
            if matches!(self.caller, Caller::Party(party) if party.token_expires_at <= self.hub.context.clock.real_now())
            {
                return None;
            } else if message.is_some() {
                return message;
            }
        }
    }

    async fn heartbeat(&mut self) -> Option<Bytes> {
        self.timer.as_mut().reset(Instant::now() + until_heartbeat(&self.hub, &self.caller));
        if let Caller::Staff(staff) = &self.caller
            && !keys::is_in_force(&self.hub.context, staff.id).await.ok()?
        {
            return None;
        }
        Some(Bytes::from_static(b":\n\n"))
    }

    /// What the topic has that is new to the client.
    async fn message(&mut self) -> Result<Option<Bytes>, Problem> {
        let latest = self.topic.borrow_and_update().clone();
        let skipped = latest.number > self.last_number + 1;
        self.last_number = latest.number;
        let message = match (latest.message, self.snapshots_of) {
            _ if latest.read_at < self.fresh_since => return Ok(None),
            (message, Some(party)) if skipped || message.is_none() => {
                self.fresh_since = Instant::now();
                self.last_message = self.hub.snapshots.get(party).await?;
                return Ok(Some(self.last_message.clone()));
            }
            (message, _) => message.filter(|message| *message != self.last_message),
        };
        Ok(message.inspect(|message| self.last_message = message.clone()))
    }
}

fn until_heartbeat(hub: &Hub, caller: &Caller) -> Duration {
    let Caller::Party(party) = caller else { return HEARTBEAT };
    (party.token_expires_at - hub.context.clock.real_now())
        .to_std()
        .unwrap_or_default()
        .min(HEARTBEAT)
}
