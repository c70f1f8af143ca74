//! Finds the days that were closed.

use sqlx::PgPool;

use crate::{
    clock::{DateTime, Day},
    web::{Cursor, Page, Paging, Problem},
};

pub struct ClosedDay {
    pub day: Day,
    pub closed_at: DateTime,
    /// From the audit log.
    pub actor: Option<String>,
    pub reason: Option<String>,
}

/// It and all days before it are closed.
pub async fn latest(db: &PgPool) -> sqlx::Result<Option<Day>> {
    Ok(sqlx::query_scalar!("SELECT max(day) FROM closed_days").fetch_one(db).await?.map(Day))
}

pub async fn newest(db: &PgPool, paging: &Paging) -> Result<Page<ClosedDay>, Problem> {
    let days = sqlx::query_as!(
        ClosedDay,
        r#"SELECT day AS "day: Day", closed_at, actor AS "actor?", reason AS "reason?"
           FROM closed_days LEFT JOIN LATERAL (
               SELECT actor, reason FROM audit_log WHERE subject = to_char(day, 'YYYY-MM-DD') AND action = 'day.close' LIMIT 1
           ) entry ON true
           WHERE day < coalesce($1::date, 'infinity') ORDER BY day DESC LIMIT $2"#,
        Cursor::key::<Day>(&paging.cursor)? as _,
        paging.limit.to_fetch()
    );
    Ok(Page::of(days.fetch_all(db).await?, paging.limit, |closed| closed.day))
}
