//! The books that release 0.1.0 wrote. `tests/it/upgrade/0.1.0/README.md` says what they hold.

use fullbook::infra::{schema, time};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::{Party, World, servers, world::settings_for};

/// The dump grants to this role, and roles are not part of a dump.
const FINANCE_ROLE: &str = "DO $$ BEGIN CREATE ROLE fullbook_finance;
    EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL; END $$";

/// A file of `tests/it/upgrade/0.1.0`.
pub fn released_file(name: &str) -> String {
    let path = format!("{}/tests/it/upgrade/0.1.0/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(path).unwrap()
}

/// The URL of a new database that holds the released books, not yet migrated.
pub async fn released_database() -> String {
    let (server, name) = (&servers().postgres, format!("test_{:08x}", rand::random::<u32>()));
    run(&server.url(), FINANCE_ROLE).await;
    run(&server.url(), &format!("CREATE DATABASE {name}")).await;
    run(&server.url_for(&name), &released_file("dump.sql")).await;
    server.url_for(&name)
}

async fn run(url: &str, sql: &str) {
    let mut db = PgConnection::connect(url).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(sql.to_owned())).execute(&mut db).await.unwrap();
}

impl World {
    /// The released books after `fullbook migrate`, at noon on 15 June 2026 in Amsterdam. It has no
    /// node yet.
    pub async fn upgraded() -> Self {
        Self::upgraded_after("").await
    }

    /// The same, with this SQL run on the released books first.
    pub async fn upgraded_after(sql: &str) -> Self {
        let url = released_database().await;
        run(&url, sql).await;
        let zone = "Europe/Amsterdam".to_owned();
        let env = [("DATABASE_URL", url.clone()), ("FULLBOOK_TIME_ZONE", zone.clone())];
        schema::migrate(&settings_for(&env)).await.unwrap();
        let mut world = Self::on(url, servers().redis.url(), servers().rabbitmq.url()).await;
        world.set("FULLBOOK_TIME_ZONE", zone);
        world.move_to("2026-06-15T10:00:00Z");
        time::read(&world.context, <_>::default()).await.unwrap();
        world
    }

    /// A party of the released books, such as `Ada`, with a token that outlasts any move of the clock.
    pub async fn party_named(&self, name: &str) -> Party {
        self.with_lasting_token(self.id_where("parties", "name", name).await)
    }

    /// The id of a listing or loan of the released books, such as `paid ahead`.
    pub async fn listing_titled(&self, title: &str) -> String {
        self.id_where("listings", "title", title).await
    }

    async fn id_where(&self, view: &str, column: &str, value: &str) -> String {
        self.select(&format!("SELECT id FROM finance.{view} WHERE {column} = '{value}'")).await
    }
}
