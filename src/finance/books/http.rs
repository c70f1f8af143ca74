use actix_web::{
    get, post,
    web::{Data, Json, Path},
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{TrialBalance, WalletAsOf};
use crate::{
    access::{Caller, Finance},
    clock::Day,
    ids::PartyId,
    infra::Context,
    web::{Body, OptionalReason, Problem, Query, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(show_trial_balance).service(close_day).service(show_balances);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct AsOf {
    /// The end of this day in the business time zone. Today by default.
    #[param(inline)]
    as_of: Option<Day>,
}

/// Show the trial balance as of a day
#[utoipa::path(tag = "Finance", security(("finance" = [])), params(AsOf), responses((status = 200, body = TrialBalance)))]
#[get("/v1/trial-balance")]
async fn show_trial_balance(
    _: Finance,
    context: Data<Context>,
    Query(query): Query<AsOf>,
) -> Result<Json<TrialBalance>, Problem> {
    Ok(Json(super::trial_balance(&context, query.as_of.unwrap_or(Day::today(&context))).await?))
}

/// Close a day that has ended, and every day before it
#[utoipa::path(tag = "Finance", security(("finance" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = TrialBalance)))]
#[post("/v1/days/{day}/close")]
async fn close_day(
    Finance(staff): Finance,
    context: Data<Context>,
    day: Path<Day>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<TrialBalance>, Problem> {
    super::close(&context, (&staff).into(), *day, body.reason.as_ref()).await.map(Json)
}

#[derive(Serialize, ToSchema)]
struct BalancesAsOf {
    as_of: Day,
    wallets: Vec<WalletAsOf>,
}

/// Show a party's wallets and debts as of a day
#[utoipa::path(tag = "Wallets", security(("party" = []), ("operator" = []), ("finance" = [])), params(AsOf), responses((status = 200, body = BalancesAsOf)))]
#[get("/v1/parties/{id}/balances")]
async fn show_balances(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(query): Query<AsOf>,
) -> Result<Json<BalancesAsOf>, Problem> {
    caller.must_see(*id)?;
    let as_of = query.as_of.unwrap_or(Day::today(&context));
    Ok(Json(BalancesAsOf { as_of, wallets: super::wallets_as_of(&context, *id, as_of).await? }))
}
