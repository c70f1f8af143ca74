//! How a waiting request hears of its bid's outcome, whichever node settled it.
//!
//! An announcement can be lost. The request then stops waiting after a while and looks the bid up.

use std::time::Duration;

use foldhash::HashMap;
use futures_util::StreamExt;
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};

use super::{
    Bid, Bids, RETRY_PAUSE,
    group::{GroupId, encode_into},
};
use crate::infra::Outage;

const PING_EVERY: Duration = Duration::from_secs(2);

/// The outcomes of some or all of a group's bids.
#[derive(Deserialize)]
pub struct Announcement {
    pub group: GroupId,
    pub bids: Vec<Bid>,
}

impl Announcement {
    pub fn encode(group: GroupId, bids: &[Bid]) -> Vec<u8> {
        encode_into(Vec::new(), &(group, bids))
    }
}

#[derive(Default)]
pub struct Announcements {
    expected: Mutex<HashMap<GroupId, mpsc::UnboundedSender<Vec<Bid>>>>,
}

impl Announcements {
    /// Call it before publishing the group: its outcome can overtake its confirm.
    pub fn expect(&self, group: GroupId) -> Expectation<'_> {
        let (sender, outcomes) = mpsc::unbounded_channel();
        self.expected.lock().insert(group, sender);
        Expectation { announcements: self, group, outcomes }
    }

    pub fn deliver(&self, announcement: Announcement) {
        if let Some(sender) = self.expected.lock().get(&announcement.group) {
            let _ = sender.send(announcement.bids);
        }
    }
}

pub struct Expectation<'a> {
    announcements: &'a Announcements,
    group: GroupId,
    pub outcomes: mpsc::UnboundedReceiver<Vec<Bid>>,
}

impl Drop for Expectation<'_> {
    fn drop(&mut self) {
        self.announcements.expected.lock().remove(&self.group);
    }
}

/// Passes on what other nodes announce to this one.
pub async fn listen(bids: Bids) {
    let mut outage = Outage::new("announcements");
    loop {
        let ended = subscribe(&bids, &mut outage).await;
        outage.note(&ended);
        sleep(RETRY_PAUSE).await;
    }
}

async fn subscribe(bids: &Bids, outage: &mut Outage) -> anyhow::Result<()> {
    let (subscription, primary_moved) =
        bids.redis.subscribe(&bids.keys.announcements(bids.ownership.node)).await?;
    outage.note(&Ok(()));
    let (mut sink, messages) = subscription.split();
    let delivering = messages.for_each(async |message| {
        if let Ok(announcement) = postcard::from_bytes(message.get_payload_bytes()) {
            bids.announcements.deliver(announcement);
        }
    });
    // A subscriber sends nothing, so it would never notice a connection that has silently died.
    let pinging = async {
        while let Ok(Ok(())) = timeout(PING_EVERY, sink.ping::<()>()).await {
            sleep(PING_EVERY).await;
        }
    };
    tokio::select! {
        () = delivering => anyhow::bail!("Redis ended the subscription"),
        () = pinging => anyhow::bail!("Redis does not answer"),
        () = primary_moved => Ok(()),
    }
}
