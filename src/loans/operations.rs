//! What an operator does to a loan. None of it moves money, and each action is safe to repeat.

use serde::Deserialize;
use utoipa::ToSchema;

use super::{
    apply::apply,
    loan::{self, Origin},
    rules::{Action, NewPlan, Request},
    view::LoanView,
};
use crate::{
    access::{Staff, audit},
    clock::Day,
    ids::ListingId,
    infra::Context,
    listings::{self, Collection, Listing, Status},
    money::Percent,
    text::Reason,
    web::Problem,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"term_months": 18, "reason": "Agreed after a job loss"})))]
pub struct Reschedule {
    /// The number of instalments that remain. For a `bullet` loan, the months until its only one.
    #[schema(minimum = 1, maximum = 480)]
    pub term_months: i32,
    /// After today. A month from today by default.
    #[schema(inline)]
    pub first_due_on: Option<Day>,
    /// The loan's rate by default.
    pub annual_rate: Option<Percent>,
    #[schema(inline)]
    pub reason: Reason,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CollectionChange {
    pub collection: Collection,
    /// Goes into the audit log.
    #[schema(inline)]
    pub reason: Option<Reason>,
}

/// Replaces what is unpaid with a new plan.
pub async fn reschedule(
    context: &Context,
    staff: &Staff,
    id: ListingId,
    asked: Reschedule,
) -> Result<LoanView, Problem> {
    listings::check_term_months("term_months", asked.term_months)?;
    let plan = NewPlan {
        term_months: asked.term_months,
        first_due_on: asked.first_due_on.map(|day| day.0),
        annual_rate: asked.annual_rate.map(Percent::value),
    };
    let mut tx = context.begin_queued(id).await?;
    let listing = listings::store::lock(&mut tx, id).await?;
    let mut loan = loan::of_listing(&mut tx, &listing, "rescheduled").await?;
    let (now, today) = (context.clock.now(), context.today());
    // A retry may come just after midnight.
    let is_repeat = loan.journal.entries.last().is_some_and(|last| {
        last.action == Action::Reschedule(plan) && (today - last.value_date).num_days() <= 1
    });
    if !is_repeat {
        loan.decide(Request::Reschedule(plan), Origin::reason(&asked.reason), today)?;
        audit::record(&mut tx, staff, "listing.reschedule", id, Some(&asked.reason), now).await?;
        apply(&mut tx, std::slice::from_ref(&loan), None, now).await?;
        tx.commit().await?;
    }
    Ok(LoanView::for_staff(&loan, &loan.state))
}

/// Gives up on the schedule. Interest and late charges stop; what is owed can still be recovered.
pub async fn write_off(
    context: &Context,
    staff: &Staff,
    id: ListingId,
    reason: &Reason,
) -> Result<Listing, Problem> {
    let mut tx = context.begin_queued(id).await?;
    let listing = listings::store::lock(&mut tx, id).await?;
    if listing.status == Status::WrittenOff {
        return Ok(listing);
    }
    let mut loan = loan::of_listing(&mut tx, &listing, "written off").await?;
    let now = context.clock.now();
    loan.decide(Request::WriteOff, Origin::reason(reason), context.today())?;
    let lost = loan.currency.money(loan.state.principal_outstanding());
    let entry = audit::Entry::new(id).party(loan.borrower).amount(lost).reason(reason);
    audit::record_entries(&mut tx, staff, "listing.write_off", &[entry], now).await?;
    apply(&mut tx, &[loan], None, now).await?;
    tx.commit().await?;
    Ok(Listing { status: Status::WrittenOff, ..listing })
}

/// Switches between automatic and manual collection.
pub async fn set_collection(
    context: &Context,
    staff: &Staff,
    id: ListingId,
    CollectionChange { collection, reason }: CollectionChange,
) -> Result<LoanView, Problem> {
    let mut tx = context.begin_queued(id).await?;
    let listing = listings::store::lock(&mut tx, id).await?;
    let mut loan = loan::of_listing(&mut tx, &listing, "collected from").await?;
    if loan.collection != collection {
        loan.collection = collection;
        sqlx::query!(
            "WITH listing AS (UPDATE listings SET collection = $2 WHERE id = $1)
             UPDATE loans SET collection = $2 WHERE listing_id = $1",
            id as _,
            collection as _
        )
        .execute(&mut *tx)
        .await?;
        let action = match collection {
            Collection::Automatic => "listing.collect_automatically",
            Collection::Manual => "listing.collect_manually",
        };
        audit::record(&mut tx, staff, action, id, reason.as_ref(), context.clock.now()).await?;
        tx.commit().await?;
    }
    Ok(LoanView::for_staff(&loan, &loan.state.on(context.today())))
}
