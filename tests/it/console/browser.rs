//! With `SCREENSHOTS` set to a folder, these also save a picture of each page.

use fullbook::access::keys::{self, Role};
use serde_json::{Value, json};

use super::scene::Scene;
use crate::harness::{Browser, World};

const DIALOG: &str = ":popover-open";

struct Staff<'a> {
    browser: Browser,
    world: &'a World,
}

impl Staff<'_> {
    async fn open(&self, path: &str) {
        self.browser.open(&format!("{}/console{path}", self.world.url)).await;
    }

    async fn sign_in(&self, key: &str) {
        self.browser.fill("[name=key]", key).await;
        self.browser.click("main button").await;
        self.browser.expect_text("aside", "Sign out").await;
    }

    /// Opens the form that is sent to a path with this ending, fills it in and sends it.
    async fn send(&self, path: &str, fields: &[(&str, &str)]) {
        self.browser.click(&format!("button[popovertarget$='{}']", path.replace('/', "-"))).await;
        for (name, text) in fields {
            self.browser.fill(&format!("{DIALOG} [name={name}]"), text).await;
        }
        self.picture(&format!("form-{}", path.rsplit('/').next().unwrap())).await;
        self.browser.click(&format!("{DIALOG} [type=submit]")).await;
    }

    /// Neither the page nor a table in it is wider than a phone or a desktop.
    async fn check_pages(&self, scene: &Scene, role: Role) {
        const OVERFLOWS: &str = "return [...document.querySelectorAll('html, .table:not(.cells *, .cells)')].some(e => e.scrollWidth > e.clientWidth)";
        let mut too_wide = Vec::new();
        for (index, (path, needed)) in scene.pages().iter().enumerate() {
            if needed.unwrap_or(Role::Operator) != role {
                continue;
            }
            self.open(path).await;
            for width in [390, 1280] {
                self.browser.resize(width, 860).await;
                self.picture(&format!("page-{index}-{width}")).await;
                if self.browser.run(OVERFLOWS).await == true {
                    too_wide.push(format!("{path} at {width}"));
                }
            }
        }
        assert_eq!(too_wide, [""; 0]);
    }

    async fn picture(&self, name: &str) {
        if let Ok(folder) = std::env::var("SCREENSHOTS") {
            self.browser.screenshot(format!("{folder}/{name}.png")).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn staff_do_a_days_work_in_a_browser_and_every_page_fits_its_window() {
    let world = World::start().await;
    let scene = Scene::build(&world, "").await;
    let staff = Staff { browser: Browser::start().await, world: &world };
    let browser = &staff.browser;
    browser.resize(1280, 860).await;

    staff.open("/review").await;
    staff.picture("sign-in").await;
    let name = "Dana Weiss".parse().unwrap();
    staff.sign_in(&keys::create(&world.context, Role::Operator, &name).await.unwrap()).await;
    staff.picture("review").await;
    browser.click("tbody button.primary").await;
    let link = "const link = document.querySelector('nav a[href$=loans]').getBoundingClientRect(); return document.elementFromPoint(link.x + 5, link.y + 5).className";
    assert_eq!(browser.run(link).await, "backdrop", "a click beside a dialog reaches no link");
    browser.click(&format!("{DIALOG} footer [type=button]")).await;
    let [approved, declined] = [&scene.in_review[1], &scene.in_review[2]];
    staff
        .send(&format!("{approved}/approve"), &[("grade", "B"), ("origination_fee", "2..5")])
        .await;
    browser.expect_text("[role=alert]", "Must be a percentage").await;
    staff.picture("refused").await;
    browser.fill("[name=origination_fee]", "2.5").await;
    browser.click("main [type=submit]").await;
    browser.expect_text("[role=status]", "Approved: Stock for the spring collection").await;
    let listing = world.show_listing(approved).await;
    assert_eq!(
        [&listing["status"], &listing["grade"], &listing["origination_fee"]],
        ["open", "B", "2.5"]
    );
    staff.send(&format!("{declined}/decline"), &[("reason", "No accounts for last year")]).await;
    browser.expect_text("[role=status]", "Declined").await;
    assert_eq!(world.show_listing(declined).await["decline_reason"], "No accounts for last year");

    staff.open(&format!("/listings/{}", scene.funded)).await;
    staff.send("disburse", &[]).await;
    browser.expect_text("header .badge", "Repaying").await;
    staff.open(&format!("/listings/{}", scene.loan)).await;
    let other_plan = [("term_months", "18"), ("reason", "A slow winter")];
    staff.send("reschedule", &other_plan).await;
    browser.expect_text("[role=status]", "Rescheduled").await;
    staff.open(&format!("/listings/{}", scene.open)).await;
    staff.picture("console").await;
    browser.click(".who button").await;

    staff.sign_in(&world.keys.finance).await;
    browser.click("nav a[href$=withdrawals]").await;
    staff.send(&format!("{}/pay", scene.withdrawals[0]), &[("reference", "SEPA-0042")]).await;
    browser.expect_text("[role=status]", "Marked as paid: 1,200.00 EUR to Amara Okafor").await;
    browser.click("nav a[href$=today]").await;
    let file = tempfile::NamedTempFile::with_suffix(".csv").unwrap();
    let row = format!("{},750.00,EUR,Priya Raman,Savings", world.context.today());
    std::fs::write(&file, format!("Date,Amount,Currency,Name,Reference\n{row}")).unwrap();
    browser.fill("[type=file]", file.path().to_str().unwrap()).await;
    browser.click(".upload button").await;
    browser.expect_text("tbody tr", "Savings").await;
    staff.picture("preview").await;
    staff.send("import", &[]).await;
    browser.click("header a.primary").await;
    browser.click("tbody a.primary").await;
    browser.expect_text("tbody tr", "Their name is in the line").await;
    staff.send("assign", &[("reason", "She forgot her reference")]).await;
    browser.expect_text("[role=status]", "Assigned").await;
    browser.fill("[name=q]", "priya\n").await;
    browser.expect_text("tbody tr", "+750.00").await;
    staff
        .send("deposits", &[("amount", "99.95"), ("currency", "EUR"), ("reference", "SEPA-0043")])
        .await;
    browser.expect_text("tbody tr", "+99.95").await;

    world.execute("UPDATE wallets SET held = held + 1 WHERE party_id = (SELECT min(party_id) FROM wallets)").await;
    staff.open("/reconciliations").await;
    staff.send("reconciliations", &[]).await;
    browser.expect_text("h2", "Break: ").await;
    let widths = "return new Set([...document.querySelectorAll('dl > div')].map(row => row.offsetWidth)).size";
    assert_eq!(browser.run(widths).await, 1, "the rows of the client money equation line up");
    world.execute("UPDATE wallets SET held = held - 1 WHERE party_id = (SELECT min(party_id) FROM wallets)").await;

    let long_line = format!(
        "Date,Amount,Currency,Reference\n{},5,EUR,{}",
        world.context.today(),
        "SVWZ+4711".repeat(40)
    );
    world.post("/v1/statements/import", &world.keys.finance).body(long_line).await.expect(200);
    staff.check_pages(&scene, Role::Finance).await;
    browser.click(".who button").await;
    staff.sign_in(&world.keys.operator).await;
    staff.check_pages(&scene, Role::Operator).await;

    browser.resize(390, 860).await;
    browser.click("button.menu").await;
    staff.picture("menu").await;
    browser.click("nav a[href$=review]").await;
    browser.expect_text("h1", "Review queue").await;
    world
        .operate(&scene.in_review[0], "approve")
        .json(json!({"servicing_fee": "1"}))
        .await
        .expect(200);
    staff.send("approve", &[("servicing_fee", "3")]).await;
    browser.expect_text("[role=alert]", "Someone has already").await;
    staff.picture("second").await;
    assert_eq!(browser.errors().await, Vec::<Value>::new());
    drop(staff);
    world.finish().await;
}
