use std::fmt::Display;

use actix_web::{get, web::ServiceConfig};
use maud::{Markup, html};

use crate::{
    access::{Finance, keys::Role},
    console::{format, layout::Heading, request::StaffRequest},
    finance::audit_log::{self, Filter},
    web::Problem,
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(list_entries);
}

#[get("/audit-log")]
async fn list_entries(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let filter: Filter = request.fields.parse()?;
    let page = audit_log::list(&request.context, &filter).await?;
    let table = format::table(
        ["When", "Who", "Did", "To", "Party", "#Amount", "Why"],
        &page.data,
        "No entries.",
        |entry| {
            [
                request.time(entry.at),
                html! { bdi { (entry.actor) } },
                html! { code { (entry.action) } },
                html! {
                    (format::subject(&entry.subject))
                    @if let Some(reference) = &entry.reference { small { bdi { (reference) } } }
                },
                format::or_dash(entry.party_id.map(|party| format::subject(&party.to_string()))),
                format::or_dash(entry.amount.map(format::money)),
                format::or_dash(entry.reason.as_ref().map(|reason| html! { bdi { (reason) } })),
            ]
        },
    );
    let below = html! {
        "What staff did" @if let Some(subject) = &filter.subject { " to " (format::subject(subject.as_str())) } ", newest first."
    };
    Ok(request.page(
        Heading { title: "Audit log", below, ..Heading::default() },
        html! { (table) (request.pager(&page)) },
    ))
}

/// For the line under a page's title.
pub fn link(request: &StaffRequest, id: impl Display) -> Markup {
    html! { @if request.has(Some(Role::Finance)) { " · " a href={ "/console/audit-log?subject=" (id) } { "Audit log" } } }
}
