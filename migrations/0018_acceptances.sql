-- Rises by one with each bid that is accepted, and never falls. A settler that finds it unchanged
-- knows that no investor holds more of the listing than when it last looked.
ALTER TABLE listings ADD acceptances bigint NOT NULL DEFAULT 0;
