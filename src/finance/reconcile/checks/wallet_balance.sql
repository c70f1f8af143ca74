WITH changes AS NOT MATERIALIZED (
    SELECT id, party_id, currency, available_after, held_after,
        ((credit = 'available')::int - (debit = 'available')::int) * amount AS available,
        ((credit = 'held')::int - (debit = 'held')::int) * amount AS held,
        ((debit = 'debt')::int - (credit = 'debt')::int) * amount AS debt
    FROM transfers WHERE party_id IS NOT NULL
),
-- Each transfer also states its wallet's balances after it. To check those without sorting every
-- transfer, take one number x for both: the steps x_after² - x_before² must add up to the last x².
sums AS (
    SELECT party_id, currency, sum(available) AS available, sum(held) AS held, sum(debt) AS debt,
        sum(step * (2 * x::numeric - step)) AS squares
    FROM changes, LATERAL (SELECT (available::numeric + 3 * held::numeric) AS step, available_after::numeric + 3 * held_after::numeric AS x) one
    GROUP BY 1, 2
),
first_misstated AS (
    SELECT t.* FROM sums, LATERAL (
        SELECT * FROM (
            SELECT id, currency, available_after, held_after,
                sum(available) OVER (ORDER BY id) AS available, sum(held) OVER (ORDER BY id) AS held
            FROM (
                -- `OFFSET 0` keeps Postgres from going through all transfers by id for each wallet.
                SELECT * FROM changes WHERE wallet_key(party_id, currency) = wallet_key(sums.party_id, sums.currency)
                    AND party_id = sums.party_id AND currency = sums.currency OFFSET 0
            ) own
        ) running
        WHERE (available_after, held_after) IS DISTINCT FROM (available, held) ORDER BY id LIMIT 1
    ) t
    WHERE coalesce(squares, 0) <> (sums.available + 3 * sums.held) * (sums.available + 3 * sums.held)
)
SELECT 'pty_' || finance.hex(party_id), figure, currency, expected, found
FROM sums s FULL JOIN wallets w USING (party_id, currency),
    LATERAL (VALUES
        ('available, against its transfers', s.available, w.available),
        ('held, against its transfers', s.held, w.held),
        ('debt, against its transfers', s.debt, w.debt)
    ) AS v (figure, expected, found)
UNION ALL
SELECT 'trf_' || finance.hex(id), figure, currency, expected, found
FROM first_misstated, LATERAL (VALUES
    ('available after it, against the transfers up to it', available, available_after),
    ('held after it, against the transfers up to it', held, held_after)
) AS v (figure, expected, found)
