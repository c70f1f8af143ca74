//! Sends a message to every node that uses one Redis, or one RabbitMQ, in one namespace.
//!
//! Nothing is stored, so a flush of Redis changes nothing.

use anyhow::{Context, ensure};
use futures_util::{StreamExt, stream::BoxStream};
use lapin::{
    Channel, ExchangeKind,
    options::{BasicConsumeOptions, ExchangeDeclareOptions, QueueDeclareOptions},
    types::ShortString,
};
use tokio::time::timeout;

use crate::infra::{
    amqp::{self, AmqpUrls},
    redis::{Link, Redis, is_out_of_memory},
};

/// A Redis subscription has silently died if this many of our own messages have not come back.
const MAX_UNHEARD: u32 = 20;

#[derive(Clone)]
pub enum Server {
    Redis(Redis),
    RabbitMq(AmqpUrls),
}

pub struct Broadcast {
    /// Whether anybody was listening before we were.
    pub are_others_connected: bool,
    messages: BoxStream<'static, Vec<u8>>,
    sender: Sender,
    unheard: u32,
}

enum Sender {
    Redis { link: Link, channel: String },
    RabbitMq { _connection: amqp::Connection, channel: Channel, exchange: ShortString },
}

impl Server {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Redis(_) => "Redis",
            Self::RabbitMq(_) => "RabbitMQ",
        }
    }

    pub async fn connect(&self, namespace: &str) -> anyhow::Result<Broadcast> {
        match self {
            Self::Redis(redis) => on_redis(redis, namespace).await,
            Self::RabbitMq(amqp) => {
                let connection = amqp.connect("heartbeats").await?;
                timeout(amqp::TIME_LIMIT * 3, on_rabbitmq(connection, namespace)).await?
            }
        }
    }
}

async fn on_redis(redis: &Redis, namespace: &str) -> anyhow::Result<Broadcast> {
    // Redis's numbered databases share their channels, but not their keys.
    let channel = format!("{namespace}:nodes:{}", redis.database_number());
    let mut link = redis.link();
    let (listeners,): (u64,) = link.run(redis::pipe().publish(&channel, "")).await?;
    let messages = match redis.subscribe(&channel).await {
        Ok((subscription, primary_moved)) => {
            let messages = subscription.into_on_message().take_until(primary_moved);
            messages.map(|message| message.get_payload_bytes().to_vec()).boxed()
        }
        // A full Redis takes no new subscriber, but a worker must be able to start and free it.
        // It hears nothing until it connects again, and then gives way if it has to.
        Err(error) if is_out_of_memory(&error) => futures_util::stream::pending().boxed(),
        Err(error) => return Err(error),
    };
    Ok(Broadcast {
        are_others_connected: listeners > 0,
        messages,
        sender: Sender::Redis { link, channel },
        unheard: 0,
    })
}

/// It publishes nothing, so that a worker can start and empty the queues during a memory alarm.
async fn on_rabbitmq(connection: amqp::Connection, namespace: &str) -> anyhow::Result<Broadcast> {
    let exchange = ShortString::from(format!("{namespace}.nodes"));
    let declare = async |options| {
        let channel = connection.create_channel().await?;
        let declared = channel.exchange_declare(
            exchange.clone(),
            ExchangeKind::Fanout,
            options,
            <_>::default(),
        );
        declared.await.map(|()| channel)
    };
    // The exchange goes with its last listener. Asking for one that has gone is an error.
    let options = ExchangeDeclareOptions { durable: true, auto_delete: true, ..<_>::default() };
    let are_others_connected =
        declare(ExchangeDeclareOptions { passive: true, ..options }).await.is_ok();
    let channel = declare(options).await?;

    let queue = ShortString::from(format!("{exchange}.{:016x}", rand::random::<u64>()));
    let exclusive = QueueDeclareOptions { exclusive: true, ..<_>::default() };
    channel.queue_declare(queue.clone(), exclusive, <_>::default()).await?;
    channel
        .queue_bind(queue.clone(), exchange.clone(), "".into(), <_>::default(), <_>::default())
        .await?;
    let no_ack = BasicConsumeOptions { no_ack: true, ..<_>::default() };
    let deliveries =
        channel.basic_consume(queue, "heartbeats".into(), no_ack, <_>::default()).await?;
    let messages =
        deliveries.scan((), |(), delivery| std::future::ready(delivery.ok().map(|it| it.data)));
    Ok(Broadcast {
        are_others_connected,
        messages: messages.boxed(),
        sender: Sender::RabbitMq { _connection: connection, channel, exchange },
        unheard: 0,
    })
}

impl Broadcast {
    /// The next message, our own included.
    pub async fn receive(&mut self) -> anyhow::Result<Vec<u8>> {
        let message = self.messages.next().await.context("the subscription has ended")?;
        self.unheard = 0;
        Ok(message)
    }

    pub async fn send(&mut self, message: &[u8]) -> anyhow::Result<()> {
        match &mut self.sender {
            Sender::Redis { link, channel } => {
                self.unheard += 1;
                ensure!(self.unheard < MAX_UNHEARD, "the subscription is silent");
                link.run(redis::pipe().publish(&*channel, message)).await
            }
            // No time limit: it waits out an alarm, and AMQP's heartbeats end a dead connection.
            Sender::RabbitMq { channel, exchange, .. } => {
                channel
                    .basic_publish(
                        exchange.clone(),
                        "".into(),
                        <_>::default(),
                        message,
                        <_>::default(),
                    )
                    .await?;
                Ok(())
            }
        }
    }
}
