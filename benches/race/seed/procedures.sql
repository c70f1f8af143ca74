-- Writes what the API would have written, many rows at a time. Every bid is of 10.00 EUR, so that
-- the balance after each transfer can be worked out without sorting.
CREATE SCHEMA seed;

-- Ids as scattered as real ones, from a number that the benchmark can count through.
CREATE FUNCTION seed.party(number bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN hashint8extended(number, 1) & 9223372036854775807;
CREATE FUNCTION seed.listing(number bigint) RETURNS bigint IMMUTABLE PARALLEL SAFE
    RETURN hashint8extended(number, 2) & 9223372036854775807;

-- The day on which a listing becomes a loan, if it does.
CREATE FUNCTION seed.payout_day(listing_id bigint) RETURNS date STABLE PARALLEL SAFE
    RETURN current_date - (listing_id % 45)::int;

-- Parties who each deposited `cents`, 100 days ago.
CREATE PROCEDURE seed.add_parties(first int, count int, cents bigint) LANGUAGE sql AS $$
    WITH party AS (
        INSERT INTO parties (id, name, external_id, created_at)
        SELECT seed.party(n), 'Party ' || n, 'customer-' || n, now() - interval '100 days' + n * interval '10 ms'
        FROM generate_series(first, first + count - 1) AS n
        RETURNING id, created_at
    ), wallet AS (
        INSERT INTO wallets (party_id, currency, available, moved_at)
        SELECT id, 'EUR', cents, created_at FROM party
    ), audit AS (
        INSERT INTO audit_log (at, actor, action, subject)
        SELECT created_at, 'seed', 'party.create', 'pty_' || finance.hex(id) FROM party
    ), event AS (
        INSERT INTO events (at, kind, party_ids, data) SELECT now(), 'deposit.received', ARRAY[id], '{}' FROM party
    ), deposit AS (
        INSERT INTO deposits (id, party_id, currency, amount, reference, created_at)
        SELECT md5(id::text)::uuid, id, 'EUR', cents, 'seed-' || id, created_at FROM party
        RETURNING *
    )
    INSERT INTO transfers
        (posted_at, amount, party_id, available_after, held_after, kind, debit, credit, currency, source_id)
    SELECT created_at, amount, party_id, amount, 0, 'deposit', 'bank', 'available', currency, id FROM deposit
$$;

-- Open listings. Without a `borrower`, each is that of the party with its own number.
CREATE PROCEDURE seed.add_listings(first int, count int, cents bigint, borrower int) LANGUAGE sql AS $$
    INSERT INTO listings (
        id, borrower_id, title, currency, amount, min_funding, min_bid, bid_step, annual_rate, term_months, grade,
        repayment, rounding, one_bid_per_investor, status, autoinvested, created_at, approved_at, opens_at, closes_at
    )
    SELECT seed.listing(n), seed.party(coalesce(borrower, n)), 'Listing ' || n, 'EUR', cents, cents, 1, 1,
        4 + n % 13, 12 * (1 + n % 5), chr(ascii('A') + n % 7), 'annuity', 'nearest', false, 'open', true,
        at, at, at, at + interval '90 days'
    FROM generate_series(first, first + count - 1) AS n,
        LATERAL (SELECT now() - interval '80 days' + n * interval '1 second') AS opening (at);
    INSERT INTO listing_details (listing_id, words)
    SELECT seed.listing(n), search_words('Listing ' || n) FROM generate_series(first, first + count - 1) AS n
$$;

-- These listings wanted just what they have raised.
CREATE PROCEDURE seed.fill(first int, count int) LANGUAGE sql AS $$
    UPDATE listings SET amount = raised, min_funding = raised, status = 'funded'
    WHERE id IN (SELECT seed.listing(generate_series(first, first + count - 1)))
$$;

-- Bids that fill one listing after another, at an even pace. The investors numbered below
-- `investors` take turns, except that one bid in `heavy_every` is that of party -1. `nth` counts
-- an investor's bids.
CREATE FUNCTION seed.bids(
    first_listing int, listings int, count int, investors int, heavy_every int, begins timestamptz, ends timestamptz
) RETURNS TABLE (n bigint, listing_id bigint, suffix bigint, investor_id bigint, nth bigint, at timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT n, seed.listing(first_listing + n * listings / count), hashint8extended(n, 3),
        seed.party(CASE WHEN is_heavy THEN -1 ELSE (n - heavy_so_far) % investors END),
        CASE WHEN is_heavy THEN heavy_so_far ELSE (n - heavy_so_far) / investors + 1 END,
        begins + n * make_interval(secs => extract(epoch FROM ends - begins) / count)
    FROM (SELECT generate_series(0, count - 1)::bigint) AS series (n),
        LATERAL (SELECT (n + 1) % heavy_every = 0, (n + 1) / heavy_every) AS heavy (is_heavy, heavy_so_far)
$$;

-- Loans of 12 months at 12%, interest only, with nothing repaid yet. Their bids are `invested`.
CREATE PROCEDURE seed.pay_out(first int, count int) LANGUAGE sql AS $$
    CALL seed.fill(first, count);
    WITH listing AS (
        UPDATE listings SET status = 'repaying', closed_at = now(), annual_rate = 12, term_months = 12,
            repayment = 'interest_only', collection = 'manual'
        WHERE id IN (SELECT seed.listing(generate_series(first, first + count - 1)))
        RETURNING id, borrower_id, raised, raised / 100 AS monthly, seed.payout_day(id) AS day
    ), loan AS (
        INSERT INTO loans (listing_id, borrower_id, currency, principal, origination_fee, servicing_fee, paid_out_at,
            paid_out_on, interest, next_due_on, expected_on, expected, expected_interest, annual_rate, collection, investors)
        SELECT id, borrower_id, 'EUR', raised, 0, 0, day, day, 12 * monthly, day + interval '1 month',
            ARRAY(SELECT (day + generate_series(1, 12) * interval '1 month')::date),
            array_fill(monthly, '{11}') || (monthly + raised), array_fill(monthly, '{12}'), 12, 'manual', raised / 1000
        FROM listing
    ), entry AS (
        INSERT INTO loan_entries (listing_id, number, kind, value_date, created_at) SELECT id, 1, 'payout', day, day FROM listing
    ), instalment AS (
        INSERT INTO instalments (listing_id, number, due_on, principal, interest, principal_paid, interest_paid, interest_waived)
        SELECT id, number, day + number * interval '1 month', CASE number WHEN 12 THEN raised ELSE 0 END, monthly, 0, 0, 0
        FROM listing, generate_series(1, 12) AS number
    ), wallet AS (
        UPDATE wallets SET available = available + raised FROM listing WHERE party_id = borrower_id
        RETURNING party_id, available, held, moved_at, id, raised
    )
    INSERT INTO transfers
        (posted_at, amount, party_id, available_after, held_after, listing_id, kind, debit, credit, currency)
    SELECT moved_at, raised, party_id, available, held, id, 'payout', 'loan', 'available', 'EUR' FROM wallet
$$;

-- From now on, every loan that is seeded has its first instalment due today. At the end of a month
-- that follows a shorter one, it is due up to three days earlier.
CREATE PROCEDURE seed.pay_out_a_month_ago() LANGUAGE plpgsql AS $$
BEGIN
    CREATE OR REPLACE FUNCTION seed.payout_day(listing_id bigint) RETURNS date STABLE PARALLEL SAFE
        RETURN (current_date - interval '1 month')::date;
END $$;

-- Every loan repays a tenth of its principal a month instead, and has a servicing fee of 10%.
CREATE PROCEDURE seed.amortise() LANGUAGE sql AS $$
    UPDATE listings SET repayment = 'equal_principal', term_months = 10, servicing_fee = 10 WHERE status = 'repaying';
    DELETE FROM instalments WHERE number > 10;
    UPDATE instalments i SET principal = l.principal / 10, interest = l.principal / 1000 * (11 - number)
    FROM loans l WHERE l.listing_id = i.listing_id;
    UPDATE loans l SET servicing_fee = 10, (interest, expected_on, expected, expected_interest) = (
        SELECT sum(interest), array_agg(due_on ORDER BY number), array_agg(principal + interest ORDER BY number),
            array_agg(interest ORDER BY number)
        FROM instalments WHERE listing_id = l.listing_id
    )
$$;

-- Every position is offered in so many equal parts, at premiums from -5 to 5. The yields are rough,
-- because only their spread matters here.
CREATE PROCEDURE seed.offer_all_positions(parts int) LANGUAGE sql SET session_replication_role = replica AS $$
    INSERT INTO offers (id, listing_id, seller_id, created_at, offered_principal, principal, premium, seller_fee,
        currency, standing, matures_on, annual_rate, grade, yield_to_maturity)
    SELECT (finance.hex(listing_id) || finance.hex(hash))::uuid, listing_id, investor_id,
        now() - hash % 86400000 * interval '1 ms', i.principal / parts, i.principal / parts, premium, 1, 'EUR',
        CASE WHEN next_due_on < current_date THEN 'late' ELSE 'current' END::loan_standing, expected_on[12],
        l.annual_rate, grade, CASE WHEN next_due_on >= current_date THEN 12.68 - premium END
    FROM investments i JOIN loans l USING (listing_id) JOIN listings ON id = listing_id, generate_series(1, parts) AS part,
        LATERAL (SELECT hashint8extended(investor_id, part) & 9223372036854775807) AS h (hash),
        LATERAL (SELECT (hash / 86400000 % 101 - 50) * 0.1) AS p (premium);
    UPDATE loans SET offers_priced_on = current_date
$$;

-- Each of these parties has asked for 10.00 EUR back.
CREATE PROCEDURE seed.add_withdrawals(count int) LANGUAGE sql AS $$
    WITH wallet AS (
        UPDATE wallets SET available = available - 1000
        WHERE party_id IN (SELECT seed.party(generate_series(0, count - 1)))
        RETURNING *, gen_random_uuid() AS id
    ), account AS (
        INSERT INTO payout_accounts (id, party_id, holder, account_number, created_at)
        SELECT id, party_id, 'The holder', party_id, moved_at FROM wallet
    ), withdrawal AS (
        INSERT INTO withdrawals (id, party_id, payout_account_id, currency, amount, created_at)
        SELECT id, party_id, id, currency, 1000, moved_at FROM wallet
    )
    INSERT INTO transfers
        (posted_at, amount, party_id, available_after, held_after, kind, debit, credit, currency, source_id)
    SELECT moved_at, 1000, party_id, available, held, 'withdrawal', 'available', 'payouts', currency, id FROM wallet
$$;

-- Two deposits of 10.00 GBP, with all of the party's bids between them. Call it last: the rest of
-- the seed takes a party to have one wallet.
CREATE PROCEDURE seed.add_second_currency(number bigint) LANGUAGE sql AS $$
    INSERT INTO wallets (party_id, currency, available, moved_at)
    VALUES (seed.party(number), 'GBP', 2000, now() - interval '1 day');
    WITH deposit AS (
        INSERT INTO deposits (id, party_id, currency, amount, reference, created_at)
        SELECT gen_random_uuid(), seed.party(number), 'GBP', 1000, 'seed-gbp-' || days, now() - days * interval '1 day'
        FROM unnest('{90, 1}'::int[]) AS days
        RETURNING *
    )
    INSERT INTO transfers
        (posted_at, amount, party_id, available_after, held_after, kind, debit, credit, currency, source_id)
    SELECT created_at, amount, party_id, sum(amount) OVER (ORDER BY created_at), 0, 'deposit', 'bank', 'available', currency, id
    FROM deposit ORDER BY created_at
$$;

-- Drops a table's indexes, and returns the statements that make them again. That is several times
-- quicker than keeping them up through millions of inserts.
CREATE FUNCTION seed.drop_indexes(of_table regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    index record;
BEGIN
    FOR index IN
        SELECT indexrelid::regclass::text AS name, indisprimary, pg_get_indexdef(indexrelid) AS definition
        FROM pg_index WHERE indrelid = of_table
    LOOP
        IF index.indisprimary THEN
            EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %s', of_table, index.name);
            RETURN NEXT format('%s; ALTER TABLE %s ADD PRIMARY KEY USING INDEX %s', index.definition, of_table, index.name);
        ELSE
            EXECUTE format('DROP INDEX %s', index.name);
            RETURN NEXT index.definition;
        END IF;
    END LOOP;
END $$;
