//! A party as an investor: its loans, its tax summary and its auto-invest rules.

use actix_web::{
    HttpResponse, get,
    http::header::ContentDisposition,
    web::{Path, ServiceConfig},
};
use chrono::Datelike;
use itertools::Itertools;
use maud::{Markup, html};

use crate::{
    autoinvest::rules::{self, RuleView},
    console::{action::Field, format, request::StaffRequest},
    ids::PartyId,
    investors::{
        portfolio::{self, InvestmentFilter},
        tax_summary::{self, Year},
    },
    listings::Status,
    parties,
    web::{Paging, Problem},
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(download_tax_summary);
}

pub async fn investments(
    request: &StaffRequest,
    party: PartyId,
    paging: Paging,
) -> Result<Markup, Problem> {
    let portfolios = portfolio::of_investor(&request.context, party).await?;
    let filter = InvestmentFilter { listing_id: None, limit: paging.limit, cursor: paging.cursor };
    let page = portfolio::investments(&request.context, party, filter).await?;
    let columns = ["Loan", "Status", "#Lent", "#Outstanding", "#Interest after fees", "Next due"];
    let table = format::table(columns, &page.data, "It has lent nothing.", |each| {
        [
            format::listing_link(each.listing_id, &each.title),
            if each.status == Status::Repaying {
                format::badge(&each.standing)
            } else {
                format::badge(&each.status)
            },
            format::money(each.returns.invested),
            format::money(each.returns.principal_outstanding),
            format::money(each.returns.interest_received),
            format::next_due(each.next_due_on, each.days_past_due),
        ]
    });
    Ok(html! {
        @for each in &portfolios {
            @let rate = each.net_annual_return.map(|rate| format!("Net return {rate}% a year"));
            div.figures {
                (format::figure("Lent", format::money(each.returns.invested), format!("In {}", format::count(each.loans, "loan"))))
                (format::figure("Outstanding", format::money(each.returns.principal_outstanding), format!("{} in late loans", format::money_text(each.principal_at_risk))))
                (format::figure("Interest after fees", format::money(each.returns.interest_received), rate.unwrap_or_default()))
                (format::figure("Losses", format::alarming(each.returns.losses), "Written off, not recovered"))
            }
        }
        (table)
        (request.pager(&page))
    })
}

pub async fn tax(
    request: &StaffRequest,
    party: PartyId,
    year: Option<Year>,
) -> Result<Markup, Problem> {
    let year = year.unwrap_or(Year(request.context.today().year()));
    let summaries = tax_summary::of_investor(&request.context, party, year).await?;
    Ok(html! {
        div.heading.bottom {
            (request.filters(&[Field::optional("year", "Another year", "").whole_number()]))
            a.button href={ "/console/parties/" (party) "/tax-summaries/" (year.0) } { "Download CSV" }
        }
        @if summaries.is_empty() { p.card.empty { "Nothing to declare for " (year.0) "." } }
        @for each in &summaries {
            div.halves {
                section.card.padded {
                    h2 { "Lending in " (each.year) }
                    (format::facts([
                        ("Gross interest", format::money(each.gross_interest)),
                        ("Servicing fees", format::money(each.servicing_fees)),
                        ("Tax withheld", format::money(each.tax_withheld)),
                        ("Losses", format::money(each.losses)),
                        ("Recoveries", format::money(each.recoveries)),
                    ]))
                }
                section.card.padded {
                    h2 { "Trading in " (each.year) }
                    (format::facts([
                        ("Gains", format::money(each.trading_gains)),
                        ("Losses", format::money(each.trading_losses)),
                        ("Seller's fees", format::money(each.seller_fees)),
                        ("Accrued interest bought", format::money(each.accrued_interest_bought)),
                        ("Accrued interest sold", format::money(each.accrued_interest_sold)),
                    ]))
                }
            }
        }
    })
}

#[get("/parties/{id}/tax-summaries/{year}")]
async fn download_tax_summary(
    request: StaffRequest,
    path: Path<(PartyId, Year)>,
) -> Result<HttpResponse, Problem> {
    let (party, year) = *path;
    parties::get(&request.context.db, party).await?;
    let summaries = tax_summary::of_investor(&request.context, party, year).await?;
    Ok(HttpResponse::Ok()
        .content_type("text/csv; charset=utf-8")
        .insert_header(ContentDisposition::attachment(format!("tax-summary-{}.csv", year.0)))
        .body(tax_summary::csv(&summaries).map_err(Problem::internal)?))
}

pub async fn autoinvest_rules(
    request: &StaffRequest,
    party: PartyId,
    paging: Paging,
) -> Result<Markup, Problem> {
    let page = rules::of_investor(&request.context, party, paging).await?.map(RuleView::from);
    let columns =
        ["Status", "#For each listing", "Rate", "Months", "Grades", "#Bid so far", "#Outstanding"];
    let cap = |most: Option<_>| html! { @if let Some(most) = most { small { "of at most " (format::money_text(most)) } } };
    let table = format::table(columns, &page.data, "It has no auto-invest rules.", |rule| {
        let terms = &rule.terms;
        [
            format::badge(&rule.status),
            format::money(terms.amount_per_listing),
            range(terms.min_rate, terms.max_rate, "%"),
            range(terms.min_term_months, terms.max_term_months, ""),
            html! { @if terms.grades.is_empty() { "Any" } (terms.grades.iter().join(", ")) },
            html! { (format::money(rule.total)) (cap(terms.max_total)) },
            html! { (format::money(rule.outstanding)) (cap(terms.max_outstanding)) },
        ]
    });
    Ok(html! { (table) (request.pager(&page)) })
}

fn range<T: std::fmt::Display>(least: Option<T>, most: Option<T>, unit: &str) -> Markup {
    html! {
        @match (least, most) {
            (Some(least), Some(most)) => { (least) " to " (most) (unit) },
            (Some(least), None) => { "From " (least) (unit) },
            (None, Some(most)) => { "Up to " (most) (unit) },
            (None, None) => "Any",
        }
    }
}
