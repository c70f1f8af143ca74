WITH shown AS (SELECT line_id, sum(amount) AS amount FROM shown_items GROUP BY 1)
SELECT 'bank account ' || coalesce(nullif(name, ''), 'without a name'), 'imported lines, against the bank''s balance', currency, stated, imported
FROM bank_balances
UNION ALL
SELECT finance.long_id('stl', id), 'what it is matched to, against its amount', currency, CASE status WHEN 'matched' THEN l.amount END, shown.amount
FROM statement_lines l LEFT JOIN shown ON line_id = id
