CREATE TYPE party_kind AS ENUM ('person', 'company');

ALTER TABLE parties ADD kind party_kind, ADD country text COLLATE "C", ADD verified_until timestamptz,
    ADD metadata jsonb NOT NULL DEFAULT '{}', ADD erased_at timestamptz;

CREATE OR REPLACE VIEW finance.parties AS
SELECT 'pty_' || finance.hex(id) AS id, name, external_id,
    'RF' || lpad((98 - (reference_number % 97 * 1000000 + 271500) % 97)::text, 2, '0') || reference_number AS payment_reference,
    suspended, created_at, kind::text, country, verified_until, erased_at
FROM parties;

-- Why a party may not bid, withdraw or be paid out at this time, or null.
CREATE FUNCTION restriction_of(suspended boolean, erased_at timestamptz, verified_until timestamptz, at timestamptz)
RETURNS text IMMUTABLE PARALLEL SAFE RETURN CASE
    WHEN erased_at IS NOT NULL THEN 'party_erased'
    WHEN suspended THEN 'party_suspended'
    WHEN verified_until <= at THEN 'verification_expired'
END;

-- Postgres inlines this function and answers it from the index alone.
CREATE FUNCTION restricted_parties(at timestamptz) RETURNS TABLE (id bigint, restriction text)
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT id, restriction_of(suspended, erased_at, verified_until, at)
    FROM parties WHERE suspended OR erased_at IS NOT NULL OR verified_until <= at
$$;
DROP INDEX parties_suspended;
CREATE INDEX parties_restricted ON parties (id) INCLUDE (suspended, erased_at, verified_until)
    WHERE suspended OR erased_at IS NOT NULL OR verified_until IS NOT NULL;

-- It calls no function that reads a table, because that would need rights which `fullbook_finance` lacks.
CREATE OR REPLACE VIEW withdrawal_holds AS
SELECT id, CASE WHEN status = 'requested' THEN coalesce(
    (
        SELECT restriction_of(suspended, erased_at, verified_until,
            now() + coalesce((SELECT sandbox_ahead_micros FROM clock), 0) * interval '1 microsecond')
        FROM parties p WHERE p.id = w.party_id
    ),
    CASE
        WHEN EXISTS (SELECT FROM debts d WHERE (d.party_id, d.currency) = (w.party_id, w.currency) AND d.amount > 0) THEN 'party_in_debt'
        WHEN (SELECT removed_at IS NOT NULL FROM payout_accounts WHERE id = w.payout_account_id) THEN 'account_removed'
        WHEN EXISTS (SELECT FROM pauses WHERE activity = 'payouts') THEN 'payouts_paused'
    END
) END AS hold_reason
FROM withdrawals w;

-- Apart from `listings`, because every bid writes a new version of that row.
CREATE TABLE listing_details (
    listing_id bigint PRIMARY KEY REFERENCES listings,
    external_id text UNIQUE,
    -- Of the title and the description.
    words tsvector NOT NULL,
    description text,
    documents jsonb NOT NULL DEFAULT '[]',
    metadata jsonb NOT NULL DEFAULT '{}'
);

-- A text in small letters and without accents, with a space for each punctuation mark.
CREATE FUNCTION fold_text(content text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
BEGIN
    -- Postgres can take accents off only in UTF-8.
    IF octet_length(content) > length(content) AND getdatabaseencoding() = 'UTF8' THEN
        content := regexp_replace(normalize(content, NFKD), '[\u0300-\u036f]', '', 'g');
        -- The database's own locale may know only the letters A to Z. Capitals first, so that a sharp s becomes ss.
        IF to_regcollation('"und-x-icu"') IS NOT NULL THEN
            content := lower(upper(content COLLATE "und-x-icu"));
        END IF;
        -- Unicode counts l, o and d with a stroke, and the final sigma, as letters of their own.
        content := translate(content, unistr('\0142\00f8\0111\03c2'), unistr('lod\03c3'));
    END IF;
    RETURN regexp_replace(lower(content COLLATE "C"), '[[:punct:]\u00a1\u00ab\u00bb\u00bf\u2010-\u2027]', ' ', 'g');
END $$;

CREATE FUNCTION search_words(content text) RETURNS tsvector IMMUTABLE PARALLEL SAFE
    RETURN strip(to_tsvector('pg_catalog.simple', fold_text(content)));

-- Matches a text that has all these words. One of three letters or more may be the start of a word.
CREATE FUNCTION search_query(content text) RETURNS tsquery IMMUTABLE PARALLEL SAFE RETURN (
    SELECT string_agg(quote_literal(word) || CASE WHEN length(word) >= 3 THEN ':*' ELSE '' END, ' & ')::tsquery
    FROM unnest(tsvector_to_array(search_words(content))) word
);

INSERT INTO listing_details (listing_id, words) SELECT id, search_words(title) FROM listings;
-- Listings are searched far more often than written, and every search would read a pending list.
CREATE INDEX listing_details_by_word ON listing_details USING gin (words) WITH (fastupdate = off);

-- No money moves in a closed wallet. While it is null, it makes the row no wider.
ALTER TABLE wallets ADD closed_at timestamptz;

-- Erasure closes a party's wallets, and this closes any that would be opened afterwards.
CREATE FUNCTION close_wallet_of_erased_party() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    SELECT erased_at INTO NEW.closed_at FROM parties WHERE id = NEW.party_id FOR KEY SHARE;
    RETURN NEW;
END $$;
CREATE TRIGGER close_if_erased BEFORE INSERT ON wallets FOR EACH ROW EXECUTE FUNCTION close_wallet_of_erased_party();

-- Whose personal data an event may hold. The events of bids hold none, and never enter the index.
CREATE FUNCTION party_of_event(kind text, data json) RETURNS text IMMUTABLE PARALLEL SAFE RETURN
    CASE WHEN kind LIKE 'party.%' THEN data ->> 'id' ELSE coalesce(data ->> 'party_id', data ->> 'borrower_id') END;
CREATE INDEX events_of_party ON events (party_of_event(kind, data)) WHERE kind NOT LIKE 'bid%';

CREATE INDEX idempotency_keys_by_result ON idempotency_keys (created_id);
CREATE INDEX payout_accounts_of_party ON payout_accounts (party_id);
CREATE INDEX corrections_of_party ON corrections (party_id);
CREATE INDEX audit_log_reasons_of_party ON audit_log (party_id) WHERE reason IS NOT NULL;

-- Append-only rows name a party by its id. But staff may type a name into a `reason`, so erasure
-- may blank that column. Nothing else of such a row can change.
CREATE FUNCTION refuse_all_but_erasing_reason() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF to_jsonb(NEW) <> to_jsonb(OLD) || '{"reason": "[erased]"}' THEN
        RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
    END IF;
    RETURN NEW;
END $$;

DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY '{audit_log, corrections, deposit_reversals, undone_reversals, loan_entries}'::text[] LOOP
        EXECUTE format($sql$
            DROP TRIGGER append_only ON %1$I;
            CREATE TRIGGER append_only BEFORE DELETE OR TRUNCATE ON %1$I FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
            CREATE TRIGGER append_only_unless_erasing BEFORE UPDATE ON %1$I FOR EACH STATEMENT
                WHEN (current_setting('fullbook.erasing_party', true) IS DISTINCT FROM 'on') EXECUTE FUNCTION refuse_change();
            CREATE TRIGGER erase_only_reason BEFORE UPDATE ON %1$I FOR EACH ROW EXECUTE FUNCTION refuse_all_but_erasing_reason();
        $sql$, name);
    END LOOP;
END $$;
