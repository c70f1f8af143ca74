use serde_json::json;

use super::late_charges;
use crate::harness::{Request, World};

const BALANCES: &str = "SELECT array_agg(available - debt ORDER BY party_id) FROM wallets";

#[tokio::test]
async fn a_reversal_returns_every_share_and_fee_and_reopens_a_repaid_loan() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(late_charges("manual"), 1_000).await;
    world.deposit(&loan.borrower, "100", "EUR").await.expect(201);
    fullbook::loans::portfolios::keep_sums_from(&world.context, 1).await.unwrap();
    world.move_to_day("04-11");
    let books = async || {
        let schedule = world.show(&loan, "schedule").await.body;
        (world.select(BALANCES).await, world.show(&loan, "loan").await.body, schedule)
    };
    let before = books().await;

    let first = world.pay(&loan, "repayments", "400").await.expect(201).id();
    let payoff = world.show(&loan, "payoff").await.string("amount");
    let last = world.pay(&loan, "repayments", &payoff).await.expect(201).id();
    assert_eq!(world.show_listing(&loan.id).await["status"], "repaid");
    assert!(
        world
            .reverse_repayment(&first)
            .await
            .expect_problem(409, "invalid_state")
            .text
            .contains(&last)
    );
    let by_borrower = world.post(&format!("/v1/repayments/{last}/reverse"), &loan.borrower.token);
    by_borrower.json(json!({"reason": "Regret"})).await.expect(403);

    for id in [&last, &first] {
        let twice = Request::all([world.reverse_repayment(id), world.reverse_repayment(id)]).await;
        assert!(twice.iter().all(|reply| reply.status == 200 && reply["reversed_at"].is_string()));
    }
    assert_eq!(books().await, before);
    assert_eq!(world.show_listing(&loan.id).await["status"], "repaying");
    let statement =
        world.show(&loan, "statement").await.rows("data", "kind amount late_fees balance");
    assert_eq!(
        [&statement[1], &statement[4]],
        ["repayment 400.00 15.00 628.88", "reversal -400.00 -15.00 1000.00"]
    );
    assert_eq!(world.loan_events().await.matches("repayment.reversed").count(), 2);
    world.finish().await;
}

#[tokio::test]
async fn an_investor_who_has_spent_a_reversed_share_owes_it() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(json!({}), 1_000).await;
    let paid = world.pay(&loan, "repayments", "100").await.expect(201).id();
    let account = world.payout_account(&loan.investors[0]).await;
    world.withdraw(&loan.investors[0], &account, "45", "EUR").await.expect(201);

    world.reverse_repayment(&paid).await.expect(200);
    let debts = "SELECT coalesce(string_agg(amount::text, ' '), 'none') FROM finance.debts";
    assert_eq!(world.select(debts).await, "45.00");
    world.pay(&loan, "repayments", "100").await.expect(201);
    assert_eq!(
        (world.select(debts).await, world.available(&loan.investors).await),
        ("none".into(), vec!["15.00".into(), "40.00".into()])
    );
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deposit_that_bounces_takes_back_the_repayments_that_it_paid() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(json!({"collection": "automatic"}), 690).await;
    world.work_on("05-01").await;
    world.move_to_day("05-31");
    let before = world.select(BALANCES).await;
    let deposit = world.deposit(&loan.borrower, "340", "EUR").await.expect(201).id();
    world.work_on("06-01").await;
    world.await_status(&loan.id, "repaid").await;

    world.move_to_day("06-04");
    let bounce = world.post(&format!("/v1/deposits/{deposit}/reverse"), &world.keys.finance);
    assert_eq!(
        bounce.json(json!({"reason": "Returned"})).await.expect(200).fields("from_wallet as_debt"),
        "340.00 0.00"
    );
    // The 9.96 that was the borrower's own is collected again.
    world.await_loan(&loan, "status standing arrears", "repaying late 330.07").await;
    let collected = world.show(&loan, "repayments").await;
    assert_eq!(collected.rows("data", "value_date amount")[0], "2099-06-01 9.96");
    world.operate(&loan.id, "collection").json(json!({"collection": "manual"})).await.expect(200);
    world.reverse_repayment(&collected.rows("data", "id")[0]).await.expect(200);
    assert_eq!(world.select(BALANCES).await, before);
    world.finish().await;
}

#[tokio::test]
async fn a_bounce_reverses_only_as_many_repayments_as_it_needs_and_none_from_before() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(json!({}), 1_000).await;
    let account = world.payout_account(&loan.borrower).await;
    world.withdraw(&loan.borrower, &account, "900", "EUR").await.expect(201);
    let standing = async || {
        let all = world.show(&loan, "repayments").await.rows("data", "amount reversed_at");
        all.into_iter()
            .filter_map(|row| row.strip_suffix(" null").map(str::to_owned))
            .collect::<Vec<_>>()
    };
    let bounce = async |deposit: &str| {
        let request = world.post(&format!("/v1/deposits/{deposit}/reverse"), &world.keys.finance);
        request.json(json!({"reason": "Returned"})).await.expect(200).string("as_debt")
    };
    world.pay(&loan, "repayments", "10").await.expect(201);
    let mut deposits = Vec::new();
    for amount in ["50", "200"] {
        deposits.push(world.deposit(&loan.borrower, amount, "EUR").await.expect(201).id());
    }
    for amount in ["70", "40", "30"] {
        world.pay(&loan, "repayments", amount).await.expect(201);
    }
    world.withdraw(&loan.borrower, &account, "200", "EUR").await.expect(201);

    assert_eq!(bounce(&deposits[0]).await, "0.00");
    assert_eq!(standing().await, ["70.00", "10.00"]);
    assert_eq!(bounce(&deposits[1]).await, "110.00");
    assert_eq!(standing().await, ["10.00"]);
    world.finish().await;
}
