-- A loan becomes its terms and an append-only journal. The columns of `loans`, `instalments`,
-- `repayments` and `investments` that follow from those are kept for speed.
CREATE TYPE collection AS ENUM ('automatic', 'manual');
CREATE TYPE loan_standing AS ENUM ('current', 'late', 'defaulted');
CREATE TYPE loan_entry_kind AS ENUM ('payout', 'repayment', 'reversal', 'reschedule', 'write_off');
CREATE TYPE reduce AS ENUM ('next', 'term', 'payment');
CREATE TYPE paid_by AS ENUM ('borrower', 'finance', 'collection');
ALTER TYPE transfer_kind ADD VALUE 'late_fee';
ALTER TYPE transfer_kind ADD VALUE 'repayment_reversal';

-- Listings that are approved already keep what their borrowers agreed to. Approval sets all four.
ALTER TABLE listings ADD collection collection NOT NULL DEFAULT 'manual', ADD late_rate numeric NOT NULL DEFAULT 0,
    ADD late_fee bigint NOT NULL DEFAULT 0, ADD grace_days integer NOT NULL DEFAULT 0;
ALTER TABLE listings ALTER collection SET DEFAULT 'automatic';
UPDATE listings SET collection = 'automatic' WHERE approved_at IS NULL;

-- The day on which the bank booked it, if a statement credited it.
ALTER TABLE deposits ADD booked_on date;

ALTER TABLE loans
    -- As on its listing. It is here too, so that the collector's index holds no manual loans.
    ADD collection collection NOT NULL DEFAULT 'manual',
    ADD grade_at_payout text COLLATE "C",
    ADD investors integer NOT NULL DEFAULT 0,
    -- Paid out by release 0.1.0: its interest is that of its schedule until its next payment.
    ADD fixed_interest boolean NOT NULL DEFAULT true,
    -- The listing's, or that of the latest reschedule.
    ADD annual_rate numeric,
    ADD late_fees_paid bigint NOT NULL DEFAULT 0,
    ADD rescheduled_on date,
    -- The date of each element of `expected` and `expected_interest`.
    ADD expected_on date[] NOT NULL DEFAULT '{}',
    -- Its events have been recorded up to this day, and the next three are as of then. Null until
    -- a worker has first looked at a loan of release 0.1.0.
    ADD reviewed_on date,
    ADD standing loan_standing NOT NULL DEFAULT 'current',
    ADD defaulted_on date,
    ADD written_off_arrears bigint,
    -- The next day on which something happens to it by itself.
    ADD next_review_on date;
UPDATE loans l SET grade_at_payout = t.grade, annual_rate = t.annual_rate, next_review_on = paid_out_on,
    standing = CASE WHEN written_off_at IS NULL THEN 'current' ELSE 'defaulted' END::loan_standing,
    investors = (SELECT count(*) FROM investments WHERE listing_id = l.listing_id),
    expected_on = ARRAY(SELECT due_on FROM instalments WHERE listing_id = l.listing_id AND due_on >= next_due_on ORDER BY number)
FROM listings t WHERE t.id = l.listing_id;
ALTER TABLE loans ALTER annual_rate SET NOT NULL, ALTER fixed_interest SET DEFAULT false, ALTER collection DROP DEFAULT;
CREATE INDEX loans_to_collect ON loans (next_due_on, listing_id) WHERE next_due_on IS NOT NULL AND collection = 'automatic';
CREATE INDEX loans_to_review ON loans (next_review_on, listing_id) WHERE next_review_on IS NOT NULL;
CREATE INDEX loans_of_borrower ON loans (borrower_id, currency, next_due_on);

-- Whether a reschedule moved what was unpaid of it into a new plan.
ALTER TABLE instalments ADD rescheduled boolean NOT NULL DEFAULT false;

-- With `interest_received`, the investor's gross interest.
ALTER TABLE investments ADD servicing_fees bigint NOT NULL DEFAULT 0;

-- `interest` includes late interest.
ALTER TABLE repayments ADD late_fees bigint NOT NULL DEFAULT 0, ADD paid_by paid_by NOT NULL DEFAULT 'borrower',
    ADD value_date date, ADD reversed_at timestamptz,
    DROP CONSTRAINT repayments_check, ADD CONSTRAINT adds_up CHECK (amount = principal + interest + late_fees);

CREATE TABLE loan_entries (
    listing_id bigint NOT NULL REFERENCES loans,
    -- From 1, which is the payout.
    number integer NOT NULL,
    kind loan_entry_kind NOT NULL,
    -- The day from which it counts.
    value_date date NOT NULL,
    created_at timestamptz NOT NULL,
    -- The repayment that it makes or reverses.
    repayment_id uuid,
    amount bigint CHECK (amount > 0),
    -- Null for a repayment of release 0.1.0, which filled instalments in order, due or not.
    reduce reduce,
    -- A reschedule's new plan.
    term_months integer CHECK (term_months BETWEEN 1 AND 480),
    first_due_on date CHECK (first_due_on > value_date),
    annual_rate numeric,
    reason text,
    PRIMARY KEY (listing_id, number),
    CONSTRAINT has_its_columns CHECK (
        (repayment_id IS NOT NULL) = (kind IN ('repayment', 'reversal'))
        AND (amount IS NOT NULL) = (kind = 'repayment') AND (term_months IS NOT NULL) = (kind = 'reschedule')
    )
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON loan_entries
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- Each investor's part of a repayment, as one element of each array. A row for each investor would
-- be a million rows when 5,000 loans of 200 investors fall due.
CREATE TABLE repayment_shares (
    repayment_id uuid PRIMARY KEY REFERENCES repayments,
    investor_ids bigint[] NOT NULL,
    principal bigint[] NOT NULL,
    -- After the servicing fee.
    interest bigint[] NOT NULL,
    servicing_fee bigint[] NOT NULL
);
-- Ids do not compress, so trying is wasted work.
ALTER TABLE repayment_shares ALTER investor_ids SET STORAGE EXTERNAL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON repayment_shares
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- The journals of release 0.1.0. It kept the time of a payment but not its day in the business time
-- zone. A payment that completed an instalment left its day there. Any other gets the day of its
-- time, kept between those of its neighbours; no figure depends on it.
CREATE TEMPORARY TABLE released_payments ON COMMIT DROP AS
WITH ordered AS (
    -- Transfers were numbered under the loan's lock, so they are in order whatever a node's clock said.
    SELECT r.*, row_number() OVER by_transfer AS place, sum(r.amount) OVER by_transfer AS paid_so_far
    FROM repayments r LEFT JOIN transfers t ON t.source_id = r.id AND t.kind = 'repayment'
    WINDOW by_transfer AS (PARTITION BY r.listing_id ORDER BY t.id, r.created_at, r.id)
),
completed AS (
    SELECT listing_id, paid_on, sum(principal_paid + interest_paid) OVER (PARTITION BY listing_id ORDER BY number) AS paid_so_far
    FROM instalments
),
known AS (
    SELECT o.id, max(c.paid_on) AS day FROM ordered o JOIN completed c
        ON c.listing_id = o.listing_id AND c.paid_so_far > o.paid_so_far - o.amount AND c.paid_so_far <= o.paid_so_far
    GROUP BY o.id
)
SELECT o.*, coalesce(day, least(
        greatest(created_at::date, paid_out_on, max(day) OVER (PARTITION BY listing_id ORDER BY place)),
        min(day) OVER (PARTITION BY listing_id ORDER BY place DESC)
    )) AS day
FROM ordered o LEFT JOIN known USING (id) JOIN loans USING (listing_id);

-- A write-off's day is the one, next to its time, on which interest stops where it did.
CREATE TEMPORARY TABLE released_write_offs ON COMMIT DROP AS
WITH periods AS (
    SELECT listing_id, i.interest, interest_waived, due_on,
        coalesce(lag(due_on) OVER (PARTITION BY listing_id ORDER BY number), paid_out_on) AS start
    FROM instalments i JOIN loans USING (listing_id) WHERE written_off_at IS NOT NULL
),
paid_before AS (
    SELECT listing_id, count(*) AS payments, sum(interest) AS interest FROM repayments WHERE kind <> 'recovery' GROUP BY 1
)
SELECT DISTINCT ON (listing_id) listing_id, written_off_at::date + shift AS day, coalesce(payments, 0) AS payments
FROM loans l JOIN periods p USING (listing_id) LEFT JOIN paid_before b USING (listing_id), generate_series(-1, 1) AS shift
GROUP BY listing_id, written_off_at, shift, payments, b.interest
ORDER BY listing_id, sum(p.interest - interest_waived) <> greatest(b.interest, sum(
    div(p.interest::numeric * least(greatest(written_off_at::date + shift - start, 0), due_on - start) + (due_on - start) / 2, due_on - start)
)), abs(shift);

UPDATE released_payments p SET day = CASE WHEN kind = 'recovery' THEN greatest(p.day, w.day) ELSE least(p.day, w.day) END
FROM released_write_offs w WHERE w.listing_id = p.listing_id
    AND NOT EXISTS (SELECT FROM instalments WHERE listing_id = p.listing_id AND paid_on = p.day);
UPDATE repayments r SET value_date = day,
    paid_by = CASE WHEN finance.long_id('rep', r.id) IN (SELECT subject FROM audit_log WHERE action = 'listing.recover')
        THEN 'finance' ELSE 'borrower' END::paid_by
FROM released_payments p WHERE p.id = r.id;
ALTER TABLE repayments ALTER value_date SET NOT NULL, ALTER paid_by DROP DEFAULT;

INSERT INTO loan_entries (listing_id, number, kind, value_date, created_at)
SELECT listing_id, 1, 'payout', paid_out_on, paid_out_at FROM loans;
-- A payoff followed the rule that still holds.
INSERT INTO loan_entries (listing_id, number, kind, value_date, created_at, repayment_id, amount, reduce)
SELECT listing_id, 1 + place + (kind = 'recovery')::int, 'repayment', day, created_at, id, amount,
    CASE kind WHEN 'payoff' THEN 'next'::reduce END
FROM released_payments;
INSERT INTO loan_entries (listing_id, number, kind, value_date, created_at, reason)
SELECT listing_id, 2 + payments, 'write_off', day, written_off_at, write_off_reason
FROM released_write_offs JOIN loans USING (listing_id);

-- What each investor received is in the transfers. Their part of a fee was not kept, so each fee
-- is shared here by what they lent.
INSERT INTO repayment_shares
WITH received AS (
    SELECT source_id AS id, party_id AS investor_id, sum(amount) FILTER (WHERE kind = 'principal') AS principal,
        sum(amount) FILTER (WHERE kind = 'interest') AS interest
    FROM transfers WHERE kind IN ('principal', 'interest') GROUP BY 1, 2
),
lent AS (
    SELECT listing_id, investor_id, principal AS amount,
        sum(principal) OVER (PARTITION BY listing_id ORDER BY investor_id) AS so_far,
        sum(principal) OVER (PARTITION BY listing_id) AS total
    FROM investments
),
shares AS (
    SELECT id, investor_id, coalesce(t.principal, 0)::bigint AS principal, coalesce(t.interest, 0)::bigint AS interest,
        (div(servicing_fee * so_far, total) - div(servicing_fee * (so_far - lent.amount), total))::bigint AS fee
    FROM repayments JOIN lent USING (listing_id) LEFT JOIN received t USING (id, investor_id)
)
SELECT id, array_agg(investor_id ORDER BY investor_id), array_agg(principal ORDER BY investor_id),
    array_agg(interest ORDER BY investor_id), array_agg(fee ORDER BY investor_id)
FROM shares WHERE principal + interest + fee > 0 GROUP BY id;

-- One row for each investor's part of each repayment.
CREATE VIEW shares AS
SELECT repayment_id, listing_id, value_date, reversed_at, unnest(investor_ids) AS investor_id,
    unnest(s.principal) AS principal, unnest(s.interest) AS interest, unnest(s.servicing_fee) AS servicing_fee
FROM repayment_shares s JOIN repayments ON id = repayment_id;

UPDATE investments i SET servicing_fees = fees
FROM (SELECT listing_id, investor_id, sum(servicing_fee) AS fees FROM shares GROUP BY 1, 2) s
WHERE (s.listing_id, s.investor_id) = (i.listing_id, i.investor_id) AND fees > 0;

CREATE OR REPLACE VIEW finance.loans AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(l.borrower_id) AS borrower_id, status::text,
    l.currency, finance.major(principal, decimals) AS principal, finance.major(l.origination_fee, decimals) AS origination_fee,
    finance.major(principal - principal_paid, decimals) AS principal_outstanding,
    finance.major(interest_paid, decimals) AS interest_paid, finance.major(servicing_fees_paid, decimals) AS servicing_fees_paid,
    paid_out_on, next_due_on, written_off_at, finance.major(written_off_principal, decimals) AS written_off_principal,
    finance.major(written_off_arrears, decimals) AS written_off_arrears, finance.major(late_fees_paid, decimals) AS late_fees_paid,
    standing::text, defaulted_on, rescheduled_on, grade_at_payout, l.annual_rate, l.collection::text
FROM loans l JOIN currencies ON code = currency JOIN listings ON id = listing_id;

CREATE OR REPLACE VIEW finance.instalments AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, number, due_on, currency,
    finance.major(i.principal, decimals) AS principal, finance.major(i.interest, decimals) AS interest,
    finance.major(i.principal_paid, decimals) AS principal_paid, finance.major(i.interest_paid, decimals) AS interest_paid,
    finance.major(interest_waived, decimals) AS interest_waived, paid_on, rescheduled
FROM instalments i JOIN loans USING (listing_id) JOIN currencies ON code = currency;

CREATE OR REPLACE VIEW finance.investments AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(investor_id) AS investor_id, currency,
    finance.major(i.principal, decimals) AS principal, finance.major(principal_received, decimals) AS principal_received,
    finance.major(interest_received, decimals) AS interest_received, paid_out_on,
    finance.major(interest_received + servicing_fees, decimals) AS gross_interest,
    finance.major(servicing_fees, decimals) AS servicing_fees
FROM investments i JOIN loans USING (listing_id) JOIN currencies ON code = currency;

CREATE OR REPLACE VIEW finance.repayments AS
SELECT finance.source_id('repayment', id) AS id, 'lst_' || finance.hex(listing_id) AS listing_id, kind::text, currency,
    finance.major(amount, decimals) AS amount, finance.major(r.principal, decimals) AS principal,
    finance.major(r.interest, decimals) AS interest, finance.major(r.servicing_fee, decimals) AS servicing_fee, created_at,
    finance.major(late_fees, decimals) AS late_fees, value_date, paid_by::text, reversed_at
FROM repayments r JOIN loans USING (listing_id) JOIN currencies ON code = currency;

CREATE VIEW finance.repayment_shares AS
SELECT finance.long_id('rep', repayment_id) AS repayment_id, 'lst_' || finance.hex(listing_id) AS listing_id,
    'pty_' || finance.hex(investor_id) AS investor_id, value_date, currency, finance.major(s.principal, decimals) AS principal,
    finance.major(s.interest + s.servicing_fee, decimals) AS gross_interest,
    finance.major(s.servicing_fee, decimals) AS servicing_fee, reversed_at
FROM shares s JOIN loans USING (listing_id) JOIN currencies ON code = currency;

CREATE VIEW finance.loan_entries AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, number, kind::text, created_at, value_date,
    finance.long_id('rep', repayment_id) AS repayment_id, currency, finance.major(amount, decimals) AS amount, reduce::text,
    term_months, first_due_on, e.annual_rate, reason
FROM loan_entries e JOIN loans USING (listing_id) JOIN currencies ON code = currency;

ANALYZE loans, loan_entries, repayments, repayment_shares;
