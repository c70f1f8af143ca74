//! Compares gates with Postgres, and has those sealed that are wrong or no longer needed.

use std::time::Duration;

use foldhash::HashSet;
use sqlx::PgPool;
use tokio::time::sleep;

use super::{
    Bids,
    gate::{GateTotals, Keys},
    ownership,
};
use crate::{
    ids::ListingId,
    infra::{
        Context, Tasks,
        redis::{Link, Redis},
    },
    money::Money,
};

const CHECK_EVERY: Duration = Duration::from_secs(5);
const REMOVE_EVERY: Duration = Duration::from_secs(1);
/// A merge that is on its way arrives well within this.
const RECHECK_AFTER: Duration = Duration::from_secs(1);
const LISTINGS_AT_ONCE: usize = 1_000;

/// A gate that counts another amount as raised than Postgres does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub listing: ListingId,
    pub gate: Money,
    pub postgres: Money,
    totals: GateTotals,
}

pub(super) fn spawn(tasks: &Tasks, bids: &Bids) {
    tasks.every("gate check", CHECK_EVERY, bids, repair_gates);
    tasks.every("remove closed gates", REMOVE_EVERY, bids, remove_closed_gates);
}

async fn repair_gates(bids: Bids) -> anyhow::Result<()> {
    let (mismatches, shut) = check_gates(&bids.context, &bids.redis).await?;
    for Mismatch { listing, gate, postgres, .. } in mismatches {
        tracing::warn!(%listing, %gate, %postgres, "a gate disagrees with Postgres, and will be rebuilt");
        bids.seals.force(listing);
    }
    // In case their sealers have died. A gate that Redis has lost is left until a request needs it:
    // rebuilding all at once would put the listings in a rush behind every bid ever placed.
    for listing in shut {
        bids.seals.request(listing);
    }
    Ok(())
}

/// So that Redis does not fill up.
async fn remove_closed_gates(bids: Bids) -> anyhow::Result<()> {
    let closed = sqlx::query_scalar!(
        "SELECT listing_id FROM gates
         WHERE (SELECT closed_at IS NULL FROM listings WHERE id = listing_id) IS NOT TRUE",
    )
    .fetch_all(&bids.context.db)
    .await?;
    if closed.is_empty() {
        return Ok(());
    }
    // A seal begins with writes, which a full Redis refuses. Losing a gate is always safe.
    let mut link = bids.redis.link();
    if link.is_full(&bids.keys.probe()).await? {
        let gates: Vec<_> = closed.iter().map(|listing| bids.keys.gate(*listing)).collect();
        link.run::<()>(redis::pipe().unlink(gates)).await?;
    }
    for listing in closed {
        bids.seals.force(listing);
    }
    Ok(())
}

/// The open gates that disagree with Postgres. A gate that is missing or shut is none of them: it
/// admits nothing until it is rebuilt. Nor is one whose bids or merges are on their way.
pub async fn mismatches(context: &Context, redis: &Redis) -> anyhow::Result<Vec<Mismatch>> {
    ownership::check_redis(context, redis).await?;
    Ok(check_gates(context, redis).await?.0)
}

/// The mismatches, and the listings whose gates are shut.
async fn check_gates(
    context: &Context,
    redis: &Redis,
) -> anyhow::Result<(Vec<Mismatch>, Vec<ListingId>)> {
    let mut check = GateCheck {
        db: &context.db,
        keys: Keys::new(&context.settings.namespace),
        link: redis.link(),
        shut: Vec::new(),
    };
    check.link.connection().await?;
    let listings: Vec<ListingId> =
        sqlx::query_scalar!("SELECT listing_id FROM gates").fetch_all(check.db).await?;
    let mut suspects = check.compare(&listings).await?;
    if !suspects.is_empty() {
        let in_flight = check.listings_in_outboxes().await?;
        suspects.retain(|suspect| !in_flight.contains(&suspect.listing));
    }
    check.excuse_if_full(&mut suspects).await?;
    if !suspects.is_empty() {
        sleep(RECHECK_AFTER).await;
        let again = check
            .compare(&suspects.iter().map(|suspect| suspect.listing).collect::<Vec<_>>())
            .await?;
        suspects.retain(|suspect| again.contains(suspect));
    }
    check.excuse_if_full(&mut suspects).await?;
    Ok((suspects, check.shut))
}

struct GateCheck<'a> {
    db: &'a PgPool,
    keys: Keys,
    link: Link,
    shut: Vec<ListingId>,
}

impl GateCheck<'_> {
    async fn compare(&mut self, listings: &[ListingId]) -> anyhow::Result<Vec<Mismatch>> {
        let mut mismatches = Vec::new();
        for listings in listings.chunks(LISTINGS_AT_ONCE) {
            let rows = sqlx::query!(
                "SELECT id, currency, raised FROM listings WHERE id = ANY($1) AND closed_at IS NULL
                 AND NOT EXISTS (SELECT FROM restock_orders WHERE listing_id = id)",
                listings as _,
            )
            .fetch_all(self.db)
            .await?;
            let ids: Vec<_> = rows.iter().map(|row| row.id).collect();
            let connection = self.link.connection().await?;
            let totals = self.keys.read_totals(connection, &ids).await?;
            for (row, totals) in rows.into_iter().zip(totals) {
                let (listing, currency, raised) = (row.id, row.currency, row.raised);
                match totals {
                    None => {}
                    Some(totals) if totals.seal.is_some() => self.shut.push(listing),
                    Some(totals) if totals.process != connection.process => {}
                    Some(totals) if (totals.accepted, totals.pending) == (raised, 0) => {}
                    Some(totals) => {
                        let gate = currency.money(totals.accepted.saturating_add(totals.pending));
                        mismatches.push(Mismatch {
                            listing,
                            gate,
                            postgres: currency.money(raised),
                            totals,
                        });
                    }
                }
            }
        }
        Ok(mismatches)
    }

    /// A full Redis takes no merges, although their groups leave the outbox. So its gates are behind
    /// until it has room again, and are not wrong.
    async fn excuse_if_full(&mut self, suspects: &mut Vec<Mismatch>) -> anyhow::Result<()> {
        if !suspects.is_empty() && self.link.is_full(&self.keys.probe()).await? {
            suspects.clear();
        }
        Ok(())
    }

    async fn listings_in_outboxes(&mut self) -> anyhow::Result<HashSet<ListingId>> {
        let groups = self.keys.read_outboxes(&mut self.link).await?;
        Ok(groups.into_iter().flat_map(|group| group.bids).map(|bid| bid.id.listing).collect())
    }
}
