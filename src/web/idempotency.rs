//! `Idempotency-Key`. A request that moves money must have one, and its id is derived from it. Any
//! other request that creates something may have one, and the table `idempotency_keys` remembers
//! what it created.

use std::{
    fmt::Display,
    future::{Ready, ready},
    str::FromStr,
};

use actix_web::{FromRequest, HttpRequest, dev::Payload, http::header::HeaderName};
use foldhash::HashSet;
use serde_json::Value;
use sqlx::{PgConnection, PgPool};
use utoipa::openapi::{
    ObjectBuilder, Required, Type,
    path::{Parameter, ParameterBuilder, ParameterIn},
};

use uuid::Uuid;

use super::{Code, Problem};
use crate::{ids, infra::postgres::column};

const HEADER: HeaderName = HeaderName::from_static("idempotency-key");
const MAX_LENGTH: usize = 255;

/// The `Idempotency-Key` header. What the request creates has its id derived from it.
pub struct IdempotencyKey(String);

impl IdempotencyKey {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromRequest for IdempotencyKey {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        let key = (request.headers().get(HEADER).and_then(|value| value.to_str().ok()))
            .filter(|key| (1..=MAX_LENGTH).contains(&key.len()));
        ready(key.map(|key| Self(key.to_owned())).ok_or_else(|| {
            let detail = format!(
                "this header must be sent with 1 to {MAX_LENGTH} ASCII characters, such as a UUID"
            );
            Problem::invalid("Idempotency-Key", detail)
        }))
    }
}

impl utoipa::IntoParams for IdempotencyKey {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let schema = ObjectBuilder::new()
            .schema_type(Type::String)
            .pattern(Some(format!("^[!-~]{{1,{MAX_LENGTH}}}$")))
            .examples(["6f1c0c1e-8a52-4a55-9c2e-0d3f5b7a9e41"]);
        vec![
            ParameterBuilder::new()
                .name("Idempotency-Key")
                .parameter_in(ParameterIn::Header)
                .required(Required::True)
                .description(Some(
                    "Make one for each intention, and send it again with every retry.",
                ))
                .schema(Some(schema))
                .build(),
        ]
    }
}

/// The `Idempotency-Key` header of a route that does not require it.
pub struct OptionalKey(Option<(String, IdempotencyKey)>);

impl OptionalKey {
    /// Keys are scoped to the caller and the path.
    pub fn of(self, caller: impl Display) -> CreateKey {
        self.0.map(|(path, key)| CreateKey::new(caller, &path, key.as_str())).unwrap_or_default()
    }
}

impl FromRequest for OptionalKey {
    type Error = Problem;
    type Future = Ready<Result<Self, Problem>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        if !request.headers().contains_key(HEADER) {
            return ready(Ok(Self(None)));
        }
        // An id's hex digits may come in either case.
        let path = request.match_info().as_str().to_ascii_lowercase();
        let key = IdempotencyKey::from_request(request, payload).into_inner();
        ready(key.map(|key| Self(Some((path, key)))))
    }
}

impl utoipa::IntoParams for OptionalKey {
    fn into_params(place: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let mut parameters = IdempotencyKey::into_params(place);
        parameters.iter_mut().for_each(|parameter| parameter.required = Required::False);
        parameters
    }
}

/// Makes a create happen once. The default is no key, with which every request creates anew.
#[derive(Clone, Copy, Default)]
pub struct CreateKey(Option<Uuid>);

impl CreateKey {
    pub fn new(caller: impl Display, path: &str, key: &str) -> Self {
        Self(Some(digest(&[&caller.to_string(), path, key])))
    }

    /// Call it first in the transaction that creates `id` from the request's parsed `values`. If an
    /// earlier request had this key, it returns what that one created: answer with that instead.
    /// It waits for a request with the same key that is under way, and a rollback frees the key.
    pub async fn claim<Id: Display + FromStr<Err = ids::MalformedId>>(
        self,
        tx: &mut PgConnection,
        id: Id,
        values: Value,
    ) -> Result<Option<Id>, Problem> {
        let Some(key) = self.0 else { return Ok(None) };
        let claimed = sqlx::query!(
            "INSERT INTO idempotency_keys VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            key,
            digest_of(&values),
            id.to_string(),
        )
        .execute(&mut *tx)
        .await?;
        if claimed.rows_affected() > 0 { Ok(None) } else { self.earlier(tx, values).await }
    }

    /// What an earlier request with this key created, without claiming the key.
    pub async fn earlier<Id: FromStr<Err = ids::MalformedId>>(
        self,
        db: &mut PgConnection,
        values: Value,
    ) -> Result<Option<Id>, Problem> {
        let Some(key) = self.0 else { return Ok(None) };
        let earlier = sqlx::query!(
            "SELECT values_digest, created_id FROM idempotency_keys WHERE key = $1",
            key
        )
        .fetch_optional(db)
        .await?;
        match earlier {
            Some(row) if row.values_digest != digest_of(&values) => {
                Err(Code::IdempotencyKeyReused.into())
            }
            row => row.map(|row| row.created_id.parse().map_err(Problem::internal)).transpose(),
        }
    }
}

/// A key with its request's parsed values, for a route whose requests claim their keys in batches.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyClaim {
    key: Uuid,
    values_digest: Uuid,
}

impl KeyClaim {
    pub fn new(caller: impl Display, path: &str, key: &str, values: &str) -> Self {
        Self { key: digest(&[&caller.to_string(), path, key]), values_digest: digest(&[values]) }
    }

    /// Stores those whose key is new. Returns those that stand: a key keeps its first values.
    pub async fn store_all(db: &PgPool, claims: &[Self]) -> sqlx::Result<HashSet<Self>> {
        // The update changes nothing, but returns the row of a key that another node has just stored.
        let standing = sqlx::query_as!(
            Self,
            "INSERT INTO idempotency_keys
             SELECT DISTINCT ON (key) key, digest, '' FROM unnest($1::uuid[], $2::uuid[]) AS c (key, digest) ORDER BY key
             ON CONFLICT (key) DO UPDATE SET key = excluded.key RETURNING key, values_digest",
            &column(claims, |claim| claim.key),
            &column(claims, |claim| claim.values_digest),
        );
        Ok(standing.fetch_all(db).await?.into_iter().collect())
    }

    /// Frees the keys of requests that created nothing.
    pub async fn remove_all(db: &PgPool, claims: &[Self]) -> sqlx::Result<()> {
        // Planned each time, because a plan from when the table was small would read all of it.
        sqlx::query!(
            "DELETE FROM idempotency_keys WHERE key = ANY($1)",
            &column(claims, |claim| claim.key)
        )
        .persistent(false)
        .execute(db)
        .await
        .map(drop)
    }
}

/// Leaves null fields out, so that a release which adds an optional field still knows a repeat.
fn digest_of(values: &Value) -> Uuid {
    let mut values = values.clone();
    if let Value::Object(fields) = &mut values {
        fields.retain(|_, value| !value.is_null());
    }
    values.sort_all_objects();
    digest(&[&values.to_string()])
}

fn digest(parts: &[&str]) -> Uuid {
    let parts: Vec<_> = parts.iter().map(|part| part.as_bytes()).collect();
    Uuid::from_u128(ids::derive(&parts))
}
