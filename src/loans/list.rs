//! The loans that are being repaid, for staff.

use chrono::{NaiveDate, TimeDelta};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{loan, rules::Standing, view::LoanView};
use crate::{
    clock::Day,
    ids::{ListingId, PartyId},
    infra::{Context, postgres::column},
    listings::Grade,
    web::{Cursor, Limit, Page, Problem, any_of},
};

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct LoanFilter {
    /// 1 gives every loan in arrears.
    #[serde(default)]
    #[param(maximum = 65535)]
    pub min_days_past_due: u16,
    /// Any of these: repeat the parameter, or put commas between.
    #[serde(default, deserialize_with = "any_of")]
    pub standing: Vec<Standing>,
    pub borrower_id: Option<PartyId>,
    /// The grade at payout. Any of these: repeat the parameter, or put commas between.
    #[serde(default, deserialize_with = "any_of")]
    pub grade: Vec<Grade>,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

impl LoanFilter {
    /// The first and last `next_due_on` of the loans that it lets through, for each standing.
    fn due_dates(&self, today: NaiveDate) -> Vec<(NaiveDate, NaiveDate)> {
        let ranges = match self.standing.as_slice() {
            [] => vec![(0, None)],
            standings => column(standings, |standing| standing.days_past_due()),
        };
        let ago = |days: i32| today - TimeDelta::days(days.into());
        column(&ranges, |(fewest, most)| {
            let fewest = i32::from(self.min_days_past_due).max(*fewest);
            let last = if fewest == 0 { NaiveDate::MAX } else { ago(fewest) };
            (most.map_or(NaiveDate::default(), ago), last)
        })
    }
}

/// The longest overdue first.
pub async fn by_due_date(context: &Context, filter: LoanFilter) -> Result<Page<LoanView>, Problem> {
    let today = context.today();
    let after: Option<(Day, ListingId)> = Cursor::key(&filter.cursor)?;
    let dates = filter.due_dates(today);
    let mut db = context.db.acquire().await?;
    let rows = sqlx::query!(
        r#"SELECT listing_id, next_due_on AS "next_due_on!" FROM loans
           WHERE next_due_on BETWEEN $1 AND $2 AND (next_due_on, listing_id) > ($3, $4)
               AND (SELECT bool_or(next_due_on BETWEEN first AND last) FROM unnest($5::date[], $6::date[]) AS d (first, last))
               AND ($7::bigint IS NULL OR borrower_id = $7)
               AND (cardinality($8::text[]) = 0 OR grade_at_payout = ANY($8))
           ORDER BY next_due_on, listing_id LIMIT $9"#,
        dates.iter().map(|(first, _)| *first).min(),
        dates.iter().map(|(_, last)| *last).max(),
        after.map(|(day, _)| day.0).unwrap_or_default(),
        after.map_or(0, |(_, id)| id.number()),
        &column(&dates, |(first, _)| *first),
        &column(&dates, |(_, last)| *last),
        filter.borrower_id as _,
        filter.grade as _,
        filter.limit.to_fetch()
    )
    .fetch_all(&mut *db)
    .await?;
    let Page { data, next_cursor } =
        Page::of(rows, filter.limit, |row| (row.next_due_on, row.listing_id));
    let ids = column(&data, |row| row.listing_id);
    let mut loans = loan::load(&mut db, &ids).await?;
    loans.sort_by_cached_key(|loan| ids.iter().position(|id| *id == loan.id));
    let data = column(&loans, |loan| LoanView::for_staff(loan, &loan.state.on(today)));
    Ok(Page { data, next_cursor })
}
