//! Is all client money there? Each answer comes from the `fullbook reconcile` binary.

use chrono::{Days, TimeDelta};
use fullbook::finance::reconcile::runs;
use serde_json::{Value, json};

use super::mt940;
use crate::harness::{Party, Request, World};

impl World {
    async fn reconciliation(&self, flags: &[&str]) -> Value {
        let output = self.command(&["reconcile", "--json"]).args(flags).output().await.unwrap();
        let report: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(i32::from(report["break_count"] != 0)), "{report}");
        report
    }

    /// The kind, subject and difference of each break.
    async fn breaks(&self) -> Vec<String> {
        let report = self.reconciliation(&[]).await;
        let breaks = report["breaks"].as_array().unwrap().iter();
        let words = |found: &Value| {
            ["kind", "subject", "difference"].map(|name| found[name].as_str().unwrap()).join(" ")
        };
        breaks.map(words).collect()
    }

    async fn assert_clean(&self) {
        assert_eq!(self.breaks().await, [""; 0]);
    }

    /// Imports a statement that goes on from the last one, dated `days` from today.
    async fn statement_in(&self, days: u64, lines: &[(i64, &str)]) {
        let number = self.select("SELECT count(*) + 1 FROM statements").await;
        let opening =
            self.select("SELECT coalesce(sum(amount), 0)::int8 / 100 FROM statement_lines").await;
        let day = (self.context.today() + Days::new(days)).format("%y%m%d").to_string();
        self.import(mt940(number.parse().unwrap(), &day, opening.parse().unwrap(), lines)).await;
    }

    async fn top_up(&self, amount: i64) {
        self.statement_in(0, &[(amount, "From the platform")]).await;
        let lines = self.unmatched().await;
        let line = lines.iter().find(|line| line["amount"] == format!("{amount}.00")).unwrap();
        self.assign(line, json!("own_funds")).await.expect(200);
    }

    fn correction(&self, party: &Party, kind: &str, amount: &str) -> Request {
        let body = json!({"kind": kind, "amount": amount, "currency": "EUR", "reason": "Agreed"});
        self.finance_post(&format!("/v1/parties/{}/corrections", party.id), body)
            .key(&rand::random::<u64>().to_string())
    }

    async fn reverse(&self, deposit: &str) {
        let path = format!("/v1/deposits/{deposit}/reverse");
        self.finance_post(&path, json!({"reason": "Bounced"})).await.expect(200);
    }

    async fn mark_paid(&self, withdrawal: &str) {
        self.finance_post(&format!("/v1/withdrawals/{withdrawal}/pay"), json!({}))
            .await
            .expect(200);
    }

    /// A party whose deposit of 200 was withdrawn, and then bounced.
    async fn debtor(&self) -> Party {
        let party = self.party().await;
        let deposit = self.deposit(&party, "200", "EUR").await.expect(201).id();
        self.mark_paid(&self.withdrawal(&party, "200").await).await;
        self.reverse(&deposit).await;
        party
    }

    async fn available_and_debt(&self, party: &Party) -> [Value; 2] {
        let balances = self.finance_get(&format!("/v1/parties/{}/balances", party.id)).await;
        ["available", "debt"].map(|name| balances["wallets"][0][name].clone())
    }

    async fn rebuild_wallet(&self, party: &Party) -> Result<(), String> {
        let mut command = self.command(&["rebuild-wallet", &party.id, "EUR", "--reason=Edited"]);
        let output = command.output().await.unwrap();
        output.status.success().then_some(()).ok_or(String::from_utf8(output.stderr).unwrap())
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_debt_is_a_shortfall_until_it_is_paid_or_topped_up() {
    let world = World::start().await;
    let debtor = world.debtor().await;
    assert_eq!(world.breaks().await, ["shortfall EUR -200.00"]);
    world.deposit(&debtor, "200", "EUR").await.expect(201);
    world.assert_clean().await;

    // Forgiving a debt brings no money back, and neither does a receipt that may be a client's.
    let debtor = world.debtor().await;
    world.correction(&debtor, "debt_write_off", "200").await.expect(201);
    world.statement_in(0, &[(500, "Whose?")]).await;
    assert_eq!(world.breaks().await, ["shortfall EUR -200.00"]);
    world.top_up(200).await;
    world.assert_clean().await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn money_that_left_the_bank_is_a_shortfall_unless_it_was_a_payout_or_the_platforms_own() {
    let world = World::start().await;
    let party = world.party().await;
    let reference = world.reference_of(&party).await;
    world.statement_in(0, &[(1000, &reference)]).await;
    let withdrawal = world.withdrawal(&party, "150").await;
    world.statement_in(0, &[(-150, "No reference"), (-30, "Bank charge")]).await;
    assert_eq!(world.breaks().await, ["shortfall EUR -180.00"]);

    for line in world.unmatched().await {
        let is_payout = line["amount"] == "-150.00";
        let to = if is_payout { json!({"withdrawals": [withdrawal]}) } else { json!("own_funds") };
        world.assign(&line, to).await.expect(200);
    }
    assert_eq!(world.breaks().await, ["shortfall EUR -30.00"]);
    world.top_up(30).await;
    world.assert_clean().await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_correction_spends_only_the_platforms_own_money() {
    let world = World::start().await;
    let party = world.investor("100000").await;
    world.top_up(1387).await;
    let refusal =
        world.correction(&party, "credit", "90000").await.expect_problem(409, "invalid_state");
    assert!(refusal.string("detail").contains("1387.00 EUR"), "{}", refusal.body);

    let mut parties = Vec::new();
    for _ in 0..6 {
        parties.push(world.party().await);
    }
    let replies =
        Request::all(parties.iter().map(|party| world.correction(party, "credit", "900"))).await;
    let (posted, refused): (Vec<_>, Vec<_>) =
        replies.into_iter().partition(|reply| reply.status == 201);
    assert_eq!(posted.len(), 1);
    assert!(refused.iter().all(|reply| reply.string("detail").contains("487.00 EUR")));
    let log = world.finance_get(&format!("/v1/audit-log?subject={}", posted[0].id())).await;
    assert_eq!(
        ["party_id", "amount", "currency", "reference", "reason"].map(|name| &log["data"][0][name]),
        [&posted[0].string("party_id"), "900.00", "EUR", "credit", "Agreed"]
    );

    // Of the 487 that are left, 200 stand in for a debt. A credit that only pays the debt spends nothing.
    let debtor = world.debtor().await;
    world.correction(&debtor, "credit", "487.01").await.expect_problem(409, "invalid_state");
    world.correction(&debtor, "credit", "487").await.expect(201);
    world.correction(&party, "credit", "0.01").await.expect_problem(409, "invalid_state");
    world.assert_clean().await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_correction_cannot_spend_what_has_left_the_bank_unexplained() {
    let world = World::start().await;
    let party = world.party().await;
    world.import(mt940(1, "260301", 0, &[(500, "From the platform")])).await;
    world.assign(&world.unmatched().await[0], json!("own_funds")).await.expect(200);
    // 100 left on a statement that is missing at first, and 30 on a line that is unmatched.
    let statements =
        [mt940(3, "260303", 400, &[(-30, "a"), (7, "b")]), mt940(2, "260302", 500, &[(-100, "c")])];
    for statement in statements {
        world.import(statement).await;
        let refusal = world.correction(&party, "credit", "370.01").await.expect(409);
        assert!(refusal.string("detail").contains(" 370.00 EUR"), "{}", refusal.body);
        assert_eq!(world.select("SELECT surplus FROM finance.client_money").await, "370.00");
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn what_was_booked_by_hand_and_never_reaches_a_statement_is_a_break() {
    let world = World::start_at_noon().await;
    // MT940 has two digits for the year.
    world.context.clock.advance(TimeDelta::days(-60 * 365));
    let party = world.party().await;
    let mut deposits = Vec::new();
    for amount in ["70", "500"] {
        deposits.push(world.deposit(&party, amount, "EUR").await.expect(201).id());
    }
    let withdrawal = world.withdrawal(&party, "20").await;
    world.statement_in(7, &[(1, "a")]).await;
    world.assert_clean().await;

    world.statement_in(8, &[(500, "No reference")]).await;
    let mut expected = [("70", &deposits[0]), ("500", &deposits[1])]
        .map(|(amount, id)| format!("in_transit {id} -{amount}.00"));
    expected.sort();
    let mut found = world.breaks().await;
    found.sort();
    assert_eq!(found, expected);
    assert_eq!(world.reconciliation(&["--in-transit-days=8"]).await["clean"], true);

    let line = world.unmatched().await.into_iter().find(|line| line["amount"] == "500.00").unwrap();
    world.assign(&line, json!({"deposits": [deposits[1]]})).await.expect(200);
    world.reverse(&deposits[0]).await;
    // The days of a withdrawal count from when it is marked as paid.
    world.context.clock.advance(TimeDelta::days(8));
    world.mark_paid(&withdrawal).await;
    world.assert_clean().await;
    world.statement_in(8, &[(2, "b")]).await;
    assert_eq!(world.breaks().await, [format!("in_transit {withdrawal} 20.00")]);
    world.statement_in(9, &[(-20, &withdrawal)]).await;
    world.assert_clean().await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_run_says_so_when_no_recent_bank_balance_backs_it() {
    let world = World::start().await;
    let warnings = async || world.reconciliation(&[]).await["warnings"].to_string();
    world.investor("100").await;
    let text =
        String::from_utf8(world.command(&["reconcile"]).output().await.unwrap().stdout).unwrap();
    assert!(text.contains("No bank statement backs the EUR figures,"), "{text}");

    world.import(mt940(1, "200302", 0, &[(5, "a")])).await;
    assert!(warnings().await.contains("backs the EUR figures after 2020-03-02"));
    world.statement_in(0, &[(6, "b")]).await;
    assert_eq!(warnings().await, "[]");
    world.import("date,amount,currency,reference\n2026-03-13,9,USD,c").await;
    assert!(warnings().await.contains("in USD give no balance"));
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn money_that_is_owed_cannot_be_bid() {
    // Without a worker, only the deposit's own transaction can pay the debt.
    let mut world = World::start_with(&["--role=api"]).await;
    let (debtor, listing) = (world.debtor().await, world.listing(json!({})).await);
    world.deposit(&debtor, "200", "EUR").await.expect(201);
    assert_eq!(world.available_and_debt(&debtor).await, ["0.00", "0.00"]);
    world.add_node(&["--role=worker"]).await;
    world.bid(&debtor, &listing, "200").await.expect_problem(422, "insufficient_funds");
    world.assert_clean().await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_payout_and_a_share_of_a_repayment_pay_a_debt_too() {
    let world = World::start().await;
    let (borrower, investor) = (world.debtor().await, world.party().await);
    let deposit = world.deposit(&investor, "1000", "EUR").await.expect(201).id();
    let loan = world.listing_of(&borrower, json!({}), json!({"reflection_seconds": 0})).await;
    world.bid(&investor, &loan, "1000").await.expect(201);
    world.reverse(&deposit).await;

    world.post(&format!("/v1/listings/{loan}/disburse"), &world.keys.operator).await.expect(200);
    assert_eq!(world.available_and_debt(&borrower).await, ["800.00", "0.00"]);
    let repayment = world.post(&format!("/v1/listings/{loan}/repayments"), &borrower.token);
    repayment.key("1").json(json!({"amount": "100"})).await.expect(201);
    assert_eq!(world.available_and_debt(&investor).await, ["0.00", "900.00"]);
    let collected = "SELECT string_agg(data->>'amount', ' ' ORDER BY id) FROM events WHERE kind = 'debt.collected'";
    assert_eq!(world.select(collected).await, "200.00 100.00");
    assert_eq!(world.breaks().await, ["shortfall EUR -900.00"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wallet_that_was_changed_by_hand_is_rebuilt_though_money_has_moved_since() {
    let world = World::start().await;
    let (party, listing) = (world.investor("100").await, world.listing(json!({})).await);
    world.execute("UPDATE wallets SET available = available + 5000").await;
    world.deposit(&party, "10", "EUR").await.expect(201);
    let report = world.reconciliation(&[]).await;
    assert!(
        report["breaks"][0]["what_to_do"].as_str().unwrap().contains("fullbook rebuild-wallet")
    );
    world.rebuild_wallet(&party).await.unwrap();
    world.assert_clean().await;
    assert_eq!(world.available_and_debt(&party).await, ["110.00", "0.00"]);
    let logged = "SELECT (amount, reason) FROM finance.audit_log WHERE action = 'wallet.rebuild'";
    assert_eq!(world.select(logged).await, "(-50.00,Edited)");

    // What was spent of money that never came is owed.
    world.execute("UPDATE wallets SET available = available + 5000").await;
    let bid = world.bid(&party, &listing, "140").await.expect(201).id();
    world.rebuild_wallet(&party).await.unwrap();
    assert_eq!(world.available_and_debt(&party).await, ["0.00", "30.00"]);
    assert_eq!(world.breaks().await, ["shortfall EUR -30.00"]);

    // A debt that was deleted is paid out of what has come in since.
    world.execute("UPDATE wallets SET debt = 0").await;
    world.cancel_bid(&party, &bid).await.expect(200);
    world.rebuild_wallet(&party).await.unwrap();
    assert_eq!(world.available_and_debt(&party).await, ["110.00", "0.00"]);
    world.assert_clean().await;

    // A transfer that may be wrong is not taken over into the wallet.
    let change_deposits = async |by: i64| {
        let update = format!("UPDATE transfers SET amount = amount + {by} WHERE kind = 'deposit'");
        world.execute(&format!("SET LOCAL session_replication_role = replica; {update}")).await;
    };
    change_deposits(1).await;
    assert!(world.rebuild_wallet(&party).await.unwrap_err().contains("`transfers` break"));
    change_deposits(-1).await;
    for column in ["available_after", "amount"] {
        let update = sqlx::AssertSqlSafe(format!("UPDATE transfers SET {column} = 1"));
        let refusal = sqlx::query(update).execute(world.db()).await.unwrap_err();
        assert!(refusal.to_string().contains("append-only"));
    }
    // The totals may have been counted while the transfers were changed.
    world.execute(RECOUNT).await;
    world.finish().await;
}

/// The advice of a `day_totals` break.
const RECOUNT: &str = "UPDATE totals_mark SET last_transfer_id = 0; DELETE FROM daily_totals";

#[tokio::test(flavor = "multi_thread")]
async fn wrong_daily_totals_are_counted_again() {
    let world = World::start().await;
    world.investor("100").await;
    world.execute("INSERT INTO daily_totals VALUES ('2020-01-01', 'EUR', 'bank', 'fees', 1)").await;
    let report = world.reconciliation(&[]).await;
    assert!(report["breaks"][0]["what_to_do"].as_str().unwrap().contains(RECOUNT), "{report}");
    world.execute(RECOUNT).await;
    world.assert_clean().await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_upgrade_pays_a_debt_out_of_what_its_wallet_has_available() {
    // The released books' debtor owes 50. It has received 30, which no worker has collected yet.
    let world = World::upgraded_after(
        "WITH wallet AS (
             UPDATE wallets SET available = 3000 WHERE party_id IN (SELECT party_id FROM debts) RETURNING *
         ), deposit AS (
             INSERT INTO deposits SELECT gen_random_uuid(), party_id, currency, available, 'Late', '2026-06-15 09:00Z'
             FROM wallet RETURNING *
         )
         INSERT INTO transfers (posted_at, amount, party_id, available_after, held_after, kind, debit, credit, currency, source_id)
         SELECT created_at, amount, party_id, available, held, 'deposit', 'bank', 'available', currency, id
         FROM deposit JOIN wallet USING (party_id, currency)",
    )
    .await;
    let wallet = "SELECT (available, amount) FROM finance.wallets JOIN finance.debts USING (party_id, currency)";
    assert_eq!(world.select(wallet).await, "(0.00,20.00)");
    let event = "SELECT (data->>'amount', data->>'still_owed') FROM events WHERE kind = 'debt.collected' ORDER BY id DESC LIMIT 1";
    assert_eq!(world.select(event).await, "(30.00,20.00)");

    // A run that the release kept still opens, without the figures that it lacked.
    let run = world.select("SELECT max(id) FROM finance.reconciliations").await;
    let report = runs::get(&world.context, run.parse().unwrap()).await.unwrap();
    assert_eq!(
        (report.client_money[0].debts.as_str(), &report.client_money[0].surplus),
        ("50.00", &None)
    );
    world.finish().await;
}
