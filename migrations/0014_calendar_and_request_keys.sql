-- Each `Idempotency-Key` of a resource that does not itself keep the values of its request.
CREATE TABLE idempotency_keys (
    -- A digest of the caller, the path and the key.
    key uuid PRIMARY KEY,
    -- The resource may be edited later, so a repeat is compared with this digest of the request.
    values_digest uuid NOT NULL,
    -- Empty for an order, which makes several bids.
    created_id text NOT NULL
);

-- A node refuses a database with a migration that it does not know. A migration that older nodes
-- can run with says so by adding a row here.
CREATE TABLE compatible_migrations (
    version bigint PRIMARY KEY,
    -- The latest migration that a node must know.
    needs_version bigint NOT NULL
);

-- Every node reads this row, with Postgres's time, once a second.
CREATE TABLE clock (
    is_the_row boolean PRIMARY KEY DEFAULT true CHECK (is_the_row),
    -- Tells nodes to read `time_zones` and `day_starts` again.
    days_changed_at timestamptz NOT NULL DEFAULT 'epoch',
    -- How far business time is ahead of real time. Null unless the database is a sandbox.
    sandbox_ahead_micros bigint,
    -- The target of the latest move, by which a repeat is known.
    sandbox_moved_to timestamptz
);
INSERT INTO clock DEFAULT VALUES;

-- The business time zone, from a day on. While it is empty, days are those of UTC.
CREATE TABLE time_zones (
    first_day date PRIMARY KEY,
    name text NOT NULL
);

-- The bounds of every business day, for SQL and for nodes alike. A day without a row starts
-- 24 hours after the day before it. Only the rows of future days are ever rewritten.
CREATE TABLE day_starts (
    day date PRIMARY KEY,
    starts_at timestamptz NOT NULL
);
CREATE INDEX day_starts_by_time ON day_starts (starts_at, day);
INSERT INTO day_starts VALUES ('0001-01-01', '0001-01-01 00:00Z');

DROP FUNCTION end_of_day(date, text);

CREATE FUNCTION start_of_day(the_day date) RETURNS timestamptz STABLE PARALLEL SAFE RETURN (
    SELECT starts_at + (the_day - day) * interval '24 hours' FROM day_starts WHERE day <= the_day ORDER BY day DESC LIMIT 1
);

CREATE FUNCTION end_of_day(the_day date) RETURNS timestamptz STABLE PARALLEL SAFE
    RETURN start_of_day(the_day + 1);

-- `least` keeps the last hour of a 25-hour day in that day.
CREATE FUNCTION day_of(at timestamptz) RETURNS date STABLE PARALLEL SAFE RETURN (
    SELECT least(day + date_part('day', at - starts_at)::int, (SELECT min(day) - 1 FROM day_starts WHERE day > s.day))
    FROM (SELECT * FROM day_starts WHERE starts_at <= at ORDER BY starts_at DESC, day DESC LIMIT 1) s
);

-- Works out where `from_day` and each later day end, for the next hundred years. This is the only
-- use of time zone rules that the books depend on. A closed day keeps the end that it was closed with.
CREATE FUNCTION compute_day_starts(from_day date) RETURNS void LANGUAGE sql AS $$
    UPDATE clock SET days_changed_at = clock_timestamp();
    DELETE FROM day_starts WHERE day > from_day;
    WITH zones AS (
        SELECT name, greatest(first_day, from_day) AS first_day,
            lead(first_day, 1, greatest(from_day, current_date) + 36525) OVER (ORDER BY first_day) AS next_first_day
        FROM time_zones
    ), ends AS (
        -- A day never ends before it starts, even if the zone jumps by 24 hours or more.
        SELECT first_day + n AS day, greatest((SELECT start_of_day(from_day)), max(
            coalesce(closed.ends_at, (first_day + n + 1)::timestamp AT TIME ZONE name)
        ) OVER (ORDER BY first_day + n)) AS ends_at
        FROM zones CROSS JOIN generate_series(0, next_first_day - first_day - 1) n
        LEFT JOIN closed_days closed ON closed.day = first_day + n
    ), days AS (
        SELECT *, lag(ends_at, 1, (SELECT start_of_day(from_day))) OVER (ORDER BY day) AS starts_at FROM ends
    )
    INSERT INTO day_starts SELECT day + 1, ends_at FROM days WHERE ends_at - starts_at <> interval '24 hours';
$$;

-- Does nothing if the books have a time zone already.
CREATE FUNCTION set_first_time_zone(zone text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO time_zones VALUES ('2000-01-01', zone) ON CONFLICT DO NOTHING;
    IF FOUND AND (zone <> 'UTC' OR EXISTS (SELECT FROM closed_days)) THEN
        PERFORM compute_day_starts('2000-01-01');
    END IF;
END $$;

-- Existing books take the zone that their workers kept the daily totals in.
SELECT set_first_time_zone(time_zone) FROM totals_mark WHERE last_transfer_id > 0;

-- A day that was closed in another zone keeps its end, so its totals must be added up again.
DO $$
BEGIN
    IF EXISTS (SELECT FROM closed_days, totals_mark WHERE ends_at <> (day + 1)::timestamp AT TIME ZONE time_zone) THEN
        DELETE FROM daily_totals;
        UPDATE totals_mark SET last_transfer_id = 0;
    END IF;
END $$;
ALTER TABLE totals_mark DROP time_zone;

-- Closing a day also closes the days before it.
CREATE VIEW finance.closed_days AS
SELECT day, start_of_day(day) AS starts_at, end_of_day(day) AS ends_at,
    (SELECT min(closed_at) FROM closed_days c WHERE c.day >= d.day) AS closed_at
FROM (SELECT least(min(day), (SELECT min(day) FROM daily_totals)) AS first_day, max(day) AS last_day FROM closed_days) span,
    generate_series(0, last_day - first_day) n, LATERAL (SELECT first_day + n AS day) d;

-- The totals of each kind of account at the end of a day.
CREATE FUNCTION account_totals(the_day date) RETURNS TABLE (currency text, account account, debits numeric, credits numeric)
LANGUAGE sql STABLE AS $$
    SELECT currency, side.account, sum(side.debits), sum(side.credits)
    FROM (
        SELECT currency, debit, credit, amount FROM daily_totals WHERE day <= the_day
        UNION ALL
        SELECT currency, debit, credit, sum(amount) FROM transfers_after_mark
        WHERE posted_at < (SELECT end_of_day(the_day)) GROUP BY 1, 2, 3
    ) t, LATERAL (VALUES (debit, amount, 0), (credit, 0, amount)) AS side (account, debits, credits)
    GROUP BY 1, 2
$$;
