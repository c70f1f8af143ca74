//! Writes a book that has no fault, many rows to a statement.

use foldhash::HashSet;
use itertools::Itertools;
use sqlx::{PgConnection, PgTransaction, types::Json};
use uuid::Uuid;

use super::{
    Progress,
    book::{Book, Existing},
    loan_rows::Loan,
    party_rows::Party,
};
use crate::{
    access::audit::{self, Actor},
    clock::{Calendar, Clock, DateTime},
    ids::PartyId,
    infra::{
        Context,
        postgres::{allow_long_transaction, column},
    },
    ledger,
    listings::Details,
    loans::imported,
    money::Money,
    wallets::deposits::{self, Deposit, DepositId, Origin},
    web::{Code, Problem},
};

const PARTIES_AT_ONCE: usize = 10_000;
const LOANS_AT_ONCE: usize = 200;
/// One investor's part of one payment is a share.
const SHARES_AT_ONCE: usize = 200_000;

pub async fn begin(context: &Context) -> Result<PgTransaction<'static>, Problem> {
    let mut tx = context.db.begin().await?;
    allow_long_transaction(&mut tx).await?;
    let is_alone = sqlx::query_scalar!(
        r#"SELECT pg_try_advisory_xact_lock('book_imports'::regclass::int, 0) AS "is_alone!""#
    );
    if !is_alone.fetch_one(&mut *tx).await? {
        return Err(Problem::new(
            Code::InvalidState,
            "Another import is running. Wait until it ends.",
        ));
    }
    Ok(tx)
}

pub async fn existing(tx: &mut PgConnection) -> sqlx::Result<Existing> {
    let parties = sqlx::query!(
        r#"SELECT external_id AS "external_id!", id FROM parties WHERE external_id IS NOT NULL"#
    )
    .map(|row| (row.external_id, row.id))
    .fetch_all(&mut *tx)
    .await?;
    let loans = sqlx::query_scalar!(
        r#"SELECT external_id AS "external_id!" FROM listing_details WHERE external_id IS NOT NULL"#
    )
    .fetch_all(tx)
    .await?;
    Ok(Existing { parties: parties.into_iter().collect(), loans: loans.into_iter().collect() })
}

pub async fn is_imported(tx: &mut PgConnection, digest: Uuid) -> sqlx::Result<bool> {
    let found = sqlx::query!("SELECT digest FROM book_imports WHERE digest = $1", digest);
    Ok(found.fetch_optional(tx).await?.is_some())
}

pub async fn write(
    tx: &mut PgConnection,
    book: &Book,
    clock: &Clock,
    progress: Progress<'_>,
) -> Result<(), Problem> {
    let (now, calendar) = (clock.now(), clock.calendar());
    // A plan that is made while a table is empty would scan it for each row once it is full.
    sqlx::query!("SET LOCAL enable_seqscan = off").execute(&mut *tx).await?;
    for (index, parties) in book.parties.chunks(PARTIES_AT_ONCE).enumerate() {
        progress("storing parties", index * PARTIES_AT_ONCE, book.parties.len());
        insert_parties(tx, parties, now).await?;
    }

    // In the order of their ids, the rows go to the end of each index.
    let loans = book.loans.iter().sorted_by_key(|loan| loan.history.id).collect_vec();
    let mut rest = &loans[..];
    while !rest.is_empty() {
        progress("storing loans", loans.len() - rest.len(), loans.len());
        let batch;
        (batch, rest) = rest.split_at(batch_size(rest));
        insert_listings(tx, batch, &calendar).await?;
        imported::store(tx, &column(batch, |loan| &loan.history), &calendar, now, book.today)
            .await?;
    }
    // Or the first requests after the commit would be planned for empty tables.
    sqlx::query!(
        "ANALYZE parties, listings, listing_details, loans, loan_entries, instalments, investments, repayments,
             repayment_shares, imported_loans"
    )
    .execute(&mut *tx)
    .await?;

    keep_from_erasure(tx, book).await?;

    // Last, so that the transfers' time is close to their commit.
    for (index, parties) in book.parties.chunks(PARTIES_AT_ONCE).enumerate() {
        progress("storing balances", index * PARTIES_AT_ONCE, book.parties.len());
        deposit_balances(tx, parties, clock.now()).await?;
    }
    sqlx::query!("INSERT INTO book_imports (digest, created_at) VALUES ($1, $2)", book.digest, now)
        .execute(&mut *tx)
        .await?;
    Ok(audit::record(tx, Actor::CommandLine, "book.import", book.digest, None, now).await?)
}

/// An erasure cannot see the loans until they commit, and no payment can pass an erased party's wallet.
async fn keep_from_erasure(tx: &mut PgConnection, book: &Book) -> Result<(), Problem> {
    let mut named = HashSet::<PartyId>::default();
    for loan in &book.loans {
        named.insert(loan.borrower);
        named.extend(loan.history.positions.iter().map(|position| position.0));
    }
    for new in &book.parties {
        named.remove(&new.id);
    }
    let existing: Vec<PartyId> = named.into_iter().collect();
    let parties = sqlx::query!(
        "SELECT id, erased_at FROM parties WHERE id = ANY($1) FOR KEY SHARE",
        existing as _
    );
    let parties = parties.fetch_all(tx).await?;
    let Some(erased) = parties.iter().find(|party| party.erased_at.is_some()) else {
        return Ok(());
    };
    let detail = format!(
        "The files name {}, which was erased during the import. Nothing is imported.",
        erased.id
    );
    Err(Problem::new(Code::PartyErased, detail))
}

/// At least one.
fn batch_size(loans: &[&Loan]) -> usize {
    let mut shares = 0;
    let fitting = loans.iter().take(LOANS_AT_ONCE).take_while(|loan| {
        shares += loan.history.positions.len() * (loan.history.payments.len() + 1);
        shares <= SHARES_AT_ONCE
    });
    fitting.count().max(1)
}

async fn insert_parties(
    tx: &mut PgConnection,
    parties: &[Party],
    now: DateTime,
) -> sqlx::Result<()> {
    sqlx::query!(
        "INSERT INTO parties (created_at, id, external_id, name, kind, country, verified_until, metadata,
             withholding_rate)
         SELECT $1, * FROM unnest($2::bigint[], $3::text[], $4::text[], $5::party_kind[], $6::text[],
             $7::timestamptz[], $8::jsonb[], $9::numeric[])",
        now,
        column(parties, |party| party.id) as _,
        column(parties, |party| party.external_id.as_str()) as _,
        column(parties, |party| party.profile.name.as_str()) as _,
        column(parties, |party| party.profile.kind) as _,
        column(parties, |party| party.profile.country.clone()) as _,
        column(parties, |party| party.profile.verified_until) as _,
        column(parties, |party| Json(party.profile.metadata.clone().unwrap_or_default())) as _,
        &column(parties, |party| party.profile.withholding_rate.unwrap_or_default().value()),
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Each listing was made, filled and closed at the start of the day of its payout.
async fn insert_listings(
    tx: &mut PgConnection,
    loans: &[&Loan],
    calendar: &Calendar,
) -> sqlx::Result<()> {
    let terms = column(loans, |loan| loan.history.terms);
    sqlx::query!(
        "INSERT INTO listings (id, borrower_id, title, status, currency, grade, collection, origination_fee, amount,
             annual_rate, term_months, repayment, rounding, servicing_fee, late_rate, late_fee, grace_days, tradable,
             seller_fee, min_premium, max_premium, created_at,
             approved_at, opens_at, closes_at, closed_at, raised, min_funding, min_bid, bid_step, one_bid_per_investor,
             reflection_seconds)
         SELECT n.*, at, at, at, at, amount, amount, 1, 1, false, 0
         FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::listing_status[], $5::text[], $6::text[],
             $7::collection[], $8::numeric[], $9::bigint[], $10::numeric[], $11::int[], $12::repayment[], $13::rounding[],
             $14::numeric[], $15::numeric[], $16::bigint[], $17::int[], $18::bool[], $19::numeric[], $20::numeric[],
             $21::numeric[], $22::timestamptz[]
         ) AS n (id, borrower_id, title, status, currency, grade, collection, origination_fee, amount,
             annual_rate, term_months, repayment, rounding, servicing_fee, late_rate, late_fee, grace_days, tradable,
             seller_fee, min_premium, max_premium, at)",
        column(loans, |loan| loan.history.id) as _,
        column(loans, |loan| loan.borrower) as _,
        column(loans, |loan| loan.title.as_str()) as _,
        column(loans, |loan| loan.status) as _,
        column(loans, |loan| loan.history.currency) as _,
        column(loans, |loan| loan.grade.clone()) as _,
        column(loans, |loan| loan.collection.unwrap_or_default()) as _,
        &column(loans, |loan| loan.history.origination_fee.value()),
        &column(&terms, |terms| terms.schedule.principal),
        &column(&terms, |terms| terms.schedule.annual_rate),
        &column(&terms, |terms| terms.schedule.months as i32),
        column(&terms, |terms| terms.schedule.repayment) as _,
        column(&terms, |terms| terms.schedule.rounding) as _,
        &column(&terms, |terms| terms.servicing_fee),
        &column(&terms, |terms| terms.late_rate),
        &column(&terms, |terms| terms.late_fee),
        &column(&terms, |terms| terms.grace_days),
        &column(loans, |loan| loan.market.tradable),
        &column(loans, |loan| loan.market.seller_fee.value()),
        &column(loans, |loan| loan.market.min_premium.value()),
        &column(loans, |loan| loan.market.max_premium.value()),
        &column(&terms, |terms| calendar.start_of(terms.paid_out_on)),
    )
    .execute(&mut *tx)
    .await?;
    let details = column(loans, |loan| (loan.history.id, loan.title.as_str(), &loan.details));
    Details::save_all(tx, &details).await
}

async fn deposit_balances(
    tx: &mut PgConnection,
    parties: &[Party],
    now: DateTime,
) -> Result<(), Problem> {
    let deposit = |party: &Party, amount: Money| {
        let id = DepositId::random();
        Deposit {
            id,
            party_id: party.id,
            amount,
            currency: amount.currency,
            reference: format!("Opening balance {id}"),
            created_at: now,
            booked_on: None,
        }
    };
    let new = parties.iter().flat_map(|party| {
        let balances = party.balances.iter().filter(|balance| balance.minor > 0);
        balances.map(move |balance| deposit(party, *balance))
    });
    let new = new.collect_vec();
    if !new.is_empty() {
        deposits::insert(tx, &new, Origin::Opening).await?;
        ledger::post(tx, &column(&new, Deposit::transfer), now).await?;
        let entries = column(&new, Deposit::audit_entry);
        audit::record_entries(tx, Actor::CommandLine, "deposit.import", &entries, now).await?;
    }
    Ok(())
}
