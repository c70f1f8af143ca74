//! Places a bid, and answers only what is true.
//!
//! A request may be the retry of the very bid that filled the listing or emptied the wallet, and
//! must then not be refused. So it first finds a reason to refuse, and *then* looks the bid up.

use std::{sync::Arc, time::Duration};

use tokio::time::Instant;

use super::{
    Bid, Bids, Placement, RefusalReason, Status,
    find::{GateLookup, GateWait},
    gate::{Answer, Record, Refusal, Request, WaitFor},
    screen::{MAX_AGE_TO_PASS, MAX_AGE_TO_REFUSE},
};
use crate::{
    ids::{BidId, ListingId, PartyId},
    listings::Listing,
    money::{Amount, Minor},
    web::{Code, Problem, amount_field},
};

#[derive(Clone, Copy)]
pub struct NewBid<'a> {
    pub listing: ListingId,
    pub investor: PartyId,
    /// With the same key, the same request is the same bid.
    pub key: &'a str,
    pub amount: Amount,
    pub allow_partial: bool,
    pub has_ticket: bool,
    pub wait_for: WaitFor,
}

impl Bids {
    /// The bid, `pending` or as Postgres has it. A rejected one is a problem that carries its id.
    pub async fn place(&self, new: NewBid<'_>) -> Result<Bid, Problem> {
        let mut listing = self.listing_for(&new, MAX_AGE_TO_PASS).await?;
        let requested = amount_field("amount", new.amount, listing.terms.currency)?;
        let asked = Placement {
            id: BidId::derive(new.listing, new.investor, new.key),
            investor: new.investor,
            currency: listing.terms.currency,
            requested,
            amount: requested,
            allow_partial: new.allow_partial,
            created_at: self.context.clock.now(),
        };
        let mut wait = GateWait::new();
        let bid = loop {
            // No bid is accepted on a closed listing any more, so Postgres knows all that hold money.
            if listing.approved_at.is_none() || listing.closed_at.is_some() {
                break self.lookups.postgres.get(asked.id).await?.ok_or(Code::ListingNotOpen)?;
            }
            let refusal = match self.attempt(&listing, asked, &new, wait.deadline).await? {
                Answer::Settled(bid) => break bid,
                Answer::SettledBefore => {
                    break self.lookups.postgres.get(asked.id).await?.ok_or(Code::Unavailable)?;
                }
                Answer::Confirmed(placement) => {
                    break self.confirmed(placement, new.wait_for).await?;
                }
                Answer::Refused(refusal) => Some(refusal),
                Answer::GateShut => None,
            };
            listing = self.listing_for(&new, MAX_AGE_TO_REFUSE).await?;
            match refusal {
                _ if listing.closed_at.is_some() => {}
                Some(refusal) => return Err(problem_of(refusal, &listing)),
                None => wait.for_gate(self, new.listing).await?,
            }
        };

        if !bid.placement.asks_the_same(&asked) {
            return Err(Code::IdempotencyKeyReused.into());
        }
        let (Status::Rejected, Some(reason)) = (bid.status, bid.reason) else { return Ok(bid) };
        self.screen.forget_funds(asked.wallet());
        self.screen.forget_listing(new.listing);
        if reason == RefusalReason::ExceedsRemaining {
            listing = self.listing_for(&new, MAX_AGE_TO_REFUSE).await?;
        }
        let refusal = Refusal { reason, remaining: listing.remaining() };
        Err(Problem { bid_id: Some(asked.id), ..problem_of(refusal, &listing) })
    }

    async fn listing_for(
        &self,
        new: &NewBid<'_>,
        max_age: Duration,
    ) -> Result<Arc<Listing>, Problem> {
        let listing = self.screen.listing(new.listing, max_age).await?;
        (listing
            .filter(|listing| listing.approved_at.is_some() || listing.borrower_id == new.investor))
        .ok_or_else(|| Problem::not_found("listing"))
    }

    async fn attempt(
        &self,
        listing: &Listing,
        asked: Placement,
        new: &NewBid<'_>,
        deadline: Instant,
    ) -> Result<Answer, Problem> {
        let rules = listing.terms.rules;
        let available = loop {
            let reason = match self.screened(listing, &asked, new).await? {
                Ok(available) => break Ok(available),
                Err(reason) => reason,
            };
            match self.lookups.gate.get(asked.id).await? {
                GateLookup::Open(totals, None)
                    if reason == RefusalReason::ListingFull && totals.remaining(&rules) > 0 =>
                {
                    self.screen.set_sold_out(listing.id, false);
                }
                GateLookup::Open(totals, None) => {
                    return Ok(Answer::Refused(Refusal {
                        reason,
                        remaining: totals.remaining(&rules),
                    }));
                }
                GateLookup::Open(_, Some(Record::Accepted(_) | Record::Dead)) => {
                    return Ok(Answer::SettledBefore);
                }
                GateLookup::NotOpen => return Ok(Answer::GateShut),
                // The lane's task publishes a pending bid again, and has an unreadable gate rebuilt.
                GateLookup::Open(_, Some(Record::Pending(_))) | GateLookup::Unreadable => {
                    break Err(reason);
                }
            }
        };
        let request = Request { placement: asked, rules, available };
        let answer =
            self.lanes.submit(request, new.wait_for, deadline).await.ok_or(Code::Unavailable)?;
        if let Answer::Refused(Refusal { reason: RefusalReason::ListingFull, .. }) = answer {
            self.screen.set_sold_out(listing.id, true);
        }
        Ok(answer)
    }

    /// What the investor has available, or why the bid cannot win unless it is a repeat.
    async fn screened(
        &self,
        listing: &Listing,
        asked: &Placement,
        new: &NewBid<'_>,
    ) -> Result<Result<Minor, RefusalReason>, Problem> {
        Ok(if asked.investor == listing.borrower_id {
            Err(RefusalReason::OwnListing)
        } else if !listing.takes_bids_at(asked.created_at) {
            Err(RefusalReason::ListingNotOpen)
        } else if listing.requires_ticket && !new.has_ticket {
            Err(RefusalReason::TicketRequired)
        } else if self.screen.seems_sold_out(listing.id) {
            Err(RefusalReason::ListingFull)
        } else {
            self.screen.funds(asked).await?
        })
    }

    /// A `202` promises that the bid can be found. A gate that was rebuilt just before the publish
    /// does not know the bid, so this checks.
    async fn confirmed(&self, placement: Placement, wait_for: WaitFor) -> Result<Bid, Problem> {
        if wait_for == WaitFor::Confirm
            && let Ok(GateLookup::Open(_, Some(_))) = self.lookups.gate.get(placement.id).await
        {
            return Ok(Bid::pending(placement));
        }
        // Boxed, or every request would carry room for it.
        Ok(Box::pin(self.find(placement.id)).await?.ok_or(Code::Unavailable)?)
    }
}

fn problem_of(Refusal { reason, remaining }: Refusal, listing: &Listing) -> Problem {
    let (rules, currency) = (&listing.terms.rules, listing.terms.currency);
    let amount = |minor| format!("{} {currency}", currency.money(minor));
    let detail = match (reason, rules.max_per_investor) {
        (RefusalReason::ExceedsRemaining, _) => {
            format!("Only {} remains of the listing.", amount(remaining))
        }
        (RefusalReason::BelowMinimum, _) => {
            format!("A bid on this listing must be at least {}.", amount(rules.min_bid))
        }
        (RefusalReason::OffStep, _) => {
            format!("A bid on this listing must be a multiple of {}.", amount(rules.bid_step))
        }
        (RefusalReason::ExceedsInvestorLimit, Some(cap)) => {
            format!("One investor can bid at most {} on this listing.", amount(cap))
        }
        _ => return Code::from(reason).into(),
    };
    let remaining = (reason == RefusalReason::ExceedsRemaining).then(|| currency.money(remaining));
    Problem { remaining, ..Problem::new(reason.into(), detail) }
}
