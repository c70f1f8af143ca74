//! A database that the benchmark seeds and looks into.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sqlx::{AssertSqlSafe, PgPool, postgres::PgConnectOptions};

/// For the benchmark's own connections only. As a replica, they skip foreign key checks.
const QUICK_SEEDING: [(&str, &str); 4] = [
    ("work_mem", "512MB"),
    ("maintenance_work_mem", "1GB"),
    ("session_replication_role", "replica"),
    ("jit", "off"),
];
const POLL: Duration = Duration::from_millis(10);
const WAIT_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Database {
    pub pool: PgPool,
    pub url: String,
}

impl Database {
    pub async fn connect(url: String) -> Result<Self> {
        let options = url.parse::<PgConnectOptions>()?.options(QUICK_SEEDING);
        Ok(Self { pool: PgPool::connect_with(options).await?, url })
    }

    /// Runs statements that the benchmark has written itself.
    pub async fn execute(&self, statements: impl Into<String>) -> Result<()> {
        sqlx::raw_sql(AssertSqlSafe(statements.into())).execute(&self.pool).await?;
        Ok(())
    }

    pub async fn wait_until(&self, condition: &str) -> Result<()> {
        let ask = || sqlx::query(AssertSqlSafe(format!("SELECT WHERE {condition}")));
        let began = Instant::now();
        while ask().fetch_optional(&self.pool).await?.is_none() {
            ensure!(began.elapsed() < WAIT_LIMIT, "waited in vain until {condition:.200}");
            tokio::time::sleep(POLL).await;
        }
        Ok(())
    }
}
