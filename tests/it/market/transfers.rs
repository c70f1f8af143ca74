//! Staff transfer a position.

use serde_json::json;

use crate::harness::World;

#[tokio::test(flavor = "multi_thread")]
async fn an_heir_takes_a_position_over_and_its_holder_can_then_be_erased() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({})).await;
    let (holder, heir) = (&loan.investors[0], world.lasting_party().await);
    let offer = world.offer(holder, &loan.id, "100", "0").await.expect(201).id();
    let others = world.offer(&loan.investors[1], &loan.id, "100", "0").await.expect(201).id();
    let erase = || {
        let path = format!("/v1/parties/{}/erase", holder.id);
        world.post(&path, &world.keys.operator).json(json!({"reason": "Died"}))
    };
    let transfer = |parties, more| world.transfer_position(&loan.id, parties, more);
    transfer([holder, holder], json!({})).await.expect_invalid("buyer_id");
    transfer([holder, &loan.borrower], json!({})).await.expect_invalid("buyer_id");
    transfer([&heir, holder], json!({})).await.expect_invalid("seller_id");
    transfer([holder, &heir], json!({"principal": "500.01"})).await.expect_invalid("principal");
    transfer([holder, &heir], json!({"price": "1"}))
        .await
        .expect_problem(422, "insufficient_funds");

    world.on_day("03-20");
    transfer([holder, &heir], json!({"principal": "200"})).key("k").await.expect(201);
    transfer([holder, &heir], json!({}))
        .key("k")
        .await
        .expect_problem(422, "idempotency_key_reused");
    erase().await.expect_problem(409, "invalid_state");
    let rest = transfer([holder, &heir], json!({})).await.expect(201);
    assert_eq!(rest.fields("principal price accrued_interest offer_id"), "300.00 null 0.00 null");
    assert_eq!(world.show_offer(&offer).await["end_reason"], "position_transferred");
    assert_eq!(world.show_offer(&others).await["status"], "open");

    let named = "SELECT count(*) FROM audit_log WHERE reason LIKE '%Lovelace%'";
    assert_eq!(world.select(named).await, "2");
    erase().await.expect(200);
    assert_eq!(world.select(named).await, "0");
    transfer([&heir, holder], json!({})).await.expect_problem(409, "party_erased");

    world.repay_on("04-01", &loan, "340.02").await;
    assert_eq!(world.wallet(&heir).await[0], "170.01");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_buyback_needs_no_tradable_loan_and_its_price_pays_the_interest_first() {
    let world = World::start().await;
    world.on_day("03-01");
    let loan = world.loan(json!({}), json!({}), &["500", "500"]).await;
    let originator = world.buyer("505").await;
    world.on_day("04-01");
    let parties = [&loan.investors[0], &originator];
    let trade =
        world.transfer_position(&loan.id, parties, json!({"price": "505"})).await.expect(201);
    assert_eq!(
        trade.fields("principal price accrued_interest seller_fee"),
        "500.00 505.00 5.00 0.00"
    );
    assert_eq!(world.available(&parties.map(Clone::clone)).await, ["505.00", "0.00"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_heir_also_gets_the_interest_that_was_reserved_for_the_position() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({})).await;
    let (holder, heir) = (&loan.investors[1], world.lasting_party().await);
    let paid = world.repay_on("04-01", &loan, "340.02").await;
    world.on_day("04-19");
    world.sell(&loan, [&loan.investors[0], &world.buyer("337").await], "334.99", "0").await;
    world.reverse_repayment(&paid).await.expect(200);
    world.transfer_position(&loan.id, [holder, &heir], json!({})).await.expect(201);
    let erase = world.post(&format!("/v1/parties/{}/erase", holder.id), &world.keys.operator);
    erase.json(json!({"reason": "Died"})).await.expect(200);

    world.pay(&loan, "repayments", "340.02").await.expect(201);
    assert_eq!(world.position(&heir, "principal_received gross_interest").await, "165.01 5.00");
    world.finish().await;
}
