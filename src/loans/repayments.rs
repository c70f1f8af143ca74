//! Payments on a loan, all from its borrower's wallet, each once for its idempotency key.

use serde::Deserialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{
    apply::apply,
    loan::{self, Origin, PaidBy, RepaymentKind},
    refusals,
    repayment_view::{RepaymentView, find},
    rules::{Action, Reduce, Refusal, RepaymentId, Request},
};
use crate::{
    access::{Staff, audit},
    clock::Day,
    ids::{ListingId, PartyId},
    infra::Context,
    ledger::WalletKey,
    listings::{self, Status},
    money::{Amount, Minor},
    wallets,
    web::{Code, Problem, amount_field},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"amount": "250.00"})))]
pub struct NewRepayment {
    /// In the loan's currency, and no more than the payoff on the value date.
    pub amount: Amount,
    pub reduce: Option<Reduce>,
    /// For finance only: the day from which it counts. From the loan's latest entry to today.
    #[schema(inline)]
    pub value_date: Option<Day>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentAmount {
    /// In the loan's currency.
    pub amount: Amount,
}

impl From<PaymentAmount> for NewRepayment {
    fn from(PaymentAmount { amount }: PaymentAmount) -> Self {
        Self { amount, reduce: None, value_date: None }
    }
}

/// Who asks for a payment, and of which sort.
#[derive(Clone, Copy)]
pub enum PaymentRequest<'a> {
    /// The borrower pays. After a write-off, that is a recovery.
    Repay(PartyId),
    /// Finance does the same for the borrower.
    RepayFor(&'a Staff),
    /// The borrower pays exactly today's payoff quote.
    PayOff(PartyId),
    /// Finance passes on what has been collected for a written-off loan.
    Recover(&'a Staff),
}

impl PaymentRequest<'_> {
    /// A key is scoped to its caller and its path.
    fn repayment_id(self, listing: ListingId, key: &str) -> RepaymentId {
        match self {
            Self::Repay(borrower) => RepaymentId::derive(borrower, listing, key),
            Self::RepayFor(staff) => {
                RepaymentId::derive(staff.id, format!("{listing}/repayments"), key)
            }
            Self::PayOff(borrower) => {
                RepaymentId::derive(borrower, format!("{listing}/payoff"), key)
            }
            Self::Recover(staff) => RepaymentId::derive(staff.id, listing, key),
        }
    }
}

pub async fn pay(
    context: &Context,
    asked: PaymentRequest<'_>,
    listing_id: ListingId,
    key: &str,
    new: NewRepayment,
) -> Result<RepaymentView, Problem> {
    use PaymentRequest::{PayOff, Recover, Repay, RepayFor};
    let mut tx = context.begin_queued(listing_id).await?;
    let (listing, paid_by) = match asked {
        Repay(borrower) | PayOff(borrower) => {
            (listings::store::lock_own(&mut tx, listing_id, borrower).await?, PaidBy::Borrower)
        }
        RepayFor(_) | Recover(_) => {
            (listings::store::lock(&mut tx, listing_id).await?, PaidBy::Finance)
        }
    };
    if paid_by == PaidBy::Borrower && new.value_date.is_some() {
        return Err(Problem::invalid("value_date", "can be set only by finance"));
    }
    let id = asked.repayment_id(listing_id, key);
    let amount = amount_field("amount", new.amount, listing.terms.currency)?;
    let (reduce, value_date) = (new.reduce.unwrap_or_default(), new.value_date.map(|day| day.0));
    let mut loan = loan::of_listing(&mut tx, &listing, "paid towards").await?;
    if let Some(earlier) = find(&mut tx, id).await? {
        let same = loan.journal.entries.iter().any(|entry| {
            matches!(entry.action, Action::Repayment { id: its_id, amount: its_amount, reduce: its_reduce }
                if (its_id, its_amount, its_reduce.unwrap_or_default()) == (id, amount, reduce))
                && value_date.is_none_or(|day| day == entry.value_date)
        });
        return if same { Ok(earlier) } else { Err(Code::IdempotencyKeyReused.into()) };
    }

    // A buyer has paid for the interest up to their trade, and an earlier prepayment would undo it.
    if let Some(latest) = loan.trading.map(|trading| trading.traded_on)
        && value_date.is_some_and(|day| day < latest)
    {
        let refusal = Refusal::ValueDateBeforeLatestEntry { latest: latest.max(loan.state.day) };
        return Err(refusals::problem(refusal, loan.status(), loan.currency));
    }
    let (request, kind) = match asked {
        PayOff(_) => (Request::PayOff { id, amount }, RepaymentKind::Payoff),
        Recover(_) => (Request::Recover { id, amount }, RepaymentKind::Recovery),
        Repay(_) | RepayFor(_) => {
            let written_off = loan.status() == Status::WrittenOff;
            let kind = if written_off { RepaymentKind::Recovery } else { RepaymentKind::Repayment };
            (Request::Repay { id, amount, reduce, value_date }, kind)
        }
    };
    let now = context.clock.now();
    loan.decide(request, Origin::payment(kind, paid_by), context.today())?;
    // The ledger has the last word. Asking first keeps an empty wallet from locking all the others.
    if available(&mut tx, loan.wallet()).await? < amount {
        return Err(Code::InsufficientFunds.into());
    }
    let repayment = RepaymentView::of(id, &loan, &loan.changes[0], now);
    if let RepayFor(staff) | Recover(staff) = asked {
        let action =
            if kind == RepaymentKind::Recovery { "listing.recover" } else { "listing.repay" };
        let entry = audit::Entry::new(id).party(loan.borrower).amount(repayment.amount);
        audit::record_entries(&mut tx, staff, action, &[entry], now).await?;
    }
    apply(&mut tx, &[loan], None, now).await?;
    tx.commit().await?;
    Ok(repayment)
}

/// As of a moment ago: the wallet is not locked.
pub(super) async fn available(
    db: &mut PgConnection,
    (party, currency): WalletKey,
) -> sqlx::Result<Minor> {
    let mut wallets = wallets::of_party(db, party).await?.into_iter();
    Ok(wallets
        .find(|wallet| wallet.currency == currency)
        .map_or(0, |wallet| wallet.available.minor))
}
