//! Shares a repayment among a loan's investors.

use itertools::izip;
use sqlx::PgConnection;

use super::{
    repayments::RepaymentView,
    store::{self, Investment},
};
use crate::{
    ids::PartyId,
    infra::postgres::column,
    ledger::Transfer,
    money::Minor,
    schedule::{self, Stake},
};

/// Adds their parts to their investments. Returns the transfers to post, and who gets some of it.
pub async fn distribute(
    tx: &mut PgConnection,
    borrower: PartyId,
    repayment: &RepaymentView,
) -> sqlx::Result<(Vec<Transfer>, Vec<PartyId>)> {
    let RepaymentView {
        id, listing_id, currency, amount, principal, interest, servicing_fee, ..
    } = *repayment;
    let mut transfers = vec![
        Transfer::repayment(listing_id, borrower, amount, id.0),
        Transfer::servicing_fee(listing_id, servicing_fee, id.0),
    ];

    let investments = store::investments(tx, listing_id).await?;
    let principals = shares(principal.minor, &investments, |each| each.principal_received);
    let interests =
        shares(interest.minor - servicing_fee.minor, &investments, |each| each.interest_received);
    let mut credited = Vec::new();
    for (mut investment, principal, interest) in izip!(investments, principals, interests) {
        if principal + interest > 0 {
            let investor = investment.investor_id;
            transfers.extend([
                Transfer::interest(listing_id, investor, currency.money(interest), id.0),
                Transfer::principal(listing_id, investor, currency.money(principal), id.0),
            ]);
            investment.principal_received += principal;
            investment.interest_received += interest;
            credited.push(investment);
        }
    }
    store::save_investments(tx, listing_id, &credited).await?;
    Ok((transfers, column(&credited, |each| each.investor_id)))
}

fn shares(
    amount: Minor,
    investments: &[Investment],
    received: fn(&Investment) -> Minor,
) -> Vec<Minor> {
    let stake = |each: &Investment| Stake {
        investor: each.investor_id,
        principal: each.principal,
        received: received(each),
    };
    schedule::share(amount, &column(investments, stake))
}
