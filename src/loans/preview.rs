//! What a loan would cost, before there is one.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    rules,
    schedule_view::{self, InstalmentView},
};
use crate::{
    listings::{self, Listing},
    money::{Amount, Currency, Minor, Money, Percent},
    schedule::{self, Instalment, Repayment, Rounding, Terms},
    web::{Problem, amount_field},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "amount": "25000.00", "currency": "EUR", "annual_rate": "8.5", "term_months": 36, "origination_fee": "2"
})))]
pub struct PreviewTerms {
    pub amount: Amount,
    pub currency: Currency,
    pub annual_rate: Percent,
    #[schema(minimum = 1, maximum = 480)]
    pub term_months: i32,
    pub repayment: Option<Repayment>,
    pub rounding: Option<Rounding>,
    /// Percent of `amount`, kept back from the payout. Below 100.
    pub origination_fee: Option<Percent>,
}

#[derive(Serialize, ToSchema)]
pub struct Preview {
    pub currency: Currency,
    #[serde(flatten)]
    pub cost: Cost,
    /// As they would be if the loan were paid out today.
    pub instalments: Vec<InstalmentView>,
}

/// What a loan costs its borrower.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Cost {
    /// The amount kept back from the payout.
    pub origination_fee: Money,
    /// What reaches the borrower's wallet.
    pub payout: Money,
    pub total_interest: Money,
    /// The annual percentage rate including the fee, compounded. Null above 1,000% a month.
    #[schema(required, value_type = Option<String>, examples("10.36"))]
    pub apr: Option<Decimal>,
    /// The same as twelve times the monthly rate.
    #[schema(required, value_type = Option<String>, examples("9.90"))]
    pub nominal_apr: Option<Decimal>,
}

impl Cost {
    pub(super) fn of(
        principal: Money,
        origination_fee: Percent,
        instalments: &[Instalment],
    ) -> Self {
        let Money { currency, minor: principal } = principal;
        let fee = schedule::percent_of(principal, origination_fee.value());
        let apr = schedule::apr(principal - fee, instalments);
        Self {
            origination_fee: currency.money(fee),
            payout: currency.money(principal - fee),
            total_interest: currency.money(instalments.iter().map(|each| each.interest).sum()),
            apr: apr.map(|apr| apr.effective),
            nominal_apr: apr.map(|apr| apr.nominal),
        }
    }
}

/// The loan that a listing becomes if `principal` is paid out today.
pub fn of_listing(
    listing: &Listing,
    principal: Minor,
    today: NaiveDate,
) -> Result<Preview, Problem> {
    let listings::Terms { currency, annual_rate, term_months, repayment, rounding, .. } =
        listing.terms;
    let terms = PreviewTerms {
        amount: currency.money(principal).into(),
        currency,
        annual_rate,
        term_months,
        repayment: Some(repayment),
        rounding: Some(rounding),
        origination_fee: Some(listing.origination_fee),
    };
    preview(&terms, today)
}

pub fn preview(terms: &PreviewTerms, today: NaiveDate) -> Result<Preview, Problem> {
    let currency = terms.currency;
    let principal = amount_field("amount", terms.amount, currency)?;
    listings::check_term_months("term_months", terms.term_months)?;
    listings::check_origination_fee(terms.origination_fee)?;
    let instalments = schedule::instalments(&Terms {
        principal,
        annual_rate: terms.annual_rate.value(),
        months: terms.term_months.unsigned_abs(),
        repayment: terms.repayment.unwrap_or_default(),
        rounding: terms.rounding.unwrap_or_default(),
    });
    Ok(Preview {
        currency,
        cost: Cost::of(
            currency.money(principal),
            terms.origination_fee.unwrap_or_default(),
            &instalments,
        ),
        instalments: schedule_view::rows(
            &rules::Instalment::all(&instalments, today),
            false,
            currency,
            today,
        ),
    })
}
