use chrono::{Days, Months, NaiveDate, TimeDelta, Utc};
use fullbook::finance::reconcile;
use serde_json::json;

use super::{folder, id_of, import, party_id, sample};
use crate::{
    faults::rig::{BINARY, NodeProcess},
    harness::{Receiver, World, eventually, succeed},
};

/// Loans of 1,000.00 at 12% over 3 months, whose first instalment of 340.02 was due some days ago.
/// The files lack a payment of `gap`, and the borrower of `late` has no money.
fn live_book(today: NaiveDate) -> [String; 4] {
    let paid_out_on = today - Days::new(40);
    let due_on = paid_out_on + Months::new(1);
    let parties = "external_id,name,currency,balance\nada,Ada,EUR,0\nbob,Bob,EUR,0\ncy,Cy,EUR,0\nmill,Mill,EUR,9000.00\nforge,Forge,,\n";
    let mut loans =
        "external_id,borrower,title,currency,amount,annual_rate,term_months,paid_out_on,\
        principal_outstanding,servicing_fee\n"
            .to_owned();
    let (mut positions, mut payments) =
        ("loan,investor,amount\n".to_owned(), "loan,paid_on,amount\n".to_owned());
    let paid = [("same", "669.98"), ("more", "670.05"), ("less", "660.00"), ("ended", "0")];
    let unpaid = [("late", ""), ("gap", "900.00")];
    for (loan, outstanding) in paid.into_iter().chain(unpaid) {
        let borrower = if loan == "late" { "forge" } else { "mill" };
        loans +=
            &format!("{loan},{borrower},{loan},EUR,1000,12,3,{paid_out_on},{outstanding},10\n");
        positions += &format!("{loan},ada,500.01\n{loan},bob,299.99\n{loan},cy,200\n");
        if paid.contains(&(loan, outstanding)) {
            payments += &format!("{loan},{due_on},340.02\n");
        }
    }
    [parties.into(), loans, positions, payments]
}

#[tokio::test(flavor = "multi_thread")]
async fn an_imported_book_runs_to_its_last_repayment() {
    let world = World::without_nodes().await;
    succeed(&mut world.command(&["migrate", "--sandbox"])).await;
    let mut node = NodeProcess::prepare(&world, BINARY, None);
    node.command.arg("--webhooks-allow-private");
    node.restart().await;
    let move_to = |to| node.post("/v1/sandbox/clock", &node.keys.operator).json(json!({"to": to}));
    let noon =
        (Utc::now() + TimeDelta::days(2)).date_naive().and_hms_opt(12, 0, 0).unwrap().and_utc();
    move_to(noon).await.expect(200);
    let receiver = Receiver::start(200);
    node.post("/v1/webhooks", &node.keys.operator)
        .json(json!({"url": receiver.url}))
        .await
        .expect(201);

    let report = import(&world, &folder(live_book(noon.date_naive())), &[]).await;
    let differences = report["differences"].as_array().unwrap().iter();
    let differences: Vec<_> =
        differences.map(|it| format!("{} {}", it["loan"], it["difference"])).collect();
    assert_eq!(
        differences,
        [r#""more" "0.07""#, r#""less" "-9.98""#, r#""ended" "-669.98""#, r#""gap" "-100.00""#]
    );
    let in_arrears = report["in_arrears"].as_array().unwrap().iter();
    let in_arrears: Vec<_> =
        in_arrears.map(|it| [&it["loan"], &it["arrears"], &it["collection"]]).collect();
    assert_eq!(
        json!(in_arrears),
        json!([["late", "340.02", "automatic"], ["gap", "340.02", "manual"]])
    );
    let outstanding = "SELECT string_agg(concat_ws(' ', title, status, outstanding), ', ' ORDER BY title) FROM listings,
        LATERAL (SELECT sum(principal - principal_received) FROM investments WHERE listing_id = id) AS v (outstanding)";
    assert_eq!(
        world.select(outstanding).await,
        "ended repaid 0, gap repaying 90000, late repaying 100000, less repaying 66000, more repaying 67005, same repaying 66998"
    );

    // The workers find nothing to do about the past.
    move_to(noon + TimeDelta::days(1)).await.expect(200);
    assert_eq!(world.select("SELECT count(*) FROM events").await, "0");
    assert_eq!(world.select("SELECT string_agg(kind::text, ' ') FROM transfers").await, "deposit");
    succeed(&mut world.command(&["reconcile"])).await;

    let deposit = async |party: &str| {
        let path = format!("/v1/parties/{}/deposits", party_id(&world, party).await);
        let body = json!({"amount": "1100", "currency": "EUR", "reference": party});
        node.post(&path, &node.keys.finance).key(party).json(body).await.expect(201).id()
    };
    let new = deposit("ada").await;
    assert_eq!(receiver.request(1).await.json()["data"]["id"], new);

    let more = id_of(&world, "more").await;
    let statement =
        node.get(&format!("/v1/listings/{more}/statement"), &node.keys.finance).await.expect(200);
    assert_eq!(
        statement.rows("data", "kind balance"),
        ["payout 1000.00", "repayment 669.98", "adjustment 670.05"]
    );
    let paid = statement["data"][1]["repayment_id"].as_str().unwrap();
    let reverse = node.post(&format!("/v1/repayments/{paid}/reverse"), &node.keys.finance);
    reverse.json(json!({"reason": "Bounced"})).await.expect_problem(409, "invalid_state");
    deposit("forge").await;
    let switch = node.post(
        &format!("/v1/listings/{}/collection", id_of(&world, "gap").await),
        &node.keys.operator,
    );
    switch.json(json!({"collection": "automatic"})).await.expect(200);

    move_to(noon + TimeDelta::days(70)).await.expect(200);
    assert_eq!(
        world.select(outstanding).await,
        "ended repaid 0, gap repaid 0, late repaid 0, less repaid 0, more repaid 0, same repaid 0"
    );
    let moved = "SELECT sum(amount) FROM transfers WHERE kind = 'principal'";
    assert_eq!(
        world.select(moved).await,
        (90_000 + 100_000 + 66_000 + 67_005 + 66_998).to_string()
    );
    let same = "SELECT string_agg(r.amount::text, ' ' ORDER BY value_date)
        FROM repayments r JOIN listings l ON l.id = listing_id WHERE title = 'same'";
    assert_eq!(world.select(same).await, "34002 34002 34003");
    succeed(&mut world.command(&["reconcile"])).await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn reconciliation_finds_a_changed_position_of_an_imported_loan() {
    let world = World::without_nodes().await;
    import(&world, &folder(sample()), &[]).await;
    // Each change leaves the loan's sums as they are.
    for (column, kind) in [("principal", "loan"), ("interest_received", "transfers")] {
        let shift = |by: i32| {
            format!(
                "UPDATE investments SET {column} = {column} + CASE WHEN principal > 500000 THEN {by} ELSE -({by}) END
                 WHERE principal > 100000"
            )
        };
        world.execute(&shift(1)).await;
        let report = reconcile::run(&world.context, &world.redis()).await.unwrap();
        assert!(report.breaks.iter().any(|found| json!(found.kind) == kind), "{report}");
        world.execute(&shift(-1)).await;
    }
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_first_statements_opening_balance_is_matched_to_all_opening_deposits_at_once() {
    let world = World::start().await;
    let files = folder(sample().map(|text| text.replace("GBP,20.00", "GBP,0")));
    import(&world, &files, &[]).await;
    // The account held 50.00 of the platform's own, and Zoë pays in just as much as she had.
    let zoe = world
        .select("SELECT payment_reference FROM finance.parties WHERE external_id = 'zoe'")
        .await;
    let (today, statement) = (world.context.today(), files.path().join("statement.csv"));
    let text =
        format!("date,amount,currency,reference,balance\n{today},100.00,EUR,{zoe},5000.50\n");
    std::fs::write(&statement, text).unwrap();
    succeed(world.command(&["statements", "import"]).arg(statement)).await;
    let wallet =
        "SELECT available FROM wallets JOIN parties ON id = party_id WHERE external_id = 'zoe'";
    assert_eq!(world.select(wallet).await, "20000");

    let unmatched =
        async || world.get("/v1/statement-lines?status=unmatched", &world.keys.finance).await;
    let assign = |line: &str, to: &str| {
        let request =
            world.post(&format!("/v1/statement-lines/{line}/assign"), &world.keys.finance);
        request.json(json!({"to": to, "reason": "Moving in"}))
    };
    let opening = unmatched().await.rows("data", "id").remove(0);
    for _ in 0..2 {
        let matched = assign(&opening, "opening_deposits").await.expect(200);
        assert_eq!(matched.fields("status amount credited"), "matched 4850.50 false");
    }
    let rest = unmatched().await;
    assert_eq!(rest.rows("data", "amount"), ["50.00"]);
    let rest = rest.rows("data", "id").remove(0);
    assign(&rest, "opening_deposits").await.expect_invalid("to");
    assign(&rest, "own_funds").await.expect(200);
    let money = "SELECT (deposits_in_transit, difference, surplus) FROM finance.client_money";
    assert_eq!(world.select(money).await, "(0.00,0.00,50.00)");
    succeed(&mut world.command(&["reconcile"])).await;
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_folder_that_is_imported_twice_at_once_is_there_once() {
    let world = World::start().await;
    let files = folder(live_book(world.context.today()));
    let run = async || world.command(&["import"]).arg(files.path()).output().await.unwrap();
    for output in <[_; 2]>::from(tokio::join!(run(), run())) {
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() || errors.contains("Another import is running"),
            "{errors}"
        );
    }
    let counts = "SELECT ((SELECT count(*) FROM loans), (SELECT count(*) FROM deposits))";
    assert_eq!(world.select(counts).await, "(6,1)");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_party_that_is_erased_during_an_import_gets_no_position() {
    let world = World::start().await;
    let body = json!({"name": "Ada", "external_id": "ada"});
    let ada = world.post("/v1/parties", &world.keys.operator).json(body).await.expect(201).id();
    let files = folder([
        "external_id,name,currency,balance\nmill,Mill,EUR,10.00\n",
        "external_id,borrower,title,currency,amount,annual_rate,term_months,paid_out_on\n\
         wheel,mill,A wheel,EUR,1000.00,12,3,2025-03-15\n",
        "loan,investor,amount\nwheel,ada,1000.00\n",
        "loan,paid_on,amount\nwheel,2025-04-15,340.02\n",
    ]);
    // The import stops here, with its positions written.
    let mut lock = world.db().begin().await.unwrap();
    sqlx::query("LOCK imported_loans IN SHARE MODE").execute(&mut *lock).await.unwrap();
    let mut command = world.command(&["import"]);
    command.arg(files.path());
    let erase = async {
        let waits = "EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation = 'imported_loans'::regclass
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))";
        eventually("the import waits", async || {
            (world.select(waits).await == "true").then_some(())
        })
        .await;
        let request = world.post(&format!("/v1/parties/{ada}/erase"), &world.keys.operator);
        request.json(json!({"reason": "Asked"})).await.expect(200);
        lock.rollback().await.unwrap();
    };
    let (output, ()) = tokio::join!(command.output(), erase);
    let output = output.unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && errors.contains(&ada), "{errors}");
    assert_eq!(world.select("SELECT count(*) FROM investments").await, "0");
    world.finish().await;
}

#[tokio::test]
async fn an_imported_position_can_be_sold_on_the_terms_that_its_loan_came_with() {
    let world = World::start().await;
    let today = world.context.today();
    let loans = format!(
        "external_id,borrower,title,currency,amount,annual_rate,term_months,paid_out_on,tradable,seller_fee,max_premium\n\
         a,mill,Tradable,EUR,1000,12,3,{},TRUE,2,5\n",
        today - Days::new(2)
    );
    let parties = "external_id,name,currency,balance\nada,Ada,EUR,0\nmill,Mill,,\n";
    let files = [parties, &loans, "loan,investor,amount\na,ada,1000\n", "loan,paid_on,amount\n"];
    assert_eq!(import(&world, &folder(files), &[]).await["outcome"], "imported");

    let (loan, seller) = (id_of(&world, "Tradable").await, party_id(&world, "ada").await);
    let (seller, buyer) = (world.with_lasting_token(seller), world.buyer("500").await);
    world.offer(&seller, &loan, "100", "6").await.expect_invalid("premium");
    let offer = world.offer(&seller, &loan, "100", "5").await.expect(201);
    world.buy(&buyer, &offer.id(), "100", "106").await.expect(201);
    assert_eq!(world.select("SELECT seller_fee FROM finance.trades").await, "2.10");
    world.finish().await;
}
