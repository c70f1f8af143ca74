//! What an investor asks of a rule, and what makes it valid.

use serde::{Deserialize, Serialize};
use utoipa::{
    ToSchema,
    openapi::{RefOr, Schema},
};

use crate::{
    listings::{Grade, check_term_months},
    money::{Amount, Currency, Minor, Money, Percent},
    web::{Changes, MAX_CHOICES, Problem, amount_field, threshold_field},
};

/// Every bound is included.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = NewAutoinvestRule, examples(json!({"currency": "EUR", "amount_per_listing": "50.00", "min_rate": "7", "cash_reserve": "500.00"})))]
pub struct NewRule {
    currency: Currency,
    /// Less only where the listing's step, its cap for each investor or its room call for it.
    amount_per_listing: Amount,
    min_rate: Option<Percent>,
    max_rate: Option<Percent>,
    #[schema(minimum = 1, maximum = 480)]
    min_term_months: Option<i32>,
    #[schema(minimum = 1, maximum = 480)]
    max_term_months: Option<i32>,
    /// Any of these. By default the grade does not matter.
    #[schema(max_items = 100)]
    grades: Option<Vec<Grade>>,
    /// Of the listing, when the rule's turn comes.
    min_remaining: Option<Amount>,
    max_remaining: Option<Amount>,
    /// A cap on all that it ever lends. Repayments make no room under it.
    max_total: Option<Amount>,
    /// A cap on its bids and the principal that is still out. Repaid principal is lent again.
    max_outstanding: Option<Amount>,
    /// It makes no bid that would leave less than this available. Nothing by default.
    cash_reserve: Option<Amount>,
}

/// Any fields of a new rule but `currency`. `null` gives an optional one its default again.
#[derive(Deserialize)]
pub struct RuleChanges(Changes);

pub struct Terms {
    pub currency: Currency,
    pub amount_per_listing: Minor,
    pub min_rate: Option<Percent>,
    pub max_rate: Option<Percent>,
    pub min_term_months: Option<i32>,
    pub max_term_months: Option<i32>,
    pub grades: Vec<Grade>,
    pub min_remaining: Option<Minor>,
    pub max_remaining: Option<Minor>,
    pub max_total: Option<Minor>,
    pub max_outstanding: Option<Minor>,
    pub cash_reserve: Minor,
}

#[derive(Serialize, ToSchema)]
#[schema(as = AutoinvestTerms)]
pub struct TermsView {
    pub currency: Currency,
    pub amount_per_listing: Money,
    pub min_rate: Option<Percent>,
    pub max_rate: Option<Percent>,
    pub min_term_months: Option<i32>,
    pub max_term_months: Option<i32>,
    pub grades: Vec<Grade>,
    pub min_remaining: Option<Money>,
    pub max_remaining: Option<Money>,
    pub max_total: Option<Money>,
    pub max_outstanding: Option<Money>,
    pub cash_reserve: Money,
}

impl NewRule {
    pub fn check(self) -> Result<Terms, Problem> {
        let threshold = |field, given: Option<Amount>| {
            given.map(|given| threshold_field(field, given, self.currency)).transpose()
        };
        let terms = Terms {
            currency: self.currency,
            amount_per_listing: amount_field(
                "amount_per_listing",
                self.amount_per_listing,
                self.currency,
            )?,
            min_rate: self.min_rate,
            max_rate: self.max_rate,
            min_term_months: self.min_term_months,
            max_term_months: self.max_term_months,
            grades: self.grades.unwrap_or_default(),
            min_remaining: threshold("min_remaining", self.min_remaining)?,
            max_remaining: threshold("max_remaining", self.max_remaining)?,
            max_total: threshold("max_total", self.max_total)?,
            max_outstanding: threshold("max_outstanding", self.max_outstanding)?,
            cash_reserve: threshold("cash_reserve", self.cash_reserve)?.unwrap_or(0),
        };
        if terms.grades.len() > MAX_CHOICES {
            return Err(Problem::invalid("grades", format!("must name at most {MAX_CHOICES}")));
        }
        let shortest = ("min_term_months", terms.min_term_months);
        let longest = ("max_term_months", terms.max_term_months);
        for (field, months) in [shortest, longest] {
            months.map_or(Ok(()), |months| check_term_months(field, months))?;
        }
        in_order(shortest, longest)?;
        in_order(("min_rate", terms.min_rate), ("max_rate", terms.max_rate))?;
        in_order(("min_remaining", terms.min_remaining), ("max_remaining", terms.max_remaining))?;
        for cap in [("max_total", terms.max_total), ("max_outstanding", terms.max_outstanding)] {
            in_order(("amount_per_listing", Some(terms.amount_per_listing)), cap)?;
        }
        Ok(terms)
    }
}

fn in_order<T: Ord>(low: (&str, Option<T>), high: (&str, Option<T>)) -> Result<(), Problem> {
    if high.1.is_some() && high.1 < low.1 {
        return Err(Problem::invalid(high.0, format!("must not be less than `{}`", low.0)));
    }
    Ok(())
}

impl Terms {
    /// The same for all requests that mean the same.
    pub fn values(&self) -> serde_json::Value {
        let [min_rate, max_rate] =
            [self.min_rate, self.max_rate].map(|rate| rate.map(Percent::normalized));
        serde_json::json!(TermsView { min_rate, max_rate, ..self.view() })
    }

    pub fn view(&self) -> TermsView {
        let money = |minor| self.currency.money(minor);
        TermsView {
            currency: self.currency,
            amount_per_listing: money(self.amount_per_listing),
            min_rate: self.min_rate,
            max_rate: self.max_rate,
            min_term_months: self.min_term_months,
            max_term_months: self.max_term_months,
            grades: self.grades.clone(),
            min_remaining: self.min_remaining.map(money),
            max_remaining: self.max_remaining.map(money),
            max_total: self.max_total.map(money),
            max_outstanding: self.max_outstanding.map(money),
            cash_reserve: money(self.cash_reserve),
        }
    }

    /// Lays the changes over these terms, and checks the result as a new rule is.
    pub fn changed(&self, changes: RuleChanges) -> Result<Self, Problem> {
        let rule: NewRule = changes.0.over(serde_json::json!(self.view()))?;
        if rule.currency != self.currency {
            return Err(Problem::invalid("currency", "cannot be changed: make another rule"));
        }
        rule.check()
    }
}

impl utoipa::PartialSchema for RuleChanges {
    fn schema() -> RefOr<Schema> {
        Changes::schema_of::<NewRule>()
    }
}

impl ToSchema for RuleChanges {}
