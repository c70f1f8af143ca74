//! The events for a platform's reminders and collections.
//!
//! A loan's row says up to which day its events have been recorded, and with which standing. Both
//! change under the loan's lock, in the transaction of the events, so each event comes once.

use chrono::{NaiveDate, TimeDelta};
use serde::Serialize;

use crate::{
    clock::DateTime,
    events::Event,
    loans::{
        loan::{Loan, PaidBy},
        rules::{Action, DAYS_TO_DEFAULT, Instalment, Standing, State},
        schedule_view::{self, InstalmentView},
        view::LoanView,
    },
};

/// How long before its date an instalment is due soon.
const REMINDER: TimeDelta = TimeDelta::days(3);
const ONE_DAY: TimeDelta = TimeDelta::days(1);

/// A loan on the day up to which its events are recorded.
pub(super) struct Reviewed<'a> {
    pub loan: &'a Loan,
    pub state: State,
}

#[derive(Serialize)]
struct Data<'a> {
    #[serde(flatten)]
    loan: &'a LoanView,
    #[serde(skip_serializing_if = "Option::is_none")]
    instalment: Option<&'a InstalmentView>,
}

pub(super) fn of_review(reviewed: &Reviewed, now: DateTime) -> Vec<Event> {
    let Reviewed { loan, state } = reviewed;
    let of_instalments = instalment_events(reviewed).map(|(kind, index)| (kind, Some(index)));
    let kinds: Vec<_> =
        of_instalments.chain(loan_events(reviewed).map(|kind| (kind, None))).collect();
    if kinds.is_empty() {
        return Vec::new();
    }
    let mut view = LoanView::for_staff(loan, state);
    view.written_off_at = view.written_off_at.or(state.write_off.map(|_| now));
    let rows = schedule_view::of_loan(loan, state);
    let event = |(kind, index): (&str, Option<usize>)| {
        let data = Data { loan: &view, instalment: index.map(|index| &rows[index]) };
        Event::new(kind, &data).on_listing(loan.id).for_parties([loan.borrower])
    };
    kinds.into_iter().map(event).collect()
}

/// Each with the index of its instalment.
fn instalment_events<'a>(
    Reviewed { loan, state }: &'a Reviewed,
) -> impl Iterator<Item = (&'static str, usize)> + 'a {
    let since = loan.reviewed_on.unwrap_or(state.day - REMINDER);
    let has_come = move |day: NaiveDate| since < day && day <= state.day;
    let by_collection = (loan.changes.iter())
        .any(|change| matches!(change.origin.payment, Some((_, PaidBy::Collection))));
    let was_unpaid = move |index: usize| {
        let stored = loan.stored.as_ref().and_then(|stored| stored.instalments.get(index));
        stored.is_some_and(Instalment::is_unpaid)
    };
    state.instalments.iter().enumerate().filter_map(move |(index, each)| {
        let expected = each.is_unpaid() && state.write_off.is_none();
        if by_collection && !each.is_unpaid() && was_unpaid(index) {
            Some(("instalment.collected", index))
        } else if expected && has_come(each.due_on + ONE_DAY) {
            Some(("instalment.missed", index))
        } else if expected && has_come(each.due_on - REMINDER) && state.day <= each.due_on {
            Some(("instalment.due_soon", index))
        } else {
            None
        }
    })
}

fn loan_events(Reviewed { loan, state }: &Reviewed) -> impl Iterator<Item = &'static str> {
    use Standing::{Current, Defaulted};
    let (before, after) = (loan.announced, state.standing());
    let rescheduled =
        loan.changes.iter().any(|change| matches!(change.entry.action, Action::Reschedule(_)));
    let kinds = [
        (rescheduled, "loan.rescheduled"),
        (before == Current && state.days_past_due() > 0, "loan.late"),
        (before != Defaulted && after == Defaulted, "loan.defaulted"),
        (before != Current && after == Current, "loan.cured"),
    ];
    kinds.into_iter().filter_map(|(happened, kind)| happened.then_some(kind))
}

/// The first day after `state.day` on which something happens to the loan by itself.
pub(super) fn next_review_on(state: &State) -> Option<NaiveDate> {
    let unpaid = state.expected().iter().filter(|each| each.is_unpaid());
    let days = unpaid.flat_map(|each| [each.due_on - REMINDER, each.due_on, each.due_on + ONE_DAY]);
    let default =
        state.next_due_on().map(|due_on| due_on + TimeDelta::days(DAYS_TO_DEFAULT.into()));
    days.chain(default).filter(|day| *day > state.day).min()
}
