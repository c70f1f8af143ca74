ALTER TABLE statements
    -- Whether its file or a flag named the account. An account that no statement names has no name.
    ADD names_account boolean NOT NULL DEFAULT true,
    -- One that it overlaps was discarded, and may have been all that stored some of its lines.
    ADD may_lack_lines boolean NOT NULL DEFAULT false;

-- The bank takes an earlier line back with it.
ALTER TABLE statement_lines ADD is_reversal boolean NOT NULL DEFAULT false;
