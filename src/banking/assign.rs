//! Finance says what an unmatched line stands for, or takes a match back.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    booking::Booking,
    lines::{self, LineId, LineStatus, StatementLine},
    matching::{self, Item, ItemKind},
    read::Line,
    reversals,
};
use crate::{
    access::{Staff, audit},
    clock::DateTime,
    ids::{self, PartyId},
    infra::Context,
    money::Minor,
    parties,
    text::Reason,
    wallets::{deposits::DepositId, withdrawals::WithdrawalId},
    web::{Code, Problem},
};

/// What a line stands for.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = LineTarget)]
pub enum Target {
    /// Money in for this party, or money out for its withdrawal of that amount. A deposit of that
    /// amount that was entered by hand is not credited again.
    Party(PartyId),
    /// These deposits, which were entered by hand and add up to the line.
    Deposits(Vec<DepositId>),
    /// These withdrawals, which add up to the line. They are marked as paid.
    Withdrawals(Vec<WithdrawalId>),
    /// The bank took this deposit back. It is reversed, unless it has been already.
    ReversalOf(DepositId),
    /// The platform's own money: swept fees, a bank charge, interest, a top-up.
    OwnFunds,
    /// Nothing: the line was counted twice.
    Void,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"to": {"party": "pty_03f6c2a1b4d5e6f7"}, "reason": "The payer forgot the reference"})))]
pub struct Assignment {
    pub to: Target,
    #[schema(inline)]
    pub reason: Reason,
}

/// Assigns an unmatched line. Safe to repeat.
pub async fn assign(
    context: &Context,
    staff: &Staff,
    id: LineId,
    assignment: Assignment,
) -> Result<StatementLine, Problem> {
    let Assignment { to, reason } = assignment;
    let digest =
        Uuid::from_u128(ids::derive(&[&serde_json::to_vec(&to).map_err(Problem::internal)?]));
    let mut tx = super::begin(context).await?;
    let now = context.clock.now();
    let stored = lines::get(&mut *tx, id).await?;
    if stored.status != LineStatus::Unmatched {
        let same = sqlx::query("SELECT FROM statement_lines WHERE id = $1 AND assignment = $2")
            .bind(id)
            .bind(digest);
        let taken = Problem::new(
            Code::InvalidState,
            "The line already stands for something else. Unassign it first.",
        );
        return same.fetch_optional(&mut *tx).await?.map(|_| stored).ok_or(taken);
    }
    let line = Line { bank_references: stored.bank_references.clone(), ..Line::default() };
    let mut booking = Booking::new(now);
    booking.unmatched(id, stored.currency.money(-stored.amount.minor));

    let (mut status, mut party) = (LineStatus::Matched, None);
    let items = match to {
        Target::OwnFunds => {
            status = LineStatus::OwnFunds;
            booking.own_funds(id, stored.amount);
            Vec::new()
        }
        Target::Void => {
            status = LineStatus::Void;
            Vec::new()
        }
        Target::Party(party_id) => {
            party = Some(parties::get(&mut *tx, party_id).await?.id);
            let mut open = matching::awaited(&mut tx, &[party_id], &[], &[]).await?;
            open.retain(|item| {
                item.fits(stored.amount, stored.is_reversal)
                    && item.could_be_booked_on(stored.booked_on)
            });
            if !open.iter().map(|item| item.kind).all_equal() {
                return Err(Problem::invalid(
                    "to",
                    "has both a withdrawal and a reversed deposit of the line's amount: name the one that it is",
                ));
            }
            let item = open.into_iter().next();
            match item {
                None if stored.amount.minor > 0 => {
                    booking.deposit(id, &line, party_id, stored.amount)
                }
                None => {
                    return Err(Problem::invalid(
                        "to",
                        "has no open withdrawal or reversal of the line's amount",
                    ));
                }
                Some(_) => {}
            }
            item.into_iter().collect()
        }
        Target::Deposits(ids) => {
            items_for(&mut tx, &stored, ItemKind::Deposit, ids.iter().map(|id| id.0).collect())
                .await?
        }
        Target::Withdrawals(ids) => {
            items_for(&mut tx, &stored, ItemKind::Withdrawal, ids.iter().map(|id| id.0).collect())
                .await?
        }
        Target::ReversalOf(deposit) => {
            reversals::reverse_within(&mut tx, staff, deposit, &reason, now).await?;
            items_for(&mut tx, &stored, ItemKind::Reversal, vec![deposit.0]).await?
        }
    };
    let shown = items.iter().map(|item| booking.show(id, &line, item)).collect_vec();
    let party = party.or(shown.into_iter().all_equal_value().ok());
    let assigned = set_status(&mut tx, id, status, party, Some(digest)).await?;
    audit::record(&mut tx, staff, "statement_line.assign", id, Some(&reason), now).await?;
    booking.write(&mut tx, staff.into()).await?;
    tx.commit().await?;
    Ok(assigned)
}

/// The awaited items with these ids, if together they are the line.
async fn items_for(
    tx: &mut PgConnection,
    line: &StatementLine,
    kind: ItemKind,
    ids: Vec<Uuid>,
) -> Result<Vec<Item>, Problem> {
    let mut items = matching::awaited(tx, &[], &ids, &[]).await?;
    items.retain(|item| item.kind == kind && item.currency == line.currency);
    if items.len() != ids.len() {
        let detail = match kind {
            ItemKind::Reversal => {
                "must be a deposit in the line's currency that one line has shown and none has taken back"
            }
            _ => {
                "must name each once, and only those in the line's currency that stand and that no line shows yet"
            }
        };
        return Err(Problem::invalid("to", detail));
    }
    let total = items.iter().map(|item| item.amount).fold(0, Minor::saturating_add);
    if total != line.amount.minor {
        return Err(Problem::invalid(
            "to",
            format!("comes to {}, but the line is {}", line.currency.money(total), line.amount),
        ));
    }
    Ok(items)
}

/// Makes a line unmatched again. A deposit that was made from it is reversed; whatever else it
/// showed is in transit again. Safe to repeat.
pub async fn unassign(
    context: &Context,
    staff: &Staff,
    id: LineId,
    reason: &Reason,
) -> Result<StatementLine, Problem> {
    let mut tx = super::begin(context).await?;
    let now = context.clock.now();
    let line = lines::get(&mut *tx, id).await?;
    let mut booking = Booking::new(now);
    match line.status {
        LineStatus::Unmatched => return Ok(line),
        LineStatus::Void => {}
        LineStatus::OwnFunds => booking.own_funds(id, line.currency.money(-line.amount.minor)),
        LineStatus::Matched => forget_matches(&mut tx, staff, id, reason, now).await?,
    }
    booking.unmatched(id, line.amount);
    let unassigned = set_status(&mut tx, id, LineStatus::Unmatched, None, None).await?;
    audit::record(&mut tx, staff, "statement_line.unassign", id, Some(reason), now).await?;
    booking.write(&mut tx, staff.into()).await?;
    tx.commit().await?;
    Ok(unassigned)
}

async fn forget_matches(
    tx: &mut PgConnection,
    staff: &Staff,
    id: LineId,
    reason: &Reason,
    now: DateTime,
) -> Result<(), Problem> {
    let matches: Vec<(DepositId, bool, bool)> = sqlx::query_as(
        "DELETE FROM statement_matches m WHERE line_id = $1
         RETURNING item_id, is_from_line,
             kind = 'deposit' AND EXISTS (SELECT FROM statement_matches WHERE item_id = m.item_id AND kind = 'reversal')",
    )
    .bind(id)
    .fetch_all(&mut *tx)
    .await?;
    for (deposit, is_from_line, is_taken_back) in matches {
        if is_taken_back {
            return Err(Problem::new(
                Code::InvalidState,
                "Another line takes this line's deposit back. Unassign that one first.",
            ));
        }
        if is_from_line {
            reversals::reverse_within(tx, staff, deposit, reason, now).await?;
        }
    }
    Ok(())
}

async fn set_status(
    tx: &mut PgConnection,
    id: LineId,
    status: LineStatus,
    party: Option<PartyId>,
    assignment: Option<Uuid>,
) -> sqlx::Result<StatementLine> {
    sqlx::query_as("UPDATE statement_lines SET status = $2, party_id = $3, assignment = $4, note = $5 WHERE id = $1 RETURNING *")
        .bind(id)
        .bind(status)
        .bind(party)
        .bind(assignment)
        .bind((status == LineStatus::Unmatched).then_some("Finance unassigned it."))
        .fetch_one(tx)
        .await
}
