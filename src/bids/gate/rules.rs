//! What a gate holds and how it judges, without any I/O.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::{
    bids::{Bid, Placement, RefusalReason, Status},
    ids::PartyId,
    infra::redis::ProcessId,
    listings::BidRules,
    money::Minor,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SealToken(pub u64);

/// A gate's totals, which are always the sum of its live records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateTotals {
    /// The Redis process that it was built on.
    pub process: ProcessId,
    /// Set while it is shut.
    pub seal: Option<SealToken>,
    pub accepted: Minor,
    pub pending: Minor,
    /// Counts changes, so that the gate check can tell a quiet gate from a busy one.
    pub version: u64,
}

impl GateTotals {
    pub fn shut(process: ProcessId, token: SealToken) -> Self {
        Self { process, seal: Some(token), accepted: 0, pending: 0, version: 0 }
    }

    /// A restart or failover may have lost writes, so a gate from another process counts as shut.
    pub fn is_open_on(&self, process: ProcessId) -> bool {
        self.seal.is_none() && self.process == process
    }

    pub fn remaining(&self, rules: &BidRules) -> Minor {
        (rules.amount - self.accepted - self.pending).max(0)
    }
}

/// One for each bid id. It only moves forward, so repeated and late merges change nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Record {
    Pending(Placement),
    Accepted(Minor),
    Dead,
}

/// One investor's bids on one listing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InvestorTotals {
    pub accepted: Minor,
    pub pending: Minor,
    pub cancellations: u32,
}

impl InvestorTotals {
    /// Why the listing's rules for each investor forbid a further bid of `amount`, if they do.
    pub fn forbids(&self, amount: Minor, rules: &BidRules) -> Option<RefusalReason> {
        let breach = |earlier: Minor| {
            if rules.one_bid_per_investor && earlier > 0 {
                Some(RefusalReason::AlreadyBid)
            } else {
                let over =
                    rules.max_per_investor.is_some_and(|cap| earlier.saturating_add(amount) > cap);
                over.then_some(RefusalReason::ExceedsInvestorLimit)
            }
        };
        breach(self.accepted)
            .or(breach(self.accepted + self.pending).map(|_| RefusalReason::BidInFlight))
    }
}

/// A bid at the gate.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub placement: Placement,
    pub rules: BidRules,
    /// What the screen found in the wallet, or why it would refuse a bid that is not a repeat.
    pub available: Result<Minor, RefusalReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    pub reason: RefusalReason,
    pub remaining: Minor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Admitted(Placement),
    Repeat(Record),
    Refused(Refusal),
}

/// What a node allows at the moment.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub max_cancellations: u32,
    /// False while the broker is down or the outbox is full: nothing may be reserved.
    pub admits: bool,
}

/// The part of a listing's gate that one transaction has read, and what it has changed of it.
#[derive(Debug)]
pub struct Gate {
    pub totals: GateTotals,
    /// By the suffix of the bid's id.
    pub records: HashMap<i64, Record>,
    pub investors: HashMap<PartyId, InvestorTotals>,
    pub changed_records: HashSet<i64>,
    pub changed_investors: HashSet<PartyId>,
}

impl Gate {
    pub fn new(totals: GateTotals) -> Self {
        Self {
            totals,
            records: HashMap::default(),
            investors: HashMap::default(),
            changed_records: HashSet::default(),
            changed_investors: HashSet::default(),
        }
    }

    /// Reserves capacity for the bid, if it is new and the rules allow it.
    pub fn judge(&mut self, request: &Request, policy: Policy) -> Verdict {
        if let Some(record) = self.records.get(&request.placement.id.suffix) {
            return Verdict::Repeat(*record);
        }
        let remaining = self.totals.remaining(&request.rules);
        match self.amount_for(request, remaining, policy) {
            Ok(amount) => {
                let placement = Placement { amount, ..request.placement };
                self.advance(&placement, Record::Pending(placement));
                Verdict::Admitted(placement)
            }
            Err(reason) => Verdict::Refused(Refusal { reason, remaining }),
        }
    }

    fn amount_for(
        &self,
        request: &Request,
        remaining: Minor,
        policy: Policy,
    ) -> Result<Minor, RefusalReason> {
        let Request { placement, rules, available } = request;
        let available = (*available)?;
        let own = self.investors.get(&placement.investor).copied().unwrap_or_default();
        let amount = placement.requested.min(remaining);

        let refuse_if = |broken: bool, reason| if broken { Err(reason) } else { Ok(()) };
        refuse_if(remaining == 0, RefusalReason::ListingFull)?;
        refuse_if(
            own.cancellations >= policy.max_cancellations,
            RefusalReason::TooManyCancellations,
        )?;
        refuse_if(
            amount < placement.requested && !placement.allow_partial,
            RefusalReason::ExceedsRemaining,
        )?;
        rules.check_size(amount, remaining)?;
        own.forbids(amount, rules).map_or(Ok(()), Err)?;
        refuse_if(amount > available, RefusalReason::InsufficientFunds)?;
        // So that one wallet's many clicks cannot reserve more than it can pay.
        refuse_if(amount + own.pending > available, RefusalReason::BidInFlight)?;
        refuse_if(!policy.admits, RefusalReason::Unavailable)?;
        Ok(amount)
    }

    /// Moves the bid's record forward to what Postgres says. Returns whether that freed capacity.
    pub fn merge(&mut self, bid: &Bid) -> bool {
        let placement = &bid.placement;
        let known = self.records.get(&placement.id.suffix).copied();
        let record = match (known, bid.status) {
            (Some(Record::Dead), _) | (_, Status::Pending) => return false,
            (Some(Record::Accepted(_)), Status::Accepted | Status::Invested) => return false,
            (_, Status::Accepted | Status::Invested) => Record::Accepted(placement.amount),
            (_, Status::Rejected | Status::Cancelled | Status::Released) => Record::Dead,
        };
        self.advance(placement, record).cancellations += u32::from(bid.status == Status::Cancelled);
        known.is_some() && record == Record::Dead
    }

    /// The only place where totals change.
    fn advance(&mut self, placement: &Placement, record: Record) -> &mut InvestorTotals {
        let amounts = |record| match record {
            Some(Record::Pending(placement)) => (0, placement.amount),
            Some(Record::Accepted(amount)) => (amount, 0),
            Some(Record::Dead) | None => (0, 0),
        };
        let (before, after) =
            (amounts(self.records.insert(placement.id.suffix, record)), amounts(Some(record)));
        let (accepted, pending) = (after.0 - before.0, after.1 - before.1);
        self.totals.accepted += accepted;
        self.totals.pending += pending;
        self.totals.version += 1;
        self.changed_records.insert(placement.id.suffix);
        self.changed_investors.insert(placement.investor);
        let own = self.investors.entry(placement.investor).or_default();
        own.accepted += accepted;
        own.pending += pending;
        own
    }
}
