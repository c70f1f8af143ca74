//! Matches a line in which the bank books a whole batch as one sum.

use chrono::{NaiveDate, TimeDelta};
use foldhash::HashSet;
use itertools::Itertools;
use sqlx::PgConnection;
use uuid::Uuid;

use crate::{
    banking::{
        accounts::AccountId,
        booking::Booking,
        items::{self, Clues, Item, ItemKind, LONGEST_TRANSIT},
        lines::NewLine,
        references,
    },
    money::Money,
    wallets::withdrawals::PayoutBatchId,
    web::Problem,
};

/// A released batch, and what the bank has still to book of it.
struct OpenBatch {
    id: PayoutBatchId,
    account: Option<AccountId>,
    execution_date: NaiveDate,
    withdrawals: Vec<Item>,
    ids: HashSet<Uuid>,
    /// Negative, as on a statement.
    sum: Money,
}

/// Matches those of the unmatched `lines` that are a batch's sum, and notes why on those that only may be.
pub async fn decide(
    tx: &mut PgConnection,
    lines: &mut [(&mut NewLine<'_>, &Clues)],
    booking: &mut Booking,
) -> sqlx::Result<()> {
    let mut debits = (lines.iter_mut())
        .filter(|(new, _)| !new.is_matched() && new.line.amount < 0 && !new.line.is_reversal)
        .map(|(new, clues)| (references::payout_batches(new.line), new, *clues))
        .collect_vec();
    if debits.is_empty() {
        return Ok(());
    }
    let named = debits.iter().flat_map(|(named, ..)| named.iter().copied()).unique().collect_vec();
    let mut batches = open_batches(tx, &named, booking).await?;

    for (named, new, _) in &mut debits {
        // A bank also puts the batch's id on each single payment. One that it books twice must not
        // pay the rest of the batch, so every withdrawal that the line names must still be open.
        let payments = references::withdrawals(new.line);
        let is_named = |batch: &OpenBatch| {
            (*named == [batch.id] || named.is_empty() && !payments.is_empty())
                && payments.iter().all(|id| batch.ids.contains(id))
        };
        if let Some(at) =
            batches.iter().position(|batch| batch.sum == new.money() && is_named(batch))
        {
            batches.swap_remove(at).show(new, booking);
        } else if !named.is_empty() {
            new.note.get_or_insert("It names a payout batch, but is not the sum of that batch's withdrawals that are still to be booked.".into());
        }
    }

    // Many banks quote no id at all. Then the amount must leave no choice, of the batch or of the line.
    debits.retain(|(named, new, clues)| named.is_empty() && names_nobody(new, clues));
    let pairs = (0..debits.len()).cartesian_product(&batches);
    let pairs = pairs.filter(|(line, batch)| batch.could_be(debits[*line].1)).collect_vec();
    let of_line = pairs.iter().counts_by(|(line, _)| *line);
    let of_batch = pairs.iter().counts_by(|(_, batch)| batch.id);
    for (line, batch) in pairs {
        let new = &mut debits[line].1;
        if of_line[&line] == 1 && of_batch[&batch.id] == 1 {
            batch.show(new, booking);
        } else {
            let note = format!(
                "It may be the payout batch {}, but another line or batch has the same amount. Assign the right line as `payout_batch`.",
                batch.id
            );
            new.note = Some(note.into());
        }
    }
    Ok(())
}

fn names_nobody(new: &NewLine, clues: &Clues) -> bool {
    !(new.is_matched() || clues.has_withdrawal_id || clues.has_several_parties)
        && clues.party.is_none()
        && clues.named.is_empty()
        && new.note.is_none()
        && new.line.counterparty_account.is_empty()
}

impl OpenBatch {
    /// One withdrawal's amount is too likely to be that of some other payment.
    fn could_be(&self, new: &NewLine) -> bool {
        let delay = new.line.booked_on - self.execution_date;
        self.sum == new.money()
            && self.withdrawals.len() > 1
            && self.account.is_none_or(|account| account == new.account)
            && (TimeDelta::zero()..=LONGEST_TRANSIT).contains(&delay)
    }

    fn show(&self, new: &mut NewLine, booking: &mut Booking) {
        self.withdrawals.iter().for_each(|item| booking.show(new.id, new.line, item));
        new.party = self.withdrawals.iter().map(|item| item.party_id).all_equal_value().ok();
        (new.is_batch_sum, new.note) = (true, None);
    }
}

/// The released batches that are `named`, or have a withdrawal that is still `sent`.
async fn open_batches(
    tx: &mut PgConnection,
    named: &[PayoutBatchId],
    booking: &Booking,
) -> sqlx::Result<Vec<OpenBatch>> {
    let rows = sqlx::query!(
        r#"SELECT id, currency, bank_account_id, execution_date AS "execution_date!" FROM payout_batches
           WHERE status = 'released' AND (id = ANY($1) OR id IN (SELECT batch_id FROM withdrawals WHERE status = 'sent'))"#,
        named as _
    );
    let mut batches = Vec::new();
    for row in rows.fetch_all(&mut *tx).await? {
        let mut withdrawals = unshown(tx, row.id).await?;
        withdrawals.retain(|item| booking.awaits(item) && !booking.has_shown(item.kind, item.id));
        batches.push(OpenBatch {
            id: row.id,
            account: row.bank_account_id,
            execution_date: row.execution_date,
            sum: row.currency.money(withdrawals.iter().map(|item| item.amount).sum()),
            ids: withdrawals.iter().map(|item| item.id).collect(),
            withdrawals,
        });
    }
    Ok(batches)
}

/// The batch's sent withdrawals that no line shows yet, also those that have failed since.
async fn unshown(tx: &mut PgConnection, batch: PayoutBatchId) -> sqlx::Result<Vec<Item>> {
    let ids = sqlx::query_scalar!(
        r#"SELECT id AS "id: Uuid" FROM withdrawals w WHERE batch_id = $1 AND sent_at IS NOT NULL
               AND NOT EXISTS (SELECT FROM statement_matches WHERE item_id = w.id AND kind = 'withdrawal')"#,
        batch as _
    );
    let ids = ids.fetch_all(&mut *tx).await?;
    let mut items = items::open(tx, &[], &ids, &[]).await?;
    items.retain(|item| item.kind == ItemKind::Withdrawal);
    Ok(items)
}

/// What a line shows if finance assigns it to the batch. A bank may book a payment that it refuses
/// and then return it, or leave it out of the sum.
pub async fn assigned(
    tx: &mut PgConnection,
    line: Money,
    batch: PayoutBatchId,
) -> Result<Vec<Item>, Problem> {
    let mut items = unshown(tx, batch).await?;
    items.retain(|item| item.currency == line.currency);
    let sum = |items: &[Item]| line.currency.money(items.iter().map(|item| item.amount).sum());
    if sum(&items) != line {
        items.retain(|item| item.is_awaited);
    }
    if sum(&items) != line {
        let detail = format!(
            "must be a released batch whose open withdrawals add up to the line's {line}, but they come to {}: if the bank refused some, mark those as failed first",
            sum(&items)
        );
        return Err(Problem::invalid("to", detail));
    }
    Ok(items)
}
