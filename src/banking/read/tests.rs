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

fn read(bytes: &[u8], options: &ReadOptions) -> Result<StatementFile, Refusal> {
    super::read(bytes.to_vec(), options, &[])
}

/// As the command takes them.
fn flags(flags: &str) -> ReadOptions {
    #[derive(clap::Parser)]
    struct Command {
        #[command(flatten)]
        options: ReadOptions,
    }
    <Command as clap::Parser>::parse_from(["import"].into_iter().chain(flags.split_whitespace()))
        .options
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
    let refusal = read(text.as_bytes(), &ReadOptions::default()).expect_err(text).message;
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
    let mut given = String::new();
    for (cause, flag) in [
        ("--currency", "--currency EUR"),
        ("--date-column", "--date-column when"),
        ("--amount-column", "--amount-column Sum"),
        ("--reference-column", "--reference-column 3"),
        ("line 3: the amount \"1.250\" is ambiguous", "--decimal-mark comma"),
        ("--date-order", "--date-order mdy"),
    ] {
        let refusal = read(text.as_bytes(), &flags(&given)).unwrap_err().message;
        assert!(refusal.contains(cause), "{refusal}");
        given = format!("{given} {flag}");
    }
    assert_eq!(lines_with(text, &flags(&given)), ["2026-03-04 1250.00 EUR a"]);
}

#[test]
fn csv_money_is_never_guessed() {
    let unsigned = "date,amount,currency,reference,way\n2026-03-13,5,EUR,a,C\n2026-03-13,5,EUR,b,D";
    assert_refused(unsigned, &["\"way\"", "--direction-column"]);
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
        assert_refused(&text, &[flag]);
        let options = flags(&format!("{flag} none"));
        assert_eq!(lines_with(text, &options), ["2026-03-13 5.00 EUR a", "2026-03-13 6.00 EUR b"]);
    }
    let one_side =
        "date,text,debit,insättning,currency\n2026-03-13,a,5,0,EUR\n2026-03-13,b,0,6,EUR";
    assert_refused(one_side, &["line 3", "--credit-column"]);
    for (column, amount) in [("insättning", "6.00"), ("none --text-column insättning", "0.00")] {
        let options = flags(&format!("--credit-column {column}"));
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
    for (balance_rows, count) in [("balances", 1), ("payments", 2)] {
        let options = flags(&format!("--balance-rows {balance_rows}"));
        assert_eq!(lines_with(of_one_day("7,Opening balance,;5,a,"), &options).len(), count);
    }
}

fn amounts(text: &str, options: &str, saved: &[SavedLayout]) -> Result<Vec<Minor>, Refusal> {
    let file = super::read(text.into(), &flags(&format!("--currency EUR {options}")), saved)?;
    Ok(file.lines().map(|(_, line)| line.amount / 100).collect())
}

/// What an import saves that accepts the proposed reading.
fn saved(text: &str, options: &str) -> [SavedLayout; 1] {
    let mut options = flags(&format!("--currency EUR {options}"));
    options.accept =
        read(text.as_bytes(), &options).err().map(|refusal| refusal.proposal.unwrap().accept);
    let (export, layout) = read(text.as_bytes(), &options).unwrap().layout.unwrap();
    [SavedLayout { id: 1, currency: options.currency.unwrap(), export, layout }]
}

#[test]
fn balances_prove_a_reading_in_any_language() {
    for text in [
        "Päivä;Viesti;Määrä;Saldo nyt\n13.03.2026;a;120,00;620,00\n16.03.2026;b;-7,00;613,00\n17.03.2026;c;40,00;653,00",
        "Dag;Tekst;Inn;Ut;Rest\n13.03.2026;a;120,00;;620,00\n16.03.2026;b;;7,00;613,00\n17.03.2026;c;40,00;;653,00",
        "2026-03-13,a,120.00,620.00\n2026-03-16,b,-7.00,613.00\n2026-03-17,c,40.00,653.00",
        "Date,Text,Amount,Fee,Balance\n2026-03-13,a,120.00,0,620.00\n2026-03-16,b,-6.00,1.00,613.00\n2026-03-17,c,40.00,0,653.00",
        "Date,Text,Amount,Fee,Balance\n2026-03-13,a,120.00,0,620.00\n2026-03-16,b,-7.00,1.00,613.00\n2026-03-17,c,40.00,0,653.00",
    ] {
        assert_eq!(amounts(text, "", &[]), Ok(vec![120, -7, 40]), "{text}");
    }
}

#[test]
fn running_balances_prove_nothing_of_the_oldest_row() {
    for (column, cells) in [
        ("Slag", ["Uttag", "Insättning", "Insättning"]),
        ("Avgift", ["1.00", "0", "0"]),
        ("Fee", ["1.00", "0", "0"]),
    ] {
        let [a, b, c] = cells;
        let text = format!(
            "Date,Text,Amount,Balance,{column}\n2026-03-13,a,7.00,93.00,{a}\n2026-03-16,b,5.00,98.00,{b}\n2026-03-17,c,6.00,104.00,{c}"
        );
        assert!(amounts(&text, "", &[]).unwrap_err().proposal.unwrap().doubts[0].contains(column));
    }
}

#[test]
fn a_saved_layout_asks_again_about_what_it_has_not_seen() {
    let file =
        |rows: &str| format!("Date,Text,Amount,Slag,Avgift\n2026-03-13,a,5.00,Insättning,\n{rows}");
    let saved = saved(&file(""), "");
    assert_eq!(amounts(&file("2026-03-14,b,6.00,Insättning,"), "", &saved), Ok(vec![5, 6]));
    for (row, news) in
        [("2026-03-14,b,6.00,Uttag,", "Uttag"), ("2026-03-14,b,6.00,Insättning,1.00", "Avgift")]
    {
        assert!(
            amounts(&file(row), "", &saved).unwrap_err().proposal.unwrap().doubts[0].contains(news)
        );
    }
    let words = "--direction-column Slag --money-in Insättning --money-out Uttag";
    assert_eq!(amounts(&file("2026-03-14,b,6.00,Uttag,"), words, &saved), Ok(vec![5, -6]));
}

#[test]
fn a_saved_layout_is_used_only_for_its_own_export() {
    let card = saved("2026-03-13,5.00,a", "--signs reversed");
    assert_eq!(amounts("2026-04-01,-6.00,b\n2026-04-02,7.00,c", "", &card), Ok(vec![6, -7]));
    for other in
        ["2026-04-01,b,6.00", "2026-04-01;6.00;b", "13.04.2026,6.00,b", "2026-04-01,6.00,b,c"]
    {
        assert!(amounts(other, "", &card).unwrap_err().proposal.is_some(), "{other}");
    }
    assert_eq!(amounts("date,amount,text\n2026-04-01,6.00,b", "", &card), Ok(vec![6]));
    assert!(super::read("2026-04-01,6.00,b".into(), &flags("--currency USD"), &card).is_err());

    let day_first =
        saved("date,amount,text\n03/04/2026,5,a", "--date-order dmy --status-column none");
    let read = |text: &str| super::read(text.into(), &flags("--currency EUR"), &day_first);
    assert_eq!(day_first[0].layout.status_column, None);
    assert_eq!(
        read("date,amount,text\n05/04/2026,5,a").unwrap().statements[0].lines[0]
            .booked_on
            .to_string(),
        "2026-04-05"
    );
    assert!(read("date;amount;text\n05/04/2026;5;a").is_err());
    // Once the export has come month first as well, the order is asked for again.
    assert_eq!(
        read("date,amount,text\n04/13/2026,5,a").unwrap().layout.unwrap().1.date_order,
        None
    );
}

#[test]
fn a_code_accepts_only_the_file_that_was_shown() {
    let code = amounts("2026-03-13,5.00,a", "", &[]).unwrap_err().proposal.unwrap().accept;
    assert_eq!(amounts("2026-03-13,5.00,a", &format!("--accept {code}"), &[]), Ok(vec![5]));
    assert!(amounts("2026-03-13,6.00,a", &format!("--accept {code}"), &[]).is_err());
}

#[test]
fn no_row_with_money_is_dropped_or_taken_unasked() {
    let file =
        |row| format!("date,text,amount\n2026-03-13,a,1\n2026-03-13,b,2\n2026-03-13,c,4\n{row}");
    for (row, flag, settled) in [
        ("2026-03-13,Yhteensä,7", "--total-row Yhteensä", &[1, 2, 4][..]),
        ("2026-03-13,d,7", "--balance-rows payments", &[1, 2, 4, 7]),
        ("Varattu,d,9", "--not-booked Varattu", &[1, 2, 4]),
        (",Saldo 13.03.,9", "--skip-row Saldo", &[1, 2, 4]),
    ] {
        assert!(amounts(&file(row), "", &[]).is_err(), "{row}");
        assert_eq!(amounts(&file(row), flag, &[]).unwrap(), settled);
    }
    for row in ["2026-03-1", "2026-03-14;d;9", "2026-03-14,d,9,50"] {
        assert!(amounts(&file(row), "", &[]).is_err(), "{row}");
    }
}

#[test]
fn habits_that_hide_money_out_or_a_balance_are_asked_about() {
    for text in [
        "Date,Text,Amount\n2026-03-13,a,120.00 CR\n2026-03-16,b,7.00",
        "Date,Text,Amount\n2026-03-13,Credit,120.00\n2026-03-16,Debit,7.00",
        "Date,Text,Amount,Balance\n2026-03-12,Saldo anterior,500,500\n2026-03-13,a,120,620\n2026-03-16,b,-7,613",
    ] {
        let code = amounts(text, "", &[]).expect_err(text).proposal.unwrap().accept;
        assert_eq!(amounts(text, &format!("--accept {code}"), &[]), Ok(vec![120, -7]), "{text}");
    }
}

#[test]
fn a_balance_that_cannot_be_a_payment_needs_no_layout() {
    let text = "Date,Text,Amount,Balance\n2026-03-01,Balance as of 1 March,,500\n2026-03-13,a,120,620\nKontostand,13.03.2026,620,";
    assert_eq!(amounts(text, "", &[]), Ok(vec![120]));
}

fn only_line(text: &str) -> Line {
    read(text.as_bytes(), &flags("--currency EUR"))
        .unwrap()
        .lines()
        .exactly_one()
        .ok()
        .unwrap()
        .1
        .clone()
}

fn mt940_of(kind: &str, text: &str) -> String {
    format!(
        ":20:1\n:25:A\n:60F:C260312EUR0,\n:61:260313C5,{kind}NONREF\n:86:{text}\n:62F:C260313EUR5,\n"
    )
}

fn camt_of(entry: &str, details: &str) -> String {
    let entry = format!(
        r#"<Ntry><Amt Ccy="EUR">5</Amt><CdtDbtInd>CRDT</CdtDbtInd><BookgDt><Dt>2026-03-13</Dt></BookgDt>{entry}<NtryDtls>{details}</NtryDtls></Ntry>"#
    );
    camt(&entry, "15")
}

#[test]
fn each_format_gives_the_other_side_and_marks_a_return() {
    let side = |role, name, account| {
        format!(
            "<{role}><Nm>{name}</Nm></{role}><{role}Acct><Id><IBAN>{account}</IBAN></Id></{role}Acct>"
        )
    };
    let payment = |debtor, creditor, more| {
        format!("<TxDtls><RltdPties>{debtor}{creditor}</RltdPties>{more}</TxDtls>")
    };
    let (ada, own) =
        (|role| side(role, "Ada", "NL02"), |role| side(role, "Us", "DE02100200300001234567"));
    let returned = "<BkTxCd><Domn><Fmly><SubFmlyCd>RRTN</SubFmlyCd></Fmly></Domn></BkTxCd>";
    let csv = |kind, reason| {
        format!(
            "Date,Amount,Reference,Name,Counterparty IBAN,Type,Return reason\n2026-03-13,5,Tax return,Ada,NL02,{kind},{reason}"
        )
    };
    for (text, is_return) in [
        (mt940_of("NTRF", "166?00GUTSCHRIFT?20Tax return?31NL02?32A?33da"), false),
        (mt940_of("NTRF", "159?20a?31NL02?32Ada"), true),
        (mt940_of("NRTI", "/IBAN/NL02/NAME/Ada/REMI/a"), true),
        (mt940_of("NTRF", "/RTRN/AC04//CNTP/NL02/BIC/Ada///REMI/USTD//a/"), true),
        (camt_of("", &payment(ada("Dbtr"), own("Cdtr"), "")), false),
        (
            camt_of(
                "",
                &payment(own("Dbtr"), ada("Cdtr"), "<RtrInf><Rsn><Cd>AC04</Cd></Rsn></RtrInf>"),
            ),
            true,
        ),
        (camt_of(returned, &payment(ada("Dbtr"), own("Cdtr"), "")), true),
        (csv("Credit", ""), false),
        (csv("Credit", "AC04"), true),
    ] {
        let line = only_line(&text);
        assert_eq!(
            (line.is_return, &*line.counterparty_name, &*line.counterparty_account),
            (is_return, "Ada", "NL02"),
            "{text}"
        );
    }
}

#[test]
fn a_camt_entry_that_hides_payments_is_a_batch() {
    for (details, is_batch) in [
        ("<Btch><NbOfTxs>3</NbOfTxs></Btch><TxDtls/>", true),
        (r#"<TxDtls><Amt Ccy="EUR">2</Amt></TxDtls>"#, true),
        ("<Btch><NbOfTxs>1</NbOfTxs></Btch><TxDtls/>", false),
        (r#"<TxDtls><Amt Ccy="EUR">6</Amt></TxDtls>"#, false),
        (&"<TxDtls><RmtInf><Ustrd>One of many payers</Ustrd></RmtInf></TxDtls>".repeat(1000), true),
    ] {
        assert_eq!(only_line(&camt_of("", details)).is_batch, is_batch, "{details}");
    }
}

#[test]
fn mt940_text_is_not_taken_for_a_tag_or_for_subfields() {
    for text in
        ["at 09\n:20:07 sharp", "at 09\n:25:07", "a\n:61: b", "120.00 paid 13.03.2026", "123-45-20"]
    {
        assert_eq!(only_line(&mt940_of("NTRF", text)).reference, text.replace('\n', " "));
    }
}

#[test]
fn each_mt940_statement_has_its_own_account_without_a_new_message() {
    let text =
        mt940_of("NTRF", "a") + &mt940_of("NTRF", "b").replace(":20:1\n:25:A", ":86:Thanks\n:25:B");
    let file = read(text.as_bytes(), &ReadOptions::default()).unwrap();
    let accounts =
        file.statements.iter().map(|it| (it.account.as_deref().unwrap(), &*it.lines[0].reference));
    assert_eq!(accounts.collect_vec(), [("A", "a"), ("B", "b")]);
}

#[test]
fn a_file_past_a_limit_is_refused_with_that_limit() {
    let long = "x".repeat(10_001);
    let head = "date,amount,currency,reference\n";
    let payments = r#"<TxDtls><Amt Ccy="EUR">0</Amt></TxDtls>"#.repeat(2000)
        + r#"<TxDtls><Amt Ccy="EUR">5</Amt></TxDtls>"#;
    for (text, limit) in [
        (format!("{head}{}", "x\n".repeat(210_000)), "lines, the most"),
        (format!("{head}2026-03-13,5,EUR,{long}"), "10000 bytes"),
        (format!("{head}2026-03-13,5,EUR,a\n{}", ",".repeat(20_000)), "16 KiB"),
        (mt940_of("NTRF", &long), "10000 bytes"),
        (camt_of(&format!("<AddtlNtryInf>{long}</AddtlNtryInf>"), ""), "10000 bytes"),
        (camt_of(&format!("<AddtlNtryInf>{}</AddtlNtryInf>", &long[1000..]), &payments), "16 MiB"),
        ("<a>".repeat(101), "100 deep"),
    ] {
        let refusal = read(text.as_bytes(), &ReadOptions::default()).unwrap_err().message;
        assert!(refusal.contains(limit), "{refusal}");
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
            prop_assert!(!refusal.message.is_empty());
        }
    }
}
