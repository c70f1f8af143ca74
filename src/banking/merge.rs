//! Mends books that hold one bank account under two names, so that its lines count once.

use std::cmp::Reverse;

use foldhash::HashMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use utoipa::ToSchema;

use super::{
    accounts::{self, AccountId, BankAccount},
    booking::Booking,
    duplicates::{self, Pairing, SAME_PAYMENT},
    lines::{self, LineId, LineStatus, StatementLine},
    lock, opening_balance, unassign,
};
use crate::{
    access::audit::{self, Actor},
    infra::{Context, postgres::column},
    text::Reason,
    web::Problem,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = BankAccountMergeRequest)]
pub struct MergeRequest {
    /// The account that stays.
    pub into: AccountId,
    #[schema(inline)]
    pub reason: Reason,
    /// Only list the doubled lines.
    pub dry_run: Option<bool>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = BankAccountMerge)]
pub struct Merge {
    /// Nothing was written.
    pub dry_run: bool,
    /// The account that stays. The other's spellings are now its aliases.
    pub account: BankAccount,
    /// The second copies, as they were before they were undone and deleted.
    pub doubled_lines: Vec<StatementLine>,
}

pub async fn merge(
    context: &Context,
    actor: Actor<'_>,
    from: AccountId,
    MergeRequest { into, reason, dry_run }: MergeRequest,
) -> Result<Merge, Problem> {
    let mut tx = lock::exclusive(context).await?;
    let (source, mut account) =
        (accounts::get(&mut *tx, from).await?, accounts::get(&mut *tx, into).await?);
    if from == into || source.currency != account.currency {
        return Err(Problem::invalid("into", "must be another account in the same currency"));
    }
    let mut spellings =
        account.spellings().chain(source.spellings()).cloned().collect_vec().into_iter();
    (account.number, account.aliases) = (spellings.next(), spellings.collect());
    let doubled_lines = doubled_lines(&mut tx, from, into).await?;
    if dry_run == Some(true) {
        return Ok(Merge { dry_run: true, account, doubled_lines });
    }

    let now = context.clock.now();
    let mut booking = Booking::new(now);
    // A line that takes a payment back must be undone before the line of that payment.
    for line in doubled_lines.iter().sorted_by_key(|line| !line.takes_a_payment_back()) {
        unassign::undo(&mut tx, context, actor, line, &reason, &mut booking, now).await?;
    }
    let ids = column(&doubled_lines, |line| line.id);
    sqlx::query!("DELETE FROM statement_lines WHERE id = ANY($1)", ids as _)
        .execute(&mut *tx)
        .await?;
    move_statements(&mut tx, from, into).await?;
    accounts::delete_if_unused(&mut tx, from, true).await?;
    accounts::save(&mut tx, &account, true).await?;
    opening_balance::update(&mut tx, into, account.currency, &mut booking).await?;

    let entries = column(&doubled_lines, |line| line.audit_entry().reason(&reason));
    audit::record_entries(&mut tx, actor, "statement_line.delete", &entries, now).await?;
    let subject = format!("{from} into {into}");
    audit::record(&mut tx, actor, "bank_account.merge", subject, Some(&reason), now).await?;
    booking.write(&mut tx, actor, Some(&reason)).await?;
    tx.commit().await?;
    Ok(Merge { dry_run: false, account, doubled_lines })
}

/// Of each line that both accounts have, the copy to delete. Also one account's opening balance.
async fn doubled_lines(
    tx: &mut PgConnection,
    from: AccountId,
    into: AccountId,
) -> sqlx::Result<Vec<StatementLine>> {
    let pairs = pairs(tx, from, into).await?;
    let mut doubled = doubled_opening(tx, from, into).await?;
    let both = lines::find_all(tx, pairs.as_flattened()).await?;
    let worths: HashMap<_, _> = both.iter().map(|line| (line.id, worth(line))).collect();
    doubled.extend(
        pairs.into_iter().filter_map(|pair| pair.into_iter().min_by_key(|id| worths.get(id))),
    );
    lines::find_all(tx, &doubled).await
}

/// Of two copies, the one that says least about the payment goes, and of equal ones that of `from`.
fn worth(line: &StatementLine) -> u8 {
    match line.status {
        LineStatus::Void => 0,
        LineStatus::Unmatched => 1,
        LineStatus::OwnFunds | LineStatus::Tax => 2,
        LineStatus::Matched if line.credited => 3,
        LineStatus::Matched => 4,
    }
}

/// If both accounts state balances, the opening balance of the one that begins later is money that
/// the other shows already. Two of the same amount are copies.
async fn doubled_opening(
    tx: &mut PgConnection,
    from: AccountId,
    into: AccountId,
) -> sqlx::Result<Vec<LineId>> {
    let mut openings = Vec::new();
    for account in [from, into] {
        let found = sqlx::query!(
            r#"SELECT min(first_day) AS begins,
                   ARRAY(SELECT id FROM statement_lines WHERE account_id = $1 AND statement_id IS NULL) AS "lines!: Vec<LineId>"
               FROM statements WHERE account_id = $1 AND opening IS NOT NULL"#,
            account as _
        );
        let found = found.fetch_one(&mut *tx).await?;
        let Some(begins) = found.begins else { return Ok(Vec::new()) };
        openings.push((begins, lines::find_all(tx, &found.lines).await?));
    }
    let are_copies = (openings.iter())
        .map(|(_, lines)| lines.iter().map(|line| i128::from(line.amount.minor)).sum::<i128>())
        .all_equal();
    let doubled = openings.iter().min_by_key(|(begins, lines)| {
        ((!are_copies).then_some(Reverse(*begins)), lines.iter().map(worth).max())
    });
    Ok(doubled.iter().flat_map(|(_, lines)| lines).map(|line| line.id).collect())
}

/// Each line of `from` that an import would find `known` in `into`, with its twin.
async fn pairs(
    tx: &mut PgConnection,
    from: AccountId,
    into: AccountId,
) -> sqlx::Result<Vec<[LineId; 2]>> {
    let payments = sqlx::query!(
        "SELECT DISTINCT amount, booked_on FROM statement_lines WHERE account_id = $1",
        from as _
    )
    .map(|row| (row.amount, row.booked_on))
    .fetch_all(&mut *tx)
    .await?;
    let stored = duplicates::load(tx, payments.into_iter()).await?;
    // Where one statement opens with the other's closing balance, lines that look alike are two payments.
    let successive = sqlx::query!(
        "SELECT a.id AS one, b.id AS other FROM statements a, statements b
         WHERE a.account_id = $1 AND b.account_id = $2 AND a.opening <> a.closing AND b.opening <> b.closing
             AND a.first_day <= b.last_day AND b.first_day <= a.last_day AND (a.closing = b.opening OR b.closing = a.opening)",
        from as _,
        into as _
    );
    let successive = successive.map(|row| (row.one, row.other)).fetch_all(tx).await?;

    let of = |account| stored.iter().filter(move |line| line.statement.account == account);
    let keys_by_statement = of(from).into_group_map_by(|line| line.statement.id).into_iter();
    let mut unpaired = of(into).into_group_map_by(|line| line.key.booked_on);
    let mut pairs = Vec::new();
    for (statement, own) in keys_by_statement.sorted_by_key(|(statement, _)| *statement) {
        let days = own.iter().map(|line| line.key.booked_on).unique().collect_vec();
        let candidates = days.iter().filter_map(|day| unpaired.get(day)).flatten().copied();
        let mut candidates = candidates
            .filter(|line| !successive.contains(&(statement, line.statement.id)))
            .collect();
        let keys = column(&own, |line| line.key);
        let mut pairing = Pairing::new(&keys, own[0].statement.format);
        pairing.pair(&mut candidates, SAME_PAYMENT);
        let found =
            own.iter().zip(pairing.twins).filter_map(|(line, twin)| Some([line.id, twin?.id]));
        let found = found.collect_vec();
        let taken: foldhash::HashSet<_> = found.iter().map(|[_, twin]| *twin).collect();
        for day in days {
            unpaired.entry(day).or_default().retain(|line| !taken.contains(&line.id));
        }
        pairs.extend(found);
    }
    Ok(pairs)
}

/// A statement that both accounts have is kept once. The CSV layouts and payout batches move too.
async fn move_statements(
    tx: &mut PgConnection,
    from: AccountId,
    into: AccountId,
) -> sqlx::Result<()> {
    sqlx::query!(
        "WITH twins AS (
             DELETE FROM statements copy USING statements kept
             WHERE copy.account_id = $1 AND kept.account_id = $2 AND kept.fingerprint = copy.fingerprint
             RETURNING copy.id AS copy, kept.id AS kept
         ),
         others AS (UPDATE statements SET account_id = $2 WHERE account_id = $1 AND id NOT IN (SELECT copy FROM twins)),
         layouts AS (UPDATE statement_layouts SET account_id = $2 WHERE account_id = $1),
         batches AS (UPDATE payout_batches SET bank_account_id = $2 WHERE bank_account_id = $1)
         UPDATE statement_lines
         SET account_id = $2, statement_id = coalesce((SELECT kept FROM twins WHERE copy = statement_id), statement_id)
         WHERE account_id = $1",
        from as _,
        into as _
    )
    .execute(tx)
    .await?;
    Ok(())
}
