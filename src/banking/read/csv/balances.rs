//! Checks a currency's rows against the balances that the file states, in a column or in rows of
//! their own.

use itertools::{EitherOrBoth, Itertools};

use crate::{
    banking::read::{Balances, Line, Refusal, Statement},
    money::{Currency, Minor},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Summary {
    Opening,
    Closing,
    Total,
}

/// A summary's kind, line and figure.
type Stated = (Summary, usize, Minor);

/// Which rows the file's balances bear out.
#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    Nothing,
    /// No balance comes before the oldest row, which is on this line.
    AllBut(usize),
    Whole,
}

/// A row with a running balance.
#[derive(Clone, Copy)]
struct Step {
    line: u32,
    is_booked: bool,
    before: Minor,
    after: Minor,
}

/// The rows of one currency.
pub struct Run {
    pub currency: Currency,
    pub lines: Vec<Line>,
    steps: Vec<Step>,
    first_without_balance: Option<usize>,
}

impl Run {
    pub fn new(currency: Currency) -> Self {
        Self { currency, lines: Vec::new(), steps: Vec::new(), first_without_balance: None }
    }

    pub fn add_step(&mut self, line: usize, amount: Minor, balance: Option<Minor>) {
        if balance.is_some() {
            // In step with the lines, which get their room at once when they are many.
            self.steps.reserve(self.lines.capacity().saturating_sub(self.steps.len()));
        }
        match balance {
            Some(after) => self.steps.push(Step {
                line: line as u32,
                is_booked: true,
                before: after - amount,
                after,
            }),
            None => _ = self.first_without_balance.get_or_insert(line),
        }
    }

    pub fn add_pending_step(&mut self, line: usize, amount: Minor, after: Minor) {
        self.steps.push(Step {
            line: line as u32,
            is_booked: false,
            before: after - amount,
            after,
        });
    }

    pub fn last_balance(&self) -> Option<(Currency, Minor)> {
        Some((self.currency, self.steps.last()?.after))
    }

    pub fn row_without_balance(&self) -> Option<usize> {
        self.first_without_balance.filter(|_| !self.steps.is_empty())
    }

    pub fn check(mut self, stated: &[Stated]) -> Result<(Statement, Proof), Refusal> {
        let currency = self.currency;
        if self.lines.is_empty() {
            must_agree(stated, &[Summary::Opening, Summary::Closing], currency)?;
        }
        must_agree(stated, &[Summary::Opening], currency)?;
        must_agree(stated, &[Summary::Closing], currency)?;
        let find = |wanted| stated.iter().find(|(kind, ..)| *kind == wanted);
        let figure = |wanted| find(wanted).map(|(.., figure)| *figure);
        let moved: i128 = self.lines.iter().map(|line| i128::from(line.amount)).sum();
        let moved = Minor::try_from(moved)
            .map_err(|_| Refusal::new("the amounts are too large to add up"))?;

        if self.lines.first().map(|line| line.booked_on)
            > self.lines.last().map(|line| line.booked_on)
        {
            self.steps.reverse();
        }
        if self.first_without_balance.is_some() {
            self.steps.clear();
        }
        let booked = ends_of_chain(self.steps.iter().filter(|step| step.is_booked), currency);
        // Some banks' balances count pending rows. They bear the rows out, but are not booked balances.
        let (ends, is_booked) = match booked {
            Ok(ends) => (ends, true),
            Err(refusal) => {
                (ends_of_chain(self.steps.iter(), currency).map_err(|_| refusal)?, false)
            }
        };
        let chained = ends.filter(|_| is_booked);
        let opening = figure(Summary::Opening).or(chained.map(|(first, _)| first.before));
        let closing = figure(Summary::Closing).or(chained.map(|(_, closing)| closing));
        let proof = match ends {
            _ if figure(Summary::Opening).and(closing).is_some() => Proof::Whole,
            // Equal amounts would fit their balances with the opposite sign too.
            Some((first, _)) if !self.lines.iter().map(|line| line.amount.abs()).all_equal() => {
                Proof::AllBut(first.line as usize)
            }
            _ => Proof::Nothing,
        };
        let opening = opening.or(closing.map(|closing| closing.saturating_sub(moved)));
        let closed_on = self.lines.iter().map(|line| line.booked_on).max();
        let balances = opening.zip(closed_on).map(|(opening, closed_on)| {
            let closing = closing.unwrap_or(opening.saturating_add(moved));
            Balances { opening, closing, closed_on, is_interim: false }
        });
        let statement = Statement {
            account: None,
            number: String::new(),
            currency,
            balances,
            lines: self.lines,
        };
        statement.check_balances()?;
        if let Some((_, line, total)) = find(Summary::Total).filter(|(.., total)| *total != moved) {
            let [total, moved] = [*total, moved].map(|minor| currency.to_major(minor));
            let cause = format!(
                "the total is {total}, but the rows add up to {moved}, a difference of {}",
                total - moved
            );
            return Err(Refusal::at(*line, cause));
        }
        Ok((statement, proof))
    }
}

/// Rows of these `kinds` have no payment between them, so they must state one balance.
fn must_agree(stated: &[Stated], kinds: &[Summary], currency: Currency) -> Result<(), Refusal> {
    let mut balances = stated.iter().filter(|(kind, ..)| kinds.contains(kind));
    let Some((_, first_line, first)) = balances.next() else { return Ok(()) };
    let Some((_, line, other)) = balances.find(|(.., other)| other != first) else { return Ok(()) };
    let difference = (currency.to_major(*other) - currency.to_major(*first)).abs();
    let cause = format!(
        "this balance is not that of line {first_line}, a difference of {difference} {currency}, and no payment lies between them"
    );
    Err(Refusal::at(*line, cause))
}

/// The oldest step and the closing balance. However the rows are sorted, each starts from the
/// balance that another left, but for the oldest.
fn ends_of_chain<'a>(
    steps: impl Iterator<Item = &'a Step> + Clone,
    currency: Currency,
) -> Result<Option<(Step, Minor)>, Refusal> {
    let Some((first, last)) = steps.clone().next().zip(steps.clone().last()) else {
        return Ok(None);
    };
    let Some((above, step)) =
        steps.clone().tuple_windows().find(|(one, next)| one.after != next.before)
    else {
        return Ok(Some((*first, last.after)));
    };
    let befores = steps.clone().map(|step| step.before).sorted_unstable();
    let afters = steps.clone().map(|step| step.after).sorted_unstable();
    let loose_ends = befores.merge_join_by(afters, Minor::cmp).filter(|end| !end.is_both());
    match loose_ends.take(3).collect_vec()[..] {
        // The rows come back to the balance that they started from.
        [] => Ok(Some((*first, first.before))),
        [EitherOrBoth::Left(opening), EitherOrBoth::Right(closing)]
        | [EitherOrBoth::Right(closing), EitherOrBoth::Left(opening)] => {
            Ok(steps.clone().find(|step| step.before == opening).map(|oldest| (*oldest, closing)))
        }
        _ => Err(Refusal::at(
            step.line as usize,
            format!(
                "the balance does not follow from the row before, a difference of {} {currency}; export every row, \
                 name a fee with --fee-column, or pass --balance-column none",
                currency.to_major(step.before) - currency.to_major(above.after),
            ),
        )),
    }
}
