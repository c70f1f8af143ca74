//! Shares a payment among a loan's investors, to the minor unit.
//!
//! What is shared is the running total, so rounding never adds up: after every payment each
//! investor has received their exact share of everything paid so far, rounded down or up. Giving
//! the spare units to the largest remainders would sometimes have to take a unit back. They go
//! instead to whoever would soonest fall a whole unit behind, which never does: this is Balinski
//! and Young's quota method.

/// One investor's part in a loan.
#[derive(Clone, Copy, Debug)]
pub struct Stake<Id> {
    /// Breaks ties, so that the order of the stakes does not matter.
    pub investor: Id,
    /// What the investor lent. At least one stake is above zero.
    pub principal: i64,
    /// What this investor has had so far. If it is not their share, the next payments even it out.
    pub received: i64,
}

/// Each stake's part of `payment`, in the order given. The parts sum to `payment`. One below zero
/// takes back part of what has been received, and leaves each stake its share of the rest.
pub fn share<Id: Ord + Copy>(payment: i64, stakes: &[Stake<Id>]) -> Vec<i64> {
    if payment < 0 {
        let rest = stakes.iter().map(|stake| stake.received).sum::<i64>() + payment;
        let fresh: Vec<_> = stakes.iter().map(|stake| Stake { received: 0, ..*stake }).collect();
        let shares = share(rest.max(0), &fresh).into_iter().zip(stakes);
        return shares.map(|(share, stake)| share - stake.received).collect();
    }
    let lent: i128 = stakes.iter().map(|stake| i128::from(stake.principal)).sum();
    let total: i128 =
        stakes.iter().map(|stake| i128::from(stake.received)).sum::<i128>() + i128::from(payment);

    let mut parts = Vec::with_capacity(stakes.len());
    let mut may_round_up = Vec::new();
    for (index, stake) in stakes.iter().enumerate() {
        let exact = total * i128::from(stake.principal);
        let floor = i64::try_from(exact / lent).expect("a share is no more than the total");
        parts.push((floor - stake.received).max(0));
        if exact % lent != 0 && stake.received <= floor {
            may_round_up.push((index, i128::from(floor) + 1));
        }
    }

    let spare = payment - parts.iter().sum::<i64>();
    if spare < 0 {
        // Somebody has received more than their share, so the others cannot all catch up yet. They
        // share the payment by how far each is behind.
        let behind =
            |(stake, &principal): (&Stake<Id>, &i64)| Stake { principal, received: 0, ..*stake };
        return share(payment, &stakes.iter().zip(&parts).map(behind).collect::<Vec<_>>());
    } else if spare > 0 {
        let spare = spare as usize;
        // Unit number `n` of a stake falls due when the total reaches `n × lent / principal`.
        may_round_up.select_nth_unstable_by(spare - 1, |&(a, unit_a), &(b, unit_b)| {
            let (a, b) = (&stakes[a], &stakes[b]);
            (unit_a * i128::from(b.principal), &a.investor)
                .cmp(&(unit_b * i128::from(a.principal), &b.investor))
        });
        for &(index, _) in &may_round_up[..spare] {
            parts[index] += 1;
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::schedule::instalments::tests::{seeded, terms};
    use crate::schedule::{Repayment, instalments};

    fn stakes(principals: &[i64]) -> Vec<Stake<usize>> {
        let stake = |(investor, &principal)| Stake { investor, principal, received: 0 };
        principals.iter().enumerate().map(stake).collect()
    }

    /// Pays, and checks everything that `share` promises of a single payment.
    fn pay(payment: i64, stakes: &mut [Stake<usize>]) {
        let parts = share(payment, stakes);
        assert_eq!(parts.iter().sum::<i64>(), payment);

        let reversed: Vec<_> = stakes.iter().rev().copied().collect();
        assert!(share(payment, &reversed).iter().rev().eq(&parts), "order matters");

        for (stake, part) in stakes.iter_mut().zip(parts) {
            assert!(part >= 0);
            stake.received += part;
        }
        let lent: i128 = stakes.iter().map(|stake| i128::from(stake.principal)).sum();
        let total: i128 = stakes.iter().map(|stake| i128::from(stake.received)).sum();
        for stake in stakes {
            let drift = i128::from(stake.received) * lent - total * i128::from(stake.principal);
            assert!(drift.abs() < lent, "{stake:?} is a whole unit off");
        }
    }

    #[test]
    fn every_investor_gets_back_exactly_their_principal() {
        let mut stakes = stakes(&[2_500, 2_500, 95_000]);
        for instalment in instalments(&terms(100_000, "12", 36, Repayment::Annuity)) {
            pay(instalment.principal, &mut stakes);
        }
        assert!(stakes.iter().all(|stake| stake.received == stake.principal));
    }

    #[test]
    fn a_tiny_stake_earns_its_interest_from_payments_too_small_to_split() {
        let mut stakes = stakes(&[49_900, 49_900, 200]);
        for _ in 0..4_000 {
            pay(5, &mut stakes);
        }
        assert_eq!(
            stakes.iter().map(|stake| stake.received).collect::<Vec<_>>(),
            [9_980, 9_980, 40]
        );
    }

    #[test]
    fn stakes_that_have_received_unevenly_are_evened_out() {
        let mut stakes = stakes(&[100, 100, 100]);
        stakes[0].received = 30;
        assert_eq!(share(15, &stakes), [0, 8, 7]);
        assert_eq!(share(90, &stakes), [10, 40, 40]);
    }

    #[test]
    fn the_largest_loan_is_shared_without_overflow() {
        pay(400_000_000_000_000_000, &mut stakes(&[999_999_999_999_992, 7, 1]));
    }

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn nobody_is_ever_a_whole_unit_from_their_exact_share(
            principals in prop::collection::vec(prop_oneof![1..5i64, 1..100i64, 1..100_000i64], 1..40),
            payments in prop::collection::vec(prop_oneof![0..3i64, 0..50i64, 0..10_000i64], 1..60),
        ) {
            let mut stakes = stakes(&principals);
            for payment in payments {
                pay(payment, &mut stakes);
            }
        }
    }
}
