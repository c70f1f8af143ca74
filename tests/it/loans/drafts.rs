use reqwest::Method;
use serde_json::json;

use crate::harness::World;

#[tokio::test]
async fn only_its_borrower_edits_a_draft_and_defaults_follow_the_changes() {
    let world = World::start().await;
    let (borrower, stranger) = (world.party().await, world.party().await);
    let id = world.draft(&borrower, json!({"max_per_investor": "300", "bid_step": "5"})).await.id();
    let path = format!("/v1/listings/{id}");
    let edit = |changes| world.request(Method::PATCH, &path, &borrower.token).json(changes);
    let shown = "amount min_funding min_bid bid_step max_per_investor annual_rate";

    let edited = edit(json!({"amount": "2000", "currency": "JPY"})).await.expect(200);
    assert_eq!(edited.fields(shown), "2000 2000 1 5 300 12");
    let edited = edit(json!({"max_per_investor": null, "min_funding": "1500"})).await.expect(200);
    assert_eq!(edited.fields(shown), "2000 1500 1 5 null 12");

    edit(json!({"amount": "1000"})).await.expect_invalid("min_funding");
    edit(json!({"amount": 3000})).await.expect_invalid("amount");
    edit(json!({"title": null})).await.expect_invalid("title");
    edit(json!({"status": "open"})).await.expect_invalid("status");
    world.request(Method::PATCH, &path, &stranger.token).await.expect_problem(404, "not_found");
    world.post(&format!("{path}/submit"), &borrower.token).await.expect(200);
    edit(json!({"annual_rate": "1"})).await.expect_problem(409, "invalid_state");
    assert_eq!(world.show_listing(&id).await.fields(shown), edited.fields(shown));
    world.finish().await;
}

#[tokio::test]
async fn a_declined_listing_tells_its_borrower_why_and_stays_declined() {
    let world = World::start().await;
    let (borrower, stranger) = (world.party().await, world.party().await);
    let id = world.draft(&borrower, json!({})).await.id();
    let path = format!("/v1/listings/{id}");
    let decline = || world.operate(&id, "decline").json(json!({"reason": "No accounts"}));

    decline().await.expect_problem(409, "invalid_state");
    world.post(&format!("{path}/submit"), &borrower.token).await.expect(200);
    world.operate(&id, "decline").await.expect_invalid("reason");
    decline().await.expect(200);
    decline().await.expect(200);

    assert_eq!(
        world.get(&path, &borrower.token).await.fields("status decline_reason"),
        "declined No accounts"
    );
    world.get(&path, &stranger.token).await.expect_problem(404, "not_found");
    for action in ["approve", "cancel", "disburse"] {
        world.operate(&id, action).await.expect_problem(409, "invalid_state");
    }
    let audited = "SELECT string_agg(reason, ',') FROM audit_log WHERE action = 'listing.decline'";
    assert_eq!(world.select(audited).await, "No accounts");
    world.finish().await;
}

#[tokio::test]
async fn an_operator_grades_a_listing_at_approval_or_later() {
    let world = World::start().await;
    let borrower = world.party().await;
    let id = world.listing_of(&borrower, json!({}), json!({"grade": "b+"})).await;
    let grade = |id, grade| world.operate(id, "grade").json(json!({"grade": grade}));
    assert_eq!(world.show_listing(&id).await["grade"], "B+");

    assert_eq!(grade(&id, "C").await.expect(200)["grade"], "C");
    grade(&id, "C").await.expect(200);
    grade(&id, "excellent").await.expect_invalid("grade");
    let by_borrower = world.post(&format!("/v1/listings/{id}/grade"), &borrower.token);
    by_borrower.json(json!({"grade": "A"})).await.expect_problem(403, "forbidden");
    let draft = world.draft(&borrower, json!({})).await.id();
    grade(&draft, "A").await.expect_problem(409, "invalid_state");
    assert_eq!(
        world.select("SELECT count(*) FROM audit_log WHERE action = 'listing.grade'").await,
        "1"
    );
    world.finish().await;
}
