//! Takes repayments back, with every share and fee.

use chrono::NaiveDate;
use sqlx::PgConnection;

use super::{
    apply::apply,
    loan::{self, Origin, PaidBy},
    position::Share,
    repayment_view::{self, RepaymentView},
    repayments,
    rules::{RepaymentId, Request},
};
use crate::{
    access::{
        Staff,
        audit::{self, Actor},
    },
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::Context,
    parties,
    text::Reason,
    wallets::deposits::Deposit,
    web::{Code, Problem},
};

/// The one repayment of a loan that can be reversed now.
pub async fn reversible(db: &mut PgConnection, id: ListingId) -> sqlx::Result<Option<RepaymentId>> {
    Ok(loan::load(db, &[id]).await?.pop().and_then(|loan| loan.journal.latest_repayment()))
}

/// Reverses a loan's latest standing repayment. Safe to repeat.
pub async fn reverse(
    context: &Context,
    staff: &Staff,
    id: RepaymentId,
    reason: &Reason,
) -> Result<RepaymentView, Problem> {
    let find = async |db: &mut PgConnection| {
        repayment_view::find(db, id).await?.ok_or_else(|| Problem::not_found("repayment"))
    };
    let listing_id = find(&mut *context.db.acquire().await?).await?.listing_id;
    let mut tx = context.begin_queued(listing_id).await?;
    let mut loans = loan::lock(&mut tx, &[listing_id]).await?;
    let repayment = find(&mut tx).await?;
    if repayment.reversed_at.is_some() {
        return Ok(repayment);
    }
    if repayment.paid_by == PaidBy::Import {
        let detail =
            "This repayment was imported. It moved no money here, so it cannot be reversed.";
        return Err(Problem::new(Code::InvalidState, detail));
    }
    let now = context.clock.now();
    let loan = loans.first_mut().ok_or_else(|| Problem::not_found("loan"))?;
    loan.decide(Request::Reverse(id), Origin::reason(reason), context.today())?;
    if concerns_erased_party(&mut tx, listing_id, id).await? {
        let detail = "An investor of this loan has been erased, so this repayment stands.";
        return Err(Problem::new(Code::PartyErased, detail));
    }
    let entry = audit::Entry::new(id).party(loan.borrower).amount(repayment.amount).reason(reason);
    audit::record_entries(&mut tx, staff, "repayment.reverse", &[entry], now).await?;
    apply(&mut tx, &loans, Some(context.today()), now).await?;
    tx.commit().await?;
    Ok(RepaymentView { reversed_at: Some(now), ..repayment })
}

/// Reverses the party's repayments since the deposit, latest first, until the wallet covers it or
/// none is left that can be reversed. Call it before locking any wallet.
pub async fn reverse_paid_from(
    tx: &mut PgConnection,
    deposit: &Deposit,
    actor: Actor<'_>,
    reason: &Reason,
    now: DateTime,
    today: NaiveDate,
) -> Result<(), Problem> {
    let wallet @ (party, currency) = (deposit.party_id, deposit.currency);
    // All that could have been paid from it, so that no payment slips in while this decides.
    let ids = sqlx::query_scalar!(
        "SELECT listing_id FROM loans l WHERE borrower_id = $1 AND currency = $2 AND (
             next_due_on IS NOT NULL OR written_off_at IS NOT NULL
             OR EXISTS (SELECT FROM repayments WHERE listing_id = l.listing_id AND created_at >= $3)
         )",
        party as _,
        currency as _,
        deposit.created_at
    )
    .fetch_all(&mut *tx)
    .await?;
    if ids.is_empty() {
        return Ok(());
    }
    let mut loans = loan::lock(tx, &ids).await?;
    // A node's clock may be behind, so a repayment counts as no earlier than those before it.
    let latest_first = sqlx::query!(
        r#"SELECT listing_id AS "listing_id!: crate::ids::ListingId", id AS "id!: RepaymentId", amount AS "amount!"
           FROM (
               SELECT r.listing_id, id, r.amount, number,
                   max(r.created_at) OVER (PARTITION BY r.listing_id ORDER BY number) AS at
               FROM loan_entries e JOIN repayments r ON id = repayment_id
               WHERE e.listing_id = ANY($1) AND e.kind = 'repayment' AND reversed_at IS NULL AND paid_by <> 'import'
           ) standing WHERE at >= $2 ORDER BY at DESC, number DESC"#,
        &ids as _,
        deposit.created_at
    )
    .fetch_all(&mut *tx)
    .await?;

    let mut lacking = deposit.amount.minor - repayments::available(tx, wallet).await?;
    let (mut reversed, mut stopped) = (Vec::new(), Vec::new());
    for repayment in latest_first {
        let loan = loans.iter_mut().find(|loan| loan.id == repayment.listing_id);
        let Some(loan) = loan.filter(|_| lacking > 0) else { break };
        // A loan's repayments are reversed in order, so the earlier ones stand too.
        if stopped.contains(&loan.id) || concerns_erased_party(tx, loan.id, repayment.id).await? {
            stopped.push(loan.id);
            continue;
        }
        loan.decide(Request::Reverse(repayment.id), Origin::reason(reason), today)?;
        lacking -= repayment.amount;
        let entry = audit::Entry::new(repayment.id).party(party).reason(reason);
        reversed.push(entry.amount(currency.money(repayment.amount)));
    }
    loans.retain(|loan| !loan.changes.is_empty());
    if !loans.is_empty() {
        audit::record_entries(tx, actor, "repayment.reverse", &reversed, now).await?;
        apply(tx, &loans, Some(today), now).await?;
    }
    Ok(())
}

/// An erased party's wallets are closed. So its share cannot come back, and a loan in which it still
/// has a position could not be paid again. Erasures of the others wait for this transaction.
async fn concerns_erased_party(
    db: &mut PgConnection,
    loan: ListingId,
    id: RepaymentId,
) -> sqlx::Result<bool> {
    let mut investors: Vec<PartyId> = sqlx::query_scalar!(
        "SELECT investor_id FROM investments LEFT JOIN traded_positions t USING (listing_id, investor_id)
         WHERE listing_id = $1 AND (principal + principal_offset, t.interest_reserved) IS DISTINCT FROM (0, 0)",
        loan as _,
    )
    .fetch_all(&mut *db)
    .await?;
    let mut shares = Share::of_repayment(db, id).await?;
    shares.retain(|share| share.principal + share.interest + share.servicing_fee > 0);
    investors.extend(shares.iter().map(|share| share.investor));
    parties::keep_all_from_erasure(db, &investors).await
}
