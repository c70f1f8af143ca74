//! Banks' files through the real binary. Each sample shows one habit of real exports, and holds the
//! same three payments.

use std::{fs, process::Command};

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::World;

const SAMPLES: &str = "tests/it/statement_files/samples";
const REFERENCE: &str = "RF2012345678";

/// The samples that are ambiguous: what the refusal names, and the flags that settle it.
const AMBIGUOUS: [(&str, &str, &str); 6] = [
    (
        "balance-rows-in-spanish.csv",
        "SALDO ACTUAL",
        "--opening-row SaldoAnterior --closing-row SaldoActual",
    ),
    ("direction-in-other-words.csv", "\"Art\"", "--direction-column Art"),
    ("fee-column.csv", "\"Fee\"", "--fee-column Fee"),
    ("no-header.csv", "--amount-column", "--date-column 1 --amount-column 2 --reference-column 3"),
    ("signs-against-the-flag.csv", "a minus", "--signs reversed"),
    ("unsigned-amount-beside-two-sides.csv", "Outflow total", "--credit-column 4 --debit-column 5"),
];

/// The report, or the refusal. No server is set.
fn dry_run(path: &str, flags: &str) -> Result<Value, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_fullbook"));
    command.env_clear().args([
        "statements",
        "import",
        path,
        "--dry-run",
        "--json",
        "--currency",
        "EUR",
    ]);
    let output = command.args(flags.split_whitespace()).output().unwrap();
    match output.status.code() {
        Some(0) => Ok(serde_json::from_slice(&output.stdout).unwrap()),
        Some(1) => Err(String::from_utf8(output.stderr).unwrap()),
        _ => panic!("{path}: {output:?}"),
    }
}

#[track_caller]
fn assert_three_payments(path: &str, report: &Value) {
    let mut lines = report["lines"].as_array().unwrap().clone();
    lines.sort_by_key(|line| line["booked_on"].to_string());
    let found: Value =
        lines.iter().map(|line| json!([line["booked_on"], line["amount"]])).collect();
    let expected =
        json!([["2026-03-13", "120.00"], ["2026-03-16", "-7.50"], ["2026-03-17", "40.00"]]);
    assert_eq!(found, expected, "{path}");
    let has_reference = fs::read_to_string(path).unwrap().contains(&REFERENCE[..8]);
    assert_eq!(lines[0]["reference"].to_string().contains(REFERENCE), has_reference, "{path}");
}

#[test]
fn every_sample_is_read_right_or_refused_until_one_step_settles_it() {
    let samples: Vec<_> =
        fs::read_dir(SAMPLES).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(samples.len(), 21);
    for path in samples.iter().map(|path| path.to_str().unwrap()) {
        let Some((_, doubt, flags)) = AMBIGUOUS.iter().find(|(name, ..)| path.ends_with(name))
        else {
            assert_three_payments(path, &dry_run(path, "").expect(path));
            continue;
        };
        let refusal = dry_run(path, "").expect_err(path);
        assert!(refusal.contains(doubt) && refusal.contains("-7.50 EUR"), "{refusal}");
        let accept = &refusal[refusal.find("--accept").unwrap()..][.."--accept 12345678".len()];
        for flags in [accept, flags] {
            assert_three_payments(path, &dry_run(path, flags).expect(path));
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_account_keeps_an_accepted_layout_until_it_is_removed() {
    let world = World::start().await;
    let finance = &world.keys.finance;
    let upload = |query: &str, file: &str| {
        world.post(&format!("/v1/statements/import?{query}"), finance).body(file.to_owned())
    };
    let path = format!("{SAMPLES}/fee-column.csv");
    let march = fs::read_to_string(&path).unwrap();
    let april = march.replace("2026-03", "2026-04");

    let refusal = upload("", &march).await.expect_invalid("body");
    let proposal = &refusal["proposal"];
    assert_eq!(
        (&proposal["layout"]["fee_column"], &proposal["lines"][1]["amount"]),
        (&json!(["Fee"]), &json!("-7.50"))
    );
    let accept = format!("accept={}", proposal["accept"].as_str().unwrap());
    world
        .post(&format!("/v1/statements/preview?{accept}"), finance)
        .body(march.clone())
        .await
        .expect(200);
    upload("", &april).await.expect_invalid("body");
    upload(&accept, &march).await.expect(200);
    assert_eq!(upload("", &april).await.expect(200)["lines"][1]["amount"], "-7.50");
    let dry_run = world
        .command(&["statements", "import", &path, "--dry-run", "--json"])
        .output()
        .await
        .unwrap();
    assert_three_payments(&path, &serde_json::from_slice(&dry_run.stdout).unwrap());

    // Neither another currency's account nor a second account in this one has the layout.
    upload("", &april.replace("EUR", "USD")).await.expect_invalid("body");
    upload("account=First", &april).await.expect(200);
    let second = json!({"currency": "EUR", "number": "Second"});
    world.post("/v1/bank-accounts", finance).json(second).await.expect(201);
    assert!(upload("account=Second", &april).await.expect_invalid("body")["proposal"].is_object());

    // A change takes the place of the layout.
    let may = march.replace("2026-03", "2026-05");
    for query in ["account=First&text_column=Fee", "account=First"] {
        assert_eq!(upload(query, &may).await.expect(200)["lines"][1]["amount"], "-7.00");
    }
    upload("fee_colum=Fee", &may).await.expect_invalid("fee_colum");
    let layouts = world.get("/v1/statement-layouts", finance).await.expect(200);
    assert_eq!(layouts["data"].as_array().unwrap().len(), 1);
    let listed = world.command(&["statements", "layouts"]).output().await.unwrap().stdout;
    assert!(String::from_utf8(listed).unwrap().contains("--text-column Fee"));

    let id = layouts["data"][0]["id"].to_string();
    assert!(world.command(&["statements", "remove-layout", &id]).status().await.unwrap().success());
    world
        .request(Method::DELETE, &format!("/v1/statement-layouts/{id}"), finance)
        .await
        .expect(404);
    upload("account=First", &may).await.expect_invalid("body");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_without_a_header_is_explained_once_and_its_other_text_is_searched() {
    let world = World::start().await;
    let (finance, party) = (&world.keys.finance, world.party().await);
    let reference = world
        .get(&format!("/v1/parties/{}", party.id), &party.token)
        .await
        .string("payment_reference");
    for (day, layout) in [(13, "&date_column=1&amount_column=2&reference_column=3"), (14, "")] {
        let file = format!("2026-03-{day},120.00,Savings plan,{reference}");
        let upload = world.post(&format!("/v1/statements/import?currency=EUR{layout}"), finance);
        assert_eq!(upload.body(file).await.expect(200)["lines"][0]["outcome"], "credited");
    }
    let id = &world.get("/v1/statement-layouts", finance).await["data"][0]["id"];
    assert_eq!(&world.get(&format!("/v1/statement-layouts/{id}"), finance).await["id"], id);
    world
        .request(Method::DELETE, &format!("/v1/statement-layouts/{id}"), finance)
        .await
        .expect(204);
    assert_eq!(world.wallet(&party).await[0], "240.00");
    world.finish().await;
}
