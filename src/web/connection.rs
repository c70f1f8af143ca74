//! Reads from a client only as fast as its requests are answered.
//!
//! actix would read 128 KiB ahead and parse it all. From a client that pipelines requests and reads
//! no answers, that is thousands of requests and 19 MB for each connection.

use std::{
    cell::Cell,
    io::{self, IoSlice},
    pin::Pin,
    rc::Rc,
    task::{Context, Poll, Waker, ready},
};

use actix_web::{
    HttpMessage,
    body::{BodySize, BoxBody, MessageBody},
    dev::{Payload, ServiceRequest},
};
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
};

/// The most that is read before actix has parsed what it has. A usual request fits whole.
const READ_AHEAD: usize = 2_048;

pub(super) struct Connection {
    stream: TcpStream,
    /// How much may still be read without asking `demand`.
    allowance: usize,
    pub demand: Rc<Demand>,
}

/// Whether a connection needs more input. Its socket and its current request share this.
#[derive(Default)]
pub(super) struct Demand {
    is_answering: Cell<bool>,
    awaits_body: Cell<bool>,
    is_write_blocked: Cell<bool>,
    paused_reader: Cell<Option<Waker>>,
}

impl Demand {
    fn wants_input(&self) -> bool {
        self.awaits_body.get() || !(self.is_answering.get() || self.is_write_blocked.get())
    }

    fn set(&self, flag: &Cell<bool>, value: bool) {
        flag.set(value);
        if self.wants_input()
            && let Some(reader) = self.paused_reader.take()
        {
            reader.wake();
        }
    }
}

impl Connection {
    pub fn new(stream: TcpStream) -> Self {
        Self { stream, allowance: READ_AHEAD, demand: Rc::default() }
    }

    fn note_write<T>(&self, written: Poll<T>) -> Poll<T> {
        self.demand.set(&self.demand.is_write_blocked, written.is_pending());
        written
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.allowance == 0 {
            if self.demand.wants_input() {
                self.allowance = READ_AHEAD;
                cx.waker().wake_by_ref();
            } else {
                self.demand.paused_reader.set(Some(cx.waker().clone()));
            }
            // actix reads until it has to wait, and parses only then.
            return Poll::Pending;
        }
        let size = self.allowance.min(buffer.remaining());
        let mut part = ReadBuf::new(buffer.initialize_unfilled_to(size));
        ready!(Pin::new(&mut self.stream).poll_read(cx, &mut part))?;
        let read = part.filled().len();
        buffer.advance(read);
        // After a whole request, reading goes on, so that a client that hangs up is noticed.
        let has_read_all = read < size && self.demand.wants_input();
        self.allowance = if has_read_all { READ_AHEAD } else { self.allowance - read };
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write(cx, bytes);
        self.note_write(written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(cx, parts);
        self.note_write(written)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

/// Lives from the start of a request until its response has been handed over in full.
pub(super) struct Answering(Rc<Demand>);

impl Answering {
    /// Also has the request's body tell the connection when it waits for more.
    pub fn begin(request: &mut ServiceRequest) -> Self {
        let demand = request.conn_data::<Rc<Demand>>().cloned().unwrap_or_default();
        demand.is_answering.set(true);
        let mut body = request.take_payload();
        if !matches!(body, Payload::None) {
            let demand = demand.clone();
            let body = stream::poll_fn(move |cx| {
                let chunk = body.poll_next_unpin(cx);
                demand.set(&demand.awaits_body, chunk.is_pending());
                chunk
            });
            request.set_payload(Payload::Stream { payload: body.boxed_local() });
        }
        Self(demand)
    }

    pub fn until_sent(self, body: BoxBody) -> ResponseBody {
        ResponseBody { body, _answering: self }
    }
}

impl Drop for Answering {
    fn drop(&mut self) {
        self.0.awaits_body.set(false);
        self.0.set(&self.0.is_answering, false);
    }
}

pub(super) struct ResponseBody {
    body: BoxBody,
    _answering: Answering,
}

impl MessageBody for ResponseBody {
    type Error = <BoxBody as MessageBody>::Error;

    fn size(&self) -> BodySize {
        self.body.size()
    }

    fn poll_next(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Bytes, Self::Error>>> {
        Pin::new(&mut self.body).poll_next(cx)
    }
}
