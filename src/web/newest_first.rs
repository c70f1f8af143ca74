//! Finds the ids on one page of a filtered list, in a table that has `created_at` and `id`.

use serde::de::DeserializeOwned;
use sqlx::{Decode, Encode, PgPool, Postgres, QueryBuilder, Type};

use super::{Cursor, Limit, Problem};
use crate::clock::Day;

pub struct NewestFirst(QueryBuilder<Postgres>);

impl NewestFirst {
    pub fn of(table: &'static str) -> Self {
        Self(QueryBuilder::new(format!("SELECT id FROM {table} WHERE true")))
    }

    /// Adds the `condition` if there is a `value`, which takes the place of its `?`.
    pub fn filter<'a, T>(mut self, condition: &'static str, value: Option<T>) -> Self
    where
        T: Encode<'a, Postgres> + Type<Postgres>,
    {
        if let Some((value, (before, after))) = value.zip(condition.split_once('?')) {
            self.0.push(" AND ").push(before).push_bind(value).push(after);
        }
        self
    }

    /// Both days are included.
    pub fn period(self, from: Option<Day>, to: Option<Day>) -> Result<Self, Problem> {
        if from.zip(to).is_some_and(|(from, to)| from > to) {
            return Err(Problem::invalid("to", "must not be before `from`"));
        }
        Ok(self
            .filter("created_at >= start_of_day(?)", from)
            .filter("created_at < end_of_day(?)", to))
    }

    /// One more than the page holds, for `Page::of`.
    pub async fn ids<Id>(
        mut self,
        db: &PgPool,
        cursor: &Option<Cursor>,
        limit: Limit,
    ) -> Result<Vec<Id>, Problem>
    where
        Id: DeserializeOwned + Type<Postgres> + Send + Unpin,
        Id: for<'a> Encode<'a, Postgres> + for<'a> Decode<'a, Postgres>,
    {
        if let Some((time, id)) = Cursor::time_and_id::<Id>(cursor)? {
            self.0
                .push(" AND (created_at, id) < (")
                .push_bind(time)
                .push(", ")
                .push_bind(id)
                .push(")");
        }
        self.0.push(" ORDER BY created_at DESC, id DESC LIMIT ").push_bind(limit.to_fetch());
        // Planned anew each time: one value of a filter may have ten rows, and another a million.
        Ok(self.0.build_query_scalar().persistent(false).fetch_all(db).await?)
    }
}
