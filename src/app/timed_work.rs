//! Work that falls due as time passes. Workers run each step in a loop, and a move of the sandbox
//! clock runs them all, in this order, at each time when one is due.

use std::time::Duration;

use strum::VariantArray;

use crate::{
    autoinvest,
    bids::Bids,
    clock::DateTime,
    closing::Closer,
    infra::{Context, Tasks},
    listings::review,
    loans::collection,
    market::yields,
    web::Problem,
};

#[derive(Clone, Copy, VariantArray)]
enum Step {
    OpenListings,
    AutoInvest,
    CloseListings,
    /// Collection, and the events that a new day brings.
    Loans,
    OfferYields,
}

impl Step {
    /// Its name in the log, and how many milliseconds a worker pauses between runs.
    fn name_and_pause(self) -> (&'static str, u64) {
        match self {
            Self::OpenListings => ("open scheduled listings", 200),
            Self::AutoInvest => ("auto-invest", 100),
            Self::CloseListings => ("close listings", 250),
            Self::Loans => ("collect loans", 500),
            Self::OfferYields => ("update the yields of offers", 500),
        }
    }

    /// Does what is due now. It may leave what another worker is doing.
    async fn run(self, work: &TimedWork) -> Result<(), Problem> {
        let TimedWork { context, bids, closer } = work;
        match self {
            Self::OpenListings => Ok(review::open_due(context).await?),
            Self::AutoInvest => autoinvest::run(context, bids).await.map_err(Problem::unavailable),
            Self::CloseListings => closer.close_due().await,
            Self::Loans => collection::run(context.clone()).await,
            Self::OfferYields => yields::update_all(context).await,
        }
    }

    /// When it next has work: now or earlier, if some is left.
    async fn next_due(self, work: &TimedWork) -> sqlx::Result<Option<DateTime>> {
        let (context, now) = (&work.context, work.context.clock.now());
        match self {
            Self::OpenListings => review::next_opening(context).await,
            // Any open listing counts: another node, whose clock has moved further, may have opened it.
            Self::AutoInvest => {
                Ok(autoinvest::has_work(context, DateTime::MAX_UTC).await?.then_some(now))
            }
            Self::CloseListings => work.closer.next_deadline().await,
            Self::Loans => {
                let day = collection::next_day(&context.db).await?;
                Ok(day.map(|day| context.clock.calendar().start_of(day)))
            }
            // Only today's yields count, so the clock need not stop on each day.
            Self::OfferYields => {
                Ok(yields::has_work(&context.db, context.today()).await?.then_some(now))
            }
        }
    }
}

#[derive(Clone)]
pub struct TimedWork {
    context: Context,
    bids: Bids,
    closer: Closer,
}

impl TimedWork {
    pub fn new(context: &Context, bids: &Bids) -> Self {
        Self { context: context.clone(), bids: bids.clone(), closer: Closer::new(context, bids) }
    }

    pub fn spawn(self, tasks: &Tasks) {
        for &step in Step::VARIANTS {
            let (name, pause) = step.name_and_pause();
            let (pause, state) = (Duration::from_millis(pause), (step, self.clone()));
            tasks.every(name, pause, &state, |(step, work)| async move { step.run(&work).await });
        }
    }

    /// Runs every step once, and returns when the next work is due.
    pub async fn run_once(&self) -> Result<Option<DateTime>, Problem> {
        for step in Step::VARIANTS {
            step.run(self).await?;
        }
        let mut due = Vec::new();
        for step in Step::VARIANTS {
            due.extend(step.next_due(self).await?);
        }
        Ok(due.into_iter().min())
    }
}
