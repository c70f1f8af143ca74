//! `fullbook demo`, as a newcomer runs it.

use std::{path::Path, process::Stdio};

use itertools::Itertools;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::harness::eventually;

/// The demo, with its temporary files in `folder`, and settings about that it must not heed.
fn demo(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fullbook"));
    command.args(["demo", "--investors", "200"]).env("TMPDIR", folder).kill_on_drop(true);
    command.env("FULLBOOK_ROLE", "worker").env("FULLBOOK_REDIS_SENTINELS", "not a URL");
    command
}

fn is_empty(folder: &TempDir) -> bool {
    folder.path().read_dir().unwrap().next().is_none()
}

#[tokio::test]
#[ignore = "starts servers of its own"]
async fn the_demo_fills_a_listing_repays_it_reconciles_and_leaves_nothing() {
    let folder = TempDir::new().unwrap();
    let output = demo(folder.path()).output().await.unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    for line in
        ["800  bids", "refused: listing_full", "50000.00 EUR raised", "is repaid", ": clean."]
    {
        assert!(printed.contains(line), "no {line:?} in:\n{printed}");
    }
    assert!(is_empty(&folder));
}

#[tokio::test]
#[ignore = "starts servers of its own, and needs curl"]
async fn a_kept_demo_has_loans_of_each_standing_takes_the_requests_that_it_prints_and_cleans_up_after_ctrl_c()
 {
    let folder = TempDir::new().unwrap();
    let mut demo = demo(folder.path()).arg("--keep").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(demo.stdout.take().unwrap()).lines();
    let mut curls = Vec::new();
    while curls.len() < 2 {
        let line = lines.next_line().await.unwrap().expect("the demo prints two curl lines");
        curls.extend(Some(line).filter(|line| line.trim_start().starts_with("curl ")));
    }
    let run = async |curl: &str| {
        let answer =
            Command::new("sh").args(["-c", curl]).env("no_proxy", "*").output().await.unwrap();
        serde_json::from_slice::<serde_json::Value>(&answer.stdout).unwrap()
    };
    let bid = run(&curls[0]).await;
    assert_eq!([&bid["status"], &bid["amount"]], ["accepted", "250.00"], "{bid}");

    let (as_operator, _) = curls[1].split_once(" -d ").unwrap();
    let loans = run(&as_operator.replace("/sandbox/clock", "/loans")).await;
    assert_eq!(
        [0, 1, 2].map(|index| &loans["data"][index]["standing"]),
        ["defaulted", "late", "current"],
        "{loans}"
    );
    let address = as_operator.split(['/', ' ']).find(|part| part.starts_with("127.")).unwrap();
    let as_visitor = async |user: &str, route: &str| {
        let signed_in = run(&format!("curl -X POST http://{address}/example/token/{user}")).await;
        let token = signed_in["token"].as_str().unwrap();
        let curl = format!("curl -H 'Authorization: Bearer {token}' http://{address}/v1");
        let me = run(&format!("{curl}/me")).await;
        run(&format!("{curl}/{}", route.replace("ME", me["id"].as_str().unwrap()))).await["data"]
            .take()
    };
    let lent = as_visitor("investor", "parties/ME/investments").await;
    let standings = lent.as_array().unwrap().iter().map(|loan| loan["standing"].as_str().unwrap());
    assert_eq!(standings.sorted().collect_vec(), ["current", "current", "current", "late"]);
    let borrowed = as_visitor("borrower", "listings?borrower_id=ME").await;
    assert_eq!([&borrowed[0]["status"], &borrowed[1]["status"]], ["open", "repaying"]);

    let moved = run(&curls[1]).await;
    assert!(moved["now"].is_string(), "{moved}");

    assert!(!is_empty(&folder));
    kill(Pid::from_raw(demo.id().unwrap() as i32), Signal::SIGINT).unwrap();
    demo.wait().await.unwrap();
    eventually("the servers are gone", async || is_empty(&folder).then_some(())).await;
}
