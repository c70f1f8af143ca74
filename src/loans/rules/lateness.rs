//! What being late costs.

use chrono::{NaiveDate, TimeDelta};

use super::{DAYS_TO_DEFAULT, State, state::owed};
use crate::{money::Minor, schedule};

impl State {
    pub fn late_fees(&self) -> Minor {
        self.late.fees
    }

    pub fn late_interest(&self) -> Minor {
        schedule::daily_interest(self.late.principal_days, self.terms.late_rate)
            - self.late.interest_settled
    }

    pub(super) fn late_charges(&self) -> Minor {
        self.late_fees() + self.late_interest()
    }

    /// Counts the days after `self.day` up to `until`. No instalment falls due in between.
    pub(super) fn charge_lateness(&mut self, until: NaiveDate) {
        let after = |due_on: NaiveDate, days: i32| due_on + TimeDelta::days(days.into());
        let unpaid = || self.due().iter().filter(|each| each.is_unpaid());
        let Some(oldest) = unpaid().next() else { return };

        let defaults_on = after(oldest.due_on, DAYS_TO_DEFAULT);
        let fee_days = unpaid().map(|each| after(each.due_on, self.terms.grace_days + 1));
        let fees = fee_days.filter(|day| self.day < *day && *day <= until).count() as i64;
        self.late.fees += fees * self.terms.late_fee;
        self.late.principal_days +=
            i128::from(owed(self.due()).principal) * i128::from((until - self.day).num_days());
        if defaults_on <= until {
            self.defaulted_on.get_or_insert(defaults_on);
        }
    }
}
