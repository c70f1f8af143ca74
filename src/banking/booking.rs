//! Gathers what lines do to the books, and writes it all in a few statements.

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    items::{Item, ItemKind},
    lines::LineId,
    read::Line,
};
use crate::{
    access::audit::{self, Actor},
    clock::DateTime,
    events,
    ids::PartyId,
    infra::postgres::column,
    ledger::{self, Transfer},
    money::Money,
    text::{Label, Reason},
    wallets::{
        deposits::{self, Deposit, DepositId, Origin},
        withdrawals::{
            self, WithdrawalId, WithdrawalStatus,
            status::{self, Change},
        },
    },
    web::Problem,
};

/// A long file is written in parts, so that its rows are never all in memory twice.
pub const ROWS_AT_ONCE: usize = 20_000;

pub struct Booking {
    now: DateTime,
    transfers: Vec<Transfer>,
    credits: Vec<Credit>,
    matches: Vec<Match>,
    /// The items in `matches` that were in the books before, each with its line's bank reference.
    shown: HashMap<(ItemKind, Uuid), String>,
}

/// A deposit that a line makes. A file can make a million, so this holds only what its rows are
/// worked out from.
struct Credit {
    line: LineId,
    deposit: DepositId,
    party_id: PartyId,
    amount: Money,
    booked_on: NaiveDate,
    /// Without one, the deposit goes by its line's id.
    reference: Option<Box<str>>,
}

impl Credit {
    fn deposit(&self, now: DateTime) -> Deposit {
        Deposit {
            id: self.deposit,
            party_id: self.party_id,
            amount: self.amount,
            currency: self.amount.currency,
            reference: reference_or_id(self.reference.as_deref(), self.line),
            created_at: now,
            booked_on: Some(self.booked_on),
        }
    }

    fn as_match(&self) -> Match {
        Match::new(self.line, ItemKind::Deposit, self.deposit.0, true)
    }
}

struct Match {
    line: LineId,
    kind: ItemKind,
    item: Uuid,
    /// The line made or changed the item.
    is_from_line: bool,
    /// Of a return: when its withdrawal had been marked as paid.
    paid_at: Option<DateTime>,
}

impl Match {
    fn new(line: LineId, kind: ItemKind, item: Uuid, is_from_line: bool) -> Self {
        Self { line, kind, item, is_from_line, paid_at: None }
    }
}

impl Booking {
    pub fn new(now: DateTime) -> Self {
        Self {
            now,
            transfers: Vec::new(),
            credits: Vec::new(),
            matches: Vec::new(),
            shown: HashMap::default(),
        }
    }

    pub fn credited_lines(&self) -> HashSet<LineId> {
        self.credits.iter().map(|credit| credit.line).collect()
    }

    pub fn has_shown(&self, kind: ItemKind, item: Uuid) -> bool {
        self.shown.contains_key(&(kind, item))
    }

    /// A failed withdrawal's way out is awaited once a line of this file shows its way back.
    pub fn awaits(&self, item: &Item) -> bool {
        item.is_awaited || self.has_shown(ItemKind::Return, item.id)
    }

    /// Books a line's money as unmatched. The opposite amount takes it out again.
    pub fn unmatched(&mut self, line: LineId, money: Money) {
        self.transfers.push(Transfer::unmatched(money, line.0));
    }

    /// Books a line's money as the platform's own. The opposite amount takes it out again.
    pub fn own_funds(&mut self, line: LineId, money: Money) {
        self.transfers.push(Transfer::own_funds(money, line.0));
    }

    /// Books a line's money as withheld tax. The opposite amount takes it out again.
    pub fn tax(&mut self, line: LineId, money: Money) {
        self.transfers.push(Transfer::tax_payment(money, line.0));
    }

    /// Makes a deposit of the line's money.
    pub fn credit(&mut self, id: LineId, line: &Line, party_id: PartyId, amount: Money) {
        self.credits.push(Credit {
            line: id,
            deposit: DepositId::random(),
            party_id,
            amount,
            booked_on: line.booked_on,
            reference: bank_reference(line).map(Box::from),
        });
    }

    /// Notes that the line shows `item`. A withdrawal is then marked as paid, or as failed if the
    /// line is its return.
    pub fn show(&mut self, id: LineId, line: &Line, item: &Item) {
        self.shown.insert((item.kind, item.id), reference_or_id(bank_reference(line), id));
        self.matches.push(Match::new(id, item.kind, item.id, false));
    }

    /// Notes that the line is why this deposit has been reversed.
    pub fn show_own_reversal(&mut self, id: LineId, deposit: DepositId) {
        self.matches.push(Match::new(id, ItemKind::Reversal, deposit.0, true));
    }

    pub async fn write(
        mut self,
        tx: &mut PgConnection,
        actor: Actor<'_>,
        reason: Option<&Reason>,
    ) -> Result<(), Problem> {
        let now = self.now;
        self.transfers.extend(self.credits.iter().map(|credit| credit.deposit(now).transfer()));
        let changes = self.change_withdrawals(tx).await?;
        for changes in &changes {
            status::save(tx, actor, changes, reason, now).await?;
            self.transfers.extend(changes.iter().flat_map(Change::transfers));
        }
        for matches in std::mem::take(&mut self.matches).chunks(ROWS_AT_ONCE) {
            insert_matches(tx, matches).await?;
        }
        for credits in self.credits.chunks_mut(ROWS_AT_ONCE) {
            insert_matches(tx, &column(credits, Credit::as_match)).await?;
            insert_deposits(tx, credits, now).await?;
            let entries = column(credits, |it| it.deposit(now).audit_entry().reason(reason));
            audit::record_entries(tx, actor, "deposit.credit", &entries, now).await?;
        }
        // Bids wait for these wallets from here to the commit, so this comes last. Sorting keeps
        // the order of the locks across the parts.
        self.transfers.sort_by_key(Transfer::wallet);
        for transfers in std::mem::take(&mut self.transfers).chunks(ROWS_AT_ONCE) {
            ledger::post(tx, transfers, now).await?;
        }
        for changes in changes.iter().flat_map(|changes| changes.chunks(ROWS_AT_ONCE)) {
            events::record(tx, &column(changes, Change::event), now).await?;
        }
        for credits in self.credits.chunks(ROWS_AT_ONCE) {
            events::record(tx, &column(credits, |it| it.deposit(now).event()), now).await?;
        }
        Ok(())
    }

    /// The withdrawals that the lines pay, and those that they return. This goes by the locked rows,
    /// because finance may have marked one by hand since it was read.
    async fn change_withdrawals(
        &mut self,
        tx: &mut PgConnection,
    ) -> sqlx::Result<[Vec<Change>; 2]> {
        let mut matches = (self.matches.iter_mut())
            .filter(|found| matches!(found.kind, ItemKind::Withdrawal | ItemKind::Return))
            .collect_vec();
        matches.sort_by_key(|found| found.kind == ItemKind::Return);
        let locked = withdrawals::lock(tx, &column(&matches, |it| WithdrawalId(it.item))).await?;
        let mut locked: HashMap<_, _> = locked.into_iter().map(|it| (it.id.0, it)).collect();
        let [mut paid, mut returned] = [Vec::new(), Vec::new()];
        for found in matches {
            let Some(withdrawal) = locked.get_mut(&found.item) else { continue };
            match (found.kind, withdrawal.status) {
                (ItemKind::Withdrawal, status) if status.is_open() => {
                    let reference = self.shown.remove(&(found.kind, found.item));
                    let change = Change::paid(withdrawal, reference, self.now);
                    *withdrawal = change.to.clone();
                    paid.push(change);
                }
                (ItemKind::Return, status) if status != WithdrawalStatus::Failed => {
                    found.paid_at = withdrawal.settled_at;
                    returned.push(Change::failed(withdrawal, "The bank returned it.", self.now));
                }
                _ => continue,
            }
            found.is_from_line = true;
        }
        Ok([paid, returned])
    }
}

async fn insert_matches(tx: &mut PgConnection, matches: &[Match]) -> sqlx::Result<()> {
    sqlx::query!(
        "INSERT INTO statement_matches (item_id, line_id, kind, is_from_line, paid_at)
         SELECT unnest($1::uuid[]), unnest($2::uuid[]), unnest($3::text[]), unnest($4::bool[]), unnest($5::timestamptz[])",
        &column(matches, |found| found.item),
        column(matches, |found| found.line) as _,
        column(matches, |found| <&str>::from(found.kind)) as _,
        &column(matches, |found| found.is_from_line),
        column(matches, |found| found.paid_at) as _,
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Banks repeat references, so a deposit whose reference is taken goes by its id.
async fn insert_deposits(
    tx: &mut PgConnection,
    credits: &mut [Credit],
    now: DateTime,
) -> sqlx::Result<()> {
    let all = column(credits, |credit| credit.deposit(now));
    let inserted: HashSet<_> =
        deposits::insert(tx, &all, Origin::StatementLine).await?.into_iter().collect();
    let renamed = credits.iter_mut().filter(|credit| !inserted.contains(&credit.deposit));
    let renamed = renamed.map(|credit| {
        credit.reference = Some(credit.deposit.to_string().into());
        credit.deposit(now)
    });
    deposits::insert(tx, &renamed.collect_vec(), Origin::StatementLine).await.map(drop)
}

fn bank_reference(line: &Line) -> Option<&str> {
    let first = line.bank_references.first().map(String::as_str);
    first.filter(|reference| reference.parse::<Label>().is_ok())
}

fn reference_or_id(reference: Option<&str>, line: LineId) -> String {
    reference.map_or_else(|| line.to_string(), str::to_owned)
}
