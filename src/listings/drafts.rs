//! Creating and editing a listing. Changes are merged into it, and the result is checked like a new listing.

use chrono::TimeDelta;
use serde::Deserialize;
use serde_json::{Value, json};
use sqlx::PgConnection;
use utoipa::openapi::{RefOr, Schema};

use super::{Details, Listing, ListingActor, NewListing, Status, Terms, store};
use crate::{
    access::Quota,
    clock::DateTime,
    events,
    ids::ListingId,
    infra::Context,
    parties,
    web::{Changes, Code, CreateKey, Problem},
};

/// Only staff see and set these. They are no terms, so submitting a listing does not freeze them.
const STAFF_FIELDS: [&str; 2] = ["external_id", "metadata"];
/// Counts the last day's cancelled and declined ones too, or cancelling each draft would evade it.
const NOT_APPROVED: Quota = Quota {
    most: 1_000,
    of: "listings that are not approved",
    advice: "Drafts and listings in review count, and cancelled or declined ones until they are a day old.",
};

pub async fn create(
    context: &Context,
    actor: ListingActor<'_>,
    new: NewListing,
    key: CreateKey,
) -> Result<Listing, Problem> {
    let borrower = match (actor, new.borrower_id) {
        (ListingActor::Operator(_), given) => given
            .ok_or_else(|| Problem::invalid("borrower_id", "is required with an operator key"))?,
        (ListingActor::Borrower(own), given) if given.is_some_and(|given| given != own) => {
            return Err(Problem::not_found("party"));
        }
        (ListingActor::Borrower(own), _) => own,
    };
    refuse_staff_fields(actor, new.external_id.is_some() || new.metadata.is_some())?;
    let (id, now, details) = (ListingId::random(), context.clock.now(), new.details()?);
    // A repeat may come after its `closes_at` has passed.
    let mut given = new.clone().check(DateTime::MIN_UTC)?;
    given.annual_rate = given.annual_rate.normalized();
    let mut values = as_request(&given, &details);
    values["borrower_id"] = json!(borrower);
    let mut tx = context.db.begin().await?;
    parties::keep_from_erasure(&mut tx, borrower).await?;
    if let Some(earlier) = key.claim(&mut tx, id, values).await? {
        let found = store::find_all(&mut *tx, &[earlier]).await?.pop();
        return found.ok_or_else(|| Problem::not_found("listing"));
    }
    let terms = new.check(now)?;
    let count = sqlx::query_scalar!(
        "SELECT count(*) FROM listings WHERE borrower_id = $1 AND approved_at IS NULL
             AND (status IN ('draft', 'in_review') OR created_at > $2)",
        borrower as _,
        now - TimeDelta::days(1),
    );
    NOT_APPROVED.check(&mut tx, borrower, count).await?;
    let listing = store::save_draft(&mut tx, id, borrower, &terms, now).await?;
    save_details(&mut tx, &listing, &details).await?;
    actor.audit(&mut tx, "listing.create", &listing, now).await?;
    events::record(&mut tx, &[listing.event("listing.created")], now).await?;
    tx.commit().await?;
    Ok(listing)
}

/// Any fields of a new listing. `null` restores the default of an optional field.
#[derive(Deserialize)]
pub struct ListingChanges(Changes);

impl utoipa::PartialSchema for ListingChanges {
    fn schema() -> RefOr<Schema> {
        Changes::schema_of::<NewListing>()
    }
}

impl utoipa::ToSchema for ListingChanges {}

pub async fn edit(
    context: &Context,
    actor: ListingActor<'_>,
    id: ListingId,
    ListingChanges(changes): ListingChanges,
) -> Result<Listing, Problem> {
    let is_for_staff = |field| STAFF_FIELDS.contains(&field);
    refuse_staff_fields(actor, changes.fields().any(is_for_staff))?;
    let is_only_for_staff =
        matches!(actor, ListingActor::Operator(_)) && changes.fields().all(is_for_staff);
    let mut tx = context.db.begin().await?;
    let mut listing = actor.lock(&mut tx, id).await?;
    if listing.status != Status::Draft && !is_only_for_staff {
        return Err(listing.cannot_be("edited"));
    }
    // An erasure locks the party's listings, so it is either over or has to wait.
    if parties::get(&mut *tx, listing.borrower_id).await?.erased_at.is_some() {
        return Err(Code::PartyErased.into());
    }
    let before = as_request(&listing.terms, &Details::of(&mut *tx, id).await?);
    let new = changes.over::<NewListing>(before)?;
    if new.borrower_id.is_some_and(|given| given != listing.borrower_id) {
        return Err(Problem::invalid("borrower_id", "cannot be changed"));
    }
    let (now, details) = (context.clock.now(), new.details()?);
    if !is_only_for_staff {
        listing =
            store::save_draft(&mut tx, id, listing.borrower_id, &new.check(now)?, now).await?;
    }
    save_details(&mut tx, &listing, &details).await?;
    actor.audit(&mut tx, "listing.edit", &listing, now).await?;
    events::record(&mut tx, &[listing.event("listing.edited")], now).await?;
    tx.commit().await?;
    Ok(listing)
}

fn refuse_staff_fields(actor: ListingActor<'_>, are_given: bool) -> Result<(), Problem> {
    if are_given && matches!(actor, ListingActor::Borrower(_)) {
        let detail = "Only an operator can set `external_id` and `metadata`.";
        return Err(Problem::new(Code::Forbidden, detail));
    }
    Ok(())
}

async fn save_details(
    tx: &mut PgConnection,
    listing: &Listing,
    details: &Details,
) -> Result<(), Problem> {
    let saved = details.save(tx, listing.id, &listing.terms.title).await;
    saved.map_err(|error| Problem::if_duplicate(error, "Another listing has this `external_id`."))
}

/// Leaves out terms that have their default, so that the default is worked out again from a new
/// `amount` or `currency`.
fn as_request(terms: &Terms, details: &Details) -> Value {
    let money = |minor| terms.currency.money(minor);
    let unless = |minor, default| (minor != default).then(|| money(minor));
    json!({
        "title": terms.title,
        "currency": terms.currency,
        "amount": money(terms.rules.amount),
        "annual_rate": terms.annual_rate,
        "term_months": terms.term_months,
        "min_bid": unless(terms.rules.min_bid, 1),
        "bid_step": unless(terms.rules.bid_step, 1),
        "max_per_investor": terms.rules.max_per_investor.map(money),
        "one_bid_per_investor": terms.rules.one_bid_per_investor,
        "opens_at": terms.opens_at,
        "closes_at": terms.closes_at,
        "min_funding": unless(terms.min_funding, terms.rules.amount),
        "repayment": terms.repayment,
        "rounding": terms.rounding,
        "description": details.description,
        "documents": (!details.documents.is_empty()).then_some(&details.documents),
        "external_id": details.external_id,
        "metadata": details.metadata.unless_empty(),
    })
}
