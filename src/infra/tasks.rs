//! A node's background tasks. If one ends or panics the node stops, so that no task is lost unnoticed.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, sleep},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

/// Ends a step whose own connection has silently died while the health check's still works.
const STEP_TIME_LIMIT: Duration = Duration::from_secs(600);
/// How often a failure that goes on is logged again.
const REMINDER: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub struct Tasks {
    tracker: TaskTracker,
    draining: CancellationToken,
    stopped: CancellationToken,
    interruptions: Arc<Notify>,
    dead: Arc<Mutex<Option<&'static str>>>,
}

impl Tasks {
    /// Runs `task` until the node stops. It may be dropped at any await, as in a crash.
    pub fn spawn(&self, name: &'static str, task: impl Future<Output = ()> + Send + 'static) {
        let tasks = self.clone();
        self.tracker.spawn(async move {
            let task = AssertUnwindSafe(task).catch_unwind();
            if tasks.stopped.run_until_cancelled(task).await.is_some()
                && !tasks.stopped.is_cancelled()
            {
                tracing::error!(task = name, "a background task died, so the node stops");
                tasks.dead.lock().get_or_insert(name);
                tasks.drain();
            }
        });
    }

    /// Runs `step` on a clone of `state` again and again, with a `pause` after each run. A failure
    /// is logged, and the next run is its retry.
    pub fn every<S, F, E>(&self, name: &'static str, pause: Duration, state: &S, step: fn(S) -> F)
    where
        S: Clone + Send + 'static,
        F: Future<Output = Result<(), E>> + Send + 'static,
        E: Into<anyhow::Error> + 'static,
    {
        let (tasks, state) = (self.clone(), state.clone());
        self.spawn(name, async move {
            let mut outage = Outage::new(name);
            loop {
                outage.note(&tasks.attempt(step(state.clone())).await);
                sleep(pause).await;
            }
        });
    }

    /// Runs work that will be retried, but does not let it wait for a server that has vanished.
    pub async fn attempt<E: Into<anyhow::Error>>(
        &self,
        work: impl Future<Output = Result<(), E>>,
    ) -> anyhow::Result<()> {
        tokio::select! {
            biased;
            () = self.interruptions.notified() => anyhow::bail!("Postgres stopped answering"),
            done = work => done.map_err(Into::into),
            () = sleep(STEP_TIME_LIMIT) => anyhow::bail!("it took over {STEP_TIME_LIMIT:?}"),
        }
    }

    /// Ends every attempt that is under way. A host that vanishes closes no connection, and sqlx
    /// would wait on one for ever.
    pub fn interrupt_attempts(&self) {
        self.interruptions.notify_waiters();
    }

    /// Asks the node to finish the requests that it has, and stop.
    pub fn drain(&self) {
        self.draining.cancel();
    }

    /// Cancelled once the node drains: the moment for a long-lived response to end.
    pub fn draining(&self) -> &CancellationToken {
        &self.draining
    }

    /// Ends every task, and fails if one had died.
    pub async fn stop(&self) -> anyhow::Result<()> {
        self.stopped.cancel();
        self.tracker.close();
        self.tracker.wait().await;
        match *self.dead.lock() {
            Some(name) => anyhow::bail!("the background task `{name}` died"),
            None => Ok(()),
        }
    }
}

/// Logs when work that is retried begins to fail and when it works again, not each retry.
pub struct Outage {
    task: &'static str,
    logged: Option<Instant>,
}

impl Outage {
    pub fn new(task: &'static str) -> Self {
        Self { task, logged: None }
    }

    pub fn note<T>(&mut self, result: &anyhow::Result<T>) {
        match result {
            Ok(_) if self.logged.take().is_some() => {
                tracing::info!(task = self.task, "working again")
            }
            Err(error) if self.logged.is_none_or(|at| at.elapsed() > REMINDER) => {
                tracing::warn!(
                    task = self.task,
                    cause = format!("{error:#}"),
                    "failing, and will be retried"
                );
                self.logged = Some(Instant::now());
            }
            _ => {}
        }
    }
}
