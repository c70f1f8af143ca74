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

use super::cache::{AcceptedByInvestor, ListingCache};
use crate::{
    bids::{Bid, Placement, RefusalReason, Status, gate, store},
    clock::{Clock, DateTime},
    events::{self, Event},
    ids::{BidId, ListingId, PartyId},
    infra::{Writes, postgres::column},
    ledger::{Locking, Posting},
    listings::Funding,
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

/// Bids as Postgres has them.
pub type Settled = HashMap<BidId, Bid>;

/// What the bids are judged against.
struct SettlementState {
    listings: HashMap<ListingId, Funding>,
    posting: Posting,
    restrictions: HashMap<PartyId, Restriction>,
    investor_totals: AcceptedByInvestor,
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
    // The investors' totals are upper bounds, so a bid that seems to break a rule may not.
    let has_rejection = new.iter().any(|bid| bid.status == Status::Rejected);
    if has_rejection || state.listings.values().any(Funding::changes_status) {
        return Ok(None);
    }
    let (mut writes, listings, totals) = state.into_writes(&new, clock);
    let investors = column(placements, |placement| placement.investor);
    parties::assume_none_restricted(&mut writes, investors, clock.now());
    writes.execute(db).await?;
    cache.update(&listings, totals);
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
    let mut state = SettlementState::lock(&mut tx, cache, placements, options, clock.now()).await?;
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
    let (writes, listings, totals) = state.into_writes(&new, clock);
    writes.execute(&mut tx).await?;
    let new_events = Funding::status_events(&mut tx, &listings).await?;
    events::record(&mut tx, &new_events, clock.now()).await?;
    tx.commit().await?;
    cache.update(&listings, totals);
    Ok(settled)
}

impl SettlementState {
    fn assume(placements: &[Placement], cache: &ListingCache) -> Option<Self> {
        let (mut listings, mut investor_totals) =
            (HashMap::default(), AcceptedByInvestor::default());
        for &Placement { id: BidId { listing, .. }, investor, .. } in placements {
            let funding = cache.funding(listing)?;
            listings.insert(listing, funding);
            if funding.rules.limit_each_investor() {
                investor_totals.insert((listing, investor), cache.upper_bound(listing, investor)?);
            }
        }
        Some(Self {
            listings,
            posting: Posting::assume_funds(column(placements, Placement::wallet)),
            restrictions: HashMap::default(),
            investor_totals,
        })
    }

    async fn lock(
        tx: &mut PgConnection,
        cache: &mut ListingCache,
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
        cache.refresh(tx, &listings).await?;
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
    fn into_writes(self, new: &[Bid], clock: &Clock) -> (Writes, Vec<Funding>, AcceptedByInvestor) {
        let (mut writes, now) = (Writes::default(), clock.now());
        let listings =
            self.listings.into_values().sorted_unstable_by_key(|listing| listing.id).collect_vec();
        if !new.is_empty() {
            Funding::save_in(&mut writes, &listings);
            self.posting.write_in(&mut writes, now);
            record_in(&mut writes, new, now);
        }
        (writes, listings, self.investor_totals)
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
        let own = gate::InvestorTotals {
            accepted: earlier.as_deref().copied().unwrap_or(0),
            ..gate::InvestorTotals::default()
        };
        own.forbids(amount, &listing.rules).map_or(Ok(()), Err)?;
        self.posting.add(placement.hold()).map_err(|_| RefusalReason::InsufficientFunds)?;

        listing.raised += amount;
        listing.acceptances += 1;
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
