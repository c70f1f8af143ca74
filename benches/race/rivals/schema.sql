-- The least that holds a bid, a wallet hold, a transfer and a raised amount: no foreign key, and
-- no index but the primary keys. Rows that every bid updates leave room on their page.
CREATE TABLE listings (
    id     integer PRIMARY KEY,
    amount bigint NOT NULL,
    raised bigint NOT NULL DEFAULT 0 CHECK (raised <= amount)
) WITH (fillfactor = 50);

CREATE TABLE wallets (
    id        integer PRIMARY KEY,
    available bigint NOT NULL CHECK (available >= 0),
    held      bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

-- The id is the client's idempotency key, so that a retry or a redelivery makes no second bid.
CREATE TABLE bids (
    id         uuid PRIMARY KEY,
    listing_id integer NOT NULL,
    wallet_id  integer NOT NULL,
    amount     bigint NOT NULL
);

CREATE TABLE transfers (
    id        bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000) PRIMARY KEY,
    bid_id    uuid NOT NULL,
    amount    bigint NOT NULL,
    wallet_id integer NOT NULL
);
