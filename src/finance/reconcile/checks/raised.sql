WITH sums AS (
    SELECT listing_id AS id, currency,
        sum(amount) FILTER (WHERE status IN ('accepted', 'invested')) AS live,
        sum(amount) FILTER (WHERE status = 'accepted') AS accepted,
        sum(amount) FILTER (WHERE status = 'released') AS released,
        sum(amount - requested) FILTER (WHERE amount > requested) AS unasked,
        sum(requested - amount) FILTER (WHERE amount < requested AND NOT allow_partial) AS trimmed
    FROM (
        SELECT listing_id, currency, status, amount, requested, allow_partial FROM bids
        -- An imported loan's positions stand for its bids.
        UNION ALL
        SELECT listing_id, currency, 'invested', lent, lent, false
        FROM imported_loans i JOIN loans USING (listing_id),
            LATERAL (SELECT sum(each)::bigint FROM unnest(i.principal) AS each) AS v (lent)
    ) bids GROUP BY 1, 2
)
SELECT 'lst_' || finance.hex(id), figure, currency, expected, found
FROM sums FULL JOIN listings USING (id, currency), LATERAL (VALUES
    ('raised, against its accepted and invested bids', live, raised),
    ('raised beyond its amount', 0, greatest(live - amount, 0)),
    ('bids that hold money though it is ' || status, 0, CASE WHEN status NOT IN ('open', 'funded') THEN accepted END),
    ('bids released though it is ' || status, 0, CASE WHEN status NOT IN ('cancelled', 'expired') THEN released END),
    ('released bids, against what it returned', returned, released),
    ('bids above what was requested', 0, unasked),
    ('bids trimmed without allow_partial', 0, trimmed)
) AS v (figure, expected, found)
