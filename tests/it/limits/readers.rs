//! Clients that stop reading.

use std::{fs, net::SocketAddr, time::Duration};

use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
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
        node.accepted_bid(&investor, &listing, "1").await;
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

fn peak_megabytes(node: &NodeProcess) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", node.pid())).unwrap();
    let mut words = status.split_whitespace().skip_while(|word| *word != "VmHWM:");
    words.nth(1).unwrap().parse::<u64>().unwrap() / 1_024
}

#[tokio::test(flavor = "multi_thread")]
async fn pipelined_requests_whose_answers_nobody_reads_take_little_memory() {
    let world = World::without_nodes().await;
    let node = NodeProcess::start(&world, "api").await;
    node.get("/openapi.json", "-").await.expect(200);
    let before = peak_megabytes(&node);

    let mut stalled = Vec::new();
    for _ in 0..100 {
        let mut stream = stall(node.address, "/openapi.json", "-", 1_000).await;
        // Once an answer has begun, the node has parsed what it has read.
        stream.read_u8().await.unwrap();
        stalled.push(stream);
    }
    node.get("/healthz", "-").await.expect(200);
    // Parsing all of them would take about 450 MB.
    let growth = peak_megabytes(&node) - before;
    assert!(growth < 60, "{growth} MB");
    drop(stalled);
    world.finish().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_that_pipelines_and_reads_gets_every_answer_whatever_the_sizes_of_its_bodies() {
    let world = World::start().await;
    let mut requests = String::new();
    for padding in [0, 1_900, 2_048, 60_000].repeat(10) {
        let body = format!(r#"{{"name": "A party"}}{}"#, " ".repeat(padding));
        let (key, length) = (&world.keys.operator, body.len());
        let head = format!("POST /v1/parties HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {key}");
        requests += &format!("{head}\r\ncontent-length: {length}\r\n\r\n{body}");
        requests += &format!(
            "{head}\r\ntransfer-encoding: chunked\r\n\r\n{length:x}\r\n{body}\r\n0\r\n\r\n"
        );
        requests += &"GET /healthz HTTP/1.1\r\nhost: a\r\n\r\n".repeat(100);
    }
    let (mut reader, mut writer) =
        TcpStream::connect(world.nodes[0].address).await.unwrap().into_split();
    let send = async { writer.write_all(requests.as_bytes()).await.unwrap() };
    let receive = async {
        let mut answers = Vec::new();
        loop {
            assert_ne!(reader.read_buf(&mut answers).await.unwrap(), 0, "the node hung up");
            let text = String::from_utf8_lossy(&answers);
            if text.matches("HTTP/1.1 ").count() == 40 * 102 {
                break ["HTTP/1.1 201", "HTTP/1.1 200"].map(|status| text.matches(status).count());
            }
        }
    };
    let both = tokio::time::timeout(Duration::from_secs(60), async { tokio::join!(send, receive) });
    assert_eq!(both.await.unwrap().1, [80, 4_000]);
    world.finish().await;
}
