//! The HTTP server. It is put together as actix's `HttpServer` does it, but on [`Connection`]s.

use std::{
    future::ready,
    io,
    net::{SocketAddr, TcpListener},
    time::Duration,
};

use actix_http::{HttpService, error::DispatchError};
use actix_service::{IntoServiceFactory, ServiceFactoryExt, fn_service, map_config};
use actix_web::{
    App, Error,
    body::MessageBody,
    dev::{AppConfig, Server, Service, ServiceFactory, ServiceRequest, ServiceResponse},
};
use futures_util::TryFutureExt;
use socket2::{Domain, Socket, Type};
use tokio::net::TcpStream;

use super::connection::{Answering, Connection};

const BACKLOG: i32 = 8_192;
/// Longer than a load balancer usually keeps a connection, so that it is the one to close it.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
const DRAIN_SECONDS: u64 = 15;

/// Further connections than `max_connections` wait unanswered until one closes.
pub fn server<T, B>(
    listener: TcpListener,
    max_connections: usize,
    app: impl Fn() -> App<T> + Clone + Send + 'static,
) -> io::Result<Server>
where
    T: ServiceFactory<
            ServiceRequest,
            Config = (),
            Response = ServiceResponse<B>,
            Error = Error,
            InitError = (),
        > + 'static,
    B: MessageBody + 'static,
{
    // Leaves a core to the pipeline's tasks, which every bid waits for.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get() - 1).max(1);
    let builder = Server::build()
        .workers(threads)
        .max_concurrent_connections(max_connections.div_ceil(threads))
        .shutdown_timeout(DRAIN_SECONDS)
        .disable_signals();
    let draining = builder.graceful_shutdown_signal();
    let for_each_thread = move || {
        let app = app().wrap_fn(|mut request, service| {
            let answering = Answering::begin(&mut request);
            service
                .call(request)
                .map_ok(|response| response.map_body(|_, body| answering.until_sent(body.boxed())))
        });
        let app = app.into_factory().map_err(|error| error.error_response());
        let draining = draining.clone();
        let http = HttpService::build()
            .keep_alive(KEEP_ALIVE)
            // The default of 5 s ends connections that were opened ahead of a rush with a bare 408.
            .client_request_timeout(KEEP_ALIVE)
            .client_disconnect_timeout(Duration::from_secs(1))
            .graceful_shutdown_signal(move || {
                let draining = draining.clone();
                async move { draining.notified().await }
            })
            .on_connect_ext(|connection: &Connection, data| {
                data.insert(connection.demand.clone());
            })
            .h1(map_config(app, |()| AppConfig::default()));
        let accept = |stream: TcpStream| {
            let peer = stream.peer_addr().ok();
            let prepared = stream.set_nodelay(true).map_err(DispatchError::Io);
            ready(prepared.map(|()| (Connection::new(stream), peer)))
        };
        fn_service(accept).and_then(http)
    };
    Ok(builder.listen("http", listener, for_each_thread)?.run())
}

pub fn listener(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    socket.set_reuse_address(true)?;
    #[cfg(target_os = "linux")]
    drop_stalled_readers(&socket)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

/// actix has no time limit on writing, so the kernel enforces one. Each connection inherits these
/// options from the listener.
#[cfg(target_os = "linux")]
fn drop_stalled_readers(socket: &Socket) -> io::Result<()> {
    /// A connection is closed when its client has taken no data for this long.
    const STALL_TIME_LIMIT: Duration = Duration::from_secs(30);
    /// Without it, a node would produce megabytes of answers for a client that reads none.
    const UNSENT_BYTES: u32 = 64 * 1024;

    socket.set_tcp_user_timeout(Some(STALL_TIME_LIMIT))?;
    socket.set_tcp_notsent_lowat(UNSENT_BYTES)
}
