//! What an investor has lent (negative) and received on each day, after fees and before tax.

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;
use itertools::Itertools;
use sqlx::PgConnection;

use crate::{
    ids::PartyId,
    infra::{Writes, postgres::column},
    money::{Currency, Minor},
};

pub async fn cash_flows(
    db: &mut PgConnection,
    investor: PartyId,
) -> sqlx::Result<HashMap<Currency, Vec<(NaiveDate, Minor)>>> {
    let rows = sqlx::query!(
        r#"SELECT currency AS "currency!: Currency", day AS "day!", amount AS "amount!"
           FROM kept_cash_flows WHERE investor_id = $1
           UNION ALL
           SELECT * FROM counted_cash_flows($1) WHERE NOT EXISTS (SELECT FROM large_investors WHERE investor_id = $1)"#,
        investor as _
    );
    let rows = rows.fetch_all(db).await?.into_iter();
    Ok(rows.map(|row| (row.currency, (row.day, row.amount))).into_group_map())
}

pub(super) async fn begin_keeping(tx: &mut PgConnection, investor: PartyId) -> sqlx::Result<()> {
    let insert = sqlx::query!(
        "INSERT INTO kept_cash_flows SELECT $1, * FROM counted_cash_flows($1)",
        investor as _
    );
    insert.execute(tx).await.map(drop)
}

/// What one transaction adds to the large investors' cash flows.
#[derive(Default)]
pub struct CashFlowUpdate(BTreeMap<(PartyId, Currency, NaiveDate), Minor>);

impl CashFlowUpdate {
    pub fn add(&mut self, investor: PartyId, currency: Currency, day: NaiveDate, amount: Minor) {
        *self.0.entry((investor, currency, day)).or_default() += amount;
    }

    pub fn write_in(self, writes: &mut Writes) {
        if self.0.is_empty() {
            return;
        }
        let (keys, amounts): (Vec<_>, Vec<_>) = self.0.into_iter().unzip();
        writes
            .step(
                "cash_flows",
                "INSERT INTO kept_cash_flows AS kept SELECT * FROM unnest(?::bigint[], ?::text[], ?::date[], ?::bigint[])
                 ON CONFLICT (investor_id, currency, day) DO UPDATE SET amount = kept.amount + excluded.amount",
            )
            .bind(column(&keys, |key| key.0))
            .bind(column(&keys, |key| key.1))
            .bind(column(&keys, |key| key.2))
            .bind(amounts);
    }
}
