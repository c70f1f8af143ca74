//! The pages, and the forms on them.

mod audit_log;
mod bank;
mod bids;
mod books;
mod corrections;
mod debts;
mod deposits;
mod history;
mod links;
mod listing;
mod listing_actions;
mod listings;
mod market;
mod market_actions;
mod parties;
mod party;
mod party_choice;
mod payout_accounts;
mod payout_batches;
mod pipeline;
mod today;
mod withdrawals;

use actix_web::{HttpResponse, routes, web::ServiceConfig};
use serde::Deserialize;

use super::request::redirect;
use crate::{
    access::{Staff, keys::Role},
    web::Cursor,
};

/// The query of a page with tabs.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TabQuery<Tab> {
    #[serde(default)]
    show: Tab,
    cursor: Option<Cursor>,
}

pub fn routes(routes: &mut ServiceConfig) {
    routes
        .service(start)
        .configure(listings::routes)
        .configure(listing::routes)
        .configure(listing_actions::routes)
        .configure(market::routes)
        .configure(parties::routes)
        .configure(party::routes)
        .configure(withdrawals::routes)
        .configure(deposits::routes)
        .configure(corrections::routes)
        .configure(payout_accounts::routes)
        .configure(payout_batches::routes)
        .configure(today::routes)
        .configure(bank::routes)
        .configure(books::routes)
        .configure(pipeline::routes)
        .configure(audit_log::routes);
}

/// Each role starts at its own queue.
#[routes]
#[get("")]
#[get("/")]
async fn start(staff: Staff) -> HttpResponse {
    let queue = if staff.role == Role::Finance { "/console/today" } else { "/console/review" };
    redirect(queue, None)
}
