//! Finds what a line's text points to, however payers and banks have spaced or cased it.

use itertools::Itertools;
use uuid::Uuid;

use super::read::Line;
use crate::{parties::reference::PaymentReference, wallets::withdrawals::PayoutBatchId};

/// A party's number has this many digits until there are 90 million parties.
const PARTY_DIGITS: usize = 8;

/// Letters and digits only, in capitals.
pub fn squeezed(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_uppercase).collect()
}

/// The payment references in `texts` whose check digits are right.
pub fn parties(texts: [&str; 2]) -> Vec<PaymentReference> {
    let found = after("RF", 2 + PARTY_DIGITS, texts).into_iter().filter_map(|digits| {
        let (check, number) = digits.split_at_checked(2)?;
        let reference = PaymentReference(number.parse().ok()?);
        (check.parse() == Ok(reference.check_digits())).then_some(reference)
    });
    found.collect()
}

/// The ids of withdrawals in a line. Banks drop or replace the underscore.
pub fn withdrawals(line: &Line) -> Vec<Uuid> {
    after("WDR", 32, ids_and_texts(line))
        .iter()
        .filter_map(|digits| Uuid::try_parse(digits).ok())
        .collect()
}

/// The ids of payout batches in a line.
pub fn payout_batches(line: &Line) -> Vec<PayoutBatchId> {
    let found = after("POB", 16, ids_and_texts(line));
    found.iter().filter_map(|digits| format!("pob_{digits}").parse().ok()).collect()
}

fn ids_and_texts(line: &Line) -> impl Iterator<Item = &str> {
    line.bank_references.iter().map(String::as_str).chain(line.texts())
}

/// Whatever finance may have typed as the bank's reference for this line, in capitals.
pub fn bank_names(line: &Line) -> Vec<String> {
    let words = line.texts().into_iter().flat_map(|text| text.split([' ', ',', ';']));
    let could_be_an_id =
        |word: &&str| word.len() >= 5 && word.contains(|c: char| c.is_ascii_digit());
    (line.bank_references.iter().map(String::as_str))
        .chain([line.reference.as_str()])
        .chain(words.filter(could_be_an_id))
        .map(str::to_ascii_uppercase)
        .collect()
}

/// Whether the text hints at a returned payment. That only ever makes a line wait for finance.
pub fn speaks_of_a_return(line: &Line) -> bool {
    const STEMS: [&str; 14] = [
        "RTRN", "RETOUR", "RETUR", "RETORN", "REJECT", "REJET", "BOUNCE", "RUECK", "RÜCK", "STORN",
        "TERUG", "DEVOL", "ZWROT", "PALAUT",
    ];
    // ISO 20022's reasons for returning a credit transfer.
    const REASONS: [&str; 13] = [
        "AC01", "AC03", "AC04", "AC06", "AG01", "AG02", "AM05", "BE04", "MD07", "MS02", "MS03",
        "RC01", "RR04",
    ];
    let words =
        line.texts().into_iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric()));
    words.map(str::to_uppercase).any(|word| {
        REASONS.contains(&word.as_str()) || STEMS.iter().any(|stem| word.contains(stem))
    })
}

/// The distinct runs of `length` characters that follow `prefix`.
fn after<'a>(prefix: &str, length: usize, texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let texts = texts.into_iter().map(squeezed).collect_vec();
    let runs = texts.iter().flat_map(|text| {
        text.match_indices(prefix).filter_map(|(at, _)| text[at + prefix.len()..].get(..length))
    });
    runs.unique().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_is_found_in_any_spelling_but_not_with_a_wrong_digit() {
        let reference = PaymentReference(10_000_001);
        let check = reference.check_digits();
        for text in [
            format!("{reference}"),
            format!("top-up rf{check:02} 1000 0001 2026"),
            format!("é{reference}/{reference}"),
        ] {
            assert_eq!(parties([&text, ""]), [reference], "{text}");
        }
        for text in [
            format!("RF{check:02}10000002"),
            format!("RF{check:02}10000010"),
            format!("RF{check:02}1000"),
            "RFéééééé".into(),
        ] {
            assert_eq!(parties([&text, ""]), [], "{text}");
        }
    }
}
