//! Annual returns, default rates and arrears by age.

use fullbook::loans::portfolios::keep_sums_from;
use serde_json::json;

use crate::harness::World;

/// The rates above zero are those that `XIRR` in LibreOffice Calc 7.4 gives for the same cash flows.
#[tokio::test(flavor = "multi_thread")]
async fn the_annual_return_is_after_fees_and_losses_and_before_tax() {
    for large_from in [1, 1_000] {
        let world = World::start().await;
        world.move_to_day("03-01");
        let terms = json!({"term_months": 6, "repayment": "interest_only"});
        let loan = world.loan(terms, json!({"servicing_fee": "10"}), &["600", "400"]).await;
        world.execute("UPDATE parties SET withholding_rate = 30").await;
        keep_sums_from(&world.context, large_from).await.unwrap();
        let me = &loan.investors[0];
        let path = format!("/v1/parties/{}/portfolio", me.id);
        let rate = async || {
            world.get(&path, &me.token).await.expect(200).rows("data", "net_annual_return")
        };
        assert_eq!(rate().await, ["null"]);

        world.move_to_day("04-01");
        assert_eq!(rate().await, ["0.00"]);
        world.pay(&loan, "repayments", "10").await.expect(201);
        assert_eq!(rate().await, ["11.13"]);
        world.move_to_day("05-01");
        let wrong = world.pay(&loan, "repayments", "300").await.expect(201).id();
        world.move_to_day("05-20");
        world.reverse_repayment(&wrong).await.expect(200);
        assert_eq!(rate().await, ["4.20"]);

        let second =
            world.with_bids(json!({"amount": "5"}), json!({"reflection_seconds": 0}), &[]).await;
        world.deposit(me, "5", "EUR").await.expect(201);
        world.bid(me, &second.id, "5").await.expect(201);
        world.operate(&second.id, "disburse").await.expect(200);
        world.operate(&second.id, "write-off").json(json!({"reason": "Fraud"})).await.expect(200);
        assert_eq!(rate().await, ["0.31"]);
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn defaults_count_by_year_and_grade_and_arrears_by_age() {
    let world = World::start().await;
    let lend = async |amount: &str, currency: &str, approval| {
        let terms = json!({"amount": amount, "currency": currency, "repayment": "interest_only", "term_months": 24});
        world.loan(terms, approval, &[amount]).await
    };
    let (a, b) = (json!({"grade": "A"}), json!({"grade": "B"}));
    world.move_to("2098-12-01T12:00:00Z");
    let lost = lend("500", "EUR", json!({})).await;
    world.operate(&lost.id, "write-off").json(json!({"reason": "Fraud"})).await.expect(200);
    world.move_to_day("01-01");
    let cured = lend("1000", "EUR", a.clone()).await;
    world.move_to_day("01-02");
    lend("2000", "EUR", a.clone()).await;
    lend("9000", "JPY", a).await;
    world.move_to_day("04-02");
    lend("100", "EUR", b).await;

    // 91 days after the first instalment of one loan, and 90 after that of the next two.
    world.move_to_day("05-03");
    let rates =
        async || world.get("/v1/reports/default-rates", &lost.borrower.token).await.expect(200);
    let by_number = ["2098 null 1 1 100.00", "2099 A 3 1 33.33", "2099 B 1 0 0.00"];
    assert_eq!(rates().await.rows("data", "year grade loans defaulted default_rate"), by_number);
    assert_eq!(
        rates().await["data"][1]["by_amount"],
        json!([
            {"currency": "EUR", "lent": "3000.00", "defaulted": "1000.00", "default_rate": "33.33"},
            {"currency": "JPY", "lent": "9000", "defaulted": "0", "default_rate": "0.00"},
        ])
    );
    let arrears = async || {
        let report =
            world.get("/v1/reports/arrears?limit=6", &world.keys.operator).await.expect(200);
        report
            .rows("data", "min_days_past_due max_days_past_due loans principal_outstanding overdue")
    };
    assert_eq!(
        arrears().await,
        [
            "0 0 0 0.00 0.00",
            "1 30 1 100.00 1.00",
            "31 60 0 0.00 0.00",
            "61 90 1 2000.00 80.00",
            "91 180 1 1000.00 40.00",
            "181 null 0 0.00 0.00"
        ]
    );
    world.get("/v1/reports/arrears", &lost.borrower.token).await.expect(403);

    world.pay(&cured, "repayments", "40").await.expect(201);
    assert_eq!(arrears().await[0], "0 0 1 1000.00 0.00");
    assert_eq!(rates().await.rows("data", "year grade loans defaulted default_rate"), by_number);
    let cursor = world
        .get("/v1/reports/default-rates?limit=1", &world.keys.finance)
        .await
        .string("next_cursor");
    let rest =
        world.get(&format!("/v1/reports/default-rates?cursor={cursor}"), &world.keys.finance).await;
    assert_eq!(rest.rows("data", "grade"), ["A", "B"]);
    world.finish().await;
}
