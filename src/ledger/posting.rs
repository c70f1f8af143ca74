use itertools::Itertools;
use serde::Serialize;
use sqlx::{PgConnection, Row};

use super::{
    TakeBack, Transfer,
    account::{Account, AccountKind, WalletKey},
};
use crate::{
    clock::DateTime,
    events::{self, Event},
    ids::PartyId,
    infra::{WriteError, Writes, postgres::column},
    money::{BalanceError, Balances, Currency, Minor, Money},
};

/// What to do about a row that another transaction has locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locking {
    Wait,
    /// Leave it out, as if it did not exist.
    Skip,
}

/// How an amount was taken back.
#[derive(Clone, Copy, Debug)]
pub struct TakenBack {
    pub from_wallet: Money,
    pub as_debt: Money,
}

/// Writes all of `transfers` in their order, or refuses all. Those of zero are left out.
pub async fn post(
    tx: &mut PgConnection,
    transfers: &[Transfer],
    now: DateTime,
) -> Result<(), WriteError<BalanceError>> {
    let wallets = transfers.iter().filter_map(Transfer::wallet).collect();
    let mut posting = Posting::open(tx, wallets).await?;
    for transfer in transfers {
        posting.add(*transfer).map_err(WriteError::Refused)?;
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

struct Wallet {
    party_id: PartyId,
    currency: Currency,
    before: Balances,
    after: Balances,
    /// How much of its debt this posting pays.
    collected: Minor,
    moved_at: DateTime,
    is_closed: bool,
}

impl Wallet {
    fn new((party_id, currency): WalletKey, balances: Balances, moved_at: DateTime) -> Self {
        Self {
            party_id,
            currency,
            before: balances,
            after: balances,
            collected: 0,
            moved_at,
            is_closed: false,
        }
    }

    fn key(&self) -> WalletKey {
        (self.party_id, self.currency)
    }

    fn debt_collected_event(&self) -> Option<Event> {
        #[derive(Serialize)]
        struct DebtCollected {
            party_id: PartyId,
            currency: Currency,
            amount: Money,
            still_owed: Money,
        }

        let Self { party_id, currency, collected, .. } = *self;
        (collected > 0).then(|| {
            let (amount, still_owed) = (currency.money(collected), currency.money(self.after.debt));
            Event::new("debt.collected", &DebtCollected { party_id, currency, amount, still_owed })
                .for_parties([party_id])
        })
    }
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
        let (parties, currencies) = (column(&keys, |key| key.0), column(&keys, |key| key.1));
        // The lateral join locks in the arrays' order, whatever the planner thinks of the table.
        macro_rules! lock_wallets {
            ($wait:literal) => {
                sqlx::query!(
                    "SELECT w.* FROM unnest($1::bigint[], $2::text[]) AS k (party_id, currency), LATERAL (
                        SELECT party_id, currency, available, held, debt, moved_at, closed_at FROM wallets
                        WHERE party_id = k.party_id AND currency = k.currency FOR NO KEY UPDATE "
                        + $wait
                        + ") w",
                    parties as _,
                    currencies as _,
                )
                .map(|row| {
                    let balances = Balances { available: row.available, held: row.held, debt: row.debt };
                    let wallet = Wallet::new((row.party_id, row.currency), balances, row.moved_at);
                    Wallet { is_closed: row.closed_at.is_some(), ..wallet }
                })
                .fetch_all(tx)
            };
        }
        let mut wallets = match locking {
            Locking::Wait => lock_wallets!("").await?,
            Locking::Skip => lock_wallets!("SKIP LOCKED").await?,
        };
        wallets.sort_unstable_by_key(Wallet::key);
        Ok(Self { wallets, transfers: Vec::with_capacity(keys.len()) })
    }

    /// Reads nothing, and assumes that each wallet exists and has ample funds available. Where that
    /// is wrong, the statement that writes the posting fails.
    pub fn assume_funds(mut keys: Vec<WalletKey>) -> Self {
        keys.sort_unstable();
        keys.dedup();
        let ample = Balances { available: Minor::MAX, ..Balances::default() };
        let wallets = column(&keys, |&key| Wallet::new(key, ample, DateTime::UNIX_EPOCH));
        Self { wallets, transfers: Vec::with_capacity(keys.len()) }
    }

    /// Locks the wallets, and opens those that do not exist yet.
    pub async fn open(tx: &mut PgConnection, keys: Vec<WalletKey>) -> sqlx::Result<Self> {
        let mut posting = Self::lock(tx, keys.clone(), Locking::Wait).await?;
        let missing =
            keys.into_iter().filter(|key| posting.position(*key).is_none()).sorted().collect_vec();
        if !missing.is_empty() {
            sqlx::query!(
                "INSERT INTO wallets (party_id, currency) SELECT * FROM unnest($1::bigint[], $2::text[])
                 ON CONFLICT DO NOTHING",
                column(&missing, |key| key.0) as _,
                column(&missing, |key| key.1) as _,
            )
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

    /// What a wallet's party owes after the transfers so far, if the wallet is locked here.
    pub fn debt(&self, key: WalletKey) -> Option<Minor> {
        self.position(key).map(|position| self.wallets[position].after.debt)
    }

    /// Money that this makes available pays the party's debt first. A transfer that is refused
    /// changes nothing.
    pub fn add(&mut self, transfer: Transfer) -> Result<(), BalanceError> {
        let Some(position) = self.apply(transfer)? else { return Ok(()) };
        let wallet = &mut self.wallets[position];
        let due = wallet.after.debt.min(wallet.after.available);
        wallet.collected = wallet.collected.saturating_add(due);
        let collection = Transfer::debt_collected(wallet.party_id, wallet.currency.money(due));
        self.apply(collection).map(drop)
    }

    /// Like `add`, but pays no debt, because the next transfer takes from this money first.
    pub fn add_before_deduction(&mut self, transfer: Transfer) -> Result<(), BalanceError> {
        self.apply(transfer).map(drop)
    }

    /// Takes what the wallet has available, and makes the rest a debt. After a refusal, drop the posting.
    pub fn take_back(&mut self, amount: TakeBack) -> Result<TakenBack, BalanceError> {
        let available = self.available((amount.party, amount.whole.money.currency));
        let [from_wallet, as_debt] = amount.split(available.unwrap_or(0));
        self.apply(from_wallet)?;
        self.apply(as_debt)?;
        Ok(TakenBack { from_wallet: from_wallet.money, as_debt: as_debt.money })
    }

    /// Gives a wallet the balances that its transfers add up to, and sets what is available off
    /// against the debt, as either may be below zero. Returns the balances before and after.
    pub(super) fn reset(
        &mut self,
        key @ (party, currency): WalletKey,
        sums: Balances,
    ) -> Result<[Balances; 2], BalanceError> {
        let position = self.position(key).ok_or(BalanceError::Overdrawn)?;
        self.wallets[position].after = sums;
        let set_off = sums.available.min(sums.debt);
        self.apply(Transfer::wallet_rebuilt(party, currency.money(-set_off)))?;
        let Wallet { before, after, .. } = self.wallets[position];
        Ok([before, after])
    }

    /// Returns the position of the wallet that the transfer has moved, if any.
    fn apply(&mut self, transfer: Transfer) -> Result<Option<usize>, BalanceError> {
        if transfer.money.minor == 0 {
            return Ok(None);
        }
        let mut moved = None;
        if let Some(key @ (party, _)) = transfer.wallet() {
            let position = self.position(key).ok_or(BalanceError::Overdrawn)?;
            if self.wallets[position].is_closed {
                return Err(BalanceError::WalletClosed);
            }
            let balances = &mut self.wallets[position].after;
            *balances = balances.changed_by(Balances {
                available: transfer.change_to(Account::Available(party)),
                held: transfer.change_to(Account::Held(party)),
                debt: -transfer.change_to(Account::Debt(party)),
            })?;
            moved = Some((position, *balances));
        }
        self.transfers.push((transfer, moved));
        Ok(moved.map(|(position, _)| position))
    }

    pub async fn write(self, tx: &mut PgConnection, now: DateTime) -> sqlx::Result<()> {
        let mut writes = Writes::default();
        self.write_in(&mut writes, now);
        writes.execute(tx).await
    }

    /// Like `write`, and returns the transfers' `posted_at`, which can be later than `now`.
    pub async fn write_and_get_time(
        self,
        tx: &mut PgConnection,
        now: DateTime,
    ) -> sqlx::Result<DateTime> {
        let mut writes = Writes::default();
        self.write_in(&mut writes, now);
        let row = writes.select(tx, "(TABLE open_time)").await?;
        row.map_or(Ok(now), |row| row.try_get(0))
    }

    /// Writes changes and not balances, which a posting that assumes its funds does not know.
    /// A posting that pays a debt records events, and one statement can do that only once.
    pub fn write_in(self, writes: &mut Writes, now: DateTime) {
        let Self { wallets, transfers } = self;
        if transfers.is_empty() && wallets.iter().all(|wallet| wallet.after == wallet.before) {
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
                "UPDATE wallets w SET available = w.available + c.available, held = w.held + c.held, debt = w.debt + c.debt,
                     moved_at = (TABLE open_time)
                 FROM unnest(?::bigint[], ?::text[], ?::bigint[], ?::bigint[], ?::bigint[]) WITH ORDINALITY
                     AS c (party_id, currency, available, held, debt, position)
                 WHERE w.party_id = c.party_id AND w.currency = c.currency AND w.moved_at <= ?
                 RETURNING position, w.available - c.available AS available, w.held - c.held AS held",
            )
            .bind(column(&wallets, |wallet| wallet.party_id))
            .bind(column(&wallets, |wallet| wallet.currency))
            .bind(column(&wallets, |wallet| wallet.after.available - wallet.before.available))
            .bind(column(&wallets, |wallet| wallet.after.held - wallet.before.held))
            .bind(column(&wallets, |wallet| wallet.after.debt - wallet.before.debt))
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
            .bind(column(&transfers, |(transfer, _)| AccountKind::from(transfer.debit)))
            .bind(column(&transfers, |(transfer, _)| AccountKind::from(transfer.credit)))
            .bind(column(&transfers, |(transfer, _)| transfer.money.currency))
            .bind(column(&transfers, |(transfer, _)| transfer.money.minor))
            .bind(column(&transfers, |(transfer, _)| transfer.party()))
            .bind(column(&transfers, |(transfer, _)| transfer.listing()))
            .bind(column(&transfers, |(transfer, _)| transfer.bid().map(|bid| bid.suffix)))
            .bind(column(&transfers, |(transfer, _)| transfer.source()));
        let collections = wallets.iter().filter_map(Wallet::debt_collected_event).collect_vec();
        events::record_in(writes, &collections, now);
    }
}
