//! Finance's work, done with nothing but the links and forms that the pages show.

use chrono::{Days, NaiveDate, TimeDelta};
use fullbook::access::keys::{self, Role};
use serde_json::json;

use super::{Desk, assert_shows, tab::Tab};
use crate::harness::{Party, World};

const WHY: [(&str, &str); 1] = [("reason", "Asked the payer")];
const IBAN: &str = "NL91ABNA0417164300";

async fn today(world: &World, key: &str) -> Tab {
    Tab::open(&Desk::sign_in(world, key).await, "/today").await
}

/// With its payment reference.
async fn party(world: &World, name: &str) -> (Party, String) {
    let new = world.post("/v1/parties", &world.keys.operator).json(json!({"name": name}));
    let new = new.await.expect(201);
    let party = Party { token: world.token(&new.id()).await, id: new.id() };
    (party, new.string("payment_reference"))
}

async fn withdraw(world: &World, party: &Party, amount: &str) {
    let path = format!("/v1/parties/{}", party.id);
    let accounts = world.get(&format!("{path}/payout-accounts"), &party.token).await;
    let account = &accounts["data"][0]["id"];
    let new = json!({"amount": amount, "currency": "EUR", "payout_account_id": account});
    world
        .post(&format!("{path}/withdrawals"), &party.token)
        .key(amount)
        .json(new)
        .await
        .expect(201);
}

fn csv(day: NaiveDate, rows: &[&str]) -> String {
    let rows = rows.iter().map(|row| format!("{day},EUR,{row}\n"));
    format!("Date,Currency,Amount,Name,Reference\n{}", rows.collect::<String>())
}

async fn import(tab: &mut Tab, file: &str) {
    tab.menu("Statements").await;
    tab.upload(file).await;
    tab.send("", "Import", &[]).await;
    tab.shows(&["What its import did"]);
}

async fn open_line(tab: &mut Tab, text: &str, link: &str) {
    tab.menu("Bank lines").await;
    tab.send("", "Show", &[("text", text)]).await;
    tab.click("<tbody", link).await;
}

async fn add_payout_account(tab: &mut Tab, name: &str) {
    tab.menu("Payout accounts").await;
    tab.send("", "Show", &[("_party", name)]).await;
    let account = [("holder", name), ("account_number", "de89 3704 0044 0532 0130 00")];
    tab.send("", "Add account", &account).await;
    tab.shows(&["DE89370400440532013000"]);
}

#[tokio::test]
async fn finance_does_a_whole_day_from_the_today_page_without_an_id() {
    let world = World::start_at_noon().await;
    let (ada, adas_reference) = party(&world, "Ada Lovelace").await;
    let (bob, _) = party(&world, "Bob Stone").await;
    let (day, yesterday) = (world.context.today(), world.context.today() - Days::new(1));
    let mut tab = today(&world, &world.keys.finance).await;
    tab.shows(&["No statement has been imported", "No day has been closed"]);

    tab.menu("Deposits").await;
    tab.send("", "Show", &[("_party", "bob")]).await;
    let deposit = [("amount", "1,250.50"), ("currency", "eur"), ("reference", "By phone")];
    tab.send("", "Enter deposit", &deposit).await;
    tab.menu("Today").await;
    tab.shows(&["1 payment booked by hand"]);

    let credited = format!("500.00,A Lovelace,{adas_reference}");
    let rows = [
        &credited,
        "1250.50,,Savings",
        "1000.00,,For both",
        "70.00,Bob Stone,Gift",
        "40.00,,Top-up",
    ];
    tab.upload(&csv(yesterday, &rows)).await;
    tab.shows(&["5 lines", "2,860.50", "For both"]);
    assert_eq!(world.select("SELECT count(*) FROM statement_lines").await, "0");
    tab.send("", "Import", &[]).await;
    tab.reload().await;
    tab.shows(&["Credited</span><strong>1<", "Unmatched</span><strong>4<"]);

    tab.click("", "Assign the unmatched lines").await;
    tab.click("Savings", "Assign").await;
    tab.shows(&["The amount is the same"]);
    tab.send("Bob Stone", "Assign", &WHY).await;
    tab.shows(&["Bob Stone", "Confirmed a deposit entered by hand"]);
    open_line(&mut tab, "gift", "Assign").await;
    tab.send("Their name is in the line", "Assign", &WHY).await;
    open_line(&mut tab, "for both", "Assign").await;
    tab.click("", "Split").await;
    tab.send("", "Show", &[("_party", &adas_reference)]).await;
    tab.send("", "Enter share", &[("amount", "600")]).await;
    open_line(&mut tab, "for both", "Assign").await;
    tab.lacks("Whose money is it?");
    tab.click("", "Go on splitting").await;
    tab.send("", "Show", &[("_party", "bob")]).await;
    tab.send("", "Enter share", &[]).await;
    tab.send("", "Assign", &WHY).await;
    tab.shows(&["Who got what", "Ada Lovelace", "600.00", "Bob Stone", "400.00"]);
    tab.click("", "Next unmatched line").await;
    tab.send("", "Own funds", &WHY).await;
    assert_eq!(
        [&world.wallet(&ada).await[0], &world.wallet(&bob).await[0]],
        ["1100.00", "1720.50"]
    );

    tab.menu("Corrections").await;
    tab.send("", "Show", &[("_party", "ada")]).await;
    tab.send("", "Post correction", &[("kind", "credit"), ("amount", "12,50"), WHY[0]]).await;
    assert_eq!(world.wallet(&ada).await[0], "1112.50");

    for (name, party) in [("Ada Lovelace", &ada), ("Bob Stone", &bob)] {
        add_payout_account(&mut tab, name).await;
        withdraw(&world, party, "100").await;
    }
    tab.menu("Bank accounts").await;
    tab.send("", "Edit", &[("number", IBAN), ("holder", "Example Lending")]).await;
    tab.menu("Today").await;
    tab.shows(&["2 withdrawals for the next batch: 200.00 EUR"]);
    tab.send("", "Make batch", &[]).await;
    tab.shows(&["a colleague must release it"]);
    tab.lacks(">Release<");
    let second = keys::create(&world.context, Role::Finance, &"Bea".parse().unwrap()).await;
    let mut colleague = today(&world, &second.unwrap()).await;
    colleague.click("", "Check the batch").await;
    colleague.send("", "Release", &[]).await;
    colleague.menu("Today").await;
    colleague.click("Nobody has downloaded", "a released batch").await;
    colleague.send("", "Download XML", &[]).await;
    colleague.shows(&["pain.001.001.09", "<CtrlSum>200.00"]);

    world.context.clock.advance(TimeDelta::seconds(1));
    tab.menu("Today").await;
    tab.send("", "Reconcile now", &[]).await;
    tab.send("", "Close day", &[]).await;
    tab.shows(&["Nothing is left for you to do", "wait for the statement that shows them"]);
    tab.menu("Closed days").await;
    tab.click("", "Trial balance").await;
    tab.shows(&[r#"data-status="closed""#]);

    world.context.clock.advance(TimeDelta::seconds(1));
    import(&mut tab, &csv(day, &["-200.00,,Bulk payment"])).await;
    tab.shows(&["Matched</span><strong>1<"]);
    tab.menu("Today").await;
    tab.shows(&["It is out of date"]);
    tab.menu("Trial balance").await;
    tab.shows(&["−2,660.50", "<strong>0.00</strong>"]);

    tab.menu("Audit log").await;
    tab.send("", "Show", &[("_party", "bob"), ("topic", "deposit")]).await;
    tab.shows(&["Entered a deposit", "1,250.50", "By phone"]);
    tab.lacks("Ada Lovelace");
    tab.lacks("Added a payout account");
    world.finish().await;
}

#[tokio::test]
async fn undoing_warns_of_a_debt_and_a_held_withdrawal_cannot_be_marked_paid_in_passing() {
    let world = World::start_at_noon().await;
    let (ada, reference) = party(&world, "Ada Lovelace").await;
    let day = world.context.today();
    let mut tab = today(&world, &world.keys.finance).await;
    import(&mut tab, &csv(day, &[&format!("100.00,,{reference} first")])).await;
    add_payout_account(&mut tab, "Ada Lovelace").await;
    withdraw(&world, &ada, "80").await;
    tab.menu("Withdrawals").await;
    tab.shows(&[">Mark paid<"]);

    let warning = "has only 20.00 EUR available, so this leaves a debt of up to 80.00 EUR";
    tab.menu("Deposits").await;
    tab.click("", "Open").await;
    tab.shows(&[warning]);
    open_line(&mut tab, "ada", "Open").await;
    tab.shows(&[warning]);
    tab.send("", "Unassign", &WHY).await;
    tab.menu("Withdrawals").await;
    tab.shows(&["Do not send: the party is in debt"]);
    tab.lacks(">Mark paid<");
    tab.send("", "Already sent", &[]).await;
    tab.shows(&["is on hold"]);

    open_line(&mut tab, "first", "Assign").await;
    tab.send("The line has their payment reference", "Assign", &WHY).await;
    tab.menu("Withdrawals").await;
    tab.send("", "Mark paid", &[]).await;
    import(
        &mut tab,
        &csv(
            day,
            &[&format!("-80.00,,{reference} out"), "80.00,,Retour AC04", "-100.00,,Recalled"],
        ),
    )
    .await;
    open_line(&mut tab, "retour", "Assign").await;
    tab.send("The return of the withdrawal", "Assign", &WHY).await;
    assert_eq!(world.wallet(&ada).await[0], "100.00");
    open_line(&mut tab, "recalled", "Assign").await;
    tab.send("", "Show", &[("_party", "ada")]).await;
    tab.send("The reversal of the deposit", "Assign", &WHY).await;
    assert_eq!(world.wallet(&ada).await[0], "0.00");
    world.finish().await;
}

#[tokio::test]
async fn a_doubtful_file_is_read_as_finance_says_without_being_chosen_again_and_can_be_discarded() {
    let world = World::start().await;
    let mut tab = today(&world, &world.keys.finance).await;
    tab.upload("Date,Amount,Text\n03/04/2026,5.00,Rent\n").await;
    tab.shows(&["“Currency”"]);
    tab.lacks(">Import<");
    tab.send("", "Read it this way", &[("currency", "eur")]).await;
    tab.shows(&["is ambiguous", "“Date order”"]);
    tab.send("", "Read it this way", &[("date_order", "mdy")]).await;
    tab.send("", "Import", &[]).await;
    tab.click("<tbody", "4 Mar 2026").await;
    tab.send("", "Discard", &WHY).await;
    tab.shows(&["No statement has been imported"]);

    tab.upload("Date,Amount,Currency,Text,Extra\n2026-03-13,5.00,EUR,Rent,1.20\n").await;
    tab.shows(&["holds amounts and is passed over", "+<span class=\"money\">5.00"]);
    tab.send("", "Import", &[]).await;
    tab.menu("Bank accounts").await;
    tab.shows(&["Text column: <bdi>Extra"]);
    tab.send("CSV layouts", "Remove", &[]).await;
    tab.shows(&["None is saved"]);
    world.finish().await;
}

#[tokio::test]
async fn an_unknown_account_is_added_from_the_preview_and_merged_if_it_was_the_same() {
    let world = World::start().await;
    let (ada, reference) = party(&world, "Ada Lovelace").await;
    let mt940 = |account: &str, number: u8| {
        format!(
            ":20:S\n:25:{account}\n:28C:{number}\n:60F:C260312EUR0,00\n:61:260313C50,00NTRFNONREF\n:86:{reference}\n:62F:C260313EUR50,00\n"
        )
    };
    let mut tab = today(&world, &world.keys.finance).await;
    import(&mut tab, &mt940(IBAN, 1)).await;
    for (spelling, button) in [("ALIAS-1", "It is one of ours"), ("4300", "Add account")] {
        tab.menu("Statements").await;
        tab.upload(&mt940(spelling, 1)).await;
        tab.lacks(">Import<");
        tab.send("is not registered", button, &[]).await;
        tab.send("", "Import", &[]).await;
    }
    open_line(&mut tab, &reference, "Assign").await;
    tab.send("Ada Lovelace", "Assign", &WHY).await;
    assert_eq!(world.wallet(&ada).await[0], "100.00");

    tab.menu("Bank accounts").await;
    tab.click("<bdi>4300", "Merge").await;
    let kept = world
        .select(&format!(
            "SELECT 'bnk_' || finance.hex(id) FROM bank_accounts WHERE name = '{IBAN}'"
        ))
        .await;
    tab.send("", "Show", &[("into", &kept)]).await;
    tab.shows(&["deletes 1 doubled line"]);
    tab.send("", "Merge", &WHY).await;
    tab.shows(&["ALIAS-1", "<small><bdi>4300"]);
    assert_eq!(world.wallet(&ada).await[0], "50.00");
    world.finish().await;
}

#[tokio::test]
async fn an_upload_needs_its_token_role_and_session_and_keeps_to_the_limit_of_the_api() {
    let world = World::start().await;
    let finance = Desk::sign_in(&world, &world.keys.finance).await;
    let file = csv(world.context.today(), &["5.00,,Rent"]);
    let forger = Desk { token: "00".into(), ..finance.clone() };
    assert_shows(&forger.upload("a.csv", &file).await.expect(403), "not from your present session");
    finance.upload("a.csv", &file).header("sec-fetch-site", "cross-site").await.expect(403);
    Desk::sign_in(&world, &world.keys.operator).await.upload("a.csv", &file).await.expect(403);
    assert_shows(&finance.upload("", "").await.expect(422), "must be chosen");
    let too_large = finance.upload("a.csv", &"a".repeat(64 * 1024 * 1024 + 1)).await;
    assert_shows(&too_large.expect(413), "at most 64 MiB");
    assert_eq!(world.select("SELECT count(*) FROM console_uploads").await, "0");

    let mut preview = String::new();
    for _ in 0..7 {
        let kept = finance.upload("<script>.csv", &file).await.expect(303);
        preview = kept.header("location").replace("/console", "");
    }
    assert_eq!(world.select("SELECT count(*) FROM console_uploads").await, "5");
    assert_shows(&finance.get(&preview).await.expect(200), "&lt;script&gt;.csv");
    Desk::sign_in(&world, &world.keys.finance).await.get(&preview).await.expect(404);
    finance.post("/sign-out", &[]).await.expect(303);
    assert_eq!(world.select("SELECT count(*) FROM console_uploads").await, "0");
    world.finish().await;
}

#[tokio::test]
async fn a_search_of_lines_says_where_it_stopped_and_goes_on_from_there() {
    let world = World::start().await;
    let day = world.context.today();
    let mut file = csv(day - Days::new(1), &["7.25,,Needle 50%"]);
    file.extend((0..10_000).map(|number| format!("{day},EUR,1.00,,Line {number}\n")));
    world.post("/v1/statements/import", &world.keys.finance).body(file).await.expect(200);
    let mut tab = today(&world, &world.keys.finance).await;
    tab.shows(&["Over 1,000 lines"]);
    tab.menu("Bank lines").await;
    tab.lacks("Needle");
    tab.send("", "Show", &[("text", "% NEEDLE")]).await;
    tab.shows(&["No such lines", "The search has read back to"]);
    tab.click("", "Next page").await;
    tab.shows(&["Needle 50%"]);
    tab.send("", "Show", &[("text", ""), ("amount", "7,25")]).await;
    tab.shows(&["Needle 50%"]);
    tab.lacks("Line ");
    world.finish().await;
}

#[tokio::test]
async fn a_run_with_breaks_is_not_called_reconciled_and_its_wallet_can_be_rebuilt() {
    let world = World::start_with(&["--role=api"]).await;
    let investor = world.investor("1000").await;
    world.execute("UPDATE wallets SET available = available + 25").await;
    let mut tab = today(&world, &world.keys.finance).await;
    tab.send("", "Reconcile now", &[]).await;
    tab.shows(&["The run found"]);
    tab.lacks("banner good");
    tab.send("", "Rebuild wallet", &WHY).await;
    assert_eq!(world.wallet(&investor).await[0], "1000.00");
    world.finish().await;
}

#[tokio::test]
async fn every_export_of_the_page_downloads_as_it_does_from_the_api() {
    let world = World::start().await;
    world.investor("1000").await;
    let desk = Desk::sign_in(&world, &world.keys.finance).await;
    let page = desk.get("/exports").await.expect(200);
    let names = super::all_between(&page.text, "=\"/console/exports/", "\"");
    let views = "SELECT count(*) + 1 FROM pg_views WHERE schemaname = 'finance'";
    assert_eq!(names.len().to_string(), world.select(views).await);
    for name in names {
        // As the page's form sends it when no date is given.
        let file = desk.get(&format!("/exports/{name}?from=&to=")).await.expect(200);
        assert!(file.header("content-disposition").starts_with("attachment"), "{name}");
    }
    let from_api = world.get("/v1/exports/deposits", &world.keys.finance).await;
    assert_eq!(desk.get("/exports/deposits").await.text, from_api.text);
    assert_eq!(desk.get("/exports/deposits?to=2020-01-01").await.text.lines().count(), 1);
    world.finish().await;
}

#[tokio::test]
async fn the_audit_log_finds_a_partys_deposits_and_filters_by_key_topic_and_day() {
    let world = World::start_at_noon().await;
    let (party, _) = (world.investor("10").await, world.investor("20").await);
    // As version 0.1.0 wrote it, without the party.
    let old = "INSERT INTO audit_log (at, actor, action, subject)
        SELECT '2020-01-01 12:00Z', 'old', 'deposit.reverse', finance.long_id('dep', id) FROM deposits WHERE amount = 1000";
    world.execute(old).await;
    let key = keys::find(&world.context, &world.keys.finance).await.unwrap().unwrap().id;
    for (filter, actions) in [
        ("".into(), &["deposit.reverse", "deposit.enter", "party.create"][..]),
        ("&topic=party".into(), &["party.create"]),
        (format!("&key_id={key}"), &["deposit.enter"]),
        ("&to=2020-01-01".into(), &["deposit.reverse"]),
        ("&from=2020-01-02&topic=deposit".into(), &["deposit.enter"]),
    ] {
        let path = format!("/v1/audit-log?party_id={}{filter}", party.id);
        assert_eq!(world.get(&path, &world.keys.finance).await.rows("data", "action"), actions);
    }
    world.finish().await;
}

#[tokio::test]
async fn the_balance_before_the_first_statement_can_be_matched_to_opening_deposits() {
    let world = World::start().await;
    let investor = world.investor("900").await;
    world.execute("UPDATE deposits SET is_opening = true").await;
    let day = world.context.today().format("%y%m%d");
    let mut tab = today(&world, &world.keys.finance).await;
    import(&mut tab, &format!(":20:S\n:25:{IBAN}\n:60F:C{day}EUR1000,00\n:62F:C{day}EUR1000,00\n"))
        .await;
    open_line(&mut tab, "balance before", "Assign").await;
    tab.send("", "Opening balances", &WHY).await;
    tab.click("", "Next unmatched line").await;
    tab.shows(&["Money in: 100.00 EUR"]);
    tab.lacks("Opening balances");
    assert_eq!(world.wallet(&investor).await[0], "900.00");
    world.finish().await;
}

#[tokio::test]
async fn finance_cancels_a_batch_removes_an_account_and_reverses_a_deposit() {
    let world = World::start_at_noon().await;
    let (ada, _) = party(&world, "Ada Lovelace").await;
    let account = json!({"currency": "EUR", "number": IBAN, "holder": "Example Lending"});
    world.post("/v1/bank-accounts", &world.keys.finance).json(account).await.expect(201);
    world.deposit(&ada, "100", "EUR").await.expect(201);
    let mut tab = today(&world, &world.keys.finance).await;
    add_payout_account(&mut tab, "Ada Lovelace").await;
    withdraw(&world, &ada, "80").await;

    tab.menu("Today").await;
    tab.send("", "Make batch", &[]).await;
    tab.send("", "Cancel batch", &[]).await;
    assert_eq!(world.select("SELECT status FROM payout_batches").await, "cancelled");
    tab.menu("Payout accounts").await;
    tab.send("", "Show", &[("_party", "ada")]).await;
    tab.send("", "Remove", &[]).await;
    assert_eq!(
        world.select("SELECT hold_reason FROM finance.withdrawals").await,
        "account_removed"
    );
    tab.menu("Deposits").await;
    tab.click("", "Open").await;
    tab.send("", "Reverse", &WHY).await;
    assert_eq!(world.select("SELECT amount FROM finance.debts").await, "80.00");
    world.finish().await;
}

#[tokio::test]
async fn withheld_tax_shows_on_the_today_page_until_its_bank_line_is_booked() {
    let world = World::start().await;
    world.move_to("2099-11-01T12:00:00Z");
    let terms = json!({"term_months": 6, "repayment": "interest_only"});
    let loan = world.loan(terms, json!({}), &["1000"]).await;
    let investor = format!("/v1/parties/{}", loan.investors[0].id);
    let taxed = world.request(reqwest::Method::PATCH, &investor, &world.keys.operator);
    taxed.json(json!({"withholding_rate": "25"})).await.expect(200);
    world.move_to("2099-12-01T12:00:00Z");
    world.pay(&loan, "repayments", "10").await.expect(201);

    let mut tab = today(&world, &world.keys.finance).await;
    let reconcile = async |tab: &mut Tab| {
        world.context.clock.advance(TimeDelta::seconds(1));
        world.post("/v1/reconciliations", &world.keys.finance).await.expect(201);
        tab.menu("Today").await;
    };
    reconcile(&mut tab).await;
    tab.shows(&["2.50", "of withheld tax is not yet paid over"]);
    import(&mut tab, &csv(world.context.today(), &["-2.50,,To the tax office"])).await;
    open_line(&mut tab, "office", "Assign").await;
    tab.send("", "Tax", &WHY).await;
    reconcile(&mut tab).await;
    tab.lacks("of withheld tax");
    world.finish().await;
}
