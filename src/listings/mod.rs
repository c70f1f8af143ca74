//! A borrower's request for a loan, from its draft until it opens for bids.

mod actor;
mod browse;
mod browse_http;
mod details;
mod drafts;
mod funding;
mod grade;
mod http;
mod listing;
mod market_terms;
mod refusals;
pub mod review;
pub mod store;
mod terms;
mod view;

pub use actor::ListingActor;
pub use browse::{Browse, Sort, browse};
pub use details::{Description, Details, Document};
pub use drafts::{ListingChanges, create, edit};
pub use funding::Funding;
pub use grade::Grade;
pub use http::{Grading, routes};
pub use listing::{Listing, Status};
pub use market_terms::{MarketChanges, MarketTerms};
pub use review::set_grade;
pub(crate) use store::query_listings;
pub use terms::{
    Approval, BidRules, Collection, InvalidTerm, NewListing, Terms, WrongBidSize,
    check_origination_fee, check_term_months,
};
pub use view::{DetailedListing, ListingView};
