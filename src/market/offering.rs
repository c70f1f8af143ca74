//! Making an offer, and cancelling it.

use serde::Deserialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{
    offer::{self, Offer},
    view::OfferView,
    yields,
};
use crate::{
    access::{Caller, Party, audit},
    clock::DateTime,
    events::{self, Event},
    ids::{ListingId, PartyId},
    infra::Context,
    listings::{self, Listing, MarketTerms, Status},
    loans::{
        TradedLoan,
        offers::{OfferId, OfferStatus},
        rules::Standing,
    },
    money::{Amount, Minor, Premium},
    parties::{self, Restriction},
    pauses::{self, Activity},
    text::Reason,
    web::{Code, Problem, amount_field},
};

/// For each seller and loan.
const MOST_OPEN_OFFERS: i64 = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"principal": "250.00", "premium": "-1.5"})))]
pub struct NewOffer {
    /// Outstanding principal. At most what the seller holds beside their other open offers.
    pub principal: Amount,
    /// Zero by default.
    pub premium: Option<Premium>,
}

pub async fn create(
    context: &Context,
    seller: Party,
    listing_id: ListingId,
    key: &str,
    new: NewOffer,
) -> Result<OfferView, Problem> {
    let mut tx = context.begin_queued(listing_id).await?;
    // Before the lock, so that no party waits for a listing that is taking bids.
    let listing = listings::store::get(&mut *tx, listing_id, &Caller::Party(seller)).await?;
    if !matches!(listing.status, Status::Repaying | Status::Repaid | Status::WrittenOff) {
        return Err(listing.cannot_be("offered"));
    }
    let listing = listings::store::lock(&mut tx, listing_id).await?;
    let principal = amount_field("principal", new.principal, listing.terms.currency)?;
    let (premium, now) = (new.premium.unwrap_or_default(), context.clock.now());
    let loan = TradedLoan::of_listing(&mut tx, &listing, "offered", context.today()).await?;
    let id = OfferId::on_listing(listing_id, seller.id, key);
    if let Some(earlier) = offer::find(&mut *tx, id).await? {
        if (earlier.seller_id, earlier.offered_principal, earlier.premium)
            != (seller.id, principal, premium)
        {
            return Err(Code::IdempotencyKeyReused.into());
        }
        return Ok(OfferView::in_full(&earlier, &listing, &loan));
    }

    check_loan(&listing, &loan)?;
    check_premium(premium, listing.market)?;
    if pauses::get(&mut *tx, Activity::Trades).await?.paused {
        return Err(Problem::new(Code::Paused, "Trades are paused."));
    }
    if parties::restriction(&mut tx, seller.id, now).await? == Some(Restriction::PartySuspended) {
        return Err(Problem::new(Code::PartySuspended, "A suspended party cannot sell."));
    }
    check_room(&mut tx, &listing, &loan, seller.id, principal).await?;

    let offer = Offer {
        id,
        listing_id,
        seller_id: seller.id,
        status: OfferStatus::Open,
        end_reason: None,
        offered_principal: principal,
        principal_sold: 0,
        principal,
        premium,
        seller_fee: listing.market.seller_fee,
        standing: loan.state.standing(),
        yield_to_maturity: yields::to_maturity(&loan.state, premium),
        created_at: now,
        closed_at: None,
    };
    insert(&mut tx, &offer, &listing, &loan).await?;
    let view = OfferView::in_full(&offer, &listing, &loan);
    record(&mut tx, "offer.created", &view, now).await?;
    tx.commit().await?;
    Ok(view)
}

fn check_loan(listing: &Listing, loan: &TradedLoan) -> Result<(), Problem> {
    let detail = match listing.status {
        Status::Repaying if !listing.market.tradable => "This loan is not `tradable`.",
        Status::Repaying if loan.state.standing() == Standing::Defaulted => {
            "A loan that is `defaulted` cannot be offered."
        }
        Status::Repaying => return Ok(()),
        _ => return Err(listing.cannot_be("offered")),
    };
    Err(Problem::new(Code::InvalidState, detail))
}

fn check_premium(premium: Premium, terms: MarketTerms) -> Result<(), Problem> {
    let MarketTerms { min_premium, max_premium, .. } = terms;
    if !(min_premium..=max_premium).contains(&premium) {
        return Err(Problem::invalid(
            "premium",
            format!("must be from {min_premium} to {max_premium}"),
        ));
    }
    if premium == Premium::MIN {
        return Err(Problem::invalid("premium", "must be above -100"));
    }
    Ok(())
}

async fn check_room(
    tx: &mut PgConnection,
    listing: &Listing,
    loan: &TradedLoan,
    seller: PartyId,
    principal: Minor,
) -> Result<(), Problem> {
    let others = sqlx::query!(
        r#"SELECT count(*) AS "count!", coalesce(sum(principal), 0)::bigint AS "principal!" FROM offers
           WHERE listing_id = $1 AND status = 'open' AND seller_id = $2"#,
        listing.id as _,
        seller as _
    )
    .fetch_one(&mut *tx)
    .await?;
    let (free, currency) =
        (loan.held_by(tx, seller).await? - others.principal, listing.terms.currency);
    if principal > free {
        let free = currency.money(free);
        let detail =
            format!("must not be more than you hold beside your other offers, {free} {currency}");
        return Err(Problem::invalid("principal", detail));
    }
    if others.count >= MOST_OPEN_OFFERS {
        let detail = format!(
            "A seller can have {MOST_OPEN_OFFERS} open offers on one loan. Cancel one first."
        );
        return Err(Problem::new(Code::InvalidState, detail));
    }
    Ok(())
}

async fn insert(
    tx: &mut PgConnection,
    offer: &Offer,
    listing: &Listing,
    loan: &TradedLoan,
) -> sqlx::Result<()> {
    sqlx::query!(
        "WITH marked AS (UPDATE loans SET offers_priced_on = $14 WHERE listing_id = $2 AND offers_priced_on IS NULL)
         INSERT INTO offers (id, listing_id, seller_id, created_at, offered_principal, principal, premium, seller_fee,
             currency, standing, matures_on, annual_rate, grade, yield_to_maturity)
         VALUES ($1, $2, $3, $4, $5, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
        offer.id as _,
        offer.listing_id as _,
        offer.seller_id as _,
        offer.created_at,
        offer.principal,
        offer.premium as _,
        offer.seller_fee as _,
        listing.terms.currency as _,
        offer.standing as _,
        loan.state.matures_on(),
        loan.state.annual_rate,
        listing.grade as _,
        offer.yield_to_maturity,
        loan.state.day,
    )
    .execute(tx)
    .await
    .map(drop)
}

/// For its seller or an operator. Safe to repeat, and allowed while trades are paused.
pub async fn cancel(
    context: &Context,
    caller: &Caller,
    id: OfferId,
    reason: Option<&Reason>,
) -> Result<OfferView, Problem> {
    let find = async |db: &mut PgConnection| {
        let offer = offer::find(db, id).await?.filter(|offer| caller.sees(offer.seller_id));
        offer.ok_or_else(|| Problem::not_found("offer of yours"))
    };
    let mut tx = context.begin_queued(id.listing()).await?;
    // Also before the lock, so that a made-up id waits for no listing.
    find(&mut tx).await?;
    let listing = listings::store::lock(&mut tx, id.listing()).await?;
    let offer = find(&mut tx).await?;
    let loan = TradedLoan::of_listing(&mut tx, &listing, "offered", context.today()).await?;
    match offer.status {
        OfferStatus::Open => {}
        OfferStatus::Cancelled => return Ok(OfferView::in_full(&offer, &listing, &loan)),
        status => {
            let detail = format!("An offer that is `{status}` cannot be cancelled.");
            return Err(Problem::new(Code::InvalidState, detail));
        }
    }
    let now = context.clock.now();
    sqlx::query!(
        "UPDATE offers SET status = 'cancelled', closed_at = $2 WHERE id = $1",
        id as _,
        now
    )
    .execute(&mut *tx)
    .await?;
    if let Caller::Staff(staff) = caller {
        let entry = audit::Entry::new(id).party(offer.seller_id).reason(reason);
        audit::record_entries(&mut tx, staff, "offer.cancel", &[entry], now).await?;
    }
    let cancelled = Offer { status: OfferStatus::Cancelled, closed_at: Some(now), ..offer };
    let view = OfferView::in_full(&cancelled, &listing, &loan);
    record(&mut tx, "offer.cancelled", &view, now).await?;
    tx.commit().await?;
    Ok(view)
}

/// The event leaves the loan's title out, because erasing its borrower would not find it there.
async fn record(
    tx: &mut PgConnection,
    kind: &str,
    offer: &OfferView,
    now: DateTime,
) -> sqlx::Result<()> {
    let mut data = serde_json::json!(offer);
    data.as_object_mut().map(|fields| fields.remove("title"));
    let event = Event::new(kind, &data).on_listing(offer.listing_id).for_parties(offer.seller_id);
    events::record(tx, &[event], now).await
}
