//! Whether all client money is at the bank, and how much of the balance is the platform's own.

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use crate::money::Currency;

/// What the platform holds and what it owes in one currency, in major units.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ClientMoney {
    pub currency: Currency,
    /// As the imported statements give it.
    pub bank_balance: String,
    /// Deposits and returned withdrawals that were entered by hand, and are on no statement yet.
    pub deposits_in_transit: String,
    /// The two above together.
    pub held: String,
    /// Available and held, of all parties.
    pub wallets: String,
    /// Withdrawals and reversed deposits that no statement has shown leaving yet.
    pub payouts_in_transit: String,
    /// Unmatched statement lines: money in, less money out.
    pub unmatched: String,
    /// Not yet swept.
    pub fees: String,
    /// Withheld and not yet paid over. Below zero, more was paid over. Null in runs of version 0.1.0.
    #[schema(required)]
    pub tax: Option<String>,
    /// What parties owe.
    pub debts: String,
    /// Wallets, payouts in transit, unmatched lines, fees and tax, less debts.
    pub owed: String,
    /// `held` less `owed`. Anything but zero is a `client_money` break.
    pub difference: String,
    /// Unmatched money in. This figure and the next two are null in runs of version 0.1.0.
    #[schema(required)]
    pub unmatched_receipts: Option<String>,
    /// Wallets, payouts in transit, unmatched receipts, and `tax` if it is above zero.
    #[schema(required)]
    pub due_to_clients: Option<String>,
    /// `held` less `due_to_clients`. Below zero, it is a `shortfall` break.
    #[schema(required)]
    pub surplus: Option<String>,
}

/// An operator, a name and a figure.
pub type EquationLine<'a> = (&'static str, &'static str, &'a str);

impl ClientMoney {
    /// Whether the books agree with the bank.
    pub fn equation(&self) -> Vec<EquationLine<'_>> {
        let mut lines: Vec<EquationLine> = vec![
            (" ", "bank balance", &self.bank_balance),
            ("+", "deposits in transit", &self.deposits_in_transit),
            ("=", "held", &self.held),
            (" ", "wallets", &self.wallets),
            ("+", "payouts in transit", &self.payouts_in_transit),
            ("+", "unmatched lines", &self.unmatched),
            ("+", "fees not yet swept", &self.fees),
        ];
        lines.extend(self.tax.as_deref().map(|tax| ("+", "tax withheld", tax)));
        lines.extend([
            ("-", "what parties owe", self.debts.as_str()),
            ("=", "owed", &self.owed),
            (" ", "difference", &self.difference),
        ]);
        lines
    }

    /// Whether all client money is there.
    pub fn surplus_equation(&self) -> Option<Vec<EquationLine<'_>>> {
        let mut lines: Vec<EquationLine> = vec![
            (" ", "held", &self.held),
            ("-", "wallets", &self.wallets),
            ("-", "payouts in transit", &self.payouts_in_transit),
            ("-", "unmatched receipts", self.unmatched_receipts.as_ref()?),
        ];
        let to_pay_over = self.tax.as_deref().filter(|tax| !tax.starts_with('-'));
        lines.extend(to_pay_over.map(|tax| ("-", "tax to pay over", tax)));
        lines.push(("=", "surplus", self.surplus.as_ref()?));
        Some(lines)
    }

    pub fn has_shortfall(&self) -> bool {
        self.surplus.as_ref().is_some_and(|surplus| surplus.starts_with('-'))
    }
}

pub(super) async fn by_currency(db: &mut PgConnection) -> sqlx::Result<Vec<ClientMoney>> {
    sqlx::query_as!(
        ClientMoney,
        r#"SELECT currency AS "currency!: Currency", bank_balance::text AS "bank_balance!",
               deposits_in_transit::text AS "deposits_in_transit!", held::text AS "held!", wallets::text AS "wallets!",
               payouts_in_transit::text AS "payouts_in_transit!", unmatched::text AS "unmatched!", fees::text AS "fees!",
               debts::text AS "debts!", owed::text AS "owed!", difference::text AS "difference!",
               unmatched_receipts::text AS "unmatched_receipts?", due_to_clients::text AS "due_to_clients?",
               surplus::text AS "surplus?", tax::text AS "tax?"
           FROM finance.client_money ORDER BY currency"#
    )
    .fetch_all(db)
    .await
}

/// What the platform can spend without touching client money, in major units. In books without
/// breaks this is the `surplus`, but it is added up without reading every wallet and deposit.
pub(super) async fn own_money(db: &mut PgConnection, currency: Currency) -> sqlx::Result<Decimal> {
    sqlx::query_file_scalar!("src/finance/own_money.sql", currency as _).fetch_one(db).await
}
