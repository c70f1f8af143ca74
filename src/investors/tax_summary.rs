//! What an investor declares for a year.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    ids::PartyId,
    infra::Context,
    loans::portfolios,
    money::{Currency, Money},
};

const CSV_HEADER: &str = "year,currency,gross_interest,servicing_fees,tax_withheld,losses,recoveries,\
     trading_gains,trading_losses,seller_fees,accrued_interest_bought,accrued_interest_sold\n";

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(try_from = "i64")]
#[schema(minimum = 1900, maximum = 9999, examples(2030))]
pub struct Year(pub i32);

impl TryFrom<i64> for Year {
    type Error = &'static str;

    fn try_from(year: i64) -> Result<Self, Self::Error> {
        (1900..=9999)
            .contains(&year)
            .then_some(Self(year as i32))
            .ok_or("must be a year such as 2030")
    }
}

/// A reversal counts in its own year, so a figure can be below zero.
#[derive(Serialize, ToSchema)]
pub struct TaxSummary {
    pub year: i32,
    pub currency: Currency,
    /// Before the servicing fee and tax. Late interest is included.
    pub gross_interest: Money,
    pub servicing_fees: Money,
    pub tax_withheld: Money,
    /// Principal that was written off.
    pub losses: Money,
    /// Principal that came back after a write-off.
    pub recoveries: Money,
    /// Premiums received as a seller, and discounts received as a buyer.
    pub trading_gains: Money,
    /// Premiums paid as a buyer, and discounts given as a seller.
    pub trading_losses: Money,
    /// Paid to the platform for sales.
    pub seller_fees: Money,
    /// Paid to sellers. It is within `gross_interest` when the borrower pays it.
    pub accrued_interest_bought: Money,
    /// Received from buyers. No tax is withheld from it.
    pub accrued_interest_sold: Money,
}

/// By currency code.
pub async fn of_investor(
    context: &Context,
    investor: PartyId,
    Year(year): Year,
) -> sqlx::Result<Vec<TaxSummary>> {
    let years = portfolios::tax_year(&mut *context.db.acquire().await?, investor, year).await?;
    let summaries = years.into_iter().map(|(currency, sums)| TaxSummary {
        year,
        currency,
        gross_interest: currency.money(sums.gross_interest),
        servicing_fees: currency.money(sums.servicing_fees),
        tax_withheld: currency.money(sums.tax_withheld),
        losses: currency.money(sums.losses),
        recoveries: currency.money(sums.recoveries),
        trading_gains: currency.money(sums.trading_gains),
        trading_losses: currency.money(sums.trading_losses),
        seller_fees: currency.money(sums.seller_fees),
        accrued_interest_bought: currency.money(sums.accrued_interest_bought),
        accrued_interest_sold: currency.money(sums.accrued_interest_sold),
    });
    Ok(summaries.collect())
}

pub fn csv(summaries: &[TaxSummary]) -> anyhow::Result<Vec<u8>> {
    let mut file = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::from(CSV_HEADER));
    summaries.iter().try_for_each(|summary| file.serialize(summary))?;
    Ok(file.into_inner()?)
}
