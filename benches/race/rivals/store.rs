//! The rivals' writes: one prepared statement for a bid, or one for many. Constraints refuse.

use anyhow::Result;
use sqlx::{Connection, PgConnection};

use super::{Bid, Options, Outcome};

/// The listing is updated last, so that its row is locked for as short a time as can be.
const ONE: &str = "
    WITH placed AS (
        INSERT INTO bids VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING id
    ), hold AS (
        UPDATE wallets SET available = available - $4, held = held + $4
        FROM placed WHERE wallets.id = $3 RETURNING wallets.id
    ), transfer AS (
        INSERT INTO transfers (bid_id, amount, wallet_id) SELECT $1, $4, id FROM hold RETURNING id
    )
    UPDATE listings SET raised = raised + $4 FROM transfer WHERE listings.id = $2";

const MANY: &str = "
    WITH placed AS (
        INSERT INTO bids SELECT * FROM unnest($1::uuid[], $2::int4[], $3::int4[], $4::int8[])
        ON CONFLICT DO NOTHING RETURNING *
    ), hold AS (
        UPDATE wallets SET available = available - total, held = held + total
        FROM (SELECT wallet_id, sum(amount)::int8 AS total FROM placed GROUP BY 1) AS sums
        WHERE wallets.id = wallet_id
    ), transfer AS (
        INSERT INTO transfers (bid_id, amount, wallet_id) SELECT id, amount, wallet_id FROM placed
    )
    UPDATE listings SET raised = raised + total
    FROM (SELECT listing_id, sum(amount)::int8 AS total FROM placed GROUP BY 1) AS sums
    WHERE listings.id = listing_id";

pub async fn connect(options: &Options) -> Result<PgConnection> {
    let mut connection = PgConnection::connect(&options.database_url).await?;
    // Plan once, and reach wallets by their index however small the table looks.
    sqlx::raw_sql(
        "SET plan_cache_mode = force_generic_plan; SET jit = off;
         SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off",
    )
    .execute(&mut connection)
    .await?;
    Ok(connection)
}

pub async fn write_one(connection: &mut PgConnection, bid: &Bid) -> Result<Outcome> {
    let written = sqlx::query(ONE)
        .bind(bid.id)
        .bind(bid.listing_id)
        .bind(bid.wallet_id)
        .bind(bid.amount)
        .execute(connection)
        .await;
    match written {
        Ok(_) => Ok(Outcome::Accepted),
        Err(sqlx::Error::Database(error)) if error.is_check_violation() => Ok(Outcome::Refused),
        Err(error) => Err(error.into()),
    }
}

/// Writes all the bids at once; if one of them does not fit, one at a time.
pub async fn write_many(connection: &mut PgConnection, bids: &[Bid]) -> Result<Vec<Outcome>> {
    let written = sqlx::query(MANY)
        .bind(bids.iter().map(|bid| bid.id).collect::<Vec<_>>())
        .bind(bids.iter().map(|bid| bid.listing_id).collect::<Vec<_>>())
        .bind(bids.iter().map(|bid| bid.wallet_id).collect::<Vec<_>>())
        .bind(bids.iter().map(|bid| bid.amount).collect::<Vec<_>>())
        .execute(&mut *connection)
        .await;
    let mut outcomes = Vec::with_capacity(bids.len());
    for bid in bids {
        outcomes.push(match written {
            Ok(_) => Outcome::Accepted,
            Err(_) => write_one(connection, bid).await?,
        });
    }
    Ok(outcomes)
}
