//! A repayment shrinks a loan's offers, and any other change ends them.

use sqlx::PgConnection;

use super::{events::Reviewed, shares::Positions};
use crate::{
    ids::{ListingId, PartyId},
    infra::postgres::column,
    loans::{
        loan::Loan,
        offers::{EndReason, Ending, OfferId},
        position::Position,
        rules::{Action, Status},
    },
    money::Minor,
    schedule,
};

/// The open offers of the loans that are being changed.
pub(super) struct OpenOffers(Vec<OpenOffer>);

struct OpenOffer {
    id: OfferId,
    seller: (ListingId, PartyId),
    principal: Minor,
    /// The seller's outstanding principal before the change.
    held: Minor,
}

fn held_by((loan, seller): (ListingId, PartyId), positions: &Positions) -> Minor {
    let all = positions.of(loan);
    Position::find(all, seller).map_or(0, |index| all[index].outstanding())
}

impl OpenOffers {
    /// Call it before the positions change.
    pub async fn load(
        tx: &mut PgConnection,
        loans: &[&Loan],
        positions: &Positions,
    ) -> sqlx::Result<Self> {
        let ids: Vec<_> = loans.iter().filter(|loan| loan.has_offers).map(|loan| loan.id).collect();
        if ids.is_empty() {
            return Ok(Self(Vec::new()));
        }
        let rows = sqlx::query!(
            "SELECT id, listing_id, seller_id, principal FROM offers WHERE listing_id = ANY($1) AND status = 'open'
             ORDER BY listing_id, seller_id, id",
            ids as _
        );
        let offers = rows.fetch_all(tx).await?.into_iter().map(|row| {
            let seller = (row.listing_id, row.seller_id);
            OpenOffer {
                id: row.id,
                seller,
                principal: row.principal,
                held: held_by(seller, positions),
            }
        });
        Ok(Self(offers.collect()))
    }

    /// Each offer shrinks by the same part as its seller's position. A seller's total is
    /// rounded first, so that their offers together never exceed the position.
    pub async fn shrink(self, tx: &mut PgConnection, positions: &Positions) -> sqlx::Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut shrunk = Vec::new();
        for offers in self.0.chunk_by(|a, b| a.seller == b.seller) {
            let before = offers[0].held;
            let after = held_by(offers[0].seller, positions).min(before);
            let offered = column(offers, |offer| offer.principal);
            let left = schedule::prorate(offered.iter().sum(), after, before.max(1));
            let parts = offers.iter().zip(schedule::apportion(left, &offered));
            shrunk.extend(
                parts
                    .filter(|(offer, left)| *left < offer.principal)
                    .map(|(offer, left)| (offer.id, left)),
            );
        }
        let mut loans = column(&self.0, |offer| offer.seller.0);
        loans.dedup();
        // A worker works the yields out again, so that the repayment does not wait for that.
        sqlx::query!(
            "WITH outdated AS (UPDATE loans SET offers_priced_on = 'epoch' WHERE listing_id = ANY($3))
             UPDATE offers o SET principal = n.principal FROM unnest($1::uuid[], $2::bigint[]) AS n (id, principal)
             WHERE o.id = n.id",
            column(&shrunk, |offer| offer.0) as _,
            &column(&shrunk, |offer| offer.1),
            loans as _,
        )
        .execute(tx)
        .await
        .map(drop)
    }
}

pub(super) fn endings(reviewed: &[Reviewed]) -> Vec<Ending> {
    let with_offers = reviewed.iter().filter(|each| each.loan.has_offers);
    let endings = with_offers.map(|Reviewed { loan, state }| {
        let by_entry = loan.changes.iter().find_map(|change| match change.entry.action {
            Action::Reversal(_) => Some(EndReason::Reversed),
            Action::Reschedule(_) => Some(EndReason::Rescheduled),
            Action::WriteOff => Some(EndReason::WrittenOff),
            _ => None,
        });
        // A payment can cure a loan before a worker has seen that it fell late.
        let stored = loan.stored.as_ref().filter(|_| !loan.changes.is_empty());
        let is_cured = stored.is_some_and(|it| it.on(state.day).standing() != state.standing());
        let reason = by_entry
            .or((state.status() == Status::Repaid).then_some(EndReason::Repaid))
            .or(is_cured.then_some(EndReason::StandingChanged));
        Ending { loan: loan.id, seller: None, reason, standing: Some(state.standing()) }
    });
    endings.collect()
}
