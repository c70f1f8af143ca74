//! Shows the transfer behind a line of a party's statement, with both of its accounts.

use actix_web::{
    get,
    web::{Data, Json, Path},
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    access::Finance,
    clock::DateTime,
    ids::prefixed_id,
    infra::Context,
    ledger::Kind,
    money::{Currency, Money},
    web::{Problem, Routes},
};

#[derive(Clone, Copy)]
struct TransferId(i64);

impl TransferId {
    fn from_number(number: i64) -> Self {
        Self(number)
    }

    fn number(self) -> i64 {
        self.0
    }
}

prefixed_id!(TransferId, "trf", 16, i64, "00000000000004d2");

#[derive(Serialize, ToSchema)]
#[schema(as = Transfer)]
struct TransferView {
    id: TransferId,
    kind: Kind,
    /// The account that the money left.
    debit_account: String,
    credit_account: String,
    amount: Money,
    currency: Currency,
    posted_at: DateTime,
    /// The deposit, repayment, withdrawal, statement line or correction that caused it.
    #[schema(required)]
    source_id: Option<String>,
}

pub fn routes(routes: &mut Routes) {
    routes.service(show_transfer);
}

/// Show a transfer
#[utoipa::path(tag = "Finance", security(("finance" = [])), responses((status = 200, body = TransferView)))]
#[get("/v1/transfers/{id}")]
async fn show_transfer(
    _: Finance,
    context: Data<Context>,
    id: Path<TransferId>,
) -> Result<Json<TransferView>, Problem> {
    let row = sqlx::query!(
        r#"SELECT kind, amount, currency, posted_at, finance.source_id(kind::text, source_id) AS source_id,
               finance.account_name(debit::text, party_id, listing_id) AS "debit_account!",
               finance.account_name(credit::text, party_id, listing_id) AS "credit_account!"
           FROM transfers WHERE id = $1"#,
        id.0
    );
    let row =
        row.fetch_optional(&context.db).await?.ok_or_else(|| Problem::not_found("transfer"))?;
    Ok(Json(TransferView {
        id: *id,
        kind: row.kind,
        debit_account: row.debit_account,
        credit_account: row.credit_account,
        amount: row.currency.money(row.amount),
        currency: row.currency,
        posted_at: row.posted_at,
        source_id: row.source_id,
    }))
}
