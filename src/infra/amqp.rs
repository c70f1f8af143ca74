//! Connections to RabbitMQ, or to whichever member of a cluster answers.

use std::{ops::Deref, str::FromStr, sync::Arc, time::Duration};

use lapin::{ConnectionProperties, protocol::constants::REPLY_SUCCESS, uri::AMQPUri};
use rand::seq::SliceRandom;
use tokio::time::timeout;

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
    /// Tries each address once, in random order. `purpose` shows in the broker's own tools.
    pub async fn connect(&self, purpose: &str) -> anyhow::Result<Connection> {
        let mut uris = self.0.clone();
        uris.shuffle(&mut rand::rng());
        let mut failure = anyhow::anyhow!("no address is set");
        for uri in uris {
            let properties = ConnectionProperties::default()
                .with_connection_name(format!("fullbook {purpose}").into());
            match timeout(TIME_LIMIT, lapin::Connection::connect_uri(uri, properties)).await {
                Ok(Ok(connection)) => return Ok(Connection(Arc::new(connection))),
                Ok(Err(error)) => failure = error.into(),
                Err(elapsed) => failure = elapsed.into(),
            }
        }
        Err(failure.context("cannot connect to RabbitMQ"))
    }
}

/// Closes when it is dropped. lapin's own stays open for a subscription that was given up before
/// its answer came, and that consumer would hold its queue for ever.
pub struct Connection(Arc<lapin::Connection>);

impl Connection {
    /// Whether the broker has stopped reading from it, because of a memory or disk alarm.
    pub fn is_blocked(&self) -> bool {
        self.status().connected() && self.status().blocked()
    }
}

impl Deref for Connection {
    type Target = lapin::Connection;

    fn deref(&self) -> &lapin::Connection {
        &self.0
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let connection = self.0.clone();
        let close =
            async move { timeout(TIME_LIMIT, connection.close(REPLY_SUCCESS, "OK".into())).await };
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(close);
        }
    }
}
