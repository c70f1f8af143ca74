//! The search box.

use actix_web::{Either, HttpResponse, get, web::ServiceConfig};
use itertools::Itertools;
use maud::{Markup, html};
use serde::Deserialize;

use crate::{
    access::keys::Role,
    banking::payment_search::{self, Payment},
    bids,
    console::{
        format::{self, PartyNames},
        layout::Heading,
        request::{StaffRequest, encode, redirect},
    },
    listings::{self, Browse, Listing, store},
    loans::repayment_view,
    parties,
    text::Label,
    web::Problem,
};

const MOST_FOUND: usize = 50;

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(search);
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Search {
    q: Label,
}

#[get("/search")]
async fn search(request: StaffRequest) -> Result<Either<HttpResponse, Markup>, Problem> {
    let (request, db) = (&request, &request.context.db);
    let Search { q } = request.fields.parse()?;
    let go_to = |path: String| Ok(Either::Left(redirect(&format!("/console{path}"), None)));
    if let Some(path) = page_of_id(request, q.as_str()).await? {
        return go_to(path);
    }
    let (parties, listings, payments) = tokio::try_join!(
        async { Ok(parties::search(db, &q, MOST_FOUND).await?) },
        find_listings(request, &q),
        async { Ok(payment_search::search(db, &q, MOST_FOUND as i64).await?) },
    )?;
    match (&*parties, &*listings, &*payments) {
        ([party], [], []) => return go_to(format!("/parties/{}", party.id)),
        ([], [listing], []) => return go_to(format!("/listings/{}", listing.id)),
        _ => {}
    }

    let with_text = |name| encode([(name, q.as_str())]);
    let content = html! {
        @if parties.is_empty() && listings.is_empty() && payments.is_empty() {
            p.card.empty { "Nothing found. Give words of a party's name or of a listing, a payment reference, a bank's reference, an external id or an id." }
        }
        @if !payments.is_empty() { h2 { "Payments" } (payments_table(request, &payments).await?) }
        @if !parties.is_empty() {
            h2 { "Parties" } (super::parties::table(request, &parties))
            @if parties.len() == MOST_FOUND { small { "There may be more than these " (MOST_FOUND) ". Type more of the name." } }
        }
        @if !listings.is_empty() {
            h2 { "Listings" } (super::listings::table(request, &listings).await?)
            @if listings.len() >= MOST_FOUND { a href={ "/console/listings?" (with_text("q")) } { "All listings with these words" } }
        }
        @if request.has(Some(Role::Finance)) {
            p { a href={ "/console/bank-lines?" (with_text("text")) } { "Look for it in the text of bank lines" } }
        }
    };
    let heading = Heading::new("Search", &format!("What matches “{}”.", q.as_str()));
    Ok(Either::Right(request.page(heading, content)))
}

/// Of a listing, a bid or a repayment that exists.
async fn page_of_id(request: &StaffRequest, text: &str) -> sqlx::Result<Option<String>> {
    let db = &request.context.db;
    Ok(if let Ok(id) = text.parse() {
        store::find_all(db, &[id]).await?.pop().map(|_| format!("/listings/{id}"))
    } else if let Ok(id) = text.parse() {
        bids::store::find_all(db, &[id]).await?.pop().map(|_| format!("/bids/{id}"))
    } else if let Ok(id) = text.parse() {
        let found = repayment_view::find(&mut *db.acquire().await?, id).await?;
        found.map(|repayment| format!("/listings/{}?show=repayments", repayment.listing_id))
    } else {
        None
    })
}

/// The one with this external id, and then those with these words.
async fn find_listings(request: &StaffRequest, text: &Label) -> Result<Vec<Listing>, Problem> {
    let mut found = Vec::new();
    for browse in [
        Browse { external_id: Some(text.clone()), ..Browse::default() },
        Browse { q: Some(text.clone()), ..Browse::default() },
    ] {
        found.extend(listings::browse(&request.context, &request.caller(), browse).await?.data);
    }
    Ok(found.into_iter().unique_by(|listing| listing.id).collect())
}

async fn payments_table(request: &StaffRequest, payments: &[Payment]) -> sqlx::Result<Markup> {
    let names = PartyNames::of(request, payments.iter().map(|payment| payment.party_id)).await?;
    let columns = ["What", "Party", "#Amount", "The bank's reference", "When"];
    Ok(format::table(columns, payments, "", |payment| {
        [
            request.link(&payment.id, if payment.is_deposit { "Deposit" } else { "Withdrawal" }),
            names.link(payment.party_id),
            format::money(payment.amount),
            format::or_dash(payment.reference.as_ref().map(|text| html! { bdi { (text) } })),
            request.time(payment.created_at),
        ]
    }))
}
