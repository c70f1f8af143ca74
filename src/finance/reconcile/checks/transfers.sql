-- Every transfer has a cause, and every cause has its transfers. This rebuilds the transfers from
-- the records of their causes, and compares the two sides under one key.
-- What an imported loan did before its import moved no money here.
WITH paid_out AS NOT MATERIALIZED (
    SELECT * FROM loans l WHERE NOT EXISTS (SELECT FROM imported_loans WHERE listing_id = l.listing_id)
),
paid AS NOT MATERIALIZED (SELECT * FROM repayments WHERE paid_by <> 'import'),
causes (kind, debit, credit, currency, party_id, listing_id, bid_suffix, source_id, amount) AS NOT MATERIALIZED (
    SELECT 'hold'::transfer_kind, 'available'::account, 'held'::account, currency, investor_id, listing_id, suffix, NULL::uuid, amount
    FROM bids WHERE status <> 'rejected'
    UNION ALL
    SELECT 'release', 'held', 'available', currency, investor_id, listing_id, suffix, NULL, amount
    FROM bids WHERE status IN ('cancelled', 'released')
    UNION ALL
    SELECT 'investment', 'held', 'loan', currency, investor_id, listing_id, suffix, NULL, amount
    FROM bids WHERE status = 'invested'
    UNION ALL
    SELECT 'payout', 'loan', 'available', currency, borrower_id, listing_id, NULL, NULL, principal - origination_fee FROM paid_out
    UNION ALL
    SELECT 'origination_fee', 'loan', 'fees', currency, NULL, listing_id, NULL, NULL, origination_fee FROM paid_out
    UNION ALL
    SELECT 'repayment', 'available', 'loan', currency, borrower_id, listing_id, NULL, id, amount
    FROM paid JOIN loans USING (listing_id)
    UNION ALL
    SELECT 'servicing_fee', 'loan', 'fees', currency, NULL, listing_id, NULL, id, r.servicing_fee
    FROM paid r JOIN loans USING (listing_id)
    UNION ALL
    SELECT 'late_fee', 'loan', 'fees', currency, NULL, listing_id, NULL, id, late_fees
    FROM paid JOIN loans USING (listing_id)
    UNION ALL
    SELECT 'repayment_reversal', debit, credit, currency, party_id, listing_id, NULL, id, part
    FROM repayments r JOIN loans USING (listing_id), LATERAL (VALUES
        ('loan'::account, 'available'::account, borrower_id, amount), ('fees', 'loan', NULL, r.servicing_fee + late_fees)
    ) AS v (debit, credit, party_id, part)
    WHERE reversed_at IS NOT NULL
    UNION ALL
    -- A share that was reversed went out and came back, and is no longer in its investment.
    SELECT kind, debit, credit, currency, investor_id, listing_id, NULL, source_id, part
    FROM shares s JOIN loans USING (listing_id), LATERAL (VALUES
        ('principal'::transfer_kind, 'loan'::account, 'available'::account, NULL::uuid, s.principal),
        ('interest', 'loan', 'available', NULL, s.interest),
        ('withholding_tax', 'available', 'tax', NULL, tax),
        ('repayment_reversal', 'available', 'loan', repayment_id, s.principal),
        ('interest_reversal', 'available', 'loan', repayment_id, s.interest),
        ('withholding_tax_reversal', 'tax', 'available', repayment_id, tax)
    ) AS v (kind, debit, credit, source_id, part)
    WHERE reversed_at IS NOT NULL
    UNION ALL
    SELECT 'principal', 'loan', 'available', currency, investor_id, listing_id, NULL, NULL, principal_received
    FROM investments JOIN loans USING (listing_id)
    UNION ALL
    SELECT 'interest', 'loan', 'available', currency, investor_id, listing_id, NULL, NULL, interest_received
    FROM investments JOIN loans USING (listing_id)
    UNION ALL
    SELECT 'withholding_tax', 'available', 'tax', currency, investor_id, listing_id, NULL, NULL, tax_withheld
    FROM investments JOIN loans USING (listing_id)
    UNION ALL
    SELECT kind, 'loan', 'available', currency, investor_id, listing_id, NULL, NULL, -received
    FROM imported_positions p JOIN loans USING (listing_id),
        LATERAL (VALUES ('principal'::transfer_kind, p.principal_received), ('interest', p.interest_received)) AS v (kind, received)
    UNION ALL
    SELECT kind, debit, credit, currency, party_id, listing_id, NULL, id, part
    FROM trades, LATERAL (VALUES
        ('purchase'::transfer_kind, 'available'::account, 'loan'::account, buyer_id, price),
        ('sale', 'loan', 'available', seller_id, price), ('seller_fee', 'available', 'fees', seller_id, seller_fee)
    ) AS v (kind, debit, credit, party_id, part)
    UNION ALL
    SELECT 'deposit', 'bank', 'available', currency, party_id, NULL, NULL, id, amount FROM deposits
    UNION ALL
    SELECT 'deposit', 'bank', 'available', currency, party_id, NULL, NULL, id, amount
    FROM undone_reversals JOIN deposits ON id = deposit_id
    UNION ALL
    SELECT 'deposit_reversal', account, 'bank', currency, party_id, NULL, NULL, id, part
    FROM deposit_reversals JOIN deposits ON id = deposit_id,
        LATERAL (VALUES ('available'::account, from_wallet), ('debt', as_debt)) AS v (account, part)
    UNION ALL
    SELECT 'withdrawal', 'available', 'payouts', currency, party_id, NULL, NULL, id, amount FROM withdrawals
    UNION ALL
    SELECT 'withdrawal_paid', 'payouts', 'bank', currency, NULL, NULL, NULL, id, amount FROM withdrawals WHERE status = 'paid'
    UNION ALL
    SELECT 'withdrawal_failed', 'payouts', 'available', currency, party_id, NULL, NULL, id, amount FROM withdrawals WHERE status = 'failed'
    UNION ALL
    SELECT 'correction', CASE kind WHEN 'charge' THEN 'available' ELSE 'fees' END::account,
        CASE kind WHEN 'charge' THEN 'fees' WHEN 'credit' THEN 'available' ELSE 'debt' END::account,
        currency, party_id, NULL, NULL, id, amount
    FROM corrections
    UNION ALL
    SELECT 'unmatched', 'bank', 'unmatched', currency, NULL, NULL, NULL, id, amount FROM statement_lines WHERE status = 'unmatched'
    UNION ALL
    SELECT 'own_funds', 'bank', 'fees', currency, NULL, NULL, NULL, id, amount FROM statement_lines WHERE status = 'own_funds'
    UNION ALL
    SELECT 'tax_payment', 'bank', 'tax', currency, NULL, NULL, NULL, id, amount FROM statement_lines WHERE status = 'tax'
),
sides AS NOT MATERIALIZED (
    SELECT kind, debit, credit, currency, party_id, listing_id, bid_suffix, source_id,
        amount AS expected, 0::bigint AS found, NULL::bigint AS transfer_id
    FROM causes WHERE amount <> 0
    UNION ALL
    -- An investor's shares of all repayments count together.
    SELECT counts_as, CASE WHEN is_back THEN credit ELSE source END, CASE WHEN is_back THEN source ELSE credit END,
        currency, party_id, listing_id, bid_suffix, CASE WHEN kind NOT IN ('principal', 'interest', 'withholding_tax') THEN source_id END,
        0, CASE WHEN is_back THEN -amount ELSE amount END, id
    FROM transfers, LATERAL (SELECT
        -- A transfer that undoes another counts against it, for statement lines and withdrawals.
        kind IN ('unmatched', 'own_funds', 'tax_payment') AND credit = 'bank' OR kind IN ('withdrawal_unpaid', 'withdrawal_restored'),
        CASE kind WHEN 'withdrawal_unpaid' THEN 'withdrawal_paid' WHEN 'withdrawal_restored' THEN 'withdrawal_failed' ELSE kind END,
        -- What was taken back counts as one, whether it came from the wallet or became a debt.
        CASE WHEN debit = 'debt' AND kind IN ('repayment_reversal', 'interest_reversal', 'withdrawal_restored') THEN 'available' ELSE debit END
    ) AS v (is_back, counts_as, source)
    -- The debt itself is their only record, and `wallet_balance` checks it.
    WHERE (kind, debit, credit) <> ('debt_collected', 'available', 'debt')
        AND NOT (kind = 'wallet_rebuilt' AND (debit, credit) IN (('available', 'debt'), ('debt', 'available')))
),
hashed AS NOT MATERIALIZED (
    SELECT *, hash_record_extended((kind, debit, credit, currency, party_id, listing_id, bid_suffix, source_id), 0) AS hash
    FROM sides
),
-- Grouping millions of keys is slow. So first weigh each amount by its key's hash, in 4,096
-- buckets, and then group only the buckets whose sides do not cancel out.
suspects AS (
    SELECT hash & 4095 AS bucket FROM hashed GROUP BY 1 HAVING sum(hash::numeric * (found - expected)) <> 0
)
SELECT coalesce(
        'bid_' || finance.hex(listing_id) || finance.hex(bid_suffix),
        finance.source_id(kind::text, source_id),
        'lst_' || finance.hex(listing_id),
        'trf_' || finance.hex(max(transfer_id))
    ),
    format('%s from %s to %s (%s), against its record', kind,
        finance.account_name(debit::text, party_id, listing_id), finance.account_name(credit::text, party_id, listing_id),
        coalesce('trf_' || finance.hex(max(transfer_id)), 'no transfer')),
    currency, sum(expected), sum(found)
FROM (SELECT * FROM hashed OFFSET 0) h
WHERE EXISTS (TABLE suspects) AND (hash & 4095 IN (TABLE suspects)) IS TRUE
GROUP BY kind, debit, credit, currency, party_id, listing_id, bid_suffix, source_id
