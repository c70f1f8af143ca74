//! The endpoints that are sent events, and each one's deliveries.

use actix_web::{
    get,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;

use super::{history, webhook_actions};
use crate::{
    access::Operator,
    console::{format, layout::Heading, request::StaffRequest},
    web::{Cursor, Limit, Problem},
    webhooks::{
        EndpointId,
        deliveries::{self, Attempt, DeliveryStatus},
        endpoints::{self, Endpoint},
    },
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((list_webhooks, show_webhook));
}

#[get("/webhooks")]
async fn list_webhooks(_: Operator, request: StaffRequest) -> Result<Markup, Problem> {
    let all = endpoints::list(&request.context.db).await?;
    let table =
        format::table(["Address", "Status", "Events", "Added"], &all, "No webhooks.", |each| {
            [
                html! { a href={ "/console/webhooks/" (each.id) } { bdi { (each.url) } } },
                status(each),
                event_types(each),
                request.time(each.created_at),
            ]
        });
    let heading = Heading {
        actions: request.button(&webhook_actions::CREATE, "", ""),
        ..Heading::new("Webhooks", "Where your platform's programs are told what has happened.")
    };
    Ok(request.page(heading, table))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Filter {
    status: Option<DeliveryStatus>,
    cursor: Option<Cursor>,
}

#[get("/webhooks/{id}")]
async fn show_webhook(
    _: Operator,
    request: StaffRequest,
    id: Path<EndpointId>,
) -> Result<Markup, Problem> {
    let (db, filter) = (&request.context.db, request.fields.parse::<Filter>()?);
    let (endpoint, before) = (endpoints::get(db, *id).await?, Cursor::key(&filter.cursor)?);
    let page = deliveries::newest(db, endpoint.id, filter.status, before, Limit::default()).await?;
    let columns = ["Event", "Status", "Latest attempt", "Next attempt", ""];
    let table = format::table(columns, &page.data, "No deliveries.", |delivery| {
        [
            html! { (delivery.event_type) small { code.id { (delivery.event_id) } } },
            format::badge(&delivery.status),
            format::or_dash(delivery.attempts.first().map(|latest| attempt(&request, latest))),
            format::or_dash(delivery.next_attempt_at.map(|time| request.time(time))),
            html! { div.actions { (webhook_actions::resend(&request, &endpoint, delivery)) } },
        ]
    });
    let heading = Heading {
        title: &endpoint.url,
        beside: status(&endpoint),
        below: event_types(&endpoint),
        actions: webhook_actions::buttons(&request, &endpoint),
    };
    let content = html! {
        @if let Some(since) = endpoint.failing_since {
            p.banner.bad { "No attempt has succeeded since " (request.time(since)) "." }
        }
        (request.tabs("status", "", &["", "pending", "failed", "delivered"]))
        (table)
        (request.pager(&page))
        (history::section(&request, endpoint.id).await?)
    };
    Ok(request.page(heading, content))
}

fn status(endpoint: &Endpoint) -> Markup {
    format::badge(&match endpoint.failing_since {
        _ if !endpoint.enabled => "disabled",
        Some(_) => "failing",
        None => "active",
    })
}

fn event_types(endpoint: &Endpoint) -> Markup {
    html! { (endpoint.event_types.as_ref().map_or("Every event".into(), |types| types.join(", "))) }
}

fn attempt(request: &StaffRequest, attempt: &Attempt) -> Markup {
    html! {
        (request.time(attempt.at))
        small {
            @if let Some(status) = attempt.response_status { "Answered " (status) }
            @if let Some(error) = &attempt.error { bdi { (error) } }
        }
    }
}
