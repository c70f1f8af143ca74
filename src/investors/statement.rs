//! Every movement in a party's wallets. Each transfer carries the balances after it, so no period
//! needs a sum over what came before.

use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use serde::{Deserialize, Serialize};
use sqlx::{AssertSqlSafe, PgPool};
use utoipa::{IntoParams, ToSchema};

use crate::{
    clock::{DateTime, Day},
    ids::{BidId, ListingId, PartyId},
    infra::Context,
    ledger::Kind,
    money::{Currency, Minor, Money},
    web::{Cursor, Limit, Page, Problem},
};

const CSV_HEADER: &str = "id,posted_at,kind,currency,amount,available_change,held_change,available,held,balance,listing_id,bid_id\n";
const CSV_LINES_AT_ONCE: i64 = 2_000;

/// Days are in the business time zone, and both are included.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct StatementQuery {
    /// All of the party's by default.
    pub currency: Option<Currency>,
    #[param(inline)]
    pub from: Option<Day>,
    #[param(inline)]
    pub to: Option<Day>,
    #[serde(default)]
    #[param(inline)]
    pub sort: SortOrder,
    /// The CSV ignores it.
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    /// The CSV ignores it.
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

#[derive(Clone, Copy, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SortOrder {
    #[default]
    Oldest,
    Newest,
}

#[derive(Serialize, ToSchema)]
#[schema(as = WalletStatement)]
pub struct Statement {
    /// For the whole period, and so the same on each page.
    pub balances: Vec<PeriodBalances>,
    #[serde(flatten)]
    #[schema(inline)]
    pub page: Page<StatementEntry>,
}

/// A wallet's `available` and `held` together, when the period begins and when it ends.
#[derive(Serialize, ToSchema)]
pub struct PeriodBalances {
    pub currency: Currency,
    pub opening: Money,
    pub closing: Money,
}

/// It holds no text that a person typed, so nothing in its CSV can be a formula.
#[derive(Serialize, ToSchema)]
#[schema(as = WalletStatementLine)]
pub struct StatementEntry {
    /// The transfer's, as finance knows it.
    pub id: String,
    pub posted_at: DateTime,
    pub kind: Kind,
    pub currency: Currency,
    /// Always above zero.
    pub amount: Money,
    pub available_change: Money,
    pub held_change: Money,
    /// After this line, as are `held` and `balance`.
    pub available: Money,
    pub held: Money,
    /// `available` and `held` together.
    pub balance: Money,
    pub listing_id: Option<ListingId>,
    pub bid_id: Option<BidId>,
}

#[derive(sqlx::FromRow)]
struct Row {
    id: i64,
    posted_at: DateTime,
    kind: Kind,
    currency: Currency,
    amount: Minor,
    available_change: Minor,
    held_change: Minor,
    available_after: Minor,
    held_after: Minor,
    listing_id: Option<ListingId>,
    bid_suffix: Option<i64>,
}

impl From<Row> for StatementEntry {
    fn from(row: Row) -> Self {
        let money = |minor| row.currency.money(minor);
        let bid = row.listing_id.zip(row.bid_suffix);
        Self {
            id: format!("trf_{:016x}", row.id),
            posted_at: row.posted_at,
            kind: row.kind,
            currency: row.currency,
            amount: money(row.amount),
            available_change: money(row.available_change),
            held_change: money(row.held_change),
            available: money(row.available_after),
            held: money(row.held_after),
            balance: money(row.available_after + row.held_after),
            listing_id: row.listing_id,
            bid_id: bid.map(|(listing, suffix)| BidId { listing, suffix }),
        }
    }
}

/// Whose transfers, from `start` until just before `end`.
#[derive(Clone, Copy)]
struct Scope {
    party: PartyId,
    currency: Option<Currency>,
    start: DateTime,
    end: Option<DateTime>,
    order: SortOrder,
}

pub async fn page(
    context: &Context,
    party: PartyId,
    query: StatementQuery,
) -> Result<Statement, Problem> {
    let scope = Scope::of(context, party, &query).await?;
    let after = Cursor::time_and_id(&query.cursor)?;
    let rows = scope.rows(&context.db, after, query.limit.to_fetch()).await?;
    Ok(Statement {
        balances: scope.balances(&context.db).await?,
        page: Page::of(rows, query.limit, |row| (row.posted_at, row.id)).map(StatementEntry::from),
    })
}

/// The whole period. It is read in pieces, so a slow reader holds no connection and little memory.
pub async fn csv(
    context: &Context,
    party: PartyId,
    query: StatementQuery,
) -> Result<impl Stream<Item = anyhow::Result<Bytes>> + use<>, Problem> {
    let scope = Scope::of(context, party, &query).await?;
    let pieces = stream::try_unfold((context.db.clone(), None), move |(db, after)| async move {
        let rows = scope.rows(&db, after, CSV_LINES_AT_ONCE).await?;
        let Some(last) = rows.last().map(|row| (row.posted_at, row.id)) else { return Ok(None) };
        let mut piece = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        rows.into_iter().try_for_each(|row| piece.serialize(StatementEntry::from(row)))?;
        Ok(Some((piece.into_inner()?.into(), (db, Some(last)))))
    });
    Ok(stream::iter([Ok(CSV_HEADER.into())]).chain(pieces))
}

impl Scope {
    async fn of(
        context: &Context,
        party: PartyId,
        query: &StatementQuery,
    ) -> Result<Self, Problem> {
        if query.from.zip(query.to).is_some_and(|(from, to)| from > to) {
            return Err(Problem::invalid("to", "must not be before `from`"));
        }
        let calendar = context.clock.calendar();
        let start = query.from.map_or(DateTime::UNIX_EPOCH, |day| calendar.start_of(day.0));
        let end = query.to.map(|day| calendar.end_of(day.0));
        Ok(Self { party, currency: query.currency, start, end, order: query.sort })
    }

    async fn rows(
        self,
        db: &PgPool,
        after: Option<(DateTime, i64)>,
        limit: i64,
    ) -> sqlx::Result<Vec<Row>> {
        let (beyond, direction) = match self.order {
            SortOrder::Oldest => (">", "ASC"),
            SortOrder::Newest => ("<", "DESC"),
        };
        // Each wallet's first rows in the order of its index, and then the first of all those.
        // If it may sort, Postgres takes every wallet for small and reads it whole.
        let mut tx = db.begin_with("BEGIN READ ONLY; SET LOCAL enable_sort = off").await?;
        let rows = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT t.*, amount * ((credit = 'available')::int - (debit = 'available')::int) AS available_change,
                 amount * ((credit = 'held')::int - (debit = 'held')::int) AS held_change
             FROM wallets w, LATERAL (
                 SELECT * FROM wallet_transfers(w.party_id, w.currency)
                 WHERE posted_at >= $3 AND posted_at < coalesce($4, 'infinity')
                     AND ($5 IS NULL OR (posted_at, id) {beyond} ($5, $6))
                     AND (credit IN ('available', 'held') OR debit IN ('available', 'held'))
                 ORDER BY posted_at {direction}, id {direction} LIMIT $7
             ) t
             WHERE w.party_id = $1 AND ($2 IS NULL OR w.currency = $2)
             ORDER BY posted_at {direction}, id {direction} LIMIT $7"
        )))
        .bind(self.party)
        .bind(self.currency)
        .bind(self.start)
        .bind(self.end)
        .bind(after.map(|(time, _)| time))
        .bind(after.map(|(_, id)| id))
        .bind(limit)
        // Planned anew each time, or the cursor could not bound the index scan.
        .persistent(false)
        .fetch_all(&mut *tx)
        .await?;
        tx.commit().await?;
        Ok(rows)
    }

    async fn balances(self, db: &PgPool) -> sqlx::Result<Vec<PeriodBalances>> {
        let rows = sqlx::query!(
            r#"SELECT currency, balance_before(w, $3) AS "opening!",
                   balance_before(w, coalesce($4::timestamptz, 'infinity')) AS "closing!"
               FROM wallets w WHERE party_id = $1 AND ($2::text IS NULL OR currency = $2) ORDER BY currency"#,
            self.party as _,
            self.currency as _,
            self.start,
            self.end
        )
        .fetch_all(db)
        .await?;
        let balances = rows.into_iter().map(|row| PeriodBalances {
            currency: row.currency,
            opening: row.currency.money(row.opening),
            closing: row.currency.money(row.closing),
        });
        Ok(balances.collect())
    }
}
