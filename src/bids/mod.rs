//! The way of a bid.
//!
//! ```text
//!  HTTP ─▶ screen ─▶ gate ──────────▶ relay ─────────▶ settler ─────────▶ answer
//!          memory    Redis WATCH      RabbitMQ         Postgres           201, or 202
//!                    + outbox         confirmed        one transaction
//!                       ▲                                   │
//!                       └──────────── restock ◀─────────────┘
//! ```
//!
//! Postgres is the record. The gate only keeps bids that cannot fit away from it, and can be
//! rebuilt at any time by a [`seal`]. Nothing outside this module knows the gate.

mod announcements;
mod bid;
mod cancel;
mod find;
mod gate;
pub mod gate_check;
mod group;
mod http;
mod order_keys;
mod orders;
mod outbox;
mod ownership;
pub mod parking;
mod place;
mod queues;
mod refusal;
mod relay;
pub mod reset;
mod restock;
mod screen;
mod seal;
mod settler;
pub mod store;
mod ticket;
mod view;

use std::{ops::Deref, sync::Arc, time::Duration};

pub use bid::{Bid, Placement, Status};
pub use gate::WaitFor;
pub use group::{LANES, Lane};
pub use http::routes;
pub use place::NewBid;
pub use refusal::RefusalReason;
pub use view::BidView;

use self::{
    announcements::Announcements,
    find::Lookups,
    gate::{Keys, Lanes},
    order_keys::OrderKeys,
    ownership::Ownership,
    relay::Relay,
    screen::Screen,
    seal::Seals,
};
use crate::{
    ids::ListingId,
    infra::{Context, NodeSettings, Tasks, amqp::AmqpUrls, redis::Redis},
};

/// How long a request waits for a gate, and then for Postgres.
const WAIT: Duration = Duration::from_secs(3);
/// The pause before a server that failed is tried again.
const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// This node's end of the pipeline. Cheap to clone.
#[derive(Clone)]
pub struct Bids(Arc<Pipeline>);

pub struct Pipeline {
    context: Context,
    ownership: Ownership,
    /// Its links work only once `ownership` has found this Redis to be ours.
    redis: Redis,
    amqp: AmqpUrls,
    keys: Keys,
    screen: Screen,
    lookups: Lookups,
    order_keys: OrderKeys,
    lanes: Lanes,
    relay: Relay,
    announcements: Announcements,
    seals: Seals,
}

impl Deref for Bids {
    type Target = Pipeline;

    fn deref(&self) -> &Pipeline {
        &self.0
    }
}

impl Bids {
    /// Starts the pipeline's tasks. They connect to the servers by themselves, whenever those are up.
    pub fn start(
        context: &Context,
        redis: &Redis,
        settings: &NodeSettings,
        tasks: &Tasks,
    ) -> anyhow::Result<Self> {
        let keys = Keys::new(&context.settings.namespace);
        let (lanes, inboxes) = Lanes::new();
        let amqp = context.settings.amqp()?;
        let ownership = Ownership::spawn(tasks, context, redis, &amqp);
        let redis = &redis.usable_when(ownership.of_redis());
        let bids = Self(Arc::new(Pipeline {
            context: context.clone(),
            redis: redis.clone(),
            ownership,
            amqp,
            screen: Screen::spawn(tasks, context, settings),
            lookups: Lookups::spawn(tasks, context, redis, &keys),
            order_keys: OrderKeys::spawn(tasks, &context.db),
            keys,
            lanes,
            relay: Relay::default(),
            announcements: Announcements::default(),
            seals: Seals::default(),
        }));
        gate::spawn_lanes(tasks, &bids, inboxes, settings);
        tasks.spawn("relay", relay::stay_connected(bids.clone()));
        tasks.spawn("announcements", announcements::listen(bids.clone()));
        tasks.spawn("outbox gauges", outbox::measure(bids.clone()));
        tasks.every("parked messages gauge", Duration::from_secs(5), context, parking::measure);
        seal::spawn(tasks, &bids);
        if settings.role.works() {
            tasks.spawn("settler", settler::run(bids.clone()));
            outbox::spawn_republishers(tasks, &bids);
            restock::spawn(tasks, &bids);
            gate_check::spawn(tasks, &bids);
        }
        Ok(bids)
    }

    /// Whether RabbitMQ has this node's queues, and confirms what is sent to them.
    pub fn broker_is_up(&self) -> bool {
        self.relay.is_up()
    }

    /// Whether Redis and RabbitMQ are known to serve this node's database. Fails, with the cause, if
    /// one of them serves another.
    pub fn owns_servers(&self) -> anyhow::Result<bool> {
        self.ownership
            .refusal()
            .map_or(Ok(self.ownership.is_established()), |cause| Err(anyhow::Error::msg(cause)))
    }

    /// Call it after closing a listing, so that this node refuses its bids at once. Other nodes
    /// follow within about a second, and Postgres rejects what they let through until then.
    pub fn listing_closed(&self, listing: ListingId) {
        self.screen.forget_listing(listing);
    }

    /// Those of these open listings on which a bid has been attempted. It asks only Postgres.
    pub async fn ever_bid_on(&self, listings: &[ListingId]) -> sqlx::Result<Vec<ListingId>> {
        store::with_gates(&self.context.db, listings).await
    }

    /// Those of these listings that may have bids on their way to Postgres. A gate that is missing
    /// or shut cannot say, so it counts, and is rebuilt for the next call.
    pub async fn with_pending_bids(
        &self,
        listings: &[ListingId],
    ) -> anyhow::Result<Vec<ListingId>> {
        if listings.is_empty() {
            return Ok(Vec::new());
        }
        let totals =
            self.keys.read_open_totals(self.redis.link().connection().await?, listings).await?;
        let mut pending = Vec::new();
        for (&listing, totals) in listings.iter().zip(totals) {
            if totals.is_none() {
                self.seals.request(listing);
            }
            pending.extend(totals.is_none_or(|totals| totals.pending > 0).then_some(listing));
        }
        Ok(pending)
    }
}
