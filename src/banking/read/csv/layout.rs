//! How to read one kind of CSV export, as plain data. Each field is also a flag of the command and
//! a parameter of the upload.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::{IntoParams, ToSchema};

use super::{amounts::DecimalMark, dates::DateOrder, words::plain};

/// In place of a column: this file has no such column.
pub const NONE: &str = "none";

/// How to read a CSV export. A column is given by its name, or by its position from 1.
#[derive(
    Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args, IntoParams, ToSchema,
)]
#[serde(default, deny_unknown_fields)]
#[into_params(parameter_in = Query)]
#[command(next_help_heading = "CSV layout (a COLUMN is a name, a position from 1, or `none`)")]
pub struct Layout {
    /// The booking dates
    #[arg(long, value_name = "COLUMN")]
    pub date_column: Option<String>,
    /// The amounts, negative for money out
    #[arg(long, value_name = "COLUMN")]
    pub amount_column: Option<String>,
    /// Money out, where money in has a column of its own
    #[arg(long, value_name = "COLUMN")]
    pub debit_column: Option<String>,
    /// Money in, where money out has a column of its own
    #[arg(long, value_name = "COLUMN")]
    pub credit_column: Option<String>,
    /// A fee that the bank takes besides the amount. Can be repeated
    #[arg(long, value_name = "COLUMN")]
    pub fee_column: Vec<String>,
    /// The words that say whether an amount is money in or out
    #[arg(long, value_name = "COLUMN")]
    pub direction_column: Option<String>,
    /// The currency codes
    #[arg(long, value_name = "COLUMN")]
    pub currency_column: Option<String>,
    /// What the payer wrote. Can be repeated
    #[arg(long, value_name = "COLUMN")]
    pub reference_column: Vec<String>,
    /// The running balances
    #[arg(long, value_name = "COLUMN")]
    pub balance_column: Option<String>,
    /// The words that say whether a row is booked
    #[arg(long, value_name = "COLUMN")]
    pub status_column: Option<String>,
    /// The bank's id of each payment
    #[arg(long, value_name = "COLUMN")]
    pub id_column: Option<String>,
    /// The name of who sent money in
    #[arg(long, value_name = "COLUMN")]
    pub payer_column: Option<String>,
    /// The name of who got money out
    #[arg(long, value_name = "COLUMN")]
    pub payee_column: Option<String>,
    /// The account of the payer or payee
    #[arg(long, value_name = "COLUMN")]
    pub counterparty_account_column: Option<String>,
    /// The bank's word for the kind of payment, such as "Transfer" or "Return"
    #[arg(long, value_name = "COLUMN")]
    pub type_column: Option<String>,
    /// A column that is filled only for a payment that came back
    #[arg(long, value_name = "COLUMN")]
    pub return_reason_column: Option<String>,
    /// A column that never changes a row's money. Can be repeated
    #[arg(long, value_name = "COLUMN")]
    pub text_column: Vec<String>,
    /// What the signs in the amount column mean
    #[arg(long)]
    #[param(inline)]
    pub signs: Option<Signs>,
    /// A word of the direction column for money in. Can be repeated
    #[arg(long, value_name = "WORD")]
    pub money_in: Vec<String>,
    /// A word of the direction column for money out. Can be repeated
    #[arg(long, value_name = "WORD")]
    pub money_out: Vec<String>,
    /// A word of the status column for a booked row. Can be repeated
    #[arg(long, value_name = "WORD")]
    pub booked: Vec<String>,
    /// A word of the status or date column for a row to leave out. Can be repeated
    #[arg(long, value_name = "WORD")]
    pub not_booked: Vec<String>,
    /// A word that changes nothing, in a column whose other words might. Can be repeated
    #[arg(long, value_name = "COLUMN=WORD")]
    pub harmless_word: Vec<String>,
    /// The text of the first or last row that states the opening balance
    #[arg(long, value_name = "TEXT")]
    pub opening_row: Option<String>,
    /// The text of the first or last row that states the closing balance
    #[arg(long, value_name = "TEXT")]
    pub closing_row: Option<String>,
    /// The text of the first or last row that states the sum of the payments
    #[arg(long, value_name = "TEXT")]
    pub total_row: Option<String>,
    /// The text of rows that are no payments, wherever they stand. Can be repeated
    #[arg(long, value_name = "TEXT")]
    pub skip_row: Vec<String>,
    /// What first or last rows such as "Opening balance" are, if they have a date and an amount
    #[arg(long)]
    #[param(inline)]
    pub balance_rows: Option<BalanceRows>,
    /// The order of day, month and year
    #[arg(long)]
    #[param(inline)]
    pub date_order: Option<DateOrder>,
    /// What stands before the decimals
    #[arg(long)]
    #[param(inline)]
    pub decimal_mark: Option<DecimalMark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Signs {
    /// A minus is money out
    Normal,
    /// A minus is money in
    Reversed,
    /// Only an amount with a plus or `CR` is money in
    Plus,
    /// Only the direction column counts
    Ignored,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum BalanceRows {
    /// The bank states the account's balance
    Balances,
    /// A payer wrote that
    Payments,
}

impl Layout {
    /// Each field's values: one at most, but for those that can be repeated.
    pub fn values(&self) -> Vec<(String, String)> {
        let Ok(Value::Object(fields)) = serde_json::to_value(self) else { return Vec::new() };
        let values = fields.iter().flat_map(|(field, value)| {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            values.iter().filter_map(|value| Some((field.clone(), value.as_str()?.to_owned())))
        });
        values.collect()
    }

    /// Of two values for a field that takes one, the later wins.
    fn from_values(values: impl Iterator<Item = (String, String)>) -> Self {
        let mut fields: Map<_, _> = serde_json::to_value(Self::default())
            .and_then(serde_json::from_value)
            .unwrap_or_default();
        for (field, value) in values.unique() {
            match fields.entry(field).or_insert(Value::Null) {
                Value::Array(list) => list.push(value.into()),
                single => *single = value.into(),
            }
        }
        serde_json::from_value(fields.into()).unwrap_or_default()
    }

    /// The columns that have a role.
    pub fn columns(&self) -> impl Iterator<Item = String> + use<> {
        let values = self.values().into_iter();
        values.filter(|(field, _)| field.ends_with("_column")).map(|(_, column)| column)
    }

    /// This layout, changed by `flags`. A column or word that they name loses its old meaning.
    pub fn with(&self, flags: &Self) -> Self {
        let has_sides = flags.debit_column.is_some() || flags.credit_column.is_some();
        let changes = flags.values();
        let kept = self.values().into_iter().filter(|(field, value)| {
            let is_replaced = match field.as_str() {
                "amount_column" => has_sides,
                "debit_column" | "credit_column" => flags.amount_column.is_some(),
                "reference_column" => !flags.reference_column.is_empty(),
                "fee_column" => !flags.fee_column.is_empty(),
                _ => false,
            };
            let is_redefined = |(other, new): &(String, String)| {
                field.ends_with("_column") == other.ends_with("_column")
                    && plain(new) == plain(value)
            };
            !is_replaced && !changes.iter().any(is_redefined)
        });
        Self::from_values(kept.chain(changes.iter().cloned()))
    }

    /// Without what holds for one file only. `--status-column none` says that this file's pending
    /// rows were removed by hand; the next file's may not be.
    pub fn lasting(&self) -> Self {
        let lasts = |(field, value): &(String, String)| {
            !(field.ends_with("_column") && value == NONE
                || field == "balance_rows" && value == "payments")
        };
        Self::from_values(self.values().into_iter().filter(lasts))
    }

    /// As flags that can be pasted into a shell.
    pub fn flags(&self) -> String {
        let flag = |(field, value): (String, String)| {
            let field = field.replace('_', "-");
            if value.chars().all(char::is_alphanumeric) && !value.is_empty() {
                format!("--{field} {value}")
            } else {
                format!(
                    "--{field}='{}'",
                    value.replace(char::is_control, " ").replace('\'', r"'\''")
                )
            }
        };
        self.values().into_iter().map(flag).join(" ")
    }
}
