//! What an operator can do with a webhook.

use actix_web::{
    HttpResponse, post,
    web::{Data, Path, ServiceConfig},
};
use maud::{Markup, Render, html};
use serde::Deserialize;

use crate::{
    access::{Operator, keys::Role},
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        format,
        request::{Notice, StaffRequest},
    },
    web::{Empty, OptionalReason, Problem},
    webhooks::{
        AllowedAddresses, EndpointId,
        deliveries::Delivery,
        endpoints::{self, Endpoint, NewEndpoint, Replay, Rotation, WithSecret},
    },
};

pub const CREATE: Action = Action {
    path: "/webhooks",
    role: Some(Role::Operator),
    verb: "Add webhook",
    style: ButtonStyle::Primary,
    effect: "The address is sent the events that happen from now on. They hold parties' names and amounts.",
    fields: &[
        Field::required("url", "Address", "Begins with https://").wide(),
        Field::optional(
            "event_types",
            "Events",
            "Such as listing.funded, deposit.received. All, if left empty.",
        )
        .wide(),
    ],
    done: "Webhook added",
};

const DISABLE: Action = Action {
    path: "/webhooks/{id}/disable",
    role: Some(Role::Operator),
    verb: "Disable",
    style: ButtonStyle::Plain,
    effect: "Nothing is sent to it until it is enabled. It keeps its place among the events.",
    fields: &[Field::NOTE],
    done: "Disabled",
};

const ENABLE: Action = Action {
    path: "/webhooks/{id}/enable",
    verb: "Enable",
    style: ButtonStyle::Primary,
    effect: "It is sent events again, beginning with those that it missed.",
    done: "Enabled",
    ..DISABLE
};

const ROTATE: Action = Action {
    path: "/webhooks/{id}/rotate",
    role: Some(Role::Operator),
    verb: "New secret",
    style: ButtonStyle::Plain,
    effect: "The new secret is shown once. Give it to the program at this address before the old one ends.",
    fields: &[Field::optional("overlap_seconds", "The old secret ends", "").one_of(&[
        ("86400", "In a day"),
        ("604800", "In a week"),
        ("0", "Now"),
    ])],
    done: "Secret renewed",
};

const REPLAY: Action = Action {
    path: "/webhooks/{id}/replay",
    role: Some(Role::Operator),
    verb: "Resend failed",
    style: ButtonStyle::Plain,
    effect: "Every delivery that was given up is sent again.",
    fields: &[],
    done: "Queued",
};

const RESEND: Action = Action { verb: "Resend", effect: "This event is sent again.", ..REPLAY };

const REMOVE: Action = Action {
    path: "/webhooks/{id}/remove",
    role: Some(Role::Operator),
    verb: "Remove",
    style: ButtonStyle::Danger,
    effect: "This is final. Its secrets and its deliveries go with it.",
    fields: &[],
    done: "Webhook removed",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((create, disable, enable, rotate, replay, remove));
}

pub fn buttons(request: &StaffRequest, endpoint: &Endpoint) -> Markup {
    let switch = if endpoint.enabled { &DISABLE } else { &ENABLE };
    html! { @for action in [&REPLAY, &ROTATE, switch, &REMOVE] { (request.form(action, endpoint.id, &endpoint.url)) } }
}

pub fn resend(request: &StaffRequest, endpoint: &Endpoint, delivery: &Delivery) -> Markup {
    let form = request.form(&RESEND, endpoint.id, &delivery.event_type);
    form.value("event_id", delivery.event_id).render()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TypedEndpoint {
    url: String,
    event_types: Option<String>,
}

#[post("/webhooks")]
async fn create(
    Operator(staff): Operator,
    request: StaffRequest,
    allowed: Data<AllowedAddresses>,
) -> HttpResponse {
    let operation = async |TypedEndpoint { url, event_types }| {
        let parse = |text: String| {
            text.split([',', ' ']).filter(|kind| !kind.is_empty()).map(str::parse).collect()
        };
        let event_types = (event_types.map(parse).transpose())
            .map_err(|cause: String| Problem::invalid("event_types", cause))?;
        let new = NewEndpoint { url, event_types };
        endpoints::create(&request.context, **allowed, &staff, new, request.create_key()?).await
    };
    request.perform_then(&CREATE, operation, show_secret).await
}

fn show_secret(WithSecret { endpoint, secret }: WithSecret, _: Outcome) -> Outcome {
    Outcome {
        to: format!("/console/webhooks/{}", endpoint.id),
        notice: Notice::good(format!(
            "Copy its secret now, because it is not shown again: {secret}"
        )),
    }
}

#[post("/webhooks/{id}/disable")]
async fn disable(_: Operator, request: StaffRequest, id: Path<EndpointId>) -> HttpResponse {
    switch(&request, *id, false).await
}

#[post("/webhooks/{id}/enable")]
async fn enable(_: Operator, request: StaffRequest, id: Path<EndpointId>) -> HttpResponse {
    switch(&request, *id, true).await
}

async fn switch(request: &StaffRequest, id: EndpointId, enabled: bool) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        endpoints::set_enabled(&request.context, &request.staff, id, enabled, reason.as_ref()).await
    };
    request.perform(if enabled { &ENABLE } else { &DISABLE }, operation).await
}

#[post("/webhooks/{id}/rotate")]
async fn rotate(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<EndpointId>,
) -> HttpResponse {
    let operation = async |rotation: Rotation| {
        endpoints::rotate_secret(&request.context, &staff, *id, rotation.overlap()?).await
    };
    request.perform_then(&ROTATE, operation, show_secret).await
}

#[post("/webhooks/{id}/replay")]
async fn replay(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<EndpointId>,
) -> HttpResponse {
    let operation = async |Replay { event_id }| {
        endpoints::replay(&request.context, &staff, *id, event_id).await
    };
    let say_how_many = |queued: u64, outcome| Outcome {
        notice: Notice::good(format!("Queued: {}", format::count(queued as i64, "event"))),
        ..outcome
    };
    request.perform_then(&REPLAY, operation, say_how_many).await
}

#[post("/webhooks/{id}/remove")]
async fn remove(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<EndpointId>,
) -> HttpResponse {
    let operation = async |Empty {}| endpoints::remove(&request.context, &staff, *id).await;
    let to_the_list = |(), outcome| Outcome { to: "/console/webhooks".into(), ..outcome };
    request.perform_then(&REMOVE, operation, to_the_list).await
}
