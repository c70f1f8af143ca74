//! Makes a loan of a listing.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use sqlx::PgConnection;

use super::{
    apply::{self, VERY_MANY},
    loan::{self, Change, Origin},
    position::Position,
    preview::Cost,
    rules::{Action, Entry},
};
use crate::{
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::postgres::allow_long_transaction,
    listings::Listing,
    money::Minor,
    schedule,
};

/// Starts the journal of a locked listing, given what each investor lends. The caller moves the money.
pub async fn start(
    tx: &mut PgConnection,
    listing: &Listing,
    lent: &BTreeMap<PartyId, Minor>,
    now: DateTime,
    today: NaiveDate,
) -> sqlx::Result<Cost> {
    let terms = &listing.terms;
    let instalments = schedule::instalments(&schedule::Terms {
        principal: listing.raised,
        annual_rate: terms.annual_rate.value(),
        months: terms.term_months.unsigned_abs(),
        repayment: terms.repayment,
        rounding: terms.rounding,
    });
    let cost =
        Cost::of(terms.currency.money(listing.raised), listing.origination_fee, &instalments);
    sqlx::query!(
        "INSERT INTO loans (listing_id, borrower_id, currency, principal, servicing_fee, annual_rate, collection,
             grade_at_payout, origination_fee, apr, nominal_apr, paid_out_at, paid_out_on, investors)
         SELECT id, borrower_id, currency, raised, servicing_fee, annual_rate, collection, grade,
             $2, $3, $4, $5, $6, $7
         FROM listings WHERE id = $1",
        listing.id as _,
        cost.origination_fee.minor,
        cost.apr,
        cost.nominal_apr,
        now,
        today,
        lent.len() as i32
    )
    .execute(&mut *tx)
    .await?;
    let positions =
        lent.iter().map(|(&investor, &lent)| Position::new(listing.id, investor, now, lent));

    let mut loans = loan::load(tx, &[listing.id]).await?;
    for loan in &mut loans {
        let entry = Entry { value_date: today, action: Action::Payout };
        let paid = loan.journal.append(entry, &mut loan.state);
        loan.changes.push(Change { entry, origin: Origin::default(), paid });
        loan.stored = None;
    }
    apply::store(tx, &loans, positions.collect(), None, now).await?;
    Ok(cost)
}

/// Lifts the time limits of a transaction that goes through all bids of a very large listing. Other
/// listings keep them, because they free the locks of a frozen node.
pub async fn allow_time_for_bids(tx: &mut PgConnection, id: ListingId) -> sqlx::Result<()> {
    let beyond = sqlx::query!(
        "SELECT suffix FROM bids WHERE listing_id = $1 ORDER BY suffix OFFSET $2 LIMIT 1",
        id as _,
        VERY_MANY
    )
    .fetch_optional(&mut *tx)
    .await?;
    if beyond.is_some() { allow_long_transaction(tx).await } else { Ok(()) }
}
