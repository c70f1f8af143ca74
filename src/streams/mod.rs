//! Live progress, as server-sent events.
//!
//! ```text
//!  events ─▶ reader ─────────▶ topic ──────────────▶ response
//!            one for a node    holds one message     one for a client
//! ```
//!
//! A stream subscribes to its topic, then reads its first message from Postgres, so it misses
//! nothing. From then on the reader builds each message once for all. A topic keeps only the latest:
//! a client that is slow skips ahead, and holds no memory.

mod http;
mod messages;
mod reader;
mod response;
mod slots;
mod topics;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
pub use http::routes;

use self::{slots::Slots, topics::Topics};
use crate::{
    ids::{ListingId, PartyId},
    infra::{Batcher, Context, NodeSettings, Tasks, postgres},
};

/// This node's streams. Cheap to clone.
#[derive(Clone)]
pub struct Streams(Arc<Hub>);

struct Hub {
    context: Context,
    tasks: Tasks,
    listings: Topics<ListingId>,
    parties: Topics<PartyId>,
    snapshots: Batcher<PartyId, Bytes>,
    slots: Slots,
}

impl Streams {
    pub fn start(context: &Context, settings: &NodeSettings, tasks: &Tasks) -> Self {
        let pool = postgres::pool_for_streams(&context.settings);
        let hub = Arc::new(Hub {
            context: context.clone(),
            tasks: tasks.clone(),
            listings: Topics::default(),
            parties: Topics::default(),
            snapshots: Batcher::spawn(tasks, "read snapshots", pool.clone(), |db, parties| {
                async move { Ok(messages::snapshots(db, &parties).await?) }.boxed()
            }),
            slots: Slots::new(settings.max_streams),
        });
        if settings.role.serves_api() {
            tasks.spawn("read events for streams", reader::run(hub.clone(), pool));
        }
        Self(hub)
    }
}
