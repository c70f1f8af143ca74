-- Staff who are signed in to the back office. Only the hash of a session's cookie is stored.
CREATE TABLE console_sessions (
    sha256 bytea PRIMARY KEY,
    key_id uuid NOT NULL REFERENCES api_keys,
    expires_at timestamptz NOT NULL
);

CREATE INDEX parties_by_name ON parties ((lower(name) COLLATE "C"), id);
