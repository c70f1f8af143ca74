SELECT 'bid_' || finance.hex(listing_id) || finance.hex(suffix), 'checksum of its row, against the one written with it',
    NULL::text, checksum::numeric, found::numeric
FROM bids, LATERAL (
    SELECT bid_checksum(
        listing_id, suffix, investor_id, requested, amount, created_at, cancellable_until, currency, allow_partial, reason
    )
) AS v (found)
WHERE checksum <> found
