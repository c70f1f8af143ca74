//! What the streams say.

use bytes::Bytes;
use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use sqlx::PgPool;
use utoipa::ToSchema;

use crate::{
    ids::{BidId, ListingId, PartyId},
    investors::bids::{self, MyBid},
    listings::{Listing, Status},
    money::{Currency, Money},
    wallets::{self, Wallet},
};

const BIDS_IN_SNAPSHOT: i64 = 20;

#[derive(Serialize, ToSchema)]
#[schema(as = ListingProgress)]
pub struct Progress {
    id: ListingId,
    status: Status,
    currency: Currency,
    raised: Money,
    remaining: Money,
}

#[derive(Serialize, ToSchema)]
pub struct PartyUpdate<'a> {
    /// If true, `bids` are the newest 20, and older ones may have changed too. If false, `bids` are
    /// all that have changed since the message before.
    snapshot: bool,
    /// Always all of them.
    wallets: &'a [Wallet],
    bids: &'a [MyBid],
}

pub fn progress(listing: &Listing) -> Bytes {
    let currency = listing.terms.currency;
    event(&Progress {
        id: listing.id,
        status: listing.status,
        currency,
        raised: currency.money(listing.raised),
        remaining: currency.money(listing.remaining()),
    })
}

/// A message for each party, in order.
pub async fn snapshots(db: &PgPool, parties: &[PartyId]) -> sqlx::Result<Vec<Bytes>> {
    let distinct = parties.iter().copied().unique().collect_vec();
    let bids = bids::newest_of_each(db, &distinct, BIDS_IN_SNAPSHOT).await?;
    let messages = of_parties(db, &distinct, bids, true).await?;
    Ok(parties.iter().map(|party| messages[party].clone()).collect())
}

/// A message for each party, with those of these bids that are its own.
pub async fn changes(
    db: &PgPool,
    parties: &[PartyId],
    bids: &[BidId],
) -> sqlx::Result<HashMap<PartyId, Bytes>> {
    of_parties(db, parties, bids::find_all(db, bids).await?, false).await
}

async fn of_parties(
    db: &PgPool,
    parties: &[PartyId],
    bids: Vec<MyBid>,
    snapshot: bool,
) -> sqlx::Result<HashMap<PartyId, Bytes>> {
    let wallets = wallets::of_parties(db, parties).await?.into_iter().into_group_map();
    let bids = bids.into_iter().into_group_map_by(|mine| mine.bid.investor_id);
    let messages = parties.iter().map(|party| {
        let wallets = wallets.get(party).map_or(&[][..], Vec::as_slice);
        let bids = bids.get(party).map_or(&[][..], Vec::as_slice);
        (*party, event(&PartyUpdate { snapshot, wallets, bids }))
    });
    Ok(messages.collect())
}

/// JSON has no raw line break, so it is always one `data` line.
fn event(data: &impl Serialize) -> Bytes {
    let json = serde_json::to_string(data).expect("messages are plain values");
    format!("data: {json}\n\n").into()
}
