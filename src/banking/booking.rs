//! Gathers what lines do to the books, and writes it all in a few statements.

use foldhash::HashSet;
use itertools::Itertools;
use sqlx::PgConnection;
use uuid::Uuid;

use super::{
    lines::LineId,
    matching::{Item, ItemKind},
    read::Line,
};
use crate::{
    access::audit::Actor,
    clock::DateTime,
    events,
    ids::PartyId,
    infra::postgres::column,
    ledger::{self, Transfer},
    money::Money,
    text::Label,
    wallets::{
        deposits::{self, Deposit, DepositId},
        withdrawals::{self, Withdrawal, WithdrawalId},
    },
    web::Problem,
};

pub struct Booking {
    now: DateTime,
    transfers: Vec<Transfer>,
    deposits: Vec<Deposit>,
    /// Withdrawals to mark as paid, with the bank's reference.
    payouts: Vec<(WithdrawalId, String)>,
    matches: Vec<Match>,
    shown: HashSet<(ItemKind, Uuid)>,
}

struct Match {
    line: LineId,
    kind: ItemKind,
    item: Uuid,
    is_from_line: bool,
}

impl Booking {
    pub fn new(now: DateTime) -> Self {
        Self {
            now,
            transfers: Vec::new(),
            deposits: Vec::new(),
            payouts: Vec::new(),
            matches: Vec::new(),
            shown: HashSet::default(),
        }
    }

    pub fn credited_lines(&self) -> HashSet<LineId> {
        self.matches.iter().filter(|found| found.is_from_line).map(|found| found.line).collect()
    }

    pub fn has_shown(&self, item: &Item) -> bool {
        self.shown.contains(&(item.kind, item.id))
    }

    /// Books a line's money as unmatched. The opposite amount takes it out again.
    pub fn unmatched(&mut self, line: LineId, money: Money) {
        self.transfers.push(Transfer::unmatched(money, line.0));
    }

    /// Books a line's money as the platform's own. The opposite amount takes it out again.
    pub fn own_funds(&mut self, line: LineId, money: Money) {
        self.transfers.push(Transfer::own_funds(money, line.0));
    }

    /// Credits the party with a line's money.
    pub fn deposit(&mut self, id: LineId, line: &Line, party_id: PartyId, amount: Money) {
        let reference = bank_reference(id, line);
        let deposit = Deposit {
            id: DepositId::random(),
            party_id,
            amount,
            currency: amount.currency,
            reference,
            created_at: self.now,
        };
        self.matches.push(Match {
            line: id,
            kind: ItemKind::Deposit,
            item: deposit.id.0,
            is_from_line: true,
        });
        self.transfers.push(deposit.transfer());
        self.deposits.push(deposit);
    }

    /// Notes that the line shows `item`, whose party it returns.
    pub fn show(&mut self, id: LineId, line: &Line, item: &Item) -> PartyId {
        self.shown.insert((item.kind, item.id));
        self.matches.push(Match { line: id, kind: item.kind, item: item.id, is_from_line: false });
        if !item.is_booked {
            self.payouts.push((WithdrawalId(item.id), bank_reference(id, line)));
        }
        item.party_id
    }

    pub async fn write(mut self, tx: &mut PgConnection, actor: Actor<'_>) -> Result<(), Problem> {
        sqlx::query("INSERT INTO statement_matches SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::text[], $4::bool[])")
            .bind(column(&self.matches, |found| found.item))
            .bind(column(&self.matches, |found| found.line))
            .bind(column(&self.matches, |found| <&str>::from(found.kind)))
            .bind(column(&self.matches, |found| found.is_from_line))
            .execute(&mut *tx)
            .await?;
        self.insert_deposits(tx).await?;

        let payouts = column(&self.payouts, |(id, reference)| (*id, Some(reference.as_str())));
        let paid = withdrawals::mark_settled(tx, actor, &payouts, None, self.now).await?;
        self.transfers.extend(paid.iter().map(Withdrawal::settlement));
        // Bids wait for these wallets from here to the commit, so this comes last.
        ledger::post(tx, &self.transfers, self.now).await?;
        let mut news = column(&paid, Withdrawal::event);
        news.extend(self.deposits.iter().map(Deposit::event));
        Ok(events::record(tx, &news, self.now).await?)
    }

    /// Under the bank's reference, a deposit cannot be entered by hand as well. But banks repeat
    /// references, and a deposit whose reference is taken goes by its id.
    async fn insert_deposits(&mut self, tx: &mut PgConnection) -> sqlx::Result<()> {
        let inserted: HashSet<DepositId> =
            deposits::insert(tx, &self.deposits).await?.into_iter().collect();
        let renamed =
            self.deposits.iter_mut().filter(|deposit| !inserted.contains(&deposit.id)).map(
                |deposit| {
                    deposit.reference = deposit.id.to_string();
                    deposit.clone()
                },
            );
        deposits::insert(tx, &renamed.collect_vec()).await.map(drop)
    }
}

fn bank_reference(id: LineId, line: &Line) -> String {
    let given = line.bank_references.first().filter(|reference| reference.parse::<Label>().is_ok());
    given.cloned().unwrap_or_else(|| id.to_string())
}
