//! Serves `/metrics` for Prometheus, on a port of its own so that it can be kept private.

use std::{net::SocketAddr, time::Duration};

use actix_web::{
    App, HttpResponse, HttpServer,
    dev::ServerHandle,
    web::{Data, get},
};
use anyhow::Context as _;
use prometheus_client::{encoding::text::encode, metrics::gauge::Gauge, registry::Registry};
use strum::VariantArray;

use super::Services;
use crate::{
    finance::reconcile::runs,
    health::ServerState,
    infra::{Context, metrics::Labelled},
    pauses,
    web::{Code, Paging, Problem},
    webhooks::endpoints,
};

const MEASURE_EVERY: Duration = Duration::from_secs(5);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct MetricsServer {
    pub address: SocketAddr,
    handle: ServerHandle,
}

/// What is read from Postgres, and so is the same on every node. A scrape never waits for it.
#[derive(Clone, Default)]
struct Stored {
    paused: Labelled<Gauge>,
    breaks: Gauge,
    reconciled_at: Gauge,
    failing_webhooks: Gauge,
}

impl MetricsServer {
    pub fn start(listen: SocketAddr, services: &Services) -> anyhow::Result<Self> {
        let (stored, servers) = (Stored::default(), Labelled::<Gauge>::default());
        let registry = Data::new(registry(&services.context, &stored, &servers));
        let (for_scrapes, servers) = (Data::new(services.clone()), Data::new(servers));
        let app = move || {
            App::new()
                .app_data(registry.clone())
                .app_data(for_scrapes.clone())
                .app_data(servers.clone())
                .route("/metrics", get().to(scrape))
        };
        let bound =
            HttpServer::new(app).workers(1).disable_signals().bind(listen).with_context(|| {
                format!("cannot listen on {listen}: set FULLBOOK_METRICS_LISTEN to a free address")
            })?;
        let address = *bound.addrs().first().context("no address was bound")?;
        let server = bound.run();
        let handle = server.handle();
        tokio::spawn(server);
        let state = (services.context.clone(), stored);
        services.tasks.every("stored gauges", MEASURE_EVERY, &state, measure);
        Ok(Self { address, handle })
    }

    pub async fn stop(self) {
        self.handle.stop(false).await;
    }
}

#[rustfmt::skip]
fn registry(context: &Context, stored: &Stored, servers: &Labelled<Gauge>) -> Registry {
    let counted = &context.metrics;
    // Prometheus sees no increase in a counter's first sample, so each begins at zero.
    for outcome in Code::VARIANTS.iter().map(<&str>::from).chain(["accepted", "pending"]) {
        drop(counted.bid_outcomes.get_or_create(&[("outcome", outcome)]));
    }
    for outcome in ["delivered", "failed"] {
        drop(counted.webhook_attempts.get_or_create(&[("outcome", outcome)]));
    }
    let mut all = Registry::with_prefix("fullbook");
    all.register("bids", "Answers to bids, by status or error code", counted.bid_outcomes.clone());
    all.register("stage_seconds", "Time that a group of bids spends in a stage", counted.stage_seconds.clone());
    all.register("group_size", "Bids in each group that the gate commits", counted.group_size.clone());
    all.register("watch_aborts", "Gate transactions that were aborted and tried again", counted.watch_aborts.clone());
    all.register("outbox_groups", "Groups that have passed the gate and not settled", counted.outbox_groups.clone());
    all.register("outbox_age_seconds", "Age of the oldest unsettled group", counted.outbox_age_seconds.clone());
    all.register("restocks", "Bids whose amount went on sale again", counted.restocks.clone());
    all.register("rebuilds", "Gates built from Postgres", counted.rebuilds.clone());
    all.register("parked_messages", "Messages that the settler has parked", counted.parked_messages.clone());
    all.register("webhook_attempts", "Webhook requests, by outcome", counted.webhook_attempts.clone());
    all.register("webhooks_failing", "Enabled endpoints whose latest attempts all failed", stored.failing_webhooks.clone());
    all.register("paused", "1 while an activity is paused", stored.paused.clone());
    all.register("breaks", "Breaks in the latest stored reconciliation", stored.breaks.clone());
    all.register("reconciled_timestamp_seconds", "When that reconciliation ran", stored.reconciled_at.clone());
    all.register("server_up", "1 while this node reaches a server", servers.clone());
    all
}

async fn measure((context, stored): (Context, Stored)) -> Result<(), Problem> {
    for pause in pauses::list(&context).await? {
        stored
            .paused
            .get_or_create(&[("activity", pause.activity.into())])
            .set(pause.paused.into());
    }
    stored.failing_webhooks.set(endpoints::count_failing(&context.db).await? as i64);
    if let Some(latest) = runs::list(&context, &Paging::default()).await?.data.first() {
        stored.breaks.set(latest.break_count);
        stored.reconciled_at.set(latest.ran_at.timestamp());
    }
    Ok(())
}

async fn scrape(
    registry: Data<Registry>,
    services: Data<Services>,
    servers: Data<Labelled<Gauge>>,
) -> Result<HttpResponse, Problem> {
    let states = services.health.servers(&services.bids);
    for (server, state) in
        [("postgres", states.postgres), ("redis", states.redis), ("rabbitmq", states.rabbitmq)]
    {
        servers.get_or_create(&[("server", server)]).set((state == ServerState::Up).into());
    }
    let mut text = String::new();
    encode(&mut text, &registry).map_err(Problem::internal)?;
    Ok(HttpResponse::Ok().content_type(OPEN_METRICS).body(text))
}
