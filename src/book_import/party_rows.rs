//! `parties.csv`: one row for each party and currency.

use foldhash::HashMap;

use super::{
    cells::{self, Cells, choice, json, parsed, percent},
    sheet::Format,
};
use crate::{
    banking::read::{currency_code, quoted},
    clock::{Calendar, DateTime, GivenTime},
    ids::PartyId,
    metadata::Metadata,
    money::{Money, Percent},
    parties::{self, Country, Kind},
    text::Label,
};

pub const FORMAT: Format = Format {
    file: "parties.csv",
    most_rows: 1_000_000,
    required: "external_id name currency balance",
    optional: "kind country verified_until withholding_rate metadata",
    amounts: "balance",
    dates: "verified_until",
};

pub struct Party {
    pub id: PartyId,
    pub external_id: String,
    pub profile: Profile,
    pub balances: Vec<Money>,
    row: usize,
}

pub struct Profile {
    pub name: String,
    pub kind: Option<Kind>,
    pub country: Option<Country>,
    pub verified_until: Option<DateTime>,
    pub withholding_rate: Option<Percent>,
    pub metadata: Option<Metadata>,
}

#[derive(Default)]
pub struct Parties {
    pub new: Vec<Party>,
    /// Each one's place in `new`, by its external id.
    places: HashMap<String, usize>,
    existing: HashMap<String, PartyId>,
    /// The file could not be read, so it is not known whom it has.
    pub is_unread: bool,
}

impl Parties {
    pub fn beside(existing: HashMap<String, PartyId>) -> Self {
        Self { existing, ..Self::default() }
    }

    /// The party that another file names in `column`.
    pub fn named(&self, cells: &mut Cells, column: &str) -> Option<PartyId> {
        cells.required(column, |text| {
            (self.places.get(text).map(|place| self.new[*place].id))
                .or_else(|| self.existing.get(text).copied())
                .or_else(|| self.is_unread.then(PartyId::random))
                .ok_or_else(|| format!("{} is not in parties.csv", quoted(text)))
        })
    }

    pub fn add_row(&mut self, cells: &mut Cells, calendar: &Calendar) {
        let external_id = cells.required("external_id", cells::external_id);
        let profile = Profile::read(cells, calendar);
        let has_wallet = !(cells.text("currency").is_empty() && cells.text("balance").is_empty());
        let balance = has_wallet.then(|| read_balance(cells)).flatten();
        let Some(external_id) = external_id else { return };
        if self.existing.contains_key(&external_id) {
            return cells.fault(format!(
                "the party {} is in Fullbook already; remove this row, and the other files can still name it",
                quoted(&external_id)
            ));
        }
        let Some(&place) = self.places.get(&external_id) else {
            self.places.insert(external_id.clone(), self.new.len());
            let (id, balances) = (PartyId::random(), balance.into_iter().collect());
            return self.new.push(Party {
                id,
                external_id,
                profile,
                balances,
                row: cells.row.line,
            });
        };
        let party = &mut self.new[place];
        if let Some(column) = party.profile.merge(profile) {
            cells.fault(format!("`{column}` differs from that of this party in row {}", party.row));
        }
        match balance {
            Some(Money { currency, .. })
                if party.balances.iter().any(|it| it.currency == currency) =>
            {
                cells.fault(format!("an earlier row has this party's balance in {currency}"));
            }
            balance => party.balances.extend(balance),
        }
    }
}

fn read_balance(cells: &mut Cells) -> Option<Money> {
    let currency = cells.required("currency", currency_code);
    let balance = cells.required("balance", cells.amount(currency));
    Some(currency?.money(balance?))
}

impl Profile {
    fn read(cells: &mut Cells, calendar: &Calendar) -> Self {
        let date = cells.date();
        let time = |text: &str| match text.parse() {
            Ok(GivenTime(time)) => Ok(time),
            Err(_) => date(text).map(|day| calendar.end_of(day)),
        };
        let name = cells.required("name", parsed::<Label>);
        Self {
            name: name.map(|name| name.as_str().to_owned()).unwrap_or_default(),
            kind: cells.optional("kind", choice),
            country: cells.optional("country", parsed),
            verified_until: cells.optional("verified_until", time),
            withholding_rate: cells.optional("withholding_rate", |text| {
                Ok(parties::check_withholding_rate(percent(text)?)?)
            }),
            metadata: cells.optional("metadata", json),
        }
    }

    /// Takes what only the party's further row gives. Returns a column in which the two disagree.
    fn merge(&mut self, other: Self) -> Option<&'static str> {
        fn agree<T: PartialEq>(own: &mut Option<T>, other: Option<T>) -> bool {
            if own.is_none() {
                *own = other;
                return true;
            }
            other.is_none() || *own == other
        }
        let columns = [
            ("name", self.name.split_whitespace().eq(other.name.split_whitespace())),
            ("kind", agree(&mut self.kind, other.kind)),
            ("country", agree(&mut self.country, other.country)),
            ("verified_until", agree(&mut self.verified_until, other.verified_until)),
            ("withholding_rate", agree(&mut self.withholding_rate, other.withholding_rate)),
            ("metadata", agree(&mut self.metadata, other.metadata)),
        ];
        columns.into_iter().find(|(_, agrees)| !agrees).map(|(column, _)| column)
    }
}
