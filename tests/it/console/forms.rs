use super::{Desk, assert_shows, cookie_in, scene::Scene, value_of};
use crate::harness::{Request, World};

#[tokio::test]
async fn a_form_that_moves_money_does_so_once_however_often_it_is_sent() {
    let world = World::start().await;
    let scene = Scene::build(&world, "").await;
    let operator = Desk::sign_in(&world, &world.keys.operator).await;
    let finance = Desk::sign_in(&world, &world.keys.finance).await;
    let party = world.party().await;
    let key = value_of(&finance.get(&format!("/parties/{}", party.id)).await, "_key");
    let deposits = format!("/parties/{}/deposits", party.id);
    let deposit = |amount| {
        vec![("_key", &*key), ("amount", amount), ("currency", "EUR"), ("reference", "R-1")]
    };
    let why = || vec![("reason", "As agreed")];
    let to_party = serde_json::json!({"party": party.id}).to_string();

    for (desk, path, fields, kind) in [
        (&finance, deposits.clone(), deposit("10"), "deposit"),
        (
            &finance,
            format!("/bank-lines/{}/assign", scene.lines[0]),
            vec![("to", &to_party), why()[0]],
            "deposit",
        ),
        (&finance, format!("/withdrawals/{}/pay", scene.withdrawals[0]), vec![], "withdrawal_paid"),
        (
            &finance,
            format!("/withdrawals/{}/fail", scene.withdrawals[1]),
            why(),
            "withdrawal_failed",
        ),
        (&operator, format!("/listings/{}/disburse", scene.funded), vec![], "payout"),
    ] {
        let query = format!("SELECT count(*) FROM transfers WHERE kind = '{kind}'");
        let count = async || world.select(&query).await.parse::<u32>().unwrap();
        let before = count().await;
        for reply in Request::all([desk.post(&path, &fields), desk.post(&path, &fields)]).await {
            reply.expect(303);
        }
        desk.post(&path, &fields).await.expect(303);
        assert_eq!(count().await, before + 1, "{path}");
    }
    assert_shows(
        &finance.post(&deposits, &deposit("11")).await.expect(422),
        "sent before with other values",
    );
    assert_eq!(world.wallet(&party).await, ["760.00", "0.00"]);
    world.finish().await;
}

#[tokio::test]
async fn each_form_does_what_its_route_of_the_api_does_in_the_name_of_who_sent_it() {
    let world = World::start().await;
    let scene = Scene::build(&world, "").await;
    let operator = Desk::sign_in(&world, &world.keys.operator).await;
    let finance = Desk::sign_in(&world, &world.keys.finance).await;
    let (party, line) = (&scene.investors[0].id, &scene.lines[1]);

    for (desk, collection, id, action, logged) in [
        (&operator, "listings", &*scene.in_review[0], "approve", "operator listing.approve"),
        (&operator, "listings", &scene.in_review[1], "decline", "operator listing.decline"),
        (&operator, "listings", &scene.open, "cancel", "operator listing.cancel"),
        (&operator, "listings", &scene.loan, "write-off", "operator listing.write_off"),
        (&operator, "parties", party, "suspend", "operator party.suspend"),
        (&operator, "parties", party, "reinstate", "operator party.reinstate"),
        (&finance, "bank-lines", line, "own-funds", "finance statement_line.assign"),
        (&finance, "bank-lines", line, "unassign", "finance statement_line.unassign"),
        (&finance, "bank-lines", line, "void", "finance statement_line.assign"),
        (&finance, "pipeline", "bids", "pause", "finance activity.pause"),
        (&operator, "pipeline", "bids", "resume", "operator activity.resume"),
    ] {
        desk.post(&format!("/{collection}/{id}/{action}"), &[("reason", "Checked")])
            .await
            .expect(303);
        let latest = "SELECT concat_ws(' ', actor, action, subject, reason) FROM audit_log ORDER BY id DESC LIMIT 1";
        assert_eq!(world.select(latest).await, format!("{logged} {id} Checked"));
    }

    let path = format!("/listings/{}/grade", scene.funded);
    let graded = operator
        .post(&path, &[("grade", "c"), ("_about", "Bikes"), ("_back", "/console/loans")])
        .await;
    assert_eq!(graded.header("location"), "/console/loans");
    assert_eq!(world.show_listing(&scene.funded).await["grade"], "C");
    let cookies = format!("{}; {}", operator.cookie, cookie_in(&graded));
    let next = operator.get("/loans").header("cookie", &cookies).await;
    assert_shows(&next, "Graded: Bikes");
    assert!(next.header("set-cookie").contains("Max-Age=0"));
    world.finish().await;
}

#[tokio::test]
async fn money_out_that_is_assigned_to_a_deposit_reverses_it() {
    let world = World::start().await;
    let finance = Desk::sign_in(&world, &world.keys.finance).await;
    let party = world.party().await;
    let deposit = world.deposit(&party, "40", "EUR").await.expect(201).id();
    let file = "date,amount,currency,reference\n2026-03-12,40,EUR,In\n2026-03-13,-40,EUR,Recalled";
    world.post("/v1/statements/import", &world.keys.finance).body(file).await.expect(200);

    let lines = world.get("/v1/statement-lines", &world.keys.finance).await.rows("data", "id");
    let targets =
        [serde_json::json!({"deposits": [deposit]}), serde_json::json!({"reversal_of": deposit})];
    for (line, to, available) in itertools::izip!(lines, targets, ["40.00", "0.00"]) {
        let to = to.to_string();
        let fields = [("to", to.as_str()), ("reason", "Asked the bank")];
        let assign = || finance.post(&format!("/bank-lines/{line}/assign"), &fields);
        for reply in Request::all([assign(), assign()]).await {
            reply.expect(303);
        }
        assert_eq!(world.wallet(&party).await[0], available);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_refused_form_comes_back_as_it_was_typed_and_names_the_cause() {
    let world = World::start().await;
    let operator = Desk::sign_in(&world, &world.keys.operator).await;
    let draft = world.draft(&world.party().await, serde_json::json!({})).await.id();
    let path = format!("/listings/{draft}/approve");

    let typed = [
        ("origination_fee", "2..5"),
        ("reflection_seconds", "0"),
        ("grade", ""),
        ("reason", "A long note"),
    ];
    let page = operator.post(&path, &typed).await.expect(422);
    assert_shows(&page, "Must be a percentage");
    assert_shows(&page, r#"<option value="0" selected>"#);
    assert_eq!(
        [value_of(&page, "origination_fee"), value_of(&page, "reason")],
        ["2..5", "A long note"]
    );
    assert_shows(&operator.post(&path, &[]).await.expect(409), "draft cannot be approved");

    let too_long = operator.post(&path, &[("reason", &"a".repeat(270_000))]).await.expect(413);
    assert_shows(&too_long, "too large");
    for (path, status) in
        [("/listings/1", 404), ("/listings?cursor=x", 422), ("/search?q=%00", 422)]
    {
        assert!(
            operator.get(path).await.expect(status).header("content-type").starts_with("text/html")
        );
    }
    world.finish().await;
}
