//! Who should be there: customers, their accounts and their owners, from a file or a query.

mod accounts;
mod annual_value;
mod customer;
mod delimited;
mod edit;
mod file;
mod flags;
mod footer;
mod forget;
mod headings;
mod identity;
mod link;
mod number_format;
mod parse;
mod query;
mod sheet;
mod total_label;
mod totals;
mod unit;
mod workbook;

pub use customer::{Customer, Entitlement, LinkedBy, Roster};
pub use edit::{CustomerDetails, Edit, EditKind, EditState, Stamp};
pub use identity::{RosterEntry, RosterMemory};
pub use link::AccountNames;
pub use sheet::Sheet;
pub(crate) use sheet::{Cell, CellKind, Scale};
