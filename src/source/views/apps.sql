-- The version and the state of each installed Native App. The view has only the present, which is stored under today.
SELECT
    TO_DATE('{first_day}', 'YYYY-MM-DD') AS usage_day,
    consumer_snowflake_region, consumer_account_locator,
    consumer_organization_name, consumer_account_name,
    listing_name, listing_display_name, package_name, application_name_hash,
    current_version, current_patch, upgrade_state, upgrade_failure_reason,
    disablement_reasons, last_health_status,
    COUNT(*) OVER () AS total_rows
FROM snowflake.data_sharing_usage.application_state
