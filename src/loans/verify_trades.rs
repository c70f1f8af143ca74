//! For reconciliation: replays a loan's trades between its other entries, and compares the
//! positions and prices that this gives with those that are stored.

use std::collections::BTreeMap;

use itertools::izip;
use sqlx::PgConnection;

use super::{
    loan::Loan,
    offers::OfferId,
    position::{Position, Share},
    rules::{Action, Journal, State},
    sharing::{self, Trading},
    trade::Trade,
};
use crate::{ids::ListingId, money::Minor};

/// A figure's name, what the replay gives, and what is stored.
pub(super) type Mismatch = (String, Minor, Minor);

/// Those of `ids` that have any trace of a trade.
pub(super) async fn traded_among(
    db: &mut PgConnection,
    ids: &[ListingId],
) -> sqlx::Result<Vec<ListingId>> {
    sqlx::query_scalar!(
        "SELECT listing_id FROM loans l WHERE listing_id = ANY($1) AND (
             traded_on IS NOT NULL OR (SELECT true FROM trades WHERE listing_id = l.listing_id LIMIT 1)
             OR (SELECT true FROM traded_positions WHERE listing_id = l.listing_id LIMIT 1)
         )",
        ids as _
    )
    .fetch_all(db)
    .await
}

/// The first figure that differs, or else what the loan's row should say of its trades.
pub(super) async fn replay(
    db: &mut PgConnection,
    loan: &Loan,
) -> sqlx::Result<Result<Option<Trading>, Mismatch>> {
    let trades = sqlx::query_as!(
        Trade,
        "SELECT id, listing_id, seller_id, buyer_id, created_at, value_date, after_entry, currency, principal,
             price, accrued_interest, seller_fee, max_price, offer_id, after_write_off
         FROM trades WHERE listing_id = $1 ORDER BY number",
        loan.id as _
    )
    .fetch_all(&mut *db)
    .await?;
    let investors = sqlx::query_scalar!(
        "SELECT investor_id FROM investments WHERE listing_id = $1 ORDER BY 1",
        loan.id as _
    );
    let investors = investors.fetch_all(&mut *db).await?;
    let stored = Position::of_investors(db, loan.id, &investors).await?;

    let mut replay = Replay::from_payout(loan, &stored, &trades);
    let mut trades = trades.iter().peekable();
    for (number, entry) in (1..).zip(&loan.journal.entries) {
        let paid = replay.journal.append(*entry, &mut replay.state);
        match entry.action {
            Action::Reversal(id) => {
                let shares = Share::of_repayment(db, id).await?;
                replay.add(&shares, -1);
                if let Some(trading) = &mut replay.trading {
                    trading.follow_reversal(&replay.journal, &mut replay.positions, &shares);
                }
            }
            Action::Repayment { .. } if replay.trading.is_some() => {
                let parts = sharing::split(&mut replay.positions, paid);
                for (position, part) in izip!(&mut replay.positions, parts) {
                    position.add(Share::untaxed(position.investor_id, part), 1);
                }
                if let Some(trading) = &mut replay.trading {
                    trading.note_reserved(&replay.positions);
                }
            }
            // Before the first trade, shares may have been worked out by an earlier release.
            Action::Repayment { id, .. } | Action::Adjustment { id, .. } => {
                replay.add(&Share::of_repayment(db, id).await?, 1);
            }
            Action::Payout | Action::Reschedule(_) | Action::WriteOff => {}
        }
        while let Some(trade) = trades.next_if(|trade| trade.after_entry == number) {
            if let Some(mismatch) = replay.trade(trade) {
                return Ok(Err(mismatch));
            }
        }
    }
    if let Some(trade) = trades.next() {
        return Ok(Err((
            format!("principal of {}, which follows no entry", trade.id),
            0,
            trade.principal,
        )));
    }
    Ok(replay.compare(loan, &stored).map_or(Ok(replay.trading), Err))
}

struct Replay {
    journal: Journal,
    state: State,
    positions: Vec<Position>,
    trading: Option<Trading>,
    /// The principal that each offer has sold so far.
    sold: BTreeMap<OfferId, Minor>,
}

impl Replay {
    /// The `loan` check compares what each investor lent with their bids.
    fn from_payout(loan: &Loan, stored: &[Position], trades: &[Trade]) -> Self {
        let mut lent: BTreeMap<_, _> =
            stored.iter().map(|each| (each.investor_id, each.principal)).collect();
        for trade in trades {
            *lent.entry(trade.seller_id).or_default() += trade.principal;
            *lent.entry(trade.buyer_id).or_default() -= trade.principal;
        }
        let positions = (lent.into_iter()).map(|(investor, lent)| {
            Position::new(loan.id, investor, loan.paid_out_at, lent.max(0))
        });
        Self {
            journal: Journal { terms: loan.journal.terms, entries: Vec::new() },
            state: State::new(loan.journal.terms),
            positions: positions.collect(),
            trading: None,
            sold: BTreeMap::new(),
        }
    }

    fn add(&mut self, shares: &[Share], sign: Minor) {
        for share in shares {
            if let Ok(index) = Position::find(&self.positions, share.investor) {
                self.positions[index].add(*share, sign);
            }
        }
    }

    fn trade(&mut self, trade: &Trade) -> Option<Mismatch> {
        let places = [trade.seller_id, trade.buyer_id]
            .map(|party| Position::find(&self.positions, party).unwrap_or_default());
        let [seller, buyer] = self.positions.get_disjoint_mut(places).ok()?;
        let held = seller.outstanding().min(self.state.principal_outstanding());
        if trade.principal > held {
            return Some((
                format!("most principal that {} could move", trade.id),
                held,
                trade.principal,
            ));
        }
        let interest_reserved = self.trading.and_then(|trading| trading.interest_reserved);
        let (price, reserved) = (trade.price.unwrap_or(0), interest_reserved.unwrap_or(0));
        let sold_before = trade.offer_id.map_or(0, |offer| {
            let sold = self.sold.entry(offer).or_default();
            std::mem::replace(sold, *sold + trade.principal)
        });
        let state = self.state.on(trade.value_date);
        let price = state.stated_price(trade.principal, sold_before, price, reserved);
        if price.accrued_interest != trade.accrued_interest {
            let figure = format!("accrued interest of {}", trade.id);
            return Some((figure, price.accrued_interest, trade.accrued_interest));
        }
        if trade.after_write_off != self.state.write_off.is_some() {
            let [replayed, stored] =
                [!trade.after_write_off, trade.after_write_off].map(Minor::from);
            let figure = format!("written-off principal of {}", trade.id);
            return Some((figure, replayed * trade.principal, stored * trade.principal));
        }
        sharing::trade(seller, buyer, trade, &self.state);
        let (traded_on, after_entry) = (trade.value_date, trade.after_entry);
        self.trading = Some(Trading { traded_on, after_entry, interest_reserved });
        None
    }

    fn compare(&self, loan: &Loan, stored: &[Position]) -> Option<Mismatch> {
        let figures = |each: &Position| {
            [
                ("principal outstanding", each.outstanding()),
                ("interest received", each.interest_received),
                ("servicing fees", each.servicing_fees),
                ("principal bought", each.traded.principal_bought),
                ("principal sold", each.traded.principal_sold),
                ("stake", each.stake()),
                ("running total of interest", each.interest_total()),
                ("running total of fees", each.fee_total()),
                ("reserved interest", each.traded.interest_reserved),
            ]
        };
        self.positions.iter().find_map(|replayed| {
            let investor = replayed.investor_id;
            let missing = Position::new(loan.id, investor, loan.paid_out_at, 0);
            let stored = Position::find(stored, investor).map_or(missing, |index| stored[index]);
            let ((name, replayed), (_, stored)) =
                izip!(figures(replayed), figures(&stored)).find(|(a, b)| a != b)?;
            Some((format!("{name} of {investor}"), replayed, stored))
        })
    }
}
