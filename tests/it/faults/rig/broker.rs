//! An operator's own connection to an installation's queues.

use fullbook::{bids::Lane, infra::amqp::Connection};
use futures_util::StreamExt;
use lapin::{Channel, options::QueueDeclareOptions, types::ShortString};

use crate::harness::{World, eventually};

/// The class and method that begin a `basic.publish` frame, its reserved field, and the empty name
/// of the exchange that groups go through.
pub const PUBLISH: &[u8] = &[0, 60, 0, 40, 0, 0, 0];
/// The length, class and method of a `basic.ack` frame, which is also a publisher's confirm.
pub const ACK: &[u8] = &[0, 0, 0, 13, 0, 60, 0, 80];

/// The queue of one listing's lane.
pub struct Broker {
    connection: Connection,
    channel: Channel,
    queue: ShortString,
}

impl Broker {
    pub async fn of(world: &World, listing: &str) -> Self {
        let settings = &world.context.settings;
        let connection = settings.amqp().unwrap().connect("test").await.unwrap();
        let channel = connection.create_channel().await.unwrap();
        channel.confirm_select(<_>::default()).await.unwrap();
        let queue = format!("{}.bids.{}", settings.namespace, Lane::of(listing.parse().unwrap()));
        Self { connection, channel, queue: queue.into() }
    }

    pub async fn publish(&self, message: &[u8]) {
        let queue = self.queue.clone();
        let sent =
            self.channel.basic_publish("".into(), queue, <_>::default(), message, <_>::default());
        assert!(sent.await.unwrap().await.unwrap().is_ack());
    }

    /// Returns how many messages were lost.
    pub async fn purge(&self) -> u32 {
        self.channel.queue_purge(self.queue.clone(), <_>::default()).await.unwrap()
    }

    /// Returns how many messages were lost.
    pub async fn delete(&self) -> u32 {
        self.channel.queue_delete(self.queue.clone(), <_>::default()).await.unwrap()
    }

    /// How many messages wait for a consumer.
    pub async fn waiting(&self) -> u32 {
        let passive = QueueDeclareOptions { passive: true, ..<_>::default() };
        let queue = self.channel.queue_declare(self.queue.clone(), passive, <_>::default());
        queue.await.unwrap().message_count()
    }

    /// Takes every waiting message, as a consumer that then crashes would.
    pub async fn deliver_in_vain(&self, at_least: u32) {
        let waiting = eventually("messages wait", async || {
            Some(self.waiting().await).filter(|waiting| *waiting >= at_least)
        })
        .await;
        let channel = self.connection.create_channel().await.unwrap();
        let consumer =
            channel.basic_consume(self.queue.clone(), "".into(), <_>::default(), <_>::default());
        let mut consumer = consumer.await.unwrap();
        assert_eq!(consumer.by_ref().take(waiting as usize).count().await, waiting as usize);
        channel.close(200, "crashed".into()).await.unwrap();
    }
}
