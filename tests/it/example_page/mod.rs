//! The example pages for an investor and a borrower, in Chromium.

mod bidding;
mod borrower;
mod failures;
mod investor;
mod market;

use std::ops::Deref;

use fullbook::{
    app::Node,
    infra::{ExampleUsers, NodeSettings},
};
use serde_json::{Value, json};

use crate::harness::{Browser, Party, World, eventually};

const MARKUP: &str = "<img src=x onerror=alert(1)>";

/// A browser, and a node that serves the pages as the demo's does.
struct Page {
    browser: Browser,
    url: String,
}

impl Page {
    async fn of_investor(world: &mut World, investor: &Party, view: &str) -> Self {
        Self::open(world, investor, "", view).await
    }

    async fn of_borrower(world: &mut World, borrower: &Party, view: &str) -> Self {
        Self::open(world, borrower, "borrower", view).await
    }

    async fn open(world: &mut World, party: &Party, page: &str, view: &str) -> Self {
        let (first, users) = (&world.nodes[0].services, ExampleUsers::default());
        users.investor.set(party.id.parse().unwrap()).unwrap();
        users.borrower.set(party.id.parse().unwrap()).unwrap();
        let settings = NodeSettings { example_users: Some(users), ..first.settings.clone() };
        let (servers, clock) = ((*first.context.settings).clone(), first.context.clock.clone());
        let node = Node::start(servers, settings, clock).await.unwrap();
        let url = format!("{}/example/{page}", node.url());
        world.nodes.push(node);
        let page = Self { browser: Browser::start().await, url };
        page.go_to(view).await;
        page
    }

    /// Returns once the view that was shown before is gone.
    async fn go_to(&self, view: &str) {
        self.run("document.querySelector('#view')?.replaceChildren()").await;
        self.browser.open(&format!("{}#/{view}", self.url)).await;
    }

    /// Waits for the view's parts first. One that loads during a click moves what is below it, and
    /// the click then lands beside its element.
    async fn click(&self, selector: &str) {
        let script = format!(
            "return !!document.querySelector({}) && !document.querySelector('.loading')",
            json!(selector)
        );
        let has_loaded = async || (self.run(&script).await == true).then_some(());
        eventually(&format!("the view with {selector} has loaded"), has_loaded).await;
        self.browser.click(selector).await;
    }

    /// Fills the view's first form for a submission, and asks to review it.
    async fn review(&self, amount: &str) {
        self.fill("fieldset:enabled #amount", amount).await;
        self.click("fieldset:enabled:has(#amount) button").await;
    }

    async fn confirm(&self, question: &str) {
        self.expect_text("dialog", question).await;
        self.click("dialog [value=yes]").await;
    }

    /// Reviews and confirms a whole number of euros below 1,000.
    async fn submit(&self, euros: &str) {
        self.review(euros).await;
        self.confirm(&format!("€{euros}.00")).await;
    }

    async fn expect_notice(&self, text: &str) {
        self.expect_text("#notices", text).await;
    }

    async fn count(&self, selector: &str) -> Value {
        self.run(&format!("return document.querySelectorAll({}).length", json!(selector))).await
    }

    async fn expect_count(&self, selector: &str, count: usize) {
        let has_count = async || (self.count(selector).await == count).then_some(());
        eventually(&format!("there are {count} of {selector}"), has_count).await;
    }

    /// Waits until all its parts have loaded.
    async fn expect_fits_a_phone(&self) {
        self.resize(360, 740).await;
        self.expect_count("h1", 1).await;
        self.expect_count(".loading", 0).await;
        let overflow =
            "const page = document.documentElement; return page.scrollWidth - page.clientWidth";
        assert_eq!(self.run(overflow).await, 0);
    }

    /// Lets requests to a path with this ending reach Fullbook, and then runs `instead` in place of
    /// giving the page the answer. It lasts until a reload or until `window.mended` is set.
    async fn spoil_answers(&self, ending: &str, instead: &str) {
        let script = format!(
            "const send = window.fetch;
             window.spoilt = 0;
             window.fetch = async (path, request) => {{
                 const response = await send(path, request);
                 if (window.mended || request.method != 'POST' || !path.endsWith('{ending}')) return response;
                 window.spoilt++;
                 {instead}
             }};"
        );
        self.run(&script).await;
    }

    async fn expect_spoilt(&self, answers: u64) {
        let spoilt = async || self.run("return window.spoilt").await.as_u64().unwrap() >= answers;
        eventually("answers are spoilt", async || spoilt().await.then_some(())).await;
    }

    async fn close(self) {
        assert_eq!(json!(self.errors().await), json!([]));
    }
}

impl Deref for Page {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}

#[tokio::test]
async fn an_ordinary_node_serves_neither_the_pages_nor_their_sign_in() {
    let world = World::start().await;
    world.get("/example/", "").await.expect(404);
    world.get("/example/borrower", "").await.expect(404);
    world.post("/example/token/investor", "").await.expect(404);
    world.finish().await;
}
