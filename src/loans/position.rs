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
    /// Out of `interest_received`.
    pub tax_withheld: Minor,
    /// See [`crate::schedule::Withholding`].
    pub tax_remainder: i64,
}

/// One investor's part of one repayment.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub investor: PartyId,
    pub principal: Minor,
    /// After the servicing fee, and before tax.
    pub interest: Minor,
    pub servicing_fee: Minor,
    pub tax: Minor,
    /// What it adds to the position's.
    pub tax_remainder: i64,
}

impl Position {
    pub fn new(
        listing_id: ListingId,
        investor_id: PartyId,
        paid_out_at: DateTime,
        principal: Minor,
    ) -> Self {
        Self {
            listing_id,
            investor_id,
            paid_out_at,
            principal,
            principal_received: 0,
            interest_received: 0,
            servicing_fees: 0,
            tax_withheld: 0,
            tax_remainder: 0,
        }
    }

    pub fn add(&mut self, share: Share, sign: Minor) {
        self.principal_received += sign * share.principal;
        self.interest_received += sign * share.interest;
        self.servicing_fees += sign * share.servicing_fee;
        self.tax_withheld += sign * share.tax;
        self.tax_remainder += sign * share.tax_remainder;
    }

    /// An upsert goes through the primary key for each row. The planner knows nothing of a new
    /// loan's rows, and may choose a quadratic join for an `UPDATE … FROM`.
    pub async fn save(tx: &mut PgConnection, positions: &[&Self]) -> sqlx::Result<()> {
        sqlx::query!(
            "INSERT INTO investments (listing_id, investor_id, paid_out_at, principal, principal_received,
                 interest_received, servicing_fees, tax_withheld, tax_remainder)
             SELECT unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::timestamptz[]), unnest($4::bigint[]),
                 unnest($5::bigint[]), unnest($6::bigint[]), unnest($7::bigint[]), unnest($8::bigint[]),
                 unnest($9::bigint[])
             ON CONFLICT (listing_id, investor_id) DO UPDATE SET principal_received = excluded.principal_received,
                 interest_received = excluded.interest_received, servicing_fees = excluded.servicing_fees,
                 tax_withheld = excluded.tax_withheld, tax_remainder = excluded.tax_remainder",
            column(positions, |each| each.listing_id) as _,
            column(positions, |each| each.investor_id) as _,
            &column(positions, |each| each.paid_out_at),
            &column(positions, |each| each.principal),
            &column(positions, |each| each.principal_received),
            &column(positions, |each| each.interest_received),
            &column(positions, |each| each.servicing_fees),
            &column(positions, |each| each.tax_withheld),
            &column(positions, |each| each.tax_remainder),
        )
        .execute(tx)
        .await?;
        Ok(())
    }
}
