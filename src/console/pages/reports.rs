//! Arrears and default rates over the whole book.

use actix_web::{get, web::ServiceConfig};
use maud::{Markup, html};
use serde::Deserialize;

use super::TabQuery;
use crate::{
    console::{format, layout::Heading, request::StaffRequest},
    loans::reports::{self, ArrearsByAge, DefaultRate},
    web::Problem,
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(show_report);
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Tab {
    #[default]
    Arrears,
    DefaultRates,
}

#[get("/reports")]
async fn show_report(request: StaffRequest) -> Result<Markup, Problem> {
    let content = html! {
        (request.tabs("show", "arrears", &["arrears", "default_rates"]))
        @match request.fields.parse::<TabQuery<Tab>>()?.show {
            Tab::Arrears => (arrears(&reports::arrears_by_age(&request.context).await?)),
            Tab::DefaultRates => (default_rates(&reports::default_rates(&request.context).await?)),
        }
    };
    Ok(request.page(Heading::new("Reports", "How the whole book is doing today."), content))
}

fn arrears(rows: &[ArrearsByAge]) -> Markup {
    let columns = ["Past due", "#Loans", "#Principal outstanding", "Share of it", "#Overdue"];
    html! {
        @if rows.is_empty() { p.card.empty { "No loan is being repaid." } }
        @for rows in rows.chunk_by(|a, b| a.currency == b.currency) {
            @let total = rows.iter().map(|row| row.principal_outstanding.minor).sum();
            (format::table(columns, rows, "", |row| [
                html! {
                    @match (row.min_days_past_due, row.max_days_past_due) {
                        (0, _) => "Not late",
                        (fewest, Some(most)) => { (fewest) " to " (most) " days" },
                        (fewest, None) => { (fewest) " days or more" },
                    }
                },
                html! { (format::number(row.loans)) },
                format::money(row.principal_outstanding),
                format::progress(row.principal_outstanding.minor, total),
                format::alarming(row.overdue),
            ]))
        }
        small { "Overdue is what is unpaid of past-due instalments, without late interest and late fees." }
    }
}

fn default_rates(rows: &[DefaultRate]) -> Markup {
    let columns = [
        "Paid out in",
        "Grade at payout",
        "#Loans",
        "#Defaulted",
        "#By number",
        "#Lent",
        "#By amount",
    ];
    html! {
        (format::table(columns, rows, "No loan has been paid out.", |row| [
            html! { (row.year) },
            format::or_dash(row.grade.as_ref().map(ToString::to_string)),
            html! { (format::number(row.loans)) },
            html! { (format::number(row.defaulted)) },
            html! { (row.default_rate) "%" },
            html! { @for each in &row.by_amount { div { (format::money(each.lent)) } } },
            html! { @for each in &row.by_amount { div { (each.default_rate) "%" } } },
        ]))
        small { "A loan has defaulted if it was ever more than 90 days past due, or was written off." }
    }
}
