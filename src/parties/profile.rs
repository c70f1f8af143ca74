//! What Fullbook knows of a party, and the requests that set it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::{
    ToSchema,
    openapi::{RefOr, Schema},
};

use super::reference::PaymentReference;
use crate::{
    clock::{DateTime, GivenTime},
    ids::PartyId,
    metadata::Metadata,
    money::Percent,
    text::{self, Label},
    web::{Changes, Problem},
};

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
#[schema(as = Party)]
pub struct Profile {
    pub id: PartyId,
    pub name: String,
    /// The platform's own id for this party.
    #[schema(required)]
    pub external_id: Option<String>,
    #[schema(required)]
    pub kind: Option<Kind>,
    #[schema(required)]
    pub country: Option<Country>,
    /// From this time on, the party cannot bid, withdraw or have a loan disbursed.
    #[schema(required)]
    pub verified_until: Option<DateTime>,
    /// Percent of its gross interest that is withheld as tax.
    pub withholding_rate: Percent,
    /// Only for staff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    /// What the party writes on a bank transfer, so that it reaches their wallet.
    pub payment_reference: PaymentReference,
    pub suspended: bool,
    pub created_at: DateTime,
    #[schema(required)]
    pub erased_at: Option<DateTime>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "party_kind", rename_all = "snake_case")]
#[schema(as = PartyKind)]
pub enum Kind {
    Person,
    Company,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct Country(String);

impl FromStr for Country {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let code = text.trim().to_ascii_uppercase();
        // Banks and the EU write XK for Kosovo, which has no ISO code.
        let is_known = code.len() == 2 && code.parse::<iso_currency::Country>().is_ok();
        (is_known || code == "XK")
            .then_some(Self(code))
            .ok_or("must be a two-letter ISO 3166 country code, such as \"NL\"")
    }
}

impl<'de> Deserialize<'de> for Country {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        text::parse_string(deserializer, "a country code in quotes")
    }
}

text::string_schema!(Country, "An ISO 3166-1 alpha-2 code.", "^[A-Za-z]{2}$", "NL");

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"name": "Ada Lovelace", "external_id": "customer-1815"})))]
pub struct NewParty {
    #[schema(inline)]
    pub name: Label,
    /// Unique among parties.
    #[schema(inline)]
    pub external_id: Option<Label>,
    pub kind: Option<Kind>,
    pub country: Option<Country>,
    /// When your identity check runs out. Without it, the party is never stopped for that.
    pub verified_until: Option<GivenTime>,
    /// Percent of its gross interest to withhold as tax. At most 100, and 0 by default.
    pub withholding_rate: Option<Percent>,
    pub metadata: Option<Metadata>,
}

pub fn check_withholding_rate(rate: Percent) -> Result<Percent, &'static str> {
    (rate.value() <= rust_decimal::Decimal::ONE_HUNDRED)
        .then_some(rate)
        .ok_or("must be at most 100")
}

impl NewParty {
    pub fn withholding_rate(&self) -> Result<Percent, Problem> {
        check_withholding_rate(self.withholding_rate.unwrap_or_default())
            .map_err(|detail| Problem::invalid("withholding_rate", detail))
    }

    /// What a repeat under the same idempotency key must match.
    pub(super) fn values(&self) -> Value {
        json!({
            "name": self.name.as_str(),
            "external_id": self.external_id.as_ref().map(Label::as_str),
            "kind": self.kind,
            "country": self.country,
            "verified_until": self.verified_until.map(|time| time.0),
            "withholding_rate": self.withholding_rate.unwrap_or_default().value().normalize().to_string(),
            "metadata": self.metadata.as_ref().and_then(Metadata::unless_empty),
        })
    }
}

impl Profile {
    pub(super) fn as_request(&self) -> Value {
        let Self { name, external_id, kind, country, verified_until, metadata, .. } = self;
        json!({
            "name": name, "external_id": external_id, "kind": kind, "country": country,
            "verified_until": verified_until, "withholding_rate": self.withholding_rate, "metadata": metadata,
        })
    }
}

/// Any fields of a new party. `null` clears an optional field.
#[derive(Deserialize)]
pub struct PartyChanges(pub(super) Changes);

impl utoipa::PartialSchema for PartyChanges {
    fn schema() -> RefOr<Schema> {
        Changes::schema_of::<NewParty>()
    }
}

impl ToSchema for PartyChanges {}
