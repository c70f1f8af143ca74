-- A row here stops that activity on every node.
CREATE TABLE pauses (
    activity text PRIMARY KEY CHECK (activity IN ('bids', 'payouts')),
    paused_at timestamptz NOT NULL,
    reason text
);

-- One row. Events up to this id have been deleted for their age.
CREATE TABLE events_pruned (through bigint NOT NULL);
INSERT INTO events_pruned VALUES (0);

CREATE TABLE webhook_endpoints (
    id uuid PRIMARY KEY,
    url text NOT NULL,
    -- Null for every type.
    event_types text[],
    enabled boolean NOT NULL DEFAULT true,
    created_at timestamptz NOT NULL,
    -- Every event up to this id has a delivery, or is not wanted.
    last_event_id bigint NOT NULL,
    -- While a worker sends to it. By Postgres's clock.
    leased_until timestamptz NOT NULL DEFAULT 'epoch',
    -- Since when no attempt has succeeded, and how long it is left alone for that.
    failing_since timestamptz,
    resting_until timestamptz NOT NULL DEFAULT 'epoch'
);

-- Not hashed, because Fullbook signs with them.
CREATE TABLE webhook_secrets (
    endpoint_id uuid NOT NULL REFERENCES webhook_endpoints ON DELETE CASCADE,
    secret text NOT NULL,
    -- Null for the current one.
    expires_at timestamptz,
    PRIMARY KEY (endpoint_id, secret)
);

CREATE TYPE delivery_status AS ENUM ('pending', 'delivered', 'failed');

-- No foreign keys: rows are pruned with their events, so that removing an endpoint is quick.
CREATE TABLE webhook_deliveries (
    endpoint_id uuid NOT NULL,
    event_id bigint NOT NULL,
    event_type text NOT NULL,
    status delivery_status NOT NULL,
    -- Since the first attempt or the last replay.
    failures integer NOT NULL,
    next_attempt_at timestamptz CHECK ((next_attempt_at IS NOT NULL) = (status = 'pending')),
    attempts jsonb NOT NULL,
    PRIMARY KEY (endpoint_id, event_id)
);
CREATE INDEX webhook_deliveries_oldest ON webhook_deliveries (event_id);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (endpoint_id, next_attempt_at)
    WHERE status = 'pending';
CREATE INDEX webhook_deliveries_undelivered ON webhook_deliveries (endpoint_id, status, event_id)
    WHERE status <> 'delivered';
