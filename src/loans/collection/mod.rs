//! The worker that collects what is due from borrowers' wallets, and then records the events that
//! the passing of days has brought.

mod funds;

use chrono::NaiveDate;
use sqlx::{PgConnection, PgExecutor};
use tokio::time::{Instant, sleep};

use self::funds::Funds;
use super::{
    apply::apply,
    loan::{self, Loan, Origin, PaidBy, RepaymentKind},
    rules::{Reduce, RepaymentId, Request},
};
use crate::{
    ids::ListingId,
    infra::{Context, postgres::column},
    ledger::WalletKey,
    listings::Collection,
    money::Minor,
    web::Problem,
};

const LOANS_AT_ONCE: i64 = 100;
/// A transaction takes loans until they have this many investors, whose bids wait for it. The
/// settler puts bids off once it has waited 100 ms, so a transaction must be well under that.
const INVESTORS_AT_ONCE: i32 = 1_000;
/// After a transaction, bids have the wallets to themselves for this share of the time that it took.
const PAUSE_PERCENT: u32 = 50;

/// Does all that is due today. Collection comes first, so an instalment that the wallet could pay
/// on its day is never announced as missed, however late this runs.
pub async fn run(context: Context) -> Result<(), Problem> {
    let today = context.today();
    let collected = collect_all(&context, today).await;
    collected.and(review_all(&context, today).await)
}

/// The next day on which [`run`] has work, apart from money that reaches a wallet.
pub async fn next_day(db: impl PgExecutor<'_>) -> sqlx::Result<Option<NaiveDate>> {
    sqlx::query_scalar!("SELECT min(next_review_on) FROM loans").fetch_one(db).await
}

/// Goes through the unpaid instalments by date, so a wallet pays its oldest arrears first.
async fn collect_all(context: &Context, today: NaiveDate) -> Result<(), Problem> {
    let (mut after, mut outcome) = ((NaiveDate::default(), ListingId::from_number(0)), Ok(()));
    loop {
        let (due_on, batch) = next_batch(context, after, today).await?;
        let Some(&last) = batch.last() else { return outcome };
        after = (due_on, last);
        let began = Instant::now();
        if collect(context, &batch, due_on, today).await.is_err() {
            // A borrower may have spent the money just now. One loan must not hold up the others.
            for id in batch {
                outcome = outcome.and(collect(context, &[id], due_on, today).await);
            }
        }
        sleep(began.elapsed() * PAUSE_PERCENT / 100).await;
    }
}

/// Loans whose oldest unpaid instalment has one date, and whose borrowers have money.
async fn next_batch(
    context: &Context,
    after: (NaiveDate, ListingId),
    today: NaiveDate,
) -> sqlx::Result<(NaiveDate, Vec<ListingId>)> {
    // The subqueries keep each of these a lookup by key.
    let rows = sqlx::query!(
        r#"SELECT listing_id, next_due_on AS "due_on!", investors FROM loans l
           WHERE collection = 'automatic' AND next_due_on <= $1 AND (next_due_on, listing_id) > ($2, $3)
               AND (SELECT available > 0 FROM wallets WHERE party_id = l.borrower_id AND currency = l.currency)
               AND next_due_on = (
                   SELECT min(next_due_on) FROM loans
                   WHERE borrower_id = l.borrower_id AND currency = l.currency AND collection = 'automatic'
               )
           ORDER BY next_due_on, listing_id LIMIT $4"#,
        today,
        after.0,
        after.1 as _,
        LOANS_AT_ONCE
    )
    .fetch_all(&context.db)
    .await?;
    let due_on = rows.first().map_or(today, |first| first.due_on);
    let mut investors = 0;
    let batch = rows.iter().take_while(|row| {
        let has_room = investors == 0 || investors + row.investors <= INVESTORS_AT_ONCE;
        investors += row.investors;
        has_room && row.due_on == due_on
    });
    Ok((due_on, batch.map(|row| row.listing_id).collect()))
}

/// Collects the instalment of `due_on` from each loan that still owes it, in one transaction.
async fn collect(
    context: &Context,
    ids: &[ListingId],
    due_on: NaiveDate,
    today: NaiveDate,
) -> Result<(), Problem> {
    let is_owed = |loan: &Loan| {
        loan.collection == Collection::Automatic && loan.state.next_due_on() == Some(due_on)
    };
    let mut tx = context.db.begin().await?;
    let mut loans = loan::lock(&mut tx, ids).await?;
    loans.retain(is_owed);
    let mut funds = Funds::read(&mut tx, column(&loans, Loan::wallet), due_on, today).await?;
    for loan in &mut loans {
        while let Some(since) = funds.oldest(loan.wallet()).filter(|_| is_owed(loan)) {
            let day = since.max(loan.state.day);
            let wanted = loan.state.on(day).next_payment().unwrap_or(0);
            let amount = funds.take(loan.wallet(), day, wanted);
            let id = RepaymentId::random();
            let request =
                Request::Repay { id, amount, reduce: Reduce::Next, value_date: Some(day) };
            loan.decide(
                request,
                Origin::payment(RepaymentKind::Repayment, PaidBy::Collection),
                today,
            )?;
        }
    }
    loans.retain(|loan| !loan.changes.is_empty());
    if !loans.is_empty() {
        apply(&mut tx, &loans, None, context.clock.now()).await?;
    }
    Ok(tx.commit().await?)
}

async fn review_all(context: &Context, today: NaiveDate) -> Result<(), Problem> {
    let mut after = (NaiveDate::default(), ListingId::from_number(0));
    loop {
        let rows = sqlx::query!(
            r#"SELECT listing_id, next_review_on AS "day!" FROM loans
               WHERE next_review_on <= $1 AND (next_review_on, listing_id) > ($2, $3)
               ORDER BY next_review_on, listing_id LIMIT $4"#,
            today,
            after.0,
            after.1 as _,
            LOANS_AT_ONCE
        )
        .fetch_all(&context.db)
        .await?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = (last.day, last.listing_id);
        let mut tx = context.db.begin().await?;
        let loans = loan::lock(&mut tx, &column(&rows, |row| row.listing_id)).await?;
        apply(&mut tx, &loans, Some(today), context.clock.now()).await?;
        tx.commit().await?;
    }
}

/// What a borrower must leave in a wallet: all arrears, and what is to be collected today.
pub async fn reserved(
    db: &mut PgConnection,
    (party, currency): WalletKey,
    today: NaiveDate,
) -> sqlx::Result<Minor> {
    let ids = sqlx::query_scalar!(
        "SELECT listing_id FROM loans WHERE borrower_id = $1 AND currency = $2 AND next_due_on <= $3",
        party as _,
        currency as _,
        today
    )
    .fetch_all(&mut *db)
    .await?;
    if ids.is_empty() {
        return Ok(0);
    }
    let reserved = loan::load(db, &ids).await?.into_iter().map(|loan| match loan.collection {
        Collection::Automatic => loan.state.on(today).amount_due(),
        Collection::Manual => loan.state.on(today).arrears(),
    });
    Ok(reserved.fold(0, Minor::saturating_add))
}
