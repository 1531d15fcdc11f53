//! Who should be there: customers, their accounts and their owners, from a file or a query.

mod annual_value;
mod customer;
mod delimited;
mod file;
mod flags;
mod footer;
mod forget;
mod headings;
mod number_format;
mod parse;
mod query;
mod sheet;
mod total_label;
mod totals;
mod unit;
mod workbook;

pub use customer::{Customer, Entitlement, Roster};
pub use sheet::Sheet;
pub(crate) use sheet::{Cell, CellKind, Scale};
