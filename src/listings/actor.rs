use sqlx::PgConnection;

use super::{Listing, store};
use crate::{
    access::{Caller, PartyOrOperator, Staff, audit},
    clock::DateTime,
    ids::{ListingId, PartyId},
    web::Problem,
};

/// Who drafts, edits, submits or cancels a listing.
#[derive(Clone, Copy)]
pub enum ListingActor<'a> {
    Borrower(PartyId),
    Operator(&'a Staff),
}

impl<'a> ListingActor<'a> {
    pub fn of(PartyOrOperator(caller): &'a PartyOrOperator) -> Self {
        match caller {
            Caller::Party(party) => Self::Borrower(party.id),
            Caller::Staff(staff) => Self::Operator(staff),
        }
    }

    pub async fn lock(self, tx: &mut PgConnection, id: ListingId) -> Result<Listing, Problem> {
        match self {
            Self::Borrower(borrower) => store::lock_own(tx, id, borrower).await,
            Self::Operator(_) => store::lock(tx, id).await,
        }
    }

    /// Logs the action if it is an operator's.
    pub(super) async fn audit(
        self,
        tx: &mut PgConnection,
        action: &'static str,
        listing: &Listing,
        now: DateTime,
    ) -> sqlx::Result<()> {
        let Self::Operator(staff) = self else { return Ok(()) };
        let entry = audit::Entry::new(listing.id).party(listing.borrower_id);
        audit::record_entries(tx, staff, action, &[entry], now).await
    }
}
