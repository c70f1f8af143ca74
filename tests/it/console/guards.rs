use chrono::TimeDelta;
use fullbook::access::keys::{self, Role};

use super::{Desk, assert_shows, scene::Scene};
use crate::harness::{Reply, Request, World};

#[track_caller]
fn assert_sent_to_sign_in(reply: Reply) {
    assert!(reply.expect(303).header("location").starts_with("/console/sign-in"));
}

#[tokio::test]
async fn only_a_staff_key_signs_in_and_it_gets_a_new_cookie_that_is_good_for_nothing_else() {
    let mut world = World::start().await;
    let stranger = Desk::stranger(&world).await;
    for key in ["", "fbk_00", &world.keys.signin, &world.party().await.token] {
        let refusal = stranger.post("/sign-in", &[("key", key)]).await.expect(403);
        assert_shows(&refusal, "not an operator or finance key");
    }

    let sign_in = async |back| {
        stranger
            .post("/sign-in", &[("key", &world.keys.finance), ("_back", back)])
            .await
            .expect(303)
    };
    let welcome = sign_in("/console/listings?status=open").await;
    assert_eq!(welcome.header("location"), "/console/listings?status=open");
    for attribute in ["__Host-", "Secure", "HttpOnly", "SameSite=Lax"] {
        assert!(welcome.header("set-cookie").contains(attribute), "{attribute}");
    }
    for elsewhere in [
        "//elsewhere.invalid",
        "https://elsewhere.invalid/console/",
        "/console/../v1",
        "/console/\r\nA: b",
    ] {
        assert_eq!(sign_in(elsewhere).await.header("location"), "/console");
    }
    assert_sent_to_sign_in(stranger.get("/parties").await);
    assert_sent_to_sign_in(world.get("/console/parties", &world.keys.finance).await);

    let desk = Desk::sign_in(&world, &world.keys.finance).await;
    assert_eq!(desk.get("").await.header("location"), "/console/today");
    let api = Request(world.http.get(format!("{}/v1/parties", world.url)));
    api.header("cookie", &desk.cookie).await.expect_problem(401, "unauthenticated");
    let worker = world.add_node(&["--role=worker"]).await;
    Desk { node: worker, ..desk }.get("/parties").await.expect_problem(404, "not_found");
    world.finish().await;
}

#[tokio::test]
async fn signing_out_revoking_the_key_and_twelve_hours_each_end_a_session_on_every_node() {
    let mut world = World::start().await;
    let other = world.add_node(&["--role=api"]).await;
    let on_both = async |key: &str| {
        let here = Desk::sign_in(&world, key).await;
        let there = Desk { node: other.clone(), ..here.clone() };
        there.get("/parties").await.expect(200);
        (here, there)
    };
    let (_, lasting) = on_both(&world.keys.finance).await;

    let (here, there) = on_both(&world.keys.finance).await;
    assert_sent_to_sign_in(here.post("/sign-out", &[]).await);
    assert_sent_to_sign_in(there.get("/parties").await);

    let (_, there) = on_both(&world.keys.operator).await;
    let key = keys::find(&world.context, &world.keys.operator).await.unwrap().unwrap();
    keys::revoke(&world.context, key.id).await.unwrap();
    there.post("/pipeline/bids/pause", &[]).await.expect(401);

    world.context.clock.advance(TimeDelta::minutes(719));
    lasting.get("/parties").await.expect(200);
    world.context.clock.advance(TimeDelta::minutes(1));
    assert_sent_to_sign_in(lasting.get("/parties").await);
    world.finish().await;
}

#[tokio::test]
async fn every_page_and_form_needs_a_session_and_its_role_and_every_form_its_token() {
    let world = World::start().await;
    let scene = Scene::build(&world, "").await;
    let stranger = Desk::stranger(&world).await;
    let operator = Desk::sign_in(&world, &world.keys.operator).await;
    let finance = Desk::sign_in(&world, &world.keys.finance).await;
    let desks = [(Role::Operator, &operator), (Role::Finance, &finance)];
    let done_before = world.select("SELECT count(*) FROM audit_log").await;

    for (path, needed) in scene.pages() {
        assert_sent_to_sign_in(stranger.get(&path).await);
        for (role, desk) in desks {
            let allowed = needed.is_none_or(|needed| needed == role);
            assert_eq!(
                desk.get(&path).await.status,
                if allowed { 200 } else { 403 },
                "{role} {path}"
            );
        }
    }
    for (path, needed) in scene.forms() {
        assert_shows(&stranger.post(&path, &[]).await.expect(401), "the form was not sent");
        for (role, desk) in desks {
            // A form that gets past the guards is refused for its unknown field.
            let allowed = needed.is_none_or(|needed| needed == role);
            let status = desk.post(&path, &[("unknown", "field")]).await.status;
            assert_eq!(status, if allowed { 422 } else { 403 }, "{role} {path}");
        }
    }
    let forms = scene.forms().into_iter().map(|(path, _)| path);
    for path in forms.chain(["/sign-in".into(), "/sign-out".into()]) {
        for token in ["", "00", &finance.token] {
            let forger = Desk { token: token.into(), ..operator.clone() };
            assert_shows(
                &forger.post(&path, &[]).await.expect(403),
                "not from your present session",
            );
        }
        let from_elsewhere = operator.post(&path, &[]).header("sec-fetch-site", "same-site");
        assert_shows(&from_elsewhere.await.expect(403), "from another site");
    }
    assert_eq!(world.select("SELECT count(*) FROM audit_log").await, done_before);
    world.finish().await;
}

#[tokio::test]
async fn what_users_typed_stays_text_on_every_page_and_no_page_may_run_a_script() {
    const TYPED: &str = r#""><script>'&"#;
    let world = World::start().await;
    let scene = Scene::build(&world, TYPED).await;
    let sign_in = async |role| {
        let key = keys::create(&world.context, role, &TYPED.parse().unwrap()).await.unwrap();
        Desk::sign_in(&world, &key).await
    };
    let (operator, finance) = (sign_in(Role::Operator).await, sign_in(Role::Finance).await);
    operator.post("/pipeline/payouts/pause", &[("reason", TYPED)]).await.expect(303);

    let approve = format!("/listings/{}/approve", scene.in_review[0]);
    let mut pages = vec![
        operator.get("/review").await,
        operator
            .post(&approve, &[("grade", TYPED), ("_about", TYPED), ("_key", TYPED)])
            .await
            .expect(422),
        operator.post(&approve, &[(TYPED, "1")]).await.expect(422),
        operator.get(&format!("/search?q={}", TYPED.replace('&', "%26"))).await,
        finance.get("/nowhere").await.expect(404),
    ];
    for (path, role) in scene.pages() {
        let desk = if role == Some(Role::Finance) { &finance } else { &operator };
        pages.push(desk.get(&path).await.expect(200));
    }
    for page in pages {
        assert_shows(&page, "&quot;&gt;&lt;script&gt;'&amp;");
        assert!(!page.text.contains("<script"), "{}", page.text);
        let policy = page.header("content-security-policy");
        assert!(
            policy.starts_with("default-src 'none';") && policy.contains("frame-ancestors 'none'")
        );
        assert!(!policy.contains("script") && !policy.contains("unsafe"));
        assert_eq!(page.header("cache-control"), "no-store");
    }
    world.finish().await;
}
