//! Reads the log that `access::audit` writes.

use actix_web::{
    get,
    web::{Data, Json},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    access::{Finance, keys::KeyId},
    clock::DateTime,
    infra::Context,
    text::Label,
    web::{Cursor, Limit, Page, Problem, Query, Routes},
};

#[derive(Debug, Serialize, ToSchema, sqlx::FromRow)]
#[schema(as = AuditEntry)]
pub struct Entry {
    pub id: i64,
    pub at: DateTime,
    /// The key's name, or `command line`.
    pub actor: String,
    #[schema(required)]
    pub key_id: Option<KeyId>,
    /// Such as `deposit.reverse`.
    pub action: String,
    pub subject: String,
    #[schema(required)]
    pub reason: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Only what was done to the thing with this id.
    #[param(inline)]
    pub subject: Option<Label>,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

/// Entries from the newest back.
pub async fn list(context: &Context, filter: &Filter) -> Result<Page<Entry>, Problem> {
    let mut query = sqlx::QueryBuilder::new("SELECT * FROM audit_log WHERE id < ");
    query.push_bind(Cursor::key(&filter.cursor)?.unwrap_or(i64::MAX));
    if let Some(subject) = &filter.subject {
        query.push(" AND subject = ").push_bind(subject.as_str());
    }
    query.push(" ORDER BY id DESC LIMIT ").push_bind(filter.limit.to_fetch());
    let entries: Vec<Entry> = query.build_query_as().fetch_all(&context.db).await?;
    Ok(Page::of(entries, filter.limit, |entry| entry.id))
}

pub fn routes(routes: &mut Routes) {
    routes.service(list_audit_log);
}

/// List what staff did, newest first
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(Filter), responses((status = 200, body = Page<Entry>)))]
#[get("/v1/audit-log")]
async fn list_audit_log(
    _: Finance,
    context: Data<Context>,
    Query(filter): Query<Filter>,
) -> Result<Json<Page<Entry>>, Problem> {
    list(&context, &filter).await.map(Json)
}
