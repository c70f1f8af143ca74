-- For the limit on a borrower's listings that are not approved. An open listing is not in it, so no bid pays for it.
CREATE INDEX listings_not_approved ON listings (borrower_id) WHERE approved_at IS NULL;
