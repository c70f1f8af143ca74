//! Limits each party's requests on this node, so that no party can slow the others.

use std::{sync::Arc, time::Duration};

use actix_web::{HttpRequest, http::Method};
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::{
    ids::PartyId,
    infra::{KeyedSemaphore, NodeSettings, Place, Settings, Tasks},
    web::{Code, Problem},
};

/// Cheap to clone.
#[derive(Clone)]
pub struct RequestLimits {
    /// Requests a second, the burst, and the most in flight.
    most: usize,
    rate: Arc<DefaultKeyedRateLimiter<PartyId>>,
    running: KeyedSemaphore<PartyId>,
}

/// Bids and orders have a limit of their own, and skip these.
pub(super) fn is_bid(request: &HttpRequest) -> bool {
    request.method() == Method::POST
        && (request.path().ends_with("/bids") || request.path() == "/v1/orders")
}

impl RequestLimits {
    pub fn spawn(tasks: &Tasks, settings: &Settings, node: &NodeSettings) -> Self {
        let rate = Arc::new(RateLimiter::keyed(Quota::per_second(node.requests_per_second)));
        tasks.every("forget idle parties", Duration::from_secs(10), &rate, |rate| async move {
            rate.retain_recent();
            anyhow::Ok(())
        });
        // One party leaves two thirds of the pool to the others.
        let at_once = (settings.database_connections as usize / 3).max(2);
        let most = node.requests_per_second.get() as usize;
        Self { most, rate, running: KeyedSemaphore::new(at_once) }
    }

    /// Waits behind the party's earlier requests. Hold the place until the response begins.
    pub(super) async fn admit(
        &self,
        party: PartyId,
        request: &HttpRequest,
    ) -> Result<Place<PartyId>, Problem> {
        let (place, most) = (self.running.join(party), self.most);
        // Streams have a limit of their own. Opening one reads Postgres, so it still waits its turn.
        if request.path().ends_with("/stream") {
            return Ok(place.acquire().await);
        }
        let detail = if place.ahead >= most {
            format!("A party can have at most {most} requests in flight.")
        } else if self.rate.check_key(&party).is_err() {
            format!("A party can send at most {most} requests a second.")
        } else {
            let place = place.acquire().await;
            // A handler that never waits, such as a preview, would otherwise free its permit at
            // once, and a party's whole burst would run before anybody else's request.
            tokio::task::yield_now().await;
            return Ok(place);
        };
        // Lets actix take in the body first. It closes a connection that is answered before that.
        tokio::task::yield_now().await;
        Err(Problem::new(Code::RateLimited, detail))
    }
}
