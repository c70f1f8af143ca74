//! Yields to maturity. They are stored, so that offers can be sorted by them, and a worker works
//! them out again each day and after each repayment.

use chrono::NaiveDate;
use rust_decimal::Decimal;
use sqlx::PgExecutor;

use crate::{
    ids::ListingId,
    infra::{Context, postgres::column},
    investors::xirr::xirr,
    listings,
    loans::TradedLoan,
    loans::rules::{Standing, State},
    money::Premium,
    schedule,
    web::{Problem, off_thread},
};

const LOANS_AT_ONCE: i64 = 100;

/// That of buying the whole loan today, so it does not depend on how much is bought. Nobody can say
/// when a late loan will pay, so it has none.
pub(super) fn to_maturity(state: &State, premium: Premium) -> Option<Decimal> {
    if state.standing() != Standing::Current {
        return None;
    }
    let price = state.price(state.principal_outstanding(), 0, premium.value(), 0).total;
    let mut flows = column(state.expected(), |each| {
        let interest = schedule::less_percent(each.owed.interest, state.terms.servicing_fee);
        (each.due_on, each.owed.principal + interest)
    });
    flows.push((state.day, -price));
    xirr(&flows)
}

pub async fn has_work(db: impl PgExecutor<'_>, today: NaiveDate) -> sqlx::Result<bool> {
    Ok(!outdated(db, today).await?.is_empty())
}

async fn outdated(db: impl PgExecutor<'_>, today: NaiveDate) -> sqlx::Result<Vec<ListingId>> {
    sqlx::query_scalar!(
        "SELECT listing_id FROM loans WHERE offers_priced_on < $1 ORDER BY offers_priced_on, listing_id LIMIT $2",
        today,
        LOANS_AT_ONCE
    )
    .fetch_all(db)
    .await
}

pub async fn update_all(context: &Context) -> Result<(), Problem> {
    let today = context.today();
    loop {
        let ids = outdated(&context.db, today).await?;
        if ids.is_empty() {
            return Ok(());
        }
        for id in ids {
            let context = context.clone();
            off_thread(async move { update(&context, id, today).await }).await?;
        }
    }
}

async fn update(context: &Context, id: ListingId, today: NaiveDate) -> Result<(), Problem> {
    let mut tx = context.db.begin().await?;
    let listing = listings::store::lock(&mut tx, id).await?;
    let claimed = sqlx::query_scalar!(
        r#"UPDATE loans SET offers_priced_on = (SELECT $2::date FROM offers WHERE listing_id = $1 AND status = 'open' LIMIT 1)
           WHERE listing_id = $1 AND offers_priced_on < $2
           RETURNING ARRAY(SELECT DISTINCT premium FROM offers WHERE listing_id = $1 AND status = 'open')
               AS "premiums!: Vec<Premium>""#,
        id as _,
        today
    );
    // Another worker may have been first.
    let Some(premiums) = claimed.fetch_optional(&mut *tx).await? else { return Ok(()) };
    let state = TradedLoan::of_listing(&mut tx, &listing, "offered", today).await?.state;
    // A changed row enters every index again, so the others are left alone.
    sqlx::query!(
        "UPDATE offers o SET yield_to_maturity = n.yield, matures_on = $4
         FROM unnest($2::numeric[], $3::numeric[]) AS n (premium, yield)
         WHERE listing_id = $1 AND status = 'open' AND o.premium = n.premium
             AND (yield_to_maturity, matures_on) IS DISTINCT FROM (n.yield, $4)",
        id as _,
        &premiums as _,
        column(&premiums, |premium| to_maturity(&state, *premium)) as _,
        state.matures_on().unwrap_or(today),
    )
    .execute(&mut *tx)
    .await?;
    Ok(tx.commit().await?)
}
