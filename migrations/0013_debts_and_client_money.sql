ALTER TYPE transfer_kind ADD VALUE 'withdrawal_unpaid';
ALTER TYPE transfer_kind ADD VALUE 'withdrawal_restored';
ALTER TYPE transfer_kind ADD VALUE 'wallet_rebuilt';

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
-- A bid changes no debt, so it never writes to this index.
CREATE INDEX wallets_in_debt ON wallets (party_id, currency) WHERE debt > 0;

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

-- Rebuilding a wallet writes again the balances that its transfers state. Nothing else of a transfer can change.
DROP TRIGGER append_only ON transfers;
CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE
    OR UPDATE OF id, posted_at, amount, party_id, listing_id, bid_suffix, kind, debit, credit, currency, source_id
    ON transfers FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only_unless_rebuilding BEFORE UPDATE ON transfers FOR EACH STATEMENT
    WHEN (current_setting('fullbook.rebuilding_wallet', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse_change();

-- Two questions. `difference`: do the books agree with the bank? `surplus`: is all client money there?
-- `held` comes from statements and what they have yet to show, and the other figures from wallets and the ledger.
CREATE OR REPLACE VIEW finance.client_money AS
WITH parts (currency, part, amount) AS (
    SELECT currency, 'bank', stated FROM bank_balances
    UNION ALL
    SELECT currency, CASE WHEN amount > 0 THEN 'incoming' ELSE 'payouts' END, sum(abs(amount))
    FROM awaited_items WHERE is_booked GROUP BY 1, 2
    UNION ALL
    SELECT currency, part, amount
    FROM (SELECT currency, sum(available) + sum(held) AS balance, sum(debt) AS debt FROM wallets GROUP BY 1) totals,
        LATERAL (VALUES ('wallets', balance), ('debts', debt)) AS v (part, amount)
    UNION ALL
    SELECT currency, 'receipts', sum(amount) FROM statement_lines WHERE status = 'unmatched' AND amount > 0 GROUP BY 1
    UNION ALL
    SELECT currency, account::text, change FROM (
        SELECT currency, debit, credit, amount FROM daily_totals
        UNION ALL
        SELECT currency, debit, credit, sum(amount) FROM transfers_after_mark GROUP BY 1, 2, 3
    ) totals, LATERAL (VALUES (debit, -amount), (credit, amount)) AS v (account, change)
    WHERE account IN ('payouts', 'unmatched', 'fees')
),
sums AS (
    SELECT currency,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'bank'), 0), decimals) AS bank_balance,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'incoming'), 0), decimals) AS deposits_in_transit,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'wallets'), 0), decimals) AS wallets,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'payouts'), 0), decimals) AS payouts_in_transit,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'unmatched'), 0), decimals) AS unmatched,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'fees'), 0), decimals) AS fees,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'debts'), 0), decimals) AS debts,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'receipts'), 0), decimals) AS unmatched_receipts
    FROM parts JOIN currencies ON code = currency GROUP BY currency, decimals
)
SELECT currency, bank_balance, deposits_in_transit, wallets, payouts_in_transit, unmatched, fees, debts,
    held, owed, held - owed AS difference, unmatched_receipts, due_to_clients, held - due_to_clients AS surplus
FROM sums, LATERAL (
    SELECT bank_balance + deposits_in_transit, wallets + payouts_in_transit + unmatched + fees - debts,
        wallets + payouts_in_transit + unmatched_receipts
) AS v (held, owed, due_to_clients);

CREATE OR REPLACE VIEW finance.reconciliations AS
SELECT finance.long_id('rec', id) AS id, ran_at, daily_for, clean, break_count, report ->> 'unchecked' AS unchecked,
    (SELECT string_agg(warning, ' ') FROM jsonb_array_elements_text(report -> 'warnings') AS warning) AS warnings
FROM reconciliations;
