//! A node: the HTTP server and the background tasks, started and stopped together.

mod admission;
mod metrics;
mod openapi;
mod routes;
mod sandbox_clock;
mod timed_work;

use std::net::SocketAddr;

use actix_web::dev::ServerHandle;
use anyhow::Context as _;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::task::JoinHandle;

pub use self::sandbox_clock::migrate_as_sandbox;
use self::{metrics::MetricsServer, timed_work::TimedWork};
use crate::{
    access::{RequestLimits, Signer},
    autoinvest,
    bids::Bids,
    clock::Clock,
    finance,
    health::Health,
    infra::{Context, NodeSettings, Settings, Tasks, postgres, redis::Redis, time},
    loans,
    streams::Streams,
    web, webhooks,
};

/// Further connections wait unanswered until one closes.
const CONNECTIONS_BESIDE_STREAMS: usize = 100_000;
const OPEN_FILES: u64 = 1 << 17;

/// All that handlers can ask for, each as `Data<…>`.
#[derive(Clone)]
pub struct Services {
    pub context: Context,
    pub settings: NodeSettings,
    pub redis: Redis,
    pub signer: Signer,
    pub bids: Bids,
    pub streams: Streams,
    pub tasks: Tasks,
    health: Health,
    request_limits: RequestLimits,
}

pub struct Node {
    pub address: SocketAddr,
    pub services: Services,
    metrics: Option<MetricsServer>,
    handle: ServerHandle,
    server: JoinHandle<std::io::Result<()>>,
}

impl Node {
    /// Returns once each server has been reached, or tried for ten seconds. One that is down is
    /// joined when it returns; one that is unfit for Fullbook is an error.
    pub async fn start(
        settings: Settings,
        node_settings: NodeSettings,
        clock: Clock,
    ) -> anyhow::Result<Self> {
        allow_many_sockets();
        let context = Context::new(settings, clock).with_pool(postgres::pool_for_background_work);
        let services = Services::start(context, node_settings)?;
        let listen = services.settings.listen;
        // Sockets die with the HTTP worker that opened them, so background tasks share none with it.
        let for_handlers =
            Services { context: services.context.with_pool(postgres::pool), ..services.clone() };
        let connections = services.settings.max_streams as usize + CONNECTIONS_BESIDE_STREAMS;
        let listener = web::listener(listen).with_context(|| {
            format!("cannot listen on {listen}: set FULLBOOK_LISTEN to a free address")
        })?;
        let address = listener.local_addr()?;
        let metrics = services.settings.metrics_listen;
        let metrics = metrics.map(|listen| MetricsServer::start(listen, &services)).transpose()?;
        let server = web::server(listener, connections, move || routes::app(&for_handlers))?;
        let node = Self {
            address,
            services,
            metrics,
            handle: server.handle(),
            server: tokio::spawn(server),
        };
        match node.services.health.await_start(&node.services.bids).await {
            Ok(()) => Ok(node),
            Err(unfit) => {
                // The task that found the cause may have ended, which `stop` would report instead.
                let _ = node.stop().await;
                Err(unfit)
            }
        }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn metrics_address(&self) -> Option<SocketAddr> {
        self.metrics.as_ref().map(|metrics| metrics.address)
    }

    /// Serves until `signal` comes or a background task dies, and then stops.
    pub async fn run_until(mut self, signal: impl Future<Output = ()>) -> anyhow::Result<()> {
        tokio::select! {
            () = signal => {}
            () = self.services.tasks.draining().cancelled() => {}
            ended = &mut self.server => anyhow::bail!("the HTTP server stopped by itself: {ended:?}"),
        }
        self.stop().await
    }

    /// Finishes the requests under way, with the pipeline still running behind them, and stops.
    pub async fn stop(self) -> anyhow::Result<()> {
        self.services.tasks.drain();
        self.handle.stop(true).await;
        self.server.await??;
        if let Some(metrics) = self.metrics {
            metrics.stop().await;
        }
        self.services.tasks.stop().await
    }
}

impl Services {
    fn start(context: Context, settings: NodeSettings) -> anyhow::Result<Self> {
        let tasks = Tasks::default();
        let redis = context.settings.redis()?;
        // Bids start first, so that they get their connections before any other work.
        let for_bids = context.with_pool(postgres::pool_for_bids);
        let bids = Bids::start(&for_bids, &redis, &settings, &tasks)?;
        // In the background, because a node also starts while Postgres is down.
        tokio::spawn(postgres::check_max_connections(for_bids));
        time::spawn(&tasks, &context);
        let health = Health::spawn(&tasks, &context, &redis);
        let services = Self {
            streams: Streams::start(&context, &settings, &tasks),
            signer: Signer::of_node(&settings),
            request_limits: RequestLimits::spawn(&tasks, &context.settings, &settings),
            context,
            settings,
            redis,
            bids,
            tasks,
            health,
        };
        if services.settings.role.works() {
            services.tasks.spawn("start the worker", services.clone().work());
        }
        Ok(services)
    }

    /// Waits for the clock to be set, because a wrong one would expire listings and delete events early.
    async fn work(self) {
        let Self { tasks, context, settings, redis, bids, .. } = &self;
        time::wait_for_first_reading(context).await;
        TimedWork::new(context, bids).spawn(tasks);
        finance::spawn(tasks, context, redis);
        webhooks::spawn(tasks, context, settings);
        autoinvest::spawn_tidying(tasks, context);
        loans::portfolios::spawn(tasks, context);
        // A task that ends would stop the node.
        std::future::pending().await
    }
}

/// The usual soft limit of 1,024 open files would not hold a crowd's streams.
fn allow_many_sockets() {
    let raised = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(soft, hard)| {
        setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(OPEN_FILES)), hard)
    });
    if let Err(error) = raised {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
}
