-- The sums of the transfers up to `totals_mark`, so that a report need not read them all again.
CREATE TABLE daily_totals (
    day date NOT NULL,
    currency text COLLATE "C" NOT NULL,
    debit account NOT NULL,
    credit account NOT NULL,
    amount numeric NOT NULL,
    PRIMARY KEY (day, currency, debit, credit)
);
CREATE TABLE totals_mark (
    is_the_row boolean PRIMARY KEY DEFAULT true CHECK (is_the_row),
    last_transfer_id bigint NOT NULL,
    time_zone text NOT NULL
);
INSERT INTO totals_mark VALUES (true, 0, 'UTC');

-- The bound above keeps the planner on the index.
CREATE VIEW transfers_after_mark AS
SELECT posted_at, currency, debit, credit, amount FROM transfers
WHERE id > (SELECT last_transfer_id FROM totals_mark) AND id <= (SELECT max(id) FROM transfers);

-- No transfer is posted before the latest `ends_at`.
CREATE TABLE closed_days (
    day date PRIMARY KEY,
    ends_at timestamptz NOT NULL,
    closed_at timestamptz NOT NULL
);
CREATE INDEX closed_days_latest ON closed_days (ends_at);
CREATE TABLE closed_balances (
    day date NOT NULL REFERENCES closed_days,
    currency text COLLATE "C" NOT NULL,
    account account NOT NULL,
    debits numeric NOT NULL,
    credits numeric NOT NULL,
    PRIMARY KEY (day, currency, account)
);

-- What a party owes because a deposit that it had spent was reversed.
CREATE TABLE debts (
    party_id bigint NOT NULL REFERENCES parties,
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    amount bigint NOT NULL CHECK (amount >= 0),
    PRIMARY KEY (party_id, currency)
);

CREATE TABLE deposit_reversals (
    deposit_id uuid PRIMARY KEY REFERENCES deposits,
    from_wallet bigint NOT NULL,
    as_debt bigint NOT NULL,
    reason text NOT NULL,
    created_at timestamptz NOT NULL
);

CREATE TABLE corrections (
    id uuid PRIMARY KEY,
    party_id bigint NOT NULL REFERENCES parties,
    kind text NOT NULL,
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    amount bigint NOT NULL CHECK (amount > 0),
    reason text NOT NULL,
    created_at timestamptz NOT NULL
);

CREATE TABLE bank_accounts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    -- Empty for the account of files that name none.
    name text NOT NULL,
    UNIQUE (currency, name)
);

CREATE TABLE statements (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id bigint NOT NULL REFERENCES bank_accounts,
    -- A digest of its content.
    fingerprint uuid NOT NULL,
    format text NOT NULL,
    number text NOT NULL,
    first_day date NOT NULL,
    last_day date NOT NULL,
    -- Null in a file that states no balances.
    opening bigint,
    closing bigint,
    imported_at timestamptz NOT NULL,
    UNIQUE (account_id, fingerprint)
);
CREATE INDEX statements_by_day ON statements (account_id, last_day, id);

CREATE TABLE statement_lines (
    id uuid PRIMARY KEY,
    account_id bigint NOT NULL,
    -- Null for the balance that the account had before its first statement.
    statement_id bigint,
    booked_on date NOT NULL,
    -- Negative for money out.
    amount bigint NOT NULL,
    party_id bigint,
    currency text COLLATE "C" NOT NULL,
    status text NOT NULL CHECK (status IN ('unmatched', 'matched', 'own_funds', 'void')),
    reference text NOT NULL,
    details text NOT NULL,
    bank_references text[] NOT NULL,
    -- Why it is unmatched.
    note text,
    -- A digest of what finance assigned it to, by which a repeat is known.
    assignment uuid
);
CREATE INDEX statement_lines_by_day ON statement_lines (booked_on, id);
CREATE INDEX statement_lines_open ON statement_lines (status, booked_on, id) WHERE status <> 'matched';
CREATE INDEX statement_lines_opening ON statement_lines (account_id) WHERE statement_id IS NULL;

-- The line that shows a deposit, a withdrawal or a deposit's reversal. One line may show several.
CREATE TABLE statement_matches (
    item_id uuid NOT NULL,
    line_id uuid NOT NULL,
    kind text NOT NULL CHECK (kind IN ('deposit', 'withdrawal', 'reversal')),
    -- The deposit was made from the line, not entered by hand.
    is_from_line boolean NOT NULL,
    PRIMARY KEY (item_id, kind)
);
CREATE INDEX statement_matches_of_line ON statement_matches (line_id);
CREATE INDEX withdrawals_by_reference ON withdrawals (reference) WHERE reference IS NOT NULL;

-- What the books expect a statement to show, and none has yet. `is_booked`: the ledger's bank
-- account has it already. A deposit that was reversed before any statement showed it is neither.
CREATE VIEW awaited_items AS
SELECT 'deposit' AS kind, id, party_id, currency, amount, reference, created_at, true AS is_booked
FROM deposits d
WHERE NOT EXISTS (SELECT FROM statement_matches WHERE item_id = d.id AND kind = 'deposit')
    AND NOT EXISTS (SELECT FROM deposit_reversals WHERE deposit_id = d.id)
UNION ALL
SELECT 'withdrawal', id, party_id, currency, -amount, reference, created_at, status = 'paid'
FROM withdrawals w
WHERE status <> 'failed' AND NOT EXISTS (SELECT FROM statement_matches WHERE item_id = w.id AND kind = 'withdrawal')
UNION ALL
SELECT 'reversal', d.id, party_id, currency, -amount, reference, r.created_at, true
FROM deposit_reversals r JOIN deposits d ON d.id = r.deposit_id
WHERE EXISTS (SELECT FROM statement_matches WHERE item_id = d.id AND kind = 'deposit')
    AND NOT EXISTS (SELECT FROM statement_matches WHERE item_id = d.id AND kind = 'reversal');

-- Each account's last statement with balances. Of one day's, that which no other goes on from.
CREATE VIEW latest_statements AS
SELECT a.id AS account_id, latest.last_day, s.closing
FROM bank_accounts a,
    LATERAL (
        SELECT last_day FROM statements WHERE account_id = a.id AND closing IS NOT NULL ORDER BY last_day DESC LIMIT 1
    ) latest,
    LATERAL (
        SELECT closing FROM statements WHERE account_id = a.id AND last_day = latest.last_day AND closing IS NOT NULL
        ORDER BY closing IN (
            SELECT opening FROM statements WHERE account_id = a.id AND last_day = latest.last_day AND opening <> closing
        ), id DESC
        LIMIT 1
    ) s;

-- `stated` is the bank's word: its last closing balance, and the lines since of files without balances.
CREATE VIEW bank_balances AS
SELECT a.id, a.name, a.currency, coalesce(sum(l.amount), 0) AS imported,
    coalesce(latest.closing, 0) + coalesce(sum(l.amount) FILTER (
        WHERE latest.last_day IS NULL OR (s.id IS NOT NULL AND s.closing IS NULL AND l.booked_on > latest.last_day)
    ), 0) AS stated
FROM bank_accounts a
LEFT JOIN latest_statements latest ON latest.account_id = a.id
LEFT JOIN statement_lines l ON l.account_id = a.id AND l.status <> 'void'
LEFT JOIN statements s ON s.id = l.statement_id
GROUP BY a.id, latest.closing;

CREATE TABLE reconciliations (
    id uuid PRIMARY KEY,
    ran_at timestamptz NOT NULL,
    -- The business day of a run that started by itself.
    daily_for date UNIQUE,
    clean boolean NOT NULL,
    break_count bigint NOT NULL,
    report jsonb NOT NULL
);
CREATE INDEX reconciliations_newest ON reconciliations (ran_at, id);

CREATE INDEX audit_log_of_subject ON audit_log (subject, id);

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON closed_days
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON closed_balances
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON corrections
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON deposit_reversals
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

-- A closed day keeps its end, also if the business time zone changes later.
CREATE FUNCTION end_of_day(the_day date, zone text) RETURNS timestamptz STABLE
    RETURN coalesce((SELECT ends_at FROM closed_days WHERE day = the_day), (the_day + 1)::timestamp AT TIME ZONE zone);

-- Every time zone's days begin on a quarter of an hour, so sums by quarter add up to any zone's days.
CREATE FUNCTION quarter_hour(at timestamptz) RETURNS timestamptz IMMUTABLE PARALLEL SAFE
    RETURN date_bin('15 minutes', at, '2000-01-01 00:00Z');
