//! Settles many bids at once: judge them without I/O, and write all in one statement.
//!
//! The books to judge by are either locked and read, or assumed. In a rush nearly every bid is new
//! and can be paid, and nobody else changes the listing. So the settler first assumes all that,
//! which takes one round trip, and the statement fails as a whole if it is not so.

use chrono::TimeDelta;
use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use sqlx::{Connection, PgConnection};

use crate::{
    bids::{Bid, Placement, Status, gate::Stake, store},
    clock::{Clock, DateTime},
    events::{self, Event},
    ids::{BidId, ListingId, PartyId},
    infra::{Writes, postgres::column},
    ledger::{Locking, Posting},
    listings::Funding,
    money::Minor,
    parties,
    web::Code,
};

#[derive(Clone, Copy)]
pub struct Care {
    /// Whether to look for bids that Postgres has already. If not, such a bid fails the transaction.
    pub expects_repeats: bool,
    pub locking: Locking,
}

/// Listings as this settler last left them.
pub type Remembered = quick_cache::unsync::Cache<ListingId, Funding>;

/// Bids as Postgres has them.
pub type Settled = HashMap<BidId, Bid>;

/// What the bids are judged against.
struct Books {
    listings: HashMap<ListingId, Funding>,
    posting: Posting,
    suspended: Vec<PartyId>,
    /// Only on listings with a rule for each investor.
    stakes: HashMap<(ListingId, PartyId), Minor>,
}

/// Returns nothing, and writes nothing, if these bids need a look at the books.
pub async fn settle_on_assumption(
    db: &mut PgConnection,
    placements: &[Placement],
    remembered: &mut Remembered,
    clock: &Clock,
) -> sqlx::Result<Option<Settled>> {
    let Some(mut books) = Books::assume(placements, remembered) else { return Ok(None) };
    let mut settled = Settled::default();
    let new = books.judge(placements, &mut settled);
    if books.listings.values().any(Funding::changes_status) {
        return Ok(None);
    }
    let (mut writes, listings) = books.into_writes(&new, clock);
    parties::assume_none_suspended(&mut writes, column(placements, |placement| placement.investor));
    writes.execute(db).await?;
    remember(remembered, &listings);
    Ok(Some(settled))
}

/// Leaves out the bids that were skipped for a lock.
pub async fn settle(
    db: &mut PgConnection,
    placements: &[Placement],
    care: Care,
    remembered: &mut Remembered,
    clock: &Clock,
) -> sqlx::Result<Settled> {
    let mut tx = db.begin().await?;
    let mut books = Books::lock(&mut tx, placements, care.locking).await?;
    let mut settled = Settled::default();
    if care.expects_repeats {
        let known =
            store::find_all(&mut *tx, &column(placements, |placement| placement.id)).await?;
        settled.extend(known.into_iter().map(|bid| (bid.placement.id, bid)));
    }
    let mut placements = placements.to_vec();
    placements.retain(|placement| care.locking == Locking::Wait || books.has_rows_of(placement));
    let new = books.judge(&placements, &mut settled);
    let (writes, listings) = books.into_writes(&new, clock);
    writes.execute(&mut tx).await?;
    let news = Funding::status_events(&mut tx, &listings).await?;
    events::record(&mut tx, &news, clock.now()).await?;
    tx.commit().await?;
    remember(remembered, &listings);
    Ok(settled)
}

fn remember(remembered: &mut Remembered, listings: &[Funding]) {
    for listing in listings {
        remembered.insert(listing.id, listing.saved());
    }
}

impl Books {
    fn assume(placements: &[Placement], remembered: &Remembered) -> Option<Self> {
        let listings = placements.iter().map(|placement| {
            let listing = remembered.get(&placement.id.listing)?;
            (!listing.rules.limit_each_investor()).then_some((listing.id, *listing))
        });
        Some(Self {
            listings: listings.collect::<Option<_>>()?,
            posting: Posting::assume_funds(column(placements, Placement::wallet)),
            suspended: Vec::new(),
            stakes: HashMap::default(),
        })
    }

    async fn lock(
        tx: &mut PgConnection,
        placements: &[Placement],
        locking: Locking,
    ) -> sqlx::Result<Self> {
        let listings =
            Funding::lock(tx, column(placements, |placement| placement.id.listing), locking)
                .await?;
        let listings: HashMap<_, _> =
            listings.into_iter().map(|listing| (listing.id, listing)).collect();
        let posting = Posting::lock(tx, column(placements, Placement::wallet), locking).await?;
        let suspended =
            parties::suspended_among(tx, &column(placements, |placement| placement.investor))
                .await?;

        let limited =
            (placements.iter().map(|placement| (placement.id.listing, placement.investor)))
                .filter(|(listing, _)| {
                    listings.get(listing).is_some_and(|listing| listing.rules.limit_each_investor())
                })
                .collect_vec();
        let totals = if limited.is_empty() {
            Vec::new()
        } else {
            store::accepted_totals(tx, &limited).await?
        };
        Ok(Self { listings, posting, suspended, stakes: limited.into_iter().zip(totals).collect() })
    }

    /// Adds those bids to `settled` that it does not have yet, and returns them.
    fn judge(&mut self, placements: &[Placement], settled: &mut Settled) -> Vec<Bid> {
        let mut new = Vec::with_capacity(placements.len());
        settled.reserve(placements.len());
        for placement in placements {
            settled.entry(placement.id).or_insert_with(|| {
                *new.push_mut(
                    self.accept(placement)
                        .unwrap_or_else(|reason| Bid::rejected(*placement, reason)),
                )
            });
        }
        new
    }

    /// A bid that Postgres has already fails the statement, so no money moves twice.
    fn into_writes(self, new: &[Bid], clock: &Clock) -> (Writes, Vec<Funding>) {
        let (mut writes, now) = (Writes::default(), clock.now());
        let listings =
            self.listings.into_values().sorted_unstable_by_key(|listing| listing.id).collect_vec();
        if !new.is_empty() {
            Funding::save_in(&mut writes, &listings);
            self.posting.write_in(&mut writes, now);
            record_in(&mut writes, new, now);
        }
        (writes, listings)
    }

    fn has_rows_of(&self, placement: &Placement) -> bool {
        self.listings.contains_key(&placement.id.listing)
            && self.posting.available(placement.wallet()).is_some()
    }

    /// Checks again all that the gate could have had wrong, and holds the money.
    fn accept(&mut self, placement: &Placement) -> Result<Bid, Code> {
        let Placement { id, investor, amount, .. } = *placement;
        let listing = self
            .listings
            .get_mut(&id.listing)
            .filter(|listing| listing.takes_bids)
            .ok_or(Code::ListingNotOpen)?;
        if self.suspended.contains(&investor) {
            return Err(Code::InvestorSuspended);
        }
        if amount > listing.remaining() {
            return Err(if listing.remaining() == 0 {
                Code::ListingFull
            } else {
                Code::ExceedsRemaining
            });
        }
        let staked = self.stakes.get_mut(&(id.listing, investor));
        let stake = Stake { accepted: staked.as_deref().copied().unwrap_or(0), ..Stake::default() };
        stake.forbids(amount, &listing.rules).map_or(Ok(()), Err)?;
        self.posting.add(placement.hold()).map_err(|_| Code::InsufficientFunds)?;

        listing.raised += amount;
        if let Some(staked) = staked {
            *staked += amount;
        }
        let reflection = TimeDelta::seconds(listing.reflection_seconds.into());
        let cancellable_until = placement.created_at.checked_add_signed(reflection);
        Ok(Bid { placement: *placement, status: Status::Accepted, reason: None, cancellable_until })
    }
}

/// Writes the bids, and one event for each listing.
pub fn record_in(writes: &mut Writes, bids: &[Bid], now: DateTime) {
    #[derive(Serialize)]
    struct Settlement {
        listing_id: ListingId,
        accepted: Vec<BidId>,
        rejected: Vec<BidId>,
    }

    let by_listing = bids.iter().into_group_map_by(|bid| bid.placement.id.listing);
    let news = by_listing.into_iter().map(|(listing_id, bids)| {
        let with = |status| bids.iter().filter(move |bid| bid.status == status);
        let ids = |status| with(status).map(|bid| bid.placement.id).collect();
        // A party for each bid, in the order of the ids: that is how streams tell whose each is.
        let in_order = with(Status::Accepted).chain(with(Status::Rejected));
        Event::new(
            "bids.settled",
            &Settlement {
                listing_id,
                accepted: ids(Status::Accepted),
                rejected: ids(Status::Rejected),
            },
        )
        .on_listing(listing_id)
        .for_parties(in_order.map(|bid| bid.placement.investor))
    });
    events::record_in(writes, &news.collect_vec(), now);
    store::insert_in(writes, bids);
}
