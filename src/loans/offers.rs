//! What a loan's own changes need of its offers. `market` makes, shows and sells them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::rules::Standing;
use crate::{
    clock::DateTime,
    events::Event,
    ids::{ListingId, PartyId, long_id},
    infra::postgres::column,
};

long_id!(OfferId, "ofr");

impl OfferId {
    /// It begins with its listing's id, so that a purchase knows which loan to lock.
    pub fn on_listing(listing: ListingId, seller: PartyId, key: &str) -> Self {
        let (_, digest) = Self::derive(seller, listing, key).0.as_u64_pair();
        Self(Uuid::from_u64_pair(listing.number() as u64, digest))
    }

    pub fn listing(self) -> ListingId {
        ListingId::from_number(self.0.as_u64_pair().0 as i64)
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "offer_status", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OfferStatus {
    Open,
    /// All that was left has been bought.
    Sold,
    /// By its seller or an operator.
    Cancelled,
    /// By a change of its loan or position.
    Ended,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, ToSchema, sqlx::Type, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "offer_end_reason", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = OfferEndReason)]
pub enum EndReason {
    StandingChanged,
    Rescheduled,
    /// A repayment was reversed.
    Reversed,
    WrittenOff,
    /// The offered principal has been repaid.
    Repaid,
    NotTradable,
    PositionTransferred,
}

/// Which open offers of a locked loan are to end. Those with nothing left always do.
pub struct Ending {
    pub loan: ListingId,
    /// Everyone's, if it is `None`.
    pub seller: Option<PartyId>,
    /// Ends them all.
    pub reason: Option<EndReason>,
    /// Ends those that were made under another standing.
    pub standing: Option<Standing>,
}

impl Ending {
    pub fn all(loan: ListingId, reason: EndReason) -> Self {
        Self { loan, seller: None, reason: Some(reason), standing: None }
    }
}

/// Returns an event for each loan and reason.
pub async fn end(
    tx: &mut PgConnection,
    endings: &[Ending],
    now: DateTime,
) -> sqlx::Result<Vec<Event>> {
    #[derive(Serialize)]
    struct Ended {
        listing_id: ListingId,
        end_reason: EndReason,
        offer_ids: Vec<OfferId>,
    }

    if endings.is_empty() {
        return Ok(Vec::new());
    }
    let rows = sqlx::query!(
        r#"UPDATE offers o SET status = 'ended', closed_at = $5,
               end_reason = coalesce(e.reason, CASE principal WHEN 0 THEN 'repaid' ELSE 'standing_changed' END::offer_end_reason)
           FROM unnest($1::bigint[], $2::bigint[], $3::offer_end_reason[], $4::loan_standing[]) AS e (loan, seller, reason, standing)
           WHERE listing_id = e.loan AND listing_id = ANY($1) AND status = 'open' AND seller_id = coalesce(e.seller, seller_id)
               AND (e.reason IS NOT NULL OR principal = 0 OR o.standing <> e.standing)
           RETURNING id, listing_id, seller_id, end_reason AS "end_reason!""#,
        column(endings, |each| each.loan) as _,
        column(endings, |each| each.seller) as _,
        column(endings, |each| each.reason) as _,
        column(endings, |each| each.standing) as _,
        now
    )
    .fetch_all(tx)
    .await?;
    let groups = rows.into_iter().into_group_map_by(|row| (row.listing_id, row.end_reason));
    let events = groups.into_iter().map(|((listing_id, end_reason), rows)| {
        let ended = Ended { listing_id, end_reason, offer_ids: column(&rows, |row| row.id) };
        let sellers = rows.iter().map(|row| row.seller_id).unique();
        Event::new("offers.ended", &ended).on_listing(listing_id).for_parties(sellers)
    });
    Ok(events.collect())
}
