//! Books that were written under an earlier schema.

use fullbook::finance::books::totals;
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::csv;
use crate::harness::{World, eventually, servers};

/// The same books in a database that had only the migrations up to `version` when they were
/// written, and has been migrated since. It has no node yet.
async fn upgraded_copy(world: &World, version: i64) -> World {
    let (servers, name) = (servers(), format!("test_{:08x}", rand::random::<u32>()));
    world.execute(&format!("CREATE DATABASE {name}")).await;
    let url = servers.postgres.url_for(&name);
    let mut old = PgConnection::connect(&url).await.unwrap();
    sqlx::migrate!().run_to(version, &mut old).await.unwrap();

    let tables = "SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' AND tablename <> '_sqlx_migrations'";
    let mut script = "SET session_replication_role = replica;".to_owned();
    for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&mut old).await.unwrap() {
        let rows = format!("SELECT quote_nullable(json_agg(t)) FROM {table} t");
        script += &format!(
            "DELETE FROM {table}; INSERT INTO {table} OVERRIDING SYSTEM VALUE
             SELECT * FROM json_populate_recordset(NULL::{table}, {});",
            world.select(&rows).await
        );
    }
    script += "SELECT setval(oid, 20000000) FROM pg_class WHERE relkind = 'S'";
    sqlx::raw_sql(AssertSqlSafe(script)).execute(&mut old).await.unwrap();
    sqlx::migrate!().run(&mut old).await.unwrap();

    World::on(url, servers.redis.url(), servers.rabbitmq.url()).await
}

#[tokio::test(flavor = "multi_thread")]
async fn investments_and_statement_lines_from_before_their_indexes_are_still_found() {
    let world = World::start().await;
    world.busy_books().await;
    // So that the node has nothing left to write while the tables are copied one by one.
    totals::bring_up_to_date(world.context.clone()).await.unwrap();
    let mut upgraded = upgraded_copy(&world, 8).await;
    upgraded.add_node(&[]).await;

    let investor = world.select("SELECT min(investor_id) FROM finance.investments").await;
    for list in ["investments", "portfolio", "bids"] {
        let path = format!("/v1/parties/{investor}/{list}");
        let before = world.finance_get(&path).await;
        assert!(before["data"][0].is_object(), "{list}");
        assert_eq!(upgraded.finance_get(&path).await.body, before.body);
    }
    let line = ("7", "@who; =1+1");
    assert_eq!(upgraded.import(csv(&[line, line])).await, ["known", "unmatched"]);
    assert_eq!(upgraded.import(csv(&[line; 3])).await, ["known", "known", "unmatched"]);
    upgraded.finish().await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bid_that_waits_in_the_queue_during_the_migration_settles_after_it() {
    let world = World::start_with(&["--role=api"]).await;
    let (listing, investor) = (world.listing(json!({})).await, world.investor("100").await);
    let id = world.bid(&investor, &listing, "60").respond_async().await.expect(202).id();
    let mut upgraded = upgraded_copy(&world, 8).await;
    upgraded.set("FULLBOOK_NAMESPACE", world.context.settings.namespace.to_string());
    world.finish().await;

    upgraded.add_node(&[]).await;
    let show = || upgraded.get(&format!("/v1/bids/{id}"), &investor.token);
    eventually("it settles", async || (show().await["status"] == "accepted").then_some(())).await;
    assert_eq!(upgraded.wallet(&investor).await, ["40.00", "60.00"]);
    upgraded.finish().await;
}
