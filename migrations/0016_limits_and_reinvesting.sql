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

-- A cap on what a rule has outstanding. Unlike `max_total`, repayments make room under it.
ALTER TABLE autoinvest_rules ADD max_outstanding bigint;

-- A rule's bid on a listing that has been paid out, once its row in `autoinvest_orders` is gone.
CREATE TABLE autoinvest_loans (
    rule_id uuid NOT NULL REFERENCES autoinvest_rules ON DELETE CASCADE,
    listing_id bigint NOT NULL,
    amount bigint NOT NULL,
    PRIMARY KEY (rule_id, listing_id)
);

-- Release 0.1.0 kept only each rule's sum. An automatic bid is known by its id, which is derived as in
-- `BidId::derive`. It goes to the investor's oldest rule that existed then and has lent anything.
INSERT INTO autoinvest_loans
SELECT DISTINCT ON (b.listing_id, b.suffix) r.id, b.listing_id, b.amount
FROM autoinvest_rules r JOIN investments i USING (investor_id) JOIN bids b ON b.listing_id = i.listing_id
    AND b.suffix = ('x' || encode(substr(sha256(
        int4send(8) || int8send(i.listing_id) || int4send(8) || int8send(i.investor_id)
        || int4send(11) || convert_to(E'auto\ninvest', 'UTF8')
    ), 9, 8), 'hex'))::bit(64)::bigint
WHERE r.lent > 0 AND b.status = 'invested' AND b.currency = r.currency AND b.created_at >= r.created_at
    AND NOT EXISTS (SELECT FROM autoinvest_orders WHERE listing_id = i.listing_id AND investor_id = i.investor_id)
ORDER BY b.listing_id, b.suffix, r.created_at, r.id;

-- What `max_outstanding` caps: the rule's live bids, less the principal that has come back or been written off.
-- If the investor also bid on a loan by hand, the rule has its share of what is outstanding, rounded up.
CREATE FUNCTION autoinvest_outstanding(r autoinvest_rules) RETURNS bigint STABLE
    RETURN (
        SELECT coalesce(sum(coalesce((
            SELECT CASE
                WHEN principal_received = principal THEN 0
                WHEN (SELECT written_off_at FROM loans WHERE listing_id = bid.listing_id) IS NOT NULL THEN 0
                ELSE div(bid.amount::numeric * (principal - principal_received) + principal - 1, principal)
            END
            FROM investments WHERE listing_id = bid.listing_id AND investor_id = (r).investor_id
        ), bid.amount)), 0)
        FROM (
            SELECT listing_id, amount FROM autoinvest_live_bids WHERE rule_id = (r).id
            UNION ALL SELECT listing_id, amount FROM autoinvest_loans WHERE rule_id = (r).id
        ) bid
    );

-- Whether the rule wants the listing, leaving aside whether it can pay.
CREATE FUNCTION autoinvest_matches(r autoinvest_rules, l listings) RETURNS boolean IMMUTABLE
    RETURN (r).currency = (l).currency AND (r).active_since <= (l).opens_at
        AND ((l).annual_rate < (r).min_rate OR (l).annual_rate > (r).max_rate
            OR (l).term_months < (r).min_term_months OR (l).term_months > (r).max_term_months
            OR (l).amount - (l).raised < (r).min_remaining OR (l).amount - (l).raised > (r).max_remaining) IS NOT TRUE
        AND ((r).grades = '{}' OR (l).grade = ANY((r).grades));

-- The most that the rule's wallet, cash reserve and caps let it bid now. `lent + planned` is never less than
-- what either cap counts, so the rule's bids are read only once that sum is near a cap.
-- It returns a table so that Postgres inlines it, and does not start a query for each rule.
CREATE FUNCTION autoinvest_affordable(r autoinvest_rules) RETURNS TABLE (affordable bigint) STABLE
BEGIN ATOMIC
    SELECT least(
        (r).amount_per_listing,
        coalesce((SELECT available FROM wallets WHERE party_id = (r).investor_id AND currency = (r).currency), 0)
            - (SELECT coalesce(sum(amount), 0) FROM autoinvest_pending_bids
               WHERE investor_id = (r).investor_id AND currency = (r).currency)
            - (r).cash_reserve,
        CASE WHEN (r).lent + (r).planned + (r).amount_per_listing > (r).max_total
            THEN (r).max_total - autoinvest_total(r) END,
        CASE WHEN (r).lent + (r).planned + (r).amount_per_listing > (r).max_outstanding
            THEN (r).max_outstanding - autoinvest_outstanding(r) END
    )::bigint;
END;
