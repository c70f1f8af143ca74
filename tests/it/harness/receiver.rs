//! A webhook endpoint on loopback, which answers as it is told and keeps what it was sent.

use std::sync::atomic::{AtomicU16, Ordering};

use actix_web::{
    App, HttpRequest, HttpResponse, HttpServer,
    dev::ServerHandle,
    http::StatusCode,
    web::{Bytes, Data, to},
};
use parking_lot::Mutex;
use reqwest::header::{HeaderMap, HeaderValue};
use serde_json::Value;
use standardwebhooks::Webhook;

use super::eventually;

pub struct Receiver {
    pub url: String,
    state: Data<State>,
    server: ServerHandle,
}

struct State {
    status: AtomicU16,
    retry_after: Mutex<Option<String>>,
    received: Mutex<Vec<Received>>,
}

#[derive(Clone)]
pub struct Received {
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Receiver {
    /// As a status: take the request, and never answer.
    pub const SILENT: u16 = 0;

    pub fn start(status: u16) -> Self {
        let state = Data::new(State {
            status: status.into(),
            retry_after: Mutex::default(),
            received: Mutex::default(),
        });
        let shared = state.clone();
        let server = HttpServer::new(move || {
            App::new().app_data(shared.clone()).default_service(to(receive))
        });
        let server = server.workers(1).disable_signals().bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/hooks", server.addrs()[0]);
        let server = server.run();
        let receiver = Self { url, state, server: server.handle() };
        tokio::spawn(server);
        receiver
    }

    pub fn answer(&self, status: u16) {
        self.state.status.store(status, Ordering::Relaxed);
    }

    pub fn send_retry_after(&self, value: &str) {
        *self.state.retry_after.lock() = Some(value.to_owned());
    }

    pub fn received(&self) -> Vec<Received> {
        self.state.received.lock().clone()
    }

    /// Waits for the request with this number, counted from 1.
    pub async fn request(&self, number: usize) -> Received {
        eventually("a webhook arrives", async || self.received().get(number - 1).cloned()).await
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        drop(self.server.stop(false));
    }
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }

    pub fn is_signed_with(&self, secret: &str) -> bool {
        Webhook::new(secret).unwrap().verify(&self.body, &self.headers).is_ok()
    }
}

async fn receive(request: HttpRequest, body: Bytes, state: Data<State>) -> HttpResponse {
    let headers = request.headers().iter().map(|(name, value)| {
        (name.as_str().parse().unwrap(), HeaderValue::from_bytes(value.as_bytes()).unwrap())
    });
    let status = state.status.load(Ordering::Relaxed);
    state.received.lock().push(Received { headers: headers.collect(), body });
    match StatusCode::from_u16(status) {
        Ok(status) => {
            let mut response = HttpResponse::build(status);
            if let Some(value) = state.retry_after.lock().clone() {
                response.insert_header(("Retry-After", value));
            }
            response.insert_header(("Location", "/moved")).finish()
        }
        Err(_) => std::future::pending().await,
    }
}
