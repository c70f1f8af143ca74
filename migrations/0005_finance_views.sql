-- What an accountant reads: ids as the API spells them, and amounts in major units.
-- A view's first date or time is what an export's period goes by.
CREATE SCHEMA finance;

CREATE FUNCTION finance.hex(id bigint) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN lpad(to_hex(id), 16, '0');

CREATE FUNCTION finance.major(minor numeric, decimals integer) RETURNS numeric IMMUTABLE PARALLEL SAFE
    RETURN minor * (ARRAY[1, 0.1, 0.01, 0.001, 0.0001])[decimals + 1];

CREATE FUNCTION finance.account_name(account text, party_id bigint, listing_id bigint) RETURNS text
    IMMUTABLE PARALLEL SAFE
    RETURN CASE
        WHEN account IN ('available', 'held', 'debt') THEN 'party:pty_' || finance.hex(party_id) || ':' || account
        WHEN account = 'loan' THEN 'listing:lst_' || finance.hex(listing_id) || ':loan'
        ELSE 'platform:' || account
    END;

CREATE FUNCTION finance.long_id(prefix text, id uuid) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN prefix || '_' || encode(uuid_send(id), 'hex');

-- The id of what caused a transfer of this kind.
CREATE FUNCTION finance.source_id(kind text, id uuid) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN CASE
        WHEN kind IN ('deposit', 'deposit_reversal') THEN 'dep'
        WHEN kind IN ('withdrawal', 'withdrawal_paid', 'withdrawal_failed') THEN 'wdr'
        WHEN kind IN ('unmatched', 'own_funds') THEN 'stl'
        WHEN kind = 'correction' THEN 'cor'
        ELSE 'rep'
    END || '_' || encode(uuid_send(id), 'hex');

-- All accounts of one kind together, as a trial balance names them.
CREATE FUNCTION finance.account_kind(account text) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN regexp_replace(finance.account_name(account, 0, 0), ':.*:', ':*:');

CREATE VIEW finance.listings AS
SELECT 'lst_' || finance.hex(id) AS id, 'pty_' || finance.hex(borrower_id) AS borrower_id, title,
    status::text, currency, finance.major(amount, decimals) AS amount,
    finance.major(raised, decimals) AS raised, annual_rate, term_months, created_at, opens_at, closes_at
FROM listings JOIN currencies ON code = currency;

CREATE VIEW finance.bids AS
SELECT 'bid_' || finance.hex(listing_id) || finance.hex(suffix) AS id,
    'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(investor_id) AS investor_id,
    status::text, reason, currency, finance.major(amount, decimals) AS amount, created_at
FROM bids JOIN currencies ON code = currency;

CREATE VIEW finance.wallets AS
SELECT 'pty_' || finance.hex(party_id) AS party_id, currency,
    finance.major(available, decimals) AS available, finance.major(held, decimals) AS held
FROM wallets JOIN currencies ON code = currency;

CREATE VIEW finance.transfers AS
SELECT 'trf_' || finance.hex(id) AS id, kind::text,
    finance.account_name(debit::text, party_id, listing_id) AS debit_account,
    finance.account_name(credit::text, party_id, listing_id) AS credit_account,
    currency, finance.major(amount, decimals) AS amount, posted_at,
    'lst_' || finance.hex(listing_id) AS listing_id,
    'bid_' || finance.hex(listing_id) || finance.hex(bid_suffix) AS bid_id,
    finance.source_id(kind::text, source_id) AS source_id
FROM transfers JOIN currencies ON code = currency;

CREATE VIEW finance.parties AS
SELECT 'pty_' || finance.hex(id) AS id, name, external_id,
    'RF' || lpad((98 - (reference_number % 97 * 1000000 + 271500) % 97)::text, 2, '0') || reference_number AS payment_reference,
    suspended, created_at
FROM parties;

CREATE VIEW finance.deposits AS
SELECT finance.long_id('dep', id) AS id, 'pty_' || finance.hex(party_id) AS party_id, currency,
    finance.major(amount, decimals) AS amount, reference, d.created_at, finance.long_id('stl', line_id) AS statement_line_id,
    r.created_at AS reversed_at, r.reason AS reversal_reason
FROM deposits d JOIN currencies ON code = currency
LEFT JOIN statement_matches ON item_id = id AND kind = 'deposit'
LEFT JOIN deposit_reversals r ON deposit_id = id;

CREATE VIEW finance.withdrawals AS
SELECT finance.long_id('wdr', w.id) AS id, 'pty_' || finance.hex(w.party_id) AS party_id, status::text, currency,
    finance.major(amount, decimals) AS amount, holder, account_number, reference, reason, w.created_at, settled_at,
    finance.long_id('stl', line_id) AS statement_line_id
FROM withdrawals w JOIN currencies ON code = currency JOIN payout_accounts a ON a.id = payout_account_id
LEFT JOIN statement_matches ON item_id = w.id AND kind = 'withdrawal';

CREATE VIEW finance.in_transit AS
SELECT finance.source_id(replace(kind, 'reversal', 'deposit'), id) AS id, kind, 'pty_' || finance.hex(party_id) AS party_id,
    currency, finance.major(amount, decimals) AS amount, reference, created_at
FROM awaited_items JOIN currencies ON code = currency;

CREATE VIEW finance.debts AS
SELECT 'pty_' || finance.hex(party_id) AS party_id, currency, finance.major(amount, decimals) AS amount
FROM debts JOIN currencies ON code = currency WHERE amount > 0;

CREATE VIEW finance.corrections AS
SELECT finance.long_id('cor', id) AS id, 'pty_' || finance.hex(party_id) AS party_id, kind, currency,
    finance.major(amount, decimals) AS amount, reason, created_at
FROM corrections JOIN currencies ON code = currency;

CREATE VIEW finance.loans AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(l.borrower_id) AS borrower_id, status::text,
    l.currency, finance.major(principal, decimals) AS principal, finance.major(l.origination_fee, decimals) AS origination_fee,
    finance.major(principal - principal_paid, decimals) AS principal_outstanding,
    finance.major(interest_paid, decimals) AS interest_paid, finance.major(servicing_fees_paid, decimals) AS servicing_fees_paid,
    paid_out_on, next_due_on, written_off_at, finance.major(written_off_principal, decimals) AS written_off_principal
FROM loans l JOIN currencies ON code = currency JOIN listings ON id = listing_id;

CREATE VIEW finance.instalments AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, number, due_on, currency,
    finance.major(i.principal, decimals) AS principal, finance.major(i.interest, decimals) AS interest,
    finance.major(i.principal_paid, decimals) AS principal_paid, finance.major(i.interest_paid, decimals) AS interest_paid,
    finance.major(interest_waived, decimals) AS interest_waived, paid_on
FROM instalments i JOIN loans USING (listing_id) JOIN currencies ON code = currency;

CREATE VIEW finance.investments AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(investor_id) AS investor_id, currency,
    finance.major(i.principal, decimals) AS principal, finance.major(principal_received, decimals) AS principal_received,
    finance.major(interest_received, decimals) AS interest_received, paid_out_on
FROM investments i JOIN loans USING (listing_id) JOIN currencies ON code = currency;

CREATE VIEW finance.repayments AS
SELECT finance.source_id('repayment', id) AS id, 'lst_' || finance.hex(listing_id) AS listing_id, kind::text, currency,
    finance.major(amount, decimals) AS amount, finance.major(r.principal, decimals) AS principal,
    finance.major(r.interest, decimals) AS interest, finance.major(r.servicing_fee, decimals) AS servicing_fee, created_at
FROM repayments r JOIN loans USING (listing_id) JOIN currencies ON code = currency;

CREATE VIEW finance.statements AS
SELECT s.id, name AS account, currency, format, number, last_day, first_day,
    finance.major(opening, decimals) AS opening, finance.major(closing, decimals) AS closing, imported_at
FROM statements s JOIN bank_accounts a ON a.id = account_id JOIN currencies ON code = currency;

CREATE VIEW finance.statement_lines AS
SELECT finance.long_id('stl', l.id) AS id, statement_id, name AS account, booked_on, l.currency,
    finance.major(amount, decimals) AS amount, reference, details, status, 'pty_' || finance.hex(party_id) AS party_id, note
FROM statement_lines l JOIN bank_accounts a ON a.id = account_id JOIN currencies ON code = l.currency;

CREATE VIEW finance.closed_balances AS
SELECT day, currency, finance.account_kind(account::text) AS account, finance.major(debits, decimals) AS debits,
    finance.major(credits, decimals) AS credits, finance.major(credits - debits, decimals) AS balance
FROM closed_balances JOIN currencies ON code = currency;

-- Each side comes from other records than the other: the bank's from statements and what they have
-- yet to show, the platform's from wallets, debts and the ledger.
CREATE VIEW finance.client_money AS
WITH parts (currency, part, amount) AS (
    SELECT currency, 'bank', stated FROM bank_balances
    UNION ALL
    SELECT currency, CASE kind WHEN 'deposit' THEN 'incoming' ELSE 'payouts' END, abs(sum(amount))
    FROM awaited_items WHERE is_booked GROUP BY currency, kind
    UNION ALL
    SELECT currency, 'wallets', sum(available) + sum(held) FROM wallets GROUP BY 1
    UNION ALL
    SELECT currency, 'debts', sum(amount) FROM debts GROUP BY 1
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
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'debts'), 0), decimals) AS debts
    FROM parts JOIN currencies ON code = currency GROUP BY currency, decimals
)
SELECT sums.*, held, owed, held - owed AS difference
FROM sums, LATERAL (SELECT bank_balance + deposits_in_transit, wallets + payouts_in_transit + unmatched + fees - debts) AS v (held, owed);

CREATE VIEW finance.reconciliations AS
SELECT finance.long_id('rec', id) AS id, ran_at, daily_for, clean, break_count, report ->> 'unchecked' AS unchecked
FROM reconciliations;

CREATE VIEW finance.breaks AS
SELECT finance.long_id('rec', id) AS reconciliation_id, ran_at, b.*
FROM reconciliations, jsonb_to_recordset(report -> 'breaks') AS b (
    kind text, subject text, figure text, currency text, expected numeric, found numeric, difference numeric, what_to_do text
);

CREATE VIEW finance.audit_log AS
SELECT id, at, actor, finance.long_id('key', key_id) AS key_id, action, subject, reason FROM audit_log;

-- Views read with their owner's rights, so this role needs none on any table.
DO $$
BEGIN
    BEGIN
        IF to_regrole('fullbook_finance') IS NULL THEN
            CREATE ROLE fullbook_finance NOLOGIN;
        END IF;
    EXCEPTION
        -- Roles belong to the whole server, and another database may be migrating just now.
        WHEN duplicate_object OR unique_violation THEN NULL;
        WHEN insufficient_privilege THEN
            RAISE WARNING 'this user may not create the role fullbook_finance; docs/finance.md shows how to add it';
            RETURN;
    END;
    GRANT USAGE ON SCHEMA finance TO fullbook_finance;
    GRANT SELECT ON ALL TABLES IN SCHEMA finance TO fullbook_finance;
    ALTER DEFAULT PRIVILEGES IN SCHEMA finance GRANT SELECT ON TABLES TO fullbook_finance;
END $$;
