//! Since when borrowers have had the money that is in their wallets.
//!
//! What a wallet holds is taken to be the money that came in last. A deposit from a bank statement
//! came in on the line's booking day, and a reversed repayment has been there since its value date.

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;
use itertools::Itertools;
use sqlx::PgConnection;

use crate::{
    ids::PartyId,
    infra::postgres::column,
    ledger::WalletKey,
    money::{Currency, Minor},
};

/// For each wallet, its available money by the day from which it counts.
pub struct Funds(HashMap<WalletKey, BTreeMap<NaiveDate, Minor>>);

impl Funds {
    /// Money from before `due_on` counts from `due_on`. The wallets are not locked.
    pub async fn read(
        db: &mut PgConnection,
        wallets: Vec<WalletKey>,
        due_on: NaiveDate,
        today: NaiveDate,
    ) -> sqlx::Result<Self> {
        let wallets: Vec<WalletKey> = wallets.into_iter().unique().collect();
        // One row for each wallet and each day after `due_on` on which money came in, latest first.
        let rows = sqlx::query!(
            r#"SELECT k.party_id AS "party!: PartyId", k.currency AS "currency!: Currency", day AS "day?",
                   came_in AS "came_in?",
                   (SELECT available FROM wallets WHERE party_id = k.party_id AND currency = k.currency) AS available
               FROM unnest($1::bigint[], $2::text[]) AS k (party_id, currency) LEFT JOIN LATERAL (
                   SELECT least($4, coalesce(
                           CASE kind::text
                               WHEN 'deposit' THEN (SELECT booked_on FROM deposits WHERE id = source_id)
                               WHEN 'repayment_reversal' THEN (SELECT value_date FROM repayments WHERE id = source_id)
                           END,
                           day_of(posted_at)
                       )) AS day, least(sum(amount), 9e18)::bigint AS came_in
                   FROM wallet_transfers(k.party_id, k.currency)
                   WHERE $3::date < $4::date AND credit = 'available' AND posted_at >= (SELECT end_of_day($3)) GROUP BY 1
               ) credits ON day > $3
               ORDER BY day DESC"#,
            column(&wallets, |wallet| wallet.0) as _,
            column(&wallets, |wallet| wallet.1) as _,
            due_on,
            today,
        )
        .fetch_all(db)
        .await?;
        let mut funds = HashMap::new();
        for row in rows {
            let by_day: &mut BTreeMap<_, _> = (funds.entry((row.party, row.currency)))
                .or_insert_with(|| BTreeMap::from([(due_on, row.available.unwrap_or(0))]));
            if let Some((day, came_in)) = row.day.zip(row.came_in) {
                let older = by_day.entry(due_on).or_default();
                let newer = came_in.min(*older);
                *older -= newer;
                by_day.insert(day, newer);
            }
        }
        Ok(Self(funds))
    }

    /// The day from which the oldest money in the wallet counts, if it has any.
    pub fn oldest(&self, wallet: WalletKey) -> Option<NaiveDate> {
        self.0.get(&wallet)?.iter().find(|(_, amount)| **amount > 0).map(|(day, _)| *day)
    }

    /// Takes up to `wanted` of what was there on `day`, the oldest first.
    pub fn take(&mut self, wallet: WalletKey, day: NaiveDate, wanted: Minor) -> Minor {
        let mut taken = 0;
        for (_, amount) in self.0.entry(wallet).or_default().range_mut(..=day) {
            let part = (wanted - taken).min(*amount);
            *amount -= part;
            taken += part;
        }
        taken
    }
}
