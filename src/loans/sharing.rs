//! Who gets which part of a payment, also when positions have changed hands. Pure.
//!
//! Payments are shared by *stake*: a position's part of the loan as it was paid out. Shares are
//! rounded on running totals, so a trade moves a part of the seller's stake to the buyer, together
//! with the same part of the seller's totals. Stakes and totals keep their sums, so a trade touches
//! no other position, and a repaid loan has returned exactly the principal that each one held.

use chrono::NaiveDate;
use itertools::izip;

use super::{
    position::{Position, Share},
    rules::{Action, Journal, Paid, State},
    trade::Trade,
};
use crate::{
    infra::postgres::column,
    money::Minor,
    schedule::{self, Stake, apportion},
};

/// What a loan with trades has to remember.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Trading {
    /// The value date of the latest trade.
    pub traded_on: NaiveDate,
    /// The number of the entry that the latest trade follows.
    pub after_entry: i32,
    /// The sum over its positions. `None` until a repayment from before a trade is reversed.
    pub interest_reserved: Option<Minor>,
}

/// Each position's principal, interest after the fee, and fee. Reserved interest is paid first.
/// The caller adds the parts to the positions.
pub(super) fn split(positions: &mut [Position], paid: Paid) -> Vec<[Minor; 3]> {
    let reserved = total_reserved(positions).min(paid.interest);
    let reserved_fee = schedule::prorate(paid.servicing_fee, reserved, paid.interest.max(1));
    let fee = paid.servicing_fee - reserved_fee;
    let by_stake = |amount, total: fn(&Position) -> Minor| {
        let stake = |each: &Position| Stake {
            investor: each.investor_id,
            principal: each.stake(),
            received: total(each),
        };
        schedule::share(amount, &column(positions, stake))
    };
    let parts = izip!(
        by_stake(paid.principal, |each| each.stake() - each.outstanding()),
        by_stake(paid.interest - reserved - fee, Position::interest_total),
        by_stake(fee, Position::fee_total),
    );
    let mut parts: Vec<[Minor; 3]> = parts.map(Into::into).collect();
    if reserved > 0 {
        let gross = apportion(reserved, &column(positions, |each| each.traded.interest_reserved));
        let fees = apportion(reserved_fee, &gross);
        for (position, part, gross, fee) in izip!(positions, &mut parts, gross, fees) {
            position.traded.interest_reserved -= gross;
            // It is not shared by stake, so it stays out of the running totals.
            position.traded.interest_offset -= gross - fee;
            position.traded.fee_offset -= fee;
            *part = [part[0], part[1] + gross - fee, part[2] + fee];
        }
    }
    parts
}

fn total_reserved(positions: &[Position]) -> Minor {
    positions.iter().map(|each| each.traded.interest_reserved).sum()
}

/// Moves the trade's principal, which is no more than the seller has outstanding.
pub(super) fn trade(seller: &mut Position, buyer: &mut Position, trade: &Trade, loan: &State) {
    let (principal, held, stake) = (trade.principal, seller.outstanding(), seller.stake());
    // An heir gets all that the position is owed, so that nothing more is paid to its old holder.
    if trade.offer_id.is_none() && principal == held {
        buyer.traded.interest_reserved += std::mem::take(&mut seller.traded.interest_reserved);
    }
    let stake_of = |outstanding| {
        schedule::prorate(loan.terms.schedule.principal, outstanding, loan.principal_outstanding())
    };
    // A difference of two rounded figures, so that many small sales do not add up their rounding.
    let moved = match held - principal {
        0 => stake,
        kept => (stake_of(held) - stake_of(kept)).min(stake),
    };
    let part_of = |total| schedule::prorate(total, moved, stake.max(1));
    let (interest, fee) = (part_of(seller.interest_total()), part_of(seller.fee_total()));
    seller.traded.principal_sold += principal;
    buyer.traded.principal_bought += principal;
    for (position, sign) in [(seller, -1), (buyer, 1)] {
        position.principal += sign * principal;
        position.traded.principal_offset += sign * (moved - principal);
        position.traded.interest_offset += sign * interest;
        position.traded.fee_offset += sign * fee;
    }
}

impl Trading {
    /// Follows a repayment.
    pub fn note_reserved(&mut self, positions: &[Position]) {
        self.interest_reserved = self.interest_reserved.map(|_| total_reserved(positions));
    }

    /// Follows a reversal, the last entry of `journal`, whose `shares` the positions have given back.
    ///
    /// If the repayment came before a trade, a seller now holds principal again that they did not
    /// sell. So the unpaid interest up to the trade is reserved for those who earned or bought it,
    /// and the stakes start anew from what each now holds. Later reversals do the same, because
    /// their shares may hold reserved interest.
    pub fn follow_reversal(
        &mut self,
        journal: &Journal,
        positions: &mut [Position],
        shares: &[Share],
    ) {
        let Some((reversal, earlier)) = journal.entries.split_last() else { return };
        let came_before_trade = earlier.iter().take(self.after_entry as usize).any(|entry| {
            matches!(entry.action, Action::Repayment { id, .. } if reversal.action == Action::Reversal(id))
        });
        if !came_before_trade && self.interest_reserved.is_none() {
            return;
        }
        let before = Journal { terms: journal.terms, entries: earlier.to_vec() };
        let before = before.replay().on(self.traded_on);
        let after = journal.replay().on(before.day);
        // Late interest is left out, because a collection with an earlier value date can undo it.
        let [before, after] =
            [before, after].map(|state| state.interest_outstanding() - state.late_interest());

        let accrued = (before - total_reserved(positions)).max(0);
        let accrued = apportion(accrued, &column(positions, Position::stake));
        let mut principal_back = vec![0; positions.len()];
        let mut interest_back = 0;
        for share in shares {
            let Ok(index) = Position::find(positions, share.investor) else { continue };
            let traded = &mut positions[index].traded;
            traded.interest_offset += share.interest;
            traded.fee_offset += share.servicing_fee;
            traded.interest_reserved += share.interest + share.servicing_fee;
            interest_back += share.interest + share.servicing_fee;
            principal_back[index] = share.principal;
        }
        // What the returned principal has earned since the repayment's value date.
        let earned = apportion((after - before - interest_back).max(0), &principal_back);
        for (position, accrued, earned) in izip!(&mut *positions, accrued, earned) {
            position.traded.interest_reserved += accrued + earned;
        }
        restart_stakes(positions);
        self.interest_reserved = Some(total_reserved(positions));
    }
}

/// Shares the stakes and totals of those who have traded among them again, by what each holds.
fn restart_stakes(positions: &mut [Position]) {
    let has_traded =
        |each: &&mut Position| each.traded.principal_bought + each.traded.principal_sold > 0;
    let traders: Vec<&mut Position> = positions.iter_mut().filter(has_traded).collect();
    let held = column(&traders, |each| each.outstanding());
    if held.iter().all(|held| *held == 0) {
        return;
    }
    let sum = |figure: fn(&Position) -> Minor| traders.iter().map(|each| figure(each)).sum();
    let stakes = apportion(sum(Position::stake), &held);
    let interest = apportion(sum(Position::interest_total), &stakes);
    let fees = apportion(sum(Position::fee_total), &stakes);
    for (position, stake, interest, fee) in izip!(traders, stakes, interest, fees) {
        position.traded.principal_offset = stake - position.principal;
        position.traded.interest_offset = interest - position.interest_received;
        position.traded.fee_offset = fee - position.servicing_fees;
    }
}
