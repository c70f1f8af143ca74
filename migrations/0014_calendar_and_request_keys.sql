-- What a request with an optional `Idempotency-Key` created.
CREATE TABLE idempotency_keys (
    -- A digest of the caller, the path and the key.
    key uuid PRIMARY KEY,
    -- The resource may be edited later, so a repeat is compared with this digest of the request.
    values_digest uuid NOT NULL,
    created_id text NOT NULL
);
