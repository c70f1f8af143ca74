//! What an investor reads about their own bids, loans and wallets.

use fullbook::loans::portfolios;
use serde_json::json;

use crate::harness::{Party, Reply, Request, World};

async fn mine(world: &World, party: &Party, path: &str) -> Reply {
    world.get(&format!("/v1/parties/{}/{path}", party.id), &party.token).await
}

/// These fields of every row of a list, read one row at a time.
async fn paged(world: &World, party: &Party, path: &str, fields: &str) -> Vec<String> {
    let (mut rows, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = mine(world, party, &format!("{path}&limit=1{cursor}")).await.expect(200);
        rows.extend(page.rows("data", fields));
        let Some(next) = page["next_cursor"].as_str() else { return rows };
        cursor = format!("&cursor={next}");
    }
}

#[tokio::test]
async fn an_investor_sees_their_own_bids_and_nothing_of_anothers() {
    let world = World::start().await;
    let (me, other) = (world.investor("100").await, world.investor("100").await);
    let first = world.listing(json!({"title": "First"})).await;
    let second = world.listing(json!({"title": "Second"})).await;
    let cancelled = world.bid(&me, &first, "1").await.id();
    world.cancel_bid(&me, &cancelled).await.expect(200);
    world.bid(&me, &second, "2").await.expect(201);
    let last = world.bid(&me, &first, "3").await.expect(201);
    world.bid(&other, &first, "4").await.expect(201);

    let shown = world.get("/v1/me", &me.token).await.expect(200);
    assert_eq!(shown.id(), me.id);
    assert_eq!(shown.rows("wallets", "available held"), ["95.00 5.00"]);
    assert_eq!(
        paged(&world, &me, "bids?", "amount status listing_title").await,
        ["3.00 accepted First", "2.00 accepted Second", "1.00 cancelled First"]
    );
    let live = mine(&world, &me, &format!("bids?status=accepted&listing_id={first}")).await;
    assert_eq!(live.rows("data", "id cancellable_until"), [last.fields("id cancellable_until")]);

    world.operate(&second, "cancel").await.expect(200);
    for (filter, amounts) in [
        ("status=accepted", "3.00"),
        ("status=cancelled,released,cancelled", "2.00 1.00"),
        ("status=cancelled,accepted", "3.00 1.00"),
        ("status=pending,rejected,invested", ""),
        (&format!("listing_id={first}"), "3.00 1.00"),
        ("listing_id=lst_0000000000000001", ""),
    ] {
        let found = paged(&world, &me, &format!("bids?{filter}"), "amount").await;
        assert_eq!(found.join(" "), amounts, "{filter}");
    }

    for path in ["bids", "portfolio", "investments", "statement", "statement.csv", "autoinvest"] {
        let path = format!("/v1/parties/{}/{path}", me.id);
        world.get(&path, &other.token).await.expect_problem(404, "not_found");
        world.get(&path, &world.keys.finance).await.expect(200);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_portfolio_follows_a_loan_through_repayment_arrears_and_write_off() {
    follow_a_loan(2).await;
}

#[tokio::test]
async fn a_portfolio_whose_sums_are_kept_shows_the_same() {
    follow_a_loan(1).await;
}

/// A quarter of a loan of 1,200 that repays 400 a month, with interest of 12, 8 and 4.
async fn follow_a_loan(large_from: i64) {
    const SUMS: &str =
        "invested principal_outstanding interest_received arrears principal_at_risk losses";
    let world = World::start().await;
    world.move_to("2040-01-15T12:00:00Z");
    let terms = json!({"amount": "1200", "term_months": 3, "repayment": "equal_principal"});
    let loan = world.loan(terms, json!({"servicing_fee": "10"}), &["300", "900"]).await;
    let me = &loan.investors[0];
    portfolios::keep_sums_from(&world.context, large_from).await.unwrap();
    assert_eq!(
        world.select("SELECT count(*) > 0 FROM portfolio_sums").await,
        (large_from == 1).to_string()
    );
    let portfolio = async || {
        let page = mine(&world, me, "portfolio").await.expect(200);
        let in_euros = Reply { body: page["data"][0].clone(), ..page };
        (in_euros.fields(SUMS), in_euros.rows("expected_payments", "month principal interest"))
    };
    let months = ["2040-02 100.00 2.70", "2040-03 100.00 1.80", "2040-04 100.00 0.90"];
    let months = months.map(String::from);
    assert_eq!(portfolio().await, ("300.00 300.00 0.00 0.00 0.00 0.00".into(), months.to_vec()));

    world.move_to("2040-02-15T12:00:00Z");
    world.pay(&loan, "repayments", "412").await.expect(201);
    world.move_to("2040-03-15T12:00:00Z");
    let on_time = "300.00 200.00 2.70 0.00 0.00 0.00".into();
    assert_eq!(portfolio().await, (on_time, months[1..].to_vec()));
    world.move_to("2040-03-17T12:00:00Z");
    let late = "300.00 200.00 2.70 101.80 200.00 0.00".into();
    assert_eq!(portfolio().await, (late, months[2..].to_vec()));
    assert_eq!(
        paged(&world, me, "investments?", "status principal_outstanding days_past_due").await,
        ["repaying 200.00 2"]
    );

    world.operate(&loan.id, "write-off").json(json!({"reason": "Insolvent"})).await.expect(200);
    assert_eq!(portfolio().await, ("300.00 0.00 2.70 0.00 0.00 200.00".into(), vec![]));
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sums_that_begin_to_be_kept_amid_repayments_miss_none() {
    let world = World::start().await;
    let investors = world.investors(4, "2000").await;
    let mut loans = Vec::new();
    for _ in 0..4 {
        let terms = json!({"amount": "1000", "annual_rate": "0"});
        let loan = world.with_bids(terms, json!({"reflection_seconds": 0}), &[]).await;
        Request::all(investors.iter().map(|investor| world.bid(investor, &loan.id, "250"))).await;
        world.operate(&loan.id, "disburse").await.expect(200);
        loans.push(loan);
    }
    for _ in 0..10 {
        world.execute("DELETE FROM large_investors").await;
        let repay = async || {
            Request::all(loans.iter().map(|loan| world.pay(loan, "repayments", "4"))).await;
        };
        let keep = || portfolios::keep_sums_from(&world.context, 4);
        let ((), first, second) = tokio::join!(
            async {
                repay().await;
                repay().await
            },
            keep(),
            keep()
        );
        first.and(second).unwrap();
        let sum = |table: &str| format!("SELECT sum(principal_received) FROM {table}");
        assert_eq!(
            world.select(&sum("portfolio_sums")).await,
            world.select(&sum("investments")).await
        );
    }
    let portfolio = mine(&world, &investors[0], "portfolio").await;
    assert_eq!(portfolio.rows("data", "loans principal_received"), ["4 80.00"]);

    let ids = paged(&world, &investors[0], "investments?", "listing_id").await;
    assert!(ids.iter().rev().eq(loans.iter().map(|loan| &loan.id)), "{ids:?}");
    world.finish().await;
}

#[tokio::test]
async fn a_statement_has_running_balances_for_the_days_of_the_business_time_zone() {
    const LINE: &str = "kind available_change held_change available held balance";
    let world = World::start_with(&["--time-zone=Asia/Tokyo"]).await;
    let me = world.lasting_party().await;
    world.move_to("2040-01-31T14:00:00Z");
    world.deposit(&me, "100", "EUR").await.expect(201);
    // In Tokyo it is February now.
    world.move_to("2040-01-31T15:00:00Z");
    let bid = world.bid(&me, &world.listing(json!({})).await, "30").await.id();
    world.deposit(&me, "500", "JPY").await.expect(201);
    world.deposit(&me, "7", "EUR").await.expect(201);
    world.move_to("2040-02-01T15:00:00Z");
    world.cancel_bid(&me, &bid).await.expect(200);
    world.deposit(&me, "1", "EUR").await.expect(201);

    let day = "from=2040-02-01&to=2040-02-01";
    let mut lines =
        ["hold -30.00 30.00 70.00 30.00 100.00", "deposit 7.00 0.00 77.00 30.00 107.00"];
    assert_eq!(paged(&world, &me, &format!("statement?{day}&currency=EUR"), LINE).await, lines);
    lines.reverse();
    let backwards = format!("statement?{day}&currency=EUR&sort=newest");
    assert_eq!(paged(&world, &me, &backwards, LINE).await, lines);
    let statement = mine(&world, &me, &format!("statement?{day}")).await;
    assert_eq!(
        statement.rows("balances", "currency opening closing"),
        ["EUR 100.00 107.00", "JPY 0 500"]
    );
    assert_eq!(statement["data"][0]["bid_id"], bid);

    let csv = mine(&world, &me, &format!("statement.csv?{day}")).await.expect(200);
    let spaced = csv.text.replace(',', " ");
    let (header, rows) = spaced.split_once('\n').unwrap();
    let as_json = statement.rows("data", header).join("\n").replace("null", "");
    assert_eq!(rows, as_json + "\n");
    let mut merged = ["EUR 100.00", "EUR 30.00", "JPY 500", "EUR 7.00", "EUR 30.00", "EUR 1.00"];
    assert_eq!(paged(&world, &me, "statement?", "currency amount").await, merged);
    merged.reverse();
    assert_eq!(paged(&world, &me, "statement?sort=newest", "currency amount").await, merged);
    mine(&world, &me, "statement?from=2040-02-02&to=2040-02-01").await.expect_invalid("to");
    mine(&world, &me, "statement.csv?from=yesterday").await.expect_invalid("from");
    world.finish().await;
}
