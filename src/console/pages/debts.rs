//! Warns before money is taken back from a party that has spent it.

use itertools::Itertools;

use crate::{
    banking::{ItemKind, lines::StatementLine},
    console::{format, request::StaffRequest},
    ids::PartyId,
    money::Money,
    parties, wallets,
};

/// One sentence for each party whose wallet cannot give the amount back.
pub async fn of_taking_back(
    request: &StaffRequest,
    amounts: impl IntoIterator<Item = (PartyId, Money)>,
) -> sqlx::Result<Vec<String>> {
    let db = &request.context.db;
    let amounts = amounts.into_iter().map(|(party, money)| ((party, money.currency), money.minor));
    let totals = amounts.into_grouping_map().reduce(|sum, _, minor| sum.saturating_add(minor));
    let ids = totals.keys().map(|(party, _)| *party).sorted().dedup().collect_vec();
    let (wallets, parties) =
        (wallets::of_parties(db, &ids).await?, parties::find_all(db, &ids).await?);
    let warnings = wallets.iter().filter_map(|(id, wallet)| {
        let lacking = totals.get(&(*id, wallet.currency))? - wallet.available.minor;
        let name = &parties.iter().find(|party| party.id == *id)?.name;
        (lacking > 0).then(|| {
            format!(
                "{name} has only {} available, so this leaves a debt of up to {}. Loan repayments that the money paid are reversed first.",
                format::money_text(wallet.available),
                format::money_text(wallet.currency.money(lacking)),
            )
        })
    });
    Ok(warnings.collect())
}

/// Undoing a line takes back the deposits that it made, and the refunds of withdrawals that it returned.
pub async fn of_undoing(
    request: &StaffRequest,
    lines: &[StatementLine],
) -> sqlx::Result<Vec<String>> {
    let credits = lines.iter().flat_map(|line| &line.items).filter(|item| {
        item.is_from_line && matches!(item.kind, ItemKind::Deposit | ItemKind::Return)
    });
    of_taking_back(request, credits.map(|item| (item.party_id, item.amount))).await
}
