use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    payout_accounts::{self, NewPayoutAccount, PayoutAccount, PayoutAccountId},
    withdrawals::{
        self, Withdrawal, WithdrawalId, WithdrawalStatus,
        status::{self, BankPayment},
    },
};
use crate::{
    access::{Caller, Finance, Staff},
    ids::PartyId,
    infra::Context,
    parties,
    web::{
        Body, Cursor, Limit, OptionalKey, OptionalReason, Page, Paging, Problem, Query,
        RequiredReason, Routes,
    },
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(register_payout_account)
        .service(list_payout_accounts)
        .service(show_payout_account)
        .service(remove_payout_account)
        .service(list_party_withdrawals)
        .service(list_withdrawals)
        .service(show_withdrawal)
        .service(pay_withdrawal)
        .service(fail_withdrawal);
}

/// Register a bank account that a party can withdraw to
#[utoipa::path(tag = "Withdrawals", security(("operator" = []), ("finance" = [])), params(OptionalKey), request_body = NewPayoutAccount, responses((status = 201, body = PayoutAccount)))]
#[post("/v1/parties/{id}/payout-accounts")]
async fn register_payout_account(
    staff: Staff,
    context: Data<Context>,
    id: Path<PartyId>,
    key: OptionalKey,
    Body(new): Body<NewPayoutAccount>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created()
        .json(payout_accounts::register(&context, &staff, *id, new, key.of(staff.id)).await?))
}

/// List a party's payout accounts
#[utoipa::path(tag = "Withdrawals", security(("party" = []), ("operator" = []), ("finance" = [])), params(Paging), responses((status = 200, body = Page<PayoutAccount>)))]
#[get("/v1/parties/{id}/payout-accounts")]
async fn list_payout_accounts(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<PayoutAccount>>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    let accounts = payout_accounts::of_party(&context.db, *id).await?;
    Ok(Json(paging.cut(accounts, |account| account.id)?))
}

/// Show a payout account, also one that was removed
#[utoipa::path(tag = "Withdrawals", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = PayoutAccount)))]
#[get("/v1/payout-accounts/{id}")]
async fn show_payout_account(
    caller: Caller,
    context: Data<Context>,
    id: Path<PayoutAccountId>,
) -> Result<Json<PayoutAccount>, Problem> {
    let found = payout_accounts::find(&context.db, *id).await?;
    found
        .filter(|it| caller.sees(it.party_id))
        .map(Json)
        .ok_or_else(|| Problem::not_found("payout account"))
}

/// Remove a payout account
#[utoipa::path(tag = "Withdrawals", security(("operator" = []), ("finance" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = PayoutAccount)))]
#[post("/v1/payout-accounts/{id}/remove")]
async fn remove_payout_account(
    staff: Staff,
    context: Data<Context>,
    id: Path<PayoutAccountId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<PayoutAccount>, Problem> {
    Ok(Json(payout_accounts::remove(&context, &staff, *id, body.reason.as_ref()).await?))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct WithdrawalFilter {
    #[param(inline)]
    status: Option<WithdrawalStatus>,
    #[serde(default)]
    #[param(inline)]
    limit: Limit,
    #[param(inline)]
    cursor: Option<Cursor>,
}

impl WithdrawalFilter {
    async fn page(
        self,
        context: &Context,
        party: Option<PartyId>,
    ) -> Result<Json<Page<Withdrawal>>, Problem> {
        let before = Cursor::time_and_id(&self.cursor)?;
        Ok(Json(withdrawals::newest(&context.db, party, self.status, before, self.limit).await?))
    }
}

/// List a party's withdrawals, newest first
#[utoipa::path(tag = "Withdrawals", security(("party" = []), ("operator" = []), ("finance" = [])), params(WithdrawalFilter), responses((status = 200, body = Page<Withdrawal>)))]
#[get("/v1/parties/{id}/withdrawals")]
async fn list_party_withdrawals(
    caller: Caller,
    context: Data<Context>,
    id: Path<PartyId>,
    Query(filter): Query<WithdrawalFilter>,
) -> Result<Json<Page<Withdrawal>>, Problem> {
    parties::get_as(&context.db, *id, &caller).await?;
    filter.page(&context, Some(*id)).await
}

/// List all withdrawals, newest first
#[utoipa::path(tag = "Withdrawals", security(("operator" = []), ("finance" = [])), params(WithdrawalFilter), responses((status = 200, body = Page<Withdrawal>)))]
#[get("/v1/withdrawals")]
async fn list_withdrawals(
    _: Staff,
    context: Data<Context>,
    Query(filter): Query<WithdrawalFilter>,
) -> Result<Json<Page<Withdrawal>>, Problem> {
    filter.page(&context, None).await
}

/// Show a withdrawal
#[utoipa::path(tag = "Withdrawals", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = Withdrawal)))]
#[get("/v1/withdrawals/{id}")]
async fn show_withdrawal(
    caller: Caller,
    context: Data<Context>,
    id: Path<WithdrawalId>,
) -> Result<Json<Withdrawal>, Problem> {
    let withdrawal = withdrawals::get(&context.db, *id).await?;
    if caller.sees(withdrawal.party_id) {
        Ok(Json(withdrawal))
    } else {
        Err(Problem::not_found("withdrawal"))
    }
}

/// Record that the bank has paid a withdrawal
///
/// One that is on hold needs a `reason`. One that was paid under another `reference` is refused.
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), request_body = Option<BankPayment>, responses((status = 200, body = Withdrawal)))]
#[post("/v1/withdrawals/{id}/pay")]
async fn pay_withdrawal(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<WithdrawalId>,
    Body(payment): Body<BankPayment>,
) -> Result<Json<Withdrawal>, Problem> {
    status::pay(&context, (&staff).into(), *id, payment).await.map(Json)
}

/// Record that a withdrawal has failed
///
/// The money returns to the wallet.
#[utoipa::path(tag = "Withdrawals", security(("finance" = [])), request_body = RequiredReason, responses((status = 200, body = Withdrawal)))]
#[post("/v1/withdrawals/{id}/fail")]
async fn fail_withdrawal(
    Finance(staff): Finance,
    context: Data<Context>,
    id: Path<WithdrawalId>,
    Body(body): Body<RequiredReason>,
) -> Result<Json<Withdrawal>, Problem> {
    status::fail(&context, (&staff).into(), *id, &body.reason).await.map(Json)
}
