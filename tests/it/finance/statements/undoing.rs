//! Every match can be undone exactly, and no payment is credited to two parties.

use itertools::Itertools;
use rand::{
    RngExt, SeedableRng,
    rngs::StdRng,
    seq::{IndexedRandom, SliceRandom},
};
use serde_json::{Value, json};

use super::{csv, mt940};
use crate::harness::{Party, Reply, World};

async fn enter(world: &World, party: &Party, amount: &str, reference: &str) -> Reply {
    let body = json!({"amount": amount, "currency": "EUR", "reference": reference, "reason": "Told by phone"});
    world.finance_post(&format!("/v1/parties/{}/deposits", party.id), body).key(reference).await
}

async fn statuses(world: &World) -> String {
    world.select("SELECT string_agg(status::text, ' ' ORDER BY created_at) FROM withdrawals").await
}

async fn undo(world: &World, line: &Value, assignment: &Value) -> Reply {
    let path = format!("/v1/statement-lines/{}/unassign", line["id"].as_str().unwrap());
    world.finance_post(&path, json!({"assignment": assignment, "reason": "A mistake"})).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_withdrawal_is_unpaid_again_once_the_line_that_paid_it_is_unassigned() {
    let world = World::start().await;
    world.move_to("2026-03-13T09:00:00Z");
    let (wrong, right) = (world.investor("150").await, world.investor("150").await);
    world.withdrawal(&wrong, "150").await;
    let sent = world.withdrawal(&right, "150").await;
    assert_eq!(
        world.import_by_command(&csv(&[("-150", "Transfer")])).await.unwrap(),
        ["unmatched"]
    );
    let line = world.unmatched().await.remove(0);

    world.assign(&line, json!({"party": wrong.id})).await.expect(200);
    assert_eq!(statuses(&world).await, "paid requested");
    world.unassign(&line).await.expect(200);
    assert_eq!(statuses(&world).await, "requested requested");

    // A mark that finance made by hand is not the line's to undo.
    let act = |action: &str| {
        world
            .finance_post(&format!("/v1/withdrawals/{sent}/{action}"), json!({"reason": "Checked"}))
    };
    act("pay").await.expect(200);
    let assigned = world.assign(&line, json!({"party": right.id})).await.expect(200);
    act("reopen").await.expect_problem(409, "invalid_state");
    undo(&world, &line, &assigned["assignment"]).await.expect(200);
    assert_eq!(statuses(&world).await, "requested paid");
    assert_eq!(act("reopen").await.expect(200)["status"], "requested");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_withdrawal_that_a_line_paid_before_the_upgrade_is_unpaid_again_too() {
    let mut world = World::upgraded().await;
    world.add_node(&["--role=api"]).await;
    let shown = "FROM finance.withdrawals WHERE statement_line_id IS NOT NULL";
    let (line, id) = (
        world.select(&format!("SELECT statement_line_id {shown}")).await,
        world.select(&format!("SELECT id {shown}")).await,
    );
    world.unassign(&json!({"id": line})).await.expect(200);
    assert_eq!(world.finance_get(&format!("/v1/withdrawals/{id}")).await["status"], "requested");
    world.assign(&json!({"id": line}), json!({"withdrawals": [id]})).await.expect(200);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deposit_stands_again_once_the_line_that_reversed_it_is_unassigned() {
    let world = World::start().await;
    let party = world.party().await;
    let file = csv(&[("200", &world.reference_of(&party).await), ("-200", "Recall")]);
    world.import(file).await;
    world.withdrawal(&party, "50").await;
    let (deposit, line) =
        (world.select("SELECT id FROM finance.deposits").await, world.unmatched().await.remove(0));
    let balances = "SELECT (available, debt) FROM wallets";
    for _twice in 0..2 {
        let assigned = world.assign(&line, json!({"reversal_of": deposit})).await.expect(200);
        assert_eq!(world.select(balances).await, "(0,5000)");
        undo(&world, &line, &assigned["assignment"]).await.expect(200);
        assert_eq!(world.select(balances).await, "(15000,0)");
        assert_eq!(world.select("SELECT reversed_at FROM finance.deposits").await, "null");
    }
    world
        .import(csv(&[
            ("200", &world.reference_of(&party).await),
            ("-200", "Recall"),
            ("200", "Top-up"),
        ]))
        .await;
    world.assign(&line, json!("own_funds")).await.expect(200);
    world.assign(&world.unmatched().await[0], json!("own_funds")).await.expect(200);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_unassign_leaves_a_newer_assignment_alone() {
    let world = World::start().await;
    let (wrong, right) = (world.party().await, world.party().await);
    world.import(csv(&[("50", "No reference")])).await;
    let line = world.unmatched().await.remove(0);
    let first = world.assign(&line, json!({"party": wrong.id})).await.expect(200);
    undo(&world, &line, &first["assignment"]).await.expect(200);
    let second = world.assign(&line, json!({"party": right.id})).await.expect(200);

    undo(&world, &line, &first["assignment"]).await.expect_problem(409, "invalid_state");
    world.unassign(&line).await.expect_problem(409, "invalid_state");
    assert_eq!(world.wallet(&right).await[0], "50.00");
    undo(&world, &line, &second["assignment"]).await.expect(200);
    assert_eq!(world.wallet(&right).await[0], "0.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn one_bank_payment_is_never_credited_to_two_parties() {
    let world = World::start().await;
    let (a, b) = (world.party().await, world.party().await);
    let file = |day, id| {
        format!("date,amount,currency,reference,bank reference\n2026-03-{day},40,EUR,Transfer,{id}")
    };
    for (day, typed, banks) in [(11, "B-1", "B-1"), (12, "b-2", "B-2")] {
        world.import_by_command(&file(day, banks)).await.unwrap();
        let line = world.unmatched().await.remove(0);
        let deposit = enter(&world, &a, "40", typed).await.expect(201).id();
        for to in [json!({"party": b.id}), json!({"new_money_for": b.id})] {
            let refusal = world.assign(&line, to).await.expect_problem(409, "already_exists");
            assert!(refusal.string("detail").contains(&deposit));
        }
        assert_eq!(
            world.assign(&line, json!({"party": a.id})).await.expect(200)["credited"],
            false
        );
    }
    for (day, typed, banks) in [(13, "B-3", "B-3"), (14, "b-4", "B-4")] {
        world.import_by_command(&file(day, banks)).await.unwrap();
        let line =
            world.assign(&world.unmatched().await[0], json!({"party": b.id})).await.expect(200);
        assert_eq!(line["credited"], true);
        let refusal = enter(&world, &a, "40", typed).await.expect_problem(409, "already_exists");
        assert!(refusal.string("detail").contains(&line.rows("items", "id")[0]));
    }
    enter(&world, &b, "40", "b-1").await.expect_problem(409, "already_exists");
    assert_eq!([&world.wallet(&a).await[0], &world.wallet(&b).await[0]], ["80.00"; 2]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn finance_can_say_that_a_line_is_new_money() {
    let world = World::start().await;
    let party = world.investor("40").await;
    world.import(csv(&[("40", "No reference")])).await;
    let line = world.assign(&world.unmatched().await[0], json!({"new_money_for": party.id})).await;
    assert_eq!(line.expect(200)["credited"], true);
    assert_eq!((&*world.wallet(&party).await[0], &*world.in_transit().await), ("80.00", "40.00"));
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deposit_that_bounced_before_its_statement_came_is_not_credited_again() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    let deposit = enter(&world, &party, "90", "B-1").await.expect(201).id();
    let reverse = format!("/v1/deposits/{deposit}/reverse");
    world.finance_post(&reverse, json!({"reason": "Recalled"})).await.expect(200);

    assert_eq!(
        world.import(csv(&[("90", &reference), ("-90", &reference)])).await,
        ["unmatched"; 2]
    );
    let lines = world.unmatched().await;
    world.assign(&lines[0], json!({"deposits": [deposit]})).await.expect(200);
    world.assign(&lines[1], json!({"party": party.id})).await.expect(200);
    assert_eq!((&*world.wallet(&party).await[0], &*world.in_transit().await), ("0.00", "null"));
    let logged = "SELECT string_agg(concat_ws(' ', action, party_id, amount, reference, reason), ', ' ORDER BY id)
                  FROM finance.audit_log WHERE action LIKE 'deposit%'";
    let what = format!("{} 90.00 B-1", party.id);
    assert_eq!(
        world.select(logged).await,
        format!("deposit.enter {what} Told by phone, deposit.reverse {what} Recalled")
    );
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_payment_that_another_file_had_in_other_words_waits_for_finance() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    world.import(csv(&[("60", "An export that cuts texts sh")])).await;
    let first = world.assign(&world.unmatched().await[0], json!({"party": party.id})).await;

    let whole =
        mt940(1, "260313", 0, &[(60, &format!("An export that cuts texts short {reference}"))]);
    assert_eq!(world.import(whole).await, ["unmatched"]);
    let line = world.unmatched().await.remove(0);
    assert!(line["note"].as_str().unwrap().contains(&first.id()));
    world.assign(&line, json!("void")).await.expect(200);
    assert_eq!(world.wallet(&party).await[0], "60.00");
    world.finish().await;
}

/// All that matching can change, without the ids that it makes up.
async fn books(world: &World) -> String {
    let parts = "SELECT concat_ws(' ', party_id, available, debt) FROM wallets
        UNION ALL SELECT concat_ws(' ', id, status, reason) FROM withdrawals
        UNION ALL SELECT concat_ws(' ', kind, id) FROM awaited_items
        UNION ALL SELECT concat_ws(' ', booked_on, l.amount, reference, is_reversal, status, l.party_id, kind, i.is_from_line,
                CASE WHEN NOT (kind = 'deposit' AND i.is_from_line) THEN spelled_id END)
            FROM statement_lines l LEFT JOIN shown_items i ON line_id = l.id";
    world
        .select(&format!("SELECT string_agg(part, chr(10) ORDER BY part) FROM ({parts}) p (part)"))
        .await
}

/// Unassigns and discards all that a statement brought.
async fn forget(world: &World, statement: &Value) {
    let of_statement = format!(
        "SELECT json_agg(id) FROM finance.statement_lines WHERE statement_id = {statement}"
    );
    let ids: Option<Vec<String>> =
        serde_json::from_str(&world.select(&of_statement).await).unwrap();
    // A line whose payment another takes back is refused until that one is unassigned.
    for id in ids.iter().chain(&ids).flatten() {
        world.unassign(&json!({"id": id})).await;
    }
    let discard = format!("/v1/statements/{statement}/discard");
    world.finance_post(&discard, json!({"reason": "Once more"})).await.expect(204);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_order_of_a_files_rows_decides_nothing_and_undoing_them_leaves_no_trace() {
    let world = World::start().await;
    world.move_to("2026-03-13T09:00:00Z");
    let mut words = vec![String::new(), "Retour".to_owned()];
    let mut references = vec![String::new()];
    for name in ["A", "B"] {
        let party = world.investor("500").await;
        references.push(world.reference_of(&party).await);
        for (index, (amount, action)) in
            [("10", ""), ("10", "pay"), ("20", "fail")].into_iter().enumerate()
        {
            let (reference, withdrawal) =
                (format!("SEPA-{name}{index}"), world.withdrawal(&party, amount).await);
            enter(&world, &party, amount, &reference).await.expect(201);
            if !action.is_empty() {
                let path = format!("/v1/withdrawals/{withdrawal}/{action}");
                world.finance_post(&path, json!({"reason": "By hand"})).await.expect(200);
            }
            words.extend([reference, withdrawal, String::new()]);
        }
    }
    let untouched = books(&world).await;

    let mut random = StdRng::seed_from_u64(12);
    let mut outcomes = Vec::new();
    for _ in 0..12 {
        let rows = (0..12).map(|_| {
            let mark = *["C", "C", "C", "D", "D", "RD", "RC"].choose(&mut random).unwrap();
            let (day, amount) =
                (random.random_range(13..=14), [10, 10, 20, 20, 30][random.random_range(0..5)]);
            let text = [&references, &words]
                .map(|texts| texts.choose(&mut random).unwrap().as_str())
                .join(" ");
            let signed = if matches!(mark, "C" | "RD") { amount } else { -amount };
            (
                signed,
                day,
                text.clone(),
                format!(":61:2603{day}{mark}{amount},NTRFNONREF\n:86:Sent {text}\n"),
            )
        });
        let mut rows = rows.collect_vec();
        let overlap = rows[..3]
            .iter()
            .map(|(amount, day, text, _)| format!("\n2026-03-{day},{amount},EUR,Paid {text}"));
        let earlier = format!("date,amount,currency,reference{}", overlap.collect::<String>());
        let earlier = world.upload(earlier).await.expect(200);
        let before = books(&world).await;

        let mut results = Vec::new();
        for _ in 0..3 {
            rows.shuffle(&mut random);
            let (entries, sum) =
                (rows.iter().map(|row| &row.3).join(""), rows.iter().map(|row| row.0).sum::<i64>());
            let file = format!(
                ":20:S\n:25:1\n:28C:1\n:60F:C260312EUR1000,\n{entries}:62F:C260314EUR{},\n-\n",
                1000 + sum
            );
            let report = world.upload(file).await.expect(200);
            outcomes.extend(report.rows("lines", "outcome"));
            results.push(books(&world).await);
            forget(&world, &report["statement_ids"][0]).await;
            assert_eq!(books(&world).await, before);
        }
        assert!(results.iter().all_equal(), "{}", results.join("\n\n"));
        forget(&world, &earlier["statement_ids"][0]).await;
        assert_eq!(books(&world).await, untouched);
    }
    let seen = outcomes.into_iter().sorted().dedup().collect_vec();
    assert_eq!(seen, ["credited", "known", "matched", "unmatched"]);
    world.finish().await;
}
