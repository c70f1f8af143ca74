//! Keeps one bid's trouble from its neighbours.

use foldhash::HashMap;
use sqlx::{Connection, PgConnection};

use super::transaction::{self, Care, Remembered};
use crate::{
    bids::{Bid, Placement, store},
    clock::Clock,
    ids::BidId,
    infra::{
        Writes,
        postgres::{LOCK_NOT_AVAILABLE, has_state},
    },
    ledger::Locking,
    web::Code,
};

const UNIQUE_VIOLATION: &str = "23505";
const DEADLOCK: &str = "40P01";
const LOCKED: [&str; 2] = [LOCK_NOT_AVAILABLE, DEADLOCK];
/// Bad data, a broken constraint or a trigger's exception. Any other error says nothing about a
/// bid, and must not reject one.
const CAUSED_BY_A_BID: [&str; 3] = ["22", "23", "P0"];

/// A bid that is in neither waits for a lock, and is to be tried again.
#[derive(Default)]
pub struct Outcomes {
    pub settled: HashMap<BidId, Bid>,
    /// Postgres took not even their rejection, for this cause.
    pub unwritable: HashMap<BidId, String>,
}

/// Settles the bids in one transaction if it can. On an error that a bid has caused it halves them,
/// and rejects what fails alone.
pub async fn settle(
    db: &mut PgConnection,
    placements: &[Placement],
    remembered: &mut Remembered,
    clock: &Clock,
) -> sqlx::Result<Outcomes> {
    let mut outcomes = Outcomes::default();
    if placements.is_empty() {
        return Ok(outcomes);
    }
    let mut care = Care { expects_repeats: false, locking: Locking::Wait };
    match transaction::settle_on_assumption(db, placements, remembered, clock).await {
        Ok(Some(settled)) => return Ok(Outcomes { settled, ..outcomes }),
        Ok(None) => {}
        // Whatever else was wrong shows when the books are read.
        Err(error) => care = more_care(care, &error).unwrap_or(care),
    }
    let mut work = vec![(placements, care)];
    while let Some((placements, care)) = work.pop() {
        let error = match transaction::settle(db, placements, care, remembered, clock).await {
            Ok(settled) => {
                outcomes.settled.extend(settled);
                continue;
            }
            Err(error) => error,
        };
        if let Some(care) = more_care(care, &error) {
            work.push((placements, care));
        } else if has_state(&error, &LOCKED) {
            continue;
        } else if !has_state(&error, &CAUSED_BY_A_BID) {
            return Err(error);
        } else if let [placement] = placements {
            tracing::error!(bid = %placement.id, cause = %error, "a bid cannot be settled, and is rejected");
            reject(db, *placement, clock, &mut outcomes).await?;
        } else {
            let (first, second) = placements.split_at(placements.len() / 2);
            work.extend([(second, care), (first, care)]);
        }
    }
    Ok(outcomes)
}

/// The care that would have avoided this error, if it was not taken yet.
fn more_care(care: Care, error: &sqlx::Error) -> Option<Care> {
    if has_state(error, &[UNIQUE_VIOLATION]) && !care.expects_repeats {
        Some(Care { expects_repeats: true, ..care })
    } else if has_state(error, &LOCKED) && care.locking == Locking::Wait {
        Some(Care { locking: Locking::Skip, ..care })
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
    let rejected = [Bid::rejected(placement, Code::SettlementFailed)];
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
