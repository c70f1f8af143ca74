//! What a part of a loan costs.

use rust_decimal::Decimal;

use super::State;
use crate::{money::Minor, schedule};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Price {
    pub total: Minor,
    /// The part of `total` that pays for unpaid interest.
    pub accrued_interest: Minor,
}

impl State {
    /// `principal × (1 + premium)`, and the principal's share of the unpaid interest. Both are rounded
    /// together with what the same offer has `sold`, so that buying in small parts saves nothing.
    /// The interest that is `reserved` for particular investors is not for sale.
    pub fn price(&self, principal: Minor, sold: Minor, premium: Decimal, reserved: Minor) -> Price {
        let accrued_interest = self.interest_on(principal, sold, reserved);
        let with_premium = |so_far| schedule::percent_of(so_far, Decimal::ONE_HUNDRED + premium);
        let total = schedule::on_running_total(sold, principal, with_premium) + accrued_interest;
        Price { total, accrued_interest }
    }

    /// A price whose `total` is given. It pays for the unpaid interest first.
    pub fn stated_price(
        &self,
        principal: Minor,
        sold: Minor,
        total: Minor,
        reserved: Minor,
    ) -> Price {
        Price { total, accrued_interest: self.interest_on(principal, sold, reserved).min(total) }
    }

    fn interest_on(&self, principal: Minor, sold: Minor, reserved: Minor) -> Minor {
        if self.write_off.is_some() {
            return 0;
        }
        let interest = (self.interest_outstanding() - reserved).max(0);
        let share =
            |so_far| schedule::prorate(interest, so_far, self.principal_outstanding().max(1));
        schedule::on_running_total(sold, principal, share)
    }
}
