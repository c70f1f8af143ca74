//! One signed request to an endpoint.

use std::{net::SocketAddr, time::Duration};

use anyhow::anyhow;
use reqwest::{
    dns::{Addrs, Name, Resolve, Resolving},
    header::CONTENT_TYPE,
    redirect,
};
use standardwebhooks::{
    HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP, Webhook,
};
use tokio::time::Instant;

use super::{Reach, deliveries::Attempt};
use crate::{clock::DateTime, feed::EventView};

pub const TIME_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Sender {
    http: reqwest::Client,
    reach: Reach,
}

impl Sender {
    /// A redirect or a proxy would take the request to an address that nobody has checked.
    pub fn new(reach: Reach) -> reqwest::Result<Self> {
        let http = reqwest::Client::builder()
            .dns_resolver(reach)
            .redirect(redirect::Policy::none())
            .no_proxy()
            .timeout(TIME_LIMIT)
            .user_agent(concat!("Fullbook/", env!("CARGO_PKG_VERSION")))
            .build()?;
        Ok(Self { http, reach })
    }

    pub async fn send(
        &self,
        url: &str,
        secrets: &[String],
        event: &EventView,
        at: DateTime,
    ) -> Attempt {
        let began = Instant::now();
        let sent = self.post(url, secrets, event).await;
        Attempt {
            at,
            milliseconds: began.elapsed().as_millis() as u32,
            response_status: sent.as_ref().ok().copied(),
            error: sent.err().map(|error| format!("{error:#}")),
        }
    }

    async fn post(&self, url: &str, secrets: &[String], event: &EventView) -> anyhow::Result<u16> {
        // Again, because the endpoint may have been added under other settings.
        let url = self.reach.parse(url).map_err(|cause| anyhow!("the URL {cause}"))?;
        // The receiver compares the time with its own, so it is not the business clock's.
        let (id, time) = (event.id.to_string(), chrono::Utc::now().timestamp());
        let body = serde_json::to_vec(event)?;
        let signatures = secrets.iter().map(|secret| Webhook::new(secret)?.sign(&id, time, &body));
        let signatures = signatures.collect::<Result<Vec<_>, _>>()?.join(" ");
        let mut response = (self.http.post(url))
            .header(CONTENT_TYPE, "application/json")
            .header(HEADER_WEBHOOK_ID, id)
            .header(HEADER_WEBHOOK_TIMESTAMP, time)
            .header(HEADER_WEBHOOK_SIGNATURE, signatures)
            .body(body)
            .send()
            .await
            .map_err(reqwest::Error::without_url)?;
        // Reading a short body lets the connection be used again. A long one is not waited for.
        let _ = response.chunk().await;
        Ok(response.status().as_u16())
    }
}

/// The client connects to the very addresses that were checked, so a name cannot change in between.
impl Resolve for Reach {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = *self;
        Box::pin(async move {
            let found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            (reach.admit(found.iter().map(SocketAddr::ip)))
                .map_err(|cause| format!("what the name resolves to {cause}"))?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}
