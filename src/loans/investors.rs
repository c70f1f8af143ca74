//! A loan's investors, for staff.

use sqlx::PgPool;

use crate::{
    ids::{ListingId, PartyId},
    money::Minor,
    web::{Cursor, Page, Paging, Problem},
};

pub struct Investor {
    pub investor_id: PartyId,
    pub principal: Minor,
    pub principal_received: Minor,
    /// After the servicing fee, and before tax.
    pub interest_received: Minor,
    pub tax_withheld: Minor,
}

/// By id, which is the one order that needs no sort of 100,000 rows.
pub async fn page(db: &PgPool, loan: ListingId, paging: Paging) -> Result<Page<Investor>, Problem> {
    let investors = sqlx::query_as!(
        Investor,
        "SELECT investor_id, principal, principal_received, interest_received, tax_withheld FROM investments
         WHERE listing_id = $1 AND investor_id > coalesce($2, -9223372036854775808)
         ORDER BY investor_id LIMIT $3",
        loan as _,
        Cursor::key::<PartyId>(&paging.cursor)? as _,
        paging.limit.to_fetch(),
    );
    Ok(Page::of(investors.fetch_all(db).await?, paging.limit, |each| each.investor_id))
}
