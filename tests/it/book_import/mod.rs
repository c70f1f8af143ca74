//! `fullbook import`, through the real binary.

mod files;
mod reports;
mod running;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

use crate::harness::World;

const FILES: [&str; 4] = ["parties.csv", "loans.csv", "positions.csv", "payments.csv"];

/// In the order of `FILES`.
fn folder(contents: [impl AsRef<[u8]>; 4]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, content) in FILES.into_iter().zip(contents) {
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

fn sample() -> [String; 4] {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/book_import/sample");
    FILES.map(|name| fs::read_to_string(format!("{sample}/{name}")).unwrap())
}

/// The report. The command must exit with 1 if it is a refusal, and otherwise with 0.
async fn import(world: &World, folder: &TempDir, flags: &[&str]) -> Value {
    let mut command = world.command(&["import", "--json"]);
    let output = command.arg(folder.path()).args(flags).output().await.unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let report: Value = serde_json::from_slice(&output.stdout).expect(&errors);
    assert_eq!(output.status.code(), Some((report["outcome"] == "refused").into()), "{errors}");
    report
}

async fn id_of(world: &World, title: &str) -> String {
    world.select(&format!("SELECT id FROM finance.listings WHERE title = '{title}'")).await
}

async fn party_id(world: &World, external_id: &str) -> String {
    world
        .select(&format!("SELECT id FROM finance.parties WHERE external_id = '{external_id}'"))
        .await
}

fn faults(report: &Value) -> Vec<String> {
    let line = |it: &Value| {
        format!("{} {} {}", it["file"].as_str().unwrap(), it["row"], it["cause"].as_str().unwrap())
    };
    report["faults"].as_array().unwrap().iter().map(line).collect()
}
