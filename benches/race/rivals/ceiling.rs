//! *Ceiling*: whatever bids are waiting go straight into Postgres as one statement, with no Redis
//! and no broker. It answers after the commit.

use anyhow::Result;
use tokio::sync::{mpsc, oneshot};

use super::{Bid, Options, Outcome, store};

const BATCH: usize = 1000;

type Waiting = (Bid, oneshot::Sender<Outcome>);

#[derive(Clone)]
pub struct Ceiling(mpsc::Sender<Waiting>);

impl Ceiling {
    pub fn new() -> (Self, mpsc::Receiver<Waiting>) {
        let (sender, receiver) = mpsc::channel(BATCH);
        (Self(sender), receiver)
    }

    pub async fn place(&self, bid: Bid) -> Result<Outcome> {
        let (answer, outcome) = oneshot::channel();
        self.0.send((bid, answer)).await?;
        Ok(outcome.await?)
    }
}

pub async fn write(options: &Options, mut waiting: mpsc::Receiver<Waiting>) -> Result<()> {
    let mut postgres = store::connect(options).await?;
    let mut group = Vec::new();
    while waiting.recv_many(&mut group, BATCH).await > 0 {
        let (bids, answers): (Vec<_>, Vec<_>) = group.drain(..).unzip();
        let outcomes = store::write_many(&mut postgres, &bids).await?;
        for (answer, outcome) in answers.into_iter().zip(outcomes) {
            // A client that has gone needs no answer.
            let _ = answer.send(outcome);
        }
    }
    Ok(())
}
