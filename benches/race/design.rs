//! The designs that are compared, and the workloads.

use std::ops::Range;

use strum::Display;

pub const INVESTORS: usize = 10_000;
pub const CONNECTIONS: usize = 256;
const CROWD: usize = 4_096;
pub const BIDS_IN_AN_ORDER: usize = 20;

/// Numbered from 0. One bid fills the first. The others are too large for a rush to fill.
pub const LISTINGS: usize = 1_001;
pub const ROOMY_CENTS: i64 = 100_000_000_000;
pub const WALLET_CENTS: i64 = 100_000_000;
/// It is checked for every bid, and no investor reaches it within a run.
pub const MAX_PER_INVESTOR_CENTS: i64 = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, clap::ValueEnum)]
pub enum Design {
    Fullbook,
    #[strum(to_string = "per-bid WATCH")]
    Watch,
    #[strum(to_string = "row lock")]
    RowLock,
    Lua,
    #[strum(to_string = "ceiling")]
    Ceiling,
    #[strum(to_string = "bare HTTP")]
    Bare,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, clap::ValueEnum)]
pub enum Workload {
    /// Everybody bids on one listing.
    #[strum(to_string = "One hot listing")]
    Hot,
    /// The same, over 4,096 connections.
    #[strum(to_string = "The crowd")]
    Crowd,
    /// Everybody bids on one listing that has a `max_per_investor`.
    #[strum(to_string = "A cap for each investor")]
    Capped,
    /// Bids fall at random on 1,000 listings.
    #[strum(to_string = "1,000 listings")]
    Spread,
    /// Each request is an order of bids on 20 of the 1,000 listings. No rival takes orders.
    #[strum(to_string = "Orders of 20")]
    Orders,
    /// Everybody bids on a listing that is full.
    #[strum(to_string = "Refusals on a full listing")]
    Full,
    /// One connection sends one bid at a time.
    #[strum(to_string = "A lone bid")]
    Lone,
}

impl Workload {
    /// The designs that it is worth comparing at this work.
    pub fn designs(self) -> &'static [Design] {
        use Design::*;
        match self {
            Self::Hot | Self::Spread => &[Fullbook, Watch, RowLock, Lua, Ceiling],
            Self::Crowd => &[Fullbook, RowLock, Lua, Ceiling],
            Self::Capped => &[Fullbook, Lua],
            Self::Orders => &[Fullbook],
            Self::Full => &[Fullbook, Lua, Bare],
            Self::Lone => &[Fullbook, RowLock, Lua],
        }
    }

    pub fn listings(self) -> Range<usize> {
        match self {
            Self::Full => 0..1,
            Self::Hot | Self::Crowd | Self::Capped | Self::Lone => 1..2,
            Self::Spread | Self::Orders => 1..LISTINGS,
        }
    }

    pub fn connections(self) -> usize {
        match self {
            Self::Lone => 1,
            Self::Crowd => CROWD,
            _ => CONNECTIONS,
        }
    }
}
