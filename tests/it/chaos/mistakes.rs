//! Faults in which nothing dies: an operator's mistake, a full server, a greedy caller.

use std::{fs, time::Duration};

use chrono::{TimeDelta, Utc};
use futures_util::future::join_all;
use itertools::Itertools;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::time::{sleep, timeout};

use super::{market::Investor, stage::Stage};
use crate::faults::rig::{NodeProcess, outage, refusal_to_serve};

/// Requests that the greedy caller keeps open on each node.
const GREEDY_REQUESTS: usize = 32;

pub async fn start_a_copy(stage: &Stage) {
    let said = refusal_to_serve(&stage.world, &[("DATABASE_URL", &stage.copy_url)]).await;
    assert!(said.contains("nodes of another database"), "{said}");
}

pub async fn restart_with(
    node: &mut NodeProcess,
    env: impl IntoIterator<Item = (&str, String)>,
    length: Duration,
) {
    assert!(node.terminate().await.success());
    node.command.envs(env);
    node.restart().await;
    sleep(length).await;
}

pub async fn close_a_day_in_another_zone(node: &mut NodeProcess, length: Duration) {
    restart_with(node, [("FULLBOOK_TIME_ZONE", "Asia/Tokyo".into())], length).await;
    let yesterday = (Utc::now() - TimeDelta::days(1)).date_naive();
    node.post(&format!("/v1/days/{yesterday}/close"), &node.keys.finance).await.expect(200);
}

pub async fn fill_redis(stage: &Stage, length: Duration) {
    let primary = &stage.redis.servers[stage.redis.settled().await];
    outage::set_full(primary, true);
    sleep(length).await;
    outage::set_full(primary, false);
}

/// As `timeout` in Redis and `idle_session_timeout` in Postgres would, but also between two uses
/// that are close together.
pub async fn close_idle_connections(stage: &Stage) {
    let primary = &stage.redis.servers[stage.redis.settled().await];
    outage::ask::<()>(primary, &["CLIENT", "KILL", "TYPE", "normal"]).unwrap();
    let idle = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                WHERE application_name = 'fullbook' AND state = 'idle'";
    run(&mut superuser(stage).await, idle).await;
}

pub async fn raise_memory_alarm(stage: &Stage, length: Duration) {
    outage::set_memory_alarm(&stage.rabbitmq, true);
    sleep(length).await;
    outage::set_memory_alarm(&stage.rabbitmq, false);
}

pub async fn lock_wallet(stage: &Stage, investor: &Investor, length: Duration) {
    let (mut db, party) = (superuser(stage).await, investor.id.number());
    run(&mut db, &format!("BEGIN; SELECT FROM wallets WHERE party_id = {party} FOR UPDATE")).await;
    sleep(length).await;
    run(&mut db, "COMMIT").await;
}

/// One party reads its bids through every node, as fast as it is answered.
pub async fn flood_with_reads(stage: &Stage, investor: &Investor, length: Duration) {
    let path = format!("/v1/parties/{}/bids?limit=100", investor.id);
    let readers =
        stage.nodes.iter().cartesian_product(0..GREEDY_REQUESTS).map(async |(node, _)| {
            loop {
                if let Ok(reply) = node.get(&path, &investor.token).try_send().await {
                    assert!([200, 429, 503].contains(&reply.status), "{}", reply.text);
                }
            }
        });
    let _ = timeout(length, join_all(readers)).await;
}

pub async fn make_postgres_read_only(stage: &Stage, length: Duration) {
    let mut db = superuser(stage).await;
    for (value, pause) in [("on", length), ("off", Duration::ZERO)] {
        run(&mut db, &format!("ALTER SYSTEM SET default_transaction_read_only = {value}")).await;
        run(&mut db, "SELECT pg_reload_conf()").await;
        sleep(pause).await;
    }
}

pub async fn restart_postgres_as_standby(stage: &mut Stage, length: Duration) {
    outage::kill(stage.postgres.pid());
    fs::write(stage.postgres.server.folder().join("data/standby.signal"), "").unwrap();
    outage::restart(&mut stage.postgres.server);
    sleep(length).await;
    run(&mut superuser(stage).await, "SELECT pg_promote()").await;
}

async fn superuser(stage: &Stage) -> PgConnection {
    PgConnection::connect(&stage.postgres.url()).await.unwrap()
}

async fn run(db: &mut PgConnection, sql: &str) {
    sqlx::raw_sql(AssertSqlSafe(sql.to_owned())).execute(db).await.unwrap();
}
