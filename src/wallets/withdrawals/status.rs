//! Every change of a withdrawal's status, and the money that moves with it.
//!
//! The money is in the `payouts` account while a withdrawal is `requested` or `sent`, has left the
//! bank when it is `paid`, and is back in the wallet when it has `failed`. A change first returns
//! the money to `payouts`, and then moves it on.

use itertools::Itertools;
use serde::Deserialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::withdrawal::{
    self, Withdrawal, WithdrawalId,
    WithdrawalStatus::{self, Failed, Paid, Requested, Sent},
};
use crate::{
    access::audit::{self, Actor},
    clock::DateTime,
    events::{self, Event},
    infra::{Context, postgres::column},
    ledger::{self, Posting, TakeBack, Transfer},
    text::{Label, Reason},
    web::{Code, Problem},
};

pub struct Change {
    from: WithdrawalStatus,
    /// The withdrawal afterwards.
    pub to: Withdrawal,
}

impl Change {
    pub fn paid(from: &Withdrawal, reference: Option<String>, at: DateTime) -> Self {
        let to = Withdrawal { reference, reason: None, settled_at: Some(at), ..from.clone() };
        Self::new(to, Paid)
    }

    pub fn failed(from: &Withdrawal, reason: &str, at: DateTime) -> Self {
        let to = Withdrawal { reason: Some(reason.into()), settled_at: Some(at), ..from.clone() };
        Self::new(to, Failed)
    }

    pub fn sent(from: &Withdrawal, at: DateTime) -> Self {
        Self::new(Withdrawal { sent_at: Some(at), ..from.clone() }, Sent)
    }

    /// It waits to be paid again. One that a batch has sent stays `sent`, so that no batch sends it twice.
    pub fn reopened(from: &Withdrawal) -> Self {
        let to = Withdrawal { reference: None, reason: None, settled_at: None, ..from.clone() };
        Self::new(to, if from.sent_at.is_some() { Sent } else { Requested })
    }

    fn new(to: Withdrawal, status: WithdrawalStatus) -> Self {
        Self { from: to.status, to: Withdrawal { status, on_hold: false, hold_reason: None, ..to } }
    }

    /// All but taking a refund back, which only [`Self::apply`] does.
    pub fn transfers(&self) -> impl Iterator<Item = Transfer> + use<> {
        let Withdrawal { id, party_id, amount, status, .. } = self.to;
        let back = (self.from == Paid).then(|| Transfer::withdrawal_unpaid(amount, id.0));
        let onward = match status {
            Requested | Sent => None,
            Paid => Some(Transfer::withdrawal_paid(amount, id.0)),
            Failed => Some(Transfer::withdrawal_failed(party_id, amount, id.0)),
        };
        back.into_iter().chain(onward)
    }

    pub fn event(&self) -> Event {
        let kind = match self.to.status {
            Sent if self.from == Requested => "withdrawal.sent",
            Requested | Sent => "withdrawal.reopened",
            Paid => "withdrawal.paid",
            Failed => "withdrawal.failed",
        };
        Event::new(kind, &self.to).for_parties([self.to.party_id])
    }

    /// Saves it with its transfers and its event. Returns the withdrawal as it then stands.
    pub async fn apply(
        mut self,
        tx: &mut PgConnection,
        actor: Actor<'_>,
        reason: Option<&Reason>,
        now: DateTime,
    ) -> Result<Withdrawal, Problem> {
        let Withdrawal { id, party_id, amount, .. } = self.to;
        save(tx, actor, std::slice::from_ref(&self), reason, now).await?;
        let moves_wallet = self.from == Failed || self.to.status == Failed;
        let wallet = moves_wallet.then_some((party_id, amount.currency));
        let mut posting = Posting::open(tx, wallet.into_iter().collect()).await?;
        if self.from == Failed {
            posting.take_back(TakeBack::withdrawal_restored(party_id, amount, id.0))?;
        }
        self.transfers().try_for_each(|transfer| posting.add(transfer))?;
        posting.write(tx, now).await?;
        self.to = withdrawal::get(&mut *tx, id).await?;
        events::record(tx, &[self.event()], now).await?;
        Ok(self.to)
    }
}

/// Writes the rows and the audit log, for like changes of withdrawals that are locked. The
/// caller posts their transfers and records their events.
pub async fn save(
    tx: &mut PgConnection,
    actor: Actor<'_>,
    changes: &[Change],
    reason: Option<&Reason>,
    now: DateTime,
) -> sqlx::Result<()> {
    let Some(first) = changes.first() else { return Ok(()) };
    let status = first.to.status;
    sqlx::query!(
        "UPDATE withdrawals w SET status = $1, reference = new.reference, reason = new.reason, settled_at = new.settled_at,
             sent_at = new.sent_at
         FROM unnest($2::uuid[], $3::text[], $4::text[], $5::timestamptz[], $6::timestamptz[])
             AS new (id, reference, reason, settled_at, sent_at)
         WHERE w.id = new.id",
        status as _,
        column(changes, |change| change.to.id) as _,
        column(changes, |change| change.to.reference.as_deref()) as _,
        column(changes, |change| change.to.reason.as_deref()) as _,
        column(changes, |change| change.to.settled_at) as _,
        column(changes, |change| change.to.sent_at) as _,
    )
    .execute(&mut *tx)
    .await?;
    let action = match status {
        Sent if first.from == Requested => "withdrawal.send",
        Requested | Sent => "withdrawal.reopen",
        Paid => "withdrawal.pay",
        Failed => "withdrawal.fail",
    };
    let entries = column(changes, |Change { to, .. }| {
        let entry = audit::Entry::new(to.id).party(to.party_id).amount(to.amount);
        entry.reference(to.reference.as_deref()).reason(reason)
    });
    audit::record_entries(tx, actor, action, &entries, now).await
}

/// Takes the `paid` mark off these withdrawals, however many, in a few statements.
pub async fn reopen_paid(
    tx: &mut PgConnection,
    actor: Actor<'_>,
    ids: &[WithdrawalId],
    reason: &Reason,
    now: DateTime,
) -> Result<(), Problem> {
    let paid = withdrawal::lock(tx, ids).await?.into_iter().filter(|each| each.status == Paid);
    let changes = paid.map(|each| Change::reopened(&each));
    for changes in changes.into_group_map_by(|change| change.to.status == Sent).values() {
        save(tx, actor, changes, Some(reason), now).await?;
        ledger::post(tx, &changes.iter().flat_map(Change::transfers).collect_vec(), now).await?;
        events::record(tx, &column(changes, Change::event), now).await?;
    }
    Ok(())
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BankPayment {
    /// The bank's reference for the payment.
    #[schema(inline)]
    pub reference: Option<Label>,
    /// Required if the withdrawal is on hold: why it was sent all the same.
    #[schema(inline)]
    pub reason: Option<Reason>,
}

/// Records by hand that the bank has paid. Safe to repeat, and a repeat may add the reference.
pub async fn pay(
    context: &Context,
    actor: Actor<'_>,
    id: WithdrawalId,
    BankPayment { reference, reason }: BankPayment,
) -> Result<Withdrawal, Problem> {
    let mut tx = context.begin_queued(id).await?;
    let (found, now) = (lock_one(&mut tx, id, Paid).await?, context.clock.now());
    if let (Some(hold), None) = (found.hold_reason, &reason) {
        let detail = format!(
            "The withdrawal is on hold, because {hold}. If the bank has sent it all the same, give a `reason`."
        );
        return Err(Problem::new(Code::InvalidState, detail));
    }
    let reference = reference.map(|reference| reference.as_str().to_owned());
    let change = Change::paid(&found, reference, found.settled_at.unwrap_or(now));
    let paid = match (&found.reference, &change.to.reference) {
        _ if found.status.is_open() => change.apply(&mut tx, actor, reason.as_ref(), now).await?,
        (Some(stored), Some(given)) if !stored.eq_ignore_ascii_case(given) => {
            let detail = format!(
                "The withdrawal was already paid under the reference `{stored}`. Ask the bank whether it was sent twice."
            );
            return Err(Problem::new(Code::InvalidState, detail));
        }
        (None, Some(_)) => {
            save(&mut tx, actor, std::slice::from_ref(&change), reason.as_ref(), now).await?;
            change.to
        }
        _ => found,
    };
    tx.commit().await?;
    Ok(paid)
}

/// Records by hand that the bank has not paid, and returns the money to the wallet. Safe to repeat.
pub async fn fail(
    context: &Context,
    actor: Actor<'_>,
    id: WithdrawalId,
    reason: &Reason,
) -> Result<Withdrawal, Problem> {
    let mut tx = context.begin_queued(id).await?;
    let (found, now) = (lock_one(&mut tx, id, Failed).await?, context.clock.now());
    if found.status == Failed {
        return Ok(found);
    }
    let change = Change::failed(&found, reason.as_str(), now);
    let failed = change.apply(&mut tx, actor, Some(reason), now).await?;
    tx.commit().await?;
    Ok(failed)
}

/// Refuses a withdrawal that has been settled in another way than `wanted`.
pub async fn lock_one(
    tx: &mut PgConnection,
    id: WithdrawalId,
    wanted: WithdrawalStatus,
) -> Result<Withdrawal, Problem> {
    let found = withdrawal::lock(tx, &[id]).await?.pop();
    let found = found.ok_or_else(|| Problem::not_found("withdrawal"))?;
    if !found.status.is_open() && found.status != wanted {
        let detail = format!("The withdrawal {id} is already `{}`.", found.status);
        return Err(Problem::new(Code::InvalidState, detail));
    }
    Ok(found)
}
