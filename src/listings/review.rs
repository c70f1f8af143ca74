//! Submitting, approving, declining and grading a listing. Each action is safe to repeat.

use chrono::TimeDelta;

use super::{Approval, Listing, ListingActor, Status, store};
use crate::{
    access::{Staff, audit},
    clock::DateTime,
    events,
    ids::ListingId,
    infra::Context,
    money::Minor,
    text::Reason,
    web::{Code, Problem, threshold_field},
};

const DEFAULT_TIME_OPEN: TimeDelta = TimeDelta::days(14);

/// Freezes the terms and asks for review.
pub async fn submit(
    context: &Context,
    actor: ListingActor<'_>,
    id: ListingId,
) -> Result<Listing, Problem> {
    let mut tx = context.db.begin().await?;
    let listing = actor.lock(&mut tx, id).await?;
    match listing.status {
        Status::Draft => {}
        Status::Declined | Status::Cancelled => return Err(listing.cannot_be("submitted")),
        _ => return Ok(listing),
    }
    let listing = store::set_status(&mut tx, id, Status::InReview).await?;
    let now = context.clock.now();
    actor.audit(&mut tx, "listing.submit", &listing, now).await?;
    events::record(&mut tx, &[listing.event("listing.submitted")], now).await?;
    tx.commit().await?;
    Ok(listing)
}

/// Sets the platform's terms, and opens the listing now or at its `opens_at`.
pub async fn approve(
    context: &Context,
    staff: &Staff,
    id: ListingId,
    approval: Approval,
) -> Result<Listing, Problem> {
    approval.check()?;
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    let listing = store::lock(&mut tx, id).await?;
    let late_fee =
        approval.late_fee.map(|fee| threshold_field("late_fee", fee, listing.terms.currency));
    let late_fee = late_fee.transpose()?;
    let market = listing.market.with(&(&approval).into())?;
    match listing.status {
        Status::InReview => {}
        Status::Draft | Status::Declined | Status::Cancelled => {
            return Err(listing.cannot_be("approved"));
        }
        _ if market == listing.market && repeats(&approval, late_fee, &listing) => {
            return Ok(listing);
        }
        _ => {
            return Err(Problem::new(
                Code::InvalidState,
                "This listing was approved on other terms.",
            ));
        }
    }
    let opens_at = listing.terms.opens_at.map_or(now, |opens_at| opens_at.max(now));
    let closes_at = listing.terms.closes_at.unwrap_or(opens_at + DEFAULT_TIME_OPEN);
    if closes_at <= now {
        return Err(Problem::new(Code::InvalidState, "This listing's `closes_at` has passed."));
    }
    if market != listing.market {
        market.save(&mut tx, id).await?;
    }
    let status = if opens_at > now { Status::Scheduled } else { Status::Open };
    let listing = store::query_listings!(
        "UPDATE listings SET status = $2, approved_at = $3, opens_at = $4, closes_at = $5,
             reflection_seconds = coalesce($6, reflection_seconds), origination_fee = $7, servicing_fee = $8,
             requires_ticket = $9, manual_share = $10, grade = coalesce($11, grade), collection = $12,
             late_rate = $13, late_fee = $14, grace_days = $15
         WHERE id = $1 RETURNING *",
        id as _,
        status as _,
        now,
        opens_at,
        closes_at,
        approval.reflection_seconds,
        approval.origination_fee.unwrap_or_default() as _,
        approval.servicing_fee.unwrap_or_default() as _,
        approval.requires_ticket.unwrap_or_default(),
        approval.manual_share.unwrap_or_default() as _,
        approval.grade as _,
        approval.collection.unwrap_or_default() as _,
        approval.late_rate.unwrap_or_default() as _,
        late_fee.unwrap_or(0),
        approval.grace_days.unwrap_or(0),
    )
    .fetch_one(&mut *tx)
    .await?;
    audit::record(&mut tx, staff, "listing.approve", id, approval.reason.as_ref(), now).await?;
    let mut new_events = vec![listing.event("listing.approved")];
    new_events.extend((listing.status == Status::Open).then(|| listing.event("listing.opened")));
    events::record(&mut tx, &new_events, now).await?;
    tx.commit().await?;
    Ok(listing)
}

/// Refuses a listing that is in review. Its borrower sees the reason.
pub async fn decline(
    context: &Context,
    staff: &Staff,
    id: ListingId,
    reason: &Reason,
) -> Result<Listing, Problem> {
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    let listing = store::lock(&mut tx, id).await?;
    match listing.status {
        Status::InReview => {}
        Status::Declined => return Ok(listing),
        _ => return Err(listing.cannot_be("declined")),
    }
    let listing = store::query_listings!(
        "UPDATE listings SET status = 'declined', decline_reason = $2 WHERE id = $1 RETURNING *",
        id as _,
        reason.as_str(),
    )
    .fetch_one(&mut *tx)
    .await?;
    audit::record(&mut tx, staff, "listing.decline", id, Some(reason), now).await?;
    events::record(&mut tx, &[listing.event("listing.declined")], now).await?;
    tx.commit().await?;
    Ok(listing)
}

/// Allowed from when the listing is submitted until it ends.
pub async fn set_grade(
    context: &Context,
    staff: &Staff,
    id: ListingId,
    grade: &super::Grade,
    reason: Option<&Reason>,
) -> Result<Listing, Problem> {
    use Status::{Funded, InReview, Open, Repaying, Scheduled};
    let mut tx = context.db.begin().await?;
    let listing = store::lock(&mut tx, id).await?;
    match listing.status {
        _ if listing.grade.as_ref() == Some(grade) => return Ok(listing),
        InReview | Scheduled | Open | Funded | Repaying => {}
        _ => return Err(listing.cannot_be("graded")),
    }
    let now = context.clock.now();
    let listing = store::query_listings!(
        "UPDATE listings SET grade = $2 WHERE id = $1 RETURNING *",
        id as _,
        grade as _,
    )
    .fetch_one(&mut *tx)
    .await?;
    audit::record(&mut tx, staff, "listing.grade", id, reason, now).await?;
    events::record(&mut tx, &[listing.event("listing.graded")], now).await?;
    tx.commit().await?;
    Ok(listing)
}

/// Whether the listing already has every term that the approval names.
fn repeats(approval: &Approval, late_fee: Option<Minor>, listing: &Listing) -> bool {
    fn same<T: PartialEq>(given: Option<T>, set: T) -> bool {
        given.is_none_or(|given| given == set)
    }
    same(approval.reflection_seconds, listing.reflection_seconds)
        && same(approval.origination_fee, listing.origination_fee)
        && same(approval.servicing_fee, listing.servicing_fee)
        && same(approval.requires_ticket, listing.requires_ticket)
        && same(approval.manual_share, listing.manual_share)
        && same(approval.collection, listing.collection)
        && same(approval.late_rate, listing.late_rate)
        && same(late_fee, listing.late_fee)
        && same(approval.grace_days, listing.grace_days)
        && same(approval.grade.as_ref().map(Some), listing.grade.as_ref())
}

pub async fn next_opening(context: &Context) -> sqlx::Result<Option<DateTime>> {
    sqlx::query_scalar!("SELECT min(opens_at) FROM listings WHERE status = 'scheduled'")
        .fetch_one(&context.db)
        .await
}

/// Only changes the status and records the event. Bids check `opens_at`, so they do not wait for this.
pub async fn open_due(context: &Context) -> sqlx::Result<()> {
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    let opened = store::query_listings!(
        "UPDATE listings SET status = 'open' WHERE id = ANY(ARRAY(
             SELECT id FROM listings WHERE status = 'scheduled' AND opens_at <= $1
             LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED
         )) RETURNING *",
        now,
    )
    .fetch_all(&mut *tx)
    .await?;
    if !opened.is_empty() {
        let new_events: Vec<_> =
            opened.iter().map(|listing| listing.event("listing.opened")).collect();
        events::record(&mut tx, &new_events, now).await?;
    }
    tx.commit().await
}
