//! A released batch's file. It is written anew for each download, from rows that only an erasure
//! changes, so that Fullbook keeps no second copy of a payee's name and number.

use sqlx::PgConnection;

use super::{
    batch::{self, BatchStatus, FileFormat, PayoutBatch},
    pain001::{self, Account, Document, Payment},
};
use crate::{
    access::{Staff, audit},
    infra::{Context, postgres::allow_long_transaction},
    wallets::withdrawals::PayoutBatchId,
    web::{Code, Problem},
};

/// In the batch's own format, unless another is `wanted`.
pub async fn download(
    context: &Context,
    staff: &Staff,
    id: PayoutBatchId,
    wanted: Option<FileFormat>,
) -> Result<(FileFormat, Vec<u8>), Problem> {
    // Downloads of one batch wait for each other, so repeated clicks do not multiply the memory.
    let mut tx = context.begin_queued(id).await?;
    allow_long_transaction(&mut tx).await?;
    let batch = batch::get(&mut *tx, id).await?;
    let format = wanted.unwrap_or(batch.format);
    let refuse = |detail| Err(Problem::new(Code::InvalidState, detail));
    let file = match (batch.status, format) {
        (BatchStatus::Draft, _) => {
            return refuse("The batch has no file until a second key releases it.");
        }
        (BatchStatus::Cancelled, _) => return refuse("The batch is cancelled."),
        _ if batch.count == 0 => {
            return refuse("The release dropped all of the batch's withdrawals.");
        }
        (_, FileFormat::Xml) if batch.format == FileFormat::Csv => {
            return refuse("The batch was made with `\"format\": \"csv\"`, so it has no XML file.");
        }
        (_, FileFormat::Xml) => xml(&mut tx, &batch).await?,
        (_, FileFormat::Csv) => csv(&mut tx, &batch).await?,
    };
    let (entry, now) = (batch.audit_entry(), context.clock.now());
    audit::record_entries(&mut tx, staff, "payout_batch.download", &[entry], now).await?;
    tx.commit().await?;
    Ok((format, file))
}

async fn xml(tx: &mut PgConnection, batch: &PayoutBatch) -> sqlx::Result<Vec<u8>> {
    let header = sqlx::query!(
        r#"SELECT debtor_name AS "holder!", debtor_number AS number, is_iban(debtor_number) AS "is_iban!", debtor_bic,
               released_at AS "released_at!", execution_date AS "execution_date!"
           FROM payout_batches WHERE id = $1"#,
        batch.id as _
    )
    .fetch_one(&mut *tx)
    .await?;
    let payments = sqlx::query!(
        r#"SELECT w.id, amount, holder, account_number AS number, is_iban(account_number) AS "is_iban!"
           FROM withdrawals w JOIN payout_accounts a ON a.id = w.payout_account_id
           WHERE batch_id = $1 ORDER BY w.created_at, w.id"#,
        batch.id as _
    )
    .map(|row| Payment {
        id: row.id,
        amount: batch.currency.money(row.amount),
        creditor: Account { holder: row.holder, number: row.number, is_iban: row.is_iban },
    })
    .fetch_all(tx)
    .await?;
    let document = Document {
        id: batch.id,
        created_at: header.released_at,
        execution_date: header.execution_date,
        total: batch.total,
        debtor: Account { holder: header.holder, number: header.number, is_iban: header.is_iban },
        bic: header.debtor_bic,
        payments: &payments,
    };
    Ok(document.to_string().into_bytes())
}

async fn csv(tx: &mut PgConnection, batch: &PayoutBatch) -> Result<Vec<u8>, Problem> {
    let rows = sqlx::query!(
        "SELECT w.id, amount, spreadsheet_text(holder) AS holder, spreadsheet_text(account_number) AS number
         FROM withdrawals w JOIN payout_accounts a ON a.id = w.payout_account_id
         WHERE batch_id = $1 ORDER BY w.created_at, w.id",
        batch.id as _
    );
    let header = b"reference,holder,account_number,amount,currency\n";
    let mut file = csv::Writer::from_writer(header.to_vec());
    for row in rows.fetch_all(tx).await? {
        let amount = batch.currency.money(row.amount).to_string();
        file.serialize((
            pain001::bank_id(row.id),
            row.holder,
            row.number,
            amount,
            batch.currency.code(),
        ))
        .map_err(Problem::internal)?;
    }
    file.into_inner().map_err(Problem::internal)
}
