ALTER TYPE transfer_kind ADD VALUE 'withdrawal_unpaid';
ALTER TYPE transfer_kind ADD VALUE 'withdrawal_restored';

CREATE OR REPLACE FUNCTION finance.source_id(kind text, id uuid) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN CASE
        WHEN kind IN ('deposit', 'deposit_reversal') THEN 'dep'
        WHEN starts_with(kind, 'withdrawal') THEN 'wdr'
        WHEN kind IN ('unmatched', 'own_funds') THEN 'stl'
        WHEN kind = 'correction' THEN 'cor'
        ELSE 'rep'
    END || '_' || encode(uuid_send(id), 'hex');

-- A debt becomes a wallet's third balance, so that the wallet's lock and its one update cover it.
ALTER TABLE wallets ADD debt bigint NOT NULL DEFAULT 0;
UPDATE wallets w SET debt = d.amount FROM debts d
WHERE (d.party_id, d.currency) = (w.party_id, w.currency) AND d.amount > 0;

-- `debts` stays as a view. Whatever read the table is defined again, to read the view.
DO $$
DECLARE
    definitions text[] := ARRAY(
        SELECT format('CREATE OR REPLACE VIEW %s AS %s', ev_class::regclass, pg_get_viewdef(ev_class))
        FROM pg_depend JOIN pg_rewrite rule ON rule.oid = objid
        WHERE refobjid = 'debts'::regclass AND classid = 'pg_rewrite'::regclass
        UNION
        SELECT pg_get_functiondef(objid) FROM pg_depend
        WHERE refobjid = 'debts'::regclass AND classid = 'pg_proc'::regclass
    );
    definition text;
BEGIN
    ALTER TABLE debts RENAME TO replaced_debts;
    CREATE VIEW debts AS SELECT party_id, currency, debt AS amount FROM wallets;
    FOREACH definition IN ARRAY definitions LOOP
        EXECUTE definition;
    END LOOP;
    DROP TABLE replaced_debts;
END $$;

-- Where a wallet has money available beside a debt, pay the debt now.
WITH due AS (
    SELECT party_id, currency, least(available, debt) AS amount,
        greatest(now(), moved_at, (SELECT max(ends_at) FROM closed_days)) AS at
    FROM wallets WHERE available > 0 AND debt > 0
),
paid AS (
    UPDATE wallets w SET available = available - amount, debt = debt - amount, moved_at = at
    FROM due WHERE (due.party_id, due.currency) = (w.party_id, w.currency)
    RETURNING due.*, available, held, debt
),
posted AS (
    INSERT INTO transfers (posted_at, kind, debit, credit, party_id, currency, amount, available_after, held_after)
    SELECT at, 'debt_collected', 'available', 'debt', party_id, currency, amount, available, held FROM paid
)
INSERT INTO events (at, kind, party_ids, data)
SELECT at, 'debt.collected', ARRAY[party_id], json_build_object(
    'party_id', 'pty_' || finance.hex(party_id), 'currency', currency,
    'amount', finance.major(amount, decimals)::text, 'still_owed', finance.major(debt, decimals)::text
)
FROM paid JOIN currencies ON code = currency;

-- So money that is owed can never be bid or withdrawn.
ALTER TABLE wallets ADD CONSTRAINT debt_is_paid_first CHECK (debt = 0 OR debt > 0 AND available = 0);

-- Set where the action moved money. The log names a party only by its id.
ALTER TABLE audit_log ADD party_id bigint, ADD amount bigint, ADD currency text COLLATE "C", ADD reference text;

CREATE OR REPLACE VIEW finance.audit_log AS
SELECT id, at, actor, finance.long_id('key', key_id) AS key_id, action, subject, reason,
    'pty_' || finance.hex(party_id) AS party_id, currency, finance.major(amount, decimals) AS amount, reference
FROM audit_log LEFT JOIN currencies ON code = currency;
