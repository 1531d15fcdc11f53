//! Daily facts: what both sources produce, what the store keeps and what analysis reads.

mod access;
mod account_names;
pub mod column;
pub(crate) mod column_sets;
mod distinct;
mod forgotten;
pub mod frames;
mod history;
pub mod inventory;
mod json;
mod listing;
mod region;
pub(crate) mod single_columns;
mod tables;
#[cfg(test)]
pub(crate) mod test_history;

pub use access::{AccessFacts, Labels, QuerySubject};
pub use account_names::account_names;
pub use distinct::Distinct;
pub(crate) use forgotten::{Forgotten, Identifier};
pub use history::{Facts, History, ProviderHistory};
pub use json::{accessed_objects, refreshed_listings};
pub use listing::{ListingFacts, ListingRow};
pub use region::{GROUP_SEPARATOR, RegionFactRow, RegionFacts, RowDetail};
pub use tables::FactTable;
