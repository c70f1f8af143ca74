//! The platform's own bank accounts, and the CSV layouts that they keep.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use itertools::Itertools;
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::{Value, json};

use super::layout_form;
use crate::{
    access::{Finance, keys::Role},
    banking::{
        accounts::{self, AccountId, BankAccount, BankAccountChanges},
        layouts, statement_list,
    },
    console::{
        action::{Action, ButtonStyle, Field},
        format,
        layout::Heading,
        request::StaffRequest,
    },
    web::{Changes, Empty, Problem},
};

const NUMBER: Field = Field::required("number", "Number", "An IBAN or a domestic number.");
const HOLDER: Field = Field::optional("holder", "Holder", "Needed to pay a batch from it.");
const BIC: Field = Field::optional("bic", "BIC", "");
const ALIASES: Field =
    Field::optional("aliases", "Other spellings", "As files write the number, one on each line.")
        .paragraphs();

pub const ADD: Action = Action {
    path: "/bank-accounts",
    role: Some(Role::Finance),
    verb: "Add account",
    style: ButtonStyle::Primary,
    effect: "Only for another account at the bank. The lines of one account under two names would be credited twice.",
    fields: &[
        NUMBER,
        Field::required("currency", "Currency", "Such as EUR.").currency(),
        HOLDER,
        BIC,
        ALIASES,
    ],
    done: "Bank account added",
};

const EDIT: Action = Action {
    path: "/bank-accounts/{id}/edit",
    verb: "Edit",
    style: ButtonStyle::Plain,
    effect: "Batches that are already made keep the old details.",
    fields: &[NUMBER, HOLDER, BIC, ALIASES],
    done: "Saved",
    ..ADD
};

pub const ADD_ALIAS: Action = Action {
    path: "/bank-accounts/aliases",
    verb: "It is one of ours",
    effect: "The account keeps this spelling of its number, so that later files are recognised.",
    fields: &[Field::required("account", "It is the account", "").one_of(&[])],
    done: "Spelling added",
    ..ADD
};

const REMOVE: Action = Action {
    path: "/bank-accounts/{id}/remove",
    verb: "Remove",
    style: ButtonStyle::Danger,
    effect: "It has no statements, so no money is affected.",
    fields: &[],
    done: "Bank account removed",
    ..ADD
};

const REMOVE_LAYOUT: Action = Action {
    path: "/statement-layouts/{id}/remove",
    effect: "The next such file is read afresh. The lines that were imported with it stay.",
    done: "Layout removed",
    ..REMOVE
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((
        list_accounts,
        add_account,
        add_alias,
        edit_account,
        remove_account,
        remove_layout,
    ));
}

pub fn name(account: &BankAccount) -> &str {
    account.number.as_deref().unwrap_or("The account without a number")
}

/// A value and its label, for a field that takes an account.
pub fn choice(account: &BankAccount) -> (String, String) {
    (account.id.to_string(), format!("{} ({})", name(account), account.currency))
}

#[get("/bank-accounts")]
async fn list_accounts(_: Finance, request: StaffRequest) -> Result<Markup, Problem> {
    let db = &request.context.db;
    let (all, reach) = (accounts::all(db).await?, statement_list::reach(db).await?);
    let columns = ["Account", "Holder", "Other spellings", "Statements up to", ""];
    let if_empty = "No account yet. Add one, or import a statement, which opens its account.";
    let table = format::table(columns, &all, if_empty, |account| {
        let last_day = reach.get(&account.id);
        let has_twin = all.iter().any(|it| it.currency == account.currency && it.id != account.id);
        let edit = (request.form(&EDIT, account.id, name(account)))
            .value("number", account.number.as_deref().unwrap_or_default())
            .value("holder", account.holder.as_deref().unwrap_or_default())
            .value("bic", account.bic.as_deref().unwrap_or_default())
            .value("aliases", account.aliases.join("\n"));
        [
            html! { bdi { (name(account)) } small { (account.currency) @if let Some(bic) = &account.bic { " · " (bic) } } },
            format::or_dash(account.holder.as_ref().map(|holder| html! { bdi { (holder) } })),
            html! { @for alias in &account.aliases { small { bdi { (alias) } } } },
            format::or_dash(last_day.map(|day| {
                html! { a href={ "/console/statements?account=" (account.id) } { (format::date(*day)) } }
            })),
            html! {
                div.actions {
                    @if last_day.is_none() { (request.button(&REMOVE, account.id, name(account))) }
                    @if has_twin { a.button href={ "/console/bank-accounts/" (account.id) "/merge" } { "Merge" } }
                    (edit)
                }
            },
        ]
    });
    let mut heading = Heading::new("Bank accounts", "Where the platform keeps its clients' money.");
    heading.actions = request.button(&ADD, "", "");
    Ok(request.page(heading, html! { (table) (saved_layouts(&request, &all).await?) }))
}

async fn saved_layouts(request: &StaffRequest, accounts: &[BankAccount]) -> sqlx::Result<Markup> {
    let saved = layouts::list(&request.context.db).await?.data;
    let columns = ["For files with the columns", "They are read with", "Account", ""];
    let if_empty = "None is saved. An import saves one when you say how to read a CSV file.";
    let table = format::table(columns, &saved, if_empty, |saved| {
        let account = accounts.iter().find(|account| account.id == saved.account_id);
        let about = format!("Layout {}", saved.id);
        [
            html! { bdi { (saved.export.columns.join(", ")) } small { (about) " · " (request.time(saved.saved_at)) } },
            html! { @for (name, value) in layout_form::described(&saved.layout) { small { (name) ": " bdi { (value) } } } },
            format::or_dash(account.map(|account| html! { bdi { (name(account)) } })),
            html! { div.actions { (request.button(&REMOVE_LAYOUT, saved.id, &about)) } },
        ]
    });
    Ok(html! { h2 { "CSV layouts" } (table) })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TypedAccount {
    number: String,
    currency: Option<String>,
    holder: Option<String>,
    bic: Option<String>,
    #[serde(default)]
    aliases: String,
}

impl TypedAccount {
    /// As the API takes them. A field that was left blank is cleared.
    fn changes(self) -> Result<Changes, Problem> {
        let aliases = self.aliases.lines().filter(|alias| !alias.trim().is_empty()).collect_vec();
        let mut fields = json!({"number": self.number, "holder": self.holder, "bic": self.bic, "aliases": aliases});
        if let Some(currency) = self.currency {
            fields["currency"] = currency.into();
        }
        changes(fields)
    }
}

fn changes(fields: Value) -> Result<Changes, Problem> {
    serde_json::from_value(fields).map_err(Problem::internal)
}

#[post("/bank-accounts")]
async fn add_account(Finance(staff): Finance, request: StaffRequest) -> HttpResponse {
    let operation = async |typed: TypedAccount| {
        let new = typed.changes()?.over(json!({}))?;
        accounts::add(&request.context, (&staff).into(), new, request.create_key()?).await
    };
    request.perform(&ADD, operation).await
}

#[post("/bank-accounts/{id}/edit")]
async fn edit_account(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<AccountId>,
) -> HttpResponse {
    let operation = async |typed: TypedAccount| {
        let changes = BankAccountChanges(typed.changes()?);
        accounts::edit(&request.context, (&staff).into(), *id, changes).await
    };
    request.perform(&EDIT, operation).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct NewAlias {
    account: AccountId,
    alias: String,
}

#[post("/bank-accounts/aliases")]
async fn add_alias(Finance(staff): Finance, request: StaffRequest) -> HttpResponse {
    let operation = async |NewAlias { account, alias }| {
        let mut aliases = accounts::get(&request.context.db, account).await?.aliases;
        aliases.push(alias);
        let changes = BankAccountChanges(changes(json!({"aliases": aliases}))?);
        accounts::edit(&request.context, (&staff).into(), account, changes).await
    };
    request.perform(&ADD_ALIAS, operation).await
}

#[post("/bank-accounts/{id}/remove")]
async fn remove_account(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<AccountId>,
) -> HttpResponse {
    let operation = async |Empty {}| accounts::remove(&request.context, (&staff).into(), *id).await;
    request.perform(&REMOVE, operation).await
}

#[post("/statement-layouts/{id}/remove")]
async fn remove_layout(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<i64>,
) -> HttpResponse {
    let operation = async |Empty {}| layouts::remove(&request.context, (&staff).into(), *id).await;
    request.perform(&REMOVE_LAYOUT, operation).await
}
