//! Turns many single lookups into one query.

use std::time::Duration;

use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until, timeout},
};

use super::{Outage, Tasks};

const QUEUE: usize = 16_384;
const MAX_BATCH: usize = 1_024;
const TIME_LIMIT: Duration = Duration::from_secs(3);
/// Under load, batches are at least this far apart, so that each is worth its round trip.
const SPACING: Duration = Duration::from_millis(1);

/// The server behind a batcher failed, or too many lookups wait for it.
#[derive(Debug, thiserror::Error)]
#[error("a batched lookup failed")]
pub struct LookupFailed;

pub struct Batcher<K, V> {
    queue: mpsc::Sender<(K, oneshot::Sender<V>)>,
}

impl<K: Send + 'static, V: Send + 'static> Batcher<K, V> {
    /// `load` takes `state` and the keys that are waiting, and returns a value for each, in order.
    pub fn spawn<S, L>(tasks: &Tasks, name: &'static str, mut state: S, load: L) -> Self
    where
        S: Send + 'static,
        L: for<'a> Fn(
                &'a mut S,
                Vec<K>,
            ) -> futures_util::future::BoxFuture<'a, anyhow::Result<Vec<V>>>
            + Send
            + 'static,
    {
        let (queue, mut waiting) = mpsc::channel::<(K, oneshot::Sender<V>)>(QUEUE);
        tasks.spawn(name, async move {
            let mut outage = Outage::new(name);
            let mut batch = Vec::new();
            while waiting.recv_many(&mut batch, MAX_BATCH).await > 0 {
                let began = Instant::now();
                let (keys, replies): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let under_load = keys.len() > 1;
                let loading = timeout(TIME_LIMIT, load(&mut state, keys));
                let values = loading.await.unwrap_or_else(|late| Err(late.into()));
                outage.note(&values);
                if values.is_err() {
                    // Fail the lookups that queued meanwhile too, so that none waits a second time limit.
                    while waiting.try_recv().is_ok() {}
                }
                for (reply, value) in replies.into_iter().zip(values.unwrap_or_default()) {
                    let _ = reply.send(value);
                }
                if under_load && began.elapsed() < SPACING {
                    sleep_until(began + SPACING).await;
                }
            }
        });
        Self { queue }
    }

    pub async fn get(&self, key: K) -> Result<V, LookupFailed> {
        let (reply, value) = oneshot::channel();
        self.queue.try_send((key, reply)).map_err(|_| LookupFailed)?;
        value.await.map_err(|_| LookupFailed)
    }
}
