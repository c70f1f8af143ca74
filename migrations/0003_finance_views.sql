-- What an accountant reads: ids as the API spells them, and amounts in major units.
CREATE SCHEMA finance;

CREATE FUNCTION finance.hex(id bigint) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN lpad(to_hex(id), 16, '0');

CREATE FUNCTION finance.major(minor numeric, decimals integer) RETURNS numeric IMMUTABLE PARALLEL SAFE
    RETURN minor * (ARRAY[1, 0.1, 0.01, 0.001, 0.0001])[decimals + 1];

CREATE FUNCTION finance.account_name(account text, party_id bigint, listing_id bigint) RETURNS text
    IMMUTABLE PARALLEL SAFE
    RETURN CASE
        WHEN account IN ('available', 'held', 'debt') THEN 'party:pty_' || finance.hex(party_id) || ':' || account
        WHEN account = 'loan' THEN 'listing:lst_' || finance.hex(listing_id) || ':loan'
        ELSE 'platform:' || account
    END;

CREATE VIEW finance.listings AS
SELECT 'lst_' || finance.hex(id) AS id, 'pty_' || finance.hex(borrower_id) AS borrower_id, title,
    status::text, currency, finance.major(amount, decimals) AS amount,
    finance.major(raised, decimals) AS raised, annual_rate, term_months, created_at, opens_at, closes_at
FROM listings JOIN currencies ON code = currency;

CREATE VIEW finance.bids AS
SELECT 'bid_' || finance.hex(listing_id) || finance.hex(suffix) AS id,
    'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(investor_id) AS investor_id,
    status::text, reason, currency, finance.major(amount, decimals) AS amount, created_at
FROM bids JOIN currencies ON code = currency;

CREATE VIEW finance.wallets AS
SELECT 'pty_' || finance.hex(party_id) AS party_id, currency,
    finance.major(available, decimals) AS available, finance.major(held, decimals) AS held
FROM wallets JOIN currencies ON code = currency;

CREATE VIEW finance.transfers AS
SELECT 'trf_' || finance.hex(id) AS id, kind::text,
    finance.account_name(debit::text, party_id, listing_id) AS debit_account,
    finance.account_name(credit::text, party_id, listing_id) AS credit_account,
    currency, finance.major(amount, decimals) AS amount, posted_at,
    'lst_' || finance.hex(listing_id) AS listing_id,
    'bid_' || finance.hex(listing_id) || finance.hex(bid_suffix) AS bid_id
FROM transfers JOIN currencies ON code = currency;
