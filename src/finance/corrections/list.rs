//! Finds corrections. Their reasons are written for staff, so no party sees them.

use actix_web::{
    get,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use sqlx::PgPool;
use utoipa::IntoParams;

use super::{Correction, CorrectionId, CorrectionKind};
use crate::{
    access::Staff,
    clock::Day,
    ids::PartyId,
    infra::Context,
    money::Currency,
    web::{Cursor, Limit, NewestFirst, Page, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(list_corrections).service(show_correction);
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct CorrectionFilter {
    pub party_id: Option<PartyId>,
    pub kind: Option<CorrectionKind>,
    pub currency: Option<Currency>,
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

impl CorrectionFilter {
    /// Newest first.
    pub async fn page(self, context: &Context) -> Result<Page<Correction>, Problem> {
        let ids = NewestFirst::of("corrections")
            .filter("party_id = ?", self.party_id)
            .filter("kind = ?", self.kind)
            .filter("currency = ?", self.currency)
            .period(self.from, self.to)?
            .ids(&context.db, &self.cursor, self.limit)
            .await?;
        Ok(Page::of(find_all(&context.db, &ids).await?, self.limit, |each| {
            (each.created_at, each.id)
        }))
    }
}

/// Newest first.
async fn find_all(db: &PgPool, ids: &[CorrectionId]) -> sqlx::Result<Vec<Correction>> {
    sqlx::query!(
        r#"SELECT id AS "id: CorrectionId", party_id, kind AS "kind: CorrectionKind", currency, amount, reason, created_at
           FROM corrections WHERE id = ANY($1) ORDER BY created_at DESC, id DESC"#,
        ids as _
    )
    .map(|row| Correction {
        id: row.id,
        party_id: row.party_id,
        kind: row.kind,
        amount: row.currency.money(row.amount),
        currency: row.currency,
        reason: row.reason,
        created_at: row.created_at,
    })
    .fetch_all(db)
    .await
}

/// List corrections, newest first
#[utoipa::path(tag = "Finance", security(("operator" = []), ("finance" = [])), params(CorrectionFilter), responses((status = 200, body = Page<Correction>)))]
#[get("/v1/corrections")]
async fn list_corrections(
    _: Staff,
    context: Data<Context>,
    Query(filter): Query<CorrectionFilter>,
) -> Result<Json<Page<Correction>>, Problem> {
    filter.page(&context).await.map(Json)
}

/// Show a correction
#[utoipa::path(tag = "Finance", security(("operator" = []), ("finance" = [])), responses((status = 200, body = Correction)))]
#[get("/v1/corrections/{id}")]
async fn show_correction(
    _: Staff,
    context: Data<Context>,
    id: Path<CorrectionId>,
) -> Result<Json<Correction>, Problem> {
    find_all(&context.db, &[*id])
        .await?
        .pop()
        .map(Json)
        .ok_or_else(|| Problem::not_found("correction"))
}
