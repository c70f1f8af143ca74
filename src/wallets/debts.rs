//! What a party owes because a deposit that it had spent was reversed. A debt changes only while
//! its wallet is locked.

use serde::Serialize;
use sqlx::PgConnection;

use crate::{
    events::{self, Event},
    ids::PartyId,
    infra::Context,
    ledger::{Account, Kind, Locking, Posting, Transfer, WalletKey},
    money::{Currency, Minor, Money},
    web::Problem,
};

pub async fn owed(tx: &mut PgConnection, (party, currency): WalletKey) -> sqlx::Result<Minor> {
    sqlx::query_scalar(
        "SELECT coalesce((SELECT amount FROM debts WHERE party_id = $1 AND currency = $2), 0)",
    )
    .bind(party)
    .bind(currency)
    .fetch_one(tx)
    .await
}

/// Goes with a transfer of the same amount out of the `debt` account, or into it if negative.
pub async fn increase(
    tx: &mut PgConnection,
    (party, currency): WalletKey,
    by: Minor,
) -> sqlx::Result<()> {
    sqlx::query(
        "INSERT INTO debts VALUES ($1, $2, greatest($3, 0))
         ON CONFLICT (party_id, currency) DO UPDATE SET amount = debts.amount + $3",
    )
    .bind(party)
    .bind(currency)
    .bind(by)
    .execute(tx)
    .await?;
    Ok(())
}

#[derive(Serialize)]
struct Collection {
    party_id: PartyId,
    currency: Currency,
    amount: Money,
    still_owed: Money,
}

/// Pays debts out of whatever has become available in their wallets.
pub async fn collect(context: Context) -> Result<(), Problem> {
    let debtors: Vec<WalletKey> = sqlx::query_as(
        "SELECT party_id, currency FROM debts JOIN wallets USING (party_id, currency)
         WHERE amount > 0 AND available > 0 LIMIT 200",
    )
    .fetch_all(&context.db)
    .await?;
    if debtors.is_empty() {
        return Ok(());
    }
    let mut tx = context.db.begin().await?;
    let mut posting = Posting::lock(&mut tx, debtors.clone(), Locking::Wait).await?;
    let mut news = Vec::new();
    for key @ (party_id, currency) in debtors {
        let owed = owed(&mut tx, key).await?;
        let paid = owed.min(posting.available(key).unwrap_or(0));
        // Another worker came first.
        if paid == 0 {
            continue;
        }
        let (amount, still_owed) = (currency.money(paid), currency.money(owed - paid));
        let transfer =
            Transfer::new(Kind::DebtCollected, Account::Available, Account::Debt, amount);
        posting.add(transfer.of_party(party_id))?;
        increase(&mut tx, key, -paid).await?;
        let collection = Collection { party_id, currency, amount, still_owed };
        news.push(Event::new("debt.collected", &collection).for_parties([party_id]));
    }
    let now = context.clock.now();
    posting.write(&mut tx, now).await?;
    events::record(&mut tx, &news, now).await?;
    Ok(tx.commit().await?)
}
