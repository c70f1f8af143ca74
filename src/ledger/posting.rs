use foldhash::HashMap;
use itertools::Itertools;
use sqlx::PgConnection;

use super::{Account, Transfer};
use crate::{
    clock::DateTime,
    ids::PartyId,
    infra::postgres::column,
    money::{Currency, Minor},
    web::{Code, Problem},
};

pub type WalletKey = (PartyId, Currency);

/// What to do about a row that another transaction has locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locking {
    Wait,
    /// Leave it out, as if it did not exist.
    Skip,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refused {
    Overdrawn,
    Overflow,
}

impl From<Refused> for Problem {
    fn from(refused: Refused) -> Self {
        match refused {
            Refused::Overdrawn => Code::InsufficientFunds.into(),
            Refused::Overflow => {
                Self::invalid("amount", "would make the wallet larger than it can be")
            }
        }
    }
}

/// Writes all of `transfers` in their order, or refuses all. Those of zero are left out.
pub async fn post(
    tx: &mut PgConnection,
    transfers: &[Transfer],
    now: DateTime,
) -> Result<(), Problem> {
    let wallets =
        transfers.iter().filter_map(|transfer| Some((transfer.party?, transfer.currency)));
    let mut posting = Posting::open(tx, wallets.collect()).await?;
    for transfer in transfers {
        posting.add(*transfer)?;
    }
    Ok(posting.write(tx, now).await?)
}

/// Locked wallets and the transfers to be written on them: for a caller that decides by balances.
pub struct Posting {
    wallets: HashMap<WalletKey, Wallet>,
    /// Each with its party's balances after it.
    transfers: Vec<(Transfer, Option<Balances>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Balances {
    available: Minor,
    held: Minor,
}

struct Wallet {
    balances: Balances,
    moved_at: DateTime,
    moved: bool,
}

macro_rules! lock_wallets {
    ($locking:literal) => {
        // The lateral join locks in the arrays' order, whatever the planner thinks of the table.
        concat!(
            "SELECT w.* FROM unnest($1::bigint[], $2::text[]) AS k (party_id, currency), LATERAL (
                SELECT party_id, currency, available, held, moved_at FROM wallets
                WHERE party_id = k.party_id AND currency = k.currency FOR NO KEY UPDATE ",
            $locking,
            ") w"
        )
    };
}

impl Posting {
    /// Locks the wallets that exist.
    pub async fn lock(
        tx: &mut PgConnection,
        mut keys: Vec<WalletKey>,
        locking: Locking,
    ) -> sqlx::Result<Self> {
        keys.sort_unstable();
        keys.dedup();
        let query = match locking {
            Locking::Wait => lock_wallets!(""),
            Locking::Skip => lock_wallets!("SKIP LOCKED"),
        };
        let rows: Vec<(PartyId, Currency, Minor, Minor, DateTime)> = sqlx::query_as(query)
            .bind(column(&keys, |key| key.0))
            .bind(column(&keys, |key| key.1))
            .fetch_all(tx)
            .await?;
        let wallets = rows.into_iter().map(|(party, currency, available, held, moved_at)| {
            (
                (party, currency),
                Wallet { balances: Balances { available, held }, moved_at, moved: false },
            )
        });
        Ok(Self { wallets: wallets.collect(), transfers: Vec::with_capacity(keys.len()) })
    }

    /// Locks the wallets, and opens those that do not exist yet.
    pub async fn open(tx: &mut PgConnection, keys: Vec<WalletKey>) -> sqlx::Result<Self> {
        let mut posting = Self::lock(tx, keys.clone(), Locking::Wait).await?;
        let missing = keys
            .into_iter()
            .filter(|key| !posting.wallets.contains_key(key))
            .sorted()
            .collect_vec();
        if !missing.is_empty() {
            sqlx::query(
                "INSERT INTO wallets (party_id, currency) SELECT * FROM unnest($1::bigint[], $2::text[])
                 ON CONFLICT DO NOTHING",
            )
            .bind(column(&missing, |key| key.0))
            .bind(column(&missing, |key| key.1))
            .execute(&mut *tx)
            .await?;
            posting.wallets.extend(Self::lock(tx, missing, Locking::Wait).await?.wallets);
        }
        Ok(posting)
    }

    /// What a wallet has available after the transfers so far, if it is locked here.
    pub fn available(&self, key: WalletKey) -> Option<Minor> {
        self.wallets.get(&key).map(|wallet| wallet.balances.available)
    }

    /// A transfer that is refused changes nothing.
    pub fn add(&mut self, transfer: Transfer) -> Result<(), Refused> {
        if transfer.amount == 0 {
            return Ok(());
        }
        let mut after = None;
        if let Some(party) = transfer.party {
            let wallet =
                self.wallets.get_mut(&(party, transfer.currency)).ok_or(Refused::Overdrawn)?;
            let changed =
                |balance: Minor, account| match balance.checked_add(transfer.change_to(account)) {
                    None => Err(Refused::Overflow),
                    Some(..0) => Err(Refused::Overdrawn),
                    Some(balance) => Ok(balance),
                };
            let available = changed(wallet.balances.available, Account::Available)?;
            let held = changed(wallet.balances.held, Account::Held)?;
            // So that a hold can always return.
            available.checked_add(held).ok_or(Refused::Overflow)?;
            wallet.balances = Balances { available, held };
            wallet.moved = true;
            after = Some(wallet.balances);
        }
        self.transfers.push((transfer, after));
        Ok(())
    }

    pub async fn write(self, tx: &mut PgConnection, now: DateTime) -> sqlx::Result<()> {
        let Self { wallets, transfers } = self;
        if transfers.is_empty() {
            return Ok(());
        }
        let wallets = wallets.into_iter().filter(|(_, wallet)| wallet.moved).collect_vec();
        // A wallet's transfers keep their order in time, also when nodes' clocks differ. And none
        // goes into a closed day.
        let posted_at = wallets.iter().map(|(_, wallet)| wallet.moved_at).fold(now, DateTime::max);
        sqlx::query(
            "WITH moved AS (
                UPDATE wallets w SET available = b.available, held = b.held, moved_at = $1
                FROM unnest($2::bigint[], $3::text[], $4::bigint[], $5::bigint[])
                    AS b (party_id, currency, available, held)
                WHERE w.party_id = b.party_id AND w.currency = b.currency
            )
            INSERT INTO transfers (posted_at, kind, debit, credit, currency, amount, party_id,
                available_after, held_after, listing_id, bid_suffix, source_id)
            SELECT (SELECT greatest($1, max(ends_at)) FROM closed_days),
                unnest($6::transfer_kind[]), unnest($7::account[]), unnest($8::account[]),
                unnest($9::text[]), unnest($10::bigint[]), unnest($11::bigint[]), unnest($12::bigint[]),
                unnest($13::bigint[]), unnest($14::bigint[]), unnest($15::bigint[]), unnest($16::uuid[])",
        )
        .bind(posted_at)
        .bind(column(&wallets, |(key, _)| key.0))
        .bind(column(&wallets, |(key, _)| key.1))
        .bind(column(&wallets, |(_, wallet)| wallet.balances.available))
        .bind(column(&wallets, |(_, wallet)| wallet.balances.held))
        .bind(column(&transfers, |(transfer, _)| transfer.kind))
        .bind(column(&transfers, |(transfer, _)| transfer.debit))
        .bind(column(&transfers, |(transfer, _)| transfer.credit))
        .bind(column(&transfers, |(transfer, _)| transfer.currency))
        .bind(column(&transfers, |(transfer, _)| transfer.amount))
        .bind(column(&transfers, |(transfer, _)| transfer.party))
        .bind(column(&transfers, |(_, after)| after.map(|after| after.available)))
        .bind(column(&transfers, |(_, after)| after.map(|after| after.held)))
        .bind(column(&transfers, |(transfer, _)| transfer.listing))
        .bind(column(&transfers, |(transfer, _)| transfer.bid_suffix))
        .bind(column(&transfers, |(transfer, _)| transfer.source))
        .execute(tx)
        .await?;
        Ok(())
    }
}
