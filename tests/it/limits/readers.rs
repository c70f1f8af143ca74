//! Clients that stop reading.

use std::{fs, net::SocketAddr, time::Duration};

use serde_json::json;
use tokio::{
    io::AsyncWriteExt,
    net::{TcpSocket, TcpStream},
    time::sleep,
};

use crate::{
    faults::rig::NodeProcess,
    harness::{World, eventually},
};

/// The node's limit. The clock runs from when the client's buffer is full.
const STALL_TIME_LIMIT: Duration = Duration::from_secs(30);

/// Sends the request this often without waiting, and never reads.
async fn stall(node: SocketAddr, path: &str, token: &str, times: usize) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    // The smallest that the kernel allows, so that a few answers fill it.
    socket.set_recv_buffer_size(1).unwrap();
    let mut stream = socket.connect(node).await.unwrap();
    let request =
        format!("GET {path} HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {token}\r\n\r\n");
    stream.write_all(request.repeat(times).as_bytes()).await.unwrap();
    stream
}

/// Whether the node's side of the connection still exists.
fn is_served(stream: &TcpStream) -> bool {
    let [node, client] =
        [stream.peer_addr(), stream.local_addr()].map(|end| end.map(|it| it.port()));
    let (Ok(node), Ok(client)) = (node, client) else { return false };
    let ends = format!("0100007F:{node:04X} 0100007F:{client:04X}");
    fs::read_to_string("/proc/net/tcp").unwrap().contains(&ends)
}

fn open_files(node: &NodeProcess) -> usize {
    fs::read_dir(format!("/proc/{}/fd", node.pid())).unwrap().count()
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "waits for the time limit"]
async fn clients_that_stop_reading_are_dropped_and_one_that_only_waits_is_kept() {
    let world = World::without_nodes().await;
    let node = NodeProcess::start(&world, "all").await;
    let (listing, investor) = (node.listing(json!({})).await, node.investor("100").await);
    let quiet = node.listing(json!({})).await;
    let files_before = open_files(&node);

    let [quiet, own] = [format!("listings/{quiet}"), format!("parties/{}", investor.id)]
        .map(|watched| format!("/v1/{watched}/stream"));
    let waiting = stall(node.address, &quiet, &investor.token, 1).await;
    let mut stalled = vec![
        stall(node.address, &own, &investor.token, 1).await,
        stall(node.address, "/openapi.json", "-", 1).await,
    ];
    for _ in 0..100 {
        stalled.push(stall(node.address, "/healthz", "-", 1_000).await);
    }
    for _ in 0..20 {
        node.bid(&investor, &listing, "1").await.expect(201);
    }
    assert!(stalled.iter().all(is_served));

    sleep(STALL_TIME_LIMIT).await;
    eventually("the node drops them", async || {
        (!stalled.iter().any(is_served) && open_files(&node) < files_before + 50).then_some(())
    })
    .await;
    assert!(is_served(&waiting));
    world.finish().await;
}
