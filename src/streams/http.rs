use actix_web::{
    HttpResponse, get,
    web::{Data, Path},
};

use super::{
    Streams,
    messages::{self, PartyUpdate, Progress},
    response::Subscription,
};
use crate::{
    access::Caller,
    ids::{ListingId, PartyId},
    infra::Context,
    listings, parties,
    web::{Problem, Routes},
};

pub fn routes(routes: &mut Routes) {
    routes.service(stream_listing).service(stream_party);
}

/// Watch a listing's progress
///
/// Server-sent events: the first at once, and another within a second of each change. The stream
/// ends when the token does, and when the node drains.
#[utoipa::path(tag = "Streams", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = Progress, content_type = "text/event-stream")))]
#[get("/v1/listings/{id}/stream")]
async fn stream_listing(
    caller: Caller,
    context: Data<Context>,
    streams: Data<Streams>,
    id: Path<ListingId>,
) -> Result<HttpResponse, Problem> {
    let hub = &streams.0;
    let subscription = Subscription::new(hub, caller.clone(), hub.listings.subscribe(*id), None)?;
    let listing = listings::store::get(&context.db, *id, &caller).await?;
    Ok(subscription.respond(messages::progress(&listing)))
}

/// Watch a party's wallets and bids
///
/// Server-sent events: a snapshot at once, and then what changes, within a second. The stream ends
/// when the token does, and when the node drains.
#[utoipa::path(tag = "Streams", security(("party" = []), ("operator" = []), ("finance" = [])), responses((status = 200, body = PartyUpdate, content_type = "text/event-stream")))]
#[get("/v1/parties/{id}/stream")]
async fn stream_party(
    caller: Caller,
    context: Data<Context>,
    streams: Data<Streams>,
    id: Path<PartyId>,
) -> Result<HttpResponse, Problem> {
    let hub = &streams.0;
    parties::get_as(&context.db, *id, &caller).await?;
    let subscription = Subscription::new(hub, caller, hub.parties.subscribe(*id), Some(*id))?;
    Ok(subscription.respond(hub.snapshots.get(*id).await?))
}
