use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use super::{Collection, Details, Document, Grade, Listing, MarketTerms, Status};
use crate::{
    access::Caller,
    clock::DateTime,
    events::Event,
    ids::{ListingId, PartyId},
    metadata::Metadata,
    money::{Currency, Money, Percent},
    schedule::{Repayment, Rounding},
};

/// A listing as the API answers with it.
#[derive(Serialize, ToSchema)]
#[schema(as = Listing)]
pub struct DetailedListing {
    #[serde(flatten)]
    listing: ListingView,
    #[schema(required)]
    description: Option<String>,
    documents: Vec<Document>,
    /// Only for staff, and only if it is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    external_id: Option<String>,
    /// Only for staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Metadata>,
}

impl DetailedListing {
    pub fn new(listing: &Listing, details: Details, caller: &Caller) -> Self {
        let is_staff = matches!(caller, Caller::Staff(_));
        Self {
            listing: ListingView::new(listing, caller),
            description: details.description,
            documents: details.documents,
            external_id: details.external_id.filter(|_| is_staff),
            metadata: is_staff.then_some(details.metadata),
        }
    }

    pub async fn load(db: &PgPool, listing: &Listing, caller: &Caller) -> sqlx::Result<Self> {
        Ok(Self::new(listing, Details::of(db, listing.id).await?, caller))
    }
}

/// A listing's terms and progress, which is also what its events hold.
#[derive(Serialize, ToSchema)]
#[schema(as = ListingSummary)]
pub struct ListingView {
    pub id: ListingId,
    /// Only for the borrower and for staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrower_id: Option<PartyId>,
    pub title: String,
    pub status: Status,
    pub currency: Currency,
    pub amount: Money,
    /// The sum of its accepted and invested bids.
    pub raised: Money,
    pub remaining: Money,
    pub annual_rate: Percent,
    pub term_months: i32,
    pub repayment: Repayment,
    pub rounding: Rounding,
    pub min_bid: Money,
    pub bid_step: Money,
    pub max_per_investor: Option<Money>,
    pub one_bid_per_investor: bool,
    pub min_funding: Money,
    pub opens_at: Option<DateTime>,
    pub closes_at: Option<DateTime>,
    pub reflection_seconds: i32,
    pub origination_fee: Percent,
    pub servicing_fee: Percent,
    pub requires_ticket: bool,
    pub manual_share: Percent,
    pub collection: Collection,
    pub late_rate: Percent,
    pub late_fee: Money,
    pub grace_days: i32,
    #[serde(flatten)]
    pub market: MarketTerms,
    pub grade: Option<Grade>,
    /// Only once it is `declined`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decline_reason: Option<String>,
    pub created_at: DateTime,
}

impl Listing {
    /// An event whose data is this listing in its current state.
    pub fn event(&self, kind: &str) -> Event {
        Event::new(kind, &ListingView::in_full(self)).on_listing(self.id)
    }
}

impl ListingView {
    pub fn new(listing: &Listing, caller: &Caller) -> Self {
        let borrower_id = Some(listing.borrower_id).filter(|borrower| caller.sees(*borrower));
        Self { borrower_id, ..Self::in_full(listing) }
    }

    /// As its borrower and staff see it.
    pub fn in_full(listing: &Listing) -> Self {
        let terms = &listing.terms;
        let money = |minor| terms.currency.money(minor);
        Self {
            id: listing.id,
            borrower_id: Some(listing.borrower_id),
            title: terms.title.clone(),
            status: listing.status,
            currency: terms.currency,
            amount: money(terms.rules.amount),
            raised: money(listing.raised),
            remaining: money(listing.remaining()),
            annual_rate: terms.annual_rate,
            term_months: terms.term_months,
            repayment: terms.repayment,
            rounding: terms.rounding,
            min_bid: money(terms.rules.min_bid),
            bid_step: money(terms.rules.bid_step),
            max_per_investor: terms.rules.max_per_investor.map(money),
            one_bid_per_investor: terms.rules.one_bid_per_investor,
            min_funding: money(terms.min_funding),
            opens_at: terms.opens_at,
            closes_at: terms.closes_at,
            reflection_seconds: listing.reflection_seconds,
            origination_fee: listing.origination_fee,
            servicing_fee: listing.servicing_fee,
            requires_ticket: listing.requires_ticket,
            manual_share: listing.manual_share,
            collection: listing.collection,
            late_rate: listing.late_rate,
            late_fee: money(listing.late_fee),
            grace_days: listing.grace_days,
            market: listing.market,
            grade: listing.grade.clone(),
            decline_reason: listing.decline_reason.clone(),
            created_at: listing.created_at,
        }
    }
}
