//! An investor's position in a loan.

use sqlx::PgConnection;

use crate::{
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::postgres::column,
    money::Minor,
};

/// One investor's part in one loan: a row of `investments`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub listing_id: ListingId,
    pub investor_id: PartyId,
    pub paid_out_at: DateTime,
    /// As lent.
    pub principal: Minor,
    pub principal_received: Minor,
    /// With `servicing_fees`, the investor's gross interest.
    pub interest_received: Minor,
    pub servicing_fees: Minor,
}

impl Position {
    /// An upsert goes through the primary key for each row. The planner knows nothing of a new
    /// loan's rows, and may choose a quadratic join for an `UPDATE … FROM`.
    pub async fn save(tx: &mut PgConnection, positions: &[&Self]) -> sqlx::Result<()> {
        sqlx::query!(
            "INSERT INTO investments (listing_id, investor_id, paid_out_at, principal, principal_received,
                 interest_received, servicing_fees)
             SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::timestamptz[]), unnest($4::bigint[]),
                 unnest($5::bigint[]), unnest($6::bigint[]), unnest($7::bigint[])
             ON CONFLICT (listing_id, investor_id) DO UPDATE SET principal_received = excluded.principal_received,
                 interest_received = excluded.interest_received, servicing_fees = excluded.servicing_fees",
            column(positions, |each| each.listing_id) as _,
            column(positions, |each| each.investor_id) as _,
            &column(positions, |each| each.paid_out_at),
            &column(positions, |each| each.principal),
            &column(positions, |each| each.principal_received),
            &column(positions, |each| each.interest_received),
            &column(positions, |each| each.servicing_fees),
        )
        .execute(tx)
        .await?;
        Ok(())
    }
}
