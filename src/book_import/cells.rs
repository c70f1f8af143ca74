//! The values of one row. A value that cannot be read becomes a fault and `None`, so that the rest
//! of the row is still checked.

use std::{fmt::Display, str::FromStr};

use chrono::NaiveDate;
use serde::de::{DeserializeOwned, IntoDeserializer, value};

use super::faults::Faults;
use crate::{
    banking::read::{
        csv::{self, DateOrder, DecimalMark, Row, Written},
        quoted,
    },
    money::{Currency, Minor, Percent},
    text::Label,
};

pub struct Cells<'a> {
    pub file: &'static str,
    pub row: &'a Row,
    pub columns: &'a [(&'static str, usize)],
    pub date_order: DateOrder,
    pub decimal_mark: DecimalMark,
    pub faults: &'a mut Faults,
    /// The row has no fault so far.
    pub is_sound: bool,
}

impl<'a> Cells<'a> {
    pub fn fault(&mut self, cause: impl ToString) {
        self.is_sound = false;
        self.faults.add(self.file, self.row.line, cause);
    }

    /// Empty if the file has no such column.
    pub fn text(&self, name: &str) -> &'a str {
        let column = self.columns.iter().find(|(found, _)| *found == name);
        self.row.get(column.map(|(_, index)| *index))
    }

    pub fn optional<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Option<T> {
        let text = Some(self.text(name)).filter(|text| !text.is_empty())?;
        read(text).map_err(|cause| self.fault(format!("`{name}`: {cause}"))).ok()
    }

    pub fn required<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Option<T> {
        if self.text(name).is_empty() {
            self.fault(format!("`{name}` is empty"));
        }
        self.optional(name, read)
    }

    pub fn date(&self) -> impl Fn(&str) -> Result<NaiveDate, String> + use<> {
        let order = self.date_order;
        move |text| csv::date(text, order)
    }

    /// Zero or more. Without a currency, which is a fault of its own, only the spelling is checked.
    pub fn amount(
        &self,
        currency: Option<Currency>,
    ) -> impl Fn(&str) -> Result<Minor, String> + use<> {
        let mark = self.decimal_mark;
        move |text| {
            let written = Written::new(text)?;
            if written.is_negative && !written.is_zero() {
                return Err(format!("{} is below zero", quoted(text)));
            }
            currency.map_or(Ok(Minor::from(!written.is_zero())), |it| written.minor(mark, it))
        }
    }

    pub fn amount_above_zero(&mut self, name: &str, currency: Option<Currency>) -> Option<Minor> {
        let amount = self.amount(currency);
        self.required(name, |text| match amount(text)? {
            0 => Err("must be above zero".into()),
            minor => Ok(minor),
        })
    }
}

pub fn json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| format!("is not JSON as the API takes it: {error}"))
}

pub fn parsed<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|cause| format!("{} {cause}", quoted(text)))
}

pub fn external_id(text: &str) -> Result<String, String> {
    let is_rounded = text.split_once("E+").is_some_and(|(digits, exponent)| {
        Written::number(digits).is_some() && exponent.parse::<u8>().is_ok()
    });
    if is_rounded {
        return Err(format!(
            "a spreadsheet has rounded {}; format the column as text",
            quoted(text)
        ));
    }
    parsed::<Label>(text).map(|label| label.as_str().to_owned())
}

/// No percentage has thousands, so a comma in one is a decimal mark.
pub fn percent(text: &str) -> Result<Percent, String> {
    percentage(text)
}

/// Any type that is written in percent.
pub fn percentage<T: FromStr<Err: Display>>(text: &str) -> Result<T, String> {
    parsed(&text.trim_end_matches('%').trim_end().replace(',', "."))
}

/// A spreadsheet may write 12 as `12.00`.
pub fn whole_number(text: &str) -> Result<i32, String> {
    let (whole, decimals) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let number = whole.parse().ok().filter(|_| ["", "0", "00"].contains(&decimals));
    number.ok_or_else(|| format!("{} is not a whole number", quoted(text)))
}

/// One of the words that the API takes for `T`, in any letter case.
pub fn choice<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let word: String = text.to_lowercase().replace([' ', '-'], "_").chars().take(60).collect();
    T::deserialize(word.into_deserializer()).map_err(|error: value::Error| error.to_string())
}
