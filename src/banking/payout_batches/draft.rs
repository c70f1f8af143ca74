//! Makes a batch, or cancels one that has not been released.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{
    batch::{self, BatchStatus, FileFormat, PayoutBatch},
    pain001,
};
use crate::{
    access::{Staff, audit},
    banking::{
        accounts::{self, AccountId, BankAccount},
        lock,
    },
    events,
    infra::Context,
    money::Currency,
    pauses,
    text::Reason,
    wallets::{payout_accounts::AccountNumber, withdrawals::PayoutBatchId},
    web::{Code, CreateKey, Problem},
};

/// As many as a statement's reader takes in one entry.
const MAX_WITHDRAWALS: i64 = 100_000;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"currency": "EUR"})))]
pub struct NewPayoutBatch {
    pub currency: Currency,
    /// The account that pays. Needed if the currency has several.
    pub bank_account_id: Option<AccountId>,
    /// `xml`, the default, leaves out the payees that pain.001 cannot hold. `csv` takes all, and has no XML file.
    pub format: Option<FileFormat>,
}

pub async fn create(
    context: &Context,
    staff: &Staff,
    new: NewPayoutBatch,
    key: CreateKey,
) -> Result<PayoutBatch, Problem> {
    let (id, format) = (PayoutBatchId::random(), new.format.unwrap_or(FileFormat::Xml));
    let mut tx = lock::exclusive(context).await?;
    let now = context.clock.now();
    let values = serde_json::json!(NewPayoutBatch { format: Some(format), ..new });
    if let Some(earlier) = key.claim(&mut tx, id, values).await? {
        return batch::get(&mut *tx, earlier).await;
    }
    pauses::refuse_paused_payouts(&mut *tx).await?;
    let account = paying_account(&mut tx, &new).await?;
    let number = account.number.iter().flat_map(|number| number.split_whitespace()).join("");
    let number = number.to_ascii_uppercase();
    if format == FileFormat::Xml {
        refuse_unfit_debtor(&mut tx, &account, &number).await?;
    }
    sqlx::query!(
        "INSERT INTO payout_batches (id, currency, format, bank_account_id, debtor_name, debtor_number, debtor_bic, created_by, created_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        id as _,
        new.currency as _,
        format as _,
        account.id as _,
        account.holder,
        number,
        account.bic,
        staff.id as _,
        now,
    )
    .execute(&mut *tx)
    .await?;
    take_withdrawals(&mut tx, id, new.currency, format).await?;
    batch::add_up(&mut tx, id).await?;
    let batch = batch::get(&mut *tx, id).await?;
    if batch.count == 0 {
        let detail = match batch.left_out {
            0 => format!(
                "No withdrawal in {} waits to be sent. Those on hold or in another batch do not count.",
                new.currency
            ),
            count => format!(
                "No withdrawal fits into pain.001, because of its account number or amount ({count} waiting). Choose `csv` as the `format`."
            ),
        };
        return Err(Problem::new(Code::InvalidState, detail));
    }
    audit::record_entries(&mut tx, staff, "payout_batch.create", &[batch.audit_entry()], now)
        .await?;
    events::record(&mut tx, &[batch.event()], now).await?;
    tx.commit().await?;
    Ok(batch)
}

async fn paying_account(
    tx: &mut PgConnection,
    new: &NewPayoutBatch,
) -> Result<BankAccount, Problem> {
    let mut accounts = accounts::all(tx).await?;
    accounts.retain(|account| {
        account.currency == new.currency && new.bank_account_id.is_none_or(|id| id == account.id)
    });
    match accounts.as_slice() {
        [only] => Ok(only.clone()),
        [] if new.bank_account_id.is_none() => {
            let detail = format!(
                "There is no bank account in {} to pay from. Add it with POST /v1/bank-accounts.",
                new.currency
            );
            Err(Problem::new(Code::InvalidState, detail))
        }
        [] => Err(Problem::invalid(
            "bank_account_id",
            format!("must be an account in {}", new.currency),
        )),
        several => {
            let detail = format!("must say which account pays: {}", several.iter().join(", "));
            Err(Problem::invalid("bank_account_id", detail))
        }
    }
}

/// Refuses now what the bank would refuse after the withdrawals are `sent`.
async fn refuse_unfit_debtor(
    tx: &mut PgConnection,
    account: &BankAccount,
    number: &str,
) -> Result<(), Problem> {
    let is_iban = sqlx::query_scalar!(r#"SELECT is_iban($1) AS "is_iban!""#, number);
    let fault = match number.parse::<AccountNumber>() {
        Err(fault) => format!("its `number` {fault}"),
        Ok(_) if number.len() > pain001::MAX_ACCOUNT_LENGTH => {
            format!("its `number` has more than {} characters", pain001::MAX_ACCOUNT_LENGTH)
        }
        Ok(_) if pain001::is_sepa(account.currency) && !is_iban.fetch_one(tx).await? => {
            "its `number` must be an IBAN, because payments in EUR go through SEPA".into()
        }
        Ok(_) if account.holder.is_none() => "it has no `holder`".into(),
        Ok(_) if account.bic.as_deref().is_some_and(|bic| !pain001::is_bic(bic)) => {
            "its `bic` is not a BIC, such as ABNANL2A".into()
        }
        Ok(_) => return Ok(()),
    };
    let detail = format!(
        "The account {account} cannot pay a pain.001 file: {fault}. Edit the bank account, or choose `csv` as the `format`."
    );
    Err(Problem::new(Code::InvalidState, detail))
}

/// Puts the oldest waiting withdrawals that fit into the batch, and notes how many it leaves out.
async fn take_withdrawals(
    tx: &mut PgConnection,
    id: PayoutBatchId,
    currency: Currency,
    format: FileFormat,
) -> sqlx::Result<()> {
    sqlx::query!(
        "WITH waiting AS MATERIALIZED (
             SELECT w.id, w.amount, w.created_at,
                 CASE WHEN NOT $3 THEN true WHEN $4 THEN is_iban(account_number) AND w.amount <= $5
                     ELSE length(account_number) <= $6 END AS fits
             FROM withdrawals w JOIN withdrawal_holds h ON h.id = w.id JOIN payout_accounts a ON a.id = w.payout_account_id
             WHERE w.status = 'requested' AND w.currency = $2 AND w.batch_id IS NULL AND hold_reason IS NULL
         ), oldest AS (
             SELECT id, sum(amount) OVER (ORDER BY created_at, id) AS running_total
             FROM waiting WHERE fits ORDER BY created_at, id LIMIT $7
         ), taken AS (
             UPDATE withdrawals w SET batch_id = $1 FROM oldest
             WHERE w.id = oldest.id AND running_total <= $8::bigint AND w.status = 'requested' AND w.batch_id IS NULL
             RETURNING 1
         )
         UPDATE payout_batches SET left_out = (SELECT count(*) FROM waiting) - (SELECT count(*) FROM taken) WHERE id = $1",
        id as _,
        currency as _,
        format == FileFormat::Xml,
        pain001::is_sepa(currency),
        pain001::MAX_SEPA_AMOUNT,
        pain001::MAX_ACCOUNT_LENGTH as i32,
        MAX_WITHDRAWALS,
        pain001::MAX_TOTAL,
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Frees a draft's withdrawals for another batch. Safe to repeat.
pub async fn cancel(
    context: &Context,
    staff: &Staff,
    id: PayoutBatchId,
    reason: Option<&Reason>,
) -> Result<PayoutBatch, Problem> {
    let mut tx = lock::exclusive(context).await?;
    let (batch, now) = (batch::get(&mut *tx, id).await?, context.clock.now());
    match batch.status {
        BatchStatus::Draft => {}
        BatchStatus::Cancelled => return Ok(batch),
        BatchStatus::Released => {
            let detail = "The batch is released, so the bank may have its file. Mark each withdrawal that the bank will not pay as failed.";
            return Err(Problem::new(Code::InvalidState, detail));
        }
    }
    sqlx::query!(
        "WITH freed AS (UPDATE withdrawals SET batch_id = NULL WHERE batch_id = $1)
         UPDATE payout_batches SET status = 'cancelled', cancelled_at = $2 WHERE id = $1",
        id as _,
        now
    )
    .execute(&mut *tx)
    .await?;
    let batch = batch::get(&mut *tx, id).await?;
    let entry = batch.audit_entry().reason(reason);
    audit::record_entries(&mut tx, staff, "payout_batch.cancel", &[entry], now).await?;
    events::record(&mut tx, &[batch.event()], now).await?;
    tx.commit().await?;
    Ok(batch)
}
