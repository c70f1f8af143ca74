//! What ties a node and its groups to one database.

use std::time::Duration;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, PgExecutor, PgPool};
use tokio::time::{Instant, sleep_until};

use crate::bids::group::{Generation, Group, NodeId};

pub const REGISTER_EVERY: Duration = Duration::from_secs(1);

/// Tells a running database from every other, also from a copy of its files. It is no stored value,
/// and it changes when Postgres restarts or fails over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DatabaseId {
    pub server_started_at: i64,
    pub oid: i64,
}

pub async fn database_id(db: &PgPool) -> sqlx::Result<DatabaseId> {
    sqlx::query_as!(
        DatabaseId,
        r#"SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1e6)::bigint AS "server_started_at!",
             oid::bigint AS "oid!"
         FROM pg_database WHERE datname = current_database()"#,
    )
    .fetch_one(db)
    .await
}

/// From now on this database takes the node's groups of this generation and earlier ones.
pub async fn register(db: &PgPool, node: NodeId, generation: Generation) -> sqlx::Result<()> {
    sqlx::query!(
        "INSERT INTO nodes (id, generation) VALUES ($1, $2)
         ON CONFLICT (id) DO UPDATE SET generation = greatest(nodes.generation, $2), seen_at = now()",
        node.0.cast_signed(),
        generation,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// Makes this database take a group, on an operator's word.
pub async fn adopt(db: &PgPool, group: &Group) -> sqlx::Result<()> {
    match group.id.generation() {
        Some(generation) => register(db, group.origin, generation).await,
        None => Ok(()),
    }
}

async fn generation_of(db: impl PgExecutor<'_>, node: NodeId) -> sqlx::Result<Option<Generation>> {
    sqlx::query_scalar!("SELECT generation FROM nodes WHERE id = $1", node.0.cast_signed())
        .fetch_optional(db)
        .await
}

/// Tells whether groups were made by nodes of one database. It asks Postgres once for each node and
/// generation, which is once a second.
#[derive(Default)]
pub struct GroupCheck {
    known: HashMap<NodeId, Option<Generation>>,
    /// Until when each node that was found behind may still register again.
    grace: HashMap<NodeId, Instant>,
}

impl GroupCheck {
    /// A group without a generation counts as our own.
    pub async fn is_own(&mut self, db: &mut PgConnection, group: &Group) -> sqlx::Result<bool> {
        let (node, generation) = (group.origin, group.id.generation());
        let known = self.known.entry(node).or_default();
        if *known < generation {
            *known = generation_of(&mut *db, node).await?;
        }
        if *known < generation {
            // A failover may have lost a running node's last write. The node will repeat it.
            let grace =
                self.grace.entry(node).or_insert_with(|| Instant::now() + REGISTER_EVERY * 2);
            sleep_until(*grace).await;
            *known = generation_of(db, node).await?;
        }
        Ok(*known >= generation)
    }
}
