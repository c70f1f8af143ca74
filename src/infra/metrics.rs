//! What a node counts. Latencies are observed once for each group of bids, not for each bid.

use std::time::Duration;

use prometheus_client::metrics::{
    counter::Counter,
    family::Family,
    gauge::Gauge,
    histogram::{Histogram, exponential_buckets},
};

pub type Labelled<M> = Family<[(&'static str, &'static str); 1], M>;

pub struct Metrics {
    /// Answers to bids, by `outcome`: `accepted`, `pending` or an error code.
    pub bid_outcomes: Labelled<Counter>,
    /// Seconds that a group spends in a `stage`: `gate`, `relay`, `settler` or `restock`.
    pub stage_seconds: Labelled<Histogram>,
    pub group_size: Histogram,
    pub watch_aborts: Counter,
    pub outbox_groups: Gauge,
    pub outbox_age_seconds: Gauge,
    pub restocks: Counter,
    pub rebuilds: Counter,
    pub parked_messages: Gauge,
    /// By `outcome`: `delivered` or `failed`.
    pub webhook_attempts: Labelled<Counter>,
}

impl Metrics {
    pub fn observe_stage(&self, stage: &'static str, took: Duration) {
        self.stage_seconds.get_or_create(&[("stage", stage)]).observe(took.as_secs_f64());
    }
}

impl Default for Metrics {
    fn default() -> Self {
        Self {
            bid_outcomes: Family::default(),
            stage_seconds: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.000_25, 2.0, 15))
            }),
            group_size: Histogram::new(exponential_buckets(1.0, 2.0, 11)),
            watch_aborts: Counter::default(),
            outbox_groups: Gauge::default(),
            outbox_age_seconds: Gauge::default(),
            restocks: Counter::default(),
            rebuilds: Counter::default(),
            parked_messages: Gauge::default(),
            webhook_attempts: Family::default(),
        }
    }
}
