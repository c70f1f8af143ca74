//! Talks to a node as its users do. Money is in euros unless a test says otherwise.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use reqwest::{Method, header::HeaderMap};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Keys {
    pub operator: String,
    pub finance: String,
    pub signin: String,
}

#[derive(Clone)]
pub struct Client {
    pub url: String,
    pub keys: Keys,
    pub http: reqwest::Client,
}

#[derive(Clone, Debug)]
pub struct Party {
    pub id: String,
    pub token: String,
}

/// Awaiting it sends it.
pub struct Request(pub reqwest::RequestBuilder);

/// Indexing it gives a field of its JSON body.
#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
    pub text: String,
}

impl Client {
    pub fn new(url: String, keys: Keys) -> Self {
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        Self { url, keys, http: http.timeout(Duration::from_secs(90)).build().unwrap() }
    }

    pub fn request(&self, method: Method, path: &str, credential: &str) -> Request {
        Request(self.http.request(method, format!("{}{path}", self.url)).bearer_auth(credential))
    }

    pub fn get(&self, path: &str, credential: &str) -> Request {
        self.request(Method::GET, path, credential)
    }

    pub fn post(&self, path: &str, credential: &str) -> Request {
        self.request(Method::POST, path, credential)
    }

    pub async fn party(&self) -> Party {
        let id = self
            .post("/v1/parties", &self.keys.operator)
            .json(json!({"name": "A party"}))
            .await
            .expect(201)
            .id();
        Party { token: self.token(&id).await, id }
    }

    /// A test that moves the clock needs new tokens afterwards.
    pub async fn token(&self, party: &str) -> String {
        self.post(&format!("/v1/parties/{party}/tokens"), &self.keys.signin)
            .await
            .expect(201)
            .string("token")
    }

    pub fn deposit(&self, party: &Party, amount: &str, currency: &str) -> Request {
        let body = json!({"amount": amount, "currency": currency, "reference": random_text()});
        self.post(&format!("/v1/parties/{}/deposits", party.id), &self.keys.finance)
            .key(&random_text())
            .json(body)
    }

    pub async fn investor(&self, euros: &str) -> Party {
        let investor = self.party().await;
        self.deposit(&investor, euros, "EUR").await.expect(201);
        investor
    }

    pub async fn investors(&self, count: usize, euros: &str) -> Vec<Party> {
        stream::iter(0..count).map(|_| self.investor(euros)).buffered(8).collect().await
    }

    /// `terms` add to those of a plain listing of 1,000, or replace them.
    pub fn draft(&self, borrower: &Party, terms: Value) -> Request {
        let mut body = json!({"title": "A loan", "currency": "EUR", "amount": "1000", "annual_rate": "12", "term_months": 12});
        body.as_object_mut().unwrap().extend(terms.as_object().unwrap().clone());
        self.post("/v1/listings", &borrower.token).json(body)
    }

    /// The id of an approved listing.
    pub async fn listing_of(&self, borrower: &Party, terms: Value, approval: Value) -> String {
        let id = self.draft(borrower, terms).await.expect(201).id();
        self.post(&format!("/v1/listings/{id}/submit"), &borrower.token).await.expect(200);
        self.post(&format!("/v1/listings/{id}/approve"), &self.keys.operator)
            .json(approval)
            .await
            .expect(200);
        id
    }

    /// The id of an open listing of a new borrower.
    pub async fn listing(&self, terms: Value) -> String {
        self.listing_of(&self.party().await, terms, json!({})).await
    }

    pub async fn show_listing(&self, id: &str) -> Reply {
        self.get(&format!("/v1/listings/{id}"), &self.keys.operator).await.expect(200)
    }

    /// Under a new idempotency key, unless `.key(…)` follows.
    pub fn bid(&self, investor: &Party, listing: &str, amount: &str) -> Request {
        self.post(&format!("/v1/listings/{listing}/bids"), &investor.token)
            .key(&random_text())
            .json(json!({"amount": amount}))
    }

    /// Sends it until it has settled, as a client would. A browser can keep a node busy past its deadlines.
    pub async fn accepted_bid(&self, investor: &Party, listing: &str, amount: &str) -> Reply {
        let key = random_text();
        let settled = async || {
            let reply = self.bid(investor, listing, amount).key(&key).await;
            (![202, 503].contains(&reply.status)).then_some(reply)
        };
        super::eventually("the bid settles", settled).await.expect(201)
    }

    pub fn cancel_bid(&self, investor: &Party, bid: &str) -> Request {
        self.post(&format!("/v1/bids/{bid}/cancel"), &investor.token)
    }

    /// `available` and `held` of the party's first wallet.
    pub async fn wallet(&self, party: &Party) -> [String; 2] {
        let wallets = self
            .get(&format!("/v1/parties/{}/wallets", party.id), &self.keys.finance)
            .await
            .expect(200);
        ["available", "held"]
            .map(|field| wallets["data"][0][field].as_str().unwrap_or("none").to_owned())
    }
}

impl Request {
    pub fn json(self, body: Value) -> Self {
        Self(self.0.json(&body))
    }

    pub fn body(self, body: impl Into<reqwest::Body>) -> Self {
        Self(self.0.body(body))
    }

    /// Replaces a header of the same name.
    pub fn header(self, name: &'static str, value: &str) -> Self {
        Self(
            self.0.headers(HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())])),
        )
    }

    pub fn key(self, idempotency_key: &str) -> Self {
        self.header("Idempotency-Key", idempotency_key)
    }

    pub fn respond_async(self) -> Self {
        self.header("Prefer", "respond-async")
    }

    pub async fn try_send(self) -> reqwest::Result<Reply> {
        let response = self.0.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Reply { status, headers, body: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    /// Sends all at once.
    pub async fn all(requests: impl IntoIterator<Item = Self>) -> Vec<Reply> {
        futures_util::future::join_all(requests.into_iter().map(Self::into_future)).await
    }
}

impl IntoFuture for Request {
    type Output = Reply;
    type IntoFuture = BoxFuture<'static, Reply>;

    fn into_future(self) -> Self::IntoFuture {
        self.try_send().map(Result::unwrap).boxed()
    }
}

impl Reply {
    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    /// Checks that it is a whole problem document with this status and code.
    #[track_caller]
    pub fn expect_problem(self, status: u16, code: &str) -> Self {
        assert_eq!((self.status, self.outcome()), (status, code), "{}", self.text);
        assert_eq!(self.header("content-type"), "application/problem+json");
        assert_eq!(self["request_id"], self.header("x-request-id"));
        assert!(
            self["detail"].is_string()
                && self["retryable"].is_boolean()
                && self["errors"].is_array()
        );
        self
    }

    #[track_caller]
    pub fn expect_invalid(self, field: &str) -> Self {
        assert_eq!(self["errors"][0]["field"], field, "{}", self.text);
        self.expect_problem(422, "invalid_request")
    }

    /// A problem's `code`, or else the resource's `status`.
    pub fn outcome(&self) -> &str {
        self["code"].as_str().or(self["status"].as_str()).unwrap_or_default()
    }

    #[track_caller]
    pub fn string(&self, field: &str) -> String {
        self[field].as_str().unwrap_or_else(|| panic!("no {field} in {}", self.text)).to_owned()
    }

    #[track_caller]
    pub fn id(&self) -> String {
        self.string("id")
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl std::ops::Index<&str> for Reply {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.body[field]
    }
}

pub fn random_text() -> String {
    format!("{:032x}", rand::random::<u128>())
}
