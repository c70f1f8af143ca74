use fullbook::loans::portfolios::keep_sums_from;
use serde_json::json;

use super::{faults, folder, import, sample};
use crate::harness::World;

#[track_caller]
fn assert_faults(report: &serde_json::Value, expected: &[&str]) {
    let found = faults(report);
    let agree = found.iter().zip(expected).all(|(found, expected)| found.starts_with(expected));
    assert!(agree && found.len() == expected.len(), "{found:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_dry_run_writes_nothing_and_a_repeat_changes_nothing() {
    let (world, files) = (World::without_nodes().await, folder(sample()));
    let mut checked = import(&world, &files, &["--dry-run"]).await;
    let expected = json!([
        {"currency": "EUR", "balances": "4850.50", "principal_outstanding": "11053.80"},
        {"currency": "GBP", "balances": "20.00", "principal_outstanding": "0.00"},
    ]);
    assert_eq!((&checked["outcome"], &checked["totals"]), (&json!("checked"), &expected));
    assert_eq!(world.select("SELECT count(*) FROM parties").await, "0");

    checked["outcome"] = json!("imported");
    assert_eq!(import(&world, &files, &[]).await, checked);
    assert_eq!(import(&world, &files, &[]).await["outcome"], "already_imported");
    let saved_again = folder(sample().map(|text| text + "\n"));
    let found = faults(&import(&world, &saved_again, &[]).await);
    assert_eq!(found.iter().filter(|fault| fault.contains("in Fullbook already")).count(), 7);
    assert_eq!(world.select("SELECT sum(available) FROM wallets").await, "487050");
    let oven = "SELECT (status, interest_paid, servicing_fees_paid) FROM finance.loans WHERE principal = 1000";
    assert_eq!(world.select(oven).await, "(repaid,20.07,2.01)");

    // A later part names the parties of the first, whose kept sums must follow.
    let [parties, loans, positions, payments] =
        sample().map(|text| text.lines().next().unwrap().to_owned());
    let loans = loans + "\nvan,mill,A van,EUR,50,5,6,2025-05-13,,";
    let part =
        folder([parties, loans, positions + "\nvan,zoe,50", payments + "\nvan,2025-06-13,9"]);
    keep_sums_from(&world.context, 1).await.unwrap();
    assert_eq!(import(&world, &part, &[]).await["outcome"], "imported");
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn files_from_a_european_spreadsheet_give_the_same_book_and_doubts_name_their_flag() {
    let world = World::without_nodes().await;
    let clean = import(&world, &folder(sample()), &["--dry-run"]).await;
    let saved = [
        "Customers\n\nExternal ID;Name;Currency;Balance;Remarks\nada;Ada Lovelace;EUR;1.250,50 €\nada;Ada\u{a0}Lovelace;gbp;20;Moved\n\
         zoe;Müller, Zoë;EUR;100\nbakery;The Corner Bakery;EUR;2.000\n;;;\nmill;Old Mill;EUR;1.500,00\n",
        "external_id;borrower;title;currency;amount;annual_rate;term_months;paid_out_on;principal_outstanding;servicing_fee\n\
         oven;bakery;A second oven;EUR;1.000,00;12,00%;3;15.03.2025;0;10 %\n\
         wheel;mill;A new wheel;EUR;12 000;12;12,00;20.01.25;11.053,80;\n",
        "amount\tloan\tinvestor\n500\toven\tada\n300\toven\tzoe\n200\toven\tada\n9000\twheel\tada\n3000\twheel\tzoe",
        "loan;paid_on;amount\noven;4/15/2025;340,02\noven;6/15/2025;340,03\noven;5/15/2025;340,02\nwheel;2/20/2025;1066,19",
    ];
    let saved = saved
        .map(|text| encoding_rs::WINDOWS_1252.encode(&text.replace('\n', "\r\n")).0.into_owned());
    assert_eq!(import(&world, &folder(saved.clone()), &["--dry-run"]).await, clean);

    let mut unclear = saved;
    unclear[2] = "loan;investor;amount;fee\noven;ada;1.000;\nwheel;zoe;12.000;".into();
    unclear[3] = "loan,paid_on,amount\nwheel,03/02/2025,10".into();
    let unclear = folder(unclear);
    let found = faults(&import(&world, &unclear, &[]).await);
    let flags = ["--ignore-column", "--decimal-mark", "--date-order"];
    assert!(
        found.len() == 3 && found.iter().zip(flags).all(|(it, flag)| it.contains(flag)),
        "{found:#?}"
    );
    let flags = ["--ignore-column=fee", "--date-order=dmy", "--decimal-mark=comma"];
    assert_eq!(import(&world, &unclear, &flags).await["outcome"], "imported");
    assert_eq!(
        world.select("SELECT value_date FROM repayments WHERE kind = 'repayment'").await,
        "2025-02-03"
    );
    assert_eq!(
        world.select("SELECT name FROM parties WHERE external_id = 'zoe'").await,
        "Müller, Zoë"
    );
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn every_fault_is_listed_with_its_file_and_row_and_nothing_is_imported() {
    let world = World::without_nodes().await;
    let [parties, loans, positions, payments] = sample();
    let files = folder([
        parties + "ada,Ada King,EUR,1.00,,\nbob,,XXY,-5.00,robot,\n1.2E+11,Cy,EUR,1.005,,\n",
        loans
            + "oven,bakery,Again,EUR,1.00,1,1,2025-01-01,,\nvan,nobody,A van,EUR,0,x,481,2199-01-01,,101\n\
               cart,mill,A cart,EUR,100.00,5,6,2025-01-31,,\n",
        positions + "cart,ada,99.99\nship,ada,1.00\nvan,eve,1.00\nwheel,mill,1.00\n",
        payments
            + "oven,2025-07-01,1.00\ncart,2025-01-30,1.00\ncart,2025-01-31,100.01\ncart,2199-01-01,1.00\n\
               cart,2025-02-30,1,000.00\n",
    ]);
    let expected = [
        "parties.csv 7 `name` differs from that of this party in row 2",
        "parties.csv 7 an earlier row has this party's balance in EUR",
        "parties.csv 8 `name` is empty",
        "parties.csv 8 `kind`: unknown variant `robot`",
        "parties.csv 8 `currency`: \"XXY\" is not",
        "parties.csv 8 `balance`: \"-5.00\" is below zero",
        "parties.csv 9 `external_id`: a spreadsheet has rounded",
        "parties.csv 9 `balance`: the amount 1.005 has too many decimals",
        "loans.csv 4 `external_id`: \"oven\" is also in row 2",
        "loans.csv 5 `borrower`: \"nobody\" is not in parties.csv",
        "loans.csv 5 `amount`: must be above zero",
        "loans.csv 5 `annual_rate`",
        "loans.csv 5 `term_months` must be from 1 to 480",
        "loans.csv 5 `servicing_fee` must be at most 100",
        "loans.csv 5 `paid_out_on` must not be after today",
        "loans.csv 6 the positions of \"cart\" in positions.csv add up to 99.99, but its `amount` is 100.00",
        "positions.csv 8 `loan`: \"ship\" is not in loans.csv",
        "positions.csv 9 `investor`: \"eve\" is not in parties.csv",
        "positions.csv 10 `investor` must not be the loan's borrower",
        "payments.csv 6 earlier payments have paid the loan off",
        "payments.csv 7 `paid_on` must not be before the loan's `paid_out_on`, 2025-01-31",
        "payments.csv 8 `amount` is 100.01, but 100.00 pays the loan off on 2025-01-31",
        "payments.csv 9 `paid_on` must not be after today",
        "payments.csv 10 it has a value under no column name",
        "payments.csv 10 `paid_on`: \"2025-02-30\" is not a date",
    ];
    assert_faults(&import(&world, &files, &[]).await, &expected);

    let files = folder(sample());
    std::fs::remove_file(files.path().join("parties.csv")).unwrap();
    assert_faults(&import(&world, &files, &[]).await, &["parties.csv null cannot read"]);

    // The last statement of all fails.
    world.execute("ALTER TABLE audit_log ADD CHECK (action <> 'book.import')").await;
    let files = folder(sample());
    assert!(!world.command(&["import"]).arg(files.path()).output().await.unwrap().status.success());
    let rows = "SELECT (SELECT count(*) FROM parties) + (SELECT count(*) FROM book_imports)";
    assert_eq!(world.select(rows).await, "0");
    world.finish().await;
}
