//! When a CSV layout is proven, asked about or taken from those saved.

use super::*;

fn amounts(text: &str, options: &str, saved: &[SavedLayout]) -> Result<Vec<Minor>, Refusal> {
    let file = crate::banking::read::read(
        text.into(),
        &flags(&format!("--currency EUR {options}")),
        saved,
    )?;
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
    assert!(
        crate::banking::read::read("2026-04-01,6.00,b".into(), &flags("--currency USD"), &card)
            .is_err()
    );

    let day_first =
        saved("date,amount,text\n03/04/2026,5,a", "--date-order dmy --status-column none");
    let read =
        |text: &str| crate::banking::read::read(text.into(), &flags("--currency EUR"), &day_first);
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
        "Date,Text,Amount\n2026-03-12,Saldo anterior,500\n2026-03-13,a,120\n2026-03-16,b,-7",
        "Date,Text,Amount\n2026-03-13,a,120\n2026-03-16,b,-7\n2026-03-16,Solde au 16/03,613",
        "Date,Text,Amount\n2026-03-12,Saldo anterior,500\n2026-03-13,a,120\n2026-03-16,b,-7\n2026-03-16,Saldo final,613",
        "Date,Text,Amount\n2026-03-16,a,120\n2026-03-13,b,-7\n2026-03-12,Previous balance,500",
    ] {
        let code = amounts(text, "", &[]).expect_err(text).proposal.unwrap().accept;
        assert_eq!(amounts(text, &format!("--accept {code}"), &[]), Ok(vec![120, -7]), "{text}");
    }
}

#[test]
fn a_payer_may_speak_of_a_balance() {
    for (text, options) in [
        ("Balance RF18 5390 0754 7034", ""),
        ("The balance of what I owe", ""),
        ("Interest on credit balance", ""),
        ("Balance", "--balance-rows payments"),
    ] {
        let file = format!("Date,Text,Amount\n2026-03-13,{text},120\n2026-03-16,b,-7");
        assert_eq!(amounts(&file, options, &[]), Ok(vec![120, -7]), "{text}");
    }
    let file = "Date,Reference,Description,Amount\n2026-03-13,Loan balance,RF5910000001,120";
    assert_eq!(amounts(file, "", &[]), Ok(vec![120]));
}

#[test]
fn a_balance_that_cannot_be_a_payment_needs_no_layout() {
    let text = "Date,Text,Amount,Balance\n2026-03-01,Balance as of 1 March,,500\n2026-03-13,a,120,620\nKontostand,13.03.2026,620,";
    assert_eq!(amounts(text, "", &[]), Ok(vec![120]));
}
