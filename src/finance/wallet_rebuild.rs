//! Mends a `wallet_balance` break.

use std::fmt;

use serde::Serialize;

use super::reconcile::{self, BreakKind};
use crate::{
    access::audit::{self, Actor},
    ids::PartyId,
    infra::{Context, postgres::allow_long_transaction},
    ledger::{self, Rebuilt},
    money::{Balances, Currency, Money},
    parties,
    text::Reason,
    web::{Code, Problem},
};

#[derive(Serialize)]
pub struct RebuiltWallet {
    party_id: PartyId,
    currency: Currency,
    available: Money,
    held: Money,
    debt: Money,
    restated_transfers: u64,
}

impl fmt::Display for RebuiltWallet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { party_id, currency, available, held, debt, restated_transfers } = self;
        write!(
            f,
            "The {currency} wallet of {party_id} has {available} available, {held} held and a debt of {debt}.\n\
             Transfers whose stated balances were corrected: {restated_transfers}."
        )
    }
}

/// Safe to repeat. It is refused while a transfer may be wrong, since the wallet would take that over.
pub async fn rebuild(
    context: &Context,
    actor: Actor<'_>,
    party_id: PartyId,
    currency: Currency,
    reason: &Reason,
) -> Result<RebuiltWallet, Problem> {
    parties::get(&context.db, party_id).await?;
    for kind in [BreakKind::Transfers, BreakKind::DayTotals] {
        if let Some(found) = reconcile::first_break(context, kind).await? {
            let detail = format!("Mend the `{kind}` break of {} first.", found.subject);
            return Err(Problem::new(Code::InvalidState, detail));
        }
    }
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    allow_long_transaction(&mut tx).await?;
    let Rebuilt { before, after, restated_transfers } =
        ledger::rebuild_wallet(&mut tx, (party_id, currency), now).await?;
    let net = |of: Balances| of.available.saturating_add(of.held).saturating_sub(of.debt);
    let change = currency.money(net(after).saturating_sub(net(before)));
    let entry = audit::Entry::new(party_id).party(party_id).amount(change).reason(reason);
    audit::record_entries(&mut tx, actor, "wallet.rebuild", &[entry], now).await?;
    tx.commit().await?;
    let [available, held, debt] =
        [after.available, after.held, after.debt].map(|minor| currency.money(minor));
    Ok(RebuiltWallet { party_id, currency, available, held, debt, restated_transfers })
}
