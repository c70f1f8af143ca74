//! Tells the lines that an earlier file has brought from those that are new.
//!
//! Lines have no id that every bank and format keeps, so they are compared by what they say. Each
//! stored line can stand for one line of a statement: of two identical payments, the second is new
//! until two are stored.

use std::hash::{DefaultHasher, Hash, Hasher};

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};
use itertools::{Itertools, iproduct};
use sqlx::PgConnection;

use super::{
    accounts::AccountId,
    lines::{LineId, NewLine},
    read::{Format, Line},
    references::{self, squeezed},
    statements::StoredStatement,
};
use crate::money::{Currency, Minor};

/// What a line is compared by. Its texts are hashed, to keep it small.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DuplicateKey {
    pub booked_on: NaiveDate,
    amount: Minor,
    reference: u64,
    details: u64,
    bank_ids: Option<u64>,
    parties: Option<u64>,
}

impl DuplicateKey {
    fn of(line: &Line) -> Self {
        fn hash(value: impl Hash) -> u64 {
            let mut hasher = DefaultHasher::new();
            value.hash(&mut hasher);
            hasher.finish()
        }
        let [reference, details] = line.texts().map(|text| hash(squeezed(text)));
        let (ids, parties) = (&line.bank_references, references::parties(line.texts()));
        Self {
            booked_on: line.booked_on,
            amount: line.amount,
            reference,
            details,
            bank_ids: (!ids.is_empty()).then(|| hash(ids)),
            parties: (!parties.is_empty()).then(|| hash(parties)),
        }
    }
}

pub struct StoredLine {
    pub key: DuplicateKey,
    pub id: LineId,
    pub statement: StoredStatement,
}

/// The stored lines, of any account, that have one of these amounts on its day.
pub async fn load(
    tx: &mut PgConnection,
    payments: impl Iterator<Item = (Minor, NaiveDate)>,
) -> sqlx::Result<Vec<StoredLine>> {
    let (amounts, days): (Vec<_>, Vec<_>) = payments.unique().unzip();
    sqlx::query!(
        r#"SELECT l.id, l.account_id, l.currency, booked_on, amount, reference, details, bank_references,
               s.id AS statement_id, format AS "format: Format", closing, goes_on
           FROM statement_lines l JOIN statements s ON s.id = l.statement_id
           WHERE (amount, booked_on) IN (SELECT * FROM unnest($1::bigint[], $2::date[]))"#,
        &amounts,
        &days
    )
    .map(|row| StoredLine {
        id: row.id,
        statement: StoredStatement {
            id: row.statement_id,
            account: row.account_id,
            currency: row.currency,
            format: row.format,
            has_balances: row.closing.is_some(),
            goes_on: row.goes_on,
        },
        key: DuplicateKey::of(&Line {
            booked_on: row.booked_on,
            amount: row.amount,
            reference: row.reference,
            details: row.details,
            bank_references: row.bank_references,
            ..Line::default()
        }),
    })
    .fetch_all(tx)
    .await
}

/// The lines that a file's lines are compared with: those stored, and those of its own earlier statements.
pub struct KnownLines(HashMap<(Currency, NaiveDate), Vec<StoredLine>>);

impl KnownLines {
    pub fn new(stored: Vec<StoredLine>) -> Self {
        let mut known = Self(HashMap::default());
        stored.into_iter().for_each(|line| known.insert(line));
        known
    }

    pub fn add(&mut self, statement: StoredStatement, lines: &[NewLine]) {
        for new in lines {
            self.insert(StoredLine { key: DuplicateKey::of(new.line), id: new.id, statement });
        }
    }

    fn insert(&mut self, line: StoredLine) {
        self.0.entry((line.statement.currency, line.key.booked_on)).or_default().push(line);
    }

    /// Drops the lines that are known. A line that only may be known stays, with a note.
    /// Returns the stored twins of both.
    pub fn keep_new(&self, statement: StoredStatement, lines: &mut Vec<NewLine>) -> Vec<LineId> {
        let days = lines.iter().map(|new| new.line.booked_on).unique();
        let stored = days.filter_map(|day| self.0.get(&(statement.currency, day))).flatten();
        let (mut own, mut elsewhere): (Vec<_>, Vec<_>) =
            stored.partition(|stored| stored.statement.account == statement.account);
        if own.is_empty() && elsewhere.is_empty() {
            return Vec::new();
        }
        let keys = lines.iter().map(|new| DuplicateKey::of(new.line)).collect_vec();
        let mut pairing = Pairing::new(&keys, statement.format);
        let mut maybe_reworded = Vec::new();
        if statement.goes_on {
            // It begins where the earlier statements end, so it can repeat only lines that cancel
            // out. Others that look alike are further payments on the same day.
            let (earlier, later): (Vec<_>, _) = own.into_iter().partition(|stored| {
                stored.statement.has_balances && stored.statement.id < statement.id
            });
            let cancelling = |likenesses| {
                let (mut pairing, mut rest) =
                    (Pairing::new(&keys, statement.format), earlier.clone());
                pairing.pair(&mut rest, likenesses);
                (pairing.paired_sum() == 0).then_some((pairing, rest))
            };
            let rest;
            (pairing, rest) = cancelling(SAME_PAYMENT).unwrap_or((pairing, earlier.clone()));
            if cancelling(&[Shared::DayAndAmount]).is_some() {
                maybe_reworded = rest;
            }
            own = later;
        }
        pairing.pair(&mut own, SAME_PAYMENT);
        let is_known = pairing.twins.iter().map(Option::is_some).collect_vec();
        pairing.pair(&mut elsewhere, SAME_PAYMENT);
        own.append(&mut maybe_reworded);
        pairing.pair(&mut own, &[Shared::DayAndAmount]);

        let twins = pairing.twins.iter().flatten().map(|twin| twin.id).collect();
        let mut found = is_known.into_iter().zip(pairing.twins);
        lines.retain_mut(|new| {
            let (is_known, twin) = found.next().unwrap_or_default();
            new.note = twin.map(|twin| doubt(twin, statement.account).into());
            !is_known
        });
        twins
    }
}

fn doubt(twin: &StoredLine, account: AccountId) -> String {
    if twin.statement.account == account {
        format!(
            "It may be {} in other words: an earlier file has that line on the same day with the same amount, and this file lacks it. If so, void this line.",
            twin.id
        )
    } else {
        format!(
            "It is the same as {} of the bank account {}. If the two accounts are one, merge them.",
            twin.id, twin.statement.account
        )
    }
}

/// What two lines of one day and amount have in common.
#[derive(Clone, Copy)]
pub enum Shared {
    AllTexts,
    ReferenceAndBankIds,
    BankIds,
    Reference,
    /// Each format words a payment in its own way, but keeps the party's reference.
    PartyAcrossFormats,
    DayAndAmount,
}

/// The surest comes first.
pub const SAME_PAYMENT: &[Shared] = &[
    Shared::AllTexts,
    Shared::ReferenceAndBankIds,
    Shared::BankIds,
    Shared::Reference,
    Shared::PartyAcrossFormats,
];

impl Shared {
    fn of(self, key: &DuplicateKey) -> Option<[Option<u64>; 3]> {
        Some(match self {
            Self::AllTexts => [Some(key.reference), Some(key.details), key.bank_ids],
            Self::ReferenceAndBankIds => [Some(key.reference), None, key.bank_ids],
            Self::BankIds => [None, None, Some(key.bank_ids?)],
            Self::Reference => [Some(key.reference), None, None],
            Self::PartyAcrossFormats => [None, None, key.parties],
            Self::DayAndAmount => [None; 3],
        })
    }
}

/// The ways in which two lines do not contradict each other about a value. Lines that name other
/// parties are other payments, and so are lines with other bank ids in the same format.
#[derive(Clone, Copy, PartialEq)]
enum Agreement {
    Equal,
    StoredHasNone,
    LineHasNone,
}

impl Agreement {
    const ALL: [Self; 3] = [Self::Equal, Self::StoredHasNone, Self::LineHasNone];

    /// The value to join on, if the side that `has_none` stands for agrees in this way.
    fn join_on(self, value: Option<u64>, has_none: Self) -> Option<Option<u64>> {
        match self {
            Self::Equal => Some(value),
            _ if self == has_none && value.is_some() => None,
            _ => Some(None),
        }
    }
}

/// Gives lines their stored twins. It goes by the order of their keys, never by that of a file's rows.
pub struct Pairing<'a> {
    keys: &'a [DuplicateKey],
    format: Format,
    unpaired: Vec<usize>,
    pub twins: Vec<Option<&'a StoredLine>>,
}

impl<'a> Pairing<'a> {
    pub fn new(keys: &'a [DuplicateKey], format: Format) -> Self {
        let unpaired = (0..keys.len()).sorted_by_key(|index| keys[*index]).collect();
        Self { keys, format, unpaired, twins: vec![None; keys.len()] }
    }

    /// Takes the twins out of `stored`.
    pub fn pair(&mut self, stored: &mut Vec<&'a StoredLine>, likenesses: &[Shared]) {
        let payment = |key: &DuplicateKey| (key.booked_on, key.amount);
        let wanted: HashSet<_> = self.keys.iter().map(payment).collect();
        stored.retain(|stored| wanted.contains(&payment(&stored.key)));
        stored.sort_by_key(|stored| (stored.key, stored.id));
        for (&shared, parties, ids) in iproduct!(likenesses, Agreement::ALL, Agreement::ALL) {
            if self.unpaired.is_empty() || stored.is_empty() {
                return;
            }
            let join_key = |key: &DuplicateKey, bank_ids, has_none| {
                let agreed =
                    (parties.join_on(key.parties, has_none)?, ids.join_on(bank_ids, has_none)?);
                Some((payment(key), shared.of(key)?, agreed))
            };
            let mut pools: HashMap<_, Vec<&StoredLine>> = HashMap::default();
            for &line in stored.iter().rev() {
                let is_same_format = line.statement.format == self.format;
                let bank_ids = line.key.bank_ids.filter(|_| is_same_format);
                if let Some(key) = join_key(&line.key, bank_ids, Agreement::StoredHasNone)
                    && !(is_same_format && matches!(shared, Shared::PartyAcrossFormats))
                {
                    pools.entry(key).or_default().push(line);
                }
            }
            let mut taken = HashSet::default();
            self.unpaired.retain(|&index| {
                let key = &self.keys[index];
                let key = join_key(key, key.bank_ids, Agreement::LineHasNone);
                self.twins[index] = key.and_then(|key| pools.get_mut(&key)?.pop());
                taken.extend(self.twins[index].map(|twin| twin.id));
                self.twins[index].is_none()
            });
            stored.retain(|line| !taken.contains(&line.id));
        }
    }

    fn paired_sum(&self) -> i128 {
        self.twins.iter().flatten().map(|twin| i128::from(twin.key.amount)).sum()
    }
}
