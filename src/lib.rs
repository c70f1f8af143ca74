//! Fullbook: a peer-to-peer lending backend.

pub mod schedule;
