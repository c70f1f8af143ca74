//! Lets transactions wait for a contended lock in memory, so that they do not use up the pool.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::Duration,
};

use sqlx::{PgConnection, PgPool, Postgres, Transaction};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::timeout,
};

use super::{KeyedSemaphore, Place};

/// One has the lock, and the next is ready to take it.
const FOR_EACH_LOCK: usize = 2;
/// Half of a request's time limit. Postgres may add its own `lock_timeout`.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Belongs to one pool. See [`Context::begin_queued`](super::Context::begin_queued).
#[derive(Clone)]
pub(super) struct LockQueue {
    by_lock: KeyedSemaphore<String>,
    in_all: Arc<Semaphore>,
}

/// Use it as a `Transaction`. The next in the queue begins when it commits or is dropped.
pub struct QueuedTransaction {
    tx: Transaction<'static, Postgres>,
    _permits: (Place<String>, OwnedSemaphorePermit),
}

impl LockQueue {
    pub fn new(pool_size: u32) -> Self {
        // Even in the smallest pool, one busy lock leaves room for the other locks.
        let in_all = (pool_size as usize / 2).max(FOR_EACH_LOCK + 1);
        Self { by_lock: KeyedSemaphore::new(FOR_EACH_LOCK), in_all: Semaphore::new(in_all).into() }
    }

    pub async fn begin(&self, pool: &PgPool, lock: String) -> sqlx::Result<QueuedTransaction> {
        let waiting = async {
            let place = self.by_lock.join(lock).acquire().await;
            Some((place, self.in_all.clone().acquire_owned().await.ok()?))
        };
        let permits = timeout(LONGEST_WAIT, waiting).await.ok().flatten();
        let _permits = permits.ok_or(sqlx::Error::PoolTimedOut)?;
        Ok(QueuedTransaction { tx: pool.begin().await?, _permits })
    }
}

impl QueuedTransaction {
    pub async fn commit(self) -> sqlx::Result<()> {
        self.tx.commit().await
    }

    pub async fn rollback(self) -> sqlx::Result<()> {
        self.tx.rollback().await
    }
}

impl Deref for QueuedTransaction {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.tx
    }
}

impl DerefMut for QueuedTransaction {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.tx
    }
}
