//! The columns of every exported table. Their names are a contract, and docs/tables.md is made from their meanings.

mod cost;
mod margin;

pub use cost::{Priced, priced};
pub use margin::{ByConsumer, ByProduct, ByRegion};
