use std::io::IsTerminal;

use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use crate::{
    app::Node,
    clock::Clock,
    infra::{NodeSettings, Settings},
};

/// lapin logs each lost connection at length; the tasks that own them say what it means.
const DEFAULT_LOG: &str = "warn,fullbook=info,lapin=off";

pub async fn run(settings: Settings, node_settings: NodeSettings) -> anyhow::Result<()> {
    start_logging();
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let node = Node::start(settings, node_settings, Clock::default()).await?;
    tracing::info!(address = %node.address, role = ?node.services.settings.role, "ready");
    node.run_until(async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("draining");
    })
    .await
}

/// Lines for a person on a terminal, JSON for anything else.
fn start_logging() {
    let filter = EnvFilter::try_from_env("FULLBOOK_LOG").unwrap_or_else(|_| DEFAULT_LOG.into());
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    if std::io::stderr().is_terminal() {
        logs.init()
    } else {
        logs.json().flatten_event(true).init()
    }
}
