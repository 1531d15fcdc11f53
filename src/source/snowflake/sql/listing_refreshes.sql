-- Each region's last completed and last failed refresh. The function has a row for each phase of a
-- refresh, gives the last phase no end time, and mixes in the listings that share the database.
-- The arguments are LISTING_NAME and, for a government or VPS region, REGION_GROUP.
WITH jobs AS (
    SELECT
        listing_name, region_group, snowflake_region,
        MIN(start_time) AS started_at,
        MAX(start_time) AS ended_at,
        MAX(primary_snapshot_timestamp) AS snapshot_at,
        MAX(IFF(phase_name IN ('COMPLETED', 'FAILED', 'CANCELED'), phase_name, NULL)) AS outcome,
        MAX(error:errorMessage::VARCHAR) AS message
    FROM TABLE(snowflake.information_schema.listing_refresh_history({arguments}))
    GROUP BY listing_name, region_group, snowflake_region, job_uuid
)
SELECT
    listing_name, region_group, snowflake_region,
    MIN(started_at) AS first_started_at,
    MAX(IFF(outcome = 'COMPLETED', ended_at, NULL)) AS completed_at,
    MAX(IFF(outcome = 'COMPLETED', COALESCE(snapshot_at, started_at), NULL)) AS data_at,
    MAX(IFF(outcome <> 'COMPLETED', ended_at, NULL)) AS failed_at,
    MAX_BY(COALESCE(message, outcome), IFF(outcome <> 'COMPLETED', ended_at, NULL)) AS failure,
    COUNT(*) OVER () AS total_rows
FROM jobs
GROUP BY listing_name, region_group, snowflake_region
