//! Trades in statements, returns, tax summaries, exports, events and reconciliation.

use fullbook::{
    finance::reconcile::BreakKind::{Loan, LoanJournal, Offers, Transfers},
    loans::portfolios::keep_sums_from,
};
use reqwest::Method;
use serde_json::json;

use crate::{
    finance::reconcile::report_after_changing,
    harness::{Party, World},
};

const TRADING: &str =
    "trading_gains trading_losses seller_fees accrued_interest_bought accrued_interest_sold";

impl World {
    async fn tax_figures(&self, party: &Party, year: i32, figures: &str) -> String {
        let path = format!("/v1/parties/{}/tax-summary?year={year}", party.id);
        self.get(&path, &party.token).await.expect(200).rows("data", figures).concat()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trade_shows_in_statements_returns_tax_summaries_exports_and_events() {
    for sums_are_kept in [false, true] {
        let world = World::start().await;
        world.on_day("01-01");
        let terms = json!({"term_months": 24, "repayment": "bullet", "annual_rate": "10"});
        let loan =
            world.loan(terms, json!({"tradable": true, "seller_fee": "1"}), &["500", "500"]).await;
        let (seller, buyer) = (&loan.investors[0], &loan.investors[1]);
        if sums_are_kept {
            keep_sums_from(&world.context, 1).await.unwrap();
        }
        let edit = world.request(
            Method::PATCH,
            &format!("/v1/parties/{}", buyer.id),
            &world.keys.operator,
        );
        edit.json(json!({"withholding_rate": "25"})).await.expect(200);
        world.move_to("2100-01-01T12:00:00Z");
        world.deposit(buyer, "560", "EUR").await.expect(201);
        let trade = world.sell(&loan, [seller, buyer], "500", "2").await;

        let of_seller = async |part| {
            world.get(&format!("/v1/parties/{}/{part}", seller.id), &seller.token).await.expect(200)
        };
        let lines =
            of_seller("statement?from=2100-01-01").await.rows("data", "kind available_change");
        assert_eq!(lines, ["sale 560.00", "seller_fee -5.60"]);
        // 554.40 for 500.00, after a year.
        let portfolio = of_seller("portfolio").await;
        assert_eq!(
            portfolio.rows("data", "principal_outstanding net_annual_return"),
            ["0.00 10.88"]
        );
        let portfolio =
            world.get(&format!("/v1/parties/{}/portfolio", buyer.id), &buyer.token).await;
        assert_eq!(portfolio["data"][0]["expected_payments"][0]["payment"], "1200.00");
        assert_eq!(world.tax_figures(seller, 2100, TRADING).await, "10.00 0.00 5.60 0.00 50.00");
        assert_eq!(world.tax_figures(buyer, 2100, TRADING).await, "0.00 10.00 0.00 50.00 0.00");

        let export =
            async |name| world.get(&format!("/v1/exports/{name}"), &world.keys.finance).await.text;
        assert!(export("trades").await.contains(",EUR,500.00,560.00,50.00,5.60,false"));
        assert!(export("offers").await.contains(",sold,"));
        for name in ["loan_entries", "transfers", "journal"] {
            assert!(export(name).await.contains(&trade.id()), "{name}");
        }
        let events =
            "SELECT string_agg(kind || ' ' || cardinality(party_ids), ', ' ORDER BY id) FROM events
                      WHERE kind ~ '^(offer|trade)'";
        assert_eq!(world.select(events).await, "offer.created 1, trade.completed 2");

        world.move_to("2101-01-01T12:00:00Z");
        world.deposit(&loan.borrower, "200", "EUR").await.expect(201);
        world.pay(&loan, "repayments", "1200").await.expect(201);
        assert_eq!(
            world.tax_figures(buyer, 2101, "gross_interest tax_withheld").await,
            "200.00 50.00"
        );
        assert_eq!(world.tax_figures(seller, 2101, TRADING).await, "");
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_write_off_is_the_loss_of_whoever_held_the_principal_and_recoveries_follow_a_transfer() {
    for sums_are_kept in [false, true] {
        let world = World::start().await;
        let loan = world.tradable_loan(json!({})).await;
        let (seller, collector, buyer) =
            (&loan.investors[0], &loan.investors[1], world.buyer("200").await);
        world.sell(&loan, [seller, &buyer], "200", "0").await;
        if sums_are_kept {
            keep_sums_from(&world.context, 1).await.unwrap();
        }
        world.operate(&loan.id, "write-off").json(json!({"reason": "Insolvent"})).await.expect(200);
        world.move_to("2100-02-01T12:00:00Z");
        world.deposit(collector, "20", "EUR").await.expect(201);
        world
            .transfer_position(&loan.id, [&buyer, collector], json!({"price": "20"}))
            .await
            .expect(201);
        world.pay(&loan, "repayments", "100").await.expect(201);

        for (party, lost, later) in [
            (seller, "300.00", "0.00 30.00 0.00 0.00"),
            (&buyer, "200.00", "0.00 0.00 20.00 0.00"),
            (collector, "500.00", "0.00 70.00 0.00 20.00"),
        ] {
            assert_eq!(world.tax_figures(party, 2099, "losses").await, lost);
            let figures = "losses recoveries trading_gains trading_losses";
            assert_eq!(world.tax_figures(party, 2100, figures).await, later);
        }
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_to_a_trade_an_offer_or_a_traded_position_is_found() {
    let mut world = World::start().await;
    let loan = world.tradable_loan(json!({"seller_fee": "1"})).await;
    let buyer = world.buyer("200").await;
    world.repay_on("04-01", &loan, "340.02").await;
    world.on_day("04-19");
    let offer = world.offer(&loan.investors[0], &loan.id, "334.99", "1").await.expect(201).id();
    world.buy(&buyer, &offer, "100", "200").await.expect(201);
    world.nodes.remove(0).stop().await.unwrap();
    for (table, column, value, kind) in [
        ("trades", "price", "price + 1", Transfers),
        ("trades", "seller_fee", "0", Offers),
        ("trades", "principal", "principal + 1", Loan),
        ("trades", "accrued_interest", "0", LoanJournal),
        ("trades", "value_date", "value_date - 9", LoanJournal),
        ("trades", "after_entry", "1", LoanJournal),
        ("trades", "after_write_off", "true", LoanJournal),
        ("traded_positions", "principal_offset", "principal_offset + 1", LoanJournal),
        ("traded_positions", "interest_offset", "interest_offset + 1", LoanJournal),
        ("traded_positions", "interest_reserved", "1", LoanJournal),
        ("loans", "traded_on", "NULL", LoanJournal),
        ("loans", "offers_priced_on", "NULL", Offers),
        ("offers", "principal_sold", "0", Offers),
        ("offers", "proceeds", "0", Offers),
        ("offers", "premium", "2", Offers),
    ] {
        let report = report_after_changing(&world, table, "true", column, value).await;
        assert!(report.breaks.iter().any(|found| found.kind == kind), "{table}.{column}: {report}");
    }
    world.finish().await;
}
