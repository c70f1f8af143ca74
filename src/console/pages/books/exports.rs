use actix_web::{
    HttpResponse, get,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};

use crate::{
    access::Finance,
    console::{
        field::Filled,
        format,
        layout::Heading,
        pages::party_choice::{FROM, TO},
        request::StaffRequest,
    },
    finance::export::{self, JOURNAL},
    web::Problem,
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_exports, download));
}

#[get("/exports")]
async fn list_exports(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let exports = export::list(&request.context.db).await?;
    let table = format::table(["Export", "The period goes by", ""], &exports, "", |export| {
        let address = format!("/console/exports/{}", export.name);
        [
            html! { (format::words(&export.name)) small { (contents(&export.name)) } },
            match &export.period_column {
                Some(column) => html! { code { (column) } },
                None => html! { span.muted { "Nothing: it shows the present" } },
            },
            html! {
                div.actions {
                    @if export.period_column.is_some() { button formaction=(address) { "Download" } }
                    @else { a.button href=(address) { "Download" } }
                }
            },
        ]
    });
    let content = html! {
        form.stack {
            // A disabled first button keeps Enter in a date field from starting the first download.
            button hidden disabled {}
            div.filters { @for field in [FROM, TO] { (field.input(Filled::default())) } }
            (table)
        }
    };
    let summary = "CSV in UTF-8, with times in UTC. Without dates, an export holds everything.";
    Ok(request.page(Heading::new("Exports", summary), content))
}

#[get("/exports/{name}")]
async fn download(
    _: Finance,
    request: StaffRequest,
    name: Path<String>,
) -> Result<HttpResponse, Problem> {
    export::send(&request.context, &name, request.fields.parse()?).await
}

fn contents(export: &str) -> &'static str {
    match export {
        "audit_log" => "What staff did",
        "breaks" => "What each reconciliation found",
        "client_money" => "What is held and owed in each currency",
        "closed_balances" => "The trial balance of each closed day",
        "debts" => "What parties owe",
        "in_transit" => "Payments that no statement shows yet",
        "instalments" => "Each loan's schedule, and what is paid of it",
        "investments" => "Each investor's position in each loan",
        "loan_entries" => "Each loan's journal",
        "repayment_shares" => "Each investor's share of each repayment",
        "tax_summaries" => {
            "Each party's interest, fees and tax withheld, for the years that end in the period"
        }
        "transfers" => "Every movement of money",
        JOURNAL => "Every transfer, as a plain-text ledger for hledger",
        _ => "",
    }
}
