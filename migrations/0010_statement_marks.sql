ALTER TABLE statements
    -- Whether its file or a flag named the account.
    ADD names_account boolean NOT NULL DEFAULT true,
    -- Whether it opened at the account's latest balance when it was first imported.
    ADD goes_on boolean NOT NULL DEFAULT false,
    -- One that it overlaps was discarded, and may have been all that stored some of its lines.
    ADD may_lack_lines boolean NOT NULL DEFAULT false,
    -- Of its lines' details, which the fingerprint leaves out. Null if they are not known.
    ADD details_digest bigint;
UPDATE statements SET names_account = false WHERE account_id IN (SELECT id FROM bank_accounts WHERE name = '');

-- The bank takes an earlier line back with it.
ALTER TABLE statement_lines ADD is_reversal boolean NOT NULL DEFAULT false;
