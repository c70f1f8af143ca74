//! Suggests what an unmatched line may stand for. It books nothing: finance chooses.

use itertools::Itertools;
use sqlx::{PgConnection, PgPool};

use super::{
    assign::Target,
    items::{self, Item, ItemKind},
    line_search::LINES_READ,
    lines::StatementLine,
    references,
};
use crate::{
    clock::DateTime,
    ids::PartyId,
    infra::postgres::column,
    money::Currency,
    parties,
    wallets::{deposits::DepositId, withdrawals::WithdrawalId},
};

/// A clue that fits more parties than this says little.
const MOST_PARTIES_OF_CLUE: usize = 5;
const MOST_NAMES_TRIED: usize = 8;

/// Why a party is suggested, the strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
pub enum Clue {
    #[strum(to_string = "The line has their payment reference")]
    PaymentReference,
    #[strum(to_string = "The line names a payment of theirs")]
    NamedPayment,
    #[strum(to_string = "They have used this bank account")]
    Account,
    #[strum(to_string = "Their name is in the line")]
    Name,
    #[strum(to_string = "The amount is the same")]
    Amount,
}

pub struct Candidate {
    pub to: Target,
    /// None for a payout batch.
    pub party_id: Option<PartyId>,
    /// When the deposit, withdrawal or batch was made. None for new money.
    pub made_at: Option<DateTime>,
    pub reference: Option<String>,
    pub clues: Vec<Clue>,
}

/// The likeliest first.
pub async fn likely(db: &PgPool, line: &StatementLine) -> sqlx::Result<Vec<Candidate>> {
    let named = by_name(db, line).await?;
    let db = &mut *db.acquire().await?;
    let (clues, _) = items::look_up(db, &[&line.as_read()]).await?;
    let payments = clues.iter().flat_map(|clues| &clues.named).map(|item| item.party_id).collect();
    let found = [
        (Clue::PaymentReference, by_reference(db, line).await?),
        (Clue::NamedPayment, payments),
        (Clue::Account, by_account(db, line).await?),
        (Clue::Name, named),
        (Clue::Amount, by_amount(db, line).await?),
    ];
    let found = found.into_iter().flat_map(|(clue, parties)| {
        parties.into_iter().unique().take(MOST_PARTIES_OF_CLUE).map(move |party| (party, clue))
    });
    let found = found.collect_vec();
    let parties = found.iter().map(|(party, _)| *party).unique().collect_vec();

    let mut candidates = batches(db, line).await?;
    for candidate in of_parties(db, line, &parties).await? {
        let own = found.iter().filter(|(party, _)| Some(*party) == candidate.party_id);
        let is_new_money = candidate.made_at.is_none();
        let clues = own.map(|(_, clue)| *clue).filter(|&it| !is_new_money || it != Clue::Amount);
        candidates.push(Candidate { clues: clues.collect(), ..candidate });
    }
    candidates.retain(|candidate| !candidate.clues.is_empty());
    Ok(candidates)
}

/// All that the line could be of each party: a payment of its amount, or else new money.
pub async fn of_parties(
    db: &mut PgConnection,
    line: &StatementLine,
    parties: &[PartyId],
) -> sqlx::Result<Vec<Candidate>> {
    let payments = sqlx::query!(
        r#"SELECT id AS "id!", party AS "party_id!: PartyId", reference, created_at AS "created_at!", can_be_reversed AS "can_be_reversed!"
           FROM unnest($1::bigint[]) AS party, LATERAL ((
               SELECT id, reference, created_at,
                   ARRAY(SELECT kind FROM statement_matches WHERE item_id = d.id) = '{deposit}' AS can_be_reversed
               FROM deposits d WHERE party_id = party AND currency = $2 AND amount = $3 ORDER BY created_at DESC LIMIT 10
           ) UNION ALL (
               SELECT id, reference, created_at, false FROM withdrawals
               WHERE party_id = party AND currency = $2 AND amount = $3 ORDER BY created_at DESC LIMIT 10
           )) latest"#,
        parties as _,
        line.currency as _,
        line.amount.minor.abs(),
    )
    .fetch_all(&mut *db)
    .await?;
    let read = line.as_read();
    let mut open = items::open(db, &[], &column(&payments, |payment| payment.id), &[]).await?;
    open.retain(|item| item.fits(line.amount, &read) && item.kind != ItemKind::Reversal);
    let (clues, _) = items::look_up(db, &[&read]).await?;
    let names_a_payment = clues.iter().any(|clues| !clues.named.is_empty());

    let mut candidates = Vec::new();
    for &party in parties {
        let candidate = |to, made_at, reference| Candidate {
            to,
            party_id: Some(party),
            made_at,
            reference,
            clues: Vec::new(),
        };
        let own = open.iter().filter(|item| item.party_id == party).collect_vec();
        candidates.extend(
            own.iter().map(|it| candidate(target(it), Some(it.created_at), it.reference.clone())),
        );
        if line.amount.minor > 0 {
            // `Party` is the safer of the two: it will not credit what was entered by hand meanwhile.
            let may_be_known = !own.is_empty() || names_a_payment || line.is_return;
            let to = if may_be_known { Target::NewMoneyFor(party) } else { Target::Party(party) };
            candidates.push(candidate(to, None, None));
        } else {
            let deposits = payments.iter().filter(|it| it.party_id == party && it.can_be_reversed);
            candidates.extend(deposits.map(|deposit| {
                let to = Target::ReversalOf(DepositId(deposit.id));
                candidate(to, Some(deposit.created_at), deposit.reference.clone())
            }));
        }
    }
    Ok(candidates)
}

fn target(item: &Item) -> Target {
    match item.kind {
        ItemKind::Deposit => Target::Deposits(vec![DepositId(item.id)]),
        ItemKind::Reversal => Target::ReversalOf(DepositId(item.id)),
        ItemKind::Withdrawal => Target::Withdrawals(vec![WithdrawalId(item.id)]),
        ItemKind::Return => Target::ReturnOf(WithdrawalId(item.id)),
    }
}

async fn by_reference(db: &mut PgConnection, line: &StatementLine) -> sqlx::Result<Vec<PartyId>> {
    sqlx::query_scalar!(
        "SELECT id FROM parties WHERE reference_number = ANY($1)",
        references::parties([&line.reference, &line.details]) as _
    )
    .fetch_all(db)
    .await
}

/// Those who withdraw to the other side's account, or whose recent lines came from it.
async fn by_account(db: &mut PgConnection, line: &StatementLine) -> sqlx::Result<Vec<PartyId>> {
    if line.counterparty_account.is_empty() {
        return Ok(Vec::new());
    }
    sqlx::query_scalar!(
        r#"SELECT party_id AS "party_id!: PartyId" FROM payout_accounts WHERE account_number = upper(replace($1, ' ', ''))
           UNION ALL
           SELECT party_id FROM (
               SELECT party_id, counterparty_account FROM statement_lines ORDER BY booked_on DESC, id DESC LIMIT $2
           ) latest WHERE counterparty_account = $1 AND party_id IS NOT NULL
           LIMIT 100"#,
        line.counterparty_account,
        LINES_READ
    )
    .fetch_all(db)
    .await
}

/// By the other side's whole name or, failing that, by each word that could be a name.
async fn by_name(db: &PgPool, line: &StatementLine) -> sqlx::Result<Vec<PartyId>> {
    let few_called = async |name: &str| -> sqlx::Result<Vec<PartyId>> {
        let Ok(name) = name.parse() else { return Ok(Vec::new()) };
        let found = parties::search(db, &name, MOST_PARTIES_OF_CLUE + 1).await?;
        let are_few = found.len() <= MOST_PARTIES_OF_CLUE;
        Ok(found.iter().filter(|_| are_few).map(|party| party.id).collect_vec())
    };
    let mut found = few_called(&line.counterparty_name).await?;
    if found.is_empty() {
        let texts = [&line.counterparty_name, &line.reference, &line.details];
        let words = texts.into_iter().flat_map(|text| text.split(|c: char| !c.is_alphabetic()));
        let names =
            words.filter(|word| word.starts_with(char::is_uppercase) && word.chars().count() > 3);
        for name in names.unique().take(MOST_NAMES_TRIED).collect_vec() {
            found.extend(few_called(name).await?);
        }
    }
    Ok(found)
}

/// Those for whom the books expect such a line, or whose payment of this amount it may take back.
async fn by_amount(db: &mut PgConnection, line: &StatementLine) -> sqlx::Result<Vec<PartyId>> {
    let ids = sqlx::query_scalar!(
        r#"(SELECT id AS "id!: uuid::Uuid" FROM deposits WHERE amount = $1 AND NOT is_from_line ORDER BY created_at DESC LIMIT 50)
           UNION ALL (SELECT id FROM withdrawals WHERE amount = $1 ORDER BY created_at DESC LIMIT 50)
           UNION ALL (SELECT id FROM standing_reversals r JOIN deposits ON id = deposit_id WHERE amount = $1 ORDER BY r.created_at DESC LIMIT 50)"#,
        line.amount.minor.abs()
    );
    let (ids, read) = (ids.fetch_all(&mut *db).await?, line.as_read());
    let goes_back = line.is_return || line.is_reversal || references::speaks_of_a_return(&read);
    let mut open = items::open(db, &[], &ids, &[]).await?;
    open.retain(|item| {
        item.fits(line.amount, &read)
            && item.could_be_booked_on(line.booked_on)
            && (item.is_awaited || goes_back && item.kind == ItemKind::Return)
    });
    let mut parties = open.iter().rev().map(|item| item.party_id).collect_vec();
    if goes_back && line.amount.minor < 0 {
        let credited = sqlx::query_scalar!(
            r#"SELECT party_id AS "party_id!: PartyId" FROM statement_lines
               WHERE amount = $1 AND booked_on <= $2 AND party_id IS NOT NULL ORDER BY booked_on DESC LIMIT 10"#,
            -line.amount.minor,
            line.booked_on
        );
        parties.extend(credited.fetch_all(db).await?);
    }
    Ok(parties)
}

/// The released batches whose whole total, or whose part that is still `sent`, is the line.
async fn batches(db: &mut PgConnection, line: &StatementLine) -> sqlx::Result<Vec<Candidate>> {
    if line.amount.minor > 0 {
        return Ok(Vec::new());
    }
    sqlx::query!(
        "SELECT id, released_at FROM payout_batches b WHERE status = 'released' AND currency = $1 AND (
             id IN (SELECT batch_id FROM withdrawals WHERE status = 'sent' GROUP BY 1 HAVING sum(amount) = $2::bigint)
             OR total = $2 AND EXISTS (
                 SELECT FROM withdrawals w WHERE batch_id = b.id
                     AND NOT EXISTS (SELECT FROM statement_matches WHERE item_id = w.id AND kind = 'withdrawal')
             )
         ) ORDER BY released_at DESC LIMIT 5",
        line.currency as _,
        -line.amount.minor
    )
    .map(|row| Candidate {
        to: Target::PayoutBatch(row.id),
        party_id: None,
        made_at: row.released_at,
        reference: None,
        clues: vec![Clue::Amount],
    })
    .fetch_all(db)
    .await
}

/// Whether an imported book's opening deposits wait for their line. One line matches them all, so
/// a few of them tell.
pub async fn opening_deposits_wait(db: &PgPool, currency: Currency) -> sqlx::Result<bool> {
    sqlx::query_scalar!(
        r#"SELECT count(*) > 0 AS "wait!" FROM (SELECT id FROM deposits WHERE is_opening AND currency = $1 LIMIT 100) d
           WHERE NOT EXISTS (SELECT FROM statement_matches WHERE item_id = d.id AND kind = 'deposit')
               AND NOT EXISTS (SELECT FROM standing_reversals WHERE deposit_id = d.id)"#,
        currency as _
    )
    .fetch_one(db)
    .await
}
