//! A listing's description and documents, and what only staff see of it.

use actix_web::{
    HttpResponse, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use crate::{
    access::{Operator, keys::Role},
    console::{
        action::{Action, ButtonStyle, Field},
        field::Typed,
        format,
        request::StaffRequest,
        terms,
    },
    ids::ListingId,
    listings::{self, Details, Document, Listing, ListingActor, Status},
    web::Problem,
};

const ADD_DOCUMENT: Action = Action {
    path: "/listings/{id}/documents",
    role: Some(Role::Operator),
    verb: "Add document",
    style: ButtonStyle::Plain,
    effect: "Investors get a link to a file that your platform hosts. It replaces a document with the same address.",
    fields: &[
        Field::required("title", "Title", "Such as “Annual accounts”."),
        Field::optional("checksum", "Checksum", "Shows that the file has not changed."),
        Field::required("url", "Address", "Begins with https://"),
    ],
    done: "Document added",
};

const REMOVE_DOCUMENT: Action = Action {
    path: "/listings/{id}/documents/remove",
    role: Some(Role::Operator),
    verb: "Remove",
    style: ButtonStyle::Danger,
    effect: "The link goes from the listing. The file stays where it is.",
    fields: &[],
    done: "Document removed",
};

const EDIT_STAFF_DATA: Action = Action {
    path: "/listings/{id}/staff-data",
    role: Some(Role::Operator),
    verb: "Edit data",
    style: ButtonStyle::Plain,
    effect: "Only staff and your platform's own programs see these.",
    fields: &[Field::EXTERNAL_ID, Field::METADATA],
    done: "Saved",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((add_document, remove_document, edit_staff_data));
}

pub async fn show(request: &StaffRequest, listing: &Listing) -> sqlx::Result<Markup> {
    let Details { description, documents, external_id, metadata } =
        Details::of(&request.context.db, listing.id).await?;
    let (id, title, is_draft) = (listing.id, &listing.terms.title, listing.status == Status::Draft);
    let metadata = format::metadata(&metadata);
    Ok(html! {
        div.split.top {
            section.card.padded {
                div.heading { h2 { "What investors read" } @if is_draft { (request.form(&ADD_DOCUMENT, id, title)) } }
                @match description {
                    Some(text) => p.paragraphs dir="auto" { (text) },
                    None => p.muted { "It has no description." },
                }
                @for document in &documents {
                    div.heading {
                        a href=(document.url.as_str()) rel="noreferrer" { bdi { (document.title.as_str()) } }
                        @if is_draft {
                            (request.form(&REMOVE_DOCUMENT, id, document.title.as_str()).value("url", document.url.as_str()))
                        }
                    }
                }
            }
            div.stack {
                @if listing.approved_at.is_some() { section.card.padded { h2 { "Set at approval" } (terms::platforms(listing)) } }
                section.card.padded {
                    div.heading {
                        h2 { "Only for staff" }
                        (request.form(&EDIT_STAFF_DATA, id, title).value_if("external_id", external_id.as_ref()).value_if("metadata", metadata.as_ref()))
                    }
                    (format::facts([("External id", format::or_dash(external_id.map(|id| html! { bdi { (id) } })))]))
                    @if let Some(metadata) = metadata { pre { (metadata) } }
                }
            }
        }
    })
}

#[post("/listings/{id}/documents")]
async fn add_document(_: Operator, request: StaffRequest, id: Path<ListingId>) -> HttpResponse {
    let operation = async |new: Document| {
        replace_document(&request, *id, new.url.as_str(), Some(new.clone())).await
    };
    request.perform(&ADD_DOCUMENT, operation).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Removal {
    url: String,
}

#[post("/listings/{id}/documents/remove")]
async fn remove_document(_: Operator, request: StaffRequest, id: Path<ListingId>) -> HttpResponse {
    let operation = async |Removal { url }| replace_document(&request, *id, &url, None).await;
    request.perform(&REMOVE_DOCUMENT, operation).await
}

async fn replace_document(
    request: &StaffRequest,
    id: ListingId,
    url: &str,
    new: Option<Document>,
) -> Result<Listing, Problem> {
    let mut documents = Details::of(&request.context.db, id).await?.documents;
    documents.retain(|document| document.url.as_str() != url);
    documents.extend(new);
    let changes = serde_json::from_value(json!({"documents": documents}));
    let operator = ListingActor::Operator(&request.staff);
    listings::edit(&request.context, operator, id, changes.map_err(Problem::internal)?).await
}

#[post("/listings/{id}/staff-data")]
async fn edit_staff_data(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |typed: Typed| {
        let changes = typed.into_json(EDIT_STAFF_DATA.fields)?;
        listings::edit(&request.context, ListingActor::Operator(&staff), *id, changes).await
    };
    request.perform(&EDIT_STAFF_DATA, operation).await
}
