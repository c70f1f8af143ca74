//! How many withdrawals wait to be paid.

use sqlx::PgPool;

use crate::money::{Currency, Money};

/// Whether one is on hold takes three look-ups, so the count stops after this many.
const MOST_COUNTED: i64 = 1000;

pub struct Waiting {
    /// Requested, not on hold and in no batch.
    pub ready: i64,
    /// Of those that are ready, by currency.
    pub totals: Vec<Money>,
    pub on_hold: i64,
    /// False if there may be more than these.
    pub is_complete: bool,
    /// Some are in a released batch, and on no statement yet.
    pub has_sent: bool,
}

impl Waiting {
    pub async fn count(db: &PgPool) -> sqlx::Result<Self> {
        let groups = sqlx::query!(
            r#"SELECT currency AS "currency!: Currency", hold_reason IS NOT NULL AS "on_hold!", count(*) AS "count!",
                   sum(amount)::bigint AS "total!"
               FROM (
                   SELECT currency, amount, (SELECT hold_reason FROM withdrawal_holds WHERE id = w.id)
                   FROM withdrawals w WHERE status = 'requested' AND batch_id IS NULL ORDER BY created_at LIMIT $1
               ) oldest GROUP BY 1, 2 ORDER BY 1"#,
            MOST_COUNTED
        );
        let (held, ready): (Vec<_>, Vec<_>) =
            groups.fetch_all(db).await?.into_iter().partition(|group| group.on_hold);
        let [on_hold, count] = [&held, &ready].map(|groups| groups.iter().map(|it| it.count).sum());
        let has_sent = sqlx::query_scalar!(
            r#"SELECT min(created_at) IS NOT NULL AS "has!" FROM withdrawals WHERE status = 'sent'"#
        );
        Ok(Self {
            ready: count,
            totals: ready.iter().map(|group| group.currency.money(group.total)).collect(),
            on_hold,
            is_complete: on_hold + count < MOST_COUNTED,
            has_sent: has_sent.fetch_one(db).await?,
        })
    }
}
