-- Trials and purchases of paid listings, with the end of each trial and term. No price is selected.
SELECT
    CAST(event_date AS DATE) AS usage_day,
    consumer_snowflake_region, consumer_account_locator,
    consumer_organization_name, consumer_account_name,
    listing_global_name, purchase_state, event_date, trial_end_on,
    current_pricing_plan_start_on, current_pricing_plan_end_on, access_end_on, is_consumer_auto_renewal_enabled,
    COUNT(*) OVER () AS total_rows
FROM snowflake.data_sharing_usage.paid_listing_access_and_change_log
WHERE event_date >= TO_DATE('{first_day}', 'YYYY-MM-DD') AND event_date < TO_DATE('{day_after}', 'YYYY-MM-DD')
