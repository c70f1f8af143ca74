//! The explorer's page, in Chromium.

use serde_json::json;

use crate::harness::{Browser, World, eventually};

struct Explorer(Browser);

impl Explorer {
    /// Opens the page, and enters these credentials under "Authorize".
    async fn open(world: &World, credentials: &[(&str, &str)]) -> Self {
        let browser = Browser::start().await;
        browser.open(&format!("{}/docs/", world.url)).await;
        browser.click(".auth-wrapper .authorize").await;
        for (role, credential) in credentials {
            // The dialog lists them by name.
            let place = ["finance", "operator", "party", "signin"].iter().position(|it| it == role);
            let form = format!(".auth-container:nth-child({})", place.unwrap() + 1);
            browser.expect_text(&format!("{form} h4"), role).await;
            browser.fill(&format!("{form} input"), credential).await;
            browser.click(&format!("{form} .authorize")).await;
        }
        browser.click(".close-modal").await;
        Self(browser)
    }

    /// Opens a route and fills in its id. Returns its selector.
    async fn route(&self, name: &str, id: Option<&str>) -> String {
        let route = format!(".opblock[id$='-{name}']");
        self.0.click(&format!("{route} .opblock-summary-control")).await;
        if let Some(id) = id {
            self.0.fill(&format!("{route} [data-param-name=id] input"), id).await;
        }
        route
    }

    /// Swagger UI takes in what was typed only after a delay, and refuses to send until then. So this
    /// presses "Execute" until the request has gone.
    async fn execute(&self, route: &str, answer: &str) {
        let has_gone =
            format!("return !!document.querySelector({})", json!(format!("{route} .curl-command")));
        eventually("the request is sent", async || {
            self.0.click(&format!("{route} .execute")).await;
            (self.0.run(&has_gone).await == true).then_some(())
        })
        .await;
        self.0.expect_text(&format!("{route} .live-responses-table"), answer).await;
    }

    async fn expect_sent(&self, route: &str, text: &str) {
        self.0.expect_text(&format!("{route} .curl-command"), text).await;
    }
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn with_every_credential_entered_each_route_is_sent_the_right_one() {
    let world = World::start().await;
    let (keys, me, other) = (&world.keys, world.investor("1000").await, world.party().await);
    let credentials = [
        ("party", &*me.token),
        ("operator", &keys.operator),
        ("finance", &keys.finance),
        ("signin", &keys.signin),
    ];
    let explorer = Explorer::open(&world, &credentials).await;

    let listing = world.listing(json!({})).await;
    for (name, id, credential, answer) in [
        ("create_token", Some(&*me.id), &keys.signin, "expires_at"),
        ("suspend_party", Some(&other.id), &keys.operator, "\"suspended\": true"),
        ("show_party", Some(&other.id), &keys.operator, "payment_reference"),
        ("show_trial_balance", None, &keys.finance, "accounts"),
        ("create_listing", None, &me.token, "draft"),
    ] {
        let route = explorer.route(name, id).await;
        explorer.execute(&route, answer).await;
        explorer.expect_sent(&route, credential).await;
    }
    explorer.expect_sent("[id$='-create_token']", "\"ttl_seconds\": 3600").await;
    let reason = "SELECT DISTINCT reason FROM audit_log WHERE action = 'party.suspend'";
    assert_eq!(world.select(reason).await, "Tried in the API explorer");

    // The party is not this listing's borrower, so the user chooses to cancel it as an operator.
    let route = explorer.route("cancel_listing", Some(&listing)).await;
    explorer.0.click(&format!("{route} .send-as option:last-child")).await;
    explorer.execute(&route, "cancelled").await;
    explorer.expect_sent(&route, &keys.operator).await;
    drop(explorer);
    world.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_changed_example_is_a_new_request_and_a_missing_key_is_named() {
    let world = World::start().await;
    let (me, listing) = (world.investor("1000").await, world.listing(json!({})).await);
    let explorer = Explorer::open(&world, &[("party", &me.token)]).await;

    let route = explorer.route("place_bid", Some(&listing)).await;
    explorer.execute(&route, "accepted").await;
    explorer.0.fill(&format!("{route} textarea"), r#"{"amount": "30"}"#).await;
    explorer.execute(&route, "\"amount\": \"30.00\"").await;
    explorer.0.click(&format!("{route} .btn-clear")).await;
    explorer.execute(&route, "\"amount\": \"30.00\"").await;
    assert_eq!(world.wallet(&me).await, ["720.00", "280.00"]);

    let route = explorer.route("show_trial_balance", None).await;
    explorer.execute(&route, "This needs a finance key.").await;
    drop(explorer);
    world.finish().await;
}
