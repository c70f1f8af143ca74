//! A loan as the market needs it: today's prices, what its investors hold, and its next trade.

use chrono::NaiveDate;
use sqlx::PgConnection;

use super::{
    apply::apply_trade,
    loan::{self, Loan},
    position::Position,
    rules::{Price, State},
    trade::{Trade, TradeId},
};
use crate::{
    clock::DateTime,
    events::Event,
    ids::{ListingId, PartyId},
    listings::Listing,
    money::{Minor, Premium},
    web::Problem,
};

pub struct TradedLoan {
    loan: Loan,
    /// The loan today.
    pub state: State,
}

/// The positions of a trade's seller and buyer.
pub struct Sides {
    ids: [PartyId; 2],
    seller: Option<Position>,
    buyer: Option<Position>,
}

impl Sides {
    pub fn seller_holds(&self) -> Minor {
        self.seller.map_or(0, |position| position.outstanding())
    }

    pub fn buyer_holds(&self) -> Minor {
        self.buyer.map_or(0, |position| position.outstanding())
    }
}

impl TradedLoan {
    /// `action`, such as "offered", is refused if the listing has not been paid out.
    pub async fn of_listing(
        db: &mut PgConnection,
        listing: &Listing,
        action: &str,
        today: NaiveDate,
    ) -> Result<Self, Problem> {
        Ok(Self::on(loan::of_listing(db, listing, action).await?, today))
    }

    pub async fn load(
        db: &mut PgConnection,
        ids: &[ListingId],
        today: NaiveDate,
    ) -> sqlx::Result<Vec<Self>> {
        Ok(loan::load(db, ids).await?.into_iter().map(|loan| Self::on(loan, today)).collect())
    }

    fn on(loan: Loan, today: NaiveDate) -> Self {
        // Another node's clock may be ahead of this one's.
        let latest = loan.trading.map(|trading| trading.traded_on).max(loan.reviewed_on);
        Self { state: loan.state.on(today.max(latest.unwrap_or(today))), loan }
    }

    pub fn id(&self) -> ListingId {
        self.loan.id
    }

    /// Of a further `principal` of an offer that has `sold` some already.
    pub fn price(&self, principal: Minor, sold: Minor, premium: Premium) -> Price {
        self.state.price(principal, sold, premium.value(), self.interest_reserved())
    }

    pub fn stated_price(&self, principal: Minor, total: Minor) -> Price {
        self.state.stated_price(principal, 0, total, self.interest_reserved())
    }

    fn interest_reserved(&self) -> Minor {
        self.loan.trading.and_then(|trading| trading.interest_reserved).unwrap_or(0)
    }

    /// The investor's outstanding principal.
    pub async fn held_by(&self, db: &mut PgConnection, investor: PartyId) -> sqlx::Result<Minor> {
        let positions = Position::of_investors(db, self.loan.id, &[investor]).await?;
        Ok(positions.iter().map(Position::outstanding).sum())
    }

    pub async fn sides(
        &self,
        tx: &mut PgConnection,
        seller: PartyId,
        buyer: PartyId,
    ) -> sqlx::Result<Sides> {
        let ids = [seller, buyer];
        let found = Position::of_investors(tx, self.loan.id, &ids).await?;
        let [seller, buyer] =
            ids.map(|id| found.iter().find(|each| each.investor_id == id).copied());
        Ok(Sides { ids, seller, buyer })
    }

    /// The journal's next entry, as a transfer by staff. A purchase adds its offer and fee.
    pub fn decide(
        &self,
        id: TradeId,
        sides: &Sides,
        principal: Minor,
        price: Option<Price>,
        now: DateTime,
    ) -> Result<Trade, Problem> {
        let currency = self.loan.currency;
        if principal > sides.seller_holds() {
            let held = currency.money(sides.seller_holds());
            let detail = format!("must not be more than the position, {held} {currency}");
            return Err(Problem::invalid("principal", detail));
        }
        Ok(Trade {
            id,
            listing_id: self.loan.id,
            seller_id: sides.ids[0],
            buyer_id: sides.ids[1],
            created_at: now,
            value_date: self.state.day,
            after_entry: self.loan.journal.entries.len() as i32,
            currency,
            principal,
            price: price.map(|price| price.total),
            accrued_interest: price.map_or(0, |price| price.accrued_interest),
            seller_fee: 0,
            max_price: None,
            offer_id: None,
            after_write_off: self.state.write_off.is_some(),
        })
    }

    /// The caller holds the listing's lock. Make it the last step of the transaction.
    pub async fn apply(
        &self,
        tx: &mut PgConnection,
        trade: &Trade,
        sides: Sides,
        events: Vec<Event>,
    ) -> Result<(), Problem> {
        let seller = sides.seller.ok_or_else(|| Problem::not_found("position"))?;
        apply_trade(tx, &self.loan, trade, (seller, sides.buyer), events).await
    }
}
