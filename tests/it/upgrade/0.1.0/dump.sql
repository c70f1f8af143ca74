SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA finance;
CREATE TYPE public.account AS ENUM (
    'available',
    'held',
    'debt',
    'loan',
    'bank',
    'fees',
    'payouts',
    'unmatched'
);
CREATE TYPE public.bid_status AS ENUM (
    'pending',
    'accepted',
    'rejected',
    'cancelled',
    'released',
    'invested'
);
CREATE TYPE public.delivery_status AS ENUM (
    'pending',
    'delivered',
    'failed'
);
CREATE TYPE public.key_role AS ENUM (
    'operator',
    'finance',
    'signin'
);
CREATE TYPE public.listing_status AS ENUM (
    'draft',
    'in_review',
    'scheduled',
    'open',
    'funded',
    'repaying',
    'repaid',
    'declined',
    'cancelled',
    'expired',
    'written_off'
);
CREATE TYPE public.repayment AS ENUM (
    'annuity',
    'equal_principal',
    'interest_only',
    'bullet'
);
CREATE TYPE public.repayment_kind AS ENUM (
    'repayment',
    'payoff',
    'recovery'
);
CREATE TYPE public.rounding AS ENUM (
    'nearest',
    'up'
);
CREATE TYPE public.transfer_kind AS ENUM (
    'deposit',
    'hold',
    'release',
    'investment',
    'payout',
    'origination_fee',
    'repayment',
    'principal',
    'interest',
    'servicing_fee',
    'withdrawal',
    'withdrawal_paid',
    'withdrawal_failed',
    'unmatched',
    'own_funds',
    'deposit_reversal',
    'debt_collected',
    'correction'
);
CREATE TYPE public.withdrawal_status AS ENUM (
    'requested',
    'paid',
    'failed'
);
CREATE FUNCTION finance.hex(id bigint) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN lpad(to_hex(id), 16, '0'::text);
CREATE FUNCTION finance.account_name(account text, party_id bigint, listing_id bigint) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (account = ANY (ARRAY['available'::text, 'held'::text, 'debt'::text])) THEN ((('party:pty_'::text || finance.hex(party_id)) || ':'::text) || account) WHEN (account = 'loan'::text) THEN (('listing:lst_'::text || finance.hex(listing_id)) || ':loan'::text) ELSE ('platform:'::text || account) END;
CREATE FUNCTION finance.account_kind(account text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN regexp_replace(finance.account_name(account, (0)::bigint, (0)::bigint), ':.*:'::text, ':*:'::text);
CREATE FUNCTION finance.long_id(prefix text, id uuid) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ((prefix || '_'::text) || encode(uuid_send(id), 'hex'::text));
CREATE FUNCTION finance.major(minor numeric, decimals integer) RETURNS numeric
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (minor * (ARRAY[(1)::numeric, 0.1, 0.01, 0.001, 0.0001])[(decimals + 1)]);
CREATE FUNCTION finance.source_id(kind text, id uuid) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ((CASE WHEN (kind = ANY (ARRAY['deposit'::text, 'deposit_reversal'::text])) THEN 'dep'::text WHEN (kind = ANY (ARRAY['withdrawal'::text, 'withdrawal_paid'::text, 'withdrawal_failed'::text])) THEN 'wdr'::text WHEN (kind = ANY (ARRAY['unmatched'::text, 'own_funds'::text])) THEN 'stl'::text WHEN (kind = 'correction'::text) THEN 'cor'::text ELSE 'rep'::text END || '_'::text) || encode(uuid_send(id), 'hex'::text));
CREATE FUNCTION public.announce_event_writer() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(last_value) FROM events_id_seq;
    RETURN NULL;
END $$;
CREATE FUNCTION public.assume(holds boolean) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF holds THEN
        RETURN true;
    END IF;
    RAISE EXCEPTION 'the books have changed since they were last read' USING ERRCODE = 'serialization_failure';
END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.autoinvest_orders (
    listing_id bigint NOT NULL,
    investor_id bigint NOT NULL,
    bid_suffix bigint NOT NULL,
    amount bigint NOT NULL,
    turn bigint NOT NULL,
    rule_id uuid NOT NULL,
    done boolean DEFAULT false NOT NULL
);
CREATE TABLE public.bids (
    listing_id bigint NOT NULL,
    suffix bigint NOT NULL,
    investor_id bigint NOT NULL,
    requested bigint NOT NULL,
    amount bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    cancellable_until timestamp with time zone,
    status public.bid_status NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    allow_partial boolean NOT NULL,
    reason text,
    checksum integer
);
CREATE VIEW public.autoinvest_live_bids AS
 SELECT o.rule_id,
    o.listing_id,
    b.amount
   FROM public.autoinvest_orders o,
    LATERAL ( SELECT bids.amount,
            bids.status
           FROM public.bids
          WHERE ((bids.listing_id = o.listing_id) AND (bids.suffix = o.bid_suffix))
         OFFSET 0) b
  WHERE (b.status = ANY (ARRAY['accepted'::public.bid_status, 'invested'::public.bid_status]));
CREATE TABLE public.autoinvest_rules (
    id uuid NOT NULL,
    investor_id bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    amount_per_listing bigint NOT NULL,
    min_rate numeric,
    max_rate numeric,
    min_term_months integer,
    max_term_months integer,
    grades text[] NOT NULL COLLATE pg_catalog."C",
    min_remaining bigint,
    max_remaining bigint,
    max_total bigint,
    cash_reserve bigint NOT NULL,
    lent bigint DEFAULT 0 NOT NULL,
    active_since timestamp with time zone,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT autoinvest_rules_amount_per_listing_check CHECK ((amount_per_listing > 0))
);
CREATE FUNCTION public.autoinvest_total(rule public.autoinvest_rules) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (((rule).lent)::numeric + (SELECT COALESCE(sum(autoinvest_live_bids.amount), (0)::numeric) AS "coalesce" FROM public.autoinvest_live_bids WHERE (autoinvest_live_bids.rule_id = (autoinvest_total.rule).id)));
CREATE TABLE public.transfers (
    id bigint NOT NULL,
    posted_at timestamp with time zone NOT NULL,
    amount bigint NOT NULL,
    party_id bigint,
    available_after bigint,
    held_after bigint,
    listing_id bigint,
    bid_suffix bigint,
    kind public.transfer_kind NOT NULL,
    debit public.account NOT NULL,
    credit public.account NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    source_id uuid,
    CONSTRAINT transfers_amount_check CHECK ((amount > 0))
);
CREATE FUNCTION public.last_transfer_before(party_id bigint, currency text, moment timestamp with time zone) RETURNS SETOF public.transfers
    LANGUAGE sql STABLE ROWS 1
    SET enable_sort TO 'off'
    AS $_$
    SELECT * FROM wallet_transfers($1, $2) WHERE posted_at < moment ORDER BY posted_at DESC, id DESC LIMIT 1
$_$;
CREATE TABLE public.wallets (
    party_id bigint NOT NULL,
    available bigint DEFAULT 0 NOT NULL,
    held bigint DEFAULT 0 NOT NULL,
    moved_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    CONSTRAINT never_overdrawn CHECK ((available >= 0)),
    CONSTRAINT never_overreleased CHECK ((held >= 0))
)
WITH (fillfactor='50');
CREATE FUNCTION public.balance_before(wallet public.wallets, moment timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN CASE WHEN ((wallet).moved_at < moment) THEN ((wallet).available + (wallet).held) ELSE COALESCE((SELECT (last_transfer_before.available_after + last_transfer_before.held_after) FROM public.last_transfer_before((balance_before.wallet).party_id, (balance_before.wallet).currency, balance_before.moment) last_transfer_before(id, posted_at, amount, party_id, available_after, held_after, listing_id, bid_suffix, kind, debit, credit, currency, source_id)), (0)::bigint) END;
CREATE FUNCTION public.bid_checksum(listing_id bigint, suffix bigint, investor_id bigint, requested bigint, amount bigint, created_at timestamp with time zone, cancellable_until timestamp with time zone, currency text, allow_partial boolean, reason text) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN hash_record(ROW(listing_id, suffix, investor_id, requested, amount, created_at, cancellable_until, currency, allow_partial, reason));
CREATE TABLE public.closed_days (
    day date NOT NULL,
    ends_at timestamp with time zone NOT NULL,
    closed_at timestamp with time zone NOT NULL
);
CREATE FUNCTION public.end_of_day(the_day date, zone text) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN COALESCE((SELECT closed_days.ends_at FROM public.closed_days WHERE (closed_days.day = end_of_day.the_day)), (((the_day + 1))::timestamp without time zone AT TIME ZONE zone));
CREATE FUNCTION public.events_horizon() RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    handed_out bigint := (SELECT last_value FROM events_id_seq);
BEGIN
    RETURN least(handed_out, (
        SELECT min(classid::bigint << 32 | objid::bigint) FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ShareLock'
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    ));
END $$;
CREATE FUNCTION public.most_remaining(status public.listing_status, amount bigint, min_funding bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (status = ANY (ARRAY['repaying'::public.listing_status, 'repaid'::public.listing_status, 'written_off'::public.listing_status])) THEN (amount - min_funding) ELSE amount END;
CREATE FUNCTION public.quarter_hour(at timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN date_bin('00:15:00'::interval, at, '2000-01-01 00:00:00+00'::timestamp with time zone);
CREATE FUNCTION public.refuse_change() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END $$;
CREATE FUNCTION public.wallet_key(party_id bigint, currency text) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (party_id # hashtextextended(currency, (0)::bigint));
CREATE FUNCTION public.wallet_transfers(party_id bigint, currency text) RETURNS SETOF public.transfers
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
    SELECT * FROM transfers t
    WHERE wallet_key(t.party_id, t.currency) = wallet_key($1, $2) AND t.party_id = $1 AND t.currency = $2
$_$;
CREATE TABLE public.audit_log (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    key_id uuid,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    reason text
);
CREATE VIEW finance.audit_log AS
 SELECT audit_log.id,
    audit_log.at,
    audit_log.actor,
    finance.long_id('key'::text, audit_log.key_id) AS key_id,
    audit_log.action,
    audit_log.subject,
    audit_log.reason
   FROM public.audit_log;
CREATE TABLE public.currencies (
    code text NOT NULL COLLATE pg_catalog."C",
    decimals integer NOT NULL
);
CREATE VIEW finance.bids AS
 SELECT (('bid_'::text || finance.hex(bids.listing_id)) || finance.hex(bids.suffix)) AS id,
    ('lst_'::text || finance.hex(bids.listing_id)) AS listing_id,
    ('pty_'::text || finance.hex(bids.investor_id)) AS investor_id,
    (bids.status)::text AS status,
    bids.reason,
    bids.currency,
    finance.major((bids.amount)::numeric, currencies.decimals) AS amount,
    bids.created_at
   FROM (public.bids
     JOIN public.currencies ON ((currencies.code = bids.currency)));
CREATE TABLE public.reconciliations (
    id uuid NOT NULL,
    ran_at timestamp with time zone NOT NULL,
    daily_for date,
    clean boolean NOT NULL,
    break_count bigint NOT NULL,
    report jsonb NOT NULL
);
CREATE VIEW finance.breaks AS
 SELECT finance.long_id('rec'::text, reconciliations.id) AS reconciliation_id,
    reconciliations.ran_at,
    b.kind,
    b.subject,
    b.figure,
    b.currency,
    b.expected,
    b.found,
    b.difference,
    b.what_to_do
   FROM public.reconciliations,
    LATERAL jsonb_to_recordset((reconciliations.report -> 'breaks'::text)) b(kind text, subject text, figure text, currency text, expected numeric, found numeric, difference numeric, what_to_do text);
CREATE TABLE public.deposit_reversals (
    deposit_id uuid NOT NULL,
    from_wallet bigint NOT NULL,
    as_debt bigint NOT NULL,
    reason text NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE TABLE public.deposits (
    id uuid NOT NULL,
    party_id bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    reference text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT deposits_amount_check CHECK ((amount > 0))
);
CREATE TABLE public.statement_matches (
    item_id uuid NOT NULL,
    line_id uuid NOT NULL,
    kind text NOT NULL,
    is_from_line boolean NOT NULL,
    CONSTRAINT statement_matches_kind_check CHECK ((kind = ANY (ARRAY['deposit'::text, 'withdrawal'::text, 'reversal'::text])))
);
CREATE TABLE public.withdrawals (
    id uuid NOT NULL,
    party_id bigint NOT NULL,
    payout_account_id uuid NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    status public.withdrawal_status DEFAULT 'requested'::public.withdrawal_status NOT NULL,
    reference text,
    reason text,
    created_at timestamp with time zone NOT NULL,
    settled_at timestamp with time zone,
    CONSTRAINT withdrawals_amount_check CHECK ((amount > 0))
);
CREATE VIEW public.awaited_items AS
 SELECT 'deposit'::text AS kind,
    d.id,
    d.party_id,
    d.currency,
    d.amount,
    d.reference,
    d.created_at,
    true AS is_booked
   FROM public.deposits d
  WHERE ((NOT (EXISTS ( SELECT
           FROM public.statement_matches
          WHERE ((statement_matches.item_id = d.id) AND (statement_matches.kind = 'deposit'::text))))) AND (NOT (EXISTS ( SELECT
           FROM public.deposit_reversals
          WHERE (deposit_reversals.deposit_id = d.id)))))
UNION ALL
 SELECT 'withdrawal'::text AS kind,
    w.id,
    w.party_id,
    w.currency,
    (- w.amount) AS amount,
    w.reference,
    w.created_at,
    (w.status = 'paid'::public.withdrawal_status) AS is_booked
   FROM public.withdrawals w
  WHERE ((w.status <> 'failed'::public.withdrawal_status) AND (NOT (EXISTS ( SELECT
           FROM public.statement_matches
          WHERE ((statement_matches.item_id = w.id) AND (statement_matches.kind = 'withdrawal'::text))))))
UNION ALL
 SELECT 'reversal'::text AS kind,
    d.id,
    d.party_id,
    d.currency,
    (- d.amount) AS amount,
    d.reference,
    r.created_at,
    true AS is_booked
   FROM (public.deposit_reversals r
     JOIN public.deposits d ON ((d.id = r.deposit_id)))
  WHERE ((EXISTS ( SELECT
           FROM public.statement_matches
          WHERE ((statement_matches.item_id = d.id) AND (statement_matches.kind = 'deposit'::text)))) AND (NOT (EXISTS ( SELECT
           FROM public.statement_matches
          WHERE ((statement_matches.item_id = d.id) AND (statement_matches.kind = 'reversal'::text))))));
CREATE VIEW public.bank_balances AS
SELECT
    NULL::bigint AS id,
    NULL::text AS name,
    NULL::text COLLATE pg_catalog."C" AS currency,
    NULL::numeric AS imported,
    NULL::numeric AS stated;
CREATE TABLE public.daily_totals (
    day date NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    debit public.account NOT NULL,
    credit public.account NOT NULL,
    amount numeric NOT NULL
);
CREATE TABLE public.debts (
    party_id bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    CONSTRAINT debts_amount_check CHECK ((amount >= 0))
);
CREATE TABLE public.totals_mark (
    is_the_row boolean DEFAULT true NOT NULL,
    last_transfer_id bigint NOT NULL,
    time_zone text NOT NULL,
    CONSTRAINT totals_mark_is_the_row_check CHECK (is_the_row)
);
CREATE VIEW public.transfers_after_mark AS
 SELECT transfers.posted_at,
    transfers.currency,
    transfers.debit,
    transfers.credit,
    transfers.amount
   FROM public.transfers
  WHERE ((transfers.id > ( SELECT totals_mark.last_transfer_id
           FROM public.totals_mark)) AND (transfers.id <= ( SELECT max(transfers_1.id) AS max
           FROM public.transfers transfers_1)));
CREATE VIEW finance.client_money AS
 WITH parts(currency, part, amount) AS (
         SELECT bank_balances.currency,
            'bank'::text AS "?column?",
            bank_balances.stated
           FROM public.bank_balances
        UNION ALL
         SELECT awaited_items.currency,
                CASE awaited_items.kind
                    WHEN 'deposit'::text THEN 'incoming'::text
                    ELSE 'payouts'::text
                END AS "case",
            abs(sum(awaited_items.amount)) AS abs
           FROM public.awaited_items
          WHERE awaited_items.is_booked
          GROUP BY awaited_items.currency, awaited_items.kind
        UNION ALL
         SELECT wallets.currency,
            'wallets'::text,
            (sum(wallets.available) + sum(wallets.held))
           FROM public.wallets
          GROUP BY wallets.currency
        UNION ALL
         SELECT debts.currency,
            'debts'::text,
            sum(debts.amount) AS sum
           FROM public.debts
          GROUP BY debts.currency
        UNION ALL
         SELECT totals.currency,
            (v_1.account)::text AS account,
            v_1.change
           FROM ( SELECT daily_totals.currency,
                    daily_totals.debit,
                    daily_totals.credit,
                    daily_totals.amount
                   FROM public.daily_totals
                UNION ALL
                 SELECT transfers_after_mark.currency,
                    transfers_after_mark.debit,
                    transfers_after_mark.credit,
                    sum(transfers_after_mark.amount) AS sum
                   FROM public.transfers_after_mark
                  GROUP BY transfers_after_mark.currency, transfers_after_mark.debit, transfers_after_mark.credit) totals,
            LATERAL ( VALUES (totals.debit,(- totals.amount)), (totals.credit,totals.amount)) v_1(account, change)
          WHERE (v_1.account = ANY (ARRAY['payouts'::public.account, 'unmatched'::public.account, 'fees'::public.account]))
        ), sums AS (
         SELECT parts.currency,
            finance.major(COALESCE(sum(parts.amount) FILTER (WHERE (parts.part = 'bank'::text)), (0)::numeric), currencies.decimals) AS bank_balance,
            finance.major(COALESCE(sum(parts.amount) FILTER (WHERE (parts.part = 'incoming'::text)), (0)::numeric), currencies.decimals) AS deposits_in_transit,
            finance.major(COALESCE(sum(parts.amount) FILTER (WHERE (parts.part = 'wallets'::text)), (0)::numeric), currencies.decimals) AS wallets,
            finance.major(COALESCE(sum(parts.amount) FILTER (WHERE (parts.part = 'payouts'::text)), (0)::numeric), currencies.decimals) AS payouts_in_transit,
            finance.major(COALESCE(sum(parts.amount) FILTER (WHERE (parts.part = 'unmatched'::text)), (0)::numeric), currencies.decimals) AS unmatched,
            finance.major(COALESCE(sum(parts.amount) FILTER (WHERE (parts.part = 'fees'::text)), (0)::numeric), currencies.decimals) AS fees,
            finance.major(COALESCE(sum(parts.amount) FILTER (WHERE (parts.part = 'debts'::text)), (0)::numeric), currencies.decimals) AS debts
           FROM (parts
             JOIN public.currencies ON ((currencies.code = parts.currency)))
          GROUP BY parts.currency, currencies.decimals
        )
 SELECT sums.currency,
    sums.bank_balance,
    sums.deposits_in_transit,
    sums.wallets,
    sums.payouts_in_transit,
    sums.unmatched,
    sums.fees,
    sums.debts,
    v.held,
    v.owed,
    (v.held - v.owed) AS difference
   FROM sums,
    LATERAL ( SELECT (sums.bank_balance + sums.deposits_in_transit) AS "?column?",
            ((((sums.wallets + sums.payouts_in_transit) + sums.unmatched) + sums.fees) - sums.debts) AS "?column?") v(held, owed);
CREATE TABLE public.closed_balances (
    day date NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    account public.account NOT NULL,
    debits numeric NOT NULL,
    credits numeric NOT NULL
);
CREATE VIEW finance.closed_balances AS
 SELECT closed_balances.day,
    closed_balances.currency,
    finance.account_kind((closed_balances.account)::text) AS account,
    finance.major(closed_balances.debits, currencies.decimals) AS debits,
    finance.major(closed_balances.credits, currencies.decimals) AS credits,
    finance.major((closed_balances.credits - closed_balances.debits), currencies.decimals) AS balance
   FROM (public.closed_balances
     JOIN public.currencies ON ((currencies.code = closed_balances.currency)));
CREATE TABLE public.corrections (
    id uuid NOT NULL,
    party_id bigint NOT NULL,
    kind text NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    amount bigint NOT NULL,
    reason text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT corrections_amount_check CHECK ((amount > 0))
);
CREATE VIEW finance.corrections AS
 SELECT finance.long_id('cor'::text, corrections.id) AS id,
    ('pty_'::text || finance.hex(corrections.party_id)) AS party_id,
    corrections.kind,
    corrections.currency,
    finance.major((corrections.amount)::numeric, currencies.decimals) AS amount,
    corrections.reason,
    corrections.created_at
   FROM (public.corrections
     JOIN public.currencies ON ((currencies.code = corrections.currency)));
CREATE VIEW finance.debts AS
 SELECT ('pty_'::text || finance.hex(debts.party_id)) AS party_id,
    debts.currency,
    finance.major((debts.amount)::numeric, currencies.decimals) AS amount
   FROM (public.debts
     JOIN public.currencies ON ((currencies.code = debts.currency)))
  WHERE (debts.amount > 0);
CREATE VIEW finance.deposits AS
 SELECT finance.long_id('dep'::text, d.id) AS id,
    ('pty_'::text || finance.hex(d.party_id)) AS party_id,
    d.currency,
    finance.major((d.amount)::numeric, currencies.decimals) AS amount,
    d.reference,
    d.created_at,
    finance.long_id('stl'::text, statement_matches.line_id) AS statement_line_id,
    r.created_at AS reversed_at,
    r.reason AS reversal_reason
   FROM (((public.deposits d
     JOIN public.currencies ON ((currencies.code = d.currency)))
     LEFT JOIN public.statement_matches ON (((statement_matches.item_id = d.id) AND (statement_matches.kind = 'deposit'::text))))
     LEFT JOIN public.deposit_reversals r ON ((r.deposit_id = d.id)));
CREATE VIEW finance.in_transit AS
 SELECT finance.source_id(replace(awaited_items.kind, 'reversal'::text, 'deposit'::text), awaited_items.id) AS id,
    awaited_items.kind,
    ('pty_'::text || finance.hex(awaited_items.party_id)) AS party_id,
    awaited_items.currency,
    finance.major((awaited_items.amount)::numeric, currencies.decimals) AS amount,
    awaited_items.reference,
    awaited_items.created_at
   FROM (public.awaited_items
     JOIN public.currencies ON ((currencies.code = awaited_items.currency)));
CREATE TABLE public.instalments (
    listing_id bigint NOT NULL,
    number integer NOT NULL,
    due_on date NOT NULL,
    principal bigint NOT NULL,
    interest bigint NOT NULL,
    principal_paid bigint NOT NULL,
    interest_paid bigint NOT NULL,
    interest_waived bigint NOT NULL,
    paid_on date,
    CONSTRAINT instalments_check CHECK (((principal_paid <= principal) AND ((interest_paid + interest_waived) <= interest)))
);
CREATE TABLE public.loans (
    listing_id bigint NOT NULL,
    borrower_id bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    principal bigint NOT NULL,
    origination_fee bigint NOT NULL,
    servicing_fee numeric NOT NULL,
    apr numeric,
    nominal_apr numeric,
    paid_out_at timestamp with time zone NOT NULL,
    paid_out_on date NOT NULL,
    interest bigint DEFAULT 0 NOT NULL,
    principal_paid bigint DEFAULT 0 NOT NULL,
    interest_paid bigint DEFAULT 0 NOT NULL,
    servicing_fees_paid bigint DEFAULT 0 NOT NULL,
    next_due_on date,
    expected bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    expected_interest bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    written_off_at timestamp with time zone,
    written_off_principal bigint,
    write_off_reason text,
    CONSTRAINT loans_principal_check CHECK ((principal > 0)),
    CONSTRAINT never_overpaid CHECK (((principal_paid <= principal) AND (interest_paid <= interest)))
);
CREATE VIEW finance.instalments AS
 SELECT ('lst_'::text || finance.hex(i.listing_id)) AS listing_id,
    i.number,
    i.due_on,
    loans.currency,
    finance.major((i.principal)::numeric, currencies.decimals) AS principal,
    finance.major((i.interest)::numeric, currencies.decimals) AS interest,
    finance.major((i.principal_paid)::numeric, currencies.decimals) AS principal_paid,
    finance.major((i.interest_paid)::numeric, currencies.decimals) AS interest_paid,
    finance.major((i.interest_waived)::numeric, currencies.decimals) AS interest_waived,
    i.paid_on
   FROM ((public.instalments i
     JOIN public.loans USING (listing_id))
     JOIN public.currencies ON ((currencies.code = loans.currency)));
CREATE TABLE public.investments (
    listing_id bigint NOT NULL,
    investor_id bigint NOT NULL,
    principal bigint NOT NULL,
    principal_received bigint DEFAULT 0 NOT NULL,
    interest_received bigint DEFAULT 0 NOT NULL,
    paid_out_at timestamp with time zone NOT NULL,
    CONSTRAINT never_overreturned CHECK ((principal_received <= principal))
)
WITH (fillfactor='50');
CREATE VIEW finance.investments AS
 SELECT ('lst_'::text || finance.hex(i.listing_id)) AS listing_id,
    ('pty_'::text || finance.hex(i.investor_id)) AS investor_id,
    loans.currency,
    finance.major((i.principal)::numeric, currencies.decimals) AS principal,
    finance.major((i.principal_received)::numeric, currencies.decimals) AS principal_received,
    finance.major((i.interest_received)::numeric, currencies.decimals) AS interest_received,
    loans.paid_out_on
   FROM ((public.investments i
     JOIN public.loans USING (listing_id))
     JOIN public.currencies ON ((currencies.code = loans.currency)));
CREATE TABLE public.listings (
    id bigint NOT NULL,
    borrower_id bigint NOT NULL,
    amount bigint NOT NULL,
    raised bigint DEFAULT 0 NOT NULL,
    min_bid bigint NOT NULL,
    bid_step bigint NOT NULL,
    min_funding bigint NOT NULL,
    max_per_investor bigint,
    created_at timestamp with time zone NOT NULL,
    approved_at timestamp with time zone,
    opens_at timestamp with time zone,
    closes_at timestamp with time zone,
    closed_at timestamp with time zone,
    status public.listing_status DEFAULT 'draft'::public.listing_status NOT NULL,
    term_months integer NOT NULL,
    repayment public.repayment NOT NULL,
    rounding public.rounding NOT NULL,
    reflection_seconds integer DEFAULT 345600 NOT NULL,
    one_bid_per_investor boolean NOT NULL,
    requires_ticket boolean DEFAULT false NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    annual_rate numeric NOT NULL,
    origination_fee numeric DEFAULT 0 NOT NULL,
    servicing_fee numeric DEFAULT 0 NOT NULL,
    manual_share numeric DEFAULT 0 NOT NULL,
    title text NOT NULL,
    grade text COLLATE pg_catalog."C",
    decline_reason text,
    returned bigint,
    autoinvested boolean DEFAULT false NOT NULL,
    CONSTRAINT never_overfunded CHECK (((raised >= 0) AND (raised <= amount)))
)
WITH (fillfactor='50');
CREATE VIEW finance.listings AS
 SELECT ('lst_'::text || finance.hex(listings.id)) AS id,
    ('pty_'::text || finance.hex(listings.borrower_id)) AS borrower_id,
    listings.title,
    (listings.status)::text AS status,
    listings.currency,
    finance.major((listings.amount)::numeric, currencies.decimals) AS amount,
    finance.major((listings.raised)::numeric, currencies.decimals) AS raised,
    listings.annual_rate,
    listings.term_months,
    listings.created_at,
    listings.opens_at,
    listings.closes_at
   FROM (public.listings
     JOIN public.currencies ON ((currencies.code = listings.currency)));
CREATE VIEW finance.loans AS
 SELECT ('lst_'::text || finance.hex(l.listing_id)) AS listing_id,
    ('pty_'::text || finance.hex(l.borrower_id)) AS borrower_id,
    (listings.status)::text AS status,
    l.currency,
    finance.major((l.principal)::numeric, currencies.decimals) AS principal,
    finance.major((l.origination_fee)::numeric, currencies.decimals) AS origination_fee,
    finance.major(((l.principal - l.principal_paid))::numeric, currencies.decimals) AS principal_outstanding,
    finance.major((l.interest_paid)::numeric, currencies.decimals) AS interest_paid,
    finance.major((l.servicing_fees_paid)::numeric, currencies.decimals) AS servicing_fees_paid,
    l.paid_out_on,
    l.next_due_on,
    l.written_off_at,
    finance.major((l.written_off_principal)::numeric, currencies.decimals) AS written_off_principal
   FROM ((public.loans l
     JOIN public.currencies ON ((currencies.code = l.currency)))
     JOIN public.listings ON ((listings.id = l.listing_id)));
CREATE TABLE public.parties (
    id bigint NOT NULL,
    name text NOT NULL,
    external_id text,
    reference_number bigint NOT NULL,
    suspended boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone NOT NULL
);
CREATE VIEW finance.parties AS
 SELECT ('pty_'::text || finance.hex(parties.id)) AS id,
    parties.name,
    parties.external_id,
    (('RF'::text || lpad(((98 - ((((parties.reference_number % (97)::bigint) * 1000000) + 271500) % (97)::bigint)))::text, 2, '0'::text)) || parties.reference_number) AS payment_reference,
    parties.suspended,
    parties.created_at
   FROM public.parties;
CREATE VIEW finance.reconciliations AS
 SELECT finance.long_id('rec'::text, reconciliations.id) AS id,
    reconciliations.ran_at,
    reconciliations.daily_for,
    reconciliations.clean,
    reconciliations.break_count,
    (reconciliations.report ->> 'unchecked'::text) AS unchecked
   FROM public.reconciliations;
CREATE TABLE public.repayments (
    id uuid NOT NULL,
    listing_id bigint NOT NULL,
    kind public.repayment_kind NOT NULL,
    amount bigint NOT NULL,
    principal bigint NOT NULL,
    interest bigint NOT NULL,
    servicing_fee bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    CONSTRAINT repayments_amount_check CHECK ((amount > 0)),
    CONSTRAINT repayments_check CHECK ((amount = (principal + interest)))
);
CREATE VIEW finance.repayments AS
 SELECT finance.source_id('repayment'::text, r.id) AS id,
    ('lst_'::text || finance.hex(r.listing_id)) AS listing_id,
    (r.kind)::text AS kind,
    loans.currency,
    finance.major((r.amount)::numeric, currencies.decimals) AS amount,
    finance.major((r.principal)::numeric, currencies.decimals) AS principal,
    finance.major((r.interest)::numeric, currencies.decimals) AS interest,
    finance.major((r.servicing_fee)::numeric, currencies.decimals) AS servicing_fee,
    r.created_at
   FROM ((public.repayments r
     JOIN public.loans USING (listing_id))
     JOIN public.currencies ON ((currencies.code = loans.currency)));
CREATE TABLE public.bank_accounts (
    id bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL
);
CREATE TABLE public.statement_lines (
    id uuid NOT NULL,
    account_id bigint NOT NULL,
    statement_id bigint,
    booked_on date NOT NULL,
    amount bigint NOT NULL,
    party_id bigint,
    currency text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    reference text NOT NULL,
    details text NOT NULL,
    bank_references text[] NOT NULL,
    note text,
    assignment uuid,
    text_digest bigint,
    bank_ids_digest bigint,
    parties_digest bigint,
    is_reversal boolean DEFAULT false NOT NULL,
    CONSTRAINT statement_lines_status_check CHECK ((status = ANY (ARRAY['unmatched'::text, 'matched'::text, 'own_funds'::text, 'void'::text])))
);
CREATE VIEW finance.statement_lines AS
 SELECT finance.long_id('stl'::text, l.id) AS id,
    l.statement_id,
    a.name AS account,
    l.booked_on,
    l.currency,
    finance.major((l.amount)::numeric, currencies.decimals) AS amount,
    l.reference,
    l.details,
    l.status,
    ('pty_'::text || finance.hex(l.party_id)) AS party_id,
    l.note
   FROM ((public.statement_lines l
     JOIN public.bank_accounts a ON ((a.id = l.account_id)))
     JOIN public.currencies ON ((currencies.code = l.currency)));
CREATE TABLE public.statements (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    fingerprint uuid NOT NULL,
    format text NOT NULL,
    number text NOT NULL,
    first_day date NOT NULL,
    last_day date NOT NULL,
    opening bigint,
    closing bigint,
    imported_at timestamp with time zone NOT NULL,
    names_account boolean DEFAULT true NOT NULL,
    goes_on boolean DEFAULT false NOT NULL,
    may_lack_lines boolean DEFAULT false NOT NULL,
    details_digest bigint
);
CREATE VIEW finance.statements AS
 SELECT s.id,
    a.name AS account,
    a.currency,
    s.format,
    s.number,
    s.last_day,
    s.first_day,
    finance.major((s.opening)::numeric, currencies.decimals) AS opening,
    finance.major((s.closing)::numeric, currencies.decimals) AS closing,
    s.imported_at
   FROM ((public.statements s
     JOIN public.bank_accounts a ON ((a.id = s.account_id)))
     JOIN public.currencies ON ((currencies.code = a.currency)));
CREATE VIEW finance.transfers AS
 SELECT ('trf_'::text || finance.hex(transfers.id)) AS id,
    (transfers.kind)::text AS kind,
    finance.account_name((transfers.debit)::text, transfers.party_id, transfers.listing_id) AS debit_account,
    finance.account_name((transfers.credit)::text, transfers.party_id, transfers.listing_id) AS credit_account,
    transfers.currency,
    finance.major((transfers.amount)::numeric, currencies.decimals) AS amount,
    transfers.posted_at,
    ('lst_'::text || finance.hex(transfers.listing_id)) AS listing_id,
    (('bid_'::text || finance.hex(transfers.listing_id)) || finance.hex(transfers.bid_suffix)) AS bid_id,
    finance.source_id((transfers.kind)::text, transfers.source_id) AS source_id
   FROM (public.transfers
     JOIN public.currencies ON ((currencies.code = transfers.currency)));
CREATE VIEW finance.wallets AS
 SELECT ('pty_'::text || finance.hex(wallets.party_id)) AS party_id,
    wallets.currency,
    finance.major((wallets.available)::numeric, currencies.decimals) AS available,
    finance.major((wallets.held)::numeric, currencies.decimals) AS held
   FROM (public.wallets
     JOIN public.currencies ON ((currencies.code = wallets.currency)));
CREATE TABLE public.payout_accounts (
    id uuid NOT NULL,
    party_id bigint NOT NULL,
    holder text NOT NULL,
    account_number text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    removed_at timestamp with time zone
);
CREATE VIEW finance.withdrawals AS
 SELECT finance.long_id('wdr'::text, w.id) AS id,
    ('pty_'::text || finance.hex(w.party_id)) AS party_id,
    (w.status)::text AS status,
    w.currency,
    finance.major((w.amount)::numeric, currencies.decimals) AS amount,
    a.holder,
    a.account_number,
    w.reference,
    w.reason,
    w.created_at,
    w.settled_at,
    finance.long_id('stl'::text, statement_matches.line_id) AS statement_line_id
   FROM (((public.withdrawals w
     JOIN public.currencies ON ((currencies.code = w.currency)))
     JOIN public.payout_accounts a ON ((a.id = w.payout_account_id)))
     LEFT JOIN public.statement_matches ON (((statement_matches.item_id = w.id) AND (statement_matches.kind = 'withdrawal'::text))));
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.api_keys (
    id uuid NOT NULL,
    name text NOT NULL,
    role public.key_role NOT NULL,
    sha256 bytea NOT NULL,
    created_at timestamp with time zone NOT NULL,
    revoked_at timestamp with time zone
);
ALTER TABLE public.audit_log ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.audit_log_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE public.autoinvest_orders ALTER COLUMN turn ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.autoinvest_orders_turn_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.autoinvest_turns (
    investor_id bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    turn bigint NOT NULL
)
WITH (fillfactor='50');
ALTER TABLE public.bank_accounts ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.bank_accounts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.console_sessions (
    sha256 bytea NOT NULL,
    key_id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.events (
    id bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    listing_id bigint,
    kind text NOT NULL,
    party_ids bigint[] NOT NULL,
    data json NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY public.events ALTER COLUMN party_ids SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.events ALTER COLUMN data SET STORAGE EXTERNAL;
ALTER TABLE public.events ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.events_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.events_pruned (
    through bigint NOT NULL
);
CREATE TABLE public.gates (
    listing_id bigint NOT NULL
);
CREATE TABLE public.large_investors (
    investor_id bigint NOT NULL
);
CREATE VIEW public.latest_statements AS
 SELECT a.id AS account_id,
    latest.last_day,
    s.closing
   FROM public.bank_accounts a,
    LATERAL ( SELECT statements.last_day
           FROM public.statements
          WHERE ((statements.account_id = a.id) AND (statements.closing IS NOT NULL))
          ORDER BY statements.last_day DESC
         LIMIT 1) latest,
    LATERAL ( SELECT statements.closing
           FROM public.statements
          WHERE ((statements.account_id = a.id) AND (statements.last_day = latest.last_day) AND (statements.closing IS NOT NULL))
          ORDER BY (statements.closing IN ( SELECT statements_1.opening
                   FROM public.statements statements_1
                  WHERE ((statements_1.account_id = a.id) AND (statements_1.last_day = latest.last_day) AND (statements_1.opening <> statements_1.closing)))), statements.id DESC
         LIMIT 1) s;
CREATE TABLE public.parked_messages (
    id bigint NOT NULL,
    lane integer NOT NULL,
    body bytea NOT NULL,
    sha256 bytea NOT NULL,
    cause text NOT NULL,
    parked_at timestamp with time zone NOT NULL
);
ALTER TABLE public.parked_messages ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.parked_messages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE public.parties ALTER COLUMN reference_number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.parties_reference_number_seq
    START WITH 10000001
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.pauses (
    activity text NOT NULL,
    paused_at timestamp with time zone NOT NULL,
    reason text,
    CONSTRAINT pauses_activity_check CHECK ((activity = ANY (ARRAY['bids'::text, 'payouts'::text])))
);
CREATE TABLE public.portfolio_sums (
    investor_id bigint NOT NULL,
    currency text NOT NULL COLLATE pg_catalog."C",
    day integer NOT NULL,
    loans bigint NOT NULL,
    invested bigint NOT NULL,
    principal_received bigint NOT NULL,
    interest_received bigint NOT NULL,
    losses bigint NOT NULL,
    due_on date[] NOT NULL,
    principal bigint[] NOT NULL,
    interest bigint[] NOT NULL,
    at_risk bigint[] NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.restock_orders (
    listing_id bigint NOT NULL,
    suffix bigint NOT NULL
);
ALTER TABLE public.statements ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.statements_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE public.transfers ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.transfers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.webhook_deliveries (
    endpoint_id uuid NOT NULL,
    event_id bigint NOT NULL,
    event_type text NOT NULL,
    status public.delivery_status NOT NULL,
    failures integer NOT NULL,
    next_attempt_at timestamp with time zone,
    attempts jsonb NOT NULL,
    CONSTRAINT webhook_deliveries_check CHECK (((next_attempt_at IS NOT NULL) = (status = 'pending'::public.delivery_status)))
);
CREATE TABLE public.webhook_endpoints (
    id uuid NOT NULL,
    url text NOT NULL,
    event_types text[],
    enabled boolean DEFAULT true NOT NULL,
    created_at timestamp with time zone NOT NULL,
    last_event_id bigint NOT NULL,
    leased_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    failing_since timestamp with time zone,
    resting_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL
);
CREATE TABLE public.webhook_secrets (
    endpoint_id uuid NOT NULL,
    secret text NOT NULL,
    expires_at timestamp with time zone
);
INSERT INTO public._sqlx_migrations VALUES
	(1, 'foundation', '2027-01-04 15:38:49.463428+00', true, '\xa5837bb31c6b951ea08af0cb0e1d4f1287344909dfa61d28056ca3b7e98b82128256c4064de864f4dccef5d4b33fa9f1', 122142093),
	(2, 'listings and bids', '2027-01-04 15:38:49.59112+00', true, '\xc2c01dce2fad60a1a4c1dbcf16cb926d38fd896f32e41deaf90011b12e8a2f3f63f35d73a4a8816844d0454cff3a9a22', 50203407),
	(3, 'loans', '2027-01-04 15:38:49.645957+00', true, '\x7846d57c020e1dd5a20471c8c7b15e94b2186924b80d4b1773311c5195a57bede7ab807bcf6de01906f2ae92672c3154', 74773033),
	(4, 'finance', '2027-01-04 15:38:49.725452+00', true, '\xd30129cd5a0040292c0f90e00005f755b7230f0bda76e09592b85f47a261967abeabab751bee0bb582b026fab647318c', 128275842),
	(5, 'finance views', '2027-01-04 15:38:49.858596+00', true, '\x41c4d9690ea0f11a596829e64ea6cf42affa2b1ce317f593ae45039f3d9f219d0f541dc55c74ff8e3ca222373f50d641', 26965378),
	(6, 'investors', '2027-01-04 15:38:49.889548+00', true, '\xc4c6c7f9089936e778118bf4f53266974e562c91b3ce2c8692d5fc05dc1b021fe56a2901cff1cb8cb8df91aca367bd0f', 52904266),
	(7, 'operations', '2027-01-04 15:38:49.94343+00', true, '\x32aaa7336d1c8d44a3de0eba86a5d1d8b331849d197ec7ee3403f2e7a598db822326c91027aecebd541b5e52ba9ed952', 43794479),
	(8, 'console', '2027-01-04 15:38:49.990303+00', true, '\x1f4834144b116e17f81ef2e2126900214497c4bf12fa642249336af357ab72b693bd515d8bbc827ea4a25e1034dc7123', 15977100),
	(9, 'large books', '2027-01-04 15:38:50.006394+00', true, '\x94b32c8414fd69f5d80d4c87df9443ac037639cf164854098328b2739b40d6532f25315a0f6e06c701570e34fbdf1248', 95337465),
	(10, 'statement marks', '2027-01-04 15:38:50.105604+00', true, '\xa001871428995148986d0531156107c2a9022f20a00245bc0ad64289777b610ff3b048ab0baeea6131f037fa9ef20867', 3843763);
INSERT INTO public.api_keys VALUES
	('01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'operator', '\xa347a03dec81601c79bbfa76cefe4be0cad71a945cc34fbfbbd34309c1a80a59', '2026-01-30 09:00:00+00', NULL),
	('01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'finance', '\x489683acef1ea4653a73f26cede03f05ea5d83466199aa315c6908c07cdc53a1', '2026-01-30 09:00:00+00', NULL),
	('01a2e15a-7009-7672-90ec-ed064873a589', 'signin', 'signin', '\x8620222033537d58046af44df5d40869528fae96bea069e09336f8a8f6c5bbcf', '2026-01-30 09:00:00+00', NULL);
INSERT INTO public.audit_log OVERRIDING SYSTEM VALUE VALUES
	(1, '2026-01-30 09:00:00+00', NULL, 'command line', 'key.create', 'key_01a2e15a6fdf7332a716fa6823417f38', NULL),
	(2, '2026-01-30 09:00:00+00', NULL, 'command line', 'key.create', 'key_01a2e15a6ff1733d8e2f8bf2f2a55e16', NULL),
	(3, '2026-01-30 09:00:00+00', NULL, 'command line', 'key.create', 'key_01a2e15a7009767290eced064873a589', NULL),
	(4, '2026-01-30 10:00:00.273548+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.create', 'pty_183e3ced2707b1e5', NULL),
	(5, '2026-01-30 10:00:00.302032+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.create', 'pty_040e2a434e7311ad', NULL),
	(6, '2026-01-30 10:00:00.304844+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.create', 'pty_3ed88976d20764e7', NULL),
	(7, '2026-01-30 10:00:00.312827+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.create', 'pty_5cfd9568320f5220', NULL),
	(8, '2026-01-30 10:00:00.316772+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.create', 'pty_62db92485608e968', NULL),
	(9, '2026-01-30 10:00:00.327759+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.create', 'pty_08c2918288e82afe', NULL),
	(10, '2026-01-30 10:00:00.352804+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.create', 'pty_1b4e163a24f57678', NULL),
	(11, '2026-01-30 10:00:00.363059+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.create', 'pty_7e217c882105e54a', NULL),
	(12, '2026-01-30 10:00:00.380677+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.suspend', 'pty_7e217c882105e54a', NULL),
	(13, '2026-01-30 10:00:00.390539+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'deposit.enter', 'dep_6a0c4f8949be4d615ba965d7bc925306', NULL),
	(14, '2026-01-30 10:00:00.412011+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement.import', 'statements 1 to 1', NULL),
	(15, '2026-01-30 10:00:00.44988+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement_line.assign', 'stl_01a2e15a71ae77b1b10751792a49ae39', 'The platform''s own'),
	(16, '2026-01-30 10:00:00.478445+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement.import', 'statements 2 to 2', NULL),
	(17, '2026-01-31 10:00:00.016213+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_59c5c6834ec00827', NULL),
	(18, '2026-01-31 10:00:00.166131+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_59c5c6834ec00827', NULL),
	(19, '2026-01-31 10:00:00.21615+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_56b69b7ff187d810', NULL),
	(20, '2026-01-31 10:00:00.297114+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_56b69b7ff187d810', NULL),
	(21, '2026-01-31 10:00:00.337305+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_6991e669902bafce', NULL),
	(22, '2026-01-31 10:00:00.423557+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_6991e669902bafce', NULL),
	(23, '2026-01-31 10:00:00.463493+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_6df307484b8ce92d', NULL),
	(24, '2026-01-31 10:00:00.667154+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_6df307484b8ce92d', NULL),
	(25, '2026-01-31 10:00:00.698244+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_6f8794c42d76c7a5', NULL),
	(26, '2026-01-31 10:00:00.793758+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_6f8794c42d76c7a5', NULL),
	(27, '2026-01-31 10:00:00.816835+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_4be3ff1ab034e7cb', NULL),
	(28, '2026-01-31 10:00:00.899477+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_4be3ff1ab034e7cb', NULL),
	(29, '2026-01-31 10:00:00.931856+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_785503088ef51f15', NULL),
	(30, '2026-01-31 10:00:00.991944+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_785503088ef51f15', NULL),
	(31, '2026-01-31 10:00:01.017845+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_5f5be68150416ecd', NULL),
	(32, '2026-01-31 10:00:01.065777+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_5f5be68150416ecd', NULL),
	(33, '2026-01-31 10:00:01.089304+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_0729f0b0a012e94f', NULL),
	(34, '2026-01-31 10:00:01.173632+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_0729f0b0a012e94f', NULL),
	(35, '2026-01-31 10:00:01.209733+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_24b0088aa6b23bf0', NULL),
	(36, '2026-01-31 10:00:01.273279+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.disburse', 'lst_24b0088aa6b23bf0', NULL),
	(37, '2026-01-31 10:00:01.322272+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_261557ffe5d2b830', NULL),
	(38, '2026-02-10 10:00:00.031586+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'day.close', '2026-01-31', NULL),
	(39, '2026-04-16 10:00:00.036363+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'day.close', '2026-03-31', 'Quarter end'),
	(40, '2026-05-10 10:00:00.005555+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.write_off', 'lst_0729f0b0a012e94f', 'Insolvent'),
	(41, '2026-06-01 10:00:00.003286+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'listing.recover', 'rep_25f4ab993a1fe2fd4b2dc6000f4cf952', NULL),
	(42, '2026-06-01 10:00:00.029715+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'day.close', '2026-05-31', NULL),
	(43, '2026-06-10 10:00:00.045218+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.decline', 'lst_2eb1d95d530b96b9', 'Too risky'),
	(44, '2026-06-10 10:00:00.077529+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_70be760839970dae', NULL),
	(45, '2026-06-10 10:00:00.106969+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_5bdaa2ea7fc61b4f', NULL),
	(46, '2026-06-10 10:00:00.329678+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_0394d776501be932', NULL),
	(47, '2026-06-10 10:00:00.432415+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.approve', 'lst_4313e7862b4c47cc', NULL),
	(48, '2026-06-10 10:00:00.486049+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'payout_account.register', 'acc_01a2e15a7c967365bc9ad64c59842157', NULL),
	(49, '2026-06-10 10:00:00.523842+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'withdrawal.fail', 'wdr_1fac80e0d16b878a64c3ee0522d87424', 'The account is closed'),
	(50, '2026-06-10 10:00:00.536938+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement.import', 'statements 3 to 3', NULL),
	(51, '2026-06-10 10:00:00.536938+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'withdrawal.pay', 'wdr_b0d8c3c8441aa09be67b4156e6a12b8d', NULL),
	(52, '2026-06-10 10:00:00.566094+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement_line.assign', 'stl_01a2e15a7cc977d787a6736942e8c718', 'The platform''s own'),
	(53, '2026-06-10 10:00:00.615258+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'listing.cancel', 'lst_4313e7862b4c47cc', NULL),
	(54, '2026-06-11 10:00:00.005664+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'deposit.reverse', 'dep_01a2e15a7cd8765f9de23e763bd18843', 'Recalled'),
	(55, '2026-06-11 10:00:00.026835+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'correction.post', 'cor_0b7e5280a9e39d8f052c7229ad18fc3f', 'Agreed'),
	(56, '2026-06-11 10:00:00.042988+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'correction.post', 'cor_9fce1ca6953b05f231366cb4a5af3a2f', 'Agreed'),
	(57, '2026-06-11 10:00:00.053092+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'correction.post', 'cor_0c3aef6e5d4eb2c5af120e8b8f57a46a', 'Agreed'),
	(58, '2026-06-11 10:00:00.067673+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'deposit.enter', 'dep_0a9dd95e868978bf3ce5e4f7cff02c00', NULL),
	(59, '2026-06-11 10:00:00.089746+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement.import', 'statements 4 to 4', NULL),
	(60, '2026-06-11 10:00:00.128311+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement_line.assign', 'stl_01a2e15a7d7e7781a165c6ca9e2da618', 'The platform''s own'),
	(61, '2026-06-12 10:00:00.007907+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement.import', 'statements 5 to 5', NULL),
	(62, '2026-06-12 10:00:00.061219+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'statement.import', 'statements 6 to 6', NULL),
	(63, '2026-06-15 08:00:00.001505+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'deposit.enter', 'dep_2d016ebaf7da71e2f337a9c1de59e6b9', NULL),
	(64, '2026-06-15 08:00:00.022406+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'withdrawal.pay', 'wdr_881c922f2cf678fc37750400cadf3135', NULL),
	(65, '2026-06-15 08:00:00.045883+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'webhook.create', 'whk_01a2e15a7e2b72c983cefbdd8f46105c', NULL),
	(66, '2026-06-15 08:00:00.064308+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'webhook.disable', 'whk_01a2e15a7e2b72c983cefbdd8f46105c', NULL),
	(67, '2026-06-15 08:00:00.093355+00', '01a2e15a-6ff1-733d-8e2f-8bf2f2a55e16', 'finance', 'reconciliation.run', 'rec_01a2e15a7ea074749ff99b9edb636cf3', NULL),
	(68, '2026-06-15 08:00:03.452022+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.suspend', 'pty_040e2a434e7311ad', NULL),
	(69, '2026-06-15 08:00:04.742173+00', '01a2e15a-6fdf-7332-a716-fa6823417f38', 'operator', 'party.reinstate', 'pty_040e2a434e7311ad', NULL);
INSERT INTO public.autoinvest_orders OVERRIDING SYSTEM VALUE VALUES
	(6618781730424101711, 292217494393000365, -3650091020606719690, 5000, 2, '01a2e15a-720c-72a4-ae5e-a6caac4dd9c3', true);
INSERT INTO public.autoinvest_rules VALUES
	('01a2e15a-7216-7706-89b1-71beb0cfaba5', 4528520568743879911, 'EUR', 2500, NULL, NULL, NULL, NULL, '{A}', NULL, NULL, NULL, 0, 0, NULL, '2026-01-30 10:00:00.520321+00'),
	('01a2e15a-720c-72a4-ae5e-a6caac4dd9c3', 292217494393000365, 'EUR', 5000, 15, NULL, NULL, NULL, '{}', NULL, NULL, 100000, 0, 5000, '2026-01-30 10:00:00.510386+00', '2026-01-30 10:00:00.510386+00');
INSERT INTO public.autoinvest_turns VALUES
	(292217494393000365, 'EUR', 2);
INSERT INTO public.bank_accounts OVERRIDING SYSTEM VALUE VALUES
	(1, 'EUR', 'NL91ABNA0417164300'),
	(2, 'JPY', ''),
	(3, 'EUR', '417164300/001');
INSERT INTO public.bids VALUES
	(6468794707051808807, -7290420593148672202, 1746900694726062565, 50000, 50000, '2026-01-31 10:00:00.049087+00', '2026-01-31 10:00:00.049087+00', 'invested', 'EUR', false, NULL, 52625709),
	(6468794707051808807, -7154669189216863693, 292217494393000365, 33333, 33333, '2026-01-31 10:00:00.116164+00', '2026-01-31 10:00:00.116164+00', 'invested', 'EUR', false, NULL, 1553095893),
	(6468794707051808807, 5411474236897199610, 4528520568743879911, 16667, 16667, '2026-01-31 10:00:00.137904+00', '2026-01-31 10:00:00.137904+00', 'invested', 'EUR', false, NULL, 346001456),
	(6248352506838505488, -2113337856354979722, 1746900694726062565, 70000, 70000, '2026-01-31 10:00:00.237533+00', '2026-01-31 10:00:00.237533+00', 'invested', 'EUR', false, NULL, -1979869473),
	(6248352506838505488, -1271277268095146106, 4528520568743879911, 30000, 30000, '2026-01-31 10:00:00.275875+00', '2026-01-31 10:00:00.275875+00', 'invested', 'EUR', false, NULL, 2035897259),
	(7607114586670215118, 129496424708661645, 1746900694726062565, 50000, 50000, '2026-01-31 10:00:00.346097+00', '2026-01-31 10:00:00.346097+00', 'invested', 'EUR', false, NULL, 1805425801),
	(7607114586670215118, 8322857367244317485, 292217494393000365, 33333, 33333, '2026-01-31 10:00:00.38269+00', '2026-01-31 10:00:00.38269+00', 'invested', 'EUR', false, NULL, -1780345697),
	(7607114586670215118, 2578617014400245411, 4528520568743879911, 16667, 16667, '2026-01-31 10:00:00.402709+00', '2026-01-31 10:00:00.402709+00', 'invested', 'EUR', false, NULL, 1183576217),
	(7922684176561400109, -7631362938266003187, 292217494393000365, 5000, 5000, '2026-01-31 10:00:00.588879+00', '2026-01-31 10:00:00.588879+00', 'invested', 'EUR', true, NULL, -1629233055),
	(7922684176561400109, 7049979847647515233, 1746900694726062565, 95000, 95000, '2026-01-31 10:00:00.637924+00', '2026-01-31 10:00:00.637924+00', 'invested', 'EUR', false, NULL, 1753551059),
	(8036555630363199397, -4301970044628386595, 1746900694726062565, 50000, 50000, '2026-01-31 10:00:00.711556+00', '2026-01-31 10:00:00.711556+00', 'invested', 'EUR', false, NULL, 1481501464),
	(8036555630363199397, -3741409356140605344, 292217494393000365, 33333, 33333, '2026-01-31 10:00:00.75221+00', '2026-01-31 10:00:00.75221+00', 'invested', 'EUR', false, NULL, -1109916461),
	(8036555630363199397, 1816744837315000239, 4528520568743879911, 16667, 16667, '2026-01-31 10:00:00.770522+00', '2026-01-31 10:00:00.770522+00', 'invested', 'EUR', false, NULL, 1935856636),
	(5468494862648403915, 3247865697730035235, 1746900694726062565, 70000, 70000, '2026-01-31 10:00:00.827554+00', '2026-01-31 10:00:00.827554+00', 'invested', 'EUR', false, NULL, -646727742),
	(5468494862648403915, 4793524915495311289, 4528520568743879911, 30000, 30000, '2026-01-31 10:00:00.873891+00', '2026-01-31 10:00:00.873891+00', 'invested', 'EUR', false, NULL, -2131806870),
	(8670839992864808725, -3539656324322115823, 1746900694726062565, 70000, 70000, '2026-01-31 10:00:00.938022+00', '2026-01-31 10:00:00.938022+00', 'invested', 'EUR', false, NULL, -851286291),
	(8670839992864808725, 4648204568376981992, 4528520568743879911, 30000, 30000, '2026-01-31 10:00:00.966043+00', '2026-01-31 10:00:00.966043+00', 'invested', 'EUR', false, NULL, -2078191863),
	(6871339099555458765, 3668833018856954973, 1746900694726062565, 100000, 100000, '2026-01-31 10:00:01.027706+00', '2026-01-31 10:00:01.027706+00', 'invested', 'EUR', false, NULL, 2018511179),
	(516208273701136719, -3764407618696442379, 1746900694726062565, 50000, 50000, '2026-01-31 10:00:01.099627+00', '2026-01-31 10:00:01.099627+00', 'invested', 'EUR', false, NULL, 575606023),
	(516208273701136719, 6412752760335924298, 292217494393000365, 33333, 33333, '2026-01-31 10:00:01.130648+00', '2026-01-31 10:00:01.130648+00', 'invested', 'EUR', false, NULL, -1776066872),
	(516208273701136719, -3417176013621183831, 4528520568743879911, 16667, 16667, '2026-01-31 10:00:01.150771+00', '2026-01-31 10:00:01.150771+00', 'invested', 'EUR', false, NULL, 313129450),
	(2643622372861688816, 2472922333633604000, 1746900694726062565, 66667, 66667, '2026-01-31 10:00:01.218265+00', '2026-01-31 10:00:01.218265+00', 'invested', 'JPY', false, NULL, -936844000),
	(2643622372861688816, 1498171776016531967, 292217494393000365, 33333, 33333, '2026-01-31 10:00:01.252116+00', '2026-01-31 10:00:01.252116+00', 'invested', 'JPY', false, NULL, -1443023197),
	(2744196304536254512, 2567997046192604098, 292217494393000365, 4000, 4000, '2026-01-31 10:00:01.328936+00', '2026-02-04 10:00:01.328936+00', 'released', 'EUR', false, NULL, -1789956189),
	(6618781730424101711, -3650091020606719690, 292217494393000365, 5000, 5000, '2026-06-10 10:00:00.169724+00', '2026-06-14 10:00:00.169724+00', 'accepted', 'EUR', true, NULL, -679098534),
	(6618781730424101711, 4610990465589403507, 4528520568743879911, 7000, 7000, '2026-06-10 10:00:00.227198+00', '2026-06-14 10:00:00.227198+00', 'cancelled', 'EUR', false, NULL, 820560277),
	(258067981817080114, -1882637693022918362, 1746900694726062565, 70000, 70000, '2026-06-10 10:00:00.340005+00', '2026-06-10 10:00:00.340005+00', 'accepted', 'EUR', false, NULL, -982191095),
	(258067981817080114, -2925494075263876440, 4528520568743879911, 30000, 30000, '2026-06-10 10:00:00.389686+00', '2026-06-10 10:00:00.389686+00', 'accepted', 'EUR', false, NULL, -713893520),
	(6618781730424101711, 889982990620194992, 7123448074995296616, 6000, 6000, '2026-06-10 10:00:00.588374+00', '2026-06-14 10:00:00.588374+00', 'accepted', 'EUR', false, NULL, 813416309),
	(4833461388536727500, -458574140876687877, 292217494393000365, 3000, 3000, '2026-06-10 10:00:00.439211+00', '2026-06-14 10:00:00.439211+00', 'released', 'EUR', false, NULL, -110199964),
	(6618781730424101711, -3137260333606912735, 292217494393000365, 2000, 2000, '2026-06-15 08:00:03.397148+00', NULL, 'rejected', 'EUR', false, 'investor_suspended', -378901683);
INSERT INTO public.closed_balances VALUES
	('2026-01-31', 'JPY', 'bank', 400000, 0),
	('2026-01-31', 'EUR', 'unmatched', 300000, 300000),
	('2026-01-31', 'JPY', 'loan', 100000, 100000),
	('2026-01-31', 'EUR', 'loan', 900000, 900000),
	('2026-01-31', 'EUR', 'fees', 0, 314000),
	('2026-01-31', 'EUR', 'held', 900000, 904000),
	('2026-01-31', 'EUR', 'available', 904000, 4236000),
	('2026-01-31', 'JPY', 'fees', 0, 2000),
	('2026-01-31', 'EUR', 'bank', 3950000, 300000),
	('2026-01-31', 'JPY', 'available', 100000, 498000),
	('2026-01-31', 'JPY', 'held', 100000, 100000),
	('2026-03-31', 'JPY', 'bank', 400000, 0),
	('2026-03-31', 'EUR', 'unmatched', 300000, 300000),
	('2026-03-31', 'JPY', 'loan', 134092, 134092),
	('2026-03-31', 'EUR', 'loan', 1133946, 1133946),
	('2026-03-31', 'EUR', 'fees', 0, 315300),
	('2026-03-31', 'EUR', 'held', 904000, 904000),
	('2026-03-31', 'EUR', 'available', 1137946, 4472646),
	('2026-03-31', 'JPY', 'fees', 0, 2119),
	('2026-03-31', 'EUR', 'bank', 3950000, 300000),
	('2026-03-31', 'JPY', 'available', 134092, 531973),
	('2026-03-31', 'JPY', 'held', 100000, 100000),
	('2026-05-31', 'JPY', 'bank', 400000, 0),
	('2026-05-31', 'EUR', 'unmatched', 300000, 300000),
	('2026-05-31', 'JPY', 'loan', 168184, 168184),
	('2026-05-31', 'EUR', 'loan', 1301545, 1301545),
	('2026-05-31', 'EUR', 'fees', 0, 316277),
	('2026-05-31', 'EUR', 'held', 904000, 904000),
	('2026-05-31', 'EUR', 'available', 1305545, 4639268),
	('2026-05-31', 'JPY', 'fees', 0, 2195),
	('2026-05-31', 'EUR', 'bank', 3950000, 300000),
	('2026-05-31', 'JPY', 'available', 168184, 565989),
	('2026-05-31', 'JPY', 'held', 100000, 100000);
INSERT INTO public.closed_days VALUES
	('2026-01-31', '2026-01-31 23:00:00+00', '2026-02-10 10:00:00.031586+00'),
	('2026-03-31', '2026-03-31 22:00:00+00', '2026-04-16 10:00:00.036363+00'),
	('2026-05-31', '2026-05-31 22:00:00+00', '2026-06-01 10:00:00.029715+00');
INSERT INTO public.corrections VALUES
	('0b7e5280-a9e3-9d8f-052c-7229ad18fc3f', 4528520568743879911, 'credit', 'EUR', 300, 'Agreed', '2026-06-11 10:00:00.026835+00'),
	('9fce1ca6-953b-05f2-3136-6cb4a5af3a2f', 292217494393000365, 'charge', 'EUR', 200, 'Agreed', '2026-06-11 10:00:00.042988+00'),
	('0c3aef6e-5d4e-b2c5-af12-0e8b8f57a46a', 7123448074995296616, 'debt_write_off', 'EUR', 1000, 'Agreed', '2026-06-11 10:00:00.053092+00');
INSERT INTO public.currencies VALUES
	('AED', 2),
	('AFN', 2),
	('ALL', 2),
	('AMD', 2),
	('XCG', 2),
	('AOA', 2),
	('ARS', 2),
	('AUD', 2),
	('AWG', 2),
	('AZN', 2),
	('BAM', 2),
	('BBD', 2),
	('BDT', 2),
	('BGN', 2),
	('BHD', 3),
	('BIF', 0),
	('BMD', 2),
	('BND', 2),
	('BOB', 2),
	('BOV', 2),
	('BRL', 2),
	('BSD', 2),
	('BTN', 2),
	('BWP', 2),
	('BYN', 2),
	('BZD', 2),
	('CAD', 2),
	('CDF', 2),
	('CHE', 2),
	('CHF', 2),
	('CHW', 2),
	('CLF', 4),
	('CLP', 0),
	('CNY', 2),
	('COP', 2),
	('COU', 2),
	('CRC', 2),
	('CUC', 2),
	('CUP', 2),
	('CVE', 2),
	('CZK', 2),
	('DJF', 0),
	('DKK', 2),
	('DOP', 2),
	('DZD', 2),
	('EGP', 2),
	('ERN', 2),
	('ETB', 2),
	('EUR', 2),
	('FJD', 2),
	('FKP', 2),
	('GBP', 2),
	('GEL', 2),
	('GHS', 2),
	('GIP', 2),
	('GMD', 2),
	('GNF', 0),
	('GTQ', 2),
	('GYD', 2),
	('HKD', 2),
	('HNL', 2),
	('HRK', 2),
	('HTG', 2),
	('HUF', 2),
	('IDR', 2),
	('ILS', 2),
	('INR', 2),
	('IQD', 3),
	('IRR', 2),
	('ISK', 0),
	('JMD', 2),
	('JOD', 3),
	('JPY', 0),
	('KES', 2),
	('KGS', 2),
	('KHR', 2),
	('KMF', 0),
	('KPW', 2),
	('KRW', 0),
	('KWD', 3),
	('KYD', 2),
	('KZT', 2),
	('LAK', 2),
	('LBP', 2),
	('LKR', 2),
	('LRD', 2),
	('LSL', 2),
	('LYD', 3),
	('MAD', 2),
	('MDL', 2),
	('MGA', 2),
	('MKD', 2),
	('MMK', 2),
	('MNT', 2),
	('MOP', 2),
	('MRU', 2),
	('MUR', 2),
	('MVR', 2),
	('MWK', 2),
	('MXN', 2),
	('MXV', 2),
	('MYR', 2),
	('MZN', 2),
	('NAD', 2),
	('NGN', 2),
	('NIO', 2),
	('NOK', 2),
	('NPR', 2),
	('NZD', 2),
	('OMR', 3),
	('PAB', 2),
	('PEN', 2),
	('PGK', 2),
	('PHP', 2),
	('PKR', 2),
	('PLN', 2),
	('PYG', 0),
	('QAR', 2),
	('RON', 2),
	('RSD', 2),
	('RUB', 2),
	('RWF', 0),
	('SAR', 2),
	('SBD', 2),
	('SCR', 2),
	('SDG', 2),
	('SEK', 2),
	('SGD', 2),
	('SHP', 2),
	('SLE', 2),
	('SLL', 2),
	('SOS', 2),
	('SRD', 2),
	('SSP', 2),
	('STN', 2),
	('SVC', 2),
	('SYP', 2),
	('SZL', 2),
	('THB', 2),
	('TJS', 2),
	('TMT', 2),
	('TND', 3),
	('TOP', 2),
	('TRY', 2),
	('TTD', 2),
	('TWD', 2),
	('TZS', 2),
	('UAH', 2),
	('UGX', 0),
	('USD', 2),
	('USN', 2),
	('UYI', 0),
	('UYU', 2),
	('UYW', 4),
	('UZS', 2),
	('VED', 2),
	('VES', 2),
	('VND', 0),
	('VUV', 0),
	('WST', 2),
	('XAD', 2),
	('XAF', 0),
	('XCD', 2),
	('XOF', 0),
	('XPF', 0),
	('YER', 2),
	('ZAR', 2),
	('ZMW', 2),
	('ZWL', 2),
	('ZWG', 2);
INSERT INTO public.daily_totals VALUES
	('2026-01-30', 'EUR', 'bank', 'available', 3350000),
	('2026-01-30', 'EUR', 'bank', 'fees', 300000),
	('2026-01-30', 'EUR', 'bank', 'unmatched', 300000),
	('2026-01-30', 'EUR', 'unmatched', 'bank', 300000),
	('2026-01-30', 'JPY', 'bank', 'available', 400000),
	('2026-01-31', 'EUR', 'available', 'held', 904000),
	('2026-01-31', 'EUR', 'held', 'loan', 900000),
	('2026-01-31', 'EUR', 'loan', 'available', 886000),
	('2026-01-31', 'EUR', 'loan', 'fees', 14000),
	('2026-01-31', 'JPY', 'available', 'held', 100000),
	('2026-01-31', 'JPY', 'held', 'loan', 100000),
	('2026-01-31', 'JPY', 'loan', 'available', 98000),
	('2026-01-31', 'JPY', 'loan', 'fees', 2000),
	('2026-02-10', 'EUR', 'available', 'loan', 60000),
	('2026-02-10', 'EUR', 'loan', 'available', 59468),
	('2026-02-10', 'EUR', 'loan', 'fees', 532),
	('2026-02-28', 'EUR', 'available', 'loan', 104434),
	('2026-02-28', 'EUR', 'held', 'available', 4000),
	('2026-02-28', 'EUR', 'loan', 'available', 103934),
	('2026-02-28', 'EUR', 'loan', 'fees', 500),
	('2026-02-28', 'JPY', 'available', 'loan', 17046),
	('2026-02-28', 'JPY', 'loan', 'available', 16981),
	('2026-02-28', 'JPY', 'loan', 'fees', 65),
	('2026-03-31', 'EUR', 'available', 'loan', 69512),
	('2026-03-31', 'EUR', 'loan', 'available', 69244),
	('2026-03-31', 'EUR', 'loan', 'fees', 268),
	('2026-03-31', 'JPY', 'available', 'loan', 17046),
	('2026-03-31', 'JPY', 'loan', 'available', 16992),
	('2026-03-31', 'JPY', 'loan', 'fees', 54),
	('2026-04-01', 'EUR', 'available', 'loan', 20000),
	('2026-04-01', 'EUR', 'loan', 'available', 19400),
	('2026-04-01', 'EUR', 'loan', 'fees', 600),
	('2026-04-16', 'EUR', 'available', 'loan', 77686),
	('2026-04-16', 'EUR', 'loan', 'available', 77567),
	('2026-04-16', 'EUR', 'loan', 'fees', 119),
	('2026-04-30', 'EUR', 'available', 'loan', 52258),
	('2026-04-30', 'EUR', 'loan', 'available', 52091),
	('2026-04-30', 'EUR', 'loan', 'fees', 167),
	('2026-04-30', 'JPY', 'available', 'loan', 17046),
	('2026-04-30', 'JPY', 'loan', 'available', 17003),
	('2026-04-30', 'JPY', 'loan', 'fees', 43),
	('2026-05-31', 'EUR', 'available', 'loan', 17655),
	('2026-05-31', 'EUR', 'loan', 'available', 17564),
	('2026-05-31', 'EUR', 'loan', 'fees', 91),
	('2026-05-31', 'JPY', 'available', 'loan', 17046),
	('2026-05-31', 'JPY', 'loan', 'available', 17013),
	('2026-05-31', 'JPY', 'loan', 'fees', 33),
	('2026-06-01', 'EUR', 'available', 'loan', 5000),
	('2026-06-01', 'EUR', 'loan', 'available', 4916),
	('2026-06-01', 'EUR', 'loan', 'fees', 84),
	('2026-06-10', 'EUR', 'available', 'held', 121000),
	('2026-06-10', 'EUR', 'available', 'payouts', 34500),
	('2026-06-10', 'EUR', 'held', 'available', 10000),
	('2026-06-10', 'EUR', 'bank', 'available', 9000),
	('2026-06-10', 'EUR', 'bank', 'unmatched', 4500),
	('2026-06-10', 'EUR', 'fees', 'bank', 1200),
	('2026-06-10', 'EUR', 'payouts', 'available', 4500),
	('2026-06-10', 'EUR', 'payouts', 'bank', 30000),
	('2026-06-10', 'EUR', 'unmatched', 'bank', 1200),
	('2026-06-11', 'EUR', 'available', 'bank', 3000),
	('2026-06-11', 'EUR', 'available', 'fees', 200),
	('2026-06-11', 'EUR', 'debt', 'bank', 6000),
	('2026-06-11', 'EUR', 'bank', 'available', 17500),
	('2026-06-11', 'EUR', 'bank', 'fees', 400),
	('2026-06-11', 'EUR', 'bank', 'unmatched', 1800),
	('2026-06-11', 'EUR', 'fees', 'available', 300),
	('2026-06-11', 'EUR', 'fees', 'debt', 1000),
	('2026-06-11', 'EUR', 'unmatched', 'bank', 400),
	('2026-06-12', 'EUR', 'bank', 'available', 14000),
	('2026-06-12', 'EUR', 'bank', 'unmatched', 3645200),
	('2026-06-15', 'EUR', 'available', 'payouts', 20000),
	('2026-06-15', 'EUR', 'bank', 'available', 25000),
	('2026-06-15', 'EUR', 'payouts', 'bank', 12000);
INSERT INTO public.debts VALUES
	(7123448074995296616, 'EUR', 5000);
INSERT INTO public.deposit_reversals VALUES
	('01a2e15a-7cd8-765f-9de2-3e763bd18843', 3000, 6000, 'Recalled', '2026-06-11 10:00:00.005664+00');
INSERT INTO public.deposits VALUES
	('6a0c4f89-49be-4d61-5ba9-65d7bc925306', 4528520568743879911, 'EUR', 500000, 'BANK-0001', '2026-01-30 10:00:00.390539+00'),
	('01a2e15a-71b6-72d2-9a04-f79a7b4fe1c5', 1746900694726062565, 'EUR', 2000000, 'stl_01a2e15a71ad71a288c1791298678e30', '2026-01-30 10:00:00.412011+00'),
	('01a2e15a-71b6-72d2-9a04-f79bcd8bc999', 292217494393000365, 'EUR', 800000, 'stl_01a2e15a71ae77b1b1075177a15450ca', '2026-01-30 10:00:00.412011+00'),
	('01a2e15a-71b6-72d2-9a04-f79c3f437adc', 631226887613983486, 'EUR', 50000, 'stl_01a2e15a71ae77b1b107517ac3ae107b', '2026-01-30 10:00:00.412011+00'),
	('01a2e15a-71f5-77ce-a3a2-4a56ee8d3bea', 1746900694726062565, 'JPY', 300000, 'stl_01a2e15a71f077bc857e717db900de92', '2026-01-30 10:00:00.478445+00'),
	('01a2e15a-71f5-77ce-a3a2-4a5764b600fb', 292217494393000365, 'JPY', 100000, 'stl_01a2e15a71f077bc857e717e82dacd6c', '2026-01-30 10:00:00.478445+00'),
	('01a2e15a-7cd8-765f-9de2-3e763bd18843', 7123448074995296616, 'EUR', 9000, 'BANK-0002', '2026-06-10 10:00:00.536938+00'),
	('0a9dd95e-8689-78bf-3ce5-e4f7cff02c00', 4528520568743879911, 'EUR', 15000, 'BANK-0006', '2026-06-11 10:00:00.067673+00'),
	('01a2e15a-7d87-71e7-b72c-6a0875faac3b', 6700676095346168352, 'EUR', 2500, 'stl_01a2e15a7d7e7781a165c6c74e0555cb', '2026-06-11 10:00:00.089746+00'),
	('01a2e15a-7dc5-76e0-b5df-122a39c6de2a', 6700676095346168352, 'EUR', 7000, 'stl_01a2e15a7db370b98fff87467a28d85e', '2026-06-12 10:00:00.007907+00'),
	('01a2e15a-7dec-74be-a390-7f5f9242eb09', 6700676095346168352, 'EUR', 7000, 'stl_01a2e15a7de87556b4803b0906f4c823', '2026-06-12 10:00:00.061219+00'),
	('2d016eba-f7da-71e2-f337-a9c1de59e6b9', 1746900694726062565, 'EUR', 25000, 'BANK-0007', '2026-06-15 08:00:00.001505+00');
INSERT INTO public.events OVERRIDING SYSTEM VALUE VALUES
	(146, '2026-06-10 10:00:00.199855+00', 6618781730424101711, 'bids.settled', '{292217494393000365}', '{"listing_id":"lst_5bdaa2ea7fc61b4f","accepted":["bid_5bdaa2ea7fc61b4fcd58458e46e4b936"],"rejected":[]}'),
	(147, '2026-06-10 10:00:00.240401+00', 6618781730424101711, 'bids.settled', '{4528520568743879911}', '{"listing_id":"lst_5bdaa2ea7fc61b4f","accepted":["bid_5bdaa2ea7fc61b4f3ffd8765fc2b5f73"],"rejected":[]}'),
	(153, '2026-06-10 10:00:00.372891+00', 258067981817080114, 'bids.settled', '{1746900694726062565}', '{"listing_id":"lst_0394d776501be932","accepted":["bid_0394d776501be932e5df86fe2a9ba926"],"rejected":[]}'),
	(154, '2026-06-10 10:00:00.408362+00', 258067981817080114, 'bids.settled', '{4528520568743879911}', '{"listing_id":"lst_0394d776501be932","accepted":["bid_0394d776501be932d7668ea3736302a8"],"rejected":[]}'),
	(155, '2026-06-10 10:00:00.411154+00', 258067981817080114, 'listing.funded', '{}', '{"id":"lst_0394d776501be932","borrower_id":"pty_1b4e163a24f57678","title":"funded","status":"funded","currency":"EUR","amount":"1000.00","raised":"1000.00","remaining":"0.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2026-06-10T10:00:00.329678Z","closes_at":"2200-01-01T00:00:00Z","reflection_seconds":0,"origination_fee":"2","servicing_fee":"10","requires_ticket":false,"manual_share":"0","grade":"B","created_at":"2026-06-10T10:00:00.308039Z"}'),
	(160, '2026-06-10 10:00:00.471846+00', 4833461388536727500, 'bids.settled', '{292217494393000365}', '{"listing_id":"lst_4313e7862b4c47cc","accepted":["bid_4313e7862b4c47ccf9a2d13f9ddd75fb"],"rejected":[]}'),
	(167, '2026-06-10 10:00:00.598614+00', 6618781730424101711, 'bids.settled', '{7123448074995296616}', '{"listing_id":"lst_5bdaa2ea7fc61b4f","accepted":["bid_5bdaa2ea7fc61b4f0c59dad08c0e78b0"],"rejected":[]}'),
	(130, '2026-05-31 10:00:00.0264+00', 2643622372861688816, 'repayment.received', '{292217494393000365,1746900694726062565,631226887613983486}', '{"id":"rep_81a8e40a9bc561d96e16d1f93eb3eee6","listing_id":"lst_24b0088aa6b23bf0","kind":"repayment","currency":"JPY","amount":"17046","principal":"16719","interest":"327","servicing_fee":"33","created_at":"2026-05-31T10:00:00.026400Z"}'),
	(132, '2026-06-01 10:00:00.003286+00', 516208273701136719, 'repayment.received', '{292217494393000365,1746900694726062565,4528520568743879911,1967534526191466104}', '{"id":"rep_25f4ab993a1fe2fd4b2dc6000f4cf952","listing_id":"lst_0729f0b0a012e94f","kind":"recovery","currency":"EUR","amount":"50.00","principal":"41.63","interest":"8.37","servicing_fee":"0.84","created_at":"2026-06-01T10:00:00.003286Z"}'),
	(133, '2026-06-10 10:00:00.001012+00', 6337101448175175867, 'listing.created', '{}', '{"id":"lst_57f1e831141848bb","borrower_id":"pty_1b4e163a24f57678","title":"draft","status":"draft","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.001012Z"}'),
	(136, '2026-06-10 10:00:00.032608+00', 3364709391470925497, 'listing.created', '{}', '{"id":"lst_2eb1d95d530b96b9","borrower_id":"pty_1b4e163a24f57678","title":"declined","status":"draft","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.032608Z"}'),
	(138, '2026-06-10 10:00:00.045218+00', 3364709391470925497, 'listing.declined', '{}', '{"id":"lst_2eb1d95d530b96b9","borrower_id":"pty_1b4e163a24f57678","title":"declined","status":"declined","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"decline_reason":"Too risky","created_at":"2026-06-10T10:00:00.032608Z"}'),
	(143, '2026-06-10 10:00:00.097485+00', 6618781730424101711, 'listing.submitted', '{}', '{"id":"lst_5bdaa2ea7fc61b4f","borrower_id":"pty_08c2918288e82afe","title":"open","status":"in_review","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"16","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":"2200-01-01T00:00:00Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.083103Z"}'),
	(148, '2026-06-10 10:00:00.288508+00', 6618781730424101711, 'bid.cancelled', '{4528520568743879911}', '{"id":"bid_5bdaa2ea7fc61b4f3ffd8765fc2b5f73","listing_id":"lst_5bdaa2ea7fc61b4f","investor_id":"pty_3ed88976d20764e7","requested_amount":"70.00","amount":"70.00","currency":"EUR","status":"cancelled","reason":null,"created_at":"2026-06-10T10:00:00.227198Z","cancellable_until":"2026-06-14T10:00:00.227198Z"}'),
	(157, '2026-06-10 10:00:00.425672+00', 4833461388536727500, 'listing.submitted', '{}', '{"id":"lst_4313e7862b4c47cc","borrower_id":"pty_1b4e163a24f57678","title":"cancelled","status":"in_review","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.421490Z"}'),
	(163, '2026-06-10 10:00:00.510377+00', NULL, 'withdrawal.requested', '{292217494393000365}', '{"id":"wdr_1fac80e0d16b878a64c3ee0522d87424","party_id":"pty_040e2a434e7311ad","status":"requested","amount":"45.00","currency":"EUR","payout_account_id":"acc_01a2e15a7c967365bc9ad64c59842157","holder":"A party","account_number":"DE89370400440532013000","on_hold":false,"reference":null,"reason":null,"created_at":"2026-06-10T10:00:00.510377Z","settled_at":null}'),
	(170, '2026-06-11 10:00:00.026835+00', NULL, 'correction.posted', '{4528520568743879911}', '{"id":"cor_0b7e5280a9e39d8f052c7229ad18fc3f","party_id":"pty_3ed88976d20764e7","kind":"credit","amount":"3.00","currency":"EUR","reason":"Agreed","created_at":"2026-06-11T10:00:00.026835Z"}'),
	(173, '2026-06-11 10:00:00.067673+00', NULL, 'deposit.received', '{4528520568743879911}', '{"id":"dep_0a9dd95e868978bf3ce5e4f7cff02c00","party_id":"pty_3ed88976d20764e7","amount":"150.00","currency":"EUR","reference":"BANK-0006","created_at":"2026-06-11T10:00:00.067673Z"}'),
	(175, '2026-06-12 10:00:00.007907+00', NULL, 'deposit.received', '{6700676095346168352}', '{"id":"dep_01a2e15a7dc576e0b5df122a39c6de2a","party_id":"pty_5cfd9568320f5220","amount":"70.00","currency":"EUR","reference":"stl_01a2e15a7db370b98fff87467a28d85e","created_at":"2026-06-12T10:00:00.007907Z"}'),
	(129, '2026-05-31 10:00:00.008442+00', 6468794707051808807, 'repayment.received', '{292217494393000365,1746900694726062565,4528520568743879911,631226887613983486}', '{"id":"rep_78af0dde47b225540281855b20581cfe","listing_id":"lst_59c5c6834ec00827","kind":"repayment","currency":"EUR","amount":"172.55","principal":"167.48","interest":"5.07","servicing_fee":"0.51","created_at":"2026-05-31T10:00:00.008442Z"}'),
	(131, '2026-05-31 10:00:00.044944+00', 7607114586670215118, 'repayment.received', '{292217494393000365,1746900694726062565,4528520568743879911,1967534526191466104}', '{"id":"rep_cee49d5bba7e2c091a8a761fd3c90e5f","listing_id":"lst_6991e669902bafce","kind":"repayment","currency":"EUR","amount":"4.00","principal":"0.00","interest":"4.00","servicing_fee":"0.40","created_at":"2026-05-31T10:00:00.044944Z"}'),
	(134, '2026-06-10 10:00:00.008945+00', 1830187111177310106, 'listing.created', '{}', '{"id":"lst_1966217b1a38cf9a","borrower_id":"pty_1b4e163a24f57678","title":"in review","status":"draft","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.008945Z"}'),
	(137, '2026-06-10 10:00:00.041906+00', 3364709391470925497, 'listing.submitted', '{}', '{"id":"lst_2eb1d95d530b96b9","borrower_id":"pty_1b4e163a24f57678","title":"declined","status":"in_review","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.032608Z"}'),
	(139, '2026-06-10 10:00:00.05435+00', 8124060555520970158, 'listing.created', '{}', '{"id":"lst_70be760839970dae","borrower_id":"pty_08c2918288e82afe","title":"scheduled","status":"draft","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2199-01-01T00:00:00Z","closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.054350Z"}'),
	(141, '2026-06-10 10:00:00.077529+00', 8124060555520970158, 'listing.approved', '{}', '{"id":"lst_70be760839970dae","borrower_id":"pty_08c2918288e82afe","title":"scheduled","status":"scheduled","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2199-01-01T00:00:00Z","closes_at":"2199-01-15T00:00:00Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.054350Z"}'),
	(150, '2026-06-10 10:00:00.317982+00', 258067981817080114, 'listing.submitted', '{}', '{"id":"lst_0394d776501be932","borrower_id":"pty_1b4e163a24f57678","title":"funded","status":"in_review","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":"2200-01-01T00:00:00Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.308039Z"}'),
	(156, '2026-06-10 10:00:00.42149+00', 4833461388536727500, 'listing.created', '{}', '{"id":"lst_4313e7862b4c47cc","borrower_id":"pty_1b4e163a24f57678","title":"cancelled","status":"draft","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.421490Z"}'),
	(135, '2026-06-10 10:00:00.021946+00', 1830187111177310106, 'listing.submitted', '{}', '{"id":"lst_1966217b1a38cf9a","borrower_id":"pty_1b4e163a24f57678","title":"in review","status":"in_review","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.008945Z"}'),
	(140, '2026-06-10 10:00:00.069849+00', 8124060555520970158, 'listing.submitted', '{}', '{"id":"lst_70be760839970dae","borrower_id":"pty_08c2918288e82afe","title":"scheduled","status":"in_review","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2199-01-01T00:00:00Z","closes_at":null,"reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.054350Z"}'),
	(142, '2026-06-10 10:00:00.083103+00', 6618781730424101711, 'listing.created', '{}', '{"id":"lst_5bdaa2ea7fc61b4f","borrower_id":"pty_08c2918288e82afe","title":"open","status":"draft","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"16","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":"2200-01-01T00:00:00Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.083103Z"}'),
	(144, '2026-06-10 10:00:00.106969+00', 6618781730424101711, 'listing.approved', '{}', '{"id":"lst_5bdaa2ea7fc61b4f","borrower_id":"pty_08c2918288e82afe","title":"open","status":"open","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"16","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2026-06-10T10:00:00.106969Z","closes_at":"2200-01-01T00:00:00Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.083103Z"}'),
	(145, '2026-06-10 10:00:00.106969+00', 6618781730424101711, 'listing.opened', '{}', '{"id":"lst_5bdaa2ea7fc61b4f","borrower_id":"pty_08c2918288e82afe","title":"open","status":"open","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"16","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2026-06-10T10:00:00.106969Z","closes_at":"2200-01-01T00:00:00Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.083103Z"}'),
	(149, '2026-06-10 10:00:00.308039+00', 258067981817080114, 'listing.created', '{}', '{"id":"lst_0394d776501be932","borrower_id":"pty_1b4e163a24f57678","title":"funded","status":"draft","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":null,"closes_at":"2200-01-01T00:00:00Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.308039Z"}'),
	(151, '2026-06-10 10:00:00.329678+00', 258067981817080114, 'listing.approved', '{}', '{"id":"lst_0394d776501be932","borrower_id":"pty_1b4e163a24f57678","title":"funded","status":"open","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2026-06-10T10:00:00.329678Z","closes_at":"2200-01-01T00:00:00Z","reflection_seconds":0,"origination_fee":"2","servicing_fee":"10","requires_ticket":false,"manual_share":"0","grade":"B","created_at":"2026-06-10T10:00:00.308039Z"}'),
	(152, '2026-06-10 10:00:00.329678+00', 258067981817080114, 'listing.opened', '{}', '{"id":"lst_0394d776501be932","borrower_id":"pty_1b4e163a24f57678","title":"funded","status":"open","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2026-06-10T10:00:00.329678Z","closes_at":"2200-01-01T00:00:00Z","reflection_seconds":0,"origination_fee":"2","servicing_fee":"10","requires_ticket":false,"manual_share":"0","grade":"B","created_at":"2026-06-10T10:00:00.308039Z"}'),
	(161, '2026-06-10 10:00:00.486049+00', NULL, 'payout_account.registered', '{}', '{"id":"acc_01a2e15a7c967365bc9ad64c59842157","party_id":"pty_040e2a434e7311ad","holder":"A party","account_number":"DE89370400440532013000","created_at":"2026-06-10T10:00:00.486049Z","removed_at":null}'),
	(165, '2026-06-10 10:00:00.536938+00', NULL, 'withdrawal.paid', '{292217494393000365}', '{"id":"wdr_b0d8c3c8441aa09be67b4156e6a12b8d","party_id":"pty_040e2a434e7311ad","status":"paid","amount":"300.00","currency":"EUR","payout_account_id":"acc_01a2e15a7c967365bc9ad64c59842157","holder":"A party","account_number":"DE89370400440532013000","on_hold":false,"reference":"BANK-0003","reason":null,"created_at":"2026-06-10T10:00:00.497225Z","settled_at":"2026-06-10T10:00:00.536938Z"}'),
	(166, '2026-06-10 10:00:00.536938+00', NULL, 'deposit.received', '{7123448074995296616}', '{"id":"dep_01a2e15a7cd8765f9de23e763bd18843","party_id":"pty_62db92485608e968","amount":"90.00","currency":"EUR","reference":"BANK-0002","created_at":"2026-06-10T10:00:00.536938Z"}'),
	(169, '2026-06-11 10:00:00.005664+00', NULL, 'deposit.reversed', '{7123448074995296616}', '{"deposit_id":"dep_01a2e15a7cd8765f9de23e763bd18843","party_id":"pty_62db92485608e968","currency":"EUR","amount":"90.00","from_wallet":"30.00","as_debt":"60.00","reason":"Recalled","created_at":"2026-06-11T10:00:00.005664Z"}'),
	(172, '2026-06-11 10:00:00.053092+00', NULL, 'correction.posted', '{7123448074995296616}', '{"id":"cor_0c3aef6e5d4eb2c5af120e8b8f57a46a","party_id":"pty_62db92485608e968","kind":"debt_write_off","amount":"10.00","currency":"EUR","reason":"Agreed","created_at":"2026-06-11T10:00:00.053092Z"}'),
	(177, '2026-06-15 08:00:00.001505+00', NULL, 'deposit.received', '{1746900694726062565}', '{"id":"dep_2d016ebaf7da71e2f337a9c1de59e6b9","party_id":"pty_183e3ced2707b1e5","amount":"250.00","currency":"EUR","reference":"BANK-0007","created_at":"2026-06-15T08:00:00.001505Z"}'),
	(179, '2026-06-15 08:00:00.022406+00', NULL, 'withdrawal.paid', '{292217494393000365}', '{"id":"wdr_881c922f2cf678fc37750400cadf3135","party_id":"pty_040e2a434e7311ad","status":"paid","amount":"120.00","currency":"EUR","payout_account_id":"acc_01a2e15a7c967365bc9ad64c59842157","holder":"A party","account_number":"DE89370400440532013000","on_hold":false,"reference":"BANK-0008","reason":null,"created_at":"2026-06-15T08:00:00.012653Z","settled_at":"2026-06-15T08:00:00.022406Z"}'),
	(158, '2026-06-10 10:00:00.432415+00', 4833461388536727500, 'listing.approved', '{}', '{"id":"lst_4313e7862b4c47cc","borrower_id":"pty_1b4e163a24f57678","title":"cancelled","status":"open","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2026-06-10T10:00:00.432415Z","closes_at":"2026-06-24T10:00:00.432415Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.421490Z"}'),
	(159, '2026-06-10 10:00:00.432415+00', 4833461388536727500, 'listing.opened', '{}', '{"id":"lst_4313e7862b4c47cc","borrower_id":"pty_1b4e163a24f57678","title":"cancelled","status":"open","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2026-06-10T10:00:00.432415Z","closes_at":"2026-06-24T10:00:00.432415Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.421490Z"}'),
	(162, '2026-06-10 10:00:00.497225+00', NULL, 'withdrawal.requested', '{292217494393000365}', '{"id":"wdr_b0d8c3c8441aa09be67b4156e6a12b8d","party_id":"pty_040e2a434e7311ad","status":"requested","amount":"300.00","currency":"EUR","payout_account_id":"acc_01a2e15a7c967365bc9ad64c59842157","holder":"A party","account_number":"DE89370400440532013000","on_hold":false,"reference":null,"reason":null,"created_at":"2026-06-10T10:00:00.497225Z","settled_at":null}'),
	(164, '2026-06-10 10:00:00.523842+00', NULL, 'withdrawal.failed', '{292217494393000365}', '{"id":"wdr_1fac80e0d16b878a64c3ee0522d87424","party_id":"pty_040e2a434e7311ad","status":"failed","amount":"45.00","currency":"EUR","payout_account_id":"acc_01a2e15a7c967365bc9ad64c59842157","holder":"A party","account_number":"DE89370400440532013000","on_hold":false,"reference":null,"reason":"The account is closed","created_at":"2026-06-10T10:00:00.510377Z","settled_at":"2026-06-10T10:00:00.523842Z"}'),
	(168, '2026-06-10 10:00:00.615258+00', 4833461388536727500, 'listing.cancelled', '{292217494393000365}', '{"id":"lst_4313e7862b4c47cc","borrower_id":"pty_1b4e163a24f57678","title":"cancelled","status":"cancelled","currency":"EUR","amount":"1000.00","raised":"0.00","remaining":"1000.00","annual_rate":"12","term_months":12,"repayment":"annuity","rounding":"nearest","min_bid":"0.01","bid_step":"0.01","max_per_investor":null,"one_bid_per_investor":false,"min_funding":"1000.00","opens_at":"2026-06-10T10:00:00.432415Z","closes_at":"2026-06-24T10:00:00.432415Z","reflection_seconds":345600,"origination_fee":"0","servicing_fee":"0","requires_ticket":false,"manual_share":"0","grade":null,"created_at":"2026-06-10T10:00:00.421490Z"}'),
	(171, '2026-06-11 10:00:00.042988+00', NULL, 'correction.posted', '{292217494393000365}', '{"id":"cor_9fce1ca6953b05f231366cb4a5af3a2f","party_id":"pty_040e2a434e7311ad","kind":"charge","amount":"2.00","currency":"EUR","reason":"Agreed","created_at":"2026-06-11T10:00:00.042988Z"}'),
	(174, '2026-06-11 10:00:00.089746+00', NULL, 'deposit.received', '{6700676095346168352}', '{"id":"dep_01a2e15a7d8771e7b72c6a0875faac3b","party_id":"pty_5cfd9568320f5220","amount":"25.00","currency":"EUR","reference":"stl_01a2e15a7d7e7781a165c6c74e0555cb","created_at":"2026-06-11T10:00:00.089746Z"}'),
	(176, '2026-06-12 10:00:00.061219+00', NULL, 'deposit.received', '{6700676095346168352}', '{"id":"dep_01a2e15a7dec74bea3907f5f9242eb09","party_id":"pty_5cfd9568320f5220","amount":"70.00","currency":"EUR","reference":"stl_01a2e15a7de87556b4803b0906f4c823","created_at":"2026-06-12T10:00:00.061219Z"}'),
	(178, '2026-06-15 08:00:00.012653+00', NULL, 'withdrawal.requested', '{292217494393000365}', '{"id":"wdr_881c922f2cf678fc37750400cadf3135","party_id":"pty_040e2a434e7311ad","status":"requested","amount":"120.00","currency":"EUR","payout_account_id":"acc_01a2e15a7c967365bc9ad64c59842157","holder":"A party","account_number":"DE89370400440532013000","on_hold":false,"reference":null,"reason":null,"created_at":"2026-06-15T08:00:00.012653Z","settled_at":null}'),
	(180, '2026-06-15 08:00:00.0328+00', NULL, 'withdrawal.requested', '{292217494393000365}', '{"id":"wdr_42b9f61be16ec280b564bb6a5990936f","party_id":"pty_040e2a434e7311ad","status":"requested","amount":"80.00","currency":"EUR","payout_account_id":"acc_01a2e15a7c967365bc9ad64c59842157","holder":"A party","account_number":"DE89370400440532013000","on_hold":false,"reference":null,"reason":null,"created_at":"2026-06-15T08:00:00.032800Z","settled_at":null}'),
	(181, '2026-06-15 08:00:03.452022+00', NULL, 'party.suspended', '{292217494393000365}', '{"id":"pty_040e2a434e7311ad","name":"Ben","external_id":"ben","payment_reference":"RF3210000002","suspended":true,"created_at":"2026-01-30T10:00:00.302032Z"}'),
	(182, '2026-06-15 08:00:03.676739+00', 6618781730424101711, 'bids.settled', '{292217494393000365}', '{"listing_id":"lst_5bdaa2ea7fc61b4f","accepted":[],"rejected":["bid_5bdaa2ea7fc61b4fd4763659376fbd21"]}'),
	(183, '2026-06-15 08:00:04.742173+00', NULL, 'party.reinstated', '{292217494393000365}', '{"id":"pty_040e2a434e7311ad","name":"Ben","external_id":"ben","payment_reference":"RF3210000002","suspended":false,"created_at":"2026-01-30T10:00:00.302032Z"}');
INSERT INTO public.events_pruned VALUES
	(128);
INSERT INTO public.gates VALUES
	(6618781730424101711),
	(258067981817080114);
INSERT INTO public.instalments VALUES
	(6468794707051808807, 5, '2026-06-30', 16915, 340, 0, 0, 0, NULL),
	(6468794707051808807, 6, '2026-07-31', 17082, 171, 0, 0, 0, NULL),
	(6248352506838505488, 3, '2026-04-30', 16667, 667, 0, 0, 0, NULL),
	(6248352506838505488, 4, '2026-05-31', 16667, 500, 0, 0, 0, NULL),
	(6248352506838505488, 5, '2026-06-30', 16667, 333, 0, 0, 0, NULL),
	(6248352506838505488, 6, '2026-07-31', 16665, 167, 0, 0, 0, NULL),
	(7607114586670215118, 5, '2026-06-30', 0, 1000, 0, 0, 0, NULL),
	(7607114586670215118, 6, '2026-07-31', 100000, 1000, 0, 0, 0, NULL),
	(7922684176561400109, 1, '2026-07-31', 100000, 8000, 0, 0, 0, NULL),
	(8036555630363199397, 8, '2026-09-30', 8454, 431, 0, 0, 0, NULL),
	(8036555630363199397, 9, '2026-10-31', 8538, 347, 0, 0, 0, NULL),
	(8036555630363199397, 10, '2026-11-30', 8624, 261, 0, 0, 0, NULL),
	(8036555630363199397, 11, '2026-12-31', 8710, 175, 0, 0, 0, NULL),
	(8036555630363199397, 12, '2027-01-31', 8796, 88, 0, 0, 0, NULL),
	(516208273701136719, 3, '2026-04-30', 16582, 673, 0, 0, 0, NULL),
	(2643622372861688816, 5, '2026-06-30', 16827, 219, 0, 0, 0, NULL),
	(2643622372861688816, 6, '2026-07-31', 16939, 110, 0, 0, 0, NULL),
	(8036555630363199397, 1, '2026-02-28', 7885, 1000, 7885, 1000, 0, '2026-02-10'),
	(8036555630363199397, 2, '2026-03-31', 7964, 921, 7964, 921, 0, '2026-02-10'),
	(8036555630363199397, 3, '2026-04-30', 8043, 842, 8043, 842, 0, '2026-02-10'),
	(8036555630363199397, 4, '2026-05-31', 8124, 761, 8124, 761, 0, '2026-02-10'),
	(8036555630363199397, 5, '2026-06-30', 8205, 680, 8205, 680, 0, '2026-02-10'),
	(8036555630363199397, 6, '2026-07-31', 8287, 598, 8287, 598, 0, '2026-02-10'),
	(8036555630363199397, 7, '2026-08-31', 8370, 515, 6175, 515, 0, NULL),
	(6468794707051808807, 1, '2026-02-28', 16255, 1000, 16255, 1000, 0, '2026-02-28'),
	(2643622372861688816, 1, '2026-02-28', 16398, 648, 16398, 648, 0, '2026-02-28'),
	(7607114586670215118, 1, '2026-02-28', 0, 1000, 0, 1000, 0, '2026-02-28'),
	(6871339099555458765, 1, '2026-02-28', 33002, 1000, 33002, 1000, 0, '2026-02-28'),
	(8670839992864808725, 1, '2026-02-28', 16255, 1000, 16255, 1000, 0, '2026-02-28'),
	(6248352506838505488, 1, '2026-02-28', 16667, 1000, 16667, 1000, 0, '2026-02-28'),
	(516208273701136719, 1, '2026-02-28', 16255, 1000, 16255, 1000, 0, '2026-02-28'),
	(6468794707051808807, 2, '2026-03-31', 16418, 837, 16418, 837, 0, '2026-03-31'),
	(2643622372861688816, 2, '2026-03-31', 16505, 541, 16505, 541, 0, '2026-03-31'),
	(7607114586670215118, 2, '2026-03-31', 0, 1000, 0, 1000, 0, '2026-03-31'),
	(6871339099555458765, 2, '2026-03-31', 33332, 670, 33332, 670, 0, '2026-03-31'),
	(8670839992864808725, 2, '2026-03-31', 16418, 837, 16418, 837, 0, '2026-03-31'),
	(5468494862648403915, 1, '2026-07-31', 100000, 6000, 14000, 6000, 0, NULL),
	(6248352506838505488, 2, '2026-03-31', 16667, 833, 9167, 833, 0, NULL),
	(8670839992864808725, 3, '2026-04-30', 16582, 673, 16582, 359, 314, '2026-04-16'),
	(8670839992864808725, 4, '2026-05-31', 16748, 507, 16748, 0, 507, '2026-04-16'),
	(8670839992864808725, 5, '2026-06-30', 16915, 340, 16915, 0, 340, '2026-04-16'),
	(8670839992864808725, 6, '2026-07-31', 17082, 171, 17082, 0, 171, '2026-04-16'),
	(6468794707051808807, 3, '2026-04-30', 16582, 673, 16582, 673, 0, '2026-04-30'),
	(2643622372861688816, 3, '2026-04-30', 16612, 434, 16612, 434, 0, '2026-04-30'),
	(7607114586670215118, 3, '2026-04-30', 0, 1000, 0, 1000, 0, '2026-04-30'),
	(6871339099555458765, 3, '2026-04-30', 33666, 337, 33666, 337, 0, '2026-04-30'),
	(516208273701136719, 4, '2026-05-31', 16748, 507, 0, 0, 343, NULL),
	(516208273701136719, 5, '2026-06-30', 16915, 340, 0, 0, 340, NULL),
	(516208273701136719, 6, '2026-07-31', 17082, 171, 0, 0, 171, NULL),
	(6468794707051808807, 4, '2026-05-31', 16748, 507, 16748, 507, 0, '2026-05-31'),
	(2643622372861688816, 4, '2026-05-31', 16719, 327, 16719, 327, 0, '2026-05-31'),
	(7607114586670215118, 4, '2026-05-31', 0, 1000, 0, 400, 0, NULL),
	(516208273701136719, 2, '2026-03-31', 16418, 837, 4163, 837, 0, NULL);
INSERT INTO public.investments VALUES
	(7922684176561400109, 292217494393000365, 5000, 0, 0, '2026-01-31 10:00:00.667154+00'),
	(7922684176561400109, 1746900694726062565, 95000, 0, 0, '2026-01-31 10:00:00.667154+00'),
	(8036555630363199397, 292217494393000365, 33333, 18227, 1595, '2026-01-31 10:00:00.793758+00'),
	(8036555630363199397, 1746900694726062565, 50000, 27342, 2393, '2026-01-31 10:00:00.793758+00'),
	(8036555630363199397, 4528520568743879911, 16667, 9114, 797, '2026-01-31 10:00:00.793758+00'),
	(5468494862648403915, 4528520568743879911, 30000, 4200, 1620, '2026-01-31 10:00:00.899477+00'),
	(6248352506838505488, 1746900694726062565, 70000, 18084, 1155, '2026-01-31 10:00:00.297114+00'),
	(6248352506838505488, 4528520568743879911, 30000, 7750, 495, '2026-01-31 10:00:00.297114+00'),
	(8670839992864808725, 1746900694726062565, 70000, 70000, 1383, '2026-01-31 10:00:00.991944+00'),
	(8670839992864808725, 4528520568743879911, 30000, 30000, 593, '2026-01-31 10:00:00.991944+00'),
	(5468494862648403915, 1746900694726062565, 70000, 9800, 3780, '2026-01-31 10:00:00.899477+00'),
	(6871339099555458765, 1746900694726062565, 100000, 100000, 2007, '2026-01-31 10:00:01.065777+00'),
	(6468794707051808807, 292217494393000365, 33333, 22001, 905, '2026-01-31 10:00:00.166131+00'),
	(6468794707051808807, 1746900694726062565, 50000, 33002, 1358, '2026-01-31 10:00:00.166131+00'),
	(6468794707051808807, 4528520568743879911, 16667, 11000, 452, '2026-01-31 10:00:00.166131+00'),
	(2643622372861688816, 292217494393000365, 33333, 22078, 585, '2026-01-31 10:00:01.273279+00'),
	(2643622372861688816, 1746900694726062565, 66667, 44156, 1170, '2026-01-31 10:00:01.273279+00'),
	(7607114586670215118, 292217494393000365, 33333, 0, 1020, '2026-01-31 10:00:00.423557+00'),
	(7607114586670215118, 1746900694726062565, 50000, 0, 1530, '2026-01-31 10:00:00.423557+00'),
	(7607114586670215118, 4528520568743879911, 16667, 0, 510, '2026-01-31 10:00:00.423557+00'),
	(516208273701136719, 292217494393000365, 33333, 6806, 551, '2026-01-31 10:00:01.173632+00'),
	(516208273701136719, 1746900694726062565, 50000, 10209, 827, '2026-01-31 10:00:01.173632+00'),
	(516208273701136719, 4528520568743879911, 16667, 3403, 275, '2026-01-31 10:00:01.173632+00');
INSERT INTO public.large_investors VALUES
	(1746900694726062565);
INSERT INTO public.listings VALUES
	(5468494862648403915, 631226887613983486, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:00.801837+00', '2026-01-31 10:00:00.816835+00', '2026-01-31 10:00:00.816835+00', '2026-02-14 10:00:00.816835+00', '2026-01-31 10:00:00.899477+00', 'repaying', 6, 'bullet', 'nearest', 0, false, false, 'EUR', 12, 2, 10, 0, 'bullet paid ahead', 'B', NULL, NULL, true),
	(6468794707051808807, 631226887613983486, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:00.000948+00', '2026-01-31 10:00:00.016213+00', '2026-01-31 10:00:00.016213+00', '2026-02-14 10:00:00.016213+00', '2026-01-31 10:00:00.166131+00', 'repaying', 6, 'annuity', 'nearest', 0, false, false, 'EUR', 12, 2, 10, 0, 'current', 'B', NULL, NULL, true),
	(6248352506838505488, 1967534526191466104, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:00.193796+00', '2026-01-31 10:00:00.21615+00', '2026-01-31 10:00:00.21615+00', '2026-02-14 10:00:00.21615+00', '2026-01-31 10:00:00.297114+00', 'repaying', 6, 'equal_principal', 'nearest', 0, false, false, 'EUR', 12, 2, 10, 0, 'late', 'B', NULL, NULL, false),
	(7922684176561400109, 631226887613983486, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:00.446227+00', '2026-01-31 10:00:00.463493+00', '2026-01-31 10:00:00.463493+00', '2026-02-14 10:00:00.463493+00', '2026-01-31 10:00:00.667154+00', 'repaying', 6, 'bullet', 'nearest', 0, false, false, 'EUR', 16, 0, 0, 0, 'bullet', NULL, NULL, NULL, true),
	(7607114586670215118, 1967534526191466104, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:00.320566+00', '2026-01-31 10:00:00.337305+00', '2026-01-31 10:00:00.337305+00', '2026-02-14 10:00:00.337305+00', '2026-01-31 10:00:00.423557+00', 'repaying', 6, 'interest_only', 'nearest', 0, false, false, 'EUR', 12, 2, 10, 0, 'part-paid', 'B', NULL, NULL, true),
	(8036555630363199397, 631226887613983486, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:00.681486+00', '2026-01-31 10:00:00.698244+00', '2026-01-31 10:00:00.698244+00', '2026-02-14 10:00:00.698244+00', '2026-01-31 10:00:00.793758+00', 'repaying', 12, 'annuity', 'up', 0, false, false, 'EUR', 12, 2, 10, 0, 'paid ahead', 'B', NULL, NULL, true),
	(3364709391470925497, 1967534526191466104, 100000, 0, 1, 1, 100000, NULL, '2026-06-10 10:00:00.032608+00', NULL, NULL, NULL, NULL, 'declined', 12, 'annuity', 'nearest', 345600, false, false, 'EUR', 12, 0, 0, 0, 'declined', NULL, 'Too risky', NULL, false),
	(2744196304536254512, 1967534526191466104, 100000, 0, 1, 1, 100000, NULL, '2026-01-31 10:00:01.309117+00', '2026-01-31 10:00:01.322272+00', '2026-01-31 10:00:01.322272+00', '2026-02-14 10:00:01.322272+00', '2026-02-28 10:00:00.192292+00', 'expired', 12, 'annuity', 'nearest', 345600, false, false, 'EUR', 12, 0, 0, 0, 'expired', NULL, NULL, 4000, true),
	(2643622372861688816, 631226887613983486, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:01.190582+00', '2026-01-31 10:00:01.209733+00', '2026-01-31 10:00:01.209733+00', '2026-02-14 10:00:01.209733+00', '2026-01-31 10:00:01.273279+00', 'repaying', 6, 'annuity', 'nearest', 0, false, false, 'JPY', 7.77, 2, 10, 0, 'yen', 'B', NULL, NULL, false),
	(8670839992864808725, 631226887613983486, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:00.918048+00', '2026-01-31 10:00:00.931856+00', '2026-01-31 10:00:00.931856+00', '2026-02-14 10:00:00.931856+00', '2026-01-31 10:00:00.991944+00', 'repaid', 6, 'annuity', 'nearest', 0, false, false, 'EUR', 12, 2, 10, 0, 'paid off', 'B', NULL, NULL, true),
	(6871339099555458765, 631226887613983486, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:01.00498+00', '2026-01-31 10:00:01.017845+00', '2026-01-31 10:00:01.017845+00', '2026-02-14 10:00:01.017845+00', '2026-01-31 10:00:01.065777+00', 'repaid', 3, 'annuity', 'nearest', 0, false, false, 'EUR', 12, 0, 0, 0, 'repaid', NULL, NULL, NULL, false),
	(516208273701136719, 1967534526191466104, 100000, 100000, 1, 1, 100000, NULL, '2026-01-31 10:00:01.080145+00', '2026-01-31 10:00:01.089304+00', '2026-01-31 10:00:01.089304+00', '2026-02-14 10:00:01.089304+00', '2026-01-31 10:00:01.173632+00', 'written_off', 6, 'annuity', 'nearest', 0, false, false, 'EUR', 12, 2, 10, 0, 'written off', 'B', NULL, NULL, false),
	(6337101448175175867, 1967534526191466104, 100000, 0, 1, 1, 100000, NULL, '2026-06-10 10:00:00.001012+00', NULL, NULL, NULL, NULL, 'draft', 12, 'annuity', 'nearest', 345600, false, false, 'EUR', 12, 0, 0, 0, 'draft', NULL, NULL, NULL, false),
	(1830187111177310106, 1967534526191466104, 100000, 0, 1, 1, 100000, NULL, '2026-06-10 10:00:00.008945+00', NULL, NULL, NULL, NULL, 'in_review', 12, 'annuity', 'nearest', 345600, false, false, 'EUR', 12, 0, 0, 0, 'in review', NULL, NULL, NULL, false),
	(8124060555520970158, 631226887613983486, 100000, 0, 1, 1, 100000, NULL, '2026-06-10 10:00:00.05435+00', '2026-06-10 10:00:00.077529+00', '2199-01-01 00:00:00+00', '2199-01-15 00:00:00+00', NULL, 'scheduled', 12, 'annuity', 'nearest', 345600, false, false, 'EUR', 12, 0, 0, 0, 'scheduled', NULL, NULL, NULL, false),
	(258067981817080114, 1967534526191466104, 100000, 100000, 1, 1, 100000, NULL, '2026-06-10 10:00:00.308039+00', '2026-06-10 10:00:00.329678+00', '2026-06-10 10:00:00.329678+00', '2200-01-01 00:00:00+00', NULL, 'funded', 12, 'annuity', 'nearest', 0, false, false, 'EUR', 12, 2, 10, 0, 'funded', 'B', NULL, NULL, true),
	(4833461388536727500, 1967534526191466104, 100000, 0, 1, 1, 100000, NULL, '2026-06-10 10:00:00.42149+00', '2026-06-10 10:00:00.432415+00', '2026-06-10 10:00:00.432415+00', '2026-06-24 10:00:00.432415+00', '2026-06-10 10:00:00.615258+00', 'cancelled', 12, 'annuity', 'nearest', 345600, false, false, 'EUR', 12, 0, 0, 0, 'cancelled', NULL, NULL, 3000, true),
	(6618781730424101711, 631226887613983486, 100000, 11000, 1, 1, 100000, NULL, '2026-06-10 10:00:00.083103+00', '2026-06-10 10:00:00.106969+00', '2026-06-10 10:00:00.106969+00', '2200-01-01 00:00:00+00', NULL, 'open', 12, 'annuity', 'nearest', 345600, false, false, 'EUR', 16, 0, 0, 0, 'open', NULL, NULL, NULL, true);
INSERT INTO public.loans VALUES
	(7922684176561400109, 631226887613983486, 'EUR', 100000, 0, 0, 16.64, 15.49, '2026-01-31 10:00:00.667154+00', '2026-01-31', 8000, 0, 0, 0, '2026-07-31', '{108000}', '{8000}', NULL, NULL, NULL),
	(8036555630363199397, 631226887613983486, 'EUR', 100000, 2000, 10, 17.06, 15.86, '2026-01-31 10:00:00.793758+00', '2026-01-31', 6619, 54683, 5317, 532, '2026-08-31', '{2195,8885,8885,8885,8885,8884}', '{0,431,347,261,175,88}', NULL, NULL, NULL),
	(5468494862648403915, 631226887613983486, 'EUR', 100000, 2000, 10, 16.99, 15.80, '2026-01-31 10:00:00.899477+00', '2026-01-31', 6000, 14000, 6000, 600, '2026-07-31', '{86000}', '{0}', NULL, NULL, NULL),
	(2643622372861688816, 631226887613983486, 'JPY', 100000, 2000, 10, 15.87, 14.82, '2026-01-31 10:00:01.273279+00', '2026-01-31', 2279, 66234, 1950, 195, '2026-06-30', '{17046,17049}', '{219,110}', NULL, NULL, NULL),
	(6248352506838505488, 1967534526191466104, 'EUR', 100000, 2000, 10, 20.92, 19.15, '2026-01-31 10:00:00.297114+00', '2026-01-31', 3500, 25834, 1833, 183, '2026-03-31', '{7500,17334,17167,17000,16832}', '{0,667,500,333,167}', NULL, NULL, NULL),
	(8670839992864808725, 631226887613983486, 'EUR', 100000, 2000, 10, 20.85, 19.09, '2026-01-31 10:00:00.991944+00', '2026-01-31', 2196, 100000, 2196, 220, NULL, '{}', '{}', NULL, NULL, NULL),
	(7607114586670215118, 1967534526191466104, 'EUR', 100000, 2000, 10, 17.45, 16.19, '2026-01-31 10:00:00.423557+00', '2026-01-31', 6000, 0, 3400, 340, '2026-05-31', '{600,1000,101000}', '{600,1000,1000}', NULL, NULL, NULL),
	(516208273701136719, 1967534526191466104, 'EUR', 100000, 2000, 10, 20.85, 19.09, '2026-01-31 10:00:01.173632+00', '2026-01-31', 2674, 20418, 1837, 184, NULL, '{}', '{}', '2026-05-10 10:00:00.005555+00', 83745, 'Insolvent'),
	(6871339099555458765, 631226887613983486, 'EUR', 100000, 0, 0, 12.68, 12.00, '2026-01-31 10:00:01.065777+00', '2026-01-31', 2007, 100000, 2007, 0, NULL, '{}', '{}', NULL, NULL, NULL),
	(6468794707051808807, 631226887613983486, 'EUR', 100000, 2000, 10, 20.85, 19.09, '2026-01-31 10:00:00.166131+00', '2026-01-31', 3528, 66003, 3017, 302, '2026-06-30', '{17255,17253}', '{340,171}', NULL, NULL, NULL);
INSERT INTO public.parties OVERRIDING SYSTEM VALUE VALUES
	(1746900694726062565, 'Ada', 'ada', 10000001, false, '2026-01-30 10:00:00.273548+00'),
	(4528520568743879911, 'Cleo', 'cleo', 10000003, false, '2026-01-30 10:00:00.304844+00'),
	(6700676095346168352, 'Dora', 'dora', 10000004, false, '2026-01-30 10:00:00.312827+00'),
	(7123448074995296616, 'Emil', 'emil', 10000005, false, '2026-01-30 10:00:00.316772+00'),
	(631226887613983486, 'Bea', 'bea', 10000006, false, '2026-01-30 10:00:00.327759+00'),
	(1967534526191466104, 'Bob', 'bob', 10000007, false, '2026-01-30 10:00:00.352804+00'),
	(9088682447121802570, 'Sam', 'sam', 10000008, true, '2026-01-30 10:00:00.363059+00'),
	(292217494393000365, 'Ben', 'ben', 10000002, false, '2026-01-30 10:00:00.302032+00');
INSERT INTO public.payout_accounts VALUES
	('01a2e15a-7c96-7365-bc9a-d64c59842157', 292217494393000365, 'A party', 'DE89370400440532013000', '2026-06-10 10:00:00.486049+00', NULL);
INSERT INTO public.portfolio_sums VALUES
	(1746900694726062565, 'EUR', 31, 9, 605000, 268437, 14433, 39791, '{2026-03-31,2026-04-30,2026-05-31,2026-06-30,2026-07-31,2026-08-31,2026-09-30,2026-10-31,2026-11-30,2026-12-31,2027-01-31}', '{5250,11667,11667,20124,225406,1097,4227,4269,4312,4355,4398}', '{0,420,585,813,8232,0,194,156,118,78,40}', '{51916,0,50000,16998,155200,22658,0,0,0,0,0}'),
	(1746900694726062565, 'JPY', 31, 1, 66667, 44156, 1170, 0, '{2026-06-30,2026-07-31}', '{11218,11293}', '{131,66}', '{22511,0}');
INSERT INTO public.reconciliations VALUES
	('01a2e15a-70d9-70e0-aab4-e70e5676c3f5', '2026-01-30 10:00:00.140748+00', '2026-01-30', true, 0, '{"id": "rec_01a2e15a70d970e0aab4e70e5676c3f5", "bids": 0, "clean": true, "breaks": [], "ran_at": "2026-01-30T10:00:00.140748Z", "transfers": 0, "unchecked": null, "break_count": 0, "client_money": [], "milliseconds": 63}'),
	('01a2e15a-7ea0-7474-9ff9-9b9edb636cf3', '2026-06-15 08:00:00.093355+00', NULL, true, 0, '{"id": "rec_01a2e15a7ea074749ff99b9edb636cf3", "bids": 30, "clean": true, "breaks": [], "ran_at": "2026-06-15T08:00:00.093355Z", "transfers": 258, "unchecked": null, "break_count": 0, "client_money": [{"fees": "3144.61", "held": "73256.00", "owed": "73256.00", "debts": "50.00", "wallets": "33462.39", "currency": "EUR", "unmatched": "36499.00", "difference": "0.00", "bank_balance": "73006.00", "payouts_in_transit": "200.00", "deposits_in_transit": "250.00"}, {"fees": "2195", "held": "400000", "owed": "400000", "debts": "0", "wallets": "397805", "currency": "JPY", "unmatched": "0", "difference": "0", "bank_balance": "400000", "payouts_in_transit": "0", "deposits_in_transit": "0"}], "milliseconds": 72}'),
	('01a2e15a-8c67-7721-9125-10638f8387df', '2026-06-15 08:00:03.611886+00', '2026-06-15', true, 0, '{"id": "rec_01a2e15a8c677721912510638f8387df", "bids": 30, "clean": true, "breaks": [], "ran_at": "2026-06-15T08:00:03.611886Z", "transfers": 258, "unchecked": null, "break_count": 0, "client_money": [{"fees": "3144.61", "held": "73256.00", "owed": "73256.00", "debts": "50.00", "wallets": "33462.39", "currency": "EUR", "unmatched": "36499.00", "difference": "0.00", "bank_balance": "73006.00", "payouts_in_transit": "200.00", "deposits_in_transit": "250.00"}, {"fees": "2195", "held": "400000", "owed": "400000", "debts": "0", "wallets": "397805", "currency": "JPY", "unmatched": "0", "difference": "0", "bank_balance": "400000", "payouts_in_transit": "0", "deposits_in_transit": "0"}], "milliseconds": 81}');
INSERT INTO public.repayments VALUES
	('1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae', 8036555630363199397, 'repayment', 60000, 54683, 5317, 532, '2026-02-10 10:00:00.008138+00'),
	('fe8d99d4-b02f-90a3-de51-3358464ae6c8', 6468794707051808807, 'repayment', 17255, 16255, 1000, 100, '2026-02-28 10:00:00.240847+00'),
	('ad680536-eff9-88c3-619c-ac4e9b1cc2c1', 2643622372861688816, 'repayment', 17046, 16398, 648, 65, '2026-02-28 10:00:00.263381+00'),
	('976d3e18-3533-4427-5fe3-dedec90c4c1c', 7607114586670215118, 'repayment', 1000, 0, 1000, 100, '2026-02-28 10:00:00.289204+00'),
	('ad9dcf00-b4fa-55f3-1173-4ed2cc95f93e', 6871339099555458765, 'repayment', 34002, 33002, 1000, 0, '2026-02-28 10:00:00.310931+00'),
	('599cfa74-788e-5eef-7479-7fc2c083571c', 8670839992864808725, 'repayment', 17255, 16255, 1000, 100, '2026-02-28 10:00:00.331227+00'),
	('4b7847d5-1d72-fecc-67f1-6a93034606f3', 6248352506838505488, 'repayment', 17667, 16667, 1000, 100, '2026-02-28 10:00:00.348156+00'),
	('4bd8e114-fae7-b48e-1450-f17578921356', 516208273701136719, 'repayment', 17255, 16255, 1000, 100, '2026-02-28 10:00:00.371611+00'),
	('dcfe4653-c84d-642e-2dd4-f1511dbac776', 6468794707051808807, 'repayment', 17255, 16418, 837, 84, '2026-03-31 10:00:00.005865+00'),
	('6d310550-4005-ab66-1e26-2c71525998e9', 2643622372861688816, 'repayment', 17046, 16505, 541, 54, '2026-03-31 10:00:00.027756+00'),
	('3b182900-c7fc-00a4-c229-2cfe0983eba5', 7607114586670215118, 'repayment', 1000, 0, 1000, 100, '2026-03-31 10:00:00.052188+00'),
	('2b97d6ae-9472-30d2-08ae-baeb62a53c54', 6871339099555458765, 'repayment', 34002, 33332, 670, 0, '2026-03-31 10:00:00.072244+00'),
	('0c9b0f4d-9ece-acf4-2e51-241ad14bd072', 8670839992864808725, 'repayment', 17255, 16418, 837, 84, '2026-03-31 10:00:00.100125+00'),
	('7a6ac43b-acbe-60e8-4318-e9881ae332a7', 5468494862648403915, 'repayment', 20000, 14000, 6000, 600, '2026-03-31 22:30:00.006573+00'),
	('5cc324ca-9c7b-fc80-b847-8cf7adc20a17', 6248352506838505488, 'repayment', 10000, 9167, 833, 83, '2026-04-16 10:00:00.002423+00'),
	('3282b7a9-b2f2-e7d4-9e38-4b668e68651f', 8670839992864808725, 'payoff', 67686, 67327, 359, 36, '2026-04-16 10:00:00.027526+00'),
	('f81dc801-1f64-70c6-fd53-ad0db6f163b7', 6468794707051808807, 'repayment', 17255, 16582, 673, 67, '2026-04-30 10:00:00.018229+00'),
	('feba167e-3ba3-2277-e6d4-92926cfe3083', 2643622372861688816, 'repayment', 17046, 16612, 434, 43, '2026-04-30 10:00:00.037984+00'),
	('3ca98b16-f36b-7053-9a41-f0da35bcc8da', 7607114586670215118, 'repayment', 1000, 0, 1000, 100, '2026-04-30 10:00:00.057204+00'),
	('c73334d6-b758-56df-7fd6-3d4da9d8212a', 6871339099555458765, 'repayment', 34003, 33666, 337, 0, '2026-04-30 10:00:00.084365+00'),
	('78af0dde-47b2-2554-0281-855b20581cfe', 6468794707051808807, 'repayment', 17255, 16748, 507, 51, '2026-05-31 10:00:00.008442+00'),
	('81a8e40a-9bc5-61d9-6e16-d1f93eb3eee6', 2643622372861688816, 'repayment', 17046, 16719, 327, 33, '2026-05-31 10:00:00.0264+00'),
	('cee49d5b-ba7e-2c09-1a8a-761fd3c90e5f', 7607114586670215118, 'repayment', 400, 0, 400, 40, '2026-05-31 10:00:00.044944+00'),
	('25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952', 516208273701136719, 'recovery', 5000, 4163, 837, 84, '2026-06-01 10:00:00.003286+00');
INSERT INTO public.statement_lines VALUES
	('01a2e15a-71ad-71a2-88c1-791298678e30', 1, 1, '2026-01-30', 2000000, 1746900694726062565, 'EUR', 'matched', 'RF5910000001', '', '{}', NULL, NULL, 7324400600906082802, NULL, 6927148705252745035, false),
	('01a2e15a-71ae-77b1-b107-5177a15450ca', 1, 1, '2026-01-30', 800000, 292217494393000365, 'EUR', 'matched', 'RF3210000002', '', '{}', NULL, NULL, 2614548708928538745, NULL, 3681352044235486252, false),
	('01a2e15a-71ae-77b1-b107-5178b7237c7d', 1, 1, '2026-01-30', 500000, 4528520568743879911, 'EUR', 'matched', 'BANK-0001', '', '{}', NULL, NULL, 6980181618251392843, NULL, 7709250549454652387, false),
	('01a2e15a-71ae-77b1-b107-517ac3ae107b', 1, 1, '2026-01-30', 50000, 631226887613983486, 'EUR', 'matched', 'RF2110000006', '', '{}', NULL, NULL, 669292192780049772, NULL, 1326857516178134250, false),
	('01a2e15a-71ae-77b1-b107-51792a49ae39', 1, 1, '2026-01-30', 300000, NULL, 'EUR', 'own_funds', 'Capital from the platform', '', '{}', NULL, '6df2c9ba-c9c2-ad3f-76aa-bc94858e4d25', -4365147298446499043, NULL, 8577879277086815329, false),
	('01a2e15a-71f0-77bc-857e-717db900de92', 2, 2, '2026-01-30', 300000, 1746900694726062565, 'JPY', 'matched', 'RF5910000001', '', '{}', NULL, NULL, 5177067394205232187, NULL, -8439582793983828002, false),
	('01a2e15a-71f0-77bc-857e-717e82dacd6c', 2, 2, '2026-01-30', 100000, 292217494393000365, 'JPY', 'matched', 'RF3210000002', '', '{}', NULL, NULL, 4441862458479831587, NULL, 3735097698137310939, false),
	('01a2e15a-7cc9-77d7-87a6-7366e559feae', 1, 3, '2026-06-10', 9000, 7123448074995296616, 'EUR', 'matched', 'RF4810000005', '', '{BANK-0002}', NULL, NULL, 4791448061138722375, -2117307150722626369, -6475485242812545800, false),
	('01a2e15a-7cc9-77d7-87a6-736727734027', 1, 3, '2026-06-10', -30000, 292217494393000365, 'EUR', 'matched', 'wdr_b0d8c3c8441aa09be67b4156e6a12b8d', '', '{BANK-0003}', NULL, NULL, 8510094932379195309, -7089507776760578198, 1354815303505102735, false),
	('01a2e15a-7cc9-77d7-87a6-7368a986ecdb', 1, 3, '2026-06-10', 3300, NULL, 'EUR', 'unmatched', 'For my loan', '', '{BANK-0004}', 'It carries no party''s payment reference.', NULL, 6397142941195648897, -4168126053684037164, 2283228642192158060, false),
	('01a2e15a-7cc9-77d7-87a6-736942e8c718', 1, 3, '2026-06-10', -1200, NULL, 'EUR', 'own_funds', 'Bank charges', '', '{BANK-0005}', NULL, '6df2c9ba-c9c2-ad3f-76aa-bc94858e4d25', -9035769834765934828, -5263825181155689631, -4756105569625649397, false),
	('01a2e15a-7d7e-7781-a165-c6c5e9bf895a', 1, 4, '2026-06-11', -9000, 7123448074995296616, 'EUR', 'matched', 'Recall RF4810000005', '', '{}', NULL, NULL, -747798001137807890, NULL, 8809767929147852085, false),
	('01a2e15a-7d7e-7781-a165-c6c6ae6bb0fd', 1, 4, '2026-06-11', 15000, 4528520568743879911, 'EUR', 'matched', 'BANK-0006', '', '{}', NULL, NULL, 6717798736172081979, NULL, 6474825784094288399, false),
	('01a2e15a-7d7e-7781-a165-c6c74e0555cb', 1, 4, '2026-06-11', 2500, 6700676095346168352, 'EUR', 'matched', 'RF7510000004', '', '{}', NULL, NULL, 7342555772245700417, NULL, -4221848985118866011, false),
	('01a2e15a-7d7e-7781-a165-c6c836d2cdd3', 1, 4, '2026-06-11', 700, NULL, 'EUR', 'unmatched', 'Who is this', '', '{}', 'It carries no party''s payment reference.', NULL, -6117759722916210420, NULL, -1650802145614584238, false),
	('01a2e15a-7d7e-7781-a165-c6c97ab2dc21', 1, 4, '2026-06-11', 700, NULL, 'EUR', 'unmatched', 'Who is this', '', '{}', 'It carries no party''s payment reference.', NULL, -6117759722916210420, NULL, -1650802145614584238, false),
	('01a2e15a-7d7e-7781-a165-c6ca9e2da618', 1, 4, '2026-06-11', 400, NULL, 'EUR', 'own_funds', 'Interest', '', '{}', NULL, '6df2c9ba-c9c2-ad3f-76aa-bc94858e4d25', -8725133151794482246, NULL, 1865036357863723833, false),
	('01a2e15a-7db3-70b9-8fff-87467a28d85e', 1, 5, '2026-06-12', 7000, 6700676095346168352, 'EUR', 'matched', 'RF7510000004', '', '{}', NULL, NULL, -4656340659313265722, NULL, 41059751240398743, false),
	('01a2e15a-7db3-70b9-8fff-874779f7863a', 1, 5, '2026-06-12', 1900, NULL, 'EUR', 'unmatched', 'No reference', '', '{}', 'It carries no party''s payment reference.', NULL, -1744845700647662222, NULL, 400166524472314857, false),
	('01a2e15a-7de8-7556-b480-3b0906f4c823', 3, 6, '2026-06-12', 7000, 6700676095346168352, 'EUR', 'matched', 'RF7510000004', '', '{}', NULL, NULL, -4656340659313265722, NULL, 41059751240398743, false),
	('01a2e15a-7de8-7556-b480-3b0a85749da2', 3, 6, '2026-06-12', 1900, NULL, 'EUR', 'unmatched', 'No reference', '', '{}', 'It carries no party''s payment reference.', NULL, -1744845700647662222, NULL, 400166524472314857, false),
	('01a2e15a-7dee-7503-a29f-ff52e6e778a6', 3, NULL, '2026-06-11', 3641400, NULL, 'EUR', 'unmatched', 'Balance before the first imported statement', '', '{}', 'Import the earlier statements, or assign it to the deposits that it holds or to the platform.', NULL, NULL, NULL, NULL, false);
INSERT INTO public.statement_matches VALUES
	('6a0c4f89-49be-4d61-5ba9-65d7bc925306', '01a2e15a-71ae-77b1-b107-5178b7237c7d', 'deposit', false),
	('01a2e15a-71b6-72d2-9a04-f79a7b4fe1c5', '01a2e15a-71ad-71a2-88c1-791298678e30', 'deposit', true),
	('01a2e15a-71b6-72d2-9a04-f79bcd8bc999', '01a2e15a-71ae-77b1-b107-5177a15450ca', 'deposit', true),
	('01a2e15a-71b6-72d2-9a04-f79c3f437adc', '01a2e15a-71ae-77b1-b107-517ac3ae107b', 'deposit', true),
	('01a2e15a-71f5-77ce-a3a2-4a56ee8d3bea', '01a2e15a-71f0-77bc-857e-717db900de92', 'deposit', true),
	('01a2e15a-71f5-77ce-a3a2-4a5764b600fb', '01a2e15a-71f0-77bc-857e-717e82dacd6c', 'deposit', true),
	('b0d8c3c8-441a-a09b-e67b-4156e6a12b8d', '01a2e15a-7cc9-77d7-87a6-736727734027', 'withdrawal', false),
	('01a2e15a-7cd8-765f-9de2-3e763bd18843', '01a2e15a-7cc9-77d7-87a6-7366e559feae', 'deposit', true),
	('0a9dd95e-8689-78bf-3ce5-e4f7cff02c00', '01a2e15a-7d7e-7781-a165-c6c6ae6bb0fd', 'deposit', false),
	('01a2e15a-7cd8-765f-9de2-3e763bd18843', '01a2e15a-7d7e-7781-a165-c6c5e9bf895a', 'reversal', false),
	('01a2e15a-7d87-71e7-b72c-6a0875faac3b', '01a2e15a-7d7e-7781-a165-c6c74e0555cb', 'deposit', true),
	('01a2e15a-7dc5-76e0-b5df-122a39c6de2a', '01a2e15a-7db3-70b9-8fff-87467a28d85e', 'deposit', true),
	('01a2e15a-7dec-74be-a390-7f5f9242eb09', '01a2e15a-7de8-7556-b480-3b0906f4c823', 'deposit', true);
INSERT INTO public.statements OVERRIDING SYSTEM VALUE VALUES
	(1, 1, '7d2698d3-cc72-3e11-6306-582e9aa32ae9', 'mt940', '1', '2026-01-30', '2026-01-30', 0, 3650000, '2026-01-30 10:00:00.412011+00', true, false, false, -7631059483259194883),
	(2, 2, '0ec24994-d15d-15fe-2536-95d6f194daac', 'csv', '', '2026-01-30', '2026-01-30', NULL, NULL, '2026-01-30 10:00:00.478445+00', false, false, false, 4189019546185571402),
	(3, 1, '84524e91-d5d1-112d-2e43-2656331fdae1', 'camt053', '2', '2026-06-10', '2026-06-10', 3650000, 3631100, '2026-06-10 10:00:00.536938+00', true, true, false, 7317518202690485358),
	(4, 1, '89e7675b-3026-64e4-1b54-d1670474e5ea', 'csv', '', '2026-06-11', '2026-06-11', NULL, NULL, '2026-06-11 10:00:00.089746+00', false, false, false, -5721290091134392416),
	(5, 1, 'f2084ebe-e362-c6e2-5313-c18eae54502e', 'mt940', '3', '2026-06-12', '2026-06-12', 3641400, 3650300, '2026-06-12 10:00:00.007907+00', true, false, false, 4189019546185571402),
	(6, 3, 'f2084ebe-e362-c6e2-5313-c18eae54502e', 'mt940', '3', '2026-06-12', '2026-06-12', 3641400, 3650300, '2026-06-12 10:00:00.061219+00', true, false, false, 4189019546185571402);
INSERT INTO public.totals_mark VALUES
	(true, 258, 'Europe/Amsterdam');
INSERT INTO public.transfers OVERRIDING SYSTEM VALUE VALUES
	(1, '2026-01-30 10:00:00.390539+00', 500000, 4528520568743879911, 500000, 0, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '6a0c4f89-49be-4d61-5ba9-65d7bc925306'),
	(2, '2026-01-30 10:00:00.412011+00', 2000000, 1746900694726062565, 2000000, 0, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '01a2e15a-71b6-72d2-9a04-f79a7b4fe1c5'),
	(3, '2026-01-30 10:00:00.412011+00', 800000, 292217494393000365, 800000, 0, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '01a2e15a-71b6-72d2-9a04-f79bcd8bc999'),
	(4, '2026-01-30 10:00:00.412011+00', 300000, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-71ae-77b1-b107-51792a49ae39'),
	(5, '2026-01-30 10:00:00.412011+00', 50000, 631226887613983486, 50000, 0, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '01a2e15a-71b6-72d2-9a04-f79c3f437adc'),
	(6, '2026-01-30 10:00:00.44988+00', 300000, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'unmatched', 'bank', 'EUR', '01a2e15a-71ae-77b1-b107-51792a49ae39'),
	(7, '2026-01-30 10:00:00.44988+00', 300000, NULL, NULL, NULL, NULL, NULL, 'own_funds', 'bank', 'fees', 'EUR', '01a2e15a-71ae-77b1-b107-51792a49ae39'),
	(8, '2026-01-30 10:00:00.478445+00', 300000, 1746900694726062565, 300000, 0, NULL, NULL, 'deposit', 'bank', 'available', 'JPY', '01a2e15a-71f5-77ce-a3a2-4a56ee8d3bea'),
	(9, '2026-01-30 10:00:00.478445+00', 100000, 292217494393000365, 100000, 0, NULL, NULL, 'deposit', 'bank', 'available', 'JPY', '01a2e15a-71f5-77ce-a3a2-4a5764b600fb'),
	(10, '2026-01-31 10:00:00.091058+00', 50000, 1746900694726062565, 1950000, 50000, 6468794707051808807, -7290420593148672202, 'hold', 'available', 'held', 'EUR', NULL),
	(11, '2026-01-31 10:00:00.126642+00', 33333, 292217494393000365, 766667, 33333, 6468794707051808807, -7154669189216863693, 'hold', 'available', 'held', 'EUR', NULL),
	(12, '2026-01-31 10:00:00.150162+00', 16667, 4528520568743879911, 483333, 16667, 6468794707051808807, 5411474236897199610, 'hold', 'available', 'held', 'EUR', NULL),
	(13, '2026-01-31 10:00:00.166131+00', 50000, 1746900694726062565, 1950000, 0, 6468794707051808807, -7290420593148672202, 'investment', 'held', 'loan', 'EUR', NULL),
	(14, '2026-01-31 10:00:00.166131+00', 33333, 292217494393000365, 766667, 0, 6468794707051808807, -7154669189216863693, 'investment', 'held', 'loan', 'EUR', NULL),
	(15, '2026-01-31 10:00:00.166131+00', 16667, 4528520568743879911, 483333, 0, 6468794707051808807, 5411474236897199610, 'investment', 'held', 'loan', 'EUR', NULL),
	(16, '2026-01-31 10:00:00.166131+00', 2000, NULL, NULL, NULL, 6468794707051808807, NULL, 'origination_fee', 'loan', 'fees', 'EUR', NULL),
	(17, '2026-01-31 10:00:00.166131+00', 98000, 631226887613983486, 148000, 0, 6468794707051808807, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(18, '2026-01-31 10:00:00.261884+00', 70000, 1746900694726062565, 1880000, 70000, 6248352506838505488, -2113337856354979722, 'hold', 'available', 'held', 'EUR', NULL),
	(19, '2026-01-31 10:00:00.285202+00', 30000, 4528520568743879911, 453333, 30000, 6248352506838505488, -1271277268095146106, 'hold', 'available', 'held', 'EUR', NULL),
	(20, '2026-01-31 10:00:00.297114+00', 70000, 1746900694726062565, 1880000, 0, 6248352506838505488, -2113337856354979722, 'investment', 'held', 'loan', 'EUR', NULL),
	(21, '2026-01-31 10:00:00.297114+00', 30000, 4528520568743879911, 453333, 0, 6248352506838505488, -1271277268095146106, 'investment', 'held', 'loan', 'EUR', NULL),
	(22, '2026-01-31 10:00:00.297114+00', 2000, NULL, NULL, NULL, 6248352506838505488, NULL, 'origination_fee', 'loan', 'fees', 'EUR', NULL),
	(23, '2026-01-31 10:00:00.297114+00', 98000, 1967534526191466104, 98000, 0, 6248352506838505488, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(24, '2026-01-31 10:00:00.376307+00', 50000, 1746900694726062565, 1830000, 50000, 7607114586670215118, 129496424708661645, 'hold', 'available', 'held', 'EUR', NULL),
	(25, '2026-01-31 10:00:00.396759+00', 33333, 292217494393000365, 733334, 33333, 7607114586670215118, 8322857367244317485, 'hold', 'available', 'held', 'EUR', NULL),
	(26, '2026-01-31 10:00:00.411819+00', 16667, 4528520568743879911, 436666, 16667, 7607114586670215118, 2578617014400245411, 'hold', 'available', 'held', 'EUR', NULL),
	(27, '2026-01-31 10:00:00.423557+00', 50000, 1746900694726062565, 1830000, 0, 7607114586670215118, 129496424708661645, 'investment', 'held', 'loan', 'EUR', NULL),
	(28, '2026-01-31 10:00:00.423557+00', 33333, 292217494393000365, 733334, 0, 7607114586670215118, 8322857367244317485, 'investment', 'held', 'loan', 'EUR', NULL),
	(29, '2026-01-31 10:00:00.423557+00', 16667, 4528520568743879911, 436666, 0, 7607114586670215118, 2578617014400245411, 'investment', 'held', 'loan', 'EUR', NULL),
	(30, '2026-01-31 10:00:00.423557+00', 2000, NULL, NULL, NULL, 7607114586670215118, NULL, 'origination_fee', 'loan', 'fees', 'EUR', NULL),
	(31, '2026-01-31 10:00:00.423557+00', 98000, 1967534526191466104, 196000, 0, 7607114586670215118, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(32, '2026-01-31 10:00:00.616605+00', 5000, 292217494393000365, 728334, 5000, 7922684176561400109, -7631362938266003187, 'hold', 'available', 'held', 'EUR', NULL),
	(33, '2026-01-31 10:00:00.653822+00', 95000, 1746900694726062565, 1735000, 95000, 7922684176561400109, 7049979847647515233, 'hold', 'available', 'held', 'EUR', NULL),
	(34, '2026-01-31 10:00:00.667154+00', 5000, 292217494393000365, 728334, 0, 7922684176561400109, -7631362938266003187, 'investment', 'held', 'loan', 'EUR', NULL),
	(35, '2026-01-31 10:00:00.667154+00', 95000, 1746900694726062565, 1735000, 0, 7922684176561400109, 7049979847647515233, 'investment', 'held', 'loan', 'EUR', NULL),
	(36, '2026-01-31 10:00:00.667154+00', 100000, 631226887613983486, 248000, 0, 7922684176561400109, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(37, '2026-01-31 10:00:00.742046+00', 50000, 1746900694726062565, 1685000, 50000, 8036555630363199397, -4301970044628386595, 'hold', 'available', 'held', 'EUR', NULL),
	(38, '2026-01-31 10:00:00.764304+00', 33333, 292217494393000365, 695001, 33333, 8036555630363199397, -3741409356140605344, 'hold', 'available', 'held', 'EUR', NULL),
	(39, '2026-01-31 10:00:00.77788+00', 16667, 4528520568743879911, 419999, 16667, 8036555630363199397, 1816744837315000239, 'hold', 'available', 'held', 'EUR', NULL),
	(40, '2026-01-31 10:00:00.793758+00', 50000, 1746900694726062565, 1685000, 0, 8036555630363199397, -4301970044628386595, 'investment', 'held', 'loan', 'EUR', NULL),
	(41, '2026-01-31 10:00:00.793758+00', 33333, 292217494393000365, 695001, 0, 8036555630363199397, -3741409356140605344, 'investment', 'held', 'loan', 'EUR', NULL),
	(42, '2026-01-31 10:00:00.793758+00', 16667, 4528520568743879911, 419999, 0, 8036555630363199397, 1816744837315000239, 'investment', 'held', 'loan', 'EUR', NULL),
	(43, '2026-01-31 10:00:00.793758+00', 2000, NULL, NULL, NULL, 8036555630363199397, NULL, 'origination_fee', 'loan', 'fees', 'EUR', NULL),
	(44, '2026-01-31 10:00:00.793758+00', 98000, 631226887613983486, 346000, 0, 8036555630363199397, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(45, '2026-01-31 10:00:00.860788+00', 70000, 1746900694726062565, 1615000, 70000, 5468494862648403915, 3247865697730035235, 'hold', 'available', 'held', 'EUR', NULL),
	(46, '2026-01-31 10:00:00.884745+00', 30000, 4528520568743879911, 389999, 30000, 5468494862648403915, 4793524915495311289, 'hold', 'available', 'held', 'EUR', NULL),
	(47, '2026-01-31 10:00:00.899477+00', 70000, 1746900694726062565, 1615000, 0, 5468494862648403915, 3247865697730035235, 'investment', 'held', 'loan', 'EUR', NULL),
	(48, '2026-01-31 10:00:00.899477+00', 30000, 4528520568743879911, 389999, 0, 5468494862648403915, 4793524915495311289, 'investment', 'held', 'loan', 'EUR', NULL),
	(49, '2026-01-31 10:00:00.899477+00', 2000, NULL, NULL, NULL, 5468494862648403915, NULL, 'origination_fee', 'loan', 'fees', 'EUR', NULL),
	(50, '2026-01-31 10:00:00.899477+00', 98000, 631226887613983486, 444000, 0, 5468494862648403915, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(51, '2026-01-31 10:00:00.957943+00', 70000, 1746900694726062565, 1545000, 70000, 8670839992864808725, -3539656324322115823, 'hold', 'available', 'held', 'EUR', NULL),
	(52, '2026-01-31 10:00:00.978721+00', 30000, 4528520568743879911, 359999, 30000, 8670839992864808725, 4648204568376981992, 'hold', 'available', 'held', 'EUR', NULL),
	(53, '2026-01-31 10:00:00.991944+00', 70000, 1746900694726062565, 1545000, 0, 8670839992864808725, -3539656324322115823, 'investment', 'held', 'loan', 'EUR', NULL),
	(54, '2026-01-31 10:00:00.991944+00', 30000, 4528520568743879911, 359999, 0, 8670839992864808725, 4648204568376981992, 'investment', 'held', 'loan', 'EUR', NULL),
	(55, '2026-01-31 10:00:00.991944+00', 2000, NULL, NULL, NULL, 8670839992864808725, NULL, 'origination_fee', 'loan', 'fees', 'EUR', NULL),
	(56, '2026-01-31 10:00:00.991944+00', 98000, 631226887613983486, 542000, 0, 8670839992864808725, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(57, '2026-01-31 10:00:01.054926+00', 100000, 1746900694726062565, 1445000, 100000, 6871339099555458765, 3668833018856954973, 'hold', 'available', 'held', 'EUR', NULL),
	(58, '2026-01-31 10:00:01.065777+00', 100000, 1746900694726062565, 1445000, 0, 6871339099555458765, 3668833018856954973, 'investment', 'held', 'loan', 'EUR', NULL),
	(59, '2026-01-31 10:00:01.065777+00', 100000, 631226887613983486, 642000, 0, 6871339099555458765, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(60, '2026-01-31 10:00:01.121501+00', 50000, 1746900694726062565, 1395000, 50000, 516208273701136719, -3764407618696442379, 'hold', 'available', 'held', 'EUR', NULL),
	(61, '2026-01-31 10:00:01.140404+00', 33333, 292217494393000365, 661668, 33333, 516208273701136719, 6412752760335924298, 'hold', 'available', 'held', 'EUR', NULL),
	(62, '2026-01-31 10:00:01.161828+00', 16667, 4528520568743879911, 343332, 16667, 516208273701136719, -3417176013621183831, 'hold', 'available', 'held', 'EUR', NULL),
	(63, '2026-01-31 10:00:01.173632+00', 50000, 1746900694726062565, 1395000, 0, 516208273701136719, -3764407618696442379, 'investment', 'held', 'loan', 'EUR', NULL),
	(64, '2026-01-31 10:00:01.173632+00', 33333, 292217494393000365, 661668, 0, 516208273701136719, 6412752760335924298, 'investment', 'held', 'loan', 'EUR', NULL),
	(65, '2026-01-31 10:00:01.173632+00', 16667, 4528520568743879911, 343332, 0, 516208273701136719, -3417176013621183831, 'investment', 'held', 'loan', 'EUR', NULL),
	(66, '2026-01-31 10:00:01.173632+00', 2000, NULL, NULL, NULL, 516208273701136719, NULL, 'origination_fee', 'loan', 'fees', 'EUR', NULL),
	(67, '2026-01-31 10:00:01.173632+00', 98000, 1967534526191466104, 294000, 0, 516208273701136719, NULL, 'payout', 'loan', 'available', 'EUR', NULL),
	(68, '2026-01-31 10:00:01.241409+00', 66667, 1746900694726062565, 233333, 66667, 2643622372861688816, 2472922333633604000, 'hold', 'available', 'held', 'JPY', NULL),
	(69, '2026-01-31 10:00:01.263567+00', 33333, 292217494393000365, 66667, 33333, 2643622372861688816, 1498171776016531967, 'hold', 'available', 'held', 'JPY', NULL),
	(70, '2026-01-31 10:00:01.273279+00', 66667, 1746900694726062565, 233333, 0, 2643622372861688816, 2472922333633604000, 'investment', 'held', 'loan', 'JPY', NULL),
	(71, '2026-01-31 10:00:01.273279+00', 33333, 292217494393000365, 66667, 0, 2643622372861688816, 1498171776016531967, 'investment', 'held', 'loan', 'JPY', NULL),
	(72, '2026-01-31 10:00:01.273279+00', 2000, NULL, NULL, NULL, 2643622372861688816, NULL, 'origination_fee', 'loan', 'fees', 'JPY', NULL),
	(73, '2026-01-31 10:00:01.273279+00', 98000, 631226887613983486, 98000, 0, 2643622372861688816, NULL, 'payout', 'loan', 'available', 'JPY', NULL),
	(74, '2026-01-31 10:00:01.353401+00', 4000, 292217494393000365, 657668, 4000, 2744196304536254512, 2567997046192604098, 'hold', 'available', 'held', 'EUR', NULL),
	(221, '2026-06-10 10:00:00.199855+00', 5000, 292217494393000365, 707773, 5000, 6618781730424101711, -3650091020606719690, 'hold', 'available', 'held', 'EUR', NULL),
	(222, '2026-06-10 10:00:00.240401+00', 7000, 4528520568743879911, 406541, 7000, 6618781730424101711, 4610990465589403507, 'hold', 'available', 'held', 'EUR', NULL),
	(224, '2026-06-10 10:00:00.372891+00', 70000, 1746900694726062565, 1607870, 70000, 258067981817080114, -1882637693022918362, 'hold', 'available', 'held', 'EUR', NULL),
	(225, '2026-06-10 10:00:00.408362+00', 30000, 4528520568743879911, 383541, 30000, 258067981817080114, -2925494075263876440, 'hold', 'available', 'held', 'EUR', NULL),
	(226, '2026-06-10 10:00:00.471846+00', 3000, 292217494393000365, 704773, 8000, 4833461388536727500, -458574140876687877, 'hold', 'available', 'held', 'EUR', NULL),
	(236, '2026-06-10 10:00:00.598614+00', 6000, 7123448074995296616, 3000, 6000, 6618781730424101711, 889982990620194992, 'hold', 'available', 'held', 'EUR', NULL),
	(75, '2026-02-10 10:00:00.008138+00', 60000, 631226887613983486, 582000, 0, 8036555630363199397, NULL, 'repayment', 'available', 'loan', 'EUR', '1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae'),
	(76, '2026-02-10 10:00:00.008138+00', 532, NULL, NULL, NULL, 8036555630363199397, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae'),
	(77, '2026-02-10 10:00:00.008138+00', 1595, 292217494393000365, 659263, 4000, 8036555630363199397, NULL, 'interest', 'loan', 'available', 'EUR', '1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae'),
	(78, '2026-02-10 10:00:00.008138+00', 18227, 292217494393000365, 677490, 4000, 8036555630363199397, NULL, 'principal', 'loan', 'available', 'EUR', '1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae'),
	(79, '2026-02-10 10:00:00.008138+00', 2393, 1746900694726062565, 1397393, 0, 8036555630363199397, NULL, 'interest', 'loan', 'available', 'EUR', '1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae'),
	(80, '2026-02-10 10:00:00.008138+00', 27342, 1746900694726062565, 1424735, 0, 8036555630363199397, NULL, 'principal', 'loan', 'available', 'EUR', '1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae'),
	(81, '2026-02-10 10:00:00.008138+00', 797, 4528520568743879911, 344129, 0, 8036555630363199397, NULL, 'interest', 'loan', 'available', 'EUR', '1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae'),
	(82, '2026-02-10 10:00:00.008138+00', 9114, 4528520568743879911, 353243, 0, 8036555630363199397, NULL, 'principal', 'loan', 'available', 'EUR', '1e4e7fd8-8ab1-b359-7d02-8e995ddc1fae'),
	(83, '2026-02-28 10:00:00.192292+00', 4000, 292217494393000365, 681490, 0, 2744196304536254512, 2567997046192604098, 'release', 'held', 'available', 'EUR', NULL),
	(98, '2026-02-28 10:00:00.289204+00', 1000, 1967534526191466104, 293000, 0, 7607114586670215118, NULL, 'repayment', 'available', 'loan', 'EUR', '976d3e18-3533-4427-5fe3-dedec90c4c1c'),
	(99, '2026-02-28 10:00:00.289204+00', 100, NULL, NULL, NULL, 7607114586670215118, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '976d3e18-3533-4427-5fe3-dedec90c4c1c'),
	(100, '2026-02-28 10:00:00.289204+00', 300, 292217494393000365, 687508, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '976d3e18-3533-4427-5fe3-dedec90c4c1c'),
	(101, '2026-02-28 10:00:00.289204+00', 450, 1746900694726062565, 1433763, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '976d3e18-3533-4427-5fe3-dedec90c4c1c'),
	(102, '2026-02-28 10:00:00.289204+00', 150, 4528520568743879911, 356252, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '976d3e18-3533-4427-5fe3-dedec90c4c1c'),
	(112, '2026-02-28 10:00:00.348156+00', 17667, 1967534526191466104, 275333, 0, 6248352506838505488, NULL, 'repayment', 'available', 'loan', 'EUR', '4b7847d5-1d72-fecc-67f1-6a93034606f3'),
	(113, '2026-02-28 10:00:00.348156+00', 100, NULL, NULL, NULL, 6248352506838505488, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '4b7847d5-1d72-fecc-67f1-6a93034606f3'),
	(114, '2026-02-28 10:00:00.348156+00', 630, 1746900694726062565, 1480404, 0, 6248352506838505488, NULL, 'interest', 'loan', 'available', 'EUR', '4b7847d5-1d72-fecc-67f1-6a93034606f3'),
	(115, '2026-02-28 10:00:00.348156+00', 11667, 1746900694726062565, 1492071, 0, 6248352506838505488, NULL, 'principal', 'loan', 'available', 'EUR', '4b7847d5-1d72-fecc-67f1-6a93034606f3'),
	(116, '2026-02-28 10:00:00.348156+00', 270, 4528520568743879911, 361668, 0, 6248352506838505488, NULL, 'interest', 'loan', 'available', 'EUR', '4b7847d5-1d72-fecc-67f1-6a93034606f3'),
	(117, '2026-02-28 10:00:00.348156+00', 5000, 4528520568743879911, 366668, 0, 6248352506838505488, NULL, 'principal', 'loan', 'available', 'EUR', '4b7847d5-1d72-fecc-67f1-6a93034606f3'),
	(126, '2026-03-31 10:00:00.005865+00', 17255, 631226887613983486, 496233, 0, 6468794707051808807, NULL, 'repayment', 'available', 'loan', 'EUR', 'dcfe4653-c84d-642e-2dd4-f1511dbac776'),
	(127, '2026-03-31 10:00:00.005865+00', 84, NULL, NULL, NULL, 6468794707051808807, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', 'dcfe4653-c84d-642e-2dd4-f1511dbac776'),
	(128, '2026-03-31 10:00:00.005865+00', 251, 292217494393000365, 693477, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'dcfe4653-c84d-642e-2dd4-f1511dbac776'),
	(129, '2026-03-31 10:00:00.005865+00', 5473, 292217494393000365, 698950, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'dcfe4653-c84d-642e-2dd4-f1511dbac776'),
	(130, '2026-03-31 10:00:00.005865+00', 377, 1746900694726062565, 1501026, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'dcfe4653-c84d-642e-2dd4-f1511dbac776'),
	(131, '2026-03-31 10:00:00.005865+00', 8209, 1746900694726062565, 1509235, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'dcfe4653-c84d-642e-2dd4-f1511dbac776'),
	(132, '2026-03-31 10:00:00.005865+00', 125, 4528520568743879911, 369652, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'dcfe4653-c84d-642e-2dd4-f1511dbac776'),
	(133, '2026-03-31 10:00:00.005865+00', 2736, 4528520568743879911, 372388, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'dcfe4653-c84d-642e-2dd4-f1511dbac776'),
	(145, '2026-03-31 10:00:00.072244+00', 34002, 631226887613983486, 462231, 0, 6871339099555458765, NULL, 'repayment', 'available', 'loan', 'EUR', '2b97d6ae-9472-30d2-08ae-baeb62a53c54'),
	(146, '2026-03-31 10:00:00.072244+00', 670, 1746900694726062565, 1510355, 0, 6871339099555458765, NULL, 'interest', 'loan', 'available', 'EUR', '2b97d6ae-9472-30d2-08ae-baeb62a53c54'),
	(147, '2026-03-31 10:00:00.072244+00', 33332, 1746900694726062565, 1543687, 0, 6871339099555458765, NULL, 'principal', 'loan', 'available', 'EUR', '2b97d6ae-9472-30d2-08ae-baeb62a53c54'),
	(154, '2026-03-31 22:30:00.006573+00', 20000, 631226887613983486, 424976, 0, 5468494862648403915, NULL, 'repayment', 'available', 'loan', 'EUR', '7a6ac43b-acbe-60e8-4318-e9881ae332a7'),
	(155, '2026-03-31 22:30:00.006573+00', 600, NULL, NULL, NULL, 5468494862648403915, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '7a6ac43b-acbe-60e8-4318-e9881ae332a7'),
	(156, '2026-03-31 22:30:00.006573+00', 3780, 1746900694726062565, 1559486, 0, 5468494862648403915, NULL, 'interest', 'loan', 'available', 'EUR', '7a6ac43b-acbe-60e8-4318-e9881ae332a7'),
	(157, '2026-03-31 22:30:00.006573+00', 9800, 1746900694726062565, 1569286, 0, 5468494862648403915, NULL, 'principal', 'loan', 'available', 'EUR', '7a6ac43b-acbe-60e8-4318-e9881ae332a7'),
	(158, '2026-03-31 22:30:00.006573+00', 1620, 4528520568743879911, 379310, 0, 5468494862648403915, NULL, 'interest', 'loan', 'available', 'EUR', '7a6ac43b-acbe-60e8-4318-e9881ae332a7'),
	(159, '2026-03-31 22:30:00.006573+00', 4200, 4528520568743879911, 383510, 0, 5468494862648403915, NULL, 'principal', 'loan', 'available', 'EUR', '7a6ac43b-acbe-60e8-4318-e9881ae332a7'),
	(166, '2026-04-16 10:00:00.027526+00', 67686, 631226887613983486, 357290, 0, 8670839992864808725, NULL, 'repayment', 'available', 'loan', 'EUR', '3282b7a9-b2f2-e7d4-9e38-4b668e68651f'),
	(167, '2026-04-16 10:00:00.027526+00', 36, NULL, NULL, NULL, 8670839992864808725, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '3282b7a9-b2f2-e7d4-9e38-4b668e68651f'),
	(168, '2026-04-16 10:00:00.027526+00', 226, 1746900694726062565, 1576454, 0, 8670839992864808725, NULL, 'interest', 'loan', 'available', 'EUR', '3282b7a9-b2f2-e7d4-9e38-4b668e68651f'),
	(169, '2026-04-16 10:00:00.027526+00', 47129, 1746900694726062565, 1623583, 0, 8670839992864808725, NULL, 'principal', 'loan', 'available', 'EUR', '3282b7a9-b2f2-e7d4-9e38-4b668e68651f'),
	(170, '2026-04-16 10:00:00.027526+00', 97, 4528520568743879911, 386582, 0, 8670839992864808725, NULL, 'interest', 'loan', 'available', 'EUR', '3282b7a9-b2f2-e7d4-9e38-4b668e68651f'),
	(171, '2026-04-16 10:00:00.027526+00', 20198, 4528520568743879911, 406780, 0, 8670839992864808725, NULL, 'principal', 'loan', 'available', 'EUR', '3282b7a9-b2f2-e7d4-9e38-4b668e68651f'),
	(172, '2026-04-30 10:00:00.018229+00', 17255, 631226887613983486, 340035, 0, 6468794707051808807, NULL, 'repayment', 'available', 'loan', 'EUR', 'f81dc801-1f64-70c6-fd53-ad0db6f163b7'),
	(173, '2026-04-30 10:00:00.018229+00', 67, NULL, NULL, NULL, 6468794707051808807, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', 'f81dc801-1f64-70c6-fd53-ad0db6f163b7'),
	(174, '2026-04-30 10:00:00.018229+00', 202, 292217494393000365, 699452, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'f81dc801-1f64-70c6-fd53-ad0db6f163b7'),
	(175, '2026-04-30 10:00:00.018229+00', 5527, 292217494393000365, 704979, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'f81dc801-1f64-70c6-fd53-ad0db6f163b7'),
	(176, '2026-04-30 10:00:00.018229+00', 303, 1746900694726062565, 1623886, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'f81dc801-1f64-70c6-fd53-ad0db6f163b7'),
	(177, '2026-04-30 10:00:00.018229+00', 8291, 1746900694726062565, 1632177, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'f81dc801-1f64-70c6-fd53-ad0db6f163b7'),
	(178, '2026-04-30 10:00:00.018229+00', 101, 4528520568743879911, 406881, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'f81dc801-1f64-70c6-fd53-ad0db6f163b7'),
	(179, '2026-04-30 10:00:00.018229+00', 2764, 4528520568743879911, 409645, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'f81dc801-1f64-70c6-fd53-ad0db6f163b7'),
	(191, '2026-04-30 10:00:00.084365+00', 34003, 631226887613983486, 306032, 0, 6871339099555458765, NULL, 'repayment', 'available', 'loan', 'EUR', 'c73334d6-b758-56df-7fd6-3d4da9d8212a'),
	(192, '2026-04-30 10:00:00.084365+00', 337, 1746900694726062565, 1632964, 0, 6871339099555458765, NULL, 'interest', 'loan', 'available', 'EUR', 'c73334d6-b758-56df-7fd6-3d4da9d8212a'),
	(193, '2026-04-30 10:00:00.084365+00', 33666, 1746900694726062565, 1666630, 0, 6871339099555458765, NULL, 'principal', 'loan', 'available', 'EUR', 'c73334d6-b758-56df-7fd6-3d4da9d8212a'),
	(194, '2026-05-31 10:00:00.008442+00', 17255, 631226887613983486, 288777, 0, 6468794707051808807, NULL, 'repayment', 'available', 'loan', 'EUR', '78af0dde-47b2-2554-0281-855b20581cfe'),
	(195, '2026-05-31 10:00:00.008442+00', 51, NULL, NULL, NULL, 6468794707051808807, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '78af0dde-47b2-2554-0281-855b20581cfe'),
	(196, '2026-05-31 10:00:00.008442+00', 152, 292217494393000365, 705431, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', '78af0dde-47b2-2554-0281-855b20581cfe'),
	(197, '2026-05-31 10:00:00.008442+00', 5583, 292217494393000365, 711014, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', '78af0dde-47b2-2554-0281-855b20581cfe'),
	(198, '2026-05-31 10:00:00.008442+00', 228, 1746900694726062565, 1666858, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', '78af0dde-47b2-2554-0281-855b20581cfe'),
	(199, '2026-05-31 10:00:00.008442+00', 8374, 1746900694726062565, 1675232, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', '78af0dde-47b2-2554-0281-855b20581cfe'),
	(200, '2026-05-31 10:00:00.008442+00', 76, 4528520568743879911, 409871, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', '78af0dde-47b2-2554-0281-855b20581cfe'),
	(201, '2026-05-31 10:00:00.008442+00', 2791, 4528520568743879911, 412662, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', '78af0dde-47b2-2554-0281-855b20581cfe'),
	(208, '2026-05-31 10:00:00.044944+00', 400, 1967534526191466104, 245678, 0, 7607114586670215118, NULL, 'repayment', 'available', 'loan', 'EUR', 'cee49d5b-ba7e-2c09-1a8a-761fd3c90e5f'),
	(209, '2026-05-31 10:00:00.044944+00', 40, NULL, NULL, NULL, 7607114586670215118, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', 'cee49d5b-ba7e-2c09-1a8a-761fd3c90e5f'),
	(210, '2026-05-31 10:00:00.044944+00', 120, 292217494393000365, 711134, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', 'cee49d5b-ba7e-2c09-1a8a-761fd3c90e5f'),
	(211, '2026-05-31 10:00:00.044944+00', 180, 1746900694726062565, 1675412, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', 'cee49d5b-ba7e-2c09-1a8a-761fd3c90e5f'),
	(212, '2026-05-31 10:00:00.044944+00', 60, 4528520568743879911, 412722, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', 'cee49d5b-ba7e-2c09-1a8a-761fd3c90e5f'),
	(84, '2026-02-28 10:00:00.240847+00', 17255, 631226887613983486, 564745, 0, 6468794707051808807, NULL, 'repayment', 'available', 'loan', 'EUR', 'fe8d99d4-b02f-90a3-de51-3358464ae6c8'),
	(85, '2026-02-28 10:00:00.240847+00', 100, NULL, NULL, NULL, 6468794707051808807, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', 'fe8d99d4-b02f-90a3-de51-3358464ae6c8'),
	(86, '2026-02-28 10:00:00.240847+00', 300, 292217494393000365, 681790, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'fe8d99d4-b02f-90a3-de51-3358464ae6c8'),
	(87, '2026-02-28 10:00:00.240847+00', 5418, 292217494393000365, 687208, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'fe8d99d4-b02f-90a3-de51-3358464ae6c8'),
	(88, '2026-02-28 10:00:00.240847+00', 450, 1746900694726062565, 1425185, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'fe8d99d4-b02f-90a3-de51-3358464ae6c8'),
	(89, '2026-02-28 10:00:00.240847+00', 8128, 1746900694726062565, 1433313, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'fe8d99d4-b02f-90a3-de51-3358464ae6c8'),
	(90, '2026-02-28 10:00:00.240847+00', 150, 4528520568743879911, 353393, 0, 6468794707051808807, NULL, 'interest', 'loan', 'available', 'EUR', 'fe8d99d4-b02f-90a3-de51-3358464ae6c8'),
	(91, '2026-02-28 10:00:00.240847+00', 2709, 4528520568743879911, 356102, 0, 6468794707051808807, NULL, 'principal', 'loan', 'available', 'EUR', 'fe8d99d4-b02f-90a3-de51-3358464ae6c8'),
	(103, '2026-02-28 10:00:00.310931+00', 34002, 631226887613983486, 530743, 0, 6871339099555458765, NULL, 'repayment', 'available', 'loan', 'EUR', 'ad9dcf00-b4fa-55f3-1173-4ed2cc95f93e'),
	(104, '2026-02-28 10:00:00.310931+00', 1000, 1746900694726062565, 1434763, 0, 6871339099555458765, NULL, 'interest', 'loan', 'available', 'EUR', 'ad9dcf00-b4fa-55f3-1173-4ed2cc95f93e'),
	(105, '2026-02-28 10:00:00.310931+00', 33002, 1746900694726062565, 1467765, 0, 6871339099555458765, NULL, 'principal', 'loan', 'available', 'EUR', 'ad9dcf00-b4fa-55f3-1173-4ed2cc95f93e'),
	(118, '2026-02-28 10:00:00.371611+00', 17255, 1967534526191466104, 258078, 0, 516208273701136719, NULL, 'repayment', 'available', 'loan', 'EUR', '4bd8e114-fae7-b48e-1450-f17578921356'),
	(119, '2026-02-28 10:00:00.371611+00', 100, NULL, NULL, NULL, 516208273701136719, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '4bd8e114-fae7-b48e-1450-f17578921356'),
	(120, '2026-02-28 10:00:00.371611+00', 300, 292217494393000365, 687808, 0, 516208273701136719, NULL, 'interest', 'loan', 'available', 'EUR', '4bd8e114-fae7-b48e-1450-f17578921356'),
	(121, '2026-02-28 10:00:00.371611+00', 5418, 292217494393000365, 693226, 0, 516208273701136719, NULL, 'principal', 'loan', 'available', 'EUR', '4bd8e114-fae7-b48e-1450-f17578921356'),
	(122, '2026-02-28 10:00:00.371611+00', 450, 1746900694726062565, 1492521, 0, 516208273701136719, NULL, 'interest', 'loan', 'available', 'EUR', '4bd8e114-fae7-b48e-1450-f17578921356'),
	(123, '2026-02-28 10:00:00.371611+00', 8128, 1746900694726062565, 1500649, 0, 516208273701136719, NULL, 'principal', 'loan', 'available', 'EUR', '4bd8e114-fae7-b48e-1450-f17578921356'),
	(124, '2026-02-28 10:00:00.371611+00', 150, 4528520568743879911, 366818, 0, 516208273701136719, NULL, 'interest', 'loan', 'available', 'EUR', '4bd8e114-fae7-b48e-1450-f17578921356'),
	(125, '2026-02-28 10:00:00.371611+00', 2709, 4528520568743879911, 369527, 0, 516208273701136719, NULL, 'principal', 'loan', 'available', 'EUR', '4bd8e114-fae7-b48e-1450-f17578921356'),
	(140, '2026-03-31 10:00:00.052188+00', 1000, 1967534526191466104, 257078, 0, 7607114586670215118, NULL, 'repayment', 'available', 'loan', 'EUR', '3b182900-c7fc-00a4-c229-2cfe0983eba5'),
	(141, '2026-03-31 10:00:00.052188+00', 100, NULL, NULL, NULL, 7607114586670215118, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '3b182900-c7fc-00a4-c229-2cfe0983eba5'),
	(142, '2026-03-31 10:00:00.052188+00', 300, 292217494393000365, 699250, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '3b182900-c7fc-00a4-c229-2cfe0983eba5'),
	(143, '2026-03-31 10:00:00.052188+00', 450, 1746900694726062565, 1509685, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '3b182900-c7fc-00a4-c229-2cfe0983eba5'),
	(144, '2026-03-31 10:00:00.052188+00', 150, 4528520568743879911, 372538, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '3b182900-c7fc-00a4-c229-2cfe0983eba5'),
	(160, '2026-04-16 10:00:00.002423+00', 10000, 1967534526191466104, 247078, 0, 6248352506838505488, NULL, 'repayment', 'available', 'loan', 'EUR', '5cc324ca-9c7b-fc80-b847-8cf7adc20a17'),
	(161, '2026-04-16 10:00:00.002423+00', 83, NULL, NULL, NULL, 6248352506838505488, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '5cc324ca-9c7b-fc80-b847-8cf7adc20a17'),
	(162, '2026-04-16 10:00:00.002423+00', 525, 1746900694726062565, 1569811, 0, 6248352506838505488, NULL, 'interest', 'loan', 'available', 'EUR', '5cc324ca-9c7b-fc80-b847-8cf7adc20a17'),
	(163, '2026-04-16 10:00:00.002423+00', 6417, 1746900694726062565, 1576228, 0, 6248352506838505488, NULL, 'principal', 'loan', 'available', 'EUR', '5cc324ca-9c7b-fc80-b847-8cf7adc20a17'),
	(164, '2026-04-16 10:00:00.002423+00', 225, 4528520568743879911, 383735, 0, 6248352506838505488, NULL, 'interest', 'loan', 'available', 'EUR', '5cc324ca-9c7b-fc80-b847-8cf7adc20a17'),
	(165, '2026-04-16 10:00:00.002423+00', 2750, 4528520568743879911, 386485, 0, 6248352506838505488, NULL, 'principal', 'loan', 'available', 'EUR', '5cc324ca-9c7b-fc80-b847-8cf7adc20a17'),
	(186, '2026-04-30 10:00:00.057204+00', 1000, 1967534526191466104, 246078, 0, 7607114586670215118, NULL, 'repayment', 'available', 'loan', 'EUR', '3ca98b16-f36b-7053-9a41-f0da35bcc8da'),
	(187, '2026-04-30 10:00:00.057204+00', 100, NULL, NULL, NULL, 7607114586670215118, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '3ca98b16-f36b-7053-9a41-f0da35bcc8da'),
	(188, '2026-04-30 10:00:00.057204+00', 300, 292217494393000365, 705279, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '3ca98b16-f36b-7053-9a41-f0da35bcc8da'),
	(189, '2026-04-30 10:00:00.057204+00', 450, 1746900694726062565, 1632627, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '3ca98b16-f36b-7053-9a41-f0da35bcc8da'),
	(190, '2026-04-30 10:00:00.057204+00', 150, 4528520568743879911, 409795, 0, 7607114586670215118, NULL, 'interest', 'loan', 'available', 'EUR', '3ca98b16-f36b-7053-9a41-f0da35bcc8da'),
	(230, '2026-06-10 10:00:00.536938+00', 9000, 7123448074995296616, 9000, 0, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '01a2e15a-7cd8-765f-9de2-3e763bd18843'),
	(231, '2026-06-10 10:00:00.536938+00', 3300, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-7cc9-77d7-87a6-7368a986ecdb'),
	(232, '2026-06-10 10:00:00.536938+00', 1200, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'unmatched', 'bank', 'EUR', '01a2e15a-7cc9-77d7-87a6-736942e8c718'),
	(233, '2026-06-10 10:00:00.536938+00', 30000, NULL, NULL, NULL, NULL, NULL, 'withdrawal_paid', 'payouts', 'bank', 'EUR', 'b0d8c3c8-441a-a09b-e67b-4156e6a12b8d'),
	(238, '2026-06-11 10:00:00.005664+00', 3000, 7123448074995296616, 0, 6000, NULL, NULL, 'deposit_reversal', 'available', 'bank', 'EUR', '01a2e15a-7cd8-765f-9de2-3e763bd18843'),
	(239, '2026-06-11 10:00:00.005664+00', 6000, 7123448074995296616, 0, 6000, NULL, NULL, 'deposit_reversal', 'debt', 'bank', 'EUR', '01a2e15a-7cd8-765f-9de2-3e763bd18843'),
	(242, '2026-06-11 10:00:00.053092+00', 1000, 7123448074995296616, 0, 6000, NULL, NULL, 'correction', 'fees', 'debt', 'EUR', '0c3aef6e-5d4e-b2c5-af12-0e8b8f57a46a'),
	(248, '2026-06-11 10:00:00.128311+00', 400, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'unmatched', 'bank', 'EUR', '01a2e15a-7d7e-7781-a165-c6ca9e2da618'),
	(249, '2026-06-11 10:00:00.128311+00', 400, NULL, NULL, NULL, NULL, NULL, 'own_funds', 'bank', 'fees', 'EUR', '01a2e15a-7d7e-7781-a165-c6ca9e2da618'),
	(255, '2026-06-15 08:00:00.001505+00', 25000, 1746900694726062565, 1632870, 70000, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '2d016eba-f7da-71e2-f337-a9c1de59e6b9'),
	(257, '2026-06-15 08:00:00.022406+00', 12000, NULL, NULL, NULL, NULL, NULL, 'withdrawal_paid', 'payouts', 'bank', 'EUR', '881c922f-2cf6-78fc-3775-0400cadf3135'),
	(92, '2026-02-28 10:00:00.263381+00', 17046, 631226887613983486, 80954, 0, 2643622372861688816, NULL, 'repayment', 'available', 'loan', 'JPY', 'ad680536-eff9-88c3-619c-ac4e9b1cc2c1'),
	(93, '2026-02-28 10:00:00.263381+00', 65, NULL, NULL, NULL, 2643622372861688816, NULL, 'servicing_fee', 'loan', 'fees', 'JPY', 'ad680536-eff9-88c3-619c-ac4e9b1cc2c1'),
	(94, '2026-02-28 10:00:00.263381+00', 194, 292217494393000365, 66861, 0, 2643622372861688816, NULL, 'interest', 'loan', 'available', 'JPY', 'ad680536-eff9-88c3-619c-ac4e9b1cc2c1'),
	(95, '2026-02-28 10:00:00.263381+00', 5466, 292217494393000365, 72327, 0, 2643622372861688816, NULL, 'principal', 'loan', 'available', 'JPY', 'ad680536-eff9-88c3-619c-ac4e9b1cc2c1'),
	(96, '2026-02-28 10:00:00.263381+00', 389, 1746900694726062565, 233722, 0, 2643622372861688816, NULL, 'interest', 'loan', 'available', 'JPY', 'ad680536-eff9-88c3-619c-ac4e9b1cc2c1'),
	(97, '2026-02-28 10:00:00.263381+00', 10932, 1746900694726062565, 244654, 0, 2643622372861688816, NULL, 'principal', 'loan', 'available', 'JPY', 'ad680536-eff9-88c3-619c-ac4e9b1cc2c1'),
	(106, '2026-02-28 10:00:00.331227+00', 17255, 631226887613983486, 513488, 0, 8670839992864808725, NULL, 'repayment', 'available', 'loan', 'EUR', '599cfa74-788e-5eef-7479-7fc2c083571c'),
	(107, '2026-02-28 10:00:00.331227+00', 100, NULL, NULL, NULL, 8670839992864808725, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '599cfa74-788e-5eef-7479-7fc2c083571c'),
	(108, '2026-02-28 10:00:00.331227+00', 630, 1746900694726062565, 1468395, 0, 8670839992864808725, NULL, 'interest', 'loan', 'available', 'EUR', '599cfa74-788e-5eef-7479-7fc2c083571c'),
	(109, '2026-02-28 10:00:00.331227+00', 11379, 1746900694726062565, 1479774, 0, 8670839992864808725, NULL, 'principal', 'loan', 'available', 'EUR', '599cfa74-788e-5eef-7479-7fc2c083571c'),
	(110, '2026-02-28 10:00:00.331227+00', 270, 4528520568743879911, 356522, 0, 8670839992864808725, NULL, 'interest', 'loan', 'available', 'EUR', '599cfa74-788e-5eef-7479-7fc2c083571c'),
	(111, '2026-02-28 10:00:00.331227+00', 4876, 4528520568743879911, 361398, 0, 8670839992864808725, NULL, 'principal', 'loan', 'available', 'EUR', '599cfa74-788e-5eef-7479-7fc2c083571c'),
	(134, '2026-03-31 10:00:00.027756+00', 17046, 631226887613983486, 63908, 0, 2643622372861688816, NULL, 'repayment', 'available', 'loan', 'JPY', '6d310550-4005-ab66-1e26-2c71525998e9'),
	(135, '2026-03-31 10:00:00.027756+00', 54, NULL, NULL, NULL, 2643622372861688816, NULL, 'servicing_fee', 'loan', 'fees', 'JPY', '6d310550-4005-ab66-1e26-2c71525998e9'),
	(136, '2026-03-31 10:00:00.027756+00', 162, 292217494393000365, 72489, 0, 2643622372861688816, NULL, 'interest', 'loan', 'available', 'JPY', '6d310550-4005-ab66-1e26-2c71525998e9'),
	(137, '2026-03-31 10:00:00.027756+00', 5501, 292217494393000365, 77990, 0, 2643622372861688816, NULL, 'principal', 'loan', 'available', 'JPY', '6d310550-4005-ab66-1e26-2c71525998e9'),
	(138, '2026-03-31 10:00:00.027756+00', 325, 1746900694726062565, 244979, 0, 2643622372861688816, NULL, 'interest', 'loan', 'available', 'JPY', '6d310550-4005-ab66-1e26-2c71525998e9'),
	(139, '2026-03-31 10:00:00.027756+00', 11004, 1746900694726062565, 255983, 0, 2643622372861688816, NULL, 'principal', 'loan', 'available', 'JPY', '6d310550-4005-ab66-1e26-2c71525998e9'),
	(148, '2026-03-31 10:00:00.100125+00', 17255, 631226887613983486, 444976, 0, 8670839992864808725, NULL, 'repayment', 'available', 'loan', 'EUR', '0c9b0f4d-9ece-acf4-2e51-241ad14bd072'),
	(149, '2026-03-31 10:00:00.100125+00', 84, NULL, NULL, NULL, 8670839992864808725, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '0c9b0f4d-9ece-acf4-2e51-241ad14bd072'),
	(150, '2026-03-31 10:00:00.100125+00', 527, 1746900694726062565, 1544214, 0, 8670839992864808725, NULL, 'interest', 'loan', 'available', 'EUR', '0c9b0f4d-9ece-acf4-2e51-241ad14bd072'),
	(151, '2026-03-31 10:00:00.100125+00', 11492, 1746900694726062565, 1555706, 0, 8670839992864808725, NULL, 'principal', 'loan', 'available', 'EUR', '0c9b0f4d-9ece-acf4-2e51-241ad14bd072'),
	(152, '2026-03-31 10:00:00.100125+00', 226, 4528520568743879911, 372764, 0, 8670839992864808725, NULL, 'interest', 'loan', 'available', 'EUR', '0c9b0f4d-9ece-acf4-2e51-241ad14bd072'),
	(153, '2026-03-31 10:00:00.100125+00', 4926, 4528520568743879911, 377690, 0, 8670839992864808725, NULL, 'principal', 'loan', 'available', 'EUR', '0c9b0f4d-9ece-acf4-2e51-241ad14bd072'),
	(180, '2026-04-30 10:00:00.037984+00', 17046, 631226887613983486, 46862, 0, 2643622372861688816, NULL, 'repayment', 'available', 'loan', 'JPY', 'feba167e-3ba3-2277-e6d4-92926cfe3083'),
	(181, '2026-04-30 10:00:00.037984+00', 43, NULL, NULL, NULL, 2643622372861688816, NULL, 'servicing_fee', 'loan', 'fees', 'JPY', 'feba167e-3ba3-2277-e6d4-92926cfe3083'),
	(182, '2026-04-30 10:00:00.037984+00', 131, 292217494393000365, 78121, 0, 2643622372861688816, NULL, 'interest', 'loan', 'available', 'JPY', 'feba167e-3ba3-2277-e6d4-92926cfe3083'),
	(183, '2026-04-30 10:00:00.037984+00', 5538, 292217494393000365, 83659, 0, 2643622372861688816, NULL, 'principal', 'loan', 'available', 'JPY', 'feba167e-3ba3-2277-e6d4-92926cfe3083'),
	(184, '2026-04-30 10:00:00.037984+00', 260, 1746900694726062565, 256243, 0, 2643622372861688816, NULL, 'interest', 'loan', 'available', 'JPY', 'feba167e-3ba3-2277-e6d4-92926cfe3083'),
	(185, '2026-04-30 10:00:00.037984+00', 11074, 1746900694726062565, 267317, 0, 2643622372861688816, NULL, 'principal', 'loan', 'available', 'JPY', 'feba167e-3ba3-2277-e6d4-92926cfe3083'),
	(202, '2026-05-31 10:00:00.0264+00', 17046, 631226887613983486, 29816, 0, 2643622372861688816, NULL, 'repayment', 'available', 'loan', 'JPY', '81a8e40a-9bc5-61d9-6e16-d1f93eb3eee6'),
	(203, '2026-05-31 10:00:00.0264+00', 33, NULL, NULL, NULL, 2643622372861688816, NULL, 'servicing_fee', 'loan', 'fees', 'JPY', '81a8e40a-9bc5-61d9-6e16-d1f93eb3eee6'),
	(204, '2026-05-31 10:00:00.0264+00', 98, 292217494393000365, 83757, 0, 2643622372861688816, NULL, 'interest', 'loan', 'available', 'JPY', '81a8e40a-9bc5-61d9-6e16-d1f93eb3eee6'),
	(205, '2026-05-31 10:00:00.0264+00', 5573, 292217494393000365, 89330, 0, 2643622372861688816, NULL, 'principal', 'loan', 'available', 'JPY', '81a8e40a-9bc5-61d9-6e16-d1f93eb3eee6'),
	(206, '2026-05-31 10:00:00.0264+00', 196, 1746900694726062565, 267513, 0, 2643622372861688816, NULL, 'interest', 'loan', 'available', 'JPY', '81a8e40a-9bc5-61d9-6e16-d1f93eb3eee6'),
	(207, '2026-05-31 10:00:00.0264+00', 11146, 1746900694726062565, 278659, 0, 2643622372861688816, NULL, 'principal', 'loan', 'available', 'JPY', '81a8e40a-9bc5-61d9-6e16-d1f93eb3eee6'),
	(213, '2026-06-01 10:00:00.003286+00', 5000, 1967534526191466104, 240678, 0, 516208273701136719, NULL, 'repayment', 'available', 'loan', 'EUR', '25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952'),
	(214, '2026-06-01 10:00:00.003286+00', 84, NULL, NULL, NULL, 516208273701136719, NULL, 'servicing_fee', 'loan', 'fees', 'EUR', '25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952'),
	(215, '2026-06-01 10:00:00.003286+00', 251, 292217494393000365, 711385, 0, 516208273701136719, NULL, 'interest', 'loan', 'available', 'EUR', '25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952'),
	(216, '2026-06-01 10:00:00.003286+00', 1388, 292217494393000365, 712773, 0, 516208273701136719, NULL, 'principal', 'loan', 'available', 'EUR', '25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952'),
	(217, '2026-06-01 10:00:00.003286+00', 377, 1746900694726062565, 1675789, 0, 516208273701136719, NULL, 'interest', 'loan', 'available', 'EUR', '25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952'),
	(218, '2026-06-01 10:00:00.003286+00', 2081, 1746900694726062565, 1677870, 0, 516208273701136719, NULL, 'principal', 'loan', 'available', 'EUR', '25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952'),
	(219, '2026-06-01 10:00:00.003286+00', 125, 4528520568743879911, 412847, 0, 516208273701136719, NULL, 'interest', 'loan', 'available', 'EUR', '25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952'),
	(220, '2026-06-01 10:00:00.003286+00', 694, 4528520568743879911, 413541, 0, 516208273701136719, NULL, 'principal', 'loan', 'available', 'EUR', '25f4ab99-3a1f-e2fd-4b2d-c6000f4cf952'),
	(223, '2026-06-10 10:00:00.288508+00', 7000, 4528520568743879911, 413541, 0, 6618781730424101711, 4610990465589403507, 'release', 'held', 'available', 'EUR', NULL),
	(228, '2026-06-10 10:00:00.510377+00', 4500, 292217494393000365, 670273, 8000, NULL, NULL, 'withdrawal', 'available', 'payouts', 'EUR', '1fac80e0-d16b-878a-64c3-ee0522d87424'),
	(234, '2026-06-10 10:00:00.566094+00', 1200, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-7cc9-77d7-87a6-736942e8c718'),
	(235, '2026-06-10 10:00:00.566094+00', 1200, NULL, NULL, NULL, NULL, NULL, 'own_funds', 'fees', 'bank', 'EUR', '01a2e15a-7cc9-77d7-87a6-736942e8c718'),
	(240, '2026-06-11 10:00:00.026835+00', 300, 4528520568743879911, 383841, 30000, NULL, NULL, 'correction', 'fees', 'available', 'EUR', '0b7e5280-a9e3-9d8f-052c-7229ad18fc3f'),
	(243, '2026-06-11 10:00:00.067673+00', 15000, 4528520568743879911, 398841, 30000, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '0a9dd95e-8689-78bf-3ce5-e4f7cff02c00'),
	(250, '2026-06-12 10:00:00.007907+00', 7000, 6700676095346168352, 9500, 0, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '01a2e15a-7dc5-76e0-b5df-122a39c6de2a'),
	(251, '2026-06-12 10:00:00.007907+00', 1900, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-7db3-70b9-8fff-874779f7863a'),
	(227, '2026-06-10 10:00:00.497225+00', 30000, 292217494393000365, 674773, 8000, NULL, NULL, 'withdrawal', 'available', 'payouts', 'EUR', 'b0d8c3c8-441a-a09b-e67b-4156e6a12b8d'),
	(229, '2026-06-10 10:00:00.523842+00', 4500, 292217494393000365, 674773, 8000, NULL, NULL, 'withdrawal_failed', 'payouts', 'available', 'EUR', '1fac80e0-d16b-878a-64c3-ee0522d87424'),
	(237, '2026-06-10 10:00:00.615258+00', 3000, 292217494393000365, 677773, 5000, 4833461388536727500, -458574140876687877, 'release', 'held', 'available', 'EUR', NULL),
	(241, '2026-06-11 10:00:00.042988+00', 200, 292217494393000365, 677573, 5000, NULL, NULL, 'correction', 'available', 'fees', 'EUR', '9fce1ca6-953b-05f2-3136-6cb4a5af3a2f'),
	(244, '2026-06-11 10:00:00.089746+00', 2500, 6700676095346168352, 2500, 0, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '01a2e15a-7d87-71e7-b72c-6a0875faac3b'),
	(245, '2026-06-11 10:00:00.089746+00', 700, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-7d7e-7781-a165-c6c836d2cdd3'),
	(246, '2026-06-11 10:00:00.089746+00', 700, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-7d7e-7781-a165-c6c97ab2dc21'),
	(247, '2026-06-11 10:00:00.089746+00', 400, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-7d7e-7781-a165-c6ca9e2da618'),
	(252, '2026-06-12 10:00:00.061219+00', 7000, 6700676095346168352, 16500, 0, NULL, NULL, 'deposit', 'bank', 'available', 'EUR', '01a2e15a-7dec-74be-a390-7f5f9242eb09'),
	(253, '2026-06-12 10:00:00.061219+00', 1900, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-7de8-7556-b480-3b0a85749da2'),
	(254, '2026-06-12 10:00:00.061219+00', 3641400, NULL, NULL, NULL, NULL, NULL, 'unmatched', 'bank', 'unmatched', 'EUR', '01a2e15a-7dee-7503-a29f-ff52e6e778a6'),
	(256, '2026-06-15 08:00:00.012653+00', 12000, 292217494393000365, 665573, 5000, NULL, NULL, 'withdrawal', 'available', 'payouts', 'EUR', '881c922f-2cf6-78fc-3775-0400cadf3135'),
	(258, '2026-06-15 08:00:00.0328+00', 8000, 292217494393000365, 657573, 5000, NULL, NULL, 'withdrawal', 'available', 'payouts', 'EUR', '42b9f61b-e16e-c280-b564-bb6a5990936f');
INSERT INTO public.wallets VALUES
	(7123448074995296616, 0, 6000, '2026-06-11 10:00:00.053092+00', 'EUR'),
	(4528520568743879911, 398841, 30000, '2026-06-11 10:00:00.067673+00', 'EUR'),
	(6700676095346168352, 16500, 0, '2026-06-12 10:00:00.061219+00', 'EUR'),
	(1746900694726062565, 1632870, 70000, '2026-06-15 08:00:00.001505+00', 'EUR'),
	(292217494393000365, 657573, 5000, '2026-06-15 08:00:00.0328+00', 'EUR'),
	(631226887613983486, 288777, 0, '2026-05-31 10:00:00.008442+00', 'EUR'),
	(1746900694726062565, 278659, 0, '2026-05-31 10:00:00.0264+00', 'JPY'),
	(292217494393000365, 89330, 0, '2026-05-31 10:00:00.0264+00', 'JPY'),
	(631226887613983486, 29816, 0, '2026-05-31 10:00:00.0264+00', 'JPY'),
	(1967534526191466104, 240678, 0, '2026-06-01 10:00:00.003286+00', 'EUR');
INSERT INTO public.webhook_endpoints VALUES
	('01a2e15a-7e2b-72c9-83ce-fbdd8f46105c', 'http://127.0.0.1:9/hooks', '{listing.expired}', false, '2026-06-15 08:00:00.045883+00', 180, '1970-01-01 00:00:00+00', NULL, '1970-01-01 00:00:00+00');
INSERT INTO public.webhook_secrets VALUES
	('01a2e15a-7e2b-72c9-83ce-fbdd8f46105c', 'whsec_gjRF6j2/CYHVFpPfVUv1LdnddaP3hmOSaCqBVRzyoWo=', NULL);
INSERT INTO public.withdrawals VALUES
	('1fac80e0-d16b-878a-64c3-ee0522d87424', 292217494393000365, '01a2e15a-7c96-7365-bc9a-d64c59842157', 'EUR', 4500, 'failed', NULL, 'The account is closed', '2026-06-10 10:00:00.510377+00', '2026-06-10 10:00:00.523842+00'),
	('b0d8c3c8-441a-a09b-e67b-4156e6a12b8d', 292217494393000365, '01a2e15a-7c96-7365-bc9a-d64c59842157', 'EUR', 30000, 'paid', 'BANK-0003', NULL, '2026-06-10 10:00:00.497225+00', '2026-06-10 10:00:00.536938+00'),
	('881c922f-2cf6-78fc-3775-0400cadf3135', 292217494393000365, '01a2e15a-7c96-7365-bc9a-d64c59842157', 'EUR', 12000, 'paid', 'BANK-0008', NULL, '2026-06-15 08:00:00.012653+00', '2026-06-15 08:00:00.022406+00'),
	('42b9f61b-e16e-c280-b564-bb6a5990936f', 292217494393000365, '01a2e15a-7c96-7365-bc9a-d64c59842157', 'EUR', 8000, 'requested', NULL, NULL, '2026-06-15 08:00:00.0328+00', NULL);
SELECT pg_catalog.setval('public.audit_log_id_seq', 69, true);
SELECT pg_catalog.setval('public.autoinvest_orders_turn_seq', 2, true);
SELECT pg_catalog.setval('public.bank_accounts_id_seq', 3, true);
SELECT pg_catalog.setval('public.events_id_seq', 183, true);
SELECT pg_catalog.setval('public.parked_messages_id_seq', 1, false);
SELECT pg_catalog.setval('public.parties_reference_number_seq', 10000008, true);
SELECT pg_catalog.setval('public.statements_id_seq', 6, true);
SELECT pg_catalog.setval('public.transfers_id_seq', 258, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT api_keys_sha256_key UNIQUE (sha256);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.autoinvest_orders
    ADD CONSTRAINT autoinvest_orders_pkey PRIMARY KEY (listing_id, investor_id);
ALTER TABLE ONLY public.autoinvest_rules
    ADD CONSTRAINT autoinvest_rules_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.autoinvest_turns
    ADD CONSTRAINT autoinvest_turns_pkey PRIMARY KEY (investor_id, currency);
ALTER TABLE ONLY public.bank_accounts
    ADD CONSTRAINT bank_accounts_currency_name_key UNIQUE (currency, name);
ALTER TABLE ONLY public.bank_accounts
    ADD CONSTRAINT bank_accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.bids
    ADD CONSTRAINT bids_pkey PRIMARY KEY (listing_id, suffix);
ALTER TABLE ONLY public.closed_balances
    ADD CONSTRAINT closed_balances_pkey PRIMARY KEY (day, currency, account);
ALTER TABLE ONLY public.closed_days
    ADD CONSTRAINT closed_days_pkey PRIMARY KEY (day);
ALTER TABLE ONLY public.console_sessions
    ADD CONSTRAINT console_sessions_pkey PRIMARY KEY (sha256);
ALTER TABLE ONLY public.corrections
    ADD CONSTRAINT corrections_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.currencies
    ADD CONSTRAINT currencies_pkey PRIMARY KEY (code);
ALTER TABLE ONLY public.daily_totals
    ADD CONSTRAINT daily_totals_pkey PRIMARY KEY (day, currency, debit, credit);
ALTER TABLE ONLY public.debts
    ADD CONSTRAINT debts_pkey PRIMARY KEY (party_id, currency);
ALTER TABLE ONLY public.deposit_reversals
    ADD CONSTRAINT deposit_reversals_pkey PRIMARY KEY (deposit_id);
ALTER TABLE ONLY public.deposits
    ADD CONSTRAINT deposits_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.deposits
    ADD CONSTRAINT deposits_reference_key UNIQUE (reference);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.gates
    ADD CONSTRAINT gates_pkey PRIMARY KEY (listing_id);
ALTER TABLE ONLY public.instalments
    ADD CONSTRAINT instalments_pkey PRIMARY KEY (listing_id, number);
ALTER TABLE ONLY public.investments
    ADD CONSTRAINT investments_pkey PRIMARY KEY (listing_id, investor_id);
ALTER TABLE ONLY public.large_investors
    ADD CONSTRAINT large_investors_pkey PRIMARY KEY (investor_id);
ALTER TABLE ONLY public.listings
    ADD CONSTRAINT listings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.loans
    ADD CONSTRAINT loans_pkey PRIMARY KEY (listing_id);
ALTER TABLE ONLY public.parked_messages
    ADD CONSTRAINT parked_messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.parked_messages
    ADD CONSTRAINT parked_messages_sha256_key UNIQUE (sha256);
ALTER TABLE ONLY public.parties
    ADD CONSTRAINT parties_external_id_key UNIQUE (external_id);
ALTER TABLE ONLY public.parties
    ADD CONSTRAINT parties_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.parties
    ADD CONSTRAINT parties_reference_number_key UNIQUE (reference_number);
ALTER TABLE ONLY public.pauses
    ADD CONSTRAINT pauses_pkey PRIMARY KEY (activity);
ALTER TABLE ONLY public.payout_accounts
    ADD CONSTRAINT payout_accounts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.portfolio_sums
    ADD CONSTRAINT portfolio_sums_pkey PRIMARY KEY (investor_id, currency, day);
ALTER TABLE ONLY public.reconciliations
    ADD CONSTRAINT reconciliations_daily_for_key UNIQUE (daily_for);
ALTER TABLE ONLY public.reconciliations
    ADD CONSTRAINT reconciliations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.repayments
    ADD CONSTRAINT repayments_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.restock_orders
    ADD CONSTRAINT restock_orders_pkey PRIMARY KEY (listing_id, suffix);
ALTER TABLE ONLY public.statement_lines
    ADD CONSTRAINT statement_lines_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.statement_matches
    ADD CONSTRAINT statement_matches_pkey PRIMARY KEY (item_id, kind);
ALTER TABLE ONLY public.statements
    ADD CONSTRAINT statements_account_id_fingerprint_key UNIQUE (account_id, fingerprint);
ALTER TABLE ONLY public.statements
    ADD CONSTRAINT statements_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.totals_mark
    ADD CONSTRAINT totals_mark_pkey PRIMARY KEY (is_the_row);
ALTER TABLE ONLY public.transfers
    ADD CONSTRAINT transfers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.wallets
    ADD CONSTRAINT wallets_pkey PRIMARY KEY (party_id, currency);
ALTER TABLE ONLY public.webhook_deliveries
    ADD CONSTRAINT webhook_deliveries_pkey PRIMARY KEY (endpoint_id, event_id);
ALTER TABLE ONLY public.webhook_endpoints
    ADD CONSTRAINT webhook_endpoints_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.webhook_secrets
    ADD CONSTRAINT webhook_secrets_pkey PRIMARY KEY (endpoint_id, secret);
ALTER TABLE ONLY public.withdrawals
    ADD CONSTRAINT withdrawals_pkey PRIMARY KEY (id);
CREATE INDEX audit_log_of_subject ON public.audit_log USING btree (subject, id);
CREATE INDEX autoinvest_orders_of_rule ON public.autoinvest_orders USING btree (rule_id);
CREATE INDEX autoinvest_orders_to_place ON public.autoinvest_orders USING btree (turn) WHERE (NOT done);
CREATE INDEX autoinvest_rules_of_investor ON public.autoinvest_rules USING btree (investor_id, created_at, id);
CREATE INDEX bids_accepted ON public.bids USING btree (investor_id, created_at) WHERE (status = 'accepted'::public.bid_status);
CREATE INDEX bids_ended ON public.bids USING btree (investor_id, created_at, listing_id, status) WHERE (status <> 'accepted'::public.bid_status);
CREATE INDEX closed_days_latest ON public.closed_days USING btree (ends_at);
CREATE INDEX deposits_of_party ON public.deposits USING btree (party_id, created_at);
CREATE INDEX investments_of_investor ON public.investments USING btree (investor_id, paid_out_at, listing_id);
CREATE INDEX listings_by_age ON public.listings USING btree (created_at, id, status, term_months, public.most_remaining(status, amount, min_funding), currency, annual_rate, grade);
CREATE INDEX listings_by_closing ON public.listings USING btree (COALESCE(closes_at, 'infinity'::timestamp with time zone), id, status, term_months, public.most_remaining(status, amount, min_funding), currency, annual_rate, grade);
CREATE INDEX listings_by_rate ON public.listings USING btree (annual_rate, id, status, term_months, public.most_remaining(status, amount, min_funding), currency, grade);
CREATE INDEX listings_by_status ON public.listings USING btree (status, created_at, id, term_months, public.most_remaining(status, amount, min_funding), currency, annual_rate, grade);
CREATE INDEX listings_of_borrower ON public.listings USING btree (borrower_id, created_at, id);
CREATE INDEX listings_to_autoinvest ON public.listings USING btree (opens_at, id) WHERE ((NOT autoinvested) AND (status = ANY (ARRAY['open'::public.listing_status, 'funded'::public.listing_status])));
CREATE INDEX listings_to_close ON public.listings USING btree (closes_at) WHERE (status = ANY (ARRAY['scheduled'::public.listing_status, 'open'::public.listing_status, 'funded'::public.listing_status]));
CREATE INDEX listings_to_open ON public.listings USING btree (opens_at) WHERE (status = 'scheduled'::public.listing_status);
CREATE INDEX loans_by_due_date ON public.loans USING btree (next_due_on, listing_id) WHERE (next_due_on IS NOT NULL);
CREATE INDEX parties_by_name ON public.parties USING btree (lower(name) COLLATE "C", id);
CREATE INDEX parties_newest ON public.parties USING btree (created_at, id);
CREATE INDEX parties_suspended ON public.parties USING btree (id) WHERE suspended;
CREATE UNIQUE INDEX payout_accounts_in_use ON public.payout_accounts USING btree (party_id, account_number) WHERE (removed_at IS NULL);
CREATE INDEX reconciliations_newest ON public.reconciliations USING btree (ran_at, id);
CREATE INDEX repayments_of_loan ON public.repayments USING btree (listing_id, created_at, id);
CREATE INDEX statement_lines_by_bank_ids ON public.statement_lines USING btree (bank_ids_digest) WHERE (bank_ids_digest IS NOT NULL);
CREATE INDEX statement_lines_by_day ON public.statement_lines USING btree (booked_on, id);
CREATE INDEX statement_lines_by_parties ON public.statement_lines USING btree (parties_digest) WHERE (parties_digest IS NOT NULL);
CREATE INDEX statement_lines_by_text ON public.statement_lines USING btree (text_digest) WHERE (text_digest IS NOT NULL);
CREATE INDEX statement_lines_open ON public.statement_lines USING btree (status, booked_on, id) WHERE (status <> 'matched'::text);
CREATE INDEX statement_lines_opening ON public.statement_lines USING btree (account_id) WHERE (statement_id IS NULL);
CREATE INDEX statement_lines_without_digests ON public.statement_lines USING btree (booked_on) WHERE (text_digest IS NULL);
CREATE INDEX statement_matches_of_line ON public.statement_matches USING btree (line_id);
CREATE INDEX statements_by_day ON public.statements USING btree (account_id, last_day, id);
CREATE INDEX transfers_of_debt ON public.transfers USING btree (party_id) WHERE (('debt'::public.account = debit) OR ('debt'::public.account = credit));
CREATE INDEX transfers_of_wallet ON public.transfers USING btree (public.wallet_key(party_id, currency), posted_at);
CREATE INDEX webhook_deliveries_due ON public.webhook_deliveries USING btree (endpoint_id, next_attempt_at) WHERE (status = 'pending'::public.delivery_status);
CREATE INDEX webhook_deliveries_oldest ON public.webhook_deliveries USING btree (event_id);
CREATE INDEX webhook_deliveries_undelivered ON public.webhook_deliveries USING btree (endpoint_id, status, event_id) WHERE (status <> 'delivered'::public.delivery_status);
CREATE INDEX withdrawals_by_reference ON public.withdrawals USING btree (reference) WHERE (reference IS NOT NULL);
CREATE INDEX withdrawals_by_status ON public.withdrawals USING btree (status, created_at, id);
CREATE INDEX withdrawals_newest ON public.withdrawals USING btree (created_at, id);
CREATE INDEX withdrawals_of_party ON public.withdrawals USING btree (party_id, created_at, id);
CREATE OR REPLACE VIEW public.bank_balances AS
 SELECT a.id,
    a.name,
    a.currency,
    COALESCE(sum(l.amount), (0)::numeric) AS imported,
    ((COALESCE(latest.closing, (0)::bigint))::numeric + COALESCE(sum(l.amount) FILTER (WHERE ((latest.last_day IS NULL) OR ((s.id IS NOT NULL) AND (s.closing IS NULL) AND (l.booked_on > latest.last_day)))), (0)::numeric)) AS stated
   FROM (((public.bank_accounts a
     LEFT JOIN public.latest_statements latest ON ((latest.account_id = a.id)))
     LEFT JOIN public.statement_lines l ON (((l.account_id = a.id) AND (l.status <> 'void'::text))))
     LEFT JOIN public.statements s ON ((s.id = l.statement_id)))
  GROUP BY a.id, latest.closing;
CREATE TRIGGER announce_writer BEFORE INSERT ON public.events FOR EACH STATEMENT EXECUTE FUNCTION public.announce_event_writer();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.audit_log FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.closed_balances FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.closed_days FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.corrections FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.deposit_reversals FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.transfers FOR EACH STATEMENT EXECUTE FUNCTION public.refuse_change();
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.api_keys(id);
ALTER TABLE ONLY public.autoinvest_rules
    ADD CONSTRAINT autoinvest_rules_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.autoinvest_rules
    ADD CONSTRAINT autoinvest_rules_investor_id_fkey FOREIGN KEY (investor_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.bank_accounts
    ADD CONSTRAINT bank_accounts_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.closed_balances
    ADD CONSTRAINT closed_balances_day_fkey FOREIGN KEY (day) REFERENCES public.closed_days(day);
ALTER TABLE ONLY public.console_sessions
    ADD CONSTRAINT console_sessions_key_id_fkey FOREIGN KEY (key_id) REFERENCES public.api_keys(id);
ALTER TABLE ONLY public.corrections
    ADD CONSTRAINT corrections_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.corrections
    ADD CONSTRAINT corrections_party_id_fkey FOREIGN KEY (party_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.debts
    ADD CONSTRAINT debts_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.debts
    ADD CONSTRAINT debts_party_id_fkey FOREIGN KEY (party_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.deposit_reversals
    ADD CONSTRAINT deposit_reversals_deposit_id_fkey FOREIGN KEY (deposit_id) REFERENCES public.deposits(id);
ALTER TABLE ONLY public.deposits
    ADD CONSTRAINT deposits_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.deposits
    ADD CONSTRAINT deposits_party_id_fkey FOREIGN KEY (party_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.instalments
    ADD CONSTRAINT instalments_listing_id_fkey FOREIGN KEY (listing_id) REFERENCES public.loans(listing_id);
ALTER TABLE ONLY public.large_investors
    ADD CONSTRAINT large_investors_investor_id_fkey FOREIGN KEY (investor_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.listings
    ADD CONSTRAINT listings_borrower_id_fkey FOREIGN KEY (borrower_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.listings
    ADD CONSTRAINT listings_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.loans
    ADD CONSTRAINT loans_borrower_id_fkey FOREIGN KEY (borrower_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.loans
    ADD CONSTRAINT loans_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.loans
    ADD CONSTRAINT loans_listing_id_fkey FOREIGN KEY (listing_id) REFERENCES public.listings(id);
ALTER TABLE ONLY public.payout_accounts
    ADD CONSTRAINT payout_accounts_party_id_fkey FOREIGN KEY (party_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.portfolio_sums
    ADD CONSTRAINT portfolio_sums_investor_id_fkey FOREIGN KEY (investor_id) REFERENCES public.large_investors(investor_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.repayments
    ADD CONSTRAINT repayments_listing_id_fkey FOREIGN KEY (listing_id) REFERENCES public.loans(listing_id);
ALTER TABLE ONLY public.statements
    ADD CONSTRAINT statements_account_id_fkey FOREIGN KEY (account_id) REFERENCES public.bank_accounts(id);
ALTER TABLE ONLY public.wallets
    ADD CONSTRAINT wallets_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.wallets
    ADD CONSTRAINT wallets_party_id_fkey FOREIGN KEY (party_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.webhook_secrets
    ADD CONSTRAINT webhook_secrets_endpoint_id_fkey FOREIGN KEY (endpoint_id) REFERENCES public.webhook_endpoints(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.withdrawals
    ADD CONSTRAINT withdrawals_currency_fkey FOREIGN KEY (currency) REFERENCES public.currencies(code);
ALTER TABLE ONLY public.withdrawals
    ADD CONSTRAINT withdrawals_party_id_fkey FOREIGN KEY (party_id) REFERENCES public.parties(id);
ALTER TABLE ONLY public.withdrawals
    ADD CONSTRAINT withdrawals_payout_account_id_fkey FOREIGN KEY (payout_account_id) REFERENCES public.payout_accounts(id);
GRANT USAGE ON SCHEMA finance TO fullbook_finance;
GRANT SELECT ON TABLE finance.audit_log TO fullbook_finance;
GRANT SELECT ON TABLE finance.bids TO fullbook_finance;
GRANT SELECT ON TABLE finance.breaks TO fullbook_finance;
GRANT SELECT ON TABLE finance.client_money TO fullbook_finance;
GRANT SELECT ON TABLE finance.closed_balances TO fullbook_finance;
GRANT SELECT ON TABLE finance.corrections TO fullbook_finance;
GRANT SELECT ON TABLE finance.debts TO fullbook_finance;
GRANT SELECT ON TABLE finance.deposits TO fullbook_finance;
GRANT SELECT ON TABLE finance.in_transit TO fullbook_finance;
GRANT SELECT ON TABLE finance.instalments TO fullbook_finance;
GRANT SELECT ON TABLE finance.investments TO fullbook_finance;
GRANT SELECT ON TABLE finance.listings TO fullbook_finance;
GRANT SELECT ON TABLE finance.loans TO fullbook_finance;
GRANT SELECT ON TABLE finance.parties TO fullbook_finance;
GRANT SELECT ON TABLE finance.reconciliations TO fullbook_finance;
GRANT SELECT ON TABLE finance.repayments TO fullbook_finance;
GRANT SELECT ON TABLE finance.statement_lines TO fullbook_finance;
GRANT SELECT ON TABLE finance.statements TO fullbook_finance;
GRANT SELECT ON TABLE finance.transfers TO fullbook_finance;
GRANT SELECT ON TABLE finance.wallets TO fullbook_finance;
GRANT SELECT ON TABLE finance.withdrawals TO fullbook_finance;
ALTER DEFAULT PRIVILEGES FOR ROLE postgres IN SCHEMA finance GRANT SELECT ON TABLES  TO fullbook_finance;
