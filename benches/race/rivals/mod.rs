//! The designs that Fullbook races, each made as fast as its design allows.
//!
//! They take Fullbook's request, but check no token: the bearer is the wallet's number. Each HTTP
//! worker owns its connections, so that no request crosses a thread that it need not.

mod broker;
mod ceiling;
mod lua;
mod store;
mod watch;

use std::cell::Cell;
use std::net::SocketAddr;

use actix_web::http::StatusCode;
use actix_web::{App, HttpRequest, HttpResponse, HttpServer, error, web};
use anyhow::{Context, Result, bail};
use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{AsyncCommands, AsyncConnectionConfig, IntoConnectionInfo};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use tokio::sync::{Mutex, MutexGuard};
use uuid::Uuid;

use crate::database::Database;
use crate::design::{Design, INVESTORS, LISTINGS, ROOMY_CENTS, WALLET_CENTS, Workload};
use crate::measure::{BID_CENTS, Bidders};

#[derive(Clone, clap::Args)]
pub struct Options {
    design: Design,
    workload: Workload,
    #[arg(long, env = "FULLBOOK_LISTEN")]
    listen: SocketAddr,
    #[arg(long, env)]
    database_url: String,
    #[arg(long, env)]
    redis_url: String,
    #[arg(long, env)]
    amqp_url: String,
}

impl Options {
    /// Connections for each HTTP worker, where a bid needs one to itself. Of 1, 2, 8 and 20, these
    /// were the fastest: on one listing, more connections only fight over it.
    fn pool_size(&self) -> usize {
        if self.workload == Workload::Spread { 8 } else { 1 }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Bid {
    id: Uuid,
    listing_id: i32,
    wallet_id: i32,
    amount: i64,
}

enum Outcome {
    Accepted,
    Pending,
    Refused,
}

/// One HTTP worker's way of placing a bid.
enum Rival {
    Watch(watch::Watch),
    RowLock(Pool<PgConnection>),
    Lua(lua::Lua),
    Ceiling(ceiling::Ceiling),
    Bare,
}

impl Rival {
    async fn connect(options: Options, ceiling: ceiling::Ceiling) -> Result<Self> {
        Ok(match options.design {
            Design::Watch => Self::Watch(watch::Watch::connect(&options).await?),
            Design::RowLock => Self::RowLock(
                Pool::open(options.pool_size(), async || store::connect(&options).await).await?,
            ),
            Design::Lua => Self::Lua(lua::Lua::connect(&options).await?),
            Design::Ceiling => Self::Ceiling(ceiling),
            Design::Bare => Self::Bare,
            Design::Fullbook => bail!("Fullbook runs as its own binary"),
        })
    }

    async fn place(&self, bid: Bid) -> Result<Outcome> {
        match self {
            Self::Watch(watch) => watch.place(bid).await,
            Self::RowLock(pool) => store::write_one(&mut *pool.take().await, &bid).await,
            Self::Lua(lua) => lua.place(bid).await,
            Self::Ceiling(ceiling) => ceiling.place(bid).await,
            Self::Bare => Ok(Outcome::Accepted),
        }
    }
}

pub async fn seed(database: &Database) -> Result<()> {
    database.execute(include_str!("schema.sql")).await?;
    let rows = format!(
        "INSERT INTO wallets SELECT generate_series(0, {INVESTORS} - 1), {WALLET_CENTS};
         INSERT INTO listings VALUES (0, {BID_CENTS});
         INSERT INTO listings SELECT generate_series(1, {LISTINGS} - 1), {ROOMY_CENTS};
         ANALYZE wallets, listings"
    );
    database.execute(rows).await
}

pub fn bidders(workload: Workload) -> Bidders {
    let with_path = |id| (id as i64, format!("/v1/listings/{id}/bids"));
    Bidders {
        bearers: (0..INVESTORS).map(|id| id.to_string()).collect(),
        listings: workload.listings().map(with_path).collect(),
    }
}

pub async fn serve(options: Options) -> Result<()> {
    let (ceiling, waiting) = ceiling::Ceiling::new();
    if matches!(options.design, Design::Watch | Design::Lua) {
        stock(&options).await?;
        broker::declare(&options).await?;
    }
    let worker_options = options.clone();
    let server = HttpServer::new(move || {
        let (options, ceiling) = (worker_options.clone(), ceiling.clone());
        App::new()
            .data_factory(move || Rival::connect(options.clone(), ceiling.clone()))
            .route("/v1/listings/{id}/bids", web::post().to(place))
            .route("/readyz", web::get().to(HttpResponse::Ok))
    })
    .tcp_nodelay(true)
    // As Fullbook has it, so that a crowd's connections are not dropped and tried again.
    .backlog(8_192)
    .shutdown_timeout(0)
    .bind(options.listen)?
    .run();
    let writer = async {
        match options.design {
            Design::Watch => watch::consume(&options).await,
            Design::Lua => lua::consume(&options).await,
            Design::Ceiling => ceiling::write(&options, waiting).await,
            _ => std::future::pending().await,
        }
    };
    tokio::select! {
        served = server => Ok(served?),
        written = writer => written,
    }
}

#[derive(Deserialize)]
struct Offer {
    amount: Decimal,
}

async fn place(
    rival: web::Data<Rival>,
    listing_id: web::Path<i32>,
    offer: web::Json<Offer>,
    request: HttpRequest,
) -> actix_web::Result<HttpResponse> {
    let bid = read_bid(&request, *listing_id, offer.amount).map_err(error::ErrorBadRequest)?;
    let outcome = rival.place(bid).await;
    let status = match outcome.map_err(error::ErrorInternalServerError)? {
        Outcome::Accepted => StatusCode::CREATED,
        Outcome::Pending => StatusCode::ACCEPTED,
        Outcome::Refused => return Ok(HttpResponse::Conflict().body(r#"{"code":"listing_full"}"#)),
    };
    Ok(HttpResponse::build(status).json(bid))
}

fn read_bid(request: &HttpRequest, listing_id: i32, mut amount: Decimal) -> Result<Bid> {
    let header = |name| anyhow::Ok(request.headers().get(name).context(name)?.to_str()?);
    amount.rescale(2);
    Ok(Bid {
        id: header("idempotency-key")?.parse()?,
        listing_id,
        wallet_id: header("authorization")?.trim_start_matches("Bearer ").parse()?,
        amount: amount.mantissa().try_into()?,
    })
}

/// Connections taken in turn. Unlike sqlx's pool, it spends no round trip on checking them.
struct Pool<C> {
    connections: Vec<Mutex<C>>,
    turn: Cell<usize>,
}

impl<C> Pool<C> {
    async fn open(size: usize, connect: impl AsyncFn() -> Result<C>) -> Result<Self> {
        let mut connections = Vec::new();
        for _ in 0..size {
            connections.push(Mutex::new(connect().await?));
        }
        let turn = Cell::new(0);
        Ok(Self { connections, turn })
    }

    async fn take(&self) -> MutexGuard<'_, C> {
        self.turn.set((self.turn.get() + 1) % self.connections.len());
        self.connections[self.turn.get()].lock().await
    }
}

async fn connect_redis(options: &Options) -> Result<MultiplexedConnection> {
    let address = options.redis_url.as_str().into_connection_info()?;
    let address = address.set_tcp_settings(TcpSettings::default().set_nodelay(true));
    let patient = AsyncConnectionConfig::new().set_response_timeout(None);
    Ok(redis::Client::open(address)?.get_multiplexed_async_connection_with_config(&patient).await?)
}

fn remaining_key(listing_id: i32) -> String {
    format!("remaining:{listing_id}")
}

/// The set of a listing's bid ids, by which a retry takes no more capacity.
fn bids_key(listing_id: i32) -> String {
    format!("bids:{listing_id}")
}

/// Puts what remains of each listing in Redis.
async fn stock(options: &Options) -> Result<()> {
    let listings: Vec<(i32, i64)> = sqlx::query_as("SELECT id, amount - raised FROM listings")
        .fetch_all(&mut store::connect(options).await?)
        .await?;
    let keys: Vec<_> =
        listings.into_iter().map(|(id, remaining)| (remaining_key(id), remaining)).collect();
    Ok(connect_redis(options).await?.mset(&keys).await?)
}

/// Gives back the capacity of a bid that Postgres refused.
async fn restock(redis: &MultiplexedConnection, bid: &Bid, outcome: Outcome) -> Result<()> {
    if matches!(outcome, Outcome::Refused) {
        let key = remaining_key(bid.listing_id);
        let _: i64 = redis.clone().incr(key, bid.amount).await?;
    }
    Ok(())
}
