//! A withdrawal that the bank sends back reaches its wallet once, and is never a deposit.

use chrono::{TimeDelta, Utc};
use serde_json::json;

use super::mt940;
use crate::harness::{Party, Request, World};

/// A party whose 300.00 a statement has shown, and its withdrawal of 120.00.
async fn withdrawing(world: &World) -> (Party, String, String) {
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    world.import(today(1, 0, &[(300, &reference)])).await;
    let withdrawal = world.withdrawal(&party, "120").await;
    (party, reference, withdrawal)
}

fn today(number: u32, opening: i64, lines: &[(i64, &str)]) -> String {
    mt940(number, &Utc::now().format("%y%m%d").to_string(), opening, lines)
}

/// The bank marks the 120.00 that comes in as a return, with its transaction code 159.
fn marked(file: String) -> String {
    file.replace("C120,NTRFNONREF\n:86:", "C120,NTRFNONREF\n:86:159?00GUTSCHRIFT?20")
}

/// A camt.053 statement in which 120.00 goes out and comes back, with these marks on its way back.
fn camt(reference: &str, in_entry: &str, in_details: &str) -> String {
    let day = Utc::now().date_naive();
    let balance = |code| {
        format!(
            r#"<Bal><Tp><CdOrPrtry><Cd>{code}</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">300</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>{day}</Dt></Dt></Bal>"#
        )
    };
    let entry = |side, in_entry, in_details| {
        format!(
            r#"<Ntry><Amt Ccy="EUR">120</Amt><CdtDbtInd>{side}</CdtDbtInd><Sts>BOOK</Sts><BookgDt><Dt>{day}</Dt></BookgDt>{in_entry}
               <NtryDtls><TxDtls><RmtInf><Ustrd>{reference}</Ustrd></RmtInf>{in_details}</TxDtls></NtryDtls></Ntry>"#
        )
    };
    let parts = [
        balance("OPBD"),
        balance("CLBD"),
        entry("DBIT", "", ""),
        entry("CRDT", in_entry, in_details),
    ];
    format!(
        "<Document><BkToCstmrStmt><Stmt><Id>2</Id><Acct><Id><IBAN>DE02100200300001234567</IBAN></Id></Acct>{}</Stmt></BkToCstmrStmt></Document>",
        parts.concat()
    )
}

async fn mark(world: &World, withdrawal: &str, action: &str) {
    let path = format!("/v1/withdrawals/{withdrawal}/{action}");
    world.finance_post(&path, json!({"reason": "The bank says so"})).await.expect(200);
}

async fn assert_is_back_once(world: &World, party: &Party) {
    assert_eq!(world.wallet(party).await[0], "300.00");
    assert_eq!(world.select("SELECT count(*) FROM finance.deposits").await, "1");
    assert_eq!(world.select("SELECT status FROM finance.withdrawals").await, "failed");
    assert_eq!(world.in_transit().await, "null");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_marked_return_fails_its_withdrawal_whatever_finance_did_before_or_does_after() {
    for before in [None, Some("pay"), Some("fail")] {
        let world = World::start().await;
        let (party, reference, withdrawal) = withdrawing(&world).await;
        if let Some(action) = before {
            mark(&world, &withdrawal, action).await;
        }
        let file = marked(today(2, 300, &[(120, &reference), (-120, &reference)]));
        assert_eq!(world.import_by_command(&file).await.unwrap(), ["matched"; 2], "{before:?}");
        mark(&world, &withdrawal, "fail").await;
        assert_is_back_once(&world, &party).await;
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_of_camts_marks_of_a_return_is_enough() {
    let code = "<BkTxCd><Domn><Cd>PMNT</Cd><Fmly><Cd>ICDT</Cd><SubFmlyCd>RRTN</SubFmlyCd></Fmly></Domn></BkTxCd>";
    for (in_entry, in_details) in [(code, ""), ("", "<RtrInf><Rsn><Cd>AC04</Cd></Rsn></RtrInf>")] {
        let world = World::start().await;
        let (party, reference, _) = withdrawing(&world).await;
        let file = camt(&reference, in_entry, in_details);
        assert_eq!(world.import_by_command(&file).await.unwrap(), ["matched"; 2]);
        assert_is_back_once(&world, &party).await;
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_return_may_be_imported_before_its_way_out() {
    let world = World::start().await;
    let (party, reference, _) = withdrawing(&world).await;
    let tomorrow = (Utc::now() + TimeDelta::days(1)).format("%y%m%d").to_string();
    assert_eq!(
        world.import(marked(mt940(3, &tomorrow, 180, &[(120, &reference)]))).await,
        ["matched"]
    );
    assert_eq!(world.in_transit().await, "-120.00");
    assert_eq!(world.import(today(2, 300, &[(-120, &reference)])).await, ["matched"]);
    assert_is_back_once(&world, &party).await;

    // The way out stands, so the withdrawal is paid, and is requested again without that too.
    let lines = world.finance_get("/v1/statement-lines").await;
    for (line, status) in [(2, "paid"), (1, "requested")] {
        world.unassign(&lines["data"][line]).await.expect(200);
        assert_eq!(world.select("SELECT status FROM finance.withdrawals").await, status);
    }
    assert_eq!(world.wallet(&party).await[0], "180.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn money_in_with_any_sign_of_a_return_waits_and_is_then_no_deposit() {
    for sign in ["Retoure", "AC04", "wdr_"] {
        let world = World::start().await;
        let (party, reference, withdrawal) = withdrawing(&world).await;
        let text = format!("{reference} {}", if sign == "wdr_" { &withdrawal } else { sign });
        let file = today(2, 300, &[(-120, &reference), (120, &text)]);
        assert_eq!(world.import(file).await, ["matched", "unmatched"], "{sign}");
        let line = world.unmatched().await.remove(0);
        let assigned = world.assign(&line, json!({"party": party.id})).await.expect(200);
        assert_eq!(assigned.rows("items", "kind id"), [format!("return {withdrawal}")]);
        assert_is_back_once(&world, &party).await;
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_failure_finance_must_say_whether_money_in_is_the_return() {
    let world = World::start().await;
    let (party, reference, withdrawal) = withdrawing(&world).await;
    mark(&world, &withdrawal, "fail").await;
    let file = today(2, 300, &[(-120, &reference), (120, &reference)]);
    assert_eq!(world.import(file).await, ["unmatched"; 2]);
    let lines = world.unmatched().await;
    let refusal = world.assign(&lines[1], json!({"party": party.id})).await.expect_invalid("to");
    assert!(refusal.string("detail").contains(&withdrawal));

    world.assign(&lines[0], json!({"withdrawals": [withdrawal]})).await.expect(200);
    assert_eq!(world.in_transit().await, "120.00");
    world.assign(&lines[1], json!({"return_of": withdrawal})).await.expect(200);
    assert_is_back_once(&world, &party).await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_return_that_fits_two_withdrawals_waits_and_a_plain_deposit_does_not() {
    let world = World::start().await;
    let (party, reference, _) = withdrawing(&world).await;
    world.withdrawal(&party, "120").await;
    assert_eq!(world.import(marked(today(2, 300, &[(120, &reference)]))).await, ["unmatched"]);
    let line = world.unmatched().await.remove(0);
    world.assign(&line, json!({"party": party.id})).await.expect_invalid("to");
    assert_eq!(world.import(today(3, 420, &[(120, &reference)])).await, ["credited"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_word_that_the_bank_puts_on_every_line_is_no_sign_of_a_return() {
    let world = World::start().await;
    let (party, reference, withdrawal) = withdrawing(&world).await;
    let other = world.reference_of(&world.party().await).await;
    let import = |number, opening, lines: &[(i64, &str)]| {
        world.import(today(number, opening, lines).replace("NONREF", "EREF"))
    };
    assert_eq!(import(2, 300, &[(-120, &withdrawal)]).await, ["matched"]);
    assert_eq!(import(3, 180, &[(55, &reference), (120, &other)]).await, ["credited"; 2]);

    // Once two withdrawals have it, it names neither.
    let second = world.withdrawal(&party, "10").await;
    assert_eq!(import(4, 355, &[(-10, &second)]).await, ["matched"]);
    assert_eq!(import(5, 345, &[(10, &reference)]).await, ["credited"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_return_its_undoing_and_a_reopening_each_happen_once_if_sent_twice_at_once() {
    let world = World::start().await;
    let (party, _, withdrawal) = withdrawing(&world).await;
    mark(&world, &withdrawal, "pay").await;
    assert_eq!(world.import(today(2, 300, &[(120, "No reference")])).await, ["unmatched"]);
    let line = format!("statement-lines/{}", world.unmatched().await[0]["id"].as_str().unwrap());
    let reason = json!({"reason": "Asked the bank"});
    let assignment = json!({"to": {"return_of": withdrawal}, "reason": "Asked the bank"});
    for (path, body, available, status) in [
        (format!("{line}/assign"), &assignment, "300.00", "failed"),
        (format!("{line}/unassign"), &reason, "180.00", "paid"),
        (format!("withdrawals/{withdrawal}/reopen"), &reason, "180.00", "requested"),
    ] {
        let twice = [0, 1].map(|_| world.finance_post(&format!("/v1/{path}"), body.clone()));
        for reply in Request::all(twice).await {
            reply.expect(200);
        }
        assert_eq!(world.wallet(&party).await[0], available, "{path}");
        assert_eq!(world.select("SELECT status FROM finance.withdrawals").await, status);
    }
    world.finish().await;
}
