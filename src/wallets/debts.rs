//! What a party owes because a deposit that it had spent was reversed. A debt changes only while
//! its wallet is locked.

use sqlx::PgConnection;

use crate::{
    infra::Context,
    ledger::{Account, Kind, Locking, Posting, Transfer, WalletKey},
    money::Minor,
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
    for key @ (party, currency) in debtors {
        let paid = owed(&mut tx, key).await?.min(posting.available(key).unwrap_or(0));
        posting.add(
            Transfer::new(
                Kind::DebtCollected,
                Account::Available,
                Account::Debt,
                currency.money(paid),
            )
            .of_party(party),
        )?;
        increase(&mut tx, key, -paid).await?;
    }
    posting.write(&mut tx, context.clock.now()).await?;
    Ok(tx.commit().await?)
}
