-- A bank's file between its upload and its import, so that any node can show its preview.
-- Unlogged: bids must not wait for 64 MiB of WAL, and a lost file is simply uploaded again.
CREATE UNLOGGED TABLE console_uploads (
    id uuid PRIMARY KEY,
    session bytea NOT NULL REFERENCES console_sessions ON DELETE CASCADE,
    name text NOT NULL,
    -- The import replaces the content with its summary.
    content bytea,
    summary jsonb,
    CHECK (num_nonnulls(content, summary) = 1)
);
ALTER TABLE console_uploads ALTER content SET STORAGE EXTERNAL;

-- The audit log's filters.
CREATE INDEX audit_log_of_party ON audit_log (party_id, id) WHERE party_id IS NOT NULL;
CREATE INDEX audit_log_of_key ON audit_log (key_id, id);
CREATE INDEX audit_log_of_topic ON audit_log (split_part(action, '.', 1), id);
CREATE INDEX audit_log_by_time ON audit_log (at);
ANALYZE audit_log;

-- What an unmatched line may stand for.
CREATE INDEX deposits_entered_by_amount ON deposits (amount, created_at) WHERE NOT is_from_line;
CREATE INDEX deposits_opening ON deposits (currency) WHERE is_opening;
CREATE INDEX withdrawals_by_amount ON withdrawals (amount, created_at);
CREATE INDEX payout_accounts_by_number ON payout_accounts (account_number);

CREATE INDEX payout_accounts_newest ON payout_accounts (created_at, id) WHERE removed_at IS NULL;
CREATE INDEX statement_lines_of_statement ON statement_lines (statement_id);
