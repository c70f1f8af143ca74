//! Every integration test, in one binary, against one set of real servers.

mod access;
mod autoinvest;
mod bad_input;
mod bid_rules;
mod bidding;
mod browsing;
mod chaos;
mod console;
mod demo;
mod event_feed;
mod example_page;
mod faults;
mod finance;
mod harness;
mod limits;
mod listings;
mod loans;
mod my_money;
mod openapi;
mod operations;
mod pauses;
mod restock;
mod streams;
mod upgrade;
mod wallets;
mod webhooks;
