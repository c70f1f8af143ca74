//! `loans.csv`, and the rows of `positions.csv` and `payments.csv` that belong to each loan.

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};

use super::{
    cells::{self, Cells, choice, json, parsed, percent, percentage, whole_number},
    party_rows::Parties,
    sheet::Format,
};
use crate::{
    banking::read::{currency_code, quoted},
    ids::{ListingId, PartyId},
    listings::{
        self, Approval, Collection, Description, Details, Grade, InvalidTerm, MarketTerms, Status,
    },
    loans::{
        imported::{ImportedLoan, Payment},
        rules::Terms,
    },
    money::Currency,
    schedule,
    text::Label,
};

pub const LOANS: Format = Format {
    file: "loans.csv",
    most_rows: 200_000,
    required: "external_id borrower title currency amount annual_rate term_months paid_out_on",
    // From `min_bid` on they are about bidding, which is over, so they are not read.
    optional: "principal_outstanding written_off_on repayment rounding origination_fee servicing_fee \
        grade collection late_rate late_fee grace_days description documents metadata \
        tradable seller_fee min_premium max_premium \
        min_bid bid_step max_per_investor one_bid_per_investor min_funding opens_at closes_at \
        reflection_seconds requires_ticket manual_share",
    amounts: "amount principal_outstanding late_fee",
    dates: "paid_out_on written_off_on",
};
pub const POSITIONS: Format = Format {
    file: "positions.csv",
    most_rows: 10_000_000,
    required: "loan investor amount",
    optional: "",
    amounts: "amount",
    dates: "",
};
pub const PAYMENTS: Format = Format {
    file: "payments.csv",
    most_rows: 10_000_000,
    required: "loan paid_on amount",
    optional: "reduce",
    amounts: "amount",
    dates: "paid_on",
};

pub struct Loan {
    pub row: usize,
    pub external_id: String,
    pub borrower: PartyId,
    pub title: Label,
    pub details: Details,
    pub grade: Option<Grade>,
    pub collection: Option<Collection>,
    pub market: MarketTerms,
    /// Set by the replay.
    pub status: Status,
    pub history: ImportedLoan,
    /// One of its positions had a fault, so their sum says nothing.
    pub lacks_positions: bool,
}

/// What the other files can know of a row of `loans.csv`, also of one that has a fault.
#[derive(Clone, Copy)]
struct Listed {
    row: usize,
    currency: Option<Currency>,
    /// In `Loans::sound`.
    place: Option<usize>,
}

#[derive(Default)]
pub struct Loans {
    pub sound: Vec<Loan>,
    listed: HashMap<String, Listed>,
    existing: HashSet<String>,
    /// The file could not be read, so it is not known which loans it has.
    pub is_unread: bool,
}

impl Loans {
    pub fn beside(existing: HashSet<String>) -> Self {
        Self { existing, ..Self::default() }
    }

    pub fn add_loan(&mut self, cells: &mut Cells, parties: &Parties, today: NaiveDate) {
        let external_id = cells.required("external_id", |text| {
            let id = cells::external_id(text)?;
            match self.listed.get(&id) {
                Some(Listed { row, .. }) => Err(format!("{} is also in row {row}", quoted(text))),
                None => Ok(id),
            }
        });
        if let Some(id) = external_id.as_ref().filter(|id| self.existing.contains(*id)) {
            cells.fault(format!("the loan {} is in Fullbook already", quoted(id)));
        }
        let currency = cells.required("currency", currency_code);
        let loan = read_loan(cells, external_id.clone(), currency, parties, today);
        let loan = loan.filter(|_| cells.is_sound);
        let place = loan.is_some().then_some(self.sound.len());
        self.sound.extend(loan);
        self.listed
            .extend(external_id.map(|id| (id, Listed { row: cells.row.line, currency, place })));
    }

    pub fn add_position(&mut self, cells: &mut Cells, parties: &Parties) {
        let (currency, loan) = self.named(cells);
        let investor = parties.named(cells, "investor");
        let amount = cells.amount_above_zero("amount", currency);
        let Some(loan) = loan else { return };
        if investor == Some(loan.borrower) {
            cells.fault("`investor` must not be the loan's borrower");
        }
        loan.lacks_positions |= !cells.is_sound;
        loan.history.positions.extend(investor.zip(amount));
    }

    pub fn add_payment(&mut self, cells: &mut Cells) {
        let (currency, loan) = self.named(cells);
        let paid_on = cells.required("paid_on", cells.date());
        let amount = cells.amount_above_zero("amount", currency);
        let (reduce, row) = (cells.optional("reduce", choice).unwrap_or_default(), cells.row.line);
        let Some(loan) = loan else { return };
        let payment =
            paid_on.zip(amount).map(|(paid_on, amount)| Payment { paid_on, amount, reduce, row });
        loan.history.payments.extend(payment);
    }

    fn named(&mut self, cells: &mut Cells) -> (Option<Currency>, Option<&mut Loan>) {
        let listed = cells.required("loan", |text| match self.listed.get(text) {
            None if !self.is_unread => Err(format!("{} is not in loans.csv", quoted(text))),
            listed => Ok(listed.copied()),
        });
        let Some(Listed { currency, place, .. }) = listed.flatten() else { return (None, None) };
        (currency, place.map(|place| &mut self.sound[place]))
    }
}

/// Reads every cell before it gives up, so that each fault of the row is listed.
fn read_loan(
    cells: &mut Cells,
    external_id: Option<String>,
    currency: Option<Currency>,
    parties: &Parties,
    today: NaiveDate,
) -> Option<Loan> {
    let borrower = parties.named(cells, "borrower");
    let title = cells.required("title", parsed);
    let principal = cells.amount_above_zero("amount", currency);
    let annual_rate = cells.required("annual_rate", percent);
    let months = cells.required("term_months", whole_number);
    let paid_out_on = cells.required("paid_out_on", cells.date());
    let written_off_on = cells.optional("written_off_on", cells.date());
    // Many systems set a loan's principal to zero when they write it off.
    let principal_outstanding = (cells.optional("principal_outstanding", cells.amount(currency)))
        .filter(|figure| *figure > 0 || written_off_on.is_none());
    let repayment = cells.optional("repayment", choice).unwrap_or_default();
    let rounding = cells.optional("rounding", choice).unwrap_or_default();
    let late_fee = cells.optional("late_fee", cells.amount(currency)).unwrap_or(0);
    let approval = Approval {
        origination_fee: cells.optional("origination_fee", percent),
        servicing_fee: cells.optional("servicing_fee", percent),
        grade: cells.optional("grade", parsed),
        collection: cells.optional("collection", choice),
        late_rate: cells.optional("late_rate", percent),
        grace_days: cells.optional("grace_days", whole_number),
        tradable: cells.optional("tradable", |text: &str| parsed(&text.to_lowercase())),
        seller_fee: cells.optional("seller_fee", percent),
        min_premium: cells.optional("min_premium", percentage),
        max_premium: cells.optional("max_premium", percentage),
        ..Approval::default()
    };
    let market = MarketTerms::default().with(&(&approval).into());
    let (market, wrong_market) = market.map_or_else(|it| (None, Some(it)), |it| (Some(it), None));
    let details = Details::new(
        cells.optional("description", parsed::<Description>),
        cells.optional("documents", json),
        external_id.as_deref(),
        cells.optional("metadata", json),
    );

    let term = months.and_then(|months| listings::check_term_months("term_months", months).err());
    let (details, wrong_details) =
        details.map_or_else(|it| (None, Some(it)), |it| (Some(it), None));
    for InvalidTerm { field, detail } in
        [term, approval.check().err(), wrong_details, wrong_market].into_iter().flatten()
    {
        cells.fault(format!("`{field}` {detail}"));
    }
    if paid_out_on.is_some_and(|day| day > today) {
        cells.fault(format!("`paid_out_on` must not be after today, {today}"));
    }
    if written_off_on.is_some_and(|day| day > today || Some(day) < paid_out_on) {
        cells.fault(format!("`written_off_on` must be from `paid_out_on` to today, {today}"));
    }
    if principal_outstanding.zip(principal).is_some_and(|(outstanding, lent)| outstanding > lent) {
        cells.fault("`principal_outstanding` must not be more than `amount`");
    }

    let terms = Terms {
        schedule: schedule::Terms {
            principal: principal?,
            annual_rate: annual_rate?.value(),
            months: months?.unsigned_abs(),
            repayment,
            rounding,
        },
        paid_out_on: paid_out_on?,
        servicing_fee: approval.servicing_fee.unwrap_or_default().value(),
        late_rate: approval.late_rate.unwrap_or_default().value(),
        late_fee,
        grace_days: approval.grace_days.unwrap_or(0),
        fixed_interest: false,
    };
    Some(Loan {
        row: cells.row.line,
        external_id: external_id?,
        borrower: borrower?,
        title: title?,
        details: details?,
        grade: approval.grade,
        collection: approval.collection,
        market: market?,
        status: Status::Repaying,
        history: ImportedLoan {
            id: ListingId::random(),
            currency: currency?,
            terms,
            origination_fee: approval.origination_fee.unwrap_or_default(),
            positions: Vec::new(),
            payments: Vec::new(),
            principal_outstanding,
            written_off_on,
        },
        lacks_positions: false,
    })
}
