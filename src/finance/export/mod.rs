//! Every view of the `finance` schema as CSV, and the ledger as a plain-text journal. Postgres
//! writes the text and it passes through in pieces, so memory stays constant.

mod http;

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
pub use http::{routes, send};
use itertools::Itertools;
use serde::Deserialize;
use sqlx::{PgConnection, PgExecutor, PgPool};
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::wrappers::ReceiverStream;

use crate::{
    clock::Day,
    infra::{Context, postgres},
    web::{Code, Problem},
};

pub const JOURNAL: &str = "journal";
const PIECE_BYTES: usize = 64 * 1024;
/// A running export holds a snapshot, and Postgres cannot vacuum past it.
const STALL_TIME_LIMIT: Duration = Duration::from_secs(30);

/// Each running export holds a connection to Postgres.
static SLOTS: Semaphore = Semaphore::const_new(4);

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("the export is incomplete: nothing of it was read for {} seconds", STALL_TIME_LIMIT.as_secs())]
    ReaderStalled,
    #[error("the export is incomplete: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the export is incomplete: {0}")]
    Stopped(#[from] tokio::task::JoinError),
}

/// Days in the business time zone, both included.
#[derive(Clone, Copy, Default, Deserialize, clap::Args, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Period {
    /// The first day, such as 2030-01-01
    #[arg(long, value_name = "DAY")]
    #[param(inline)]
    pub from: Option<Day>,
    /// The last day
    #[arg(long, value_name = "DAY")]
    #[param(inline)]
    pub to: Option<Day>,
}

/// Starts an export, on a connection of its own: a slow reader must not starve the pool.
pub async fn start(
    context: &Context,
    name: &str,
    period: Period,
) -> Result<impl Stream<Item = Result<Bytes, ExportError>> + Unpin + use<>, Problem> {
    if period.from.zip(period.to).is_some_and(|(from, to)| from > to) {
        return Err(Problem::invalid("to", "must not be before `from`"));
    }
    let slot = SLOTS.try_acquire().map_err(|_| {
        Problem::new(Code::Unavailable, "Four exports are running on this node already.")
    })?;
    // Parallel workers could interleave the parts of the journal.
    let session = [
        ("statement_timeout", "1h"),
        ("work_mem", "64MB"),
        ("max_parallel_workers_per_gather", "0"),
    ];
    let mut db = postgres::connect(context.settings.database_url.options().options(session))
        .await
        .map_err(Problem::unavailable)?;
    let copy = if name == JOURNAL { journal(period) } else { view(&mut db, name, period).await? };

    let (pieces, received) = mpsc::channel(4);
    // The task owns the slot and the connection, so both are freed though the reader never returns.
    let copying = tokio::spawn(async move {
        let _slot = slot;
        tokio::select! {
            copied = copy_out(&mut db, &copy, &pieces) => copied,
            () = pieces.closed() => Ok(Bytes::new()),
        }
    });
    // The stream ends with the task's result, so that a part never looks like the whole.
    let end = stream::once(Box::pin(async { copying.await? }));
    Ok(ReceiverStream::new(received).map(Ok).chain(end))
}

/// Sends every piece but the last, which it returns.
async fn copy_out(
    db: &mut PgConnection,
    copy: &str,
    pieces: &mpsc::Sender<Bytes>,
) -> Result<Bytes, ExportError> {
    let mut rows = db.copy_out_raw(copy).await?;
    let mut piece = BytesMut::new();
    while let Some(row) = rows.try_next().await? {
        piece.extend_from_slice(&row);
        if piece.len() >= PIECE_BYTES {
            let sent = pieces.send_timeout(piece.split().freeze(), STALL_TIME_LIMIT).await;
            sent.map_err(|_| ExportError::ReaderStalled)?;
        }
    }
    Ok(piece.freeze())
}

/// Pieces of SQL. A `Day` can hold no quote.
impl Period {
    fn start(self) -> String {
        self.from.map_or("'-infinity'".into(), |day| format!("(SELECT start_of_day('{day}'))"))
    }

    fn end(self) -> String {
        self.to.map_or("'infinity'".into(), |day| format!("(SELECT end_of_day('{day}'))"))
    }

    fn condition(self, column: &Column) -> String {
        let name = &column.name;
        if column.kind == "date" {
            let day = |day: Option<Day>, open: &str| day.map_or(open.into(), |day| day.to_string());
            format!(
                "{name} BETWEEN '{}' AND '{}'",
                day(self.from, "-infinity"),
                day(self.to, "infinity")
            )
        } else {
            format!("{name} >= {} AND {name} < {}", self.start(), self.end())
        }
    }
}

fn journal(period: Period) -> String {
    let first_day = period.from.map_or(String::new(), |day| day.to_string());
    format!(
        include_str!("journal.sql"),
        start = period.start(),
        end = period.end(),
        first_day = first_day
    )
}

struct Column {
    view: String,
    /// Quoted for SQL.
    name: String,
    kind: String,
}

impl Column {
    fn is_time(&self) -> bool {
        matches!(self.kind.as_str(), "date" | "timestamptz")
    }

    fn for_csv(&self) -> String {
        let name = &self.name;
        match self.kind.as_str() {
            "text" => format!("spreadsheet_text({name}) AS {name}"),
            "timestamptz" => format!(
                r#"to_char({name} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"') AS {name}"#
            ),
            "bool" => format!("{name}::text"),
            _ => name.clone(),
        }
    }
}

/// Of all views, by the view's name.
async fn columns(db: impl PgExecutor<'_>) -> sqlx::Result<Vec<Column>> {
    sqlx::query_as!(
        Column,
        r#"SELECT relname::text AS "view!", quote_ident(attname) AS "name!", typname::text AS "kind!"
         FROM pg_class c JOIN pg_attribute ON attrelid = c.oid JOIN pg_type t ON t.oid = atttypid
         WHERE relnamespace = 'finance'::regnamespace AND relkind = 'v' AND relname ~ '^[a-z_]+$' ORDER BY relname, attnum"#,
    )
    .fetch_all(db)
    .await
}

pub struct Export {
    pub name: String,
    /// What a period goes by. None if it shows the present.
    pub period_column: Option<String>,
}

pub async fn list(db: &PgPool) -> sqlx::Result<Vec<Export>> {
    let all = columns(db).await?;
    let views = all.chunk_by(|a, b| a.view == b.view).map(|columns| Export {
        name: columns[0].view.clone(),
        period_column: columns.iter().find(|it| it.is_time()).map(|it| it.name.replace('"', "")),
    });
    let journal = Export { name: JOURNAL.into(), period_column: Some("posted_at".into()) };
    Ok(views.chain([journal]).sorted_by(|a, b| a.name.cmp(&b.name)).collect())
}

/// A view's first date or time orders its rows, and is what a period goes by.
async fn view(db: &mut PgConnection, name: &str, period: Period) -> Result<String, Problem> {
    let all = columns(db).await?;
    let columns = all.iter().filter(|column| column.view == name.replace('-', "_")).collect_vec();
    let Some(Column { view, .. }) = columns.first() else {
        let names = all.iter().map(|column| column.view.as_str()).dedup().join(", ");
        return Err(Problem::new(
            Code::NotFound,
            format!("There is no such export. There are: {names}, {JOURNAL}."),
        ));
    };
    let time = columns.iter().find(|column| column.is_time());
    let rest = match (time, period.from.or(period.to)) {
        (Some(time), Some(_)) => {
            format!("WHERE {} ORDER BY {}, 1", period.condition(time), time.name)
        }
        (Some(time), None) => format!("ORDER BY {}, 1", time.name),
        (None, None) => "ORDER BY 1".into(),
        (None, Some(_)) => {
            return Err(Problem::invalid(
                "from",
                format!("does not apply: `{view}` shows the present and has no dates"),
            ));
        }
    };
    let list = columns.iter().map(|column| column.for_csv()).join(", ");
    Ok(format!(
        "COPY (SELECT {list} FROM (SELECT * FROM finance.{view} {rest}) ordered) TO STDOUT (FORMAT csv, HEADER)"
    ))
}
