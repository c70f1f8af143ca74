-- What keeps party $1 from being erased. A written-off loan counts until its principal is
-- recovered, because a recovery needs the wallets of its borrower and investors.
WITH unpaid AS NOT MATERIALIZED (
    SELECT listing_id, l.borrower_id FROM loans l JOIN listings ON id = listing_id
    WHERE status = 'repaying' OR status = 'written_off' AND principal_paid < principal
)
SELECT what AS "what!" FROM (VALUES
    ('money in a wallet', EXISTS (SELECT FROM wallets WHERE party_id = $1 AND available <> 0)),
    ('a debt', EXISTS (SELECT FROM wallets WHERE party_id = $1 AND debt <> 0)),
    ('a bid that holds money', EXISTS (SELECT FROM wallets WHERE party_id = $1 AND held <> 0)),
    ('a withdrawal that waits to be paid', EXISTS (SELECT FROM withdrawals WHERE party_id = $1 AND settled_at IS NULL)),
    ('a position in a loan that is not repaid', EXISTS (
        SELECT FROM investments JOIN unpaid USING (listing_id) LEFT JOIN traded_positions t USING (listing_id, investor_id)
        -- Whoever has sold it all is owed nothing more.
        WHERE investor_id = $1 AND (principal - principal_received, principal + principal_offset, t.interest_reserved) IS DISTINCT FROM (0, 0, 0)
    )),
    ('a listing that takes bids or waits to be disbursed', EXISTS (
        SELECT FROM listings WHERE borrower_id = $1 AND status IN ('scheduled', 'open', 'funded')
    )),
    ('a loan that is not repaid', EXISTS (SELECT FROM unpaid WHERE borrower_id = $1))
) business (what, is_open) WHERE is_open
