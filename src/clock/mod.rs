//! The time and the business day. `infra::time` keeps a process's clock in step with Postgres.

mod calendar;
mod input;

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Instant,
};

pub use calendar::Calendar;
use chrono::{NaiveDate, SubsecRound, TimeDelta, Utc};
pub use input::{Day, GivenTime};
use parking_lot::RwLock;

/// Keeps the name of what it stands for, because that is how OpenAPI recognises a time.
pub type DateTime = chrono::DateTime<Utc>;

/// Counts on from the time that Postgres last told it, so a jump of this machine's own time does
/// not move it. Clones move together.
#[derive(Clone, Debug, Default)]
pub struct Clock(Arc<State>);

#[derive(Debug)]
struct State {
    started: Instant,
    /// This machine's time at `started`.
    started_at: DateTime,
    postgres_ahead: Offset,
    sandbox_ahead: Offset,
    advanced: Offset,
    calendar: RwLock<Arc<Calendar>>,
}

impl Default for State {
    fn default() -> Self {
        Self {
            started_at: Utc::now(),
            started: Instant::now(),
            postgres_ahead: Offset::default(),
            sandbox_ahead: Offset::default(),
            advanced: Offset::default(),
            calendar: RwLock::default(),
        }
    }
}

impl Clock {
    /// The time that the books go by. It differs from `real_now` only in a sandbox.
    pub fn now(&self) -> DateTime {
        self.real_now() + self.0.sandbox_ahead.get()
    }

    /// The time for tokens, tickets, sessions and retries. Cut to microseconds, as Postgres stores it.
    pub fn real_now(&self) -> DateTime {
        let ahead = self.0.postgres_ahead.get() + self.0.advanced.get();
        (self.own_time_at(Instant::now()) + ahead).trunc_subsecs(6)
    }

    pub fn today(&self) -> NaiveDate {
        self.calendar().day_of(self.now())
    }

    pub fn calendar(&self) -> Arc<Calendar> {
        self.0.calendar.read().clone()
    }

    /// Lets a test or the demo pass time, in this process only.
    pub fn advance(&self, by: TimeDelta) {
        self.0.advanced.0.fetch_add(by.num_microseconds().unwrap_or(0), Relaxed);
    }

    /// Postgres's time was `time` at some moment between `asked` and `answered`. A clock that agrees
    /// with that is left alone, so a slow answer does not disturb it. Any other is set to the
    /// earliest time that agrees, so that it is never ahead of Postgres.
    pub fn agree_with(&self, time: DateTime, asked: Instant, answered: Instant) {
        let (least, most) = (time - self.own_time_at(answered), time - self.own_time_at(asked));
        if !(least..=most).contains(&self.0.postgres_ahead.get()) {
            self.0.postgres_ahead.set(least);
        }
    }

    /// Never moves it back, even if two readings arrive out of order.
    pub fn set_sandbox_ahead(&self, micros: i64) {
        self.0.sandbox_ahead.0.fetch_max(micros, Relaxed);
    }

    pub fn set_calendar(&self, calendar: Calendar) {
        *self.0.calendar.write() = Arc::new(calendar);
    }

    fn own_time_at(&self, instant: Instant) -> DateTime {
        self.0.started_at + instant.duration_since(self.0.started)
    }
}

/// In microseconds.
#[derive(Debug, Default)]
struct Offset(AtomicI64);

impl Offset {
    fn get(&self) -> TimeDelta {
        TimeDelta::microseconds(self.0.load(Relaxed))
    }

    fn set(&self, offset: TimeDelta) {
        self.0.store(offset.num_microseconds().unwrap_or(0), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_wrong_clock_is_set_to_the_earliest_time_that_agrees_and_a_right_one_is_left_alone() {
        let clock = Clock::default();
        let (asked, year) = (Instant::now(), TimeDelta::days(365));
        let after = |seconds| asked + Duration::from_secs(seconds);
        for wrong_by in [year, -year] {
            let time = clock.own_time_at(asked) - wrong_by;
            clock.agree_with(time, asked, after(2));
            assert_eq!(clock.0.postgres_ahead.get(), -wrong_by - TimeDelta::seconds(2));
            clock.agree_with(time, asked, after(60));
            assert_eq!(clock.0.postgres_ahead.get(), -wrong_by - TimeDelta::seconds(2));
        }
    }
}
