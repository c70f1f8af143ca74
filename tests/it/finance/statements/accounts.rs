//! A file's bank account is looked up among the registered ones, and never guessed.

use serde_json::{Value, json};

use super::{csv, mt940};
use crate::harness::{World, released_file, succeed};

const IBAN: &str = "NL91ABNA0417164300";

fn of_account(account: &str, file: &str) -> String {
    file.replace("10020030/1234567", account)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_statement_is_credited_once_however_it_spells_its_account() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    let file = mt940(1, "260313", 0, &[(70, &reference)]);
    assert_eq!(world.import_by_command(&of_account(IBAN, &file)).await.unwrap(), ["credited"]);

    for spelling in ["417164300/001", "ABNANL2A 41.71.64.300 A", "4300"] {
        let file = of_account(spelling, &file);
        let refusal = world.import_by_command(&file).await.unwrap_err();
        assert!(refusal.contains(IBAN) && refusal.contains("bank-accounts add"), "{refusal}");
        let advice = refusal.split('`').nth(1).unwrap().split(' ').skip(1).collect::<Vec<_>>();
        succeed(&mut world.command(&advice)).await;
        assert_eq!(world.import_by_command(&file).await.unwrap(), ["known"]);
    }
    assert_eq!(world.import_by_command(&csv(&[("70", &reference)])).await.unwrap(), ["known"]);
    assert_eq!(world.wallet(&party).await[0], "70.00");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_spelling_that_was_wrongly_added_as_a_new_account_credits_nothing_again() {
    let world = World::start().await;
    let party = world.party().await;
    let file = mt940(1, "260313", 0, &[(70, &world.reference_of(&party).await)]);
    world.import(of_account(IBAN, &file)).await;
    let new = json!({"currency": "EUR", "number": "4300"});
    let twin = world.finance_post("/v1/bank-accounts", new).await.expect(201).id();

    assert_eq!(world.import(of_account("4300", &file)).await, ["unmatched"]);
    assert!(world.unmatched().await[0]["note"].as_str().unwrap().contains("merge them"));
    succeed(&mut world.command(&["bank-accounts", "merge", &twin, "--into", IBAN])).await;
    let accounts = world.finance_get("/v1/bank-accounts").await;
    assert_eq!(accounts["data"].as_array().unwrap().len(), 1);
    assert_eq!(accounts["data"][0]["aliases"], json!(["4300"]));
    let figures = "SELECT (bank_balance, wallets, unmatched) FROM finance.client_money";
    assert_eq!(world.select(figures).await, "(70.00,70.00,0.00)");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_two_accounts_of_a_currency_could_be_the_same_one() {
    let world = World::start().await;
    let add = |body: Value| world.finance_post("/v1/bank-accounts", body);
    let edit = |id: &str, body: Value| {
        let path = format!("/v1/bank-accounts/{id}");
        world.request(reqwest::Method::PATCH, &path, &world.keys.finance).json(body)
    };
    let remove = |id: &str| {
        let path = format!("/v1/bank-accounts/{id}");
        world.request(reqwest::Method::DELETE, &path, &world.keys.finance)
    };
    world.import(csv(&[("5", "a")])).await;
    let first = world.finance_get("/v1/bank-accounts").await.rows("data", "id").remove(0);
    // The file named no account, so it may have been about this one.
    add(json!({"currency": "EUR", "number": IBAN})).await.expect_problem(409, "invalid_state");
    let named = edit(&first, json!({"number": IBAN, "bic": "abnanl2a"})).await.expect(200);
    assert_eq!(named["bic"], "ABNANL2A");

    let spaced = "nl91 abna 0417 1643 00";
    add(json!({"currency": "EUR", "number": spaced})).await.expect_problem(409, "already_exists");
    add(json!({"currency": "USD", "number": spaced})).await.expect(201);
    let second = add(json!({"currency": "EUR", "number": "555"})).await.expect(201).id();
    edit(&second, json!({"aliases": [spaced]})).await.expect_problem(409, "already_exists");
    edit(&second, json!({"currency": "GBP"})).await.expect_invalid("currency");
    edit(&second, json!({"aliases": vec!["--"]})).await.expect_invalid("aliases");
    remove(&first).await.expect_problem(409, "invalid_state");
    remove(&second).await.expect(204);
    remove(&second).await.expect_problem(404, "not_found");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn merging_takes_back_what_the_released_version_credited_twice() {
    let mut world = World::upgraded().await;
    world.add_node(&["--role=api"]).await;
    let dora = world.party_named("Dora").await;
    let twin = world
        .select("SELECT name FROM bank_accounts WHERE currency = 'EUR' ORDER BY id DESC LIMIT 1")
        .await;
    let merge = ["bank-accounts", "merge", &twin, "--into", IBAN, "--json"];
    assert_eq!(world.wallet(&dora).await[0], "165.00");

    let preview = succeed(world.command(&merge).arg("--dry-run")).await;
    assert_eq!(world.wallet(&dora).await[0], "165.00");
    let [preview, done] = [preview, succeed(&mut world.command(&merge)).await]
        .map(|json| serde_json::from_str::<Value>(&json).unwrap()["doubled_lines"].take());
    assert_eq!(preview, done);
    let credits = done.as_array().unwrap().iter().filter(|line| line["credited"] == true);
    assert_eq!(credits.map(|line| &line["amount"]).collect::<Vec<_>>(), ["70.00"]);
    assert_eq!(world.wallet(&dora).await[0], "95.00");
    for name in ["june-12.sta", "june-12-other-name.sta"] {
        assert_eq!(world.import(released_file(name)).await, ["known"; 2]);
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn merging_keeps_a_second_payment_that_the_balances_prove() {
    let world = World::start().await;
    let file = |number, opening| mt940(number, "260313", opening, &[(50, "Rent")]);
    world.import(of_account(IBAN, &file(1, 0)) + &of_account("4300", &file(2, 50))).await;
    succeed(&mut world.command(&["bank-accounts", "merge", "4300", "--into", IBAN])).await;
    let open = world.finance_get("/v1/statement-lines").await;
    assert_eq!(open.rows("data", "reference amount"), ["Rent 50.00"; 2]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn merging_keeps_the_true_opening_balance_and_the_layouts() {
    // The account that stays has the next statement, or the same one.
    for other in [mt940(2, "260314", 510, &[(5, "Fee")]), mt940(1, "260313", 500, &[(10, "Rent")])]
    {
        let world = World::start().await;
        let party = world.party().await;
        world.import(of_account("4300", &mt940(1, "260313", 500, &[(10, "Rent")]))).await;
        world.assign(&world.unmatched().await[0], json!({"party": party.id})).await.expect(200);
        let flags = "currency=EUR&date_column=1&amount_column=2&reference_column=3";
        let upload = world.post(&format!("/v1/statements/import?{flags}"), &world.keys.finance);
        upload.body("2026-03-13,10,Rent".to_owned()).await.expect(200);
        let new = json!({"currency": "EUR", "number": IBAN});
        let kept = world.finance_post("/v1/bank-accounts", new).await.expect(201).id();
        world.import(of_account(IBAN, &other)).await;

        succeed(&mut world.command(&["bank-accounts", "merge", "4300", "--into", IBAN])).await;
        assert_eq!(world.wallet(&party).await[0], "500.00");
        let layouts = world.finance_get("/v1/statement-layouts").await;
        assert_eq!(layouts.rows("data", "account_id"), [kept]);
        world.finish().await;
    }
}
