-- An investor's bids, in two halves, so that a filter that matches few of them reads few rows.
-- A bid that is placed still enters one index, and a narrow one. A query must say which half it means.
DROP INDEX bids_of_investor;
CREATE INDEX bids_accepted ON bids (investor_id, created_at) WHERE status = 'accepted';
CREATE INDEX bids_ended ON bids (investor_id, created_at, listing_id, status) WHERE status <> 'accepted';

-- No more than this remains of a listing. Unlike `raised`, it can be indexed at no cost to bids.
CREATE FUNCTION most_remaining(status listing_status, amount bigint, min_funding bigint) RETURNS bigint
    IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN status IN ('repaying', 'repaid', 'written_off') THEN amount - min_funding ELSE amount END;

-- Each order of browsing carries what the filters test, so that a listing that fails one is never read.
DROP INDEX listings_by_age, listings_by_rate, listings_by_closing, listings_by_status;
CREATE INDEX listings_by_age ON listings
    (created_at, id, status, term_months, most_remaining(status, amount, min_funding), currency, annual_rate, grade);
CREATE INDEX listings_by_rate ON listings
    (annual_rate, id, status, term_months, most_remaining(status, amount, min_funding), currency, grade);
CREATE INDEX listings_by_closing ON listings
    (coalesce(closes_at, 'infinity'), id, status, term_months, most_remaining(status, amount, min_funding), currency, annual_rate, grade);
CREATE INDEX listings_by_status ON listings
    (status, created_at, id, term_months, most_remaining(status, amount, min_funding), currency, annual_rate, grade);

-- The loan's own, so that a page of an investor's loans reads only that page.
DROP INDEX investments_of_investor;
ALTER TABLE investments ADD paid_out_at timestamptz;
UPDATE investments i SET paid_out_at = l.paid_out_at FROM loans l WHERE l.listing_id = i.listing_id;
ALTER TABLE investments ALTER paid_out_at SET NOT NULL;
CREATE INDEX investments_of_investor ON investments (investor_id, paid_out_at, listing_id);

-- Those with too many loans to add up for each request. A worker adds them, with their sums.
-- Deleting one is safe.
CREATE TABLE large_investors (
    investor_id bigint PRIMARY KEY REFERENCES parties
);

-- A large investor's loans that were paid out on one day of the month, and so fall due together.
CREATE TABLE portfolio_sums (
    investor_id bigint NOT NULL REFERENCES large_investors ON DELETE CASCADE,
    currency text COLLATE "C" NOT NULL,
    day integer NOT NULL,
    loans bigint NOT NULL,
    invested bigint NOT NULL,
    principal_received bigint NOT NULL,
    interest_received bigint NOT NULL,
    losses bigint NOT NULL,
    -- The next three have an element for each of these dates.
    due_on date[] NOT NULL,
    principal bigint[] NOT NULL,
    interest bigint[] NOT NULL,
    at_risk bigint[] NOT NULL,
    PRIMARY KEY (investor_id, currency, day)
) WITH (fillfactor = 50);

-- Digests by which an import finds the few stored lines that look like its own. A line without
-- them is found by its day.
ALTER TABLE statement_lines ADD text_digest bigint, ADD bank_ids_digest bigint, ADD parties_digest bigint;
CREATE INDEX statement_lines_by_text ON statement_lines (text_digest) WHERE text_digest IS NOT NULL;
CREATE INDEX statement_lines_by_bank_ids ON statement_lines (bank_ids_digest) WHERE bank_ids_digest IS NOT NULL;
CREATE INDEX statement_lines_by_parties ON statement_lines (parties_digest) WHERE parties_digest IS NOT NULL;
CREATE INDEX statement_lines_without_digests ON statement_lines (booked_on) WHERE text_digest IS NULL;

-- A wallet in 64 bits, so that the index which every bid enters tells currencies apart and stays narrow.
CREATE FUNCTION wallet_key(party_id bigint, currency text) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN party_id # hashtextextended(currency, 0);
DROP INDEX transfers_of_party;
CREATE INDEX transfers_of_wallet ON transfers (wallet_key(party_id, currency), posted_at);
-- So that a past debt is added up from its own few transfers. No bid enters it.
CREATE INDEX transfers_of_debt ON transfers (party_id) WHERE 'debt' IN (debit, credit);

-- The way into `transfers_of_wallet`. Two wallets may share a key.
-- The planner expects few rows of any wallet, and would read and sort them all to find the first.
-- So a query that wants them in order turns `enable_sort` off.
CREATE FUNCTION wallet_transfers(party_id bigint, currency text) RETURNS SETOF transfers
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM transfers t
    WHERE wallet_key(t.party_id, t.currency) = wallet_key($1, $2) AND t.party_id = $1 AND t.currency = $2
$$;

CREATE FUNCTION last_transfer_before(party_id bigint, currency text, moment timestamptz) RETURNS SETOF transfers
LANGUAGE sql STABLE ROWS 1 SET enable_sort = off AS $$
    SELECT * FROM wallet_transfers($1, $2) WHERE posted_at < moment ORDER BY posted_at DESC, id DESC LIMIT 1
$$;

CREATE OR REPLACE FUNCTION balance_before(wallet wallets, moment timestamptz) RETURNS bigint STABLE
    RETURN CASE WHEN (wallet).moved_at < moment THEN (wallet).available + (wallet).held ELSE coalesce((
        SELECT available_after + held_after FROM last_transfer_before((wallet).party_id, (wallet).currency, moment)
    ), 0) END;

-- The planner knows nothing yet of what is new here.
ANALYZE listings, investments, statement_lines, transfers;
