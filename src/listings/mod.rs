//! A borrower's request for a loan, from its draft until it opens for bids.

mod funding;
mod http;
mod listing;
pub mod review;
pub mod store;
mod terms;
mod view;

pub use funding::Funding;
pub use http::routes;
pub use listing::{Listing, Status};
pub use terms::{Approval, BidRules, NewListing, Terms};
pub use view::ListingView;
