//! Worked examples. The small loan is 1,000.00 over 3 months, and the large one 12,000.00 over 12.

use super::{Reduce::*, *};

fn small() -> TestLoan {
    TestLoan::new(terms(100_000, 3))
}

fn with_late_charges() -> TestLoan {
    let late_rate = "18.25".parse().unwrap();
    TestLoan::new(Terms { late_rate, late_fee: 1_500, grace_days: 5, ..terms(100_000, 3) })
}

fn large_and_half_repaid(reduce: Reduce) -> TestLoan {
    let mut loan = TestLoan::new(terms(1_200_000, 12));
    assert_eq!(loan.state.total_interest(), 79_423);
    loan.pay(day("04-01"), 106_619 + 552_691, reduce);
    loan
}

fn plan(term_months: i32, first_due_on: Option<&str>) -> Request {
    let first_due_on = first_due_on.map(day);
    Request::Reschedule(NewPlan { term_months, first_due_on, annual_rate: None })
}

#[test]
fn a_prepayment_can_lower_the_payment() {
    let mut loan = large_and_half_repaid(Payment);
    assert_eq!(loan.pay_on_time()[..10], [53_309; 10]);
    assert_eq!(loan.state.paid.interest, 45_711);
}

#[test]
fn a_prepayment_can_shorten_the_term() {
    let mut loan = large_and_half_repaid(Term);
    assert_eq!(loan.owed(), [&[0][..], &[106_619; 5], &[37_389]].concat());
    loan.pay_on_time();
    assert_eq!(loan.state.paid.interest, 29_794);
}

#[test]
fn money_that_is_repaid_on_the_day_of_the_payout_costs_nothing() {
    let mut loan = small();
    loan.pay(day("03-01"), 90_000, Next);
    assert_eq!(loan.state.payoff(), 10_000);
}

#[test]
fn an_instalment_that_is_paid_early_saves_interest_on_the_last() {
    let mut loan = small();
    assert_eq!(loan.pay(day("03-22"), 34_002, Next).interest, 677);
    assert_eq!(loan.owed(), [0, 34_002, 33_892]);
    assert_eq!(loan.pay_on_time(), [34_002, 33_892]);
}

#[test]
fn a_payoff_that_comes_two_days_late_leaves_two_days_of_interest() {
    let mut loan = small();
    loan.pay(day("04-01"), 34_002, Next);
    assert_eq!(["04-16", "04-18"].map(|on| loan.state.on(day(on)).payoff()), [67_333, 67_378]);
    loan.pay(day("04-18"), 67_333, Next);
    assert_eq!((loan.state.payoff(), loan.state.status()), (45, Status::Repaying));
}

#[test]
fn lateness_costs_interest_from_the_first_day_and_a_fee_after_the_grace_days() {
    let mut loan = with_late_charges();
    let arrears = ["04-01", "04-06", "04-07", "04-11"].map(|on| loan.state.on(day(on)).arrears());
    assert_eq!(arrears, [0, 34_085, 35_601, 35_667]);
    let paid = loan.pay(day("04-11"), 2_000, Next);
    assert_eq!((paid.late_fees, paid.interest, paid.principal), (1_500, 500, 0));
}

#[test]
fn an_earlier_value_date_removes_the_charges() {
    let (mut loan, id) = (with_late_charges(), RepaymentId::random());
    let request =
        Request::Repay { id, amount: 34_002, reduce: Next, value_date: Some(day("04-01")) };
    loan.ask(day("04-11"), request).unwrap();
    let state = loan.state.on(day("04-11"));
    assert_eq!((state.arrears(), state.late_fees(), state.late_interest()), (0, 0, 0));
}

#[test]
fn a_loan_defaults_after_ninety_days_and_remembers_it() {
    let mut loan = small();
    let standings =
        ["04-01", "04-02", "06-30", "07-01"].map(|on| loan.state.on(day(on)).standing());
    assert_eq!(standings, [Standing::Current, Standing::Late, Standing::Late, Standing::Defaulted]);
    loan.ask(day("08-01"), plan(6, None)).unwrap();
    assert_eq!(
        (loan.state.standing(), loan.state.defaulted_on),
        (Standing::Current, Some(day("07-01")))
    );
}

#[test]
fn the_servicing_fee_is_rounded_on_the_running_total() {
    let mut loan = TestLoan::new(Terms { servicing_fee: 10.into(), ..terms(100_000, 3) });
    let fees: Minor = (0..100).map(|_| loan.pay(day("04-01"), 4, Next).servicing_fee).sum();
    assert_eq!((loan.state.paid.interest, fees), (400, 40));
}

#[test]
fn a_reschedule_carries_unpaid_interest_and_charges_none_on_it() {
    let mut loan = with_late_charges();
    loan.ask(day("04-16"), plan(2, None)).unwrap();
    // 10.00 due, 2.48 of late interest and 3.35 accrued, and then the new plan's own 10.00.
    let first = loan.state.expected()[0];
    assert_eq!(
        (first.due_on, first.owed),
        (day("05-16"), Split { principal: 49_751, interest: 2_583 })
    );
    assert_eq!((loan.state.arrears(), loan.state.late_fees()), (0, 1_500));
    assert_eq!(loan.pay_on_time(), [49_751 + 2_583 + 1_500, 50_249 + 502]);
}

#[test]
fn a_first_period_of_another_length_earns_for_its_days() {
    for (first_due_on, interest) in [("03-15", 500), ("04-01", 1_000), ("05-15", 2_500)] {
        let mut loan = small();
        loan.ask(day("03-01"), plan(2, Some(first_due_on))).unwrap();
        assert_eq!(loan.state.expected()[0].owed.interest, interest, "{first_due_on}");
    }
}

#[test]
fn a_write_off_stops_interest_and_late_charges() {
    let mut loan = with_late_charges();
    loan.ask(day("04-16"), Request::WriteOff).unwrap();
    assert_eq!(loan.state.write_off, Some(WriteOff { principal: 100_000, arrears: 35_750 }));
    assert_eq!(loan.state.on(day("12-31")).owed(), 100_000 + 1_000 + 335 + 248 + 1_500);
}

#[test]
fn interest_that_was_paid_in_advance_counts_against_what_accrues() {
    let mut loan = TestLoan::new(Terms { fixed_interest: true, ..terms(100_000, 3) });
    let action = Action::Repayment { id: RepaymentId::random(), amount: 68_004, reduce: None };
    let paid = loan.journal.append(Entry { value_date: day("03-01"), action }, &mut loan.state);
    assert_eq!((paid.interest, loan.owed()), (1_670, vec![0, 0, 34_003]));
    // The first month keeps its 10.00. The other two earn 3.36 each, of which 6.70 is paid.
    assert_eq!(loan.pay(day("04-01"), 66, Next).principal, 66);
    assert_eq!(loan.state.on(day("05-20")).payoff(), 33_600);
    assert_eq!(loan.pay_on_time(), [33_602]);
}

#[test]
fn a_loan_with_fixed_interest_that_is_paid_on_time_keeps_its_schedule() {
    let mut loan = TestLoan::new(Terms { fixed_interest: true, ..terms(100_000, 3) });
    loan.pay(day("04-09"), 34_002, Next);
    assert_eq!(loan.pay_on_time(), [34_002, 34_003]);
}

#[test]
fn what_the_rules_do_not_allow_is_refused() {
    let (mut loan, today) = (small(), day("04-10"));
    let [first, second] = [(); 2].map(|()| RepaymentId::random());
    let repay =
        |id, amount, on| Request::Repay { id, amount, reduce: Next, value_date: Some(day(on)) };
    loan.ask(today, repay(first, 100, "04-01")).unwrap();
    loan.ask(today, repay(second, 100, "04-01")).unwrap();
    for (request, refusal) in [
        (
            repay(first, 100_801, "04-01"),
            Refusal::AbovePayoff { payoff: 100_800, on: day("04-01") },
        ),
        (repay(first, 1, "04-11"), Refusal::ValueDateInFuture { today }),
        (repay(first, 1, "03-31"), Refusal::ValueDateBeforeLatestEntry { latest: day("04-01") }),
        (Request::Reverse(first), Refusal::NotLatestRepayment { latest: Some(second) }),
        (Request::Recover { id: first, amount: 1 }, Refusal::WrongStatus { action: "recovered" }),
    ] {
        assert_eq!(loan.ask(today, request), Err(refusal));
    }
    assert!(matches!(
        loan.ask(today, plan(3, Some("04-10"))),
        Err(Refusal::FirstDueOutOfRange { .. })
    ));
}

#[test]
fn the_largest_loan_can_be_late_for_thousands_of_years() {
    let mut terms =
        Terms { late_rate: 1_000.into(), late_fee: 10_i64.pow(15), ..terms(10_i64.pow(15), 480) };
    terms.schedule.annual_rate = 1_000.into();
    assert!(TestLoan::new(terms).state.on("9999-12-31".parse().unwrap()).payoff() > 0);
}
