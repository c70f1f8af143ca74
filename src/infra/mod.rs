//! The servers, settings, metrics and background tasks that features run on.

pub mod amqp;
mod batcher;
pub mod metrics;
pub mod postgres;
pub mod redis;
mod settings;
mod tasks;
mod writes;

use std::sync::Arc;

pub use batcher::{Batcher, LookupFailed};
pub use settings::{ExampleInvestor, NodeRole, NodeSettings, Settings};
use sqlx::PgPool;
pub use tasks::{Outage, Tasks};

pub use writes::Writes;

use crate::clock::Clock;

/// What every operation needs. Cheap to clone.
#[derive(Clone)]
pub struct Context {
    pub db: PgPool,
    pub clock: Clock,
    pub settings: Arc<Settings>,
    pub metrics: Arc<metrics::Metrics>,
}

impl Context {
    /// Connects on first use, so that a node can start while Postgres is down.
    pub fn new(settings: Settings, clock: Clock) -> Self {
        // Fails only if a provider is installed already, and ring is the only one built.
        #[allow(deprecated, reason = "the successor, aws-lc, needs a long C build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Self {
            db: postgres::pool(&settings),
            clock,
            settings: Arc::new(settings),
            metrics: Arc::default(),
        }
    }

    /// In the business time zone.
    pub fn today(&self) -> chrono::NaiveDate {
        self.clock.now().with_timezone(&self.settings.time_zone).date_naive()
    }

    /// The same context on connections of its own.
    pub fn with_own_pool(&self) -> Self {
        Self { db: postgres::pool(&self.settings), ..self.clone() }
    }
}
