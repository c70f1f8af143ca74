//! Merges two bank accounts that are one at the bank, after showing which lines that takes back.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{
    accounts::{choice, name},
    lines,
};
use crate::{
    access::{Finance, keys::Role},
    banking::{
        accounts::{self, AccountId},
        merge::{self, MergeRequest},
    },
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        format,
        layout::Heading,
        pages::debts,
        request::StaffRequest,
    },
    web::{Problem, off_thread},
};

const MERGE: Action = Action {
    path: "/bank-accounts/{id}/merge",
    role: Some(Role::Finance),
    verb: "Merge",
    style: ButtonStyle::Danger,
    effect: "This is final. Of each line that both accounts have, one copy is unassigned and deleted, which takes a second credit back.",
    fields: &[Field::REASON],
    done: "Merged",
};
const INTO: Field =
    Field::required("into", "It is the same account as", "").one_of(&[("", "Choose…")]);
const MOST_LISTED: usize = 100;

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((preview_merge, merge_accounts));
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Chosen {
    into: Option<AccountId>,
}

#[get("/bank-accounts/{id}/merge")]
async fn preview_merge(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<AccountId>,
) -> Result<Markup, Problem> {
    let (context, Chosen { into }) = (request.context.clone(), request.fields.parse()?);
    let account = accounts::get(&context.db, *id).await?;
    let mut others = accounts::all(&context.db).await?;
    others.retain(|other| other.currency == account.currency && other.id != account.id);
    let bar = request.filters_with(&[INTO], &[("into", others.iter().map(choice).collect())]);
    let title = format!("Merge {}", name(&account));
    let mut heading = Heading::new(&title, "For one account that was imported under two names.");
    let Some(into) = into else { return Ok(request.page(heading, bar)) };

    let reason = "Preview".parse().map_err(Problem::internal)?;
    let dry_run = MergeRequest { into, reason, dry_run: Some(true) };
    let merged = async move { merge::merge(&context, (&staff).into(), *id, dry_run).await };
    let merged = off_thread(merged).await?;
    let doubled = &merged.doubled_lines;
    let about = format!("{} into {}", name(&account), name(&merged.account));
    let form = (request.form(&MERGE, account.id, &about).value("into", into))
        .fact("Lines to delete", format::number(doubled.len()))
        .warnings(debts::of_undoing(&request, doubled).await?.into_iter().take(10));
    heading.actions = html! { (form) };
    let content = html! {
        (bar)
        h2 { "The merge deletes " (format::count(doubled.len() as i64, "doubled line")) }
        (lines::table(&request, &doubled[..doubled.len().min(MOST_LISTED)]).await?)
    };
    Ok(request.page(heading, content))
}

#[post("/bank-accounts/{id}/merge")]
async fn merge_accounts(
    Finance(staff): Finance,
    request: StaffRequest,
    id: Path<AccountId>,
) -> HttpResponse {
    let context = request.context.clone();
    let operation = async |asked: MergeRequest| {
        let asked = MergeRequest { dry_run: None, ..asked };
        off_thread(async move { merge::merge(&context, (&staff).into(), *id, asked).await }).await
    };
    let then = |_, outcome| Outcome { to: "/console/bank-accounts".into(), ..outcome };
    request.perform_then(&MERGE, operation, then).await
}
