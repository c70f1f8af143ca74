//! `/healthz` and `/readyz`. A server's outage shows in the body only: it must not take every node
//! out of a load balancer.

use std::{sync::Arc, time::Duration};

use actix_web::{HttpResponse, get, web::Data};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::time::{Instant, sleep, timeout};
use utoipa::ToSchema;

use crate::{
    bids::Bids,
    infra::{
        Context, Outage, Tasks, postgres,
        redis::{Redis, UnfitRedis},
        schema::{self, WrongSchema},
        time,
    },
    web::{Code, Problem, Routes},
};

const PROBE_EVERY: Duration = Duration::from_secs(1);
/// Postgres counts as unreachable if it does not answer a probe in this time.
const PROBE_TIME_LIMIT: Duration = Duration::from_secs(5);
const START_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub struct Health(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    started: bool,
    postgres: bool,
    redis: bool,
    /// Why a server that answers cannot be used.
    unfit: Option<String>,
}

impl Health {
    pub fn spawn(tasks: &Tasks, context: &Context, redis: &Redis) -> Self {
        let health = Self::default();
        tasks
            .spawn("probe Postgres", health.clone().probe_postgres(context.clone(), tasks.clone()));
        tasks.spawn("probe Redis", health.clone().probe_redis(redis.clone(), context.clone()));
        health
    }

    /// Has a connection of its own, so that a busy pool does not look like an outage.
    async fn probe_postgres(self, context: Context, tasks: Tasks) {
        let mut outage = Outage::new("probe Postgres");
        let mut connection = None;
        loop {
            let probe = async {
                let options = context.settings.database_url.options();
                let mut db = match connection.take() {
                    Some(db) => db,
                    None => postgres::connect(options.clone()).await?,
                };
                let ask = async {
                    let wrong_schema = schema::check(&mut db).await?;
                    options.refuse_standby(&mut db).await?;
                    anyhow::Ok(wrong_schema)
                };
                // Silence means that the other connections may be dead too.
                let answer = timeout(PROBE_TIME_LIMIT, ask).await;
                let wrong_schema = answer.inspect_err(|_| tasks.interrupt_attempts())??;
                connection = Some(db);
                if wrong_schema.is_none() {
                    // A node is not up until its clock is set.
                    time::ensure_current(&context, PROBE_EVERY).await?;
                }
                Ok(wrong_schema)
            };
            let probed: anyhow::Result<Option<WrongSchema>> = probe.await;
            outage.note(&probed);
            self.0.lock().postgres = matches!(probed, Ok(None));
            if let Ok(Some(wrong)) = probed {
                self.0.lock().unfit = Some(wrong.to_string());
                if let WrongSchema::TooNew(_) = wrong {
                    // The end of this task stops the node.
                    return tracing::error!("{wrong}");
                }
            }
            sleep(PROBE_EVERY).await;
        }
    }

    /// It also asks the sentinels each time, which is how the node follows a failover.
    async fn probe_redis(self, redis: Redis, context: Context) {
        let (mut link, mut outage) = (redis.link(), Outage::new("probe Redis"));
        let mut has_permissions = false;
        loop {
            // With the sentinels away, the primary that they last named may still do.
            let _ = redis.locate().await;
            let check = async {
                if !has_permissions {
                    redis.check_permissions(&context.settings.namespace).await?;
                    has_permissions = true;
                }
                link.connection().await?.check().await
            };
            let checked = check.await;
            outage.note(&checked);
            self.0.lock().redis = checked.is_ok();
            if let Some(unfit) = checked.err().and_then(|error| error.downcast::<UnfitRedis>().ok())
            {
                self.0.lock().unfit = Some(unfit.to_string());
            }
            sleep(PROBE_EVERY).await;
        }
    }

    pub async fn await_start(&self, bids: &Bids) -> anyhow::Result<()> {
        let deadline = Instant::now() + START_WAIT;
        while !self.0.lock().started {
            sleep(Duration::from_millis(10)).await;
            let mut state = self.0.lock();
            if let Some(unfit) = state.unfit.take() {
                anyhow::bail!(unfit);
            }
            let are_all_up = state.postgres && state.redis && bids.broker_is_up();
            state.started = (bids.owns_servers()? && are_all_up) || Instant::now() > deadline;
        }
        Ok(())
    }

    pub fn servers(&self, bids: &Bids) -> Readiness {
        let state = self.0.lock();
        let [postgres, redis, rabbitmq] = [state.postgres, state.redis, bids.broker_is_up()]
            .map(|up| if up { ServerState::Up } else { ServerState::Down });
        Readiness { postgres, redis, rabbitmq }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Readiness {
    pub postgres: ServerState,
    pub redis: ServerState,
    pub rabbitmq: ServerState,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ServerState {
    Up,
    Down,
}

pub fn routes(routes: &mut Routes) {
    routes.service(healthz).service(readyz);
}

/// Whether the process lives
#[utoipa::path(tag = "Health", responses((status = 200, body = Object)))]
#[get("/healthz")]
async fn healthz() -> HttpResponse {
    HttpResponse::Ok().json(serde_json::json!({"status": "alive"}))
}

/// Whether the node has started and is not draining, and the state of each server
#[utoipa::path(tag = "Health", responses((status = 200, body = Readiness)))]
#[get("/readyz")]
async fn readyz(
    health: Data<Health>,
    bids: Data<Bids>,
    tasks: Data<Tasks>,
) -> Result<HttpResponse, Problem> {
    if !health.0.lock().started || tasks.draining().is_cancelled() {
        return Err(Problem::new(Code::Unavailable, "This node is starting or draining."));
    }
    Ok(HttpResponse::Ok().json(health.servers(&bids)))
}
