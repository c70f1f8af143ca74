//! A trade: the entry of a loan's journal that moves principal from one investor to another.

use chrono::NaiveDate;
use serde::Serialize;
use sqlx::PgExecutor;
use utoipa::ToSchema;

use super::offers::OfferId;
use crate::{
    access::Caller,
    clock::DateTime,
    ids::{ListingId, PartyId, long_id},
    money::{Currency, Minor, Money},
};

long_id!(TradeId, "trd");

/// A row of `trades`.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Trade {
    pub id: TradeId,
    pub listing_id: ListingId,
    pub seller_id: PartyId,
    pub buyer_id: PartyId,
    pub created_at: DateTime,
    pub value_date: NaiveDate,
    /// The number of the entry that it follows.
    pub after_entry: i32,
    pub currency: Currency,
    pub principal: Minor,
    pub price: Option<Minor>,
    pub accrued_interest: Minor,
    pub seller_fee: Minor,
    pub max_price: Option<Minor>,
    pub offer_id: Option<OfferId>,
    pub after_write_off: bool,
}

pub async fn find(db: impl PgExecutor<'_>, id: TradeId) -> sqlx::Result<Option<Trade>> {
    sqlx::query_as!(
        Trade,
        "SELECT id, listing_id, seller_id, buyer_id, created_at, value_date, after_entry, currency, principal,
             price, accrued_interest, seller_fee, max_price, offer_id, after_write_off
         FROM trades WHERE id = $1",
        id as _
    )
    .fetch_optional(db)
    .await
}

/// A party never learns who the other side is.
#[derive(Serialize, ToSchema)]
#[schema(as = Trade)]
pub struct TradeView {
    pub id: TradeId,
    pub listing_id: ListingId,
    /// Null for a transfer by staff.
    #[schema(required)]
    pub offer_id: Option<OfferId>,
    /// Only for the seller and for staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seller_id: Option<PartyId>,
    /// Only for the buyer and for staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub buyer_id: Option<PartyId>,
    pub currency: Currency,
    pub principal: Money,
    /// What the buyer paid. Null if staff transferred the position without a price.
    #[schema(required)]
    pub price: Option<Money>,
    /// The part of `price` that paid for unpaid interest.
    pub accrued_interest: Money,
    /// The part of `price` that went to the platform. Only for the seller and for staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seller_fee: Option<Money>,
    pub value_date: NaiveDate,
    pub created_at: DateTime,
}

impl TradeView {
    pub fn new(trade: &Trade, caller: &Caller) -> Self {
        let all = Self::in_full(trade);
        let sees_seller = caller.sees(trade.seller_id);
        Self {
            seller_id: all.seller_id.filter(|_| sees_seller),
            seller_fee: all.seller_fee.filter(|_| sees_seller),
            buyer_id: all.buyer_id.filter(|buyer| caller.sees(*buyer)),
            ..all
        }
    }

    pub fn in_full(trade: &Trade) -> Self {
        let money = |minor| trade.currency.money(minor);
        Self {
            id: trade.id,
            listing_id: trade.listing_id,
            offer_id: trade.offer_id,
            seller_id: Some(trade.seller_id),
            buyer_id: Some(trade.buyer_id),
            currency: trade.currency,
            principal: money(trade.principal),
            price: trade.price.map(money),
            accrued_interest: money(trade.accrued_interest),
            seller_fee: Some(money(trade.seller_fee)),
            value_date: trade.value_date,
            created_at: trade.created_at,
        }
    }
}
