//! Operators' pages, used as a person would: by their menu, links and buttons.

use chrono::TimeDelta;
use serde_json::json;

use super::{Desk, all_between, assert_shows, tab::Tab};
use crate::harness::World;

async fn desks(world: &World) -> (Desk, Desk) {
    (
        Desk::sign_in(world, &world.keys.operator).await,
        Desk::sign_in(world, &world.keys.finance).await,
    )
}

#[tokio::test]
async fn an_operator_takes_a_new_borrower_to_an_open_listing_and_erases_another() {
    let world = World::start().await;
    let (operator, _) = desks(&world).await;
    let mut tab = Tab::open(&operator, "/parties").await;
    let profile = [("name", "Molino Verde"), ("country", "es"), ("metadata", r#"{"tier": 2}"#)];
    tab.send("", "Add party", &profile).await;
    world.execute("UPDATE parties SET verified_until = '2200-01-01T10:00:30Z'").await;
    tab.reload().await;
    tab.send("", "Edit", &[("country", ""), ("withholding_rate", "19,5 %")]).await;
    let party = world.get("/v1/parties", &world.keys.operator).await["data"][0].clone();
    assert_eq!(
        ["country", "metadata", "verified_until"].map(|field| party[field].clone()),
        [json!(null), json!({"tier": 2}), json!("2200-01-01T10:00:30Z")]
    );
    assert!(party["withholding_rate"].as_str().unwrap().starts_with("19.5"));

    tab.click("", "New listing").await;
    let terms = [
        ("title", "Solar roof"),
        ("amount", "25,000.00"),
        ("currency", "eur"),
        ("annual_rate", "7,4"),
        ("term_months", "36"),
        ("min_bid", "30000"),
        ("description", "Two lines\r\nof text"),
    ];
    tab.send("", "Save draft", &terms).await;
    tab.shows(&["Must not be more than “Amount”"]);
    tab.send("", "Save draft", &[("min_bid", "50")]).await;
    for (title, url) in [("Draft", "https://example.com/a"), ("Accounts", "https://example.com/b")]
    {
        tab.send("", "Add document", &[("title", title), ("url", url)]).await;
    }
    tab.send("example.com/a", "Remove", &[]).await;
    tab.click("", "Edit").await;
    tab.send("", "Save draft", &[("amount", "30000")]).await;
    tab.send("", "Submit for review", &[]).await;
    tab.send("", "Edit data", &[("external_id", "app-7")]).await;
    tab.menu("Review queue").await;
    let approval =
        [("collection", "manual"), ("late_rate", "15"), ("late_fee", "7,50"), ("grace_days", "5")];
    tab.send("", "Approve", &approval).await;

    let listings = world.get("/v1/listings", &world.keys.operator).await;
    let fields =
        "status amount min_funding min_bid external_id collection late_fee grace_days description";
    assert_eq!(
        listings.rows("data", fields),
        [r"open 30000.00 30000.00 50.00 app-7 manual 7.50 5 Two lines\nof text"]
    );
    assert_eq!(listings["data"][0]["documents"].as_array().unwrap().len(), 1);
    assert_eq!(listings["data"][0]["documents"][0]["title"], "Accounts");

    tab.menu("Parties").await;
    tab.send("", "Add party", &[("name", "Zofia Leaver")]).await;
    tab.click("", "Profile").await;
    tab.send("", "Erase", &[("reason", "Asked for it")]).await;
    tab.lacks("Leaver");
    assert_shows(&operator.get("/search?q=leaver").await, "Nothing found");
    world.execute("ANALYZE parties").await;
    let statistics = "SELECT count(*) FROM pg_stats WHERE tablename = 'parties_by_word'";
    assert_eq!(world.select(statistics).await, "0");
    world.finish().await;
}

#[tokio::test]
async fn paying_out_names_what_was_raised_and_the_end_of_reflection_in_the_platforms_zone() {
    let world = World::start_with(&["--time-zone=Asia/Tokyo"]).await;
    world.move_to("2100-03-01T12:00:00Z");
    let terms = json!({"amount": "1000", "min_funding": "500", "closes_at": "2100-03-01T13:00:00Z", "repayment": "bullet"});
    let loan = world
        .with_bids(terms, json!({"origination_fee": "2", "reflection_seconds": 345600}), &["600"])
        .await;
    world.move_to("2100-03-01T13:01:00Z");
    world.await_status(&loan.id, "funded").await;

    let mut tab = Tab::open(&desks(&world).await.0, &format!("/listings/{}", loan.id)).await;
    tab.shows(&[
        "Raised</dt><dd>600.00 EUR",
        "gets</dt><dd>588.00 EUR",
        "12 months</dt><dd>672.00 EUR",
        "The reflection period ends on 5 Mar 2100, 21:",
    ]);
    tab.send("", "Pay out", &[]).await;
    tab.shows(&["cannot be paid out yet", "ends on 5 Mar 2100, 21:", " JST"]);
    tab.lacks("2100-03-05T");
    world.finish().await;
}

#[tokio::test]
async fn a_loan_is_repaid_reversed_rescheduled_and_paid_off_from_its_page() {
    let world = World::start_at_noon().await;
    let loan = world.loan(json!({}), json!({"collection": "manual"}), &["600", "400"]).await;
    world.context.clock.advance(TimeDelta::days(40));
    let (operator, finance) = desks(&world).await;
    let path = format!("/listings/{}", loan.id);
    let (mut tab, mut other) = (Tab::open(&finance, &path).await, Tab::open(&finance, &path).await);
    tab.shows(&[r#"data-status="late""#, "days late"]);

    let value_date = (world.context.today() - TimeDelta::days(3)).to_string();
    tab.send("", "Post repayment", &[("value_date", &value_date)]).await;
    tab.shows(&[
        r#"Total paid</span><strong><span class="money">88.85"#,
        r#"data-status="current""#,
    ]);
    other.send("", "Post repayment", &[]).await;
    other.shows(&["Someone has already", "88.85"]);
    let repayments = world.show(&loan, "repayments").await;
    assert_eq!(repayments.rows("data", "amount value_date"), [format!("88.85 {value_date}")]);
    tab.click("", "Investors").await;
    tab.shows(&[&loan.investors[0].id, &loan.investors[1].id, "600.00", "47.31"]);
    tab.click("", "Repayments").await;
    tab.send("", "Reverse", &[("reason", "Another loan's money")]).await;
    tab.shows(&[r#"data-status="reversed""#, r#"data-status="late""#]);
    tab.lacks("/reverse");

    let mut plan = Tab::open(&operator, &path).await;
    plan.send("", "Reschedule", &[("term_months", "18"), ("reason", "Job loss")]).await;
    plan.shows(&[r#"data-status="rescheduled""#, r#"data-status="current""#]);
    plan.send("", "Change collection", &[("collection", "automatic")]).await;
    assert_eq!(world.show(&loan, "loan").await["collection"], "automatic");
    plan.click("", "History").await;
    plan.shows(&["Job loss", "Another loan's money", "finance"]);

    world.deposit(&loan.borrower, "100", "EUR").await.expect(201);
    tab.click("", "Payoff").await;
    tab.send("", "Pay off", &[]).await;
    tab.shows(&["Paid off: ", r#"data-status="repaid""#]);
    world.finish().await;
}

#[tokio::test]
async fn review_shows_a_borrowers_troubles_and_a_write_off_shows_nothing_unpaid_as_paid() {
    let world = World::start_at_noon().await;
    let terms = json!({"repayment": "interest_only"});
    let loan = world.loan(terms, json!({"collection": "manual"}), &["1000"]).await;
    world.listing_of(&loan.borrower, json!({}), json!({})).await;
    let next = world.draft(&loan.borrower, json!({"title": "More"})).await.id();
    world.operate(&next, "submit").await.expect(200);
    world.context.clock.advance(TimeDelta::days(40));
    let (operator, finance) = desks(&world).await;
    let mut tab = Tab::open(&operator, &format!("/parties/{}", loan.borrower.id)).await;
    tab.send("", "Suspend", &[("reason", "Passport expired")]).await;
    tab.click("", "History").await;
    tab.shows(&["Passport expired", "operator"]);
    tab.menu("Review queue").await;
    tab.shows(&[
        "Is suspended",
        "Has a loan that is ",
        "The borrower is suspended, and has a loan",
    ]);
    tab.click("", "<bdi>More</bdi>").await;
    tab.shows(&[r#"class="banner bad">The borrower is suspended, and has a loan"#]);
    tab.menu("Reports").await;
    tab.shows(&["1 to 30 days</div></td><td class=\"number\" data-label=\"Loans\"><div>1<"]);

    let path = format!("/listings/{}", loan.id);
    let mut tab = Tab::open(&operator, &path).await;
    let owed = world.show(&loan, "payoff").await.string("amount").replacen('1', "1,", 1);
    tab.shows(&["lose</dt><dd>1,000.00 EUR", &format!("late fees</dt><dd>{owed} EUR")]);
    tab.send("", "Write off", &[("reason", "Bankrupt")]).await;
    let page = operator.get(&path).await;
    let schedule = all_between(&page.text, "<tbody>", "</tbody>")[0];
    assert_eq!(all_between(schedule, r#"data-status=""#, "\""), ["written_off"; 12]);
    tab.menu("Reports").await;
    tab.click("", "Default rates").await;
    tab.shows(&["100.00%"]);

    let mut tab = Tab::open(&finance, &path).await;
    tab.send("", "Post recovery", &[("amount", "250")]).await;
    assert_eq!(
        world.show(&loan, "repayments").await.rows("data", "kind amount"),
        ["recovery 250.00"]
    );
    let investor = format!("/parties/{}", loan.investors[0].id);
    let mut tab = Tab::open(&operator, &investor).await;
    tab.click("", "Tax").await;
    tab.shows(&[r#"Losses</dt><dd><span class="money">1,000.00"#]);
    let year = world.context.today().format("%Y");
    assert_shows(&operator.get(&format!("{investor}/tax-summaries/{year}")).await, ",1000.00,");
    assert_shows(
        &operator.get(&format!("{investor}/statement.csv")).await,
        ",deposit,EUR,1000.00,",
    );
    world.finish().await;
}

#[tokio::test]
async fn the_search_box_finds_any_word_of_a_name_or_title_a_reference_or_an_id_that_exists() {
    let world = World::start().await;
    let (desk, _) = desks(&world).await;
    let create =
        async |party| world.post("/v1/parties", &world.keys.operator).json(party).await.expect(201);
    let lucia = create(json!({"name": "Lucía Fernández-Wałęsa", "external_id": "c-1815"})).await;
    create(json!({"name": "Luciano Berio"})).await;
    let listing = world.listing(json!({"title": "A Kaffeerösterei in Köln"})).await;
    let bid = world.bid(&world.investor("5").await, &listing, "5").await.id();
    let deposit = json!({"amount": "12", "currency": "EUR", "reference": "SEPA-0042"});
    let deposits = format!("/v1/parties/{}/deposits", lucia.id());
    let deposit = world.post(&deposits, &world.keys.finance).key("k").json(deposit).await.id();
    let search = async |text: &str| desk.get(&format!("/search?q={text}")).await;

    let (party_page, listing_page) =
        (format!("parties/{}", lucia.id()), format!("listings/{listing}"));
    let spaced = lucia.string("payment_reference").replace("RF", "rf+");
    for (texts, page) in [
        (
            &["FERNANDEZ", "walesa+lucia", "fern", "lucía+F", "c-1815", &spaced, &lucia.id()][..],
            party_page,
        ),
        (&["koln", "KAFFEEROST", &listing], listing_page),
        (&[&*bid], format!("bids/{bid}")),
    ] {
        for text in texts {
            assert_eq!(search(text).await.header("location"), format!("/console/{page}"), "{text}");
        }
    }
    assert_shows(&desk.get(&format!("/bids/{bid}")).await, "Kaffeerösterei");
    for text in ["sepa-0042", &deposit] {
        assert_shows(&search(text).await, &format!("/console/deposits/{deposit}"));
    }
    let both = search("LUCI").await;
    assert_shows(&both, "Lucía Fernández");
    assert_shows(&both, "Luciano Berio");
    let made_up = format!("{}{}", &bid[..bid.len() - 1], if bid.ends_with('0') { 1 } else { 0 });
    for text in ["%25", "'+%26+!", &made_up] {
        assert_shows(&search(text).await, "Nothing found");
    }
    world.finish().await;
}

#[tokio::test]
async fn an_operator_manages_a_webhook_and_sees_its_secret_once() {
    let world = World::start_with(&["--role=api", "--webhooks-allow-private"]).await;
    let mut tab = Tab::open(&desks(&world).await.0, "/webhooks").await;
    // No worker runs, so nothing is sent there.
    let new = [("url", "http://127.0.0.1/hooks"), ("event_types", "listing.funded, nonsense")];
    tab.send("", "Add webhook", &new).await;
    tab.shows(&["Must be one of"]);
    tab.send("", "Add webhook", &[("event_types", "listing.funded, party.created")]).await;
    tab.shows(&["whsec_", "listing.funded, party.created"]);
    tab.reload().await;
    tab.lacks("whsec_");
    tab.send("", "New secret", &[]).await;
    tab.shows(&["whsec_"]);
    tab.send("", "Resend failed", &[]).await;
    tab.shows(&["Queued: 0 events"]);
    for (button, enabled) in [("Disable", false), ("Enable", true)] {
        tab.send("", button, &[]).await;
        assert_eq!(
            world.get("/v1/webhooks", &world.keys.operator).await["data"][0]["enabled"],
            enabled
        );
    }
    tab.send("", "Remove", &[]).await;
    tab.shows(&["No webhooks."]);
    world.finish().await;
}
