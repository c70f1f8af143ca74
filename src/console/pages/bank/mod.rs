//! Finance's pages about the bank: its accounts, their statements, and what each line stands for.

pub mod accounts;
mod assign;
mod in_transit;
mod layout_form;
mod line;
mod lines;
mod merge;
mod preview;
mod split;
pub mod statements;
mod upload;

use actix_web::web::ServiceConfig;

pub fn routes(routes: &mut ServiceConfig) {
    routes
        .configure(upload::routes)
        .configure(statements::routes)
        .configure(lines::routes)
        .configure(line::routes)
        .configure(assign::routes)
        .configure(split::routes)
        .configure(in_transit::routes)
        .configure(accounts::routes)
        .configure(merge::routes);
}
