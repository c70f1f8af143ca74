//! Banks' files through the real binary. Each sample shows one habit of real exports, and holds the
//! same three payments.

use std::{fs, process::Command};

use serde_json::{Value, json};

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
