-- Writes what the API would have written, many rows at a time.
CREATE SCHEMA seed;

-- Ids as scattered as real ones, from a number that the benchmark can count through.
CREATE FUNCTION seed.party(number bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN hashint8extended(number, 1) & 9223372036854775807;
CREATE FUNCTION seed.listing(number bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN hashint8extended(number, 2) & 9223372036854775807;

-- Parties who have each deposited `cents`.
CREATE PROCEDURE seed.add_parties(first int, count int, cents bigint, at timestamptz) LANGUAGE sql AS $$
    WITH party AS (
        INSERT INTO parties (id, name, created_at)
        SELECT seed.party(n), 'Party ' || n, at + n * interval '1 microsecond'
        FROM generate_series(first, first + count - 1) AS n
        RETURNING id, created_at
    ), wallet AS (
        INSERT INTO wallets (party_id, currency, available, moved_at)
        SELECT id, 'EUR', cents, created_at FROM party
    ), deposit AS (
        INSERT INTO deposits (id, party_id, currency, amount, reference, created_at)
        SELECT gen_random_uuid(), id, 'EUR', cents, 'seed-' || id, created_at FROM party
        RETURNING *
    )
    INSERT INTO transfers
        (posted_at, amount, party_id, available_after, held_after, kind, debit, credit, currency, source_id)
    SELECT created_at, amount, party_id, amount, 0, 'deposit', 'bank', 'available', currency, id FROM deposit
$$;

-- Open listings, all of the party numbered `borrower`.
CREATE PROCEDURE seed.add_listings(first int, count int, cents bigint, borrower int) LANGUAGE sql AS $$
    INSERT INTO listings (
        id, borrower_id, title, currency, amount, min_funding, min_bid, bid_step, annual_rate, term_months,
        repayment, rounding, one_bid_per_investor, status, created_at, approved_at, opens_at, closes_at
    )
    SELECT seed.listing(n), seed.party(borrower), 'Listing ' || n, 'EUR', cents, cents, 1, 1, 12, 36,
        'annuity', 'nearest', false, 'open', now(), now(), now(), now() + interval '14 days'
    FROM generate_series(first, first + count - 1) AS n
$$;
