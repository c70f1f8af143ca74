use uuid::Uuid;

use crate::{
    ids::{BidId, ListingId, PartyId},
    money::{Currency, Minor, Money},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "account", rename_all = "snake_case")]
pub enum Account {
    /// The part of a party's wallet that it can spend.
    Available,
    /// The part of a party's wallet that its accepted bids hold.
    Held,
    /// What a party owes the platform.
    Debt,
    /// A listing's clearing account, between its investors and its borrower.
    Loan,
    /// The client money account at the bank.
    Bank,
    /// Fees that the platform has earned and not yet swept.
    Fees,
    /// Withdrawals on their way to a party's bank.
    Payouts,
    /// Money on a bank statement that nobody has been credited or charged with.
    Unmatched,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Serialize,
    sqlx::Type,
    strum::Display,
    utoipa::ToSchema,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "transfer_kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schema(as = TransferKind)]
pub enum Kind {
    Deposit,
    Hold,
    Release,
    Investment,
    Payout,
    OriginationFee,
    Repayment,
    Principal,
    Interest,
    ServicingFee,
    Withdrawal,
    WithdrawalPaid,
    WithdrawalFailed,
    Unmatched,
    OwnFunds,
    DepositReversal,
    DebtCollected,
    Correction,
}

/// Moves `amount` from the `debit` account to the `credit` account. It has one party at most.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub kind: Kind,
    pub debit: Account,
    pub credit: Account,
    pub currency: Currency,
    pub amount: Minor,
    pub party: Option<PartyId>,
    pub listing: Option<ListingId>,
    pub bid_suffix: Option<i64>,
    pub source: Option<Uuid>,
}

impl Transfer {
    pub fn new(kind: Kind, debit: Account, credit: Account, money: Money) -> Self {
        let Money { currency, minor: amount } = money;
        Self {
            kind,
            debit,
            credit,
            currency,
            amount,
            party: None,
            listing: None,
            bid_suffix: None,
            source: None,
        }
    }

    pub fn of_party(self, party: PartyId) -> Self {
        Self { party: Some(party), ..self }
    }

    pub fn on_listing(self, listing: ListingId) -> Self {
        Self { listing: Some(listing), ..self }
    }

    pub fn for_bid(self, bid: BidId) -> Self {
        Self { bid_suffix: Some(bid.suffix), ..self.on_listing(bid.listing) }
    }

    /// Names the deposit, repayment, withdrawal or the like that caused it.
    pub fn caused_by(self, source: Uuid) -> Self {
        Self { source: Some(source), ..self }
    }

    /// By how much it changes `account`.
    pub(super) fn change_to(&self, account: Account) -> Minor {
        (i64::from(self.credit == account) - i64::from(self.debit == account)) * self.amount
    }
}
