//! Fullbook behind PgBouncer in session mode.

use std::{fs, net::Ipv4Addr, os::unix::fs::PermissionsExt, process::Command};

use fullbook::sandbox::{Folder, Process, find_program, free_port};
use nix::{sys::signal::Signal, unistd::Uid};
use serde_json::json;
use tokio::net::TcpStream;
use url::Url;

use crate::{
    faults::rig::NodeProcess,
    harness::{World, eventually, succeed},
};

/// Starts PgBouncer with its default settings, and returns the database's URL through it.
async fn start(folder: &Folder, database_url: &str) -> (Process, String) {
    let (mut url, port) = (Url::parse(database_url).unwrap(), free_port().unwrap());
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_file = users\nauth_type = plain\npool_mode = session\ndefault_pool_size = 40\n",
        url.port().unwrap()
    );
    fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
    let user = format!("\"{}\" \"{}\"\n", url.username(), url.password().unwrap());
    fs::write(folder.path().join("users"), user).unwrap();
    let mut command = Command::new(find_program("pgbouncer").unwrap());
    if Uid::effective().is_root() {
        // It refuses to run as root.
        command.args(["--user", "nobody"]);
        fs::set_permissions(folder.path(), fs::Permissions::from_mode(0o711)).unwrap();
    }
    let process = Process::spawn(command.arg("pgbouncer.ini"), folder, Signal::SIGKILL).unwrap();
    let connect = async || TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await.ok();
    eventually("PgBouncer listens", connect).await;
    url.set_port(Some(port)).unwrap();
    (process, url.into())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PgBouncer"]
async fn behind_pgbouncer_everything_works_and_the_time_limits_are_in_force() {
    let mut world = World::without_nodes().await;
    let folder = Folder::create("pgbouncer").unwrap();
    let (_pgbouncer, url) = start(&folder, &world.env[0].1).await;
    world.set("DATABASE_URL", url);
    succeed(&mut world.command(&["migrate"])).await;
    // Each session that inserts a party or a bid notes its own settings.
    world
        .execute(
            "CREATE TABLE seen (tablename text, settings text);
             CREATE FUNCTION note_settings() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                 INSERT INTO seen VALUES (TG_TABLE_NAME, concat_ws(' ', current_setting('statement_timeout'),
                     current_setting('idle_in_transaction_session_timeout'), current_setting('enable_seqscan')));
                 RETURN NULL;
             END $$;
             CREATE TRIGGER note AFTER INSERT ON parties EXECUTE FUNCTION note_settings();
             CREATE TRIGGER note AFTER INSERT ON bids EXECUTE FUNCTION note_settings()",
        )
        .await;

    let mut node = NodeProcess::start(&world, "all").await;
    let (listing, investor) = (node.listing(json!({})).await, node.investor("100").await);
    node.bid(&investor, &listing, "10").await.expect(201);
    // The new sessions get server connections on which the old ones had prepared statements.
    node.restart().await;
    eventually("a bid after the restart", async || {
        (node.bid(&investor, &listing, "10").key("again").await.status == 201).then_some(())
    })
    .await;
    assert_eq!(succeed(&mut world.command(&["export", "bids"])).await.lines().count(), 3);
    let seen = "SELECT string_agg(DISTINCT tablename || ' ' || settings, ', ') FROM seen";
    assert_eq!(world.select(seen).await, "bids 30s 10s off, parties 30s 10s on");

    // Only `lock_timeout` can end this request with a logged lock error.
    let mut lock = world.db().begin().await.unwrap();
    let hold = "SET LOCAL idle_in_transaction_session_timeout = 0; LOCK autoinvest_rules";
    sqlx::raw_sql(hold).execute(&mut *lock).await.unwrap();
    let rules = node.get(&format!("/v1/parties/{}/autoinvest", investor.id), &investor.token);
    rules.await.expect_problem(503, "unavailable");
    assert!(!node.logged("lock timeout").is_empty());
    lock.rollback().await.unwrap();
    drop(node);
    world.finish().await;
}
