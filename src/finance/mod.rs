//! What a finance team needs to say that the platform holds exactly what it owes.

pub mod audit_log;
pub mod books;
pub mod client_money;
pub mod corrections;
pub mod export;
pub mod reconcile;
mod transfers;
pub mod wallet_rebuild;

use std::time::Duration;

use crate::{
    infra::{Context, Tasks, redis::Redis},
    ledger::days,
    web::Routes,
};

pub fn routes(routes: &mut Routes) {
    routes
        .configure(reconcile::routes)
        .configure(books::routes)
        .configure(corrections::routes)
        .configure(transfers::routes)
        .configure(export::routes)
        .configure(audit_log::routes);
}

/// A worker's part.
pub fn spawn(tasks: &Tasks, context: &Context, redis: &Redis) {
    tasks.every(
        "daily reconciliation",
        Duration::from_secs(60),
        &(context.clone(), redis.clone()),
        reconcile::runs::run_daily,
    );
    tasks.every("time zone rules", Duration::from_secs(86_400), context, days::follow_zone_rules);
    tasks.every("daily totals", Duration::from_secs(10), context, books::totals::bring_up_to_date);
}
