//! Reversing a repayment that came before a trade.

use serde_json::json;

use super::number;
use crate::harness::{Party, World};

impl World {
    /// To within the roundings, whose spare units go by the parties' ids.
    async fn expect_interest(&self, expected: &[(&Party, &str)]) {
        for (party, exact) in expected {
            let received = self.position(party, "gross_interest").await;
            assert!(
                (number(&received) - number(exact)).abs() <= number("0.04"),
                "{received}, not {exact}"
            );
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_seller_gives_an_instalment_back_and_is_owed_it_again() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({})).await;
    let (seller, other, buyer) = (&loan.investors[0], &loan.investors[1], world.buyer("337").await);
    let paid = world.repay_on("04-01", &loan, "340.02").await;
    world.on_day("04-19");
    world.sell(&loan, [seller, &buyer], "334.99", "0").await;

    world.on_day("04-20");
    world.reverse_repayment(&paid).await.expect(200);
    assert_eq!(world.available(&[seller.clone(), buyer.clone()]).await, ["337.00", "0.00"]);
    assert_eq!(world.position(seller, "principal_outstanding").await, "165.01");
    assert_eq!(world.position(&buyer, "principal_outstanding").await, "334.99");
    // Only the day since the trade is for sale. The rest is reserved for those who earned or bought it.
    let resale = world.offer(&buyer, &loan.id, "334.99", "0").await.expect(201);
    assert_eq!(resale["accrued_interest"], "0.07");

    let backdated =
        world.post(&format!("/v1/listings/{}/repayments", loan.id), &world.keys.finance);
    let body = json!({"amount": "340.02", "value_date": "2099-04-18"});
    backdated.key("1").json(body).await.expect_invalid("value_date");
    // Paid, reversed and paid again, so that reserved interest comes back too.
    let again = world.pay(&loan, "repayments", "340.02").await.expect(201).id();
    world.reverse_repayment(&again).await.expect(200);
    world.pay(&loan, "repayments", "340.02").await.expect(201);
    world.repay_on("05-01", &loan, "340.02").await;
    world.repay_on("06-01", &loan, "340.03").await;
    for (party, principal) in [(seller, "165.01"), (&buyer, "334.99"), (other, "500.00")] {
        assert_eq!(world.position(party, "principal_received").await, principal);
    }
    // 5.00 and 2.01 were reserved, and 6.05 was earned after the trade.
    world.expect_interest(&[(seller, "5.998"), (&buyer, "4.037"), (other, "10.035")]).await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn after_a_bounced_deposit_each_holder_earns_on_what_was_theirs_all_along() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({"servicing_fee": "10"})).await;
    let (seller, other, buyer) = (&loan.investors[0], &loan.investors[1], world.buyer("60").await);
    let empty = async |party: &Party| {
        let account = world.payout_account(party).await;
        let [available, _] = world.wallet(party).await;
        world.withdraw(party, &account, &available, "EUR").await.expect(201);
    };
    empty(&loan.borrower).await;
    let deposit = world.deposit(&loan.borrower, "900", "EUR").await.expect(201).id();
    for amount in ["500", "400"] {
        world.pay(&loan, "repayments", amount).await.expect(201);
    }
    world.on_day("03-16");
    assert_eq!(world.sell(&loan, [seller, &buyer], "50", "0").await["price"], "50.24");
    empty(seller).await;

    let bounce = world.post(&format!("/v1/deposits/{deposit}/reverse"), &world.keys.finance);
    bounce.json(json!({"reason": "Returned"})).await.expect(200);
    assert_eq!(world.select("SELECT amount FROM finance.debts").await, "450.00");
    assert_eq!(world.wallet(&buyer).await[0], "9.76");

    world.on_day("04-01");
    world.deposit(&loan.borrower, "1010", "EUR").await.expect(201);
    world.pay(&loan, "payoff", "1010").await.expect(201);
    // A month's 1% on 450.00, 50.00 and 500.00.
    world.expect_interest(&[(seller, "4.50"), (&buyer, "0.50"), (other, "5.00")]).await;
    assert_eq!(world.position(seller, "principal_received").await, "450.00");
    assert_eq!(world.select("SELECT count(*) FROM finance.debts").await, "0");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trade_does_not_make_a_late_collection_cost_the_borrower_anything() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({"late_fee": "15", "late_rate": "18.25"})).await;
    let buyer = world.buyer("600").await;
    world.on_day("04-05");
    fullbook::loans::collection::run(world.context.clone()).await.unwrap();
    world.sell(&loan, [&loan.investors[0], &buyer], "500", "0").await;
    world
        .operate(&loan.id, "collection")
        .json(json!({"collection": "automatic"}))
        .await
        .expect(200);
    fullbook::loans::collection::run(world.context.clone()).await.unwrap();
    let collected = world.show(&loan, "repayments").await;
    assert_eq!(collected.rows("data", "value_date amount late_fees"), ["2099-04-01 340.02 0.00"]);
    assert_eq!(world.position(&buyer, "principal_received").await, "165.01");
    world.finish().await;
}
