//! Finding listings. Each sort order uses columns that bids never change, and then the id, so paging
//! neither skips nor repeats a listing.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sqlx::{Postgres, QueryBuilder};
use utoipa::{IntoParams, ToSchema};

use super::{Grade, Listing, Status};
use crate::{
    access::Caller,
    clock::DateTime,
    ids::{ListingId, PartyId},
    infra::{Context, postgres::filter},
    money::{Amount, Currency, Percent},
    text::Label,
    web::{Code, Cursor, Limit, Page, Problem, any_of, threshold_field},
};

/// A search with fewer matches than this starts from them. Postgres misjudges how rare a word is,
/// and would read every listing in the sort order to find a few.
const FEW_MATCHES: i64 = 2_000;

/// Every bound is included.
#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct Browse {
    /// Words that must all be in the title or the description. Capitals and accents do not matter,
    /// and three letters or more match the start of a word.
    #[param(inline)]
    pub q: Option<Label>,
    /// Only for staff.
    #[param(inline)]
    pub external_id: Option<Label>,
    /// Any of these. Repeat the parameter, or separate the values with commas.
    #[serde(default, deserialize_with = "any_of")]
    pub status: Vec<Status>,
    pub currency: Option<Currency>,
    pub min_rate: Option<Percent>,
    pub max_rate: Option<Percent>,
    pub min_term_months: Option<i32>,
    pub max_term_months: Option<i32>,
    /// Any of these. In a URL, `+` is written `%2B`.
    #[serde(default, deserialize_with = "any_of")]
    pub grade: Vec<Grade>,
    /// Needs `currency`.
    pub min_remaining: Option<Amount>,
    /// Needs `currency`.
    pub max_remaining: Option<Amount>,
    /// A party can name only itself.
    pub borrower_id: Option<PartyId>,
    #[serde(default)]
    #[param(inline)]
    pub sort: Sort,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    #[default]
    Newest,
    Oldest,
    ClosingSoonest,
    HighestRate,
    LowestRate,
}

impl Sort {
    /// The sort key, written exactly as in its index, and whether the order is descending.
    fn order(self) -> (&'static str, bool) {
        match self {
            Self::Newest => ("created_at", true),
            Self::Oldest => ("created_at", false),
            Self::ClosingSoonest => ("coalesce(closes_at, 'infinity')", false),
            Self::HighestRate => ("annual_rate", true),
            Self::LowestRate => ("annual_rate", false),
        }
    }

    fn position_of(self, listing: &Listing) -> Position {
        let time = match self {
            Self::ClosingSoonest => listing.terms.closes_at,
            _ => Some(listing.created_at),
        };
        (self, time, listing.terms.annual_rate, listing.id)
    }
}

type Position = (Sort, Option<DateTime>, Percent, ListingId);

/// A page of the listings that the caller may see.
pub async fn browse(
    context: &Context,
    caller: &Caller,
    browse: Browse,
) -> Result<Page<Listing>, Problem> {
    browse.borrower_id.map_or(Ok(()), |borrower| caller.must_see(borrower))?;
    if browse.external_id.is_some() && matches!(caller, Caller::Party(_)) {
        return Err(Problem::new(Code::Forbidden, "Only staff can filter by `external_id`."));
    }
    let matches = match &browse.q {
        Some(words) => few_matches(context, words).await?,
        None => None,
    };
    // Postgres reads an index in order for one status, but not for several. So each gets a query.
    let statuses = browse.status.iter().map(Some).unique();
    let mut query = QueryBuilder::new("SELECT * FROM (");
    for (index, status) in statuses.pad_using(1, |_| None).enumerate() {
        query.push(if index > 0 { " UNION ALL " } else { "" });
        query.push("(SELECT * FROM listings WHERE true");
        if let Caller::Party(party) = caller {
            query
                .push(" AND (approved_at IS NOT NULL OR borrower_id = ")
                .push_bind(party.id)
                .push(")");
        }
        filter(&mut query, "status =", status);
        filter(&mut query, "id = ANY", matches.as_ref());
        if let (Some(words), None) = (&browse.q, &matches) {
            query.push(
                " AND id IN (SELECT listing_id FROM listing_details WHERE words @@ search_query(",
            );
            query.push_bind(words.as_str()).push("))");
        }
        browse.push_filters(&mut query)?;
        browse.push_cursor(&mut query)?;
        browse.push_order(&mut query).push(")");
    }
    browse.push_order(query.push(") listings"));
    // Planned anew each time: the best index depends on how many listings have these values.
    let listings = query.build_query_as().persistent(false).fetch_all(&context.db).await?;
    Ok(Page::of(listings, browse.limit, |listing| browse.sort.position_of(listing)))
}

/// The listings that have these words, unless there are many.
async fn few_matches(context: &Context, words: &Label) -> sqlx::Result<Option<Vec<ListingId>>> {
    // Materialized, so that the limit does not tempt Postgres away from the index.
    let ids = sqlx::query_scalar!(
        r#"WITH found AS MATERIALIZED (SELECT listing_id FROM listing_details WHERE words @@ (SELECT search_query($1)))
           SELECT listing_id AS "id!: ListingId" FROM found LIMIT $2"#,
        words.as_str(),
        FEW_MATCHES,
    )
    .fetch_all(&context.db)
    .await?;
    Ok(((ids.len() as i64) < FEW_MATCHES).then_some(ids))
}

impl Browse {
    fn push_filters(&self, query: &mut QueryBuilder<Postgres>) -> Result<(), Problem> {
        let remaining = |field, amount: Option<Amount>| match (amount, self.currency) {
            (None, _) => Ok(None),
            (Some(_), None) => Err(Problem::invalid("currency", format!("is needed by `{field}`"))),
            (Some(amount), Some(currency)) => threshold_field(field, amount, currency).map(Some),
        };
        match &self.grade[..] {
            [] => {}
            // An index that is read in order can test for one value, but not for an array of one.
            [grade] => filter(query, "grade =", Some(grade)),
            grades => filter(query, "grade = ANY", Some(grades)),
        }
        if let Some(external_id) = &self.external_id {
            query.push(" AND id = (SELECT listing_id FROM listing_details WHERE external_id = ");
            query.push_bind(external_id.as_str()).push(")");
        }
        filter(query, "borrower_id =", self.borrower_id);
        filter(query, "currency =", self.currency);
        filter(query, "annual_rate >=", self.min_rate);
        filter(query, "annual_rate <=", self.max_rate);
        filter(query, "term_months >=", self.min_term_months);
        filter(query, "term_months <=", self.max_term_months);
        let min_remaining = remaining("min_remaining", self.min_remaining)?;
        filter(query, "amount - raised >=", min_remaining);
        // Redundant, but the indexes can test this and cannot test `raised`.
        filter(query, "most_remaining(status, amount, min_funding) >=", min_remaining);
        filter(query, "amount - raised <=", remaining("max_remaining", self.max_remaining)?);
        Ok(())
    }

    fn push_cursor(&self, query: &mut QueryBuilder<Postgres>) -> Result<(), Problem> {
        let (key, descending) = self.sort.order();
        let beyond = if descending { "<" } else { ">" };
        if let Some((sort, time, rate, id)) = Cursor::key::<Position>(&self.cursor)? {
            if sort != self.sort || time.is_some_and(|time| time < DateTime::UNIX_EPOCH) {
                return Err(Problem::invalid("cursor", "must be a `next_cursor` of this `sort`"));
            }
            query.push(format_args!(" AND ({key}, id) {beyond} ("));
            match sort {
                Sort::HighestRate | Sort::LowestRate => query.push_bind(rate),
                _ => query.push("coalesce(").push_bind(time).push(", 'infinity')"),
            };
            query.push(", ").push_bind(id).push(")");
        }
        Ok(())
    }

    fn push_order<'q>(
        &self,
        query: &'q mut QueryBuilder<Postgres>,
    ) -> &'q mut QueryBuilder<Postgres> {
        let (key, descending) = self.sort.order();
        let direction = if descending { "DESC" } else { "ASC" };
        query.push(format_args!(" ORDER BY {key} {direction}, id {direction} LIMIT "));
        query.push_bind(self.limit.to_fetch())
    }
}
