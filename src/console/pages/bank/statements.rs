//! The imported statements.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{accounts::name, lines};
use crate::{
    access::{Finance, keys::Role},
    banking::{
        accounts::{self, AccountId},
        discard,
        read::MAX_FILE_BYTES,
        statement_list::{self, BankStatement},
    },
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        format,
        layout::Heading,
        request::StaffRequest,
    },
    web::{Cursor, Problem, RequiredReason},
};

const DISCARD: Action = Action {
    path: "/statements/{id}/discard",
    role: Some(Role::Finance),
    verb: "Discard",
    style: ButtonStyle::Danger,
    effect: "For a file that was imported by mistake. Its lines and balances are forgotten. Afterwards, import again any file that overlapped it.",
    fields: &[Field::REASON],
    done: "Discarded",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_statements, show_statement, discard_statement));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    account: Option<AccountId>,
    cursor: Option<Cursor>,
}

#[get("/statements")]
async fn list_statements(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let Filter { account, cursor } = request.fields.parse()?;
    let page = statement_list::newest(&request.context.db, account, &cursor).await?;
    let content = html! {
        section.card.padded { h2 { "Import a file" } (upload_form(&request)) }
        (table(&request, &page.data, "No statement has been imported.").await?)
        (request.pager(&page))
    };
    Ok(request.page(Heading::new("Statements", "From the bank, the latest import first."), content))
}

pub async fn table(
    request: &StaffRequest,
    statements: &[BankStatement],
    if_empty: &str,
) -> sqlx::Result<Markup> {
    let accounts = accounts::all(&request.context.db).await?;
    let columns = ["Period", "Account", "#Opening", "#Closing", "Imported"];
    Ok(format::table(columns, statements, if_empty, |statement| {
        let account = accounts.iter().find(|account| account.id == statement.bank_account_id);
        [
            html! {
                a href={ "/console/statements/" (statement.id) } { (format::period(statement.first_day, statement.last_day)) }
                @if !statement.number.is_empty() { small { "No. " bdi { (statement.number) } } }
            },
            format::or_dash(account.map(|account| html! { bdi { (name(account)) } })),
            format::or_dash(statement.opening.map(format::money)),
            format::or_dash(statement.closing.map(format::money)),
            request.time(statement.imported_at),
        ]
    }))
}

#[get("/statements/{id}")]
async fn show_statement(
    _: Finance,
    request: StaffRequest,
    id: Path<i64>,
) -> Result<Markup, Problem> {
    let db = &request.context.db;
    let statement = statement_list::get(db, *id).await?;
    let account = accounts::get(db, statement.bank_account_id).await?;
    let period = format::period(statement.first_day, statement.last_day);
    let is_assigned = statement_list::has_assigned_lines(db, *id).await?;
    let discard = (request.form(&DISCARD, id, &format!("The statement of {period}")))
        .subject(format!("statement {}", statement.id))
        .warnings(is_assigned.then(|| {
            "Some of its lines are assigned. Open and unassign each of those first.".into()
        }));
    let heading = Heading {
        title: &format!("Statement of {period}"),
        below: html! { bdi { (name(&account)) } " · Imported " (request.time(statement.imported_at)) },
        actions: html! { (discard) },
        ..Heading::default()
    };
    let content = html! {
        div.figures {
            @for (name, balance) in [("Opening balance", statement.opening), ("Closing balance", statement.closing)] {
                @if let Some(balance) = balance { (format::figure(name, format::money(balance), "")) }
            }
        }
        (lines::list(&request, Some(statement.id)).await?)
    };
    Ok(request.page(heading, content))
}

#[post("/statements/{id}/discard")]
async fn discard_statement(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<i64>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        discard::discard(&request.context, &staff, *id, &reason).await
    };
    let then = |(), outcome| Outcome { to: "/console/statements".into(), ..outcome };
    request.perform_then(&DISCARD, operation, then).await
}

/// The token comes first, because the guard checks it before it lets the file in.
pub fn upload_form(request: &StaffRequest) -> Markup {
    html! {
        form.upload method="post" action="/console/uploads" enctype="multipart/form-data" {
            input type="hidden" name="_token" value=(request.secret.form_token());
            input type="file" name="file" required aria-label="The bank's file";
            button.primary { "Preview" }
            small { "CSV, MT940 or camt.053, up to " (MAX_FILE_BYTES >> 20) " MiB. Nothing is booked yet." }
        }
    }
}
