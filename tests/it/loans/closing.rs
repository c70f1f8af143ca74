use std::time::Duration;

use chrono::TimeDelta;
use fullbook::{ids::ListingId, loans::allow_time_for_bids};
use futures_util::future::join_all;
use serde_json::json;
use tokio::time::sleep;

use crate::{
    faults::rig::Proxy,
    harness::{Request, World, eventually, servers},
};

/// Of the worker that closes listings.
const A_FEW_LOOKS: Duration = Duration::from_millis(600);

#[tokio::test]
async fn at_its_closing_time_a_listing_is_funded_or_expires_by_its_minimum() {
    let mut world = World::start_with(&["--role=api"]).await;
    world.add_node(&["--role=worker"]).await;
    world.add_node(&["--role=worker"]).await;
    let terms = json!({"min_funding": "600"});
    let enough = world.with_bids(terms.clone(), json!({}), &["400", "200"]).await;
    let short = world.with_bids(terms.clone(), json!({}), &["400", "199.99"]).await;
    let ignored = world.listing(terms).await;
    world.operate(&enough.id, "disburse").await.expect_problem(409, "invalid_state");

    world.context.clock.advance(TimeDelta::days(14));

    assert_eq!(world.await_status(&enough.id, "funded").await["raised"], "600.00");
    assert_eq!(world.await_status(&short.id, "expired").await["raised"], "0.00");
    world.await_status(&ignored, "expired").await;
    assert_eq!(world.wallet(&short.investors[1]).await, ["199.99", "0.00"]);
    let released =
        world.get(&format!("/v1/bids/{}", short.bids[0]), &short.investors[0].token).await;
    assert_eq!(released["status"], "released");
    world.bid(&short.investors[0], &enough.id, "10").await.expect_problem(409, "listing_not_open");
    assert_eq!(
        world.select("SELECT count(*) FROM events WHERE kind = 'listing.expired'").await,
        "2"
    );

    world.operate(&enough.id, "disburse").await.expect(200);
    assert_eq!(world.show(&enough, "loan").await.fields("principal payout"), "600.00 600.00");
    eventually("the gates go", async || world.redis_keys("gate").await.is_empty().then_some(()))
        .await;
    world.finish().await;
}

#[tokio::test]
async fn a_funded_listing_expires_when_cancellations_undercut_it_or_nobody_pays_it_out() {
    let world = World::start().await;
    let clock = &world.context.clock;
    let terms = json!({"min_funding": "600", "closes_at": clock.now() + TimeDelta::days(1)});
    let undercut = world.with_bids(terms.clone(), json!({}), &["500", "100", "50"]).await;
    let forgotten = world.with_bids(terms, json!({}), &["1000"]).await;
    clock.advance(TimeDelta::days(1));
    world.await_status(&undercut.id, "funded").await;

    world.cancel_bid(&undercut.investors[2], &undercut.bids[2]).await.expect(200);
    assert_eq!(world.show_listing(&undercut.id).await.fields("status raised"), "funded 600.00");
    clock.advance(TimeDelta::days(2));
    world.cancel_bid(&undercut.investors[1], &undercut.bids[1]).await.expect(200);
    world.operate(&undercut.id, "disburse").await.expect_problem(409, "invalid_state");
    world.await_status(&undercut.id, "expired").await;
    assert_eq!(world.available(&undercut.investors).await, ["500.00", "100.00", "50.00"]);

    // Its time ends 4 + 14 days after closing. The other listing shows that the closer has looked.
    let witness = world.listing(json!({})).await;
    clock.advance(TimeDelta::days(16) - TimeDelta::minutes(5));
    world.await_status(&witness, "expired").await;
    assert_eq!(world.show_listing(&forgotten.id).await["status"], "funded");
    clock.advance(TimeDelta::minutes(5));
    world.operate(&forgotten.id, "disburse").await.expect_problem(409, "invalid_state");
    world.await_status(&forgotten.id, "expired").await;
    assert_eq!(world.wallet(&forgotten.investors[0]).await, ["1000.00", "0.00"]);
    world.finish().await;
}

/// The listing's time ends while its only bid is in the queue. `fault` gets the worker's way to Redis,
/// and ends the listing's time itself.
async fn a_bid_placed_in_time_counts(fault: impl AsyncFnOnce(&World, &Proxy)) {
    let mut world = World::start_with(&["--role=api"]).await;
    let [mut redis, mut rabbitmq] = <[Proxy; 2]>::default();
    world.set("REDIS_URL", redis.reroute(&servers().redis.url()));
    world.set("AMQP_URL", rabbitmq.reroute(&servers().rabbitmq.url()));
    world.add_node(&["--role=worker"]).await;
    let listing = world.listing(json!({"min_funding": "600"})).await;
    let investor = world.investor("600").await;
    rabbitmq.stall();
    world.bid(&investor, &listing, "600").respond_async().await.expect(202);

    fault(&world, &redis).await;
    sleep(A_FEW_LOOKS).await;
    redis.heal();
    rabbitmq.heal();

    assert_eq!(world.await_status(&listing, "funded").await["raised"], "600.00");
    world.finish().await;
}

fn end_the_time(world: &World) {
    world.context.clock.advance(TimeDelta::days(15));
}

#[tokio::test]
async fn a_bid_placed_in_time_counts_although_redis_was_flushed() {
    a_bid_placed_in_time_counts(async |world, _| {
        world.flush_redis().await;
        end_the_time(world);
    })
    .await;
}

#[tokio::test]
async fn a_bid_placed_in_time_counts_although_redis_is_away_for_a_moment() {
    a_bid_placed_in_time_counts(async |world, redis| {
        redis.cut();
        end_the_time(world);
    })
    .await;
}

#[tokio::test]
#[ignore = "waits as long as a lane takes to leave a frozen worker"]
async fn a_bid_placed_in_time_counts_although_its_lane_stands_still_and_then_redis_goes() {
    a_bid_placed_in_time_counts(async |world, redis| {
        end_the_time(world);
        sleep(Duration::from_secs(12)).await;
        redis.cut();
    })
    .await;
}

#[tokio::test]
async fn cancelling_a_listing_returns_every_hold_once() {
    let world = World::start().await;
    let loan = world.with_bids(json!({}), json!({}), &["700", "300"]).await;
    let cancel = |credential| world.post(&format!("/v1/listings/{}/cancel", loan.id), credential);
    cancel(&loan.investors[0].token).await.expect_problem(404, "not_found");
    cancel(&world.keys.finance).await.expect_problem(403, "forbidden");

    for reply in Request::all([cancel(&loan.borrower.token), cancel(&world.keys.operator)]).await {
        assert_eq!(reply.expect(200).fields("status raised"), "cancelled 0.00");
    }

    assert_eq!(world.wallet(&loan.investors[0]).await, ["700.00", "0.00"]);
    world.cancel_bid(&loan.investors[0], &loan.bids[0]).await.expect_problem(409, "invalid_state");
    world.bid(&loan.investors[0], &loan.id, "10").await.expect_problem(409, "listing_not_open");
    world.operate(&loan.id, "disburse").await.expect_problem(409, "invalid_state");
    world.finish().await;
}

#[tokio::test]
async fn a_bid_that_races_the_end_of_its_listing_is_wholly_in_or_wholly_out() {
    let mut world = World::start().await;
    let nodes = [(*world).clone(), world.add_node(&[]).await];
    let mut investors = Vec::new();
    for _ in 0..8 {
        investors.push(world.lasting_party().await);
        world.deposit(investors.last().unwrap(), "1000000", "EUR").await.expect(201);
    }

    for (ending, min_funding) in [("cancelled", "1"), ("expired", "1000000"), ("repaying", "1")] {
        let terms = json!({"amount": "1000000", "min_funding": min_funding});
        let listing =
            world.listing_of(&world.party().await, terms, json!({"reflection_seconds": 0})).await;
        let rush = investors.iter().zip(nodes.iter().cycle()).map(async |(investor, node)| {
            let mut answered = 0;
            while node.bid(investor, &listing, "1").respond_async().await.status < 300 {
                answered += 1;
            }
            answered
        });
        let end = async {
            eventually("bids land", async || {
                (world.show_listing(&listing).await["raised"] != "0.00").then_some(())
            })
            .await;
            if ending == "cancelled" {
                world.operate(&listing, "cancel").await.expect(200);
            } else {
                world.context.clock.advance(TimeDelta::days(14));
            }
            if ending == "repaying" {
                eventually("payout", async || {
                    (world.operate(&listing, "disburse").await.status == 200).then_some(())
                })
                .await;
            }
        };
        let (answered, ()) = tokio::join!(join_all(rush), end);
        let answered: usize = answered.into_iter().sum();

        let ended = world.await_status(&listing, ending).await;
        let count = async |statuses: &str| {
            let query = format!(
                "SELECT count(*) FROM finance.bids WHERE listing_id = '{listing}' AND status IN ({statuses})"
            );
            world.select(&query).await.parse::<usize>().unwrap()
        };
        let kept = if ending == "repaying" { "'invested'" } else { "'released'" };
        eventually("every bid ends", async || {
            (count(&format!("{kept}, 'rejected'")).await >= answered).then_some(())
        })
        .await;
        assert!(count(kept).await > 0);
        assert_eq!(ended["raised"], format!("{}.00", count("'invested'").await));
        assert_eq!(world.select("SELECT sum(held) FROM wallets").await, "0", "{ending}");
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn listings_close_and_are_paid_out_while_redis_is_down() {
    let (mut world, mut redis) = (World::without_nodes().await, Proxy::default());
    world.set("REDIS_URL", redis.reroute(&servers().redis.url()));
    world.add_node(&[]).await;
    let terms = json!({"min_funding": "600"});
    let enough = world.with_bids(terms.clone(), json!({}), &["600"]).await;
    let short = world.with_bids(terms, json!({}), &["500"]).await;

    redis.cut();
    world.context.clock.advance(TimeDelta::days(14));
    world.await_status(&short.id, "expired").await;
    assert_eq!(world.wallet(&short.investors[0]).await, ["500.00", "0.00"]);
    world.await_status(&enough.id, "funded").await;
    world.operate(&enough.id, "disburse").await.expect(200);
    assert_eq!(world.wallet(&enough.borrower).await, ["600.00", "0.00"]);

    redis.heal();
    eventually("the gates go", async || world.redis_keys("gate").await.is_empty().then_some(()))
        .await;
    world.finish().await;
}

#[tokio::test]
async fn only_a_very_large_listing_is_exempt_from_the_time_limit() {
    let world = World::without_nodes().await;
    let mut tx = world.db().begin().await.unwrap();
    for (first, last, limit) in [(1, 1_000, "30s"), (1_001, 200_001, "1h")] {
        let bids = sqlx::query(
            "INSERT INTO bids SELECT 7, n, 1, 1, 1, now(), now(), 'accepted', 'EUR', false
             FROM generate_series($1::int, $2::int) n",
        );
        bids.bind(first).bind(last).execute(&mut *tx).await.unwrap();
        allow_time_for_bids(&mut tx, ListingId::from_number(7)).await.unwrap();
        let shown = sqlx::query_scalar::<_, String>("SHOW statement_timeout");
        assert_eq!(shown.fetch_one(&mut *tx).await.unwrap(), limit);
    }
    tx.rollback().await.unwrap();
    world.finish().await;
}
