//! Sends the requests of `tour.txt`, round after round, and times each.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use chrono::{TimeDelta, Utc};
use fullbook::sandbox::load::{Answer, AnswerStats};
use itertools::Itertools;
use reqwest::{Client, Method, Response, redirect::Policy};
use serde_json::Value;

use crate::{
    measure::RunningDesign,
    seed::{self, BIG_LISTING, BIG_LOAN, BORROWER, HEAVY_INVESTOR, History},
    stage::Stage,
};

/// A `GET` that has taken this long in all has shown that it is slow, and is not sent again.
const ENOUGH: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Tour {
    pub requests: BTreeMap<String, AnswerStats>,
    /// With the cause. The tour goes on, so that one failure does not cost minutes of seeding.
    pub failed: BTreeMap<String, anyhow::Error>,
    /// The operations of `/openapi.json` that the tour leaves out.
    pub not_visited: Vec<String>,
}

struct Step {
    caller: &'static str,
    method: Method,
    path: &'static str,
    body: &'static str,
    /// Names for parts of the answer.
    keep: &'static str,
    spent: Duration,
}

/// A client, and the values that stand for the `{names}` in a step.
struct TourClient {
    client: Client,
    url: String,
    values: HashMap<String, String>,
}

impl Tour {
    pub async fn walk(
        stage: &Stage,
        running: &RunningDesign,
        history: &History,
        rounds: u32,
    ) -> Result<Self> {
        let lines = include_str!("tour.txt")
            .lines()
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        let mut steps: Vec<_> = lines.map(Step::parse).try_collect()?;
        let mut client = TourClient::new(stage, running).await?;
        let mut tour = Self::default();
        // The first round opens connections and prepares statements.
        for round in 0..=rounds {
            client.pick_at_random(stage, running, history).await?;
            for step in steps.iter_mut().filter(|step| !step.has_had_enough()) {
                let name = format!("{} {}", step.method, step.path);
                let stats = tour.requests.entry(name.clone()).or_default();
                match client.take(step).await {
                    Ok(_) if round == 0 => {}
                    Ok(took) => {
                        step.spent += took;
                        stats.record(&Answer { status: 200, body: &[], took });
                    }
                    Err(cause) => drop(tour.failed.insert(name, cause)),
                }
            }
        }
        tour.not_visited = client.operations().await?;
        tour.not_visited.retain(|operation| !steps.iter().any(|step| step.visits(operation)));
        Ok(tour)
    }
}

impl Step {
    fn parse(line: &'static str) -> Result<Self> {
        let (mut rest, keep) = line.split_once(" => ").unwrap_or((line, ""));
        let mut word = || {
            let word;
            (word, rest) = rest.split_once(' ').unwrap_or((rest, ""));
            rest = rest.trim_start();
            word
        };
        let (caller, method, path) = (word(), word().parse()?, word());
        Ok(Self { caller, method, path, body: rest, keep, spent: Duration::ZERO })
    }

    fn has_had_enough(&self) -> bool {
        self.method == Method::GET && self.spent > ENOUGH
    }

    fn visits(&self, operation: &str) -> bool {
        let own = format!("{} {}", self.method, self.path.split('?').next().unwrap_or_default());
        let fits = |(pattern, own): (&str, &str)| pattern == own || pattern.starts_with('{');
        let segments = operation.split('/').zip_longest(own.split('/'));
        segments.into_iter().all(|pair| pair.both().is_some_and(fits))
    }
}

impl TourClient {
    async fn new(stage: &Stage, running: &RunningDesign) -> Result<Self> {
        let database = &running.database;
        #[allow(deprecated, reason = "reqwest needs a provider, and only this one is built")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client = Self {
            client: Client::builder().no_proxy().redirect(Policy::none()).build()?,
            url: format!("http://{}", running.nodes[0].address),
            values: HashMap::new(),
        };
        for role in ["operator", "finance", "signin"] {
            client.set(&format!("{role}.bearer"), stage.key(database, role).await?);
        }
        client.set("releaser.bearer", stage.key(database, "finance").await?);
        for role in ["operator", "finance"] {
            client.sign_in(role).await?;
        }
        client.set_party("heavy", HEAVY_INVESTOR, stage, running).await?;
        client.set_party("borrower", BORROWER, stage, running).await?;
        client.set("big_listing", seed::listing(database, BIG_LISTING).await?);
        client.set("year", Utc::now().format("%Y"));
        client.set("big_loan", seed::listing(database, BIG_LOAN).await?);
        for (name, weeks) in [("today", 0), ("weeks_ago", 8), ("months_ago", 13)] {
            client.set(name, (Utc::now() - TimeDelta::weeks(weeks)).date_naive());
        }
        Ok(client)
    }

    /// Begins a role's session in the back office.
    async fn sign_in(&mut self, role: &str) -> Result<()> {
        let cookie_of = |response: &Response| {
            let cookie = response.headers().get("set-cookie")?.to_str().ok()?;
            cookie.split(';').next().map(str::to_owned)
        };
        let url = format!("{}/console/sign-in", self.url);
        let page = self.client.get(&url).send().await?;
        let cookie = cookie_of(&page).context("the sign-in page set no cookie")?;
        let text = page.text().await?;
        let token = text.split('"').skip_while(|part| *part != "_token").nth(2);
        let key = self.fill(&format!("{{{role}.bearer}}"));
        let form = [("_token", token), ("key", Some(&key))];
        let welcome = self.client.post(&url).header("cookie", cookie).form(&form).send().await?;
        self.set(&format!("{role}.cookie"), cookie_of(&welcome).context("the key was refused")?);
        Ok(())
    }

    /// So that not every round finds its rows in the caches.
    async fn pick_at_random(
        &mut self,
        stage: &Stage,
        running: &RunningDesign,
        history: &History,
    ) -> Result<()> {
        let number = rand::random_range(..history.parties);
        self.set_party("someone", number as i64, stage, running).await?;
        self.set("customer", format!("customer-{number}"));
        for (name, numbers) in [("any_listing", &history.open), ("any_loan", &history.loans)] {
            let number = rand::random_range(numbers.clone());
            self.set(name, seed::listing(&running.database, number).await?);
        }
        self.set("unique", rand::random::<u64>());
        Ok(())
    }

    async fn set_party(
        &mut self,
        name: &str,
        number: i64,
        stage: &Stage,
        running: &RunningDesign,
    ) -> Result<()> {
        let id = seed::party(&running.database, number).await?;
        self.set(name, id);
        self.set(&format!("{name}.bearer"), stage.token(id));
        Ok(())
    }

    fn set(&mut self, name: &str, value: impl ToString) {
        self.values.insert(format!("{{{name}}}"), value.to_string());
    }

    fn fill(&self, template: &str) -> String {
        let text = template.replace("\\n", "\n");
        self.values.iter().fold(text, |text, (name, value)| text.replace(name, value))
    }

    /// The time until the whole answer has come or, of a stream, its first event.
    async fn take(&mut self, step: &Step) -> Result<Duration> {
        let request = (self.client)
            .request(step.method.clone(), format!("{}{}", self.url, self.fill(step.path)))
            .bearer_auth(self.fill(&format!("{{{}.bearer}}", step.caller)))
            .header("cookie", self.fill(&format!("{{{}.cookie}}", step.caller)))
            .header("idempotency-key", rand::random::<u64>())
            .body(self.fill(step.body));
        let began = Instant::now();
        let mut response = request.send().await?;
        let status = response.status();
        let body = match step.path.ends_with("/stream") {
            true => response.chunk().await?.context("the stream is empty")?,
            false => response.bytes().await?,
        };
        let took = began.elapsed();
        ensure!(status.is_success(), "{status}: {:.1000}", String::from_utf8_lossy(&body));
        for keep in step.keep.split_whitespace() {
            let (name, pointer) = keep.split_once('=').unwrap_or((keep, "/id"));
            match serde_json::from_slice::<Value>(&body)?.pointer(pointer) {
                Some(Value::String(text)) => self.set(name, text),
                Some(Value::Number(number)) => self.set(name, number),
                _ => bail!("no {pointer} in {:.1000}", String::from_utf8_lossy(&body)),
            }
        }
        Ok(took)
    }

    async fn operations(&self) -> Result<Vec<String>> {
        let description: Value =
            self.client.get(format!("{}/openapi.json", self.url)).send().await?.json().await?;
        let members = |object: &Value| object.as_object().cloned().unwrap_or_default();
        let of_path = |(path, methods): (String, Value)| {
            members(&methods)
                .into_iter()
                .map(move |(method, _)| format!("{} {path}", method.to_uppercase()))
        };
        Ok(members(&description["paths"]).into_iter().flat_map(of_path).collect())
    }
}
