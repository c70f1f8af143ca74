//! A listing's terms, as rows of facts.

use maud::{Markup, html};

use super::format;
use crate::listings::Listing;

/// Those that are set at approval.
pub fn platforms(listing: &Listing) -> Markup {
    let reflection = match i64::from(listing.reflection_seconds) {
        0 => "None".into(),
        seconds if seconds % 86_400 == 0 => format::count(seconds / 86_400, "day"),
        seconds => format::count(seconds, "second"),
    };
    format::facts([
        ("Grade", format::or_dash(listing.grade.as_ref().map(ToString::to_string))),
        ("Reflection period", html! { (reflection) }),
        ("Origination fee", html! { (listing.origination_fee) "%" }),
        ("Servicing fee", html! { (listing.servicing_fee) "%" }),
        ("Share for manual bids", html! { (listing.manual_share) "%" }),
        ("Tickets", html! { @if listing.requires_ticket { "Needed" } @else { "Not needed" } }),
        ("Late interest", html! { (listing.late_rate) "% a year" }),
        ("Late fee", format::money(listing.terms.currency.money(listing.late_fee))),
        ("Grace period", html! { (format::count(listing.grace_days.into(), "day")) }),
    ])
}
