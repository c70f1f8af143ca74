use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::{Party, Receiver, Request, World, eventually};

const IBAN: &str = "NL91ABNA0417164300";

impl World {
    fn erase(&self, party: &Party, reason: &str) -> Request {
        self.post(&format!("/v1/parties/{}/erase", party.id), &self.keys.operator)
            .json(json!({"reason": reason}))
    }

    /// The tables in which some row matches this regular expression, in any letter case.
    pub async fn tables_with(&self, pattern: &str) -> Vec<String> {
        let tables = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
                      WHERE schemaname NOT IN ('pg_catalog', 'information_schema') ORDER BY 1";
        let mut found = Vec::new();
        for table in sqlx::query_scalar::<_, String>(tables).fetch_all(self.db()).await.unwrap() {
            let query = format!("EXISTS (SELECT FROM {table} t WHERE t::text ~* '{pattern}')");
            if self.select(&query).await == "true" {
                found.push(table.replace("public.", ""));
            }
        }
        found
    }

    /// The id of what finance's request created or changed.
    async fn as_finance(&self, path: String, body: Value) -> String {
        let key = crate::harness::random_text();
        let reply = self.post(&path, &self.keys.finance).key(&key).json(body).await;
        assert!(reply.status < 300, "{path}: {}", reply.text);
        reply["id"].as_str().unwrap_or_default().to_owned()
    }

    /// Withdraws all that the party has available, and has it paid.
    async fn empty_wallet(&self, party: &Party, account: &str) -> String {
        let [available, _] = self.wallet(party).await;
        let id = self.withdraw(party, account, &available, "EUR").await.expect(201).id();
        self.as_finance(format!("/v1/withdrawals/{id}/pay"), json!({})).await
    }

    async fn import_line(&self, amount: &str, text: &str) -> String {
        let today = self.context.today();
        let file = format!("date,amount,currency,reference\n{today},{amount},EUR,{text}\n");
        let report = self.post("/v1/statements/import", &self.keys.finance).body(file).await;
        report.expect(200).rows("lines", "outcome").concat()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn erasure_leaves_personal_data_in_no_table_but_the_banks_lines() {
    let world = World::start_with(&["--webhooks-allow-private"]).await;
    let (receiver, operator) = (Receiver::start(200), &world.keys.operator);
    let hook = world.post("/v1/webhooks", operator).json(json!({"url": receiver.url})).await;
    let body = json!({"name": "Zelda Quixley", "external_id": "cust+4711", "metadata": {"mail": "zq@mail.example"}});
    let created = world.create_party(body).key("party").await.expect(201);
    let party = world.with_lasting_token(created.id());
    let path = format!("/v1/parties/{}", party.id);
    world.create_party(json!({"name": "Bystander"})).await.expect(201);
    world.edit_party(&party.id, json!({"name": "Zelda Wyvernby"})).await.expect(200);
    let reason = json!({"reason": "Mrs Wyvernby phoned"});
    for action in ["suspend", "reinstate"] {
        world.post(&format!("{path}/{action}"), operator).json(reason.clone()).await.expect(200);
    }
    let body = json!({"holder": "Z. Quixley", "account_number": IBAN});
    let account = world.as_finance(format!("{path}/payout-accounts"), body).await;

    let line = format!("{} from Quixley", created.string("payment_reference"));
    assert_eq!(world.import_line("500.00", &line).await, "credited");
    let deposit = world.deposit(&party, "7", "EUR").await.expect(201).id();
    world.as_finance(format!("/v1/deposits/{deposit}/reverse"), reason.clone()).await;
    let charge =
        json!({"kind": "charge", "amount": "1", "currency": "EUR", "reason": "Wyvernby's fee"});
    world.as_finance(format!("{path}/corrections"), charge).await;
    let failed = world.withdraw(&party, &account, "5", "EUR").await.expect(201).id();
    world.as_finance(format!("/v1/withdrawals/{failed}/fail"), reason.clone()).await;

    let terms = json!({"title": "Wyvernby's oven", "description": "I am Zelda."});
    let draft = world.draft(&party, terms.clone()).key("draft").await.expect(201).id();
    let declined = world.draft(&party, terms.clone()).await.expect(201).id();
    world.operate(&declined, "submit").await.expect(200);
    world.operate(&declined, "decline").json(reason.clone()).await.expect(200);
    let loan = world.listing_of(&party, terms, json!({"reflection_seconds": 0})).await;
    world.bid(&world.investor("1000").await, &loan, "1000").await.expect(201);
    world.operate(&loan, "disburse").json(reason.clone()).await.expect(200);
    let longer = json!({"term_months": 24, "reason": "Wyvernby asked"});
    world.operate(&loan, "reschedule").json(longer).await.expect(200);
    world.operate(&loan, "write-off").json(reason).await.expect(200);
    let owed = world.get(&format!("/v1/listings/{loan}/loan"), operator).await.string("owed");
    world.as_finance(format!("/v1/listings/{loan}/recoveries"), json!({"amount": owed})).await;
    world.empty_wallet(&party, &account).await;

    assert_eq!(
        world.tables_with("wyvernby").await.join(" "),
        "audit_log corrections deposit_reversals events listing_details listings loan_entries loans parties withdrawals"
    );
    let books = "SELECT md5(string_agg(t::text, '' ORDER BY id)) FROM transfers t";
    let (books_before, keys) = (world.select(books).await, "SELECT count(*) FROM idempotency_keys");
    assert_eq!(world.select(keys).await, "3");

    let reason = "ZELDA WYVERNBY (cust+4711, zq@mail.example) asked in ticket 12";
    for _ in 0..2 {
        let erased = world.erase(&party, reason).await.expect(200);
        assert_eq!(erased.fields("name external_id metadata"), "[erased] null {}");
    }
    for value in ["zelda", "wyvernby", "cust.4711", "zq@mail", IBAN] {
        assert_eq!(world.tables_with(value).await, [""; 0], "{value}");
    }
    assert_eq!(world.tables_with("quixley").await, ["statement_lines"]);
    assert_eq!(world.tables_with("bystander").await, ["events", "parties"]);
    assert_eq!([world.select(books).await, world.select(keys).await], [books_before, "0".into()]);
    let logged = "SELECT reason FROM audit_log WHERE action = 'party.erase'";
    assert_eq!(world.select(logged).await, "[erased] ([erased], [erased]) asked in ticket 12");
    assert_eq!(world.show_listing(&draft).await.fields("status title"), "cancelled [erased]");

    let event = world.get("/v1/events", operator).await["data"][0].clone();
    assert_eq!(event["data"]["id"], party.id);
    let replay = format!("/v1/webhooks/{}/replay", hook.id());
    eventually("the event is sent again without the name", async || {
        world.post(&replay, operator).json(json!({"event_id": event["id"]})).await;
        let mut bodies = receiver.received().into_iter().map(|request| request.json());
        bodies.find(|body| body["id"] == event["id"] && body["data"]["name"] == "[erased]")
    })
    .await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_party_with_open_business_is_not_erased() {
    let world = World::start().await;
    let refused = async |party: &Party, what: &str| {
        let problem = world.erase(party, "Asked").await.expect_problem(409, "invalid_state");
        assert_eq!(problem["detail"], format!("The party cannot be erased while it has {what}."));
    };
    let party = world.party().await;
    let deposit = world.deposit(&party, "10", "EUR").await.expect(201).id();
    refused(&party, "money in a wallet").await;
    let account = world.payout_account(&party).await;
    let withdrawal = world.withdraw(&party, &account, "10", "EUR").await.expect(201).id();
    refused(&party, "a withdrawal that waits to be paid").await;
    world.as_finance(format!("/v1/withdrawals/{withdrawal}/pay"), json!({})).await;
    world
        .as_finance(format!("/v1/deposits/{deposit}/reverse"), json!({"reason": "Recalled"}))
        .await;
    refused(&party, "a debt").await;

    let loan = world.with_bids(json!({}), json!({"reflection_seconds": 0}), &["1000"]).await;
    refused(&loan.investors[0], "a bid that holds money").await;
    refused(&loan.borrower, "a listing that takes bids or waits to be disbursed").await;
    world.operate(&loan.id, "disburse").await.expect(200);
    world.empty_wallet(&loan.borrower, &world.payout_account(&loan.borrower).await).await;
    for _ in ["repaying", "written off"] {
        refused(&loan.investors[0], "a position in a loan that is not repaid").await;
        refused(&loan.borrower, "a loan that is not repaid").await;
        world.operate(&loan.id, "write-off").json(json!({"reason": "Gone"})).await.expect(200);
    }
    assert_eq!(world.select("SELECT count(erased_at) FROM parties").await, "0");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_erased_party_can_do_and_receive_nothing() {
    let world = World::start().await;
    let (party, listing) = (world.party().await, world.listing(json!({})).await);
    let (path, keys) = (format!("/v1/parties/{}", party.id), &world.keys);
    let deposit = world.deposit(&party, "10", "EUR").await.expect(201).id();
    let account = world.payout_account(&party).await;
    let withdrawal = world.empty_wallet(&party, &account).await;
    let reference = world.erase(&party, "Asked").await.expect(200).string("payment_reference");

    let new_account = json!({"holder": "Ada", "account_number": IBAN});
    for request in [
        world.post(&format!("{path}/tokens"), &keys.signin),
        world.edit_party(&party.id, json!({"name": "Ada"})),
        world.post(&format!("{path}/suspend"), &keys.operator),
        world.post(&format!("{path}/payout-accounts"), &keys.finance).json(new_account),
        world.deposit(&party, "5", "EUR"),
        world.deposit(&party, "5", "USD"),
        world
            .post(&format!("/v1/deposits/{deposit}/reverse"), &keys.finance)
            .json(json!({"reason": "Recalled"})),
        world.draft(&party, json!({})),
        world.bid(&party, &listing, "5"),
        world.withdraw(&party, &account, "5", "EUR"),
    ] {
        request.await.expect_problem(409, "party_erased");
    }
    for path in ["/v1/me", &path, &format!("{path}/statement")] {
        world.get(path, &party.token).await.expect_problem(401, "unauthenticated");
    }

    // What happened before the erasure is still confirmed. New money waits for finance.
    assert_eq!(world.import_line("10.00", &reference).await, "matched");
    assert_eq!(world.import_line("-10.00", &withdrawal).await, "matched");
    assert_eq!(world.import_line("25.00", &reference).await, "unmatched");
    let lines = world.get("/v1/statement-lines?status=unmatched", &keys.finance).await;
    assert!(lines.rows("data", "note")[0].contains("erased"), "{}", lines.text);
    let assign = format!("/v1/statement-lines/{}/assign", lines.rows("data", "id")[0]);
    let to_party = json!({"to": {"party": party.id}, "reason": "Theirs"});
    world.post(&assign, &keys.finance).json(to_party).await.expect_problem(409, "party_erased");
    assert_eq!(world.wallet(&party).await, ["0.00", "0.00"]);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn an_erased_investor_does_not_keep_a_borrowers_deposit_from_being_reversed() {
    let world = World::start().await;
    world.move_to("2099-03-01T12:00:00Z");
    let loan = world.loan(json!({}), json!({}), &["500", "500"]).await;
    let (leaver, other) = (&loan.investors[0], &loan.investors[1]);
    world.empty_wallet(&loan.borrower, &world.payout_account(&loan.borrower).await).await;
    let deposit = world.deposit(&loan.borrower, "600", "EUR").await.expect(201).id();
    world.pay(&loan, "repayments", "200").await.expect(201);
    world.transfer_position(&loan.id, [leaver, other], json!({})).await.expect(201);
    world.empty_wallet(leaver, &world.payout_account(leaver).await).await;
    world.erase(leaver, "Asked").await.expect(200);
    world.pay(&loan, "repayments", "400").await.expect(201);

    let recall = world.post(&format!("/v1/deposits/{deposit}/reverse"), &world.keys.finance);
    let reversal = recall.json(json!({"reason": "Recalled"})).await.expect(200);
    assert_eq!(reversal.fields("from_wallet as_debt"), "400.00 200.00");
    assert_eq!(world.wallet(other).await, ["100.00", "0.00"]);
    world.finish().await;
}

impl World {
    /// A repaid loan's last repayment, and an investor with an empty wallet who had no share of it.
    async fn last_cent_and_leaver(&self) -> (String, Party) {
        let loan = self.loan(json!({}), json!({}), &["500", "500"]).await;
        self.pay(&loan, "repayments", "999.99").await.expect(201);
        let before = self.available(&loan.investors).await;
        let last_cent = self.pay(&loan, "payoff", "0.01").await.expect(201).id();
        let after = self.available(&loan.investors).await;
        let leaver = loan.investors[usize::from(before[0] != after[0])].clone();
        self.empty_wallet(&leaver, &self.payout_account(&leaver).await).await;
        (last_cent, leaver)
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repaid_loan_is_not_reopened_once_one_of_its_investors_is_erased() {
    let world = World::start().await;
    world.move_to("2099-03-01T12:00:00Z");
    let (last_cent, leaver) = world.last_cent_and_leaver().await;
    world.erase(&leaver, "Asked").await.expect(200);
    world.reverse_repayment(&last_cent).await.expect_problem(409, "party_erased");
    assert_eq!(world.select("SELECT status FROM finance.listings").await, "repaid");

    for _ in 0..4 {
        let (last_cent, leaver) = world.last_cent_and_leaver().await;
        let both =
            Request::all([world.erase(&leaver, "Asked"), world.reverse_repayment(&last_cent)])
                .await;
        assert_eq!(both.iter().filter(|reply| reply.status == 200).count(), 1, "{both:?}");
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn of_an_erasure_and_a_deposit_at_once_only_one_happens() {
    let world = World::start().await;
    for _ in 0..10 {
        let party = world.party().await;
        let both =
            Request::all([world.erase(&party, "Asked"), world.deposit(&party, "5", "EUR")]).await;
        assert_eq!(both.iter().filter(|reply| reply.status < 300).count(), 1, "{both:?}");
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn erasing_can_change_nothing_of_the_audit_log_but_blank_a_reason() {
    let world = World::without_nodes().await;
    for change in ["reason = 'Another'", "reason = '[erased]', actor = 'Another'"] {
        let sql = format!("SET LOCAL fullbook.erasing_party = 'on'; UPDATE audit_log SET {change}");
        let refused = sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(world.db()).await;
        assert!(refused.unwrap_err().to_string().contains("append-only"));
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn erasure_reaches_what_release_0_1_0_wrote() {
    let mut world = World::upgraded().await;
    world.add_node(&[]).await;
    let listings = world.get("/v1/listings?limit=500", &world.keys.operator).await.expect(200);
    for row in listings.rows("data", "id status currency borrower_id") {
        let (id, status, currency, borrower) = row.split(' ').collect_tuple().unwrap();
        let (figure, route) = match status {
            "scheduled" | "open" | "funded" => {
                world.operate(id, "cancel").await.expect(200);
                continue;
            }
            "repaying" => (("payoff", "amount"), "repayments"),
            "written_off" => (("loan", "owed"), "recoveries"),
            _ => continue,
        };
        let owed = world.get(&format!("/v1/listings/{id}/{}", figure.0), &world.keys.finance).await;
        let (amount, borrower) = (owed.string(figure.1), world.with_lasting_token(borrower.into()));
        world.deposit(&borrower, &amount, currency).await.expect(201);
        world.as_finance(format!("/v1/listings/{id}/{route}"), json!({"amount": amount})).await;
    }
    let ben = world.party_named("Ben").await;
    let waiting = "SELECT id FROM finance.withdrawals WHERE status = 'requested'";
    world
        .as_finance(format!("/v1/withdrawals/{}/pay", world.select(waiting).await), json!({}))
        .await;
    let account = world.select("SELECT finance.long_id('acc', id) FROM payout_accounts").await;
    let wallets = world.get(&format!("/v1/parties/{}/wallets", ben.id), &ben.token).await;
    for row in wallets.rows("data", "available currency") {
        let (amount, currency) = row.split_once(' ').unwrap();
        let id = world.withdraw(&ben, &account, amount, currency).await.expect(201).id();
        world.as_finance(format!("/v1/withdrawals/{id}/pay"), json!({})).await;
    }
    world.edit_party(&ben.id, json!({"metadata": {"pet": "Wyvern"}})).await.expect(200);

    // His name and external id, his metadata, his account and its holder, and why a withdrawal failed.
    let personal =
        [r"\mben\M", "wyvern", "DE89370400440532013000", r#""A party""#, "The account is closed"];
    for value in personal {
        assert!(world.tables_with(value).await.contains(&"events".into()), "{value}");
    }
    let last_event = world.select("SELECT max(id) FROM events").await;
    let others = format!(
        "SELECT md5(string_agg(data::text, '' ORDER BY id)) FROM events
         WHERE id <= {last_event} AND data::text NOT LIKE '%{}%'",
        ben.id
    );
    let before = world.select(&others).await;
    world.erase(&ben, "Ben asked").await.expect(200);
    for value in personal {
        let left = world.tables_with(value).await;
        assert!(left.iter().all(|table| table == "statement_lines"), "{value}: {left:?}");
    }
    assert_eq!(world.select(&others).await, before);
    world.finish().await;
}
