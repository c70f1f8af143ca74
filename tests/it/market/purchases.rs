//! Buying an offer.

use reqwest::Method;
use serde_json::json;

use crate::harness::{Request, World, tally};

#[tokio::test(flavor = "multi_thread")]
async fn the_buyer_pays_premium_and_accrued_interest_and_gets_all_that_follows() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({})).await;
    let (seller, other) = (&loan.investors[0], &loan.investors[1]);
    let buyer = world.buyer("400").await;
    world.repay_on("04-01", &loan, "340.02").await;
    world.on_day("04-19");

    let offer = world.offer(seller, &loan.id, "334.99", "1").await.expect(201);
    let seen = world.get(&format!("/v1/offers/{}", offer.id()), &buyer.token).await.expect(200);
    assert_eq!(
        seen.fields("status principal price accrued_interest standing remaining_months matures_on"),
        "open 334.99 340.35 2.01 current 2 2099-06-01"
    );
    world
        .buy(&buyer, &offer.id(), "334.99", "340.34")
        .await
        .expect_problem(409, "price_above_maximum");
    let trade = world.buy(&buyer, &offer.id(), "334.99", "345").await.expect(201);
    assert_eq!(trade.fields("principal price accrued_interest"), "334.99 340.35 2.01");
    assert_eq!(world.show_offer(&offer.id()).await.fields("status principal"), "sold 0.00");
    let parties = [seller.clone(), buyer.clone()];
    assert_eq!(world.available(&parties).await, ["510.36", "59.65"]);

    let sellers_trades = world.get("/v1/trades", &seller.token).await.expect(200);
    assert_eq!(sellers_trades.rows("data", "id seller_fee"), [format!("{} 0.00", trade.id())]);
    assert!(!sellers_trades.text.contains(&buyer.id));
    assert!(!seen.text.contains(&seller.id) && !trade.text.contains(&seller.id));
    world.get(&format!("/v1/trades/{}", trade.id()), &other.token).await.expect(404);
    assert!(world.get("/v1/trades", &other.token).await.rows("data", "id").is_empty());
    world.get(&format!("/v1/trades?party_id={}", seller.id), &other.token).await.expect(404);

    world.repay_on("05-01", &loan, "340.02").await;
    world.repay_on("06-01", &loan, "340.03").await;
    assert_eq!(world.available(&parties).await[0], "510.36");
    let figures =
        "invested principal_received principal_outstanding principal_bought principal_sold";
    assert_eq!(world.position(&buyer, figures).await, "334.99 334.99 0.00 334.99 0.00");
    assert_eq!(world.position(seller, figures).await, "165.01 165.01 0.00 0.00 334.99");
    // Half of 10.07, and the other holder may have the odd cent.
    assert!(["5.03", "5.04"].contains(&&*world.position(&buyer, "interest_received").await));
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn of_fifty_buyers_on_two_nodes_one_gets_the_offer_and_no_other_money_moves() {
    let mut world = World::start().await;
    let second = world.add_node(&["--role=api"]).await;
    let loan = world.tradable_loan(json!({})).await;
    let buyers = world.investors(50, "500").await;
    let offer = world.offer(&loan.investors[0], &loan.id, "500", "0").await.expect(201).id();

    let nodes = [&*world, &second].into_iter().cycle();
    let purchases = nodes.zip(&buyers).map(|(node, buyer)| node.buy(buyer, &offer, "500", "500"));
    let replies = Request::all(purchases).await;
    assert_eq!(replies.iter().filter(|reply| reply.status == 201).count(), 1);
    assert!(tally(&replies).contains(&("offer_not_open", 49)));
    let left = replies.iter().map(|reply| if reply.status == 201 { "0.00" } else { "500.00" });
    assert_eq!(world.available(&buyers).await, left.collect::<Vec<_>>());
    assert_eq!(world.available(&loan.investors).await, ["500.00", "0.00"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_purchase_is_wholly_before_or_after_a_repayment_or_a_write_off() {
    let world = World::start().await;
    let mut loans = Vec::new();
    for _ in 0..4 {
        loans.push(world.tradable_loan(json!({})).await);
    }
    world.on_day("04-01");
    for (round, loan) in loans.iter().enumerate() {
        let (seller, buyer) = (&loan.investors[0], world.buyer("101").await);
        let offer = world.offer(seller, &loan.id, "500", "0").await.expect(201).id();
        let rival = match round % 2 {
            0 => world.pay(loan, "repayments", "340.02"),
            _ => world.operate(&loan.id, "write-off").json(json!({"reason": "Insolvent"})),
        };
        let replies = Request::all([world.buy(&buyer, &offer, "100", "101"), rival]).await;
        assert!(replies[1].status < 300, "{}", replies[1].text);
        let figures = "principal_bought interest_received losses";
        let (price, allowed) =
            (replies[0]["price"].as_str(), [round % 2, replies[0].status.into()]);
        let expected = match (allowed, price) {
            ([0, 201], Some("101.00")) => "100.00 1.00 0.00",
            ([0, 201], Some("100.00")) => "100.00 0.00 0.00",
            ([1, 201], Some("101.00")) => "100.00 0.00 100.00",
            ([1, 409], None) => {
                assert_eq!(world.wallet(&buyer).await[0], "101.00");
                continue;
            }
            _ => panic!("{}", replies[0].text),
        };
        assert_eq!(world.position(&buyer, figures).await, expected);
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_offer_a_purchase_and_a_transfer_happen_once_when_sent_twice_at_once() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({})).await;
    let (seller, buyer) = (&loan.investors[0], world.buyer("500").await);
    let once = async |request: &dyn Fn() -> Request| {
        let replies = Request::all((0..4).map(|_| request().key("once"))).await;
        let first = replies[0].clone().expect(201);
        assert!(replies.iter().all(|reply| reply.body == first.body), "{replies:?}");
        first.id()
    };
    let offer = once(&|| world.offer(seller, &loan.id, "200", "-2.5")).await;
    let trade = once(&|| world.buy(&buyer, &offer, "200", "195")).await;
    let transfer = |price| {
        world.transfer_position(
            &loan.id,
            [seller, &buyer],
            json!({"principal": "10", "price": price}),
        )
    };
    once(&|| transfer("5")).await;
    assert_eq!(world.wallet(&buyer).await[0], "300.00");

    // A repeat is answered whatever has happened since.
    world.post("/v1/activities/trades/pause", &world.keys.finance).await.expect(200);
    assert_eq!(
        world.buy(&buyer, &offer, "200.00", "195.0").key("once").await.expect(201).id(),
        trade
    );
    let again = world.offer(seller, &loan.id, "200.0", "-2.50").key("once").await.expect(201);
    assert_eq!(again["status"], "sold");
    for other in [
        world.offer(seller, &loan.id, "200", "0"),
        world.buy(&buyer, &offer, "100", "195"),
        world.buy(&buyer, &offer, "200", "196"),
        transfer("6"),
    ] {
        other.key("once").await.expect_problem(422, "idempotency_key_reused");
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn each_refusal_of_a_purchase_has_its_code_and_moves_nothing() {
    let world = World::start_at_noon().await;
    let approval = json!({"tradable": true});
    let loan = world.loan(json!({"max_per_investor": "600"}), approval, &["500", "500"]).await;
    let (seller, holder) = (&loan.investors[0], &loan.investors[1]);
    let buyer = world.buyer("50").await;
    let offer = world.offer(seller, &loan.id, "300", "-60").await.expect(201).id();
    let buy = |buyer, principal| world.buy(buyer, &offer, principal, "1000");
    let act = async |path: String| world.post(&path, &world.keys.operator).await.expect(200);

    buy(&loan.borrower, "10").await.expect_problem(403, "own_listing");
    buy(seller, "10").await.expect_problem(403, "own_offer");
    buy(&buyer, "200").await.expect_problem(422, "insufficient_funds");
    assert_eq!(
        buy(&buyer, "301").await.expect_problem(409, "exceeds_remaining")["remaining"],
        "300.00"
    );
    for too_small in ["0", "0.001", "0.01"] {
        buy(&buyer, too_small).await.expect_invalid("principal");
    }
    world.buy(&buyer, &format!("ofr_{}", "0".repeat(32)), "1", "1").await.expect(404);
    world.deposit(holder, "100", "EUR").await.expect(201);
    buy(holder, "100.01").await.expect_problem(422, "exceeds_investor_limit");

    act("/v1/activities/trades/pause".into()).await;
    buy(&buyer, "10").await.expect_problem(503, "paused");
    world.offer(holder, &loan.id, "10", "0").await.expect_problem(503, "paused");
    act("/v1/activities/trades/resume".into()).await;

    act(format!("/v1/parties/{}/suspend", buyer.id)).await;
    buy(&buyer, "10").await.expect_problem(403, "investor_suspended");
    act(format!("/v1/parties/{}/reinstate", buyer.id)).await;
    let edit =
        world.request(Method::PATCH, &format!("/v1/parties/{}", buyer.id), &world.keys.operator);
    edit.json(json!({"verified_until": "2020-01-01T00:00:00Z"})).await.expect(200);
    buy(&buyer, "10").await.expect_problem(403, "verification_expired");

    act(format!("/v1/parties/{}/suspend", seller.id)).await;
    buy(holder, "10").await.expect_problem(409, "offer_not_open");
    world.offer(seller, &loan.id, "10", "0").await.expect_problem(403, "party_suspended");
    assert!(world.get("/v1/offers", &holder.token).await.rows("data", "id").is_empty());
    act(format!("/v1/parties/{}/reinstate", seller.id)).await;

    assert_eq!(world.select("SELECT count(*) FROM trades").await, "0");
    assert_eq!(buy(holder, "100").await.expect(201)["price"], "40.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_offer_costs_the_same_in_small_purchases_as_in_one() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({"seller_fee": "0.5"})).await;
    let buyer = world.buyer("20").await;
    world.repay_on("04-01", &loan, "340.02").await;
    world.on_day("04-19");
    let offer = world.offer(&loan.investors[0], &loan.id, "9.80", "1").await.expect(201);
    assert_eq!(offer.fields("price accrued_interest"), "9.96 0.06");
    // By itself, each purchase's premium, interest and fee would round to nothing.
    for _ in 0..19 {
        world.buy(&buyer, &offer.id(), "0.49", "0.51").await.expect(201);
    }
    let rest = world.show_offer(&offer.id()).await.string("price");
    assert_eq!(world.buy(&buyer, &offer.id(), "0.49", &rest).await.expect(201)["price"], *rest);
    let sums = "SELECT (sum(price), sum(accrued_interest), sum(seller_fee)) FROM finance.trades";
    assert_eq!(world.select(sums).await, "(9.96,0.06,0.05)");
    world.finish().await;
}
