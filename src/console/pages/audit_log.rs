use std::fmt::Display;

use actix_web::{get, web::ServiceConfig};
use maud::{Markup, html};

use crate::{
    access::{Finance, keys::Role},
    console::{layout::Heading, show, visit::Visit},
    finance::audit_log::{self, Filter},
    web::Problem,
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(list_entries);
}

#[get("/audit-log")]
async fn list_entries(_: Finance, visit: Visit) -> Result<Markup, Problem> {
    let filter: Filter = visit.fields.parse()?;
    let page = audit_log::list(&visit.context, &filter).await?;
    let table = show::table(
        ["When", "Who", "Did", "To", "Party", "#Amount", "Why"],
        &page.data,
        "No entries.",
        |entry| {
            [
                visit.time(entry.at),
                html! { bdi { (entry.actor) } },
                html! { code { (entry.action) } },
                html! {
                    (show::subject(&entry.subject))
                    @if let Some(reference) = &entry.reference { small { bdi { (reference) } } }
                },
                show::or_dash(entry.party_id.map(|party| show::subject(&party.to_string()))),
                show::or_dash(entry.amount.map(show::money)),
                show::or_dash(entry.reason.as_ref().map(|reason| html! { bdi { (reason) } })),
            ]
        },
    );
    let below = html! {
        "What staff did" @if let Some(subject) = &filter.subject { " to " (show::subject(subject.as_str())) } ", newest first."
    };
    Ok(visit.page(
        Heading { title: "Audit log", below, ..Heading::default() },
        html! { (table) (visit.pager(&page)) },
    ))
}

/// For the line under a page's title.
pub fn link(visit: &Visit, id: impl Display) -> Markup {
    html! { @if visit.has(Some(Role::Finance)) { " · " a href={ "/console/audit-log?subject=" (id) } { "Audit log" } } }
}
