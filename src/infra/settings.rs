//! Settings, as flags or environment variables. None derives `Debug`: several hold secrets.

use std::{
    ffi::OsStr,
    marker::PhantomData,
    net::SocketAddr,
    num::NonZeroU32,
    str::FromStr,
    sync::{Arc, OnceLock},
};

use anyhow::Context;
use chrono_tz::Tz;
use clap::{Parser, builder::TypedValueParser, error::ErrorKind};
use secrecy::{ExposeSecret, SecretString};

use super::{
    amqp::AmqpUrls,
    postgres::DatabaseUrl,
    redis::{Redis, RedisUrl},
};
use crate::ids::PartyId;

/// What every command needs to find the books.
#[derive(Clone, Parser)]
#[command(about = None, long_about = None, next_help_heading = "Servers")]
pub struct Settings {
    /// Postgres, as postgres://user:password@host/database
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, value_parser = unprinted::<DatabaseUrl>())]
    pub database_url: DatabaseUrl,

    /// Redis, as redis://:password@host or rediss://…; with Sentinel, its host is the primary's name
    #[arg(long, env = "REDIS_URL", hide_env_values = true, value_parser = unprinted::<RedisUrl>())]
    pub redis_url: Option<RedisUrl>,

    /// Sentinels that know the Redis primary, as URLs with commas between
    #[arg(long, env = "FULLBOOK_REDIS_SENTINELS", hide_env_values = true, value_delimiter = ',', value_parser = unprinted::<RedisUrl>())]
    pub redis_sentinels: Vec<RedisUrl>,

    /// RabbitMQ, as amqp://user:password@host or amqps://…; for a cluster, several with commas between
    #[arg(long, env = "AMQP_URL", hide_env_values = true, value_parser = unprinted::<AmqpUrls>())]
    pub amqp_url: Option<AmqpUrls>,

    /// Prefix of Redis keys and queue names
    #[arg(long, env = "FULLBOOK_NAMESPACE", default_value = "fullbook", value_parser = namespace)]
    pub namespace: String,

    /// Most Postgres connections for requests, and half as many again for background work
    #[arg(long, env = "FULLBOOK_DATABASE_CONNECTIONS", default_value_t = 10, value_parser = clap::value_parser!(u32).range(4..=1000))]
    pub database_connections: u32,

    /// The time zone of new books, such as Europe/Berlin. Later, use `fullbook time-zone` [default: UTC]
    #[arg(long, env = "FULLBOOK_TIME_ZONE", value_parser = parse_time_zone)]
    pub time_zone: Option<Tz>,

    /// Days that a payment booked by hand may take to appear on a bank statement
    #[arg(long, env = "FULLBOOK_IN_TRANSIT_DAYS", default_value_t = 7, value_parser = clap::value_parser!(u16).range(..=365))]
    pub in_transit_days: u16,
}

impl Settings {
    pub fn redis(&self) -> anyhow::Result<Redis> {
        let url = self.redis_url.clone();
        let url = url.context("REDIS_URL is not set: set it to redis://:password@host:6379")?;
        Ok(Redis::new(url, self.redis_sentinels.clone()))
    }

    pub fn amqp(&self) -> anyhow::Result<AmqpUrls> {
        let urls = self.amqp_url.clone();
        urls.context("AMQP_URL is not set: set it to amqp://user:password@host:5672")
    }
}

/// What only a running node needs.
#[derive(Clone, Parser)]
#[command(about = None, long_about = None, next_help_heading = "Node")]
pub struct NodeSettings {
    /// What this node does
    #[arg(long, env = "FULLBOOK_ROLE", default_value = "all")]
    pub role: NodeRole,

    /// Address to serve HTTP on
    #[arg(long, env = "FULLBOOK_LISTEN", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,

    /// Address to serve Prometheus metrics on, such as 127.0.0.1:9464. Keep it private
    #[arg(long, env = "FULLBOOK_METRICS_LISTEN")]
    pub metrics_listen: Option<SocketAddr>,

    /// Days that events and their webhook deliveries are kept
    #[arg(long, env = "FULLBOOK_EVENT_RETENTION_DAYS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(7..))]
    pub event_retention_days: u16,

    /// Let webhooks go to private addresses, and over plain HTTP
    #[arg(long, env = "FULLBOOK_WEBHOOKS_ALLOW_PRIVATE", value_parser = clap::builder::BoolishValueParser::new())]
    pub webhooks_allow_private: bool,

    /// Signs party tokens: 32 bytes or more, the same on every node. Try `openssl rand -hex 32`
    #[arg(long, env = "FULLBOOK_TOKEN_SECRET", hide_env_values = true, value_parser = unprinted::<TokenSecret>())]
    pub token_secret: TokenSecret,

    /// A second secret that is accepted but never signs, for the time of a rotation
    #[arg(long, env = "FULLBOOK_TOKEN_SECRET_ALSO", hide_env_values = true, value_parser = unprinted::<TokenSecret>())]
    pub token_secret_also: Option<TokenSecret>,

    /// Bids a second that this node takes from one investor, and the burst
    #[arg(long, env = "FULLBOOK_BIDS_PER_SECOND", default_value = "10")]
    pub bids_per_second: NonZeroU32,

    /// Other requests a second that this node takes from one party, the burst, and the most in flight
    #[arg(long, env = "FULLBOOK_REQUESTS_PER_SECOND", default_value = "200")]
    pub requests_per_second: NonZeroU32,

    /// After cancelling this many bids on a listing, an investor cannot bid on it again
    #[arg(long, env = "FULLBOOK_MAX_CANCELLATIONS", default_value = "5")]
    pub max_cancellations: NonZeroU32,

    /// Unsettled groups of bids in a lane at which new bids get 503
    #[arg(long, env = "FULLBOOK_OUTBOX_LIMIT", default_value = "4096")]
    pub outbox_limit: NonZeroU32,

    /// Origins whose pages may call the API, such as https://app.example.com, with commas between
    #[arg(long, env = "FULLBOOK_CORS_ORIGINS", value_delimiter = ',', value_parser = origin)]
    pub cors_origins: Vec<String>,

    /// Open streams at which this node answers further ones with 503
    #[arg(long, env = "FULLBOOK_MAX_STREAMS", default_value_t = 20_000)]
    pub max_streams: u32,

    /// Only the demo sets it, and then the example pages are served.
    #[arg(skip)]
    pub example_users: Option<ExampleUsers>,
}

/// Whom the example pages sign in as, once those parties exist.
#[derive(Clone, Debug, Default)]
pub struct ExampleUsers {
    pub investor: Arc<OnceLock<PartyId>>,
    pub borrower: Arc<OnceLock<PartyId>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum NodeRole {
    /// Both of the others
    All,
    /// Answers requests
    Api,
    /// Settles bids and runs timed work; serves only the health checks
    Worker,
}

impl NodeRole {
    pub fn serves_api(self) -> bool {
        self != Self::Worker
    }

    pub fn works(self) -> bool {
        self != Self::Api
    }
}

#[derive(Clone)]
pub struct TokenSecret(SecretString);

impl TokenSecret {
    pub fn expose(&self) -> &[u8] {
        self.0.expose_secret().as_bytes()
    }
}

impl FromStr for TokenSecret {
    type Err = &'static str;

    fn from_str(secret: &str) -> Result<Self, Self::Err> {
        if secret.len() < 32 {
            return Err("it must be 32 bytes or more; make one with `openssl rand -hex 32`");
        }
        Ok(Self(secret.into()))
    }
}

fn namespace(name: &str) -> Result<String, &'static str> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.:".contains(c);
    if (1..=100).contains(&name.len()) && name.chars().all(allowed) && !name.starts_with("amq.") {
        Ok(name.to_owned())
    } else {
        Err("use 1 to 100 letters, digits and -_.: that do not begin with `amq.`")
    }
}

/// As a browser spells it in the `Origin` header.
fn origin(text: &str) -> Result<String, &'static str> {
    let url = url::Url::parse(text).ok().filter(|url| url.origin().is_tuple());
    url.filter(|url| url.path() == "/" && !text.contains(['*', '?', '#', '@']))
        .map(|url| url.origin().ascii_serialization())
        .ok_or("name each origin in full and without a path, such as https://app.example.com")
}

pub fn parse_time_zone(name: &str) -> Result<Tz, &'static str> {
    // Postgres reads these as abbreviations, without summer time. IANA links each to this place.
    let name = match name {
        "CET" | "MET" => "Europe/Brussels",
        "EET" => "Europe/Athens",
        "WET" => "Europe/Lisbon",
        other => other,
    };
    name.parse().map_err(|_| "use an IANA name, such as Europe/Berlin or UTC")
}

/// Parses a value that may hold a password. Clap's own error would print it.
fn unprinted<T>() -> Unprinted<T> {
    Unprinted(PhantomData)
}

#[derive(Clone)]
struct Unprinted<T>(PhantomData<T>);

impl<T> TypedValueParser for Unprinted<T>
where
    T: FromStr<Err: std::fmt::Display> + Clone + Send + Sync + 'static,
{
    type Value = T;

    fn parse_ref(
        &self,
        _: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        value.to_string_lossy().parse().map_err(|cause| {
            let variable = arg.and_then(clap::Arg::get_env).unwrap_or_default().display();
            let flag = arg.and_then(clap::Arg::get_long).unwrap_or_default();
            clap::Error::raw(
                ErrorKind::InvalidValue,
                format!("{variable} (--{flag}) is wrong: {cause}\n"),
            )
        })
    }
}
