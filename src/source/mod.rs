//! The two routes by which facts arrive. Both give the same facts for the same rows.

pub mod files;
pub mod snowflake;
pub(crate) mod views;
