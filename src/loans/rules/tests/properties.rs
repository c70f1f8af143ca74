//! What holds for every kind of loan and every history.

use chrono::{Days, TimeDelta};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};
use rust_decimal::Decimal;

use super::{model::Model, *};
use crate::schedule::Stake;

fn percent() -> impl Strategy<Value = Decimal> {
    prop_oneof![Just(0), 1..400_000i64, 1..10_000_000i64].prop_map(|rate| Decimal::new(rate, 4))
}

prop_compose! {
    fn any_terms()(
        principal in prop_oneof![1..1_000i64, 1..100_000_000i64, Just(10_i64.pow(15))],
        annual_rate in percent(),
        months in 1..=14u32,
        repayment in select(vec![Repayment::Annuity, Repayment::EqualPrincipal, Repayment::InterestOnly, Repayment::Bullet]),
        rounding in select(vec![Rounding::Nearest, Rounding::Up]),
        paid_out in 0..366u64,
        servicing_fee in 0..=100i64,
        late_rate in percent(),
        late_fee in prop_oneof![Just(0), 1..2_000i64],
        grace_days in 0..40i32,
    ) -> Terms {
        Terms {
            schedule: schedule::Terms { principal, annual_rate, months, repayment, rounding },
            paid_out_on: day("03-01") + Days::new(paid_out),
            servicing_fee: servicing_fee.into(),
            late_rate,
            late_fee,
            grace_days,
            fixed_interest: false,
        }
    }
}

/// After some days, the borrower pays some thousandths of the payoff, or what is due.
#[derive(Clone, Copy, Debug)]
struct Step {
    days: u64,
    thousandths: Option<i64>,
    reduce: Reduce,
}

impl Step {
    fn amount(self, state: &State) -> Minor {
        let part = |thousandths| schedule::prorate(state.payoff(), thousandths, 1_000);
        self.thousandths.map_or(state.amount_due(), part).max(1)
    }

    /// Nothing, once nothing is owed.
    fn take(self, loan: &mut TestLoan) -> Option<Paid> {
        let state = loan.state.on(loan.state.day + Days::new(self.days));
        (state.payoff() > 0).then(|| loan.pay(state.day, self.amount(&state), self.reduce))
    }
}

fn any_step() -> impl Strategy<Value = Step> {
    let thousandths =
        prop::option::of(prop_oneof![4 => 0..30i64, 4 => 0..500i64, 1 => Just(1_000)]);
    (
        prop_oneof![0..3u64, 0..70u64],
        thousandths,
        select(vec![Reduce::Next, Reduce::Term, Reduce::Payment]),
    )
        .prop_map(|(days, thousandths, reduce)| Step { days, thousandths, reduce })
}

/// Payments, with now and then a reschedule or a write-off before one.
fn any_history() -> impl Strategy<Value = Vec<(Option<Request>, Step)>> {
    let plan = (1..12i32, prop::option::of(percent())).prop_map(|(term_months, annual_rate)| {
        Some(Request::Reschedule(NewPlan { term_months, first_due_on: None, annual_rate }))
    });
    let other = prop_oneof![20 => Just(None), 4 => plan, 1 => Just(Some(Request::WriteOff))];
    prop::collection::vec((other, any_step()), 1..12)
}

fn live_through(
    terms: Terms,
    history: &[(Option<Request>, Step)],
    mut check: impl FnMut(&TestLoan, Paid),
) -> TestLoan {
    let mut loan = TestLoan::new(terms);
    for (request, step) in history {
        if let Some(request) = request.filter(|_| loan.state.status() == Status::Repaying) {
            loan.ask(loan.state.day + Days::new(step.days), request).unwrap();
        }
        if let Some(paid) = step.take(&mut loan) {
            check(&loan, paid);
        }
    }
    loan
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn every_figure_is_that_of_the_day_by_day_model(terms in any_terms(), steps in prop::collection::vec(any_step(), 1..12)) {
        let (mut loan, mut model) = (TestLoan::new(terms), Model::new(terms));
        for step in steps {
            for _ in 0..step.days {
                model.next_day();
                let state = loan.state.on(model.today);
                prop_assert_eq!((state.payoff(), state.arrears()), (model.payoff(), model.arrears()), "{}", model.today);
            }
            let Some(paid) = step.take(&mut loan) else { break };
            prop_assert_eq!((paid.late_fees, paid.interest, paid.principal), model.pay(paid.amount(), step.reduce));
        }
    }

    #[test]
    fn a_borrower_who_is_on_time_pays_the_preview(terms in any_terms()) {
        let payments = schedule::instalments(&terms.schedule).into_iter().map(|each| each.payment());
        let preview: Vec<_> = payments.filter(|payment| *payment > 0).collect();
        prop_assert_eq!(TestLoan::new(terms).pay_on_time(), preview);
    }

    /// Each previewed payment is made some days early, and then earlier still.
    #[test]
    fn paying_earlier_never_costs_more(terms in any_terms(), early in prop::collection::vec((0..45i64, 0..45i64), 14)) {
        let cost = |days_early: fn(&(i64, i64)) -> i64| {
            let mut loan = TestLoan::new(terms);
            for (each, early) in loan.state.instalments.clone().iter().zip(&early) {
                let state = loan.state.on(each.due_on - TimeDelta::days(days_early(early)));
                let amount = each.owed.total().min(state.payoff());
                if amount > 0 {
                    loan.pay(state.day, amount, Reduce::Next);
                }
            }
            assert_eq!(loan.state.status(), Status::Repaid);
            loan.state.paid.amount()
        };
        let costs = [cost(|(days, more)| days + more), cost(|(days, _)| *days), cost(|_| 0)];
        prop_assert!(costs.is_sorted(), "{:?}", costs);
    }

    #[test]
    fn a_repayment_and_its_reversal_leave_no_trace(terms in any_terms(), history in any_history(), step in any_step()) {
        let mut loan = live_through(terms, &history, |_, _| {});
        let before = format!("{:?}", loan.state);
        if step.take(&mut loan).is_some() {
            let latest = loan.journal.latest_repayment().unwrap();
            loan.ask(loan.state.day, Request::Reverse(latest)).unwrap();
        }
        prop_assert_eq!(format!("{:?}", loan.state), before);
    }

    #[test]
    fn the_schedule_shares_and_fees_add_up(
        terms in any_terms(), fixed_interest: bool, history in any_history(), weights in prop::collection::vec(1..100i64, 1..6),
    ) {
        let (terms, principal) = (Terms { fixed_interest, ..terms }, terms.schedule.principal);
        let stakes = |amounts: Vec<Minor>| {
            let lenders = amounts.into_iter().filter(|amount| *amount > 0).enumerate();
            lenders.map(|(investor, principal)| Stake { investor, principal, received: 0 }).collect::<Vec<_>>()
        };
        let mut lent = stakes(schedule::share(principal, &stakes(weights)));
        let mut share = |paid: Paid| {
            let parts = schedule::share(paid.principal, &lent);
            lent.iter_mut().zip(parts).for_each(|(stake, part)| stake.received += part);
        };
        let mut loan = live_through(terms, &history, |TestLoan { state, .. }, paid| {
            share(paid);
            let rows = &state.instalments;
            assert!(rows.iter().all(|row| row.owed.principal.min(row.owed.interest) >= 0), "{rows:?}");
            assert!(rows.is_sorted_by_key(|row| row.due_on));
            assert_eq!(rows.iter().map(|row| row.planned().principal).sum::<Minor>(), principal);
            assert_eq!(rows.iter().map(|row| row.paid.principal).sum::<Minor>(), state.paid.principal);
            assert_eq!(state.paid.servicing_fee, schedule::percent_of(state.paid.interest, terms.servicing_fee));
            assert!(paid.servicing_fee <= paid.interest && state.payoff() <= state.owed());
        });
        Step { days: 9, thousandths: Some(1_000), reduce: Reduce::Next }.take(&mut loan).into_iter().for_each(share);
        prop_assert_eq!(loan.state.owed(), 0);
        prop_assert!(lent.iter().all(|stake| stake.received == stake.principal));
    }

    /// What the schedule shows after any history is what the borrower then pays.
    #[test]
    fn the_schedule_is_true_after_any_history(terms in any_terms(), history in any_history()) {
        let mut loan = live_through(terms, &history, |_, _| {});
        if loan.state.status() == Status::Repaying {
            let owed = loan.state.owed();
            prop_assert_eq!(loan.pay_on_time().iter().sum::<Minor>(), owed);
        }
    }
}
