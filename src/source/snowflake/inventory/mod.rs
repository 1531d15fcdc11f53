//! Follows each listing to its share, the share's objects and what those read. It changes nothing.
//!
//! Whatever Snowflake refuses or leaves out becomes a gap, and stops no other part. SHOW SHARES is
//! never run, as a share's comment may hold a token.

mod client;
mod listings;
mod objects;
pub(super) mod region_groups;
mod shares;
pub(super) mod take;
