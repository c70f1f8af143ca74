//! One transaction that settles many bids: it locks and reads, judges without I/O, and writes.

use chrono::TimeDelta;
use foldhash::HashMap;
use itertools::Itertools;
use serde::Serialize;
use sqlx::{Connection, PgConnection};

use crate::{
    bids::{Bid, Placement, Status, gate::Stake, store},
    clock::Clock,
    events::{self, Event},
    ids::{BidId, ListingId, PartyId},
    infra::postgres::column,
    ledger::{Account, Kind, Locking, Posting},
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

/// What the bids are judged against.
struct Books {
    listings: HashMap<ListingId, Funding>,
    posting: Posting,
    suspended: Vec<PartyId>,
    /// Only on listings with a rule for each investor.
    stakes: HashMap<(ListingId, PartyId), Minor>,
}

/// Returns each bid as Postgres now has it, but for those that were skipped for a lock.
pub async fn settle(
    db: &mut PgConnection,
    placements: &[Placement],
    care: Care,
    clock: &Clock,
) -> sqlx::Result<HashMap<BidId, Bid>> {
    let mut tx = db.begin().await?;
    let mut books = Books::lock(&mut tx, placements, care.locking).await?;
    let mut settled = HashMap::with_capacity_and_hasher(placements.len(), <_>::default());
    if care.expects_repeats {
        let known =
            store::find_all(&mut *tx, &column(placements, |placement| placement.id)).await?;
        settled.extend(known.into_iter().map(|bid| (bid.placement.id, bid)));
    }

    let mut new = Vec::with_capacity(placements.len());
    for placement in placements {
        if !settled.contains_key(&placement.id)
            && (care.locking == Locking::Wait || books.has_rows_of(placement))
        {
            let bid =
                books.accept(placement).unwrap_or_else(|reason| Bid::rejected(*placement, reason));
            settled.insert(placement.id, bid);
            new.push(bid);
        }
    }

    if !new.is_empty() {
        let now = clock.now();
        // Bids go first: their primary key is what keeps money from moving twice.
        store::insert(&mut tx, &new).await?;
        books.posting.write(&mut tx, now).await?;
        let mut news = Funding::save(&mut tx, &books.listings.into_values().collect_vec()).await?;
        news.splice(..0, news_of(&new));
        events::record(&mut tx, &news, now).await?;
    }
    tx.commit().await?;
    Ok(settled)
}

impl Books {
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
        let hold = placement.transfer(Kind::Hold, Account::Available, Account::Held);
        self.posting.add(hold).map_err(|_| Code::InsufficientFunds)?;

        listing.raised += amount;
        if let Some(staked) = staked {
            *staked += amount;
        }
        let reflection = TimeDelta::seconds(listing.reflection_seconds.into());
        let cancellable_until = placement.created_at.checked_add_signed(reflection);
        Ok(Bid { placement: *placement, status: Status::Accepted, reason: None, cancellable_until })
    }
}

/// One event for each listing, not for each bid.
pub fn news_of(bids: &[Bid]) -> Vec<Event> {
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
    news.collect()
}
