//! A listing's terms, as rows of facts.

use maud::{Markup, html};

use super::{format, request::StaffRequest};
use crate::listings::Listing;

pub const COLLECTIONS: &[(&str, &str)] = &[("automatic", "Automatic"), ("manual", "Manual")];

pub fn rate(listing: &Listing) -> Markup {
    let term = format::count(listing.terms.term_months.into(), "month");
    let repayment = format::words(&listing.terms.repayment).to_lowercase();
    format::figure(
        "Rate",
        format!("{}%", listing.terms.annual_rate),
        format!("{term}, {repayment}"),
    )
}

pub fn borrowers(request: &StaffRequest, listing: &Listing) -> Markup {
    let (terms, rules) = (&listing.terms, listing.terms.rules);
    let money = |minor| format::money(terms.currency.money(minor));
    let each_investor = html! {
        @if rules.one_bid_per_investor { "One bid" } @else { "Many bids" }
        @if let Some(most) = rules.max_per_investor { ", up to " (money(most)) }
    };
    format::facts([
        ("Opens", terms.opens_at.map_or(html! { "On approval" }, |time| request.time(time))),
        (
            "Closes",
            terms.closes_at.map_or(html! { "14 days after opening" }, |time| request.time(time)),
        ),
        ("Minimum funding", money(terms.min_funding)),
        ("Minimum bid", money(rules.min_bid)),
        ("Bid step", money(rules.bid_step)),
        ("Each investor", each_investor),
    ])
}

/// Those that are set at approval.
pub fn platforms(listing: &Listing) -> Markup {
    let reflection = match i64::from(listing.reflection_seconds) {
        0 => "None".into(),
        seconds if seconds % 86_400 == 0 => format::count(seconds / 86_400, "day"),
        seconds => format::count(seconds, "second"),
    };
    let of_funding = [
        ("Grade", format::or_dash(listing.grade.as_ref().map(ToString::to_string))),
        ("Reflection period", html! { (reflection) }),
        ("Share for manual bids", html! { (listing.manual_share) "%" }),
        ("Tickets", html! { @if listing.requires_ticket { "Needed" } @else { "Not needed" } }),
        ("Origination fee", html! { (listing.origination_fee) "%" }),
    ];
    format::facts(of_funding.into_iter().chain(of_collection(listing)))
}

pub fn of_collection(listing: &Listing) -> [(&'static str, Markup); 5] {
    [
        ("Servicing fee", html! { (listing.servicing_fee) "%" }),
        ("Collection", html! { (format::words(&listing.collection)) }),
        ("Late interest", html! { (listing.late_rate) "% a year" }),
        ("Late fee", format::money(listing.terms.currency.money(listing.late_fee))),
        ("Grace period", html! { (format::count(listing.grace_days.into(), "day")) }),
    ]
}
