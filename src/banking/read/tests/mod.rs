mod csv_files;
mod csv_layouts;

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
