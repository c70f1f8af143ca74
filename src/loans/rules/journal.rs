//! A loan's terms and entries, and their replay.

use std::collections::HashSet;

use super::{Action, Entry, Paid, RepaymentId, State, Terms};

#[derive(Clone, Debug)]
pub struct Journal {
    pub terms: Terms,
    pub entries: Vec<Entry>,
}

impl Journal {
    /// The entries that count: a reversal cancels out with its repayment.
    pub fn standing(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        let reversed: HashSet<RepaymentId> = (self.entries.iter())
            .filter_map(|entry| match entry.action {
                Action::Reversal(id) => Some(id),
                _ => None,
            })
            .collect();
        self.entries.iter().filter(move |entry| match entry.action {
            Action::Repayment { id, .. } => !reversed.contains(&id),
            Action::Reversal(_) => false,
            _ => true,
        })
    }

    /// The only one that can be reversed.
    pub fn latest_repayment(&self) -> Option<RepaymentId> {
        self.standing().rev().find_map(|entry| match entry.action {
            Action::Repayment { id, .. } => Some(id),
            _ => None,
        })
    }

    /// The loan on the value date of its latest standing entry.
    pub fn replay(&self) -> State {
        self.replay_with(|_, _| {})
    }

    /// The same, and tells `paid` what each standing repayment or adjustment paid.
    pub fn replay_with(&self, mut paid: impl FnMut(RepaymentId, Paid)) -> State {
        let mut state = State::new(self.terms);
        for entry in self.standing() {
            let outcome = state.enter(entry);
            if let Action::Repayment { id, .. } | Action::Adjustment { id, .. } = entry.action {
                paid(id, outcome);
            }
        }
        state
    }

    /// Appends an entry from [`super::decide`], and brings `state`, its replay, up to date.
    pub fn append(&mut self, entry: Entry, state: &mut State) -> Paid {
        self.entries.push(entry);
        if let Action::Reversal(_) = entry.action {
            *state = self.replay();
            return Paid::default();
        }
        state.enter(&entry)
    }
}
