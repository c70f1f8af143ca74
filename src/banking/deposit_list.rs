//! Deposits as they stand now: with the line that shows each, and its reversal.

use actix_web::{
    get,
    web::{Data, Json, Path},
};
use serde::{Deserialize, Serialize};
use sqlx::PgPool;
use utoipa::{IntoParams, ToSchema};

use super::lines::LineId;
use crate::{
    access::{Caller, Staff},
    clock::{DateTime, Day},
    ids::PartyId,
    infra::Context,
    money::Currency,
    parties,
    text::Label,
    wallets::deposits::{Deposit, DepositId},
    web::{Cursor, Limit, NewestFirst, Page, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(list_deposits).service(list_party_deposits).service(show_deposit);
}

#[derive(Serialize, ToSchema)]
pub struct DepositRecord {
    #[serde(flatten)]
    pub deposit: Deposit,
    /// Null while no bank statement shows it.
    #[schema(required)]
    pub statement_line_id: Option<LineId>,
    #[schema(required)]
    pub reversed_at: Option<DateTime>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct DepositFilter {
    pub party_id: Option<PartyId>,
    pub currency: Option<Currency>,
    /// The bank's whole reference, in any letter case.
    #[param(inline)]
    pub reference: Option<Label>,
    pub reversed: Option<bool>,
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

impl DepositFilter {
    /// Newest first. With an `owner`, only that party's.
    pub async fn page(
        self,
        context: &Context,
        owner: Option<PartyId>,
    ) -> Result<Page<DepositRecord>, Problem> {
        let ids = NewestFirst::of("deposits")
            .filter("party_id = ?", owner)
            .filter("party_id = ?", self.party_id)
            .filter("currency = ?", self.currency)
            .filter("in_capitals(reference) = in_capitals(?::text)", self.reference.as_ref().map(Label::as_str))
            .filter("? AND id IN (SELECT deposit_id FROM standing_reversals)", self.reversed.filter(|&it| it))
            .filter(
                "NOT ? AND NOT EXISTS (SELECT FROM standing_reversals WHERE deposit_id = deposits.id)",
                self.reversed.filter(|&it| !it),
            )
            .period(self.from, self.to)?
            .ids(&context.db, &self.cursor, self.limit)
            .await?;
        let found = find_all(&context.db, &ids).await?;
        Ok(Page::of(found, self.limit, |each| (each.deposit.created_at, each.deposit.id)))
    }
}

/// Newest first.
pub async fn find_all(db: &PgPool, ids: &[DepositId]) -> sqlx::Result<Vec<DepositRecord>> {
    sqlx::query!(
        r#"SELECT id, party_id, currency, amount, reference, created_at, booked_on,
               (SELECT line_id FROM statement_matches WHERE item_id = d.id AND kind = 'deposit') AS "line_id: LineId",
               (SELECT created_at FROM standing_reversals WHERE deposit_id = d.id) AS reversed_at
           FROM deposits d WHERE id = ANY($1) ORDER BY created_at DESC, id DESC"#,
        ids as _
    )
    .map(|row| DepositRecord {
        deposit: Deposit {
            id: row.id,
            party_id: row.party_id,
            amount: row.currency.money(row.amount),
            currency: row.currency,
            reference: row.reference,
            created_at: row.created_at,
            booked_on: row.booked_on,
        },
        statement_line_id: row.line_id,
        reversed_at: row.reversed_at,
    })
    .fetch_all(db)
    .await
}

/// List all deposits, newest first
#[utoipa::path(tag = "Wallets", security(("operator" = []), ("finance" = [])), params(DepositFilter), responses((status = 200, body = Page<DepositRecord>)))]
#[get("/v1/deposits")]
async fn list_deposits(
    _: Staff,
    context: Data<Context>,
    Query(filter): Query<DepositFilter>,
) -> Result<Json<Page<DepositRecord>>, Problem> {
    filter.page(&context, None).await.map(Json)
}

/// List a party's deposits, newest first
#[utoipa::path(tag = "Wallets", security(("party" = []), ("operator" = []), ("finance" = [])), params(DepositFilter), responses((status = 200, body = Page<DepositRecord>)))]
#[get("/v1/parties/{id}/deposits")]
async fn list_party_deposits(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(filter): Query<DepositFilter>,
) -> Result<Json<Page<DepositRecord>>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    filter.page(&context, Some(*id)).await.map(Json)
}

/// Show a deposit
#[utoipa::path(tag = "Wallets", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = DepositRecord)))]
#[get("/v1/deposits/{id}")]
async fn show_deposit(
    caller: Caller,
    context: Data<Context>,
    id: Path<DepositId>,
) -> Result<Json<DepositRecord>, Problem> {
    let found = find_all(&context.db, &[*id]).await?.pop();
    found
        .filter(|it| caller.sees(it.deposit.party_id))
        .map(Json)
        .ok_or_else(|| Problem::not_found("deposit"))
}
