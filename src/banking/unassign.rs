//! Takes a match back, and with it all that the line did to the books.

use serde::Deserialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{
    booking::Booking,
    items::ItemKind,
    lines::{self, LineId, LineStatus, StatementLine},
    lock, reversals,
};
use crate::{
    access::{
        Staff,
        audit::{self, Actor},
    },
    clock::DateTime,
    infra::Context,
    text::Reason,
    wallets::{
        deposits::DepositId,
        withdrawals::{
            self, Withdrawal, WithdrawalId, WithdrawalStatus,
            status::{self, Change},
        },
    },
    web::{Code, Problem},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"assignment": 1, "reason": "It was another party's payment"})))]
pub struct Unassignment {
    /// The line's `assignment` as you saw it. If the line has been assigned again since, nothing is undone.
    #[schema(default = 1)]
    pub assignment: Option<i32>,
    #[schema(inline)]
    pub reason: Reason,
}

/// Makes a line unmatched again. Safe to repeat.
pub async fn unassign(
    context: &Context,
    staff: &Staff,
    id: LineId,
    Unassignment { assignment, reason }: Unassignment,
) -> Result<StatementLine, Problem> {
    let mut tx = lock::exclusive(context).await?;
    let line = lines::get(&mut tx, id).await?;
    if line.status == LineStatus::Unmatched {
        return Ok(line);
    }
    if assignment.unwrap_or(1) != line.assignment {
        let detail = format!(
            "The line is in its assignment {0}, and this request is about another. Look at the line again, and send `\"assignment\": {0}` to undo what stands now.",
            line.assignment
        );
        return Err(Problem::new(Code::InvalidState, detail));
    }
    let now = context.clock.now();
    let mut booking = Booking::new(now);
    undo(&mut tx, context, staff.into(), &line, &reason, &mut booking, now).await?;
    booking.unmatched(id, line.amount);
    lines::set_status(&mut tx, id, LineStatus::Unmatched, None, None).await?;
    let entry = line.audit_entry().reason(&reason);
    audit::record_entries(&mut tx, staff, "statement_line.unassign", &[entry], now).await?;
    booking.write(&mut tx, staff.into(), Some(&reason)).await?;
    let unassigned = lines::get(&mut tx, id).await?;
    tx.commit().await?;
    Ok(unassigned)
}

/// Leaves the books as if the line had never been imported. The caller changes or deletes its row.
pub(super) async fn undo(
    tx: &mut PgConnection,
    context: &Context,
    actor: Actor<'_>,
    line: &StatementLine,
    reason: &Reason,
    booking: &mut Booking,
    now: DateTime,
) -> Result<(), Problem> {
    let opposite = line.currency.money(-line.amount.minor);
    match line.status {
        LineStatus::Unmatched => booking.unmatched(line.id, opposite),
        LineStatus::OwnFunds => booking.own_funds(line.id, opposite),
        LineStatus::Tax => booking.tax(line.id, opposite),
        LineStatus::Void => {}
        LineStatus::Matched => forget_matches(tx, context, actor, line.id, reason, now).await?,
    }
    Ok(())
}

async fn forget_matches(
    tx: &mut PgConnection,
    context: &Context,
    actor: Actor<'_>,
    line: LineId,
    reason: &Reason,
    now: DateTime,
) -> Result<(), Problem> {
    let matches = sqlx::query!(
        r#"DELETE FROM statement_matches m WHERE line_id = $1
           RETURNING item_id, kind AS "kind: ItemKind", is_from_line, paid_at,
               (SELECT line_id FROM statement_matches WHERE item_id = m.item_id AND kind <> m.kind) AS "other_way: LineId""#,
        line as _
    );
    let mut paid = Vec::new();
    for found in matches.fetch_all(&mut *tx).await? {
        if let (ItemKind::Deposit | ItemKind::Withdrawal, Some(back)) =
            (found.kind, found.other_way)
        {
            let detail =
                format!("The line {back} takes this line's payment back. Unassign that one first.");
            return Err(Problem::new(Code::InvalidState, detail));
        }
        let (deposit, withdrawal) = (DepositId(found.item_id), WithdrawalId(found.item_id));
        match found.kind {
            _ if !found.is_from_line => {}
            ItemKind::Deposit => {
                drop(reversals::reverse_within(tx, context, actor, deposit, reason, now).await?)
            }
            ItemKind::Reversal => reversals::undo(tx, actor, deposit, reason, now).await?,
            ItemKind::Withdrawal => paid.push(withdrawal),
            ItemKind::Return => {
                for withdrawal in withdrawals::lock(tx, &[withdrawal]).await? {
                    let change = match (found.paid_at, found.other_way) {
                        (None, None) => Change::reopened(&withdrawal),
                        (Some(paid_at), _) => {
                            Change::paid(&withdrawal, withdrawal.reference.clone(), paid_at)
                        }
                        (None, Some(sent)) => {
                            // The return came first, so it is only now that the other line pays it.
                            sqlx::query!("UPDATE statement_matches SET is_from_line = true WHERE item_id = $1", found.item_id)
                                .execute(&mut *tx)
                                .await?;
                            Change::paid(&withdrawal, Some(sent.to_string()), now)
                        }
                    };
                    change.apply(tx, actor, Some(reason), now).await?;
                }
            }
        }
    }
    status::reopen_paid(tx, actor, &paid, reason, now).await
}

/// Takes the `paid` mark off a withdrawal that no line shows. Safe to repeat.
pub async fn reopen_withdrawal(
    context: &Context,
    staff: &Staff,
    id: WithdrawalId,
    reason: &Reason,
) -> Result<Withdrawal, Problem> {
    let mut tx = lock::exclusive(context).await?;
    let withdrawal = status::lock_one(&mut tx, id, WithdrawalStatus::Paid).await?;
    if withdrawal.status.is_open() {
        return Ok(withdrawal);
    }
    let shown_by =
        sqlx::query_scalar!("SELECT line_id FROM statement_matches WHERE item_id = $1", id as _);
    if let Some(line) = shown_by.fetch_optional(&mut *tx).await? {
        let detail = format!(
            "The line {line} shows that the bank has sent it. If that is wrong, unassign the line."
        );
        return Err(Problem::new(Code::InvalidState, detail));
    }
    let change = Change::reopened(&withdrawal);
    let reopened = change.apply(&mut tx, staff.into(), Some(reason), context.clock.now()).await?;
    tx.commit().await?;
    Ok(reopened)
}
