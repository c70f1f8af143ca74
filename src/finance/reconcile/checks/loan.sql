WITH stakes (listing_id, investor_id, invested, recorded) AS NOT MATERIALIZED (
    SELECT listing_id, investor_id, amount, 0::bigint FROM bids WHERE status = 'invested'
    UNION ALL
    SELECT listing_id, investor_id, 0, principal FROM investments
),
-- As in `transfers`: only a loan whose weighted sides differ is gone through investor by investor.
suspects AS (
    SELECT listing_id FROM stakes GROUP BY 1 HAVING sum(hashint8extended(investor_id, 0)::numeric * (recorded - invested)) <> 0
),
shares AS (
    SELECT listing_id, paid_out_at, sum(principal) AS principal, sum(principal_received) AS principal_paid,
        sum(interest_received) AS interest_paid
    FROM investments GROUP BY 1, 2
),
scheduled AS (
    SELECT listing_id, sum(principal) AS principal, sum(interest - interest_waived) AS interest,
        sum(principal_paid) AS principal_paid, sum(interest_paid) AS interest_paid
    FROM instalments GROUP BY 1
),
paid AS (
    SELECT listing_id, sum(principal) AS principal, sum(interest) AS interest, sum(servicing_fee) AS fees FROM repayments GROUP BY 1
)
SELECT 'lst_' || finance.hex(id), figure, listings.currency, v.expected, found
FROM listings
LEFT JOIN loans l ON l.listing_id = id
-- An investment with another time than its loan's is missing from the sums.
LEFT JOIN shares ON shares.listing_id = id AND shares.paid_out_at = l.paid_out_at
LEFT JOIN scheduled ON scheduled.listing_id = id
LEFT JOIN paid ON paid.listing_id = id,
LATERAL (VALUES
    ('principal, against what was raised and paid out',
        CASE WHEN status IN ('repaying', 'repaid', 'written_off') THEN raised::numeric END, l.principal::numeric),
    ('principal, against its investments', shares.principal, l.principal),
    ('principal, against its instalments', scheduled.principal, l.principal),
    ('interest, against its instalments', scheduled.interest, l.interest),
    ('principal paid, against its repayments', paid.principal, l.principal_paid),
    ('principal paid, against its instalments', scheduled.principal_paid, l.principal_paid),
    ('principal paid, against what investors received', shares.principal_paid, l.principal_paid),
    ('interest paid, against its repayments', paid.interest, l.interest_paid),
    ('interest paid, against its instalments', scheduled.interest_paid, l.interest_paid),
    ('interest paid, against what investors and the platform received', shares.interest_paid + coalesce(paid.fees, 0), l.interest_paid),
    ('servicing fees, against its repayments', paid.fees, l.servicing_fees_paid),
    ('owed though it is repaid', 0,
        CASE status WHEN 'repaid' THEN l.principal + l.interest - l.principal_paid - l.interest_paid END)
) AS v (figure, expected, found)
WHERE l.listing_id IS NOT NULL OR status IN ('repaying', 'repaid', 'written_off')
UNION ALL
SELECT 'lst_' || finance.hex(listing_id), 'investment of pty_' || finance.hex(investor_id) || ', against its invested bids',
    (SELECT currency FROM listings WHERE id = listing_id), sum(invested), sum(recorded)
FROM stakes WHERE EXISTS (TABLE suspects) AND listing_id IN (TABLE suspects) GROUP BY listing_id, investor_id
