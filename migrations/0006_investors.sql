-- For browsing. A settlement changes none of these columns, unless it fills its listing.
CREATE INDEX listings_by_age ON listings (created_at, id);
CREATE INDEX listings_by_rate ON listings (annual_rate, id);
CREATE INDEX listings_by_closing ON listings (coalesce(closes_at, 'infinity'), id);
CREATE INDEX listings_by_status ON listings (status, created_at, id);
CREATE INDEX listings_of_borrower ON listings (borrower_id, created_at, id);

-- Whether the auto-invest rules have had their turn on it.
ALTER TABLE listings ADD autoinvested boolean NOT NULL DEFAULT false;
CREATE INDEX listings_to_autoinvest ON listings (opens_at, id)
    WHERE NOT autoinvested AND status IN ('open', 'funded');

CREATE TABLE autoinvest_rules (
    id uuid PRIMARY KEY,
    investor_id bigint NOT NULL REFERENCES parties,
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    amount_per_listing bigint NOT NULL CHECK (amount_per_listing > 0),
    min_rate numeric,
    max_rate numeric,
    min_term_months integer,
    max_term_months integer,
    -- Empty for any grade, or none.
    grades text[] COLLATE "C" NOT NULL,
    min_remaining bigint,
    max_remaining bigint,
    max_total bigint,
    cash_reserve bigint NOT NULL,
    -- Its bids on listings that have been paid out, once their orders are gone.
    lent bigint NOT NULL DEFAULT 0,
    -- It bids on listings that open from then on. Null while it is paused.
    active_since timestamptz,
    created_at timestamptz NOT NULL
);
CREATE INDEX autoinvest_rules_of_investor ON autoinvest_rules (investor_id, created_at, id);

-- A bid that a rule is to make, or has made. It is kept until its listing is paid out or ends.
-- Thousands are written at once, so they have no foreign keys.
CREATE TABLE autoinvest_orders (
    listing_id bigint NOT NULL,
    investor_id bigint NOT NULL,
    bid_suffix bigint NOT NULL,
    amount bigint NOT NULL,
    turn bigint GENERATED ALWAYS AS IDENTITY,
    rule_id uuid NOT NULL,
    -- Whether its bid has settled or been refused.
    done boolean NOT NULL DEFAULT false,
    PRIMARY KEY (listing_id, investor_id)
);
CREATE INDEX autoinvest_orders_to_place ON autoinvest_orders (turn) WHERE NOT done;
CREATE INDEX autoinvest_orders_of_rule ON autoinvest_orders (rule_id);

-- The turn at which an investor was last served. More rules, or new ones, win no earlier place.
CREATE TABLE autoinvest_turns (
    investor_id bigint NOT NULL,
    currency text COLLATE "C" NOT NULL,
    turn bigint NOT NULL,
    PRIMARY KEY (investor_id, currency)
) WITH (fillfactor = 50);

-- The orders whose bids hold money or have been lent.
CREATE VIEW autoinvest_live_bids AS
SELECT o.rule_id, o.listing_id, b.amount FROM autoinvest_orders o, LATERAL (
    -- `OFFSET 0` keeps this a lookup by key, however many other bids the listing has.
    SELECT amount, status FROM bids WHERE listing_id = o.listing_id AND suffix = o.bid_suffix OFFSET 0
) b WHERE b.status IN ('accepted', 'invested');

-- What `max_total` caps. A bid that is cancelled or released stops counting.
CREATE FUNCTION autoinvest_total(rule autoinvest_rules) RETURNS bigint STABLE
    RETURN (rule).lent + (SELECT coalesce(sum(amount), 0) FROM autoinvest_live_bids WHERE rule_id = (rule).id);

-- A wallet's `available` and `held` together, just before a moment.
CREATE FUNCTION balance_before(wallet wallets, moment timestamptz) RETURNS bigint STABLE
    RETURN CASE WHEN (wallet).moved_at < moment THEN (wallet).available + (wallet).held ELSE coalesce((
        SELECT available_after + held_after FROM transfers
        WHERE party_id = (wallet).party_id AND currency = (wallet).currency AND posted_at < moment
        ORDER BY posted_at DESC, id DESC LIMIT 1
    ), 0) END;
