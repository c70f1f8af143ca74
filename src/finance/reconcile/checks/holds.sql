WITH holds AS (
    SELECT investor_id AS party_id, currency, sum(amount) AS amount FROM bids WHERE status = 'accepted' GROUP BY 1, 2
)
SELECT 'pty_' || finance.hex(party_id), 'held, against its accepted bids', currency, holds.amount, held
FROM holds FULL JOIN wallets USING (party_id, currency)
