//! Finance says what an unmatched line stands for.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    booking::Booking,
    items::{self, Clues, Item, ItemKind},
    lines::{self, LineId, LineStatus, StatementLine},
    lock, opening_deposits, payout_batches,
    read::Line,
    references, reversals,
};
use crate::{
    access::{Staff, audit},
    ids::{self, PartyId},
    infra::Context,
    money::{Minor, Money},
    parties,
    text::Reason,
    wallets::{
        deposits::DepositId,
        withdrawals::{PayoutBatchId, WithdrawalId},
    },
    web::{Code, Problem},
};

/// What a line stands for.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = LineTarget)]
pub enum Target {
    /// This party's deposit, withdrawal, reversal or return of the line's amount. Money in that is
    /// none of those is credited.
    Party(PartyId),
    /// New money for this party. It is credited, also if a deposit or withdrawal has its amount.
    NewMoneyFor(PartyId),
    /// These deposits, which were entered by hand and add up to the line.
    Deposits(Vec<DepositId>),
    /// The opening deposits of an imported book: all in the line's currency that no line shows yet.
    OpeningDeposits,
    /// These withdrawals, which add up to the line. Those that are requested or sent are marked as paid.
    Withdrawals(Vec<WithdrawalId>),
    /// The withdrawals of this released batch that no line shows yet, with or without those that have failed.
    PayoutBatch(PayoutBatchId),
    /// The bank took this deposit back. It is reversed, unless it has been already.
    ReversalOf(DepositId),
    /// This withdrawal came back. It fails and its wallet is refunded, unless it has failed already.
    ReturnOf(WithdrawalId),
    /// The platform's own money: swept fees, a bank charge, interest, a top-up.
    OwnFunds,
    /// Withheld tax that was paid over, or that the tax authority refunded.
    Tax,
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
    Assignment { to, reason }: Assignment,
) -> Result<StatementLine, Problem> {
    let digest =
        Uuid::from_u128(ids::derive(&[&serde_json::to_vec(&to).map_err(Problem::internal)?]));
    let mut tx = lock::exclusive(context).await?;
    let now = context.clock.now();
    let stored = lines::get(&mut tx, id).await?;
    if stored.status != LineStatus::Unmatched {
        let assigned_to =
            sqlx::query_scalar!("SELECT target_digest FROM statement_lines WHERE id = $1", id as _);
        if assigned_to.fetch_one(&mut *tx).await? == Some(digest) {
            return Ok(stored);
        }
        let detail = "The line already stands for something else. Unassign it first.";
        return Err(Problem::new(Code::InvalidState, detail));
    }
    let (line, money) = (stored.as_read(), stored.amount);
    let mut booking = Booking::new(now);
    booking.unmatched(id, money.currency.money(-money.minor));

    let (mut status, mut party) = (LineStatus::Matched, None);
    let mut shown = Vec::new();
    match to {
        Target::OwnFunds => {
            status = LineStatus::OwnFunds;
            booking.own_funds(id, money);
        }
        Target::Tax => {
            status = LineStatus::Tax;
            booking.tax(id, money);
        }
        Target::Void => status = LineStatus::Void,
        Target::Party(party_id) | Target::NewMoneyFor(party_id) => {
            party = Some(parties::get(&mut *tx, party_id).await?.id);
            let is_new_money = matches!(to, Target::NewMoneyFor(_));
            match item_of_party(&mut tx, &line, money, party_id, is_new_money).await? {
                Some(item) => shown.push(item),
                None => booking.credit(id, &line, party_id, money),
            }
        }
        Target::Deposits(ids) => {
            shown = items_for(&mut tx, money, ItemKind::Deposit, ids.iter().map(|id| id.0)).await?;
        }
        Target::OpeningDeposits => {
            opening_deposits::match_to(&mut tx, &stored, &mut booking).await?
        }
        Target::Withdrawals(ids) => {
            shown =
                items_for(&mut tx, money, ItemKind::Withdrawal, ids.iter().map(|id| id.0)).await?;
        }
        Target::PayoutBatch(batch) => {
            shown = payout_batches::sums::assigned(&mut tx, money, batch).await?;
        }
        Target::ReturnOf(withdrawal) => {
            shown = items_for(&mut tx, money, ItemKind::Return, [withdrawal.0]).await?;
        }
        Target::ReversalOf(deposit) => {
            let was_reversed = reversals::standing(&mut tx, deposit).await?.is_some();
            let reversal =
                reversals::reverse_within(&mut tx, context, staff.into(), deposit, &reason, now)
                    .await?;
            party = Some(reversal.party_id);
            shown = items_for(&mut tx, money, ItemKind::Reversal, [deposit.0]).await?;
            if !was_reversed {
                shown.clear();
                booking.show_own_reversal(id, deposit);
            }
        }
    }
    shown.iter().for_each(|item| booking.show(id, &line, item));
    let party = party.or(shown.iter().map(|item| item.party_id).all_equal_value().ok());
    lines::set_status(&mut tx, id, status, party, Some(digest)).await?;
    let entry = stored.audit_entry().party(party).reason(&reason);
    audit::record_entries(&mut tx, staff, "statement_line.assign", &[entry], now).await?;
    booking.write(&mut tx, staff.into(), Some(&reason)).await?;
    let assigned = lines::get(&mut tx, id).await?;
    tx.commit().await?;
    Ok(assigned)
}

/// What the line shows of this party. Nothing means that it is to be credited.
async fn item_of_party(
    tx: &mut PgConnection,
    line: &Line,
    money: Money,
    party: PartyId,
    is_new_money: bool,
) -> Result<Option<Item>, Problem> {
    let (clues, _) = items::look_up(tx, &[line]).await?;
    let clues =
        clues.into_iter().exactly_one().map_err(|_| Problem::internal("a line has no clues"))?;
    let is_partys = |item: &Item| item.party_id == party && item.fits(money, line);
    if money.minor > 0 {
        let entered = clues.named.iter().filter(|it| it.kind == ItemKind::Deposit && it.is_awaited);
        let own = entered.clone().find(|item| is_partys(item) && !is_new_money);
        if own.is_some() {
            return Ok(own.cloned());
        }
        // Finance may overrule a number in the payer's text, but not the bank's own id.
        let has_bank_id = |item: &Item| {
            line.bank_references.iter().any(|id| Some(id.to_ascii_uppercase()) == item.reference)
        };
        if let Some(item) = { entered }.find(|item| !is_new_money || has_bank_id(item)) {
            let detail = format!(
                "This payment was already entered by hand, as {} of {} for {}. Assign the line to that deposit, or reverse the deposit first.",
                DepositId(item.id),
                item.currency.money(item.amount),
                item.party_id
            );
            return Err(Problem::new(Code::AlreadyExists, detail));
        }
    }
    match (is_new_money, money.minor > 0) {
        (true, true) => return Ok(None),
        (true, false) => {
            return Err(Problem::invalid("to", "cannot be new money: the line is money out"));
        }
        _ => {}
    }
    let mut open = items::open(tx, &[party], &[], &[]).await?;
    open.retain(is_partys);
    let (returns, mut others): (Vec<_>, Vec<_>) =
        open.into_iter().partition(|item| item.kind == ItemKind::Return);
    if money.minor > 0
        && let Some(returned) = returned_withdrawal(line, &clues, returns)?
    {
        return Ok(Some(returned));
    }
    others.retain(|item| item.is_awaited && item.could_be_booked_on(line.booked_on));
    if !others.iter().map(|item| item.kind).all_equal() {
        let detail = "has both a withdrawal and a reversed deposit of the line's amount: name the one that it is";
        return Err(Problem::invalid("to", detail));
    }
    if others.is_empty() && money.minor < 0 {
        return Err(Problem::invalid(
            "to",
            "has no open withdrawal or reversal of the line's amount",
        ));
    }
    Ok(others.into_iter().min_by_key(|item| !clues.named.iter().any(|named| named.id == item.id)))
}

/// Which of the party's withdrawals of the line's amount came back. Crediting a return as a deposit
/// could give the party its money twice, so where that is not plain, finance must say.
fn returned_withdrawal(
    line: &Line,
    clues: &Clues,
    returns: Vec<Item>,
) -> Result<Option<Item>, Problem> {
    let is_named = |item: &Item| clues.named.iter().any(|named| named.id == item.id);
    let is_recent = |item: &Item| item.could_be_booked_on(line.booked_on);
    let is_marked = line.is_return || line.is_reversal || clues.has_withdrawal_id;
    let is_worded = references::speaks_of_a_return(line);
    let likely = returns
        .into_iter()
        .filter(|it| is_marked || is_named(it) || is_recent(it) && (it.is_booked || is_worded))
        .max_set_by_key(|item| (is_named(item), is_recent(item)));
    match likely.as_slice() {
        [] if !line.is_return => Ok(None),
        [only] if is_marked || is_worded || is_named(only) => Ok(Some(only.clone())),
        _ => {
            let ids =
                likely.iter().take(5).map(|item| format!(" ({})", WithdrawalId(item.id))).join("");
            let detail = format!(
                "is not enough, because the line may be a withdrawal that came back{ids}: assign it as `return_of` the withdrawal, or as `new_money_for` the party"
            );
            Err(Problem::invalid("to", detail))
        }
    }
}

/// The open items with these ids, if together they are the line.
async fn items_for(
    tx: &mut PgConnection,
    line: Money,
    kind: ItemKind,
    ids: impl IntoIterator<Item = Uuid>,
) -> Result<Vec<Item>, Problem> {
    let ids = ids.into_iter().collect_vec();
    let mut items = items::open(tx, &[], &ids, &[]).await?;
    items.retain(|item| item.kind == kind && item.currency == line.currency);
    if items.len() != ids.len() {
        let detail = match kind {
            ItemKind::Reversal => {
                "must be a deposit in the line's currency that one line has shown and none has taken back"
            }
            _ => {
                "must name each once, and only those in the line's currency that no line shows yet"
            }
        };
        return Err(Problem::invalid("to", detail));
    }
    let total = items.iter().map(|item| item.amount).fold(0, Minor::saturating_add);
    if total != line.minor {
        let detail = format!("comes to {}, but the line is {line}", line.currency.money(total));
        return Err(Problem::invalid("to", detail));
    }
    Ok(items)
}
