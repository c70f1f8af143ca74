//! The story in `docs/loans.md`, through the real binary and the sandbox clock.

use serde_json::json;

use super::late_charges;
use crate::{
    faults::rig::NodeProcess,
    harness::{Loan, World, eventually, succeed},
};

#[tokio::test(flavor = "multi_thread")]
async fn a_loan_lives_through_a_prepayment_a_missed_instalment_a_bounce_and_a_reschedule() {
    let world = World::without_nodes().await;
    succeed(&mut world.command(&["migrate", "--sandbox"])).await;
    let api = NodeProcess::start(&world, "all").await;
    let move_to = async |day: &str| {
        let to = json!({"to": format!("2099-{day}T12:00:00Z")});
        api.post("/v1/sandbox/clock", &api.keys.operator).json(to).await.expect(200);
    };

    move_to("03-01").await;
    let (borrower, investors) = (api.party().await, api.investors(2, "4000").await);
    let mut approval = late_charges("automatic");
    approval["reflection_seconds"] = json!(0);
    let id = api.listing_of(&borrower, json!({"amount": "6000", "term_months": 6}), approval).await;
    api.bid(&investors[0], &id, "4000").await.expect(201);
    api.bid(&investors[1], &id, "2000").await.expect(201);
    api.operate(&id, "disburse").await.expect(200);
    api.withdraw(&borrower, &api.payout_account(&borrower).await, "6000", "EUR").await.expect(201);
    let loan = Loan { id, borrower, investors, bids: Vec::new() };

    let deposit = async |amount| api.deposit(&loan.borrower, amount, "EUR").await.expect(201).id();
    let stands = async |figures: &str| {
        let shown = api.show(&loan, "loan").await;
        assert_eq!(shown.fields("standing principal_outstanding arrears next_payment"), figures);
        succeed(&mut world.command(&["reconcile"])).await;
    };
    stands("current 6000.00 0.00 1035.29").await;

    deposit("1035.29").await;
    move_to("04-16").await;
    stands("current 5024.71 0.00 1035.29").await;

    deposit("2000").await;
    let prepayment = json!({"amount": "2000", "reduce": "payment"});
    let paid = api.pay(&loan, "repayments", "").json(prepayment).await.expect(201);
    assert_eq!(paid.fields("interest principal"), "25.12 1974.88");
    assert_eq!(api.show(&loan, "schedule").await["instalments"][3]["payment"], "628.39");
    stands("current 3049.83 0.00 613.14").await;

    move_to("05-11").await;
    stands("late 3049.83 631.13 631.13").await;

    let bouncing = deposit("631.13").await;
    eventually("it is collected", async || {
        (api.wallet(&loan.borrower).await[0] == "0.00").then_some(())
    })
    .await;
    stands("current 2451.94 0.00 628.39").await;

    move_to("05-14").await;
    let bounce = api.post(&format!("/v1/deposits/{bouncing}/reverse"), &api.keys.finance);
    assert_eq!(
        bounce.json(json!({"reason": "Returned unpaid"})).await.expect(200)["as_debt"],
        "0.00"
    );
    stands("late 3049.83 632.03 632.03").await;

    move_to("05-20").await;
    let plan = json!({"term_months": 3, "reason": "Agreed with the borrower"});
    api.operate(&loan.id, "reschedule").json(plan).await.expect(200);
    stands("current 3049.83 0.00 1087.97").await;

    deposit("3161.99").await;
    move_to("09-01").await;
    stands("current 0.00 0.00 null").await;
    assert_eq!(
        api.show(&loan, "loan").await.fields("status interest_paid late_fees_paid"),
        "repaid 182.28 15.00"
    );
    assert_eq!(
        api.show(&loan, "statement").await.rows("data", "value_date kind amount balance"),
        [
            "2099-03-01 payout 0.00 6000.00",
            "2099-04-01 repayment 1035.29 5024.71",
            "2099-04-16 repayment 2000.00 3049.83",
            "2099-05-11 repayment 631.13 2451.94",
            "2099-05-14 reversal -631.13 3049.83",
            "2099-05-20 reschedule 0.00 3049.83",
            "2099-06-20 repayment 1087.97 2043.32",
            "2099-07-20 repayment 1037.01 1026.74",
            "2099-08-20 repayment 1037.01 0.00",
        ]
    );
    // The second investor lent 2,000.00 of their 4,000.00.
    assert_eq!(api.available(&loan.investors).await, ["4109.37", "4054.68"]);
    let told = "SELECT string_agg(to_char(at, 'MM-DD ') || kind, ', ' ORDER BY id) FROM events
                WHERE kind ~ '^loan[.]' OR kind IN ('instalment.missed', 'repayment.reversed')";
    assert_eq!(
        world.select(told).await,
        "05-02 instalment.missed, 05-02 loan.late, 05-11 loan.cured, 05-14 repayment.reversed, 05-14 loan.late, \
         05-20 loan.rescheduled, 05-20 loan.cured"
    );
    world.finish().await;
}
