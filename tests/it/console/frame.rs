//! What every form shares: typed values, two people on one page, and an expired sign-in.

use chrono::TimeDelta;
use serde_json::json;

use super::{Desk, assert_shows, cookie_in, fields_of, scene::Scene};
use crate::harness::{Request, World};

#[tokio::test]
async fn the_second_of_two_people_is_told_who_came_first_and_a_double_click_is_not() {
    let world = World::start().await;
    let scene = Scene::build(&world, "").await;
    let operator = Desk::sign_in(&world, &world.keys.operator).await;
    let finance = Desk::sign_in(&world, &world.keys.finance).await;
    let [approved, declined] = [0, 1].map(|index| format!("/listings/{}", scene.in_review[index]));
    let pay = format!("/withdrawals/{}/pay", scene.withdrawals[0]);

    for (desk, page, path, field, stands) in [
        (&operator, "/review", format!("{approved}/approve"), "servicing_fee", "<dd>1.25%"),
        (&operator, "/review", format!("{declined}/decline"), "reason", "“<bdi>1.25"),
        (&finance, "/withdrawals", pay, "reference", "“<bdi>1.25"),
        (&finance, "/pipeline", "/pipeline/bids/pause".into(), "reason", "“<bdi>1.25"),
    ] {
        let (first, second) = (desk.get(page).await, desk.get(page).await);
        let click = || desk.send(&first, &path, &[(field, "1.25")]);
        for reply in Request::all([click(), click()]).await {
            reply.expect(303);
        }
        for late in [&second, &first] {
            let refusal = desk.send(late, &path, &[(field, "3.75")]).await.expect(409);
            for shown in ["Someone has already", stands, r#"value="3.75""#] {
                assert_shows(&refusal, shown);
            }
        }
    }

    let (path, pages) = ("/pipeline/payouts/pause", [(); 2].map(|()| finance.get("/pipeline")));
    let pages = Request::all(pages).await;
    let replies = Request::all(pages.iter().map(|page| finance.send(page, path, &[]))).await;
    let mut statuses: Vec<_> = replies.iter().map(|reply| reply.status).collect();
    statuses.sort();
    assert_eq!(statuses, [303, 409]);
    for (path, _) in scene.pages() {
        assert_shows(&finance.get(&path).await, "Payouts are paused");
    }
    world.finish().await;
}

#[tokio::test]
async fn amounts_are_taken_as_the_pages_write_them_and_errors_name_labels() {
    let world = World::start().await;
    let desk = Desk::sign_in(&world, &world.keys.finance).await;
    let party = world.party().await;
    let path = format!("/parties/{}/deposits", party.id);
    let enter = |amount| {
        desk.post(
            &path,
            &[("_key", "k"), ("amount", amount), ("currency", "eur"), ("reference", "R")],
        )
    };
    assert_shows(&enter("1,250").await.expect(422), "Could mean 1250 or 1.25.");
    assert_shows(&enter("2.500").await.expect(422), "Could mean 2500 or 2.5.");
    assert_shows(&enter("").await.expect(422), "Must be filled in");
    enter("1,250.50").await.expect(303);
    assert_eq!(world.wallet(&party).await[0], "1250.50");
    world.finish().await;
}

#[tokio::test]
async fn a_form_that_is_sent_after_the_sign_in_has_expired_is_kept() {
    let world = World::start().await;
    let mut desk = Desk::sign_in(&world, &world.keys.operator).await;
    let listing = world.listing(json!({})).await;
    let page = desk.get(&format!("/listings/{listing}")).await;
    world.context.clock.advance(TimeDelta::hours(13));

    let path = format!("/listings/{listing}/grade");
    let sign_in = desk.send(&page, &path, &[("grade", "C")]).await.expect(401);
    assert_shows(&sign_in, "the form was not sent");
    let offer = desk.send(&sign_in, "/sign-in", &[("key", &world.keys.operator)]).await.expect(200);
    assert_eq!(world.show_listing(&listing).await["grade"], json!(null));
    desk.cookie = cookie_in(&offer);
    assert_eq!(fields_of(&offer, &path)["grade"], "C");
    desk.send(&offer, &path, &[]).await.expect(303);
    assert_eq!(world.show_listing(&listing).await["grade"], "C");
    world.finish().await;
}
