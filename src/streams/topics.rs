use std::hash::Hash;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};

/// A topic's latest message.
#[derive(Clone)]
pub struct News {
    /// Counts messages, so that a stream can tell that it has skipped one.
    pub number: u64,
    /// When the reader began to read it from Postgres.
    pub read_at: Instant,
    /// `None` tells each stream to read a snapshot for itself.
    pub message: Option<Bytes>,
}

/// The listings, or the parties, that this node has streams of.
pub struct Topics<K>(Mutex<HashMap<K, watch::Sender<News>>>);

impl<K> Default for Topics<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Copy + Eq + Hash> Topics<K> {
    pub fn subscribe(&self, key: K) -> watch::Receiver<News> {
        let new = || watch::Sender::new(News { number: 0, read_at: Instant::now(), message: None });
        self.0.lock().entry(key).or_insert_with(new).subscribe()
    }

    pub fn watched(&self) -> HashSet<K> {
        self.0.lock().keys().copied().collect()
    }

    /// Forgets the topics whose streams have all ended. Returns how many are left.
    pub fn tidy(&self) -> usize {
        let mut topics = self.0.lock();
        topics.retain(|_, topic| !topic.is_closed());
        topics.len()
    }

    /// Returns how many streams it woke.
    pub fn publish(&self, key: K, message: Option<Bytes>, read_at: Instant) -> usize {
        let Some(topic) = self.0.lock().get(&key).cloned() else { return 0 };
        topic.send_modify(|news| *news = News { number: news.number + 1, read_at, message });
        topic.receiver_count()
    }
}
