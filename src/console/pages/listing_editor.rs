//! Drafting a listing for a borrower, and editing a draft.

use actix_web::{
    HttpResponse, get, post,
    web::{Path, ServiceConfig},
};
use maud::Markup;
use serde_json::json;

use crate::{
    access::{Operator, keys::Role},
    console::{
        action::{Action, ButtonStyle, Field, Outcome},
        field::Typed,
        format,
        layout::Heading,
        request::StaffRequest,
    },
    ids::{ListingId, PartyId},
    listings::{self, Details, Listing, ListingActor, store},
    parties,
    web::{Changes, Problem},
};

const TERMS: &[Field] = &[
    Field::required("title", "Title", "Investors see it, so leave out names.").wide(),
    Field::required("amount", "Amount", "Such as 25,000.00.").amount(),
    Field::required("currency", "Currency", "Such as EUR.").currency(),
    Field::required("annual_rate", "Rate", "A year.").percent(),
    Field::required("term_months", "Term", "In months.").whole_number(),
    Field::optional("repayment", "Repayment", "").one_of(&[
        ("annuity", "Equal monthly payments"),
        ("equal_principal", "Equal principal each month"),
        ("interest_only", "Interest only, principal last"),
        ("bullet", "One payment at the end"),
    ]),
    Field::optional("rounding", "Rounding of equal payments", "")
        .one_of(&[("nearest", "To the nearest"), ("up", "Up")]),
    Field::optional("opens_at", "Opens", "On approval, if left empty.").time(),
    Field::optional("closes_at", "Closes", "14 days after opening, if left empty.").time(),
    Field::optional("min_funding", "Minimum funding", "The whole amount, if left empty.").amount(),
    Field::optional("min_bid", "Minimum bid", "").amount(),
    Field::optional("bid_step", "Bid step", "Bids are multiples of it.").amount(),
    Field::optional("max_per_investor", "Most for each investor", "").amount(),
    Field::optional("one_bid_per_investor", "Bids of each investor", "")
        .one_of(&[("false", "Many"), ("true", "One")]),
    Field::optional("description", "Description", "Plain text, which investors see and search.")
        .paragraphs(),
];

const CREATE: Action = Action {
    path: "/parties/{id}/listings",
    role: Some(Role::Operator),
    verb: "Save draft",
    style: ButtonStyle::Primary,
    effect: "Investors do not see a draft. You can add documents and edit it until you submit it for review.",
    fields: TERMS,
    done: "Listing drafted",
};

const EDIT: Action = Action { path: "/listings/{id}/edit", done: "Saved", ..CREATE };

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((new_listing, create_listing, edit_form, edit_listing));
}

#[get("/parties/{id}/listings/new")]
async fn new_listing(
    _: Operator,
    request: StaffRequest,
    id: Path<PartyId>,
) -> Result<Markup, Problem> {
    let borrower = parties::get(&request.context.db, *id).await?;
    let form = (request.form(&CREATE, borrower.id, &borrower.name).subject(""))
        .value("_back", format!("/console/parties/{}", borrower.id));
    Ok(request.page(Heading::new("New listing", &format!("For {}", borrower.name)), form.card()))
}

#[post("/parties/{id}/listings")]
async fn create_listing(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<PartyId>,
) -> HttpResponse {
    let operation = async |typed: Typed| {
        let new = typed.into_json::<Changes>(TERMS)?.over(json!({"borrower_id": *id}))?;
        let operator = ListingActor::Operator(&staff);
        listings::create(&request.context, operator, new, request.create_key()?).await
    };
    let to_its_page = |listing: Listing, outcome| Outcome {
        to: format!("/console/listings/{}", listing.id),
        ..outcome
    };
    request.perform_then(&CREATE, operation, to_its_page).await
}

#[get("/listings/{id}/edit")]
async fn edit_form(
    _: Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> Result<Markup, Problem> {
    let db = &request.context.db;
    let Listing { id, terms, .. } = store::get(db, *id, &request.caller()).await?;
    let (rules, money) = (terms.rules, |minor| terms.currency.money(minor));
    // A default stays empty, so that it follows a new amount or currency.
    let unless = |minor, default| (minor != default).then(|| money(minor));
    let form = (request.form(&EDIT, id, &terms.title))
        .value("_back", format!("/console/listings/{id}"))
        .value("title", &terms.title)
        .value("amount", money(rules.amount))
        .value("currency", terms.currency)
        .value("annual_rate", terms.annual_rate)
        .value("term_months", terms.term_months)
        .value("repayment", format::api_name(&terms.repayment))
        .value("rounding", format::api_name(&terms.rounding))
        .time("opens_at", terms.opens_at)
        .time("closes_at", terms.closes_at)
        .value_if("min_funding", unless(terms.min_funding, rules.amount))
        .value_if("min_bid", unless(rules.min_bid, 1))
        .value_if("bid_step", unless(rules.bid_step, 1))
        .value_if("max_per_investor", rules.max_per_investor.map(money))
        .value("one_bid_per_investor", rules.one_bid_per_investor)
        .value_if("description", Details::of(db, id).await?.description);
    Ok(request.page(Heading::new("Edit listing", &terms.title), form.card()))
}

#[post("/listings/{id}/edit")]
async fn edit_listing(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |typed: Typed| {
        let operator = ListingActor::Operator(&staff);
        listings::edit(&request.context, operator, *id, typed.into_json(TERMS)?).await
    };
    request.perform(&EDIT, operation).await
}
