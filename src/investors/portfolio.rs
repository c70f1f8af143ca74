//! An investor's part in loans that have been paid out.

use chrono::{Datelike, NaiveDate};
use itertools::Itertools;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::xirr::xirr;
use crate::{
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::Context,
    listings::{Grade, Status},
    loans::{
        portfolios::{self, Owed, Sums, Tally},
        rules::{self, Standing},
    },
    money::{Currency, Minor, Money},
    web::{Cursor, Limit, Page, Problem},
};

/// `invested` is always `principal_received`, `principal_outstanding` and `losses` together.
#[derive(Serialize, ToSchema)]
pub struct Returns {
    /// Principal that was lent or bought, less what was sold.
    pub invested: Money,
    pub principal_received: Money,
    pub principal_outstanding: Money,
    /// After the servicing fee, and before tax.
    pub interest_received: Money,
    /// Principal that was written off and has not been recovered.
    pub losses: Money,
}

#[derive(Serialize, ToSchema)]
pub struct Portfolio {
    pub currency: Currency,
    pub loans: i64,
    #[serde(flatten)]
    pub returns: Returns,
    /// Percent: the XIRR of what was lent, traded and received, after fees and losses and before tax, as
    /// if the outstanding principal came back today. Null where no rate fits, as on the first day.
    #[schema(value_type = Option<String>, required, examples("7.25"))]
    pub net_annual_return: Option<Decimal>,
    /// Payments that should have come by yesterday, without late interest.
    pub arrears: Money,
    /// The principal outstanding on loans that are past due.
    pub principal_at_risk: Money,
    /// What falls due from today on, if every borrower keeps to the schedule.
    pub expected_payments: Vec<ExpectedPayment>,
}

#[derive(Serialize, ToSchema)]
pub struct ExpectedPayment {
    #[schema(examples("2030-01"))]
    pub month: String,
    pub payment: Money,
    pub principal: Money,
    /// After the servicing fee.
    pub interest: Money,
}

/// An investor's position in one loan, from all their bids and trades.
#[derive(Serialize, ToSchema)]
pub struct Investment {
    pub listing_id: ListingId,
    pub title: String,
    pub status: Status,
    pub standing: Standing,
    pub grade: Option<Grade>,
    /// Percent. The listing's, unless a reschedule has changed it.
    #[schema(value_type = String, examples("8.5"))]
    pub annual_rate: Decimal,
    pub currency: Currency,
    #[serde(flatten)]
    pub returns: Returns,
    /// `interest_received` and `servicing_fees` together.
    pub gross_interest: Money,
    pub servicing_fees: Money,
    /// Out of `interest_received`.
    pub tax_withheld: Money,
    pub principal_bought: Money,
    pub principal_sold: Money,
    /// Whether the position can be offered for sale, unless the loan has defaulted or ended.
    pub tradable: bool,
    pub paid_out_at: DateTime,
    /// Of the oldest instalment that is not paid in full.
    pub next_due_on: Option<NaiveDate>,
    pub days_past_due: i32,
}

impl Returns {
    fn of(sums: Sums, currency: Currency) -> Self {
        let money = |minor| currency.money(minor);
        Self {
            invested: money(sums.invested),
            principal_received: money(sums.principal_received),
            principal_outstanding: money(sums.outstanding()),
            interest_received: money(sums.interest_received),
            losses: money(sums.losses),
        }
    }
}

/// One for each currency that the investor has lent in, by currency code.
pub async fn of_investor(context: &Context, investor: PartyId) -> sqlx::Result<Vec<Portfolio>> {
    // One snapshot, or principal that is repaid meanwhile would count twice in the return.
    let mut tx = context.db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    let tallies = portfolios::of_investor(&mut tx, investor).await?;
    let mut cash_flows = portfolios::cash_flows(&mut tx, investor).await?;
    tx.commit().await?;
    let today = context.today();
    let portfolios = tallies.iter().map(|(currency, tally)| {
        Portfolio::on(today, *currency, tally, cash_flows.remove(currency).unwrap_or_default())
    });
    Ok(portfolios.collect())
}

impl Portfolio {
    fn on(
        today: NaiveDate,
        currency: Currency,
        tally: &Tally,
        mut cash_flows: Vec<(NaiveDate, Minor)>,
    ) -> Self {
        cash_flows.push((today, tally.sums.outstanding()));
        let total = |owed: Owed| currency.money(owed.principal.saturating_add(owed.interest));
        let overdue = sum(tally.owed.range(..today));
        let months = tally.owed.range(today..).chunk_by(|(day, _)| (day.year(), day.month()));
        let months = months.into_iter().map(|(month, days)| (month, sum(days)));
        let expected =
            months.filter(|(_, owed)| total(*owed).minor != 0).map(|((year, month), owed)| {
                ExpectedPayment {
                    month: format!("{year:04}-{month:02}"),
                    payment: total(owed),
                    principal: currency.money(owed.principal),
                    interest: currency.money(owed.interest),
                }
            });
        Self {
            currency,
            loans: tally.loans,
            returns: Returns::of(tally.sums, currency),
            net_annual_return: xirr(&cash_flows),
            arrears: total(overdue),
            principal_at_risk: currency.money(overdue.at_risk),
            expected_payments: expected.collect(),
        }
    }
}

fn sum<'a>(days: impl Iterator<Item = (&'a NaiveDate, &'a Owed)>) -> Owed {
    let mut sum = Owed::default();
    days.for_each(|(_, owed)| sum.add(*owed));
    sum
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct InvestmentFilter {
    pub listing_id: Option<ListingId>,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

/// From the latest payout back.
pub async fn investments(
    context: &Context,
    investor: PartyId,
    filter: InvestmentFilter,
) -> Result<Page<Investment>, Problem> {
    let before = Cursor::time_and_id::<ListingId>(&filter.cursor)?;
    let mut tx = context.db.begin().await?;
    portfolios::plan_anew(&mut tx).await?;
    let rows = sqlx::query!(
        r#"SELECT l.listing_id, title, status, grade, l.annual_rate, l.currency, l.paid_out_at, next_due_on,
               i.principal AS "invested!", principal_received AS "principal_received!",
               interest_received AS "interest_received!", servicing_fees AS "servicing_fees!",
               tax_withheld AS "tax_withheld!", tradable, coalesce(principal_bought, 0) AS "principal_bought!",
               coalesce(principal_sold, 0) AS "principal_sold!"
           FROM (
               SELECT * FROM investments
               WHERE investor_id = $1 AND ($2::timestamptz IS NULL OR (paid_out_at, listing_id) < ($2, $3))
                   AND ($5::bigint IS NULL OR listing_id = $5)
               ORDER BY paid_out_at DESC, listing_id DESC LIMIT $4
           ) i LEFT JOIN traded_positions USING (listing_id, investor_id)
           JOIN loans l USING (listing_id) JOIN listings ON id = listing_id
           ORDER BY i.paid_out_at DESC, l.listing_id DESC"#,
        investor as _,
        before.map(|(time, _)| time),
        before.map(|(_, id)| id) as _,
        filter.limit.to_fetch(),
        filter.listing_id as _
    )
    .fetch_all(&mut *tx)
    .await?;
    tx.commit().await?;
    let today = context.today();
    Ok(Page::of(rows, filter.limit, |row| (row.paid_out_at, row.listing_id)).map(|row| {
        let (currency, written_off) = (row.currency, row.status == Status::WrittenOff);
        let sums =
            Sums::of_loan(row.invested, row.principal_received, row.interest_received, written_off);
        let days_past_due = rules::days_past_due(row.next_due_on, today);
        Investment {
            listing_id: row.listing_id,
            title: row.title,
            status: row.status,
            standing: Standing::of(days_past_due, written_off),
            grade: row.grade,
            annual_rate: row.annual_rate,
            currency,
            returns: Returns::of(sums, currency),
            gross_interest: currency.money(row.interest_received + row.servicing_fees),
            servicing_fees: currency.money(row.servicing_fees),
            tax_withheld: currency.money(row.tax_withheld),
            principal_bought: currency.money(row.principal_bought),
            principal_sold: currency.money(row.principal_sold),
            tradable: row.tradable,
            paid_out_at: row.paid_out_at,
            next_due_on: row.next_due_on,
            days_past_due,
        }
    }))
}
