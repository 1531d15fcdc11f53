-- The least that sharepulse needs: a warehouse, and the views on how your listings are used.
-- It can read none of your data. "sharepulse doctor --sql" prints every statement that it runs.
--
-- First make a key pair, beside the config:
--   (umask 077; openssl genrsa 2048 | openssl pkcs8 -topk8 -nocrypt -out key.p8)
--   openssl rsa -in key.p8 -pubout | grep -v PUBLIC | tr -d '\n'
-- and put what the second command prints in place of PASTE_THE_PUBLIC_KEY.
-- To sign in with an access token instead, give the user a network policy first: without one,
-- Snowflake neither issues nor accepts a service user's token.

USE ROLE ACCOUNTADMIN;

CREATE ROLE IF NOT EXISTS {{ role }};
-- This role also opens your listings' revenue and your consumers' contact addresses.
GRANT DATABASE ROLE {{ View::Access.viewer_role() }} TO ROLE {{ role }};
-- Only for `cost.check`: run this script in your organization account too, with this grant in place of
-- the one above, and name that account under [organization] in the config.
-- GRANT APPLICATION ROLE {{ View::Billing.viewer_role() }} TO ROLE {{ role }};
-- Or, if this account has ORGADMIN enabled, which Snowflake is phasing out:
-- GRANT DATABASE ROLE {{ View::Billing.viewer_role() }} TO ROLE {{ role }};

-- By default a new warehouse is Gen2, which costs more an hour, with query acceleration, which is billed apart.
CREATE WAREHOUSE IF NOT EXISTS {{ warehouse }}
    WAREHOUSE_SIZE = XSMALL GENERATION = '1' ENABLE_QUERY_ACCELERATION = FALSE
    AUTO_SUSPEND = 60 AUTO_RESUME = TRUE INITIALLY_SUSPENDED = TRUE;
GRANT USAGE ON WAREHOUSE {{ warehouse }} TO ROLE {{ role }};

CREATE USER IF NOT EXISTS {{ user }}
    TYPE = SERVICE DEFAULT_ROLE = {{ role }} DEFAULT_WAREHOUSE = {{ warehouse }} DEFAULT_SECONDARY_ROLES = ()
    RSA_PUBLIC_KEY = 'PASTE_THE_PUBLIC_KEY';
GRANT ROLE {{ role }} TO USER {{ user }};
