//! Who may do what, and that no party reads or spends what is another's.

use chrono::TimeDelta;
use serde_json::json;

use crate::harness::{Keys, World};

#[tokio::test]
async fn each_route_takes_only_its_own_callers() {
    let world = World::start().await;
    let party = world.party().await;
    let listing = world.listing(json!({})).await;
    let Keys { operator, finance, signin } = &world.keys;

    for (path, allowed) in [
        ("/v1/parties".to_owned(), operator),
        (format!("/v1/parties/{}/suspend", party.id), operator),
        (format!("/v1/parties/{}/tokens", party.id), signin),
        (format!("/v1/parties/{}/deposits", party.id), finance),
        (format!("/v1/listings/{listing}/approve"), operator),
        (format!("/v1/listings/{listing}/bids"), &party.token),
    ] {
        for other in [operator, finance, signin, &party.token]
            .into_iter()
            .filter(|caller| *caller != allowed)
        {
            world.post(&path, other).await.expect_problem(403, "forbidden");
        }
        for stranger in ["", "fbk_unknown", "fbt_forged", &party.token[..party.token.len() - 2]] {
            world.post(&path, stranger).await.expect_problem(401, "unauthenticated");
        }
    }
    for other in [finance, signin] {
        world.post("/v1/listings", other).await.expect_problem(403, "forbidden");
    }
    world.get(&format!("/v1/listings/{listing}"), signin).await.expect_problem(403, "forbidden");

    world.context.clock.advance(TimeDelta::hours(1));
    world
        .get(&format!("/v1/listings/{listing}"), &party.token)
        .await
        .expect_problem(401, "unauthenticated");
    world.finish().await;
}

#[tokio::test]
async fn what_is_another_partys_does_not_exist() {
    let world = World::start().await;
    let (borrower, investor, stranger) =
        (world.party().await, world.investor("100").await, world.investor("100").await);
    let draft = world.draft(&borrower, json!({})).await.id();
    let listing = world.listing_of(&borrower, json!({}), json!({})).await;
    let bid = world.bid(&investor, &listing, "10").key("k").await.expect(201).id();

    for request in [
        world.get(&format!("/v1/parties/{}", investor.id), &stranger.token),
        world.get(&format!("/v1/parties/{}/wallets", investor.id), &stranger.token),
        world.get(&format!("/v1/bids/{bid}"), &stranger.token),
        world.get(&format!("/v1/bids/{bid}"), &borrower.token),
        world.cancel_bid(&stranger, &bid),
        world.get(&format!("/v1/listings/{draft}"), &stranger.token),
        world.post(&format!("/v1/listings/{draft}/submit"), &stranger.token),
        world.bid(&stranger, &draft, "10"),
    ] {
        request.await.expect_problem(404, "not_found");
    }

    let seen = world.get(&format!("/v1/listings/{listing}"), &investor.token).await.expect(200);
    assert!(!seen.text.contains(&borrower.id));
    assert_ne!(world.bid(&stranger, &listing, "10").key("k").await.expect(201).id(), bid);
    assert_eq!(world.wallet(&investor).await, ["90.00", "10.00"]);
    world.finish().await;
}

#[tokio::test]
async fn a_key_is_printed_once_stored_hashed_and_can_be_revoked() {
    let world = World::start().await;
    let run = async |args: &[&str]| {
        let output = world.command(args).output().await.unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };

    run(&["migrate"]).await;
    let printed = run(&["keys", "create", "--role", "operator", "--name", "Grace"]).await;
    let key = printed.strip_suffix('\n').unwrap();
    world.get("/v1/parties", key).await.expect(200);
    assert!(!world.select("SELECT json_agg(api_keys) FROM api_keys").await.contains(&key[4..]));

    let list = run(&["keys", "list"]).await;
    let line = list.lines().find(|line| line.ends_with("Grace")).unwrap();
    run(&["keys", "revoke", line.split(' ').next().unwrap()]).await;
    world.get("/v1/parties", key).await.expect_problem(401, "unauthenticated");
    world.finish().await;
}
