//! A withdrawal is sent once, in a file that a bank takes, and the bank's statement settles it.

use std::process::Command;

use fullbook::{
    access::keys::{self, Role},
    sandbox::find_program,
};
use itertools::Itertools;
use reqwest::Method;
use serde_json::{Value, json};

use super::csv;
use crate::harness::{Party, Reply, Request, World, tally};

const OWN_IBAN: &str = "NL91ABNA0417164300";
const PAYEE_IBAN: &str = "GB82WEST12345698765432";

/// A platform with an account in EUR, and a second finance key.
struct Platform {
    world: World,
    account: String,
    releaser: String,
}

impl Platform {
    async fn start() -> Self {
        let world = World::start_with(&["--role=api"]).await;
        world.move_to("2026-03-13T09:00:00Z");
        let account =
            json!({"currency": "EUR", "number": "NL91 ABNA 0417 1643 00", "holder": "Lend & Co"});
        let account = world.finance_post("/v1/bank-accounts", account).await.expect(201).id();
        let releaser =
            keys::create(&world.context, Role::Finance, &"Bea".parse().unwrap()).await.unwrap();
        Self { world, account, releaser }
    }

    /// A new party's withdrawal of all its money.
    async fn withdrawal(
        &self,
        holder: &str,
        number: &str,
        amount: &str,
        currency: &str,
    ) -> (Party, String) {
        let party = self.world.party().await;
        self.world.deposit(&party, amount, currency).await.expect(201);
        let path = format!("/v1/parties/{}", party.id);
        let account = json!({"holder": holder, "account_number": number});
        let account =
            self.world.finance_post(&format!("{path}/payout-accounts"), account).await.expect(201);
        let body =
            json!({"amount": amount, "currency": currency, "payout_account_id": account.id()});
        let request =
            self.world.post(&format!("{path}/withdrawals"), &party.token).key("1").json(body);
        (party, request.await.expect(201).id())
    }

    async fn euros(&self, amount: &str) -> (Party, String) {
        self.withdrawal("A payee", PAYEE_IBAN, amount, "EUR").await
    }

    fn create(&self, body: Value) -> Request {
        self.world.finance_post("/v1/payout-batches", body)
    }

    fn draft(&self) -> Request {
        self.create(json!({"currency": "EUR"}))
    }

    fn act(&self, batch: &str, action: &str) -> Request {
        self.world.post(&format!("/v1/payout-batches/{batch}/{action}"), &self.releaser)
    }

    async fn released(&self, body: Value) -> String {
        self.act(&self.create(body).await.expect(201).id(), "release").await.expect(200).id()
    }

    async fn send_euros(&self) -> String {
        self.released(json!({"currency": "EUR"})).await
    }

    async fn file(&self, batch: &str, query: &str) -> Reply {
        self.world.get(&format!("/v1/payout-batches/{batch}/file{query}"), &self.releaser).await
    }

    async fn mark(&self, withdrawal: &str, action: &str) -> Reply {
        let path = format!("/v1/withdrawals/{withdrawal}/{action}");
        self.world.finance_post(&path, json!({"reason": "Told by the bank"})).await.expect(200)
    }

    async fn edit_account(&self, changes: Value) {
        let path = format!("/v1/bank-accounts/{}", self.account);
        self.world.request(Method::PATCH, &path, &self.releaser).json(changes).await.expect(200);
    }

    /// In the order of their amounts.
    async fn statuses(&self) -> String {
        self.world
            .select("SELECT string_agg(status, ' ' ORDER BY amount) FROM finance.withdrawals")
            .await
    }

    async fn line_of(&self, withdrawal: &str) -> Value {
        let query =
            format!("SELECT statement_line_id FROM finance.withdrawals WHERE id = '{withdrawal}'");
        json!({"id": self.world.select(&query).await})
    }
}

fn bank_id(id: &str) -> String {
    id.replace('_', "")
}

/// A camt.053 statement of one debit or credit, with these `NtryDtls`.
fn camt(amount: &str, direction: &str, details: &str) -> String {
    format!(
        r#"<Document><BkToCstmrStmt><Stmt><Id>{amount}{direction}</Id><Acct><Id><IBAN>{OWN_IBAN}</IBAN></Id></Acct>
        <Ntry><Amt Ccy="EUR">{amount}</Amt><CdtDbtInd>{direction}</CdtDbtInd><BookgDt><Dt>2026-03-13</Dt></BookgDt>
        <NtryDtls>{details}</NtryDtls></Ntry></Stmt></BkToCstmrStmt></Document>"#
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_key_releases_a_batch_without_those_that_must_no_longer_be_sent() {
    let platform = Platform::start().await;
    let world = &platform.world;
    let hold = async |party: &Party, action: &str| {
        world
            .post(&format!("/v1/parties/{}/{action}", party.id), &world.keys.operator)
            .await
            .expect(200)
    };
    let (_, sent) = platform.euros("10").await;
    let (held_later, _) = platform.euros("20").await;
    let (_, paid_by_hand) = platform.euros("30").await;
    let (held, _) = platform.euros("40").await;
    hold(&held, "suspend").await;

    let cancelled = platform.draft().await.expect(201).id();
    platform.draft().await.expect_problem(409, "invalid_state");
    platform.act(&cancelled, "cancel").await.expect(200);
    platform.act(&cancelled, "release").await.expect_problem(409, "invalid_state");

    let draft = platform.draft().await.expect(201);
    assert_eq!((&draft["count"], &draft["total"]), (&json!(3), &json!("60.00")));
    let id = draft.id();
    platform.file(&id, "").await.expect_problem(409, "invalid_state");
    let path = format!("/v1/payout-batches/{id}");
    world
        .post(&format!("{path}/release"), &world.keys.finance)
        .await
        .expect_problem(403, "forbidden");
    world.post("/v1/activities/payouts/pause", &world.keys.operator).await.expect(200);
    platform.act(&id, "release").await.expect_problem(503, "paused");
    world.post("/v1/activities/payouts/resume", &world.keys.operator).await.expect(200);

    hold(&held_later, "suspend").await;
    platform.mark(&paid_by_hand, "pay").await;
    let released = platform.act(&id, "release").await.expect(200);
    assert_eq!(
        json!([released["count"], released["total"], released["dropped"]]),
        json!([1, "10.00", 2])
    );
    assert_eq!(platform.act(&id, "release").await.expect(200).body, released.body);
    platform.act(&id, "cancel").await.expect_problem(409, "invalid_state");
    assert_eq!(platform.statuses().await, "sent requested paid requested");
    assert_eq!(world.finance_get(&format!("{path}/withdrawals")).await["data"][0]["id"], sent);
    assert_eq!(
        world.finance_get("/v1/payout-batches?status=released").await["data"],
        json!([released.body])
    );
    assert_eq!(
        world.select("SELECT count(*) FROM events WHERE kind = 'withdrawal.sent'").await,
        "1"
    );

    // A wrong mark is taken back, and the next batch still leaves the sent one alone.
    platform.mark(&sent, "pay").await;
    assert_eq!(platform.mark(&sent, "reopen").await["status"], "sent");
    hold(&held_later, "reinstate").await;
    assert_eq!(platform.draft().await.expect(201)["total"], "20.00");
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_nodes_put_a_withdrawal_into_one_batch_and_send_it_once() {
    let mut platform = Platform::start().await;
    let other = platform.world.add_node(&["--role=api"]).await;
    for amount in ["1", "2", "3"] {
        platform.euros(amount).await;
    }
    let draft_there =
        || other.post("/v1/payout-batches", &other.keys.finance).json(json!({"currency": "EUR"}));
    let replies = Request::all((0..4).flat_map(|_| [platform.draft(), draft_there()])).await;
    assert_eq!(tally(&replies), [("draft", 1), ("invalid_state", 7)]);
    let id = replies.iter().find(|reply| reply.status == 201).unwrap().id();

    let cancel = other.post(&format!("/v1/payout-batches/{id}/cancel"), &other.keys.finance);
    let replies = Request::all([platform.act(&id, "release"), cancel]).await;
    let expected = match (replies[0].status, replies[1].status) {
        (200, 409) => ("sent sent sent", 409),
        (409, 200) => ("requested requested requested", 201),
        other => panic!("{other:?}"),
    };
    assert_eq!((platform.statuses().await.as_str(), platform.draft().await.status), expected);
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_that_is_released_several_times_at_once_is_released_once() {
    let platform = Platform::start().await;
    platform.euros("1").await;
    let id = platform.draft().await.expect(201).id();
    for reply in Request::all((0..4).map(|_| platform.act(&id, "release"))).await {
        reply.expect(200);
    }
    let sent = "SELECT count(*) FROM events WHERE kind = 'withdrawal.sent'";
    assert_eq!(platform.world.select(sent).await, "1");
    assert_eq!(platform.statuses().await, "sent");
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_file_keeps_its_bytes_and_holds_only_safe_text() {
    let platform = Platform::start().await;
    let (_, id) = platform.withdrawal("=Jürgen <Weiß> & Łucja", PAYEE_IBAN, "12.50", "EUR").await;
    let batch = platform.send_euros().await;
    let (xml, table) =
        (platform.file(&batch, "").await.expect(200), platform.file(&batch, "?format=csv").await);
    let (message, payment) = (bank_id(&batch), bank_id(&id));
    let created_at = &platform
        .world
        .finance_get(&format!("/v1/payout-batches/{batch}"))
        .await
        .string("released_at")[..19];
    assert_eq!(payment.len(), 35);
    assert_eq!(
        xml.text,
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.09">
<CstmrCdtTrfInitn>
<GrpHdr><MsgId>{message}</MsgId><CreDtTm>{created_at}Z</CreDtTm><NbOfTxs>1</NbOfTxs><CtrlSum>12.50</CtrlSum><InitgPty><Nm>Lend + Co</Nm></InitgPty></GrpHdr>
<PmtInf>
<PmtInfId>{message}</PmtInfId><PmtMtd>TRF</PmtMtd><NbOfTxs>1</NbOfTxs><CtrlSum>12.50</CtrlSum><PmtTpInf><SvcLvl><Cd>SEPA</Cd></SvcLvl></PmtTpInf>
<ReqdExctnDt><Dt>2026-03-13</Dt></ReqdExctnDt>
<Dbtr><Nm>Lend + Co</Nm></Dbtr><DbtrAcct><Id><IBAN>{OWN_IBAN}</IBAN></Id></DbtrAcct><DbtrAgt><FinInstnId><Othr><Id>NOTPROVIDED</Id></Othr></FinInstnId></DbtrAgt><ChrgBr>SLEV</ChrgBr>
<CdtTrfTxInf><PmtId><EndToEndId>{payment}</EndToEndId></PmtId><Amt><InstdAmt Ccy="EUR">12.50</InstdAmt></Amt><Cdtr><Nm>Jurgen Weiss + Lucja</Nm></Cdtr><CdtrAcct><Id><IBAN>{PAYEE_IBAN}</IBAN></Id></CdtrAcct><RmtInf><Ustrd>Withdrawal {payment}</Ustrd></RmtInf></CdtTrfTxInf>
</PmtInf>
</CstmrCdtTrfInitn>
</Document>
"#
        )
    );
    assert_eq!(
        table.text,
        format!(
            "reference,holder,account_number,amount,currency\n{payment},'=Jürgen <Weiß> & Łucja,{PAYEE_IBAN},12.50,EUR\n"
        )
    );

    platform
        .edit_account(
            json!({"holder": "Renamed", "number": "DE89370400440532013000", "bic": "COBADEFF"}),
        )
        .await;
    let account = platform.mark(&id, "fail").await.string("payout_account_id");
    platform
        .world
        .finance_post(&format!("/v1/payout-accounts/{account}/remove"), json!({}))
        .await
        .expect(200);
    platform.world.move_to("2026-03-15T09:00:00Z");
    assert_eq!(platform.file(&batch, "").await.text, xml.text);
    assert_eq!(platform.file(&batch, "?format=csv").await.text, table.text);
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unverified_payee_is_dropped_and_an_erased_one_loses_only_its_details_in_the_file() {
    let platform = Platform::start().await;
    let (world, operator) = (&platform.world, &platform.world.keys.operator);
    let (zelda, id) = platform.withdrawal("Zelda", "DE89370400440532013000", "10", "EUR").await;
    platform.euros("20").await;
    let (unverified, _) = platform.euros("30").await;
    let batch = platform.draft().await.expect(201).id();
    let expire = world.request(Method::PATCH, &format!("/v1/parties/{}", unverified.id), operator);
    expire.json(json!({"verified_until": "2020-01-01T00:00:00Z"})).await.expect(200);
    platform.act(&batch, "release").await.expect(200);
    assert_eq!(platform.statuses().await, "sent sent requested");
    platform.draft().await.expect_problem(409, "invalid_state");

    let erase = || {
        let path = format!("/v1/parties/{}/erase", zelda.id);
        world.post(&path, operator).json(json!({"reason": "Asked for it"}))
    };
    erase().await.expect_problem(409, "invalid_state");
    let (xml, table) =
        (platform.file(&batch, "").await, platform.file(&batch, "?format=csv").await);
    platform.mark(&id, "pay").await;
    erase().await.expect(200);
    assert_eq!(
        platform.file(&batch, "").await.expect(200).text,
        (xml.text.replace("Zelda", "erased"))
            .replace("<IBAN>DE89370400440532013000</IBAN>", "<Othr><Id>erased</Id></Othr>")
    );
    assert_eq!(
        platform.file(&batch, "?format=csv").await.expect(200).text,
        table.text.replace("Zelda,DE89370400440532013000", "[erased],[erased]")
    );
    let events = "SELECT count(*) FROM events WHERE data::text ~ 'Zelda|DE8937'";
    assert_eq!(world.select(events).await, "0");
    assert_eq!(world.import(csv(&[("-30", &bank_id(&batch))])).await, ["matched"]);
    assert_eq!(platform.statuses().await, "paid paid requested");
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn what_a_bank_would_refuse_is_refused_or_left_out_before_anything_is_sent() {
    let platform = Platform::start().await;
    platform.euros("10").await;
    platform.withdrawal("No IBAN", "12345678", "20", "EUR").await;
    platform.euros("1000000000").await;
    platform.create(json!({"currency": "USD"})).await.expect_problem(409, "invalid_state");
    for (changes, cause) in [
        (json!({"holder": null}), "`holder`"),
        (json!({"holder": "Lend", "bic": "ABN"}), "`bic`"),
        (json!({"bic": null, "number": "417164300"}), "must be an IBAN"),
        (json!({"number": "NL92ABNA0417164300"}), "check digits"),
    ] {
        platform.edit_account(changes).await;
        let detail = platform.draft().await.expect_problem(409, "invalid_state").string("detail");
        assert!(detail.contains(cause), "{detail}");
    }
    platform.edit_account(json!({"number": OWN_IBAN})).await;
    let second = json!({"currency": "EUR", "number": "555000"});
    let second = platform.world.finance_post("/v1/bank-accounts", second).await.expect(201).id();
    platform.draft().await.expect_invalid("bank_account_id");

    let sepa = platform
        .create(json!({"currency": "EUR", "bank_account_id": platform.account}))
        .await
        .expect(201);
    assert_eq!(json!([sepa["total"], sepa["left_out"]]), json!(["10.00", 2]));
    let rest = platform
        .released(json!({"currency": "EUR", "bank_account_id": second, "format": "csv"}))
        .await;
    assert_eq!(platform.file(&rest, "").await.expect(200).text.lines().count(), 3);
    platform.file(&rest, "?format=xml").await.expect_problem(409, "invalid_state");
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_line_pays_or_returns_a_sent_withdrawal_by_its_end_to_end_id_and_undoing_leaves_it_sent()
{
    let platform = Platform::start().await;
    let world = &platform.world;
    let (party, id) = platform.euros("10").await;
    platform.send_euros().await;
    let payment = |more| {
        format!("<TxDtls><Refs><EndToEndId>{}</EndToEndId></Refs>{more}</TxDtls>", bank_id(&id))
    };

    assert_eq!(world.import(camt("10", "DBIT", &payment(""))).await, ["matched"]);
    assert_eq!(platform.statuses().await, "paid");
    world.unassign(&platform.line_of(&id).await).await.expect(200);
    assert_eq!(platform.statuses().await, "sent");

    assert_eq!(world.import(camt("10", "CRDT", &payment("<RtrInf/>"))).await, ["matched"]);
    assert_eq!(
        (platform.statuses().await.as_str(), world.wallet(&party).await[0].as_str()),
        ("failed", "10.00")
    );
    let back = world.select("SELECT return_line_id FROM finance.withdrawals").await;
    world.unassign(&json!({"id": back})).await.expect(200);
    assert_eq!(
        (platform.statuses().await.as_str(), world.wallet(&party).await[0].as_str()),
        ("sent", "0.00")
    );
    platform.draft().await.expect_problem(409, "invalid_state");
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn one_sum_pays_a_whole_batch_unless_there_is_doubt() {
    let platform = Platform::start().await;
    let world = &platform.world;
    let send = async |amounts: [&str; 2]| {
        let ids = [platform.euros(amounts[0]).await.1, platform.euros(amounts[1]).await.1];
        (platform.send_euros().await, ids)
    };
    let ((first, [of_first, _]), (second, _)) = (send(["1", "9"]).await, send(["2", "8"]).await);

    // The batches have the same sum, so only an id tells them apart.
    assert_eq!(world.import(csv(&[("-10", "Bulk payment")])).await, ["unmatched"]);
    let named = format!(
        "<Btch><PmtInfId>{}</PmtInfId><NbOfTxs>2</NbOfTxs></Btch>",
        bank_id(&first).to_uppercase()
    );
    assert_eq!(world.import(camt("11", "DBIT", &named)).await, ["unmatched"]);
    let with_id = camt("10", "DBIT", &named).replace("2026-03-13", "2026-03-14");
    assert_eq!(world.import(with_id).await, ["matched"]);
    assert_eq!(platform.statuses().await, "paid sent sent paid");
    let line = world.unmatched().await.into_iter().find(|line| line["amount"] == "-10.00").unwrap();
    world.assign(&line, json!({"payout_batch": first})).await.expect_invalid("to");
    world.assign(&line, json!({"payout_batch": second})).await.expect(200);
    world.unassign(&platform.line_of(&of_first).await).await.expect(200);
    assert_eq!(platform.statuses().await, "sent paid paid sent");

    // The amount alone; the payments' ids without their amounts; a sum without a payment that the bank refused.
    send(["20", "21"]).await;
    assert_eq!(world.import(csv(&[("-41", "Bulk payment")])).await, ["matched"]);
    let (_, ids) = send(["30", "31"]).await;
    let payments = ids.iter().map(|id| {
        format!("<TxDtls><Refs><EndToEndId>{}</EndToEndId></Refs></TxDtls>", bank_id(id))
    });
    assert_eq!(world.import(camt("61", "DBIT", &{ payments }.join(""))).await, ["matched"]);
    let (last, [_, refused]) = send(["50", "51"]).await;
    platform.mark(&refused, "fail").await;
    assert_eq!(
        world.import(csv(&[("-50", &format!("KREF+{}", bank_id(&last)))])).await,
        ["matched"]
    );
    assert_eq!(platform.statuses().await, "sent paid paid sent paid paid paid paid paid failed");
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_payment_that_the_bank_books_twice_does_not_pay_the_rest_of_its_batch() {
    let platform = Platform::start().await;
    let (_, twice) = platform.euros("10").await;
    platform.euros("10").await;
    let batch = bank_id(&platform.send_euros().await);
    let text = |number: u8| format!("{batch} {} booking {number}", bank_id(&twice));
    assert_eq!(
        platform.world.import(csv(&[("-10", &text(1)), ("-10", &text(2))])).await,
        ["matched", "unmatched"]
    );
    assert_eq!(
        platform.world.finance_get("/v1/withdrawals?status=paid").await["data"][0]["id"],
        twice
    );
    assert_eq!(
        platform.world.select("SELECT count(*) FROM withdrawals WHERE status = 'sent'").await,
        "1"
    );
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_that_never_reaches_the_bank_becomes_a_break() {
    let platform = Platform::start().await;
    let (_, id) = platform.euros("10").await;
    platform.send_euros().await;
    let deposit = platform.world.select("SELECT reference FROM deposits").await;
    let later = "2026-03-25,1,EUR,Interest\n";
    assert_eq!(
        platform.world.import(csv(&[("10", &deposit)]) + later).await,
        ["matched", "unmatched"]
    );
    platform.world.move_to("2026-03-26T09:00:00Z");
    let run = platform.world.finance_post("/v1/reconciliations", json!({})).await.expect(201);
    let breaks = run["breaks"].as_array().unwrap();
    assert!(
        breaks.len() == 1
            && breaks[0]["kind"] == "in_transit"
            && breaks[0].to_string().contains(&id),
        "{breaks:?}"
    );
    platform.mark(&id, "fail").await;
    platform.world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs xmllint and ISO's schema"]
async fn the_files_are_valid_against_isos_schema() {
    let schema =
        std::env::var("FULLBOOK_PAIN_001_SCHEMA").expect("run this with ./dev test --full");
    let is_valid = |xml: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, xml).unwrap();
        let mut xmllint = Command::new(find_program("xmllint").unwrap());
        xmllint
            .args(["--noout", "--nonet", "--schema", &schema])
            .arg(file.path())
            .status()
            .unwrap()
            .success()
    };
    let platform = Platform::start().await;
    for (currency, amount) in [("EUR", "999999999.99"), ("JPY", "5"), ("KWD", "999999999999.999")] {
        if currency != "EUR" {
            let account = json!({"currency": currency, "number": "12-34/56", "holder": "貸付", "bic": "botkjpjt"});
            platform.world.finance_post("/v1/bank-accounts", account).await.expect(201);
        }
        for (holder, number) in [
            (&*"Ж".repeat(200), PAYEE_IBAN),
            ("<&>\"", PAYEE_IBAN),
            ("**", "-/12"),
            ("Long", &"1".repeat(35)),
        ] {
            platform.withdrawal(holder, number, amount, currency).await;
        }
        let batch = platform.released(json!({"currency": currency})).await;
        let xml = platform.file(&batch, "").await.expect(200).text;
        assert_eq!(xml.matches("<CdtTrfTxInf>").count(), if currency == "EUR" { 2 } else { 3 });
        assert!(xml.is_ascii() && is_valid(&xml), "{xml}");
        assert!(!is_valid(&xml.replace("<EndToEndId>wdr", "<EndToEndId>wdr_")));
    }
    platform.world.finish().await;
}
