-- A payment may be on any account of its currency, so the latest statement of them all counts.
WITH reach AS MATERIALIZED (
    SELECT currency, max(last_day) AS last_day, end_of_day(max(last_day) - $1::int - 1) AS overdue_before
    FROM statements JOIN bank_accounts a ON a.id = account_id GROUP BY 1
)
SELECT finance.long_id(CASE WHEN i.kind IN ('deposit', 'reversal') THEN 'dep' ELSE 'wdr' END, i.id) AS "id!",
    concat(i.kind, ' of pty_', finance.hex(i.party_id), ' (' || i.reference || ')') AS "item!",
    i.currency AS "currency!: Currency", i.amount AS "amount!", last_day AS "last_day!", count(*) OVER () AS "total!"
FROM awaited_items i JOIN reach USING (currency) LEFT JOIN withdrawals w ON w.id = i.id
-- A withdrawal is in transit from when it was sent in a batch or marked as paid, which may be long after its request.
WHERE (is_booked OR w.status = 'sent') AND greatest(i.created_at, w.sent_at, w.settled_at) < overdue_before
ORDER BY i.created_at, i.id LIMIT $2
