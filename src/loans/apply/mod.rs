//! Stores what has been decided, for many loans in a few statements.
//!
//! The caller holds the loans' locks. The large investors' locks come next, and the wallets' last.

mod events;
mod movements;
mod offers;
mod rows;
mod shares;
mod trade;

use chrono::NaiveDate;
use sqlx::PgConnection;

pub(super) use self::trade::apply_trade;
use self::{
    events::Reviewed,
    movements::{Movement, post},
    offers::OpenOffers,
    shares::Positions,
};
use super::{
    loan::{Loan, listing_status},
    portfolios::{HistoryUpdate, SumsUpdate},
    position::Position,
    repayment_view::RepaymentView,
    rules::Action,
};
use crate::{
    clock::DateTime,
    events::Event,
    infra::{Writes, postgres::allow_long_transaction},
    listings::{self, Status},
    web::Problem,
};

/// With more investors or bids than this, one statement may take longer than its usual limit.
pub(super) const VERY_MANY: i64 = 200_000;

/// What follows from entries that have been stored.
#[derive(Default)]
pub(super) struct Effects {
    movements: Vec<Movement>,
    events: Vec<Event>,
    history: HistoryUpdate,
}

/// Stores the loans' changes, moves their money and records their events. Make it the last step of
/// the transaction.
///
/// Events about the passing of days are recorded up to each loan's latest entry, or up to
/// `review_to` if that is later.
pub(super) async fn apply(
    tx: &mut PgConnection,
    loans: &[Loan],
    review_to: Option<NaiveDate>,
    now: DateTime,
) -> Result<(), Problem> {
    let Effects { movements, events, history } =
        store_rows(tx, loans, None, review_to, now).await?;
    // Late in the transaction, because the investors' bids wait while their wallets are locked.
    let posted_at = post(tx, movements, now).await?;
    let mut writes = Writes::default();
    if posted_at != now {
        rows::note_later_posting(&mut writes, loans, now, posted_at);
    }
    history.cash_flows.write_in(&mut writes);
    history.tax_year.write_in(&mut writes, posted_at);
    crate::events::record_in(&mut writes, &events, now);
    Ok(writes.execute(tx).await?)
}

/// The part of [`apply`] that writes the loans' own rows, for new loans and their `positions`. It
/// moves no money, and so withholds no tax, and it records no event.
pub(super) async fn store(
    tx: &mut PgConnection,
    loans: &[Loan],
    positions: Vec<Position>,
    review_to: Option<NaiveDate>,
    now: DateTime,
) -> sqlx::Result<Effects> {
    let mut effects = store_rows(tx, loans, Some(positions), review_to, now).await?;
    let mut writes = Writes::default();
    std::mem::take(&mut effects.history.cash_flows).write_in(&mut writes);
    writes.execute(tx).await?;
    Ok(effects)
}

async fn store_rows(
    tx: &mut PgConnection,
    loans: &[Loan],
    new_positions: Option<Vec<Position>>,
    review_to: Option<NaiveDate>,
    now: DateTime,
) -> sqlx::Result<Effects> {
    let changed: Vec<&Loan> = loans.iter().filter(|loan| !loan.changes.is_empty()).collect();
    let mut effects = Effects::default();
    if !changed.is_empty() {
        store_changes(tx, &changed, new_positions, now, &mut effects).await?;
    }
    let reviewed = loans.iter().map(|loan| {
        let day = loan.reviewed_on.max(review_to).unwrap_or(loan.state.day);
        Reviewed { loan, state: loan.state.on(day) }
    });
    let reviewed: Vec<Reviewed> = reviewed.collect();
    rows::save_summaries(tx, &reviewed, now).await?;
    effects.events.extend(reviewed.iter().flat_map(|each| events::of_review(each, now)));
    effects.events.extend(super::offers::end(tx, &offers::endings(&reviewed), now).await?);
    Ok(effects)
}

async fn store_changes(
    tx: &mut PgConnection,
    loans: &[&Loan],
    new_positions: Option<Vec<Position>>,
    now: DateTime,
    effects: &mut Effects,
) -> sqlx::Result<()> {
    if loans.iter().any(|loan| i64::from(loan.investors) > VERY_MANY) {
        allow_long_transaction(tx).await?;
    }
    let mut positions = match new_positions {
        Some(new) => Positions::unsaved(new),
        None => Positions::load(tx, loans).await?,
    };
    let mut sums = SumsUpdate::begin(tx, &positions.investors()).await?;
    let offers = OpenOffers::load(tx, loans, &positions).await?;
    let mut repayments = Vec::new();
    for loan in loans {
        if let Some(stored) = &loan.stored {
            sums.remove(loan, stored, positions.of(loan.id));
        }
        let stored_entries = loan.journal.entries.len() - loan.changes.len();
        for (number, change) in (stored_entries + 1..).zip(&loan.changes) {
            let (kind, repayment, shares) = match change.entry.action {
                Action::Repayment { id, .. } | Action::Adjustment { id, .. } => {
                    let repayment = RepaymentView::of(id, loan, change, now);
                    let shares =
                        positions.share(loan, &repayment, change.paid, &mut effects.movements);
                    sums.count_shares(loan, &repayment, &shares, 1);
                    repayments.push(repayment);
                    ("repayment.received", repayment, shares)
                }
                Action::Reversal(id) => {
                    let repayment = rows::mark_reversed(tx, id, now).await?;
                    let shares =
                        positions.take_back(tx, loan, &repayment, &mut effects.movements).await?;
                    positions.follow_reversal(loan, number, &shares);
                    sums.count_shares(loan, &repayment, &shares, -1);
                    ("repayment.reversed", repayment, shares)
                }
                Action::Payout => {
                    sums.count_payout(loan, positions.of(loan.id));
                    continue;
                }
                Action::WriteOff => {
                    sums.count_write_off(loan, positions.of(loan.id));
                    continue;
                }
                Action::Reschedule(_) => continue,
            };
            let moved = shares.iter().filter(|share| share.principal + share.interest > 0);
            let parties = moved.map(|share| share.investor).chain([loan.borrower]);
            effects
                .events
                .push(Event::new(kind, &repayment).on_listing(loan.id).for_parties(parties));
        }
        sums.add(loan, &loan.state, positions.of(loan.id));
        if loan.stored.as_ref().is_some_and(|stored| listing_status(stored) != loan.status()) {
            let listing = listings::store::set_status(tx, loan.id, loan.status()).await?;
            let investors = positions.of(loan.id).iter().map(|position| position.investor_id);
            effects.events.extend(match loan.status() {
                Status::Repaid => Some(listing.event("listing.repaid")),
                Status::WrittenOff => {
                    Some(listing.event("listing.written_off").for_parties(investors))
                }
                _ => None,
            });
        }
    }
    rows::insert_repayments(tx, &repayments).await?;
    rows::append_entries(tx, loans, now).await?;
    rows::save_instalments(tx, loans).await?;
    offers.shrink(tx, &positions).await?;
    positions.save(tx).await?;
    effects.history = sums.save(tx).await?;
    Ok(())
}
