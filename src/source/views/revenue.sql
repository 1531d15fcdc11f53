-- What paid listings charge. No contact or billing address is selected.
SELECT
    CAST(usage_date AS DATE) AS usage_day,
    consumer_snowflake_region, consumer_account_locator,
    consumer_organization_name, consumer_account_name,
    listing_global_name, listing_display_name,
    charge_type, currency, units, gross_charge,
    -- These are not stored. They tell two charges that look alike from a repeat of one.
    report_date, listing_name, pricing_plan, unit_price,
    COUNT(*) OVER () AS total_rows
FROM snowflake.data_sharing_usage.monetized_usage_daily
WHERE usage_date >= TO_DATE('{first_day}', 'YYYY-MM-DD') AND usage_date < TO_DATE('{day_after}', 'YYYY-MM-DD')
