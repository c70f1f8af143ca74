-- The back-office form that made an entry, so that a form sent twice is told from somebody else's.
ALTER TABLE audit_log ADD form_id uuid;
CREATE INDEX audit_log_of_form ON audit_log (form_id) WHERE form_id IS NOT NULL;
