//! What staff can do on the secondary market.

use actix_web::{
    HttpResponse, post,
    web::{Path, ServiceConfig},
};
use maud::{Markup, Render, html};
use serde::Deserialize;

use crate::{
    access::{Caller, Operator, Staff, keys::Role},
    console::{
        action::{Action, ButtonStyle, Field},
        format,
        request::StaffRequest,
    },
    ids::{ListingId, PartyId},
    listings::{Listing, Status},
    loans::offers::OfferId,
    market::{
        offering, terms,
        transfers::{self, PositionTransfer},
        view::OfferView,
    },
    money::{Amount, Money},
    parties,
    text::{Label, Reason},
    web::{OptionalReason, Problem},
};

/// The approval's form has it too.
pub const TRADABLE: Field =
    Field::optional("tradable", "Secondary market", "Whether investors can sell what they hold.")
        .one_of(&[("false", "Not tradable"), ("true", "Tradable")]);

const SET_TERMS: Action = Action {
    path: "/market/{id}/terms",
    role: Some(Role::Operator),
    verb: "Change market terms",
    style: ButtonStyle::Primary,
    effect: "Open offers keep their premium and fee. They end if the loan stops being tradable.",
    fields: &[
        TRADABLE,
        Field::required("seller_fee", "Seller's fee", "Percent of each sale's price.").percent(),
        Field::required(
            "min_premium",
            "Lowest premium",
            "-20 allows a discount of 20%, and -100 any.",
        )
        .percent(),
        Field::required("max_premium", "Highest premium", "1000 allows any.").percent(),
        Field::NOTE,
    ],
    done: "Market terms changed",
};

const CANCEL: Action = Action {
    path: "/offers/{id}/cancel",
    role: Some(Role::Operator),
    verb: "Cancel offer",
    style: ButtonStyle::Plain,
    effect: "What has not been sold stays the seller's, who can offer it again.",
    fields: &[Field::NOTE],
    done: "Offer cancelled",
};

const TRANSFER: Action = Action {
    path: "/market/{id}/transfer",
    role: None,
    verb: "Transfer",
    style: ButtonStyle::Plain,
    effect: "The other party gets this principal and all that it pays from now on. The holder's open offers on the loan end.",
    fields: &[
        Field::required("to", "To", "The party's payment reference, external id or id."),
        Field::required("principal", "Principal", "At most what is outstanding.").amount(),
        Field::optional(
            "price",
            "Price",
            "Paid from that party's wallet. Leave it empty for none.",
        )
        .amount(),
        Field::REASON,
    ],
    done: "Transferred",
};

pub fn routes(routes: &mut ServiceConfig) {
    routes.service((set_terms, cancel, transfer));
}

pub fn terms_form(request: &StaffRequest, listing: &Listing) -> Markup {
    use Status::{Funded, Open, Repaying, Scheduled};
    let form = (request.form(&SET_TERMS, listing.id, &listing.terms.title))
        .value("tradable", listing.market.tradable)
        .value("seller_fee", listing.market.seller_fee)
        .value("min_premium", listing.market.min_premium)
        .value("max_premium", listing.market.max_premium);
    html! { @if matches!(listing.status, Scheduled | Open | Funded | Repaying) { (form) } }
}

pub fn cancel_form(request: &StaffRequest, offer: &OfferView) -> Markup {
    let about = format!("{} of {}", format::money_text(offer.principal), offer.title);
    request.button(&CANCEL, offer.id, &about)
}

pub fn transfer_form(
    request: &StaffRequest,
    listing: &Listing,
    (holder, name): (PartyId, &str),
    held: Money,
) -> Markup {
    (request.form(&TRANSFER, listing.id, &format!("{name}'s position in {}", listing.terms.title)))
        .currency(listing.terms.currency)
        // Its key makes it happen once, whatever else has happened to the loan.
        .subject("")
        .fact("Outstanding", format::money_text(held))
        .value("seller_id", holder)
        .value("principal", held)
        .render()
}

#[post("/market/{id}/terms")]
async fn set_terms(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<ListingId>,
) -> HttpResponse {
    let operation = async |changes| terms::change(&request.context, &staff, *id, changes).await;
    request.perform(&SET_TERMS, operation).await
}

#[post("/offers/{id}/cancel")]
async fn cancel(
    Operator(staff): Operator,
    request: StaffRequest,
    id: Path<OfferId>,
) -> HttpResponse {
    let operation = async |OptionalReason { reason }| {
        offering::cancel(&request.context, &Caller::Staff(staff), *id, reason.as_ref()).await
    };
    request.perform(&CANCEL, operation).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TransferForm {
    seller_id: PartyId,
    to: Label,
    principal: Amount,
    price: Option<Amount>,
    reason: Reason,
}

#[post("/market/{id}/transfer")]
async fn transfer(staff: Staff, request: StaffRequest, id: Path<ListingId>) -> HttpResponse {
    let operation = async |TransferForm { seller_id, to, principal, price, reason }| {
        let buyer_id = party_known_as(&request, &to).await?;
        let asked =
            PositionTransfer { seller_id, buyer_id, principal: Some(principal), price, reason };
        transfers::transfer(&request.context, &staff, *id, request.form_key()?, asked).await
    };
    request.perform(&TRANSFER, operation).await
}

/// Never by name, because two parties can share one.
async fn party_known_as(request: &StaffRequest, text: &Label) -> Result<PartyId, Problem> {
    let (typed, compact) = (text.as_str(), text.as_str().replace(' ', "").to_uppercase());
    let mut found = parties::search(&request.context.db, text, 3).await?;
    found.retain(|party| {
        party.id.to_string() == typed
            || party.external_id.as_deref() == Some(typed)
            || party.payment_reference.to_string() == compact
    });
    match found[..] {
        [ref party] => Ok(party.id),
        _ => {
            Err(Problem::invalid("to", "must be one party's payment reference, external id or id"))
        }
    }
}
