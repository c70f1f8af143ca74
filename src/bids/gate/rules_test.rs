//! Holds the gate to the cap and the rules, against a plain list of bids as the model.

use proptest::{prelude::*, test_runner::RngSeed};

use super::rules::{Gate, GateTotals, Policy, Record, Request, SealToken, Verdict};
use crate::{
    bids::{Bid, Placement, Status},
    clock::DateTime,
    ids::{BidId, ListingId, PartyId},
    infra::redis::ProcessId,
    listings::BidRules,
    money::Minor,
};

const POLICY: Policy = Policy { max_cancellations: 2, admits: true };

#[derive(Clone, Debug)]
enum Step {
    Bid {
        investor: i64,
        key: u8,
        requested: Minor,
        allow_partial: bool,
        available: Minor,
    },
    /// Postgres decides a pending bid, or cancels an accepted one.
    Decide {
        which: usize,
        accept: bool,
    },
    /// An old outcome arrives again.
    Replay {
        which: usize,
    },
}

fn rules() -> impl Strategy<Value = BidRules> {
    (1..120_i64, 1..8_i64, 1..5_i64, prop::option::of(5..40_i64), prop::bool::weighted(0.2))
        .prop_map(|(amount, min_bid, bid_step, max_per_investor, one_bid_per_investor)| BidRules {
            amount,
            min_bid,
            bid_step,
            max_per_investor,
            one_bid_per_investor,
        })
}

fn step() -> impl Strategy<Value = Step> {
    let bid = (1..6_i64, 0..20_u8, 1..30_i64, any::<bool>(), 0..80_i64).prop_map(
        |(investor, key, requested, allow_partial, available)| Step::Bid {
            investor,
            key,
            requested,
            allow_partial,
            available,
        },
    );
    let decide = (0..64_usize, prop::bool::weighted(0.7))
        .prop_map(|(which, accept)| Step::Decide { which, accept });
    prop_oneof![4 => bid, 2 => decide, 1 => (0..64_usize).prop_map(|which| Step::Replay { which })]
}

fn total(bids: &[Bid], investor: Option<PartyId>, statuses: &[Status]) -> Minor {
    let counted = |bid: &&Bid| {
        statuses.contains(&bid.status) && investor.is_none_or(|id| id == bid.placement.investor)
    };
    bids.iter().filter(counted).map(|bid| bid.placement.amount).sum()
}

/// The amount that the API's documentation promises this request, if any.
fn promised(bids: &[Bid], request: &Request) -> Option<Minor> {
    let Request { placement, rules, available } = request;
    let (live, investor) = ([Status::Pending, Status::Accepted], Some(placement.investor));
    let remaining = rules.amount - total(bids, None, &live);
    let amount = if placement.allow_partial {
        placement.requested.min(remaining)
    } else {
        placement.requested
    };
    let own = total(bids, investor, &live);
    let cancelled = bids.iter().filter(|bid| {
        bid.status == Status::Cancelled && bid.placement.investor == placement.investor
    });
    let allowed = (1..=remaining).contains(&amount)
        && (amount == remaining || amount >= rules.min_bid && amount % rules.bid_step == 0)
        && own + amount <= rules.max_per_investor.unwrap_or(Minor::MAX)
        && !(rules.one_bid_per_investor && own > 0)
        && total(bids, investor, &[Status::Pending]) + amount <= available.unwrap()
        && cancelled.count() < POLICY.max_cancellations as usize;
    allowed.then_some(amount)
}

fn empty_gate() -> Gate {
    Gate::new(GateTotals::shut(ProcessId(0), SealToken(0)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500) })]

    #[test]
    fn the_gate_admits_exactly_what_the_rules_allow(rules in rules(), steps in prop::collection::vec(step(), 0..100)) {
        let mut gate = empty_gate();
        let (mut bids, mut outcomes) = (Vec::<Bid>::new(), Vec::<Bid>::new());
        for step in steps {
            match step {
                Step::Bid { investor, key, requested, allow_partial, available } => {
                    let investor = PartyId::from_number(investor);
                    let id = BidId::derive(ListingId::from_number(1), investor, &key.to_string());
                    let (currency, created_at) = ("EUR".parse().unwrap(), DateTime::UNIX_EPOCH);
                    let placement = Placement { id, investor, currency, requested, amount: requested, allow_partial, created_at };
                    let request = Request { placement, rules, available: Ok(available) };
                    let is_repeat = bids.iter().any(|bid| bid.placement.id == id);
                    match gate.judge(&request, POLICY) {
                        Verdict::Repeat(_) => prop_assert!(is_repeat),
                        Verdict::Refused(_) => prop_assert_eq!((is_repeat, promised(&bids, &request)), (false, None)),
                        Verdict::Admitted(admitted) => {
                            prop_assert_eq!((is_repeat, promised(&bids, &request)), (false, Some(admitted.amount)));
                            bids.push(Bid::pending(admitted));
                        }
                    }
                }
                Step::Decide { which, accept } if !bids.is_empty() => {
                    let which = which % bids.len();
                    bids[which].status = match bids[which].status {
                        Status::Pending if accept => Status::Accepted,
                        Status::Pending => Status::Rejected,
                        Status::Accepted => Status::Cancelled,
                        status => status,
                    };
                    gate.merge(&bids[which]);
                    outcomes.push(bids[which]);
                }
                Step::Replay { which } if !outcomes.is_empty() => prop_assert!(!gate.merge(&outcomes[which % outcomes.len()])),
                _ => {}
            }
            prop_assert_eq!(gate.totals.accepted, total(&bids, None, &[Status::Accepted]));
            prop_assert_eq!(gate.totals.pending, total(&bids, None, &[Status::Pending]));
            prop_assert!(gate.totals.accepted + gate.totals.pending <= rules.amount);
        }

        // A gate that is rebuilt from the same outcomes, in another order, ends the same.
        let mut rebuilt = empty_gate();
        for bid in outcomes.iter().rev() {
            rebuilt.merge(bid);
        }
        gate.records.retain(|_, record| !matches!(record, Record::Pending(_)));
        prop_assert_eq!((rebuilt.totals.accepted, rebuilt.records), (gate.totals.accepted, gate.records));
    }
}
