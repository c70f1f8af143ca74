use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

const MT940: &str = "\
{1:F01BANKDEFFXXXX0000000000}{2:I940BANKDEFFXXXXN}{4:
:20:STARTUMS
:25:10020030/1234567
:28C:00017/001
:60F:C261230EUR1000,00
:61:2612311231CR250,NTRFNONREF//B-1
:86:166?00GUTSCHRIFT?20EREF+77?21SVWZ+Für mein Por?22temonnaie?32Zoë Müller
:61:2612310102RC100,5NTRFNONREF
:86:Returned
by the payer's bank
:61:270102RD0,50NCHGFee back
:62F:C270102EUR1150,00
-}";

fn camt(entries: &str, closing: &str) -> String {
    let balance = |kind, amount| {
        format!(
            r#"<Bal><Tp><CdOrPrtry><Cd>{kind}</Cd></CdOrPrtry></Tp><Amt Ccy="EUR">{amount}</Amt><CdtDbtInd>CRDT</CdtDbtInd><Dt><Dt>2026-03-13</Dt></Dt></Bal>"#
        )
    };
    format!(
        r#"<?xml version="1.0"?><Document xmlns="urn:iso:std:iso:20022:tech:xsd:camt.053.001.08"><BkToCstmrStmt><GrpHdr><MsgId>1</MsgId></GrpHdr>
        <Stmt><Id>7</Id><Acct><Id><IBAN>DE02100200300001234567</IBAN></Id></Acct>{}{}{entries}</Stmt></BkToCstmrStmt></Document>"#,
        balance("OPBD", "10"),
        balance("CLBD", closing),
    )
}

fn entry(amount: &str, direction: &str, status: &str, payments: &[(&str, &str)]) -> String {
    let payments = payments.iter().map(|(amount, text)| format!(r#"<TxDtls><Amt Ccy="EUR">{amount}</Amt><RmtInf><Ustrd>{text}</Ustrd></RmtInf></TxDtls>"#)).join("");
    format!(
        r#"<Ntry><Amt Ccy="EUR">{amount}</Amt><CdtDbtInd>{direction}</CdtDbtInd><Sts>{status}</Sts>
        <BookgDt><DtTm>2026-03-13T23:30:00+01:00</DtTm></BookgDt><NtryDtls>{payments}</NtryDtls></Ntry>"#
    )
}

fn lines_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<String> {
    let file = read(bytes.as_ref(), options).unwrap();
    file.lines()
        .map(|(currency, line)| {
            format!(
                "{} {} {} {}",
                line.booked_on,
                currency.to_major(line.amount),
                currency.code(),
                line.reference
            )
        })
        .collect()
}

fn lines(bytes: impl AsRef<[u8]>) -> Vec<String> {
    lines_with(bytes, &ReadOptions::default())
}

#[track_caller]
fn assert_refused(text: &str, causes: &[&str]) {
    let refusal = read(text.as_bytes(), &ReadOptions::default()).expect_err(text).0;
    assert!(causes.iter().all(|cause| refusal.contains(cause)), "{text}\n=> {refusal}");
}

#[test]
fn mt940_reversals_turn_the_sign_and_booking_dates_cross_new_year() {
    assert_eq!(
        lines(MT940),
        [
            "2026-12-31 250.00 EUR Für mein Portemonnaie",
            "2027-01-02 -100.50 EUR Returned by the payer's bank",
            "2027-01-02 0.50 EUR Fee back"
        ]
    );
}

#[test]
fn mt940_text_is_rejoined_where_the_bank_cut_it() {
    let cut = format!("{}AB\nCD", "x".repeat(63));
    assert!(lines(MT940.replace("Returned", &cut))[1].contains("xABCD by"));
    let dutch = "/NAME/A PAYER/REMI/USTD//my wal\nlet/EREF/1";
    assert!(lines(MT940.replace("Returned", dutch))[1].ends_with("EUR my wallet"));
}

#[test]
fn the_pages_of_a_statement_are_one_statement() {
    let whole = read(MT940.as_bytes(), &ReadOptions::default()).unwrap().statements;
    for header in ["", "-\n:20:STARTUMS\n:25:10020030/1234567\n:28C:00017/002\n"] {
        let turn = format!(":62M:C261231EUR1250,\n{header}:60M:C261231EUR1250,\n:61:2612310102");
        let paged =
            read(MT940.replace(":61:2612310102", &turn).as_bytes(), &ReadOptions::default())
                .unwrap()
                .statements;
        assert_eq!(
            (paged.len(), paged[0].balances, paged[0].lines.len()),
            (1, whole[0].balances, 3)
        );
    }
}

#[test]
fn a_statement_that_does_not_add_up_is_refused_with_the_difference() {
    assert_refused(
        &MT940.replace("EUR1150,00", "EUR1150,07"),
        &["00017/001", "difference of 0.07 EUR"],
    );
    assert_refused(&camt(&entry("5", "CRDT", "BOOK", &[]), "16"), &["difference of 1.00 EUR"]);
    let head = "date,amount,currency,reference";
    assert_refused(
        &format!("{head}\n,10,,Opening balance\n2026-03-13,5,EUR,a\n,17,,Closing balance"),
        &["difference of 2.00"],
    );
    assert_refused(
        &format!("{head}\n2026-03-13,5,EUR,a\nTotal,8,,"),
        &["line 3", "difference of 3.00"],
    );
    assert_refused(
        &format!("{head},balance\n2026-03-13,5,EUR,a,5\n2026-03-14,5,EUR,b,14"),
        &["line 3", "difference of 4.00"],
    );
}

#[test]
fn a_file_that_was_cut_short_is_refused() {
    assert_refused(MT940.split(":62F:").next().unwrap(), &["line 2", "no closing balance"]);
    assert_refused(camt("", "10").split("</Stmt>").next().unwrap(), &["not a whole camt.053"]);
    assert_refused("date,currency,amount,reference\n2026-03-13,EUR,12", &["line 2", "cut short"]);
    assert_refused(" \n", &["empty"]);
}

#[test]
fn camt_batches_are_split_and_pending_entries_left_out() {
    let entries = [
        entry("30", "CRDT", "<Cd>BOOK</Cd>", &[("10", "Tom &amp; Jo"), ("20.00", "b")]),
        entry("99", "CRDT", "<Cd>PDNG</Cd>", &[]),
        entry("7", "DBIT", "BOOK", &[("3", "c"), ("3", "d")]),
    ];
    let text = camt(&entries.concat(), "33");
    assert_eq!(
        lines(&text),
        ["2026-03-13 10.00 EUR Tom & Jo", "2026-03-13 20.00 EUR b", "2026-03-13 -7.00 EUR c d"]
    );
    let file = read(text.as_bytes(), &ReadOptions::default()).unwrap();
    assert_eq!(file.not_booked, 1);
    assert_eq!(file.lines().map(|(_, line)| line.is_batch).collect_vec(), [false, false, true]);
    assert_eq!(lines(format!("{text}\n{text}")).len(), 6);
}

#[test]
fn csv_gives_the_same_lines_however_it_was_saved() {
    let expected = ["2026-03-13 1234.50 EUR Zoë", "2026-03-04 -20.00 EUR rent"];
    let clean =
        "date,amount,currency,reference\n2026-03-13,1234.50,EUR,Zoë\n2026-03-04,-20,EUR,rent\n";
    for text in [
        clean,
        "Account 12\n\nBuchungstag;Verwendungszweck;Betrag;Währung\r\n13.03.2026;Zoë;1.234,50;EUR\r\n;;;\r\n04.03.2026;rent;20,00-;eur\r\n",
        "REFERENCE\tAmount (EUR)\tValue date\tBooking date\rZoë\t€1,234.50\t1/1/2026\t03/13/2026\rrent\t(20.00)\t1/1/2026\t3/4/2026",
        "sep=;\nDate;Paid out;Paid in;Ccy;Description\n13 Mar 2026;;1\u{a0}234,5;EUR;Zoë\nMarch 4, 2026;20;0;EUR;rent\nTotal;20;1234,5;;\nEnd of statement",
        "Date,Type,Amount,Memo\n20260313,Credit,1'234.50 EUR,Zoë\n20260304,Debit,EUR 20,rent",
        "date,amount,currency,reference,status\n2026-03-13T23:59:00-05:00,+1234.5,EUR,Zoë,done\n2026-03-09,5,EUR,x,Pending\n2026/03/04 9:00 AM,20.00 DR,EUR,rent,done",
        "Date;Text;Debet;Kredit;Ccy\n13.03.2026;Zoë;0,00;1234,50;EUR\n04.03.2026;rent;20,00;0,00;EUR",
        "Date,Text,Amount (EUR),D/K\n2026-03-13,Zoë,1234.50,K\nDate,Text,Amount (EUR),D/K\n2026-03-04,rent,20,D",
        "Date,Type,Amount (EUR),Memo\n2026-03-13,Deposit,1234.50,Zoë\n2026-03-04,Withdrawal,20,rent",
        "Buchungstag;Verwendungszweck;Betrag;Waehrung;Info\n14.03.26;x;5;EUR;Umsatz vorgemerkt\n13.03.26;Zoë;1234,50;EUR;Umsatz gebucht\n04.03.26;rent;-20;EUR;Umsatz gebucht",
        "date,debit,credit,currency,reference,balance\n13/03/26,,1234.50,EUR,Zoë,1314.50\n04/03/26,-20.00,,EUR,rent,80.00",
    ] {
        assert_eq!(lines(text), expected, "{text}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(lines(utf16), expected);
    assert_eq!(lines(encoding_rs::WINDOWS_1252.encode(clean).0), expected);
    assert_eq!(lines(format!("\u{feff}{clean}")), expected);
}

#[test]
fn what_is_ambiguous_is_refused_until_a_flag_settles_it() {
    let text = "When;Sum;Why\n\n03/04/2026;1.250;a";
    let mut options = ReadOptions::default();
    let mut settle = |cause: &str, flag: fn(&mut ReadOptions)| {
        let refusal = read(text.as_bytes(), &options).unwrap_err().0;
        assert!(refusal.contains(cause), "{refusal}");
        flag(&mut options);
    };
    settle("--date-column", |options| options.date_column = Some("when".into()));
    settle("--amount-column", |options| options.amount_column = Some("Sum".into()));
    settle("--reference-column", |options| options.reference_column = Some("Why".into()));
    settle("line 3: the amount \"1.250\" is ambiguous", |options| {
        options.decimal_mark = Some(DecimalMark::Comma)
    });
    settle("--date-order", |options| options.date_order = Some(DateOrder::Mdy));
    settle("--currency", |options| options.currency = "EUR".parse().ok());
    assert_eq!(lines_with(text, &options), ["2026-03-04 1250.00 EUR a"]);
}

#[test]
fn csv_money_is_never_guessed() {
    let unsigned = "date,amount,currency,reference,way\n2026-03-13,5,EUR,a,C\n2026-03-13,5,EUR,b,D";
    assert_refused(unsigned, &["line 3", "--direction-column"]);
    for (rows, cause) in [
        ("2026-03-13,12,50,EUR,a", "quotes"),
        ("2026-03-13,1.005,EUR,a", "line 2"),
        ("2026-03-13,1.2E+5,EUR,a", "exponent"),
        ("2026-03-13,$5,EUR,a", "not an amount in EUR"),
        ("2026-03-13,about 5,EUR,a", "not an amount"),
        ("2026-03-13,5k,EUR,a", "not an amount"),
        ("2026-03-13,--5,EUR,a", "not an amount"),
        ("2026-03-13,,EUR,a", "empty"),
        ("2026-03-13,10.5,JPY,a", "JPY"),
        ("2026-03-13,\"1,50\",EUR,a", "line 3"),
        ("2026-03-13,5,EUR,\"a", "quote"),
        ("2026-02-30,5,EUR,a", "not a date"),
        ("46094,5,EUR,a", "serial"),
        ("13/03/2026,5,EUR,a\n03/14/2026,5,EUR,a", "another order"),
    ] {
        assert_refused(
            &format!("date,amount,currency,reference\n{rows}\n2026-03-14,1.25,EUR,b"),
            &[cause],
        );
    }
}

#[test]
fn a_column_that_could_change_a_rows_money_is_never_passed_over() {
    for (column, first, second, flag) in [
        ("way", "D", "X", "--direction-column"),
        ("way", "Credit", "Uttag", "--direction-column"),
        ("type", "Deposit", "Payout", "--direction-column"),
        ("status", "Booked", "Awaiting", "--status-column"),
        ("currency", "EUR", "USD", "--currency-column"),
    ] {
        let text = format!(
            "date,amount (EUR),text,{column}\n2026-03-13,5,a,{first}\n2026-03-13,6,b,{second}"
        );
        assert_refused(&text, &[&format!("{flag} none")]);
        let none = || Some("none".to_owned());
        let options = ReadOptions {
            direction_column: none(),
            status_column: none(),
            currency_column: none(),
            ..ReadOptions::default()
        };
        assert_eq!(lines_with(text, &options), ["2026-03-13 5.00 EUR a", "2026-03-13 6.00 EUR b"]);
    }
    let one_side =
        "date,text,debit,insättning,currency\n2026-03-13,a,5,0,EUR\n2026-03-13,b,0,6,EUR";
    assert_refused(one_side, &["line 3", "--credit-column"]);
    for (column, amount) in [("insättning", "6.00"), ("none", "0.00")] {
        let options = ReadOptions { credit_column: Some(column.into()), ..ReadOptions::default() };
        assert_eq!(
            lines_with(one_side, &options),
            ["2026-03-13 -5.00 EUR a", &format!("2026-03-13 {amount} EUR b")]
        );
    }
    let footer = "status,date,text,amount (EUR)\nBooked,2026-03-13,a,5\nTotal,,,5";
    assert_eq!(lines(footer), ["2026-03-13 5.00 EUR a"]);
}

#[test]
fn exports_that_were_pasted_together_must_not_overlap() {
    let export = "date,amount,currency,reference\n2026-03-13,5,EUR,a\n2026-03-13,5,EUR,a\n";
    assert_eq!(lines(format!("{export}{}", export.replace("13", "14"))).len(), 4);
    assert_refused(&export.repeat(2), &["line 5", "repeats line 3"]);
}

#[test]
fn a_point_in_the_time_says_nothing_of_the_dates_order() {
    for time in ["10:15:30.000", "10:15 a.m."] {
        assert_refused(
            &format!("date,amount,currency,text\n03/04/2026 {time},5,EUR,a"),
            &["--date-order"],
        );
    }
}

/// Rows of `amount,reference,balance` on one day, unless they begin with a comma for no date.
fn of_one_day(rows: &str) -> String {
    let date = |row: &str| if row.starts_with(',') { "" } else { "2026-03-13," };
    let rows = rows.split(';').map(|row| format!("{}{row}", date(row))).join("\n");
    format!("date,amount (EUR),reference,balance\n{rows}")
}

#[test]
fn the_files_sums_show_whether_a_row_called_a_balance_is_a_payment() {
    for (rows, payments, balances) in [
        // The bank's own rows.
        ("10,Opening balance,;5,a,;15,Closing balance,", &[5][..], (10, 15)),
        ("15,Closing balance,;5,a,;10,Opening balance,", &[5], (10, 15)),
        ("10,Opening balance,10;5,a,15;15,Closing balance,15", &[5], (10, 15)),
        ("10,Opening balance,;5,a,15", &[5], (10, 15)),
        (",10,Opening balance,;5,a,", &[5], (10, 15)),
        ("0,Opening balance,10;5,a,15;5,Closing balance,15", &[5], (10, 15)),
        ("10,Opening balance,;5,a,;,5,Total,", &[5], (10, 15)),
        // A payer's.
        ("7,Opening balance,17;5,a,22", &[7, 5], (10, 22)),
        ("7,Opening balance,17", &[7], (10, 17)),
        ("5,a,15;7,Closing balance,22", &[5, 7], (10, 22)),
        ("-5,a,0;7,Closing balance,7", &[-5, 7], (5, 7)),
        ("7,Closing balance,22;5,a,15", &[7, 5], (10, 22)),
        // Both.
        (",0,Opening balance,0;7,Opening balance,7;,7,Closing balance,7", &[7], (0, 7)),
        (",10,Opening balance,10;-10,a,0;7,Opening balance,7", &[-10, 7], (10, 7)),
        (",0,Opening balance,0;7,Opening balance,7;5,a,12", &[7, 5], (0, 12)),
        (
            "10,Opening balance,;7,Opening balance,;3,Closing balance,;20,Closing balance,",
            &[7, 3],
            (10, 20),
        ),
    ] {
        let file = read(of_one_day(rows).as_bytes(), &ReadOptions::default()).expect(rows);
        let euros = file.lines().map(|(_, line)| line.amount / 100).collect_vec();
        let Balances { opening, closing, .. } = file.statements[0].balances.expect(rows);
        assert_eq!((&euros[..], (opening / 100, closing / 100)), (payments, balances), "{rows}");
    }
    for quiet in ["10,Opening balance,;10,Closing balance,", "10,Opening balance,10"] {
        assert_eq!(lines(of_one_day(quiet)), [""; 0], "{quiet}");
    }
}

#[test]
fn a_row_that_could_be_a_balance_or_a_payment_is_refused_until_a_flag_says_which() {
    for (rows, cause) in [
        ("7,Opening balance,", "line 2"),
        ("5,a,;7,Closing balance,", "line 3"),
        ("10,Opening balance,;5,a,;,15,Total,", "line 2"),
        ("10,Opening balance,;5,a,;17,Closing balance,", "difference of 2.00"),
    ] {
        assert_refused(&of_one_day(rows), &[cause, "--balance-rows"]);
    }
    assert_refused(&of_one_day(",10,Opening balance,;,15,Closing balance,"), &["of 5.00 EUR"]);
    assert_refused(&of_one_day("10,Opening balance,10;5,a,15;,15,Total,"), &["the total is 15.00"]);
    for (balance_rows, count) in [(BalanceRows::Balances, 1), (BalanceRows::Payments, 2)] {
        let options = ReadOptions { balance_rows: Some(balance_rows), ..ReadOptions::default() };
        assert_eq!(lines_with(of_one_day("7,Opening balance,;5,a,"), &options).len(), count);
    }
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(940), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_file_is_read_or_refused_without_a_panic(sample in 0..3usize, at in any::<prop::sample::Index>(), cut in 0..4usize, junk in "[-0-9,.:;\"\n<é€R ]{0,30}") {
        let csv = "date,amount,currency,reference,balance\n13 Mar 2026,\"1,234.50\",EUR,a,1234.50\n2026-03-14,-4,EUR,b,1230.50";
        let mut text: Vec<char> = [MT940, &camt(&entry("5", "CRDT", "BOOK", &[("5", "a")]), "15"), csv][sample].chars().collect();
        let at = at.index(text.len() - cut);
        text.splice(at..at + cut, junk.chars());
        if let Err(refusal) = read(String::from_iter(text).as_bytes(), &ReadOptions::default()) {
            prop_assert!(!refusal.0.is_empty());
        }
    }
}
