-- The secondary market: investors offer and buy positions, and staff transfer them.
ALTER TYPE transfer_kind ADD VALUE 'purchase';
ALTER TYPE transfer_kind ADD VALUE 'sale';
ALTER TYPE transfer_kind ADD VALUE 'seller_fee';

ALTER TABLE pauses DROP CONSTRAINT pauses_activity_check,
    ADD CONSTRAINT pauses_activity_check CHECK (activity IN ('bids', 'payouts', 'trades'));

-- The last three are percentages.
ALTER TABLE listings ADD tradable boolean NOT NULL DEFAULT false, ADD seller_fee numeric NOT NULL DEFAULT 0,
    ADD min_premium numeric NOT NULL DEFAULT -100, ADD max_premium numeric NOT NULL DEFAULT 1000;

ALTER TABLE loans
    -- The value date of its latest trade, and the number of the entry that this trade follows.
    ADD traded_on date, ADD traded_after_entry integer,
    -- The sum over its `traded_positions`. Null until a repayment from before a trade is reversed.
    ADD interest_reserved bigint,
    -- The day of its open offers' yields. Null if it has no open offers.
    ADD offers_priced_on date;
CREATE INDEX loans_with_offers ON loans (offers_priced_on, listing_id) WHERE offers_priced_on IS NOT NULL;

-- What trades have changed about a row of `investments`, whose `principal` is what was lent and bought,
-- less what was sold. It is a table of its own, so that loans without trades never read or write it.
CREATE TABLE traded_positions (
    listing_id bigint NOT NULL,
    investor_id bigint NOT NULL,
    principal_bought bigint NOT NULL,
    principal_sold bigint NOT NULL,
    -- Added to what the investor has received, they give the running totals on which shares are rounded.
    principal_offset bigint NOT NULL,
    interest_offset bigint NOT NULL,
    fee_offset bigint NOT NULL,
    -- Unpaid interest, before the fee, that is this investor's whoever holds the principal.
    interest_reserved bigint NOT NULL CHECK (interest_reserved >= 0),
    PRIMARY KEY (listing_id, investor_id)
) WITH (fillfactor = 70);

CREATE TYPE offer_status AS ENUM ('open', 'sold', 'cancelled', 'ended');
CREATE TYPE offer_end_reason AS ENUM (
    'standing_changed', 'rescheduled', 'reversed', 'written_off', 'repaid', 'not_tradable', 'position_transferred'
);

CREATE TABLE offers (
    id uuid PRIMARY KEY,
    listing_id bigint NOT NULL REFERENCES loans,
    seller_id bigint NOT NULL REFERENCES parties,
    created_at timestamptz NOT NULL,
    closed_at timestamptz,
    offered_principal bigint NOT NULL,
    -- What purchases and repayments have left of it.
    principal bigint NOT NULL,
    principal_sold bigint NOT NULL DEFAULT 0,
    -- The sum of its purchases' prices, before the seller's fee.
    proceeds bigint NOT NULL DEFAULT 0,
    status offer_status NOT NULL DEFAULT 'open',
    end_reason offer_end_reason,
    -- Percentages. The fee is the loan's when the offer was made.
    premium numeric NOT NULL CHECK (premium > -100),
    seller_fee numeric NOT NULL,
    -- The rest is copied from the loan or worked out from it, so that each sort order has an index.
    currency text COLLATE "C" NOT NULL,
    standing loan_standing NOT NULL,
    matures_on date NOT NULL,
    annual_rate numeric NOT NULL,
    grade text COLLATE "C",
    yield_to_maturity numeric,
    CONSTRAINT never_oversold CHECK (principal >= 0 AND principal + principal_sold <= offered_principal),
    CONSTRAINT says_why_it_ended CHECK ((status = 'ended') = (end_reason IS NOT NULL))
) WITH (fillfactor = 85);
CREATE INDEX offers_of_loan ON offers (listing_id, status, seller_id);
CREATE INDEX offers_of_seller ON offers (seller_id, created_at, id);
CREATE INDEX open_offers_by_time ON offers (created_at, id) WHERE status = 'open';
CREATE INDEX open_offers_by_rate ON offers (annual_rate, id) WHERE status = 'open';
CREATE INDEX open_offers_by_term ON offers (matures_on, id) WHERE status = 'open';
CREATE INDEX open_offers_by_grade ON offers (coalesce(grade, '~'), id) WHERE status = 'open';
CREATE INDEX open_offers_by_standing ON offers (standing, id) WHERE status = 'open';
CREATE INDEX open_offers_by_premium ON offers (premium, id) WHERE status = 'open';
CREATE INDEX open_offers_by_yield ON offers (coalesce(yield_to_maturity, -1000), id) WHERE status = 'open';
-- Postgres ignores the statistics of a partial index. It would take any grade or yield for rare, and sort.
CREATE STATISTICS offer_grades ON (coalesce(grade, '~')) FROM offers;
CREATE STATISTICS offer_yields ON (coalesce(yield_to_maturity, -1000)) FROM offers;

-- A bid never sets `grade`, so it never runs this.
CREATE FUNCTION copy_grade_to_offers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE offers SET grade = NEW.grade WHERE listing_id = NEW.id AND status = 'open';
    RETURN NULL;
END $$;
CREATE TRIGGER copy_grade_to_offers AFTER UPDATE OF grade ON listings FOR EACH ROW EXECUTE FUNCTION copy_grade_to_offers();

-- The entries of the loans' journals that move a position. They change nothing that a borrower owes,
-- so they are apart from `loan_entries`, and a loan with a million trades replays as fast as one with none.
CREATE TABLE trades (
    id uuid PRIMARY KEY,
    -- Taken under the loan's lock, so it orders a loan's trades.
    number bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    listing_id bigint NOT NULL,
    seller_id bigint NOT NULL,
    buyer_id bigint NOT NULL,
    created_at timestamptz NOT NULL,
    -- The time of its transfers.
    posted_at timestamptz NOT NULL,
    value_date date NOT NULL,
    -- The `number` of the entry in `loan_entries` that it follows.
    after_entry integer NOT NULL,
    principal bigint NOT NULL CHECK (principal > 0),
    -- Null if staff transferred it without one. It includes `accrued_interest` and `seller_fee`.
    price bigint CHECK (price > 0),
    accrued_interest bigint NOT NULL,
    seller_fee bigint NOT NULL,
    -- Both null for a transfer by staff.
    max_price bigint,
    offer_id uuid,
    after_write_off boolean NOT NULL,
    currency text COLLATE "C" NOT NULL,
    CONSTRAINT two_parties CHECK (seller_id <> buyer_id),
    CONSTRAINT never_above_max_price CHECK (price <= max_price)
);
CREATE INDEX trades_of_loan ON trades (listing_id, number);
CREATE INDEX trades_of_seller ON trades (seller_id, number);
CREATE INDEX trades_of_buyer ON trades (buyer_id, number);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON trades
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Each trade as its seller and as its buyer count it. Principal is worth its face value, or nothing
-- once it is written off. A transfer without a price counts at that worth, and is no gain or loss.
CREATE VIEW trade_sides AS
WITH valued AS NOT MATERIALIZED (SELECT *, CASE WHEN after_write_off THEN 0 ELSE principal END AS worth FROM trades)
SELECT seller_id AS investor_id, listing_id, currency, value_date, posted_at, after_write_off, -principal AS principal,
    coalesce(price - seller_fee, worth) AS cash_flow, coalesce(price - accrued_interest - worth, 0) AS gain,
    seller_fee, 0::bigint AS interest_bought, accrued_interest AS interest_sold
FROM valued
UNION ALL
SELECT buyer_id, listing_id, currency, value_date, posted_at, after_write_off, principal,
    -coalesce(price, worth), coalesce(worth + accrued_interest - price, 0), 0::bigint, accrued_interest, 0::bigint
FROM valued;

-- The second flow takes the traded principal out of what `investments` shows as lent at the payout.
CREATE VIEW trade_cash_flows AS
SELECT investor_id, s.currency, day, amount FROM trade_sides s JOIN loans USING (listing_id),
    LATERAL (VALUES (value_date, cash_flow), (paid_out_on, s.principal)) AS v (day, amount);

CREATE OR REPLACE FUNCTION counted_cash_flows(investor bigint) RETURNS TABLE (currency text, day date, amount bigint)
LANGUAGE sql STABLE AS $$
    SELECT currency, day, sum(amount)::bigint FROM (
        SELECT currency, day, amount
        FROM investments i JOIN loans USING (listing_id), LATERAL (
            SELECT paid_out_on, -i.principal
            UNION ALL
            SELECT value_date, coalesce(s.principal[place] + s.interest[place], 0) FROM repayments r, LATERAL (
                SELECT *, array_position(investor_ids, investor) AS place FROM repayment_shares WHERE repayment_id = id OFFSET 0
            ) s
            WHERE r.listing_id = i.listing_id AND reversed_at IS NULL
        ) AS flows (day, amount)
        WHERE investor_id = investor
        UNION ALL
        SELECT currency, day, amount FROM trade_cash_flows WHERE investor_id = investor
    ) flows GROUP BY 1, 2
$$;

-- What trades add to a tax year.
CREATE VIEW trade_tax_entries AS
SELECT investor_id, year_of(posted_at) AS year, currency, 0::bigint AS losses, greatest(gain, 0) AS trading_gains,
    greatest(-gain, 0) AS trading_losses, seller_fee, interest_bought, interest_sold
FROM trade_sides
UNION ALL
-- A write-off stays the loss of whoever held the principal then, though `investments` no longer says so.
SELECT investor_id, year_of(written_off_at), s.currency, -s.principal, 0::bigint, 0::bigint, 0::bigint, 0::bigint, 0::bigint
FROM trade_sides s JOIN loans_written_off_here USING (listing_id) WHERE after_write_off;

ALTER TABLE kept_tax_years ADD trading_gains bigint NOT NULL DEFAULT 0, ADD trading_losses bigint NOT NULL DEFAULT 0,
    ADD seller_fees bigint NOT NULL DEFAULT 0, ADD accrued_interest_bought bigint NOT NULL DEFAULT 0,
    ADD accrued_interest_sold bigint NOT NULL DEFAULT 0;

CREATE OR REPLACE VIEW tax_years AS
SELECT investor_id, year, currency, coalesce(sum(gross), 0)::bigint AS gross_interest,
    coalesce(sum(fee), 0)::bigint AS servicing_fees, coalesce(sum(tax), 0)::bigint AS tax_withheld,
    sum(loss)::bigint AS losses, sum(recovery)::bigint AS recoveries, sum(gains)::bigint AS trading_gains,
    sum(trading_losses)::bigint AS trading_losses, sum(seller_fee)::bigint AS seller_fees,
    sum(bought)::bigint AS accrued_interest_bought, sum(sold)::bigint AS accrued_interest_sold
FROM (
    SELECT investor_id, year, currency, sum(income * (interest + fee)), sum(income * fee), sum(income * tax),
        sum(loss * principal), sum(recovery * principal), 0, 0, 0, 0, 0
    FROM (
        SELECT year, currency, income, loss, recovery, unnest(investor_ids) AS investor_id, unnest(principal) AS principal,
            unnest(interest) AS interest, unnest(servicing_fee) AS fee, unnest(tax) AS tax
        FROM tax_entries
    ) shared GROUP BY 1, 2, 3
    UNION ALL
    SELECT investor_id, year, currency, 0, 0, 0, losses, 0, trading_gains, trading_losses, seller_fee, interest_bought, interest_sold
    FROM trade_tax_entries
) AS parts (investor_id, year, currency, gross, fee, tax, loss, recovery, gains, trading_losses, seller_fee, bought, sold)
GROUP BY 1, 2, 3;

CREATE OR REPLACE FUNCTION counted_tax_years(investor bigint, only_year integer) RETURNS SETOF tax_years LANGUAGE sql STABLE AS $$
    SELECT investor, year, currency, coalesce(sum(interest + fee), 0)::bigint, coalesce(sum(fee), 0)::bigint,
        coalesce(sum(tax), 0)::bigint, coalesce(sum(loss), 0)::bigint, coalesce(sum(recovery), 0)::bigint,
        sum(gains)::bigint, sum(trading_losses)::bigint, sum(seller_fee)::bigint, sum(bought)::bigint, sum(sold)::bigint
    FROM (
        SELECT own.*, 0, 0, 0, 0, 0 FROM investments i, LATERAL (
            SELECT year, currency, income * interest[place], income * servicing_fee[place], income * tax[place],
                loss * principal[place], recovery * principal[place]
            FROM (
                SELECT *, array_position(investor_ids, investor) AS place FROM tax_entries
                WHERE listing_id = i.listing_id AND (only_year IS NULL OR year = only_year) OFFSET 0
            ) entries OFFSET 0
        ) own
        WHERE investor_id = investor
        UNION ALL
        SELECT year, currency, 0, 0, 0, losses, 0, trading_gains, trading_losses, seller_fee, interest_bought, interest_sold
        FROM trade_tax_entries WHERE investor_id = investor AND (only_year IS NULL OR year = only_year)
    ) AS parts (year, currency, interest, fee, tax, loss, recovery, gains, trading_losses, seller_fee, bought, sold)
    GROUP BY year, currency
$$;

-- As before, but the rule's share is of all that the investor has lent and bought, so a sale makes room under the cap.
CREATE OR REPLACE FUNCTION autoinvest_outstanding(r autoinvest_rules) RETURNS bigint STABLE
    RETURN (
        SELECT coalesce(sum(coalesce((
            SELECT CASE
                WHEN principal_received = principal THEN 0
                WHEN (SELECT written_off_at FROM loans WHERE listing_id = bid.listing_id) IS NOT NULL THEN 0
                ELSE div(bid.amount::numeric * (principal - principal_received) + acquired - 1, acquired)
            END
            FROM investments LEFT JOIN traded_positions USING (listing_id, investor_id),
                LATERAL (SELECT principal + coalesce(principal_sold, 0)) AS v (acquired)
            WHERE listing_id = bid.listing_id AND investor_id = (r).investor_id
        ), bid.amount)), 0)
        FROM (
            SELECT listing_id, amount FROM autoinvest_live_bids WHERE rule_id = (r).id
            UNION ALL SELECT listing_id, amount FROM autoinvest_loans WHERE rule_id = (r).id
        ) bid
    );

CREATE OR REPLACE FUNCTION finance.source_id(kind text, id uuid) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN CASE
        WHEN kind IN ('deposit', 'deposit_reversal') THEN 'dep'
        WHEN starts_with(kind, 'withdrawal') THEN 'wdr'
        WHEN kind IN ('unmatched', 'own_funds', 'tax_payment') THEN 'stl'
        WHEN kind = 'correction' THEN 'cor'
        WHEN kind IN ('purchase', 'sale', 'seller_fee') THEN 'trd'
        ELSE 'rep'
    END || '_' || encode(uuid_send(id), 'hex');

CREATE OR REPLACE VIEW finance.tax_summaries AS
SELECT 'pty_' || finance.hex(investor_id) AS party_id, external_id, name, year, make_date(year, 12, 31) AS last_day, currency,
    finance.major(gross_interest, decimals) AS gross_interest, finance.major(servicing_fees, decimals) AS servicing_fees,
    finance.major(tax_withheld, decimals) AS tax_withheld, finance.major(losses, decimals) AS losses,
    finance.major(recoveries, decimals) AS recoveries, finance.major(trading_gains, decimals) AS trading_gains,
    finance.major(trading_losses, decimals) AS trading_losses, finance.major(seller_fees, decimals) AS seller_fees,
    finance.major(accrued_interest_bought, decimals) AS accrued_interest_bought,
    finance.major(accrued_interest_sold, decimals) AS accrued_interest_sold
FROM tax_years JOIN parties ON id = investor_id JOIN currencies ON code = currency
WHERE (gross_interest, servicing_fees, tax_withheld, losses, recoveries, trading_gains, trading_losses, seller_fees,
    accrued_interest_bought, accrued_interest_sold) <> (0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

CREATE OR REPLACE VIEW finance.investments AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(investor_id) AS investor_id, currency,
    finance.major(i.principal, decimals) AS principal, finance.major(principal_received, decimals) AS principal_received,
    finance.major(interest_received, decimals) AS interest_received, paid_out_on,
    finance.major(interest_received + servicing_fees, decimals) AS gross_interest,
    finance.major(servicing_fees, decimals) AS servicing_fees, finance.major(tax_withheld, decimals) AS tax_withheld,
    finance.major(coalesce(principal_bought, 0), decimals) AS principal_bought,
    finance.major(coalesce(principal_sold, 0), decimals) AS principal_sold,
    finance.major(coalesce(t.interest_reserved, 0), decimals) AS interest_reserved
FROM investments i LEFT JOIN traded_positions t USING (listing_id, investor_id) JOIN loans USING (listing_id)
JOIN currencies ON code = currency;

CREATE OR REPLACE VIEW finance.loan_entries AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, number, kind::text, created_at, value_date,
    finance.long_id('rep', repayment_id) AS repayment_id, currency, finance.major(amount, decimals) AS amount, reduce::text,
    term_months, first_due_on, e.annual_rate, reason, NULL AS trade_id
FROM loan_entries e JOIN loans USING (listing_id) JOIN currencies ON code = currency
UNION ALL
SELECT 'lst_' || finance.hex(listing_id), NULL, 'trade', created_at, value_date, NULL, currency, finance.major(principal, decimals),
    NULL, NULL, NULL, NULL, NULL, finance.long_id('trd', id)
FROM trades JOIN currencies ON code = currency;

CREATE VIEW finance.trades AS
SELECT finance.long_id('trd', id) AS id, 'lst_' || finance.hex(listing_id) AS listing_id, finance.long_id('ofr', offer_id) AS offer_id,
    'pty_' || finance.hex(seller_id) AS seller_id, 'pty_' || finance.hex(buyer_id) AS buyer_id, posted_at, value_date, after_entry,
    currency, finance.major(principal, decimals) AS principal, finance.major(price, decimals) AS price,
    finance.major(accrued_interest, decimals) AS accrued_interest, finance.major(seller_fee, decimals) AS seller_fee, after_write_off
FROM trades JOIN currencies ON code = currency;

CREATE VIEW finance.offers AS
SELECT finance.long_id('ofr', id) AS id, 'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(seller_id) AS seller_id,
    created_at, status::text, end_reason::text, closed_at, currency, finance.major(offered_principal, decimals) AS offered_principal,
    finance.major(principal_sold, decimals) AS principal_sold, finance.major(principal, decimals) AS principal, premium, seller_fee
FROM offers JOIN currencies ON code = currency;
