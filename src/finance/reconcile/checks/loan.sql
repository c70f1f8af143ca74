-- What links a loan to its bids and investors. `journals.rs` checks the rest against its journal.
WITH stakes (listing_id, investor_id, figure, expected, found) AS NOT MATERIALIZED (
    SELECT listing_id, investor_id, 1, amount, 0::bigint FROM bids WHERE status = 'invested'
    UNION ALL
    SELECT listing_id, investor_id, 1, principal, 0 FROM imported_positions
    UNION ALL
    SELECT listing_id, investor_id, 1, principal, 0 FROM trade_sides
    UNION ALL
    SELECT listing_id, investor_id, figure, amount, 0
    FROM shares, LATERAL (VALUES (2, principal), (3, interest), (4, servicing_fee), (5, tax), (6, tax_remainder)) AS v (figure, amount)
    WHERE reversed_at IS NULL AND amount <> 0
    UNION ALL
    SELECT listing_id, investor_id, figure, 0, amount
    FROM investments,
        LATERAL (VALUES (1, principal), (2, principal_received), (3, interest_received), (4, servicing_fees),
            (5, tax_withheld), (6, tax_remainder)) AS v (figure, amount)
    WHERE amount <> 0
),
-- As in `transfers`: only a loan whose weighted sides differ is gone through investor by investor.
suspects AS (
    SELECT listing_id FROM stakes GROUP BY 1 HAVING sum(hashint8extended(investor_id, figure)::numeric * (found - expected)) <> 0
),
invested AS (
    SELECT listing_id, paid_out_at, sum(principal) AS principal, sum(principal_received) AS principal_paid,
        sum(interest_received + servicing_fees) AS interest_paid, sum(servicing_fees) AS fees
    FROM investments GROUP BY 1, 2
)
SELECT 'lst_' || finance.hex(id), figure, listings.currency, v.expected, found
FROM listings
LEFT JOIN loans l ON l.listing_id = id
-- An investment with another time than its loan's is missing from the sums.
LEFT JOIN invested ON invested.listing_id = id AND invested.paid_out_at = l.paid_out_at,
LATERAL (VALUES
    ('principal, against what was raised and paid out',
        CASE WHEN status IN ('repaying', 'repaid', 'written_off') THEN raised::numeric END, l.principal::numeric),
    ('principal, against its investments', invested.principal, l.principal),
    ('principal paid, against what investors received', invested.principal_paid, l.principal_paid),
    ('interest paid, against what investors and the platform received', invested.interest_paid, l.interest_paid),
    ('servicing fees, against its investments', invested.fees, l.servicing_fees_paid)
) AS v (figure, expected, found)
WHERE l.listing_id IS NOT NULL OR status IN ('repaying', 'repaid', 'written_off')
UNION ALL
SELECT 'lst_' || finance.hex(listing_id),
    format((ARRAY[
        'investment of %s, against its invested bids and trades', 'principal received by %s, against its shares',
        'interest received by %s, against its shares', 'servicing fees of %s, against its shares',
        'tax withheld from %s, against its shares', 'a million times the unrounded tax remainder of %s, against its shares'
    ])[figure], 'pty_' || finance.hex(investor_id)),
    (SELECT currency FROM listings WHERE id = listing_id), sum(expected), sum(found)
FROM stakes WHERE EXISTS (TABLE suspects) AND listing_id IN (TABLE suspects) GROUP BY listing_id, investor_id, figure
