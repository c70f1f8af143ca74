//! A row of `offers`.

use rust_decimal::Decimal;
use sqlx::PgExecutor;

use crate::{
    clock::DateTime,
    ids::{ListingId, PartyId},
    loans::{
        offers::{EndReason, OfferId, OfferStatus},
        rules::Standing,
    },
    money::{Minor, Percent, Premium},
};

#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Offer {
    pub id: OfferId,
    pub listing_id: ListingId,
    pub seller_id: PartyId,
    pub status: OfferStatus,
    pub end_reason: Option<EndReason>,
    pub offered_principal: Minor,
    pub principal_sold: Minor,
    /// What is left.
    pub principal: Minor,
    pub premium: Premium,
    pub seller_fee: Percent,
    /// The loan's, when the offer was made.
    pub standing: Standing,
    pub yield_to_maturity: Option<Decimal>,
    pub created_at: DateTime,
    pub closed_at: Option<DateTime>,
}

pub async fn find(db: impl PgExecutor<'_>, id: OfferId) -> sqlx::Result<Option<Offer>> {
    sqlx::query_as!(
        Offer,
        "SELECT id, listing_id, seller_id, status, end_reason, offered_principal, principal_sold, principal, premium,
             seller_fee, standing, yield_to_maturity, created_at, closed_at
         FROM offers WHERE id = $1",
        id as _
    )
    .fetch_optional(db)
    .await
}
