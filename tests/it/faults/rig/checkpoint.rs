//! Stops a node's transaction in the middle, with a trigger that waits for the test.

use fullbook::infra::postgres;
use sqlx::{Connection, PgConnection};

use crate::harness::{World, eventually};

pub struct Checkpoint(PgConnection);

impl Checkpoint {
    /// Statements of this kind, such as `INSERT ON bids`, wait once they have done their work.
    pub async fn after(world: &World, statement: &str) -> Self {
        let options = world.context.settings.database_url.options();
        let mut holder = postgres::connect(options).await.unwrap();
        sqlx::query("SELECT pg_advisory_lock(4242)").execute(&mut holder).await.unwrap();
        // It polls, because the settler waits for no lock for long.
        world
            .execute(&format!(
                "CREATE FUNCTION checkpoint() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                     WHILE NOT pg_try_advisory_xact_lock_shared(4242) LOOP PERFORM pg_sleep(0.01); END LOOP;
                     RETURN NULL;
                 END $$;
                 CREATE TRIGGER checkpoint AFTER {statement} EXECUTE FUNCTION checkpoint()"
            ))
            .await;
        Self(holder)
    }

    /// Returns the port from which the waiting connection comes.
    pub async fn reached(&self, world: &World) -> u16 {
        let waiting = "SELECT min(client_port) FROM pg_stat_activity
                       WHERE datname = current_database() AND wait_event = 'PgSleep'";
        eventually("a transaction reaches the checkpoint", async || {
            world.select(waiting).await.parse().ok()
        })
        .await
    }

    pub async fn release(self) {
        self.0.close().await.unwrap();
    }
}
