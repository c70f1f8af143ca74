//! Reads the log that `access::audit` writes.

use actix_web::{
    get,
    web::{Data, Json, Path},
};
use chrono::Days;
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, PgPool, Row, postgres::PgRow};
use utoipa::{IntoParams, ToSchema};

use crate::{
    access::{
        Finance,
        keys::{self, KeyId},
    },
    clock::{DateTime, Day},
    ids::{ListingId, PartyId},
    infra::Context,
    money::{Currency, Minor, Money},
    text::Label,
    web::{Cursor, Limit, Page, Problem, Query, Routes},
};

#[derive(Debug, Serialize, ToSchema)]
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
    /// Whose money or payout account the action concerns.
    #[schema(required)]
    pub party_id: Option<PartyId>,
    /// How much it moved.
    #[schema(required)]
    pub amount: Option<Money>,
    #[schema(required)]
    pub currency: Option<Currency>,
    /// The bank's reference for a payment, or the kind of a correction.
    #[schema(required)]
    pub reference: Option<String>,
}

impl FromRow<'_, PgRow> for Entry {
    fn from_row(row: &PgRow) -> sqlx::Result<Self> {
        let currency: Option<Currency> = row.try_get("currency")?;
        let amount: Option<Minor> = row.try_get("amount")?;
        Ok(Self {
            id: row.try_get("id")?,
            at: row.try_get("at")?,
            actor: row.try_get("actor")?,
            key_id: row.try_get("key_id")?,
            action: row.try_get("action")?,
            subject: row.try_get("subject")?,
            reason: row.try_get("reason")?,
            party_id: row.try_get("party_id")?,
            amount: currency.zip(amount).map(|(currency, minor)| currency.money(minor)),
            currency,
            reference: row.try_get("reference")?,
        })
    }
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Only what was done to the thing with this id.
    #[param(inline)]
    pub subject: Option<Label>,
    /// Only what was done to this party, its money or its payout accounts.
    pub party_id: Option<PartyId>,
    /// Only what was done to this listing, its loan or its repayments.
    pub listing_id: Option<ListingId>,
    /// Only what was done with this key.
    pub key_id: Option<KeyId>,
    /// The part of `action` before its dot, such as `deposit`.
    #[param(inline)]
    pub topic: Option<Label>,
    /// The first day, in the business time zone.
    #[param(inline)]
    pub from: Option<Day>,
    /// The last day.
    #[param(inline)]
    pub to: Option<Day>,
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
    if let Some(party) = filter.party_id {
        // Entries of version 0.1.0 have no `party_id`.
        query.push(" AND (party_id = ").push_bind(party).push(
            " OR subject = ANY(ARRAY(SELECT finance.long_id(prefix, id) FROM (
                 SELECT 'dep' AS prefix, id, party_id FROM deposits UNION ALL SELECT 'wdr', id, party_id FROM withdrawals
                 UNION ALL SELECT 'cor', id, party_id FROM corrections
             ) own WHERE party_id = ",
        );
        query.push_bind(party).push(") || ").push_bind(party.to_string()).push("::text))");
    }
    if let Some(listing) = filter.listing_id {
        query.push(" AND subject = ANY(ARRAY(SELECT finance.long_id('rep', id) FROM repayments WHERE listing_id = ");
        query.push_bind(listing).push(") || ").push_bind(listing.to_string()).push("::text)");
    }
    if let Some(key) = filter.key_id {
        query.push(" AND key_id = ").push_bind(key);
    }
    if let Some(topic) = &filter.topic {
        query.push(" AND split_part(action, '.', 1) = ").push_bind(topic.as_str());
    }
    let calendar = context.clock.calendar();
    if let Some(from) = filter.from {
        query.push(" AND at >= ").push_bind(calendar.end_of(from.0 - Days::new(1)));
    }
    if let Some(to) = filter.to {
        query.push(" AND at < ").push_bind(calendar.end_of(to.0));
    }
    query.push(" ORDER BY id DESC LIMIT ").push_bind(filter.limit.to_fetch());
    // Planned anew each time: one key or topic may have ten entries, and another a million.
    let entries: Vec<Entry> =
        query.build_query_as().persistent(false).fetch_all(&context.db).await?;
    Ok(Page::of(entries, filter.limit, |entry| entry.id))
}

/// When staff last did something under one of these topics.
pub async fn latest_time(db: &PgPool, topics: &[&str]) -> sqlx::Result<Option<DateTime>> {
    // As a range, so that only the index of topics has this order: a topic may have no entry at all.
    sqlx::query_scalar!(
        "SELECT max(at) FROM unnest($1::text[]) AS topic, LATERAL (
             SELECT at FROM audit_log WHERE split_part(action, '.', 1) BETWEEN topic AND topic
             ORDER BY split_part(action, '.', 1) DESC, id DESC LIMIT 1
         ) latest",
        topics as _
    )
    .fetch_one(db)
    .await
}

pub fn routes(routes: &mut Routes) {
    routes.service(list_audit_log).service(show_audit_entry).service(show_key);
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

/// Show an entry of the audit log
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = Entry)))]
#[get("/v1/audit-log/{id}")]
async fn show_audit_entry(
    _: Finance,
    context: Data<Context>,
    id: Path<i64>,
) -> Result<Json<Entry>, Problem> {
    let before = Filter { cursor: Some(Cursor::at(&id.saturating_add(1))), ..Filter::default() };
    let found = list(&context, &before).await?.data.into_iter().find(|entry| entry.id == *id);
    found.map(Json).ok_or_else(|| Problem::not_found("audit entry"))
}

/// Never holds the key itself, of which Fullbook keeps only a hash.
#[derive(Serialize, ToSchema)]
struct ApiKey {
    id: KeyId,
    name: String,
    #[schema(examples("finance"))]
    role: String,
    created_at: DateTime,
    #[schema(required)]
    revoked_at: Option<DateTime>,
}

/// Show whose an API key is
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = ApiKey)))]
#[get("/v1/keys/{id}")]
async fn show_key(
    _: Finance,
    context: Data<Context>,
    id: Path<KeyId>,
) -> Result<Json<ApiKey>, Problem> {
    let found = keys::list(&context).await?.into_iter().find(|key| key.id == *id);
    let keys::Key { id, name, role, created_at, revoked_at } =
        found.ok_or_else(|| Problem::not_found("key"))?;
    Ok(Json(ApiKey { id, name, role: role.to_string(), created_at, revoked_at }))
}
