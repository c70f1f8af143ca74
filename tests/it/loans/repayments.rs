use serde_json::json;

use crate::harness::{Loan, Request, World, tally};

/// The worked example of `docs/loans.md`. Its borrower has 1,080.00 after the payout.
async fn example(world: &World) -> Loan {
    world.move_to("2099-03-01T12:00:00Z");
    let fees = json!({"origination_fee": "2", "servicing_fee": "10"});
    let loan = world.loan(json!({"term_months": 3}), fees, &["500", "300", "200"]).await;
    world.deposit(&loan.borrower, "100", "EUR").await.expect(201);
    loan
}

#[tokio::test]
async fn a_loan_repaid_on_time_matches_the_worked_example() {
    let world = World::start().await;
    let loan = example(&world).await;
    assert_eq!(
        world
            .show(&loan, "loan")
            .await
            .fields("payout total_interest nominal_apr apr next_payment"),
        "980.00 20.07 24.37 27.28 340.02"
    );

    for (day, amount, split, received) in [
        ("04-01", "340.02", "330.02 10.00 1.00", ["169.51", "101.71", "67.80"]),
        ("05-01", "340.02", "333.32 6.70 0.67", ["339.19", "203.51", "135.67"]),
        ("06-01", "340.03", "336.66 3.37 0.34", ["509.03", "305.42", "203.61"]),
    ] {
        world.move_to(&format!("2099-{day}T12:00:00Z"));
        let paid = world.pay(&loan, "repayments", amount).await.expect(201);
        assert_eq!(paid.fields("principal interest servicing_fee"), split);
        assert_eq!(world.available(&loan.investors).await, received);
    }

    assert_eq!(
        world.show(&loan, "loan").await.fields("status owed next_due_on"),
        "repaid 0.00 null"
    );
    assert_eq!(
        world.show(&loan, "schedule").await.rows("instalments", "status due_on paid_on"),
        ["paid 2099-04-01 2099-04-01", "paid 2099-05-01 2099-05-01", "paid 2099-06-01 2099-06-01"]
    );
    world.pay(&loan, "repayments", "1").await.expect_problem(409, "invalid_state");
    assert_eq!(world.operate(&loan.id, "disburse").await.expect(200)["status"], "repaid");
    world.finish().await;
}

#[tokio::test]
async fn late_and_partial_payments_fill_instalments_in_order() {
    let world = World::start().await;
    let loan = example(&world).await;
    let standing = async || world.show(&loan, "loan").await.fields("days_past_due arrears");
    let overdue = async |days: u32| {
        let loans =
            world.get(&format!("/v1/loans?min_days_past_due={days}"), &world.keys.finance).await;
        loans.expect(200).rows("data", "listing_id")
    };
    assert_eq!((overdue(0).await, overdue(1).await), (vec![loan.id.clone()], vec![]));

    world.move_to("2099-05-03T12:00:00Z");
    assert_eq!(standing().await, "32 680.04");
    assert_eq!((overdue(32).await.len(), overdue(33).await.len()), (1, 0));
    assert_eq!(world.pay(&loan, "repayments", "4").await.fields("principal interest"), "0.00 4.00");
    assert_eq!(standing().await, "32 676.04");
    world.pay(&loan, "repayments", "346.02").await.expect(201);

    assert_eq!(standing().await, "2 330.02");
    assert_eq!(
        world
            .show(&loan, "schedule")
            .await
            .rows("instalments", "status interest_paid principal_paid owed"),
        ["paid 10.00 330.02 0.00", "past_due 6.70 3.30 330.02", "upcoming 0.00 0.00 340.03"]
    );
    let path = format!("/v1/listings/{}/repayments?limit=1", loan.id);
    let newest = world.get(&path, &loan.borrower.token).await.expect(200);
    let older = world
        .get(&format!("{path}&cursor={}", newest.string("next_cursor")), &loan.borrower.token)
        .await;
    assert_eq!(
        [newest.rows("data", "amount"), older.rows("data", "amount")].concat(),
        ["346.02", "4.00"]
    );
    world.finish().await;
}

#[tokio::test]
async fn a_repayment_happens_once_and_never_exceeds_the_debt_or_the_wallet() {
    let world = World::start_at_noon().await;
    let loan = world.loan(json!({"term_months": 3}), json!({}), &["1000"]).await;
    let pay = |amount| world.pay(&loan, "repayments", amount);

    let repeats = Request::all((0..8).map(|_| pay("100").key("first"))).await;
    assert!(repeats.iter().all(|reply| (reply.status, &reply.body) == (201, &repeats[0].body)));
    pay("101").key("first").await.expect_problem(422, "idempotency_key_reused");
    pay("100")
        .key("first")
        .json(json!({"amount": "100", "reduce": "term"}))
        .await
        .expect_problem(422, "idempotency_key_reused");
    assert!(pay("900.01").await.expect_invalid("amount").text.contains("900.00 EUR"));
    let account = world.payout_account(&loan.borrower).await;
    world.withdraw(&loan.borrower, &account, "0.01", "EUR").await.expect(201);
    pay("900").key("last").await.expect_problem(422, "insufficient_funds");

    world.deposit(&loan.borrower, "2000", "EUR").await.expect(201);
    assert_eq!(
        tally(&Request::all((0..4).map(|_| pay("400"))).await),
        [("", 2), ("invalid_request", 2)]
    );
    let last = pay("100").key("last").await.expect(201);
    assert_eq!(pay("100").key("last").await.expect(201).body, last.body);
    assert_eq!(world.available(&loan.investors).await, ["1000.00"]);
    world.finish().await;
}

#[tokio::test]
async fn an_early_payoff_costs_interest_to_that_day() {
    let world = World::start().await;
    let loan = example(&world).await;
    world.move_to("2099-04-01T12:00:00Z");
    world.pay(&loan, "repayments", "340.02").key("k").await.expect(201);
    world.move_to("2099-04-15T12:00:00Z");
    let yesterdays = world.show(&loan, "payoff").await.string("amount");
    world.move_to("2099-04-16T12:00:00Z");

    assert_eq!(
        world.show(&loan, "payoff").await.fields("valid_on amount principal interest"),
        "2099-04-16 673.33 669.98 3.35"
    );
    assert_eq!(world.show(&loan, "payoff?on=2099-04-18").await["amount"], "673.78");
    let past = format!("/v1/listings/{}/payoff?on=2099-04-15", loan.id);
    world.get(&past, &loan.borrower.token).await.expect_invalid("on");
    world.pay(&loan, "payoff", &yesterdays).await.expect_invalid("amount");
    for _ in 0..2 {
        assert_eq!(
            world.pay(&loan, "payoff", "673.33").key("k").await.expect(201)["kind"],
            "payoff"
        );
    }

    assert_eq!(
        world.show(&loan, "loan").await.fields("status owed total_interest"),
        "repaid 0.00 13.35"
    );
    assert_eq!(
        world.show(&loan, "schedule").await.rows("instalments", "interest_waived"),
        ["0.00", "3.35", "3.37"]
    );
    assert_eq!(world.available(&loan.investors).await, ["506.01", "303.60", "202.40"]);
    world.finish().await;
}

#[tokio::test]
async fn a_write_off_stops_interest_and_recoveries_still_reach_the_investors() {
    let world = World::start().await;
    let loan = example(&world).await;
    let recover = |amount| {
        let path = format!("/v1/listings/{}/recoveries", loan.id);
        world.post(&path, &world.keys.finance).key(amount).json(json!({"amount": amount}))
    };
    let standing = async || {
        world.show(&loan, "loan").await.fields("status owed written_off_principal arrears")
    };
    world.move_to("2099-04-16T12:00:00Z");
    recover("110").await.expect_problem(409, "invalid_state");

    for _ in 0..2 {
        world.operate(&loan.id, "write-off").json(json!({"reason": "Bankrupt"})).await.expect(200);
    }
    world.move_to("2100-01-01T12:00:00Z");
    assert_eq!(standing().await, "written_off 1013.35 1000.00 0.00");
    assert_eq!(
        world.show(&loan, "loan").await.fields("standing defaulted_on written_off_arrears"),
        "defaulted 2099-04-16 340.02"
    );
    assert_eq!(
        world.show(&loan, "schedule").await.rows("instalments", "status paid interest_waived"),
        ["written_off 0.00 0.00", "written_off 0.00 3.35", "written_off 0.00 3.37"]
    );
    for _ in 0..2 {
        assert_eq!(recover("110").await.expect(201).fields("kind principal"), "recovery 100.00");
    }
    assert_eq!(world.available(&loan.investors).await, ["54.50", "32.70", "21.80"]);
    assert_eq!(world.pay(&loan, "repayments", "903.35").await.expect(201)["kind"], "recovery");

    recover("0.01").await.expect_invalid("amount");
    assert_eq!(standing().await, "written_off 0.00 1000.00 0.00");
    let audited =
        "SELECT count(*) FROM audit_log WHERE action IN ('listing.write_off', 'listing.recover')";
    assert_eq!(world.select(audited).await, "2");
    world.finish().await;
}

#[tokio::test]
async fn small_investors_get_back_exactly_their_principal_over_three_years() {
    let world = World::start().await;
    let loan = world.loan(json!({"term_months": 36}), json!({}), &["25", "25", "950"]).await;
    world.deposit(&loan.borrower, "200", "EUR").await.expect(201);
    for instalment in world.show(&loan, "schedule").await.rows("instalments", "due_on payment") {
        let (due_on, payment) = instalment.split_once(' ').unwrap();
        world.move_to(&format!("{due_on}T12:00:00Z"));
        world.pay(&loan, "repayments", payment).await.expect(201);
    }
    assert_eq!(world.show_listing(&loan.id).await["status"], "repaid");
    let returned = "SELECT array_agg(principal_received ORDER BY principal) FROM investments";
    assert_eq!(world.select(returned).await, "{2500,2500,95000}");
    world.finish().await;
}

#[tokio::test]
async fn repaying_half_early_saves_interest_as_the_borrower_chooses() {
    let world = World::start().await;
    let mut loans = Vec::new();
    world.move_to("2099-03-01T12:00:00Z");
    for _ in 0..2 {
        loans.push(
            world.loan(json!({"amount": "12000", "term_months": 12}), json!({}), &["12000"]).await,
        );
    }
    world.move_to("2099-04-01T12:00:00Z");
    let plans = [("payment", "457.11", 11, "533.09"), ("term", "297.94", 6, "1066.19")];
    for (loan, (reduce, interest, left, next)) in loans.iter().zip(plans) {
        let body = json!({"amount": "6593.10", "reduce": reduce});
        world.pay(loan, "repayments", "").json(body).await.expect(201);
        assert_eq!(
            world.show(loan, "loan").await.fields("total_interest next_payment"),
            format!("{interest} {next}")
        );
        assert_eq!(
            world.show(loan, "schedule").await.rows("instalments", "status")[1..],
            vec!["upcoming"; left]
        );
    }
    world.finish().await;
}
