//! When two lines are the same payment. Lines have no id that every bank and format keeps.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use foldhash::HashMap;
use itertools::Itertools;

use super::{
    read::{Format, Line},
    references::{self, squeezed},
};
use crate::{ids, money::Minor};

#[derive(sqlx::FromRow)]
pub struct Stored {
    #[sqlx(flatten)]
    pub line: Line,
    is_same_format: bool,
    /// It is of a statement with balances that was stored before the one at hand.
    pub is_within_balances: bool,
}

/// Stored with a line, so that later imports find it. They are a stored format: a change to what
/// they are made of needs a migration that clears them.
#[derive(Default)]
pub struct Digests {
    pub text: Option<i64>,
    pub bank_ids: Option<i64>,
    pub parties: Option<i64>,
}

impl Digests {
    pub fn of(line: &Line, format: Format) -> Self {
        let of = |likeness: Likeness, format| likeness.key(line).map(|key| digest(&key, format));
        Self {
            text: of(Likeness::Text, None),
            bank_ids: of(Likeness::BankIds, None),
            parties: of(Likeness::PartyAcrossFormats, Some(format)),
        }
    }
}

pub fn digest((day, amount, shared): &Key, format: Option<Format>) -> i64 {
    let format = format.map_or("", <&str>::from);
    ids::derive(&[format!("{day} {amount} {format} {shared}").as_bytes()]) as i64
}

pub fn bank_ids(line: &Line) -> String {
    line.bank_references.join(" ")
}

fn parties(line: &Line) -> String {
    references::parties(line.texts()).iter().join(" ")
}

/// What two lines of one day and amount must share to be the same payment. The surest comes first.
#[derive(Clone, Copy)]
pub enum Likeness {
    Whole,
    TextAndBankIds,
    BankIds,
    /// Unless both have ids from the bank, in one format, that tell them apart.
    Text,
    /// Each format words a payment in its own way, but keeps the party's reference.
    PartyAcrossFormats,
}

type Key = (NaiveDate, Minor, String);

impl Likeness {
    pub fn key(self, line: &Line) -> Option<Key> {
        let shared = match self {
            Self::Whole => format!("{} {}", line.texts().map(squeezed).join(" "), bank_ids(line)),
            Self::TextAndBankIds => format!("{} {}", squeezed(&line.reference), bank_ids(line)),
            Self::BankIds => Some(bank_ids(line)).filter(|ids| !ids.is_empty())?,
            Self::Text => squeezed(&line.reference),
            Self::PartyAcrossFormats => parties(line),
        };
        Some((line.booked_on, line.amount, shared))
    }
}

/// Stored lines that look alike, by the parties that they name. However alike, lines of different
/// parties are different payments.
#[derive(Default)]
struct Pool<'a>(BTreeMap<String, Vec<&'a Stored>>);

impl<'a> Pool<'a> {
    fn add(&mut self, stored: &'a Stored) {
        self.0.entry(parties(&stored.line)).or_default().push(stored);
    }

    /// One of the same parties or, failing that, one where either line names none.
    fn take(&mut self, line: &Line) -> Option<&'a Stored> {
        let named = match parties(line) {
            own if self.0.contains_key(&own) => own,
            own if own.is_empty() => self.0.keys().next()?.clone(),
            _ => String::new(),
        };
        let mut alike = self.0.remove(&named)?;
        let taken = alike.pop();
        if !alike.is_empty() {
            self.0.insert(named, alike);
        }
        taken
    }
}

/// The lines that no stored line stands for.
pub fn unknown<'a, 'b>(
    lines: &'a [Line],
    stored: impl Iterator<Item = &'b Stored>,
) -> Vec<&'a Line> {
    let (mut lines, mut stored) = (lines.iter().collect_vec(), stored.collect_vec());
    for likeness in [
        Likeness::Whole,
        Likeness::TextAndBankIds,
        Likeness::BankIds,
        Likeness::Text,
        Likeness::PartyAcrossFormats,
    ] {
        if lines.is_empty() || stored.is_empty() {
            break;
        }
        // Each pool holds first the lines that any line may take, then those for lines without ids.
        let mut pools: HashMap<_, [Pool; 2]> = HashMap::default();
        let mut unpooled = Vec::new();
        for candidate in stored {
            let is_excluded =
                matches!(likeness, Likeness::PartyAcrossFormats) && candidate.is_same_format;
            let has_ids = matches!(likeness, Likeness::Text)
                && candidate.is_same_format
                && !candidate.line.bank_references.is_empty();
            match likeness.key(&candidate.line).filter(|_| !is_excluded) {
                Some(key) => pools.entry(key).or_default()[usize::from(has_ids)].add(candidate),
                None => unpooled.push(candidate),
            }
        }
        lines.retain(|line| {
            let Some([any, with_ids]) = likeness.key(line).and_then(|key| pools.get_mut(&key))
            else {
                return true;
            };
            let taken = if line.bank_references.is_empty() { with_ids.take(line) } else { None };
            taken.or_else(|| any.take(line)).is_none()
        });
        stored = pools
            .into_values()
            .flatten()
            .flat_map(|pool| pool.0.into_values())
            .flatten()
            .chain(unpooled)
            .collect();
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The numbers were worked out with another program's SHA-256.
    #[test]
    fn a_lines_digests_are_the_same_in_every_release() {
        let line = Line {
            booked_on: "2026-03-13".parse().unwrap(),
            amount: 500,
            reference: "Für rf59 1000 0001".into(),
            bank_references: vec!["B-1".into(), "E2E".into()],
            ..Line::default()
        };
        let Digests { text, bank_ids, parties } = Digests::of(&line, Format::Csv);
        assert_eq!(
            [text, bank_ids, parties],
            [1432871850422331755, 4782339503969281790, -7960490873031843193].map(Some)
        );
    }
}
