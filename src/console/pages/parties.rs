//! The newest parties.

use actix_web::{get, web::ServiceConfig};
use maud::{Markup, html};

use super::party_actions;
use crate::{
    console::{format, layout::Heading, request::StaffRequest},
    parties::{self, Profile},
    web::{Cursor, Page, Paging, Problem},
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(newest_parties);
}

#[get("/parties")]
async fn newest_parties(request: StaffRequest) -> Result<Markup, Problem> {
    let Paging { limit, cursor } = request.fields.parse()?;
    let before = Cursor::time_and_id(&cursor)?;
    let newest = parties::newest(&request.context.db, None, before, limit.to_fetch()).await?;
    let page = Page::of(newest, limit, |party| (party.created_at, party.id));
    let heading = Heading {
        actions: request.button(&party_actions::CREATE, "", ""),
        ..Heading::new(
            "Parties",
            "Investors and borrowers, newest first. The search box finds any of them.",
        )
    };
    Ok(request.page(heading, html! { (table(&request, &page.data)) (request.pager(&page)) }))
}

pub fn table(request: &StaffRequest, parties: &[Profile]) -> Markup {
    let columns = ["Name", "External id", "Payment reference", "Joined"];
    format::table(columns, parties, "No parties yet.", |party| {
        [
            html! { (format::party_link(party.id, &party.name)) " " (status(request, party)) },
            format::or_dash(party.external_id.as_ref().map(|id| html! { bdi { (id) } })),
            html! { code.id { (party.payment_reference) } },
            request.time(party.created_at),
        ]
    })
}

/// A badge, unless all is well.
pub fn status(request: &StaffRequest, party: &Profile) -> Markup {
    let has_expired = party.verified_until.is_some_and(|time| time <= request.context.clock.now());
    html! {
        @if party.erased_at.is_some() { (format::badge(&"erased")) }
        @else if party.suspended { (format::badge(&"suspended")) }
        @else if has_expired { (format::badge(&"verification_expired")) }
    }
}
