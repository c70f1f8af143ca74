//! Stores a trade. It reads and writes two positions, however many the loan has.

use sqlx::PgConnection;

use super::movements::{Movement, post};
use crate::{
    events::{self, Event},
    infra::Writes,
    ledger::Transfer,
    loans::{
        loan::Loan,
        portfolios::SumsUpdate,
        position::Position,
        sharing,
        trade::{Trade, TradeView},
    },
    web::Problem,
};

/// Moves the position and the money, takes the principal off the trade's offer, and records
/// `events` with its own. Make it the last step of the transaction.
pub async fn apply_trade(
    tx: &mut PgConnection,
    loan: &Loan,
    trade: &Trade,
    (mut seller, stored_buyer): (Position, Option<Position>),
    mut events: Vec<Event>,
) -> Result<(), Problem> {
    let (now, parties) = (trade.created_at, [trade.seller_id, trade.buyer_id]);
    let mut sums = SumsUpdate::begin(tx, &parties).await?;
    sums.remove(loan, &loan.state, &[seller]);
    sums.remove(loan, &loan.state, stored_buyer.as_slice());
    let mut buyer =
        stored_buyer.unwrap_or(Position::new(loan.id, trade.buyer_id, loan.paid_out_at, 0));
    sharing::trade(&mut seller, &mut buyer, trade, &loan.state);
    sums.add(loan, &loan.state, &[seller, buyer]);
    sums.count_trade(trade);
    let history = sums.save(tx).await?;

    let posted_at = post(tx, movements(trade), now).await?;
    let mut writes = Writes::default();
    Position::write_trade_in(&mut writes, &[&seller, &buyer]);
    writes
        .step(
            "new_trade",
            "INSERT INTO trades (id, listing_id, seller_id, buyer_id, created_at, posted_at, value_date, after_entry,
                 currency, principal, price, accrued_interest, seller_fee, max_price, offer_id, after_write_off)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *",
        )
        .bind(trade.id)
        .bind(trade.listing_id)
        .bind(trade.seller_id)
        .bind(trade.buyer_id)
        .bind(now)
        .bind(posted_at)
        .bind(trade.value_date)
        .bind(trade.after_entry)
        .bind(trade.currency)
        .bind(trade.principal)
        .bind(trade.price)
        .bind(trade.accrued_interest)
        .bind(trade.seller_fee)
        .bind(trade.max_price)
        .bind(trade.offer_id)
        .bind(trade.after_write_off)
        .step(
            "bought_from",
            "UPDATE offers o SET principal = o.principal - t.principal, principal_sold = principal_sold + t.principal,
                 proceeds = proceeds + t.price,
                 status = CASE WHEN o.principal = t.principal THEN 'sold' ELSE status END,
                 closed_at = CASE WHEN o.principal = t.principal THEN t.created_at END
             FROM new_trade t WHERE o.id = t.offer_id",
        )
        .step(
            "traded_loan",
            "UPDATE loans l SET traded_on = t.value_date, traded_after_entry = t.after_entry, investors = investors + ?
             FROM new_trade t WHERE l.listing_id = t.listing_id",
        )
        .bind(i32::from(stored_buyer.is_none()));
    history.cash_flows.write_in(&mut writes);
    history.tax_year.write_in(&mut writes, posted_at);
    let event = Event::new("trade.completed", &TradeView::in_full(trade));
    events.push(event.on_listing(loan.id).for_parties(parties));
    events::record_in(&mut writes, &events, now);
    Ok(writes.execute(tx).await?)
}

fn movements(trade: &Trade) -> Vec<Movement> {
    let Some(price) = trade.price else { return Vec::new() };
    let (loan, id, price) = (trade.listing_id, trade.id.0, trade.currency.money(price));
    let purchase = Movement::Transfer(Transfer::purchase(loan, trade.buyer_id, price, id));
    let sale = Transfer::sale(loan, trade.seller_id, price, id);
    if trade.seller_fee == 0 {
        return vec![purchase, Movement::Transfer(sale)];
    }
    let fee =
        Transfer::seller_fee(loan, trade.seller_id, trade.currency.money(trade.seller_fee), id);
    vec![purchase, Movement::BeforeDeduction(sale), Movement::Transfer(fee)]
}
