//! What those who run Fullbook rely on: metrics, alerts, logs and the rotation of secrets.

use std::process::Stdio;

use fullbook::sandbox::{find_program, free_port};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use crate::harness::{Client, Receiver, TOKEN_SECRET, World, eventually, succeed};

const ALERTS: &str = include_str!("../../ops/alerts.yml");
const MANUAL: &str = include_str!("../../docs/operations.md");
const WITH_METRICS: &[&str] = &["--metrics-listen=127.0.0.1:0"];

async fn scrape(world: &World) -> String {
    let url = format!("http://{}/metrics", world.nodes[0].metrics_address().unwrap());
    world.http.get(url).send().await.unwrap().text().await.unwrap()
}

fn metric_names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("fullbook_"))
}

#[tokio::test]
async fn metrics_are_on_their_own_port_and_hold_all_that_the_alerts_and_the_manual_name() {
    let mut world = World::start().await;
    world.post("/v1/activities/payouts/pause", &world.keys.operator).await.expect(200);
    let (investor, listing) = (world.investor("100").await, world.listing(json!({})).await);
    let stored = "SELECT count(*) FROM reconciliations";
    eventually("a run", async || (world.select(stored).await == "1").then_some(())).await;
    world
        .execute(
            "INSERT INTO reconciliations (id, ran_at, clean, break_count, report)
             VALUES (gen_random_uuid(), '2100-01-01Z', false, 3, '{}')",
        )
        .await;
    world.nodes.pop().unwrap().stop().await.unwrap();

    let node = world.add_node(WITH_METRICS).await;
    let bid = node.bid(&investor, &listing, "10").await.expect(201).id();
    node.bid(&investor, &listing, "500").await.expect(422);
    node.cancel_bid(&investor, &bid).await.expect(200);
    node.get("/metrics", "").await.expect(404);
    for line in [
        r#"fullbook_bids_total{outcome="accepted"} 1"#,
        r#"fullbook_bids_total{outcome="insufficient_funds"} 1"#,
        r#"fullbook_bids_total{outcome="settlement_failed"} 0"#,
        r#"fullbook_stage_seconds_count{stage="relay"} 1"#,
        r#"fullbook_paused{activity="payouts"} 1"#,
        r#"fullbook_server_up{server="redis"} 1"#,
        "fullbook_group_size_count 1",
        "fullbook_restocks_total 1",
        "fullbook_breaks 3",
        "fullbook_reconciled_timestamp_seconds 4102444800",
    ] {
        eventually(line, async || scrape(&world).await.contains(line).then_some(())).await;
    }
    let scraped = scrape(&world).await;
    for name in metric_names(ALERTS).chain(metric_names(MANUAL)) {
        assert!(metric_names(&scraped).any(|served| served == name), "{name}");
    }
    world.finish().await;
}

#[test]
fn each_alert_has_its_entry_in_the_runbook() {
    let alerts: Vec<_> = ALERTS.lines().filter_map(|line| line.split("- alert: ").nth(1)).collect();
    let entries: Vec<_> = MANUAL.lines().filter_map(|line| line.strip_prefix("### ")).collect();
    assert_eq!(alerts, entries);
}

#[tokio::test]
#[ignore = "needs promtool"]
async fn promtool_accepts_the_alert_rules_and_they_fire_when_they_should() {
    for args in [["check", "rules", "ops/alerts.yml"], ["test", "rules", "tests/alerts.yml"]] {
        succeed(tokio::process::Command::new(find_program("promtool").unwrap()).args(args)).await;
    }
}

#[tokio::test]
async fn the_token_secret_rotates_node_by_node_and_no_token_fails() {
    const NEW: &str = "another secret of thirty-two bytes or more";
    let mut world = World::start().await;
    let party = world.party().await;
    let mut nodes = vec![Client::clone(&world)];
    for (signs, also) in [(TOKEN_SECRET, NEW), (NEW, TOKEN_SECRET), (NEW, NEW)] {
        let flags = ["--role=api", "--token-secret", signs, "--token-secret-also", also];
        nodes.push(world.add_node(&flags).await);
    }

    let path = format!("/v1/parties/{}", party.id);
    for pair in nodes[..3].windows(2) {
        pair[0].get(&path, &pair[1].token(&party.id).await).await.expect(200);
        pair[1].get(&path, &pair[0].token(&party.id).await).await.expect(200);
    }
    nodes[3].get(&path, &nodes[2].token(&party.id).await).await.expect(200);
    nodes[3].get(&path, &party.token).await.expect_problem(401, "unauthenticated");
    world.finish().await;
}

#[tokio::test]
async fn even_the_most_talkative_log_is_json_with_request_ids_and_holds_no_secret() {
    let world = World::without_nodes().await;
    let listen = format!("127.0.0.1:{}", free_port().unwrap());
    let mut serve = world.command(&["serve", "--listen", &listen, "--webhooks-allow-private"]);
    let mut serve = serve.env("FULLBOOK_LOG", "trace").stderr(Stdio::piped()).spawn().unwrap();
    let mut stderr = serve.stderr.take().unwrap();
    let log = tokio::spawn(async move {
        let mut log = String::new();
        stderr.read_to_string(&mut log).await.map(|_| log)
    });
    let node = Client::new(format!("http://{listen}"), world.keys.clone());
    let ready =
        async || node.get("/readyz", "").try_send().await.ok().filter(|it| it.status == 200);
    eventually("the node is ready", ready).await;

    let receiver = Receiver::start(500);
    let url = format!("{}?key=in-the-query", receiver.url);
    let hook = node.post("/v1/webhooks", &node.keys.operator).json(json!({"url": url})).await;
    let (investor, listing) = (node.investor("100").await, node.listing(json!({})).await);
    let bid = node.bid(&investor, &listing, "10").await.expect(201);
    node.get(&format!("/v1/listings?token={}", investor.token), &investor.token).await.expect(422);
    receiver.request(1).await;
    serve.kill().await.unwrap();

    let log = log.await.unwrap().unwrap();
    let passwords = (world.env.iter())
        .filter_map(|(_, value)| Some(value.parse::<url::Url>().ok()?.password()?.to_owned()));
    let mut secrets: Vec<_> = passwords.collect();
    assert_eq!(secrets.len(), 3);
    let keys = world.keys.clone();
    secrets.extend([keys.operator, keys.finance, keys.signin, investor.token]);
    secrets.extend([hook.string("secret"), TOKEN_SECRET.into(), "in-the-query".into()]);
    for secret in secrets {
        let as_bytes = format!("{:?}", secret.as_bytes()).replace(['[', ']'], "");
        assert_eq!(
            log.lines().find(|line| line.contains(&secret) || line.contains(&as_bytes)),
            None
        );
    }
    let mut lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let of_bid = lines.find(|line| line["request_id"] == bid.header("x-request-id"));
    assert_eq!(of_bid.unwrap()["status"], 201);
    world.finish().await;
}

#[tokio::test]
async fn completions_name_the_commands_and_need_no_settings() {
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_fullbook"));
    assert!(succeed(command.env_clear().args(["completions", "bash"])).await.contains("reconcile"));
}
