//! Remembers which bids each order's idempotency key was first sent with.
//!
//! This only tells a caller that it has reused a key. That no bid is made twice rests on the bids' ids.

use futures_util::FutureExt;
use sqlx::PgPool;

use crate::{
    infra::{Batcher, Tasks},
    web::{Code, KeyClaim, Problem},
};

pub struct OrderKeys {
    store: Batcher<KeyClaim, bool>,
    remove: Batcher<KeyClaim, ()>,
}

impl OrderKeys {
    pub fn spawn(tasks: &Tasks, db: &PgPool) -> Self {
        Self {
            store: Batcher::spawn(tasks, "store order keys", db.clone(), |db, claims| {
                store(db, claims).boxed()
            }),
            remove: Batcher::spawn(tasks, "remove order keys", db.clone(), |db, claims| {
                remove(db, claims).boxed()
            }),
        }
    }

    pub async fn claim(&self, claim: KeyClaim) -> Result<(), Problem> {
        if self.store.get(claim).await? { Ok(()) } else { Err(Code::IdempotencyKeyReused.into()) }
    }

    /// For an order that made no bid.
    pub async fn release(&self, claim: KeyClaim) -> Result<(), Problem> {
        Ok(self.remove.get(claim).await?)
    }
}

async fn store(db: &PgPool, claims: Vec<KeyClaim>) -> anyhow::Result<Vec<bool>> {
    let standing = KeyClaim::store_all(db, &claims).await?;
    Ok(claims.iter().map(|claim| standing.contains(claim)).collect())
}

async fn remove(db: &PgPool, claims: Vec<KeyClaim>) -> anyhow::Result<Vec<()>> {
    KeyClaim::remove_all(db, &claims).await?;
    Ok(vec![(); claims.len()])
}
