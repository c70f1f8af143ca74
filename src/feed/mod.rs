//! Events as the platform's back end sees them, in the feed and in webhooks.

mod kinds;
pub mod retention;

use actix_web::{
    get,
    web::{Data, Json, Path},
};
pub use kinds::EventType;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use crate::{
    access::Staff,
    clock::DateTime,
    events::{self, Recorded},
    ids::prefixed_id,
    infra::Context,
    web::{Code, Cursor, Limit, Page, Problem, Query, Routes},
};

#[derive(Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(transparent)]
pub struct EventId(pub i64);

impl EventId {
    fn from_number(number: i64) -> Self {
        Self(number)
    }

    fn number(self) -> i64 {
        self.0
    }
}

prefixed_id!(EventId, "evt", 16, i64, "00000000000004d2");

#[derive(Serialize, ToSchema)]
#[schema(as = Event)]
pub struct EventView {
    /// Later events have greater ids.
    pub id: EventId,
    /// New types may appear.
    #[serde(rename = "type")]
    #[schema(examples("listing.funded"))]
    pub kind: String,
    pub timestamp: DateTime,
    /// The resource that changed, in its state at that time.
    #[schema(value_type = HashMap<String, Value>)]
    pub data: Box<RawValue>,
}

impl From<Recorded> for EventView {
    fn from(Recorded { id, at, event }: Recorded) -> Self {
        Self { id: EventId(id), kind: event.kind, timestamp: at, data: event.data.0 }
    }
}

pub fn routes(routes: &mut Routes) {
    routes.service(list_events).service(show_event);
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
struct FeedQuery {
    /// The last event that you have handled. Without it, the feed begins with the oldest one kept.
    #[param(inline)]
    after: Option<EventId>,
    #[serde(default)]
    #[param(inline)]
    limit: Limit,
    #[param(inline)]
    cursor: Option<Cursor>,
}

/// List events, oldest first
///
/// Poll with `after`. No event ever appears before one that you have already seen.
#[utoipa::path(tag = "Events", security(("operator" = []), ("finance" = [])), params(FeedQuery), responses((status = 200, body = Page<EventView>), (status = 410)))]
#[get("/v1/events")]
async fn list_events(
    _: Staff,
    context: Data<Context>,
    Query(query): Query<FeedQuery>,
) -> Result<Json<Page<EventView>>, Problem> {
    let after = Cursor::key(&query.cursor)?.or(query.after).map(EventId::number);
    let events = events::after(&context.db, after.unwrap_or(0), query.limit.to_fetch()).await?;
    // Read second, so that it also shows what was pruned while the events were read.
    let pruned = retention::pruned_through(&context.db).await?;
    if after.is_some_and(|after| after < pruned) {
        return Err(Code::EventsExpired.into());
    }
    Ok(Json(Page::of(events, query.limit, |event| EventId(event.id)).map(EventView::from)))
}

/// Show an event that is still kept
#[utoipa::path(tag = "Events", security(("operator" = []), ("finance" = [])), responses((status = 200, body = EventView)))]
#[get("/v1/events/{id}")]
async fn show_event(
    _: Staff,
    context: Data<Context>,
    id: Path<EventId>,
) -> Result<Json<EventView>, Problem> {
    let found = sqlx::query!(r#"SELECT kind, at, data AS "data: sqlx::types::Json<Box<RawValue>>" FROM events WHERE id = $1"#, id.0)
        .map(|row| EventView { id: *id, kind: row.kind, timestamp: row.at, data: row.data.0 });
    found.fetch_optional(&context.db).await?.map(Json).ok_or_else(|| Problem::not_found("event"))
}
