//! The secondary market's pages.

use serde_json::json;

use super::{Desk, assert_shows};
use crate::harness::{Request, World};

#[tokio::test]
async fn staff_set_a_loans_terms_cancel_an_offer_and_transfer_a_position() {
    let world = World::start_at_noon().await;
    let loan = world.loan(json!({"title": "A kiln"}), json!({}), &["1000"]).await;
    let (holder, heir) = (&loan.investors[0], world.buyer("300").await);
    let operator = Desk::sign_in(&world, &world.keys.operator).await;
    let path = format!("/market/{}", loan.id);
    assert_shows(&operator.get(&format!("/listings/{}", loan.id)).await, &path);

    let terms = [("tradable", "true"), ("seller_fee", "0,5%"), ("min_premium", "-20")];
    operator.send(&operator.get(&path).await, &format!("{path}/terms"), &terms).await.expect(303);
    let shown = world.show_listing(&loan.id).await;
    assert_eq!(shown.fields("tradable seller_fee min_premium max_premium"), "true 0.5 -20 1000");

    let offer = world.offer(holder, &loan.id, "250", "-2").await.expect(201).id();
    let page = operator.get("/market").await;
    assert_shows(&page, "245.00");
    operator.send(&page, &format!("/offers/{offer}/cancel"), &[]).await.expect(303);
    assert_shows(&operator.get(&format!("{path}?show=offers")).await, "Cancelled");

    let page = operator.get(&path).await;
    let transfer = |to| {
        let typed = [("to", to), ("principal", "400"), ("price", "300"), ("reason", "A buyback")];
        operator.send(&page, &format!("{path}/transfer"), &typed)
    };
    let party = world.get(&format!("/v1/parties/{}", heir.id), &heir.token).await;
    let (name, reference) = (party.string("name"), party.string("payment_reference"));
    assert_shows(&transfer(&name).await.expect(422), "payment reference, external id or id");
    for reply in Request::all([transfer(&reference), transfer(&reference)]).await {
        reply.expect(303);
    }
    assert_eq!(world.available(&[holder.clone(), heir]).await, ["300.00", "0.00"]);
    assert_shows(&operator.get("/market?show=trades").await, "Transfer by staff");
    world.finish().await;
}
