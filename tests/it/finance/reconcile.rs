use chrono::TimeDelta;
use fullbook::{
    finance::{
        books::totals,
        reconcile::{self, BreakKind, Report, runs},
    },
    loans::portfolios,
};
use serde_json::{Value, json};

use crate::harness::{Request, World, eventually};

async fn report(world: &World) -> Report {
    reconcile::run(&world.context, &world.redis()).await.unwrap()
}

/// Sets one cell of one row, as somebody with full rights could, and puts it back afterwards.
pub async fn report_after_changing(
    world: &World,
    table: &str,
    row: &str,
    column: &str,
    value: &str,
) -> Report {
    world
        .execute(&format!(
            "SET LOCAL session_replication_role = replica;
             CREATE TABLE before AS SELECT * FROM {table} WHERE {row} LIMIT 1;
             DELETE FROM {table} t WHERE t::text = (SELECT before::text FROM before);
             CREATE TABLE after AS TABLE before; UPDATE after SET {column} = {value};
             INSERT INTO {table} OVERRIDING SYSTEM VALUE TABLE after"
        ))
        .await;
    assert_eq!(
        world.select("SELECT count(*) FROM (TABLE after EXCEPT TABLE before) t").await,
        "1",
        "{table} {row}"
    );
    let report = report(world).await;
    world
        .execute(&format!(
            "SET LOCAL session_replication_role = replica;
             DELETE FROM {table} t WHERE t::text = (SELECT after::text FROM after);
             INSERT INTO {table} OVERRIDING SYSTEM VALUE TABLE before; DROP TABLE before, after"
        ))
        .await;
    report
}

/// The busy books have a debtor, and so a shortfall, before anything is changed.
fn books_are_broken(report: &Report) -> bool {
    report.breaks.iter().any(|found| found.kind != BreakKind::Shortfall)
}

async fn still_books() -> World {
    let mut world = World::start().await;
    world.busy_books().await;
    // A repayment has interest and a servicing fee only once days have passed.
    world.context.clock.advance(chrono::TimeDelta::days(10));
    let loan = world.select("SELECT listing_id FROM finance.loans").await;
    let repayment =
        world.finance_post(&format!("/v1/listings/{loan}/repayments"), json!({"amount": "20"}));
    repayment.key("later").await.expect(201);
    portfolios::keep_sums_from(&world.context, 1).await.unwrap();
    world.nodes.remove(0).stop().await.unwrap();
    totals::bring_up_to_date(world.context.clone()).await.unwrap();
    world.flush_redis().await;
    world
}

#[tokio::test(flavor = "multi_thread")]
async fn one_changed_balance_bid_transfer_or_raised_amount_is_found_and_named() {
    use BreakKind::*;
    let world = still_books().await;
    for (table, row, column, value, kind, named) in [
        ("wallets", "held > 0 AND debt = 0", "available", "available + 1", WalletBalance, "pty_"),
        ("wallets", "held > 0", "held", "held + 1", Holds, "pty_"),
        ("listings", "status = 'open'", "raised", "raised + 1", Raised, "lst_"),
        ("bids", "status = 'cancelled'", "amount", "amount - 1", Transfers, "bid_"),
        ("bids", "status = 'cancelled'", "status", "'rejected'", Transfers, "bid_"),
        ("bids", "status = 'released'", "status", "'cancelled'", Raised, "lst_"),
        ("bids", "status = 'accepted'", "cancellable_until", "'2020-01-01'", Bid, "bid_"),
        ("transfers", "kind = 'withdrawal_paid'", "amount", "amount + 1", Transfers, "wdr_"),
        ("transfers", "kind = 'hold'", "held_after", "held_after + 1", WalletBalance, "trf_"),
        ("transfers", "kind = 'deposit'", "posted_at", "'2020-01-01'", DayTotals, "20"),
        ("investments", "true", "principal_received", "principal_received + 1", Loan, "lst_"),
        ("investments", "true", "investor_id", "1", Loan, "lst_"),
        ("investments", "true", "paid_out_at", "'2020-01-01'", Loan, "lst_"),
        ("repayment_shares", "true", "principal[1]", "principal[1] + 1", Loan, "lst_"),
        ("loan_entries", "kind = 'repayment'", "amount", "amount + 1", LoanJournal, "lst_"),
        ("loan_entries", "kind = 'repayment'", "reduce", "'term'", LoanJournal, "lst_"),
        ("instalments", "number = 3", "due_on", "due_on + 1", LoanJournal, "lst_"),
        ("loans", "true", "expected[2]", "1", LoanJournal, "lst_"),
        ("loans", "true", "standing", "'late'", LoanJournal, "lst_"),
        ("investments", "true", "tax_withheld", "1", Transfers, "lst_"),
        ("investments", "true", "tax_remainder", "1", Loan, "lst_"),
        ("kept_cash_flows", "true", "amount", "amount + 1", Portfolio, "pty_"),
        ("kept_tax_years", "true", "losses", "1", Portfolio, "pty_"),
        ("portfolio_sums", "true", "loans", "2", Portfolio, "pty_"),
        ("portfolio_sums", "true", "interest[3]", "1", Portfolio, "pty_"),
        ("statement_lines", "status = 'matched'", "amount", "amount + 1", ClientMoney, "EUR"),
    ] {
        let report = report_after_changing(&world, table, row, column, value).await;
        assert!(
            report
                .breaks
                .iter()
                .any(|found| found.kind == kind && found.subject.starts_with(named)),
            "{table}.{column}: {report}"
        );
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_to_a_rejected_bid_is_found_though_it_moved_no_money() {
    let mut world = World::start_with(&["--role=api"]).await;
    let (listing, investor) = (world.listing(json!({})).await, world.investor("100").await);
    let bid = world.bid(&investor, &listing, "40").respond_async().await.expect(202).id();
    world.operate(&listing, "cancel").await.expect(200);
    world.add_node(&["--role=worker"]).await;
    eventually("the bid is rejected", async || {
        (world.select("SELECT status FROM bids").await == "rejected").then_some(())
    })
    .await;
    for (column, value) in [("investor_id", "1"), ("reason", "'listing_full'")] {
        let report = report_after_changing(&world, "bids", "true", column, value).await;
        assert_eq!((report.breaks[0].kind, &report.breaks[0].subject), (BreakKind::Bid, &bid));
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "reconciles over a hundred times"]
async fn a_change_to_any_kind_of_transfer_or_bid_is_found() {
    let world = still_books().await;
    let kinds = world.select("SELECT string_agg(DISTINCT kind::text, ' ') FROM transfers").await;
    assert!(kinds.split(' ').count() >= 15, "{kinds}");
    for kind in kinds.split(' ') {
        for (column, value) in [
            ("amount", "amount + 1"),
            ("kind", "CASE kind WHEN 'hold' THEN 'debt_collected' ELSE 'hold' END::transfer_kind"),
            ("credit", "debit"),
            ("currency", "'USD'"),
            ("party_id", "1"),
        ] {
            let report = report_after_changing(
                &world,
                "transfers",
                &format!("kind = '{kind}'"),
                column,
                value,
            )
            .await;
            assert!(books_are_broken(&report), "{column} of a {kind}");
        }
    }
    let statuses = ["accepted", "cancelled", "released", "invested"];
    for status in statuses {
        let others = statuses
            .iter()
            .chain(&["rejected"])
            .filter(|other| **other != status)
            .map(|other| ("status", format!("'{other}'")));
        for (column, value) in others.chain([
            ("amount", "amount + 1".into()),
            ("investor_id", "1".into()),
            ("listing_id", "1".into()),
        ]) {
            let report = report_after_changing(
                &world,
                "bids",
                &format!("status = '{status}'"),
                column,
                &value,
            )
            .await;
            assert!(books_are_broken(&report), "{column} of a bid that is {status}: {value}");
        }
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_gives_the_figures_and_tells_clean_from_broken_from_unchecked() {
    let world = World::start().await;
    let investor = world.investor("100").await;
    let run = async |with_redis: bool| {
        let mut command = world.command(&["reconcile", "--json"]);
        if !with_redis {
            command.env_remove("REDIS_URL");
        }
        let output = command.output().await.unwrap();
        (output.status.code().unwrap(), serde_json::from_slice::<Value>(&output.stdout).unwrap())
    };
    assert_eq!(run(true).await.0, 0);
    assert_eq!(run(false).await.0, 2);

    world.execute("UPDATE wallets SET available = 10001").await;
    let (code, printed) = run(true).await;
    let found = &printed["breaks"][0];
    assert_eq!((code, &found["subject"]), (1, &json!(investor.id)));
    assert_eq!(
        [&found["expected"], &found["found"], &found["difference"]],
        ["100.00", "100.01", "0.01"]
    );
    assert!(found["what_to_do"].as_str().unwrap().contains("Suspend"));

    let path = format!("/v1/reconciliations/{}", printed["id"].as_str().unwrap());
    assert_eq!(world.finance_get(&path).await.body, printed);
    world.get(&path, &world.keys.operator).await.expect_problem(403, "forbidden");
    assert_eq!(
        world
            .select("SELECT sum(difference) FROM finance.breaks WHERE kind = 'wallet_balance'")
            .await,
        "0.01"
    );
    world.execute("UPDATE wallets SET available = 10000").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_gate_that_disagrees_with_postgres_is_a_break() {
    let mut world = World::start().await;
    let listing = world.listing(json!({})).await;
    world.bid(&world.investor("100").await, &listing, "40").await.expect(201);
    world.nodes.remove(0).stop().await.unwrap();
    let report = report_after_changing(&world, "listings", "true", "raised", "3000").await;
    let gate = report.breaks.iter().find(|found| found.kind == BreakKind::Gate).unwrap();
    assert_eq!([&gate.subject, &gate.expected, &gate.found], [&listing, "30.00", "40.00"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rush_raises_no_false_break() {
    let world = World::start_with(&["--max-cancellations=1000000"]).await;
    let (listing, investors) =
        (world.listing(json!({"amount": "1000000"})).await, world.investors(16, "100000").await);
    let rush = async {
        loop {
            let bids =
                Request::all(investors.iter().map(|investor| world.bid(investor, &listing, "1")))
                    .await;
            world.cancel_bid(&investors[0], &bids[0].id()).await;
        }
    };
    let checks = async {
        let mut seen = Vec::new();
        while seen.len() < 5 {
            totals::bring_up_to_date(world.context.clone()).await.unwrap();
            let report = report(&world).await;
            assert!(report.clean, "{report}");
            seen.push(report.bids);
            seen.dedup();
        }
    };
    tokio::select! {
        () = rush => {}
        () = checks => {}
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn it_runs_by_itself_once_a_day() {
    let world = World::start_at_noon().await;
    let count =
        async || world.finance_get("/v1/reconciliations").await["data"].as_array().unwrap().len();
    eventually("the first daily run", async || (count().await == 1).then_some(())).await;
    for (days, runs) in [(0, 1), (1, 2), (0, 2)] {
        world.context.clock.advance(TimeDelta::days(days));
        let worker = || runs::run_daily((world.context.clone(), world.redis()));
        tokio::try_join!(worker(), worker()).unwrap();
        assert_eq!(count().await, runs);
    }
    assert_eq!(
        world.finance_post("/v1/reconciliations", json!({})).await.expect(201)["clean"],
        true
    );
    assert_eq!(count().await, 3);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_client_money_equation_shows_every_figure() {
    let world = World::start().await;
    world.busy_books().await;
    let report = report(&world).await;
    // 2,000 + 7 - 500 at the bank and 2,000 on no statement. Fees: 20 on payout, a tenth of the
    // 10.00 + 9.21 of interest that 100 pays, less 3 of goodwill.
    let figures: Vec<_> = report.client_money[0].equation().iter().map(|line| line.2).collect();
    assert_eq!(
        figures,
        [
            "1507.00", "2000.00", "3507.00", "3518.00", "25.00", "7.00", "17.00", "0.00", "60.00",
            "3507.00", "0.00"
        ],
        "{report}"
    );
    assert_eq!(report.client_money[0].surplus.as_deref(), Some("-43.00"));
    assert_eq!(report.client_money[1].deposits_in_transit, "1.000");
    world.finish().await;
}
