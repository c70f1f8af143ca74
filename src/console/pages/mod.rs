//! The pages, and the forms on them.

mod audit_log;
mod bank;
mod bid;
mod bids;
mod books;
mod concerns;
mod corrections;
mod debts;
mod deposits;
mod history;
mod links;
mod listing;
mod listing_actions;
mod listing_details;
mod listing_editor;
mod listings;
mod loan;
mod loan_actions;
mod loans;
mod market;
mod market_actions;
mod parties;
mod party;
mod party_actions;
mod party_choice;
mod party_statement;
mod payout_accounts;
mod payout_batches;
mod pipeline;
mod portfolio;
mod reports;
mod review;
mod search;
mod today;
mod webhook_actions;
mod webhooks;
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
        .configure(party_actions::routes)
        .configure(party_statement::routes)
        .configure(portfolio::routes)
        .configure(review::routes)
        .configure(listing_editor::routes)
        .configure(listing_details::routes)
        .configure(bid::routes)
        .configure(loans::routes)
        .configure(loan_actions::routes)
        .configure(reports::routes)
        .configure(search::routes)
        .configure(webhooks::routes)
        .configure(webhook_actions::routes)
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
