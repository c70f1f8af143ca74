//! Making an offer, and what shrinks or ends it.

use serde_json::json;

use crate::harness::{World, eventually};

#[tokio::test(flavor = "multi_thread")]
async fn a_loan_is_offered_only_on_the_operators_terms() {
    let world = World::start_at_noon().await;
    let loan = world.loan(json!({}), json!({}), &["600", "400"]).await;
    let (seller, buyer) = (&loan.investors[0], world.buyer("300").await);
    let offer = |principal, premium| world.offer(seller, &loan.id, principal, premium);
    let set = |terms| world.operate(&loan.id, "market-terms").json(terms);
    offer("100", "0").await.expect_problem(409, "invalid_state");
    let open = world.listing_of(&loan.borrower, json!({}), json!({"tradable": true})).await;
    world.offer(seller, &open, "1", "0").await.expect_problem(409, "invalid_state");
    world.operate(&open, "approve").json(json!({"tradable": false})).await.expect(409);

    set(json!({"seller_fee": "100"})).await.expect_invalid("seller_fee");
    set(json!({"min_premium": "2", "max_premium": "1"})).await.expect_invalid("max_premium");
    set(json!({"min_premium": "-101"})).await.expect_invalid("min_premium");
    set(json!({"tradable": true})).await.expect(200);
    offer("100", "-100").await.expect_invalid("premium");
    let terms = json!({"seller_fee": "1.5", "min_premium": "-10", "max_premium": "2"});
    for _ in 0..2 {
        let shown = set(terms.clone()).await.expect(200);
        assert_eq!(shown.fields("tradable seller_fee min_premium max_premium"), "true 1.5 -10 2");
    }
    offer("100", "2.01").await.expect_invalid("premium");
    offer("100", "-10.01").await.expect_invalid("premium");
    let first = offer("400", "2").await.expect(201).id();
    offer("200.01", "0").await.expect_invalid("principal");
    world.offer(&buyer, &loan.id, "1", "0").await.expect_invalid("principal");
    let second = offer("200", "-10").await.expect(201).id();

    // An offer keeps the fee that its seller agreed to.
    set(json!({"seller_fee": "50"})).await.expect(200);
    world.buy(&buyer, &first, "100", "102").await.expect(201);
    assert_eq!(world.wallet(seller).await[0], "100.47");

    world.cancel_offer(&second, &buyer.token).await.expect(404);
    world.cancel_offer(&second, &world.keys.finance).await.expect(403);
    for credential in [&world.keys.operator, &seller.token] {
        assert_eq!(
            world.cancel_offer(&second, credential).await.expect(200)["status"],
            "cancelled"
        );
    }
    world.buy(&buyer, &second, "1", "1").await.expect_problem(409, "offer_not_open");
    set(json!({"tradable": false})).await.expect(200);
    assert_eq!(
        world.show_offer(&first).await.fields("status end_reason principal principal_sold"),
        "ended not_tradable 300.00 100.00"
    );
    world.cancel_offer(&first, &seller.token).await.expect_problem(409, "invalid_state");
    let audited = "SELECT count(*) FROM audit_log WHERE action IN ('listing.set_market_terms', 'offer.cancel')";
    assert_eq!(world.select(audited).await, "5");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repayment_shrinks_a_sellers_offers_with_the_position() {
    let world = World::start().await;
    let loan = world.tradable_loan(json!({})).await;
    let [all, part] = [&loan.investors[0], &loan.investors[1]];
    for (seller, principal) in [(all, "250"), (all, "250"), (part, "100")] {
        world.offer(seller, &loan.id, principal, "0").await.expect(201);
    }
    world.repay_on("04-01", &loan, "340.02").await;
    let mut left = world.get("/v1/offers", &all.token).await.rows("data", "principal price");
    left.sort();
    assert_eq!(left, ["167.49 167.49", "167.50 167.50", "67.00 67.00"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn any_other_change_of_the_loan_ends_its_offers() {
    let world = World::start().await;
    let mut offers = Vec::new();
    for _ in 0..5 {
        let loan = world.tradable_loan(json!({})).await;
        let paid = world.pay(&loan, "repayments", "10").await.expect(201).id();
        let offer = world.offer(&loan.investors[0], &loan.id, "100", "0").await.expect(201).id();
        offers.push((loan, paid, offer));
    }
    world.reverse_repayment(&offers[0].1).await.expect(200);
    let plan = json!({"term_months": 6, "reason": "Agreed"});
    world.operate(&offers[1].0.id, "reschedule").json(plan).await.expect(200);
    world.operate(&offers[2].0.id, "write-off").json(json!({"reason": "Gone"})).await.expect(200);
    world.pay(&offers[3].0, "payoff", "990").await.expect(201);
    for (index, reason) in ["reversed", "rescheduled", "written_off", "repaid"].iter().enumerate() {
        let shown = world.show_offer(&offers[index].2).await;
        assert_eq!(shown.fields("status end_reason"), format!("ended {reason}"));
    }
    let (written_off, ..) = &offers[2];
    world.offer(&written_off.investors[0], &written_off.id, "1", "0").await.expect(409);

    let (loan, _, offer) = &offers[4];
    let (seller, buyer) = (&loan.investors[0], world.buyer("200").await);
    let ends = async |offer: &str| {
        // At once, whether or not a worker has seen the loan today.
        world.buy(&buyer, offer, "1", "2").await.expect_problem(409, "offer_not_open");
        assert_eq!(
            world.show_offer(offer).await.fields("status end_reason"),
            "ended standing_changed"
        );
        let stored = format!("SELECT status FROM finance.offers WHERE id = '{offer}'");
        eventually("it ends", async || (world.select(&stored).await == "ended").then_some(()))
            .await;
    };
    world.on_day("04-02");
    ends(offer).await;
    let late = world.offer(seller, &loan.id, "495", "-20").await.expect(201);
    assert_eq!(late.fields("standing days_past_due yield_to_maturity"), "late 1 null");
    world.buy(&buyer, &late.id(), "100", "100").await.expect(201);
    world.pay(loan, "repayments", "340").await.expect(201);
    ends(&late.id()).await;
    world.on_day("08-01");
    world.offer(seller, &loan.id, "1", "0").await.expect_problem(409, "invalid_state");
    assert_eq!(world.select("SELECT count(*) FROM events WHERE kind = 'offers.ended'").await, "6");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_offer_stays_ended_if_its_loan_is_cured_before_a_worker_sees_it_late() {
    let mut world = World::start().await;
    let loan = world.tradable_loan(json!({})).await;
    let offer = world.offer(&loan.investors[0], &loan.id, "100", "0").await.expect(201).id();
    world.stop_the_worker().await;
    world.on_day("04-02");
    assert_eq!(world.show_offer(&offer).await["status"], "ended");
    world.pay(&loan, "repayments", "340.02").await.expect(201);
    let shown = world.show_offer(&offer).await;
    assert_eq!(shown.fields("status end_reason"), "ended standing_changed");
    world.finish().await;
}
