//! Loans that release 0.1.0 paid out, after the upgrade. The clock stands on 15 June 2026.

use serde_json::json;

use crate::harness::{Loan, World};

async fn upgraded() -> World {
    let mut world = World::upgraded().await;
    world.add_node(&[]).await;
    fullbook::loans::collection::run(world.context.clone()).await.unwrap();
    world
}

async fn loan(world: &World, title: &str, borrower: &str) -> Loan {
    let (id, borrower) = (world.listing_titled(title).await, world.party_named(borrower).await);
    Loan { id, borrower, investors: Vec::new(), bids: Vec::new() }
}

#[tokio::test(flavor = "multi_thread")]
async fn they_stay_manual_until_switched_and_the_late_ones_are_announced_once() {
    let world = upgraded().await;
    assert_eq!(
        world.select("SELECT string_agg(DISTINCT collection, ' ') FROM finance.loans").await,
        "manual"
    );
    assert_eq!(world.loan_events().await, "loan.late, loan.late");
    let lost = loan(&world, "written off", "Bob").await;
    assert_eq!(
        world.show(&lost, "loan").await.fields("defaulted_on written_off_arrears"),
        "2026-05-10 345.10"
    );

    let late = loan(&world, "late", "Bob").await;
    world
        .operate(&late.id, "collection")
        .json(json!({"collection": "automatic"}))
        .await
        .expect(200);
    world.await_loan(&late, "standing next_due_on", "current 2026-06-30").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn interest_that_was_paid_in_advance_stays_paid_and_the_next_payment_is_fair() {
    let world = upgraded().await;
    let ahead = loan(&world, "paid ahead", "Bea").await;
    let before = world.show(&ahead, "loan").await;
    assert_eq!(world.show(&ahead, "payoff").await["interest"], "0.00");

    let paid = world.pay(&ahead, "repayments", "100").await.expect(201);
    assert_eq!(paid.fields("principal interest"), "100.00 0.00");
    let after = world.show(&ahead, "loan").await;
    assert_eq!(after["interest_paid"], before["interest_paid"]);
    let cents = |amount: String| amount.replace('.', "").parse::<i64>().unwrap();
    assert!(cents(after.string("total_interest")) < cents(before.string("total_interest")));

    // Reversing it, and then the payment of release 0.1.0, leaves a loan on which nothing is paid.
    world.reverse_repayment(&paid.id()).await.expect(200);
    assert_eq!(world.show(&ahead, "loan").await.body, before.body);
    let released = world.show(&ahead, "repayments").await.rows("data", "id").pop().unwrap();
    world.reverse_repayment(&released).await.expect(200);
    assert_eq!(
        world.show(&ahead, "loan").await.fields("principal_paid interest_paid"),
        "0.00 0.00"
    );
    world.finish().await;
}
