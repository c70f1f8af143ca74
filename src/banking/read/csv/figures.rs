//! The money in a row: its currency, its direction and its amount.

use itertools::Itertools;

use super::amounts::{self, DecimalMark, Written, is_money_out};
use super::balances::Summary;
use super::columns::{Columns, Row, says_none};
use crate::banking::read::{ReadOptions, Refusal, currency_code, quoted};
use crate::money::{Currency, Minor};

/// A column with more unknown words than this is text, and not a direction.
const UNKNOWN_DIRECTIONS: usize = 2;

#[derive(Clone, Copy)]
pub struct Figures {
    pub currency: Currency,
    /// Negative for money out.
    pub amount: Minor,
    /// The running balance after the payment.
    pub balance: Option<Minor>,
}

/// Reads the money in a row, knowing how the whole file writes it.
pub struct Reader {
    pub columns: Columns,
    mark: DecimalMark,
    default_currency: Option<Currency>,
    /// The one in the amount's header, unless a flag gives the rows the last word.
    required_currency: Option<Currency>,
    /// Some banks write their debits with a minus.
    debits_are_negative: bool,
    /// Of debit and credit only one was found, and no flag says that the other does not exist.
    may_miss_a_side: bool,
}

impl Reader {
    pub fn new(mut columns: Columns, rows: &[Row], options: &ReadOptions) -> Result<Self, Refusal> {
        let money = [columns.amount, columns.debit, columns.credit, columns.balance];
        let cells = rows.iter().flat_map(|row| money.map(|column| (row.line, row.get(column))));
        let mark = options.decimal_mark.map_or_else(|| amounts::decimal_mark(cells), Ok)?;
        let has_minus = |column| {
            rows.iter()
                .any(|row| Written::new(row.get(column)).is_ok_and(|amount| amount.is_negative))
        };

        if columns.amount.is_some()
            && !has_minus(columns.amount)
            && columns.direction.is_none()
            && options.direction_column.is_none()
        {
            columns.direction = unnamed_direction(&columns, rows)?;
        }
        Ok(Self {
            mark,
            default_currency: columns.named_currency.or(options.currency),
            required_currency: columns.named_currency.filter(|_| options.currency_column.is_none()),
            may_miss_a_side: columns.debit.and(columns.credit).is_none()
                && !(says_none(&options.debit_column) || says_none(&options.credit_column)),
            debits_are_negative: has_minus(columns.debit),
            columns,
        })
    }

    pub fn payment(&self, row: &Row) -> Result<Figures, String> {
        let Columns { amount, debit, credit, currency, reference, .. } = self.columns;
        if [amount, debit, credit, currency, Some(reference)]
            .into_iter()
            .flatten()
            .any(|column| column >= row.cells.len())
        {
            return Err("the row has fewer cells than the header; is the file cut short?".into());
        }
        let currency = match row.get(currency) {
            "" => [amount, debit, credit]
                .into_iter()
                .find_map(|column| Written::new(row.get(column)).ok()?.currency())
                .or(self.default_currency)
                .ok_or("the row names no currency; give it with --currency, or name its column with --currency-column")?,
            code => currency_code(code)?,
        };
        if let Some(required) = self.required_currency.filter(|required| *required != currency) {
            return Err(format!(
                "the row says {currency} and the amount's header {required}; name the column that counts with --currency-column, or pass --currency-column none"
            ));
        }
        let amount = match self.columns.amount {
            Some(_) => self.directed(row, self.figure(row, amount, currency)?.ok_or("the amount is empty")?)?,
            None => match (self.figure(row, debit, currency)?, self.figure(row, credit, currency)?) {
                (None, None) => return Err("the row has neither a debit nor a credit".into()),
                (None, Some(0)) | (Some(0), None) if self.may_miss_a_side => return Err("the row's money may be in a column that was not recognised; name it with --debit-column or --credit-column, or pass `none` for the side that the file lacks".into()),
                (None | Some(0), credit) => credit.unwrap_or(0),
                (Some(debit), None | Some(0)) if (debit < 0) == self.debits_are_negative => -debit.abs(),
                (Some(_), None | Some(0)) => return Err("this debit has no minus and others have one, so its direction is unclear; write them all alike".into()),
                (Some(_), Some(_)) => return Err("the row has both a debit and a credit".into()),
            },
        };
        Ok(Figures { currency, amount, balance: self.figure(row, self.columns.balance, currency)? })
    }

    fn directed(&self, row: &Row, amount: Minor) -> Result<Minor, String> {
        if self.columns.direction.is_none() {
            return Ok(amount);
        }
        let word = row.get(self.columns.direction);
        match is_money_out(word) {
            Some(true) => Ok(-amount.abs()),
            Some(false) if amount >= 0 => Ok(amount),
            Some(false) => Err(format!(
                "the amount is negative, but {} says that it is money in",
                quoted(word)
            )),
            None => Err(format!(
                "{} says neither debit nor credit; name the column that does with --direction-column, or pass --direction-column none if the amounts have their signs",
                quoted(word)
            )),
        }
    }

    /// The figure of a row that states a balance or a total.
    pub fn summary(
        &self,
        summary: Summary,
        row: &Row,
        currency: Currency,
    ) -> Result<Option<Minor>, String> {
        let figure = |column| self.figure(row, column, currency);
        if let Some(balance) = figure(self.columns.balance)?.filter(|_| summary != Summary::Total) {
            return Ok(Some(balance));
        }
        let sign = if is_money_out(row.get(self.columns.direction)) == Some(true) { -1 } else { 1 };
        Ok(match (figure(self.columns.debit)?, figure(self.columns.credit)?) {
            (None, None) => figure(self.columns.amount)?.map(|amount| sign * amount),
            (debit, credit) => Some(credit.unwrap_or(0).saturating_sub(debit.unwrap_or(0).abs())),
        })
    }

    fn figure(
        &self,
        row: &Row,
        column: Option<usize>,
        currency: Currency,
    ) -> Result<Option<Minor>, String> {
        match row.get(column) {
            "" | "-" => Ok(None),
            text => Written::new(text)?.minor(self.mark, currency).map(Some),
        }
    }
}

/// Where no amount has a sign, only a word in some other column can show that a row is money out.
fn unnamed_direction(columns: &Columns, rows: &[Row]) -> Result<Option<usize>, Refusal> {
    let words = |column| {
        let cells = rows.iter().map(move |row| (row, row.get(column)));
        cells.filter(|(_, word)| !matches!(*word, "" | "-"))
    };
    let has_a_direction = |column| words(column).any(|(_, word)| is_money_out(word).is_some());
    if let Some(kind) = columns.kind.filter(|kind| has_a_direction(*kind)) {
        return Ok(Some(kind));
    }
    // Beside a word for one direction, a word that is not known may be the other.
    let could_be_directions = |column: &usize| {
        let allowed = if columns.details.contains(column) { 0 } else { UNKNOWN_DIRECTIONS };
        let unknown =
            words(*column).map(|(_, word)| word).filter(|word| is_money_out(word).is_none());
        *column != columns.reference
            && has_a_direction(*column)
            && unknown.unique().nth(allowed).is_none()
    };
    let doubt = (0..columns.count).filter(could_be_directions).find_map(|column| {
        Some((column, words(column).find(|(_, word)| is_money_out(word) != Some(false))?))
    });
    let Some((column, (row, word))) = doubt else { return Ok(None) };
    let cause = format!(
        "{} in column {} may mean money out; name that column with --direction-column, or pass --direction-column none",
        quoted(word),
        column + 1,
    );
    Err(Refusal::at(row.line, cause))
}
