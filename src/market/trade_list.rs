//! Trades, for those who made them and for staff.

use serde::Deserialize;
use sqlx::{Postgres, QueryBuilder};
use utoipa::IntoParams;

use crate::{
    access::Caller,
    ids::{ListingId, PartyId},
    infra::{Context, postgres::filter},
    loans::trade::{self, Trade, TradeId, TradeView},
    web::{Cursor, Limit, Page, Problem},
};

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct TradeFilter {
    /// As seller or as buyer. A party sees only its own trades.
    pub party_id: Option<PartyId>,
    pub listing_id: Option<ListingId>,
    #[serde(default)]
    #[param(inline)]
    pub limit: Limit,
    #[param(inline)]
    pub cursor: Option<Cursor>,
}

pub async fn newest(
    context: &Context,
    caller: &Caller,
    asked: TradeFilter,
) -> Result<Page<TradeView>, Problem> {
    asked.party_id.map_or(Ok(()), |party| caller.must_see(party))?;
    let party = if let Caller::Party(party) = caller { Some(party.id) } else { asked.party_id };
    let last: Option<TradeId> = Cursor::key(&asked.cursor)?;
    // Each side has its own index, which is read in order.
    let sides = &["seller_id =", "buyer_id ="][..if party.is_some() { 2 } else { 1 }];
    let mut query = QueryBuilder::<Postgres>::new("");
    for (index, side) in sides.iter().enumerate() {
        query.push(if index > 0 { " UNION ALL " } else { "SELECT * FROM (" });
        query.push("(SELECT * FROM trades WHERE true");
        filter(&mut query, side, party);
        filter(&mut query, "listing_id =", asked.listing_id);
        if let Some(last) = last {
            query
                .push(" AND number < (SELECT number FROM trades WHERE id = ")
                .push_bind(last)
                .push(")");
        }
        query.push(" ORDER BY number DESC LIMIT ").push_bind(asked.limit.to_fetch()).push(")");
    }
    query.push(") sides ORDER BY number DESC");
    // Planned anew each time: one party has ten trades, and another a million.
    let trades: Vec<Trade> =
        query.build_query_as().persistent(false).fetch_all(&context.db).await?;
    Ok(Page::of(trades, asked.limit, |trade| trade.id).map(|trade| TradeView::new(&trade, caller)))
}

pub async fn get(context: &Context, caller: &Caller, id: TradeId) -> Result<TradeView, Problem> {
    let found = trade::find(&context.db, id).await?;
    let own = found.filter(|trade| caller.sees(trade.seller_id) || caller.sees(trade.buyer_id));
    Ok(TradeView::new(&own.ok_or_else(|| Problem::not_found("trade"))?, caller))
}
