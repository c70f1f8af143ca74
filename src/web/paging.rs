//! Keyset paging. A cursor holds the sort key of the last row that the caller has seen.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use utoipa::{IntoParams, ToSchema};

use super::Problem;
use crate::clock::{DateTime, GivenTime};

const MAX_LIMIT: u16 = 500;

#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    pub data: Vec<T>,
    /// Send it as `cursor` for the next page. Null on the last one.
    #[schema(required)]
    pub next_cursor: Option<Cursor>,
}

impl<T> Page<T> {
    /// Makes a page of the rows that a query with `LIMIT limit.to_fetch()` returned.
    pub fn of<K: Serialize>(mut rows: Vec<T>, limit: Limit, sort_key: impl Fn(&T) -> K) -> Self {
        let more = rows.len() > usize::from(limit.0);
        rows.truncate(limit.0.into());
        let next_cursor = rows.last().filter(|_| more).map(|last| Cursor::at(&sort_key(last)));
        Self { data: rows, next_cursor }
    }

    pub fn map<U>(self, view: impl FnMut(T) -> U) -> Page<U> {
        Page { data: self.data.into_iter().map(view).collect(), next_cursor: self.next_cursor }
    }
}

/// The query of a list that has no filter.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

impl Paging {
    /// Cuts the page out of a short list that was read whole, in rising order of `sort_key`.
    pub fn cut<T, K>(&self, mut all: Vec<T>, sort_key: impl Fn(&T) -> K) -> Result<Page<T>, Problem>
    where
        K: PartialOrd + Serialize + DeserializeOwned,
    {
        if let Some(after) = Cursor::key::<K>(&self.cursor)? {
            all.retain(|row| sort_key(row) > after);
        }
        Ok(Page::of(all, self.limit, sort_key))
    }
}

/// The most rows on a page.
#[derive(Clone, Copy, Debug, Deserialize, ToSchema)]
#[serde(try_from = "i64")]
#[schema(minimum = 1, maximum = 500, default = 50)]
pub struct Limit(u16);

impl Limit {
    /// One more than the page holds, to learn whether another follows.
    pub fn to_fetch(self) -> i64 {
        i64::from(self.0) + 1
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self(50)
    }
}

impl TryFrom<i64> for Limit {
    type Error = String;

    fn try_from(limit: i64) -> Result<Self, String> {
        (u16::try_from(limit).ok().filter(|limit| (1..=MAX_LIMIT).contains(limit)).map(Self))
            .ok_or_else(|| format!("must be from 1 to {MAX_LIMIT}"))
    }
}

/// The `next_cursor` of the page before.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Cursor(String);

impl Cursor {
    pub fn at(key: &impl Serialize) -> Self {
        Self(BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(key).unwrap_or_default()))
    }

    /// The sort key in a cursor. A caller can forge one, so read a time with `time_and_id`.
    pub fn key<K: DeserializeOwned>(cursor: &Option<Self>) -> Result<Option<K>, Problem> {
        let read = |cursor: &Self| {
            (BASE64_URL_SAFE_NO_PAD.decode(&cursor.0).ok())
                .and_then(|json| serde_json::from_slice(&json).ok())
                .ok_or_else(|| Problem::invalid("cursor", "must be a `next_cursor` of this list"))
        };
        cursor.as_ref().map(read).transpose()
    }

    /// The sort key of a list in order of time. The time is one that Postgres can hold.
    pub fn time_and_id<I: DeserializeOwned>(
        cursor: &Option<Self>,
    ) -> Result<Option<(DateTime, I)>, Problem> {
        Ok(Self::key(cursor)?.map(|(GivenTime(time), id)| (time, id)))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
