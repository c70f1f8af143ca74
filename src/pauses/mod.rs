//! Pausing new bids, payouts or trades on every node. Those already in flight continue.

mod http;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

pub use http::routes;
use serde::{Deserialize, Serialize};
use sqlx::PgExecutor;
use strum::VariantArray;
use tokio::sync::SetOnce;
use utoipa::ToSchema;

use crate::{
    access::audit::{self, Actor},
    clock::DateTime,
    events::{self, Event},
    infra::{Context, Tasks},
    text::Reason,
    web::{Code, Problem},
};

const LOOK_EVERY: Duration = Duration::from_millis(500);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    ToSchema,
    sqlx::Type,
    clap::ValueEnum,
    strum::Display,
    strum::IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Activity {
    /// New bids, by hand and by auto-invest
    Bids,
    /// Disbursements and withdrawals
    Payouts,
    /// New offers and purchases on the secondary market
    Trades,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Pause {
    pub activity: Activity,
    pub paused: bool,
    #[schema(required)]
    pub paused_at: Option<DateTime>,
    #[schema(required)]
    pub reason: Option<String>,
}

pub async fn get(db: impl PgExecutor<'_>, activity: Activity) -> sqlx::Result<Pause> {
    let row =
        sqlx::query!("SELECT paused_at, reason FROM pauses WHERE activity = $1", activity as _)
            .fetch_optional(db)
            .await?;
    let (paused_at, reason) = row.map_or((None, None), |row| (Some(row.paused_at), row.reason));
    Ok(Pause { activity, paused: paused_at.is_some(), paused_at, reason })
}

/// Every activity, paused or not.
pub async fn list(context: &Context) -> sqlx::Result<Vec<Pause>> {
    let mut pauses = Vec::new();
    for activity in Activity::VARIANTS {
        pauses.push(get(&context.db, *activity).await?);
    }
    Ok(pauses)
}

/// Pauses an activity or resumes it. Safe to repeat.
pub async fn set(
    context: &Context,
    actor: Actor<'_>,
    activity: Activity,
    paused: bool,
    reason: Option<&Reason>,
) -> Result<Pause, Problem> {
    let now = context.clock.now();
    let (change, action, event_kind) = if paused {
        let insert = sqlx::query!(
            "INSERT INTO pauses (activity, paused_at, reason) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            activity as _,
            now,
            reason.map(Reason::as_str),
        );
        (insert, "activity.pause", "activity.paused")
    } else {
        let delete = sqlx::query!("DELETE FROM pauses WHERE activity = $1", activity as _);
        (delete, "activity.resume", "activity.resumed")
    };
    let mut tx = context.db.begin().await?;
    let changed = change.execute(&mut *tx).await?;
    let pause = get(&mut *tx, activity).await?;
    if changed.rows_affected() > 0 {
        audit::record(&mut tx, actor, action, activity, reason, now).await?;
        events::record(&mut tx, &[Event::new(event_kind, &pause)], now).await?;
    }
    tx.commit().await?;
    Ok(pause)
}

/// Call this after the check for a repeated request, so that a repeat of a disbursement or withdrawal
/// that succeeded still gets its answer.
pub async fn refuse_paused_payouts(db: impl PgExecutor<'_>) -> Result<(), Problem> {
    if get(db, Activity::Payouts).await?.paused {
        return Err(Problem::new(Code::Paused, "Payouts are paused."));
    }
    Ok(())
}

/// Whether bids are paused, as this node last read it.
#[derive(Clone, Default)]
pub struct BidSwitch(Arc<SetOnce<AtomicBool>>);

impl BidSwitch {
    pub fn spawn(tasks: &Tasks, context: &Context) -> Self {
        let switch = Self::default();
        let state = (switch.clone(), context.db.clone());
        tasks.every("read the pause", LOOK_EVERY, &state, |(switch, db)| async move {
            let paused = get(&db, Activity::Bids).await?.paused;
            let _ = switch.0.set(paused.into());
            switch.0.wait().await.store(paused, Ordering::Relaxed);
            anyhow::Ok(())
        });
        switch
    }

    /// Waits for the first reading, so that a node that starts during a pause lets no bid through.
    pub async fn is_paused(&self) -> bool {
        self.0.wait().await.load(Ordering::Relaxed)
    }
}
