//! Keeps a bid that fails, or whose rows are locked, from holding up the other bids.

use foldhash::HashMap;
use sqlx::{Connection, PgConnection};

use super::{
    cache::ListingCache,
    transaction::{self, SettleOptions},
};
use crate::{
    bids::{Bid, Placement, RefusalReason, store},
    clock::Clock,
    ids::BidId,
    infra::{
        Writes,
        postgres::{LOCK_NOT_AVAILABLE, has_state},
    },
};

const UNIQUE_VIOLATION: &str = "23505";
const DEADLOCK: &str = "40P01";
const LOCKED: [&str; 2] = [LOCK_NOT_AVAILABLE, DEADLOCK];
/// Bad data, a broken constraint or a trigger's exception. Any other error says nothing about a
/// bid, and must not reject one.
const CAUSED_BY_A_BID: [&str; 3] = ["22", "23", "P0"];

/// A bid that is in neither map waits for a lock, and is to be tried again.
#[derive(Default)]
pub struct Outcomes {
    pub settled: HashMap<BidId, Bid>,
    /// Bids of which not even the rejection could be written, with the cause.
    pub unwritable: HashMap<BidId, String>,
}

/// Settles the bids in one transaction if it can. On an error that a bid has caused it halves them,
/// and rejects what fails alone.
pub async fn settle(
    db: &mut PgConnection,
    placements: &[Placement],
    mut options: SettleOptions,
    cache: &mut ListingCache,
    clock: &Clock,
) -> sqlx::Result<Outcomes> {
    let mut outcomes = Outcomes::default();
    if placements.is_empty() {
        return Ok(outcomes);
    }
    if options == SettleOptions::WAIT {
        match transaction::settle_on_assumption(db, placements, cache, clock).await {
            Ok(Some(settled)) => return Ok(Outcomes { settled, ..outcomes }),
            Ok(None) => {}
            // Any other cause shows when the rows are read.
            Err(error) => options = safer_options(options, &error).unwrap_or(options),
        }
    }
    let mut work = vec![(placements, options)];
    while let Some((placements, options)) = work.pop() {
        let error = match transaction::settle(db, placements, options, cache, clock).await {
            Ok(settled) => {
                outcomes.settled.extend(settled);
                continue;
            }
            Err(error) => error,
        };
        if let Some(options) = safer_options(options, &error) {
            work.push((placements, options));
        } else if has_state(&error, &LOCKED) {
            continue;
        } else if !has_state(&error, &CAUSED_BY_A_BID) {
            return Err(error);
        } else if let [placement] = placements {
            tracing::error!(bid = %placement.id, cause = %error, "a bid cannot be settled, and is rejected");
            reject(db, *placement, clock, &mut outcomes).await?;
        } else {
            let (first, second) = placements.split_at(placements.len() / 2);
            work.extend([(second, options), (first, options)]);
        }
    }
    Ok(outcomes)
}

/// The options that would have avoided this error, unless they were in use already.
fn safer_options(options: SettleOptions, error: &sqlx::Error) -> Option<SettleOptions> {
    if has_state(error, &[UNIQUE_VIOLATION]) && !options.expects_repeats {
        Some(SettleOptions { expects_repeats: true, ..options })
    } else if has_state(error, &LOCKED) && options != options.skipping_locks() {
        Some(options.skipping_locks())
    } else {
        None
    }
}

async fn reject(
    db: &mut PgConnection,
    placement: Placement,
    clock: &Clock,
    outcomes: &mut Outcomes,
) -> sqlx::Result<()> {
    let rejected = [Bid::rejected(placement, RefusalReason::SettlementFailed)];
    let written = async {
        let mut tx = db.begin().await?;
        if let Some(known) = store::find_all(&mut *tx, &[placement.id]).await?.pop() {
            return tx.commit().await.map(|()| known);
        }
        let mut writes = Writes::default();
        transaction::record_in(&mut writes, &rejected, clock.now());
        writes.execute(&mut tx).await?;
        tx.commit().await.map(|()| rejected[0])
    };
    match written.await {
        Ok(bid) => drop(outcomes.settled.insert(placement.id, bid)),
        Err(error) if has_state(&error, &CAUSED_BY_A_BID) => {
            outcomes
                .unwritable
                .insert(placement.id, format!("{} cannot be written: {error}", placement.id));
        }
        Err(error) => return Err(error),
    }
    Ok(())
}
