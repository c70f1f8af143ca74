//! Why a bid is refused or rejected.

use serde::{Deserialize, Serialize};

use crate::{listings::WrongBidSize, parties::Restriction};

/// Postgres and announcements hold a reason by its name, so never rename one. The name is also the
/// API's error code.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::IntoStaticStr,
    strum::VariantArray,
    sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum RefusalReason {
    OwnListing,
    InvestorSuspended,
    TicketRequired,
    ListingNotOpen,
    ListingFull,
    ExceedsRemaining,
    AlreadyBid,
    BidInFlight,
    TooManyCancellations,
    BelowMinimum,
    OffStep,
    ExceedsInvestorLimit,
    InsufficientFunds,
    SettlementFailed,
    Paused,
    Unavailable,
    VerificationExpired,
    PartyErased,
}

impl From<WrongBidSize> for RefusalReason {
    fn from(wrong: WrongBidSize) -> Self {
        match wrong {
            WrongBidSize::BelowMinimum => Self::BelowMinimum,
            WrongBidSize::OffStep => Self::OffStep,
        }
    }
}

impl From<Restriction> for RefusalReason {
    fn from(restriction: Restriction) -> Self {
        match restriction {
            Restriction::PartySuspended => Self::InvestorSuspended,
            Restriction::VerificationExpired => Self::VerificationExpired,
            Restriction::PartyErased => Self::PartyErased,
        }
    }
}
