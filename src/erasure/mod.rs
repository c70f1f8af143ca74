//! Erasing a party's personal data. The books keep its id and every amount.

use actix_web::{
    post,
    web::{Data, Json, Path},
};
use sqlx::PgConnection;

use crate::{
    access::{Operator, Staff, audit},
    closing,
    events::{self, Event},
    ids::PartyId,
    infra::Context,
    ledger,
    listings::Status,
    parties::{self, Profile},
    text::Reason,
    web::{Body, Code, Problem, RequiredReason, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(erase_party);
}

/// Erase a party's personal data
///
/// This cannot be undone. Refused while the party has money, a debt, a bid, a position, an approved
/// listing or a loan. Bank statement lines stay, as the bank's record.
#[utoipa::path(tag = "Parties", security(("operator" = [])), request_body = RequiredReason, responses((status = 200, body = Profile)))]
#[post("/v1/parties/{id}/erase")]
async fn erase_party(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<PartyId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<Profile>, Problem> {
    erase(&context, &staff, *id, &body.reason).await.map(Json)
}

/// Safe to repeat.
pub async fn erase(
    context: &Context,
    staff: &Staff,
    id: PartyId,
    reason: &Reason,
) -> Result<Profile, Problem> {
    let mut tx = context.begin_queued(id).await?;
    // Also before the locks, so that a refused request never holds up the party's bids.
    refuse_open_business(&mut tx, id).await?;
    sqlx::query!("SELECT FROM parties WHERE id = $1 FOR UPDATE", id as _).execute(&mut *tx).await?;
    let party = parties::get(&mut *tx, id).await?;
    if party.erased_at.is_some() {
        return Ok(party);
    }
    let listings = sqlx::query!(
        "SELECT id, status FROM listings WHERE borrower_id = $1 ORDER BY id FOR NO KEY UPDATE",
        id as _
    )
    .fetch_all(&mut *tx)
    .await?;
    let now = context.clock.now();
    ledger::close_wallets(&mut tx, id, now).await?;
    refuse_open_business(&mut tx, id).await?;

    let reason = sqlx::query_file_scalar!("src/erasure/reason.sql", id as _, reason.as_str())
        .fetch_one(&mut *tx)
        .await?;
    sqlx::query!("SET LOCAL fullbook.erasing_party = 'on'").execute(&mut *tx).await?;
    sqlx::query_file!("src/erasure/erase.sql", id as _, now).execute(&mut *tx).await?;
    let reason = reason.parse::<Reason>().map_err(Problem::internal)?;
    audit::record(&mut tx, staff, "party.erase", id, Some(&reason), now).await?;
    for listing in listings {
        if matches!(listing.status, Status::Draft | Status::InReview) {
            closing::release(&mut tx, listing.id, Status::Cancelled, now).await?;
        }
    }
    let party = parties::get(&mut *tx, id).await?;
    events::record(&mut tx, &[Event::new("party.erased", &party)], now).await?;
    tx.commit().await?;
    Ok(party)
}

async fn refuse_open_business(tx: &mut PgConnection, id: PartyId) -> Result<(), Problem> {
    let open =
        sqlx::query_file_scalar!("src/erasure/open_business.sql", id as _).fetch_all(tx).await?;
    if open.is_empty() {
        return Ok(());
    }
    let detail = format!("The party cannot be erased while it has {}.", open.join(", and "));
    Err(Problem::new(Code::InvalidState, detail))
}
