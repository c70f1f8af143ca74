//! For reconciliation: replays each loan's journal, and compares that with what is stored.

use std::{collections::HashMap, fmt::Debug};

use itertools::{EitherOrBoth, Itertools};
use sqlx::PgConnection;

use super::{
    loan::{self, Loan},
    rules::{Paid, RepaymentId},
    summary::{InstalmentRow, Summary},
    verify_trades,
};
use crate::{
    ids::ListingId,
    money::{Minor, Money},
};

const LOANS_AT_ONCE: i64 = 500;

/// The first figure of a loan that is not what its journal gives.
pub struct Difference {
    pub loan: ListingId,
    pub figure: String,
    /// What the journal gives and what is stored, if the figure is money. If not, `figure` says both.
    pub amounts: Option<(Money, Money)>,
}

/// Run it in one snapshot. It calls `found` once for each loan that differs.
pub async fn differences(
    db: &mut PgConnection,
    mut found: impl FnMut(Difference),
) -> sqlx::Result<()> {
    let mut after = i64::MIN;
    loop {
        let rows = sqlx::query!(
            "SELECT l.*, (SELECT status FROM listings WHERE id = listing_id) AS \"status: crate::listings::Status\"
             FROM loans l WHERE listing_id > $1 ORDER BY listing_id LIMIT $2",
            after,
            LOANS_AT_ONCE
        )
        .fetch_all(&mut *db)
        .await?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = last.listing_id.number();
        let ids = rows.iter().map(|row| row.listing_id).collect_vec();
        let loans: HashMap<_, _> =
            loan::load(db, &ids).await?.into_iter().map(|loan| (loan.id, loan)).collect();
        let mut instalments = stored_instalments(db, &ids).await?;
        let mut repayments = stored_repayments(db, &ids).await?;
        let traded = verify_trades::traded_among(db, &ids).await?;

        for row in rows {
            let Some(loan) = loans.get(&row.listing_id) else { continue };
            let stored = Summary {
                interest: row.interest,
                principal_paid: row.principal_paid,
                interest_paid: row.interest_paid,
                late_fees_paid: row.late_fees_paid,
                servicing_fees_paid: row.servicing_fees_paid,
                written_off_principal: row.written_off_principal,
                annual_rate: row.annual_rate,
                rescheduled_on: row.rescheduled_on,
                next_due_on: row.next_due_on,
                expected_on: row.expected_on,
                expected: row.expected,
                expected_interest: row.expected_interest,
            };
            let mut check = Check { loan, first: None };
            check.repayments(repayments.remove(&loan.id).unwrap_or_default());
            check.summary(&stored);
            check.instalments(instalments.remove(&loan.id).unwrap_or_default());
            check.other("status", Some(loan.status()), row.status);
            if let Some(day) = loan.reviewed_on {
                let state = loan.state.on(day);
                check.other("standing", state.standing(), row.standing);
                check.other("day of default", state.defaulted_on, row.defaulted_on);
                let arrears = state.write_off.map_or(0, |write_off| write_off.arrears);
                check.money(
                    "arrears at the write-off",
                    arrears,
                    row.written_off_arrears.unwrap_or(0),
                );
            }
            if traded.contains(&loan.id) {
                match verify_trades::replay(db, loan).await? {
                    Ok(trading) => check.other("its latest trade", trading, loan.trading),
                    Err((name, replayed, stored)) => check.money(&name, replayed, stored),
                }
            }
            check.first.into_iter().for_each(&mut found);
        }
    }
}

struct Check<'a> {
    loan: &'a Loan,
    first: Option<Difference>,
}

impl Check<'_> {
    fn money(&mut self, name: &str, replayed: Minor, stored: Minor) {
        if replayed != stored {
            let amounts =
                Some((self.loan.currency.money(replayed), self.loan.currency.money(stored)));
            let figure = format!("{name}, against its journal");
            self.first.get_or_insert(Difference { loan: self.loan.id, figure, amounts });
        }
    }

    fn other<T: PartialEq + Debug>(&mut self, name: &str, replayed: T, stored: T) {
        if replayed != stored {
            let figure =
                format!("{name} is stored as {stored:?}, and its journal gives {replayed:?}");
            self.first.get_or_insert(Difference { loan: self.loan.id, figure, amounts: None });
        }
    }

    fn summary(&mut self, stored: &Summary) {
        let replayed = Summary::of(&self.loan.state);
        self.money("principal paid", replayed.principal_paid, stored.principal_paid);
        self.money("interest paid", replayed.interest_paid, stored.interest_paid);
        self.money("late fees paid", replayed.late_fees_paid, stored.late_fees_paid);
        self.money("servicing fees", replayed.servicing_fees_paid, stored.servicing_fees_paid);
        self.money("interest", replayed.interest, stored.interest);
        self.other("next due date", replayed.next_due_on, stored.next_due_on);
        self.other("the loan's row", &replayed, stored);
    }

    fn instalments(&mut self, stored: Vec<InstalmentRow>) {
        let pairs = InstalmentRow::all(&self.loan.state).zip_longest(stored);
        for (replayed, stored) in pairs.map(EitherOrBoth::left_and_right) {
            self.other("an instalment", replayed, stored);
        }
    }

    fn repayments(&mut self, stored: Vec<(RepaymentId, Paid)>) {
        let mut stored: HashMap<_, _> = stored.into_iter().collect();
        let mut pairs = Vec::new();
        self.loan.journal.replay_with(|id, paid| {
            pairs.push((id, paid, stored.remove(&id).unwrap_or_default()));
        });
        pairs.extend(stored.into_iter().map(|(id, paid)| (id, Paid::default(), paid)));
        for (id, replayed, stored) in pairs.into_iter().filter(|pair| pair.1 != pair.2) {
            self.money(&format!("principal of {id}"), replayed.principal, stored.principal);
            self.money(&format!("interest of {id}"), replayed.interest, stored.interest);
            self.money(&format!("late fees of {id}"), replayed.late_fees, stored.late_fees);
            self.money(
                &format!("servicing fee of {id}"),
                replayed.servicing_fee,
                stored.servicing_fee,
            );
        }
    }
}

async fn stored_instalments(
    db: &mut PgConnection,
    ids: &[ListingId],
) -> sqlx::Result<HashMap<ListingId, Vec<InstalmentRow>>> {
    let rows = sqlx::query!(
        "SELECT * FROM instalments WHERE listing_id = ANY($1) ORDER BY listing_id, number",
        ids as _
    );
    let rows = rows.fetch_all(db).await?.into_iter().map(|row| {
        let instalment = InstalmentRow {
            number: row.number,
            due_on: row.due_on,
            principal: row.principal,
            interest: row.interest,
            principal_paid: row.principal_paid,
            interest_paid: row.interest_paid,
            interest_waived: row.interest_waived,
            paid_on: row.paid_on,
            rescheduled: row.rescheduled,
        };
        (row.listing_id, instalment)
    });
    Ok(rows.into_group_map())
}

/// Those that stand.
async fn stored_repayments(
    db: &mut PgConnection,
    ids: &[ListingId],
) -> sqlx::Result<HashMap<ListingId, Vec<(RepaymentId, Paid)>>> {
    let rows = sqlx::query!(
        "SELECT listing_id, id, principal, interest, late_fees, servicing_fee FROM repayments
         WHERE listing_id = ANY($1) AND reversed_at IS NULL",
        ids as _
    );
    let rows = rows.fetch_all(db).await?.into_iter().map(|row| {
        let (principal, interest) = (row.principal, row.interest);
        let paid = Paid {
            principal,
            interest,
            late_fees: row.late_fees,
            servicing_fee: row.servicing_fee,
        };
        (row.listing_id, (row.id, paid))
    });
    Ok(rows.into_group_map())
}
