//! Fullbook: a peer-to-peer lending backend.
