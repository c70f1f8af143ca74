-- The cash flows and tax years that are kept for large investors, against all loans' shares.
WITH flows (investor_id, currency, day, expected, found) AS (
    SELECT investor_id, currency, paid_out_on, -i.principal, 0 FROM investments i JOIN loans USING (listing_id)
    UNION ALL
    SELECT investor_id, currency, value_date, s.principal + s.interest, 0
    FROM shares s JOIN loans USING (listing_id) WHERE reversed_at IS NULL
    UNION ALL
    SELECT investor_id, currency, day, amount, 0 FROM trade_cash_flows
    UNION ALL
    SELECT investor_id, currency, day, 0, amount FROM kept_cash_flows
),
years AS (
    SELECT *, false AS is_kept FROM tax_years UNION ALL SELECT *, true FROM kept_tax_years
)
SELECT 'pty_' || finance.hex(investor_id), format('cash flow as kept for %s, against its loans', day), currency,
    sum(expected), sum(found)
FROM flows JOIN large_investors USING (investor_id) WHERE EXISTS (TABLE large_investors)
GROUP BY investor_id, currency, day
UNION ALL
SELECT 'pty_' || finance.hex(investor_id), format('%s as kept for %s, against its loans', figure, year), currency,
    sum(amount) FILTER (WHERE NOT is_kept), sum(amount) FILTER (WHERE is_kept)
FROM years JOIN large_investors USING (investor_id), LATERAL (VALUES
    ('gross interest', gross_interest), ('servicing fees', servicing_fees), ('tax withheld', tax_withheld),
    ('losses', losses), ('recoveries', recoveries), ('trading gains', trading_gains), ('trading losses', trading_losses),
    ('seller fees', seller_fees), ('accrued interest bought', accrued_interest_bought), ('accrued interest sold', accrued_interest_sold)
) AS v (figure, amount)
WHERE EXISTS (TABLE large_investors) GROUP BY investor_id, currency, year, figure
