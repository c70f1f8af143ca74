//! Compares gates with Postgres, and has those sealed that are wrong or no longer needed.

use std::time::Duration;

use foldhash::HashSet;
use sqlx::PgPool;
use tokio::time::sleep;

use super::{
    Bids, Lane,
    gate::{Head, Keys},
    group::Group,
};
use crate::{
    ids::ListingId,
    infra::{
        Context, Tasks,
        redis::{Link, Redis},
    },
    money::{Currency, Minor, Money},
};

const AUDIT_EVERY: Duration = Duration::from_secs(5);
const RETIRE_EVERY: Duration = Duration::from_secs(1);
/// A merge that is on its way arrives well within this.
const SECOND_LOOK: Duration = Duration::from_secs(1);
const LISTINGS_AT_ONCE: usize = 1_000;

/// A gate that counts another amount as raised than Postgres does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub listing: ListingId,
    pub gate: Money,
    pub postgres: Money,
    head: Head,
}

pub(super) fn spawn(tasks: &Tasks, bids: &Bids) {
    tasks.every("audit", AUDIT_EVERY, bids, mend_gates);
    tasks.every("retire gates", RETIRE_EVERY, bids, retire_gates);
}

async fn mend_gates(bids: Bids) -> anyhow::Result<()> {
    let (mismatches, shut) = audit(&bids.context, &bids.redis).await?;
    for Mismatch { listing, gate, postgres, .. } in mismatches {
        tracing::warn!(%listing, %gate, %postgres, "a gate disagrees with Postgres, and will be rebuilt");
        bids.seals.insist(listing);
    }
    // In case their sealers have died. A gate that Redis has lost is left until a request needs it:
    // rebuilding all at once would put the listings in a rush behind every bid ever placed.
    for listing in shut {
        bids.seals.request(listing);
    }
    Ok(())
}

/// So that Redis does not fill up.
async fn retire_gates(bids: Bids) -> sqlx::Result<()> {
    let closed = sqlx::query_scalar(
        "SELECT listing_id FROM gates
         WHERE (SELECT closed_at IS NULL FROM listings WHERE id = listing_id) IS NOT TRUE",
    );
    for listing in closed.fetch_all(&bids.context.db).await? {
        bids.seals.insist(listing);
    }
    Ok(())
}

/// The open gates that disagree with Postgres. A gate that is missing or shut is none of them: it
/// admits nothing until it is rebuilt. Nor is one whose bids are on their way.
pub async fn mismatches(context: &Context, redis: &Redis) -> anyhow::Result<Vec<Mismatch>> {
    Ok(audit(context, redis).await?.0)
}

/// The mismatches, and the listings whose gates are shut.
async fn audit(
    context: &Context,
    redis: &Redis,
) -> anyhow::Result<(Vec<Mismatch>, Vec<ListingId>)> {
    let mut look = Look {
        db: &context.db,
        keys: Keys::new(&context.settings.namespace),
        link: redis.link(),
        shut: Vec::new(),
    };
    look.link.connection().await?;
    let listings: Vec<ListingId> =
        sqlx::query_scalar("SELECT listing_id FROM gates").fetch_all(look.db).await?;
    let mut suspects = look.compare(&listings).await?;
    if !suspects.is_empty() {
        let in_flight = look.listings_in_outboxes().await?;
        suspects.retain(|suspect| !in_flight.contains(&suspect.listing));
    }
    if !suspects.is_empty() {
        sleep(SECOND_LOOK).await;
        let again = look
            .compare(&suspects.iter().map(|suspect| suspect.listing).collect::<Vec<_>>())
            .await?;
        suspects.retain(|suspect| again.contains(suspect));
    }
    Ok((suspects, look.shut))
}

struct Look<'a> {
    db: &'a PgPool,
    keys: Keys,
    link: Link,
    shut: Vec<ListingId>,
}

impl Look<'_> {
    async fn compare(&mut self, listings: &[ListingId]) -> anyhow::Result<Vec<Mismatch>> {
        let mut mismatches = Vec::new();
        for listings in listings.chunks(LISTINGS_AT_ONCE) {
            let rows: Vec<(ListingId, Currency, Minor)> = sqlx::query_as(
                "SELECT id, currency, raised FROM listings WHERE id = ANY($1) AND closed_at IS NULL
                 AND NOT EXISTS (SELECT FROM restock_orders WHERE listing_id = id)",
            )
            .bind(listings)
            .fetch_all(self.db)
            .await?;
            let ids: Vec<_> = rows.iter().map(|row| row.0).collect();
            let connection = self.link.connection().await?;
            let heads = self.keys.read_any_heads(connection, &ids).await?;
            for ((listing, currency, raised), head) in rows.into_iter().zip(heads) {
                match head {
                    None => {}
                    Some(head) if head.seal.is_some() => self.shut.push(listing),
                    Some(head) if head.process != connection.process => {}
                    Some(head) if (head.accepted, head.pending) == (raised, 0) => {}
                    Some(head) => {
                        let gate = currency.money(head.accepted.saturating_add(head.pending));
                        mismatches.push(Mismatch {
                            listing,
                            gate,
                            postgres: currency.money(raised),
                            head,
                        });
                    }
                }
            }
        }
        Ok(mismatches)
    }

    async fn listings_in_outboxes(&mut self) -> anyhow::Result<HashSet<ListingId>> {
        let mut listings = HashSet::default();
        for lane in Lane::all() {
            let (messages,): (Vec<Vec<u8>>,) =
                self.link.run(redis::pipe().hvals(self.keys.outbox(lane))).await?;
            let groups = messages.iter().filter_map(|message| Group::decode(message).ok());
            listings.extend(groups.flat_map(|group| group.bids).map(|bid| bid.id.listing));
        }
        Ok(listings)
    }
}
