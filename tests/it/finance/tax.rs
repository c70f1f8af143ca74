//! Withholding tax, and the tax summary.

use std::collections::BTreeMap;

use fullbook::loans::portfolios::{keep_sums_from, keep_sums_from_either};
use itertools::Itertools;
use reqwest::Method;
use rust_decimal::Decimal;
use serde_json::{Value, json};

use super::csv;
use crate::harness::{Loan, Party, Request, World};

const FIGURES: &str = "gross_interest servicing_fees tax_withheld losses recoveries";
const TAX: &str = "SELECT tax FROM finance.client_money";

impl World {
    fn edit_withholding_rate(&self, party: &Party, rate: Value) -> Request {
        self.request(Method::PATCH, &format!("/v1/parties/{}", party.id), &self.keys.operator)
            .json(json!({"withholding_rate": rate}))
    }

    async fn set_withholding_rate(&self, party: &Party, rate: &str) {
        self.edit_withholding_rate(party, json!(rate)).await.expect(200);
    }

    /// Paid out on 1 November 2099. It pays 10.00 of interest a month, of which 6.00 is the first
    /// investor's before a fee of 0.60. That investor is taxed at `rate`.
    async fn taxed_loan(&self, rate: &str) -> Loan {
        self.move_to("2099-11-01T12:00:00Z");
        let terms = json!({"term_months": 6, "repayment": "interest_only"});
        let loan = self.loan(terms, json!({"servicing_fee": "10"}), &["600", "400"]).await;
        self.set_withholding_rate(&loan.investors[0], rate).await;
        loan
    }

    async fn pay_on(&self, day: &str, loan: &Loan, amount: &str) -> String {
        self.move_to(&format!("{day}T12:00:00Z"));
        self.pay(loan, "repayments", amount).await.expect(201).id()
    }

    /// The figures of each currency, having checked them against the statement and the export.
    async fn tax_summary(&self, party: &Party, year: i32) -> Vec<String> {
        let period = format!("from={year}-01-01&to={year}-12-31");
        let path = format!("/v1/parties/{}", party.id);
        let summary =
            self.get(&format!("{path}/tax-summary?year={year}"), &party.token).await.expect(200);
        let number = |text: &str| text.parse::<Decimal>().unwrap();

        let statement = self.finance_get(&format!("{path}/statement?{period}&limit=500")).await;
        let mut unexplained = BTreeMap::<_, Decimal>::new();
        for line in statement.rows("data", "currency kind available_change") {
            let (currency, kind, change) = line.split(' ').collect_tuple().unwrap();
            if let figure @ ("interest" | "withholding_tax") = kind.trim_end_matches("_reversal") {
                *unexplained.entry(format!("{currency} {figure}")).or_default() += number(change);
            }
        }
        for row in summary.rows("data", "currency gross_interest servicing_fees tax_withheld") {
            let (currency, gross, fees, tax) = row.split(' ').collect_tuple().unwrap();
            *unexplained.entry(format!("{currency} interest")).or_default() -=
                number(gross) - number(fees);
            *unexplained.entry(format!("{currency} withholding_tax")).or_default() += number(tax);
        }
        assert!(unexplained.values().all(Decimal::is_zero), "{unexplained:?}");

        let export = self.finance_get(&format!("/v1/exports/tax_summaries?{period}")).await.text;
        let exported = export.lines().filter(|line| line.starts_with(&party.id));
        let exported =
            exported.map(|line| line.split(',').tail(11).take(6).join(" ")).sorted().collect_vec();
        assert_eq!(exported, summary.rows("data", &format!("currency {FIGURES}")));
        summary.rows("data", FIGURES)
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_sets_a_rate_of_up_to_100_and_other_edits_keep_it() {
    let world = World::start().await;
    let create = |rate: &str| {
        world
            .post("/v1/parties", &world.keys.operator)
            .key("ada")
            .json(json!({"name": "Ada", "withholding_rate": rate}))
    };
    create("100.01").await.expect_invalid("withholding_rate");
    let party = world.with_lasting_token(create("19").await.expect(201).id());
    assert_eq!(create("19.0").await.expect(201).id(), party.id);
    create("20").await.expect_problem(422, "idempotency_key_reused");

    let renamed =
        world.request(Method::PATCH, &format!("/v1/parties/{}", party.id), &world.keys.operator);
    assert_eq!(renamed.json(json!({"name": "Ada L."})).await.expect(200)["withholding_rate"], "19");
    for wrong in [json!("101"), json!("-1"), json!(19)] {
        world.edit_withholding_rate(&party, wrong).await.expect_invalid("withholding_rate");
    }
    assert_eq!(
        world.edit_withholding_rate(&party, Value::Null).await.expect(200)["withholding_rate"],
        "0"
    );
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn tax_is_rounded_on_the_running_total_and_a_reversal_restores_even_the_remainder() {
    let world = World::start().await;
    let loan = world.taxed_loan("26.375").await;
    // 1.5825 a month, and so 1.58, 3.17 and 4.75 in all.
    world.pay_on("2099-12-01", &loan, "10").await;
    assert_eq!(world.available(&loan.investors).await, ["3.82", "3.60"]);
    let second = world.pay_on("2100-01-01", &loan, "10").await;
    assert_eq!(world.select(TAX).await, "3.17");

    world.set_withholding_rate(&loan.investors[0], "100").await;
    world.reverse_repayment(&second).await.expect(200);
    assert_eq!(world.available(&loan.investors).await, ["3.82", "3.60"]);
    world.set_withholding_rate(&loan.investors[0], "26.375").await;
    world.pay(&loan, "repayments", "10").await.expect(201);
    assert_eq!(world.select(TAX).await, "3.17");

    // The fee leaves only 5.40 of the 6.00.
    world.set_withholding_rate(&loan.investors[0], "100").await;
    world.pay_on("2100-02-01", &loan, "10").await;
    world.set_withholding_rate(&loan.investors[0], "10").await;
    world.pay_on("2100-03-01", &loan, "10").await;
    let shares = "SELECT string_agg(tax_withheld::text, ' ' ORDER BY value_date) FROM finance.repayment_shares
                  WHERE reversed_at IS NULL AND tax_withheld > 0";
    assert_eq!(world.select(shares).await, "1.58 1.59 5.40 0.60");
    let investments =
        world.finance_get(&format!("/v1/parties/{}/investments", loan.investors[0].id)).await;
    assert_eq!(
        investments.rows("data", "gross_interest interest_received tax_withheld"),
        ["24.00 21.60 9.17"]
    );
    let accounts = world.finance_get("/v1/trial-balance").await.rows("accounts", "account balance");
    assert!(accounts.contains(&"platform:tax 9.17".into()), "{accounts:?}");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn tax_comes_before_a_debt_and_its_refund_lessens_one() {
    let world = World::start().await;
    let loan = world.taxed_loan("25").await;
    let investor = &loan.investors[0];
    let paid = world.pay_on("2099-12-01", &loan, "10").await;
    world.withdrawal(investor, "3.90").await;
    let debts = "SELECT coalesce(sum(amount), 0) FROM finance.debts";
    world.reverse_repayment(&paid).await.expect(200);
    assert_eq!([world.select(debts).await, world.select(TAX).await], ["3.90", "0.00"]);

    let half = world.pay(&loan, "repayments", "5").await.expect(201).id();
    assert_eq!([world.select(debts).await, world.select(TAX).await], ["1.95", "0.75"]);
    world.reverse_repayment(&half).await.expect(200);
    assert_eq!([world.select(debts).await, world.select(TAX).await], ["3.90", "0.00"]);
    world.pay(&loan, "repayments", "10").await.expect(201);
    assert_eq!([world.select(debts).await, world.select(TAX).await], ["0", "1.50"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bank_line_pays_the_tax_over_and_can_be_unassigned() {
    let world = World::start().await;
    let loan = world.taxed_loan("25").await;
    let paid = world.pay_on("2099-12-01", &loan, "10").await;
    let figures = || {
        world.select("SELECT concat_ws(' ', tax, surplus, difference) FROM finance.client_money")
    };
    assert_eq!(figures().await, "1.50 1.00 0.00");
    let credit = async |amount: &str| {
        let body =
            json!({"kind": "credit", "amount": amount, "currency": "EUR", "reason": "Goodwill"});
        let path = format!("/v1/parties/{}/corrections", loan.borrower.id);
        world.finance_post(&path, body).key(amount).await.status
    };
    assert_eq!(credit("1.01").await, 409, "tax is not the platform's to give away");

    world.import(csv(&[("-1.50", "Withholding tax"), ("5", "Top-up")])).await;
    let lines = world.unmatched().await;
    let line = |amount: &str| lines.iter().find(|line| line["amount"] == amount).unwrap();
    world.assign(line("5.00"), json!("own_funds")).await.expect(200);
    for reply in
        futures_util::future::join_all((0..4).map(|_| world.assign(line("-1.50"), json!("tax"))))
            .await
    {
        assert_eq!(reply.expect(200)["status"], "tax");
    }
    assert_eq!(figures().await, "0.00 6.00 0.00");
    world.unassign(line("-1.50")).await.expect(200);
    assert_eq!(figures().await, "1.50 4.50 0.00");
    world.assign(line("-1.50"), json!("tax")).await.expect(200);

    // The platform advances a refund of tax that it has paid over.
    world.reverse_repayment(&paid).await.expect(200);
    assert_eq!(figures().await, "-1.50 3.50 0.00");
    assert_eq!([credit("3.51").await, credit("3.50").await], [409, 201]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn each_year_has_its_own_interest_reversals_losses_and_recoveries() {
    // The sums are kept from the start, from halfway, and never. Or the investor is large by
    // their repayments from the first year, and by their loans too from halfway.
    for (kept_from, by_repayments) in [(0, false), (1, false), (2, false), (1, true)] {
        let world = World::start().await;
        let loan = world.taxed_loan("25").await;
        let me = &loan.investors[0];
        let keep = async |step| {
            if step == kept_from {
                keep_sums_from(&world.context, 1).await.unwrap();
            }
        };
        keep(0).await;
        world.pay_on("2099-12-01", &loan, "10").await;
        let prepaid = world.pay(&loan, "repayments", "100").await.expect(201).id();
        if by_repayments {
            keep_sums_from_either(&world.context, 2, 2).await.unwrap();
            let kept = "SELECT (SELECT count(*) FROM kept_tax_years) || ' ' || count(*) FROM portfolio_sums";
            assert_eq!(world.select(kept).await, "2 0");
        }
        let wrong = world.pay_on("2099-12-31", &loan, "5").await;
        let first_year = ["9.00 0.90 2.25 0.00 0.00"];
        assert_eq!(world.tax_summary(me, 2099).await, first_year);

        world.move_to("2100-01-01T12:00:00Z");
        world.reverse_repayment(&wrong).await.expect(200);
        world.operate(&loan.id, "write-off").json(json!({"reason": "Insolvent"})).await.expect(200);
        keep(1).await;
        world.move_to("2101-06-01T12:00:00Z");
        world.reverse_repayment(&prepaid).await.expect(200);
        // 10.00 of it is interest up to the write-off.
        let recovery =
            world.post(&format!("/v1/listings/{}/recoveries", loan.id), &world.keys.finance);
        recovery.key("1").json(json!({"amount": "60"})).await.expect(201);

        assert!(world.tax_summary(me, 2098).await.is_empty());
        assert_eq!(world.tax_summary(me, 2099).await, first_year);
        assert_eq!(world.tax_summary(me, 2100).await, ["-3.00 -0.30 -0.75 540.00 0.00"]);
        assert_eq!(world.tax_summary(me, 2101).await, ["6.00 0.60 1.50 60.00 30.00"]);

        let path = format!("/v1/parties/{}/tax-summary", me.id);
        assert_eq!(
            world.get(&format!("{path}.csv?year=2100"), &me.token).await.expect(200).text,
            format!(
                "year,currency,{},trading_gains,trading_losses,seller_fees,accrued_interest_bought,\
                 accrued_interest_sold\n2100,EUR,-3.00,-0.30,-0.75,540.00,0.00,0.00,0.00,0.00,0.00,0.00\n",
                FIGURES.replace(' ', ",")
            )
        );
        for format in ["", ".csv"] {
            world.get(&format!("{path}{format}?year=2100"), &loan.borrower.token).await.expect(404);
        }
        for query in ["", "?year=30", "?year=last", "?year=99999999999"] {
            world.get(&format!("{path}{query}"), &me.token).await.expect(422);
        }
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repayment_that_is_posted_after_new_year_counts_in_the_new_year() {
    let world = World::start().await;
    let loan = world.taxed_loan("25").await;
    keep_sums_from(&world.context, 1).await.unwrap();
    // As when a node whose clock has passed midnight has just moved the wallet.
    world.execute("UPDATE wallets SET moved_at = '2100-01-01 00:00:00.001Z'").await;
    world.pay_on("2099-12-31", &loan, "10").await;
    world.move_to("2100-01-01T12:00:00Z");
    assert!(world.tax_summary(&loan.investors[0], 2099).await.is_empty());
    assert_eq!(world.tax_summary(&loan.investors[0], 2100).await, ["6.00 0.60 1.50 0.00 0.00"]);
    // Only around New Year does this view look up the time zone.
    world.execute("SET LOCAL ROLE fullbook_finance; SELECT * FROM finance.tax_summaries").await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn released_books_have_tax_summaries_and_their_year_is_that_of_their_time_zone() {
    let mut world = World::upgraded().await;
    world.add_node(&["--role=api"]).await;
    let ada = world.party_named("Ada").await;
    let counted = world.tax_summary(&ada, 2026).await;
    assert_eq!(counted.len(), 2, "euros and yen");
    let losses = "SELECT sum(losses - recoveries) = (SELECT sum(principal_outstanding) FROM finance.loans WHERE status = 'written_off')
                      AND sum(servicing_fees) = (SELECT sum(servicing_fees_paid) FROM finance.loans) AND sum(recoveries) > 0
                  FROM finance.tax_summaries";
    assert_eq!(world.select(losses).await, "true");
    keep_sums_from(&world.context, 1).await.unwrap();
    assert_eq!(world.tax_summary(&ada, 2026).await, counted);

    // Half past midnight in Amsterdam.
    world.set_withholding_rate(&ada, "25").await;
    world.move_to("2026-12-31T23:30:00Z");
    let id = world.listing_titled("part-paid").await;
    let borrower = world
        .select(&format!("SELECT borrower_id FROM finance.loans WHERE listing_id = '{id}'"))
        .await;
    let loan =
        Loan { id, borrower: world.with_lasting_token(borrower), investors: vec![], bids: vec![] };
    world.pay(&loan, "repayments", "6").await.expect(201);
    assert_eq!(world.tax_summary(&ada, 2026).await, counted);
    assert_eq!(world.tax_summary(&ada, 2027).await.len(), 1);
    world.finish().await;
}
