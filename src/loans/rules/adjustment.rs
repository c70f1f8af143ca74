//! Bringing an imported loan's outstanding principal to the old system's figure.

use super::{
    Paid, Split, State,
    state::{Interest, owed},
};
use crate::money::Minor;

impl State {
    /// Counts `principal` as paid or, if it is below zero, as outstanding again. The coming
    /// instalments stay as large, so the end of the plan takes up the difference.
    pub(super) fn adjust(&mut self, principal: Minor) -> Paid {
        self.paid.principal += principal;
        if self.principal_outstanding() == 0 {
            self.waive_all();
        } else {
            let left = if principal > 0 { self.clear_due_principal(principal) } else { principal };
            if self.interest == Interest::Daily && !self.coming().is_empty() {
                self.keep_payments_with(owed(self.coming()).principal - left);
            } else if left != 0 {
                // By the replay the plan has ended, so its next or last instalment asks the rest.
                let index = self.fallen_due.min(self.instalments.len() - 1);
                self.instalments[index].owed.principal -= left;
                self.instalments[index].paid_on = None;
            }
        }
        Paid { principal, ..Paid::default() }
    }

    /// Oldest first. Returns what is left of `principal`.
    fn clear_due_principal(&mut self, mut principal: Minor) -> Minor {
        for instalment in &mut self.instalments[..self.fallen_due] {
            let part = instalment.owed.principal.min(principal);
            instalment.owed.principal -= part;
            principal -= part;
            if part > 0 && !instalment.is_unpaid() {
                instalment.paid_on = Some(self.day);
            }
        }
        principal
    }

    /// Principal is paid last, so a loan that has none left in the old system owes nothing else.
    fn waive_all(&mut self) {
        self.late.interest_settled += self.late_interest();
        self.late.fees = 0;
        self.interest = Interest::Stopped;
        for instalment in self.instalments.iter_mut().filter(|each| each.is_unpaid()) {
            instalment.interest_waived += instalment.owed.interest;
            instalment.owed = Split::default();
            instalment.paid_on = Some(self.day);
        }
    }
}
