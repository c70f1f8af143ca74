//! Decides what each line stands for. Where there is doubt, it stays unmatched and says why.

use std::{collections::VecDeque, ops::RangeInclusive};

use chrono::{NaiveDate, TimeDelta};
use foldhash::HashMap;
use itertools::Itertools;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{booking::Booking, deposits::LONGEST_TRANSIT, lines::NewLine, read::Line, references};
use crate::{
    clock::DateTime,
    ids::PartyId,
    money::{Currency, Minor, Money},
    parties::reference::PaymentReference,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, sqlx::Type)]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum ItemKind {
    Deposit,
    Withdrawal,
    Reversal,
}

/// Something in the books that no statement has shown yet.
#[derive(Debug, sqlx::FromRow)]
pub struct Item {
    pub kind: ItemKind,
    pub id: Uuid,
    pub party_id: PartyId,
    pub currency: Currency,
    /// Negative for money out.
    pub amount: Minor,
    pub reference: Option<String>,
    pub created_at: DateTime,
    /// False for a withdrawal that is not marked as paid yet.
    pub is_booked: bool,
}

impl Item {
    /// A credit that the bank takes back is no payout, though it carries the party's reference.
    pub fn fits(&self, line: Money, is_reversal: bool) -> bool {
        self.currency.money(self.amount) == line
            && !(is_reversal && self.kind == ItemKind::Withdrawal)
    }

    /// A deposit is entered by hand once the money has come, so a line booked much later may be other
    /// money. A withdrawal is sent only after its request.
    pub fn could_be_booked_on(&self, day: NaiveDate) -> bool {
        match self.kind {
            ItemKind::Deposit => day <= self.created_at.date_naive() + LONGEST_TRANSIT,
            ItemKind::Withdrawal => day >= earliest_payout_day(self.created_at),
            ItemKind::Reversal => true,
        }
    }
}

/// A bank's booking day, in its own time zone, can be one behind the day in UTC.
fn earliest_payout_day(requested: DateTime) -> NaiveDate {
    requested.date_naive() - TimeDelta::days(1)
}

/// The days on which the bank may have booked a failed withdrawal, on its way out or back. By party,
/// currency and amount.
type Failures = HashMap<(PartyId, Currency, Minor), Vec<RangeInclusive<NaiveDate>>>;

async fn failures(tx: &mut PgConnection, parties: &[PartyId]) -> sqlx::Result<Failures> {
    let failed: Vec<(PartyId, Currency, Minor, DateTime, DateTime)> = sqlx::query_as(
        "SELECT party_id, currency, amount, created_at, settled_at FROM withdrawals
         WHERE party_id = ANY($1) AND status = 'failed'",
    )
    .bind(parties)
    .fetch_all(tx)
    .await?;
    let mut failures = Failures::default();
    for (party, currency, amount, requested, failed) in failed {
        let days = earliest_payout_day(requested)..=failed.date_naive() + LONGEST_TRANSIT;
        failures.entry((party, currency, amount)).or_default().push(days);
    }
    Ok(failures)
}

/// The awaited items that belong to one of `parties`, or have one of `ids` or `names`. Oldest first.
pub async fn awaited(
    tx: &mut PgConnection,
    parties: &[PartyId],
    ids: &[Uuid],
    names: &[&str],
) -> sqlx::Result<Vec<Item>> {
    sqlx::query_as(
        "SELECT * FROM awaited_items WHERE party_id = ANY($1)
         UNION SELECT * FROM awaited_items WHERE id = ANY($2)
         UNION SELECT * FROM awaited_items WHERE reference = ANY($3)
         ORDER BY created_at, id",
    )
    .bind(parties)
    .bind(ids)
    .bind(names)
    .fetch_all(tx)
    .await
}

/// What a line's text points to.
struct Clues<'a> {
    parties: Vec<PaymentReference>,
    withdrawals: Vec<Uuid>,
    /// Whatever finance may have typed as the bank's reference.
    names: Vec<&'a str>,
}

impl<'a> Clues<'a> {
    fn of(line: &'a Line) -> Self {
        let ids = || line.bank_references.iter().map(String::as_str);
        let words = line.texts().into_iter().flat_map(|text| text.split([' ', ',', ';']));
        let could_be_an_id =
            |word: &&str| word.len() >= 5 && word.contains(|c: char| c.is_ascii_digit());
        Self {
            parties: references::parties(line.texts()),
            withdrawals: references::withdrawals(ids().chain(line.texts())),
            names: ids()
                .chain([line.reference.as_str()])
                .chain(words.filter(could_be_an_id))
                .collect(),
        }
    }
}

/// Gives each line its party or its note, and adds what follows from that to `booking`.
pub async fn decide(
    tx: &mut PgConnection,
    lines: &mut [NewLine<'_>],
    booking: &mut Booking,
) -> sqlx::Result<()> {
    let clues = lines.iter().map(|new| Clues::of(new.line)).collect_vec();
    let numbers = clues
        .iter()
        .flat_map(|clues| &clues.parties)
        .map(|reference| reference.0)
        .unique()
        .collect_vec();
    let parties: Vec<(PaymentReference, PartyId)> =
        sqlx::query_as("SELECT reference_number, id FROM parties WHERE reference_number = ANY($1)")
            .bind(numbers)
            .fetch_all(&mut *tx)
            .await?;
    let parties: HashMap<_, _> = parties.into_iter().collect();
    let party_ids = parties.values().copied().collect_vec();
    let items = awaited(
        tx,
        &party_ids,
        &clues.iter().flat_map(|clues| &clues.withdrawals).copied().collect_vec(),
        &clues.iter().flat_map(|clues| &clues.names).copied().unique().collect_vec(),
    )
    .await?;
    let mut awaited = Awaited::new(&items, failures(tx, &party_ids).await?);
    let party_of = |clues: &Clues| {
        clues
            .parties
            .iter()
            .filter_map(|reference| parties.get(reference).copied())
            .at_most_one()
            .map_err(|_| ())
    };

    // Lines that name their item go first, so that no other line takes it for its amount.
    for (new, clues) in lines.iter_mut().zip(&clues) {
        let Ok(party) = party_of(clues) else { continue };
        let named = awaited.named(clues).find(|item| {
            !booking.has_shown(item)
                && fits(item, new)
                && party.is_none_or(|party| party == item.party_id)
        });
        if let Some(item) = named {
            new.party = Some(booking.show(new.id, new.line, item));
        }
    }
    for (new, clues) in lines.iter_mut().zip(&clues).filter(|(new, _)| new.party.is_none()) {
        let party =
            party_of(clues).map_err(|()| "It carries the payment references of several parties.");
        match party.and_then(|party| awaited.by_party(new, clues, party, booking)) {
            Ok(party) => new.party = Some(party),
            Err(note) => {
                new.note = Some(note);
                booking.unmatched(new.id, new.money());
            }
        }
    }
    Ok(())
}

fn fits(item: &Item, new: &NewLine) -> bool {
    item.fits(new.money(), new.line.is_reversal)
}

struct Awaited<'a> {
    by_id: HashMap<Uuid, &'a Item>,
    by_name: HashMap<&'a str, Vec<&'a Item>>,
    /// Reversals come before withdrawals.
    by_amount: HashMap<(PartyId, Currency, Minor), VecDeque<&'a Item>>,
    failures: Failures,
}

impl<'a> Awaited<'a> {
    fn new(items: &'a [Item], failures: Failures) -> Self {
        let mut awaited = Self {
            by_id: HashMap::default(),
            by_name: HashMap::default(),
            by_amount: HashMap::default(),
            failures,
        };
        for item in items {
            awaited.by_id.insert(item.id, item);
            if let Some(name) = &item.reference {
                awaited.by_name.entry(name).or_default().push(item);
            }
            let same_amount =
                awaited.by_amount.entry((item.party_id, item.currency, item.amount)).or_default();
            match item.kind {
                ItemKind::Reversal => same_amount.push_front(item),
                _ => same_amount.push_back(item),
            }
        }
        awaited
    }

    fn named(&self, clues: &Clues) -> impl Iterator<Item = &'a Item> {
        let by_name = clues.names.iter().filter_map(|name| self.by_name.get(*name)).flatten();
        clues.withdrawals.iter().filter_map(|id| self.by_id.get(id)).chain(by_name).copied()
    }

    /// Matches a line by its party and amount, or says why not.
    fn by_party(
        &mut self,
        new: &NewLine,
        clues: &Clues,
        party: Option<PartyId>,
        booking: &mut Booking,
    ) -> Result<PartyId, &'static str> {
        let Line { amount, booked_on, is_batch, is_reversal, .. } = *new.line;
        if is_batch {
            return Err("It is a batch of payments whose amounts the bank does not give.");
        }
        if amount > 0 && (is_reversal || !clues.withdrawals.is_empty()) {
            return Err(
                "It may be a payout that came back. If its withdrawal is paid, assign it to the party. If that has failed, assign this line and the payout's to own funds.",
            );
        }
        let is_contradicted = self.named(clues).any(|item| {
            !booking.has_shown(item)
                && item.amount.signum() == amount.signum()
                && (party.is_none_or(|party| party == item.party_id) || item.amount == amount)
        });
        if is_contradicted || !clues.withdrawals.is_empty() {
            return Err(
                "It names a deposit or withdrawal that it does not fit: the amount, the party or the state differs.",
            );
        }
        let party = party.ok_or("It carries no party's payment reference.")?;
        let failures = self.failures.get(&(party, new.currency, amount.abs()));
        if failures.is_some_and(|failures| failures.iter().any(|days| days.contains(&booked_on))) {
            return Err(
                "A withdrawal of this amount has failed, and the wallet has it back. If this is that payout or its return, assign both to own funds, where they cancel out.",
            );
        }
        let same_amount = self.by_amount.entry((party, new.currency, amount)).or_default();
        while same_amount.pop_front_if(|item| booking.has_shown(item)).is_some() {}
        let mut open = same_amount
            .iter()
            .filter(|item| !booking.has_shown(item) && fits(item, new))
            .peekable();
        let has_reversal = open.peek().is_some_and(|item| item.kind == ItemKind::Reversal);
        if has_reversal && open.clone().any(|item| item.kind == ItemKind::Withdrawal) {
            return Err(
                "The party has both a withdrawal and a reversed deposit of this amount. Say which it is.",
            );
        }
        let is_any_open = open.peek().is_some();
        match open.find(|item| item.could_be_booked_on(booked_on)) {
            Some(item) => Ok(booking.show(new.id, new.line, item)),
            None if is_any_open && amount > 0 => Err(
                "A deposit of this amount was entered by hand weeks earlier. Assign the line to it, or to the party if it is new money.",
            ),
            None if amount > 0 => {
                booking.deposit(new.id, new.line, party, new.money());
                Ok(party)
            }
            None => Err(
                "It is money out, and the party has no withdrawal or reversal of this amount that was open on that day.",
            ),
        }
    }
}
