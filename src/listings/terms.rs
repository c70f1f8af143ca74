//! The borrower's terms and the platform's, and what makes them valid.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Description, Details, Document, Grade, details::MAX_DOCUMENTS};
use crate::{
    clock::{DateTime, GivenTime},
    ids::PartyId,
    metadata::Metadata,
    money::{Amount, Currency, Minor, Percent, Premium},
    schedule::{Repayment, Rounding},
    text::{Label, Reason},
};

const MAX_TERM_MONTHS: i32 = 480;
const MAX_GRACE_DAYS: i32 = 365;
const MAX_REFLECTION_SECONDS: i32 = 365 * 86_400;

/// A term that is out of range, or that contradicts another.
#[derive(Debug)]
pub struct InvalidTerm {
    pub field: String,
    pub detail: String,
}

impl InvalidTerm {
    pub(super) fn new(field: &str, detail: impl ToString) -> Self {
        Self { field: field.to_owned(), detail: detail.to_string() }
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Terms {
    pub title: String,
    pub currency: Currency,
    #[sqlx(flatten)]
    pub rules: BidRules,
    pub min_funding: Minor,
    pub annual_rate: Percent,
    pub term_months: i32,
    pub repayment: Repayment,
    pub rounding: Rounding,
    /// Approval sets both times if the borrower did not.
    pub opens_at: Option<DateTime>,
    pub closes_at: Option<DateTime>,
}

/// The terms that a bid is judged by.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct BidRules {
    pub amount: Minor,
    pub min_bid: Minor,
    pub bid_step: Minor,
    pub max_per_investor: Option<Minor>,
    pub one_bid_per_investor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WrongBidSize {
    BelowMinimum,
    OffStep,
}

impl BidRules {
    /// Whether a bid depends on its investor's earlier ones.
    pub fn limit_each_investor(&self) -> bool {
        self.one_bid_per_investor || self.max_per_investor.is_some()
    }

    /// The minimum and the step. A bid for exactly what remains is exempt from both (the tail
    /// rule), or a small remainder could never be sold.
    pub fn check_size(&self, amount: Minor, remaining: Minor) -> Result<(), WrongBidSize> {
        if amount == remaining {
            Ok(())
        } else if amount < self.min_bid {
            Err(WrongBidSize::BelowMinimum)
        } else if amount % self.bid_step != 0 {
            Err(WrongBidSize::OffStep)
        } else {
            Ok(())
        }
    }

    /// The largest bid of at most `limit` that fits in `remaining` and has an allowed size.
    pub fn largest_bid(&self, limit: Minor, remaining: Minor) -> Option<Minor> {
        let amount = limit.min(remaining);
        [amount, amount - amount % self.bid_step]
            .into_iter()
            .find(|&amount| amount > 0 && self.check_size(amount, remaining).is_ok())
    }
}

#[derive(Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "title": "A second oven for the bakery", "currency": "EUR", "amount": "25000.00",
    "annual_rate": "8.5", "term_months": 36, "min_bid": "50.00"
})))]
pub struct NewListing {
    /// Required with an operator key. A party can name only itself.
    pub borrower_id: Option<PartyId>,
    #[schema(inline)]
    pub title: Label,
    pub currency: Currency,
    pub amount: Amount,
    pub annual_rate: Percent,
    #[schema(minimum = 1, maximum = 480)]
    pub term_months: i32,
    /// One minor unit by default. A bid for exactly what remains is exempt.
    pub min_bid: Option<Amount>,
    /// One minor unit by default. A bid for exactly what remains is exempt.
    pub bid_step: Option<Amount>,
    /// The most that one investor's pending and accepted bids may add up to.
    pub max_per_investor: Option<Amount>,
    pub one_bid_per_investor: Option<bool>,
    /// On approval by default.
    pub opens_at: Option<GivenTime>,
    /// 14 days after opening by default.
    pub closes_at: Option<GivenTime>,
    /// The least that it must have raised at `closes_at` to be `funded`. All of `amount` by default.
    pub min_funding: Option<Amount>,
    pub repayment: Option<Repayment>,
    pub rounding: Option<Rounding>,
    /// Plain text, which investors see and search.
    #[schema(value_type = Option<String>, max_length = 20000)]
    pub description: Option<Description>,
    #[schema(max_items = 20)]
    pub documents: Option<Vec<Document>>,
    /// Unique among listings. Only an operator sets it, and only staff see it.
    #[schema(inline)]
    pub external_id: Option<Label>,
    /// Only an operator sets it.
    pub metadata: Option<Metadata>,
}

impl Details {
    pub fn new(
        description: Option<Description>,
        documents: Option<Vec<Document>>,
        external_id: Option<&str>,
        metadata: Option<Metadata>,
    ) -> Result<Self, InvalidTerm> {
        let documents = documents.unwrap_or_default();
        let detail = format!("must have at most {MAX_DOCUMENTS} documents");
        require(documents.len() <= MAX_DOCUMENTS, "documents", &detail)?;
        Ok(Self {
            description: description.map(|text| text.0).filter(|text| !text.is_empty()),
            documents,
            external_id: external_id.map(str::to_owned),
            metadata: metadata.unwrap_or_default(),
        })
    }
}

impl NewListing {
    pub fn details(&self) -> Result<Details, InvalidTerm> {
        let (description, documents) = (self.description.clone(), self.documents.clone());
        let external_id = self.external_id.as_ref().map(Label::as_str);
        Details::new(description, documents, external_id, self.metadata.clone())
    }

    pub fn check(self, now: DateTime) -> Result<Terms, InvalidTerm> {
        let minor = |field, given: Amount| {
            given.in_currency(self.currency).map_err(|error| InvalidTerm::new(field, error))
        };
        let optional =
            |field, given: Option<Amount>| given.map(|given| minor(field, given)).transpose();
        let amount = minor("amount", self.amount)?;
        let rules = BidRules {
            amount,
            min_bid: optional("min_bid", self.min_bid)?.unwrap_or(1),
            bid_step: optional("bid_step", self.bid_step)?.unwrap_or(1),
            max_per_investor: optional("max_per_investor", self.max_per_investor)?,
            one_bid_per_investor: self.one_bid_per_investor.unwrap_or(false),
        };
        let min_funding = optional("min_funding", self.min_funding)?.unwrap_or(amount);
        for (field, value) in
            [("min_bid", rules.min_bid), ("bid_step", rules.bid_step), ("min_funding", min_funding)]
        {
            require(value <= amount, field, "must not be more than `amount`")?;
        }
        let smallest_bid = (rules.min_bid + rules.bid_step - 1) / rules.bid_step * rules.bid_step;
        require(
            rules.max_per_investor.is_none_or(|cap| cap >= smallest_bid.min(amount)),
            "max_per_investor",
            "must allow the smallest bid that `min_bid` and `bid_step` do",
        )?;
        check_term_months("term_months", self.term_months)?;
        let (opens_at, closes_at) =
            (self.opens_at.map(|time| time.0), self.closes_at.map(|time| time.0));
        require(
            closes_at.is_none_or(|closes_at| closes_at > now),
            "closes_at",
            "must be in the future",
        )?;
        require(
            closes_at.is_none() || opens_at < closes_at,
            "closes_at",
            "must be after `opens_at`",
        )?;
        Ok(Terms {
            title: self.title.as_str().to_owned(),
            currency: self.currency,
            rules,
            min_funding,
            annual_rate: self.annual_rate,
            term_months: self.term_months,
            repayment: self.repayment.unwrap_or_default(),
            rounding: self.rounding.unwrap_or_default(),
            opens_at,
            closes_at,
        })
    }
}

/// The platform's terms.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"reflection_seconds": 345600, "origination_fee": "2", "servicing_fee": "10"})))]
pub struct Approval {
    /// How long a bid can be cancelled. Four days by default; 0 makes bids final.
    #[schema(minimum = 0, maximum = 31536000)]
    pub reflection_seconds: Option<i32>,
    /// Percent of `raised`, deducted from the disbursement. Below 100.
    pub origination_fee: Option<Percent>,
    /// Percent of each interest payment. At most 100.
    pub servicing_fee: Option<Percent>,
    /// Whether a bid needs a ticket, which is issued only once the listing is open.
    pub requires_ticket: Option<bool>,
    /// Percent of `amount` that auto-invest leaves for manual bids. At most 100.
    pub manual_share: Option<Percent>,
    pub grade: Option<Grade>,
    pub collection: Option<Collection>,
    /// Percent a year that past-due principal earns, in place of `annual_rate`. Zero by default.
    pub late_rate: Option<Percent>,
    /// Charged once for each instalment that is unpaid after `grace_days`. Zero by default.
    pub late_fee: Option<Amount>,
    /// Zero by default.
    #[schema(minimum = 0, maximum = 365)]
    pub grace_days: Option<i32>,
    /// Whether investors may sell their positions on the secondary market. False by default.
    pub tradable: Option<bool>,
    /// Percent of each sale's price, which the seller pays. Below 100, and zero by default.
    pub seller_fee: Option<Percent>,
    /// The lowest premium that an offer may ask. Any by default.
    pub min_premium: Option<Premium>,
    /// The highest. Any by default.
    pub max_premium: Option<Premium>,
    /// Goes into the audit log.
    #[schema(inline)]
    pub reason: Option<Reason>,
}

/// How a loan's instalments are paid.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "collection", rename_all = "snake_case")]
pub enum Collection {
    /// A worker pays what is due from the borrower's wallet.
    #[default]
    Automatic,
    /// The borrower or finance posts each repayment.
    Manual,
}

impl Approval {
    pub fn check(&self) -> Result<(), InvalidTerm> {
        let value = |percent: Option<Percent>| percent.unwrap_or_default().value();
        require(
            self.reflection_seconds
                .is_none_or(|seconds| (0..=MAX_REFLECTION_SECONDS).contains(&seconds)),
            "reflection_seconds",
            &format!("must be from 0 to {MAX_REFLECTION_SECONDS}"),
        )?;
        require(
            self.grace_days.is_none_or(|days| (0..=MAX_GRACE_DAYS).contains(&days)),
            "grace_days",
            &format!("must be from 0 to {MAX_GRACE_DAYS}"),
        )?;
        check_origination_fee(self.origination_fee)?;
        require(
            value(self.servicing_fee) <= Decimal::ONE_HUNDRED,
            "servicing_fee",
            "must be at most 100",
        )?;
        require(
            value(self.manual_share) <= Decimal::ONE_HUNDRED,
            "manual_share",
            "must be at most 100",
        )
    }
}

pub fn check_term_months(field: &str, months: i32) -> Result<(), InvalidTerm> {
    require(
        (1..=MAX_TERM_MONTHS).contains(&months),
        field,
        &format!("must be from 1 to {MAX_TERM_MONTHS}"),
    )
}

pub fn check_origination_fee(fee: Option<Percent>) -> Result<(), InvalidTerm> {
    require(
        fee.unwrap_or_default().value() < Decimal::ONE_HUNDRED,
        "origination_fee",
        "must be below 100",
    )
}

fn require(holds: bool, field: &str, detail: &str) -> Result<(), InvalidTerm> {
    if holds { Ok(()) } else { Err(InvalidTerm::new(field, detail)) }
}
