//! A Postgres that is full, and one that has become a standby.

use std::{
    fs::{self, File},
    io::Write,
    net::Ipv4Addr,
    sync::{
        Arc,
        atomic::{AtomicU16, Ordering},
    },
};

use fullbook::sandbox::Postgres;
use serde_json::json;
use sqlx::{Connection, PgConnection};
use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    process::Command,
};

use crate::{
    faults::rig::{BINARY, NodeProcess, outage, world_on},
    harness::{Party, Request, World, eventually, servers, succeed},
};

async fn world(postgres: &Postgres) -> World {
    world_on(postgres, servers().redis.url(), servers().rabbitmq.url(), BINARY).await
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts a Postgres and five nodes"]
async fn five_default_nodes_take_bids_when_reads_have_used_up_a_default_postgres() {
    let mut postgres = Postgres::start().unwrap();
    let settings = postgres.server.folder().join("data/postgresql.auto.conf");
    writeln!(File::options().append(true).open(settings).unwrap(), "max_connections = 100")
        .unwrap();
    outage::restart(&mut postgres.server);
    let world = world(&postgres).await;
    let mut nodes = Vec::new();
    for _ in 0..5 {
        nodes.push(NodeProcess::start(&world, "all").await);
    }
    let advice = async || nodes[4].logged("Raise max_connections to").pop();
    assert!(eventually("advice on sizing", advice).await.to_string().contains("5 node(s)"));
    assert!(nodes[0].logged("max_connections").is_empty());
    let (listing, investor) = (nodes[0].listing(json!({})).await, nodes[0].investor("100").await);
    let mut observer = PgConnection::connect(&postgres.url()).await.unwrap();
    let mut open = async || -> i64 {
        let count = "SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL";
        sqlx::query_scalar(count).fetch_one(&mut observer).await.unwrap()
    };

    let reads = nodes.iter().cycle().take(500);
    Request::all(reads.map(|node| node.get("/v1/listings", &world.keys.operator))).await;
    let mut rest = Vec::new();
    while let Ok(connection) = PgConnection::connect(&postgres.url()).await {
        rest.push(connection);
    }
    for node in &nodes {
        let bid = node.bid(&investor, &listing, "10").await;
        assert!([201, 202].contains(&bid.status), "{}", bid.text);
    }

    drop(rest);
    // Only the pools for requests fall idle. A node's others hold 15 at most.
    eventually("idle connections go", async || (open().await <= 5 * 15 + 2).then_some(())).await;
    eventually("the bids settle", async || {
        (nodes[0].wallet(&investor).await == ["50.00", "50.00"]).then_some(())
    })
    .await;
    world.finish().await;
}

/// A port whose new connections go wherever `target` says, as with a DNS name. Old ones stay.
async fn moving_address(target: Arc<AtomicU16>) -> u16 {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let target = (Ipv4Addr::LOCALHOST, target.load(Ordering::Relaxed));
            tokio::spawn(async move {
                copy_bidirectional(&mut client, &mut TcpStream::connect(target).await?).await
            });
        }
    });
    port
}

async fn writes_work_again(node: &NodeProcess, investor: &Party, listing: &str) {
    node.reports(["up"; 3]).await;
    eventually("a bid is accepted", async || {
        (node.bid(investor, listing, "10").key("after").await.status == 201).then_some(())
    })
    .await;
    // More than the pool holds, so that a single connection to the standby would show.
    for reply in Request::all((0..30).map(|_| node.draft(investor, json!({})))).await {
        reply.expect(201);
    }
    node.investors(30, "1").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts two Postgres servers"]
async fn a_node_leaves_an_old_primary_that_has_come_back_as_a_standby() {
    let [mut old, mut new] = [(); 2].map(|()| Postgres::start().unwrap());
    let mut world = world(&old).await;
    let target = Arc::new(AtomicU16::new(old.port()));
    let port = moving_address(target.clone()).await;
    world
        .set("DATABASE_URL", old.url().replace(&format!(":{}/", old.port()), &format!(":{port}/")));
    let node = NodeProcess::start(&world, "all").await;
    let (listing, investor) = (node.listing(json!({})).await, node.investor("100").await);
    node.bid(&investor, &listing, "10").await.expect(201);

    // The new primary has all that the old one had when it failed.
    [old.pid(), new.pid()].into_iter().for_each(outage::kill);
    let [from, to] = [&old, &new].map(|postgres| postgres.server.folder().join("data"));
    let own_settings = fs::read(to.join("postgresql.auto.conf")).unwrap();
    fs::remove_dir_all(&to).unwrap();
    succeed(Command::new("cp").arg("-a").args([&from, &to])).await;
    fs::write(to.join("postgresql.auto.conf"), own_settings).unwrap();
    fs::remove_file(to.join("postmaster.pid")).unwrap();
    outage::restart(&mut new.server);
    fs::write(from.join("standby.signal"), "").unwrap();
    outage::restart(&mut old.server);

    eventually("the node names the cause", async || node.logged("is a standby").pop()).await;
    node.reports(["down", "up", "up"]).await;
    node.draft(&investor, json!({})).await.expect_problem(503, "unavailable");
    // `serve` refuses a standby, but a command that only reads can use one.
    let exported = async || world.command(&["export", "bids"]).output().await.unwrap().stdout;
    eventually("an export from the standby", async || {
        (String::from_utf8(exported().await).unwrap().lines().count() == 2).then_some(())
    })
    .await;

    target.store(new.port(), Ordering::Relaxed);
    writes_work_again(&node, &investor, &listing).await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "starts a Postgres"]
async fn a_node_gives_up_its_open_connections_to_a_primary_that_is_made_read_only() {
    let postgres = Postgres::start().unwrap();
    let world = world(&postgres).await;
    let node = NodeProcess::start(&world, "all").await;
    let (listing, investor) = (node.listing(json!({})).await, node.investor("100").await);
    let mut admin = PgConnection::connect(&postgres.url()).await.unwrap();
    let mut alter = async |statement: &'static str| {
        for sql in [statement, "SELECT pg_reload_conf()"] {
            sqlx::raw_sql(sql).execute(&mut admin).await.unwrap();
        }
    };

    alter("ALTER SYSTEM SET default_transaction_read_only = on").await;
    node.reports(["down", "up", "up"]).await;
    eventually("even reads are refused", async || {
        (node.get("/v1/me", &investor.token).await.status == 503).then_some(())
    })
    .await;
    alter("ALTER SYSTEM RESET default_transaction_read_only").await;
    writes_work_again(&node, &investor, &listing).await;
    world.finish().await;
}
