WITH totals AS (
    SELECT debit, credit, amount FROM daily_totals WHERE currency = $1
    UNION ALL
    SELECT debit, credit, sum(amount) FROM transfers_after_mark WHERE currency = $1 GROUP BY 1, 2
),
parts (amount) AS (
    -- The platform's fees and top-ups, less what parties owe.
    SELECT ((credit IN ('fees', 'debt'))::int - (debit IN ('fees', 'debt'))::int) * amount FROM totals
    UNION ALL
    -- Less tax that was paid over beyond what is withheld.
    SELECT least(sum(((credit = 'tax')::int - (debit = 'tax')::int) * amount), 0) FROM totals
    UNION ALL
    -- Less money that left the bank and is not assigned yet.
    SELECT amount FROM statement_lines WHERE status = 'unmatched' AND amount < 0 AND currency = $1
    UNION ALL
    -- Less money that left on a missing statement. Money that came in on one may be a client's.
    SELECT least(stated - imported, 0) FROM bank_balances WHERE currency = $1
)
SELECT finance.major(coalesce(sum(amount), 0), (SELECT decimals FROM currencies WHERE code = $1)) AS "own!" FROM parts
