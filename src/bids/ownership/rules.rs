//! Decides from the other nodes' heartbeats whose a server is, without any I/O.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::registry::DatabaseId;

/// How long a node listens before it believes a silence, or that a heartbeat is foreign. After
/// Postgres has restarted, our own nodes name its old id for a moment.
const LISTEN_FOR: Duration = Duration::from_secs(4);

/// What each node that uses a server broadcasts on it. Other releases read it, so only append to it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Heartbeat {
    pub database: DatabaseId,
    /// When this installation began to use the server, in microseconds since 1970. Each node takes
    /// it over from those before it.
    pub owner_since: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Undecided,
    /// No node uses the server.
    Unused,
    Ours,
    /// Nodes of another database use it, and were there first.
    Foreign,
}

/// What one node has heard on one server.
pub struct Listener {
    pub owner_since: Option<i64>,
    /// From when on the server counts as unused, if nothing is heard.
    unused_at: Instant,
    /// The first and the latest heartbeat of an earlier installation.
    foreign: Option<(Instant, Instant)>,
}

impl Listener {
    pub fn new(now: Instant) -> Self {
        Self { owner_since: None, unused_at: now, foreign: None }
    }

    /// Call it for each new connection.
    pub fn connected(&mut self, are_others_connected: bool, now: Instant) {
        self.unused_at = if are_others_connected { now + LISTEN_FOR } else { now };
        self.foreign = None;
    }

    pub fn hear(&mut self, heartbeat: Heartbeat, own: DatabaseId, now: Instant) {
        if self.owner_since.is_some_and(|since| since <= heartbeat.owner_since) {
            // One of our own nodes, or a later installation, which will give way.
        } else if heartbeat.database == own {
            (self.owner_since, self.foreign) = (Some(heartbeat.owner_since), None);
        } else {
            let unbroken = self.foreign.filter(|(_, latest)| now < *latest + LISTEN_FOR);
            self.foreign = Some((unbroken.map_or(now, |(first, _)| first), now));
            self.unused_at = now + LISTEN_FOR;
        }
    }

    pub fn verdict(&self, now: Instant) -> Verdict {
        if self.foreign.is_some_and(|(first, latest)| latest >= first + LISTEN_FOR) {
            Verdict::Foreign
        } else if self.owner_since.is_some() {
            Verdict::Ours
        } else if now >= self.unused_at {
            Verdict::Unused
        } else {
            Verdict::Undecided
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Verdict::*, *};

    #[test]
    fn the_earlier_installation_keeps_a_server() {
        let [own, other] = [1, 2].map(|oid| DatabaseId { server_started_at: 0, oid });
        // Since when this node has owned the server; one heartbeat for each second; the verdict.
        for (case, owner_since, heard, verdict) in [
            ("a second node", None, vec![(own, 5)], Ours),
            ("a copy", None, vec![(other, 5); 5], Foreign),
            ("too early to say", None, vec![(other, 5); 4], Undecided),
            ("Postgres has just restarted", None, vec![(other, 5), (other, 5), (own, 5)], Ours),
            ("one node has missed the restart", None, [(other, 5), (own, 5)].repeat(9), Ours),
            ("a later installation", Some(5), vec![(other, 6); 9], Ours),
            ("an earlier installation", Some(5), vec![(other, 4); 5], Foreign),
        ] {
            let mut now = Instant::now();
            let mut listener = Listener { owner_since, ..Listener::new(now) };
            listener.connected(true, now);
            for (database, owner_since) in heard {
                now += Duration::from_secs(1);
                listener.hear(Heartbeat { database, owner_since }, own, now);
            }
            assert_eq!(listener.verdict(now), verdict, "{case}");
        }
    }

    #[test]
    fn a_server_is_unused_at_once_without_connections_and_later_with_silent_ones() {
        let now = Instant::now();
        let mut listener = Listener::new(now);
        listener.connected(false, now);
        assert_eq!(listener.verdict(now), Unused);
        listener.connected(true, now);
        assert_eq!([now, now + LISTEN_FOR].map(|at| listener.verdict(at)), [Undecided, Unused]);
    }
}
