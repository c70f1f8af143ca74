//! Payments that were booked by hand, and that no statement shows yet.

use actix_web::{get, web::ServiceConfig};
use maud::{Markup, html};

use super::lines::signed;
use crate::{
    access::Finance,
    banking::awaited::{self, AwaitedPayment, MOST_LISTED, Which},
    console::{
        format::{self, PartyNames},
        layout::Heading,
        pages::party_choice::PartyChoice,
        request::StaffRequest,
    },
    web::Problem,
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(list_in_transit);
}

#[get("/in-transit")]
async fn list_in_transit(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let choice = PartyChoice::of(&request).await?;
    let payments = awaited::list(&request.context.db, Which::InTransit, choice.id()).await?;
    let open = |payment: &AwaitedPayment| {
        html! { a.button href=[request.address_of(payment.spelled_id())] { "Open" } }
    };
    let content = html! {
        @if payments.len() > MOST_LISTED {
            p.banner.warn {
                "Over " (format::number(MOST_LISTED)) " payments are in transit, and these are only some. Find a party, or "
                a href="/console/exports/in_transit" { "download them all" } "."
            }
        }
        (table(&request, &payments, "Nothing is in transit.", open).await?)
    };
    let summary = format!(
        "Booked by hand and on no statement yet, oldest first. Each is a break once the statements reach over {} past it.",
        format::count(request.context.settings.in_transit_days.into(), "day")
    );
    Ok(request.page(Heading::new("In transit", &summary), choice.above(&request, &[], content)))
}

pub async fn table(
    request: &StaffRequest,
    payments: &[AwaitedPayment],
    if_empty: &str,
    button: impl Fn(&AwaitedPayment) -> Markup,
) -> Result<Markup, Problem> {
    let names = PartyNames::of(request, payments.iter().map(|payment| payment.party_id)).await?;
    let columns = ["Party", "What", "#Amount", "Since", ""];
    Ok(format::table(columns, payments, if_empty, |payment| {
        [
            names.link(payment.party_id),
            html! {
                (format::words(&payment.kind))
                @if let Some(reference) = &payment.reference { small { bdi { (reference) } } }
            },
            signed(payment.amount),
            request.time(payment.created_at),
            html! { div.actions { (button(payment)) } },
        ]
    }))
}
