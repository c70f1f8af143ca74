//! The servers, the bids on their way, and the switch that pauses.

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
        action::{Action, Field, Tone},
        layout::Heading,
        show,
        visit::Visit,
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
    tone: Tone::Danger,
    effect: "Every node refuses new ones within a second, until an operator resumes them. What is under way goes on.",
    fields: &[Field::NOTE],
    done: "Paused",
};

const RESUME: Action = Action {
    path: "/pipeline/{id}/resume",
    role: Some(Role::Operator),
    verb: "Resume",
    tone: Tone::Primary,
    effect: "Every node takes new ones again within a second.",
    fields: &[Field::NOTE],
    done: "Resumed",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((show_pipeline, pause, resume));
}

#[get("/pipeline")]
async fn show_pipeline(
    visit: Visit,
    health: Data<Health>,
    bids: Data<Bids>,
) -> Result<Markup, Problem> {
    let (context, servers) = (&visit.context, health.servers(&bids));
    let metrics = &context.metrics;
    let pauses = pauses::list(context).await?;
    let parked = parking::list(context, MOST_PARKED_SHOWN).await?;
    let content = html! {
        div.figures {
            @if servers.redis == ServerState::Up {
                (show::figure("Groups on their way", show::number(metrics.outbox_groups.get()), "Past the gate, not yet in Postgres"))
                (show::figure("Oldest of them", format!("{} s", show::number(metrics.outbox_age_seconds.get())), "Normally 0"))
            } @else {
                (show::figure("Groups on their way", "Unknown", "Redis is down"))
            }
            (show::figure("Parked messages", show::number(metrics.parked_messages.get()), "Normally 0"))
        }
        div.halves {
            section.card.padded {
                h2 { "Servers" }
                (show::facts([
                    ("Postgres", show::badge(&servers.postgres)),
                    ("Redis", show::badge(&servers.redis)),
                    ("RabbitMQ", show::badge(&servers.rabbitmq)),
                ]))
            }
            section.card.padded { h2 { "Switches" } @for state in &pauses { (switch(&visit, state)) } }
        }
        h2 { "This node, since it started" }
        div.halves {
            section.card.padded { h2 { "Answers to bids" } (outcomes(metrics)) }
            section.card.padded {
                h2 { "The gate" }
                (show::facts([
                    ("Commits tried again", html! { (show::number(metrics.watch_aborts.get())) }),
                    ("Restocks", html! { (show::number(metrics.restocks.get())) }),
                    ("Rebuilds", html! { (show::number(metrics.rebuilds.get())) }),
                ]))
            }
        }
        @if !parked.is_empty() {
            h2 { "Parked messages" } p.muted { "The oldest. Replay or discard them with " code { "fullbook parked" } "." }
            (show::table(["Parked", "#Lane", "Cause"], &parked, "", |message| [
                visit.time(message.parked_at),
                html! { (message.lane) },
                html! { bdi { (message.cause) } },
            ]))
        }
    };
    let actions = html! { a.button href="/console/pipeline" { "Refresh" } };
    Ok(visit.page(
        Heading {
            actions,
            ..Heading::new("Pipeline", "The way of bids from the gate to the books.")
        },
        content,
    ))
}

fn switch(visit: &Visit, state: &Pause) -> Markup {
    let name = show::words(&state.activity);
    html! {
        div.heading {
            div {
                div.title { (name) (show::badge(&if state.paused { "paused" } else { "running" })) }
                @if let Some(time) = state.paused_at {
                    small { "Since " (visit.time(time)) @if let Some(reason) = &state.reason { ": " bdi { (reason) } } }
                }
            }
            div.actions { (visit.button(if state.paused { &RESUME } else { &PAUSE }, state.activity, &name)) }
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
        dl { @for (outcome, count) in counted { div { dt { (show::words(&outcome)) } dd { (show::number(count)) } } } }
    }
}

#[post("/pipeline/{activity}/pause")]
async fn pause(staff: Staff, visit: Visit, activity: Path<Activity>) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        pauses::set(&visit.context, (&staff).into(), *activity, true, reason.as_ref()).await
    };
    visit.perform(&PAUSE, operation).await
}

#[post("/pipeline/{activity}/resume")]
async fn resume(Operator(staff): Operator, visit: Visit, activity: Path<Activity>) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        pauses::set(&visit.context, (&staff).into(), *activity, false, reason.as_ref()).await
    };
    visit.perform(&RESUME, operation).await
}
