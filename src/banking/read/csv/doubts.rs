//! Finds what a reading leaves unexplained. Each doubt also changes the layout to what finance is
//! asked to accept, so that the same question does not come again.

use itertools::Itertools;

use super::{
    balances::Proof,
    layout::{BalanceRows, NONE, Signs},
    propose::Proposer,
    reader::Reading,
    survey::Word,
    words::{BALANCE, REMARK, is_among, letters, mentions, plain},
};
use crate::banking::read::{Line, quoted};

/// With fewer other rows, one often equals their sum by chance.
const FEWEST_SUMMED_ROWS: usize = 3;
const MOST_WORDS_IN_A_NAME: usize = 4;

impl Reading {
    pub fn is_proven(&self) -> bool {
        !self.proofs.contains(&Proof::Nothing)
    }

    /// Whether the balances bear out one of `count` rows, of which one is on `line`.
    fn proves_one_of(&self, count: usize, line: usize) -> bool {
        self.is_proven() && (count > 1 || !self.proofs.contains(&Proof::AllBut(line)))
    }
}

impl Proposer<'_> {
    /// A first or last row that equals the sum of the others may be a total or a closing balance.
    /// Returns whether the layout now says so.
    pub fn doubt_end_rows(&mut self, reading: &Reading) -> bool {
        let layout = &mut self.layout;
        let is_settled = layout.balance_rows == Some(BalanceRows::Payments)
            || layout.total_row.is_some()
            || layout.closing_row.is_some();
        let unproven = reading
            .statements
            .iter()
            .zip(&reading.proofs)
            .filter(|(_, proof)| **proof == Proof::Nothing && !is_settled);
        let found = unproven
            .filter(|(statement, _)| statement.lines.len() > FEWEST_SUMMED_ROWS)
            .find_map(|(statement, _)| {
                let sum: i128 = statement.lines.iter().map(|line| i128::from(line.amount)).sum();
                let (first, last) = statement.lines.first().zip(statement.lines.last())?;
                [(last, first), (first, last)]
                    .into_iter()
                    .find(|(end, _)| end.amount != 0 && 2 * i128::from(end.amount) == sum)
            });
        let Some((end, other_end)) = found else { return false };
        // "Old balance" and "New balance" are a pair; a total stands alone.
        let words = |line: &Line| {
            line.reference
                .split(' ')
                .map(|word| letters(word).collect::<String>())
                .filter(|word| word.len() > 3)
                .collect_vec()
        };
        let is_pair = words(end) != words(other_end)
            && words(end).iter().any(|word| words(other_end).contains(word));
        if is_pair {
            layout.opening_row = Some(other_end.reference.clone());
            layout.closing_row = Some(end.reference.clone());
        } else {
            layout.total_row = Some(end.reference.clone());
        }
        self.doubts.push(format!(
            "line {}: {} equals the sum of all other rows, so it may be a balance or a total; \
             name such rows with --opening-row, --closing-row or --total-row, or pass --balance-rows payments",
            end.position,
            quoted(&end.reference),
        ));
        true
    }

    /// Where neither sums nor running balances tell, a first or last row that is only called a balance may be one.
    pub fn doubt_named_end_rows(&mut self, reading: &Reading) {
        let layout = &mut self.layout;
        let may_be_balances =
            layout.balance_column.is_none() && layout.balance_rows != Some(BalanceRows::Payments);
        for (statement, proof) in reading.statements.iter().zip(&reading.proofs) {
            let ends = statement.lines.first().zip(statement.lines.last());
            let Some((first, last)) = ends.filter(|_| may_be_balances && *proof == Proof::Nothing)
            else {
                continue;
            };
            let (oldest, newest) =
                if first.booked_on <= last.booked_on { (first, last) } else { (last, first) };
            let ends = [
                (oldest, &mut layout.opening_row, "opening"),
                (newest, &mut layout.closing_row, "closing"),
            ];
            for (line, row, kind) in ends.into_iter().take(statement.lines.len()) {
                if row.is_none() && is_called_a_balance(line) {
                    *row = Some(line.reference.clone());
                    self.doubts.push(taken_for_balance(line, kind));
                }
            }
        }
    }

    pub fn doubt_rows(&mut self, reading: &Reading) {
        // Running balances that start from zero fit an opening balance as well as a first payment.
        let oldest = reading
            .statements
            .iter()
            .zip(&reading.proofs)
            .filter(|(statement, _)| {
                statement.balances.is_some_and(|balances| balances.opening == 0)
            })
            .find_map(|(statement, proof)| {
                statement.lines.iter().find(|line| *proof == Proof::AllBut(line.position))
            });
        if let Some(line) = oldest.filter(|line| {
            self.layout.balance_rows != Some(BalanceRows::Payments)
                && mentions(BALANCE, &line.reference)
        }) {
            self.layout.opening_row = Some(line.reference.clone());
            self.doubts.push(taken_for_balance(line, "opening"));
        }
        if let Some(line) = reading.unclear_row {
            self.layout.balance_rows = Some(BalanceRows::Balances);
            self.doubts.push(format!(
                "line {line}: this row is called a balance, but has a date and an amount like a payment, and the file's sums do not show which it is; \
                 say which with --balance-rows balances or payments"
            ));
        }
        if let Some(line) = reading.row_without_balance.filter(|_| !reading.is_proven()) {
            self.layout.text_column.extend(self.layout.balance_column.take());
            self.doubts.push(format!(
                "line {line}: the row has no running balance and others have, so it may not be booked yet; if it is, pass --balance-column none"
            ));
        }
    }

    /// Columns of amounts or of a few words could change a row's money.
    pub fn doubt_columns(&mut self, reading: &Reading) {
        let (table, columns) = (self.table, &self.survey.columns);
        let is_unproven = |column: &usize| {
            !reading.proves_one_of(columns[*column].not_zero.0, columns[*column].not_zero.1)
        };
        for column in self.guessed_fees().iter().copied().filter(is_unproven).collect_vec() {
            self.doubts.push(format!(
                "column {} is taken for a fee besides the amount; pass it as --fee-column, or as --text-column if the amount includes it",
                quoted(&table.name(column)),
            ));
        }
        for column in self.unknown_amounts().into_iter().filter(is_unproven) {
            self.layout.text_column.push(table.name(column));
            self.doubts.push(format!(
                "column {} holds amounts and is passed over; pass it as --fee-column, --debit-column, --credit-column or --balance-column \
                 if it is one, or else as --text-column",
                quoted(&table.name(column)),
            ));
        }
        if self.layout.direction_column.as_deref() == Some(NONE) {
            return;
        }
        let is_unsigned = self.is_unsigned() && self.layout.signs != Some(Signs::Plus);
        let kind = self
            .layout
            .type_column
            .as_ref()
            .and_then(|name| table.column(name))
            .filter(|_| is_unsigned);
        let could_say_more =
            |column: &usize| is_unsigned || !is_among(REMARK, &table.names[*column]);
        for column in self.unknown().into_iter().filter(could_say_more).chain(kind) {
            let (name, words) = (table.name(column), columns[column].words());
            let entry = |word: &Word| format!("{name}={}", word.text);
            let harmless = self.layout.harmless_word.iter().filter(|entry| {
                entry.rsplit_once('=').is_some_and(|(own, _)| table.column(own) == Some(column))
            });
            let harmless = harmless.map(|entry| plain(entry)).collect_vec();
            // Two rows are too few to repeat a word.
            let could_matter = words.len() <= 2
                || words.iter().any(|word| word.count > 1)
                || !harmless.is_empty()
                || Some(column) == kind;
            let is_explained = |word: &Word| {
                harmless.contains(&plain(&entry(word)))
                    || if is_unsigned {
                        reading.proves_one_of(word.count, word.line)
                    } else {
                        reading.is_proven()
                    }
            };
            let new = words.iter().filter(|word| could_matter && !is_explained(word)).collect_vec();
            if !new.is_empty() {
                self.layout.harmless_word.extend(new.iter().map(|word| entry(word)));
                self.doubts.push(format!(
                    "column {} holds a few words ({}) and is passed over; if they say money in or out, pass it as --direction-column with --money-in and --money-out; \
                     if they say whether a row is booked, as --status-column with --booked and --not-booked; or else as --text-column",
                    quoted(&name),
                    new.iter().map(|word| quoted(&word.text)).join(", "),
                ));
            }
        }
    }
}

/// A few words that speak of a balance, on a row with no payment reference and no bank interest.
fn is_called_a_balance(line: &Line) -> bool {
    let words = line.reference.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let is_payment = line.texts().iter().any(|text| mentions("rf interest", text));
    mentions(BALANCE, &line.reference) && !is_payment && words.count() <= MOST_WORDS_IN_A_NAME
}

fn taken_for_balance(line: &Line, kind: &str) -> String {
    format!(
        "line {}: {} is taken for the {kind} balance; pass it as --{kind}-row, or pass --balance-rows payments",
        line.position,
        quoted(&line.reference),
    )
}
