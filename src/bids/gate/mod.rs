//! The gate caps what a listing raises, with a Redis `WATCH` transaction.
//!
//! One transaction for each bid collapses under contention, so the gate commits in groups. Each
//! lane has one task ([`lane`]) that takes the bids that are waiting ([`lobby`]), watches and reads their
//! listings ([`keys`]), judges them in arrival order ([`rules`]), and commits totals, records and
//! one outbox entry together. Restocks ride in the same transactions, or a rush would abort them
//! for ever.

mod batch;
mod jobs;
mod keys;
mod lane;
mod lobby;
mod rules;
#[cfg(test)]
mod rules_test;

pub use jobs::{Answer, Lanes, Merge, SealEnd, Settled, Waiter};
pub use keys::{Found, Keys, Wanted};
pub use lane::spawn_lanes;
pub use lobby::Passage;
pub use rules::{Gate, Head, Record, Refusal, Request, SealToken, Stake};
