use chrono::{Days, TimeDelta};
use fullbook::finance::books::totals;
use serde_json::json;

use crate::harness::{World, eventually};

#[tokio::test(flavor = "multi_thread")]
async fn balances_as_of_a_day_go_by_the_business_time_zone() {
    let world = World::start_with(&["--time-zone=Asia/Kathmandu"]).await;
    let (clock, party) = (&world.context.clock, world.party().await);
    // 23:59 and 00:01 in Kathmandu, on one day in UTC.
    for (time, amount) in [("2100-01-31T18:14:00Z", "100"), ("2100-01-31T18:16:00Z", "5")] {
        clock.advance(time.parse::<fullbook::clock::DateTime>().unwrap() - clock.now());
        world.deposit(&party, amount, "EUR").await.expect(201);
    }
    // From the transfers, and from totals kept by a process that was given no zone.
    for context in [None, Some(&world.context)] {
        if let Some(context) = context {
            totals::bring_up_to_date(context.clone()).await.unwrap();
        }
        for (day, balance) in [("2100-01-31", "100.00"), ("2100-02-01", "105.00")] {
            let wallets =
                world.finance_get(&format!("/v1/parties/{}/balances?as_of={day}", party.id)).await;
            assert_eq!(wallets["wallets"][0]["available"], balance);
            let accounts = json!([
                {"currency": "EUR", "account": "party:*:available", "debits": "0.00", "credits": balance, "balance": balance},
                {"currency": "EUR", "account": "platform:bank", "debits": balance, "credits": "0.00", "balance": format!("-{balance}")},
            ]);
            assert_eq!(
                world.finance_get(&format!("/v1/trial-balance?as_of={day}")).await["accounts"],
                accounts
            );
        }
    }
    let exported =
        world.finance_get("/v1/exports/transfers?from=2100-02-01&to=2100-02-01").await.text;
    assert!(
        exported.lines().count() == 2 && exported.contains(",5.00,2100-01-31T18:16:"),
        "{exported}"
    );
    world
        .get("/v1/trial-balance?as_of=%2B99999-01-01", &world.keys.finance)
        .await
        .expect_invalid("as_of");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_closed_day_takes_in_what_was_under_way_and_then_never_changes() {
    use fullbook::ledger::{self, Transfer};
    let world = World::start_at_noon().await;
    let (clock, day) = (&world.context.clock, world.context.today());
    let party = world.investor("100").await;
    let close = || world.post(&format!("/v1/days/{day}/close"), &world.keys.finance);
    close().await.expect_problem(409, "invalid_state");

    // A transaction of that day, which commits only after the closing has begun. It nets to nothing.
    let euro = "EUR".parse::<fullbook::money::Currency>().unwrap();
    let there_and_back =
        [100, -100].map(|minor| Transfer::own_funds(euro.money(minor), uuid::Uuid::nil()));
    let mut slow = world.db().begin().await.unwrap();
    ledger::post(&mut slow, &there_and_back, clock.now()).await.unwrap();
    clock.advance(TimeDelta::days(1));
    let commit_late = async {
        eventually("the day is shut", async || {
            (world.select("SELECT count(*) FROM closed_days").await == "1").then_some(())
        })
        .await;
        slow.commit().await.unwrap();
    };
    let (closed, ()) = tokio::join!(close().into_future(), commit_late);
    assert_eq!(
        (&closed["closed"], &closed["accounts"][1]["debits"]),
        (&json!(true), &json!("101.00"))
    );

    // A node whose clock is a day behind.
    clock.advance(TimeDelta::days(-1));
    world.deposit(&party, "7", "EUR").await.expect(201);
    clock.advance(TimeDelta::days(1));
    assert_eq!(close().await.body, closed.body);
    for (day, available) in [(day, "100.00"), (day + Days::new(1), "107.00")] {
        let balances =
            world.finance_get(&format!("/v1/parties/{}/balances?as_of={day}", party.id)).await;
        assert_eq!(balances["wallets"][0]["available"], available);
        let statement =
            world.finance_get(&format!("/v1/parties/{}/statement?to={day}", party.id)).await;
        assert_eq!(statement["balances"][0]["closing"], available);
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reversed_deposit_that_was_spent_becomes_a_debt_and_is_collected() {
    let world = World::start().await;
    let (party, listing) = (world.party().await, world.listing(json!({})).await);
    let deposit = world.deposit(&party, "100", "EUR").await.expect(201).id();
    let bid = world.bid(&party, &listing, "80").await.expect(201).id();
    let reverse = format!("/v1/deposits/{deposit}/reverse");
    world.finance_post(&reverse, json!({})).await.expect_invalid("reason");
    for _repeat in 0..2 {
        let reversal =
            world.finance_post(&reverse, json!({"reason": "Recalled"})).await.expect(200);
        assert_eq!([&reversal["from_wallet"], &reversal["as_debt"]], ["20.00", "80.00"]);
    }
    assert_eq!(world.wallet(&party).await, ["0.00", "80.00"]);

    let write_off = |amount: &str, key| {
        let body = json!({"kind": "debt_write_off", "amount": amount, "currency": "EUR", "reason": "Agreed"});
        world.finance_post(&format!("/v1/parties/{}/corrections", party.id), body).key(key)
    };
    write_off("81", "a").await.expect_invalid("amount");
    assert_eq!(write_off("30", "a").await.expect(201).body, write_off("30", "a").await.body);
    write_off("31", "a").await.expect_problem(422, "idempotency_key_reused");
    let balances = format!("/v1/parties/{}/balances", party.id);
    assert_eq!(world.get(&balances, &party.token).await["wallets"][0]["debt"], "50.00");
    world.get(&balances, &world.party().await.token).await.expect_problem(404, "not_found");

    // What returns to the wallet pays the debt before any of it can leave.
    world.cancel_bid(&party, &bid).await.expect(200);
    world.request_withdrawal(&party, "31").await.expect_problem(422, "insufficient_funds");
    eventually("the debt is collected", async || {
        (world.wallet(&party).await[0] == "30.00").then_some(())
    })
    .await;
    assert_eq!(world.finance_get(&balances).await["wallets"][0]["debt"], "0.00");
    let news = "SELECT data->>'amount' || ' ' || (data->>'still_owed') FROM events
                WHERE kind = 'debt.collected' AND cardinality(party_ids) = 1";
    assert_eq!(world.select(news).await, "50.00 0.00");

    let log = world.finance_get(&format!("/v1/audit-log?subject={deposit}")).await;
    assert_eq!(
        ["actor", "action", "reason"].map(|field| &log["data"][0][field]),
        ["finance", "deposit.reverse", "Recalled"]
    );
    assert_eq!(log["data"].as_array().unwrap().len(), 2);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_withdrawal_is_on_hold_once_its_money_has_bounced() {
    let world = World::start().await;
    let party = world.party().await;
    let deposit = world.deposit(&party, "100", "EUR").await.expect(201).id();
    let withdrawal = format!("/v1/withdrawals/{}", world.withdrawal(&party, "100").await);
    assert_eq!(world.finance_get(&withdrawal).await["on_hold"], false);

    let reason = || json!({"reason": "Recalled"});
    world.finance_post(&format!("/v1/deposits/{deposit}/reverse"), reason()).await.expect(200);
    assert_eq!(world.finance_get(&withdrawal).await["on_hold"], true);

    world.finance_post(&format!("{withdrawal}/fail"), reason()).await.expect(200);
    let owed = "SELECT sum(amount) FROM debts";
    eventually("the debt is paid", async || (world.select(owed).await == "0").then_some(())).await;
    assert_eq!(world.wallet(&party).await[0], "0.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_day_in_a_zone_with_a_short_name_follows_its_summer_time() {
    for (zone, midnight) in [("CET", "22"), ("MET", "22"), ("EET", "21"), ("WET", "23")] {
        let world = World::start_with(&[&format!("--time-zone={zone}")]).await;
        world.finance_post("/v1/days/2026-07-01/close", json!({})).await.expect(200);
        let end = "SELECT extract(hour FROM ends_at AT TIME ZONE 'UTC') FROM closed_days";
        assert_eq!(world.select(end).await, midnight, "{zone}");
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn postgres_refuses_to_change_transfers_the_audit_log_and_closed_days() {
    let world = World::without_nodes().await;
    for (table, column) in [
        ("transfers", "amount"),
        ("audit_log", "actor"),
        ("closed_days", "ends_at"),
        ("closed_balances", "debits"),
    ] {
        for change in [
            format!("UPDATE {table} SET {column} = {column}"),
            format!("DELETE FROM {table}"),
            format!("TRUNCATE {table} CASCADE"),
        ] {
            let error =
                sqlx::query(sqlx::AssertSqlSafe(change)).execute(world.db()).await.unwrap_err();
            assert!(error.to_string().contains("append-only"), "{error}");
        }
    }
    world.finish().await;
}
