//! Fills in what a layout leaves open: from the columns' names first, and then from what they hold.

use itertools::Itertools;

use super::{
    amounts::{DecimalMark, Written},
    layout::{Layout, NONE, Signs},
    survey::{Content, Survey},
    table::Table,
    words::{self, is_among, is_money_out},
};
use crate::banking::read::{Refusal, quoted};

pub struct Proposer<'a> {
    pub table: &'a Table<'a>,
    pub survey: &'a Survey,
    pub layout: Layout,
    /// What the file's balances would settle, if it has any.
    pub guesses: Vec<String>,
    /// What no balance can settle.
    pub doubts: Vec<String>,
    /// The fee columns and the two sides that are guesses.
    guessed_fees: Vec<usize>,
    guessed_sides: bool,
    /// Columns that are known by name, and passed over for another or by a flag.
    passed_over: Vec<usize>,
}

type Role = fn(&mut Layout) -> &mut Option<String>;

impl<'a> Proposer<'a> {
    pub fn new(table: &'a Table, survey: &'a Survey, layout: Layout) -> Result<Self, Refusal> {
        let mut proposer = Self {
            table,
            survey,
            layout,
            guesses: Vec::new(),
            doubts: Vec::new(),
            guessed_fees: Vec::new(),
            guessed_sides: false,
            passed_over: Vec::new(),
        };
        proposer.by_name()?;
        proposer.guess_money();
        proposer.guess_words();
        proposer.guess_signs();
        proposer.guess_date_and_reference();
        proposer.date_order();
        proposer.decimal_mark();
        Ok(proposer)
    }

    pub fn content(&self, name: &Option<String>) -> Option<&'a Content> {
        Some(&self.survey.columns[self.table.column(name.as_ref()?)?])
    }

    /// The columns that have no role yet.
    pub fn unknown(&self) -> Vec<usize> {
        let taken = self.layout.columns().filter_map(|name| self.table.column(&name)).collect_vec();
        let columns = 0..self.table.names.len();
        columns
            .filter(|column| !taken.contains(column) && !self.passed_over.contains(column))
            .collect()
    }

    pub fn unknown_amounts(&self) -> Vec<usize> {
        let may_be_whole = !self.money().any(|content| content.has_decimals);
        let mut unknown = self.unknown();
        unknown.retain(|column| self.survey.columns[*column].holds_amounts(may_be_whole));
        unknown
    }

    fn money(&self) -> impl Iterator<Item = &'a Content> {
        let Layout { amount_column, debit_column, credit_column, .. } = &self.layout;
        [amount_column, debit_column, credit_column]
            .into_iter()
            .filter_map(|name| self.content(name))
    }

    /// Nothing says yet which rows are money out.
    pub fn is_unsigned(&self) -> bool {
        self.layout.direction_column.is_none()
            && self.content(&self.layout.amount_column).is_some_and(|amounts| !amounts.has_minus)
    }

    fn by_name(&mut self) -> Result<(), Refusal> {
        let table = self.table;
        self.name("date", words::DATE, |it| &mut it.date_column)?;
        self.name("currency", words::CURRENCY, |it| &mut it.currency_column)?;
        self.name("status", words::STATUS, |it| &mut it.status_column)?;
        self.name("direction", words::DIRECTION, |it| &mut it.direction_column)?;
        self.name("balance", words::BALANCE, |it| &mut it.balance_column)?;

        let has_both_sides =
            table.named(words::DEBIT).next().and(table.named(words::CREDIT).next()).is_some();
        let chose_a_side =
            self.layout.debit_column.is_some() || self.layout.credit_column.is_some();
        if !chose_a_side && !has_both_sides {
            self.name("amount", words::AMOUNT, |it| &mut it.amount_column)?;
        }
        if self.layout.amount_column.is_none() {
            self.name("debit", words::DEBIT, |it| &mut it.debit_column)?;
            self.name("credit", words::CREDIT, |it| &mut it.credit_column)?;
        } else {
            (self.layout.debit_column, self.layout.credit_column) = (None, None);
        }
        if has_both_sides || chose_a_side {
            self.passed_over.extend(
                [words::AMOUNT, words::DEBIT, words::CREDIT]
                    .into_iter()
                    .flat_map(|names| table.named(names)),
            );
        }

        if self.layout.reference_column.is_empty() {
            let is_numbered = |name: &String| {
                is_among(words::REFERENCE, name.trim_end_matches(|c: char| c.is_ascii_digit()))
            };
            let columns = match self.only("reference", words::REFERENCE)? {
                Some(column) => vec![column],
                None => table.names.iter().positions(is_numbered).collect(),
            };
            self.layout.reference_column =
                columns.into_iter().map(|column| table.name(column)).collect();
        }
        let free = self.unknown();
        let first = |lists: &[&'static str]| {
            let mut columns = lists.iter().flat_map(|names| table.named(names));
            columns.find(|column| free.contains(column)).map(|column| table.name(column))
        };
        let layout = &mut self.layout;
        for (role, lists) in [
            (&mut layout.id_column, &[words::ID][..]),
            (&mut layout.payer_column, &[words::PAYER, words::COUNTERPARTY, words::PAYEE]),
            (&mut layout.payee_column, &[words::PAYEE, words::COUNTERPARTY]),
            (&mut layout.counterparty_account_column, &[words::COUNTERPARTY_ACCOUNT]),
            (&mut layout.type_column, &[words::TYPE]),
            (&mut layout.return_reason_column, &[words::RETURN_REASON]),
        ] {
            *role = role.take().or_else(|| first(lists));
        }
        let texts = table.named(words::NAME).chain(table.named(words::REFERENCE));
        layout
            .text_column
            .extend(texts.filter(|column| free.contains(column)).map(|column| table.name(column)));
        Ok(())
    }

    fn name(&mut self, what: &str, names: &'static str, role: Role) -> Result<(), Refusal> {
        match role(&mut self.layout) {
            Some(_) => self.passed_over.extend(self.table.named(names)),
            None => {
                *role(&mut self.layout) =
                    self.only(what, names)?.map(|column| self.table.name(column))
            }
        }
        Ok(())
    }

    fn only(&self, what: &str, names: &'static str) -> Result<Option<usize>, Refusal> {
        let (table, free) = (self.table, self.unknown());
        let mut found = table.named(names).filter(|column| free.contains(column));
        match (found.next(), found.next()) {
            (Some(first), Some(second)) if table.names[first] == table.names[second] => {
                Err(Refusal::new(format!(
                    "both {} and {} could hold the {what}; choose with --{what}-column {} or {}",
                    quoted(table.title(first)),
                    quoted(table.title(second)),
                    first + 1,
                    second + 1,
                )))
            }
            (first, _) => Ok(first),
        }
    }

    fn guess(&mut self, column: usize, what: &str, flag: &str) -> String {
        let name = self.table.name(column);
        self.guesses.push(format!(
            "column {} is taken for {what}; if it is not, pass {flag}",
            quoted(&name)
        ));
        name
    }

    fn guess_money(&mut self) {
        let (table, survey) = (self.table, self.survey);
        let mut amounts = self.unknown_amounts();
        if amounts.iter().any(|column| survey.columns[*column].has_decimals) {
            amounts.retain(|column| survey.columns[*column].has_decimals);
        }
        let mentions = |names, column: &usize| words::mentions(names, table.title(*column));
        let (fees, amounts): (Vec<_>, Vec<_>) =
            amounts.into_iter().partition(|column| mentions(words::FEE, column));
        let count = |column: &usize| survey.columns[*column].not_zero.0;

        // Two columns that share the rows between them are the two sides.
        let has_no_money = self.money().next().is_none();
        let sides = amounts
            .iter()
            .copied()
            .array_combinations()
            .find(|[one, other]| count(one) + count(other) == survey.dated_rows);
        if let Some([one, other]) = sides.filter(|_| has_no_money || self.is_unsigned()) {
            let is_debit =
                |column| mentions(words::DEBIT, &column) || survey.columns[column].has_minus;
            let (debit, credit) = if is_debit(other) || mentions(words::CREDIT, &one) {
                (other, one)
            } else {
                (one, other)
            };
            self.passed_over
                .extend(self.layout.amount_column.take().and_then(|name| table.column(&name)));
            self.layout.debit_column =
                Some(self.guess(debit, "money out", "--debit-column or --amount-column"));
            self.layout.credit_column =
                Some(self.guess(credit, "money in", "--credit-column or --amount-column"));
            self.guessed_sides = true;
        } else if let Some(column) = amounts
            .iter()
            .min_by_key(|column| !survey.columns[**column].has_minus)
            .filter(|_| has_no_money)
        {
            self.layout.amount_column = Some(self.guess(
                *column,
                "the amount",
                "--amount-column, or --debit-column and --credit-column",
            ));
        }
        if self.layout.fee_column.is_empty() {
            self.layout.fee_column = fees.iter().map(|column| table.name(*column)).collect();
            self.guessed_fees = fees;
        } else if self.layout.fee_column == [NONE] {
            self.passed_over.extend(fees);
        }
    }

    /// Finds the columns whose words are all known as currencies, statuses or directions.
    fn guess_words(&mut self) {
        let (table, survey) = (self.table, self.survey);
        let words_of =
            |column: usize| survey.columns[column].words().iter().map(|word| word.text.as_str());
        let all = |column: usize, is_known: &dyn Fn(&str) -> bool| {
            survey.columns[column].filled == survey.dated_rows
                && words_of(column).next().is_some()
                && words_of(column).all(is_known)
        };
        let is_status =
            |word: &str| is_among(words::BOOKED, word) || is_among(words::NOT_BOOKED, word);
        let is_currency = |word: &str| word.parse::<crate::money::Currency>().is_ok();
        for column in self.unknown() {
            let is_pending = words_of(column).any(|word| is_among(words::NOT_BOOKED, word));
            if self.layout.status_column.is_none()
                && words_of(column).next().is_some()
                && words_of(column).all(is_status)
            {
                // German savings banks call this column "Info".
                let name = if is_pending && table.names[column] != "info" {
                    self.guess(column, "the status", "--status-column none")
                } else {
                    table.name(column)
                };
                self.layout.status_column = Some(name);
            } else if self.layout.currency_column.is_none() && all(column, &is_currency) {
                self.layout.currency_column =
                    Some(self.guess(column, "the currency", "--currency-column none"));
            }
        }
        if self.layout.direction_column.is_none() && self.layout.amount_column.is_some() {
            let kind = self.layout.type_column.as_ref().and_then(|name| table.column(name));
            let is_direction = |word: &str| is_money_out(word).is_some();
            let texts = self
                .layout
                .text_column
                .iter()
                .chain(&self.layout.reference_column)
                .filter_map(|name| table.column(name));
            let mut candidates = kind.into_iter().chain(self.unknown()).chain(texts);
            if let Some(column) = candidates.find(|column| all(*column, &is_direction)) {
                let changes_money = self.is_unsigned()
                    && Some(column) != kind
                    && words_of(column).any(|word| is_money_out(word) == Some(true));
                let name = if changes_money {
                    self.guess(column, "the direction", "--direction-column none")
                } else {
                    table.name(column)
                };
                self.layout.direction_column = Some(name);
            }
        }
    }

    fn guess_signs(&mut self) {
        let table = self.table;
        if let Some(amounts) = self
            .content(&self.layout.amount_column)
            .filter(|_| self.layout.signs.is_none() && self.is_unsigned())
            && (1..amounts.not_zero.0).contains(&amounts.pluses)
        {
            self.layout.signs = Some(Signs::Plus);
            self.guesses.push("some amounts have a plus and none a minus, so the others are taken for money out; if they are not, pass --signs normal".into());
        }
        let column = |name: &Option<String>| table.column(name.as_ref()?);
        let (amount, direction) =
            (column(&self.layout.amount_column), column(&self.layout.direction_column));
        let against = table.samples.iter().find(|row| {
            is_money_out(row.get(direction)) == Some(false)
                && Written::number(row.get(amount))
                    .is_some_and(|amount| amount.is_negative && !amount.is_zero())
        });
        if let Some(row) = against.filter(|_| self.layout.signs.is_none()) {
            self.layout.signs = Some(Signs::Reversed);
            self.guesses.push(format!(
                "line {}: the amount has a minus, but {} says money in, so a minus is taken for money in; if the signs are right, pass --direction-column none",
                row.line,
                quoted(row.get(direction)),
            ));
        }
    }

    fn guess_date_and_reference(&mut self) {
        let columns = &self.survey.columns;
        if self.layout.date_column.is_none()
            && let Some(column) =
                self.unknown().into_iter().find(|column| columns[*column].holds_dates())
        {
            self.layout.date_column = Some(self.guess(column, "the booking date", "--date-column"));
        }
        if self.layout.reference_column.is_empty() {
            let texts = self.unknown().into_iter().filter(|column| columns[*column].letters > 0);
            let name = match texts.max_by_key(|column| {
                (columns[*column].words().is_empty(), columns[*column].letters)
            }) {
                Some(column) => self.guess(column, "what the payer wrote", "--reference-column"),
                None => {
                    self.doubts.push(
                        "no column holds what the payer wrote; name it with --reference-column"
                            .into(),
                    );
                    NONE.into()
                }
            };
            self.layout.reference_column.push(name);
        }
    }

    fn date_order(&mut self) {
        if let Some(dates) =
            self.content(&self.layout.date_column).filter(|_| self.layout.date_order.is_none())
        {
            let (order, doubt) = dates.order.order();
            self.layout.date_order = order;
            self.doubts.extend(doubt);
        }
    }

    fn decimal_mark(&mut self) {
        let marks = self
            .money()
            .chain(self.content(&self.layout.balance_column))
            .map(|content| &content.mark)
            .collect_vec();
        let shown = marks.iter().filter_map(|mark| mark.shown).min_by_key(|(line, _)| *line);
        self.layout.decimal_mark = self.layout.decimal_mark.or(shown.map(|(_, mark)| mark));
        let ambiguous = marks.iter().filter_map(|mark| mark.ambiguous.as_ref()).min();
        if let Some((line, text)) = ambiguous.filter(|_| self.layout.decimal_mark.is_none()) {
            self.layout.decimal_mark =
                Some(if text.contains(',') { DecimalMark::Point } else { DecimalMark::Comma });
            self.doubts.push(format!(
                "line {line}: the amount {} is ambiguous: its separator could mark thousands or decimals; say which with --decimal-mark point or comma",
                quoted(text),
            ));
        }
    }

    /// The fee columns of the layout that only their names suggest.
    pub fn guessed_fees(&self) -> &[usize] {
        if self.layout.fee_column.is_empty() { &[] } else { &self.guessed_fees }
    }

    /// The layout and its near variants, each with a column that may hold running balances. One that
    /// those balances bear out is right.
    pub fn layouts_to_prove(&self) -> Vec<Layout> {
        let mut layout = self.layout.clone();
        if layout.balance_column.is_none() {
            let is_full =
                |column: &usize| self.survey.columns[*column].filled == self.survey.dated_rows;
            let Some(column) = self.unknown_amounts().into_iter().rfind(is_full) else {
                return Vec::new();
            };
            layout.balance_column = Some(self.table.name(column));
        }
        let without_fees = (!self.guessed_fees.is_empty())
            .then(|| Layout { fee_column: Vec::new(), ..layout.clone() });
        let other_way_round = self.guessed_sides.then(|| Layout {
            debit_column: layout.credit_column.clone(),
            credit_column: layout.debit_column.clone(),
            ..layout.clone()
        });
        let layouts =
            [Some(layout), without_fees, other_way_round].into_iter().flatten().collect_vec();
        if layouts == [self.layout.clone()] { Vec::new() } else { layouts }
    }
}
