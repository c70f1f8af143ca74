//! Narrows a page to one party, which staff find by its name or reference.

use maud::{Markup, html};

use crate::{
    clock::Day,
    console::{
        action::{Action, Field},
        format,
        request::{StaffRequest, encode},
    },
    finance::books,
    ids::PartyId,
    parties::{self, Profile},
    text::Label,
    web::Problem,
};

const SEARCH: Field = Field::optional("_party", "Find a party", "");
const MOST_FOUND: usize = 20;

pub const FROM: Field = Field::optional("from", "From", "").date();
pub const TO: Field = Field::optional("to", "To", "").date();

pub enum PartyChoice {
    Everybody,
    One(Box<Profile>),
    /// The search found none, or several.
    Undecided(Vec<Profile>),
}

impl PartyChoice {
    /// From the query's `party_id`, or else from what was typed in the search field.
    pub async fn of(request: &StaffRequest) -> Result<Self, Problem> {
        if let Ok(id) = request.fields.get("party_id").parse() {
            return Ok(Self::One(parties::get(&request.context.db, id).await?.into()));
        }
        let Some(mut found) = search(request).await? else { return Ok(Self::Everybody) };
        Ok(if found.len() == 1 {
            Self::One(found.remove(0).into())
        } else {
            Self::Undecided(found)
        })
    }

    pub fn party(&self) -> Option<&Profile> {
        match self {
            Self::One(party) => Some(party),
            _ => None,
        }
    }

    pub fn id(&self) -> Option<PartyId> {
        self.party().map(|party| party.id)
    }

    /// The button of an action on the chosen party. Until one is chosen, it says how to get there.
    pub async fn form(&self, request: &StaffRequest, action: &Action) -> Result<Markup, Problem> {
        let Some(party) = self.party() else {
            return Ok(
                html! { @if request.has(action.role) { span.muted { (action.verb) ": first find the party below." } } },
            );
        };
        let mut form = request.form(action, party.id, &party.name).subject("");
        if action.fields.iter().any(|field| field.name == "currency") {
            let today = Day::today(&request.context);
            let wallets = books::wallets_as_of(&request.context, party.id, today).await?;
            for wallet in &wallets {
                form = form.fact("Available", format::money_text(wallet.available));
                if wallet.debt.minor > 0 {
                    form = form.fact("Debt", format::money_text(wallet.debt));
                }
            }
            if let [only] = wallets.as_slice() {
                form = form.value("currency", only.currency);
            }
        }
        Ok(html! { (form) })
    }

    /// The filter bar with these other `fields`, and then `content`, or the parties to choose from.
    pub fn above(&self, request: &StaffRequest, fields: &[Field], content: Markup) -> Markup {
        self.above_with(request, fields, &[], content)
    }

    /// With more values and labels for some of the fields.
    pub fn above_with(
        &self,
        request: &StaffRequest,
        fields: &[Field],
        more: &[(&str, Vec<(String, String)>)],
        content: Markup,
    ) -> Markup {
        let Some(party) = self.party() else {
            return html! {
                (request.filters_with(&[&[SEARCH], fields].concat(), more))
                @match self {
                    Self::Undecided(found) => (choices(request, found)),
                    _ => (content),
                }
            };
        };
        let is_kept = |name: &str| !["party_id", SEARCH.name, "cursor"].contains(&name);
        let others = encode(request.fields.pairs().filter(|(name, _)| is_kept(name)));
        html! {
            p.chip {
                "Only " (format::party_link(party.id, &party.name))
                a href={ (request.uri.path()) "?" (others) } { "Show everybody" }
            }
            @if !fields.is_empty() { (request.filters_with(fields, more)) }
            (content)
        }
    }
}

/// The parties that fit the search field, if anything was typed in it.
pub async fn search(request: &StaffRequest) -> Result<Option<Vec<Profile>>, Problem> {
    let text = request.fields.get(SEARCH.name);
    if text.is_empty() {
        return Ok(None);
    }
    let text: Label = text.parse().map_err(|cause| Problem::invalid("party", cause))?;
    Ok(Some(parties::search(&request.context.db, &text, MOST_FOUND).await?))
}

pub fn search_bar(request: &StaffRequest) -> Markup {
    request.filters(&[SEARCH])
}

/// What tells parties of one name apart.
pub fn particulars(party: &Profile) -> Markup {
    html! {
        small { (party.payment_reference) @if let Some(id) = &party.external_id { " · " bdi { (id) } } }
    }
}

fn choices(request: &StaffRequest, found: &[Profile]) -> Markup {
    format::table(["Which party?", ""], found, "No party has this name or reference.", |party| {
        let link = request.link_with("party_id", &party.id.to_string());
        [
            html! { bdi { (party.name) } (particulars(party)) },
            html! { div.actions { a.button href=(link) { "Choose" } } },
        ]
    })
}
