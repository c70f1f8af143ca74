//! Making, changing, pausing and deleting rules.

use serde::Serialize;
use sqlx::{PgConnection, PgExecutor};
use utoipa::ToSchema;

use super::terms::{NewRule, RuleChanges, Terms, TermsView};
use crate::{
    clock::DateTime,
    ids::{PartyId, long_id},
    infra::Context,
    money::{Minor, Money},
    web::{Code, Cursor, Page, Paging, Problem},
};

const MAX_RULES: i64 = 50;

long_id!(RuleId, "rul");

#[derive(sqlx::FromRow)]
pub struct Rule {
    pub id: RuleId,
    pub investor_id: PartyId,
    #[sqlx(flatten)]
    terms: Terms,
    total: Minor,
    active_since: Option<DateTime>,
    created_at: DateTime,
}

#[derive(Serialize, ToSchema)]
#[schema(as = AutoinvestRule)]
pub struct RuleView {
    id: RuleId,
    investor_id: PartyId,
    status: RuleStatus,
    #[serde(flatten)]
    terms: TermsView,
    /// Its accepted and invested bids together: what `max_total` caps.
    total: Money,
    created_at: DateTime,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RuleStatus {
    Active,
    Paused,
}

impl From<Rule> for RuleView {
    fn from(rule: Rule) -> Self {
        Self {
            id: rule.id,
            investor_id: rule.investor_id,
            status: rule.active_since.map_or(RuleStatus::Paused, |_| RuleStatus::Active),
            terms: rule.terms.view(),
            total: rule.terms.currency.money(rule.total),
            created_at: rule.created_at,
        }
    }
}

pub async fn create(context: &Context, investor: PartyId, new: NewRule) -> Result<Rule, Problem> {
    let terms = new.check()?;
    let mut tx = context.db.begin().await?;
    // The lock keeps requests that come at once within the limit.
    sqlx::query("SELECT FROM parties WHERE id = $1 FOR NO KEY UPDATE")
        .bind(investor)
        .execute(&mut *tx)
        .await?;
    let rules: i64 =
        sqlx::query_scalar("SELECT count(*) FROM autoinvest_rules WHERE investor_id = $1")
            .bind(investor)
            .fetch_one(&mut *tx)
            .await?;
    if rules >= MAX_RULES {
        let detail = format!("An investor can have at most {MAX_RULES} rules. Delete one first.");
        return Err(Problem::new(Code::InvalidState, detail));
    }
    let rule = save(&mut tx, RuleId::random(), investor, &terms, context.clock.now()).await?;
    tx.commit().await?;
    Ok(rule)
}

pub async fn get(db: impl PgExecutor<'_>, id: RuleId) -> Result<Rule, Problem> {
    let query = "SELECT *, autoinvest_total(r) AS total FROM autoinvest_rules r WHERE id = $1";
    sqlx::query_as(query).bind(id).fetch_optional(db).await?.ok_or_else(no_such_rule)
}

/// Oldest first, which is also the order in which they are tried.
pub async fn of_investor(
    context: &Context,
    investor: PartyId,
    paging: Paging,
) -> Result<Page<Rule>, Problem> {
    let after = Cursor::time_and_id::<RuleId>(&paging.cursor)?;
    let rules = sqlx::query_as(
        "SELECT *, autoinvest_total(r) AS total FROM autoinvest_rules r
         WHERE investor_id = $1 AND ($2 IS NULL OR (created_at, id) > ($2, $3)) ORDER BY created_at, id",
    )
    .bind(investor)
    .bind(after.map(|(time, _)| time))
    .bind(after.map(|(_, id)| id))
    .fetch_all(&context.db)
    .await?;
    Ok(Page::of(rules, paging.limit, |rule: &Rule| (rule.created_at, rule.id)))
}

pub async fn change(
    context: &Context,
    investor: PartyId,
    id: RuleId,
    changes: RuleChanges,
) -> Result<Rule, Problem> {
    let mut tx = context.db.begin().await?;
    let terms: Terms = sqlx::query_as(
        "SELECT * FROM autoinvest_rules WHERE id = $1 AND investor_id = $2 FOR NO KEY UPDATE",
    )
    .bind(id)
    .bind(investor)
    .fetch_optional(&mut *tx)
    .await?
    .ok_or_else(no_such_rule)?;
    let rule = save(&mut tx, id, investor, &terms.changed(changes)?, context.clock.now()).await?;
    tx.commit().await?;
    Ok(rule)
}

/// A rule that is resumed does not catch up on the listings that opened meanwhile. Safe to repeat.
pub async fn set_status(
    context: &Context,
    investor: PartyId,
    id: RuleId,
    status: RuleStatus,
) -> Result<Rule, Problem> {
    sqlx::query_as(
        "UPDATE autoinvest_rules r SET active_since = CASE WHEN $3 THEN coalesce(active_since, $4) END
         WHERE id = $1 AND investor_id = $2 RETURNING *, autoinvest_total(r) AS total",
    )
    .bind(id)
    .bind(investor)
    .bind(status == RuleStatus::Active)
    .bind(context.clock.now())
    .fetch_optional(&context.db)
    .await?
    .ok_or_else(no_such_rule)
}

/// The bids that it has made stay.
pub async fn delete(context: &Context, investor: PartyId, id: RuleId) -> Result<(), Problem> {
    sqlx::query("DELETE FROM autoinvest_rules WHERE id = $1 AND investor_id = $2 RETURNING id")
        .bind(id)
        .bind(investor)
        .fetch_optional(&context.db)
        .await?
        .ok_or_else(no_such_rule)?;
    Ok(())
}

pub(super) fn no_such_rule() -> Problem {
    Problem::not_found("rule")
}

/// Creates a rule, or replaces its terms.
async fn save(
    tx: &mut PgConnection,
    id: RuleId,
    investor: PartyId,
    terms: &Terms,
    now: DateTime,
) -> sqlx::Result<Rule> {
    sqlx::query_as(
        "INSERT INTO autoinvest_rules AS r (id, investor_id, created_at, active_since, currency,
             amount_per_listing, min_rate, max_rate, min_term_months, max_term_months, grades, min_remaining,
             max_remaining, max_total, cash_reserve)
         VALUES ($1, $2, $3, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
         ON CONFLICT (id) DO UPDATE SET (amount_per_listing, min_rate, max_rate, min_term_months,
             max_term_months, grades, min_remaining, max_remaining, max_total, cash_reserve)
             = ($5, $6, $7, $8, $9, $10, $11, $12, $13, $14)
         RETURNING *, autoinvest_total(r) AS total",
    )
    .bind(id)
    .bind(investor)
    .bind(now)
    .bind(terms.currency)
    .bind(terms.amount_per_listing)
    .bind(terms.min_rate)
    .bind(terms.max_rate)
    .bind(terms.min_term_months)
    .bind(terms.max_term_months)
    .bind(&terms.grades)
    .bind(terms.min_remaining)
    .bind(terms.max_remaining)
    .bind(terms.max_total)
    .bind(terms.cash_reserve)
    .fetch_one(tx)
    .await
}
