//! Buying and selling on the secondary market. With `SCREENSHOTS` set to a folder, it also saves pictures.

use serde_json::json;

use super::{MARKUP, Page};
use crate::harness::World;

impl Page {
    async fn expect_fits_both_windows(&self, name: &str) {
        let folder = std::env::var("SCREENSHOTS").ok();
        let picture = async |width| {
            if let Some(folder) = &folder {
                self.screenshot(format!("{folder}/market-{name}-{width}.png")).await;
            }
        };
        self.expect_fits_a_phone().await;
        picture(360).await;
        self.resize(1280, 860).await;
        picture(1280).await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn an_investor_buys_a_part_of_an_offer_offers_it_again_and_cancels() {
    let mut world = World::start().await;
    world.move_to("2099-03-01T12:00:00Z");
    let terms = json!({"title": format!("A kiln {MARKUP}"), "term_months": 3});
    let approval = json!({"tradable": true, "seller_fee": "1", "min_premium": "-10", "grade": "B"});
    let loan = world.loan(terms, approval, &["500", "500"]).await;
    world.move_to("2099-04-01T12:00:00Z");
    world.pay(&loan, "repayments", "340.02").await.expect(201);
    world.move_to("2099-04-19T12:00:00Z");
    world.offer(&loan.investors[0], &loan.id, "334.99", "1").await.expect(201);
    world.offer(&loan.investors[1], &loan.id, "50", "2").await.expect(201);
    let me = world.buyer("200").await;
    let page = Page::of_investor(&mut world, &me, "market").await;

    page.expect_text("tbody tr", "€340.35").await;
    page.expect_text("tbody tr", MARKUP).await;
    page.expect_fits_both_windows("offers").await;
    page.click("tbody a").await;
    page.expect_text(".facts", "€2.01").await;
    page.fill("#principal", "335").await;
    page.click("fieldset button").await;
    page.expect_text("[role=alert]", "Only €334.99 is left").await;
    page.expect_fits_both_windows("buy").await;
    page.fill("#principal", "100").await;
    page.click("fieldset button").await;
    page.expect_text("dialog", "Buy €100.00").await;
    page.expect_fits_both_windows("confirm").await;
    page.confirm("€101.60").await;
    page.expect_notice("is complete").await;
    page.expect_text("tbody", "Bought").await;
    assert_eq!(world.wallet(&me).await[0], "98.40");
    page.expect_fits_both_windows("trades").await;

    page.click(".tabs [href$=sell]").await;
    page.expect_text("thead", "Outstanding").await;
    page.expect_fits_both_windows("positions").await;
    page.click("tbody button").await;
    page.fill("#percent", "11").await;
    page.click("fieldset button").await;
    page.expect_text("[role=alert]", "10% discount").await;
    page.expect_fits_both_windows("sell").await;
    page.fill("#percent", "2,5").await;
    page.click("fieldset button").await;
    page.confirm("€97.50 and accrued interest").await;
    page.expect_text("tbody", "2.5% discount").await;
    page.expect_fits_both_windows("own").await;
    page.click("tbody button").await;
    page.confirm("Cancel your offer of €100.00?").await;
    page.expect_text("tbody", "Cancelled").await;

    page.go_to("tax?year=2099").await;
    page.expect_text("#view", "Accrued interest bought\n€0.60").await;
    page.close().await;
    world.finish().await;
}
