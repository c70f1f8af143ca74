//! The bank accounts that a party can withdraw to. Only staff register them, so a stolen party
//! token cannot send money anywhere new.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{PgExecutor, PgPool};
use utoipa::ToSchema;

use crate::{
    access::{Quota, Staff, audit},
    clock::DateTime,
    events::{self, Event},
    ids::{PartyId, long_id},
    infra::Context,
    parties,
    text::{self, Label, Reason},
    web::{Code, CreateKey, Cursor, Limit, NewestFirst, Page, Problem},
};

const ACCOUNTS: Quota = Quota { most: 50, of: "payout accounts", advice: "Remove one first." };

long_id!(PayoutAccountId, "acc");

/// An IBAN or a domestic number, in capitals and without spaces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AccountNumber(String);

impl FromStr for AccountNumber {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.replace(char::is_whitespace, "").to_ascii_uppercase();
        if !(4..=64).contains(&number.len())
            || !number.chars().all(|c| c.is_ascii_alphanumeric() || "-/".contains(c))
        {
            return Err("must be 4 to 64 letters, digits, hyphens and slashes");
        }
        let (head, rest) = number.split_at(4);
        let is_iban =
            matches!(head.as_bytes(), [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9']);
        // ISO 13616: with its head moved to the end and A to Z as 10 to 35, an IBAN is 1 modulo 97.
        let digits = rest.chars().chain(head.chars()).filter_map(|c| c.to_digit(36));
        if is_iban
            && digits.fold(0, |sum, digit| (sum * if digit < 10 { 10 } else { 100 } + digit) % 97)
                != 1
        {
            return Err("looks like an IBAN, but its check digits are wrong");
        }
        Ok(Self(number))
    }
}

impl<'de> Deserialize<'de> for AccountNumber {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "an account number in quotes")
    }
}

text::string_schema!(
    AccountNumber,
    "An IBAN or a domestic account number.",
    "^[A-Za-z0-9/ -]{4,}$",
    "DE89370400440532013000"
);

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"holder": "Ada Lovelace", "account_number": "DE89370400440532013000"})))]
pub struct NewPayoutAccount {
    #[schema(inline)]
    pub holder: Label,
    pub account_number: AccountNumber,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PayoutAccount {
    pub id: PayoutAccountId,
    pub party_id: PartyId,
    pub holder: String,
    pub account_number: String,
    pub created_at: DateTime,
    #[schema(required)]
    pub removed_at: Option<DateTime>,
}

pub async fn register(
    context: &Context,
    staff: &Staff,
    party: PartyId,
    new: NewPayoutAccount,
    key: CreateKey,
) -> Result<PayoutAccount, Problem> {
    let now = context.clock.now();
    let mut tx = context.begin_queued(party).await?;
    let id = PayoutAccountId::random();
    let values = json!({"holder": new.holder.as_str(), "account_number": new.account_number.0});
    if let Some(earlier) = key.claim(&mut tx, id, values).await? {
        let earlier = sqlx::query_as!(
            PayoutAccount,
            "SELECT * FROM payout_accounts WHERE id = $1",
            earlier as _
        );
        return Ok(earlier.fetch_one(&mut *tx).await?);
    }
    parties::keep_from_erasure(&mut tx, party).await?;
    let count = sqlx::query_scalar!(
        "SELECT count(*) FROM payout_accounts WHERE party_id = $1 AND removed_at IS NULL",
        party as _,
    );
    ACCOUNTS.check(&mut tx, party, count).await?;
    let account = sqlx::query_as!(
        PayoutAccount,
        "INSERT INTO payout_accounts (id, party_id, holder, account_number, created_at) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING RETURNING id, party_id, holder, account_number, created_at, removed_at",
        id as _,
        party as _,
        new.holder.as_str(),
        new.account_number.0,
        now,
    )
    .fetch_optional(&mut *tx)
    .await?
    .ok_or(Problem::new(Code::AlreadyExists, "This party has a payout account with this `account_number`."))?;
    let entry = audit::Entry::new(account.id).party(party);
    audit::record_entries(&mut tx, staff, "payout_account.register", &[entry], now).await?;
    events::record(&mut tx, &[Event::new("payout_account.registered", &account)], now).await?;
    tx.commit().await?;
    Ok(account)
}

/// No new withdrawal can name it. Those already requested stay as they are.
pub async fn remove(
    context: &Context,
    staff: &Staff,
    id: PayoutAccountId,
    reason: Option<&Reason>,
) -> Result<PayoutAccount, Problem> {
    let now = context.clock.now();
    let mut tx = context.db.begin().await?;
    let mut account = sqlx::query_as!(
        PayoutAccount,
        "SELECT id, party_id, holder, account_number, created_at, removed_at FROM payout_accounts
         WHERE id = $1 FOR NO KEY UPDATE",
        id as _,
    )
    .fetch_optional(&mut *tx)
    .await?
    .ok_or_else(|| Problem::not_found("payout account"))?;
    if account.removed_at.is_none() {
        account.removed_at = Some(now);
        sqlx::query!("UPDATE payout_accounts SET removed_at = $2 WHERE id = $1", id as _, now)
            .execute(&mut *tx)
            .await?;
        let entry = audit::Entry::new(id).party(account.party_id).reason(reason);
        audit::record_entries(&mut tx, staff, "payout_account.remove", &[entry], now).await?;
        events::record(&mut tx, &[Event::new("payout_account.removed", &account)], now).await?;
    }
    tx.commit().await?;
    Ok(account)
}

pub async fn find(
    db: impl PgExecutor<'_>,
    id: PayoutAccountId,
) -> sqlx::Result<Option<PayoutAccount>> {
    sqlx::query_as!(
        PayoutAccount,
        "SELECT id, party_id, holder, account_number, created_at, removed_at FROM payout_accounts WHERE id = $1",
        id as _,
    )
    .fetch_optional(db)
    .await
}

/// A party's accounts that have not been removed, by id.
pub async fn of_party(db: impl PgExecutor<'_>, party: PartyId) -> sqlx::Result<Vec<PayoutAccount>> {
    sqlx::query_as!(
        PayoutAccount,
        "SELECT id, party_id, holder, account_number, created_at, removed_at FROM payout_accounts
         WHERE party_id = $1 AND removed_at IS NULL ORDER BY id",
        party as _,
    )
    .fetch_all(db)
    .await
}

/// Those that are in use, of one party or of all, from the newest back.
pub async fn newest(
    db: &PgPool,
    party: Option<PartyId>,
    cursor: &Option<Cursor>,
) -> Result<Page<PayoutAccount>, Problem> {
    let limit = Limit::default();
    let ids: Vec<PayoutAccountId> = NewestFirst::of("payout_accounts")
        .filter("removed_at IS NULL AND ?", Some(true))
        .filter("party_id = ?", party)
        .ids(db, cursor, limit)
        .await?;
    let accounts = sqlx::query_as!(
        PayoutAccount,
        "SELECT * FROM payout_accounts WHERE id = ANY($1) ORDER BY created_at DESC, id DESC",
        ids as _
    );
    Ok(Page::of(accounts.fetch_all(db).await?, limit, |account| (account.created_at, account.id)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_iban_is_tidied_and_checked_and_a_domestic_number_is_taken_as_it_is() {
        let parse = |text: &str| text.parse::<AccountNumber>().ok().map(|number| number.0);
        assert_eq!(parse("gb82 west 1234 5698 7654 32").unwrap(), "GB82WEST12345698765432");
        assert_eq!(parse("12-34-56/12345678").unwrap(), "12-34-56/12345678");
        for wrong in ["GB82WEST12345698765423", "123", "ÄÖÜ12345", "=1+2345"] {
            assert_eq!(parse(wrong), None, "{wrong}");
        }
    }
}
