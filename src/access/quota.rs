//! The most of one kind of thing that a party can have.

use sqlx::{PgConnection, Postgres, postgres::PgArguments, query::QueryScalar};

use crate::{
    ids::PartyId,
    web::{Code, Problem},
};

pub struct Quota {
    pub most: i64,
    /// Goes on from "A party can have at most 50".
    pub of: &'static str,
    /// A sentence that says how to make room.
    pub advice: &'static str,
}

impl Quota {
    /// Refuses unless the party has room for one more. `count` counts what it has now. Call this in
    /// the transaction that adds the thing: other requests for the same quota wait until that ends.
    pub async fn check(
        &self,
        tx: &mut PgConnection,
        party: PartyId,
        count: QueryScalar<'_, Postgres, Option<i64>, PgArguments>,
    ) -> Result<(), Problem> {
        let Self { most, of, advice } = self;
        sqlx::query!(
            "SELECT FROM pg_advisory_xact_lock(hashtext($1), hashint8($2))",
            of,
            party as _
        )
        .execute(&mut *tx)
        .await?;
        if count.fetch_one(tx).await? >= Some(*most) {
            let detail = format!("A party can have at most {most} {of}. {advice}");
            return Err(Problem::new(Code::InvalidState, detail));
        }
        Ok(())
    }
}
