use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Collection, Grade, MarketTerms, Terms};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::{ListingId, PartyId},
    money::{Minor, Percent},
};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    sqlx::Type,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "listing_status", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = ListingStatus)]
pub enum Status {
    Draft,
    InReview,
    Scheduled,
    Open,
    Funded,
    Repaying,
    Repaid,
    Declined,
    Cancelled,
    Expired,
    WrittenOff,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Listing {
    pub id: ListingId,
    pub borrower_id: PartyId,
    pub status: Status,
    #[sqlx(flatten)]
    pub terms: Terms,
    /// The sum of its accepted and invested bids.
    pub raised: Minor,
    pub reflection_seconds: i32,
    pub origination_fee: Percent,
    pub servicing_fee: Percent,
    pub requires_ticket: bool,
    pub manual_share: Percent,
    pub collection: Collection,
    pub late_rate: Percent,
    pub late_fee: Minor,
    pub grace_days: i32,
    #[sqlx(flatten)]
    pub market: MarketTerms,
    pub grade: Option<Grade>,
    pub decline_reason: Option<String>,
    pub created_at: DateTime,
    pub approved_at: Option<DateTime>,
    /// When it stopped taking bids.
    pub closed_at: Option<DateTime>,
}

impl Listing {
    pub fn remaining(&self) -> Minor {
        self.terms.rules.amount - self.raised
    }

    pub fn is_visible_to(&self, caller: &Caller) -> bool {
        self.approved_at.is_some() || caller.sees(self.borrower_id)
    }

    /// Uses the times and not `status`, because a worker changes `status` a moment late.
    pub fn takes_bids_at(&self, now: DateTime) -> bool {
        let Terms { opens_at, closes_at, .. } = self.terms;
        self.approved_at.is_some()
            && self.closed_at.is_none()
            && opens_at <= Some(now)
            && Some(now) < closes_at
    }
}
