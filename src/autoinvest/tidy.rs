//! Once a listing's bids can change no more, its automatic bids become a sum on each rule. So a
//! rule's total costs no more to work out after years than on its first day. Those that were
//! lent are also kept in `autoinvest_loans`, for what is outstanding.

use sqlx::PgConnection;

pub async fn sum_up_ended_listings(tx: &mut PgConnection) -> sqlx::Result<()> {
    sqlx::query!(
        "WITH ended AS (
             SELECT id FROM listings WHERE id IN (SELECT DISTINCT listing_id FROM autoinvest_orders)
                 AND status NOT IN ('open', 'funded') LIMIT 20
         ), gone AS (
             DELETE FROM autoinvest_orders WHERE listing_id IN (SELECT id FROM ended)
             RETURNING rule_id, listing_id, amount AS planned,
                 (SELECT amount FROM bids b WHERE b.listing_id = autoinvest_orders.listing_id
                      AND suffix = bid_suffix AND status = 'invested') AS lent
         ), summed AS (
             UPDATE autoinvest_rules r SET planned = r.planned - sums.planned, lent = r.lent + sums.lent FROM (
                 SELECT rule_id, sum(planned) AS planned, coalesce(sum(lent), 0) AS lent FROM gone GROUP BY rule_id
             ) sums WHERE r.id = sums.rule_id RETURNING r.id
         )
         INSERT INTO autoinvest_loans
         SELECT rule_id, listing_id, lent FROM gone JOIN summed ON summed.id = rule_id WHERE lent IS NOT NULL",
    )
    .execute(tx)
    .await?;
    Ok(())
}
