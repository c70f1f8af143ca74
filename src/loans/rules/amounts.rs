//! Amounts that have parts.

use std::{
    iter::Sum,
    ops::{Add, AddAssign, SubAssign},
};

use crate::money::Minor;

/// An amount, in its two parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Split {
    pub principal: Minor,
    pub interest: Minor,
}

impl Split {
    pub fn total(self) -> Minor {
        self.principal + self.interest
    }

    /// As much of it as `amount` covers, the interest first.
    pub(super) fn up_to(self, amount: Minor) -> Self {
        let interest = self.interest.min(amount);
        Self { interest, principal: self.principal.min(amount - interest) }
    }
}

impl Add for Split {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            principal: self.principal + other.principal,
            interest: self.interest + other.interest,
        }
    }
}

impl AddAssign for Split {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Split {
    fn sub_assign(&mut self, other: Self) {
        self.principal -= other.principal;
        self.interest -= other.interest;
    }
}

impl Sum for Split {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

/// The parts of one payment, or of several together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Paid {
    pub principal: Minor,
    /// Late interest included, and before the servicing fee.
    pub interest: Minor,
    pub late_fees: Minor,
    /// The part of `interest` that the platform keeps.
    pub servicing_fee: Minor,
}

impl Paid {
    pub fn amount(self) -> Minor {
        self.principal + self.interest + self.late_fees
    }
}
