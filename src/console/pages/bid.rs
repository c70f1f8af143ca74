//! One bid.

use actix_web::{
    get,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};

use crate::{
    console::{
        format::{self, PartyNames},
        layout::Heading,
        request::StaffRequest,
    },
    ids::BidId,
    investors::bids::{self, MyBid},
    web::Problem,
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(show_bid);
}

#[get("/bids/{id}")]
async fn show_bid(request: StaffRequest, id: Path<BidId>) -> Result<Markup, Problem> {
    let found = bids::find_all(&request.context.db, &[*id]).await?.pop();
    let MyBid { bid, listing_title, .. } = found.ok_or_else(|| Problem::not_found("bid"))?;
    let heading = Heading {
        title: "Bid",
        beside: format::badge(&bid.status),
        below: html! { code.id { (bid.id) } },
        ..Heading::default()
    };
    let facts = format::facts([
        ("Investor", PartyNames::of(&request, [bid.investor_id]).await?.link(bid.investor_id)),
        ("Listing", format::listing_link(bid.listing_id, listing_title)),
        ("Amount", format::money(bid.amount)),
        ("Asked for", format::money(bid.requested_amount)),
        ("Placed", request.time(bid.created_at)),
        (
            "Cancellable until",
            format::or_dash(bid.cancellable_until.map(|time| request.time(time))),
        ),
    ]);
    let content = html! {
        @if let Some(reason) = bid.reason { p.banner.bad.narrow { (format::with_code(reason.meaning())) } }
        section.card.padded.narrow { (facts) }
    };
    Ok(request.page(heading, content))
}
