//! Settles many bids at once: judge them without I/O, and write all in one statement.
//!
//! The listings and wallets are either locked and read, or assumed. In a rush nearly every bid is new
//! and can be paid, and nobody else changes the listing. So the settler first assumes all that,
//! which takes one round trip, and the statement fails as a whole if an assumption is wrong.

use chrono::TimeDelta;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::Serialize;
use sqlx::{Connection, PgConnection};

use crate::{
    bids::{Bid, Placement, RefusalReason, Status, gate::InvestorTotals, store},
    clock::{Clock, DateTime},
    events::{self, Event},
    ids::{BidId, ListingId, PartyId},
    infra::{Writes, postgres::column},
    ledger::{Locking, Posting},
    listings::Funding,
    money::Minor,
    parties::{self, Restriction},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SettleOptions {
    /// Whether to look for bids that Postgres has already. If not, such a bid fails the transaction.
    pub expects_repeats: bool,
    pub listing_locks: Locking,
    pub wallet_locks: Locking,
}

impl SettleOptions {
    pub const WAIT: Self =
        Self { expects_repeats: false, listing_locks: Locking::Wait, wallet_locks: Locking::Wait };

    pub fn skipping_locks(self) -> Self {
        Self { listing_locks: Locking::Skip, wallet_locks: Locking::Skip, ..self }
    }
}

/// Listings as this settler last left them.
pub type ListingCache = quick_cache::unsync::Cache<ListingId, Funding>;

/// Bids as Postgres has them.
pub type Settled = HashMap<BidId, Bid>;

/// What the bids are judged against.
struct SettlementState {
    listings: HashMap<ListingId, Funding>,
    posting: Posting,
    restrictions: HashMap<PartyId, Restriction>,
    /// Only on listings with a rule for each investor.
    investor_totals: HashMap<(ListingId, PartyId), Minor>,
}

/// Returns nothing, and writes nothing, if these bids cannot be judged without reading Postgres.
pub async fn settle_on_assumption(
    db: &mut PgConnection,
    placements: &[Placement],
    cache: &mut ListingCache,
    clock: &Clock,
) -> sqlx::Result<Option<Settled>> {
    let Some(mut state) = SettlementState::assume(placements, cache) else { return Ok(None) };
    let mut settled = Settled::default();
    let new = state.judge(placements, &mut settled);
    if state.listings.values().any(Funding::changes_status) {
        return Ok(None);
    }
    let (mut writes, listings) = state.into_writes(&new, clock);
    let investors = column(placements, |placement| placement.investor);
    parties::assume_none_restricted(&mut writes, investors, clock.now());
    writes.execute(db).await?;
    update_cache(cache, &listings);
    Ok(Some(settled))
}

/// Leaves out the bids that were skipped for a lock.
pub async fn settle(
    db: &mut PgConnection,
    placements: &[Placement],
    options: SettleOptions,
    cache: &mut ListingCache,
    clock: &Clock,
) -> sqlx::Result<Settled> {
    let mut tx = db.begin().await?;
    let mut state = SettlementState::lock(&mut tx, placements, options, clock.now()).await?;
    let mut settled = Settled::default();
    if options.expects_repeats {
        let known =
            store::find_all(&mut *tx, &column(placements, |placement| placement.id)).await?;
        settled.extend(known.into_iter().map(|bid| (bid.placement.id, bid)));
    }
    let mut placements = placements.to_vec();
    if options.wallet_locks == Locking::Skip {
        let locked = state.locked_by_others(&mut tx, &placements).await?;
        placements.retain(|placement| !locked.contains(&placement.id));
    }
    let new = state.judge(&placements, &mut settled);
    let (writes, listings) = state.into_writes(&new, clock);
    writes.execute(&mut tx).await?;
    let new_events = Funding::status_events(&mut tx, &listings).await?;
    events::record(&mut tx, &new_events, clock.now()).await?;
    tx.commit().await?;
    update_cache(cache, &listings);
    Ok(settled)
}

fn update_cache(cache: &mut ListingCache, listings: &[Funding]) {
    for listing in listings {
        cache.insert(listing.id, listing.saved());
    }
}

impl SettlementState {
    fn assume(placements: &[Placement], cache: &ListingCache) -> Option<Self> {
        let listings = placements.iter().map(|placement| {
            let listing = cache.get(&placement.id.listing)?;
            (!listing.rules.limit_each_investor()).then_some((listing.id, *listing))
        });
        Some(Self {
            listings: listings.collect::<Option<_>>()?,
            posting: Posting::assume_funds(column(placements, Placement::wallet)),
            restrictions: HashMap::default(),
            investor_totals: HashMap::default(),
        })
    }

    async fn lock(
        tx: &mut PgConnection,
        placements: &[Placement],
        options: SettleOptions,
        now: DateTime,
    ) -> sqlx::Result<Self> {
        let listings = Funding::lock(
            tx,
            column(placements, |placement| placement.id.listing),
            options.listing_locks,
        )
        .await?;
        let listings: HashMap<_, _> =
            listings.into_iter().map(|listing| (listing.id, listing)).collect();
        let posting =
            Posting::lock(tx, column(placements, Placement::wallet), options.wallet_locks).await?;
        let investors = column(placements, |placement| placement.investor);
        let restrictions = parties::restrictions(tx, &investors, now).await?;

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
        Ok(Self {
            listings,
            posting,
            restrictions,
            investor_totals: limited.into_iter().zip(totals).collect(),
        })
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

    /// The bids whose listing or wallet was skipped. A row that does not exist was not skipped, and
    /// its bid is to be rejected.
    async fn locked_by_others(
        &self,
        tx: &mut PgConnection,
        placements: &[Placement],
    ) -> sqlx::Result<HashSet<BidId>> {
        let lacks_listing = |bid: &Placement| !self.listings.contains_key(&bid.id.listing);
        let lacks_wallet = |bid: &Placement| self.posting.available(bid.wallet()).is_none();
        let incomplete =
            placements.iter().filter(|bid| lacks_listing(bid) || lacks_wallet(bid)).collect_vec();
        if incomplete.is_empty() {
            return Ok(HashSet::default());
        }
        let rows = sqlx::query!(
            r#"SELECT (SELECT true FROM listings WHERE id = k.listing) IS NOT NULL AS "has_listing!",
                 (SELECT true FROM wallets WHERE party_id = k.party AND currency = k.code) IS NOT NULL AS "has_wallet!"
             FROM unnest($1::bigint[], $2::bigint[], $3::text[]) WITH ORDINALITY AS k (listing, party, code, position)
             ORDER BY position"#,
            column(&incomplete, |bid| bid.id.listing) as _,
            column(&incomplete, |bid| bid.investor) as _,
            column(&incomplete, |bid| bid.currency) as _,
        )
        .fetch_all(tx)
        .await?;
        let locked = incomplete.into_iter().zip(rows).filter(|(bid, row)| {
            (row.has_listing && lacks_listing(bid)) || (row.has_wallet && lacks_wallet(bid))
        });
        Ok(locked.map(|(bid, _)| bid.id).collect())
    }

    /// Checks again all that the gate could have had wrong, and holds the money.
    fn accept(&mut self, placement: &Placement) -> Result<Bid, RefusalReason> {
        let Placement { id, investor, amount, .. } = *placement;
        let listing = self
            .listings
            .get_mut(&id.listing)
            .filter(|listing| listing.takes_bids)
            .ok_or(RefusalReason::ListingNotOpen)?;
        if let Some(&restriction) = self.restrictions.get(&investor) {
            return Err(restriction.into());
        }
        if amount > listing.remaining() {
            return Err(if listing.remaining() == 0 {
                RefusalReason::ListingFull
            } else {
                RefusalReason::ExceedsRemaining
            });
        }
        let earlier = self.investor_totals.get_mut(&(id.listing, investor));
        let own = InvestorTotals {
            accepted: earlier.as_deref().copied().unwrap_or(0),
            ..InvestorTotals::default()
        };
        own.forbids(amount, &listing.rules).map_or(Ok(()), Err)?;
        self.posting.add(placement.hold()).map_err(|_| RefusalReason::InsufficientFunds)?;

        listing.raised += amount;
        if let Some(earlier) = earlier {
            *earlier += amount;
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
    let new_events = by_listing.into_iter().map(|(listing_id, bids)| {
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
    events::record_in(writes, &new_events.collect_vec(), now);
    store::insert_in(writes, bids);
}
