//! The columns of every exported table. Their names are a contract, and docs/tables.md is made from their meanings.

mod consumers;
mod cost;
mod margin;
mod signals;

pub use consumers::{adoption_rows, consumer_row};
pub use cost::{Priced, priced};
pub use margin::{ByConsumer, ByProduct, ByRegion};
pub use signals::signal_rows;
