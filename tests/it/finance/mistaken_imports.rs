//! Files that were imported with a wrong flag, or would be.

use fullbook::finance::reconcile;
use serde_json::json;

use super::{csv, mt940};
use crate::harness::{Reply, World};

impl World {
    async fn import_with(&self, query: &str, file: &str) -> Reply {
        let path = format!("/v1/statements/import?{query}");
        self.post(&path, &self.keys.finance).body(file.to_owned()).await.expect(200)
    }

    async fn add_account(&self, number: &str) -> String {
        let new = json!({"currency": "EUR", "number": number});
        self.finance_post("/v1/bank-accounts", new).await.expect(201).id()
    }

    async fn discard(&self, import: &Reply) -> Reply {
        let path = format!("/v1/statements/{}/discard", import["statement_ids"][0]);
        self.finance_post(&path, json!({"reason": "A wrong flag"})).await
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_statement_under_the_wrong_account_leaves_nothing_once_it_is_discarded() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    world.import(mt940(1, "260311", 0, &[(10, &reference)])).await;
    let file = mt940(2, "260312", 10, &[(20, &reference), (3, "Interest")]);
    let account = world.add_account("other").await;
    let mistake = world.import_with("account=other", &file).await;

    let matched = world.finance_get("/v1/statement-lines?status=matched").await;
    let credited = &matched["data"][1];
    let refusal = world.discard(&mistake).await.expect_problem(409, "invalid_state");
    assert!(refusal.string("detail").contains(credited["id"].as_str().unwrap()));
    let opening = world.unmatched().await.remove(0);
    world.assign(&opening, json!("own_funds")).await.expect(200);
    world.unassign(credited).await.expect(200);
    world.discard(&mistake).await.expect_problem(409, "invalid_state");
    world.unassign(&opening).await.expect(200);
    let (one, other) = tokio::join!(world.discard(&mistake), world.discard(&mistake));
    assert_eq!([one.status.min(other.status), one.status.max(other.status)], [204, 404]);
    world.discard(&mistake).await.expect_problem(404, "not_found");

    let figures = "SELECT (bank_balance, wallets, unmatched) FROM finance.client_money";
    assert_eq!(world.select(figures).await, "(10.00,10.00,0.00)");
    assert_eq!(world.import(file).await, ["credited", "unmatched"]);
    world
        .request(
            reqwest::Method::DELETE,
            &format!("/v1/bank-accounts/{account}"),
            &world.keys.finance,
        )
        .await
        .expect(204);
    assert_eq!(world.import(csv(&[("5", &reference)])).await, ["credited"]);
    assert_eq!(world.select(figures).await, "(38.00,35.00,3.00)");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_that_was_known_only_from_a_discarded_one_can_be_imported_again() {
    let world = World::start().await;
    let party = world.party().await;
    let file = |text: &str| {
        format!("date,amount,currency,reference,bank reference\n2026-03-13,40,EUR,{text},B-1")
    };
    let mistake = world.import_with("", &file("An export without the payers' texts")).await;
    let file = file(&world.reference_of(&party).await);
    assert_eq!(world.import(&file).await, ["known"]);

    world.discard(&mistake).await.expect(204);
    for outcome in ["credited", "known"] {
        assert_eq!(world.import(&file).await, [outcome]);
    }
    assert_eq!(world.wallet(&party).await[0], "40.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_statement_whose_lines_cancel_out_regains_only_what_was_discarded() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    let mistake = world.import_with("", &csv(&[("-50", "Charge")])).await;
    let file = mt940(1, "260313", 0, &[(50, &reference), (-50, "Charge")]);
    assert_eq!(world.import(&file).await, ["credited", "known"]);

    world.discard(&mistake).await.expect(204);
    assert_eq!(world.import(&file).await, ["known", "unmatched"]);
    assert_eq!(world.wallet(&party).await[0], "50.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_second_identical_payment_of_a_day_counts_once_the_file_that_hid_it_is_discarded() {
    let world = World::start().await;
    world.import(mt940(1, "260313", 0, &[(50, "Rent")])).await;
    let mistake = world.import_with("", &csv(&[("50", "Rent"); 2])).await;
    let second = mt940(2, "260313", 50, &[(50, "Rent")]);
    assert_eq!(world.import(&second).await, ["known"]);

    world.discard(&mistake).await.expect(204);
    for outcome in ["unmatched", "known"] {
        assert_eq!(world.import(&second).await, [outcome]);
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_account_that_only_a_discarded_file_opened_is_forgotten() {
    let world = World::start().await;
    let mistake = world.import_with("account=mistyped", &mt940(1, "260313", 0, &[(9, "a")])).await;
    world.discard(&mistake).await.expect(204);
    assert_eq!(world.import(mt940(1, "260313", 0, &[(9, "a")])).await, ["unmatched"]);
    assert_eq!(
        world.finance_get("/v1/bank-accounts").await.rows("data", "number"),
        ["10020030/1234567"]
    );
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_opening_balance_follows_when_the_first_statement_is_discarded() {
    let world = World::start().await;
    world.import(mt940(2, "260302", 110, &[(20, "b")])).await;
    let mistake = world.import_with("", &mt940(1, "260301", 7, &[(1, "Another bank's")])).await;
    assert!(!reconcile::run(&world.context, &world.redis()).await.unwrap().clean);
    world.assign(&world.unmatched().await[0], json!("void")).await.expect(200);

    world.discard(&mistake).await.expect(204);
    let open = world.finance_get("/v1/statement-lines?status=unmatched").await;
    assert_eq!(open.rows("data", "booked_on amount"), ["2026-03-01 110.00", "2026-03-02 20.00"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_must_name_its_account_if_the_currency_has_several() {
    let world = World::start().await;
    let file = csv(&[("5", "a")]);
    world.import_with("account=first", &file).await;
    world.add_account("second").await;
    world.import_with("account=second", &file).await;
    let refusal = world.upload(csv(&[("6", "b")])).await.expect_invalid("body");
    assert!(
        ["--account with one of", "first", "second"].iter().all(|it| refusal.text.contains(it))
    );
    assert_eq!(world.unmatched().await.len(), 2);
    world.finish().await;
}
