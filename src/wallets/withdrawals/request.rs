//! A party asks for its money. The request sets it aside under the same wallet lock that bids take,
//! so the two can never spend the same money.

use serde::Deserialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::withdrawal::{Withdrawal, WithdrawalId, find_all, get};
use crate::{
    access::Quota,
    events::{self, Event},
    ids::PartyId,
    infra::Context,
    ledger::{Posting, Transfer, WalletKey},
    money::{Amount, Currency, Minor},
    parties::{self, Restriction},
    pauses,
    wallets::payout_accounts::{self, PayoutAccountId},
    web::{Code, Problem, amount_field},
};

const UNPAID: Quota = Quota {
    most: 100,
    of: "withdrawals that wait to be paid",
    advice: "Wait until the platform has paid one.",
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWithdrawal {
    pub amount: Amount,
    pub currency: Currency,
    pub payout_account_id: PayoutAccountId,
}

/// Sets the money aside, once for each idempotency `key`. `must_leave` says how much has to stay in
/// the wallet, and is asked while the wallet is locked.
pub async fn request(
    context: &Context,
    party: PartyId,
    key: &str,
    new: NewWithdrawal,
    must_leave: impl AsyncFnOnce(&mut PgConnection, WalletKey) -> sqlx::Result<Minor>,
) -> Result<Withdrawal, Problem> {
    let (id, now) = (WithdrawalId::derive(party, party, key), context.clock.now());
    let amount = new.currency.money(amount_field("amount", new.amount, new.currency)?);
    let mut tx = context.db.begin().await?;
    // A repeat waits here for the first attempt, and then finds it.
    let mut posting = Posting::open(&mut tx, vec![(party, amount.currency)]).await?;
    if let Some(earlier) = find_all(&mut *tx, &[id]).await?.pop() {
        let same = earlier.amount == amount && earlier.payout_account_id == new.payout_account_id;
        return if same { Ok(earlier) } else { Err(Code::IdempotencyKeyReused.into()) };
    }
    pauses::refuse_paused_payouts(&mut *tx).await?;
    match parties::restriction(&mut tx, party, now).await? {
        None => {}
        Some(Restriction::PartySuspended) => return Err(Code::PartySuspended.into()),
        Some(Restriction::VerificationExpired) => return Err(Code::VerificationExpired.into()),
        Some(Restriction::PartyErased) => return Err(Code::PartyErased.into()),
    }
    let accounts = payout_accounts::of_party(&mut *tx, party).await?;
    if !accounts.iter().any(|account| account.id == new.payout_account_id) {
        let detail = "must be one of this party's payout accounts";
        return Err(Problem::invalid("payout_account_id", detail));
    }
    let count = sqlx::query_scalar!(
        "SELECT count(*) FROM withdrawals WHERE party_id = $1 AND settled_at IS NULL",
        party as _,
    );
    UNPAID.check(&mut tx, party, count).await?;
    let inserted = sqlx::query!(
        "INSERT INTO withdrawals (id, party_id, payout_account_id, currency, amount, created_at)
         VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
        id as _,
        party as _,
        new.payout_account_id as _,
        amount.currency as _,
        amount.minor,
        now,
    )
    .execute(&mut *tx)
    .await?;
    if inserted.rows_affected() == 0 {
        // Only a request in another currency, and so under another lock, can have got in between.
        return Err(Code::IdempotencyKeyReused.into());
    }
    let withdrawal = get(&mut *tx, id).await?;
    posting.add(Transfer::withdrawal(party, amount, id.0))?;
    let wallet = (party, amount.currency);
    let reserved = amount.currency.money(must_leave(&mut tx, wallet).await?);
    if posting.available(wallet) < Some(reserved.minor) {
        let detail = format!(
            "{reserved} {} must stay in the wallet, for what is due on loans.",
            amount.currency
        );
        return Err(Problem::new(Code::InsufficientFunds, detail));
    }
    posting.write(&mut tx, now).await?;
    let event = Event::new("withdrawal.requested", &withdrawal).for_parties([party]);
    events::record(&mut tx, &[event], now).await?;
    tx.commit().await?;
    Ok(withdrawal)
}
