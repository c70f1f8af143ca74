//! Keeps requests with wrong API keys or session cookies from using up the pool. Anybody can send those.

use std::time::Duration;

use quick_cache::sync::Cache;
use tokio::{sync::Mutex, time::timeout};

const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// A lookup on a connection that has silently died must not keep the turn.
const LONGEST_LOOKUP: Duration = Duration::from_secs(10);
const REMEMBERED: usize = 10_000;

pub struct SecretLookups {
    /// The hashes of the secrets that were valid at their last lookup.
    known: Cache<Vec<u8>, ()>,
    turn: Mutex<()>,
}

impl SecretLookups {
    pub(super) fn new() -> Self {
        Self { known: Cache::new(REMEMBERED), turn: Mutex::default() }
    }

    /// Runs the `lookup` of a secret's `hash`. Secrets that are not known to be valid take turns.
    pub async fn run<T>(
        &self,
        hash: &[u8],
        lookup: impl Future<Output = sqlx::Result<Option<T>>>,
    ) -> sqlx::Result<Option<T>> {
        let mut turn = None;
        if !self.known.contains_key(hash) {
            let waited = timeout(LONGEST_WAIT, self.turn.lock()).await;
            turn = Some(waited.map_err(|_| sqlx::Error::PoolTimedOut)?);
        }
        // An earlier request may have had the same secret.
        let _turn = turn.filter(|_| !self.known.contains_key(hash));
        let found =
            timeout(LONGEST_LOOKUP, lookup).await.map_err(|_| sqlx::Error::PoolTimedOut)??;
        match found {
            Some(_) => self.known.insert(hash.to_vec(), ()),
            None => drop(self.known.remove(hash)),
        }
        Ok(found)
    }
}
