//! Loans that another system paid out. Their history goes through the same rules and is stored in
//! the same rows as any other, but it moves no money and records no event.

use std::{collections::HashMap, iter::repeat_with};

use chrono::NaiveDate;
use itertools::Itertools;
use sqlx::PgConnection;

use super::{
    apply,
    loan::{self, Change, Origin, PaidBy, RepaymentKind},
    position::Position,
    preview::Cost,
    rules::{self, Action, Entry, Journal, Reduce, Refusal, RepaymentId, Request, State, Terms},
};
use crate::{
    clock::{Calendar, DateTime},
    ids::{ListingId, PartyId},
    infra::postgres::column,
    listings::Status,
    money::{Currency, Minor, Percent},
    schedule,
    web::Problem,
};

pub struct ImportedLoan {
    pub id: ListingId,
    pub currency: Currency,
    pub terms: Terms,
    pub origination_fee: Percent,
    /// What each investor lent. Each is here once, in the order of their ids, and together they lent the principal.
    pub positions: Vec<(PartyId, Minor)>,
    /// In the order of their days.
    pub payments: Vec<Payment>,
    /// The old system's figure: today's, or that of the write-off.
    pub principal_outstanding: Option<Minor>,
    /// Later payments are recoveries.
    pub written_off_on: Option<NaiveDate>,
}

#[derive(Clone, Copy)]
pub struct Payment {
    pub paid_on: NaiveDate,
    pub amount: Minor,
    pub reduce: Reduce,
    /// Names it in a refusal.
    pub row: usize,
}

/// What a history comes to.
pub struct Replayed {
    /// Today, with the old system's figure in force.
    pub state: State,
    /// What the payments alone leave outstanding, before any write-off. Below zero if they overpay.
    pub principal_by_payments: Minor,
    /// The payments that the rules do not allow. The others are in `state`.
    pub refused: Vec<(Payment, Refusal)>,
}

impl Replayed {
    pub fn status(&self) -> Status {
        loan::listing_status(&self.state)
    }
}

impl ImportedLoan {
    /// Touches no database.
    pub fn replay(&self, today: NaiveDate) -> Replayed {
        let mut journal = Journal { terms: self.terms, entries: Vec::new() };
        let replayed = self.enter(&mut journal, today, &mut Vec::new());
        Replayed { state: replayed.state.on(today), ..replayed }
    }

    /// Appends the history to an empty journal. The state is that of the latest entry.
    fn enter(
        &self,
        journal: &mut Journal,
        today: NaiveDate,
        changes: &mut Vec<Change>,
    ) -> Replayed {
        let state = journal.replay();
        let mut history = History { journal, state, changes, refused: Vec::new(), overpaid: 0 };
        let payout = Entry { value_date: self.terms.paid_out_on, action: Action::Payout };
        history.append(payout, Origin::default());

        // They are all stored at one time, so their ids decide their order in a list.
        let ids = repeat_with(RepaymentId::random).take(self.payments.len() + 1);
        let mut ids = ids.sorted_by_key(|id| id.0);
        let mut next_id = || ids.next().unwrap_or_else(RepaymentId::random);
        let is_recovery = |paid_on| self.written_off_on.is_some_and(|day| paid_on > day);
        let (repayments, recoveries) =
            self.payments.split_at(self.payments.partition_point(|it| !is_recovery(it.paid_on)));

        for (index, payment) in repayments.iter().enumerate() {
            let ends_loan = self.principal_outstanding == Some(0) && index + 1 == repayments.len();
            let tolerance = if ends_loan { self.scheduled_interest() } else { 0 };
            history.pay(next_id(), payment, RepaymentKind::Repayment, tolerance, today);
        }

        let replayed = history.state.principal_outstanding();
        let given = self.principal_outstanding.unwrap_or(replayed);
        if given != replayed {
            // Principal changes only with a payment, so the figure has held since the latest one.
            let action = Action::Adjustment { id: next_id(), principal: replayed - given };
            let entry = Entry { value_date: history.state.day, action };
            history.append(entry, Origin::payment(RepaymentKind::Adjustment, PaidBy::Import));
        }

        if let Some(day) = self.written_off_on
            && let Ok(entry) =
                rules::decide(history.journal, &history.state, Request::WriteOff, day)
        {
            let reason = Some("Written off before the import".into());
            history.append(entry, Origin { payment: None, reason });
        }
        for payment in recoveries {
            history.pay(next_id(), payment, RepaymentKind::Recovery, 0, today);
        }
        let History { state, refused, overpaid, .. } = history;
        Replayed { state, principal_by_payments: replayed - overpaid, refused }
    }

    fn scheduled_interest(&self) -> Minor {
        schedule::instalments(&self.terms.schedule).iter().map(|each| each.interest).sum()
    }

    fn cost(&self) -> Cost {
        let principal = self.currency.money(self.terms.schedule.principal);
        Cost::of(principal, self.origination_fee, &schedule::instalments(&self.terms.schedule))
    }
}

/// A journal while a loan's history is entered into it.
struct History<'a> {
    journal: &'a mut Journal,
    state: State,
    changes: &'a mut Vec<Change>,
    refused: Vec<(Payment, Refusal)>,
    /// What the last payment had above the payoff.
    overpaid: Minor,
}

impl History<'_> {
    fn append(&mut self, entry: Entry, origin: Origin) {
        let paid = self.journal.append(entry, &mut self.state);
        self.changes.push(Change { entry, origin, paid });
    }

    /// A payment that is at most `tolerance` above the payoff counts as the payoff. Many systems
    /// charge the schedule's interest even when instalments come early, and Fullbook charges less.
    fn pay(
        &mut self,
        id: RepaymentId,
        payment: &Payment,
        kind: RepaymentKind,
        tolerance: Minor,
        today: NaiveDate,
    ) {
        let Payment { paid_on, amount, reduce, .. } = *payment;
        let decide = |amount| {
            let request = Request::Repay { id, amount, reduce, value_date: Some(paid_on) };
            rules::decide(self.journal, &self.state, request, today)
        };
        let decided = match decide(amount) {
            Err(Refusal::AbovePayoff { payoff, .. }) if amount - payoff <= tolerance => {
                self.overpaid = amount - payoff;
                decide(payoff)
            }
            decided => decided,
        };
        match decided {
            Ok(entry) => self.append(entry, Origin::payment(kind, PaidBy::Import)),
            Err(refusal) => self.refused.push((*payment, refusal)),
        }
    }
}

/// Stores loans whose replay refused nothing. Their listings are stored already, each with the
/// status of its replay. The events of all days up to `today` count as recorded.
pub async fn store(
    tx: &mut PgConnection,
    imported: &[&ImportedLoan],
    calendar: &Calendar,
    now: DateTime,
    today: NaiveDate,
) -> Result<(), Problem> {
    let ids = column(imported, |loan| loan.id);
    insert_loans(tx, imported, calendar).await?;
    let by_id: HashMap<_, _> = imported.iter().map(|loan| (loan.id, loan)).collect();
    let mut loans = loan::load(tx, &ids).await?;
    let mut positions = Vec::new();
    for loan in &mut loans {
        let history = by_id[&loan.id];
        let replayed = history.enter(&mut loan.journal, today, &mut loan.changes);
        if !replayed.refused.is_empty() {
            return Err(Problem::internal("an imported loan has a payment that the rules refuse"));
        }
        (loan.state, loan.stored) = (replayed.state, None);
        positions.extend(history.positions.iter().map(|&(investor, principal)| {
            Position::new(loan.id, investor, loan.paid_out_at, principal)
        }));
    }
    // The transfers and events that follow from the entries happened in the old system.
    drop(apply::store(tx, &loans, positions, Some(today), now).await?);
    sqlx::query!(
        "INSERT INTO imported_loans (listing_id, is_written_off, investor_ids, principal, principal_received,
             interest_received)
         SELECT listing_id, written_off_at IS NOT NULL, positions.* FROM loans l, LATERAL (
             SELECT array_agg(investor_id), array_agg(principal), array_agg(principal_received), array_agg(interest_received)
             FROM investments WHERE listing_id = l.listing_id
         ) positions WHERE listing_id = ANY($1)",
        &ids as _
    )
    .execute(tx)
    .await?;
    Ok(())
}

async fn insert_loans(
    tx: &mut PgConnection,
    loans: &[&ImportedLoan],
    calendar: &Calendar,
) -> sqlx::Result<()> {
    let costs = column(loans, |loan| loan.cost());
    sqlx::query!(
        "INSERT INTO loans (listing_id, origination_fee, apr, nominal_apr, paid_out_at, paid_out_on, investors,
             written_off_at, borrower_id, currency, principal, servicing_fee, annual_rate, collection, grade_at_payout)
         SELECT n.*, borrower_id, currency, raised, servicing_fee, annual_rate, collection, grade
         FROM unnest($1::bigint[], $2::bigint[], $3::numeric[], $4::numeric[], $5::timestamptz[], $6::date[], $7::int[],
             $8::timestamptz[]) AS n (id, origination_fee, apr, nominal_apr, paid_out_at, paid_out_on, investors, written_off_at)
         JOIN listings USING (id)",
        column(loans, |loan| loan.id) as _,
        &column(&costs, |cost| cost.origination_fee.minor),
        column(&costs, |cost| cost.apr) as _,
        column(&costs, |cost| cost.nominal_apr) as _,
        &column(loans, |loan| calendar.start_of(loan.terms.paid_out_on)),
        &column(loans, |loan| loan.terms.paid_out_on),
        &column(loans, |loan| loan.positions.len() as i32),
        column(loans, |loan| loan.written_off_on.map(|day| calendar.start_of(day))) as _,
    )
    .execute(tx)
    .await?;
    Ok(())
}
