mod accounts;
mod overlaps;
mod returns;
mod undoing;

use fullbook::finance::reconcile::{self, BreakKind};
use serde_json::{Value, json};

use super::{csv, mt940};
use crate::harness::{Request, World};

impl World {
    /// Through the real binary: the outcome of each line, or the refusal.
    async fn import_by_command(&self, content: &str) -> Result<Vec<String>, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, content).unwrap();
        let mut import = self.command(&["statements", "import", "--json"]);
        let output = import.arg(file.path()).output().await.unwrap();
        if !output.status.success() {
            return Err(String::from_utf8(output.stderr).unwrap());
        }
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        let lines = report["lines"].as_array().unwrap().iter();
        Ok(lines.map(|line| line["outcome"].as_str().unwrap().to_owned()).collect())
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn identical_payments_both_count_and_no_file_counts_them_again() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    let line = ("100", reference.as_str());

    let replies = Request::all((0..3).map(|_| world.upload(csv(&[line, line])))).await;
    assert_eq!(
        replies.iter().filter(|reply| reply["lines"][1]["outcome"] == "credited").count(),
        1
    );
    assert_eq!(
        world.import(csv(&[("5", &reference.to_lowercase()), line, line, line])).await,
        ["credited", "known", "known", "credited"]
    );
    // The same day in another format, in the bank's other words.
    let worded = format!("SEPA A PAYER {reference}");
    let same_day =
        mt940(1, "260313", 0, &[(100, &worded), (100, &worded), (5, &worded), (100, &worded)]);
    assert_eq!(world.import(same_day).await, ["known"; 4]);
    assert_eq!(world.wallet(&party).await[0], "305.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_line_is_known_by_its_text_or_its_bank_id_unless_the_ids_differ() {
    let world = World::start().await;
    for (line, outcome) in [
        ("13,5,Müller rent,B-1", "unmatched"),
        ("13,5,Worded anew,B-1", "known"),
        ("13,5,MÜLLER: RENT,", "known"),
        ("13,5,Müller rent,B-2", "unmatched"),
        ("13,6,Müller rent,B-1", "unmatched"),
        ("14,5,Müller rent,B-1", "unmatched"),
    ] {
        let file = format!("currency,date,amount,reference,bank reference\nEUR,2026-03-{line}");
        assert_eq!(world.import(file).await, [outcome], "{line}");
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn lines_that_differ_only_in_a_further_column_are_told_apart() {
    let world = World::start().await;
    let mut references = Vec::new();
    for _ in 0..3 {
        references.push(world.reference_of(&world.party().await).await);
    }
    let [a, b, c] = [0, 1, 2].map(|index| references[index].as_str());
    for (descriptions, outcomes) in [
        (&[a][..], &["credited"][..]),
        (&[b, a], &["credited", "known"]),
        (&[c], &["credited"]),
        (&["Ada", c, b, a], &["unmatched", "known", "known", "known"]),
    ] {
        let rows = descriptions.iter().map(|text| format!("\n2026-03-13,100,EUR,Transfer,{text}"));
        let file =
            format!("date,amount,currency,reference,description{}", rows.collect::<String>());
        assert_eq!(world.import(file).await, outcomes);
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deposit_that_the_bank_takes_back_pays_no_withdrawal_of_its_amount() {
    for mark in ["RC", "D"] {
        let world = World::start().await;
        world.move_to("2026-03-13T09:00:00Z");
        let party = world.party().await;
        let reference = world.reference_of(&party).await;
        world.import(mt940(1, "260312", 0, &[(250, &reference)])).await;
        world.withdrawal(&party, "250").await;
        let deposit = world.select("SELECT id FROM finance.deposits").await;
        let reverse = world.finance_post(
            &format!("/v1/deposits/{deposit}/reverse"),
            json!({"reason": "Recalled"}),
        );
        let file =
            mt940(2, "260313", 250, &[(-250, &reference)]).replace("D250", &format!("{mark}250"));
        let to_party = json!({"party": party.id});

        if mark == "RC" {
            assert_eq!(world.import(file).await, ["unmatched"]);
            let line = world.unmatched().await.remove(0);
            world.assign(&line, to_party.clone()).await.expect_invalid("to");
            reverse.await.expect(200);
            world.assign(&line, to_party).await.expect(200);
        } else {
            reverse.await.expect(200);
            assert_eq!(world.import(file).await, ["unmatched"]);
            let line = world.unmatched().await.remove(0);
            world.assign(&line, to_party).await.expect_invalid("to");
            world.assign(&line, json!({"reversal_of": deposit})).await.expect(200);
        }
        assert_eq!(world.select("SELECT status FROM withdrawals").await, "requested");
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reused_statement_number_and_a_second_statement_of_one_day_both_count() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    let line = [(40, reference.as_str())];
    let files = [
        mt940(1, "250102", 0, &line),
        mt940(1, "260102", 40, &line),
        mt940(2, "260102", 80, &line),
    ];
    for file in &files {
        assert_eq!(world.import(file).await, ["credited"]);
    }
    assert_eq!(world.import(files.concat()).await, ["known"; 3]);
    assert_eq!(
        world.import(mt940(9, "260102", 40, &[line[0]; 3])).await,
        ["known", "known", "credited"]
    );
    assert_eq!(world.wallet(&party).await[0], "160.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deposit_that_was_entered_by_hand_is_in_transit_and_then_not_credited_again() {
    let world = World::start().await;
    let party = world.investor("100").await;
    let reference = world.reference_of(&party).await;
    let path = format!("/v1/parties/{}/deposits", party.id);
    let enter = |amount: &str, name: &str| {
        world
            .finance_post(&path, json!({"amount": amount, "currency": "EUR", "reference": name}))
            .key(name)
    };
    enter("30", "SEPA-0042").await.expect(201);
    enter("20", "SEPA-0043").await.expect(201);
    assert_eq!(world.in_transit().await, "150.00");

    let mistyped = format!("{reference} SEPA-0043");
    let file = csv(&[
        ("100", &reference),
        ("100", &reference),
        ("30", "Transfer SEPA-0042"),
        ("200", &mistyped),
    ]);
    assert_eq!(world.import(file).await, ["matched", "credited", "matched", "unmatched"]);
    assert_eq!(
        (world.wallet(&party).await[0].as_str(), world.in_transit().await.as_str()),
        ("250.00", "20.00")
    );

    // Nor the other way round.
    world
        .import(format!(
            "date,amount,currency,reference,bank reference\n2026-03-14,9,EUR,{reference},B-77"
        ))
        .await;
    for name in ["B-77", "As the payer told it"] {
        enter("9", name).await.expect_problem(409, "already_exists");
    }
    assert_eq!(world.wallet(&party).await[0], "259.00");
    let further =
        json!({"amount": "9", "currency": "EUR", "reference": "B-78", "is_further_payment": true});
    world.finance_post(&path, further).key("B-78").await.expect(201);
    assert_eq!(world.wallet(&party).await[0], "268.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_outgoing_line_settles_its_withdrawal_once() {
    let world = World::start().await;
    world.move_to("2026-03-13T09:00:00Z");
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    world.import(mt940(1, "260312", 0, &[(100, &reference)])).await;
    let by_id = world.withdrawal(&party, "10").await.replace('_', " ").to_uppercase();
    for amount in ["20", "30"] {
        world.withdrawal(&party, amount).await;
    }
    let lines = [(-10, by_id.as_str()), (-10, &by_id), (-20, &reference), (-30, &reference)];
    let file = mt940(2, "260313", 100, &lines).replace("D30,", "RC30,");
    assert_eq!(world.import(file).await, ["matched", "unmatched", "matched", "unmatched"]);
    let statuses = world
        .select("SELECT string_agg(status, ' ' ORDER BY amount) FROM finance.withdrawals")
        .await;
    assert_eq!(statuses, "paid paid requested");
    for rows in
        ["audit_log WHERE action = 'withdrawal.pay'", "events WHERE kind = 'withdrawal.paid'"]
    {
        assert_eq!(world.select(&format!("SELECT count(*) FROM {rows}")).await, "2");
    }

    // The bank took back 30 of a deposit of 100, so that is not its reversal.
    let deposit = world.select("SELECT id FROM finance.deposits").await;
    world
        .assign(&world.unmatched().await[1], json!({"reversal_of": deposit}))
        .await
        .expect_invalid("to");
    assert_eq!(world.wallet(&party).await[0], "40.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_payout_that_comes_back_reaches_its_wallet_once() {
    let world = World::start().await;
    world.move_to("2026-03-13T09:00:00Z");
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    world.import(mt940(1, "260312", 0, &[(100, &reference)])).await;
    let failed = world.withdrawal(&party, "60").await;
    let fail = format!("/v1/withdrawals/{failed}/fail");
    world.finance_post(&fail, json!({"reason": "Account closed"})).await.expect(200);
    // The second try has not been sent yet.
    world.withdrawal(&party, "60").await;
    let paid = format!("{} {reference}", world.withdrawal(&party, "10").await);

    let lines = [(-60, &*reference), (60, &reference), (-10, &paid), (10, &paid), (7, &reference)];
    let file = mt940(2, "260313", 100, &lines).replace("C7,", "RD7,");
    assert_eq!(
        world.import(file).await,
        ["unmatched", "unmatched", "matched", "unmatched", "unmatched"]
    );
    let lines = world.unmatched().await;
    for (line, to) in
        lines.iter().zip([json!("own_funds"), json!("own_funds"), json!({"party": party.id})])
    {
        world.assign(line, to).await.expect(200);
    }
    assert_eq!(world.wallet(&party).await[0], "40.00");
    assert_eq!(world.import(mt940(3, "260328", 107, &[(60, &reference)])).await, ["credited"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_line_from_before_a_withdrawal_was_requested_does_not_pay_it() {
    let world = World::start().await;
    world.move_to("2026-03-13T01:00:00Z");
    let party = world.investor("100").await;
    let reference = world.reference_of(&party).await;
    world.withdrawal(&party, "30").await;
    assert_eq!(world.import(mt940(1, "260311", 60, &[(-30, &reference)])).await, ["unmatched"]);
    // In America it is still the 12th.
    assert_eq!(world.import(mt940(2, "260312", 30, &[(-30, &reference)])).await, ["matched"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_earlier_period_does_not_credit_what_the_opening_balance_was_assigned_to() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    let deposit = world.deposit(&party, "100", "EUR").await.expect(201).id();
    world.import(mt940(3, "260303", 100, &[(5, &reference)])).await;
    let opening = world.unmatched().await.remove(0);
    world.assign(&opening, json!({"deposits": [deposit]})).await.expect(200);

    let without_balances =
        format!("date,amount,currency,reference\n2026-03-02,100,EUR,{reference}");
    let earlier = |day| mt940(2, day, 0, &[(100, &reference)]);
    for file in [without_balances, earlier("260302"), earlier("260303")] {
        let refusal = world.upload(file).await.expect_problem(409, "invalid_state");
        assert!(refusal.string("detail").contains(opening["id"].as_str().unwrap()));
    }
    let dated_back =
        mt940(4, "260304", 105, &[(1, &reference)]).replace(":61:260304", ":61:260302");
    assert_eq!(world.import(dated_back).await, ["credited"]);

    world.unassign(&opening).await.expect(200);
    assert_eq!(world.import(earlier("260302")).await, ["matched"]);
    assert_eq!(
        (world.wallet(&party).await[0].as_str(), world.unmatched().await.len()),
        ("106.00", 0)
    );
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn finance_assigns_what_is_unmatched_and_can_take_it_back() {
    let world = World::start().await;
    let (wrong, right) = (world.party().await, world.party().await);
    let mut mistyped = world.reference_of(&right).await;
    mistyped.replace_range(5..6, "7");
    let file =
        csv(&[("50", &mistyped), ("-2", "Account fee"), ("12", "Two at once"), ("-50", "Recall")]);
    assert_eq!(world.import(file).await, ["unmatched"; 4]);
    let lines = world.unmatched().await;

    for _repeat in 0..2 {
        assert_eq!(
            world.assign(&lines[0], json!({"party": wrong.id})).await.expect(200)["party_id"],
            wrong.id
        );
    }
    world.assign(&lines[0], json!({"party": right.id})).await.expect_problem(409, "invalid_state");
    assert_eq!(world.wallet(&wrong).await[0], "50.00");
    world.unassign(&lines[0]).await.expect(200);
    world.assign(&lines[0], json!({"party": right.id})).await.expect(200);
    assert_eq!([&world.wallet(&wrong).await[0], &world.wallet(&right).await[0]], ["0.00", "50.00"]);

    world.assign(&lines[1], json!("own_funds")).await.expect(200);
    let parts = [
        world.deposit(&wrong, "5", "EUR").await.id(),
        world.deposit(&wrong, "7", "EUR").await.id(),
    ];
    world.assign(&lines[2], json!({"deposits": [parts[0]]})).await.expect_invalid("to");
    world.assign(&lines[2], json!({"deposits": parts})).await.expect(200);
    let deposit = world
        .select(&format!("SELECT id FROM finance.deposits WHERE party_id = '{}'", right.id))
        .await;
    world.assign(&lines[3], json!({"reversal_of": deposit})).await.expect(200);
    world.unassign(&lines[0]).await.expect_problem(409, "invalid_state");

    assert_eq!(world.wallet(&right).await[0], "0.00");
    let figures = "SELECT (bank_balance, deposits_in_transit, wallets, unmatched, fees) FROM finance.client_money";
    assert_eq!(world.select(figures).await, "(10.00,0.00,12.00,0.00,-2.00)");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_statement_is_a_break_until_it_is_imported() {
    let world = World::start().await;
    world.import(mt940(3, "260303", 130, &[(5, "c")])).await;
    assert_eq!(world.unmatched().await[0]["amount"], "130.00");
    world.import(mt940(1, "260301", 100, &[(10, "a")])).await;
    let report = reconcile::run(&world.context, &world.redis()).await.unwrap();
    let gap = &report.breaks[0];
    assert_eq!(
        (gap.kind, gap.expected.as_str(), gap.found.as_str()),
        (BreakKind::BankStatement, "135.00", "115.00")
    );

    world.import(mt940(2, "260302", 110, &[(20, "b")])).await;
    let amounts =
        "SELECT string_agg(amount::text, ' ' ORDER BY amount) FROM finance.statement_lines";
    assert_eq!(world.select(amounts).await, "5.00 10.00 20.00 100.00");

    // A line that the bank's balance does not have is a break until finance voids it.
    world.import("date,amount,currency,reference\n2026-03-02,9,EUR,Another bank's").await;
    assert!(!reconcile::run(&world.context, &world.redis()).await.unwrap().clean);
    let stray = world.unmatched().await.into_iter().find(|line| line["amount"] == "9.00").unwrap();
    world.assign(&stray, json!("void")).await.expect(200);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_is_taken_whole_or_not_at_all() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    let file = tempfile::NamedTempFile::new().unwrap();
    let import = |flags: &[&str]| {
        world.command(
            &[&["statements", "import", file.path().to_str().unwrap(), "--json"], flags].concat(),
        )
    };

    let good = mt940(1, "260301", 0, &[(10, &reference)]);
    std::fs::write(
        &file,
        good.clone() + &mt940(2, "260302", 10, &[(5, "b")]).replace("EUR15", "EUR16"),
    )
    .unwrap();
    let refused = import(&[]).output().await.unwrap();
    assert_eq!(refused.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("difference of 1.00 EUR"));
    world.upload("date,amount,currency,reference\n03/04/2026,1,EUR,a").await.expect_invalid("body");
    // Nor when Postgres fails at the very end.
    world
        .execute("ALTER TABLE events ADD CONSTRAINT fails CHECK (kind <> 'deposit.received')")
        .await;
    world.upload(&good).await.expect(500);
    world.execute("ALTER TABLE events DROP CONSTRAINT fails").await;

    std::fs::write(&file, format!("Date;Amount;Reference\n03/04/2026;10,50;{reference}")).unwrap();
    let flags = ["--currency", "EUR", "--date-order", "dmy"];
    let read = import(&flags).arg("--dry-run").env_clear().output().await.unwrap();
    let lines = &serde_json::from_slice::<Value>(&read.stdout).unwrap()["lines"];
    assert_eq!(
        *lines,
        json!([{"booked_on": "2026-04-03", "amount": "10.50", "currency": "EUR", "reference": reference}])
    );
    assert_eq!(world.select("SELECT count(*) FROM finance.statements").await, "0");
    assert_eq!(world.wallet(&party).await[0], "none");

    assert!(import(&flags).output().await.unwrap().status.success());
    assert_eq!(world.wallet(&party).await[0], "10.50");
    world.finish().await;
}
