//! What Snowflake does beyond the plain case: stalled downloads, lost polls, region groups and organization accounts.
