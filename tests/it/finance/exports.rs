use std::{
    collections::BTreeSet,
    process::{Command, Stdio},
    time::Duration,
};

use chrono::TimeDelta;
use fullbook::sandbox::free_port;
use sqlx::AssertSqlSafe;

use crate::harness::{Client, World, eventually};

async fn views(world: &World) -> Vec<String> {
    sqlx::query_scalar("SELECT viewname::text FROM pg_views WHERE schemaname = 'finance'")
        .fetch_all(world.db())
        .await
        .unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn every_view_is_exported_whole_and_no_text_is_a_formula() {
    let world = World::start().await;
    // It adds a row to a view, which must not happen between an export and its count.
    let runs = "SELECT count(*) FROM reconciliations";
    eventually("the daily run", async || (world.select(runs).await != "0").then_some(())).await;
    world.busy_books().await;
    let mut cells = BTreeSet::new();
    for view in views(&world).await {
        let text = world.finance_get(&format!("/v1/exports/{view}")).await.text;
        let rows: Vec<_> =
            csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap).collect();
        assert_eq!(
            rows.len().to_string(),
            world.select(&format!("SELECT count(*) FROM finance.{view}")).await,
            "{view}"
        );
        cells.extend(rows.iter().flatten().map(String::from));
    }
    assert!(
        ["'=HYPERLINK(\"x\")", "'@who;' =1+1", "-500.00"].iter().all(|cell| cells.contains(*cell))
    );
    assert!(!cells.iter().any(|cell| cell.starts_with(['=', '@', '+'])));

    let printed = world.command(&["export", "bids"]).output().await.unwrap().stdout;
    assert_eq!(
        String::from_utf8(printed).unwrap(),
        world.finance_get("/v1/exports/bids").await.text
    );
    world.get("/v1/exports/api_keys", &world.keys.finance).await.expect_problem(404, "not_found");
    world
        .get("/v1/exports/wallets?from=2026-01-01", &world.keys.finance)
        .await
        .expect_invalid("from");
    world.get("/v1/exports/bids", &world.keys.operator).await.expect_problem(403, "forbidden");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_read_only_role_reads_the_finance_views_and_nothing_else() {
    let world = World::start().await;
    let party = world.investor("10").await;
    let as_role = async |sql: String| {
        let mut tx = world.db().begin().await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("SET LOCAL ROLE fullbook_finance; {sql}")))
            .execute(&mut *tx)
            .await
    };
    for view in views(&world).await {
        as_role(format!("SELECT * FROM finance.{view}")).await.unwrap();
    }
    for sql in [
        "SELECT * FROM api_keys",
        "UPDATE finance.parties SET name = 'x'",
        "CREATE TABLE finance.mine ()",
    ] {
        assert!(
            as_role(sql.into()).await.unwrap_err().to_string().contains("permission denied"),
            "{sql}"
        );
    }
    let other_rights = "SELECT count(*) FROM pg_class WHERE relkind IN ('r', 'v') AND relnamespace = 'public'::regnamespace
        AND has_table_privilege('fullbook_finance', oid, 'SELECT, INSERT, UPDATE, DELETE')";
    assert_eq!(world.select(other_rights).await, "0");
    assert_eq!(
        world.select("SELECT payment_reference FROM finance.parties").await,
        world.reference_of(&party).await
    );
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs hledger"]
async fn hledger_accepts_the_journal_and_finds_our_balances() {
    let world = World::start().await;
    world.busy_books().await;
    world.context.clock.advance(TimeDelta::days(1));
    world.deposit(&world.party().await, "1500", "JPY").await.expect(201);
    let ours: Vec<(String, String, String)> = sqlx::query_as(
        "SELECT account, currency, amount::text FROM (
             SELECT 'party:' || party_id || ':available', currency, available FROM finance.wallets
             UNION ALL SELECT 'party:' || party_id || ':held', currency, held FROM finance.wallets
             UNION ALL SELECT 'party:' || party_id || ':debt', currency, -amount FROM finance.debts
             UNION ALL SELECT 'platform:bank', currency, -held FROM finance.client_money
             UNION ALL SELECT 'platform:fees', currency, fees FROM finance.client_money
             UNION ALL SELECT 'platform:payouts', currency, payouts_in_transit FROM finance.client_money
             UNION ALL SELECT 'platform:unmatched', currency, unmatched FROM finance.client_money
         ) AS b (account, currency, amount) WHERE amount <> 0",
    )
    .fetch_all(world.db())
    .await
    .unwrap();

    for period in [String::new(), format!("?from={}", world.context.today())] {
        let journal = tempfile::Builder::new().suffix(".journal").tempfile().unwrap();
        std::fs::write(
            &journal,
            world.finance_get(&format!("/v1/exports/journal{period}")).await.text,
        )
        .unwrap();
        let hledger = |args: &[&str]| {
            let output =
                Command::new("hledger").arg("-f").arg(journal.path()).args(args).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            output.stdout
        };
        hledger(&["check", "ordereddates"]);
        let balances = hledger(&["balance", "--no-total", "--layout=bare", "--output-format=csv"]);
        let theirs: BTreeSet<(String, String, String)> = csv::Reader::from_reader(&balances[..])
            .into_deserialize()
            .map(Result::unwrap)
            .collect();
        assert_eq!(theirs, ours.iter().cloned().collect());
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits 30 seconds for the readers to be dropped"]
async fn readers_that_stall_lose_their_exports_and_free_their_snapshots_and_slots() {
    // In a process of its own, because all nodes of one process share the slots.
    let world = World::without_nodes().await;
    let listen = format!("127.0.0.1:{}", free_port().unwrap());
    let _serve =
        world.command(&["serve", "--listen", &listen]).stderr(Stdio::null()).spawn().unwrap();
    let (node, key) =
        (Client::new(format!("http://{listen}"), world.keys.clone()), &world.keys.finance);
    let small = || node.get("/v1/exports/wallets", key);
    eventually("the node answers", async || small().try_send().await.ok()).await;

    // 100 MB, which no buffer on the way can hold.
    world.execute("CREATE VIEW finance.large AS SELECT n, repeat('x', 1000) FROM generate_series(1, 100000) n").await;
    let mut downloads = Vec::new();
    for _slot in 0..4 {
        let request = reqwest::Client::new().get(format!("http://{listen}/v1/exports/large"));
        downloads.push(request.bearer_auth(key).send().await.unwrap().error_for_status().unwrap());
    }
    let mut command = world.command(&["export", "large"]);
    let command = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    small().await.expect_problem(503, "unavailable");
    let running = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'COPY%'";
    eventually("the exports run", async || (world.select(running).await == "5").then_some(()))
        .await;

    tokio::time::sleep(Duration::from_secs(30)).await;
    eventually("the exports end", async || (world.select(running).await == "0").then_some(()))
        .await;
    small().await.expect(200);
    for download in downloads {
        assert!(download.bytes().await.is_err(), "a part must not look like the whole");
    }
    let output = command.wait_with_output().await.unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("the export is incomplete"));
    world.finish().await;
}
