//! Keeps a bank's file between its upload and its import. It is in Postgres, because any node may
//! serve the next page, and it goes when its session does.

use serde::{Deserialize, Serialize};
use sqlx::types::Json;
use uuid::Uuid;

use super::request::StaffRequest;
use crate::{
    banking::import::{Outcome, Report},
    infra::postgres::allow_long_transaction,
    web::{Code, Problem},
};

/// In the order of the uploads.
pub type UploadId = Uuid;

/// A session keeps its latest uploads, so that a few can be open side by side.
const KEPT: i64 = 5;

pub enum Upload {
    Waiting(Vec<u8>),
    Imported(Summary),
}

/// How many of a file's lines had each outcome.
#[derive(Debug, Serialize, Deserialize)]
pub struct Summary {
    pub credited: usize,
    pub matched: usize,
    pub unmatched: usize,
    pub known: usize,
    pub not_booked: usize,
    pub statement_ids: Vec<i64>,
}

impl Summary {
    pub fn of(report: Report) -> Self {
        Self {
            credited: report.count(Outcome::Credited),
            matched: report.count(Outcome::Matched),
            unmatched: report.count(Outcome::Unmatched),
            known: report.count(Outcome::Known),
            not_booked: report.not_booked,
            statement_ids: report.statement_ids,
        }
    }
}

pub async fn keep(request: &StaffRequest, name: &str, content: &[u8]) -> sqlx::Result<UploadId> {
    let (id, mut tx) = (Uuid::now_v7(), request.context.db.begin().await?);
    allow_long_transaction(&mut tx).await?;
    sqlx::query!(
        "WITH dropped AS (
             DELETE FROM console_uploads
             WHERE id IN (SELECT id FROM console_uploads WHERE session = $2 ORDER BY id DESC OFFSET $5)
         )
         INSERT INTO console_uploads (id, session, name, content) VALUES ($1, $2, $3, $4)",
        id as _,
        request.secret.hash(),
        name,
        content,
        KEPT - 1,
    )
    .execute(&mut *tx)
    .await?;
    tx.commit().await?;
    Ok(id)
}

/// The file's name, and how far it has got. Only the session that uploaded it finds it.
pub async fn get(request: &StaffRequest, id: UploadId) -> Result<(String, Upload), Problem> {
    let row = sqlx::query!(
        r#"SELECT name, content, summary AS "summary: Json<Summary>" FROM console_uploads WHERE id = $1 AND session = $2"#,
        id as _,
        request.secret.hash(),
    );
    let row = row.fetch_optional(&request.context.db).await?.ok_or_else(|| {
        Problem::new(Code::NotFound, "This file is no longer kept. Upload it again.")
    })?;
    let waiting = Upload::Waiting(row.content.unwrap_or_default());
    Ok((row.name, row.summary.map_or(waiting, |summary| Upload::Imported(summary.0))))
}

/// Of two imports of one upload, the first has booked its lines, so the first summary stays.
pub async fn set_imported(db: &sqlx::PgPool, id: UploadId, summary: &Summary) -> sqlx::Result<()> {
    sqlx::query!(
        "UPDATE console_uploads SET content = NULL, summary = $2 WHERE id = $1 AND summary IS NULL",
        id as _,
        Json(summary) as _
    )
    .execute(db)
    .await?;
    Ok(())
}
