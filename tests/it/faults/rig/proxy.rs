//! A loopback TCP proxy that can be cut, or made to hold traffic from a chosen byte onwards.

use std::{io, iter, net::Ipv4Addr, time::Duration};

use fullbook::sandbox::free_port;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpSocket, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::watch,
    task::JoinSet,
    time::sleep,
};
use url::Url;

const SERVER_KEEPALIVE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Way {
    Requests,
    Replies,
}

#[derive(Default)]
enum Flow {
    #[default]
    Free,
    /// Free until a packet has these bytes; that packet is the first to be held.
    FreeUntil {
        bytes: Vec<u8>,
        /// The one connection to watch, by the port that the server sees it come from.
        only_on: Option<u16>,
    },
    Held,
}

#[derive(Default)]
struct State {
    flows: [Flow; 2],
    refusing: bool,
    /// A connection ends when this changes.
    cuts: u64,
    /// A connection falls silent for good when this changes.
    losses: u64,
    accepted: u64,
    /// Each server's port, and the port that stands for it.
    routes: Vec<(u16, u16)>,
}

/// One node's way to one kind of server.
#[derive(Default)]
pub struct Proxy {
    state: watch::Sender<State>,
    listeners: JoinSet<()>,
}

impl Proxy {
    /// `url`, but through this proxy.
    pub fn reroute(&mut self, url: &str) -> String {
        self.listen(url, false)
    }

    /// The same for a Sentinel, which then names this proxy's ports in place of the servers'.
    pub fn reroute_sentinel(&mut self, url: &str) -> String {
        self.listen(url, true)
    }

    fn listen(&mut self, url: &str, swaps_ports: bool) -> String {
        let mut url = Url::parse(url).unwrap();
        let (target, socket) = (url.port().unwrap(), TcpSocket::new_v4().unwrap());
        // A port that was free may linger from an earlier connection, or in a child about to start.
        let port = iter::repeat_with(|| free_port().unwrap())
            .find(|port| socket.bind((Ipv4Addr::LOCALHOST, *port).into()).is_ok())
            .unwrap();
        self.state.send_modify(|state| state.routes.push((target, port)));
        let route = Route { target, swaps_ports, state: self.state.clone() };
        self.listeners.spawn(route.accept(socket.listen(1_024).unwrap()));
        url.set_port(Some(port)).unwrap();
        url.into()
    }

    /// How many connections have been made through it.
    pub fn accepted(&self) -> u64 {
        self.state.borrow().accepted
    }

    /// Every open connection falls silent for good, as when a host vanishes. New ones work.
    pub fn lose_connections(&self) {
        self.state.send_modify(|state| state.losses += 1);
    }

    /// Passes nothing on in either direction, as a partition would.
    pub fn stall(&self) {
        self.hold(Way::Requests);
        self.hold(Way::Replies);
    }

    /// Ends every connection, losing what is held, and refuses new ones.
    pub fn cut(&self) {
        self.state.send_modify(|state| {
            state.refusing = true;
            state.cuts += 1;
        });
    }

    /// Passes nothing on in one direction, and tells neither side.
    pub fn hold(&self, way: Way) {
        self.set(way, Flow::Held);
    }

    pub fn release(&self, way: Way) {
        self.set(way, Flow::Free);
    }

    /// Begins to hold with the first packet that contains `bytes`, on whichever connection: a node's
    /// background tasks must never send them.
    pub fn hold_from(&self, way: Way, bytes: &[u8]) {
        self.set(way, Flow::FreeUntil { bytes: bytes.to_vec(), only_on: None });
    }

    /// The same for a reply on the connection that reaches the server from `port`.
    pub fn hold_from_reply_to(&self, port: u16, bytes: &[u8]) {
        self.set(Way::Replies, Flow::FreeUntil { bytes: bytes.to_vec(), only_on: Some(port) });
    }

    /// Waits until the packet to hold from has come.
    pub async fn caught(&self) {
        let mut state = self.state.subscribe();
        let held = state.wait_for(|state| state.flows.iter().any(|it| matches!(it, Flow::Held)));
        let caught = tokio::time::timeout(Duration::from_secs(60), held).await;
        assert!(caught.is_ok(), "the awaited packet never came");
    }

    /// Accepts connections again, and delivers what was held, however late.
    pub fn heal(&self) {
        self.state.send_modify(|state| {
            state.refusing = false;
            state.flows = Default::default();
        });
    }

    fn set(&self, way: Way, flow: Flow) {
        self.state.send_modify(|state| state.flows[way as usize] = flow);
    }
}

#[derive(Clone)]
struct Route {
    target: u16,
    swaps_ports: bool,
    state: watch::Sender<State>,
}

impl Route {
    async fn accept(self, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            let (client, _) = listener.accept().await.unwrap();
            let State { refusing, cuts, losses, .. } = *self.state.borrow();
            if !refusing {
                self.state.send_modify(|state| state.accepted += 1);
                connections.spawn(self.clone().connect(client, cuts, losses));
            }
            while connections.try_join_next().is_some() {}
        }
    }

    async fn connect(self, mut client: TcpStream, cuts: u64, losses: u64) -> io::Result<()> {
        let mut server = TcpStream::connect((Ipv4Addr::LOCALHOST, self.target)).await?;
        client.set_nodelay(true)?;
        server.set_nodelay(true)?;
        let port = server.local_addr()?.port();
        let (from_client, to_client) = client.split();
        let (from_server, to_server) = server.split();
        tokio::select! {
            biased;
            () = self.until(|state| (state.cuts, state.losses) != (cuts, losses)) => {}
            ended = self.pump(from_client, to_server, Way::Requests, port) => return ended,
            ended = self.pump(from_server, to_client, Way::Replies, port) => return ended,
        }
        if self.state.borrow().cuts == cuts {
            // The server's end goes after a while, as TCP keepalive would see to.
            sleep(SERVER_KEEPALIVE).await;
            drop(server);
            std::future::pending::<()>().await;
        }
        Ok(())
    }

    async fn pump(
        &self,
        mut from: ReadHalf<'_>,
        mut to: WriteHalf<'_>,
        way: Way,
        port: u16,
    ) -> io::Result<()> {
        let mut buffer = vec![0; 64 * 1024];
        loop {
            let length = from.read(&mut buffer).await.unwrap_or(0);
            let packet = &mut buffer[..length];
            self.state.send_if_modified(|state| {
                if self.swaps_ports {
                    swap_ports(packet, &state.routes);
                }
                let flow = &mut state.flows[way as usize];
                let caught = matches!(flow, Flow::FreeUntil { bytes, only_on }
                    if only_on.is_none_or(|only| only == port) && find(packet, bytes).is_some());
                if caught {
                    *flow = Flow::Held;
                }
                caught
            });
            // The end of a stream is held too: across a partition, nobody hears that a peer has gone.
            self.until(|state| !matches!(state.flows[way as usize], Flow::Held)).await;
            if length == 0 {
                return Ok(());
            }
            to.write_all(packet).await?;
        }
    }

    async fn until(&self, condition: impl Fn(&State) -> bool) {
        drop(self.state.subscribe().wait_for(condition).await);
    }
}

/// Sandbox ports all have five digits, which keeps the protocol's length prefixes right.
fn swap_ports(packet: &mut [u8], routes: &[(u16, u16)]) {
    for (real, alias) in routes {
        let (real, alias) = (format!("\n{real}\r"), format!("\n{alias}\r"));
        while let Some(at) = find(packet, real.as_bytes()) {
            packet[at..at + alias.len()].copy_from_slice(alias.as_bytes());
        }
    }
}

fn find(packet: &[u8], bytes: &[u8]) -> Option<usize> {
    packet.windows(bytes.len()).position(|it| it == bytes)
}
