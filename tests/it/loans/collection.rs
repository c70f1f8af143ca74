use serde_json::json;

use super::late_charges;
use crate::harness::{Loan, Request, World};

async fn payments(world: &World, loan: &Loan) -> Vec<String> {
    let mut payments =
        world.show(loan, "repayments").await.rows("data", "value_date amount paid_by");
    payments.reverse();
    payments
}

#[tokio::test(flavor = "multi_thread")]
async fn a_worker_collects_on_the_due_day_and_as_soon_as_money_arrives() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(json!({"collection": "automatic"}), 500).await;
    world.move_to_day("04-01");
    world.await_loan(&loan, "next_due_on", "2099-05-01").await;
    world.move_to_day("05-01");
    world.await_loan(&loan, "next_payment", "180.04").await;
    world.move_to_day("05-03");
    world.deposit(&loan.borrower, "1000", "EUR").await.expect(201);
    world.await_loan(&loan, "standing", "current").await;

    assert_eq!(
        payments(&world, &loan).await,
        [
            "2099-04-01 340.02 collection",
            "2099-05-01 159.98 collection",
            "2099-05-03 180.04 collection"
        ]
    );
    assert_eq!(world.wallet(&loan.borrower).await[0], "819.96");
    world.finish().await;
}

#[tokio::test]
async fn collection_is_automatic_by_default_and_can_be_switched() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let listing = world.listing_of(&world.lasting_party().await, json!({}), json!({})).await;
    assert_eq!(
        world.show_listing(&listing).await.fields("collection late_rate late_fee grace_days"),
        "automatic 0 0.00 0"
    );
    let switch =
        |id: &str| world.operate(id, "collection").json(json!({"collection": "automatic"}));
    switch(&listing).await.expect_problem(409, "invalid_state");

    let loan = world.small_loan(json!({"collection": "manual"}), 1_000).await;
    world.work_on("04-01").await;
    assert!(payments(&world, &loan).await.is_empty());
    switch(&loan.id).await.expect(200);
    world.await_loan(&loan, "collection next_due_on", "automatic 2099-05-01").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stopped_worker_costs_a_borrower_nothing() {
    let mut world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(late_charges("automatic"), 400).await;
    world.stop_the_worker().await;
    world.move_to_day("05-03");
    world.deposit(&loan.borrower, "500", "EUR").await.expect(201);

    world.work_on("05-20").await;
    // Only the two days that the money really was late cost anything: 280.04 at 0.05% a day.
    assert_eq!(
        payments(&world, &loan).await,
        [
            "2099-04-01 340.02 collection",
            "2099-05-01 59.98 collection",
            "2099-05-03 280.32 collection"
        ]
    );
    assert_eq!(world.loan_events().await, "instalment.collected 1, instalment.collected 2");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wallet_pays_its_oldest_arrears_first_across_loans() {
    let world = World::start().await;
    let (borrower, investor) = (world.lasting_party().await, world.lasting_party().await);
    world.deposit(&investor, "2000", "EUR").await.expect(201);
    let (account, mut loans) = (world.payout_account(&borrower).await, Vec::new());
    for day in ["03-01", "03-10"] {
        world.move_to_day(day);
        let id = world
            .listing_of(&borrower, json!({"term_months": 3}), json!({"reflection_seconds": 0}))
            .await;
        world.bid(&investor, &id, "1000").await.expect(201);
        world.operate(&id, "disburse").await.expect(200);
        world.withdraw(&borrower, &account, "1000", "EUR").await.expect(201);
        loans.push(Loan {
            id,
            borrower: borrower.clone(),
            investors: Vec::new(),
            bids: Vec::new(),
        });
    }
    world.work_on("05-20").await;
    world.deposit(&borrower, "700", "EUR").await.expect(201);
    world.await_loan(&loans[0], "next_due_on next_payment", "2099-05-01 320.06").await;
    world.await_loan(&loans[1], "next_due_on next_payment", "2099-05-10 340.02").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn each_event_comes_once_with_two_workers() {
    let mut world = World::start().await;
    world.add_node(&["--role=worker"]).await;
    world.move_to_day("03-01");
    let loan = world.small_loan(json!({"collection": "automatic"}), 400).await;
    for day in [
        "03-28", "03-29", "03-30", "04-01", "04-28", "05-01", "05-02", "05-29", "06-02", "07-30",
        "07-31",
    ] {
        world.move_to_day(day);
        let work = || fullbook::loans::collection::run(world.context.clone());
        tokio::try_join!(work(), work()).unwrap();
    }
    world.deposit(&loan.borrower, "700", "EUR").await.expect(201);
    world.await_status(&loan.id, "repaid").await;
    assert_eq!(
        world.loan_events().await,
        "instalment.due_soon 1, instalment.collected 1, instalment.due_soon 2, instalment.missed 2, loan.late, \
         instalment.due_soon 3, instalment.missed 3, loan.defaulted, instalment.collected 2, \
         instalment.collected 3, loan.cured"
    );
    assert_eq!(world.show(&loan, "loan").await["defaulted_on"], "2099-07-31");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn workers_that_race_the_borrowers_collect_no_instalment_twice() {
    let mut world = World::start().await;
    world.add_node(&["--role=worker"]).await;
    world.move_to_day("03-01");
    let mut loans = Vec::new();
    for _ in 0..6 {
        loans.push(world.small_loan(json!({"collection": "automatic"}), 400).await);
    }
    world.move_to_day("04-01");
    let collect = || fullbook::loans::collection::run(world.context.clone());
    let by_hand = Request::all(loans.iter().map(|loan| world.pay(loan, "repayments", "340.02")));
    let (replies, first, second) = tokio::join!(by_hand, collect(), collect());
    first.and(second).unwrap();
    for (loan, reply) in loans.iter().zip(replies) {
        let paid_by = if reply.status == 201 { "borrower" } else { "collection" };
        assert_eq!(
            payments(&world, loan).await,
            [format!("2099-04-01 340.02 {paid_by}")],
            "{}",
            reply.text
        );
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn money_from_a_statement_counts_from_its_booking_day() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(late_charges("automatic"), 0).await;
    world.work_on("04-11").await;
    assert_eq!(world.show(&loan, "loan").await["arrears"], "356.67");

    let party = world.get(&format!("/v1/parties/{}", loan.borrower.id), &world.keys.finance).await;
    let file = format!(
        "date,amount,currency,reference\n2099-03-31,340.02,EUR,{}\n",
        party.string("payment_reference")
    );
    assert_eq!(world.upload(file).await.expect(200).rows("lines", "outcome"), ["credited"]);
    world.await_loan(&loan, "standing arrears late_fees_paid", "current 0.00 0.00").await;
    assert_eq!(payments(&world, &loan).await, ["2099-04-01 340.02 collection"]);
    world.finish().await;
}
