//! Each lane's queue in RabbitMQ.

use anyhow::bail;
use lapin::{
    BasicProperties, Channel, Confirmation,
    options::{BasicPublishOptions, ConfirmSelectOptions, QueueDeclareOptions},
    types::{AMQPValue, FieldTable, ShortString},
};
use tokio::time::timeout;

use super::Lane;
use crate::infra::amqp::{AmqpUrls, Connection, TIME_LIMIT};

const PERSISTENT: u8 = 2;

/// A connection on which every lane's queue has been declared. Publish and consume on separate
/// ones: under a memory alarm a publish stalls its connection's acks.
pub struct Queues {
    pub connection: Connection,
    pub channel: Channel,
    names: Vec<ShortString>,
}

impl Queues {
    pub async fn connect(amqp: &AmqpUrls, namespace: &str, purpose: &str) -> anyhow::Result<Self> {
        let connection = amqp.connect(purpose).await?;
        let names: Vec<ShortString> =
            Lane::all().map(|lane| format!("{namespace}.bids.{lane}").into()).collect();
        let declare = async {
            let channel = connection.create_channel().await?;
            channel.confirm_select(ConfirmSelectOptions::default()).await?;
            let mut arguments = FieldTable::default();
            arguments.insert("x-queue-type".into(), AMQPValue::LongString("quorum".into()));
            arguments.insert("x-single-active-consumer".into(), AMQPValue::Boolean(true));
            // Too high to reach. By default RabbitMQ 4 drops a message after 20 deliveries.
            arguments.insert("x-delivery-limit".into(), AMQPValue::LongInt(i32::MAX));
            for name in &names {
                let durable =
                    QueueDeclareOptions { durable: true, ..QueueDeclareOptions::default() };
                channel.queue_declare(name.clone(), durable, arguments.clone()).await?;
            }
            lapin::Result::Ok(channel)
        };
        let channel = timeout(TIME_LIMIT * 3, declare).await??;
        Ok(Self { connection, channel, names })
    }

    pub fn takes_messages(&self) -> bool {
        self.channel.status().connected() && !self.connection.is_blocked()
    }

    pub fn name(&self, lane: Lane) -> ShortString {
        self.names[lane.index()].clone()
    }

    /// Succeeds only once the queue has the message on disk. After a failure it may still arrive.
    pub async fn publish(&self, lane: Lane, message: &[u8]) -> anyhow::Result<()> {
        let mandatory = BasicPublishOptions { mandatory: true, ..BasicPublishOptions::default() };
        let properties = BasicProperties::default().with_delivery_mode(PERSISTENT);
        let confirmed = async {
            self.channel
                .basic_publish("".into(), self.name(lane), mandatory, message, properties)
                .await?
                .await
        };
        match timeout(TIME_LIMIT, confirmed).await?? {
            Confirmation::Ack(None) => Ok(()),
            Confirmation::Ack(Some(_)) => bail!("the queue of lane {lane} does not exist"),
            Confirmation::Nack(_) | Confirmation::NotRequested => {
                bail!("RabbitMQ refused a message")
            }
        }
    }
}
