//! One quorum queue, and one confirmed, persistent message for each bid.

use anyhow::{Result, ensure};
use lapin::options::{BasicConsumeOptions, BasicPublishOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Confirmation, Connection, Consumer};

use super::{Bid, Options};

const QUEUE: &str = "rival.bids";
const PERSISTENT: u8 = 2;

pub struct Broker {
    channel: Channel,
    _connection: Connection,
}

impl Broker {
    pub async fn connect(options: &Options) -> Result<Self> {
        let connection = Connection::connect(&options.amqp_url, Default::default()).await?;
        let channel = connection.create_channel().await?;
        channel.confirm_select(Default::default()).await?;
        Ok(Self { channel, _connection: connection })
    }

    pub async fn publish(&self, bid: &Bid) -> Result<()> {
        let confirm = self
            .channel
            .basic_publish(
                "".into(),
                QUEUE.into(),
                BasicPublishOptions::default(),
                &postcard::to_stdvec(bid)?,
                BasicProperties::default().with_delivery_mode(PERSISTENT),
            )
            .await?;
        let confirmed = matches!(confirm.await?, Confirmation::Ack(None));
        ensure!(confirmed, "RabbitMQ did not confirm a bid");
        Ok(())
    }

    pub async fn consume(&self, prefetch: u16) -> Result<Consumer> {
        self.channel.basic_qos(prefetch, Default::default()).await?;
        let acknowledged = BasicConsumeOptions::default();
        Ok(self
            .channel
            .basic_consume(QUEUE.into(), "".into(), acknowledged, FieldTable::default())
            .await?)
    }
}

/// Declares the queue, and drops what an earlier run wrote but did not live to acknowledge.
pub async fn declare(options: &Options) -> Result<()> {
    let broker = Broker::connect(options).await?;
    let mut arguments = FieldTable::default();
    arguments.insert("x-queue-type".into(), AMQPValue::LongString("quorum".into()));
    let durable = QueueDeclareOptions { durable: true, ..Default::default() };
    let channel = &broker.channel;
    channel.queue_declare(QUEUE.into(), durable, arguments).await?;
    channel.queue_purge(QUEUE.into(), Default::default()).await?;
    Ok(())
}
