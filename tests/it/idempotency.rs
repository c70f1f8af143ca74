//! Every route that creates something honours `Idempotency-Key`.

use serde_json::json;

use crate::harness::World;

#[tokio::test(flavor = "multi_thread")]
async fn a_refusal_does_not_use_a_key_up() {
    let world = World::start().await;
    let create = |external_id| {
        let body = json!({"name": "Ada", "external_id": external_id});
        world.post("/v1/parties", &world.keys.operator).json(body)
    };
    create("taken").await.expect(201);
    create("taken").key("2").await.expect_problem(409, "already_exists");
    let id = create("free").key("2").await.expect(201).id();
    assert_eq!(create("free").key("2").await.expect(201).id(), id);
    world.finish().await;
}
