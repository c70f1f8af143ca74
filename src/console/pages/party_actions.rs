//! Creating, editing, suspending and erasing a party.

use actix_web::{
    HttpResponse, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde_json::json;

use crate::{
    access::{Operator, keys::Role},
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        field::Typed,
        format,
        request::{Notice, StaffRequest},
    },
    erasure,
    ids::PartyId,
    parties::{self, Profile},
    web::{Changes, OptionalReason, RequiredReason},
};

const PROFILE: &[Field] = &[
    Field::required("name", "Name", ""),
    Field::EXTERNAL_ID,
    Field::optional("kind", "Kind", "").one_of(&[
        ("", "Not known"),
        ("person", "Person"),
        ("company", "Company"),
    ]),
    Field::optional("country", "Country", "Two letters, such as NL."),
    Field::optional(
        "verified_until",
        "Verified until",
        "After it, the party is treated as suspended.",
    )
    .time(),
    Field::optional("withholding_rate", "Tax withheld", "Of the interest that it gets.").percent(),
    Field::METADATA,
];

pub const CREATE: Action = Action {
    path: "/parties",
    role: Some(Role::Operator),
    verb: "Add party",
    style: ButtonStyle::Primary,
    effect: "A party can invest, borrow or do both. It gets a payment reference for its bank transfers.",
    fields: PROFILE,
    done: "Party added",
};

const EDIT: Action = Action {
    path: "/parties/{id}/edit",
    role: Some(Role::Operator),
    verb: "Edit",
    style: ButtonStyle::Plain,
    effect: "A new tax rate applies to the interest that is paid from now on.",
    fields: PROFILE,
    done: "Saved",
};

const SUSPEND: Action = Action {
    path: "/parties/{id}/suspend",
    role: Some(Role::Operator),
    verb: "Suspend",
    style: ButtonStyle::Danger,
    effect: "The party cannot bid, withdraw or have a loan disbursed until it is reinstated. Its existing bids are not affected.",
    fields: &[Field::NOTE],
    done: "Suspended",
};

const REINSTATE: Action = Action {
    path: "/parties/{id}/reinstate",
    role: Some(Role::Operator),
    verb: "Reinstate",
    style: ButtonStyle::Primary,
    effect: "The party can bid, withdraw and have loans disbursed again.",
    fields: &[Field::NOTE],
    done: "Reinstated",
};

pub const ERASE: Action = Action {
    path: "/parties/{id}/erase",
    role: Some(Role::Operator),
    verb: "Erase",
    style: ButtonStyle::Danger,
    effect: "This cannot be undone. The party's name, accounts, listing texts and every note about it go; the books keep its id and amounts. It is refused while the party has money, a debt, a bid or a loan.",
    fields: &[Field::required(
        "reason",
        "Reason",
        "Goes into the audit log, so leave out the name.",
    )],
    done: "Erased",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((create, edit, suspend, reinstate, erase));
}

pub fn buttons(request: &StaffRequest, party: &Profile) -> Markup {
    let form = |action| request.form(action, party.id, &party.name);
    html! {
        (form(&EDIT)
            .value("name", &party.name)
            .value_if("external_id", party.external_id.as_ref())
            .value("kind", format::api_name(&party.kind))
            .value("country", format::api_name(&party.country))
            .time("verified_until", party.verified_until)
            .value("withholding_rate", party.withholding_rate.normalized())
            .value_if("metadata", party.metadata.as_ref().and_then(format::metadata)))
        (request.button_to(Some(Role::Operator), format!("/parties/{}/listings/new", party.id), "New listing"))
        (form(if party.suspended { &REINSTATE } else { &SUSPEND }))
    }
}

#[post("/parties")]
async fn create(Operator(staff): Operator, request: StaffRequest) -> HttpResponse {
    let operation = async |typed: Typed| {
        let new = typed.into_json::<Changes>(PROFILE)?.over(json!({}))?;
        parties::create(&request.context, &staff, new, request.create_key()?).await
    };
    let to_its_page = |party: Profile, outcome| Outcome {
        to: format!("/console/parties/{}", party.id),
        ..outcome
    };
    request.perform_then(&CREATE, operation, to_its_page).await
}

#[post("/parties/{id}/edit")]
async fn edit(Operator(staff): Operator, request: StaffRequest, id: Path<PartyId>) -> HttpResponse {
    let operation = async |typed: Typed| {
        parties::edit(&request.context, &staff, *id, typed.into_json(PROFILE)?).await
    };
    request.perform(&EDIT, operation).await
}

#[post("/parties/{id}/suspend")]
async fn suspend(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        parties::set_suspended(&request.context, &staff, *id, true, reason.as_ref()).await
    };
    request.perform(&SUSPEND, operation).await
}

#[post("/parties/{id}/reinstate")]
async fn reinstate(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        parties::set_suspended(&request.context, &staff, *id, false, reason.as_ref()).await
    };
    request.perform(&REINSTATE, operation).await
}

#[post("/parties/{id}/erase")]
async fn erase(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation = async |RequiredReason { reason }| {
        erasure::erase(&request.context, &staff, *id, &reason).await
    };
    let without_the_name = |_, outcome| Outcome { notice: Notice::good(ERASE.done), ..outcome };
    request.perform_then(&ERASE, operation, without_the_name).await
}
