use itertools::Itertools;
use sqlx::PgConnection;

use super::{Account, Transfer};
use crate::{
    clock::DateTime,
    ids::PartyId,
    infra::{Writes, postgres::column},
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

/// Wallets and the transfers to be written on them: for a caller that decides by balances.
pub struct Posting {
    /// Sorted by key, which is the order of their locks.
    wallets: Vec<Wallet>,
    /// Each with the position of its party's wallet, and that wallet's balances after it.
    transfers: Vec<(Transfer, Option<(usize, Balances)>)>,
}

#[derive(Clone, Copy, sqlx::FromRow)]
struct Balances {
    available: Minor,
    held: Minor,
}

#[derive(sqlx::FromRow)]
struct Wallet {
    party_id: PartyId,
    currency: Currency,
    #[sqlx(flatten)]
    before: Balances,
    #[sqlx(flatten)]
    after: Balances,
    moved_at: DateTime,
}

impl Wallet {
    fn key(&self) -> WalletKey {
        (self.party_id, self.currency)
    }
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
        let mut wallets: Vec<Wallet> = sqlx::query_as(query)
            .bind(column(&keys, |key| key.0))
            .bind(column(&keys, |key| key.1))
            .fetch_all(tx)
            .await?;
        wallets.sort_unstable_by_key(Wallet::key);
        Ok(Self { wallets, transfers: Vec::with_capacity(keys.len()) })
    }

    /// Reads nothing, and assumes that each wallet exists and has ample funds available. Where that
    /// is wrong, the statement that writes the posting fails.
    pub fn assume_funds(mut keys: Vec<WalletKey>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        let ample = Balances { available: Minor::MAX, held: 0 };
        let wallets = column(&keys, |&(party_id, currency)| Wallet {
            party_id,
            currency,
            before: ample,
            after: ample,
            moved_at: DateTime::UNIX_EPOCH,
        });
        Self { wallets, transfers: Vec::with_capacity(keys.len()) }
    }

    /// Locks the wallets, and opens those that do not exist yet.
    pub async fn open(tx: &mut PgConnection, keys: Vec<WalletKey>) -> sqlx::Result<Self> {
        let mut posting = Self::lock(tx, keys.clone(), Locking::Wait).await?;
        let missing =
            keys.into_iter().filter(|key| posting.position(*key).is_none()).sorted().collect_vec();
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
            posting.wallets.sort_unstable_by_key(Wallet::key);
        }
        Ok(posting)
    }

    fn position(&self, key: WalletKey) -> Option<usize> {
        self.wallets.binary_search_by_key(&key, Wallet::key).ok()
    }

    /// What a wallet has available after the transfers so far, if it is locked here.
    pub fn available(&self, key: WalletKey) -> Option<Minor> {
        self.position(key).map(|position| self.wallets[position].after.available)
    }

    /// A transfer that is refused changes nothing.
    pub fn add(&mut self, transfer: Transfer) -> Result<(), Refused> {
        if transfer.amount == 0 {
            return Ok(());
        }
        let mut moved = None;
        if let Some(party) = transfer.party {
            let position = self.position((party, transfer.currency)).ok_or(Refused::Overdrawn)?;
            let balances = &mut self.wallets[position].after;
            let changed =
                |balance: Minor, account| match balance.checked_add(transfer.change_to(account)) {
                    None => Err(Refused::Overflow),
                    Some(..0) => Err(Refused::Overdrawn),
                    Some(balance) => Ok(balance),
                };
            let available = changed(balances.available, Account::Available)?;
            let held = changed(balances.held, Account::Held)?;
            // So that a hold can always return.
            available.checked_add(held).ok_or(Refused::Overflow)?;
            *balances = Balances { available, held };
            moved = Some((position, *balances));
        }
        self.transfers.push((transfer, moved));
        Ok(())
    }

    pub async fn write(self, tx: &mut PgConnection, now: DateTime) -> sqlx::Result<()> {
        let mut writes = Writes::default();
        self.write_in(&mut writes, now);
        writes.execute(tx).await
    }

    /// Writes changes and not balances, which a posting that assumes its funds does not know.
    pub fn write_in(self, writes: &mut Writes, now: DateTime) {
        let Self { wallets, transfers } = self;
        if transfers.is_empty() {
            return;
        }
        // A wallet's transfers keep their order in time, also when nodes' clocks differ. And none
        // goes into a closed day.
        let posted_at = wallets.iter().map(|wallet| wallet.moved_at).fold(now, DateTime::max);
        let so_far = |field: fn(Balances) -> Minor| {
            column(&transfers, |(_, moved)| {
                moved.map(|(position, after)| field(after) - field(wallets[position].before))
            })
        };
        writes
            .step("open_time", "SELECT greatest(?, max(ends_at)) FROM closed_days")
            .bind(posted_at)
            .step(
                "moved",
                "UPDATE wallets w SET available = w.available + c.available, held = w.held + c.held, moved_at = (TABLE open_time)
                 FROM unnest(?::bigint[], ?::text[], ?::bigint[], ?::bigint[]) WITH ORDINALITY
                     AS c (party_id, currency, available, held, position)
                 WHERE w.party_id = c.party_id AND w.currency = c.currency AND w.moved_at <= ?
                 RETURNING position, w.available - c.available AS available, w.held - c.held AS held",
            )
            .bind(column(&wallets, |wallet| wallet.party_id))
            .bind(column(&wallets, |wallet| wallet.currency))
            .bind(column(&wallets, |wallet| wallet.after.available - wallet.before.available))
            .bind(column(&wallets, |wallet| wallet.after.held - wallet.before.held))
            .bind(posted_at)
            .assume("(SELECT count(*) FROM moved) = ?")
            .bind(wallets.len() as i64)
            .step(
                "posted",
                "INSERT INTO transfers (posted_at, available_after, held_after, kind, debit, credit, currency,
                     amount, party_id, listing_id, bid_suffix, source_id)
                 SELECT (TABLE open_time),
                     (ARRAY(SELECT available FROM moved ORDER BY position))[wallet] + available,
                     (ARRAY(SELECT held FROM moved ORDER BY position))[wallet] + held,
                     kind, debit, credit, currency, amount, party, listing, bid, source
                 FROM (
                     SELECT unnest(?::int[]) AS wallet, unnest(?::bigint[]) AS available, unnest(?::bigint[]) AS held,
                         unnest(?::transfer_kind[]) AS kind, unnest(?::account[]) AS debit,
                         unnest(?::account[]) AS credit, unnest(?::text[]) AS currency, unnest(?::bigint[]) AS amount,
                         unnest(?::bigint[]) AS party, unnest(?::bigint[]) AS listing, unnest(?::bigint[]) AS bid,
                         unnest(?::uuid[]) AS source
                 ) t",
            )
            .bind(column(&transfers, |(_, moved)| moved.map(|(position, _)| position as i32 + 1)))
            .bind(so_far(|balances| balances.available))
            .bind(so_far(|balances| balances.held))
            .bind(column(&transfers, |(transfer, _)| transfer.kind))
            .bind(column(&transfers, |(transfer, _)| transfer.debit))
            .bind(column(&transfers, |(transfer, _)| transfer.credit))
            .bind(column(&transfers, |(transfer, _)| transfer.currency))
            .bind(column(&transfers, |(transfer, _)| transfer.amount))
            .bind(column(&transfers, |(transfer, _)| transfer.party))
            .bind(column(&transfers, |(transfer, _)| transfer.listing))
            .bind(column(&transfers, |(transfer, _)| transfer.bid_suffix))
            .bind(column(&transfers, |(transfer, _)| transfer.source));
    }
}
