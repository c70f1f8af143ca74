use actix_web::{
    get,
    web::{Data, Json, Path},
};

use super::Wallet;
use crate::{
    access::Caller,
    ids::PartyId,
    infra::Context,
    parties,
    web::{Page, Paging, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(list_wallets);
}

/// List a party's wallets
#[utoipa::path(tag = "Wallets", security(("party" = []), ("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<Wallet>)))]
#[get("/v1/parties/{id}/wallets")]
async fn list_wallets(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Wallet>>, Problem> {
    caller.must_see(*id)?;
    let wallets = super::of_party(&context.db, *id).await?;
    if wallets.is_empty() {
        parties::get(&context.db, *id).await?;
    }
    Ok(Json(paging.cut(wallets, |wallet| wallet.currency)?))
}
