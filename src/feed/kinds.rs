use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use utoipa::openapi::{ObjectBuilder, RefOr, Schema, Type};

/// `docs/webhooks.md` says what each means. Any test that records another kind fails.
const KINDS: &[&str] = &[
    "activity.paused",
    "activity.resumed",
    "bid.cancelled",
    "bids.settled",
    "correction.posted",
    "debt.collected",
    "deposit.received",
    "deposit.restored",
    "deposit.reversed",
    "instalment.collected",
    "instalment.due_soon",
    "instalment.missed",
    "listing.approved",
    "listing.cancelled",
    "listing.closed",
    "listing.created",
    "listing.declined",
    "listing.disbursed",
    "listing.edited",
    "listing.expired",
    "listing.funded",
    "listing.graded",
    "listing.market_terms_changed",
    "listing.opened",
    "listing.reopened",
    "listing.repaid",
    "listing.submitted",
    "listing.written_off",
    "loan.cured",
    "loan.defaulted",
    "loan.late",
    "loan.rescheduled",
    "offer.cancelled",
    "offer.created",
    "offers.ended",
    "party.created",
    "party.edited",
    "party.erased",
    "party.reinstated",
    "party.suspended",
    "payout_account.registered",
    "payout_account.removed",
    "payout_batch.cancelled",
    "payout_batch.created",
    "payout_batch.released",
    "reconciliation.breaks_found",
    "repayment.received",
    "repayment.reversed",
    "trade.completed",
    "withdrawal.failed",
    "withdrawal.paid",
    "withdrawal.reopened",
    "withdrawal.requested",
    "withdrawal.sent",
];

/// An event type from a request. It is checked, because a misspelt one would silently match nothing.
#[derive(Clone, Copy)]
pub struct EventType(pub &'static str);

impl FromStr for EventType {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        (KINDS.iter().find(|kind| **kind == text).map(|kind| Self(kind)))
            .ok_or_else(|| format!("must be one of {}", KINDS.join(", ")))
    }
}

impl<'de> Deserialize<'de> for EventType {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::text::parse_string(deserializer, "an event type")
    }
}

impl utoipa::PartialSchema for EventType {
    fn schema() -> RefOr<Schema> {
        ObjectBuilder::new().schema_type(Type::String).enum_values(Some(KINDS.to_vec())).into()
    }
}

impl utoipa::ToSchema for EventType {}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_explains_every_kind() {
        for kind in super::KINDS {
            assert!(
                include_str!("../../docs/webhooks.md").contains(&format!("`{kind}`")),
                "{kind}"
            );
        }
    }
}
