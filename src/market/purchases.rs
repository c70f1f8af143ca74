//! Buying some or all of an offer, once for each idempotency key.

use serde::Deserialize;
use utoipa::ToSchema;

use crate::{
    ids::PartyId,
    infra::Context,
    listings,
    loans::{
        TradedLoan,
        offers::{OfferId, OfferStatus},
        trade::{self, Trade, TradeId},
    },
    money::Amount,
    parties::Restriction,
    schedule,
    web::{Code, Problem, amount_field},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"principal": "100.00", "max_price": "101.50"})))]
pub struct NewPurchase {
    /// At most what is left of the offer.
    pub principal: Amount,
    /// The most that the buyer will pay. A price grows each day, as interest accrues.
    pub max_price: Amount,
}

pub async fn buy(
    context: &Context,
    buyer: PartyId,
    offer_id: OfferId,
    key: &str,
    new: NewPurchase,
) -> Result<Trade, Problem> {
    let no_such_offer = || Problem::not_found("offer");
    let mut tx = context.begin_queued(offer_id.listing()).await?;
    let listing = listings::store::lock_loan(&mut tx, offer_id.listing()).await?;
    let listing = listing.ok_or_else(no_such_offer)?;
    let (id, now) = (TradeId::derive(buyer, offer_id, key), context.clock.now());
    // One statement, because a purchase's cost is mostly its round trips and their planning. All
    // that follows looks rows up by key, so it need not be planned for its values.
    let offer = sqlx::query!(
        r#"SELECT seller_id, status, principal, principal_sold, proceeds, premium, seller_fee, standing,
               EXISTS (SELECT FROM trades WHERE id = $2) AS "is_repeat!",
               EXISTS (SELECT FROM pauses WHERE activity = 'trades') AS "is_paused!",
               (SELECT suspended FROM parties WHERE id = seller_id) AS "seller_is_suspended!",
               (SELECT restriction FROM restricted_parties($4) WHERE id = $3) AS "restriction?: Restriction"
           FROM offers, set_config('plan_cache_mode', 'force_generic_plan', true) AS plan_once,
               set_config('enable_seqscan', 'off', true) AS by_key
           WHERE id = $1"#,
        offer_id as _,
        id as _,
        buyer as _,
        now
    );
    let offer = offer.fetch_optional(&mut *tx).await?.ok_or_else(no_such_offer)?;
    let currency = listing.terms.currency;
    let principal = amount_field("principal", new.principal, currency)?;
    let max_price = amount_field("max_price", new.max_price, currency)?;
    if offer.is_repeat {
        let earlier = trade::find(&mut *tx, id).await?;
        let same = |it: &Trade| (it.principal, it.max_price) == (principal, Some(max_price));
        return earlier.filter(same).ok_or(Code::IdempotencyKeyReused.into());
    }

    if offer.is_paused {
        return Err(Problem::new(Code::Paused, "Trades are paused."));
    }
    if buyer == listing.borrower_id {
        return Err(Problem::new(Code::OwnListing, "A borrower cannot buy into their own loan."));
    }
    if buyer == offer.seller_id {
        return Err(Code::OwnOffer.into());
    }
    offer.restriction.map_or(Ok(()), |restriction| Err(cannot_buy(restriction)))?;
    if offer.status != OfferStatus::Open {
        return Err(Problem::new(Code::OfferNotOpen, format!("This offer is `{}`.", offer.status)));
    }
    let loan = TradedLoan::of_listing(&mut tx, &listing, "bought", context.today()).await?;
    if loan.state.standing() != offer.standing {
        let detail = "This offer has ended, because its loan's standing has changed.";
        return Err(Problem::new(Code::OfferNotOpen, detail));
    }
    if offer.seller_is_suspended {
        return Err(Problem::new(Code::OfferNotOpen, "This offer cannot be bought at present."));
    }
    if principal > offer.principal {
        let left = currency.money(offer.principal);
        let detail = format!("Only {left} {currency} is left of this offer.");
        return Err(Problem {
            remaining: Some(left),
            ..Problem::new(Code::ExceedsRemaining, detail)
        });
    }
    let price = loan.price(principal, offer.principal_sold, offer.premium);
    if price.total > max_price {
        let detail = format!("The price is now {} {currency}.", currency.money(price.total));
        return Err(Problem::new(Code::PriceAboveMaximum, detail));
    }
    if price.total == 0 {
        return Err(Problem::invalid("principal", "is so small that it would cost nothing"));
    }
    let sides = loan.sides(&mut tx, offer.seller_id, buyer).await?;
    if listing
        .terms
        .rules
        .max_per_investor
        .is_some_and(|most| sides.buyer_holds() + principal > most)
    {
        let detail = "The buyer would hold more of this loan than its `max_per_investor`.";
        return Err(Problem::new(Code::ExceedsInvestorLimit, detail));
    }

    let fee = |proceeds| schedule::percent_of(proceeds, offer.seller_fee.value());
    let trade = Trade {
        offer_id: Some(offer_id),
        max_price: Some(max_price),
        seller_fee: schedule::on_running_total(offer.proceeds, price.total, fee),
        ..loan.decide(id, &sides, principal, Some(price), now)?
    };
    loan.apply(&mut tx, &trade, sides, Vec::new()).await?;
    tx.commit().await?;
    Ok(trade)
}

/// Whoever may not bid may not buy, and gets the same code.
pub(super) fn cannot_buy(restriction: Restriction) -> Problem {
    match restriction {
        Restriction::PartySuspended => {
            Problem::new(Code::InvestorSuspended, "A suspended party cannot buy.")
        }
        Restriction::VerificationExpired => Problem::new(
            Code::VerificationExpired,
            "The party's `verified_until` has passed, so it cannot buy.",
        ),
        Restriction::PartyErased => Code::PartyErased.into(),
    }
}
