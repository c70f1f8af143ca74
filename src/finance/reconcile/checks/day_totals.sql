WITH quarters AS (
    SELECT quarter_hour(posted_at) AS quarter, id <= (SELECT last_transfer_id FROM totals_mark) AS is_counted,
        currency, debit, credit, sum(amount) AS amount
    FROM transfers GROUP BY 1, 2, 3, 4, 5
),
days_of_quarters AS MATERIALIZED (SELECT quarter, day_of(quarter) AS day FROM quarters GROUP BY 1),
days AS (
    SELECT day, currency, debit, credit, sum(amount) AS amount
    FROM quarters JOIN days_of_quarters USING (quarter) WHERE is_counted GROUP BY 1, 2, 3, 4
),
-- Each closed day's end takes its place among the quarters, so that one running sum serves all.
timeline (at, day, currency, account, debits, credits, kept_debits, kept_credits) AS (
    SELECT ends_at, day, currency, account, 0::numeric, 0::numeric, debits, credits FROM closed_balances JOIN closed_days USING (day)
    UNION ALL SELECT quarter, NULL, currency, debit, amount, 0, NULL, NULL FROM quarters
    UNION ALL SELECT quarter, NULL, currency, credit, 0, amount, NULL, NULL FROM quarters
),
running AS (
    SELECT day, currency, account, kept_debits, kept_credits, sum(debits) OVER so_far AS debits, sum(credits) OVER so_far AS credits
    FROM timeline WINDOW so_far AS (PARTITION BY currency, account ORDER BY at, day NULLS LAST)
)
SELECT day::text, format('transfers from %s to %s, against the day''s total', debit, credit), currency, kept.amount, days.amount
FROM daily_totals kept FULL JOIN days USING (day, currency, debit, credit)
UNION ALL
SELECT day::text, format('%s of %s, against the closed trial balance', side, finance.account_kind(account::text)), currency, expected, found
FROM running, LATERAL (VALUES ('debits', kept_debits, debits), ('credits', kept_credits, credits)) AS v (side, expected, found)
WHERE day IS NOT NULL
