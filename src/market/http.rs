use actix_web::{
    HttpResponse, get, post,
    web::{Data, Json, Path},
};

use super::{
    browse::{self, OfferFilter},
    offering::{self, NewOffer},
    purchases::{self, NewPurchase},
    terms,
    trade_list::{self, TradeFilter},
    transfers::{self, PositionTransfer},
    view::{self, OfferView},
};
use crate::{
    access::{Caller, Operator, Party, PartyOrOperator, Staff},
    ids::ListingId,
    infra::Context,
    listings::{DetailedListing, MarketChanges},
    loans::{
        offers::OfferId,
        trade::{TradeId, TradeView},
    },
    web::{Body, IdempotencyKey, OptionalReason, Page, Problem, Query, Routes, off_thread},
};

pub fn routes(routes: &mut Routes) {
    routes
        .service(buy_offer)
        .service(list_offers)
        .service(show_offer)
        .service(create_offer)
        .service(cancel_offer)
        .service(list_trades)
        .service(show_trade)
        .service(set_market_terms)
        .service(transfer_position);
}

/// Offer some or all of a position
///
/// The loan must be `tradable`, and neither defaulted nor written off.
#[utoipa::path(tag = "Market", security(("party" = [])), params(IdempotencyKey), request_body = NewOffer, responses((status = 201, body = OfferView)))]
#[post("/v1/listings/{id}/offers")]
async fn create_offer(
    seller: Party,
    context: Data<Context>,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(new): Body<NewOffer>,
) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Created()
        .json(offering::create(&context, seller, *id, key.as_str(), new).await?))
}

/// Browse offers
#[utoipa::path(tag = "Market", security(("party" = []), ("operator" = []), ("finance" = [])), params(OfferFilter), responses((status = 200, body = Page<OfferView>)))]
#[get("/v1/offers")]
async fn list_offers(
    caller: Caller,
    context: Data<Context>,
    Query(filter): Query<OfferFilter>,
) -> Result<Json<Page<OfferView>>, Problem> {
    // A page replays up to 500 loans.
    off_thread(async move { browse::browse(&context, &caller, filter).await }).await.map(Json)
}

/// Show an offer, with today's price
#[utoipa::path(tag = "Market", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = OfferView)))]
#[get("/v1/offers/{id}")]
async fn show_offer(
    caller: Caller,
    context: Data<Context>,
    id: Path<OfferId>,
) -> Result<Json<OfferView>, Problem> {
    view::get(&context, &caller, *id).await.map(Json)
}

/// Buy some or all of an offer
///
/// The buyer's wallet pays the principal with its premium, and that principal's share of the unpaid
/// interest. A price above `max_price`, or less left than `principal`, is `409`.
#[utoipa::path(tag = "Market", security(("party" = [])), params(IdempotencyKey), request_body = NewPurchase, responses((status = 201, body = TradeView)))]
#[post("/v1/offers/{id}/purchases")]
async fn buy_offer(
    buyer: Party,
    context: Data<Context>,
    id: Path<OfferId>,
    key: IdempotencyKey,
    Body(new): Body<NewPurchase>,
) -> Result<HttpResponse, Problem> {
    let trade = purchases::buy(&context, buyer.id, *id, key.as_str(), new).await?;
    Ok(HttpResponse::Created().json(TradeView::new(&trade, &Caller::Party(buyer))))
}

/// Cancel what is left of an offer
#[utoipa::path(tag = "Market", security(("party" = []), ("operator" = [])), request_body = Option<OptionalReason>, responses((status = 200, body = OfferView)))]
#[post("/v1/offers/{id}/cancel")]
async fn cancel_offer(
    PartyOrOperator(caller): PartyOrOperator,
    context: Data<Context>,
    id: Path<OfferId>,
    Body(body): Body<OptionalReason>,
) -> Result<Json<OfferView>, Problem> {
    offering::cancel(&context, &caller, *id, body.reason.as_ref()).await.map(Json)
}

/// List purchases, sales and transfers, newest first
#[utoipa::path(tag = "Market", security(("party" = []), ("operator" = []), ("finance" = [])), params(TradeFilter), responses((status = 200, body = Page<TradeView>)))]
#[get("/v1/trades")]
async fn list_trades(
    caller: Caller,
    context: Data<Context>,
    Query(filter): Query<TradeFilter>,
) -> Result<Json<Page<TradeView>>, Problem> {
    trade_list::newest(&context, &caller, filter).await.map(Json)
}

/// Show a trade
#[utoipa::path(tag = "Market", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = TradeView)))]
#[get("/v1/trades/{id}")]
async fn show_trade(
    caller: Caller,
    context: Data<Context>,
    id: Path<TradeId>,
) -> Result<Json<TradeView>, Problem> {
    trade_list::get(&context, &caller, *id).await.map(Json)
}

/// Make a loan tradable, or change its seller's fee or premium bounds
///
/// Open offers keep their premium and fee. They end if the loan stops being `tradable`.
#[utoipa::path(tag = "Market", security(("operator" = [])), request_body = MarketChanges, responses((status = 200, body = DetailedListing)))]
#[post("/v1/listings/{id}/market-terms")]
async fn set_market_terms(
    Operator(staff): Operator,
    context: Data<Context>,
    id: Path<ListingId>,
    Body(changes): Body<MarketChanges>,
) -> Result<Json<DetailedListing>, Problem> {
    let listing = terms::change(&context, &staff, *id, changes).await?;
    Ok(Json(DetailedListing::load(&context.db, &listing, &Caller::Staff(staff)).await?))
}

/// Transfer a position to another party, at a stated price or none
///
/// It works on any loan with principal outstanding, `tradable` or not, and ends the seller's offers on it.
#[utoipa::path(tag = "Market", security(("operator" = []), ("finance" = [])), params(IdempotencyKey), request_body = PositionTransfer, responses((status = 201, body = TradeView)))]
#[post("/v1/listings/{id}/position-transfers")]
async fn transfer_position(
    staff: Staff,
    context: Data<Context>,
    id: Path<ListingId>,
    key: IdempotencyKey,
    Body(asked): Body<PositionTransfer>,
) -> Result<HttpResponse, Problem> {
    let trade = transfers::transfer(&context, &staff, *id, key.as_str(), asked).await?;
    Ok(HttpResponse::Created().json(TradeView::in_full(&trade)))
}
