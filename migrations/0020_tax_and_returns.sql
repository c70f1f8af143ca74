-- Withholding tax, and what an investor's tax summary and annual return are added up from.
ALTER TYPE account ADD VALUE 'tax';
ALTER TYPE transfer_kind ADD VALUE 'withholding_tax';
ALTER TYPE transfer_kind ADD VALUE 'withholding_tax_reversal';
ALTER TYPE transfer_kind ADD VALUE 'interest_reversal';
ALTER TYPE transfer_kind ADD VALUE 'tax_payment';

ALTER TABLE parties ADD withholding_rate numeric NOT NULL DEFAULT 0 CHECK (withholding_rate BETWEEN 0 AND 100);
CREATE INDEX parties_taxed ON parties (id) INCLUDE (withholding_rate) WHERE withholding_rate > 0;

-- `tax_remainder` is the exact tax so far less `tax_withheld`, in millionths of a minor unit.
ALTER TABLE investments ADD tax_withheld bigint NOT NULL DEFAULT 0, ADD tax_remainder bigint NOT NULL DEFAULT 0;
-- What the repayment added to those two. Null stands for zeros.
ALTER TABLE repayment_shares ADD tax bigint[], ADD tax_remainder bigint[];

ALTER TABLE statement_lines DROP CONSTRAINT statement_lines_status_check,
    ADD CONSTRAINT statement_lines_status_check CHECK (status IN ('unmatched', 'matched', 'own_funds', 'tax', 'void'));

-- Transfers are posted after their entry's `created_at` if a wallet has moved since. A statement
-- goes by the transfers, so an entry has a row here if that may change its year.
CREATE TABLE later_postings (
    listing_id bigint NOT NULL,
    number integer NOT NULL,
    posted_at timestamptz NOT NULL,
    PRIMARY KEY (listing_id, number)
);
INSERT INTO later_postings
SELECT e.listing_id, number, posted_at FROM loan_entries e JOIN transfers t ON source_id = repayment_id
WHERE e.kind = 'repayment' AND t.kind = 'repayment' AND posted_at <> created_at;

-- A large investor's `counted_cash_flows` and `counted_tax_years`.
CREATE TABLE kept_cash_flows (
    investor_id bigint NOT NULL REFERENCES large_investors ON DELETE CASCADE,
    currency text COLLATE "C" NOT NULL,
    day date NOT NULL,
    amount bigint NOT NULL,
    PRIMARY KEY (investor_id, currency, day)
) WITH (fillfactor = 70);

CREATE TABLE kept_tax_years (
    investor_id bigint NOT NULL REFERENCES large_investors ON DELETE CASCADE,
    year integer NOT NULL,
    currency text COLLATE "C" NOT NULL,
    gross_interest bigint NOT NULL,
    servicing_fees bigint NOT NULL,
    tax_withheld bigint NOT NULL,
    losses bigint NOT NULL,
    recoveries bigint NOT NULL,
    PRIMARY KEY (investor_id, year, currency)
) WITH (fillfactor = 50);

-- A worker adds them again when it starts, and then fills the two tables above.
DELETE FROM large_investors;
-- Otherwise the investor is large only by their repayments, and has no `portfolio_sums`.
ALTER TABLE large_investors ADD is_in_many_loans boolean NOT NULL DEFAULT true;

-- `fullbook_finance` reaches it through `finance.tax_summaries`, and may not read `day_starts`.
ALTER FUNCTION day_of SECURITY DEFINER;

-- The business year. `day_of` is slow, and the time zone matters only around New Year.
CREATE FUNCTION year_of(at timestamptz) RETURNS integer STABLE PARALLEL SAFE
    RETURN CASE WHEN date_part('doy', at AT TIME ZONE 'UTC') BETWEEN 3 AND 363
        THEN date_part('year', at AT TIME ZONE 'UTC') ELSE date_part('year', day_of(at)) END::int;

CREATE OR REPLACE VIEW shares AS
SELECT repayment_id, listing_id, value_date, reversed_at, investor_id, principal, interest, servicing_fee,
    coalesce(tax, 0) AS tax, coalesce(tax_remainder, 0) AS tax_remainder
FROM (
    SELECT repayment_id, listing_id, value_date, reversed_at, unnest(investor_ids) AS investor_id,
        unnest(s.principal) AS principal, unnest(s.interest) AS interest, unnest(s.servicing_fee) AS servicing_fee,
        unnest(tax) AS tax, unnest(tax_remainder) AS tax_remainder
    FROM repayment_shares s JOIN repayments ON id = repayment_id
) unnested;

-- What an investor lent (negative) and received before tax, by value date.
CREATE FUNCTION counted_cash_flows(investor bigint) RETURNS TABLE (currency text, day date, amount bigint)
LANGUAGE sql STABLE AS $$
    SELECT currency, day, sum(amount)::bigint
    FROM investments i JOIN loans USING (listing_id), LATERAL (
        SELECT paid_out_on, -i.principal
        UNION ALL
        SELECT value_date, coalesce(s.principal[place] + s.interest[place], 0) FROM repayments r, LATERAL (
            SELECT *, array_position(investor_ids, investor) AS place FROM repayment_shares WHERE repayment_id = id OFFSET 0
        ) s
        WHERE r.listing_id = i.listing_id AND reversed_at IS NULL
    ) AS flows (day, amount)
    WHERE investor_id = investor GROUP BY 1, 2
$$;

-- Each repayment and each reversal, with the year of its transfers and its shares.
CREATE VIEW posted_shares AS
SELECT e.listing_id, year_of(coalesce(posted_at, e.created_at)) AS year, CASE e.kind WHEN 'reversal' THEN -1 ELSE 1 END AS sign,
    r.kind = 'recovery' AS is_recovery, paid_by, investor_ids, s.principal, s.interest, s.servicing_fee, tax
FROM loan_entries e LEFT JOIN later_postings USING (listing_id, number)
JOIN repayments r ON id = e.repayment_id JOIN repayment_shares s USING (repayment_id);

-- What counts in a tax year, with an array element for each investor. `income`, `loss` and
-- `recovery` are 1, -1 or 0: how the interest, fee and tax count, and how the principal does.
CREATE VIEW tax_entries AS
SELECT listing_id, currency, year, sign AS income, 0 AS loss, sign * is_recovery::int AS recovery,
    investor_ids, s.principal, s.interest, s.servicing_fee, tax
FROM posted_shares s JOIN loans USING (listing_id)
-- Imported history is in no statement, and the old system has reported it.
WHERE paid_by::text <> 'import'
UNION ALL
-- A write-off loses what was lent, less what was repaid before it.
SELECT listing_id, currency, greatest(year, year_of(written_off_at)), 0, -sign, 0, investor_ids, s.principal, NULL, NULL, NULL
FROM posted_shares s JOIN loans USING (listing_id) WHERE written_off_at IS NOT NULL AND NOT is_recovery
UNION ALL
SELECT listing_id, currency, year_of(written_off_at), 0, 1, 0, lent.*, NULL, NULL, NULL
FROM loans l, LATERAL (SELECT array_agg(investor_id), array_agg(principal) FROM investments WHERE listing_id = l.listing_id) lent
WHERE written_off_at IS NOT NULL;

-- For all investors at once.
CREATE VIEW tax_years AS
SELECT investor_id, year, currency, coalesce(sum(income * (interest + fee)), 0)::bigint AS gross_interest,
    coalesce(sum(income * fee), 0)::bigint AS servicing_fees, coalesce(sum(income * tax), 0)::bigint AS tax_withheld,
    sum(loss * principal)::bigint AS losses, sum(recovery * principal)::bigint AS recoveries
FROM (
    SELECT year, currency, income, loss, recovery, unnest(investor_ids) AS investor_id, unnest(principal) AS principal,
        unnest(interest) AS interest, unnest(servicing_fee) AS fee, unnest(tax) AS tax
    FROM tax_entries
) parts GROUP BY 1, 2, 3;

-- The same for one investor, without unpacking the others' shares. A null year gives all years.
CREATE FUNCTION counted_tax_years(investor bigint, only_year integer) RETURNS SETOF tax_years LANGUAGE sql STABLE AS $$
    SELECT investor, year, currency, coalesce(sum(interest + fee), 0)::bigint, coalesce(sum(fee), 0)::bigint,
        coalesce(sum(tax), 0)::bigint, coalesce(sum(loss), 0)::bigint, coalesce(sum(recovery), 0)::bigint
    FROM investments i, LATERAL (
        SELECT year, currency, income * interest[place] AS interest, income * servicing_fee[place] AS fee,
            income * tax[place] AS tax, loss * principal[place] AS loss, recovery * principal[place] AS recovery
        FROM (
            SELECT *, array_position(investor_ids, investor) AS place FROM tax_entries
            WHERE listing_id = i.listing_id AND (only_year IS NULL OR year = only_year) OFFSET 0
        ) entries OFFSET 0
    ) own
    WHERE investor_id = investor GROUP BY year, currency
$$;

CREATE VIEW finance.tax_summaries AS
SELECT 'pty_' || finance.hex(investor_id) AS party_id, external_id, name, year, make_date(year, 12, 31) AS last_day, currency,
    finance.major(gross_interest, decimals) AS gross_interest, finance.major(servicing_fees, decimals) AS servicing_fees,
    finance.major(tax_withheld, decimals) AS tax_withheld, finance.major(losses, decimals) AS losses,
    finance.major(recoveries, decimals) AS recoveries
FROM tax_years JOIN parties ON id = investor_id JOIN currencies ON code = currency
WHERE (gross_interest, servicing_fees, tax_withheld, losses, recoveries) <> (0, 0, 0, 0, 0);

CREATE OR REPLACE FUNCTION finance.source_id(kind text, id uuid) RETURNS text IMMUTABLE PARALLEL SAFE
    RETURN CASE
        WHEN kind IN ('deposit', 'deposit_reversal') THEN 'dep'
        WHEN starts_with(kind, 'withdrawal') THEN 'wdr'
        WHEN kind IN ('unmatched', 'own_funds', 'tax_payment') THEN 'stl'
        WHEN kind = 'correction' THEN 'cor'
        ELSE 'rep'
    END || '_' || encode(uuid_send(id), 'hex');

CREATE OR REPLACE VIEW finance.investments AS
SELECT 'lst_' || finance.hex(listing_id) AS listing_id, 'pty_' || finance.hex(investor_id) AS investor_id, currency,
    finance.major(i.principal, decimals) AS principal, finance.major(principal_received, decimals) AS principal_received,
    finance.major(interest_received, decimals) AS interest_received, paid_out_on,
    finance.major(interest_received + servicing_fees, decimals) AS gross_interest,
    finance.major(servicing_fees, decimals) AS servicing_fees, finance.major(tax_withheld, decimals) AS tax_withheld
FROM investments i JOIN loans USING (listing_id) JOIN currencies ON code = currency;

CREATE OR REPLACE VIEW finance.repayment_shares AS
SELECT finance.long_id('rep', repayment_id) AS repayment_id, 'lst_' || finance.hex(listing_id) AS listing_id,
    'pty_' || finance.hex(investor_id) AS investor_id, value_date, currency, finance.major(s.principal, decimals) AS principal,
    finance.major(s.interest + s.servicing_fee, decimals) AS gross_interest,
    finance.major(s.servicing_fee, decimals) AS servicing_fee, reversed_at, finance.major(tax, decimals) AS tax_withheld
FROM shares s JOIN loans USING (listing_id) JOIN currencies ON code = currency;

-- Tax that is still to pay over is not the platform's money, so it is no part of the surplus.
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
    WHERE account::text IN ('payouts', 'unmatched', 'fees', 'tax')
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
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'receipts'), 0), decimals) AS unmatched_receipts,
        finance.major(coalesce(sum(amount) FILTER (WHERE part = 'tax'), 0), decimals) AS tax
    FROM parts JOIN currencies ON code = currency GROUP BY currency, decimals
)
SELECT currency, bank_balance, deposits_in_transit, wallets, payouts_in_transit, unmatched, fees, debts,
    held, owed, held - owed AS difference, unmatched_receipts, due_to_clients, held - due_to_clients AS surplus, tax
FROM sums, LATERAL (
    SELECT bank_balance + deposits_in_transit, wallets + payouts_in_transit + unmatched + fees + tax - debts,
        wallets + payouts_in_transit + unmatched_receipts + greatest(tax, 0)
) AS v (held, owed, due_to_clients);

CREATE OR REPLACE VIEW finance.parties AS
SELECT 'pty_' || finance.hex(id) AS id, name, external_id,
    'RF' || lpad((98 - (reference_number % 97 * 1000000 + 271500) % 97)::text, 2, '0') || reference_number AS payment_reference,
    suspended, created_at, kind::text, country, verified_until, erased_at, withholding_rate
FROM parties;
