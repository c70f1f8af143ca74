//! A ticket lets one investor bid on one listing. It can be had only once the listing is open, so a
//! script cannot aim at the bid route in advance.

use chrono::TimeDelta;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Bids, screen::MAX_AGE_TO_REFUSE};
use crate::{
    access::Signer,
    clock::DateTime,
    ids::{ListingId, PartyId},
    web::{Code, Problem},
};

const PREFIX: &str = "fbi_";
const LIFETIME: TimeDelta = TimeDelta::minutes(2);

#[derive(Serialize, ToSchema)]
pub struct Ticket {
    /// Send it with the bid, as the header `Fullbook-Ticket`.
    ticket: String,
    expires_at: DateTime,
}

pub async fn issue(
    bids: &Bids,
    signer: &Signer,
    listing: ListingId,
    investor: PartyId,
) -> Result<Ticket, Problem> {
    let found = bids
        .screen
        .listing(listing, MAX_AGE_TO_REFUSE)
        .await?
        .filter(|listing| listing.approved_at.is_some());
    let now = bids.context.clock.real_now();
    if !found.ok_or_else(|| Problem::not_found("listing"))?.takes_bids_at(now) {
        return Err(Code::ListingNotOpen.into());
    }
    let expires_at = now + LIFETIME;
    Ok(Ticket { ticket: signer.sign(PREFIX, &(listing, investor), expires_at), expires_at })
}

pub fn is_valid(
    signer: &Signer,
    ticket: &str,
    listing: ListingId,
    investor: PartyId,
    now: DateTime,
) -> bool {
    signer
        .verify(PREFIX, ticket, now)
        .is_some_and(|(claim, _): ((ListingId, PartyId), _)| claim == (listing, investor))
}
