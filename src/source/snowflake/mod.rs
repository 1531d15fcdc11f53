//! Reads the views from Snowflake, which rolls them up to daily facts before they travel.

mod inventory;
mod read;
pub mod statements;

pub use inventory::region_groups::RegionGroups;
pub use inventory::take::take_inventory;
pub(crate) use read::{WindowRead, queried, row_days_of_each, try_reading, window};
pub use read::{columns, row_days};
