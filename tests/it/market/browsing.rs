//! Finding offers.

use serde_json::json;

use crate::harness::{World, eventually};

#[tokio::test(flavor = "multi_thread")]
async fn offers_are_sorted_filtered_and_paged() {
    let world = World::start().await;
    world.on_day("03-01");
    let mut loans = Vec::new();
    for (title, rate, months, grade) in
        [("a", "12", 12, json!("B")), ("b", "6", 24, json!("A")), ("c", "9", 3, json!(null))]
    {
        let terms = json!({"title": title, "annual_rate": rate, "term_months": months});
        loans.push(world.loan(terms, json!({"tradable": true, "grade": grade}), &["1000"]).await);
    }
    world.on_day("04-02");
    for loan in &loans[..2] {
        let due = world.show(loan, "loan").await.string("arrears");
        world.pay(loan, "repayments", &due).await.expect(201);
    }
    for (loan, premium) in loans.iter().zip(["1", "-10", "0"]) {
        world.offer(&loan.investors[0], &loan.id, "100", premium).await.expect(201);
    }

    let reader = world.lasting_party().await;
    let titles = async |query: &str| {
        let (mut titles, mut cursor) = (String::new(), String::new());
        loop {
            let path = format!("/v1/offers?limit=1&{query}{cursor}");
            let page = world.get(&path, &reader.token).await.expect(200);
            titles += &page.rows("data", "title").concat();
            let Some(next) = page["next_cursor"].as_str() else { return titles };
            cursor = format!("&cursor={next}");
        }
    };
    for (query, expected) in [
        ("sort=newest", "cba"),
        ("sort=oldest", "abc"),
        ("sort=highest_rate", "acb"),
        ("sort=lowest_rate", "bca"),
        ("sort=shortest_term", "cab"),
        ("sort=longest_term", "bac"),
        ("sort=grade", "bac"),
        ("sort=standing&min_rate=7", "ac"),
        ("sort=lowest_premium", "bca"),
        ("sort=highest_premium", "acb"),
        ("sort=highest_yield", "bac"),
        ("grade=A,b", "ba"),
        ("standing=late", "c"),
        ("max_rate=9&currency=EUR", "cb"),
        ("currency=JPY", ""),
        ("max_remaining_months=11", "ca"),
        ("max_remaining_months=65535", "cba"),
        ("max_premium=-0.5", "b"),
        ("min_yield=15", "b"),
        (&format!("listing_id={}", loans[0].id), "a"),
    ] {
        assert_eq!(titles(query).await, expected, "{query}");
    }
    world.operate(&loans[1].id, "grade").json(json!({"grade": "C"})).await.expect(200);
    assert_eq!(titles("sort=grade").await, "abc");

    let seller = &loans[0].investors[0];
    let own = format!("/v1/offers?status=open,cancelled&seller_id={}", seller.id);
    let offer = world.get(&own, &seller.token).await.rows("data", "id").remove(0);
    world.cancel_offer(&offer, &seller.token).await.expect(200);
    assert_eq!(titles("sort=newest").await, "cb");
    assert_eq!(world.get(&own, &seller.token).await.rows("data", "status"), ["cancelled"]);
    world.get(&own, &reader.token).await.expect(404);
    world.get("/v1/offers?status=sold", &reader.token).await.expect_invalid("status");
    let cursor = world.get("/v1/offers?limit=1", &reader.token).await.string("next_cursor");
    let other_sort = format!("/v1/offers?sort=grade&cursor={cursor}");
    world.get(&other_sort, &reader.token).await.expect_invalid("cursor");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_yield_is_after_the_servicing_fee_and_follows_the_days_and_a_prepayment() {
    let world = World::start().await;
    world.on_day("01-01");
    let terms = json!({"term_months": 12, "repayment": "bullet", "annual_rate": "10"});
    let approval = json!({"tradable": true, "servicing_fee": "10"});
    let loan = world.loan(terms, approval, &["1000"]).await;
    // 1,090.00 comes after 365 days, for 980.00.
    let offer = world.offer(&loan.investors[0], &loan.id, "50", "-2").await.expect(201);
    assert_eq!(offer["yield_to_maturity"], "11.22");
    let becomes = async |expected: &str| {
        let shown = async || world.show_offer(&offer.id()).await["yield_to_maturity"] == expected;
        eventually(expected, async || shown().await.then_some(())).await;
    };
    // After 73 days, for 980.00 and 80.00 of interest: (1090 / 1060)⁵.
    world.on_day("10-20");
    becomes("14.97").await;
    // With that interest paid, 1,018.00 for 980.00.
    world.pay(&loan, "repayments", "80").await.expect(201);
    becomes("20.95").await;
    world.finish().await;
}
