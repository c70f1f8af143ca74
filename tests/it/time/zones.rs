use chrono::{Days, TimeDelta};
use fullbook::{clock::DateTime, finance::books::totals, infra::time, ledger::days};
use serde_json::json;

use super::refusal;
use crate::{
    faults::rig::{BINARY, NodeProcess},
    harness::{World, eventually, succeed},
};

/// In UTC, as `01-31 23:00`.
async fn end_of(world: &World, day: impl std::fmt::Display) -> String {
    world.select(&format!("to_char(end_of_day('{day}') AT TIME ZONE 'UTC', 'MM-DD HH24:MI')")).await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_or_command_with_another_zone_or_none_goes_by_the_books() {
    let mut world = World::without_nodes().await;
    world.move_to("2026-03-01T10:00:00Z");
    world.add_node(&["--time-zone=Asia/Tokyo"]).await;
    let party = world.investor("21").await;
    // 1 March in UTC, and 2 March in Tokyo.
    world.move_to("2026-03-01T20:00:00Z");
    world.deposit(&party, "100", "EUR").await.expect(201);
    world.nodes.pop().unwrap().stop().await.unwrap();

    succeed(&mut world.command(&["close", "2026-03-02"])).await;
    let mut node = NodeProcess::prepare(&world, BINARY, None);
    node.command.env("FULLBOOK_TIME_ZONE", "America/Los_Angeles");
    node.restart().await;
    assert_eq!(node.logged("the books are kept in Asia/Tokyo").len(), 1);
    node.post("/v1/days/2026-03-03/close", &world.keys.finance).await.expect(200);
    let closed = world.command(&["close", "2026-03-04", "--time-zone=UTC"]).output().await.unwrap();
    assert!(String::from_utf8(closed.stderr).unwrap().contains("the books are kept in Asia/Tokyo"));

    // 1 March was closed only by closing a later day.
    for (day, balance) in
        [("2026-02-28", "0.00"), ("2026-03-01", "21.00"), ("2026-03-02", "121.00")]
    {
        let path = format!("/v1/parties/{}/balances?as_of={day}", party.id);
        assert_eq!(node.get(&path, &world.keys.finance).await["wallets"][0]["available"], balance);
    }
    let trial = node.get("/v1/trial-balance?as_of=2026-03-01", &world.keys.finance).await;
    assert_eq!(
        (&trial["closed"], &trial["accounts"][0]["balance"]),
        (&json!(true), &json!("21.00"))
    );
    totals::bring_up_to_date(world.context.clone()).await.unwrap();
    let exported = succeed(&mut world.command(&["export", "closed-days"])).await;
    let bounds: Vec<_> = exported.lines().skip(1).map(|line| &line[..24]).collect();
    assert_eq!(
        bounds,
        [
            "2026-03-01,2026-02-28T15",
            "2026-03-02,2026-03-01T15",
            "2026-03-03,2026-03-02T15",
            "2026-03-04,2026-03-03T15"
        ]
    );
    let ends = "SELECT string_agg(DISTINCT to_char(ends_at AT TIME ZONE 'UTC', 'HH24'), ' ') FROM closed_days";
    assert_eq!(world.select(ends).await, "15");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_zone_changes_only_from_a_future_day_and_running_nodes_follow() {
    let world = World::start().await;
    // Empty books can take any zone.
    for zone in ["Europe/Berlin", "Asia/Tokyo"] {
        assert_eq!(
            succeed(&mut world.command(&["time-zone", "set", zone])).await,
            format!("{zone}\n")
        );
    }
    let party = world.investor("21").await;
    time::read(&world.context, <_>::default()).await.unwrap();
    let today = world.context.today();
    let (eve, first) = (today + Days::new(1), today + Days::new(2));
    for from in [&[][..], &["--from", &today.to_string()]] {
        let said =
            refusal(&world, &[&["time-zone", "set", "Pacific/Honolulu"], from].concat()).await;
        assert!(said.contains("only change from a future day"), "{said}");
    }
    let set = ["time-zone", "set", "Pacific/Honolulu", "--from", &first.to_string()];
    succeed(&mut world.command(&set)).await;
    let shown = succeed(&mut world.command(&["time-zone", "show"])).await;
    assert_eq!(shown, format!("Asia/Tokyo\nPacific/Honolulu from {first}\n"));

    // The first day runs from midnight in Tokyo to midnight in Honolulu: 43 hours.
    let start: DateTime = format!("{eve}T15:00:00Z").parse().unwrap();
    let calendar = || world.context.clock.calendar();
    eventually("the node follows", async || (calendar().zones.len() == 2).then_some(())).await;
    assert_eq!(calendar().start_of(first), start);
    assert_eq!(calendar().end_of(first), start + TimeDelta::hours(43));
    for (hours, amount) in [(1, "100"), (42, "1000"), (44, "10000")] {
        world.move_to(&(start + TimeDelta::hours(hours)).to_rfc3339());
        world.deposit(&party, amount, "EUR").await.expect(201);
    }
    totals::bring_up_to_date(world.context.clone()).await.unwrap();
    for (day, balance) in [(eve, "21.00"), (first, "1121.00")] {
        let closed = world.post(&format!("/v1/days/{day}/close"), &world.keys.finance).await;
        assert_eq!(closed.expect(200)["accounts"][0]["balance"], balance);
    }
    let journal = world.get("/v1/exports/journal", &world.keys.finance).await.text;
    assert_eq!(journal.matches(&format!("{first} (trf_")).count(), 2, "{journal}");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn nodes_and_sql_agree_with_postgres_on_the_day_of_every_hour() {
    // Summer time of an hour, of half an hour, and beginning at midnight; and a day that was skipped.
    for zone in ["Europe/Amsterdam", "Australia/Lord_Howe", "America/Santiago", "Pacific/Apia"] {
        let mut world = World::without_nodes().await;
        world.set("FULLBOOK_TIME_ZONE", zone.into());
        time::read(&world.context, <_>::default()).await.unwrap();
        let hours: Vec<(DateTime, chrono::NaiveDate, chrono::NaiveDate)> = sqlx::query_as(
            "SELECT hour, day_of(hour), (hour AT TIME ZONE $1)::date
             FROM generate_series(timestamptz '2011-03-01 00:00Z', '2012-03-01 00:00Z', '1 hour') hour",
        )
        .bind(zone)
        .fetch_all(world.db())
        .await
        .unwrap();
        let calendar = world.context.clock.calendar();
        for (hour, in_sql, expected) in hours {
            assert_eq!([in_sql, calendar.day_of(hour)], [expected; 2], "{hour} in {zone}");
            assert!((calendar.start_of(expected)..calendar.end_of(expected)).contains(&hour));
        }
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn new_rules_for_a_zone_reach_only_future_days() {
    let mut world = World::without_nodes().await;
    world.set("FULLBOOK_TIME_ZONE", "Asia/Tokyo".into());
    world.move_to("2030-01-10T03:00:00Z");
    time::read(&world.context, <_>::default()).await.unwrap();
    // To the books, this is the same as an update of Postgres that moves the zone by an hour.
    world.execute("UPDATE time_zones SET name = 'Asia/Singapore'").await;
    days::follow_zone_rules(world.context.clone()).await.unwrap();
    assert_eq!(end_of(&world, "2030-01-11").await, "01-11 15:00");
    assert_eq!(end_of(&world, "2030-01-12").await, "01-12 16:00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn released_books_keep_their_zone_and_their_closed_days() {
    // No worker had added totals up yet, so only the setting tells the zone.
    let no_totals =
        "DELETE FROM daily_totals; UPDATE totals_mark SET last_transfer_id = 0, time_zone = 'UTC'";
    // Closed from a shell without the setting, two hours late.
    let closed_in_utc =
        "INSERT INTO closed_days VALUES ('2026-06-05', '2026-06-06 00:00Z', '2026-06-07 00:00Z')";
    for (change, end) in
        [("", "06-05 22:00"), (no_totals, "06-05 22:00"), (closed_in_utc, "06-06 00:00")]
    {
        let world = World::upgraded_after(change).await;
        assert_eq!(end_of(&world, "2026-01-15").await, "01-15 23:00");
        assert_eq!(end_of(&world, "2026-06-05").await, end);
        assert_eq!(end_of(&world, "2026-06-06").await, "06-06 22:00");
        world.finish().await;
    }

    let url = crate::harness::released_database().await;
    let fullbook = |args: &[&str]| {
        let mut command = tokio::process::Command::new(BINARY);
        command.args(args).env("DATABASE_URL", &url).env_remove("FULLBOOK_TIME_ZONE");
        command
    };
    succeed(&mut fullbook(&["migrate"])).await;
    assert_eq!(succeed(&mut fullbook(&["time-zone", "show"])).await, "Europe/Amsterdam\n");
}
