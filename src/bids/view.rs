//! A bid and its refusals as the API shows them.

use serde::Serialize;
use utoipa::ToSchema;

use super::{Bid, RefusalReason, Status};
use crate::{
    clock::DateTime,
    ids::{BidId, ListingId, PartyId},
    money::{Currency, Money},
    web::Code,
};

#[derive(Serialize, ToSchema)]
#[schema(as = Bid)]
pub struct BidView {
    pub id: BidId,
    pub listing_id: ListingId,
    pub investor_id: PartyId,
    pub requested_amount: Money,
    /// Less than was requested only with `allow_partial`.
    pub amount: Money,
    pub currency: Currency,
    pub status: Status,
    /// Why it was rejected.
    pub reason: Option<Code>,
    pub created_at: DateTime,
    /// Set once it is accepted.
    pub cancellable_until: Option<DateTime>,
}

impl From<Bid> for BidView {
    fn from(Bid { placement, status, reason, cancellable_until }: Bid) -> Self {
        Self {
            id: placement.id,
            listing_id: placement.id.listing,
            investor_id: placement.investor,
            requested_amount: placement.currency.money(placement.requested),
            amount: placement.currency.money(placement.amount),
            currency: placement.currency,
            status,
            reason: reason.map(Code::from),
            created_at: placement.created_at,
            cancellable_until,
        }
    }
}

impl From<RefusalReason> for Code {
    fn from(reason: RefusalReason) -> Self {
        match reason {
            RefusalReason::OwnListing => Self::OwnListing,
            RefusalReason::InvestorSuspended => Self::InvestorSuspended,
            RefusalReason::VerificationExpired => Self::VerificationExpired,
            RefusalReason::PartyErased => Self::PartyErased,
            RefusalReason::TicketRequired => Self::TicketRequired,
            RefusalReason::ListingNotOpen => Self::ListingNotOpen,
            RefusalReason::ListingFull => Self::ListingFull,
            RefusalReason::ExceedsRemaining => Self::ExceedsRemaining,
            RefusalReason::AlreadyBid => Self::AlreadyBid,
            RefusalReason::BidInFlight => Self::BidInFlight,
            RefusalReason::TooManyCancellations => Self::TooManyCancellations,
            RefusalReason::BelowMinimum => Self::BelowMinimum,
            RefusalReason::OffStep => Self::OffStep,
            RefusalReason::ExceedsInvestorLimit => Self::ExceedsInvestorLimit,
            RefusalReason::InsufficientFunds => Self::InsufficientFunds,
            RefusalReason::SettlementFailed => Self::SettlementFailed,
            RefusalReason::Paused => Self::Paused,
            RefusalReason::Unavailable => Self::Unavailable,
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    /// Release 0.1.0 stored and announced the API's codes.
    #[test]
    fn a_reason_has_the_name_of_its_code() {
        for &reason in RefusalReason::VARIANTS {
            assert_eq!(<&str>::from(reason), <&str>::from(Code::from(reason)));
        }
    }
}
