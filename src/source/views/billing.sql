-- Snowflake's own estimate for one provider's listings; the view covers the whole organization. Only with `cost.check = true`.
SELECT
    CAST(usage_date AS DATE) AS usage_day,
    region,
    service_type, provider_account_region, provider_account_locator, account_name, contract_number,
    currency, estimated_usage, estimated_usage_in_currency,
    COUNT(*) OVER () AS total_rows
FROM snowflake.organization_usage.listing_auto_fulfillment_usage_history
WHERE usage_date >= TO_DATE('{first_day}', 'YYYY-MM-DD') AND usage_date < TO_DATE('{day_after}', 'YYYY-MM-DD')
    AND provider_account_locator = ?
