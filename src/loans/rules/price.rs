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
    /// `principal × (1 + premium)`, and the principal's share of the unpaid interest. The interest
    /// that is `reserved` for particular investors is not for sale.
    pub fn price(&self, principal: Minor, premium: Decimal, reserved: Minor) -> Price {
        let accrued_interest = self.interest_on(principal, reserved);
        let total =
            schedule::percent_of(principal, Decimal::ONE_HUNDRED + premium) + accrued_interest;
        Price { total, accrued_interest }
    }

    /// A price that staff have stated. It pays for the unpaid interest first.
    pub fn stated_price(&self, principal: Minor, total: Minor, reserved: Minor) -> Price {
        Price { total, accrued_interest: self.interest_on(principal, reserved).min(total) }
    }

    fn interest_on(&self, principal: Minor, reserved: Minor) -> Minor {
        if self.write_off.is_some() {
            return 0;
        }
        let interest = (self.interest_outstanding() - reserved).max(0);
        schedule::prorate(interest, principal, self.principal_outstanding().max(1))
    }
}
