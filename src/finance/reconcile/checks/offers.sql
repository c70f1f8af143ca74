-- Offers against their purchases and their sellers' positions. `journals.rs` replays the trades.
SELECT finance.long_id('ofr', coalesce(id, offer_id)), figure, coalesce(o.currency, t.currency), expected, found
FROM offers o FULL JOIN (
    SELECT offer_id, listing_id, seller_id, currency, sum(principal) AS principal, sum(price) AS price
    FROM trades WHERE offer_id IS NOT NULL GROUP BY 1, 2, 3, 4
) t ON (offer_id, t.listing_id, t.seller_id) = (id, o.listing_id, o.seller_id), LATERAL (VALUES
    ('principal sold, against its purchases', t.principal, principal_sold),
    ('proceeds, against its purchases', t.price, proceeds)
) AS v (figure, expected, found)
UNION ALL
SELECT finance.long_id('trd', t.id), figure, t.currency, expected, found
FROM (
    SELECT *, sum(principal) OVER so_far AS sold, sum(price) OVER so_far AS paid FROM trades
    WINDOW so_far AS (PARTITION BY offer_id ORDER BY number)
) t JOIN offers o ON o.id = offer_id, LATERAL (VALUES
    (
        'price, against its offer',
        round(sold * (100 + premium) * 0.01) - round((sold - t.principal) * (100 + premium) * 0.01) + accrued_interest,
        price
    ),
    ('seller fee, against its offer', round(paid * o.seller_fee * 0.01) - round((paid - price) * o.seller_fee * 0.01), t.seller_fee)
) AS v (figure, expected, found)
UNION ALL
SELECT 'lst_' || finance.hex(listing_id), format('open offers of pty_%s, against the most that it can sell', finance.hex(seller_id)),
    l.currency, least(offered, held), offered
FROM (SELECT listing_id, seller_id, sum(principal) AS offered FROM offers WHERE status = 'open' GROUP BY 1, 2) o
JOIN loans l USING (listing_id)
LEFT JOIN (SELECT listing_id, investor_id AS seller_id, principal - principal_received AS outstanding FROM investments) i
    USING (listing_id, seller_id),
LATERAL (
    SELECT CASE WHEN offers_priced_on IS NOT NULL AND next_due_on IS NOT NULL THEN coalesce(outstanding, 0) ELSE 0 END
) AS v (held)
