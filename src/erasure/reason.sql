-- The reason $2 for erasing party $1, without the values that are about to be erased.
WITH personal (value) AS (
    SELECT unnest(ARRAY[name, external_id]) FROM parties WHERE id = $1
    UNION SELECT jsonb_path_query(metadata, 'strict $.** ? (@.type() == "string")') #>> '{}' FROM parties WHERE id = $1
    UNION SELECT unnest(ARRAY[holder, account_number]) FROM payout_accounts WHERE party_id = $1
), pattern (any_value) AS (
    SELECT string_agg(regexp_replace(value, '[!-/:-@[-`{-~]', '\\\&', 'g'), '|') FROM personal
    WHERE value ~ '\S' AND strpos(lower($2), lower(value)) > 0
)
SELECT left(coalesce(regexp_replace($2, '(?<![[:alnum:]])(' || any_value || ')(?![[:alnum:]])', '[erased]', 'gi'), $2), 1000) AS "reason!"
FROM pattern
