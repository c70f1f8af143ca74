//! One task's own connection, opened at once and kept open.

use std::{
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use sqlx::PgConnection;
use tokio::{sync::Mutex, time::sleep};

use super::{Plans, SessionOptions, connect, pools::TRUSTED_FOR};
use crate::infra::Settings;

/// For looking rows up by key. The task takes the connection for each use and puts it back after a
/// success, so a use that fails or is given up ends it.
pub struct Link {
    options: SessionOptions,
    slot: Arc<Mutex<Slot>>,
    plans: Plans,
}

struct Slot {
    idle: Option<PgConnection>,
    used_at: Instant,
}

impl Link {
    pub fn new(settings: &Settings) -> Self {
        let options = settings.database_url.options_for_lookups_by_key();
        let slot = Arc::new(Mutex::new(Slot { idle: None, used_at: Instant::now() }));
        tokio::spawn(keep_open(options.clone(), Arc::downgrade(&slot)));
        Self { options, slot, plans: Plans::default() }
    }

    pub async fn take(&mut self) -> anyhow::Result<PgConnection> {
        let (idle, is_trusted) = {
            let mut slot = self.slot.lock().await;
            let last_use = std::mem::replace(&mut slot.used_at, Instant::now());
            (slot.idle.take(), last_use.elapsed() < TRUSTED_FOR)
        };
        if let Some(mut db) = idle
            && (is_trusted || self.options.check(&mut db).await.is_ok())
        {
            self.plans.renew_if_old(&mut db).await?;
            return Ok(db);
        }
        connect(self.options.clone()).await
    }

    pub fn put_back(&mut self, db: PgConnection) {
        // If the slot is locked, `keep_open` has opened another connection meanwhile.
        if let Ok(mut slot) = self.slot.try_lock() {
            slot.idle = Some(db);
        }
    }
}

/// Replaces a connection that has died or leads to a standby, before the pools can take its place
/// on the server. Ends when the link is dropped.
async fn keep_open(options: SessionOptions, slot: Weak<Mutex<Slot>>) {
    let mut is_missing = true;
    while let Some(slot) = slot.upgrade() {
        if is_missing && let Ok(db) = connect(options.clone()).await {
            slot.lock().await.idle.get_or_insert(db);
        }
        sleep(Duration::from_secs(1)).await;
        let mut slot = slot.lock().await;
        is_missing = match &mut slot.idle {
            Some(db) => options.check(db).await.is_err(),
            // A connection that was taken just now is still in use.
            None => slot.used_at.elapsed() > TRUSTED_FOR,
        };
        if is_missing {
            slot.idle = None;
        }
    }
}
