//! Every metric. Names and labels are a contract. Those that end in `_total` are counters.

use super::recorder::Metric;

macro_rules! metrics {
    ($($constant:ident = $name:literal [$($label:ident),*] $help:literal;)*) => {
        $(pub(super) const $constant: Metric =
            Metric { name: concat!("sharepulse_", $name), labels: &[$(stringify!($label)),*], help: $help };)*

        #[cfg(test)]
        pub const ALL: &[Metric] = &[$($constant),*];
    };
}

metrics! {
    CONSUMERS = "consumers" [status] "Consumers in each status. Like every series on all products together, it leaves out the prospects who have had only free products and trials.";
    PRODUCT_CONSUMERS = "product_consumers" [product, status] "Consumers in each status, judged on one product, without those prospects.";
    ACTIVE = "active_consumers" [product, window] "Consumers with a query on the product. One may use several products, so do not sum them.";
    ACTIVE_OVERALL = "active_consumers_overall" [window] "Consumers with a query on any product.";
    ACTIVE_DATES = "active_dates" [product, window] "Days with a query on the product, summed over consumers.";
    ACTIVE_DATES_OVERALL = "active_dates_overall" [window] "Days with a query, summed over consumers.";
    QUERIES = "queries" [product, window] "Distinct queries on the product.";
    QUERIES_OVERALL = "queries_overall" [window] "Distinct queries.";
    MOVEMENT = "consumer_movement" [movement] "Consumers that were first_seen, returned, lapsed, went_quiet or uninstalled in the 7 days.";
    SEGMENT_CONSUMERS = "segment_consumers" [segment] "Consumers in each segment: customer, prospect, former or internal.";
    SEGMENT_ACTIVE = "segment_active_consumers" [segment, window] "The segment's consumers with a query on any product.";
    SEGMENT_QUERIES = "segment_queries" [segment, window] "Their distinct queries.";
    PRODUCT_ACCESS = "product_access_info" [product, access] "1, with whether the product is paid, trial or free.";
    UNLINKED = "unlinked_customers" [] "The roster's current customers of whom no account is known.";
    LINKED_SHARE = "linked_ratio" [of] "The share that is linked, from 0 to 1. of is use, for queries of paid products in 28 days, or value.";
    PAUSED = "paused_consumers" [reason] "Consumers whose alerts are snoozed, or held for an incident.";
    OUTAGES = "outages" [] "Regions and products where most normally active consumers stopped together.";

    SIGNALS = "signals" [kind] "Open signals of each kind.";
    AT_RISK = "consumers_at_risk" [renewal] "Consumers with an open risk. renewal is 90d for those who renew within 90 days or are overdue, and other for the rest, so the two add up.";
    VALUE_AT_RISK = "value_at_risk" [renewal, currency] "The annual value of their contracts that cover the products at risk. No series unless values are known.";
    AT_RISK_WITHOUT_VALUE = "consumers_at_risk_without_value" [] "Consumers at risk who have no annual value. Above 0, the value at risk is a lower bound.";
    ANNUAL_VALUE = "annual_value" [currency] "The annual value of all current customers.";
    VALUE_CHANGE = "annual_value_change" [step, currency] "The steps of the revenue bridge in this month and the eleven before: new, expansion, contraction and churn, each as a positive amount.";
    RETENTION = "retention_ratio" [kind] "Net or gross retention of annual value over twelve months, as a fraction. No series if nobody had a value then.";
    CUSTOMERS_LOST = "customers_lost" [] "Customers who stopped paying in this month and the eleven before.";
    RENEWALS = "renewals" [result] "Renewals of the last 365 days by their result. Those that are open are the overdue ones and those of the next 90 days.";
    RENEWAL_VALUE = "renewal_value" [result, currency] "Their customers' annual value before them.";

    CREDITS = "refresh_credits" [snowflake_region, window] "Credits that refreshes used.";
    BYTES = "refresh_bytes" [snowflake_region, window] "Bytes that refreshes transferred.";
    COST = "fulfillment_cost" [snowflake_region, component, window, currency] "Estimated cost of compute, transfer or storage. A component without a rate has no series.";
    COST_PER_CONSUMER = "cost_per_active_consumer" [snowflake_region, window, currency] "Estimated cost for each active consumer, over 28d.";
    REGION_ACTIVE = "region_active_consumers" [snowflake_region, window] "Consumers with a query from a refreshed region, over 28d.";
    IDLE = "region_idle" [snowflake_region] "1 if the region was refreshed for nobody, else 0. No series if that cannot be told.";
    ONLY_PROSPECTS = "region_only_prospects" [snowflake_region] "1 if only prospects query from the region, else 0.";
    PRODUCT_CREDITS = "product_refresh_credits" [product, snowflake_region, window] "The product's share of credits, over 28d.";
    PRODUCT_COST = "product_cost" [product, snowflake_region, component, window, currency] "The product's share of the estimated cost, over 28d.";
    PROVIDER_CREDITS = "provider_refresh_credits" [provider, snowflake_region, window] "The provider's credits in the region, over 28d.";
    PROVIDER_COST = "provider_cost" [provider, snowflake_region, component, window, currency] "The provider's estimated cost in the region, over 28d.";
    PROVIDER_READ = "provider_read_timestamp_seconds" [provider, view] "With several providers, the start of the last day that was read of each, or 0 if none was.";
    STORED = "stored_bytes" [snowflake_region, window] "The average of database and fail-safe bytes, over 28d.";
    COMPLETE = "cost_complete" [snowflake_region, window] "1 if compute, transfer and storage are all priced, and were read, on every day of 28d. At 0, the region's costs and its forecast may be too low.";
    COMPLETE_OVERALL = "cost_complete_overall" [window] "The same for the sum of all regions, in each window. It is 0 while any provider lacks days.";
    RATES = "cost_rates_info" [snowflake_region, component, rates] "Always 1. Whether configured rates or list prices are behind the component.";
    ATTRIBUTED = "attributed_cost" [snowflake_region, line, window, currency] "Estimated cost over 28d that is for a consumer, idle or unattributed.";
    FORECAST = "cost_forecast" [snowflake_region, currency] "The forecast cost of the settled day's month.";
    FORECAST_OVERALL = "cost_forecast_overall" [currency] "The same for all regions. No series while any is too new to forecast.";
    BUDGET = "cost_budget_overall" [currency] "The monthly budget of all regions.";
    REGION_BUDGET = "cost_budget" [snowflake_region, currency] "The region's monthly budget.";
    WITHIN_BUDGET = "cost_within_budget_overall" [] "1 if all regions are within their budget, and 0 if they are over it or forecast to be. No series if that is not known.";
    WITHIN_REGION_BUDGET = "cost_within_budget" [snowflake_region] "The same for the region's own budget.";
    COST_EVENTS = "cost_events" [snowflake_region, event, window] "Each spike, first_fill and new_region, over 28d.";
    CHECK_DIFFERENCE = "cost_check_difference" [snowflake_region, currency] "Our estimate less Snowflake's own, in the newest month that was checked. No series if our estimate lacks a part.";
    SAVING = "possible_saving" [snowflake_region, kind, product, currency] "The estimated saving in a month. For rarely_read it is an upper bound.";

    CHECKS = "delivery_checks" [check, result] "Results of each delivery check that are pass, fail or not_checked.";
    AFFECTED = "delivery_affected_consumers" [] "Consumers from whom a failed delivery check keeps data.";
    CHECKED = "delivery_checked_timestamp_seconds" [] "When the delivery checks last ran.";
    DATA_AGE = "data_age_seconds" [product, listing, snowflake_region] "The least age of the region's data, when the delivery checks ran.";
    EXPECTED_AGE = "data_expected_age_seconds" [product, listing, snowflake_region] "The dynamic tables' target lag plus the listing's refresh interval.";

    SETTLED = "settled_timestamp_seconds" [view] "The start of the view's settled day, on which every window ends.";
    NEWEST_ROW = "newest_row_timestamp_seconds" [view] "The start of the day of the view's newest row.";
    UNREAD = "unread_dates" [view, window] "Days of the window that were never read. Above 0, its figures are lower bounds.";

    CONSUMER_INFO = "consumer_info" [consumer, name, status] "Always 1. Only with metrics.per_consumer.";
    CONSUMER_RISK = "consumer_risk_info" [consumer, risk] "Always 1. The kind of the consumer's gravest open risk, or none. Only with metrics.per_consumer.";
    SIGNAL_PRIORITY = "signal_priority" [consumer, name, kind, product] "Each signal's place in the order of calls, for the first metrics.max_consumers. Only with metrics.per_consumer.";
    SIGNAL_RENEWAL = "signal_renewal_timestamp_seconds" [consumer, name, kind, product] "The renewal of each of those signals' consumers, if it is within 90 days of today. Only with metrics.per_consumer.";
    SIGNAL_VALUE = "signal_annual_value" [consumer, name, kind, product] "The annual value of each of those signals' consumers, which repeats, so do not sum it. Only with metrics.per_consumer.";
    CONSUMER_SILENCE = "consumer_silence_seconds" [consumer] "The consumer's silent days, in seconds. Only with metrics.per_consumer.";
    CONSUMER_ACTIVE_DATES = "consumer_active_dates" [consumer, window] "Days with a query, over 7d and 28d. Only with metrics.per_consumer.";
    CONSUMER_QUERIES = "consumer_queries" [consumer, window] "Distinct queries, over 7d and 28d. Only with metrics.per_consumer.";
    CONSUMERS_DROPPED = "consumer_series_dropped" [] "Consumers that metrics.max_consumers left without series.";

    LAST_SUCCESS = "last_success_timestamp_seconds" [job_name] "When the job last succeeded. No series until it has.";
    NEXT_RUN = "next_run_timestamp_seconds" [job_name] "When the job runs next, or is tried again.";
    FAILING = "consecutive_failures" [job_name] "Failures since the job's last success.";
    DURATION = "last_run_duration_seconds" [job_name] "How long the job's last run took, since the daemon started.";
    RUNS = "runs_total" [job_name, outcome] "Runs, by success or failure.";
    FAILURES = "failures_total" [stage] "Failures, by the stage at which they happened.";
    STATEMENTS = "snowflake_statements_total" [] "Statements sent to Snowflake.";
    ROWS = "snowflake_rows_total" [] "Rows received from Snowflake.";
    OUTBOX = "outbox_messages" [] "Messages that are waiting to be delivered.";
    SNAPSHOT = "snapshot_timestamp_seconds" [] "When the figures being served were computed.";
    BUILD = "build_info" [version] "Always 1.";
}
