use std::{hash::Hash, time::Duration};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

/// Streams that are woken together. They share their threads with bids, which must not queue up
/// behind thousands of them.
const WAVE: usize = 256;
const BETWEEN_WAVES: Duration = Duration::from_millis(3);

/// A topic's latest message.
#[derive(Clone)]
pub struct Latest {
    /// Counts messages, so that a stream can tell that it has skipped one.
    pub number: u64,
    /// When the reader began to read it from Postgres.
    pub read_at: Instant,
    /// `None` tells each stream to read a snapshot for itself.
    pub message: Option<Bytes>,
}

/// The listings, or the parties, that this node has streams of. Each has a channel for each wave.
pub struct Topics<K>(Mutex<HashMap<K, Vec<watch::Sender<Latest>>>>);

impl<K> Default for Topics<K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Copy + Eq + Hash> Topics<K> {
    pub fn subscribe(&self, key: K) -> watch::Receiver<Latest> {
        let mut topics = self.0.lock();
        let channels = topics.entry(key).or_default();
        if let Some(channel) = channels.iter().find(|channel| channel.receiver_count() < WAVE) {
            return channel.subscribe();
        }
        let nothing_yet = Latest { number: 0, read_at: Instant::now(), message: None };
        channels.push_mut(watch::Sender::new(nothing_yet)).subscribe()
    }

    pub fn watched(&self) -> HashSet<K> {
        self.0.lock().keys().copied().collect()
    }

    /// Forgets the topics whose streams have all ended. Returns how many are left.
    pub fn tidy(&self) -> usize {
        let mut topics = self.0.lock();
        topics.retain(|_, channels| {
            channels.retain(|channel| !channel.is_closed());
            !channels.is_empty()
        });
        topics.len()
    }

    /// Adds to `woken`, the streams that this round has woken, and pauses after each wave of them.
    pub async fn publish(
        &self,
        key: K,
        message: Option<Bytes>,
        read_at: Instant,
        woken: &mut usize,
    ) {
        let channels = self.0.lock().get(&key).cloned().unwrap_or_default();
        for channel in channels {
            let message = message.clone();
            channel.send_modify(|latest| {
                *latest = Latest { number: latest.number + 1, read_at, message }
            });
            let waves = *woken / WAVE;
            *woken += channel.receiver_count();
            if *woken / WAVE > waves {
                sleep(BETWEEN_WAVES).await;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_stream_of_a_crowded_topic_gets_its_message_and_the_last_to_leave_ends_it() {
        let topics = Topics::default();
        let mut streams: Vec<_> = (0..WAVE * 2 + 1).map(|_| topics.subscribe('a')).collect();
        let (other, message, mut woken) = (topics.subscribe('b'), Bytes::from("a message"), 0);

        topics.publish('a', Some(message.clone()), Instant::now(), &mut woken).await;
        assert_eq!(woken, streams.len());
        assert!(streams.iter().all(|stream| stream.borrow().message.as_ref() == Some(&message)));
        assert_eq!(other.borrow().number, 0);

        streams.truncate(1);
        assert_eq!(topics.tidy(), 2);
        streams.clear();
        assert_eq!(topics.tidy(), 1);
    }
}
