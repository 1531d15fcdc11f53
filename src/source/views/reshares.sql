-- The accounts that pass a listing on to others, by day. The view names nobody downstream.
SELECT
    CAST(event_date AS DATE) AS usage_day,
    resharer_region_group, resharer_snowflake_region, resharer_account_locator,
    resharer_organization_name, resharer_account_name,
    listing_global_name, number_of_active_reshares,
    COUNT(*) OVER () AS total_rows
FROM snowflake.data_sharing_usage.reshared_listing_consumption_daily
WHERE event_date >= TO_DATE('{first_day}', 'YYYY-MM-DD') AND event_date < TO_DATE('{day_after}', 'YYYY-MM-DD')
