//! Several features' writes as one SQL statement: one round trip, and atomic without `BEGIN`.

use std::fmt::Write;

use sqlx::{
    Arguments, AssertSqlSafe, Encode, PgConnection, Postgres, Type,
    postgres::{PgArguments, PgRow},
};

/// Why an operation wrote nothing: its own rules refused, or Postgres failed.
#[derive(Debug)]
pub enum WriteError<Refusal> {
    Refused(Refusal),
    Database(sqlx::Error),
}

impl<Refusal> From<sqlx::Error> for WriteError<Refusal> {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(error)
    }
}

/// Each step is a query of one `WITH`, so it does not see what the others change.
#[derive(Default)]
pub struct Writes {
    steps: String,
    assumptions: String,
    placeholders: usize,
    arguments: PgArguments,
    failure: Option<sqlx::error::BoxDynError>,
}

impl Writes {
    /// Adds a query under a `name`. Bind a value for each `?` in it next.
    pub fn step(&mut self, name: &'static str, sql: &'static str) -> &mut Self {
        let (before, sql) = (if self.steps.is_empty() { "WITH" } else { "," }, self.number(sql));
        let _ = write!(self.steps, "{before} {name} AS ({sql})");
        self
    }

    /// Makes the whole statement fail unless `condition` holds. Conditions are checked in order, and
    /// a step runs when a condition first reads it, or else last. That sets the order of locks.
    pub fn assume(&mut self, condition: &'static str) -> &mut Self {
        let condition = self.number(condition);
        let _ = write!(self.assumptions, " AND assume({condition})");
        self
    }

    pub fn bind<'a>(&mut self, value: impl Encode<'a, Postgres> + Type<Postgres>) -> &mut Self {
        self.failure = self.failure.take().or(self.arguments.add(value).err());
        self
    }

    pub async fn execute(self, db: &mut PgConnection) -> sqlx::Result<()> {
        self.select(db, "true").await.map(drop)
    }

    /// Executes the steps, and returns a row that begins with `value`. Without steps there is no row.
    pub async fn select(
        self,
        db: &mut PgConnection,
        value: &'static str,
    ) -> sqlx::Result<Option<PgRow>> {
        if let Some(failure) = self.failure {
            return Err(sqlx::Error::Encode(failure));
        }
        if self.steps.is_empty() {
            return Ok(None);
        }
        let sql = AssertSqlSafe(format!("{} SELECT {value}, true{}", self.steps, self.assumptions));
        // Read to the end: steps that no condition reads run after the row is sent, and can still fail.
        Ok(sqlx::query_with(sql, self.arguments).fetch_all(db).await?.pop())
    }

    fn number(&mut self, sql: &str) -> String {
        let mut pieces = sql.split('?');
        let mut numbered = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            self.placeholders += 1;
            let _ = write!(numbered, "${}{piece}", self.placeholders);
        }
        numbered
    }
}
