//! The columns of every exported table. Their names are a contract, and docs/tables.md is made from their meanings.

mod consumers;
mod contracts;
mod cost;
mod customers;
mod daily;
mod delivery;
mod margin;
mod period;
pub mod record;
mod signals;
mod usage;

pub use consumers::{ListedUse, ReaderRow, adoption_rows, consumer_row};
pub use contracts::{BridgeMonth, bridges_by_group, contract_rows};
pub use cost::{Priced, priced};
pub use customers::{LeadRow, edit_rows};
pub use margin::{ByConsumer, ByProduct, ByProvider, ByRegion};
pub use period::PeriodCohort;
pub use signals::signal_rows;
pub use usage::{ColumnRow, ObjectRow, product_row};
