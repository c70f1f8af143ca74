//! Fullbook: a peer-to-peer lending backend.

pub mod sandbox;
pub mod schedule;
