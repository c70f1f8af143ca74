//! The servers, the bids in flight, and pausing.

use actix_web::{
    HttpResponse, get, post,
    web::{Data, Path, ServiceConfig},
};
use maud::{Markup, html};
use strum::VariantArray;

use crate::{
    access::{Operator, Staff, keys::Role},
    bids::{self, Bids, parking},
    console::{
        action::{Action, ButtonStyle, Field},
        format,
        layout::Heading,
        request::StaffRequest,
    },
    health::{Health, ServerState},
    infra::metrics::Metrics,
    pauses::{self, Activity, Pause},
    web::{Code, OptionalReason, Problem},
};

const MOST_PARKED_SHOWN: i64 = 20;

const PAUSE: Action = Action {
    path: "/pipeline/{id}/pause",
    role: None,
    verb: "Pause",
    style: ButtonStyle::Danger,
    effect: "Every node refuses new ones within a second, until an operator resumes them. Those already in flight continue.",
    fields: &[Field::NOTE],
    done: "Paused",
};

const RESUME: Action = Action {
    path: "/pipeline/{id}/resume",
    role: Some(Role::Operator),
    verb: "Resume",
    style: ButtonStyle::Primary,
    effect: "Every node takes new ones again within a second.",
    fields: &[Field::NOTE],
    done: "Resumed",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((show_pipeline, pause, resume));
}

#[get("/pipeline")]
async fn show_pipeline(
    request: StaffRequest,
    health: Data<Health>,
    bids: Data<Bids>,
) -> Result<Markup, Problem> {
    let (context, servers) = (&request.context, health.servers(&bids));
    let metrics = &context.metrics;
    let parked = parking::list(context, MOST_PARKED_SHOWN).await?;
    let content = html! {
        div.figures {
            @if servers.redis == ServerState::Up {
                (format::figure("Groups in flight", format::number(metrics.outbox_groups.get()), "Past the gate, not yet in Postgres"))
                (format::figure("Oldest of them", format!("{} s", format::number(metrics.outbox_age_seconds.get())), "Normally 0"))
            } @else {
                (format::figure("Groups in flight", "Unknown", "Redis is down"))
            }
            (format::figure("Parked messages", format::number(metrics.parked_messages.get()), "Normally 0"))
        }
        div.halves {
            section.card.padded {
                h2 { "Servers" }
                (format::facts([
                    ("Postgres", format::badge(&servers.postgres)),
                    ("Redis", format::badge(&servers.redis)),
                    ("RabbitMQ", format::badge(&servers.rabbitmq)),
                ]))
            }
            section.card.padded { h2 { "Switches" } @for state in &request.pauses { (switch(&request, state)) } }
        }
        h2 { "This node, since it started" }
        div.halves {
            section.card.padded { h2 { "Answers to bids" } (outcomes(metrics)) }
            section.card.padded {
                h2 { "The gate" }
                (format::facts([
                    ("Commits tried again", html! { (format::number(metrics.watch_aborts.get())) }),
                    ("Restocks", html! { (format::number(metrics.restocks.get())) }),
                    ("Rebuilds", html! { (format::number(metrics.rebuilds.get())) }),
                ]))
            }
        }
        @if !parked.is_empty() {
            h2 { "Parked messages" } p.muted { "The oldest. Replay or discard them with " code { "fullbook parked" } "." }
            (format::table(["Parked", "#Lane", "Cause"], &parked, "", |message| [
                request.time(message.parked_at),
                html! { (message.lane) },
                html! { bdi { (message.cause) } },
            ]))
        }
    };
    let actions = html! { a.button href="/console/pipeline" { "Refresh" } };
    Ok(request.page(
        Heading {
            actions,
            ..Heading::new("Pipeline", "The servers, and the bids that are not yet in Postgres.")
        },
        content,
    ))
}

fn switch(request: &StaffRequest, state: &Pause) -> Markup {
    let name = format::words(&state.activity);
    html! {
        div.heading {
            div {
                div.title { (name) (format::badge(&if state.paused { "paused" } else { "running" })) }
                @if let Some(time) = state.paused_at {
                    small { "Since " (request.time(time)) @if let Some(reason) = &state.reason { ": " bdi { (reason) } } }
                }
            }
            div.actions { (request.button(if state.paused { &RESUME } else { &PAUSE }, state.activity, &name)) }
        }
    }
}

fn outcomes(metrics: &Metrics) -> Markup {
    let taken = [bids::Status::Accepted, bids::Status::Pending].map(<&str>::from);
    let counted: Vec<_> = (taken.into_iter().chain(Code::VARIANTS.iter().map(<&str>::from)))
        .filter_map(|outcome| {
            Some((outcome, metrics.bid_outcomes.get(&[("outcome", outcome)])?.get()))
        })
        .filter(|(_, count)| *count > 0)
        .collect();
    html! {
        @if counted.is_empty() { p.muted { "None yet." } }
        dl { @for (outcome, count) in counted { div { dt { (format::words(&outcome)) } dd { (format::number(count)) } } } }
    }
}

#[post("/pipeline/{activity}/pause")]
async fn pause(staff: Staff, request: StaffRequest, activity: Path<Activity>) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        pauses::set(&request.context, (&staff).into(), *activity, true, reason.as_ref()).await
    };
    request.perform(&PAUSE, operation).await
}

#[post("/pipeline/{activity}/resume")]
async fn resume(
    Operator(staff): Operator,
    request: StaffRequest,
    activity: Path<Activity>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        pauses::set(&request.context, (&staff).into(), *activity, false, reason.as_ref()).await
    };
    request.perform(&RESUME, operation).await
}
