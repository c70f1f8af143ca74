-- The back-office form that made an entry, so that a form sent twice is told from somebody else's.
ALTER TABLE audit_log ADD form_id uuid;
CREATE INDEX audit_log_of_form ON audit_log (form_id) WHERE form_id IS NOT NULL;

-- It keeps no statistics, because they would hold the names of erased parties.
CREATE INDEX parties_by_word ON parties USING gin (search_words(name)) WITH (gin_pending_list_limit = 256);
ALTER INDEX parties_by_word ALTER 1 SET STATISTICS 0;

-- Postgres cannot tell how rare a word is, and might read every party to find a few.
CREATE FUNCTION parties_with_words(words text, most bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off AS $$
    SELECT id FROM parties WHERE search_words(name) @@ (SELECT search_query(words)) LIMIT most
$$;
