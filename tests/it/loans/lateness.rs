use serde_json::{Value, json};

use super::late_charges;
use crate::harness::{Loan, Request, World};

fn post_for(world: &World, loan: &Loan, key: &str, body: Value) -> Request {
    world
        .post(&format!("/v1/listings/{}/repayments", loan.id), &world.keys.finance)
        .key(key)
        .json(body)
}

#[tokio::test]
async fn late_charges_are_paid_first_and_the_fee_is_the_platforms() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(late_charges("manual"), 1_000).await;
    let shown =
        async || world.show(&loan, "loan").await.fields("standing arrears late_fees late_interest");
    world.move_to_day("04-06");
    assert_eq!(shown().await, "late 340.85 0.00 0.83");
    world.move_to_day("04-11");
    assert_eq!(shown().await, "late 356.67 15.00 1.65");

    let paid = world.pay(&loan, "repayments", "356.67").await.expect(201);
    assert_eq!(
        paid.fields("late_fees interest principal servicing_fee"),
        "15.00 11.65 330.02 1.17"
    );
    assert_eq!(shown().await, "current 0.00 0.00 0.00");
    assert_eq!(world.available(&loan.investors).await, ["204.30", "136.20"]);
    let investments = format!("/v1/parties/{}/investments", loan.investors[1].id);
    assert_eq!(
        world
            .get(&investments, &world.keys.finance)
            .await
            .rows("data", "gross_interest servicing_fees interest_received"),
        ["4.66 0.47 4.19"]
    );
    world.finish().await;
}

#[tokio::test]
async fn finance_can_post_a_repayment_with_an_earlier_value_date() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(late_charges("manual"), 1_000).await;
    world.move_to_day("04-11");
    let on = |day: &str| json!({"amount": "340.02", "value_date": format!("2099-{day}")});
    world.pay(&loan, "repayments", "").json(on("04-01")).await.expect_invalid("value_date");
    world.operate(&loan.id, "repayments").key("k").json(on("04-01")).await.expect(403);
    for refused in ["04-12", "02-28"] {
        post_for(&world, &loan, "k", on(refused)).await.expect_invalid("value_date");
    }

    for _ in 0..2 {
        let paid = post_for(&world, &loan, "k", on("04-01")).await.expect(201);
        assert_eq!(
            paid.fields("paid_by value_date late_fees interest"),
            "finance 2099-04-01 0.00 10.00"
        );
    }
    post_for(&world, &loan, "k", on("04-02")).await.expect_problem(422, "idempotency_key_reused");
    post_for(&world, &loan, "another", on("03-31")).await.expect_invalid("value_date");
    assert_eq!(
        world.show(&loan, "loan").await.fields("standing arrears late_fees late_interest"),
        "current 0.00 0.00 0.00"
    );
    let posted_on = "SELECT string_agg(DISTINCT posted_at::date::text, ' ') FROM transfers WHERE kind = 'repayment'";
    assert_eq!(world.select(posted_on).await, "2099-04-11");
    world.finish().await;
}

#[tokio::test]
async fn a_reschedule_returns_arrears_to_the_plan_and_the_loan_stays_marked() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(json!({}), 1_000).await;
    fullbook::loans::portfolios::keep_sums_from(&world.context, 1).await.unwrap();
    world.move_to_day("04-01");
    world.pay(&loan, "repayments", "110").await.expect(201);
    world.work_on("07-10").await;
    let reschedule = |body: Value| world.operate(&loan.id, "reschedule").json(body);
    reschedule(json!({"term_months": 481, "reason": "Agreed"})).await.expect_invalid("term_months");
    reschedule(json!({"term_months": 2, "first_due_on": "2099-07-10", "reason": "Agreed"}))
        .await
        .expect_invalid("first_due_on");

    for time in ["2099-07-10T23:59:00Z", "2099-07-11T00:01:00Z"] {
        world.move_to(time);
        let plan = json!({"term_months": 2, "first_due_on": "2099-09-10", "annual_rate": "6", "reason": "Agreed"});
        assert_eq!(
            reschedule(plan).await.expect(200).fields(
                "standing arrears annual_rate defaulted_on rescheduled_on principal_outstanding"
            ),
            "current 0.00 6 2099-07-01 2099-07-10 900.00"
        );
    }
    // The first new instalment carries 6.70 and 3.37, beside its own two months of 4.50.
    assert_eq!(
        world.show(&loan, "schedule").await.rows("instalments", "status due_on principal interest"),
        [
            "rescheduled 2099-04-01 100.00 10.00",
            "rescheduled 2099-05-01 0.00 0.00",
            "rescheduled 2099-06-01 0.00 0.00",
            "upcoming 2099-09-10 448.88 19.07",
            "upcoming 2099-10-10 451.12 2.26"
        ]
    );
    let portfolio = world
        .get(&format!("/v1/parties/{}/portfolio", loan.investors[0].id), &world.keys.finance)
        .await;
    assert_eq!(portfolio["data"][0]["expected_payments"][0]["month"], "2099-09");
    assert!(world.loan_events().await.ends_with("loan.defaulted, loan.rescheduled, loan.cured"));
    assert_eq!(
        world.show(&loan, "statement").await.rows("data", "kind amount balance"),
        ["payout 0.00 1000.00", "repayment 110.00 900.00", "reschedule 0.00 900.00"]
    );
    world.finish().await;
}

#[tokio::test]
async fn staff_find_loans_by_standing_borrower_and_grade_at_payout() {
    let world = World::start().await;
    let mut loans = Vec::new();
    for (day, grade) in [("01-01", "A"), ("04-01", "B"), ("06-01", "B")] {
        world.move_to_day(day);
        loans.push(world.small_loan(json!({"grade": grade}), 1_000).await);
    }
    world.operate(&loans[0].id, "grade").json(json!({"grade": "E"})).await.expect(200);
    let list = async |query: &str| {
        world.get(&format!("/v1/loans?{query}"), &world.keys.finance).await.expect(200)
    };
    let borrower = format!("borrower_id={}", loans[1].borrower.id);
    for (query, found) in [
        ("", &["defaulted A", "late B", "current B"][..]),
        ("standing=late", &["late B"]),
        ("standing=current,defaulted", &["defaulted A", "current B"]),
        ("standing=current&min_days_past_due=1", &[]),
        ("grade=a", &["defaulted A"]),
        ("grade=B&min_days_past_due=31", &["late B"]),
        (&borrower, &["late B"]),
    ] {
        assert_eq!(list(query).await.rows("data", "standing grade_at_payout"), found, "{query}");
    }
    let cursor = list("limit=2").await.string("next_cursor");
    assert_eq!(list(&format!("cursor={cursor}")).await.rows("data", "standing"), ["current"]);
    let as_investor = world
        .get(&format!("/v1/listings/{}/loan", loans[0].id), &loans[0].investors[0].token)
        .await;
    assert!(!as_investor.expect(200).text.contains(&loans[0].borrower.id));
    world.finish().await;
}

#[tokio::test]
async fn a_withdrawal_must_leave_enough_for_arrears() {
    let world = World::start().await;
    world.move_to_day("03-01");
    let loan = world.small_loan(late_charges("manual"), 1_000).await;
    let account = world.payout_account(&loan.borrower).await;
    let withdraw = |amount| world.withdraw(&loan.borrower, &account, amount, "EUR").key(amount);
    world.move_to_day("04-11");
    assert!(
        withdraw("643.34")
            .await
            .expect_problem(422, "insufficient_funds")
            .text
            .contains("356.67 EUR")
    );
    let allowed = withdraw("643.33").await.expect(201).id();
    world.move_to_day("04-12");
    assert_eq!(withdraw("643.33").await.expect(201).id(), allowed);
    world.finish().await;
}
