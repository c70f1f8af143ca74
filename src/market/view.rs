//! An offer with its price and its loan's terms, as callers see it.

use std::collections::HashMap;

use chrono::NaiveDate;
use itertools::Itertools;
use rust_decimal::Decimal;
use serde::Serialize;
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::offer::{self, Offer};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::Context,
    listings::{self, Grade, Listing},
    loans::{
        TradedLoan,
        offers::{EndReason, OfferId, OfferStatus},
        rules::Standing,
    },
    money::{Currency, Money, Percent, Premium},
    schedule::{self, Repayment},
    web::Problem,
};

/// The loan's figures are today's.
#[derive(Serialize, ToSchema)]
#[schema(as = Offer)]
pub struct OfferView {
    pub id: OfferId,
    pub listing_id: ListingId,
    /// Only for the seller and for staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seller_id: Option<PartyId>,
    pub status: OfferStatus,
    /// Why it is `ended`.
    #[schema(required)]
    pub end_reason: Option<EndReason>,
    pub currency: Currency,
    pub offered_principal: Money,
    pub principal_sold: Money,
    /// What purchases and repayments have left.
    pub principal: Money,
    pub premium: Premium,
    /// What all of `principal` costs today, with `accrued_interest`.
    pub price: Money,
    pub accrued_interest: Money,
    /// Percent of the price, which the seller pays.
    pub seller_fee: Percent,
    /// Percent a year, compounded, after the servicing fee, if the borrower keeps to the schedule.
    /// Null for a loan that is late, and where no rate fits.
    #[schema(value_type = Option<String>, required, examples("9.12"))]
    pub yield_to_maturity: Option<Decimal>,
    pub title: String,
    #[schema(required)]
    pub grade: Option<Grade>,
    pub standing: Standing,
    pub days_past_due: i32,
    /// Percent. The listing's, unless a reschedule has changed it.
    #[schema(value_type = String, examples("8.5"))]
    pub annual_rate: Decimal,
    pub servicing_fee: Percent,
    pub repayment: Repayment,
    /// As listed.
    pub term_months: i32,
    /// Until `matures_on`, rounded up.
    pub remaining_months: u32,
    /// The date of the last instalment that is unpaid.
    #[schema(required)]
    pub matures_on: Option<NaiveDate>,
    #[schema(required)]
    pub next_due_on: Option<NaiveDate>,
    #[schema(required)]
    pub rescheduled_on: Option<NaiveDate>,
    pub created_at: DateTime,
    #[schema(required)]
    pub closed_at: Option<DateTime>,
}

impl OfferView {
    /// As its seller and staff see it.
    pub(super) fn in_full(offer: &Offer, listing: &Listing, loan: &TradedLoan) -> Self {
        let (currency, state) = (listing.terms.currency, &loan.state);
        let price = loan.price(offer.principal, offer.principal_sold, offer.premium);
        let matures_on = state.matures_on();
        // A worker stores this a moment after the day begins.
        let has_ended = offer.status == OfferStatus::Open && offer.standing != state.standing();
        Self {
            id: offer.id,
            listing_id: offer.listing_id,
            seller_id: Some(offer.seller_id),
            status: if has_ended { OfferStatus::Ended } else { offer.status },
            end_reason: offer.end_reason.or(has_ended.then_some(EndReason::StandingChanged)),
            currency,
            offered_principal: currency.money(offer.offered_principal),
            principal_sold: currency.money(offer.principal_sold),
            principal: currency.money(offer.principal),
            premium: offer.premium,
            price: currency.money(price.total),
            accrued_interest: currency.money(price.accrued_interest),
            seller_fee: offer.seller_fee,
            yield_to_maturity: offer.yield_to_maturity,
            title: listing.terms.title.clone(),
            grade: listing.grade.clone(),
            standing: state.standing(),
            days_past_due: state.days_past_due(),
            annual_rate: state.annual_rate,
            servicing_fee: listing.servicing_fee,
            repayment: listing.terms.repayment,
            term_months: listing.terms.term_months,
            remaining_months: matures_on.map_or(0, |last| months_until(state.day, last)),
            matures_on,
            next_due_on: state.next_due_on(),
            rescheduled_on: state.rescheduled_on,
            created_at: offer.created_at,
            closed_at: offer.closed_at,
        }
    }

    fn seen_by(self, caller: &Caller) -> Self {
        Self { seller_id: self.seller_id.filter(|seller| caller.sees(*seller)), ..self }
    }
}

fn months_until(today: NaiveDate, last: NaiveDate) -> u32 {
    let at_least = ((last - today).num_days() / 31).max(0) as u32;
    (at_least..).find(|months| schedule::due_on(today, *months) >= last).unwrap_or(at_least)
}

/// In the order of `offers`.
pub(super) async fn of_all(
    db: &mut PgConnection,
    offers: &[Offer],
    caller: &Caller,
    today: NaiveDate,
) -> sqlx::Result<Vec<OfferView>> {
    let ids = offers.iter().map(|offer| offer.listing_id).unique().collect_vec();
    let listings = listings::store::find_all(&mut *db, &ids).await?;
    let listings: HashMap<_, _> = listings.iter().map(|each| (each.id, each)).collect();
    let loans = TradedLoan::load(db, &ids, today).await?;
    let loans: HashMap<_, _> = loans.iter().map(|each| (each.id(), each)).collect();
    let views = offers.iter().filter_map(|offer| {
        let (listing, loan) = (listings.get(&offer.listing_id)?, loans.get(&offer.listing_id)?);
        Some(OfferView::in_full(offer, listing, loan).seen_by(caller))
    });
    Ok(views.collect())
}

pub async fn get(context: &Context, caller: &Caller, id: OfferId) -> Result<OfferView, Problem> {
    let mut db = context.db.acquire().await?;
    let offer = offer::find(&mut *db, id).await?;
    let view = of_all(&mut db, offer.as_slice(), caller, context.today()).await?.pop();
    view.ok_or_else(|| Problem::not_found("offer"))
}
