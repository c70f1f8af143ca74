//! Clients that watch a listing's stream, and count its updates.

use std::{cell::Cell, rc::Rc};

use anyhow::{Result, ensure};
use fullbook::ids::ListingId;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    task::JoinSet,
};

use crate::measure::RunningDesign;

const EVENT: &[u8] = b"data:";

pub struct Streams {
    readers: JoinSet<()>,
    updates: Vec<Rc<Cell<u64>>>,
}

impl Streams {
    /// Each is another investor's. Returns when all have had their first event.
    pub async fn open(running: &RunningDesign, count: usize) -> Result<Self> {
        let listing = ListingId::from_number(running.bidders.listings[0].0);
        let mut streams = Self { readers: JoinSet::new(), updates: Vec::new() };
        for bearer in running.bidders.bearers.iter().take(count) {
            let mut stream = TcpStream::connect(running.nodes[0].address).await?;
            let request = format!(
                "GET /v1/listings/{listing}/stream HTTP/1.1\r\nhost: localhost\r\n\
                 authorization: Bearer {bearer}\r\n\r\n"
            );
            stream.write_all(request.as_bytes()).await?;
            let mut status = [0; 12];
            stream.read_exact(&mut status).await?;
            ensure!(status.ends_with(b"200"), "a stream got {}", status.escape_ascii());
            while read_events(&mut stream).await? == 0 {}

            let updates = Rc::new(Cell::new(0));
            streams.updates.push(updates.clone());
            streams.readers.spawn_local(async move {
                while let Ok(events) = read_events(&mut stream).await {
                    updates.update(|before| before + events);
                }
            });
        }
        Ok(streams)
    }

    /// Returns the fewest updates that any stream had.
    pub fn close(mut self) -> Result<u64> {
        ensure!(self.readers.try_join_next().is_none(), "a stream ended during the rush");
        Ok(self.updates.iter().map(|updates| updates.get()).min().unwrap_or(0))
    }
}

async fn read_events(stream: &mut TcpStream) -> Result<u64> {
    let mut buffer = [0; 2048];
    let read = stream.read(&mut buffer).await?;
    ensure!(read > 0, "the stream has ended");
    Ok(buffer[..read].windows(EVENT.len()).filter(|bytes| *bytes == EVENT).count() as u64)
}
