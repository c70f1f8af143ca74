-- One row for each start of a node. A running node raises its generation every second, and puts it
-- in each group of bids that it makes. A copy of this database stops at an older generation, so a
-- settler can tell which groups belong to its own database.
CREATE TABLE nodes (
    id bigint PRIMARY KEY,
    generation integer NOT NULL,
    seen_at timestamptz NOT NULL DEFAULT now()
);
