use chrono::TimeDelta;
use serde_json::json;

use crate::harness::{Request, World, tally};

#[tokio::test]
async fn a_payout_waits_for_the_last_reflection_period_and_happens_once() {
    let world = World::start().await;
    let clock = &world.context.clock;
    let loan = world.with_bids(json!({}), json!({"origination_fee": "1.2345"}), &["600"]).await;
    let investor = &loan.investors[0];
    let disburse = || world.operate(&loan.id, "disburse");
    let set_borrower = |action| {
        world.post(&format!("/v1/parties/{}/{action}", loan.borrower.id), &world.keys.operator)
    };
    clock.advance(TimeDelta::days(2));
    world.deposit(investor, "400", "EUR").await.expect(201);
    let last = world.bid(investor, &loan.id, "400").await.expect(201);

    clock.advance(TimeDelta::days(3));
    let early = disburse().await.expect_problem(409, "reflection_pending");
    assert!(early.string("detail").contains(&last.string("cancellable_until")));
    clock.advance(TimeDelta::days(1));
    set_borrower("suspend").await.expect(200);
    disburse().await.expect_problem(409, "borrower_suspended");
    set_borrower("reinstate").await.expect(200);
    assert_eq!(tally(&Request::all((0..5).map(|_| disburse())).await), [("repaying", 5)]);

    assert_eq!(world.wallet(&loan.borrower).await, ["987.65", "0.00"]);
    assert_eq!(world.wallet(investor).await, ["0.00", "0.00"]);
    assert_eq!(world.select("SELECT array_agg(principal) FROM investments").await, "{100000}");
    assert_eq!(
        world.get(&format!("/v1/bids/{}", last.id()), &investor.token).await["status"],
        "invested"
    );
    world.operate(&loan.id, "cancel").await.expect_problem(409, "invalid_state");
    assert_eq!(
        world.select("SELECT count(*) FROM audit_log WHERE action = 'listing.disburse'").await,
        "1"
    );
    world.finish().await;
}

#[tokio::test]
async fn a_payout_and_a_cancellation_at_once_leave_one_winner() {
    let world = World::start().await;
    for _ in 0..4 {
        let loan = world.with_bids(json!({}), json!({"reflection_seconds": 0}), &["1000"]).await;
        let replies =
            Request::all(["disburse", "cancel"].map(|action| world.operate(&loan.id, action)))
                .await;
        let has_the_money = match (replies[0].status, replies[1].status) {
            (200, 409) => &loan.borrower,
            (409, 200) => &loan.investors[0],
            other => panic!("{other:?}"),
        };
        assert_eq!(world.wallet(has_the_money).await, ["1000.00", "0.00"]);
    }
    world.finish().await;
}

#[tokio::test]
async fn due_dates_follow_the_business_time_zone() {
    let world = World::start_with(&["--time-zone=Asia/Tokyo"]).await;
    // In Tokyo it is the 31st already.
    world.move_to("2099-01-30T16:00:00Z");
    let terms = json!({"currency": "JPY", "annual_rate": "0", "term_months": 3});
    let loan = world.loan(terms, json!({}), &["1000"]).await;
    assert_eq!(
        world.show(&loan, "schedule").await.rows("instalments", "due_on payment interest"),
        ["2099-02-28 333 0", "2099-03-31 333 0", "2099-04-30 334 0"]
    );

    world.move_to("2099-02-28T14:55:00Z");
    assert_eq!(world.show(&loan, "loan").await.fields("days_past_due arrears"), "0 0");
    world.move_to("2099-02-28T15:00:01Z");
    assert_eq!(world.show(&loan, "loan").await.fields("days_past_due arrears"), "1 333");
    world.finish().await;
}

#[tokio::test]
async fn only_those_in_a_loan_see_it_and_none_sees_another() {
    let world = World::start().await;
    let loan = world.loan(json!({}), json!({}), &["1000"]).await;
    let (investor, stranger) = (&loan.investors[0], world.investor("100").await);
    world.pay(&loan, "repayments", "10").await.expect(201);
    let open = world.listing(json!({})).await;

    for part in ["loan", "schedule", "payoff", "repayments"] {
        let path = format!("/v1/listings/{}/{part}", loan.id);
        for credential in [&loan.borrower.token, &investor.token, &world.keys.finance] {
            assert!(!world.get(&path, credential).await.expect(200).text.contains("pty_"));
        }
        world.get(&path, &stranger.token).await.expect_problem(404, "not_found");
        let too_soon = world.get(&format!("/v1/listings/{open}/{part}"), &world.keys.finance);
        too_soon.await.expect_problem(409, "invalid_state");
    }
    let by_another = world.post(&format!("/v1/listings/{}/repayments", loan.id), &stranger.token);
    by_another.key("k").json(json!({"amount": "10"})).await.expect_problem(404, "not_found");
    world.get("/v1/loans", &investor.token).await.expect_problem(403, "forbidden");
    world.finish().await;
}

#[tokio::test]
async fn a_preview_takes_any_terms_within_the_limits_and_names_those_outside() {
    let world = World::start().await;
    let preview = |changes: serde_json::Value| {
        let mut terms =
            json!({"amount": "100", "currency": "KWD", "annual_rate": "7", "term_months": 2});
        terms.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        world.post("/v1/schedules/preview", &world.keys.operator).json(terms)
    };
    let plain = preview(json!({})).await.expect(200);
    assert_eq!(
        plain.rows("instalments", "payment principal interest balance"),
        ["50.438 49.855 0.583 50.145", "50.438 50.145 0.293 0.000"]
    );

    for repayment in ["annuity", "equal_principal", "interest_only", "bullet"] {
        let most = json!({
            "amount": "1000000000000", "annual_rate": "1000", "term_months": 480,
            "repayment": repayment, "origination_fee": "99.9999"
        });
        let most = preview(most).await.expect(200);
        assert_eq!(most.rows("instalments", "balance").last().unwrap(), "0.000");
    }
    for (field, value) in [
        ("term_months", json!(0)),
        ("term_months", json!(481)),
        ("amount", json!("0.0001")),
        ("origination_fee", json!("100")),
        ("repayment", json!("never")),
    ] {
        preview(json!({field: value})).await.expect_invalid(field);
    }
    world.finish().await;
}
