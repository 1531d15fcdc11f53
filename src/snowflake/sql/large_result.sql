-- Only for `doctor`: 2 MB of filler, which Snowflake hands over through cloud storage, as it does any large result.
SELECT REPEAT('x', 1000) AS filler FROM TABLE(GENERATOR(ROWCOUNT => 2000))
