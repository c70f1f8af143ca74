CREATE TYPE listing_status AS ENUM (
    'draft', 'in_review', 'scheduled', 'open', 'funded', 'repaying', 'repaid',
    'declined', 'cancelled', 'expired', 'written_off'
);
CREATE TYPE repayment AS ENUM ('annuity', 'equal_principal', 'interest_only', 'bullet');
CREATE TYPE rounding AS ENUM ('nearest', 'up');

-- Do not index `raised`: every settlement changes it, and would then write to each index.
CREATE TABLE listings (
    id bigint PRIMARY KEY,
    borrower_id bigint NOT NULL REFERENCES parties,
    amount bigint NOT NULL,
    raised bigint NOT NULL DEFAULT 0,
    min_bid bigint NOT NULL,
    bid_step bigint NOT NULL,
    min_funding bigint NOT NULL,
    max_per_investor bigint,
    created_at timestamptz NOT NULL,
    approved_at timestamptz,
    -- Both are set by the time of approval.
    opens_at timestamptz,
    closes_at timestamptz,
    -- From then on no bid is accepted: `closes_at` has passed, or it was cancelled or paid out.
    closed_at timestamptz,
    status listing_status NOT NULL DEFAULT 'draft',
    term_months integer NOT NULL,
    repayment repayment NOT NULL,
    rounding rounding NOT NULL,
    reflection_seconds integer NOT NULL DEFAULT 345600,
    one_bid_per_investor boolean NOT NULL,
    requires_ticket boolean NOT NULL DEFAULT false,
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    annual_rate numeric NOT NULL,
    origination_fee numeric NOT NULL DEFAULT 0,
    servicing_fee numeric NOT NULL DEFAULT 0,
    -- The percentage of `amount` that auto-invest leaves for manual bids.
    manual_share numeric NOT NULL DEFAULT 0,
    title text NOT NULL,
    CONSTRAINT never_overfunded CHECK (raised BETWEEN 0 AND amount)
) WITH (fillfactor = 50);
CREATE INDEX listings_to_open ON listings (opens_at) WHERE status = 'scheduled';

CREATE TYPE bid_status AS ENUM ('pending', 'accepted', 'rejected', 'cancelled', 'released', 'invested');

-- A bid's id is its `listing_id` and its `suffix`. A pending bid has no row yet.
CREATE TABLE bids (
    listing_id bigint NOT NULL,
    suffix bigint NOT NULL,
    investor_id bigint NOT NULL,
    requested bigint NOT NULL,
    amount bigint NOT NULL,
    created_at timestamptz NOT NULL,
    cancellable_until timestamptz,
    status bid_status NOT NULL,
    currency text COLLATE "C" NOT NULL,
    allow_partial boolean NOT NULL,
    reason text,
    -- Null in rows that were loaded in bulk.
    checksum integer,
    PRIMARY KEY (listing_id, suffix)
);
CREATE INDEX bids_of_investor ON bids (investor_id, created_at);

-- Of all in a bid that never changes, so that reconciliation finds an edit that moves no money.
CREATE FUNCTION bid_checksum(
    listing_id bigint, suffix bigint, investor_id bigint, requested bigint, amount bigint, created_at timestamptz,
    cancellable_until timestamptz, currency text, allow_partial boolean, reason text
) RETURNS integer IMMUTABLE PARALLEL SAFE RETURN hash_record(
    (listing_id, suffix, investor_id, requested, amount, created_at, cancellable_until, currency, allow_partial, reason)
);

-- The listings that may have a gate in Redis. Without a row here, no bid can be in flight.
CREATE TABLE gates (
    listing_id bigint PRIMARY KEY
);

-- Cancelled bids whose capacity may not be on sale again yet.
CREATE TABLE restock_orders (
    listing_id bigint NOT NULL,
    suffix bigint NOT NULL,
    PRIMARY KEY (listing_id, suffix)
);

-- Messages that the settler could not read or could not write.
CREATE TABLE parked_messages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    lane integer NOT NULL,
    body bytea NOT NULL,
    sha256 bytea NOT NULL UNIQUE,
    cause text NOT NULL,
    parked_at timestamptz NOT NULL
);
