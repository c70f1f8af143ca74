//! The CSV layouts that bank accounts keep, so that finance explains each kind of export once.

use actix_web::{
    HttpResponse, delete, get,
    web::{Data, Json, Path},
};
use serde::Serialize;
use sqlx::{PgConnection, PgPool, types};
use utoipa::ToSchema;

use super::{
    accounts::{self, AccountId},
    read::{Export, Layout, ReadOptions, SavedLayout, StatementFile},
};
use crate::{
    access::{
        Finance,
        audit::{self, Actor},
    },
    clock::DateTime,
    infra::Context,
    web::{Code, Page, Paging, Problem, Query, Routes},
};

const MAX_LAYOUTS_OF_ACCOUNT: i64 = 100;

#[derive(Serialize, ToSchema)]
pub struct StatementLayout {
    pub id: i64,
    pub account_id: AccountId,
    pub export: Export,
    pub layout: Layout,
    pub saved_at: DateTime,
}

#[derive(Serialize)]
pub struct StatementLayouts {
    pub data: Vec<StatementLayout>,
}

/// Oldest first.
pub async fn list(db: &PgPool) -> sqlx::Result<StatementLayouts> {
    let rows = sqlx::query!(
        r#"SELECT id, account_id AS "account_id: AccountId", export AS "export: types::Json<Export>",
               layout AS "layout: types::Json<Layout>", saved_at
           FROM statement_layouts ORDER BY id"#
    );
    let layouts = rows.map(|row| StatementLayout {
        id: row.id,
        account_id: row.account_id,
        export: row.export.0,
        layout: row.layout.0,
        saved_at: row.saved_at,
    });
    Ok(StatementLayouts { data: layouts.fetch_all(db).await? })
}

/// The layouts of the accounts that a CSV file could be about: the one that `options` names, or
/// else each currency's only one. A layout never chooses the account.
pub async fn for_file(db: &PgPool, options: &ReadOptions) -> sqlx::Result<Vec<SavedLayout>> {
    let accounts = accounts::all(db).await?;
    let saved = list(db).await?.data.into_iter().filter_map(|saved| {
        let account = accounts.iter().find(|account| account.id == saved.account_id)?;
        let is_meant = match &options.account {
            Some(name) if account.number.is_some() => account.is_called(name.as_str()),
            _ => accounts.iter().filter(|other| other.currency == account.currency).count() == 1,
        };
        let StatementLayout { id, export, layout, .. } = saved;
        is_meant.then_some(SavedLayout { id, currency: account.currency, export, layout })
    });
    Ok(saved.collect())
}

/// Keeps what finance has said about the file, in place of the account's layout for the same export.
pub(super) async fn save(
    tx: &mut PgConnection,
    actor: Actor<'_>,
    account: AccountId,
    file: &StatementFile,
    now: DateTime,
) -> Result<(), Problem> {
    let Some((export, layout)) = &file.layout else { return Ok(()) };
    sqlx::query!(
        "DELETE FROM statement_layouts WHERE account_id = $1 AND export - 'punctuation' = $2::jsonb - 'punctuation'",
        account as _,
        types::Json(export) as _,
    )
    .execute(&mut *tx)
    .await?;
    let id = sqlx::query_scalar!(
        "INSERT INTO statement_layouts (account_id, export, layout, saved_at)
         SELECT $1, $2, $3::text::json, $4 WHERE (SELECT count(*) FROM statement_layouts WHERE account_id = $1) < $5
         RETURNING id",
        account as _,
        types::Json(export) as _,
        serde_json::to_string(layout).map_err(Problem::internal)?,
        now,
        MAX_LAYOUTS_OF_ACCOUNT,
    );
    let id = id.fetch_optional(&mut *tx).await?.ok_or_else(|| {
        let detail = format!(
            "The account {account} has {MAX_LAYOUTS_OF_ACCOUNT} layouts. Remove one with `fullbook statements remove-layout`."
        );
        Problem::new(Code::InvalidState, detail)
    })?;
    Ok(audit::record(tx, actor, "statement_layout.save", format!("layout {id}"), None, now).await?)
}

pub async fn remove(context: &Context, actor: Actor<'_>, id: i64) -> Result<(), Problem> {
    let mut tx = context.db.begin().await?;
    let deleted = sqlx::query!("DELETE FROM statement_layouts WHERE id = $1", id);
    if deleted.execute(&mut *tx).await?.rows_affected() == 0 {
        return Err(Problem::not_found("layout"));
    }
    let (subject, now) = (format!("layout {id}"), context.clock.now());
    audit::record(&mut tx, actor, "statement_layout.remove", subject, None, now).await?;
    Ok(tx.commit().await?)
}

pub(super) fn routes(routes: &mut Routes) {
    routes.service(list_layouts).service(remove_layout);
}

/// List the saved CSV layouts, oldest first
///
/// An import saves one when it accepts a proposed reading, or names any field of a layout.
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(Paging), responses((status = 200, body = Page<StatementLayout>)))]
#[get("/v1/statement-layouts")]
async fn list_layouts(
    _: Finance,
    context: Data<Context>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<StatementLayout>>, Problem> {
    Ok(Json(paging.cut(list(&context.db).await?.data, |layout| layout.id)?))
}

/// Remove a saved CSV layout
///
/// The lines that were imported with it stay.
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 204, description = "It is gone.")))]
#[delete("/v1/statement-layouts/{id}")]
async fn remove_layout(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<i64>,
) -> Result<HttpResponse, Problem> {
    remove(&context, (&staff).into(), *id).await?;
    Ok(HttpResponse::NoContent().finish())
}
