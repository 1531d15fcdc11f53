//! Every table, as CSV, JSON or Parquet, and a period's tables as a workbook.

mod csv;
mod filter;
mod format;
mod json;
mod parquet;
mod sink;
mod tables;
mod workbook;

pub(crate) use filter::Filter;
pub use format::Format;
#[cfg(test)]
pub use sink::Sink;
pub use tables::ExportTable;
pub(crate) use tables::listed;
pub(crate) use workbook::{WORKBOOK_TYPE, workbook};
