//! Links to the page of whatever an id names.

use std::fmt::Display;

use maud::{Markup, Render, html};

use crate::{
    access::keys::Role,
    console::{format, request::StaffRequest},
};

/// An id's prefix, the pages of such things, and the role that those need.
const PAGES: [(&str, &str, Option<Role>); 6] = [
    ("pty_", "parties", None),
    ("dep_", "deposits", None),
    ("wdr_", "withdrawals", None),
    ("stl_", "bank-lines", Some(Role::Finance)),
    ("pob_", "payout-batches", Some(Role::Finance)),
    ("rec_", "reconciliations", Some(Role::Finance)),
];

impl StaffRequest {
    /// None if `id` has no page that this role may see.
    pub fn address_of(&self, id: impl Display) -> Option<String> {
        let id = id.to_string();
        if let Some(listing) = format::listing_id_in(&id) {
            return Some(format!("/console/listings/{listing}"));
        }
        let is_id = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let (_, pages, role) = PAGES.iter().find(|(prefix, ..)| id.starts_with(prefix))?;
        (is_id && self.has(*role)).then(|| format!("/console/{pages}/{id}"))
    }

    /// Only the text, if `id` has no such page.
    pub fn link(&self, id: impl Display, text: impl Render) -> Markup {
        html! { @match self.address_of(id) { Some(address) => a href=(address) { (text) }, None => (text) } }
    }
}
