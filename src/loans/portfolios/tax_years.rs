//! An investor's interest, fees, tax, losses and trades in each year, by the time of their transfers.

use std::collections::BTreeMap;

use sqlx::PgConnection;

use crate::{
    clock::DateTime,
    ids::PartyId,
    infra::{Writes, postgres::column},
    money::{Currency, Minor},
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TaxYear {
    pub gross_interest: Minor,
    pub servicing_fees: Minor,
    pub tax_withheld: Minor,
    pub losses: Minor,
    pub recoveries: Minor,
    pub trading_gains: Minor,
    pub trading_losses: Minor,
    pub seller_fees: Minor,
    pub accrued_interest_bought: Minor,
    pub accrued_interest_sold: Minor,
}

/// Leaves out a currency in which all is zero.
pub async fn tax_year(
    db: &mut PgConnection,
    investor: PartyId,
    year: i32,
) -> sqlx::Result<BTreeMap<Currency, TaxYear>> {
    let rows = sqlx::query!(
        r#"SELECT currency AS "currency!: Currency", gross_interest AS "gross_interest!",
               servicing_fees AS "servicing_fees!", tax_withheld AS "tax_withheld!", losses AS "losses!",
               recoveries AS "recoveries!", trading_gains AS "trading_gains!", trading_losses AS "trading_losses!",
               seller_fees AS "seller_fees!", accrued_interest_bought AS "accrued_interest_bought!",
               accrued_interest_sold AS "accrued_interest_sold!"
           FROM (
               SELECT * FROM kept_tax_years WHERE investor_id = $1 AND year = $2
               UNION ALL
               SELECT * FROM counted_tax_years($1, $2) WHERE NOT EXISTS (SELECT FROM large_investors WHERE investor_id = $1)
           ) years"#,
        investor as _,
        year
    );
    let years = rows.fetch_all(db).await?.into_iter().map(|row| {
        let year = TaxYear {
            gross_interest: row.gross_interest,
            servicing_fees: row.servicing_fees,
            tax_withheld: row.tax_withheld,
            losses: row.losses,
            recoveries: row.recoveries,
            trading_gains: row.trading_gains,
            trading_losses: row.trading_losses,
            seller_fees: row.seller_fees,
            accrued_interest_bought: row.accrued_interest_bought,
            accrued_interest_sold: row.accrued_interest_sold,
        };
        (row.currency, year)
    });
    Ok(years.filter(|(_, year)| *year != TaxYear::default()).collect())
}

pub(super) async fn begin_keeping(tx: &mut PgConnection, investor: PartyId) -> sqlx::Result<()> {
    let insert = sqlx::query!(
        "INSERT INTO kept_tax_years SELECT * FROM counted_tax_years($1, NULL)",
        investor as _
    );
    insert.execute(tx).await.map(drop)
}

/// What one transaction adds to the large investors' current year.
#[derive(Default)]
pub struct TaxYearUpdate(BTreeMap<(PartyId, Currency), TaxYear>);

impl TaxYearUpdate {
    pub fn of(&mut self, investor: PartyId, currency: Currency) -> &mut TaxYear {
        self.0.entry((investor, currency)).or_default()
    }

    pub fn write_in(self, writes: &mut Writes, posted_at: DateTime) {
        if self.0.is_empty() {
            return;
        }
        let (keys, years): (Vec<_>, Vec<_>) = self.0.into_iter().unzip();
        writes
            .step(
                "tax_year",
                "INSERT INTO kept_tax_years AS kept (year, investor_id, currency, gross_interest, servicing_fees,
                     tax_withheld, losses, recoveries, trading_gains, trading_losses, seller_fees, accrued_interest_bought,
                     accrued_interest_sold)
                 SELECT (SELECT year_of(?)), * FROM unnest(?::bigint[], ?::text[], ?::bigint[], ?::bigint[],
                     ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[], ?::bigint[])
                 ON CONFLICT (investor_id, year, currency) DO UPDATE
                 SET gross_interest = kept.gross_interest + excluded.gross_interest,
                     servicing_fees = kept.servicing_fees + excluded.servicing_fees,
                     tax_withheld = kept.tax_withheld + excluded.tax_withheld, losses = kept.losses + excluded.losses,
                     recoveries = kept.recoveries + excluded.recoveries,
                     trading_gains = kept.trading_gains + excluded.trading_gains,
                     trading_losses = kept.trading_losses + excluded.trading_losses,
                     seller_fees = kept.seller_fees + excluded.seller_fees,
                     accrued_interest_bought = kept.accrued_interest_bought + excluded.accrued_interest_bought,
                     accrued_interest_sold = kept.accrued_interest_sold + excluded.accrued_interest_sold",
            )
            .bind(posted_at)
            .bind(column(&keys, |key| key.0))
            .bind(column(&keys, |key| key.1))
            .bind(column(&years, |year| year.gross_interest))
            .bind(column(&years, |year| year.servicing_fees))
            .bind(column(&years, |year| year.tax_withheld))
            .bind(column(&years, |year| year.losses))
            .bind(column(&years, |year| year.recoveries))
            .bind(column(&years, |year| year.trading_gains))
            .bind(column(&years, |year| year.trading_losses))
            .bind(column(&years, |year| year.seller_fees))
            .bind(column(&years, |year| year.accrued_interest_bought))
            .bind(column(&years, |year| year.accrued_interest_sold));
    }
}
