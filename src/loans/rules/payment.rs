//! What a payment pays.

use super::{Paid, Reduce, Split, State, state::Interest};
use crate::{money::Minor, schedule};

impl State {
    /// Pays late fees, late interest, the instalments that are due, accrued interest and principal,
    /// in that order. `amount` is no more than the payoff.
    pub(super) fn pay(&mut self, amount: Minor, reduce: Option<Reduce>) -> Paid {
        if reduce.is_some() {
            if amount < self.payoff() {
                self.start_daily_interest();
            }
            // Asked again: daily interest can round a minor unit lower than fixed interest.
            if amount >= self.payoff() {
                self.stop_interest();
            }
        }
        let late_fees = self.late_fees().min(amount);
        let late_interest = self.late_interest().min(amount - late_fees);
        self.late.fees -= late_fees;
        self.late.interest_settled += late_interest;

        let left = amount - late_fees - late_interest;
        let mut split = self.fill_instalments(left);
        if self.interest == Interest::Daily && split.total() < left {
            split += self.prepay(left - split.total(), reduce.unwrap_or_default());
        }

        let interest = late_interest + split.interest;
        let fee_on = |interest| schedule::percent_of(interest, self.terms.servicing_fee);
        let servicing_fee =
            fee_on(self.interest_under_fee + interest) - fee_on(self.interest_under_fee);
        // Release 0.1.0 rounded the fee of each payment on its own.
        if reduce.is_some() {
            self.interest_under_fee += interest;
        }
        self.paid.principal += split.principal;
        self.paid.interest += interest;
        self.paid.late_fees += late_fees;
        self.paid.servicing_fee += servicing_fee;
        Paid { principal: split.principal, interest, late_fees, servicing_fee }
    }

    /// Oldest first, and the interest of each first. Under daily interest, only those that are due
    /// have a final amount.
    fn fill_instalments(&mut self, amount: Minor) -> Split {
        let end = match self.interest {
            Interest::Daily => self.fallen_due,
            Interest::Fixed | Interest::Stopped => self.instalments.len(),
        };
        let mut paid = Split::default();
        for instalment in self.instalments[..end].iter_mut().filter(|each| each.is_unpaid()) {
            let part = instalment.owed.up_to(amount - paid.total());
            instalment.owed -= part;
            instalment.paid += part;
            paid += part;
            if instalment.is_unpaid() {
                break;
            }
            instalment.paid_on = Some(self.day);
        }
        paid
    }
}
