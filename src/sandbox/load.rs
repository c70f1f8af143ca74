//! The load generator of the demo and the benchmark: keep-alive HTTP/1.1 on one thread.
//!
//! It shares the machine with what it measures, so it spends one write and one read on a request
//! and allocates nothing. It reads only answers that state their length.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::try_join_all;
use hdrhistogram::Histogram;
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use uuid::Uuid;

const MAX_HEADERS: usize = 24;

/// Works through `jobs` on `connections` connections, spread evenly over `nodes`. Each
/// connection takes its next job when it has finished the last. The first error ends them all.
pub async fn drive<Job>(
    nodes: &[SocketAddr],
    connections: usize,
    jobs: impl IntoIterator<Item = Job>,
    work: impl AsyncFn(&mut Connection, Job) -> Result<()>,
) -> Result<()> {
    let jobs = RefCell::new(jobs.into_iter());
    let next_job = || jobs.borrow_mut().next();
    let clients = nodes.iter().cycle().take(connections).map(async |node| {
        let mut connection = Connection::open(*node).await?;
        while let Some(job) = next_job() {
            work(&mut connection, job).await?;
        }
        anyhow::Ok(())
    });
    try_join_all(clients).await?;
    Ok(())
}

pub struct Connection {
    node: SocketAddr,
    stream: TcpStream,
    /// Holds the request, then its answer.
    buffer: Vec<u8>,
}

impl Connection {
    pub async fn open(node: SocketAddr) -> Result<Self> {
        let stream =
            TcpStream::connect(node).await.with_context(|| format!("cannot connect to {node}"))?;
        stream.set_nodelay(true)?;
        Ok(Self { node, stream, buffer: Vec::with_capacity(4096) })
    }

    pub fn node(&self) -> SocketAddr {
        self.node
    }

    /// Sends one request under a new idempotency key, and reads its answer.
    pub async fn send(
        &mut self,
        method: &str,
        path: &str,
        bearer: &str,
        body: &str,
    ) -> Result<Answer<'_>> {
        let key = Uuid::from_u128(rand::random());
        self.send_with(method, path, bearer, format_args!("idempotency-key: {key}\r\n"), body).await
    }

    /// Sends more `headers`, each a line that ends in `\r\n`, and no key but what they hold.
    pub async fn send_with(
        &mut self,
        method: &str,
        path: &str,
        bearer: &str,
        headers: impl Display,
        body: &str,
    ) -> Result<Answer<'_>> {
        self.buffer.clear();
        write!(
            self.buffer,
            "{method} {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {bearer}\r\n\
             {headers}content-type: application/json\r\n\
             content-length: {}\r\n\r\n{body}",
            body.len(),
        )?;
        let sent = Instant::now();
        self.stream.write_all(&self.buffer).await?;

        self.buffer.clear();
        let head = loop {
            self.read_more().await?;
            if let Some(head) = ResponseHead::parse(&self.buffer)? {
                break head;
            }
        };
        while self.buffer.len() < head.length + head.body_length {
            self.read_more().await?;
        }
        Ok(Answer { status: head.status, body: &self.buffer[head.length..], took: sent.elapsed() })
    }

    /// A `POST` that has to succeed.
    pub async fn post(&mut self, path: &str, bearer: &str, body: Value) -> Result<Value> {
        let answer = self.send("POST", path, bearer, &body.to_string()).await?;
        answer.json().with_context(|| format!("POST {path}"))
    }

    /// A `GET` that has to succeed.
    pub async fn get(&mut self, path: &str, bearer: &str) -> Result<Value> {
        let answer = self.send("GET", path, bearer, "").await?;
        answer.json().with_context(|| format!("GET {path}"))
    }

    async fn read_more(&mut self) -> Result<()> {
        let read = self.stream.read_buf(&mut self.buffer).await?;
        ensure!(read > 0, "{} closed the connection", self.node);
        Ok(())
    }
}

struct ResponseHead {
    status: u16,
    length: usize,
    body_length: usize,
}

impl ResponseHead {
    /// `None` until the blank line has arrived.
    fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        let httparse::Status::Complete(length) = response.parse(bytes)? else {
            return Ok(None);
        };
        let stated = response
            .headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case("content-length"))
            .context("the answer does not state its length")?;
        Ok(Some(Self {
            status: response.code.context("the answer has no status")?,
            length,
            body_length: str::from_utf8(stated.value)?.parse()?,
        }))
    }
}

pub struct Answer<'a> {
    pub status: u16,
    pub body: &'a [u8],
    pub took: Duration,
}

impl Answer<'_> {
    pub fn succeeded(&self) -> bool {
        self.status < 300
    }

    /// The resource, or an error that quotes the refusal.
    pub fn json(&self) -> Result<Value> {
        if !self.succeeded() {
            bail!("{} {}", self.status, String::from_utf8_lossy(self.body));
        }
        Ok(serde_json::from_slice(self.body)?)
    }

    fn problem_code(&self) -> &str {
        #[derive(Deserialize)]
        struct Problem<'a> {
            code: &'a str,
        }
        serde_json::from_slice(self.body).map_or("no problem document", |Problem { code }| code)
    }
}

/// How requests were answered, and how quickly.
pub struct AnswerStats {
    pub succeeded: u64,
    /// By the problem's `code`.
    pub refused: BTreeMap<String, u64>,
    microseconds: Histogram<u64>,
}

impl Default for AnswerStats {
    fn default() -> Self {
        Self {
            succeeded: 0,
            refused: BTreeMap::new(),
            microseconds: Histogram::new_with_max(3_600_000_000, 3).expect("the bounds are valid"),
        }
    }
}

impl AnswerStats {
    pub fn record(&mut self, answer: &Answer) {
        self.microseconds.saturating_record(answer.took.as_micros() as u64);
        if answer.succeeded() {
            self.succeeded += 1;
            return;
        }
        let code = answer.problem_code();
        match self.refused.get_mut(code) {
            Some(count) => *count += 1,
            None => drop(self.refused.insert(code.to_owned(), 1)),
        }
    }

    pub fn answered(&self) -> u64 {
        self.microseconds.len()
    }

    /// The latency that this share of the answers stayed within: 0.5 is the median.
    pub fn milliseconds(&self, quantile: f64) -> f64 {
        self.microseconds.value_at_quantile(quantile) as f64 / 1000.0
    }
}

/// A text field of a resource, such as its `id`.
pub fn text(resource: &Value, field: &str) -> Result<String> {
    let value = resource[field].as_str();
    Ok(value.with_context(|| format!("no `{field}` in {resource}"))?.to_owned())
}
