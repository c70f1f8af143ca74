-- A sent withdrawal is in a released batch. Its money stays in `payouts` until it is paid or has failed.
ALTER TYPE withdrawal_status ADD VALUE 'sent' AFTER 'requested';

CREATE TABLE payout_batches (
    id bigint PRIMARY KEY,
    status text NOT NULL DEFAULT 'draft' CHECK (status IN ('draft', 'released', 'cancelled')),
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    format text NOT NULL CHECK (format IN ('xml', 'csv')),
    bank_account_id bigint REFERENCES bank_accounts ON DELETE SET NULL,
    -- The account as it was when the batch was made, so that the file never changes.
    debtor_name text,
    debtor_number text NOT NULL,
    debtor_bic text,
    count bigint NOT NULL DEFAULT 0,
    total bigint NOT NULL DEFAULT 0,
    left_out bigint NOT NULL DEFAULT 0,
    dropped bigint NOT NULL DEFAULT 0,
    created_by uuid NOT NULL REFERENCES api_keys,
    created_at timestamptz NOT NULL,
    released_by uuid REFERENCES api_keys CHECK (released_by <> created_by),
    released_at timestamptz,
    -- The business day of the release.
    execution_date date,
    cancelled_at timestamptz,
    CHECK (num_nonnulls(released_by, released_at, execution_date) = CASE status WHEN 'released' THEN 3 ELSE 0 END)
);
CREATE INDEX payout_batches_newest ON payout_batches (created_at, id);

-- The batch is a column, so no withdrawal can be in two.
ALTER TABLE withdrawals
    ADD batch_id bigint REFERENCES payout_batches,
    ADD sent_at timestamptz,
    ADD CONSTRAINT sent_only_once CHECK (sent_at IS NULL OR batch_id IS NOT NULL AND status <> 'requested');
CREATE INDEX withdrawals_of_batch ON withdrawals (batch_id, created_at, id) WHERE batch_id IS NOT NULL;

-- Goes by the shape alone. The check digits are tested when a number is entered.
CREATE FUNCTION is_iban(number text) RETURNS boolean IMMUTABLE PARALLEL SAFE
    RETURN length(number) BETWEEN 5 AND 34 AND number COLLATE "C" ~ '^[A-Z][A-Z][0-9][0-9][A-Z0-9]+$';

-- A spreadsheet runs a cell that begins with one of these as a formula, and in many countries it
-- begins a new cell at a semicolon. The first test only saves time.
CREATE FUNCTION spreadsheet_text(cell text) RETURNS text IMMUTABLE PARALLEL SAFE RETURN
    CASE WHEN ascii(cell) >= ascii('A') AND strpos(cell, ';') = 0 THEN cell
    ELSE regexp_replace(cell, '(^|;)(?=[\s"]*[=+@-]|[\t\r])', '\1''', 'g') END;

-- In both views, a sent withdrawal counts as a requested one does: the books have not paid it yet.
CREATE OR REPLACE VIEW open_items AS
SELECT 'deposit' AS kind, id, party_id, currency, amount, reference, created_at, true AS is_booked,
    NOT EXISTS (SELECT FROM standing_reversals WHERE deposit_id = d.id) AS is_awaited, NULL::timestamptz AS settled_at
FROM deposits d
WHERE NOT is_from_line AND NOT EXISTS (SELECT FROM statement_matches WHERE item_id = d.id AND kind = 'deposit')
UNION ALL
SELECT 'reversal', d.id, party_id, currency, -amount, reference, r.created_at, true, true, NULL
FROM standing_reversals r JOIN deposits d ON d.id = r.deposit_id
WHERE EXISTS (SELECT FROM statement_matches WHERE item_id = d.id AND kind = 'deposit')
    AND NOT EXISTS (SELECT FROM statement_matches WHERE item_id = d.id AND kind = 'reversal')
UNION ALL
SELECT 'withdrawal', id, party_id, currency, -amount, reference, created_at, status IN ('paid', 'failed'),
    status <> 'failed' OR EXISTS (SELECT FROM statement_matches WHERE item_id = w.id), settled_at
FROM withdrawals w
WHERE NOT EXISTS (SELECT FROM statement_matches WHERE item_id = w.id AND kind = 'withdrawal')
UNION ALL
SELECT 'return', id, party_id, currency, amount, reference, created_at, status = 'failed',
    status = 'failed' AND EXISTS (SELECT FROM statement_matches WHERE item_id = w.id), settled_at
FROM withdrawals w
WHERE NOT EXISTS (SELECT FROM statement_matches WHERE item_id = w.id AND kind = 'return');

CREATE OR REPLACE VIEW shown_items AS
SELECT line_id, kind, item_id AS id, m.is_from_line, coalesce(d.party_id, w.party_id) AS party_id,
    coalesce(d.amount, w.amount) * CASE WHEN kind IN ('deposit', 'return') THEN 1 ELSE -1 END AS amount,
    finance.long_id(CASE WHEN kind IN ('deposit', 'reversal') THEN 'dep' ELSE 'wdr' END, item_id) AS spelled_id
FROM statement_matches m
LEFT JOIN deposits d ON d.id = item_id
LEFT JOIN withdrawals w ON w.id = item_id AND status IN ('paid', 'failed');

CREATE OR REPLACE VIEW finance.withdrawals AS
SELECT finance.long_id('wdr', w.id) AS id, 'pty_' || finance.hex(w.party_id) AS party_id, status::text, currency,
    finance.major(amount, decimals) AS amount, holder, account_number, reference, reason, w.created_at, settled_at,
    finance.long_id('stl', sent.line_id) AS statement_line_id, hold_reason IS NOT NULL AS on_hold, hold_reason,
    finance.long_id('stl', returned.line_id) AS return_line_id, 'pob_' || finance.hex(w.batch_id) AS payout_batch_id, sent_at
FROM withdrawals w JOIN currencies ON code = currency JOIN payout_accounts a ON a.id = payout_account_id
JOIN withdrawal_holds h ON h.id = w.id
LEFT JOIN statement_matches sent ON sent.item_id = w.id AND sent.kind = 'withdrawal'
LEFT JOIN statement_matches returned ON returned.item_id = w.id AND returned.kind = 'return';

-- For the lists that support staff search.
CREATE INDEX deposits_newest ON deposits (created_at, id);
CREATE INDEX deposits_in_currency ON deposits (currency, created_at, id);
CREATE INDEX deposits_by_reference ON deposits (in_capitals(reference));
CREATE INDEX corrections_newest ON corrections (created_at, id);
CREATE INDEX repayments_newest ON repayments (created_at, id);
CREATE INDEX repayments_reversed ON repayments (created_at, id) WHERE reversed_at IS NOT NULL;
ANALYZE deposits;
