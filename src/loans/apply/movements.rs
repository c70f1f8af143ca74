//! The money that a loan's entries move.

use sqlx::PgConnection;

use crate::{
    clock::DateTime,
    ledger::{Posting, TakeBack, Transfer},
    web::Problem,
};

pub(super) enum Movement {
    Transfer(Transfer),
    /// Into a wallet, from which the next movement takes tax, interest or a fee before any debt is paid.
    BeforeDeduction(Transfer),
    TakeBack(TakeBack),
}

/// Returns the time of the transfers.
pub(super) async fn post(
    tx: &mut PgConnection,
    movements: Vec<Movement>,
    now: DateTime,
) -> Result<DateTime, Problem> {
    if movements.is_empty() {
        return Ok(now);
    }
    let wallets = movements.iter().filter_map(|movement| match movement {
        Movement::Transfer(transfer) | Movement::BeforeDeduction(transfer) => transfer.wallet(),
        Movement::TakeBack(amount) => Some(amount.wallet()),
    });
    let mut posting = Posting::open(tx, wallets.collect()).await?;
    for movement in movements {
        match movement {
            Movement::Transfer(transfer) => posting.add(transfer)?,
            Movement::BeforeDeduction(transfer) => posting.add_before_deduction(transfer)?,
            Movement::TakeBack(amount) => drop(posting.take_back(amount)?),
        }
    }
    Ok(posting.write_and_get_time(tx, now).await?)
}
