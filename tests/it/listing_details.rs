//! Listings that an operator makes, their details, and searching them.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Party, Request, World};

fn edit(world: &World, id: &str, credential: &str, changes: Value) -> Request {
    world.request(Method::PATCH, &format!("/v1/listings/{id}"), credential).json(changes)
}

async fn titles(world: &World, credential: &str, query: &str) -> Vec<String> {
    let path = format!("/v1/listings?sort=oldest&{query}");
    world.get(&path, credential).await.expect(200).rows("data", "title")
}

#[tokio::test(flavor = "multi_thread")]
async fn an_operator_makes_a_listing_for_a_borrower_and_no_party_sees_what_is_for_staff() {
    let world = World::start().await;
    let (borrower, investor) = (world.party().await, world.investor("10").await);
    let operator = Party { id: String::new(), token: world.keys.operator.clone() };
    let documents = json!([{"title": "Accounts", "url": "https://example.com/a.pdf", "checksum": "sha256:9f86"}]);
    let body = json!({
        "borrower_id": borrower.id, "description": "One.\n\nTwo.", "documents": documents,
        "external_id": "secret-1", "metadata": {"desk": "secret-desk"},
    });
    let id = world.draft(&operator, body.clone()).key("1").await.expect(201).id();
    assert_eq!(world.draft(&operator, body.clone()).key("1").await.expect(201).id(), id);
    world.draft(&operator, body).await.expect_problem(409, "already_exists");
    world.draft(&operator, json!({})).await.expect_invalid("borrower_id");
    world
        .draft(&investor, json!({"borrower_id": borrower.id}))
        .await
        .expect_problem(404, "not_found");
    world.draft(&borrower, json!({"metadata": {}})).await.expect_problem(403, "forbidden");
    edit(&world, &id, &borrower.token, json!({"external_id": null})).await.expect(403);
    edit(&world, &id, &world.keys.finance, json!({"title": "Mine"})).await.expect(403);
    let other = json!({"borrower_id": investor.id});
    edit(&world, &id, &operator.token, other).await.expect_invalid("borrower_id");

    let own = edit(&world, &id, &borrower.token, json!({"title": "An oven"})).await.expect(200);
    assert!(!own.text.contains("secret"), "{}", own.text);
    edit(&world, &id, &operator.token, json!({"term_months": 6})).await.expect(200);
    world.operate(&id, "submit").await.expect(200);
    let approved = world.operate(&id, "approve").await.expect(200);
    assert_eq!(
        approved.fields("title term_months external_id metadata"),
        "An oven 6 secret-1 {desk:secret-desk}"
    );
    let audited =
        format!("SELECT string_agg(action, ' ' ORDER BY id) FROM audit_log WHERE subject = '{id}'");
    assert_eq!(
        world.select(&audited).await,
        "listing.create listing.edit listing.submit listing.approve"
    );

    edit(&world, &id, &operator.token, json!({"description": "Other"})).await.expect(409);
    edit(&world, &id, &operator.token, json!({"external_id": "secret-2"})).await.expect(200);
    assert_eq!(titles(&world, &operator.token, "external_id=secret-2").await, ["An oven"]);
    assert_eq!(titles(&world, &operator.token, "external_id=secret-1").await, [""; 0]);
    world.get("/v1/listings?external_id=secret-2", &investor.token).await.expect(403);

    let path = format!("/v1/listings/{id}");
    let shown = world.get(&path, &investor.token).await.expect(200);
    assert_eq!((&shown["description"], &shown["documents"]), (&json!("One.\n\nTwo."), &documents));
    let mut stream = world.get(&format!("{path}/stream"), &investor.token).0.send().await.unwrap();
    let streamed = String::from_utf8(stream.chunk().await.unwrap().unwrap().into()).unwrap();
    for text in [shown.text, world.get("/v1/listings", &investor.token).await.text, streamed] {
        assert!(
            text.contains(&id) && !text.contains("secret") && !text.contains(&borrower.id),
            "{text}"
        );
    }
    drop(stream);
    let cancelled = world.post(&format!("{path}/cancel"), &borrower.token).await.expect(200);
    assert!(!cancelled.text.contains("secret"));
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn details_are_taken_up_to_their_limits() {
    let world = World::start().await;
    let borrower = world.party().await;
    let links =
        |url: &str, count| json!({"documents": vec![json!({"title": "A", "url": url}); count]});
    let text = |length| json!({"description": "é".repeat(length)});
    for body in [text(20_000), links("https://example.com/", 20)] {
        world.draft(&borrower, body).await.expect(201);
    }
    for (field, body) in [
        ("description", text(20_001)),
        ("description", json!({"description": "\u{0}"})),
        ("documents", links("https://example.com/", 21)),
        ("documents[0].url", links("http://example.com/", 1)),
        ("documents[0].url", links("javascript:alert(1)", 1)),
        ("documents[0].url", links("https://ada:secret@example.com/", 1)),
        ("documents[0].url", links(&format!("https://example.com/{}", "a".repeat(2_000)), 1)),
    ] {
        world.draft(&borrower, body).await.expect_invalid(field);
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_search_finds_the_listings_with_all_its_words_that_the_caller_may_see() {
    let world = World::start().await;
    let (borrower, investor) = (world.party().await, world.party().await);
    world.listing(json!({"title": "Café", "description": "A wood-fired oven in Zürich."})).await;
    world.listing(json!({"title": "Łódź", "description": "«Пекарня» ΟΔΌΣ Straße"})).await;
    world.listing(json!({"title": "Bakery ovens", "currency": "USD"})).await;
    let draft = world.draft(&borrower, json!({"title": "A kiln"})).await.id();
    edit(&world, &draft, &borrower.token, json!({"title": "Secret oven"})).await.expect(200);
    for (query, found) in [
        ("oven", "Café,Bakery ovens"),
        ("oven&currency=USD", "Bakery ovens"),
        ("oven&status=open,funded&limit=1", "Café"),
        ("ZURICH+cafe", "Café"),
        ("fired+wood", "Café"),
        ("b%C3%A1k", "Bakery ovens"),
        ("lodz+пекарня+οδος+STRASSE", "Łódź"),
        ("ba", ""),
        ("bakery+zurich", ""),
        ("secret", ""),
        ("oven'+%26+!(%5C:*", "Café,Bakery ovens"),
        ("!%3F", ""),
    ] {
        let titles = titles(&world, &investor.token, &format!("q={query}")).await;
        assert_eq!(titles.join(","), found, "{query}");
    }
    assert_eq!(titles(&world, &borrower.token, "q=secret").await, ["Secret oven"]);
    assert_eq!(titles(&world, &borrower.token, "q=kiln").await, [""; 0]);

    // A word that is this common is searched for in another way.
    world
        .execute(
            "INSERT INTO listings SELECT (jsonb_populate_record(l, jsonb_build_object('id', n))).*
             FROM listings l, generate_series(1, 2000) n WHERE status = 'draft';
             INSERT INTO listing_details (listing_id, words)
             SELECT n, search_words('Secret oven') FROM generate_series(1, 2000) n",
        )
        .await;
    world.listing(json!({"title": "A van"})).await;
    assert_eq!(titles(&world, &investor.token, "q=oven").await, ["Café", "Bakery ovens"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn listings_of_release_0_1_0_are_found_by_their_titles() {
    let mut world = World::upgraded().await;
    world.add_node(&["--role=api"]).await;
    assert_eq!(
        titles(&world, &world.keys.operator, "q=ahead").await,
        ["paid ahead", "bullet paid ahead"]
    );
    world.finish().await;
}
