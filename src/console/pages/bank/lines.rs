//! The list of statement lines, and how a line is shown wherever it appears.

use actix_web::{get, web::ServiceConfig};
use itertools::Itertools;
use maud::{Markup, html};

use crate::{
    access::Finance,
    banking::{
        line_search::{self, FoundLines, LineSearch},
        lines::{LineStatus, StatementLine},
    },
    console::{
        action::Field,
        format::{self, PartyNames},
        layout::Heading,
        pages::party_choice::{FROM, TO},
        request::StaffRequest,
    },
    money::Money,
    web::Problem,
};

const FILTERS: [Field; 4] = [
    Field::optional("text", "Text, name or account", ""),
    Field::optional("amount", "Amount, in or out", "").amount(),
    FROM,
    TO,
];
/// A list shows this much of each text. The line's own page has all of it.
const LISTED_CHARACTERS: usize = 140;

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(list_lines);
}

#[get("/bank-lines")]
async fn list_lines(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let content = list(&request, None).await?;
    Ok(request.page(Heading::new("Bank lines", "From imported statements, newest first."), content))
}

/// The lines that the request's query asks for, with the tabs and filters that set it.
pub async fn list(request: &StaffRequest, statement: Option<i64>) -> Result<Markup, Problem> {
    let search = LineSearch { statement, ..request.read(&FILTERS)? };
    let FoundLines { page, stopped_on } = line_search::search(&request.context.db, &search).await?;
    Ok(html! {
        (request.tabs("status", "", &["", "unmatched", "matched", "own_funds", "tax", "void"]))
        (request.filters(&FILTERS))
        (table(request, &page.data).await?)
        @if let Some(day) = stopped_on {
            p.banner.warn { "The search has read back to " (format::date(day)) ". The next page goes on from there." }
        }
        (request.pager(&page))
    })
}

pub async fn table(request: &StaffRequest, lines: &[StatementLine]) -> Result<Markup, Problem> {
    let names = PartyNames::of(request, lines.iter().filter_map(|line| line.party_id)).await?;
    let columns = ["Booked", "#Amount", "What the bank says", "Stands for", ""];
    Ok(format::table(columns, lines, "No such lines.", |line| {
        let waits = line.status == LineStatus::Unmatched;
        [
            format::date(line.booked_on),
            signed(line.amount),
            texts(&line.reference, [&line.counterparty_name, &line.details]),
            match line.party_id {
                Some(party) => {
                    html! { (names.link(party)) small { @if line.credited { "Credited" } @else { "Matched" } } }
                }
                None => html! {
                    (format::badge(&line.status))
                    @if line.status == LineStatus::Matched { small { "Several parties" } }
                },
            },
            html! {
                div.actions { a.button.primary[waits] href={ "/console/bank-lines/" (line.id) } { @if waits { "Assign" } @else { "Open" } } }
            },
        ]
    }))
}

/// What the payer wrote, and below it the bank's other texts.
pub fn texts(reference: &str, others: [&str; 2]) -> Markup {
    html! {
        bdi { (shortened(reference)) }
        @for text in others.into_iter().dedup() { @if !text.is_empty() && text != reference { small { bdi { (shortened(text)) } } } }
    }
}

pub fn signed(amount: Money) -> Markup {
    html! { @if amount.minor > 0 { span.good.money { "+" (format::money(amount)) } } @else { (format::money(amount)) } }
}

/// The line in a few words, for a form.
pub fn about(line: &StatementLine) -> String {
    let (amount, day) = (format::money_text(line.amount), format::date_text(line.booked_on));
    format!("{amount} on {day}, “{}”", shortened(&line.reference))
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LISTED_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
