-- Removes the personal data of party $1 at time $2. Text that people typed about the party goes
-- whole, because it may name the party in any spelling.
WITH party AS (
    UPDATE parties SET name = '[erased]', external_id = NULL, country = NULL, verified_until = NULL,
        metadata = '{}', erased_at = $2
    WHERE id = $1 RETURNING 'pty_' || finance.hex(id) AS spelled_id
), accounts AS (
    UPDATE payout_accounts SET holder = '[erased]', account_number = '[erased]', removed_at = coalesce(removed_at, $2)
    WHERE party_id = $1 RETURNING id
), own_listings AS (
    UPDATE listings SET title = '[erased]', decline_reason = CASE WHEN decline_reason IS NOT NULL THEN '[erased]' END
    WHERE borrower_id = $1 RETURNING id
), own_deposits AS (
    SELECT id FROM deposits WHERE party_id = $1
), own_corrections AS (
    UPDATE corrections SET reason = '[erased]' WHERE party_id = $1 RETURNING id
), rules AS (
    DELETE FROM autoinvest_rules WHERE investor_id = $1 RETURNING id
), details AS (
    DELETE FROM listing_details WHERE listing_id = ANY(ARRAY(TABLE own_listings))
), write_offs AS (
    UPDATE loans SET write_off_reason = '[erased]' WHERE borrower_id = $1 AND write_off_reason IS NOT NULL
), entries AS (
    UPDATE loan_entries SET reason = '[erased]' WHERE listing_id = ANY(ARRAY(TABLE own_listings)) AND reason IS NOT NULL
), failures AS (
    UPDATE withdrawals SET reason = '[erased]' WHERE party_id = $1 AND reason IS NOT NULL
), reversals AS (
    UPDATE deposit_reversals SET reason = '[erased]' WHERE deposit_id = ANY(ARRAY(TABLE own_deposits))
), undone AS (
    UPDATE undone_reversals SET reason = '[erased]' WHERE deposit_id = ANY(ARRAY(TABLE own_deposits))
), subjects (spelled_id) AS (
    TABLE party
    UNION ALL SELECT 'lst_' || finance.hex(id) FROM own_listings
    UNION ALL SELECT finance.long_id('trd', id) FROM trades WHERE buyer_id = $1 AND offer_id IS NULL
    UNION ALL SELECT finance.long_id('acc', id) FROM accounts
    UNION ALL SELECT finance.long_id('rul', id) FROM rules
    UNION ALL SELECT finance.long_id('cor', id) FROM own_corrections
    UNION ALL SELECT finance.long_id('dep', id) FROM own_deposits
    UNION ALL SELECT finance.long_id('wdr', id) FROM withdrawals WHERE party_id = $1
    UNION ALL SELECT finance.long_id('rep', id) FROM repayments WHERE listing_id = ANY(ARRAY(TABLE own_listings))
    UNION ALL SELECT finance.long_id('stl', line_id) FROM statement_matches WHERE item_id = ANY(ARRAY(
        TABLE own_deposits UNION ALL SELECT id FROM withdrawals WHERE party_id = $1
    ))
), reasons AS (
    UPDATE audit_log SET reason = '[erased]'
    WHERE reason IS NOT NULL AND (party_id = $1 OR subject = ANY(ARRAY(TABLE subjects)))
), digests AS (
    -- A digest of a name can be checked against a guess.
    DELETE FROM idempotency_keys WHERE created_id = ANY(ARRAY(TABLE subjects))
), blanks AS (
    SELECT * FROM jsonb_each('{
        "name": "[erased]", "holder": "[erased]", "account_number": "[erased]", "title": "[erased]",
        "reason": "[erased]", "decline_reason": "[erased]", "write_off_reason": "[erased]",
        "external_id": null, "country": null, "verified_until": null, "metadata": {}
    }')
)
-- Webhook deliveries keep no copy: each attempt reads the event.
UPDATE events SET data = (data::jsonb || (SELECT jsonb_object_agg(key, value) FROM blanks WHERE data ->> key IS NOT NULL))::json
WHERE party_of_event(kind, data) = (TABLE party) AND kind NOT LIKE 'bid%'
    AND EXISTS (SELECT FROM blanks WHERE data ->> key IS NOT NULL)
