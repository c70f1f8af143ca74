//! An investor's position in a loan.

use sqlx::PgConnection;

use super::rules::RepaymentId;
use crate::{
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::{Writes, postgres::column},
    money::Minor,
};

/// One investor's part in one loan: a row of `investments`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    pub listing_id: ListingId,
    pub investor_id: PartyId,
    pub paid_out_at: DateTime,
    /// As lent and bought, less what was sold.
    pub principal: Minor,
    pub principal_received: Minor,
    /// With `servicing_fees`, the investor's gross interest.
    pub interest_received: Minor,
    pub servicing_fees: Minor,
    /// Out of `interest_received`.
    pub tax_withheld: Minor,
    /// See [`crate::schedule::Withholding`].
    pub tax_remainder: i64,
    pub traded: Traded,
}

/// A row of `traded_positions`. It is all zeros in a loan without trades. `sharing` explains the offsets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Traded {
    pub principal_bought: Minor,
    pub principal_sold: Minor,
    pub principal_offset: Minor,
    pub interest_offset: Minor,
    pub fee_offset: Minor,
    /// Unpaid interest, before the fee, that is this investor's whoever holds the principal.
    pub interest_reserved: Minor,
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

impl Share {
    pub fn untaxed(investor: PartyId, [principal, interest, servicing_fee]: [Minor; 3]) -> Self {
        Self { investor, principal, interest, servicing_fee, tax: 0, tax_remainder: 0 }
    }

    pub async fn of_repayment(db: &mut PgConnection, id: RepaymentId) -> sqlx::Result<Vec<Self>> {
        sqlx::query_as!(
            Share,
            r#"SELECT investor_id AS "investor!: PartyId", principal AS "principal!", interest AS "interest!",
                   servicing_fee AS "servicing_fee!", tax AS "tax!", tax_remainder AS "tax_remainder!"
               FROM shares WHERE repayment_id = $1"#,
            id as _
        )
        .fetch_all(db)
        .await
    }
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
            traded: Traded::default(),
        }
    }

    /// The investor's place among one loan's positions, which are in the order of their investors.
    pub fn find(positions: &[Self], investor: PartyId) -> Result<usize, usize> {
        positions.binary_search_by_key(&investor, |each| each.investor_id)
    }

    pub fn outstanding(&self) -> Minor {
        self.principal - self.principal_received
    }

    /// Its part of the loan as it was paid out, by which payments are shared.
    pub fn stake(&self) -> Minor {
        self.principal + self.traded.principal_offset
    }

    /// The interest that its stake has had, whoever held it.
    pub fn interest_total(&self) -> Minor {
        self.interest_received + self.traded.interest_offset
    }

    pub fn fee_total(&self) -> Minor {
        self.servicing_fees + self.traded.fee_offset
    }

    /// Those of `investors` who have a position in the loan, in the order given.
    pub async fn of_investors(
        db: &mut PgConnection,
        loan: ListingId,
        investors: &[PartyId],
    ) -> sqlx::Result<Vec<Self>> {
        sqlx::query!(
            r#"SELECT p.* FROM unnest($2::bigint[]) WITH ORDINALITY AS k (id, place), LATERAL (
                   SELECT i.investor_id, paid_out_at, principal, principal_received, interest_received, servicing_fees,
                       tax_withheld, tax_remainder, coalesce(principal_bought, 0) AS "bought!",
                       coalesce(principal_sold, 0) AS "sold!", coalesce(principal_offset, 0) AS "principal_offset!",
                       coalesce(interest_offset, 0) AS "interest_offset!", coalesce(fee_offset, 0) AS "fee_offset!",
                       coalesce(interest_reserved, 0) AS "interest_reserved!"
                   FROM investments i LEFT JOIN traded_positions USING (listing_id, investor_id)
                   WHERE listing_id = $1 AND investor_id = k.id OFFSET 0
               ) p ORDER BY place"#,
            loan as _,
            investors as _
        )
        .map(|row| Self {
            principal_received: row.principal_received,
            interest_received: row.interest_received,
            servicing_fees: row.servicing_fees,
            tax_withheld: row.tax_withheld,
            tax_remainder: row.tax_remainder,
            traded: Traded {
                principal_bought: row.bought,
                principal_sold: row.sold,
                principal_offset: row.principal_offset,
                interest_offset: row.interest_offset,
                fee_offset: row.fee_offset,
                interest_reserved: row.interest_reserved,
            },
            ..Self::new(loan, row.investor_id, row.paid_out_at, row.principal)
        })
        .fetch_all(db)
        .await
    }

    /// Writes what a trade changes.
    pub fn write_trade_in(writes: &mut Writes, positions: &[&Self]) {
        writes
            .step(
                "positions",
                "INSERT INTO investments (listing_id, investor_id, paid_out_at, principal, principal_received)
                 SELECT unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::timestamptz[]), unnest(?::bigint[]), unnest(?::bigint[])
                 ON CONFLICT (listing_id, investor_id) DO UPDATE SET principal = excluded.principal",
            )
            .bind(column(positions, |each| each.listing_id))
            .bind(column(positions, |each| each.investor_id))
            .bind(column(positions, |each| each.paid_out_at))
            .bind(column(positions, |each| each.principal))
            .bind(column(positions, |each| each.principal_received));
        Self::write_traded_in(writes, positions);
    }

    pub fn write_traded_in(writes: &mut Writes, positions: &[&Self]) {
        writes
            .step(
                "traded",
                "INSERT INTO traded_positions
                 SELECT unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]),
                     unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[]), unnest(?::bigint[])
                 ON CONFLICT (listing_id, investor_id) DO UPDATE
                 SET (principal_bought, principal_sold, principal_offset, interest_offset, fee_offset, interest_reserved) =
                     (excluded.principal_bought, excluded.principal_sold, excluded.principal_offset,
                         excluded.interest_offset, excluded.fee_offset, excluded.interest_reserved)",
            )
            .bind(column(positions, |each| each.listing_id))
            .bind(column(positions, |each| each.investor_id))
            .bind(column(positions, |each| each.traded.principal_bought))
            .bind(column(positions, |each| each.traded.principal_sold))
            .bind(column(positions, |each| each.traded.principal_offset))
            .bind(column(positions, |each| each.traded.interest_offset))
            .bind(column(positions, |each| each.traded.fee_offset))
            .bind(column(positions, |each| each.traded.interest_reserved));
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
