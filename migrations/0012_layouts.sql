-- How finance has said to read each kind of CSV export of a bank account.
CREATE TABLE statement_layouts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    account_id bigint NOT NULL REFERENCES bank_accounts (id) ON DELETE CASCADE,
    -- What the export is recognised by. It is not unique, because merged accounts bring their layouts along.
    export jsonb NOT NULL,
    layout json NOT NULL,
    saved_at timestamptz NOT NULL
);
CREATE INDEX statement_layouts_by_account ON statement_layouts (account_id);
