//! Formats values, tables and figures as HTML. Maud escapes every text that goes through here.

use std::fmt::Display;

use foldhash::HashMap;
use itertools::Itertools;
use maud::{Markup, html};
use serde::Serialize;

use super::{request::StaffRequest, typed};
use crate::{
    clock::DateTime,
    ids::{BidId, ListingId, PartyId},
    metadata::Metadata,
    money::{Minor, Money},
    parties,
    web::Page,
};

/// A whole or decimal number with commas between its thousands.
pub fn number(number: impl Display) -> String {
    let text = number.to_string();
    let (sign, digits) = text.strip_prefix('-').map_or(("", &*text), |digits| ("−", digits));
    let (whole, decimals) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
    let thousands = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",");
    format!("{sign}{thousands}{decimals}")
}

/// Such as "1 day" and "1,000 days".
pub fn count(count: i64, unit: &str) -> String {
    format!("{} {unit}{}", number(count), if count == 1 { "" } else { "s" })
}

pub fn money_text(money: Money) -> String {
    format!("{} {}", number(money), money.currency)
}

pub fn money(money: Money) -> Markup {
    html! { span.money { (number(money)) " " small { (money.currency) } } }
}

/// Red, unless it is zero.
pub fn alarming(amount: Money) -> Markup {
    html! { span.bad[amount.minor != 0] { (money(amount)) } }
}

pub fn next_due(day: Option<chrono::NaiveDate>, days_past_due: i32) -> Markup {
    html! {
        (or_dash(day.map(date)))
        @if days_past_due > 0 { small.bad { (count(days_past_due.into(), "day")) " late" } }
    }
}

/// As indented JSON, unless it is empty.
pub fn metadata(metadata: &Metadata) -> Option<String> {
    serde_json::to_string_pretty(metadata.unless_empty()?).ok()
}

pub fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Shows text between backticks as code.
pub fn with_code(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// An enum's name in the API.
pub fn api_name(value: &impl Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .and_then(|name| name.as_str().map(str::to_owned))
        .unwrap_or_default()
}

/// `in_review` as "In review".
pub fn words(value: &impl Serialize) -> String {
    sentence(&api_name(value).replace('_', " "))
}

/// The style sheet gives each status its colour.
pub fn badge(status: &impl Serialize) -> Markup {
    html! { span.badge data-status=(api_name(status)) { (words(status)) } }
}

pub fn or_dash(value: Option<impl maud::Render>) -> Markup {
    html! { @match value { Some(value) => (value), None => span.muted { "–" } } }
}

/// Rounded down, so that only what is full shows as 100%.
pub fn progress(part: Minor, whole: Minor) -> Markup {
    let percent = (i128::from(part) * 100).checked_div(whole.into()).unwrap_or(0);
    html! { span.progress { progress max="100" value=(percent) {} span { (percent) "%" } } }
}

pub fn listing_link(id: ListingId, text: impl Display) -> Markup {
    html! { a href={ "/console/listings/" (id) } { bdi { (text) } } }
}

pub fn party_link(id: PartyId, text: impl Display) -> Markup {
    html! { a href={ "/console/parties/" (id) } { bdi { (text) } } }
}

/// The listing id in a listing's id or a bid's id.
pub fn listing_id_in(id: &str) -> Option<ListingId> {
    id.parse().or_else(|_| id.parse().map(|bid: BidId| bid.listing)).ok()
}

/// The names of the parties on a page.
pub struct PartyNames(HashMap<PartyId, String>);

impl PartyNames {
    pub async fn of(
        request: &StaffRequest,
        ids: impl IntoIterator<Item = PartyId>,
    ) -> sqlx::Result<Self> {
        let parties =
            parties::find_all(&request.context.db, &ids.into_iter().collect_vec()).await?;
        Ok(Self(parties.into_iter().map(|party| (party.id, party.name)).collect()))
    }

    pub fn link(&self, id: PartyId) -> Markup {
        party_link(id, self.name(id))
    }

    pub fn name(&self, id: PartyId) -> &str {
        self.0.get(&id).map_or("Unknown party", String::as_str)
    }
}

/// A large figure with its name.
pub fn figure(name: &str, value: impl maud::Render, below: impl maud::Render) -> Markup {
    html! { div.card.figure { span.muted { (name) } strong { (value) } div.muted { (below) } } }
}

pub fn facts<'a>(facts: impl IntoIterator<Item = (&'a str, Markup)>) -> Markup {
    html! { dl { @for (name, value) in facts { div { dt { (name) } dd { (value) } } } } }
}

/// A column whose heading begins with `#` holds numbers. `row` gives one cell for each column.
pub fn table<T, const N: usize>(
    columns: [&str; N],
    rows: &[T],
    if_empty: &str,
    row: impl Fn(&T) -> [Markup; N],
) -> Markup {
    let class = |column: &str| column.starts_with('#').then_some("number");
    html! {
        div.card.table {
            @if rows.is_empty() {
                p.empty { (if_empty) }
            } @else {
                table {
                    thead { tr { @for column in columns { th class=[class(column)] { (column.trim_start_matches('#')) } } } }
                    tbody {
                        @for each in rows {
                            tr { @for (column, cell) in columns.iter().zip(row(each)) { td class=[class(column)] data-label=(column.trim_start_matches('#')) { div { (cell) } } } }
                        }
                    }
                }
            }
        }
    }
}

impl StaffRequest {
    /// In the business time zone. Pointing at it shows the exact time.
    pub fn time(&self, time: DateTime) -> Markup {
        let local = self.local(time);
        html! { time datetime=(local.format("%FT%T%:z")) title=(local.format("%F %T%.3f %Z")) { (local.format("%-d %b %Y, %H:%M")) } }
    }

    /// For a sentence, such as "5 Mar 2030, 14:00:07 CET".
    pub fn time_text(&self, time: DateTime) -> String {
        self.local(time).format("%-d %b %Y, %T %Z").to_string()
    }

    /// For a field that takes a time.
    pub fn time_value(&self, time: DateTime) -> String {
        self.local(time).format(typed::LOCAL_TIME).to_string()
    }

    fn local(&self, time: DateTime) -> chrono::DateTime<chrono_tz::Tz> {
        time.with_timezone(&self.context.clock.calendar().zone_at(time))
    }

    /// Links that set the query's field `name`. The page takes a missing one as `default`.
    pub fn tabs(&self, name: &str, default: &str, values: &[&str]) -> Markup {
        let chosen =
            Some(self.fields.get(name)).filter(|value| !value.is_empty()).unwrap_or(default);
        self.tabs_at(name, chosen, values)
    }

    pub fn tabs_at(&self, name: &str, chosen: &str, values: &[&str]) -> Markup {
        html! {
            nav.tabs id=(name) {
                @for value in values {
                    a href={ (self.link_with(name, value)) "#" (name) } aria-current=[(*value == chosen).then_some("page")] {
                        @if value.is_empty() { "All" } @else { (words(value)) }
                    }
                }
            }
        }
    }

    pub fn pager<T>(&self, page: &Page<T>) -> Markup {
        html! {
            nav.pager {
                @if !self.fields.get("cursor").is_empty() { a.button href=(self.link_with("cursor", "")) { "First page" } }
                @if let Some(next) = &page.next_cursor { a.button rel="next" href=(self.link_with("cursor", next.as_str())) { "Next page" } }
            }
        }
    }
}

pub fn date(date: chrono::NaiveDate) -> Markup {
    html! { time datetime=(date) { (date_text(date)) } }
}

pub fn date_text(date: chrono::NaiveDate) -> String {
    date.format("%-d %b %Y").to_string()
}

pub fn period(first: chrono::NaiveDate, last: chrono::NaiveDate) -> String {
    [first, last].into_iter().dedup().map(date_text).join(" to ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_are_set_apart_and_decimals_are_not() {
        for (plain, shown) in
            [("0", "0"), ("999.99", "999.99"), ("1000", "1,000"), ("-123456.7891", "−123,456.7891")]
        {
            assert_eq!(number(plain), shown);
        }
    }
}
