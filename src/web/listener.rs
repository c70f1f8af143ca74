//! The socket on which a node takes connections.

use std::{
    io,
    net::{SocketAddr, TcpListener},
};

use socket2::{Domain, Socket, Type};

const BACKLOG: i32 = 8_192;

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
    const STALL_TIME_LIMIT: std::time::Duration = std::time::Duration::from_secs(30);
    /// Without it, a node would produce megabytes of answers for a client that reads none.
    const UNSENT_BYTES: u32 = 64 * 1024;

    socket.set_tcp_user_timeout(Some(STALL_TIME_LIMIT))?;
    socket.set_tcp_notsent_lowat(UNSENT_BYTES)
}
