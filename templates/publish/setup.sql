-- WARNING: these tables name every customer, with their use, status and annual value. Add to the share only accounts
-- that may see your whole customer list, and never a consumer's. Do not attach it to a listing.

-- 1. A role that can write this one schema, and read nothing else.
{%- if is_role_new %}
--    Set role = "{{ role }}" under [publish], so that `publish` uses it.
{%- endif %}
USE ROLE ACCOUNTADMIN;
CREATE ROLE IF NOT EXISTS {{ role }};
GRANT ROLE {{ role }} TO USER {{ user }};
GRANT ROLE {{ role }} TO ROLE SYSADMIN;
-- Otherwise each of the user's sessions holds all of its roles.
ALTER USER {{ user }} SET DEFAULT_SECONDARY_ROLES = ();
CREATE DATABASE IF NOT EXISTS {{ database }};
CREATE SCHEMA IF NOT EXISTS {{ schema }};
GRANT USAGE ON WAREHOUSE {{ warehouse }} TO ROLE {{ role }};
GRANT USAGE ON DATABASE {{ database }} TO ROLE {{ role }};
GRANT USAGE, CREATE TABLE ON SCHEMA {{ schema }} TO ROLE {{ role }};

-- 2. The tables. `publish` would create them, but a share can be granted only what exists.
{%- for table in tables::ALL %}
{{ table.create(schema) }};
GRANT SELECT, INSERT{% if table.dataset != Dataset::Event %}, UPDATE, DELETE{% else if table.name == "STATUS_CHANGES" %}, DELETE{% endif %} ON TABLE {{ schema }}.{{ table.name }} TO ROLE {{ role }};
{%- endfor %}

-- 3. The share. Future grants do not apply to shares, so each table is granted by name.
CREATE SHARE IF NOT EXISTS {{ SHARE }};
GRANT USAGE ON DATABASE {{ database }} TO SHARE {{ SHARE }};
GRANT USAGE ON SCHEMA {{ schema }} TO SHARE {{ SHARE }};
{%- for table in self::shared() %}
GRANT SELECT ON TABLE {{ schema }}.{{ table.name }} TO SHARE {{ SHARE }};
{%- endfor %}
-- ALTER SHARE {{ SHARE }} ADD ACCOUNTS = YOUR_ORGANIZATION.ANALYSTS_ACCOUNT;
-- An account reads until it is removed:
-- ALTER SHARE {{ SHARE }} REMOVE ACCOUNTS = YOUR_ORGANIZATION.ANALYSTS_ACCOUNT;

-- 4. Optional: settled usage by calendar week. Its refreshes run on the warehouse. It aggregates, so
--    Observe can track it only as a Table dataset.
CREATE DYNAMIC TABLE IF NOT EXISTS {{ schema }}.WEEKLY_USAGE
    TARGET_LAG = '1 day' WAREHOUSE = {{ warehouse }} REFRESH_MODE = INCREMENTAL
    AS SELECT DATE_TRUNC('WEEK', date) AS week_start, consumer, SUM(queries) AS queries, COUNT(*) AS active_days
    FROM {{ schema }}.DAILY_USAGE
    WHERE NOT provisional
    GROUP BY DATE_TRUNC('WEEK', date), consumer;
GRANT SELECT ON DYNAMIC TABLE {{ schema }}.WEEKLY_USAGE TO SHARE {{ SHARE }};
