//! One signed request to an endpoint.

use std::{net::SocketAddr, time::Duration};

use anyhow::anyhow;
use chrono::{TimeDelta, Utc};
use reqwest::{
    dns::{Addrs, Name, Resolve, Resolving},
    header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER},
    redirect,
};
use standardwebhooks::{
    HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP, Webhook,
};
use tokio::time::Instant;

use super::{AllowedAddresses, deliveries::Attempt};
use crate::{clock::DateTime, feed::EventView};

pub const TIME_LIMIT: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub struct Sender {
    http: reqwest::Client,
    allowed: AllowedAddresses,
}

impl Sender {
    /// A redirect or a proxy would take the request to an address that nobody has checked.
    pub fn new(allowed: AllowedAddresses) -> reqwest::Result<Self> {
        let http = reqwest::Client::builder()
            .dns_resolver(allowed)
            .redirect(redirect::Policy::none())
            .no_proxy()
            .timeout(TIME_LIMIT)
            .user_agent(concat!("Fullbook/", env!("CARGO_PKG_VERSION")))
            .build()?;
        Ok(Self { http, allowed })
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
            response_status: sent.as_ref().ok().map(|reply| reply.status),
            retry_after: sent.as_ref().ok().and_then(|reply| reply.retry_after),
            error: sent.err().map(|error| format!("{error:#}")),
        }
    }

    async fn post(
        &self,
        url: &str,
        secrets: &[String],
        event: &EventView,
    ) -> anyhow::Result<Reply> {
        // Again, because the endpoint may have been added under other settings.
        let url = self.allowed.parse(url).map_err(|cause| anyhow!("the URL {cause}"))?;
        // The receiver compares the time with its own, so it is not the business clock's.
        let (id, time) = (event.id.to_string(), Utc::now().timestamp());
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
        let retry_after =
            response.headers().get(RETRY_AFTER).filter(|_| !response.status().is_success());
        Ok(Reply {
            status: response.status().as_u16(),
            retry_after: retry_after.and_then(parse_retry_after),
        })
    }
}

struct Reply {
    status: u16,
    retry_after: Option<TimeDelta>,
}

/// The header holds either seconds or a date.
fn parse_retry_after(value: &HeaderValue) -> Option<TimeDelta> {
    let text = value.to_str().ok()?;
    match text.parse::<u64>() {
        Ok(seconds) => Some(TimeDelta::seconds(seconds.min(u32::MAX.into()) as i64)),
        Err(_) => Some(chrono::DateTime::parse_from_rfc2822(text).ok()?.to_utc() - Utc::now()),
    }
}

/// The client connects to the very addresses that were checked, so a name cannot change in between.
impl Resolve for AllowedAddresses {
    fn resolve(&self, name: Name) -> Resolving {
        let allowed = *self;
        Box::pin(async move {
            let found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            (allowed.admit(found.iter().map(SocketAddr::ip)))
                .map_err(|cause| format!("what the name resolves to {cause}"))?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}
