//! A borrower's request for a loan, from its draft until it opens for bids.

mod browse;
mod browse_http;
mod edit;
mod funding;
mod grade;
mod http;
mod listing;
mod refusals;
pub mod review;
pub mod store;
mod terms;
mod view;

pub use browse::{Browse, Sort, browse};
pub use edit::{ListingChanges, edit};
pub use funding::Funding;
pub use grade::Grade;
pub use http::{Grading, routes};
pub use listing::{Listing, Status};
pub use review::set_grade;
pub(crate) use store::query_listings;
pub use terms::{
    Approval, BidRules, Collection, InvalidTerm, NewListing, Terms, WrongBidSize,
    check_origination_fee, check_term_months,
};
pub use view::ListingView;
