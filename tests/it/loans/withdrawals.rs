use serde_json::json;

use crate::harness::{Request, World, tally};

#[tokio::test]
async fn a_withdrawal_is_set_aside_once_and_then_paid_or_returned() {
    let world = World::start().await;
    let party = world.investor("100").await;
    let account = world.payout_account(&party).await;
    let withdraw = |amount| world.withdraw(&party, &account, amount, "EUR");
    let settle = |id: &str, action, body| {
        world.post(&format!("/v1/withdrawals/{id}/{action}"), &world.keys.finance).json(body)
    };

    let repeats = Request::all((0..6).map(|_| withdraw("60").key("k"))).await;
    assert_eq!(tally(&repeats), [("requested", 6)]);
    withdraw("6").key("k").await.expect_problem(422, "idempotency_key_reused");
    withdraw("40.01").key("other").await.expect_problem(422, "insufficient_funds");
    let (paid, failed) = (repeats[0].id(), withdraw("40").key("other").await.expect(201).id());
    assert_eq!(world.wallet(&party).await, ["0.00", "0.00"]);

    for _ in 0..2 {
        assert_eq!(
            settle(&paid, "pay", json!({"reference": "B1"})).await.fields("status reference"),
            "paid B1"
        );
        assert_eq!(
            settle(&failed, "fail", json!({"reason": "Closed"})).await.fields("status reason"),
            "failed Closed"
        );
    }
    settle(&paid, "fail", json!({"reason": "Late"})).await.expect_problem(409, "invalid_state");
    settle(&failed, "pay", json!({})).await.expect_problem(409, "invalid_state");

    assert_eq!(world.wallet(&party).await, ["40.00", "0.00"]);
    assert_eq!(withdraw("60").key("k").await.expect(201)["status"], "paid");
    let path = format!("/v1/parties/{}/withdrawals?limit=1", party.id);
    let newest = world.get(&path, &party.token).await.expect(200);
    let older =
        world.get(&format!("{path}&cursor={}", newest.string("next_cursor")), &party.token).await;
    assert_eq!(
        [newest.rows("data", "id"), older.rows("data", "id")].concat(),
        [failed, paid.clone()]
    );
    assert_eq!(
        world.get("/v1/withdrawals?status=paid", &world.keys.operator).await.rows("data", "id"),
        [paid]
    );
    assert_eq!(
        world.select("SELECT count(*) FROM audit_log WHERE action LIKE 'withdrawal.%'").await,
        "2"
    );
    world.finish().await;
}

#[tokio::test]
async fn money_leaves_only_to_a_registered_account_of_a_party_in_good_standing() {
    let world = World::start().await;
    let (party, other) = (world.investor("100").await, world.investor("100").await);
    let (account, others) =
        (world.payout_account(&party).await, world.payout_account(&other).await);
    let withdraw = |account| world.withdraw(&party, account, "10", "EUR");
    let operate = |path: String| world.post(&path, &world.keys.operator);
    let (accounts, withdrawals) = (
        format!("/v1/parties/{}/payout-accounts", party.id),
        format!("/v1/parties/{}/withdrawals", party.id),
    );
    let body = json!({"holder": "A party", "account_number": "DE89370400440532013000"});
    let first = withdraw(&account).await.expect(201);
    let shown = format!("/v1/withdrawals/{}", first.id());
    assert_eq!(first.fields("account_number on_hold"), "DE89370400440532013000 false");

    world.post(&accounts, &party.token).json(body.clone()).await.expect_problem(403, "forbidden");
    operate(accounts.clone()).json(body).await.expect_problem(409, "already_exists");
    withdraw(&others).await.expect_invalid("payout_account_id");
    for path in [&accounts, &withdrawals, &shown] {
        world.get(path, &other.token).await.expect_problem(404, "not_found");
    }
    let theft = json!({"amount": "10", "currency": "EUR", "payout_account_id": others});
    world
        .post(&withdrawals, &other.token)
        .key("k")
        .json(theft)
        .await
        .expect_problem(404, "not_found");

    operate(format!("/v1/parties/{}/suspend", party.id)).await.expect(200);
    withdraw(&account).await.expect_problem(403, "party_suspended");
    assert_eq!(world.get(&shown, &world.keys.finance).await["on_hold"], true);
    world
        .post(&format!("{shown}/pay"), &world.keys.finance)
        .await
        .expect_problem(409, "invalid_state");
    let held = "SELECT (on_hold, hold_reason) FROM finance.withdrawals";
    assert_eq!(world.select(held).await, "(t,party_suspended)");
    operate(format!("/v1/parties/{}/reinstate", party.id)).await.expect(200);
    assert_eq!(world.select(held).await, "(f,)");
    assert_eq!(world.get(&accounts, &party.token).await.rows("data", "id"), [account.as_str()]);
    operate(format!("/v1/payout-accounts/{account}/remove")).await.expect(200);
    withdraw(&account).await.expect_invalid("payout_account_id");
    assert_eq!(world.wallet(&party).await, ["90.00", "0.00"]);

    let pay = |body| world.post(&format!("{shown}/pay"), &world.keys.finance).json(body);
    assert_eq!(world.get(&shown, &world.keys.finance).await["hold_reason"], "account_removed");
    let refusal = pay(json!({})).await.expect_problem(409, "invalid_state");
    assert!(refusal.string("detail").contains("its payout account was removed"));
    pay(json!({"reason": "It had left already"})).await.expect(200);
    assert_eq!(pay(json!({"reference": "B1"})).await.expect(200)["reference"], "B1");
    let refusal = pay(json!({"reference": "B2"})).await.expect_problem(409, "invalid_state");
    assert!(refusal.string("detail").contains("B1"));
    world.finish().await;
}

#[tokio::test]
async fn a_withdrawal_and_a_bid_never_spend_the_same_money() {
    let world = World::start().await;
    let listing = world.listing(json!({"amount": "10000"})).await;
    for party in world.investors(12, "100").await {
        let account = world.payout_account(&party).await;
        // The bid is past its advisory look at the wallet, and on its way to Postgres.
        let bid = || world.bid(&party, &listing, "70").key("k");
        bid().respond_async().await;
        let withdrawal = world.withdraw(&party, &account, "70", "EUR").await;
        let wallet = match (bid().await.outcome(), withdrawal.outcome()) {
            ("accepted", "insufficient_funds") => ["30.00", "70.00"],
            ("insufficient_funds", "requested") => ["30.00", "0.00"],
            other => panic!("{other:?}"),
        };
        assert_eq!(world.wallet(&party).await, wallet);
    }
    world.finish().await;
}
