//! The movements in a party's wallets.

use actix_web::{
    HttpResponse, get,
    http::header::ContentDisposition,
    web::{Path, ServiceConfig},
};
use foldhash::HashMap;
use itertools::Itertools;
use maud::{Markup, html};

use crate::{
    console::{
        action::Field,
        format,
        request::{StaffRequest, encode},
    },
    ids::PartyId,
    investors::statement::{self, SortOrder, StatementQuery},
    listings::store,
    money::Money,
    parties,
    web::Problem,
};

const PERIOD: &[Field] =
    &[Field::optional("from", "From", "").date(), Field::optional("to", "To", "").date()];

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(download_statement);
}

pub async fn show(
    request: &StaffRequest,
    party: PartyId,
    query: StatementQuery,
) -> Result<Markup, Problem> {
    let query = StatementQuery { sort: SortOrder::Newest, ..query };
    let page = statement::page(&request.context, party, query).await?.page;
    let ids = page.data.iter().filter_map(|line| line.listing_id).collect_vec();
    let listings = store::find_all(&request.context.db, &ids).await?;
    let titles: HashMap<_, _> =
        listings.iter().map(|listing| (listing.id, &listing.terms.title)).collect();
    let columns =
        ["Posted", "What", "#Change to available", "#Change to held", "#Available", "#Held"];
    let table = format::table(columns, &page.data, "No money has moved.", |line| {
        [
            request.time(line.posted_at),
            html! {
                (format::words(&line.kind))
                @if let Some((id, title)) = line.listing_id.and_then(|id| titles.get_key_value(&id)) {
                    span.muted { " · " } (format::listing_link(*id, title))
                }
            },
            change(line.available_change),
            change(line.held_change),
            format::money(line.available),
            format::money(line.held),
        ]
    });
    let period = encode(request.fields.pairs().filter(|(name, _)| ["from", "to"].contains(name)));
    Ok(html! {
        div.heading.bottom {
            (request.filters(PERIOD))
            a.button href={ "/console/parties/" (party) "/statement.csv?" (period) } { "Download CSV" }
        }
        (table)
        (request.pager(&page))
    })
}

fn change(money: Money) -> Markup {
    html! {
        @if money.minor > 0 { span.good { "+" (format::number(money)) } }
        @else if money.minor < 0 { (format::number(money)) }
    }
}

#[get("/parties/{id}/statement.csv")]
async fn download_statement(
    request: StaffRequest,
    id: Path<PartyId>,
) -> Result<HttpResponse, Problem> {
    parties::get(&request.context.db, *id).await?;
    Ok(HttpResponse::Ok()
        .content_type("text/csv; charset=utf-8")
        .insert_header(ContentDisposition::attachment("statement.csv"))
        .streaming(statement::csv(&request.context, *id, request.fields.parse()?).await?))
}
