//! A payment that two files show in different ways is credited once.

use serde_json::json;

use super::{csv, mt940};
use crate::harness::World;

async fn void_the_rest(world: &World) {
    for line in world.unmatched().await {
        world.assign(&line, json!("void")).await.expect(200);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_payment_that_two_formats_date_differently_waits_in_either_order() {
    for first in 0..2 {
        let world = World::start().await;
        let party = world.party().await;
        let reference = world.reference_of(&party).await;
        let by_value_date =
            mt940(1, "260313", 0, &[(100, &reference)]).replace(":61:260313", ":61:260312");
        let files = [csv(&[("100", &reference)]), by_value_date];
        assert_eq!(world.import(&files[first]).await, ["credited"]);
        assert_eq!(world.import(&files[1 - first]).await, ["unmatched"]);
        void_the_rest(&world).await;
        assert_eq!(world.wallet(&party).await[0], "100.00");
        world.finish().await;
    }
}

/// Payments on days of March.
fn dated_csv(lines: &[(u32, &str, &str)]) -> String {
    let rows =
        lines.iter().map(|(day, amount, text)| format!("2026-03-{day:02},{amount},EUR,{text}\n"));
    format!("Date,Amount,Currency,Reference\n{}", rows.collect::<String>())
}

#[tokio::test(flavor = "multi_thread")]
async fn payments_that_two_csv_exports_date_differently_wait_in_either_order() {
    for (first, bobs_delay, bobs_outcome) in
        [(0, 1, "unmatched"), (1, 1, "unmatched"), (0, 0, "known"), (1, 0, "known")]
    {
        let world = World::start().await;
        let (ada, bob) = (world.party().await, world.party().await);
        let (a, b) = (world.reference_of(&ada).await, world.reference_of(&bob).await);
        let files = [(2, 5), (3, 5 + bobs_delay)]
            .map(|(adas_day, bobs_day)| dated_csv(&[(adas_day, "100", &a), (bobs_day, "50", &b)]));
        assert_eq!(world.import(&files[first]).await, ["credited"; 2]);
        assert_eq!(world.import(&files[1 - first]).await, ["unmatched", bobs_outcome]);
        void_the_rest(&world).await;
        assert_eq!(world.wallet(&ada).await[0], "100.00");
        assert_eq!(world.wallet(&bob).await[0], "50.00");
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_weekly_payment_is_credited_each_week_though_the_files_overlap() {
    for heading in ["Description", "Balance"] {
        let world = World::start().await;
        let party = world.party().await;
        let reference = world.reference_of(&party).await;
        let row = |week: u32| format!("2026-03-{:02},100,{reference},{}\n", week * 7, week * 100);
        let from =
            |week| format!("Date,Amount (EUR),Reference,{heading}\n{}{}", row(week), row(week + 1));
        assert_eq!(world.import(from(1)).await, ["credited"; 2]);
        assert_eq!(world.import(from(2)).await, ["known", "credited"]);
        assert_eq!(world.wallet(&party).await[0], "300.00");
        world.finish().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_waits_if_another_format_has_credited_its_payments() {
    let world = World::start().await;
    let party = world.party().await;
    let (a, b) = (world.reference_of(&party).await, world.reference_of(&world.party().await).await);
    world.import(csv(&[("100", &a), ("50", &b), ("7", &b)])).await;
    let batched = mt940(1, "260313", 0, &[(150, &format!("2 items {a}")), (7, &b)]);
    assert_eq!(world.import(batched).await, ["unmatched", "known"]);
    void_the_rest(&world).await;
    assert_eq!(world.wallet(&party).await[0], "100.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_statement_that_ends_where_it_began_is_not_credited_again_in_other_words() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    let file = |text| mt940(1, "260313", 0, &[(100, &reference), (-100, text)]);
    world.import(file("Sweep")).await;
    let sweep = world.unmatched().await.remove(0);
    world.assign(&sweep, json!("own_funds")).await.expect(200);
    assert_eq!(world.import(file("Sweep to savings")).await, ["unmatched"; 2]);
    void_the_rest(&world).await;
    assert_eq!(world.wallet(&party).await[0], "100.00");

    world.import(mt940(2, "260314", 0, &[(100, "Back from savings")])).await;
    world.assign(&world.unmatched().await[0], json!("own_funds")).await.expect(200);
    world.finish().await;
}
