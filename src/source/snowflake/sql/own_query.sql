-- Your `{section}.query`, with a count that shows whether all of it arrived.
SELECT {section}.*, COUNT(*) OVER () AS total_rows FROM (
{query}
) AS {section}
