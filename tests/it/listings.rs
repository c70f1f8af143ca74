//! From a draft to an open listing.

use chrono::TimeDelta;
use fullbook::clock::DateTime;
use serde_json::json;

use crate::harness::World;

#[tokio::test]
async fn a_draft_is_submitted_and_approved_in_that_order_and_each_can_be_repeated() {
    let world = World::start().await;
    let borrower = world.investor("100").await;
    let draft = world.draft(&borrower, json!({"annual_rate": "12.61"})).await.expect(201);
    assert_eq!(
        [&draft["status"], &draft["annual_rate"], &draft["min_bid"]],
        ["draft", "12.61", "0.01"]
    );
    let submit = || world.post(&format!("/v1/listings/{}/submit", draft.id()), &borrower.token);
    let approve = |terms| {
        world
            .post(&format!("/v1/listings/{}/approve", draft.id()), &world.keys.operator)
            .json(terms)
    };

    approve(json!({})).await.expect_problem(409, "invalid_state");
    world.bid(&borrower, &draft.id(), "10").await.expect_problem(409, "listing_not_open");
    assert_eq!(submit().await.expect(200)["status"], "in_review");
    assert_eq!(submit().await.expect(200)["status"], "in_review");
    approve(json!({"origination_fee": "100"})).await.expect_invalid("origination_fee");
    let open = approve(json!({"origination_fee": "2"})).await.expect(200);

    assert_eq!(
        [&open["status"], &open["origination_fee"], &open["remaining"]],
        ["open", "2", "1000.00"]
    );
    assert_eq!(open["reflection_seconds"], 345_600);
    let time = |field| open.string(field).parse::<DateTime>().unwrap();
    assert_eq!(time("closes_at") - time("opens_at"), TimeDelta::days(14));
    assert_eq!(approve(json!({"origination_fee": "2.0"})).await.expect(200).body, open.body);
    approve(json!({"origination_fee": "3"})).await.expect_problem(409, "invalid_state");
    assert_eq!(
        world.select("SELECT count(*) FROM audit_log WHERE action = 'listing.approve'").await,
        "1"
    );
    world.finish().await;
}
