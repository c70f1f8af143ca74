//! Every kind of transfer, and the two accounts of each. A new kind is a new constructor here, a
//! value of `transfer_kind` in a migration, and a cause in reconciliation's `transfers.sql`.

use uuid::Uuid;

use super::account::{
    Account::{self, Available, Bank, Debt, Fees, Held, Loan, Payouts, Tax, Unmatched},
    WalletKey,
};
use crate::{
    ids::{BidId, ListingId, PartyId},
    money::{Minor, Money},
};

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
    LateFee,
    WithholdingTax,
    RepaymentReversal,
    InterestReversal,
    WithholdingTaxReversal,
    Purchase,
    Sale,
    SellerFee,
    Withdrawal,
    WithdrawalPaid,
    WithdrawalFailed,
    WithdrawalUnpaid,
    WithdrawalRestored,
    Unmatched,
    OwnFunds,
    TaxPayment,
    DepositReversal,
    DebtCollected,
    Correction,
    WalletRebuilt,
}

/// Moves `money` from the `debit` account to the `credit` account. It has one party at most: money
/// between two parties passes through a loan's account.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub(super) kind: Kind,
    pub(super) debit: Account,
    pub(super) credit: Account,
    pub(super) money: Money,
    cause: Cause,
}

#[derive(Clone, Copy, Debug)]
enum Cause {
    Bid(BidId),
    /// The id of a deposit, repayment, trade, withdrawal, statement line or correction.
    Source(Uuid),
    /// A repayment or trade, for a transfer that does not pass through its loan's account.
    OfLoan(ListingId, Uuid),
    /// The accounts say it all.
    None,
}

use Cause::{Bid, OfLoan, Source};

/// Deposits and withdrawals.
impl Transfer {
    pub fn deposit(party: PartyId, money: Money, deposit: Uuid) -> Self {
        Self::new(Kind::Deposit, Bank, Available(party), money, Source(deposit))
    }

    pub fn withdrawal(party: PartyId, money: Money, withdrawal: Uuid) -> Self {
        Self::new(Kind::Withdrawal, Available(party), Payouts, money, Source(withdrawal))
    }

    pub fn withdrawal_paid(money: Money, withdrawal: Uuid) -> Self {
        Self::new(Kind::WithdrawalPaid, Payouts, Bank, money, Source(withdrawal))
    }

    /// A paid mark is undone, or the bank has returned the payment.
    pub fn withdrawal_unpaid(money: Money, withdrawal: Uuid) -> Self {
        Self::new(Kind::WithdrawalUnpaid, Bank, Payouts, money, Source(withdrawal))
    }

    pub fn withdrawal_failed(party: PartyId, money: Money, withdrawal: Uuid) -> Self {
        Self::new(Kind::WithdrawalFailed, Payouts, Available(party), money, Source(withdrawal))
    }
}

/// Bids.
impl Transfer {
    pub fn hold(investor: PartyId, money: Money, bid: BidId) -> Self {
        Self::new(Kind::Hold, Available(investor), Held(investor), money, Bid(bid))
    }

    pub fn release(investor: PartyId, money: Money, bid: BidId) -> Self {
        Self::new(Kind::Release, Held(investor), Available(investor), money, Bid(bid))
    }

    pub fn investment(investor: PartyId, money: Money, bid: BidId) -> Self {
        Self::new(Kind::Investment, Held(investor), Loan(bid.listing), money, Bid(bid))
    }
}

/// Loans.
impl Transfer {
    pub fn payout(loan: ListingId, borrower: PartyId, money: Money) -> Self {
        Self::new(Kind::Payout, Loan(loan), Available(borrower), money, Cause::None)
    }

    pub fn origination_fee(loan: ListingId, money: Money) -> Self {
        Self::new(Kind::OriginationFee, Loan(loan), Fees, money, Cause::None)
    }

    pub fn repayment(loan: ListingId, borrower: PartyId, money: Money, repayment: Uuid) -> Self {
        Self::new(Kind::Repayment, Available(borrower), Loan(loan), money, Source(repayment))
    }

    pub fn principal(loan: ListingId, investor: PartyId, money: Money, repayment: Uuid) -> Self {
        Self::new(Kind::Principal, Loan(loan), Available(investor), money, Source(repayment))
    }

    pub fn interest(loan: ListingId, investor: PartyId, money: Money, repayment: Uuid) -> Self {
        Self::new(Kind::Interest, Loan(loan), Available(investor), money, Source(repayment))
    }

    pub fn servicing_fee(loan: ListingId, money: Money, repayment: Uuid) -> Self {
        Self::new(Kind::ServicingFee, Loan(loan), Fees, money, Source(repayment))
    }

    pub fn late_fee(loan: ListingId, money: Money, repayment: Uuid) -> Self {
        Self::new(Kind::LateFee, Loan(loan), Fees, money, Source(repayment))
    }

    pub fn withholding_tax(
        loan: ListingId,
        investor: PartyId,
        money: Money,
        repayment: Uuid,
    ) -> Self {
        Self::new(Kind::WithholdingTax, Available(investor), Tax, money, OfLoan(loan, repayment))
    }

    pub fn withholding_tax_reversal(
        loan: ListingId,
        investor: PartyId,
        money: Money,
        repayment: Uuid,
    ) -> Self {
        let cause = OfLoan(loan, repayment);
        Self::new(Kind::WithholdingTaxReversal, Tax, Available(investor), money, cause)
    }

    /// The platform gives back the servicing fee and the late fees of a reversed repayment.
    pub fn fee_reversal(loan: ListingId, money: Money, repayment: Uuid) -> Self {
        Self::new(Kind::RepaymentReversal, Fees, Loan(loan), money, Source(repayment))
    }

    pub fn repayment_reversal(
        loan: ListingId,
        borrower: PartyId,
        money: Money,
        repayment: Uuid,
    ) -> Self {
        Self::new(
            Kind::RepaymentReversal,
            Loan(loan),
            Available(borrower),
            money,
            Source(repayment),
        )
    }
}

/// Trades. The price passes through the loan's account.
impl Transfer {
    pub fn purchase(loan: ListingId, buyer: PartyId, price: Money, trade: Uuid) -> Self {
        Self::new(Kind::Purchase, Available(buyer), Loan(loan), price, Source(trade))
    }

    pub fn sale(loan: ListingId, seller: PartyId, price: Money, trade: Uuid) -> Self {
        Self::new(Kind::Sale, Loan(loan), Available(seller), price, Source(trade))
    }

    pub fn seller_fee(loan: ListingId, seller: PartyId, money: Money, trade: Uuid) -> Self {
        Self::new(Kind::SellerFee, Available(seller), Fees, money, OfLoan(loan, trade))
    }
}

/// Statement lines that are no party's. A negative amount goes the other way, to the bank.
impl Transfer {
    pub fn unmatched(money: Money, line: Uuid) -> Self {
        Self::new(Kind::Unmatched, Bank, Unmatched, money, Source(line)).turned_if_negative()
    }

    pub fn own_funds(money: Money, line: Uuid) -> Self {
        Self::new(Kind::OwnFunds, Bank, Fees, money, Source(line)).turned_if_negative()
    }

    pub fn tax_payment(money: Money, line: Uuid) -> Self {
        Self::new(Kind::TaxPayment, Bank, Tax, money, Source(line)).turned_if_negative()
    }
}

/// Corrections and debts.
impl Transfer {
    pub fn correction_credit(party: PartyId, money: Money, correction: Uuid) -> Self {
        Self::new(Kind::Correction, Fees, Available(party), money, Source(correction))
    }

    pub fn correction_charge(party: PartyId, money: Money, correction: Uuid) -> Self {
        Self::new(Kind::Correction, Available(party), Fees, money, Source(correction))
    }

    pub fn debt_write_off(party: PartyId, money: Money, correction: Uuid) -> Self {
        Self::new(Kind::Correction, Fees, Debt(party), money, Source(correction))
    }

    pub(super) fn debt_collected(party: PartyId, money: Money) -> Self {
        Self::new(Kind::DebtCollected, Available(party), Debt(party), money, Cause::None)
    }

    /// A negative amount goes the other way, from the wallet to the debt.
    pub(super) fn wallet_rebuilt(party: PartyId, money: Money) -> Self {
        Self::new(Kind::WalletRebuilt, Debt(party), Available(party), money, Cause::None)
            .turned_if_negative()
    }
}

/// An amount to take back from a wallet, though the party may have spent it. What the wallet lacks
/// becomes debt. See [`super::Posting::take_back`].
#[derive(Clone, Copy, Debug)]
pub struct TakeBack {
    pub(super) party: PartyId,
    /// As if the wallet had it all.
    pub(super) whole: Transfer,
}

impl TakeBack {
    pub fn deposit_reversal(party: PartyId, money: Money, deposit: Uuid) -> Self {
        Self::new(Kind::DepositReversal, party, Bank, money, deposit)
    }

    /// The return of a withdrawal is undone, so its money is on the way to the party's bank again.
    pub fn withdrawal_restored(party: PartyId, money: Money, withdrawal: Uuid) -> Self {
        Self::new(Kind::WithdrawalRestored, party, Payouts, money, withdrawal)
    }

    /// An investor gives back their principal of a reversed repayment.
    pub fn principal_reversal(
        loan: ListingId,
        investor: PartyId,
        money: Money,
        repayment: Uuid,
    ) -> Self {
        Self::new(Kind::RepaymentReversal, investor, Loan(loan), money, repayment)
    }

    /// It has a kind of its own, so that a year's interest can be added up from a statement.
    pub fn interest_reversal(
        loan: ListingId,
        investor: PartyId,
        money: Money,
        repayment: Uuid,
    ) -> Self {
        Self::new(Kind::InterestReversal, investor, Loan(loan), money, repayment)
    }

    pub fn wallet(&self) -> WalletKey {
        (self.party, self.whole.money.currency)
    }

    fn new(kind: Kind, party: PartyId, credit: Account, money: Money, source: Uuid) -> Self {
        Self { party, whole: Transfer::new(kind, Available(party), credit, money, Source(source)) }
    }

    /// The transfer out of the wallet, and the one that makes a debt of the rest.
    pub(super) fn split(self, available: Minor) -> [Transfer; 2] {
        let Money { currency, minor: whole } = self.whole.money;
        let from_wallet = whole.min(available);
        let rest = currency.money(whole - from_wallet);
        [
            Transfer { money: currency.money(from_wallet), ..self.whole },
            Transfer { money: rest, debit: Debt(self.party), ..self.whole },
        ]
    }
}

impl Transfer {
    fn new(kind: Kind, debit: Account, credit: Account, money: Money, cause: Cause) -> Self {
        Self { kind, debit, credit, money, cause }
    }

    fn turned_if_negative(self) -> Self {
        if self.money.minor >= 0 {
            return self;
        }
        let money = self.money.currency.money(-self.money.minor);
        Self { debit: self.credit, credit: self.debit, money, ..self }
    }

    /// The wallet that it moves, if any.
    pub fn wallet(&self) -> Option<WalletKey> {
        Some((self.party()?, self.money.currency))
    }

    pub(super) fn party(&self) -> Option<PartyId> {
        self.debit.party().or(self.credit.party())
    }

    pub(super) fn listing(&self) -> Option<ListingId> {
        match self.cause {
            Bid(bid) => Some(bid.listing),
            OfLoan(loan, _) => Some(loan),
            Source(_) | Cause::None => self.debit.listing().or(self.credit.listing()),
        }
    }

    pub(super) fn bid(&self) -> Option<BidId> {
        if let Bid(bid) = self.cause { Some(bid) } else { None }
    }

    pub(super) fn source(&self) -> Option<Uuid> {
        if let Source(source) | OfLoan(_, source) = self.cause { Some(source) } else { None }
    }

    /// What it credits to `account`, less what it debits.
    pub(super) fn change_to(&self, account: Account) -> Minor {
        (i64::from(self.credit == account) - i64::from(self.debit == account)) * self.money.minor
    }
}
