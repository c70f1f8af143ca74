//! Rules that bid for an investor.

use std::time::Duration;

use chrono::TimeDelta;
use fullbook::{
    ids::PartyId,
    ledger::{self, Transfer},
    money::Currency,
};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Loan, Party, Request, World, eventually, succeed, tally};

/// `terms` add to those of a rule that bids 100 euros, or replace them.
fn new_rule(world: &World, investor: &Party, terms: Value) -> Request {
    let mut body = json!({"currency": "EUR", "amount_per_listing": "100"});
    body.as_object_mut().unwrap().extend(terms.as_object().unwrap().clone());
    world.post(&format!("/v1/parties/{}/autoinvest", investor.id), &investor.token).json(body)
}

/// A new investor with 1,000 euros, and the path of their rule.
async fn with_rule(world: &World, terms: Value) -> (Party, String) {
    let investor = world.investor("1000").await;
    let id = new_rule(world, &investor, terms).await.expect(201).id();
    (investor, format!("/v1/autoinvest/{id}"))
}

async fn await_turns(world: &World) {
    let waiting =
        "SELECT count(*) FROM listings WHERE NOT autoinvested AND approved_at IS NOT NULL";
    eventually("every rule has had its turn", async || {
        (world.select(waiting).await == "0").then_some(())
    })
    .await;
}

/// Opens a listing, and waits for the rules.
async fn open(world: &World, terms: Value, approval: Value) -> String {
    let listing = world.listing_of(&world.party().await, terms, approval).await;
    await_turns(world).await;
    listing
}

/// An investor whose order waits because bids are paused.
async fn with_paused_order(world: &World) -> Party {
    let (investor, _) = with_rule(world, json!({})).await;
    world.post("/v1/activities/bids/pause", &world.keys.operator).await.expect(200);
    world.listing(json!({})).await;
    eventually("the order is planned", async || {
        (world.select("SELECT count(*) FROM autoinvest_orders").await == "1").then_some(())
    })
    .await;
    investor
}

/// The ids of the parked messages, once there is one.
async fn parked(world: &World) -> Vec<String> {
    eventually("a message is parked", async || {
        let ids = sqlx::query_scalar("SELECT array_agg(id::text) FROM parked_messages");
        ids.fetch_one(world.db()).await.unwrap()
    })
    .await
}

async fn held(world: &World, investor: &Party) -> String {
    let [_, held] = world.wallet(investor).await;
    held
}

#[tokio::test]
async fn a_rule_bids_once_on_each_matching_listing_that_opens_after_it_was_made() {
    let world = World::start().await;
    let before = world.listing(json!({})).await;
    let mut investors = Vec::new();
    for (terms, expected) in [
        (json!({"min_rate": "12", "max_rate": "12", "grades": ["A", "B"]}), "100.00"),
        (json!({"min_term_months": 12, "max_term_months": 12}), "100.00"),
        (json!({"amount_per_listing": "57"}), "50.00"),
        (json!({"amount_per_listing": "900"}), "200.00"),
        (json!({"amount_per_listing": "19"}), "0.00"),
        (json!({"min_rate": "12.01"}), "0.00"),
        (json!({"max_rate": "11"}), "0.00"),
        (json!({"min_term_months": 13}), "0.00"),
        (json!({"max_term_months": 11}), "0.00"),
        (json!({"grades": ["A"]}), "0.00"),
        (json!({"min_remaining": "1000.01"}), "0.00"),
        (json!({"max_remaining": "10"}), "0.00"),
        (json!({"cash_reserve": "900.01"}), "0.00"),
        (json!({"currency": "USD"}), "0.00"),
    ] {
        investors.push((with_rule(&world, terms.clone()).await.0, terms, expected));
    }
    new_rule(&world, &investors[0].0, json!({"amount_per_listing": "30"})).await.expect(201);

    let terms = json!({"min_bid": "20", "bid_step": "10", "max_per_investor": "200"});
    open(&world, terms, json!({"grade": "B", "requires_ticket": true})).await;
    for (investor, terms, expected) in &investors {
        assert_eq!(held(&world, investor).await, *expected, "{terms}");
    }
    assert_eq!(world.show_listing(&before).await["raised"], "0.00");
    world.finish().await;
}

#[tokio::test]
async fn those_served_longest_ago_go_first_and_the_manual_share_stays() {
    let world = World::start().await;
    let mut investors = Vec::new();
    for _ in 0..3 {
        investors.push(with_rule(&world, json!({})).await.0);
    }
    for expected in [["100", "100", "0"], ["200", "100", "100"], ["200", "200", "200"]] {
        open(&world, json!({"amount": "400"}), json!({"manual_share": "50"})).await;
        let holds = join_all(investors.iter().map(|investor| held(&world, investor))).await;
        assert_eq!(holds, expected.map(|euros| format!("{euros}.00")));
    }

    // A suspended investor's room goes to the next, and the last bid may be below the minimum.
    let suspend = format!("/v1/parties/{}/suspend", investors[0].id);
    world.post(&suspend, &world.keys.operator).await.expect(200);
    let listing = open(&world, json!({"amount": "105", "min_bid": "50"}), json!({})).await;
    assert_eq!(world.show_listing(&listing).await["status"], "funded");
    let holds = join_all(investors.iter().map(|investor| held(&world, investor))).await;
    assert_eq!(holds, ["200.00", "300.00", "205.00"]);
    world.finish().await;
}

#[tokio::test]
async fn caps_and_reserves_hold_when_listings_open_at_once_on_two_workers() {
    let mut world = World::start().await;
    world.add_node(&[]).await;
    let (capped, rule) = with_rule(&world, json!({"max_total": "250"})).await;
    let (careful, _) = with_rule(&world, json!({"cash_reserve": "700"})).await;
    join_all((0..6).map(|_| world.listing(json!({})))).await;
    await_turns(&world).await;
    assert_eq!([held(&world, &capped).await, held(&world, &careful).await], ["200.00", "300.00"]);

    let bids = world.get(&format!("/v1/parties/{}/bids", capped.id), &capped.token).await;
    world.cancel_bid(&capped, &bids.rows("data", "id")[0]).await.expect(200);
    assert_eq!(world.get(&rule, &capped.token).await["total"], "100.00");
    open(&world, json!({}), json!({})).await;
    assert_eq!(world.get(&rule, &capped.token).await["total"], "200.00");
    world.finish().await;
}

#[tokio::test]
async fn orders_that_a_dead_worker_placed_but_never_noted_make_no_second_bid() {
    let mut world = World::start().await;
    let (investor, rule) = with_rule(&world, json!({})).await;
    let listing = open(&world, json!({"amount": "100"}), json!({"reflection_seconds": 0})).await;
    world.flush_redis().await;
    let forget =
        "UPDATE autoinvest_orders SET done = false; UPDATE listings SET autoinvested = false";
    world.execute(forget).await;
    await_turns(&world).await;
    assert_eq!(world.select("SELECT count(*) FROM bids").await, "1");

    // A worker tidies when it starts, and the total must outlast that.
    world.operate(&listing, "disburse").await.expect(200);
    world.add_node(&[]).await;
    eventually("the orders are tidied", async || {
        (world.select("SELECT count(*) FROM autoinvest_orders").await == "0").then_some(())
    })
    .await;
    assert_eq!(world.get(&rule, &investor.token).await["total"], "100.00");
    world.finish().await;
}

#[tokio::test]
async fn orders_wait_out_a_pause_and_a_restart_unless_their_rule_no_longer_wants_them() {
    let mut world = World::start_with(&["--role=api"]).await;
    world.add_node(&["--role=worker"]).await;
    let (patient, _) = with_rule(&world, json!({})).await;
    let (gone, rule) = with_rule(&world, json!({})).await;
    let (choosy, stricter) = with_rule(&world, json!({})).await;
    let (cautious, _) = with_rule(&world, json!({"grades": ["A"]})).await;
    let (grand, larger) = with_rule(&world, json!({})).await;
    world.post("/v1/activities/bids/pause", &world.keys.operator).await.expect(200);
    world.nodes.pop().unwrap().stop().await.unwrap();
    let listing = world.listing_of(&world.party().await, json!({}), json!({"grade": "A"})).await;
    world.add_node(&["--role=worker"]).await;
    eventually("the orders are planned", async || {
        (world.select("SELECT count(*) FROM autoinvest_orders").await == "5").then_some(())
    })
    .await;

    world.nodes.pop().unwrap().stop().await.unwrap();
    world.post(&format!("{rule}/pause"), &gone.token).await.expect(200);
    let change = world.request(Method::PATCH, &stricter, &choosy.token);
    change.json(json!({"min_rate": "12.01"})).await.expect(200);
    let change = world.request(Method::PATCH, &larger, &grand.token);
    change.json(json!({"min_remaining": "5000"})).await.expect(200);
    world.operate(&listing, "grade").json(json!({"grade": "D"})).await.expect(200);
    world.post("/v1/activities/bids/resume", &world.keys.operator).await.expect(200);
    world.add_node(&["--role=worker"]).await;
    await_turns(&world).await;
    let holds =
        join_all([&patient, &gone, &choosy, &cautious, &grand].map(|each| held(&world, each)))
            .await;
    assert_eq!(holds, ["100.00", "0.00", "0.00", "0.00", "0.00"]);
    world.finish().await;
}

#[tokio::test]
async fn a_worker_whose_clock_is_behind_waits_for_the_opening_with_the_orders() {
    let world = World::start().await;
    let investor = with_paused_order(&world).await;

    world.context.clock.advance(TimeDelta::minutes(-1));
    world.post("/v1/activities/bids/resume", &world.keys.operator).await.expect(200);
    // The worker looks a few times.
    tokio::time::sleep(Duration::from_millis(600)).await;
    world.context.clock.advance(TimeDelta::minutes(1));
    await_turns(&world).await;
    assert_eq!(held(&world, &investor).await, "100.00");
    world.finish().await;
}

#[tokio::test]
async fn orders_are_not_tried_while_bids_are_paused() {
    let world = World::start().await;
    let investor = with_paused_order(&world).await;

    // Each try begins by reading the rules, so it shows as a wait for this lock.
    let mut lock = world.db().begin().await.unwrap();
    sqlx::query("LOCK autoinvest_rules").execute(&mut *lock).await.unwrap();
    let tries = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'autoinvest_rules'::regclass
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
    tokio::time::sleep(Duration::from_millis(1_500)).await;
    assert_eq!(world.select(tries).await, "0");
    world.post("/v1/activities/bids/resume", &world.keys.operator).await.expect(200);
    eventually("a try", async || (world.select(tries).await == "1").then_some(())).await;
    lock.rollback().await.unwrap();

    await_turns(&world).await;
    assert_eq!(held(&world, &investor).await, "100.00");
    world.finish().await;
}

#[tokio::test]
async fn a_parked_bid_holds_up_no_other_and_counts_against_its_rule_until_it_is_replayed() {
    let world = World::start().await;
    let (capped, rule) =
        with_rule(&world, json!({"amount_per_listing": "13", "max_total": "25"})).await;
    let (careful, _) =
        with_rule(&world, json!({"amount_per_listing": "13", "cash_reserve": "975"})).await;
    let (other, _) = with_rule(&world, json!({})).await;
    let holds = async || join_all([&capped, &careful, &other].map(|each| held(&world, each))).await;
    world.execute("ALTER TABLE bids ADD CONSTRAINT cursed CHECK (amount <> 1300)").await;
    open(&world, json!({}), json!({})).await;
    parked(&world).await;

    open(&world, json!({}), json!({})).await;
    assert_eq!(holds().await, ["0.00", "0.00", "200.00"]);
    assert_eq!(world.get(&rule, &capped.token).await["total"], "13.00");

    world.execute("ALTER TABLE bids DROP CONSTRAINT cursed").await;
    succeed(world.command(&["parked", "replay"]).args(parked(&world).await)).await;
    let waiting = "SELECT count(*) FROM autoinvest_orders WHERE NOT done";
    eventually("they settle", async || (world.select(waiting).await == "0").then_some(())).await;
    assert_eq!(holds().await, ["13.00", "13.00", "200.00"]);
    world.finish().await;
}

#[tokio::test]
async fn the_room_of_a_slow_bid_that_is_rejected_goes_to_the_next_rule() {
    let world = World::start().await;
    let [(slow, _), (next, _)] =
        [with_rule(&world, json!({})).await, with_rule(&world, json!({})).await];
    world.execute("ALTER TABLE bids ADD CONSTRAINT cursed CHECK (false)").await;
    open(&world, json!({"amount": "100"}), json!({})).await;
    let messages = parked(&world).await;

    world.post(&format!("/v1/parties/{}/suspend", slow.id), &world.keys.operator).await.expect(200);
    world.execute("ALTER TABLE bids DROP CONSTRAINT cursed").await;
    succeed(world.command(&["parked", "replay"]).args(messages)).await;
    eventually("the next rule bids", async || {
        (held(&world, &next).await == "100.00").then_some(())
    })
    .await;
    world.finish().await;
}

#[tokio::test]
async fn repaid_and_written_off_principal_makes_room_under_max_outstanding() {
    let mut world = World::start_at_noon().await;
    let (investor, rule) = with_rule(&world, json!({"max_outstanding": "250"})).await;
    let (borrower, last) = (world.party().await, json!({"reflection_seconds": 0}));
    let mut loans = Vec::new();
    for amount in ["200", "100"] {
        let id = world.listing_of(&borrower, json!({"amount": amount}), last.clone()).await;
        await_turns(&world).await;
        loans.push(Loan { id, borrower: borrower.clone(), investors: vec![], bids: vec![] });
    }
    // Half of the first loan is the rule's, and half is lent by hand.
    world.bid(&investor, &loans[0].id, "100").await.expect(201);
    for loan in &loans {
        world.operate(&loan.id, "disburse").await.expect(200);
    }
    let after_a_listing = async |world: &World| {
        open(world, json!({}), json!({})).await;
        world.get(&rule, &investor.token).await.fields("total outstanding")
    };
    assert_eq!(after_a_listing(&world).await, "200.00 200.00");
    world.pay(&loans[0], "repayments", "99.98").await.expect(201);
    assert_eq!(after_a_listing(&world).await, "200.00 150.01");

    // A worker tidies when it starts, and the figures must outlast that.
    world.add_node(&[]).await;
    let tidied = async || world.select("SELECT count(*) FROM autoinvest_loans").await == "2";
    eventually("the bids are tidied", async || tidied().await.then_some(())).await;
    let repayment = world.pay(&loans[0], "repayments", "0.02").await.expect(201).id();
    assert_eq!(after_a_listing(&world).await, "300.00 250.00");
    world.reverse_repayment(&repayment).await.expect(200);
    assert_eq!(after_a_listing(&world).await, "300.00 250.01");
    world.operate(&loans[1].id, "write-off").json(json!({"reason": "Gone"})).await.expect(200);
    assert_eq!(after_a_listing(&world).await, "300.00 150.01");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rule_of_the_first_release_knows_what_it_has_outstanding() {
    let mut world = World::upgraded().await;
    world.add_node(&["--role=api"]).await;
    let lent = "SELECT array_agg((r.lent, l.amount)) FROM autoinvest_rules r JOIN autoinvest_loans l ON rule_id = id";
    assert_eq!(world.select(lent).await, r#"{"(5000,5000)"}"#);
    world.finish().await;
}

#[tokio::test]
async fn only_its_investor_changes_pauses_and_deletes_a_rule() {
    let world = World::start().await;
    let (me, rule) = with_rule(&world, json!({"min_rate": "20", "max_total": "900"})).await;
    let stranger = world.party().await;
    let change = |changes| world.request(Method::PATCH, &rule, &me.token).json(changes);

    let changed = change(json!({"min_rate": null, "amount_per_listing": "40"})).await.expect(200);
    assert_eq!(changed.fields("min_rate amount_per_listing max_total"), "null 40.00 900.00");
    for (changes, field) in [
        (json!({"currency": "USD"}), "currency"),
        (json!({"amount_per_listing": 5}), "amount_per_listing"),
        (json!({"amount_per_listing": "0"}), "amount_per_listing"),
        (json!({"max_total": "39"}), "max_total"),
        (json!({"max_outstanding": "39"}), "max_outstanding"),
        (json!({"min_rate": "5", "max_rate": "4"}), "max_rate"),
        (json!({"max_term_months": 0}), "max_term_months"),
        (json!({"total": "1"}), "total"),
    ] {
        change(changes).await.expect_invalid(field);
    }
    for (method, action) in
        [(Method::GET, ""), (Method::PATCH, ""), (Method::DELETE, ""), (Method::POST, "/pause")]
    {
        world.request(method, &format!("{rule}{action}"), &stranger.token).await.expect(404);
    }
    let impostor = Party { id: me.id.clone(), token: stranger.token };
    new_rule(&world, &impostor, json!({})).await.expect(404);

    for (action, status, holds) in [("pause", "paused", "0.00"), ("resume", "active", "40.00")] {
        assert_eq!(world.post(&format!("{rule}/{action}"), &me.token).await["status"], status);
        open(&world, json!({}), json!({})).await;
        assert_eq!(held(&world, &me).await, holds);
    }
    let list = || world.get(&format!("/v1/parties/{}/autoinvest", me.id), &me.token);
    assert_eq!(list().await.rows("data", "total"), ["40.00"]);
    world.request(Method::DELETE, &rule, &me.token).await.expect(204);
    open(&world, json!({}), json!({})).await;
    assert_eq!(
        (list().await["data"].clone(), held(&world, &me).await),
        (json!([]), "40.00".into())
    );

    let many = Request::all((0..55).map(|_| new_rule(&world, &me, json!({})))).await;
    assert_eq!(tally(&many), [("active", 50), ("invalid_state", 5)]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "slow: more rules than one wave holds"]
async fn thousands_of_rules_fill_a_listing_exactly_and_in_their_order() {
    let world = World::start().await;
    world
        .execute(
            "INSERT INTO parties (id, name, created_at) SELECT generate_series(1, 6000), 'A party', now();
             INSERT INTO deposits SELECT lpad(to_hex(id), 32, '0')::uuid, id, 'EUR', 1000, id, now() FROM parties;
             INSERT INTO autoinvest_rules (id, investor_id, currency, amount_per_listing, grades, cash_reserve,
                 active_since, created_at)
             SELECT id, party_id, 'EUR', 1000, '{}', 0, 'epoch', now() + party_id * interval '1 ms' FROM deposits",
        )
        .await;
    let ten_euros = "EUR".parse::<Currency>().unwrap().money(1000);
    let deposits = (1..=6000).map(|id| {
        Transfer::deposit(PartyId::from_number(id), ten_euros, uuid::Uuid::from_u128(id as u128))
    });
    let mut tx = world.db().begin().await.unwrap();
    ledger::post(&mut tx, &Vec::from_iter(deposits), world.context.clock.now()).await.unwrap();
    tx.commit().await.unwrap();

    let listing = open(&world, json!({"amount": "55005"}), json!({})).await;
    assert_eq!(world.show_listing(&listing).await["status"], "funded");
    let bids = "SELECT (count(*), max(investor_id), min(amount)) FROM bids";
    assert_eq!(world.select(bids).await, "(5501,5501,500)");
    world.finish().await;
}
