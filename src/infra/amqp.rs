//! Connections to RabbitMQ, or to whichever member of a cluster answers.

use std::{str::FromStr, time::Duration};

use anyhow::Context;
use lapin::{Connection, ConnectionProperties, uri::AMQPUri};
use rand::seq::SliceRandom;

use super::Settings;

pub const TIME_LIMIT: Duration = Duration::from_secs(3);
/// Short, so that the broker soon takes the lanes from a frozen worker.
const HEARTBEAT_SECONDS: u16 = 5;

#[derive(Clone)]
pub struct AmqpUrls(Vec<AMQPUri>);

impl FromStr for AmqpUrls {
    type Err = &'static str;

    fn from_str(urls: &str) -> Result<Self, Self::Err> {
        let parse = |url: &str| {
            let mut uri: AMQPUri =
                url.trim().parse().map_err(|_| "write it as amqp://user:password@host:5672")?;
            // A bare trailing slash names the empty virtual host, which nobody means.
            if uri.vhost.is_empty() {
                uri.vhost = "/".into();
            }
            uri.query.heartbeat = Some(HEARTBEAT_SECONDS);
            uri.query.connection_timeout = Some(TIME_LIMIT.as_millis() as u64);
            Ok(uri)
        };
        urls.split(',').map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl AmqpUrls {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        settings
            .amqp_url
            .clone()
            .context("AMQP_URL is not set: set it to amqp://user:password@host:5672")
    }

    /// Tries each address once, in random order. `purpose` shows in the broker's own tools.
    pub async fn connect(&self, purpose: &str) -> anyhow::Result<Connection> {
        let mut uris = self.0.clone();
        uris.shuffle(&mut rand::rng());
        let mut failure = anyhow::anyhow!("no address is set");
        for uri in uris {
            let properties = ConnectionProperties::default()
                .with_connection_name(format!("fullbook {purpose}").into());
            match tokio::time::timeout(TIME_LIMIT, Connection::connect_uri(uri, properties)).await {
                Ok(Ok(connection)) => return Ok(connection),
                Ok(Err(error)) => failure = error.into(),
                Err(elapsed) => failure = elapsed.into(),
            }
        }
        Err(failure.context("cannot connect to RabbitMQ"))
    }
}
