use chrono::serde::{ts_microseconds, ts_microseconds_option};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::RefusalReason;
use crate::{
    clock::DateTime,
    ids::{BidId, PartyId},
    ledger::{Transfer, WalletKey},
    money::{Currency, Minor},
};

/// What an investor asked for, and how much of it the gate gave. This is what RabbitMQ carries, so
/// a change here needs a new message version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::FromRow)]
pub struct Placement {
    #[sqlx(flatten)]
    pub id: BidId,
    #[sqlx(rename = "investor_id")]
    pub investor: PartyId,
    pub currency: Currency,
    pub requested: Minor,
    pub amount: Minor,
    pub allow_partial: bool,
    #[serde(with = "ts_microseconds")]
    pub created_at: DateTime,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    sqlx::Type,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "bid_status", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = BidStatus)]
pub enum Status {
    Pending,
    Accepted,
    Rejected,
    Cancelled,
    Released,
    Invested,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, sqlx::FromRow)]
pub struct Bid {
    #[sqlx(flatten)]
    pub placement: Placement,
    pub status: Status,
    /// Why it was rejected.
    #[serde(with = "reason_by_name")]
    pub reason: Option<RefusalReason>,
    #[serde(with = "ts_microseconds_option")]
    pub cancellable_until: Option<DateTime>,
}

impl Placement {
    pub fn wallet(&self) -> WalletKey {
        (self.investor, self.currency)
    }

    /// Whether two requests under one idempotency key asked for the same.
    pub(super) fn asks_the_same(&self, other: &Self) -> bool {
        let asked =
            |placement: &Self| (placement.investor, placement.requested, placement.allow_partial);
        asked(self) == asked(other)
    }

    pub fn hold(&self) -> Transfer {
        Transfer::hold(self.investor, self.currency.money(self.amount), self.id)
    }

    pub fn release(&self) -> Transfer {
        Transfer::release(self.investor, self.currency.money(self.amount), self.id)
    }

    pub fn investment(&self) -> Transfer {
        Transfer::investment(self.investor, self.currency.money(self.amount), self.id)
    }
}

impl Bid {
    pub(super) fn pending(placement: Placement) -> Self {
        Self { placement, status: Status::Pending, reason: None, cancellable_until: None }
    }

    pub(super) fn rejected(placement: Placement, reason: RefusalReason) -> Self {
        Self { status: Status::Rejected, reason: Some(reason), ..Self::pending(placement) }
    }
}

/// A binary format would take a reason's position in its enum, which may differ between releases.
mod reason_by_name {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::IntoDeserializer};

    use super::RefusalReason;

    pub fn serialize<S: Serializer>(
        reason: &Option<RefusalReason>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        reason.map(<&str>::from).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<RefusalReason>, D::Error> {
        let name = Option::<&str>::deserialize(deserializer)?;
        name.map(|name| RefusalReason::deserialize(name.into_deserializer())).transpose()
    }
}
