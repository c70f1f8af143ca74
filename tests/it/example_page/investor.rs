//! An investor's portfolio, money and rules.

use fullbook::access::keys::{self, Role};
use serde_json::json;

use super::Page;
use crate::harness::World;

#[tokio::test]
#[ignore = "needs Chromium"]
async fn the_portfolio_statement_and_tax_summary_show_a_loan_that_paid_once_and_is_late() {
    const CATCH_DOWNLOAD: &str = "
        URL.createObjectURL = (blob) => {
            blob.text().then((text) => document.querySelector('#user').replaceChildren(text));
            return '#';
        };
        HTMLAnchorElement.prototype.click = () => {};";
    let mut world = World::start_at_noon().await;
    // Three instalments of 340.02, 340.02 and 340.03, with 10.00 of interest in the first.
    let loan =
        world.loan(json!({"term_months": 3}), json!({"servicing_fee": "10"}), &["1000"]).await;
    world.move_to("2099-02-15T12:00:00Z");
    world.pay(&loan, "repayments", "340.02").await.expect(201);
    world.move_to("2099-03-20T12:00:00Z");
    let me = &loan.investors[0];
    let page = Page::of_investor(&mut world, me, "portfolio").await;

    let portfolio = world.get(&format!("/v1/parties/{}/portfolio", me.id), &me.token).await;
    let [late, rate, to_come] = ["/arrears", "/net_annual_return", "/expected_payments/0/payment"]
        .map(|field| portfolio["data"][0].pointer(field).unwrap().as_str().unwrap());
    for figure in [
        "Lent\n€1,000.00".to_owned(),
        "Earned\n€9.00".to_owned(),
        format!("Late\n€{late}"),
        format!("Return a year\n{rate}%"),
        format!("To come\n€{to_come}"),
    ] {
        page.expect_text(".totals", &figure).await;
    }
    page.expect_text(".chart", "Apr 2099").await;
    page.expect_text("tbody", "5 days late").await;
    page.expect_fits_a_phone().await;
    page.click("tbody a").await;
    page.expect_text("aside", "5 days late").await;
    page.expect_text("tbody", "Past due").await;
    page.expect_fits_a_phone().await;

    page.go_to("statement?from=2099-02-01").await;
    page.expect_text("tbody", "+€330.02").await;
    assert_eq!(page.count("tbody tr").await, 2);
    page.expect_fits_a_phone().await;
    page.run(CATCH_DOWNLOAD).await;
    page.click(".filters [type=button]").await;
    page.expect_text("#user", ",330.02,").await;

    page.go_to("tax").await;
    page.expect_text("#view", "You had no interest and no losses").await;
    page.click("#year [value='2099']").await;
    page.expect_text(".facts", "€10.00").await;
    page.expect_fits_a_phone().await;
    page.click(".filters [type=button]").await;
    page.expect_text("#user", "2099,EUR,10.00,1.00").await;
    page.close().await;
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_investor_learns_how_to_deposit_withdraws_and_keeps_a_rule() {
    let mut world = World::start().await;
    let me = world.investor("500").await;
    world.payout_account(&me).await;
    let reference = world.get("/v1/me", &me.token).await.string("payment_reference");
    let page = Page::of_investor(&mut world, &me, "wallet").await;

    page.expect_text("#view", &reference).await;
    page.submit("100").await;
    page.expect_text("tbody", "Requested").await;
    page.expect_fits_a_phone().await;
    assert_eq!(world.wallet(&me).await, ["400.00", "0.00"]);
    let account =
        json!({"currency": "EUR", "number": "NL91ABNA0417164300", "holder": "A platform"});
    world.post("/v1/bank-accounts", &world.keys.finance).json(account).await.expect(201);
    let colleague =
        keys::create(&world.context, Role::Finance, &"Bea".parse().unwrap()).await.unwrap();
    let batch =
        world.post("/v1/payout-batches", &colleague).json(json!({"currency": "EUR"})).await.id();
    world
        .post(&format!("/v1/payout-batches/{batch}/release"), &world.keys.finance)
        .await
        .expect(200);
    page.reload().await;
    page.expect_text("tbody", "Sent to the bank").await;

    page.go_to("autoinvest").await;
    page.fill("#min_rate", "7,5").await;
    page.submit("50").await;
    page.expect_text(".rule", "At least 7.5%").await;
    page.expect_fits_a_phone().await;
    world.listing(json!({})).await;
    page.expect_text("#wallets", "€350.00").await;
    page.expect_text(".rule", "Bid so far\n€50.00").await;

    page.click(".rule a").await;
    page.expect_text("h1", "Change a rule").await;
    page.submit("75").await;
    page.expect_text(".rule", "€75.00 a listing").await;
    page.expect_text(".rule", "At least 7.5%").await;
    page.click(".rule button").await;
    page.expect_text(".rule", "Paused").await;
    page.click(".rule button:last-child").await;
    page.confirm("Delete this rule?").await;
    page.expect_text("#view", "You have no rules.").await;
    page.close().await;
    world.finish().await;
}
