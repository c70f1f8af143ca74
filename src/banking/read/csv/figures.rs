//! What one row says under a layout: its money, its text, and whether it is booked.

use std::cell::Cell;

use itertools::Itertools;

use super::{
    amounts::{DecimalMark, Written},
    dates::{self, DateOrder},
    layout::{Layout, NONE, Signs},
    table::{Row, Table},
    words::{self, is_among, is_money_out},
};
use crate::{
    banking::read::{
        Line, ReadOptions, Refusal, bank_references, currency_code, names_a_return, quoted, words,
    },
    money::{Currency, Minor},
};

/// A layout with its columns found in one file.
#[derive(Clone)]
pub struct Columns<'a> {
    pub layout: &'a Layout,
    pub date: usize,
    pub amount: Option<usize>,
    pub debit: Option<usize>,
    pub credit: Option<usize>,
    pub balance: Option<usize>,
    pub currency: Option<usize>,
    pub reference: Vec<usize>,
    fees: Vec<usize>,
    direction: Option<usize>,
    status: Option<usize>,
    /// Where German savings banks mark a row as pending. Others write anything there.
    info: Option<usize>,
    id: Option<usize>,
    payer: Option<usize>,
    payee: Option<usize>,
    counterparty_account: Option<usize>,
    kind: Option<usize>,
    return_reason: Option<usize>,
    texts: Vec<usize>,
    /// Those without a role of their own. They are searched for the payment reference.
    others: Vec<usize>,
    width: usize,
    default_currency: Option<Currency>,
    /// The one in the amount's header, unless a flag gives the rows the last word.
    required_currency: Option<Currency>,
    /// For each column, whether its money out has had a minus so far.
    has_minus: Vec<Cell<Option<bool>>>,
}

impl<'a> Columns<'a> {
    pub fn new(table: &Table, layout: &'a Layout, options: &ReadOptions) -> Result<Self, Refusal> {
        if let Some(name) =
            layout.columns().find(|name| name != NONE && table.column(name).is_none())
        {
            return Err(Refusal::new(format!(
                "no column is named {}; {}",
                quoted(&name),
                table.list_columns()
            )));
        }
        let one = |name: &Option<String>| table.column(name.as_ref()?);
        let all =
            |names: &[String]| names.iter().filter_map(|name| table.column(name)).collect_vec();
        let missing = |role| {
            Refusal::new(format!(
                "no column holds the {role}; name it with --{role}-column ({})",
                table.list_columns()
            ))
        };
        let (amount, debit, credit) =
            (one(&layout.amount_column), one(&layout.debit_column), one(&layout.credit_column));
        let named_currency =
            table.currency_in_title(amount.or(credit).or(debit).ok_or_else(|| missing("amount"))?);
        let (reference, texts) = (all(&layout.reference_column), all(&layout.text_column));
        let with_role = all(&layout.columns().collect_vec());
        let others = [&layout.payer_column, &layout.payee_column, &layout.type_column]
            .into_iter()
            .filter_map(one);
        let others =
            others.chain((0..table.names.len()).filter(|column| !with_role.contains(column)));
        let others = others.filter(|column| !reference.contains(column) && !texts.contains(column));
        Ok(Self {
            layout,
            date: one(&layout.date_column).ok_or_else(|| missing("date"))?,
            amount,
            debit,
            credit,
            balance: one(&layout.balance_column),
            currency: one(&layout.currency_column),
            fees: all(&layout.fee_column),
            direction: one(&layout.direction_column),
            status: one(&layout.status_column),
            info: table.named("info").next(),
            id: one(&layout.id_column),
            payer: one(&layout.payer_column),
            payee: one(&layout.payee_column),
            counterparty_account: one(&layout.counterparty_account_column),
            kind: one(&layout.type_column),
            return_reason: one(&layout.return_reason_column),
            others: others.unique().collect(),
            reference,
            texts,
            width: table.names.len(),
            default_currency: named_currency.or(options.currency),
            required_currency: named_currency.filter(|_| options.layout.currency_column.is_none()),
            has_minus: vec![Cell::new(None); table.names.len()],
        })
    }

    pub fn money(&self) -> impl Iterator<Item = usize> + use<> {
        [self.amount, self.debit, self.credit].into_iter().flatten()
    }

    /// Refuses a row whose cells have slipped, since its amount could be anything. Cells beyond the
    /// header are text if the last column is, and no amount can have been cut in two.
    pub fn check_shape(&self, row: &Row, separator: char) -> Result<(), String> {
        if row.cells().skip(self.width).any(|cell| !cell.is_empty()) {
            let last = self.width - 1;
            let ends_in_text = [&self.reference, &self.texts, &self.others]
                .iter()
                .any(|text| text.contains(&last));
            let figures =
                self.money().chain(self.balance).chain(self.fees.iter().copied()).collect_vec();
            let has_slipped = figures.iter().any(|column| {
                !figures.contains(&(column + 1)) && Written::number(row.get(column + 1)).is_some()
                    || separator == ',' && figures.len() > 1
            });
            if !ends_in_text || has_slipped {
                return Err(format!(
                    "the row has {} cells and the table {} columns; put quotes around a value that contains {separator:?}",
                    row.width(),
                    self.width,
                ));
            }
        }
        let holds_a_row = |cell: &str| {
            let is_row = |line: &str| {
                line.contains(separator)
                    && line.split(separator).any(|cell| dates::is_date(cell.trim()))
                    && line.split(separator).count() > self.money().max().unwrap_or(0)
            };
            cell.contains('\n') && cell.lines().skip(1).any(is_row)
        };
        if row.cells().any(holds_a_row) {
            return Err("a quote opens here and swallows the rows below; close it".into());
        }
        Ok(())
    }

    /// Some banks write `Pending` where the date will be.
    pub fn is_booked(&self, row: &Row) -> Result<bool, String> {
        let Layout { booked, not_booked, .. } = self.layout;
        let (status, date) = (row.get(self.status), row.get(self.date));
        let says_not = |cell: &str| {
            is_one_of(not_booked, cell)
                || !is_one_of(booked, cell) && is_among(words::NOT_BOOKED, cell)
        };
        if says_not(status)
            || row.get(self.info).eq_ignore_ascii_case("Umsatz vorgemerkt")
            || !date.starts_with(|c: char| c.is_ascii_digit()) && says_not(date)
        {
            return Ok(false);
        }
        // A row without a date is a total, or is refused for that.
        if !status.contains(char::is_alphanumeric)
            || is_one_of(booked, status)
            || is_among(words::BOOKED, status)
            || !dates::is_date(date)
        {
            return Ok(true);
        }
        Err(format!(
            "the status {} does not say whether the row is booked; name each word with --booked or --not-booked, \
             or remove the rows that are not booked and pass --status-column none",
            quoted(status)
        ))
    }

    pub fn line(&self, row: &Row) -> Result<(Currency, Line), String> {
        let mut needed = self.money().chain(self.currency).chain(self.reference.first().copied());
        let (date, order) = (row.get(self.date), self.layout.date_order.unwrap_or(DateOrder::Dmy));
        let booked_on = dates::date(date, order).map_err(|cause| match dates::is_date(date) {
            true => cause,
            false => format!("{cause}; if the row is no payment, name its text with --skip-row"),
        })?;
        if needed.any(|column| column >= row.width()) {
            return Err("the row has fewer cells than the header; is the file cut short?".into());
        }
        let currency = self.currency(row)?;
        let amount = self.amount(row, currency)?;
        let (reference, details) = self.texts(row);
        let line = Line {
            position: row.line,
            booked_on,
            amount,
            reference,
            details,
            bank_references: bank_references([row.get(self.id)]),
            is_return: !matches!(row.get(self.return_reason), "" | "-")
                || names_a_return(row.get(self.kind)),
            counterparty_name: words([row.get(if amount < 0 { self.payee } else { self.payer })]),
            counterparty_account: words([row.get(self.counterparty_account)]),
            ..Line::default()
        };
        Ok((currency, line))
    }

    /// What the payer wrote, and all other text.
    pub fn texts(&self, row: &Row) -> (String, String) {
        let cell = |column: &usize| row.get(*column);
        let others = self.others.iter().map(cell).filter(|cell| cell.contains(char::is_alphabetic));
        (
            words(self.reference.iter().map(cell).chain(row.cells().skip(self.width))),
            words(self.texts.iter().map(cell).chain(others)),
        )
    }

    pub fn currency(&self, row: &Row) -> Result<Currency, String> {
        let in_amount = |column| {
            Some(row.get(column))
                .filter(|cell| cell.contains(char::is_alphabetic))
                .and_then(|cell| Written::new(cell).ok()?.currency())
        };
        let currency = match row.get(self.currency) {
            "" => self.money().find_map(in_amount).or(self.default_currency).ok_or(
                "the row names no currency; give it with --currency, or name its column with --currency-column",
            )?,
            code => currency_code(code)?,
        };
        match self.required_currency.filter(|required| *required != currency) {
            Some(required) => Err(format!(
                "the row says {currency} and the amount's header {required}; name the column that counts with --currency-column, or pass --currency-column none"
            )),
            None => Ok(currency),
        }
    }

    /// What the row does to the account: negative for money out, and after its fees.
    pub fn amount(&self, row: &Row, currency: Currency) -> Result<Minor, String> {
        const IF_NO_PAYMENT: &str = "if the row is no payment, name its text with --opening-row, --closing-row or --skip-row";
        let figure = |column| self.figure(row, column, currency);
        let may_lack_a_side =
            self.layout.debit_column.is_none() || self.layout.credit_column.is_none();
        let mut amount = match (self.amount, figure(self.debit)?, figure(self.credit)?) {
            (Some(column), ..) => {
                let amount = figure(Some(column))?.ok_or_else(|| format!("the amount is empty; {IF_NO_PAYMENT}"))?;
                self.directed(row, column, amount)?
            }
            (_, None | Some(0), None | Some(0)) if may_lack_a_side => return Err(
                "the row's money may be in a column that was not recognised; name it with --debit-column or --credit-column, or pass `none` for the side that the file lacks".into(),
            ),
            (_, None, None) => return Err(format!("the row has neither a debit nor a credit; {IF_NO_PAYMENT}")),
            (_, None | Some(0), credit) => credit.unwrap_or(0),
            (_, Some(debit), None | Some(0)) => self.money_out(self.debit.unwrap_or_default(), debit)?,
            (_, Some(_), Some(_)) => return Err("the row has both a debit and a credit".into()),
        };
        for column in &self.fees {
            amount += self.money_out(*column, figure(Some(*column))?.unwrap_or(0))?;
        }
        Ok(amount)
    }

    fn directed(&self, row: &Row, column: usize, amount: Minor) -> Result<Minor, String> {
        let amount = match self.layout.signs {
            Some(Signs::Reversed) => -amount,
            Some(Signs::Plus) if Written::new(row.get(column))?.has_plus => amount,
            Some(Signs::Plus) => -amount.abs(),
            Some(Signs::Ignored) if self.direction.is_none() => {
                return Err("--signs ignored needs a --direction-column".into());
            }
            Some(Signs::Ignored) => amount.abs(),
            Some(Signs::Normal) | None => amount,
        };
        let word = row.get(self.direction);
        match self.is_money_out(row) {
            _ if self.direction.is_none() => Ok(amount),
            Some(true) => self.money_out(column, amount),
            Some(false) if amount >= 0 => Ok(amount),
            Some(false) => Err(format!(
                "the amount's sign says money out, but {} says money in; say what a minus means with --signs, or pass --direction-column none",
                quoted(word)
            )),
            None => Err(format!(
                "{} says neither debit nor credit; name each word with --money-in or --money-out, name another column with --direction-column, \
                 or pass --direction-column none if the amounts have their signs",
                quoted(word)
            )),
        }
    }

    pub fn is_money_out(&self, row: &Row) -> Option<bool> {
        match row.get(self.direction?) {
            word if is_one_of(&self.layout.money_out, word) => Some(true),
            word if is_one_of(&self.layout.money_in, word) => Some(false),
            word => is_money_out(word),
        }
    }

    /// Banks write money out with a minus or without. Where both occur, one may be money that came back.
    fn money_out(&self, column: usize, amount: Minor) -> Result<Minor, String> {
        if amount != 0 && self.has_minus[column].replace(Some(amount < 0)) == Some(amount > 0) {
            return Err("some debits or fees have a minus and others none, so this one's direction is unclear; write them all alike".into());
        }
        Ok(-amount.abs())
    }

    pub fn figure(
        &self,
        row: &Row,
        column: Option<usize>,
        currency: Currency,
    ) -> Result<Option<Minor>, String> {
        match row.get(column) {
            "" | "-" => Ok(None),
            text => Written::new(text)?
                .minor(self.layout.decimal_mark.unwrap_or(DecimalMark::Point), currency)
                .map(Some),
        }
    }
}

fn is_one_of(words: &[String], cell: &str) -> bool {
    words.iter().any(|word| word.trim().to_lowercase() == cell.to_lowercase())
}
