//! Finance's pages about the books as a whole.

pub mod days;
mod exports;
pub mod reconciliations;
mod trial_balance;

use actix_web::web::ServiceConfig;

pub fn routes(routes: &mut ServiceConfig) {
    routes
        .configure(reconciliations::routes)
        .configure(days::routes)
        .configure(trial_balance::routes)
        .configure(exports::routes);
}
