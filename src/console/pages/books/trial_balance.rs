use actix_web::{get, web::ServiceConfig};
use maud::{Markup, html};
use rust_decimal::Decimal;
use serde::Deserialize;

use crate::{
    access::Finance,
    clock::Day,
    console::{action::Field, format, layout::Heading, request::StaffRequest},
    finance::books::{self, AccountTotal},
    web::Problem,
};

const AS_OF: Field = Field::optional("as_of", "At the end of", "").date();

pub fn routes(routes: &mut ServiceConfig) {
    routes.service(show_trial_balance);
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Query {
    as_of: Option<Day>,
}

#[get("/trial-balance")]
async fn show_trial_balance(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let Query { as_of } = request.fields.parse()?;
    let as_of = as_of.unwrap_or(Day::today(&request.context));
    let balance = books::trial_balance(&request.context, as_of).await?;
    let heading = Heading {
        title: &format!("Trial balance of {}", format::date_text(as_of.0)),
        beside: format::badge(&if balance.closed { "closed" } else { "not_closed" }),
        below: html! { "A balance is credits less debits, so liabilities are positive and assets negative." },
        ..Heading::default()
    };
    let content = html! {
        (request.filters(&[AS_OF]))
        @if balance.accounts.is_empty() { div.card { p.empty { "No money had moved by then." } } }
        @for accounts in balance.accounts.chunk_by(|a, b| a.currency == b.currency) { (of_currency(accounts)?) }
    };
    Ok(request.page(heading, content))
}

fn of_currency(accounts: &[AccountTotal]) -> Result<Markup, Problem> {
    let (mut rows, mut totals) = (Vec::new(), [Decimal::ZERO; 3]);
    for AccountTotal { account, debits, credits, balance, .. } in accounts {
        let figures = [debits, credits, balance];
        for (total, figure) in totals.iter_mut().zip(figures) {
            *total += figure.parse::<Decimal>().map_err(Problem::internal)?;
        }
        let name = html! { (meaning(account)) small { code { (account) } } };
        rows.push((name, figures.map(|figure| html! { (format::number(figure)) })));
    }
    rows.push((
        html! { strong { "Total" } },
        totals.map(|sum| html! { strong { (format::number(sum)) } }),
    ));
    let table = format::table(["Account", "#Debits", "#Credits", "#Balance"], &rows, "", |row| {
        let (name, [debits, credits, balance]) = row.clone();
        [name, debits, credits, balance]
    });
    Ok(html! { @if let Some(first) = accounts.first() { h2 { (first.currency) } } (table) })
}

fn meaning(account: &str) -> &str {
    match account.rsplit(':').next().unwrap_or_default() {
        "available" => "What parties can bid or withdraw",
        "held" => "Set aside for accepted bids",
        "debt" => "What parties owe",
        "loan" => "Passing between investors and borrowers",
        "bank" => "At the bank, or in transit",
        "payouts" => "Withdrawals not yet paid",
        "unmatched" => "Unmatched bank lines",
        "tax" => "Tax withheld and not yet paid over",
        "fees" => "The platform's own money",
        other => other,
    }
}
