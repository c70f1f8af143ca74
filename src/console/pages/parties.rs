//! The newest parties, and the search box.

use actix_web::{Either, HttpResponse, get, web::ServiceConfig};
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    console::{
        format,
        layout::Heading,
        request::{StaffRequest, redirect},
    },
    parties::{self, Profile},
    text::Label,
    web::{Cursor, Page, Paging, Problem},
};

const MOST_FOUND: usize = 50;

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((newest_parties, search));
}

#[get("/parties")]
async fn newest_parties(request: StaffRequest) -> Result<Markup, Problem> {
    let Paging { limit, cursor } = request.fields.parse()?;
    let before = Cursor::time_and_id(&cursor)?;
    let newest = parties::newest(&request.context.db, None, before, limit.to_fetch()).await?;
    let page = Page::of(newest, limit, |party| (party.created_at, party.id));
    let heading = Heading::new("Parties", "Investors and borrowers, newest first.");
    Ok(request.page(
        heading,
        html! { (table(&request, &page.data, "No parties yet.")) (request.pager(&page)) },
    ))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    q: Label,
}

#[get("/search")]
async fn search(request: StaffRequest) -> Result<Either<HttpResponse, Markup>, Problem> {
    let Search { q } = request.fields.parse()?;
    let go_to = |path: String| Ok(Either::Left(redirect(&path, None)));
    if let Some(listing) = format::listing_id_in(q.as_str()) {
        return go_to(format!("/console/listings/{listing}"));
    }
    let found = parties::search(&request.context.db, &q, MOST_FOUND).await?;
    if let [party] = &*found {
        return go_to(format!("/console/parties/{}", party.id));
    }
    let if_empty = "Nothing found. Give the start of a party's name, its payment reference or external id, or the id of a party, a listing or a bid.";
    let content = html! {
        (table(&request, &found, if_empty))
        @if found.len() == MOST_FOUND { small { "These are the first " (MOST_FOUND) ". Type more of the name." } }
    };
    Ok(Either::Right(
        request.page(
            Heading::new("Search", &format!("Parties that match “{}”.", q.as_str())),
            content,
        ),
    ))
}

fn table(request: &StaffRequest, parties: &[Profile], if_empty: &str) -> Markup {
    format::table(
        ["Name", "External id", "Payment reference", "Joined"],
        parties,
        if_empty,
        |party| {
            [
                html! { (format::party_link(party.id, &party.name)) @if party.suspended { " " (format::badge(&"suspended")) } },
                format::or_dash(party.external_id.as_ref().map(|id| html! { bdi { (id) } })),
                html! { code.id { (party.payment_reference) } },
                request.time(party.created_at),
            ]
        },
    )
}
