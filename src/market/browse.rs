//! Finding offers. Each sort order has an index of the open ones.

use chrono::Months;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::{Postgres, QueryBuilder};
use utoipa::{IntoParams, ToSchema};

use super::{
    offer::Offer,
    view::{self, OfferView},
};
use crate::{
    access::Caller,
    ids::{ListingId, PartyId},
    infra::{Context, postgres::filter},
    listings::Grade,
    loans::{
        offers::{OfferId, OfferStatus},
        rules::Standing,
    },
    money::{Currency, Percent, Premium},
    web::{Cursor, Limit, Page, Problem, any_of},
};

// Written exactly as in their indexes. An offer without a grade or a yield sorts as the worst.
const GRADE: &str = "coalesce(grade, '~')";
const YIELD: &str = "coalesce(yield_to_maturity, -1000)";

/// Every bound is included.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct OfferFilter {
    /// `open` by default. Any other needs `seller_id` or, for staff, `listing_id`.
    #[serde(default, deserialize_with = "any_of")]
    pub status: Vec<OfferStatus>,
    pub listing_id: Option<ListingId>,
    /// A party can name only itself.
    pub seller_id: Option<PartyId>,
    pub currency: Option<Currency>,
    /// Any of these. In a URL, `+` is written `%2B`.
    #[serde(default, deserialize_with = "any_of")]
    pub grade: Vec<Grade>,
    /// Any of these.
    #[serde(default, deserialize_with = "any_of")]
    pub standing: Vec<Standing>,
    pub min_rate: Option<Percent>,
    pub max_rate: Option<Percent>,
    #[param(maximum = 65535)]
    pub max_remaining_months: Option<u16>,
    pub max_premium: Option<Premium>,
    pub min_yield: Option<Percent>,
    #[serde(default)]
    #[param(inline)]
    pub sort: OfferSort,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OfferSort {
    #[default]
    Newest,
    Oldest,
    HighestRate,
    LowestRate,
    ShortestTerm,
    LongestTerm,
    /// In the order of the alphabet.
    Grade,
    /// `current` before `late`.
    Standing,
    LowestPremium,
    HighestPremium,
    HighestYield,
}

impl OfferSort {
    /// The sort key, and whether the order is descending.
    fn order(self) -> (&'static str, bool) {
        match self {
            Self::Newest => ("created_at", true),
            Self::Oldest => ("created_at", false),
            Self::HighestRate => ("annual_rate", true),
            Self::LowestRate => ("annual_rate", false),
            Self::ShortestTerm => ("matures_on", false),
            Self::LongestTerm => ("matures_on", true),
            Self::Grade => (GRADE, false),
            Self::Standing => ("standing", false),
            Self::LowestPremium => ("premium", false),
            Self::HighestPremium => ("premium", true),
            Self::HighestYield => (YIELD, true),
        }
    }
}

pub async fn browse(
    context: &Context,
    caller: &Caller,
    asked: OfferFilter,
) -> Result<Page<OfferView>, Problem> {
    asked.seller_id.map_or(Ok(()), |seller| caller.must_see(seller))?;
    let is_staff = matches!(caller, Caller::Staff(_));
    let only_open = asked.status.iter().all(|status| *status == OfferStatus::Open);
    if !(only_open || asked.seller_id.is_some() || is_staff && asked.listing_id.is_some()) {
        return Err(Problem::invalid("status", "can be other than `open` only with `seller_id`"));
    }
    let today = context.today();
    let mut query = QueryBuilder::<Postgres>::new("SELECT * FROM offers o WHERE true");
    if only_open {
        query.push(" AND status = 'open'");
    } else {
        filter(&mut query, "status = ANY", Some(&asked.status));
    }
    if !is_staff && asked.seller_id.is_none() {
        query.push(" AND NOT (SELECT suspended FROM parties WHERE id = o.seller_id)");
    }
    filter(&mut query, "listing_id =", asked.listing_id);
    filter(&mut query, "seller_id =", asked.seller_id);
    filter(&mut query, "currency =", asked.currency);
    one_of(&mut query, GRADE, asked.grade.iter().unique());
    one_of(&mut query, "standing", asked.standing.iter());
    if !asked.standing.is_empty() && !asked.standing.contains(&Standing::Current) {
        // Redundant, but a list by yield would otherwise pass every current loan's offers first.
        query.push(format_args!(" AND {YIELD} = -1000"));
    }
    filter(&mut query, "annual_rate >=", asked.min_rate);
    filter(&mut query, "annual_rate <=", asked.max_rate);
    let last_day = asked.max_remaining_months.map(|months| today + Months::new(months.into()));
    filter(&mut query, "matures_on <=", last_day);
    filter(&mut query, "premium <=", asked.max_premium);
    filter(&mut query, &format!("{YIELD} >="), asked.min_yield);

    let (key, descending) = asked.sort.order();
    let (beyond, direction) = if descending { ("<", "DESC") } else { (">", "ASC") };
    if let Some((sort, last)) = Cursor::key::<(OfferSort, OfferId)>(&asked.cursor)? {
        if sort != asked.sort {
            return Err(Problem::invalid("cursor", "must be a `next_cursor` of this `sort`"));
        }
        // An offer is never deleted, so its row gives the sort key.
        query
            .push(format_args!(" AND ({key}, id) {beyond} ((SELECT {key} FROM offers WHERE id = "));
        query.push_bind(last).push("), ").push_bind(last).push(")");
    }
    query.push(format_args!(" ORDER BY {key} {direction}, id {direction} LIMIT "));
    query.push_bind(asked.limit.to_fetch());

    // One snapshot, so that an offer's principal and its loan's interest are of the same moment.
    let mut tx = context.db.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?;
    // Planned anew each time: the best index depends on how many offers have these values.
    let offers: Vec<Offer> = query.build_query_as().persistent(false).fetch_all(&mut *tx).await?;
    let Page { data, next_cursor } = Page::of(offers, asked.limit, |offer| (asked.sort, offer.id));
    let mut data = view::of_all(&mut tx, &data, caller, today).await?;
    tx.commit().await?;
    data.retain(|offer| !only_open || offer.status == OfferStatus::Open);
    Ok(Page { data, next_cursor })
}

/// As a list and not an array, because an index that is read in order cannot test for an array of one.
fn one_of<'a, T>(query: &mut QueryBuilder<Postgres>, key: &str, values: impl Iterator<Item = T>)
where
    T: sqlx::Encode<'a, Postgres> + sqlx::Type<Postgres>,
{
    let mut values = values.peekable();
    if values.peek().is_some() {
        let mut list = query.push(format_args!(" AND {key} IN (")).separated(", ");
        for value in values {
            list.push_bind(value);
        }
        list.push_unseparated(")");
    }
}
