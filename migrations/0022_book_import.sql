-- A live book can be taken over from another system. Its history moves no money here.
ALTER TYPE paid_by ADD VALUE 'import';

-- An adjustment brings a loan's outstanding principal to the old system's figure. It is stored and
-- shared like a repayment of principal alone, and is below zero if it raises what is outstanding.
ALTER TYPE loan_entry_kind ADD VALUE 'adjustment';
ALTER TYPE repayment_kind ADD VALUE 'adjustment';
ALTER TABLE repayments DROP CONSTRAINT repayments_amount_check,
    ADD CONSTRAINT pays_something CHECK (amount > 0 OR amount < 0 AND kind::text = 'adjustment');
ALTER TABLE loan_entries DROP CONSTRAINT loan_entries_amount_check, DROP CONSTRAINT has_its_columns,
    ADD CONSTRAINT pays_something CHECK (amount > 0 OR amount < 0 AND kind::text = 'adjustment'),
    ADD CONSTRAINT has_its_columns CHECK (
        (repayment_id IS NOT NULL) = (kind::text IN ('repayment', 'reversal', 'adjustment'))
        AND (amount IS NOT NULL) = (kind::text IN ('repayment', 'adjustment'))
        AND (term_months IS NOT NULL) = (kind = 'reschedule')
    );

-- A folder that has been imported, by the digest of its files.
CREATE TABLE book_imports (
    digest uuid PRIMARY KEY,
    created_at timestamptz NOT NULL
);

-- An imported loan's positions as they stood at the import, as one element of each array. For
-- reconciliation, they take the place of its bids and of its transfers up to then.
CREATE TABLE imported_loans (
    listing_id bigint PRIMARY KEY REFERENCES loans,
    is_written_off boolean NOT NULL,
    investor_ids bigint[] NOT NULL,
    principal bigint[] NOT NULL,
    principal_received bigint[] NOT NULL,
    interest_received bigint[] NOT NULL
);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON imported_loans
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();

CREATE VIEW imported_positions AS
SELECT listing_id, unnest(investor_ids) AS investor_id, unnest(principal) AS principal,
    unnest(principal_received) AS principal_received, unnest(interest_received) AS interest_received
FROM imported_loans;

-- A write-off before an import is no loss in a tax summary, because the old system has reported it.
CREATE VIEW loans_written_off_here AS
SELECT listing_id, currency, written_off_at FROM loans l
WHERE written_off_at IS NOT NULL AND NOT EXISTS (SELECT FROM imported_loans WHERE listing_id = l.listing_id AND is_written_off);

CREATE OR REPLACE VIEW tax_entries AS
SELECT listing_id, currency, year, sign AS income, 0 AS loss, sign * is_recovery::int AS recovery,
    investor_ids, s.principal, s.interest, s.servicing_fee, tax
FROM posted_shares s JOIN loans USING (listing_id)
-- Imported history is in no statement, and the old system has reported it.
WHERE paid_by::text <> 'import'
UNION ALL
-- A write-off loses what was lent, less what was repaid before it.
SELECT listing_id, currency, greatest(year, year_of(written_off_at)), 0, -sign, 0, investor_ids, s.principal, NULL, NULL, NULL
FROM posted_shares s JOIN loans_written_off_here USING (listing_id) WHERE NOT is_recovery
UNION ALL
SELECT listing_id, currency, year_of(written_off_at), 0, 1, 0, lent.*, NULL, NULL, NULL
FROM loans_written_off_here l,
    LATERAL (SELECT array_agg(investor_id), array_agg(principal) FROM investments WHERE listing_id = l.listing_id) lent;

-- A wallet's balance at an import. The money was at the bank before the first statement.
ALTER TABLE deposits ADD is_opening boolean NOT NULL DEFAULT false;
