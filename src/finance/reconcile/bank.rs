//! The checks that compare the books with the bank, and how far its statements back them.

use chrono::{Days, NaiveDate};
use sqlx::PgConnection;

use super::{Break, BreakKind, found::Found};
use crate::{finance::client_money::ClientMoney, infra::Context, money::Currency};

pub fn differences(client_money: &[ClientMoney]) -> Found {
    let differing = client_money.iter().filter(|money| money.held != money.owed);
    Found::all(differing.map(|money| {
        let figure = "the bank balance and deposits in transit, against what is owed";
        let figures = [&money.owed, &money.held, &money.difference];
        of_currency(BreakKind::ClientMoney, money.currency, figure, figures)
    }))
}

pub fn shortfalls(client_money: &[ClientMoney]) -> Found {
    Found::all(client_money.iter().filter(|money| money.has_shortfall()).filter_map(|money| {
        let figure = "the bank balance and deposits in transit, against what is due to clients";
        let figures = [money.due_to_clients.as_ref()?, &money.held, money.surplus.as_ref()?];
        Some(of_currency(BreakKind::Shortfall, money.currency, figure, figures))
    }))
}

fn of_currency(kind: BreakKind, currency: Currency, figure: &str, figures: [&String; 3]) -> Break {
    let code = currency.to_string();
    Break::new(kind, code.clone(), figure.into(), code, figures.map(String::clone))
}

/// What was booked by hand, and is on no statement though the statements reach well past it. The
/// statements' days count and not the clock, so a late import raises no break.
pub async fn overdue_in_transit(
    snapshot: &mut PgConnection,
    context: &Context,
) -> sqlx::Result<Found> {
    let rows = sqlx::query_file!(
        "src/finance/reconcile/checks/in_transit.sql",
        i32::from(context.settings.in_transit_days),
        super::found::MOST_LISTED as i64,
    )
    .fetch_all(snapshot)
    .await?;
    let count = rows.first().map_or(0, |row| row.total);
    let breaks = rows.into_iter().map(|row| {
        let figure = format!("on the statements up to {}, against this {}", row.last_day, row.item);
        let [expected, found] = [row.amount, 0].map(|minor| row.currency.money(minor));
        Break::of_money(BreakKind::InTransit, row.id, figure, expected, found)
    });
    Ok(Found { listed: breaks.collect(), count })
}

/// One sentence for each currency whose bank balance the bank has not stated lately.
pub async fn warnings(
    snapshot: &mut PgConnection,
    context: &Context,
    client_money: &[ClientMoney],
) -> sqlx::Result<Vec<String>> {
    let accounts = sqlx::query!(
        r#"SELECT b.currency AS "currency!: Currency", stated = 0 AS "is_empty!", last_day AS "stated_on?"
           FROM bank_balances b LEFT JOIN latest_statements ON account_id = b.id
           WHERE EXISTS (SELECT FROM statements WHERE account_id = b.id)"#
    )
    .fetch_all(snapshot)
    .await?;
    let recent = context.today() - Days::new(context.settings.in_transit_days.into());
    let warnings = client_money.iter().filter_map(|&ClientMoney { currency, .. }| {
        let accounts = accounts.iter().filter(|account| account.currency == currency);
        // The oldest balance counts, but an emptied account gets no more statements.
        let with_money = accounts.clone().filter(|account| !account.is_empty);
        let stated_on = (with_money.map(|account| account.stated_on).min())
            .or(accounts.map(|account| account.stated_on).max());
        warning(currency, stated_on, recent)
    });
    Ok(warnings.collect())
}

/// `stated_on` is `None` without statements, and `Some(None)` if they give no balance.
fn warning(
    currency: Currency,
    stated_on: Option<Option<NaiveDate>>,
    recent: NaiveDate,
) -> Option<String> {
    match stated_on {
        None => Some(format!(
            "No bank statement backs the {currency} figures, so this run cannot show that the money is at the bank."
        )),
        Some(None) => Some(format!(
            "The statements of an account in {currency} give no balance, so a missing file would go unnoticed."
        )),
        Some(Some(day)) => (day < recent).then(|| {
            format!("No bank statement backs the {currency} figures after {day}. Import the later statements.")
        }),
    }
}
