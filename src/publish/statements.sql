-- columns: what the schema holds already.
SELECT table_name, column_name, COUNT(*) OVER () AS total_rows
FROM {database}.information_schema.columns
WHERE table_schema = ?

-- database: only if the role sees none.
CREATE DATABASE IF NOT EXISTS {database}

-- schema: only if the role sees no table in it.
CREATE SCHEMA IF NOT EXISTS {schema}

-- state: what was published.
SELECT table_name, date, checksum, COUNT(*) OVER () AS total_rows FROM {schema}.PUBLISH_STATE

-- days: shows rows that someone else added or removed.
SELECT date, COUNT(*) AS row_count, COUNT(*) OVER () AS total_rows FROM {schema}.{table} GROUP BY date

-- settled day: the same for a table that holds one day.
SELECT settled_day AS date, COUNT(*) AS row_count, COUNT(*) OVER () AS total_rows
FROM {schema}.{table}
GROUP BY settled_day

-- statuses: each consumer's last published change.
SELECT consumer, name, status, event_time, COUNT(*) OVER () AS total_rows
FROM (
    SELECT consumer, name, status, event_time FROM {schema}.STATUS_CHANGES
    QUALIFY ROW_NUMBER() OVER (PARTITION BY consumer ORDER BY event_time DESC) = 1
) AS latest

-- runs: the published runs that the store may still hold, and the newest.
SELECT run_id, event_time, COUNT(*) OVER () AS total_rows
FROM {schema}.COLLECTION_RUNS
WHERE run_id >= ? OR event_time = (SELECT MAX(event_time) FROM {schema}.COLLECTION_RUNS)

-- stage: holds a load until all of it has arrived. Only this session sees it.
CREATE TEMPORARY TABLE {schema}.PUBLISH_STAGE (TABLE_NAME VARCHAR, CELLS VARIANT)

-- batch: a table's name, and a JSON array of its rows.
INSERT INTO {schema}.PUBLISH_STAGE (TABLE_NAME, CELLS)
SELECT ?, r.value FROM TABLE(FLATTEN(input => PARSE_JSON(?))) AS r

-- first mark: gives the first publish a row to lock, as an UPDATE of no rows may lock nothing.
INSERT INTO {schema}.PUBLISH_STATE (TABLE_NAME, DATE, CHECKSUM) SELECT 'PUBLISH', CURRENT_DATE(), ''

-- lock: waits for any other publish, and keeps the next one waiting. It matches no row if one has ended since this one compared.
UPDATE {schema}.PUBLISH_STATE SET checksum = checksum
WHERE table_name = 'PUBLISH' AND checksum = ?
    AND checksum = (SELECT MAX(checksum) FROM {schema}.PUBLISH_STATE WHERE table_name = 'PUBLISH')

-- clear mark: of the last publish, before this one leaves its own.
DELETE FROM {schema}.PUBLISH_STATE WHERE table_name = 'PUBLISH'

-- clear days: before they are loaded again.
DELETE FROM {schema}.{table}
WHERE date IN (SELECT TO_DATE(d.value::VARCHAR, 'YYYY-MM-DD') FROM TABLE(FLATTEN(input => PARSE_JSON(?))) AS d)

-- clear settled day: before another is loaded.
DELETE FROM {schema}.{table}

-- clear state: of one table's days.
DELETE FROM {schema}.PUBLISH_STATE
WHERE table_name = ?
    AND date IN (SELECT TO_DATE(d.value::VARCHAR, 'YYYY-MM-DD') FROM TABLE(FLATTEN(input => PARSE_JSON(?))) AS d)

-- consumers: only once somebody has been forgotten.
SELECT consumer, COUNT(*) OVER () AS total_rows FROM {schema}.{table} GROUP BY consumer

-- clear consumers: who were forgotten.
DELETE FROM {schema}.{table}
WHERE consumer IN (SELECT c.value::VARCHAR FROM TABLE(FLATTEN(input => PARSE_JSON(?))) AS c)
