//! Every integration test, in one binary, against one set of real servers.

mod access;
mod bad_input;
mod bid_rules;
mod bidding;
mod chaos;
mod console;
mod demo;
mod event_feed;
mod faults;
mod finance;
mod harness;
mod listings;
mod loans;
mod openapi;
mod operations;
mod pauses;
mod restock;
mod wallets;
mod webhooks;
