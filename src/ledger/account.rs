use crate::{
    ids::{ListingId, PartyId},
    money::Currency,
};

pub type WalletKey = (PartyId, Currency);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumDiscriminants)]
#[strum_discriminants(
    name(AccountKind),
    derive(sqlx::Type),
    sqlx(type_name = "account", rename_all = "snake_case")
)]
pub enum Account {
    /// The part of a party's wallet that it can spend.
    Available(PartyId),
    /// The part of a party's wallet that its accepted bids hold.
    Held(PartyId),
    /// What a party owes the platform.
    Debt(PartyId),
    /// A listing's clearing account, between its investors and its borrower.
    Loan(ListingId),
    /// The client money account at the bank.
    Bank,
    /// The platform's own money in that account, such as fees that it has not yet taken out.
    Fees,
    /// Tax that has been withheld from investors and not yet paid over.
    Tax,
    /// Withdrawals on their way to a party's bank.
    Payouts,
    /// Money on a bank statement that nobody has been credited or charged with.
    Unmatched,
}

impl Account {
    pub fn party(self) -> Option<PartyId> {
        match self {
            Self::Available(party) | Self::Held(party) | Self::Debt(party) => Some(party),
            Self::Loan(_)
            | Self::Bank
            | Self::Fees
            | Self::Tax
            | Self::Payouts
            | Self::Unmatched => None,
        }
    }

    pub fn listing(self) -> Option<ListingId> {
        if let Self::Loan(listing) = self { Some(listing) } else { None }
    }
}
