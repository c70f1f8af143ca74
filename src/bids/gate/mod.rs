//! The gate caps what a listing raises, with a Redis `WATCH` transaction.
//!
//! One transaction for each bid collapses under contention, so the gate commits in groups. Each
//! lane has one task ([`lane`]) that takes the waiting bids ([`queue`]), watches and reads their
//! listings ([`keys`]), judges them in arrival order ([`rules`]), and commits totals, records and
//! one outbox entry together. Then it publishes the group and answers its requests ([`answers`]).
//! Restocks are part of the same transactions, because a rush would abort separate ones for ever.

mod answers;
mod batch;
mod inbox;
mod jobs;
mod keys;
mod lane;
mod queue;
mod rules;
#[cfg(test)]
mod rules_test;

pub use inbox::Lanes;
pub use jobs::{Answer, Merge, SealEnd, SettledGroup, WaitFor};
pub use keys::{FieldsToRead, Keys, StoredGate};
pub use lane::spawn_lanes;
pub use rules::{Gate, GateTotals, InvestorTotals, Record, Refusal, Request, SealToken};
