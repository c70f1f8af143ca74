//! The servers, settings, metrics and background tasks that features run on.

pub mod amqp;
mod batcher;
mod keyed_semaphore;
mod lock_queue;
pub mod metrics;
pub mod postgres;
pub mod redis;
pub mod schema;
mod secret_lookups;
mod settings;
mod tasks;
pub mod time;
mod writes;

use std::sync::Arc;

pub use batcher::{Batcher, LookupFailed};
pub use keyed_semaphore::{KeyedSemaphore, Place};
use lock_queue::LockQueue;
pub use lock_queue::QueuedTransaction;
use secret_lookups::SecretLookups;
pub use settings::{ExampleUsers, NodeRole, NodeSettings, Settings, parse_time_zone};
use sqlx::PgPool;
pub use tasks::{Outage, Tasks};

pub use writes::{WriteError, Writes};

use crate::clock::Clock;

/// What every operation needs. Cheap to clone.
#[derive(Clone)]
pub struct Context {
    pub db: PgPool,
    pub clock: Clock,
    pub settings: Arc<Settings>,
    pub metrics: Arc<metrics::Metrics>,
    pub secret_lookups: Arc<SecretLookups>,
    lock_queue: LockQueue,
    clock_readings: Arc<time::ClockReadings>,
}

impl Context {
    /// Connects on first use, so that a node can start while Postgres is down.
    pub fn new(settings: Settings, clock: Clock) -> Self {
        // Fails only if a provider is installed already, and ring is the only one built.
        #[allow(deprecated, reason = "the successor, aws-lc, needs a long C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Self {
            db: postgres::pool(&settings),
            lock_queue: LockQueue::new(settings.database_connections),
            clock,
            settings: Arc::new(settings),
            metrics: Arc::default(),
            secret_lookups: Arc::new(SecretLookups::new()),
            clock_readings: Arc::default(),
        }
    }

    /// In the business time zone.
    pub fn today(&self) -> chrono::NaiveDate {
        self.clock.today()
    }

    /// The same context on another pool.
    pub fn with_pool(&self, pool: fn(&Settings) -> PgPool) -> Self {
        let db = pool(&self.settings);
        Self { lock_queue: LockQueue::new(db.options().get_max_connections()), db, ..self.clone() }
    }

    /// Use it in place of `db.begin()` for a transaction that may wait long for a lock, or that
    /// many requests may run at once on the same rows. `lock` names what it will lock:
    ///
    /// ```text
    /// let mut tx = context.begin_queued("bank statements").await?;
    /// let mut tx = context.begin_queued(listing_id).await?;
    /// ```
    ///
    /// Two transactions with the same name run at a time, and all names together use half of the
    /// pool. The others wait in memory, in order, and get `503` after 30 s. This takes no lock:
    /// the transaction must still take it in Postgres. Do not call it while holding a connection.
    pub async fn begin_queued(&self, lock: impl ToString) -> sqlx::Result<QueuedTransaction> {
        self.lock_queue.begin(&self.db, lock.to_string()).await
    }
}
