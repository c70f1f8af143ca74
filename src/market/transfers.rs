//! Staff move a position without an offer: for an inheritance, a buyback, or a party that leaves.

use serde::Deserialize;
use serde_json::json;
use utoipa::ToSchema;

use super::purchases::cannot_buy;
use crate::{
    access::{Staff, audit},
    ids::{ListingId, PartyId},
    infra::Context,
    listings,
    loans::{
        TradedLoan,
        offers::{self, EndReason, Ending},
        trade::{self, Trade, TradeId},
    },
    money::Amount,
    parties,
    text::Reason,
    web::{CreateKey, Problem, amount_field},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({
    "seller_id": "pty_03f6c2a1b4d5e6f7", "buyer_id": "pty_5b7a9e410d3f8a52", "reason": "Tried in the API explorer",
})))]
pub struct PositionTransfer {
    pub seller_id: PartyId,
    pub buyer_id: PartyId,
    /// All that the seller holds, by default.
    pub principal: Option<Amount>,
    /// What the buyer's wallet pays the seller's, accrued interest included. Without it, no money moves.
    pub price: Option<Amount>,
    #[schema(inline)]
    pub reason: Reason,
}

/// It needs no `tradable` loan and ignores a pause. It ends the seller's open offers on the loan.
pub async fn transfer(
    context: &Context,
    staff: &Staff,
    listing_id: ListingId,
    key: &str,
    asked: PositionTransfer,
) -> Result<Trade, Problem> {
    let PositionTransfer { seller_id, buyer_id, ref reason, .. } = asked;
    let mut tx = context.begin_queued(listing_id).await?;
    let listing = listings::store::lock(&mut tx, listing_id).await?;
    let minor = |field, amount: Option<Amount>| {
        amount.map(|amount| amount_field(field, amount, listing.terms.currency)).transpose()
    };
    let (principal, price) = (minor("principal", asked.principal)?, minor("price", asked.price)?);
    let (id, now) = (TradeId::derive(staff.id, listing_id, key), context.clock.now());
    // A trade does not show whether its request named the principal.
    let values = json!([seller_id, buyer_id, principal, price]);
    CreateKey::new(staff.id, &format!("{listing_id}/position-transfers"), key)
        .claim(&mut tx, id, values)
        .await?;
    if let Some(earlier) = trade::find(&mut *tx, id).await? {
        return Ok(earlier);
    }

    let loan = TradedLoan::of_listing(&mut tx, &listing, "transferred", context.today()).await?;
    if buyer_id == seller_id || buyer_id == listing.borrower_id {
        return Err(Problem::invalid("buyer_id", "must be neither the seller nor the borrower"));
    }
    parties::keep_from_erasure(&mut tx, buyer_id).await?;
    // An heir may be given a position before they are verified, but nobody restricted may spend.
    if price.is_some()
        && let Some(restriction) = parties::restriction(&mut tx, buyer_id, now).await?
    {
        return Err(cannot_buy(restriction));
    }
    let sides = loan.sides(&mut tx, seller_id, buyer_id).await?;
    if sides.seller_holds() == 0 {
        return Err(Problem::invalid("seller_id", "holds no principal of this loan"));
    }
    let principal = principal.unwrap_or(sides.seller_holds());
    let price = price.map(|total| loan.stated_price(principal, total));
    let trade = loan.decide(id, &sides, principal, price, now)?;

    let entry = audit::Entry::new(id).party(seller_id).reason(reason);
    let entry = entry.amount(trade.currency.money(principal));
    audit::record_entries(&mut tx, staff, "position.transfer", &[entry], now).await?;
    let ending = Ending::all(listing_id, EndReason::PositionTransferred);
    let events = offers::end(&mut tx, &[Ending { seller: Some(seller_id), ..ending }], now).await?;
    loan.apply(&mut tx, &trade, sides, events).await?;
    tx.commit().await?;
    Ok(trade)
}
