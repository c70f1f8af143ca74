//! A semaphore for each key, kept only while somebody holds it or waits for it.

use std::{hash::Hash, sync::Arc};

use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A key's semaphore, and how many hold a permit of it or wait for one.
type Queue = (Arc<Semaphore>, usize);

/// Cheap to clone.
#[derive(Clone)]
pub struct KeyedSemaphore<K> {
    permits: usize,
    queues: Arc<Mutex<HashMap<K, Queue>>>,
}

/// A place in one key's queue. Dropping it leaves the queue, and frees its permit if it has one.
pub struct Place<K: Eq + Hash> {
    /// How many held a permit or waited for one when this place was taken.
    pub ahead: usize,
    key: K,
    owner: KeyedSemaphore<K>,
    semaphore: Arc<Semaphore>,
    permit: Option<OwnedSemaphorePermit>,
}

impl<K: Clone + Eq + Hash> KeyedSemaphore<K> {
    /// With this many permits for each key.
    pub fn new(permits: usize) -> Self {
        Self { permits, queues: Arc::default() }
    }

    pub fn join(&self, key: K) -> Place<K> {
        let mut queues = self.queues.lock();
        let (semaphore, length) =
            queues.entry(key.clone()).or_insert_with(|| (Semaphore::new(self.permits).into(), 0));
        *length += 1;
        let (ahead, semaphore) = (*length - 1, semaphore.clone());
        Place { ahead, key, owner: self.clone(), semaphore, permit: None }
    }
}

impl<K: Eq + Hash> Place<K> {
    /// Waits for a permit. They are given in the order of asking.
    pub async fn acquire(mut self) -> Self {
        // Fails only for a semaphore that was closed, and these never are.
        self.permit = self.semaphore.clone().acquire_owned().await.ok();
        self
    }
}

impl<K: Eq + Hash> Drop for Place<K> {
    fn drop(&mut self) {
        let mut queues = self.owner.queues.lock();
        match queues.get_mut(&self.key) {
            Some((_, length @ 2..)) => *length -= 1,
            _ => drop(queues.remove(&self.key)),
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn a_key_waits_only_for_its_own_permits_and_is_forgotten_when_its_queue_is_empty() {
        let semaphore = KeyedSemaphore::new(2);
        let at_once = |key| semaphore.join(key).acquire().now_or_never();
        let [first, second, third, other] = ['a', 'a', 'a', 'b'].map(at_once);
        assert_eq!(
            [&first, &second, &third, &other].map(Option::is_some),
            [true, true, false, true]
        );
        assert_eq!(semaphore.join('a').ahead, 2);

        drop(first);
        assert!(at_once('a').is_some());
        drop((second, other));
        assert!(semaphore.queues.lock().is_empty());
    }
}
