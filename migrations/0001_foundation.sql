-- Amounts are whole minor units. `fullbook migrate` fills this table from ISO 4217.
CREATE TABLE currencies (
    code text COLLATE "C" PRIMARY KEY,
    decimals integer NOT NULL
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;

-- Fails a statement that was written on an assumption that no longer holds.
CREATE FUNCTION assume(holds boolean) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF holds THEN
        RETURN true;
    END IF;
    RAISE EXCEPTION 'the books have changed since they were last read' USING ERRCODE = 'serialization_failure';
END $$;

CREATE TYPE key_role AS ENUM ('operator', 'finance', 'signin');

CREATE TABLE api_keys (
    id uuid PRIMARY KEY,
    name text NOT NULL,
    role key_role NOT NULL,
    sha256 bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL,
    revoked_at timestamptz
);

CREATE TABLE audit_log (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL,
    -- Null for what was done on the command line.
    key_id uuid REFERENCES api_keys,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    reason text
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit_log
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE parties (
    id bigint PRIMARY KEY,
    name text NOT NULL,
    external_id text UNIQUE,
    -- The payment reference, without its check digits.
    reference_number bigint GENERATED ALWAYS AS IDENTITY (START 10000001) UNIQUE,
    suspended boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL
);
CREATE INDEX parties_suspended ON parties (id) WHERE suspended;
CREATE INDEX parties_newest ON parties (created_at, id);

-- Every bid writes wallets, transfers, bids, listings and events, and pays for each of their
-- indexes and foreign keys. So they have few, and reconciliation checks the rest.
CREATE TABLE wallets (
    party_id bigint NOT NULL REFERENCES parties,
    available bigint NOT NULL DEFAULT 0 CONSTRAINT never_overdrawn CHECK (available >= 0),
    held bigint NOT NULL DEFAULT 0 CONSTRAINT never_overreleased CHECK (held >= 0),
    -- The time of its latest transfer. The next is never earlier, whatever a node's clock says.
    moved_at timestamptz NOT NULL DEFAULT 'epoch',
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    PRIMARY KEY (party_id, currency)
) WITH (fillfactor = 50);

-- `available`, `held` and `debt` belong to the transfer's party, and `loan` to its listing.
CREATE TYPE account AS ENUM ('available', 'held', 'debt', 'loan', 'bank', 'fees', 'payouts', 'unmatched');

CREATE TYPE transfer_kind AS ENUM (
    'deposit', 'hold', 'release', 'investment', 'payout', 'origination_fee', 'repayment', 'principal',
    'interest', 'servicing_fee', 'withdrawal', 'withdrawal_paid', 'withdrawal_failed',
    'unmatched', 'own_funds', 'deposit_reversal', 'debt_collected', 'correction'
);

-- Money moves from `debit` to `credit`. A transfer has one party at most: money between two
-- parties passes through the listing's `loan` account.
CREATE TABLE transfers (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    posted_at timestamptz NOT NULL,
    amount bigint NOT NULL CHECK (amount > 0),
    party_id bigint,
    -- The party's wallet after this transfer.
    available_after bigint,
    held_after bigint,
    listing_id bigint,
    -- With `listing_id`, the bid that caused it.
    bid_suffix bigint,
    kind transfer_kind NOT NULL,
    debit account NOT NULL,
    credit account NOT NULL,
    currency text COLLATE "C" NOT NULL,
    -- The deposit, repayment, withdrawal or the like that caused it.
    source_id uuid
);
CREATE INDEX transfers_of_party ON transfers (party_id, posted_at);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON transfers
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE TABLE deposits (
    id uuid PRIMARY KEY,
    party_id bigint NOT NULL REFERENCES parties,
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    amount bigint NOT NULL CHECK (amount > 0),
    reference text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL
);
CREATE INDEX deposits_of_party ON deposits (party_id, created_at);

CREATE TABLE events (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at timestamptz NOT NULL,
    listing_id bigint,
    kind text NOT NULL,
    -- Whose bids or wallets it changed.
    party_ids bigint[] NOT NULL,
    data json NOT NULL
) WITH (toast_tuple_target = 8160);
-- Ids do not compress, so trying is wasted work.
ALTER TABLE events ALTER party_ids SET STORAGE EXTERNAL, ALTER data SET STORAGE EXTERNAL;
-- So that `last_value` is always an id that has been handed out.
SELECT nextval('events_id_seq');

-- Ids commit out of order, so a reader must stay below every id that is still uncommitted. Before
-- a writer takes ids, it takes a shared lock whose key is the last id so far. Nobody waits for
-- these locks: `events_horizon` only looks at them. Other advisory locks must use the two-key form.
CREATE FUNCTION announce_event_writer() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(last_value) FROM events_id_seq;
    RETURN NULL;
END $$;
CREATE TRIGGER announce_writer BEFORE INSERT ON events
    FOR EACH STATEMENT EXECUTE FUNCTION announce_event_writer();

-- No event with an id up to this one can still appear.
CREATE FUNCTION events_horizon() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    handed_out bigint := (SELECT last_value FROM events_id_seq);
BEGIN
    RETURN least(handed_out, (
        SELECT min(classid::bigint << 32 | objid::bigint) FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ShareLock'
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    ));
END $$;
