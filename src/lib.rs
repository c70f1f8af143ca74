//! Fullbook: a peer-to-peer lending backend. `docs/architecture.md` is the map.

pub mod access;
pub mod app;
pub mod autoinvest;
pub mod bids;
pub mod cli;
pub mod clock;
pub mod closing;
pub mod events;
pub mod example;
pub mod finance;
pub mod ids;
pub mod infra;
pub mod investors;
pub mod ledger;
pub mod listings;
pub mod money;
pub mod parties;
pub mod sandbox;
pub mod schedule;
pub mod servicing;
pub mod streams;
pub mod text;
pub mod wallets;
pub mod web;
