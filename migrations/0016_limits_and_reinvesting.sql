-- For the limit on a borrower's listings that are not approved. An open listing is not in it, so no bid pays for it.
CREATE INDEX listings_not_approved ON listings (borrower_id) WHERE approved_at IS NULL;

-- Set while the automatic bid is pending: it was placed, but has not settled in the usual time.
ALTER TABLE autoinvest_orders ADD recheck_at timestamptz;
CREATE INDEX autoinvest_orders_pending ON autoinvest_orders (investor_id) WHERE recheck_at IS NOT NULL;

-- A pending bid may yet be accepted, so planning counts it as if it were.
CREATE VIEW autoinvest_pending_bids AS
SELECT rule_id, listing_id, investor_id, (SELECT currency FROM listings WHERE id = o.listing_id), amount
FROM autoinvest_orders o
WHERE recheck_at IS NOT NULL AND (SELECT true FROM bids WHERE listing_id = o.listing_id AND suffix = o.bid_suffix) IS NULL;

CREATE OR REPLACE VIEW autoinvest_live_bids AS
SELECT o.rule_id, o.listing_id, coalesce(b.amount, o.amount) AS amount, o.investor_id
FROM autoinvest_orders o LEFT JOIN LATERAL (
    -- `OFFSET 0` keeps this a lookup by key, however many other bids the listing has.
    SELECT amount, status FROM bids WHERE listing_id = o.listing_id AND suffix = o.bid_suffix OFFSET 0
) b ON true
WHERE coalesce(b.status IN ('accepted', 'invested'), o.recheck_at IS NOT NULL);

-- The sum of the rule's rows in `autoinvest_orders`, whatever became of their bids.
ALTER TABLE autoinvest_rules ADD planned bigint NOT NULL DEFAULT 0, SET (fillfactor = 50);
UPDATE autoinvest_rules r SET planned = o.amount
FROM (SELECT rule_id, sum(amount) AS amount FROM autoinvest_orders GROUP BY rule_id) o WHERE r.id = o.rule_id;

-- Whether the rule wants the listing, leaving aside whether it can pay.
CREATE FUNCTION autoinvest_matches(r autoinvest_rules, l listings) RETURNS boolean IMMUTABLE
    RETURN (r).currency = (l).currency AND (r).active_since <= (l).opens_at
        AND ((l).annual_rate < (r).min_rate OR (l).annual_rate > (r).max_rate
            OR (l).term_months < (r).min_term_months OR (l).term_months > (r).max_term_months
            OR (l).amount - (l).raised < (r).min_remaining OR (l).amount - (l).raised > (r).max_remaining) IS NOT TRUE
        AND ((r).grades = '{}' OR (l).grade = ANY((r).grades));

-- The most that the rule's wallet, cash reserve and `max_total` let it bid now. `lent + planned` is never
-- less than its total, so its bids are counted only once it is near the cap.
CREATE FUNCTION autoinvest_affordable(r autoinvest_rules) RETURNS bigint STABLE
    RETURN least(
        (r).amount_per_listing,
        coalesce((SELECT available FROM wallets WHERE party_id = (r).investor_id AND currency = (r).currency), 0)
            - (SELECT coalesce(sum(amount), 0) FROM autoinvest_pending_bids
               WHERE investor_id = (r).investor_id AND currency = (r).currency)
            - (r).cash_reserve,
        CASE WHEN (r).lent + (r).planned + (r).amount_per_listing > (r).max_total
            THEN (r).max_total - autoinvest_total(r) END
    );
