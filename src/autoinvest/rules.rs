//! Making, changing, pausing and deleting rules.

use serde::Serialize;
use sqlx::{PgConnection, PgExecutor};
use utoipa::ToSchema;

use super::terms::{NewRule, RuleChanges, Terms, TermsView};
use crate::{
    access::Quota,
    clock::DateTime,
    ids::{PartyId, long_id},
    infra::Context,
    listings::Grade,
    money::{Minor, Money},
    web::{CreateKey, Page, Paging, Problem},
};

const RULES: Quota = Quota { most: 50, of: "auto-invest rules", advice: "Delete one first." };

long_id!(RuleId, "rul");

pub struct Rule {
    pub id: RuleId,
    pub investor_id: PartyId,
    terms: Terms,
    total: Minor,
    outstanding: Minor,
    active_since: Option<DateTime>,
    created_at: DateTime,
}

#[derive(Serialize, ToSchema)]
#[schema(as = AutoinvestRule)]
pub struct RuleView {
    pub id: RuleId,
    pub investor_id: PartyId,
    pub status: RuleStatus,
    #[serde(flatten)]
    pub terms: TermsView,
    /// Its pending, accepted and invested bids together: what `max_total` caps.
    pub total: Money,
    /// `total` less the principal that was repaid or written off: what `max_outstanding` caps.
    pub outstanding: Money,
    pub created_at: DateTime,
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
            outstanding: rule.terms.currency.money(rule.outstanding),
            created_at: rule.created_at,
        }
    }
}

pub async fn create(
    context: &Context,
    investor: PartyId,
    new: NewRule,
    key: CreateKey,
) -> Result<Rule, Problem> {
    let (id, terms) = (RuleId::random(), new.check()?);
    let mut tx = context.db.begin().await?;
    if let Some(earlier) = key.claim(&mut tx, id, terms.values()).await? {
        return get(&mut *tx, earlier).await;
    }
    let count = sqlx::query_scalar!(
        "SELECT count(*) FROM autoinvest_rules WHERE investor_id = $1",
        investor as _
    );
    RULES.check(&mut tx, investor, count).await?;
    let rule = save(&mut tx, id, investor, &terms, context.clock.now()).await?;
    tx.commit().await?;
    Ok(rule)
}

pub async fn get(db: impl PgExecutor<'_>, id: RuleId) -> Result<Rule, Problem> {
    find(db, Some(id), None).await?.pop().ok_or_else(no_such_rule)
}

/// Oldest first, which is also the order in which they are tried.
pub async fn of_investor(
    context: &Context,
    investor: PartyId,
    paging: Paging,
) -> Result<Page<Rule>, Problem> {
    paging.cut(find(&context.db, None, Some(investor)).await?, |rule| (rule.created_at, rule.id))
}

/// The rule with this id, or this investor's rules.
async fn find(
    db: impl PgExecutor<'_>,
    id: Option<RuleId>,
    investor: Option<PartyId>,
) -> sqlx::Result<Vec<Rule>> {
    sqlx::query!(
        r#"SELECT id, investor_id, active_since, created_at, currency, amount_per_listing, min_rate, max_rate,
               min_term_months, max_term_months, grades AS "grades: Vec<Grade>", min_remaining, max_remaining,
               max_total, max_outstanding, cash_reserve, autoinvest_total(r) AS "total!",
               autoinvest_outstanding(r) AS "outstanding!"
           FROM autoinvest_rules r WHERE id = $1 OR investor_id = $2 ORDER BY created_at, id"#,
        id as _,
        investor as _,
    )
    .map(|row| Rule {
        id: row.id,
        investor_id: row.investor_id,
        terms: Terms {
            currency: row.currency,
            amount_per_listing: row.amount_per_listing,
            min_rate: row.min_rate,
            max_rate: row.max_rate,
            min_term_months: row.min_term_months,
            max_term_months: row.max_term_months,
            grades: row.grades,
            min_remaining: row.min_remaining,
            max_remaining: row.max_remaining,
            max_total: row.max_total,
            max_outstanding: row.max_outstanding,
            cash_reserve: row.cash_reserve,
        },
        total: row.total,
        outstanding: row.outstanding,
        active_since: row.active_since,
        created_at: row.created_at,
    })
    .fetch_all(db)
    .await
}

pub async fn change(
    context: &Context,
    investor: PartyId,
    id: RuleId,
    changes: RuleChanges,
) -> Result<Rule, Problem> {
    let mut tx = context.db.begin().await?;
    sqlx::query_scalar!(
        "SELECT id FROM autoinvest_rules WHERE id = $1 AND investor_id = $2 FOR NO KEY UPDATE",
        id as _,
        investor as _,
    )
    .fetch_optional(&mut *tx)
    .await?
    .ok_or_else(no_such_rule)?;
    let terms = get(&mut *tx, id).await?.terms.changed(changes)?;
    let rule = save(&mut tx, id, investor, &terms, context.clock.now()).await?;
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
    sqlx::query_scalar!(
        "UPDATE autoinvest_rules SET active_since = CASE WHEN $3 THEN coalesce(active_since, $4) END
         WHERE id = $1 AND investor_id = $2 RETURNING id",
        id as _,
        investor as _,
        status == RuleStatus::Active,
        context.clock.now(),
    )
    .fetch_optional(&context.db)
    .await?
    .ok_or_else(no_such_rule)?;
    get(&context.db, id).await
}

/// The bids that it has made stay.
pub async fn delete(context: &Context, investor: PartyId, id: RuleId) -> Result<(), Problem> {
    sqlx::query_scalar!(
        "DELETE FROM autoinvest_rules WHERE id = $1 AND investor_id = $2 RETURNING id",
        id as _,
        investor as _,
    )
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
) -> Result<Rule, Problem> {
    sqlx::query!(
        "INSERT INTO autoinvest_rules (id, investor_id, created_at, active_since, currency,
             amount_per_listing, min_rate, max_rate, min_term_months, max_term_months, grades, min_remaining,
             max_remaining, max_total, cash_reserve, max_outstanding)
         VALUES ($1, $2, $3, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
         ON CONFLICT (id) DO UPDATE SET (amount_per_listing, min_rate, max_rate, min_term_months,
             max_term_months, grades, min_remaining, max_remaining, max_total, cash_reserve, max_outstanding)
             = ($5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)",
        id as _,
        investor as _,
        now,
        terms.currency as _,
        terms.amount_per_listing,
        terms.min_rate as _,
        terms.max_rate as _,
        terms.min_term_months,
        terms.max_term_months,
        terms.grades as _,
        terms.min_remaining,
        terms.max_remaining,
        terms.max_total,
        terms.cash_reserve,
        terms.max_outstanding,
    )
    .execute(&mut *tx)
    .await?;
    get(tx, id).await
}
