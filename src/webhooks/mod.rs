//! Sends events to the platform's own endpoints, as Standard Webhooks, at least once.
//!
//! Each endpoint reads the events by a cursor of its own, so writing an event costs the same
//! whatever endpoints there are, and no rows pile up for one that is down.

mod address;
pub mod deliveries;
mod dispatch;
pub mod endpoints;
mod http;
mod id;
mod secrets;
mod sender;

use std::time::Duration;

pub use address::AllowedAddresses;
use chrono::TimeDelta;
pub use http::routes;
pub use id::EndpointId;

use crate::{
    feed::retention,
    infra::{Context, NodeSettings, Tasks},
};

const PRUNE_EVERY: Duration = Duration::from_secs(600);

pub fn spawn(tasks: &Tasks, context: &Context, settings: &NodeSettings) {
    tasks.spawn(
        "webhooks",
        dispatch::run(tasks.clone(), context.clone(), AllowedAddresses::of_node(settings)),
    );
    let state = (context.clone(), TimeDelta::days(settings.event_retention_days.into()));
    tasks.every("prune events", PRUNE_EVERY, &state, |(context, keep)| async move {
        retention::prune(&context, keep).await?;
        deliveries::prune(&context.db).await
    });
}
