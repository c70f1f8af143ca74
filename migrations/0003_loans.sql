ALTER TABLE listings ADD grade text COLLATE "C", ADD decline_reason text,
    -- What it had raised when it was cancelled or expired: the sum of its `released` bids.
    ADD returned bigint;
CREATE INDEX listings_to_close ON listings (closes_at) WHERE status IN ('scheduled', 'open', 'funded');

-- A listing that has been paid out. Its status stays in `listings`.
CREATE TABLE loans (
    listing_id bigint PRIMARY KEY REFERENCES listings,
    borrower_id bigint NOT NULL REFERENCES parties,
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    -- What the listing raised. The borrower received it less `origination_fee`, an amount.
    principal bigint NOT NULL CHECK (principal > 0),
    origination_fee bigint NOT NULL,
    -- Percentages.
    servicing_fee numeric NOT NULL,
    apr numeric,
    nominal_apr numeric,
    paid_out_at timestamptz NOT NULL,
    paid_out_on date NOT NULL,
    -- The next seven sum up its instalments and repayments, so that a portfolio of thousands of
    -- loans reads one row for each. `interest` is what is scheduled, less what was waived.
    interest bigint NOT NULL DEFAULT 0,
    principal_paid bigint NOT NULL DEFAULT 0,
    interest_paid bigint NOT NULL DEFAULT 0,
    servicing_fees_paid bigint NOT NULL DEFAULT 0,
    -- Of the oldest instalment that is not paid in full. Null once repaid or written off.
    next_due_on date,
    -- What is still to pay in each month from that of `next_due_on`, and the interest within it.
    expected bigint[] NOT NULL DEFAULT '{}',
    expected_interest bigint[] NOT NULL DEFAULT '{}',
    written_off_at timestamptz,
    -- The principal outstanding at that time. Recoveries do not change it.
    written_off_principal bigint,
    write_off_reason text,
    CONSTRAINT never_overpaid CHECK (principal_paid <= principal AND interest_paid <= interest)
);
CREATE INDEX loans_by_due_date ON loans (next_due_on, listing_id) WHERE next_due_on IS NOT NULL;

CREATE TABLE instalments (
    listing_id bigint NOT NULL REFERENCES loans,
    number integer NOT NULL,
    due_on date NOT NULL,
    principal bigint NOT NULL,
    interest bigint NOT NULL,
    principal_paid bigint NOT NULL,
    interest_paid bigint NOT NULL,
    -- Interest for the days after a payoff or a write-off.
    interest_waived bigint NOT NULL,
    -- The day of the payment that completed it.
    paid_on date,
    PRIMARY KEY (listing_id, number),
    CHECK (principal_paid <= principal AND interest_paid + interest_waived <= interest)
);

-- An investor's bids on a loan, together. Each repayment rewrites all rows of its loan, so they
-- have room to change in place, and reconciliation stands in for foreign keys.
CREATE TABLE investments (
    listing_id bigint NOT NULL,
    investor_id bigint NOT NULL,
    principal bigint NOT NULL,
    principal_received bigint NOT NULL DEFAULT 0,
    -- After the servicing fee.
    interest_received bigint NOT NULL DEFAULT 0,
    PRIMARY KEY (listing_id, investor_id),
    CONSTRAINT never_overreturned CHECK (principal_received <= principal)
) WITH (fillfactor = 50);
CREATE INDEX investments_of_investor ON investments (investor_id);

CREATE TYPE repayment_kind AS ENUM ('repayment', 'payoff', 'recovery');

CREATE TABLE repayments (
    id uuid PRIMARY KEY,
    listing_id bigint NOT NULL REFERENCES loans,
    kind repayment_kind NOT NULL,
    amount bigint NOT NULL CHECK (amount > 0),
    principal bigint NOT NULL,
    -- Before the servicing fee.
    interest bigint NOT NULL,
    servicing_fee bigint NOT NULL,
    created_at timestamptz NOT NULL,
    CHECK (amount = principal + interest)
);
CREATE INDEX repayments_of_loan ON repayments (listing_id, created_at, id);

-- A party's account at its own bank. It is never edited, so a withdrawal's destination cannot change.
CREATE TABLE payout_accounts (
    id uuid PRIMARY KEY,
    party_id bigint NOT NULL REFERENCES parties,
    holder text NOT NULL,
    account_number text NOT NULL,
    created_at timestamptz NOT NULL,
    removed_at timestamptz
);
CREATE UNIQUE INDEX payout_accounts_in_use ON payout_accounts (party_id, account_number) WHERE removed_at IS NULL;

CREATE TYPE withdrawal_status AS ENUM ('requested', 'paid', 'failed');

-- While one is `requested`, its money is in the `payouts` account.
CREATE TABLE withdrawals (
    id uuid PRIMARY KEY,
    party_id bigint NOT NULL REFERENCES parties,
    payout_account_id uuid NOT NULL REFERENCES payout_accounts,
    currency text COLLATE "C" NOT NULL REFERENCES currencies,
    amount bigint NOT NULL CHECK (amount > 0),
    status withdrawal_status NOT NULL DEFAULT 'requested',
    -- The bank's, once paid.
    reference text,
    -- Why it failed.
    reason text,
    created_at timestamptz NOT NULL,
    settled_at timestamptz
);
CREATE INDEX withdrawals_newest ON withdrawals (created_at, id);
CREATE INDEX withdrawals_by_status ON withdrawals (status, created_at, id);
CREATE INDEX withdrawals_of_party ON withdrawals (party_id, created_at, id);
