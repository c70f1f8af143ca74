//! Once a listing's bids can change no more, its automatic bids become a sum on each rule. So a
//! rule's total costs no more to work out after years than on its first day.

use sqlx::PgConnection;

pub async fn sum_up_ended_listings(tx: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::query!(
        "WITH ended AS (
             SELECT id FROM listings WHERE id IN (SELECT DISTINCT listing_id FROM autoinvest_orders)
                 AND status NOT IN ('open', 'funded') LIMIT 20
         ), gone AS (
             DELETE FROM autoinvest_orders WHERE listing_id IN (SELECT id FROM ended)
             RETURNING rule_id, listing_id, investor_id, amount AS planned,
                 (SELECT amount FROM bids b WHERE b.listing_id = autoinvest_orders.listing_id
                      AND suffix = bid_suffix AND status = 'invested') AS lent
         )
         UPDATE autoinvest_rules r SET planned = r.planned - sums.planned, lent = r.lent + sums.lent FROM (
             SELECT rule_id, sum(planned) AS planned, coalesce(sum(lent), 0) AS lent FROM gone GROUP BY rule_id
         ) sums WHERE r.id = sums.rule_id",
    )
    .execute(tx)
    .await?;
    Ok(())
}
