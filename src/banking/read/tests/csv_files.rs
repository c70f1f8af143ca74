//! CSV files as banks and spreadsheets save them, read without a saved layout.

use super::*;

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
