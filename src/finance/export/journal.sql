-- The ledger in hledger's journal format. No text of a user's is in it. Credits are positive, so
-- that each account's balance is the one that Fullbook shows.
COPY (
    -- Calling `day_of` for each transfer would take longer than the rest of the export.
    WITH starts AS (
        SELECT array_agg(start_of_day(DATE '2000-01-01' + n) ORDER BY n)
        FROM generate_series(0, (SELECT day_of(max(posted_at)) FROM transfers) - DATE '2000-01-01') n
    )
    SELECT 'decimal-mark .'
    UNION ALL
    SELECT unnest(ARRAY['', '{first_day} opening balances'] || lines) FROM (
        SELECT array_agg('    ' || account || '  ' || balance || ' ' || currency ORDER BY account, currency) AS lines FROM (
            SELECT finance.account_name(side::text, party_id, listing_id) AS account, currency,
                finance.major(sum(change), min(decimals)) AS balance
            FROM transfers JOIN currencies ON code = currency, LATERAL (VALUES (debit, -amount), (credit, amount)) AS v (side, change)
            WHERE '{first_day}' <> '' AND posted_at < {start} GROUP BY 1, 2 HAVING sum(change) <> 0
        ) balances
    ) opening WHERE lines IS NOT NULL
    UNION ALL
    SELECT unnest(ARRAY[
        '',
        concat_ws(' ', DATE '1999-12-31' + width_bucket(posted_at, (TABLE starts)), '(trf_' || finance.hex(id) || ')', kind, coalesce(
            'bid_' || finance.hex(listing_id) || finance.hex(bid_suffix),
            finance.source_id(kind::text, source_id),
            'lst_' || finance.hex(listing_id)
        )),
        '    ' || finance.account_name(credit::text, party_id, listing_id) || '  ' || money,
        '    ' || finance.account_name(debit::text, party_id, listing_id) || '  -' || money
    ]) FROM (
        SELECT id, posted_at, kind, debit, credit, party_id, listing_id, bid_suffix, source_id,
            finance.major(amount, decimals) || ' ' || currency AS money
        FROM transfers JOIN currencies ON code = currency
        WHERE posted_at >= {start} AND posted_at < {end} ORDER BY posted_at, id
    ) ordered
) TO STDOUT
