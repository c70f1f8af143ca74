//! Requests that wait for a lock leave the pool to the others.

use futures_util::future::join_all;
use serde_json::json;
use sqlx::{Postgres, Transaction};

use super::waiting_for_locks;
use crate::harness::{Request, World};

async fn hold(world: &World, lock: &'static str) -> Transaction<'static, Postgres> {
    let mut tx = world.db().begin().await.unwrap();
    sqlx::raw_sql(lock).execute(&mut *tx).await.unwrap();
    tx
}

/// Sends `requests` while the lock is held. Only `connections` of them may reach Postgres.
async fn wait_beside_readers(
    world: &World,
    lock: Transaction<'static, Postgres>,
    requests: Vec<Request>,
    connections: usize,
) {
    let reader = world.party().await;
    let waiting = tokio::spawn(Request::all(requests));
    waiting_for_locks(world, connections).await;
    for read in Request::all((0..40).map(|_| world.get("/v1/me", &reader.token))).await {
        read.expect(200);
    }
    waiting_for_locks(world, connections).await;
    lock.rollback().await.unwrap();
    for reply in waiting.await.unwrap() {
        reply.expect(201);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn deposits_that_wait_for_an_import_hold_two_connections() {
    let world = World::start_with(&["--role=api"]).await;
    let party = world.party().await;
    let import = "SELECT pg_advisory_xact_lock('statement_lines'::regclass::int, 0)";
    let deposits = (0..30).map(|_| world.deposit(&party, "1", "EUR")).collect();
    wait_beside_readers(&world, hold(&world, import).await, deposits, 2).await;
    assert_eq!(world.wallet(&party).await[0], "30.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn repayments_of_many_loans_that_wait_for_wallets_hold_half_of_the_pool() {
    let mut world = World::start_with(&["--role=api"]).await;
    world.add_node(&["--role=worker"]).await;
    let loans = join_all((0..15).map(|_| world.loan(json!({}), json!({}), &["1000"]))).await;
    world.nodes.pop().unwrap().stop().await.unwrap();
    let repayments = loans.iter().map(|loan| world.pay(loan, "repayments", "10")).collect();
    let lock = hold(&world, "SELECT FROM wallets FOR UPDATE").await;
    wait_beside_readers(&world, lock, repayments, 5).await;
    world.finish().await;
}
