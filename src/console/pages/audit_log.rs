use std::fmt::Display;

use actix_web::{get, web::ServiceConfig};
use itertools::Itertools;
use maud::{Markup, html};

use super::{
    history,
    party_choice::{FROM, PartyChoice, TO},
};
use crate::{
    access::{
        Finance,
        keys::{self, Role},
    },
    console::{action::Field, action_names, format, layout::Heading, request::StaffRequest},
    finance::audit_log::Filter,
    web::Problem,
};

const FILTERS: [Field; 4] = [
    Field::optional("key_id", "Who", "").one_of(&[("", "Anybody")]),
    Field::optional("topic", "What", "").one_of(&[("", "Anything")]),
    FROM,
    TO,
];

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(list_entries);
}

#[get("/audit-log")]
async fn list_entries(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let choice = PartyChoice::of(&request).await?;
    let filter = Filter { party_id: choice.id(), ..request.read(&FILTERS)? };
    let keys = keys::list(&request.context).await?.into_iter();
    let staff = keys.filter(|key| key.role != Role::Signin).map(|key| {
        let revoked = if key.revoked_at.is_some() { ", revoked" } else { "" };
        (key.id.to_string(), format!("{} ({}{revoked})", key.name, key.role))
    });
    let topics = action_names::topics().map(|topic| (topic.to_owned(), format::words(&topic)));
    let choices = [("key_id", staff.collect_vec()), ("topic", topics.collect_vec())];
    let subject = (filter.subject.as_ref().map(|subject| subject.as_str().to_owned()))
        .or(filter.listing_id.map(|listing| listing.to_string()));
    let below = html! {
        "What staff did" @if let Some(id) = subject { " to " (request.link(&id, html! { code { (id) } })) } ", newest first."
    };
    let entries = history::paged(&request, &filter).await?;
    Ok(request.page(
        Heading { title: "Audit log", below, ..Heading::default() },
        choice.above_with(&request, &FILTERS, &choices, entries),
    ))
}

/// For the line under the title of a party's or a listing's page.
pub fn link(request: &StaffRequest, id: impl Display) -> Markup {
    let id = id.to_string();
    let filter = if format::listing_id_in(&id).is_some() { "listing_id" } else { "party_id" };
    html! {
        @if request.has(Some(Role::Finance)) { " · " a href={ "/console/audit-log?" (filter) "=" (id) } { "Audit log" } }
    }
}
