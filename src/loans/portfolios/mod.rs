//! An investor's loans, added up: for each request or, for a *large* investor, once and then kept.
//!
//! An investor who has had many repayments and trades is large, and has their cash flows and tax years kept.
//! One who is in many loans has their tallies kept too, which costs each repayment more.
//!
//! Whatever changes a loan moves the kept sums of its large investors in the same transaction.
//! Their locks come after the listing's and before the wallets'.

mod cash_flows;
mod store;
mod tally;
mod tax_years;

use std::{collections::BTreeMap, time::Duration};

pub use cash_flows::cash_flows;
use itertools::Itertools;
use sqlx::{Connection, PgConnection};
pub use store::{counted, investors_in_many_loans, kept, plan_anew};
pub use tally::{Holding, Key, Owed, Sums, Tally};
pub use tax_years::{TaxYear, tax_year};

use self::{cash_flows::CashFlowUpdate, tax_years::TaxYearUpdate};
use super::{
    loan::{Loan, RepaymentKind},
    position::{Position, Share},
    repayment_view::RepaymentView,
    rules::State,
    summary::Summary,
    trade::Trade,
};
use crate::{
    ids::PartyId,
    infra::{
        Context, Tasks,
        postgres::{LOCK_NOT_AVAILABLE, allow_long_transaction, has_state},
    },
    money::{Currency, Minor},
};

/// Fewer loans are added up in a few milliseconds, and their repayments need write no sums.
const MANY_LOANS: i64 = 1_000;
/// Reading an investor's share of one takes about 5 µs.
const MANY_REPAYMENTS: i64 = 3_000;
const LOOK_EVERY: Duration = Duration::from_secs(3_600);
const TRY_EVERY: Duration = Duration::from_millis(200);

pub type Tallies = BTreeMap<Key, Tally>;

/// One for each currency that the investor has lent in.
pub async fn of_investor(
    db: &mut PgConnection,
    investor: PartyId,
) -> sqlx::Result<BTreeMap<Currency, Tally>> {
    let mut tallies = kept(db, investor).await?;
    if tallies.is_empty() {
        let mut tx = db.begin().await?;
        tallies = counted(&mut tx, investor).await?;
        tx.commit().await?;
    }
    let mut by_currency = BTreeMap::<_, Tally>::new();
    for (key, tally) in tallies {
        by_currency.entry(key.currency).or_default().merge(tally);
    }
    Ok(by_currency)
}

/// How the changes of one transaction move the kept sums.
pub(super) struct SumsUpdate {
    /// Sorted.
    large: Vec<PartyId>,
    /// Those of them whose tallies are kept. Sorted.
    in_many_loans: Vec<PartyId>,
    changes: Tallies,
    history: HistoryUpdate,
}

/// The part of a [`SumsUpdate`] that is written in the same statement as the events.
#[derive(Default)]
pub(super) struct HistoryUpdate {
    pub cash_flows: CashFlowUpdate,
    pub tax_year: TaxYearUpdate,
}

impl SumsUpdate {
    /// Locks the sums of those `investors` who are large. Nobody becomes large until the
    /// transaction ends.
    pub async fn begin(tx: &mut PgConnection, investors: &[PartyId]) -> sqlx::Result<Self> {
        let found = store::lock_large(tx, investors).await?;
        let large = found.iter().map(|(investor, _)| *investor).collect();
        let in_many_loans =
            found.iter().filter_map(|&(investor, many)| many.then_some(investor)).collect();
        Ok(Self {
            large,
            in_many_loans,
            changes: Tallies::new(),
            history: HistoryUpdate::default(),
        })
    }

    pub fn count_payout(&mut self, loan: &Loan, positions: &[Position]) {
        for each in
            positions.iter().filter(|each| self.large.binary_search(&each.investor_id).is_ok())
        {
            let day = loan.state.terms.paid_out_on;
            self.history.cash_flows.add(each.investor_id, loan.currency, day, -each.principal);
        }
    }

    /// `sign` is 1 for a repayment, and -1 for its reversal.
    pub fn count_shares(
        &mut self,
        loan: &Loan,
        repayment: &RepaymentView,
        shares: &[Share],
        sign: Minor,
    ) {
        for share in shares.iter().filter(|each| self.large.binary_search(&each.investor).is_ok()) {
            let received = sign * (share.principal + share.interest);
            self.history.cash_flows.add(
                share.investor,
                loan.currency,
                repayment.value_date,
                received,
            );
            let year = self.history.tax_year.of(share.investor, loan.currency);
            year.gross_interest += sign * (share.interest + share.servicing_fee);
            year.servicing_fees += sign * share.servicing_fee;
            year.tax_withheld += sign * share.tax;
            if repayment.kind == RepaymentKind::Recovery {
                year.recoveries += sign * share.principal;
            } else if loan.stored.as_ref().is_some_and(|stored| stored.write_off.is_some()) {
                year.losses -= sign * share.principal;
            }
        }
    }

    pub fn count_write_off(&mut self, loan: &Loan, positions: &[Position]) {
        for each in
            positions.iter().filter(|each| self.large.binary_search(&each.investor_id).is_ok())
        {
            self.history.tax_year.of(each.investor_id, loan.currency).losses +=
                each.principal - each.principal_received;
        }
    }

    /// As the view `trade_sides` counts it.
    pub fn count_trade(&mut self, trade: &Trade) {
        let worth = if trade.after_write_off { 0 } else { trade.principal };
        let paid = trade.price.unwrap_or(worth);
        let premium = paid - trade.accrued_interest - worth;
        for (investor, sign, fee) in
            [(trade.seller_id, 1, trade.seller_fee), (trade.buyer_id, -1, 0)]
        {
            if self.large.binary_search(&investor).is_err() {
                continue;
            }
            self.history.cash_flows.add(
                investor,
                trade.currency,
                trade.value_date,
                sign * paid - fee,
            );
            let year = self.history.tax_year.of(investor, trade.currency);
            year.trading_gains += (sign * premium).max(0);
            year.trading_losses += (-sign * premium).max(0);
            year.seller_fees += fee;
            year.accrued_interest_sold += (sign * trade.accrued_interest).max(0);
            year.accrued_interest_bought += (-sign * trade.accrued_interest).max(0);
        }
    }

    /// Takes a loan out as it was.
    pub fn remove(&mut self, loan: &Loan, state: &State, positions: &[Position]) {
        self.count(loan, state, positions, Tally::remove);
    }

    /// Puts a loan in as it is now.
    pub fn add(&mut self, loan: &Loan, state: &State, positions: &[Position]) {
        self.count(loan, state, positions, Tally::add);
    }

    fn count(
        &mut self,
        loan: &Loan,
        state: &State,
        positions: &[Position],
        count: fn(&mut Tally, &Holding),
    ) {
        let summary = Summary::of(state);
        for position in positions
            .iter()
            .filter(|each| self.in_many_loans.binary_search(&each.investor_id).is_ok())
        {
            let holding = Holding {
                investor_id: position.investor_id,
                currency: loan.currency,
                sums: Sums::of_loan(
                    position.principal,
                    position.principal_received,
                    position.interest_received,
                    state.write_off.is_some(),
                ),
                stake: position.stake(),
                loan_principal: state.terms.schedule.principal,
                servicing_fee: state.terms.servicing_fee,
                paid_out_on: state.terms.paid_out_on,
                expected_on: &summary.expected_on,
                expected: &summary.expected,
                expected_interest: &summary.expected_interest,
            };
            count(self.changes.entry(holding.key()).or_default(), &holding);
        }
    }

    /// Saves the tallies, and returns the rest.
    pub async fn save(self, tx: &mut PgConnection) -> sqlx::Result<HistoryUpdate> {
        if self.changes.is_empty() {
            return Ok(self.history);
        }
        let mut tallies =
            store::kept_under(tx, &self.changes.keys().copied().collect_vec()).await?;
        for (key, change) in self.changes {
            tallies.entry(key).or_default().merge(change);
        }
        store::save(tx, &tallies).await?;
        Ok(self.history)
    }
}

/// A worker's part.
pub fn spawn(tasks: &Tasks, context: &Context) {
    tasks.every("keep large portfolios", LOOK_EVERY, context, |context| async move {
        keep_sums_from(&context, MANY_LOANS).await
    });
}

/// Begins to keep the sums of each investor who has at least so many loans, or many repayments.
pub async fn keep_sums_from(context: &Context, loans: i64) -> sqlx::Result<()> {
    keep_sums_from_either(context, loans, MANY_REPAYMENTS).await
}

pub async fn keep_sums_from_either(
    context: &Context,
    loans: i64,
    repayments: i64,
) -> sqlx::Result<()> {
    let mut search = context.db.begin().await?;
    allow_long_transaction(&mut search).await?;
    store::plan_anew(&mut search).await?;
    let investors = sqlx::query!(
        r#"SELECT investor_id AS "id!: PartyId", count(*) >= $1 AS "is_in_many_loans!"
           FROM investments LEFT JOIN (SELECT listing_id, count(*) AS repaid FROM repayments GROUP BY 1) r USING (listing_id)
           LEFT JOIN (SELECT investor_id, count(*) AS traded FROM trade_sides GROUP BY 1) t USING (investor_id)
           GROUP BY 1 HAVING count(*) >= $1 OR coalesce(sum(repaid), 0) + coalesce(max(traded), 0) >= $2::bigint
           EXCEPT SELECT investor_id, is_in_many_loans FROM large_investors"#,
        loans,
        repayments,
    )
    .fetch_all(&mut *search)
    .await?;
    search.commit().await?;

    for investor in investors {
        while let Err(error) = keep_sums_of(context, investor.id, investor.is_in_many_loans).await {
            if !has_state(&error, &[LOCK_NOT_AVAILABLE]) {
                return Err(error);
            }
            tokio::time::sleep(TRY_EVERY).await;
        }
    }
    Ok(())
}

async fn keep_sums_of(
    context: &Context,
    investor: PartyId,
    is_in_many_loans: bool,
) -> sqlx::Result<()> {
    let mut tx = context.db.begin().await?;
    if store::add_large_investor(&mut tx, investor, is_in_many_loans).await? {
        allow_long_transaction(&mut tx).await?;
        store::plan_anew(&mut tx).await?;
        if is_in_many_loans {
            let tallies = counted(&mut tx, investor).await?;
            store::save(&mut tx, &tallies).await?;
        }
        cash_flows::begin_keeping(&mut tx, investor).await?;
        tax_years::begin_keeping(&mut tx, investor).await?;
    }
    tx.commit().await
}
